/* Keeps the batches of a shared plan, and gives them to each of its readers. */
#include "exec/operators.h"

typedef SKUA_LIST(skua_batch) batches;

typedef struct spool {
    skua_sink sink;
    const skua_setup *setup;
    skua_column_ids columns;
    batches kept;
    size_t row_count;
} spool;

typedef struct writer {
    const spool *spool;
    skua_arena *arena;
    batches kept;
} writer;

typedef struct reader {
    skua_source source;
    const spool *spool;
    skua_positions positions;
    _Atomic size_t next_batch;
} reader;

static skua_status start_writer(skua_ctx *cx, skua_arena *arena, skua_sink *sink, void **local) {
    (void)cx;
    *local =
        skua_arena_copy(arena, &(writer){.spool = SKUA_CONTAINER(sink, spool, sink), .arena = arena}, sizeof(writer));
    return SKUA_OK;
}

static skua_status consume(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in, bool *parked) {
    (void)scratch;
    writer *w = local;
    skua_column_ids columns = w->spool->columns;
    skua_batch kept = {in->count, SKUA_TAKE_ARRAY(w->arena, skua_vector, columns.count)};
    for (uint32_t index = 0; index < columns.count; index++)
        SKUA_TRY(skua_vector_keep(cx, w->arena, &in->columns[index],
                                  skua_setup_type(w->spool->setup, columns.items[index]), in->count,
                                  &kept.columns[index]));
    SKUA_PUSH(w->arena, &w->kept, kept);
    *parked = false;
    return SKUA_OK;
}

static skua_status begin_phase(skua_ctx *cx, skua_sink *sink, uint32_t phase, size_t *item_count) {
    (void)cx;
    (void)phase;
    spool *s = SKUA_CONTAINER(sink, spool, sink);
    SKUA_EACH(local, sink->locals) {
        SKUA_EACH(batch, ((writer *)*local)->kept) {
            SKUA_PUSH(sink->holding.arena, &s->kept, *batch);
            s->row_count += batch->count;
        }
    }
    *item_count = SKUA_SINK_FINISHED;
    return SKUA_OK;
}

skua_sink *skua_spool_new(const skua_setup *setup, const skua_shared_plan *shared) {
    static const skua_sink_ops ops = {.start = start_writer, .consume = consume, .begin_phase = begin_phase};
    spool *s = SKUA_NEW(setup->arena, spool);
    s->sink = skua_sink_make(setup, &ops, NULL);
    s->setup = setup;
    s->columns = shared->plan->output;
    return &s->sink;
}

/* What one worker wrote may be in order, as after ORDER BY, and one worker reads it so. */
static size_t useful_workers(const skua_ctx *cx, const skua_source *source) {
    const spool *s = SKUA_CONTAINER(source, const reader, source)->spool;
    return s->sink.locals.count == 1 ? 1 : skua_workers_for_rows(cx, s->row_count);
}

static skua_status start_reader(skua_ctx *cx, skua_arena *arena, skua_source *source, void **local) {
    (void)cx;
    (void)arena;
    *local = SKUA_CONTAINER(source, reader, source);
    return SKUA_OK;
}

static skua_status next(skua_ctx *cx, skua_arena *scratch, void *local, skua_batch *out, skua_pull *pull) {
    (void)cx;
    reader *r = local;
    size_t index = r->next_batch++;
    *pull = index < r->spool->kept.count ? SKUA_PULL_READY : SKUA_PULL_DONE;
    if (*pull == SKUA_PULL_READY) {
        const skua_batch *batch = &r->spool->kept.items[index];
        skua_batch_pick(scratch, batch, r->positions, skua_all_rows(batch->count), out);
    }
    return SKUA_OK;
}

skua_source *skua_spool_reader_new(const skua_setup *setup, skua_sink *sink, const skua_plan *node) {
    static const skua_source_ops ops = {.useful_workers = useful_workers, .start = start_reader, .next = next};
    reader *r = SKUA_NEW(setup->arena, reader);
    r->source = (skua_source){.ops = &ops, .node = node};
    r->spool = SKUA_CONTAINER(sink, spool, sink);
    r->positions = skua_setup_positions(setup, r->spool->columns, node->shared_scan.sources);
    return &r->source;
}
