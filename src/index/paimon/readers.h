/* paimon/readers.h: Paimon's four kinds of file index. Each reads only as far as its question needs. */
#pragma once

#include "index/paimon/keys.h"

/* Sets `*out` to false only if no row passes. */
SKUA_MUST skua_status skua_paimon_bloom_may_pass(skua_ctx *cx, const skua_paimon_index *index,
                                                 const skua_paimon_question *question, bool *out);

SKUA_MUST skua_paimon_row_marker skua_paimon_bitmap_mark, skua_paimon_bit_slice_mark, skua_paimon_range_bitmap_mark;

typedef struct skua_paimon_best {
    uint64_t count; /* not 0 */
    bool descending;
    bool nulls_first;
} skua_paimon_best;

/* Clears in `rows` all but the best of them and their ties. It changes nothing if it fails. */
SKUA_MUST skua_status skua_paimon_range_bitmap_keep_best(skua_ctx *cx, skua_arena *scratch,
                                                         const skua_paimon_index *index, skua_paimon_best best,
                                                         uint64_t *rows);
