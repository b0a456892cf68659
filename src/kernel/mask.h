/* kernel/mask.h: masks of one byte a row, each 0 or 1, and the selections that they make. */
#pragma once

#include "kernel/isa.h"
#include "vector/vector.h"

/* `to_rows` may write this many entries past the last row that it gives. */
enum { SKUA_ROWS_SLACK = 8 };

typedef struct skua_mask_kernels {
    uint32_t (*count)(const uint8_t *mask, uint32_t count);
    /* The rows whose byte is 1, ascending; returns how many. */
    uint32_t (*to_rows)(const uint8_t *mask, uint32_t count, uint32_t *rows);
    /* out = (values ^ invert) where the row is valid, else 0. `validity` may be NULL, and `out` may be `values`. */
    void (*from_booleans)(const uint8_t *values, const uint64_t *validity, uint8_t invert, uint32_t count,
                          uint8_t *out);
    void (*from_bits)(const uint64_t *bits, uint8_t invert, uint32_t count, uint8_t *out);
    void (*to_bits)(const uint8_t *mask, uint32_t count, uint64_t *bits);
    /* out = verdicts[codes] */
    void (*look_up)(const uint8_t *verdicts, const uint32_t *codes, uint32_t count, uint8_t *out);
    /* mask &= other ^ invert;  mask |= other */
    void (*intersect)(uint8_t *mask, const uint8_t *other, uint8_t invert, uint32_t count);
    void (*unite)(uint8_t *mask, const uint8_t *other, uint32_t count);
} skua_mask_kernels;

SKUA_DECLARE_KERNELS(mask);

/* The rows of a mask; `rows` is NULL if that is all of them. */
SKUA_INLINE skua_selection skua_mask_select(skua_ctx *cx, skua_arena *scratch, const uint8_t *mask, uint32_t count) {
    const skua_mask_kernels *kernels = SKUA_KERNELS(cx, mask);
    uint32_t chosen = kernels->count(mask, count);
    if (chosen == count)
        return skua_all_rows(count);
    uint32_t *rows = SKUA_TAKE_ARRAY(scratch, uint32_t, chosen + SKUA_ROWS_SLACK);
    return (skua_selection){rows, chosen ? kernels->to_rows(mask, count, rows) : 0};
}
