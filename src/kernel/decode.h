/* kernel/decode.h: the inner loops of reading stored columns: runs of packed integers, NULL bitmaps, and strings that
 * follow their lengths. Every input must be followed by SKUA_PADDING readable bytes, and none is trusted. */
#pragma once

#include "kernel/isa.h"
#include "vector/vector.h"

/* `read_runs` may write this many values past the last. */
enum { SKUA_DECODE_SLACK = 16 };

/* One or more of the next values of a stream, ascending: `rows[i] - origin`, or without `rows` the first `count`. */
typedef struct skua_picks {
    const uint32_t *rows;
    uint32_t origin;
    uint32_t count;
} skua_picks;

SKUA_INLINE uint32_t skua_picks_at(skua_picks picks, uint32_t index) {
    return picks.rows ? picks.rows[index] - picks.origin : index;
}

/* The number of values up to and including the last that is picked. */
SKUA_INLINE uint32_t skua_picks_span(skua_picks picks) {
    return skua_picks_at(picks, picks.count - 1) + 1;
}

/* So few that visiting each is cheaper than a vectorized pass over the span. */
SKUA_INLINE bool skua_picks_are_sparse(skua_picks picks) {
    return picks.count * 8 < skua_picks_span(picks);
}

/* A cursor over Parquet's hybrid encoding: runs of one repeated value, and runs of bit-packed values. */
typedef struct skua_runs {
    const uint8_t *next; /* the header of the next run */
    const uint8_t *end;
    const uint8_t *packed; /* NULL in a repeated run */
    uint64_t bit;          /* of the next packed value */
    uint64_t left;         /* values in this run */
    uint32_t value;
    uint32_t width; /* 0 to 32 bits */
} skua_runs;

SKUA_INLINE skua_runs skua_runs_open(skua_bytes bytes, uint32_t width) {
    return (skua_runs){.next = bytes.data, .end = bytes.data + bytes.size, .width = width};
}

/* Moves to the next run, which may be empty. False if there is none, or if its value is wider than it may be. */
SKUA_INLINE bool skua_runs_advance(skua_runs *runs) {
    uint64_t header = 0;
    for (unsigned shift = 0;; shift += 7) {
        if (SKUA_UNLIKELY(runs->next == runs->end || shift > 28))
            return false;
        uint8_t byte = *runs->next++;
        header |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            break;
    }
    uint64_t available = (uint64_t)(runs->end - runs->next);
    if (header & 1) {
        uint64_t size = (header >> 1) * runs->width;
        runs->packed = runs->next;
        runs->bit = 0;
        /* Some writers do not pad the last run to its stated length. */
        runs->left = SKUA_UNLIKELY(size > available) ? available * 8 / runs->width : (header >> 1) * 8;
        runs->next += SKUA_MIN(size, available);
        return true;
    }
    uint32_t size = (runs->width + 7) / 8;
    if (SKUA_UNLIKELY(size > available))
        return false;
    uint64_t value = skua_load_u32(runs->next) & ((UINT64_C(1) << (8 * size)) - 1);
    runs->packed = NULL;
    runs->left = header >> 1;
    runs->value = (uint32_t)value;
    runs->next += size;
    return value >> runs->width == 0;
}

/* Picks span at most SKUA_BATCH_ROWS values. A `width` in bytes is 1, 4, 8 or 16. */
typedef struct skua_decode_kernels {
    /* These three give false if the runs are malformed or too few. */
    bool (*skip_runs)(skua_runs *runs, uint32_t count);
    bool (*read_runs)(skua_runs *runs, skua_picks picks, uint32_t *out);
    /* For runs one bit wide, from their start. `bits` is zeroed and has a spare word. */
    bool (*runs_to_bits)(skua_runs runs, uint32_t count, uint64_t *bits);

    uint32_t (*largest)(const uint32_t *codes, uint32_t count);
    /* For integers of 4 or 8 bytes; the bounds fit them. */
    bool (*all_within)(const void *values, size_t width, uint32_t count, int64_t lowest, int64_t highest);
    /* `values` need not be aligned. */
    void (*gather)(const void *values, size_t width, skua_picks picks, void *out);
    void (*look_up)(const void *entries, size_t width, const uint32_t *codes, uint32_t count, void *out);
    /* `streams` holds the first bytes of all values, then the second bytes, and so on. Any `size` will do. */
    void (*interleave)(const uint8_t *streams, size_t size, size_t count, uint8_t *out);

    /* In these three, `present` and `validity` have a spare word. */
    uint32_t (*count_bits)(const uint64_t *present, uint32_t first, uint32_t count);
    /* `picks` count from bit `first` of `present`. Clears the bits of absent ones in `validity`, from bit `out_first`
     * on, and gives the number of the others. With `picks.rows` it writes each one's rank among the set bits to
     * `ranks`, which has a spare element. */
    uint32_t (*pick_present)(const uint64_t *present, uint32_t first, skua_picks picks, uint32_t *ranks,
                             uint64_t *validity, uint32_t out_first);
    /* Writes `count` values: the next of `dense` for each set bit from `first` on, else `dense[dense_count]`, from
     * which SKUA_DECODE_SLACK may be read. */
    void (*spread)(const void *dense, uint32_t dense_count, size_t width, const uint64_t *validity, uint32_t first,
                   uint32_t count, void *out);

    /* For strings that each follow a 4-byte length. They give the bytes passed: more than `size` if there are too few.
     */
    size_t (*skip_strings)(const uint8_t *data, size_t size, uint32_t count);
    size_t (*find_strings)(const uint8_t *data, size_t size, uint32_t count, uint32_t *offsets);
    size_t (*read_strings)(const uint8_t *data, size_t size, skua_picks picks, skua_string *out);
} skua_decode_kernels;

SKUA_DECLARE_KERNELS(decode);
