/* clustering/cells.h: divides the space of ranks into a box for each file, and those into a box for each row group.
 * A file's bounds are a box, so a stretch of a curve that is cut off at some size has wider bounds than its rows need.
 * These boxes never overlap, and hold about equally many rows of a sample: the space is cut into slabs along one
 * column, each slab along the next, and so on. Once divided, cells may be shared by threads. */
#pragma once

#include "table/clustering/curve.h"

/* A row's place, from the top: the file, whether that is crowded, the row group, and the distance along the curve.
 * A crowded cell has rows for several files that no column tells apart. */
enum {
    SKUA_PLACE_GROUP_SHIFT = SKUA_CURVE_BITS,
    SKUA_PLACE_CROWDED_SHIFT = SKUA_PLACE_GROUP_SHIFT + 12,
    SKUA_PLACE_FILE_SHIFT
};

/* How many of each one row of the sample is worth. */
typedef struct skua_cell_sizes {
    double files;
    double least_groups;  /* so many are needed */
    double useful_groups; /* and so many, up to a few, are worth their footers */
} skua_cell_sizes;

/* Start with the first four set. */
typedef struct skua_cells {
    skua_arena *arena;
    uint32_t dimensions;
    uint32_t highest_ranks[SKUA_MOST_CLUSTERING_KEYS];
    skua_curve curve;
    SKUA_LIST(struct skua_cell) all;
} skua_cells;

/* `ranks` has an array for each column, of which `rows` are one partition's; it is left in another order. There may be
 * none. `*root` then stands for that partition. */
SKUA_MUST skua_status skua_cells_divide(skua_ctx *cx, skua_cells *cells, const uint32_t *const *ranks, uint64_t *rows,
                                        uint32_t count, skua_cell_sizes sizes, uint32_t *root);
int64_t skua_cells_place(const skua_cells *cells, uint32_t root, const uint32_t *const *ranks, uint32_t row);
