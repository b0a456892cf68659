/* rows/key_set.h: a summary of the values of one join key: their outline, and an exact bitmap where they are dense
 * integers, else a Bloom filter. Threads fill it together; after that it never changes. It never holds NULL. */
#pragma once

#include "rows/key_outline.h"

/* What is known before the set is sized. Only 32-bit and 64-bit keys have a range. */
typedef struct skua_key_range {
    int64_t min;
    int64_t max;
} skua_key_range;

#define SKUA_EMPTY_KEY_RANGE ((skua_key_range){INT64_MAX, INT64_MIN})

enum { SKUA_KEY_SET_LISTED = 1024 };

typedef struct skua_key_set {
    skua_type type;
    skua_physical physical;
    size_t row_count;
    skua_key_outline outline;
    skua_key_bitmap bitmap; /* `bits` is NULL for a Bloom filter */
    skua_bloom bloom;
    skua_value *listed; /* every value, where there are at most SKUA_KEY_SET_LISTED rows */
    _Atomic uint32_t listed_count;
} skua_key_set;

SKUA_INLINE bool skua_key_has_range(skua_physical physical) {
    return physical == SKUA_I32 || physical == SKUA_I64;
}

/* Whether a bitmap of this range costs little beside the rows themselves, and fits. A small one always does. */
bool skua_key_range_is_dense(skua_key_range range, size_t row_count, size_t most_bytes);

/* Past `most_bytes`, a Bloom filter lets more through instead of growing. */
SKUA_MUST skua_status skua_key_set_new(skua_ctx *cx, skua_arena *arena, skua_type type, skua_key_range range,
                                       size_t row_count, size_t most_bytes, skua_key_set **out);
/* `keys` is flat and has no NULL. */
void skua_key_set_add(skua_key_set *set, skua_type type, const skua_vector *keys, uint32_t count);
/* Completes the outline, and makes the listed values independent of the rows that they came from. */
void skua_key_set_finish(skua_arena *arena, skua_key_set *set);

/* Sets the mask where a value, at the set's width, may be in the set; exactly so for a bitmap. */
void skua_key_set_test(skua_ctx *cx, const skua_key_set *set, const void *values, uint32_t count, uint8_t *mask);
