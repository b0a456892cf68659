#include "exec/result.h"

#include "base/system.h"

/* Workers park at the first count, and wake at the second. */
enum { FULL_BATCHES = 16, LOW_BATCHES = 8 };

typedef struct entry {
    struct entry *next;
    skua_arena *arena;
    skua_batch batch;
} entry;

typedef struct result_queue {
    skua_sink sink;
    const skua_setup *setup;
    skua_positions positions;
    skua_signal filled;
    skua_signal drained;
    entry *lent; /* to the client */

    skua_mutex mutex; /* guards the rest */
    entry *first;
    entry *last;
    entry *spare;
    uint32_t count;
    bool has_ended;
} result_queue;

typedef struct producer {
    result_queue *queue;
    skua_arena *arena;
} producer;

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_sink *sink, void **local) {
    (void)cx;
    *local = skua_arena_copy(arena, &(producer){SKUA_CONTAINER(sink, result_queue, sink), arena}, sizeof(producer));
    return SKUA_OK;
}

static entry *empty_entry(const producer *p) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&p->queue->mutex);
    entry *e = p->queue->spare;
    if (e) {
        p->queue->spare = e->next;
        return e;
    }
    e = SKUA_NEW(p->arena, entry);
    e->arena = skua_arena_child(p->arena);
    e->batch.columns = SKUA_NEW_ARRAY(p->arena, skua_vector, p->queue->positions.count);
    return e;
}

/* Returns whether the worker has parked. */
static bool enqueue(skua_ctx *cx, result_queue *queue, entry *e) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&queue->mutex);
    e->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = e;
    queue->last = e;
    if (++queue->count < FULL_BATCHES)
        return false;
    skua_park(cx, &queue->drained, skua_signal_version(&queue->drained));
    return true;
}

static skua_status consume(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in, bool *parked) {
    (void)scratch;
    result_queue *queue = ((producer *)local)->queue;
    entry *e = empty_entry(local);
    skua_arena_reset(e->arena);
    e->batch.count = in->count;
    for (uint32_t index = 0; index < queue->positions.count; index++)
        SKUA_TRY(skua_vector_keep(cx, e->arena, &in->columns[queue->positions.items[index]],
                                  skua_setup_type(queue->setup, queue->setup->program->result.items[index]), in->count,
                                  &e->batch.columns[index]));
    *parked = enqueue(cx, queue, e);
    skua_signal_notify(&queue->filled);
    return SKUA_OK;
}

static void mark_end(result_queue *queue) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&queue->mutex);
    queue->has_ended = true;
}

static skua_status begin_phase(skua_ctx *cx, skua_sink *sink, uint32_t phase, size_t *item_count) {
    (void)cx;
    (void)phase;
    result_queue *queue = SKUA_CONTAINER(sink, result_queue, sink);
    mark_end(queue);
    skua_signal_notify(&queue->filled);
    *item_count = SKUA_SINK_FINISHED;
    return SKUA_OK;
}

skua_sink *skua_result_queue_new(const skua_setup *setup) {
    static const skua_sink_ops ops = {.start = start, .consume = consume, .begin_phase = begin_phase};
    result_queue *queue = SKUA_NEW(setup->arena, result_queue);
    queue->sink = skua_sink_make(setup, &ops, NULL);
    queue->setup = setup;
    queue->positions = skua_setup_positions(setup, setup->program->root->output, setup->program->result);
    return &queue->sink;
}

typedef enum { TOOK_ONE, TOOK_AND_MADE_ROOM, FOUND_NONE, FOUND_END } dequeued;

static dequeued dequeue(result_queue *queue) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&queue->mutex);
    if (queue->lent) {
        queue->lent->next = queue->spare;
        queue->spare = queue->lent;
    }
    queue->lent = queue->first;
    if (!queue->first)
        return queue->has_ended ? FOUND_END : FOUND_NONE;
    queue->first = queue->first->next;
    return --queue->count == LOW_BATCHES ? TOOK_AND_MADE_ROOM : TOOK_ONE;
}

skua_status skua_result_queue_next(skua_ctx *cx, skua_sink *sink, const skua_batch **out) {
    result_queue *queue = SKUA_CONTAINER(sink, result_queue, sink);
    for (;;) {
        SKUA_TRY(skua_poll(cx));
        uint64_t seen = skua_signal_version(&queue->filled);
        dequeued outcome = dequeue(queue);
        if (outcome == TOOK_AND_MADE_ROOM)
            skua_signal_notify(&queue->drained);
        if (outcome != FOUND_NONE) {
            *out = queue->lent ? &queue->lent->batch : NULL;
            return SKUA_OK;
        }
        skua_park(cx, &queue->filled, seen);
        SKUA_TRY(skua_await(cx));
    }
}
