#include "exec/write.h"

typedef struct write_sink {
    skua_sink sink;
    skua_writer *writer;
    skua_positions positions;
    skua_signal ended;
    _Atomic uint64_t row_count;
} write_sink;

typedef struct feeder {
    write_sink *sink;
    void *local;
    skua_batch picked;
} feeder;

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_sink *sink, void **local) {
    write_sink *self = SKUA_CONTAINER(sink, write_sink, sink);
    feeder *f = *local = SKUA_NEW(arena, feeder);
    *f = (feeder){self, .picked.columns = SKUA_NEW_ARRAY(arena, skua_vector, self->positions.count)};
    return self->writer->ops->start(cx, self->writer, sink->locals.count, &f->local);
}

static skua_status consume(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in, bool *parked) {
    feeder *f = local;
    skua_positions positions = f->sink->positions;
    f->picked.count = in->count;
    for (uint32_t index = 0; index < positions.count; index++)
        f->picked.columns[index] = in->columns[positions.items[index]];
    f->sink->row_count += in->count;
    return f->sink->writer->ops->write(cx, scratch, f->local, &f->picked, parked);
}

static skua_status begin_phase(skua_ctx *cx, skua_sink *sink, uint32_t phase, size_t *item_count) {
    skua_signal_notify(&SKUA_CONTAINER(sink, write_sink, sink)->ended);
    *item_count = SKUA_SINK_FINISHED;
    return SKUA_OK;
}

skua_sink *skua_write_sink_new(const skua_setup *setup, skua_writer *writer) {
    static const skua_sink_ops ops = {.start = start, .consume = consume, .begin_phase = begin_phase};
    write_sink *self = SKUA_NEW(setup->arena, write_sink);
    self->sink = skua_sink_make(setup, &ops, NULL);
    self->writer = writer;
    self->positions = skua_setup_positions(setup, setup->program->root->output, setup->program->result);
    return &self->sink;
}

skua_status skua_write_sink_await(skua_ctx *cx, skua_sink *sink, uint64_t *row_count) {
    write_sink *self = SKUA_CONTAINER(sink, write_sink, sink);
    skua_park(cx, &self->ended, 0);
    SKUA_TRY(skua_await(cx));
    *row_count = self->row_count;
    return SKUA_OK;
}
