/* paimon/slices.h: a number for each of some rows, held as one bitmap for each of its bits. */
#pragma once

#include "index/paimon/keys.h"

typedef struct skua_slices {
    size_t word_count;
    uint64_t *present;
    uint32_t count;
    uint64_t *bits[64]; /* the lowest first */
} skua_slices;

/* Both ends are in it. */
typedef struct skua_number_span {
    uint64_t low;
    uint64_t high;
} skua_number_span;
typedef SKUA_LIST(skua_number_span) skua_number_spans;

/* These take Roaring bitmaps that follow one another. */
SKUA_MUST skua_status skua_slices_read_present(skua_ctx *cx, skua_arena *arena, skua_java_input *in, int64_t row_count,
                                               skua_slices *out);
SKUA_MUST skua_status skua_slices_read_bits(skua_ctx *cx, skua_arena *arena, skua_java_input *in, int64_t row_count,
                                            int64_t count, skua_slices *slices);

/* Sets the bits of the rows whose number is in one of the spans, whose ends ascend. */
void skua_slices_mark(const skua_slices *slices, skua_number_spans spans, uint64_t *bits);
/* Sets the bits of the rows that are not in `present`. */
void skua_mark_absent(const uint64_t *present, int64_t row_count, uint64_t *bits);
/* The number that comes at `rank`, from 1, among `rows`, which are present and at least so many. It changes `rows`. */
uint64_t skua_slices_select(const skua_slices *slices, uint64_t rank, bool descending, uint64_t *rows);
