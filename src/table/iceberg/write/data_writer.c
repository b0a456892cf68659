#include "table/iceberg/write/data_writer.h"

#include "base/parallel.h"
#include "table/iceberg/write/held_output.h"
#include "table/iceberg/write/streams.h"

typedef struct data_writer data_writer;

typedef struct worker {
    data_writer *writer;
    skua_arena *arena;
    skua_partition_finder *finder; /* NULL until the worker has started */
    skua_streams *streams;         /* NULL where rows are sorted */
    skua_sorter *sorter;           /* NULL until it holds a row */
    skua_sorted_runs runs;
} worker;

struct data_writer {
    skua_writer base;
    skua_file_maker *maker;
    skua_partitions *partitions;
    skua_streaming *streaming;
    skua_holding *holding;
    worker *workers;
    uint32_t worker_count;
};

static skua_status start(skua_ctx *cx, skua_writer *writer, uint32_t number, void **local) {
    data_writer *self = SKUA_CONTAINER(writer, data_writer, base);
    assert(number < self->worker_count);
    worker *own = *local = &self->workers[number];
    if (own->finder)
        return SKUA_OK;
    own->finder = skua_partition_finder_new(cx, own->arena, self->partitions);
    if (!self->holding->is_sorted)
        own->streams = skua_streams_new(cx, own->arena, self->streaming);
    return SKUA_OK;
}

static skua_status write_batch(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in, bool *parked) {
    worker *own = local;
    skua_holding *holding = own->writer->holding;
    skua_vector numbers;
    skua_selection rest = skua_all_rows(in->count);
    SKUA_TRY(skua_partition_finder_run(cx, scratch, own->finder, in, &numbers));
    if (own->streams)
        SKUA_TRY(skua_streams_take(cx, scratch, own->streams, in, &numbers, &rest));
    if (rest.count > 0) {
        if (!own->sorter)
            own->sorter = skua_sorter_new(cx, own->arena, &holding->order, holding->spill);
        SKUA_TRY(skua_holding_add(cx, scratch, holding, own->sorter, in, &numbers, rest));
    }
    bool has_room;
    SKUA_TRY(skua_outbox_make_room(cx, own->writer->maker->outbox, &has_room));
    *parked = !has_room;
    return SKUA_OK;
}

/* Among tiny files a footer alone could pass twice the target. */
static int64_t most_file_bytes(const skua_data_options *options) {
    enum { LEAST_BYTES = 256 << 10 };
    int64_t doubled = SKUA_MIN(options->target_bytes, INT64_MAX / 2) * 2;
    return options->cuts.file_shift ? SKUA_MAX(doubled, LEAST_BYTES) : options->target_bytes;
}

skua_status skua_data_writer_new(skua_ctx *cx, skua_arena *arena, const skua_destination *destination,
                                 const skua_data_options *options, skua_writer **out) {
    static const skua_writer_ops ops = {start, write_batch};
    data_writer *self = SKUA_NEW(arena, data_writer);
    self->base.ops = &ops;
    SKUA_TRY(skua_file_maker_new(cx, arena, destination, &self->maker));
    skua_file_style *style = &self->maker->style;
    SKUA_TRY(skua_data_file_style(cx, arena, destination, options->has_lineage, most_file_bytes(options), style));
    if (options->run) {
        self->maker->ending = skua_arena_format(arena, "%s.parquet", skua_run_name_text(arena, options->run));
        skua_metrics_bound_keys(arena, destination->root, style->layout, &options->run->clustering, style->metrics);
    }
    SKUA_TRY(skua_partitions_new(cx, arena, self->maker, &self->partitions));
    self->streaming = skua_streaming_new(cx, arena, self->maker, self->partitions);
    self->holding = skua_holding_new(cx, arena, destination, options, &style->layout->fields);
    self->maker->sort_order_id = self->holding->sort_order_id;
    self->worker_count = (uint32_t)cx->query->settings.threads;
    self->workers = SKUA_NEW_ARRAY(arena, worker, self->worker_count);
    for (uint32_t number = 0; number < self->worker_count; number++)
        self->workers[number] = (worker){self, skua_arena_child(arena)};
    *out = &self->base;
    return SKUA_OK;
}

/* ---- Finishing ---- */

/* One of a worker's streams to flush or, past those, its rows to sort. */
typedef struct leftover {
    worker *worker;
    uint32_t stream;
} leftover;

static uint32_t stream_count(const worker *own) {
    return own->streams ? skua_streams_count(own->streams) : 0;
}

static skua_status settle_leftover(skua_ctx *cx, void *context, uint32_t lane, size_t item, skua_step *step) {
    leftover one = ((const leftover *)context)[item];
    worker *own = one.worker;
    bool has_room;
    SKUA_TRY(skua_outbox_make_room(cx, own->writer->maker->outbox, &has_room));
    *step = has_room ? SKUA_STEP_DONE : SKUA_STEP_PARKED;
    if (!has_room)
        return SKUA_OK;
    if (one.stream < stream_count(own))
        return skua_streams_flush(cx, own->streams, one.stream);
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    return skua_sorter_finish(cx, &scratch, own->sorter, &own->runs);
}

static skua_status write_leftovers(skua_ctx *cx, data_writer *self, skua_progress progress) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    SKUA_LIST(leftover) leftovers = {0};
    const worker *end = self->workers + self->worker_count;
    for (worker *own = self->workers; own < end; own++)
        for (uint32_t index = 0; index < stream_count(own) + (own->sorter != NULL); index++)
            SKUA_PUSH(&arena, &leftovers, {own, index});
    SKUA_TRY(skua_parallel(cx, leftovers.count, self->worker_count, settle_leftover, leftovers.items));
    skua_sorted_runs runs = {0};
    for (const worker *own = self->workers; own < end; own++)
        SKUA_EACH(run, own->runs)
            SKUA_PUSH(&arena, &runs, *run);
    return skua_write_held_rows(cx, self->maker, self->partitions, self->holding, runs, progress);
}

skua_status skua_data_writer_finish(skua_ctx *cx, skua_arena *lasting, skua_writer *writer, skua_progress progress,
                                    skua_entries *out) {
    data_writer *self = SKUA_CONTAINER(writer, data_writer, base);
    SKUA_TRY(write_leftovers(cx, self, progress));
    for (uint32_t number = 0; number < self->worker_count; number++)
        skua_arena_release(self->workers[number].arena);
    uint32_t count = skua_partitions_count(self->partitions);
    for (uint32_t number = 0; number < count; number++)
        SKUA_TRY(skua_file_series_end_file(cx, &skua_partition_numbered(self->partitions, number)->series));
    SKUA_TRY(skua_outbox_await(cx, self->maker->outbox));
    for (uint32_t number = 0; number < count; number++) {
        skua_entries entries = skua_partition_numbered(self->partitions, number)->series.entries;
        SKUA_EACH(entry, entries)
            SKUA_PUSH(lasting, out, skua_entry_copy(lasting, entry));
    }
    skua_arena_release(self->maker->arena);
    return SKUA_OK;
}

bool skua_data_writer_sorts(const skua_writer *writer) {
    return SKUA_CONTAINER(writer, const data_writer, base)->holding->is_sorted;
}

const skua_parquet_layout *skua_data_writer_layout(const skua_writer *writer) {
    return SKUA_CONTAINER(writer, const data_writer, base)->maker->style.layout;
}

skua_partitions *skua_data_writer_partitions(const skua_writer *writer) {
    return SKUA_CONTAINER(writer, const data_writer, base)->partitions;
}
