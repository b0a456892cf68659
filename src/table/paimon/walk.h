/* paimon/walk.h: the live data files of a snapshot, in chunks and in order.
 * A later manifest may delete what an earlier one adds, so the *prelude* comes first: the manifests that delete
 * anything, and the index manifest. The others are fetched meanwhile, a window of them ahead of the taker. */
#pragma once

#include "table/lister.h"
#include "table/paimon/metadata.h"

typedef struct skua_paimon_file {
    const skua_paimon_entry *entry;
    const skua_paimon_era *era;
    const skua_paimon_vector *vector; /* NULL if no row of it is deleted */
} skua_paimon_file;

typedef struct skua_paimon_chunk {
    skua_file_chunk base; /* of its statistics, only the counts of units and rows are set */
    struct skua_paimon_chunk *next;
    uint32_t manifest; /* its position among the walk's */
    skua_paimon_file *files;
} skua_paimon_chunk;

typedef struct skua_paimon_walk skua_paimon_walk;
struct skua_paimon_walk {
    const skua_paimon_metadata *metadata;
    skua_paimon_manifests manifests;
    bool reads_vectors;
    bool may_use_tasks; /* otherwise all its work is done in `next` */
    skua_signal *wake;
    skua_counters *counters; /* NULL unless it is a scan's */
    /* Optional, and on any thread: work on a chunk that is better done in parallel. */
    SKUA_MUST skua_status (*prepare)(skua_ctx *cx, const skua_paimon_walk *walk, skua_paimon_chunk *chunk);
    struct skua_paimon_walk_state *state;
};

/* For a walk whose other members are set, and that does not move. It does no I/O, and ends with `arena`. */
SKUA_MUST skua_status skua_paimon_walk_start(skua_ctx *cx, skua_arena *arena, skua_paimon_walk *walk);
/* As a lister's `next`. */
SKUA_MUST skua_status skua_paimon_walk_next(skua_ctx *cx, skua_paimon_walk *walk, skua_paimon_chunk **out,
                                            skua_pull *pull);

typedef skua_status skua_paimon_visitor(skua_ctx *cx, void *context, skua_paimon_chunk *chunk);
/* Waits, and so is for the statement's calling thread. The chunks have no vectors. */
SKUA_MUST skua_status skua_paimon_walk_all(skua_ctx *cx, const skua_paimon_metadata *metadata,
                                           skua_paimon_manifests manifests, skua_paimon_visitor *visit, void *context);
