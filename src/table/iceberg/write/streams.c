#include "table/iceberg/write/streams.h"

#include "rows/spill.h"

/* With less than this, a stream's row groups would be too small to be worth it. */
enum { STREAM_BYTES = 8 << 20, STREAM_BYTES_A_COLUMN = 256 << 10 };
/* An open file has a descriptor or, on an object store, a part in memory. */
enum { MOST_OPEN_FILES = 128, LOCAL_FILE_BYTES = 8 << 20, REMOTE_FILE_BYTES = 64 << 20 };
/* One partition may end, and the next begin, in the same batch. */
enum { FEWEST_STREAMS = 2 };
enum { IDLE_BATCHES = 4, CLUSTERED_ROWS = 256, LEAST_BYTES_TO_GIVE_UP = 1 << 20 };

typedef struct stream {
    skua_partition *partition; /* NULL while the place is free */
    uint32_t number;
    uint64_t last_batch;
    skua_arena arena;
    skua_parquet_encoder *encoder; /* may be NULL */
    size_t memory_bytes;
} stream;

/* One partition's rows in the batch at hand. */
typedef struct tally {
    uint32_t row_count;
    uint32_t stream; /* its place and 1, or 0 */
} tally;

struct skua_streams {
    skua_streaming *shared;
    stream all[SKUA_MOST_STREAMS];
    uint32_t count;
    uint64_t batch_count;
    skua_buffer tallies; /* by the partition's number */
};

skua_streaming *skua_streaming_new(skua_ctx *cx, skua_arena *arena, const skua_file_maker *maker,
                                   skua_partitions *partitions) {
    const skua_file_style *style = &maker->style;
    size_t stream_bytes = STREAM_BYTES + (size_t)style->layout->columns.count * STREAM_BYTES_A_COLUMN;
    size_t streams = SKUA_MIN(style->worker_bytes / stream_bytes, SKUA_MOST_STREAMS);
    size_t file_bytes = skua_local_path(maker->paths.folder) ? LOCAL_FILE_BYTES : REMOTE_FILE_BYTES;
    size_t files = SKUA_MIN(skua_budget_limit(&cx->query->budget) / file_bytes, MOST_OPEN_FILES);
    skua_streaming *self = SKUA_NEW(arena, skua_streaming);
    *self = (skua_streaming){partitions, style, (uint32_t)SKUA_MAX(streams, FEWEST_STREAMS),
                             .spare_files = (uint32_t)SKUA_MAX(files, FEWEST_STREAMS)};
    if (cx->query->settings.debug_force_spill)
        self->streams_a_worker = 1;
    return self;
}

static void release(void *object) {
    skua_streams *self = object;
    for (uint32_t index = 0; index < self->count; index++)
        skua_arena_release(&self->all[index].arena);
    skua_buffer_release(&self->tallies);
}

skua_streams *skua_streams_new(skua_ctx *cx, skua_arena *arena, skua_streaming *shared) {
    skua_streams *self = SKUA_NEW(arena, skua_streams);
    self->shared = shared;
    self->tallies = skua_buffer_for(cx);
    skua_arena_defer(arena, release, self);
    return self;
}

uint32_t skua_streams_count(const skua_streams *streams) {
    return streams->count;
}

skua_status skua_streams_flush(skua_ctx *cx, skua_streams *streams, uint32_t index) {
    stream *one = &streams->all[index];
    if (one->encoder)
        SKUA_TRY(skua_file_series_add_encoded(cx, &one->partition->series, one->encoder));
    skua_arena_release(&one->arena);
    one->encoder = NULL;
    one->memory_bytes = 0;
    return SKUA_OK;
}

/* ---- Which partitions stream ---- */

static tally *tallies_of(const skua_streams *self) {
    return (tally *)(void *)self->tallies.block.data;
}

static bool is_idle(const skua_streams *self, const stream *one) {
    return one->last_batch + IDLE_BATCHES < self->batch_count;
}

static bool join(skua_streaming *shared, skua_partition *partition) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&shared->mutex);
    if (partition->stream_count == 0) {
        if (partition->has_streamed || shared->spare_files == 0)
            return false;
        shared->spare_files--;
    }
    partition->has_streamed = true;
    partition->stream_count++;
    return true;
}

