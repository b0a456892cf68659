#include "rows/key_outline.h"

#include "vector/vector.h"

/* A narrower gap seldom holds a whole file or row group. */
enum { LEAST_GAP_SLICES = 4 };

void skua_key_outline_begin(skua_key_outline *outline, int64_t min, int64_t max) {
    outline->min = min;
    outline->max = max;
    while (((uint64_t)max - (uint64_t)min) >> outline->shift >= SKUA_OUTLINE_SLICES)
        outline->shift++;
}

void skua_key_outline_mark_bitmap(skua_key_outline *outline, skua_key_bitmap bitmap) {
    for (uint64_t offset = 0; offset <= bitmap.span;) {
        uint64_t rest = bitmap.bits[offset / 64] >> offset % 64;
        if (rest == 0) {
            offset = (offset | 63) + 1;
            continue;
        }
        uint64_t slice = (offset + (uint64_t)__builtin_ctzll(rest)) >> outline->shift;
        skua_bit_set(outline->slices, slice);
        offset = (slice + 1) << outline->shift;
    }
}

static skua_value slice_edge(const skua_key_outline *outline, skua_type type, uint32_t slice, int less) {
    skua_i128 edge = outline->min + ((skua_i128)slice << outline->shift) - less;
    return skua_value_integer(type, SKUA_MIN(edge, outline->max));
}

/* False if gaps that narrow make too many ranges. */
static bool cut_at_gaps(skua_key_outline *outline, skua_type type, uint32_t least_gap) {
    uint32_t end = 0;
    outline->count = 0;
    for (uint32_t word = 0; word < SKUA_COUNT_OF(outline->slices); word++) {
        for (uint64_t rest = outline->slices[word]; rest;) {
            uint32_t first = (uint32_t)__builtin_ctzll(rest);
            uint32_t length = ~rest ? (uint32_t)__builtin_ctzll(~(rest >> first)) : 64;
            if (outline->count == 0 || word * 64 + first - end >= least_gap) {
                if (outline->count == SKUA_OUTLINE_RANGES)
                    return false;
                outline->bounds[outline->count++][0] = slice_edge(outline, type, word * 64 + first, 0);
            }
            end = word * 64 + first + length;
            outline->bounds[outline->count - 1][1] = slice_edge(outline, type, end, 1);
            rest = first + length < 64 ? rest >> (first + length) << (first + length) : 0;
        }
    }
    return true;
}

void skua_key_outline_finish(skua_key_outline *outline, skua_type type) {
    for (uint32_t least_gap = LEAST_GAP_SLICES; !cut_at_gaps(outline, type, least_gap);)
        least_gap *= 2;
}

/* Long text is cut, and an upper bound then ends in a byte above any that could follow. */
static void keep_bound(skua_key_outline *outline, size_t side, skua_value value) {
    if (skua_type_physical(value.type) == SKUA_STRING) {
        size_t length = SKUA_MIN(value.as.string.length, SKUA_OUTLINE_TEXT_BYTES);
        char *text = memcpy(outline->texts[side], skua_string_data(&value.as.string), length);
        if (side == 1 && length < value.as.string.length)
            text[length++] = (char)UINT8_MAX;
        value.as.string = skua_string_view(text, length);
    }
    outline->bounds[0][side] = value;
}

SKUA_INLINE void find_ends(skua_physical physical, const void *values, uint32_t count, uint32_t ends[2]) {
    for (uint32_t row = 1; row < count; row++) {
        if (skua_less(physical, values, row, values, ends[0]))
            ends[0] = row;
        else if (skua_less(physical, values, ends[1], values, row))
            ends[1] = row;
    }
}

void skua_key_outline_widen(skua_key_outline *outline, skua_type type, const skua_vector *keys, uint32_t count) {
    uint32_t ends[2] = {0};
    if (keys->physical == SKUA_STRING)
        find_ends(SKUA_STRING, keys->values, count, ends);
    else
        find_ends(SKUA_I128, keys->values, count, ends);
    SKUA_SCOPED(skua_guard) guard = skua_lock(&outline->mutex);
    for (size_t side = 0; side < 2; side++) {
        skua_value value = skua_vector_get(keys, type, ends[side]);
        if (outline->count == 0 || (skua_value_compare(&value, &outline->bounds[0][side]) > 0) == side)
            keep_bound(outline, side, value);
    }
    outline->count = 1;
}
