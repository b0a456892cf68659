/* clustering/ranks.h: turns a column's values into small numbers of the same order, by the quantiles of a sample.
 * So skew, long common prefixes and the width of a type make no difference to what follows. Threads may share one. */
#pragma once

#include "base/query.h"
#include "vector/vector.h"

typedef struct skua_ranks {
    skua_physical physical;
    const void *steps; /* distinct and ascending. A value's rank is the number of those that are not above it */
    uint32_t step_count;
} skua_ranks;

/* `sample` is flat, and its strings must last as long as the ranks. */
SKUA_MUST skua_status skua_ranks_new(skua_ctx *cx, skua_arena *arena, const skua_vector *sample, uint32_t count,
                                     uint32_t most_steps, skua_ranks *out);
/* `values` is flat, and as wide as the sample. */
void skua_ranks_find(const skua_ranks *ranks, const skua_vector *values, uint32_t count, uint32_t *out);

/* That of NULL. */
SKUA_INLINE uint32_t skua_highest_rank(const skua_ranks *ranks) {
    return ranks->step_count + 1;
}