/* Whether it was the last. */
static bool leave(skua_streaming *shared, skua_partition *partition) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&shared->mutex);
    shared->spare_files += --partition->stream_count == 0;
    return partition->stream_count == 0;
}

static bool is_over(skua_streaming *shared, const skua_partition *partition) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&shared->mutex);
    return partition->has_streamed && partition->stream_count == 0;
}

static skua_status end_idlest(skua_ctx *cx, skua_streams *self) {
    stream *idlest = NULL;
    for (stream *one = self->all; one < self->all + self->count; one++)
        if (one->partition && one->last_batch < self->batch_count && (!idlest || one->last_batch < idlest->last_batch))
            idlest = one;
    if (!idlest)
        return SKUA_OK;
    SKUA_TRY(skua_streams_flush(cx, self, (uint32_t)(idlest - self->all)));
    skua_partition *partition = idlest->partition;
    idlest->partition = NULL;
    tallies_of(self)[idlest->number].stream = 0;
    return leave(self->shared, partition) ? skua_file_series_end_file(cx, &partition->series) : SKUA_OK;
}

static bool try_to_begin(skua_streams *self, uint32_t number) {
    uint32_t place = 0;
    while (place < self->count && self->all[place].partition)
        place++;
    if (place == self->shared->streams_a_worker)
        return false;
    skua_partition *partition = skua_partition_numbered(self->shared->partitions, number);
    if (!join(self->shared, partition))
        return false;
    self->all[place] = (stream){partition, number, self->batch_count};
    self->count = SKUA_MAX(self->count, place + 1);
    tallies_of(self)[number].stream = place + 1;
    return true;
}

/* `present` lists the batch's partitions. Only long runs of rows end a stream, or shuffled rows would end them all. */
static skua_status begin_streams(skua_ctx *cx, skua_streams *self, skua_selection present, uint32_t row_count) {
    const tally *tallies = tallies_of(self);
    for (uint32_t index = 0; index < self->count; index++)
        if (self->all[index].partition && tallies[self->all[index].number].row_count > 0)
            self->all[index].last_batch = self->batch_count;
    bool are_few = present.count <= self->shared->streams_a_worker;
    bool are_clustered = row_count / present.count >= CLUSTERED_ROWS;
    for (uint32_t index = 0; index < present.count; index++) {
        uint32_t number = present.rows[index];
        bool is_wanted = are_few || tallies[number].row_count >= CLUSTERED_ROWS;
        if (tallies[number].stream || !is_wanted || try_to_begin(self, number) || !are_clustered ||
            is_over(self->shared, skua_partition_numbered(self->shared->partitions, number)))
            continue;
        SKUA_TRY(end_idlest(cx, self));
        try_to_begin(self, number);
    }
    return SKUA_OK;
}

/* ---- Encoding ---- */

static skua_status encode(skua_ctx *cx, skua_arena *scratch, const skua_streams *self, stream *one,
                          const skua_batch *batch, skua_selection chosen) {
    const skua_parquet_layout *layout = self->shared->style->layout;
    if (!one->encoder) {
        one->arena = skua_arena_for(cx);
        one->encoder = skua_parquet_encoder_new(cx, &one->arena, layout);
    }
    skua_arena_mark mark = skua_arena_save(scratch);
    skua_batch part = {chosen.count, SKUA_TAKE_ARRAY(scratch, skua_vector, layout->fields.count)};
    for (uint32_t column = 0; column < layout->fields.count; column++)
        part.columns[column] = skua_vector_select(scratch, &batch->columns[column], chosen);
    for (uint32_t row = 0; row < part.count;) {
        SKUA_TRY(skua_parquet_encoder_take(cx, scratch, one->encoder, &part, &row));
        if (skua_parquet_encoder_is_full(one->encoder))
            SKUA_TRY(skua_file_series_add_encoded(cx, &one->partition->series, one->encoder));
    }
    skua_arena_rewind(scratch, mark);
    one->memory_bytes = skua_parquet_encoder_memory(one->encoder);
    return SKUA_OK;
}

