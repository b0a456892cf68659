/* rows/key_outline.h: a few ranges that hold all the values of a join's key, for skipping by bounds.
 * Integers are marked in slices of their range, and the widest gaps between those are left out. Text and wider
 * numbers have one range. Threads fill it together; once it is finished it never changes. */
#pragma once

#include "base/system.h"
#include "kernel/keys.h"

enum { SKUA_OUTLINE_SLICES = 4096, SKUA_OUTLINE_RANGES = 32, SKUA_OUTLINE_TEXT_BYTES = 48 };

typedef struct skua_key_outline {
    int64_t min;
    int64_t max;
    int shift;
    uint64_t slices[SKUA_OUTLINE_SLICES / 64];

    skua_mutex mutex;
    char texts[2][SKUA_OUTLINE_TEXT_BYTES + 1];

    uint32_t count;                            /* 0: nothing is known */
    skua_value bounds[SKUA_OUTLINE_RANGES][2]; /* only their bytes count, and they need not be values of the key */
} skua_key_outline;

/* For integers, of which there is at least one. */
void skua_key_outline_begin(skua_key_outline *outline, int64_t min, int64_t max);
SKUA_INLINE void skua_key_outline_mark(skua_key_outline *outline, int64_t key) {
    uint64_t slice = ((uint64_t)key - (uint64_t)outline->min) >> outline->shift;
    uint64_t *word = &outline->slices[slice / 64], bit = UINT64_C(1) << slice % 64;
    if (!(__atomic_load_n(word, __ATOMIC_RELAXED) & bit))
        __atomic_fetch_or(word, bit, __ATOMIC_RELAXED);
}
/* Instead of marking each. */
void skua_key_outline_mark_bitmap(skua_key_outline *outline, skua_key_bitmap bitmap);
void skua_key_outline_finish(skua_key_outline *outline, skua_type type);

/* For VARCHAR and SKUA_I128, which need neither a beginning nor a finish. `keys` is flat and has no NULL. */
void skua_key_outline_widen(skua_key_outline *outline, skua_type type, const skua_vector *keys, uint32_t count);
