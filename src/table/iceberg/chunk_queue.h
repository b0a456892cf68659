/* iceberg/chunk_queue.h: carries judged files from the lanes that read manifests to the scan. It is thread-safe. */
#pragma once

#include "table/iceberg/pruning.h"
#include "table/lister.h"

/* It keeps its evidence until its last file is handed out, so that a runtime filter that arrives late still skips. */
typedef struct skua_manifest_chunk {
    skua_file_chunk base;
    struct skua_manifest_chunk *next;
    uint32_t manifest; /* a position among those that are read */
    skua_file_batch batch;
    skua_evidence evidence;
} skua_manifest_chunk;

typedef struct skua_chunk_queue {
    bool keeps_order; /* chunks leave in the order of their manifests, however those arrive */
    uint32_t manifest_count;
    skua_signal has_room;
    skua_mutex mutex; /* guards the rest */
    bool *is_ended;   /* for each manifest */
    uint32_t first_unended;
    uint32_t admitted; /* only so many manifests may be opened yet; it grows when the taker has used them up */
    skua_manifest_chunk *first;
    skua_manifest_chunk *last;
    uint32_t count;
} skua_chunk_queue;

void skua_chunk_queue_init(skua_arena *arena, uint32_t manifest_count, uint32_t admitted, bool keeps_order,
                           skua_chunk_queue *out);
void skua_chunk_queue_release(skua_chunk_queue *queue);

/* If the manifest may not be opened yet, the caller is parked. */
bool skua_chunk_queue_admits(skua_ctx *cx, skua_chunk_queue *queue, uint32_t manifest);
/* If there is no room for this manifest's chunks, the caller is parked. */
bool skua_chunk_queue_has_room(skua_ctx *cx, skua_chunk_queue *queue, uint32_t manifest);
void skua_chunk_queue_add(skua_chunk_queue *queue, skua_manifest_chunk *chunk);
/* The manifest gives no more chunks. True if the taker has something new to find. */
bool skua_chunk_queue_end_manifest(skua_chunk_queue *queue, uint32_t manifest);
/* NULL if none can leave; `*is_finished` then tells whether none will come. */
skua_manifest_chunk *skua_chunk_queue_take(skua_chunk_queue *queue, bool *is_finished);