/* Ends row groups early: those of idle streams first, and then the largest. */
static skua_status fit_memory(skua_ctx *cx, skua_streams *self) {
    for (;;) {
        size_t held_bytes = 0;
        const stream *chosen = NULL;
        for (const stream *one = self->all; one < self->all + self->count; one++) {
            held_bytes += one->memory_bytes;
            if (one->encoder && (!chosen || (!is_idle(self, chosen) &&
                                             (is_idle(self, one) || one->memory_bytes > chosen->memory_bytes))))
                chosen = one;
        }
        bool is_short = held_bytes > LEAST_BYTES_TO_GIVE_UP && skua_memory_is_scarce(cx, held_bytes / 3);
        if (!chosen || (held_bytes <= self->shared->style->worker_bytes && !is_short))
            return SKUA_OK;
        SKUA_TRY(skua_streams_flush(cx, self, (uint32_t)(chosen - self->all)));
    }
}

/* Counts the rows of each partition, and lists those that have any. */
static skua_status count_rows(skua_ctx *cx, skua_arena *scratch, skua_streams *self, const skua_vector *numbers,
                              uint32_t row_count, skua_selection *present) {
    size_t missing = skua_partitions_count(self->shared->partitions) * sizeof(tally) - self->tallies.size;
    uint8_t *added = skua_buffer_extend(&self->tallies, missing);
    SKUA_TRY(skua_buffer_check(cx, &self->tallies));
    memset(added, 0, missing);
    tally *tallies = tallies_of(self);
    const uint32_t *values = numbers->values;
    if (numbers->form == SKUA_CONSTANT) {
        tallies[values[0]].row_count = row_count;
        *present = (skua_selection){values, 1};
        return SKUA_OK;
    }
    uint32_t *listed = SKUA_TAKE_ARRAY(scratch, uint32_t, row_count);
    *present = (skua_selection){listed};
    for (uint32_t row = 0; row < row_count; row++) {
        listed[present->count] = values[row];
        present->count += tallies[values[row]].row_count++ == 0;
    }
    return SKUA_OK;
}

/* `parts` gets the rows of no stream, and then those of each. */
static void deal_rows(skua_arena *scratch, const skua_streams *self, const uint32_t *numbers, uint32_t row_count,
                      skua_selection present, skua_selection *parts) {
    const tally *tallies = tallies_of(self);
    bool is_split = false;
    for (uint32_t index = 0; index < present.count; index++) {
        tally one = tallies[present.rows[index]];
        parts[one.stream].count += one.row_count;
        is_split = parts[one.stream].count < row_count;
    }
    if (!is_split)
        return;
    uint32_t *ends[SKUA_MOST_STREAMS + 1];
    uint32_t *rows = SKUA_TAKE_ARRAY(scratch, uint32_t, row_count);
    for (uint32_t part = 0; part <= self->count; rows += parts[part++].count)
        parts[part].rows = ends[part] = rows;
    for (uint32_t row = 0; row < row_count; row++)
        *ends[tallies[numbers[row]].stream]++ = row;
}

skua_status skua_streams_take(skua_ctx *cx, skua_arena *scratch, skua_streams *streams, const skua_batch *batch,
                              const skua_vector *numbers, skua_selection *rest) {
    skua_selection present;
    skua_selection parts[SKUA_MOST_STREAMS + 1] = {0};
    streams->batch_count++;
    SKUA_TRY(count_rows(cx, scratch, streams, numbers, batch->count, &present));
    SKUA_TRY(begin_streams(cx, streams, present, batch->count));
    deal_rows(scratch, streams, numbers->values, batch->count, present, parts);
    for (uint32_t index = 0; index < present.count; index++)
        tallies_of(streams)[present.rows[index]].row_count = 0;
    for (uint32_t index = 0; index < streams->count; index++)
        if (parts[index + 1].count > 0)
            SKUA_TRY(encode(cx, scratch, streams, &streams->all[index], batch, parts[index + 1]));
    *rest = parts[0];
    return fit_memory(cx, streams);
}
