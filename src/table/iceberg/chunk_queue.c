#include "table/iceberg/chunk_queue.h"

/* Lanes pause while so many chunks wait, which bounds memory. */
enum { MOST_CHUNKS = 128 };

/* Each wave of manifests costs a round trip, so there are few. */
enum { ADMISSION_GROWTH = 8 };

void skua_chunk_queue_init(skua_arena *arena, uint32_t manifest_count, uint32_t admitted, bool keeps_order,
                           skua_chunk_queue *out) {
    *out = (skua_chunk_queue){keeps_order, manifest_count, .is_ended = SKUA_NEW_ARRAY(arena, bool, manifest_count),
                              .admitted = SKUA_MAX(admitted, 1)};
}

void skua_chunk_queue_release(skua_chunk_queue *queue) {
    while (queue->first) {
        skua_manifest_chunk *chunk = queue->first;
        queue->first = chunk->next;
        skua_file_chunk_free(&chunk->base);
    }
}

static bool first_can_leave(const skua_chunk_queue *queue) {
    return queue->first && (!queue->keeps_order || queue->first->manifest <= queue->first_unended);
}

bool skua_chunk_queue_admits(skua_ctx *cx, skua_chunk_queue *queue, uint32_t manifest) {
    skua_park(cx, &queue->has_room, skua_signal_version(&queue->has_room));
    SKUA_SCOPED(skua_guard) guard = skua_lock(&queue->mutex);
    return manifest < queue->admitted;
}

/* A full queue still admits the manifest that all of its chunks wait for. */
bool skua_chunk_queue_has_room(skua_ctx *cx, skua_chunk_queue *queue, uint32_t manifest) {
    skua_park(cx, &queue->has_room, skua_signal_version(&queue->has_room));
    SKUA_SCOPED(skua_guard) guard = skua_lock(&queue->mutex);
    return queue->count < MOST_CHUNKS || (manifest == queue->first_unended && !first_can_leave(queue));
}

void skua_chunk_queue_add(skua_chunk_queue *queue, skua_manifest_chunk *chunk) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&queue->mutex);
    skua_manifest_chunk **link = queue->first && !queue->keeps_order ? &queue->last->next : &queue->first;
    while (*link && (*link)->manifest <= chunk->manifest)
        link = &(*link)->next;
    chunk->next = *link;
    *link = chunk;
    if (!chunk->next)
        queue->last = chunk;
    queue->count++;
}

bool skua_chunk_queue_end_manifest(skua_chunk_queue *queue, uint32_t manifest) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&queue->mutex);
    queue->is_ended[manifest] = true;
    bool was_first = manifest == queue->first_unended;
    while (queue->first_unended < queue->manifest_count && queue->is_ended[queue->first_unended])
        queue->first_unended++;
    return queue->first_unended >= SKUA_MIN(queue->admitted, queue->manifest_count) ||
           (was_first && queue->keeps_order && queue->first);
}

static skua_manifest_chunk *take(skua_chunk_queue *queue, bool *is_finished, bool *wakes_lanes) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&queue->mutex);
    *is_finished = queue->first_unended == queue->manifest_count;
    if (!first_can_leave(queue)) {
        bool is_used_up = !*is_finished && queue->first_unended >= queue->admitted;
        if (is_used_up)
            queue->admitted = (uint32_t)SKUA_MIN((uint64_t)queue->admitted * ADMISSION_GROWTH, queue->manifest_count);
        *wakes_lanes = queue->first != NULL || is_used_up;
        return NULL;
    }
    skua_manifest_chunk *chunk = queue->first;
    queue->first = chunk->next;
    *wakes_lanes = --queue->count == MOST_CHUNKS / 2;
    return chunk;
}

skua_manifest_chunk *skua_chunk_queue_take(skua_chunk_queue *queue, bool *is_finished) {
    bool wakes_lanes;
    skua_manifest_chunk *chunk = take(queue, is_finished, &wakes_lanes);
    if (wakes_lanes)
        skua_signal_notify(&queue->has_room);
    return chunk;
}
