/* format/bounds.h: the least and the greatest of the values that are written, and shorter bounds for long strings. */
#pragma once

#include "base/buffer.h"
#include "base/query.h"
#include "vector/vector.h"

/* It owns the bytes of its strings. NaN is counted, and lies outside the bounds. */
typedef struct skua_bounds {
    skua_value min; /* both NULL until there is a value */
    skua_value max;
    uint64_t nan_count;
    uint8_t uuid_signs; /* a bit for each pair of top bits that the halves of some UUID have */
    skua_buffer min_bytes;
    skua_buffer max_bytes;
} skua_bounds;

skua_bounds skua_bounds_for(skua_ctx *cx, skua_type type);
void skua_bounds_release(skua_bounds *bounds);
void skua_bounds_clear(skua_bounds *bounds);

/* `values` have the full width of the type, and none that is chosen is NULL. A zero of a floating-point type gives a
 * lower bound of -0 and an upper one of +0. */
SKUA_MUST skua_status skua_bounds_add(skua_ctx *cx, skua_bounds *bounds, const void *values, skua_selection chosen);
SKUA_MUST skua_status skua_bounds_merge(skua_ctx *cx, skua_bounds *bounds, const skua_bounds *other);

/* Iceberg's Java library orders UUIDs by signed halves, and would skip rows by bounds that hold only for their bytes.
 */
SKUA_INLINE bool skua_bounds_hold_when_signed(const skua_bounds *bounds) {
    return (bounds->uuid_signs & (bounds->uuid_signs - 1)) == 0;
}

/* These shorten a VARCHAR to `length` characters and a BINARY to `length` bytes, and leave other values alone. They say
 * whether they changed it. An upper bound is rounded up; where it cannot be, it becomes NULL. */
bool skua_bound_cut_lower(skua_value *bound, size_t length);
bool skua_bound_cut_upper(skua_arena *arena, skua_value *bound, size_t length);
