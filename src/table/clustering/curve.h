/* clustering/curve.h: a path through a small grid that keeps near points near. It orders the rows of one row group,
 * so that each page of them has narrow bounds. Threads may share one. */
#pragma once

#include "table/clustering/definition.h"

enum { SKUA_CURVE_BITS = 16 };

typedef struct skua_curve {
    uint32_t side_bits; /* of each coordinate */
    /* How far along the path each point is. A point is its coordinates side by side, the first highest. */
    const uint16_t *distances;
} skua_curve;

/* For Z-order or Hilbert's curve. */
skua_curve skua_curve_new(skua_arena *arena, skua_cluster_strategy strategy, uint32_t dimensions);
