/* clustering/placement.h: gives each row its place (clustering/cells.h) in a layout by several columns.
 * It is shown the keys of all rows once, and keeps a sample of bounded size. When that is settled it places rows.
 * Workers may share it in both phases. */
#pragma once

#include "table/clustering/cells.h"
#include "vector/vector.h"

typedef struct skua_placement skua_placement;

typedef struct skua_placement_goal {
    skua_cluster_strategy strategy;
    uint32_t key_count;
    skua_type key_types[SKUA_MOST_CLUSTERING_KEYS];
    uint64_t row_count;  /* at most so many come */
    double file_count;   /* that so many would fill */
    double least_groups; /* likewise */
} skua_placement_goal;

/* Some rows. The vectors are flat, and the keys at their types' full width. */
typedef struct skua_keyed_rows {
    uint32_t count;
    const skua_vector *keys;
    const uint32_t *partitions; /* numbered from 0, without large gaps */
} skua_keyed_rows;

SKUA_MUST skua_status skua_placement_new(skua_ctx *cx, skua_arena *arena, const skua_placement_goal *goal,
                                         skua_placement **out);
SKUA_MUST skua_status skua_placement_survey(skua_ctx *cx, skua_arena *scratch, skua_placement *placement,
                                            skua_keyed_rows rows);
/* For the calling thread, between the phases. */
SKUA_MUST skua_status skua_placement_settle(skua_ctx *cx, skua_placement *placement);
/* A BIGINT for each row, by which to sort those of one partition. */
skua_vector skua_placement_place(skua_arena *scratch, const skua_placement *placement, skua_keyed_rows rows);
