#include "table/clustering/ranks.h"

#include <stdlib.h>

static int compare_values(const void *a, const void *b, void *physical) {
    return skua_physical_compare(*(const skua_physical *)physical, a, b);
}

/* Takes every so many of the sorted values, each once. `steps` may be NULL. Gives how many. */
static uint32_t take_steps(skua_physical physical, const uint8_t *sorted, uint32_t count, uint32_t stride,
                           uint8_t *steps) {
    size_t width = skua_physical_width(physical);
    uint32_t taken = 0;
    for (uint32_t at = 0; at < count; at += stride) {
        if (at > 0 && skua_equal(physical, sorted, at, sorted, at - stride))
            continue;
        if (steps)
            skua_physical_copy(physical, steps + taken * width, sorted + at * width);
        taken++;
    }
    return taken;
}

skua_status skua_ranks_new(skua_ctx *cx, skua_arena *arena, const skua_vector *sample, uint32_t count,
                           uint32_t most_steps, skua_ranks *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_physical physical = sample->physical;
    size_t width = skua_physical_width(physical);
    uint8_t *sorted, *steps;
    uint32_t known = 0;
    SKUA_TRY(skua_arena_alloc(cx, &scratch, count + 1, width, (void *)&sorted));
    for (uint32_t row = 0; row < count; row++)
        if (!skua_vector_is_null(sample, row))
            skua_physical_copy(physical, sorted + known++ * width, (const uint8_t *)sample->values + row * width);
    qsort_r(sorted, known, width, compare_values, &physical);
    uint32_t stride = take_steps(physical, sorted, known, 1, NULL) <= most_steps ? 1 : known / most_steps + 1;
    SKUA_TRY(skua_arena_alloc(cx, arena, SKUA_MIN(known, most_steps) + 1, width, (void *)&steps));
    *out = (skua_ranks){physical, steps, take_steps(physical, sorted, known, stride, steps)};
    return skua_poll(cx);
}

/* All rows take each step of the binary search together, so that their loads overlap and nothing branches. */
SKUA_INLINE void search(skua_physical physical, const skua_ranks *ranks, const void *values, uint32_t count,
                        uint32_t *restrict out) {
    const void *steps = ranks->steps;
    for (uint32_t left = ranks->step_count + 1; left > 1; left -= left / 2) {
        uint32_t half = left / 2;
        for (uint32_t row = 0; row < count; row++)
            out[row] += half * !skua_less(physical, values, row, steps, out[row] + half - 1);
    }
}

void skua_ranks_find(const skua_ranks *ranks, const skua_vector *values, uint32_t count, uint32_t *out) {
    memset(out, 0, count * sizeof *out);
    switch (ranks->physical) {
    case SKUA_I32: search(SKUA_I32, ranks, values->values, count, out); break;
    case SKUA_I64: search(SKUA_I64, ranks, values->values, count, out); break;
    case SKUA_STRING: search(SKUA_STRING, ranks, values->values, count, out); break;
    default: search(ranks->physical, ranks, values->values, count, out); break;
    }
    for (uint32_t row = 0; values->validity && row < count; row++)
        if (!skua_bit_get(values->validity, row))
            out[row] = skua_highest_rank(ranks);
}
