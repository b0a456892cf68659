#include "format/bounds.h"

#include <math.h>

#include "base/text.h"
#include "kernel/reduce.h"

skua_bounds skua_bounds_for(skua_ctx *cx, skua_type type) {
    return (skua_bounds){.min = skua_value_null(type),
                         .max = skua_value_null(type),
                         .min_bytes = skua_buffer_for(cx),
                         .max_bytes = skua_buffer_for(cx)};
}

void skua_bounds_release(skua_bounds *bounds) {
    skua_buffer_release(&bounds->min_bytes);
    skua_buffer_release(&bounds->max_bytes);
}

void skua_bounds_clear(skua_bounds *bounds) {
    bounds->min.is_null = bounds->max.is_null = true;
    bounds->nan_count = bounds->uuid_signs = 0;
}

static skua_status replace(skua_ctx *cx, skua_value *bound, skua_buffer *bytes, const skua_value *value) {
    *bound = *value;
    if (skua_type_physical(value->type) != SKUA_STRING || value->as.string.length <= SKUA_STRING_INLINE)
        return SKUA_OK;
    bytes->size = 0;
    skua_buffer_append(bytes, value->as.string.pointer, value->as.string.length);
    bound->as.string.pointer = (const char *)bytes->block.data;
    return skua_buffer_check(cx, bytes);
}

static skua_status enclose(skua_ctx *cx, skua_bounds *bounds, const skua_value *min, const skua_value *max) {
    if (min->is_null)
        return SKUA_OK;
    if (bounds->min.is_null || skua_value_compare(min, &bounds->min) < 0)
        SKUA_TRY(replace(cx, &bounds->min, &bounds->min_bytes, min));
    if (bounds->max.is_null || skua_value_compare(max, &bounds->max) > 0)
        SKUA_TRY(replace(cx, &bounds->max, &bounds->max_bytes, max));
    return SKUA_OK;
}

SKUA_INLINE void find_extremes(skua_physical physical, const void *values, skua_selection chosen, skua_value *min,
                               skua_value *max) {
    size_t least = skua_selection_row(chosen, 0);
    size_t greatest = least;
    for (uint32_t index = 1; index < chosen.count; index++) {
        size_t row = skua_selection_row(chosen, index);
        if (skua_less(physical, values, greatest, values, row))
            greatest = row;
        else if (skua_less(physical, values, row, values, least))
            least = row;
    }
    size_t width = skua_physical_width(physical);
    skua_physical_copy(physical, &min->as, (const uint8_t *)values + least * width);
    skua_physical_copy(physical, &max->as, (const uint8_t *)values + greatest * width);
}

/* Gives the number of NaNs. */
SKUA_INLINE uint32_t find_float_extremes(skua_physical physical, const void *values, skua_selection chosen,
                                         skua_value *min, skua_value *max) {
    double least = INFINITY;
    double greatest = -INFINITY;
    uint32_t nan_count = 0;
    for (uint32_t index = 0; index < chosen.count; index++) {
        size_t row = skua_selection_row(chosen, index);
        double number = physical == SKUA_F32 ? SKUA_AT(float, values, row) : SKUA_AT(double, values, row);
        least = number < least ? number : least;
        greatest = number > greatest ? number : greatest;
        nan_count += number != number;
    }
    least = least == 0 ? -0.0 : least;
    greatest = greatest == 0 ? 0.0 : greatest;
    if (physical == SKUA_F32) {
        min->as.f32 = (float)least;
        max->as.f32 = (float)greatest;
    } else {
        min->as.f64 = least;
        max->as.f64 = greatest;
    }
    min->is_null = max->is_null = nan_count == chosen.count;
    return nan_count;
}

static uint8_t signs_of(const skua_u128 *uuids, skua_selection chosen) {
    uint32_t signs = 0;
    for (uint32_t index = 0; index < chosen.count; index++) {
        skua_u128 uuid = uuids[skua_selection_row(chosen, index)];
        signs |= 1U << ((uuid >> 126 & 2) | (uuid >> 63 & 1));
    }
    return (uint8_t)signs;
}

skua_status skua_bounds_add(skua_ctx *cx, skua_bounds *bounds, const void *values, skua_selection chosen) {
    if (chosen.count == 0)
        return SKUA_OK;
    const skua_reduce_kernels *kernels = SKUA_KERNELS(cx, reduce);
    skua_value min = {.type = bounds->min.type};
    skua_value max = min;
    if (min.type.id == SKUA_UUID)
        bounds->uuid_signs |= signs_of(values, chosen);
    switch (skua_type_physical(min.type)) {
    case SKUA_I32:
        min.as.i32 = kernels->extreme_i32(values, chosen, false);
        max.as.i32 = kernels->extreme_i32(values, chosen, true);
        break;
    case SKUA_I64:
        min.as.i64 = kernels->extreme_i64(values, chosen, false);
        max.as.i64 = kernels->extreme_i64(values, chosen, true);
        break;
    case SKUA_BOOL: find_extremes(SKUA_BOOL, values, chosen, &min, &max); break;
    case SKUA_I128: find_extremes(SKUA_I128, values, chosen, &min, &max); break;
    case SKUA_STRING: find_extremes(SKUA_STRING, values, chosen, &min, &max); break;
    case SKUA_F32: bounds->nan_count += find_float_extremes(SKUA_F32, values, chosen, &min, &max); break;
    case SKUA_F64: bounds->nan_count += find_float_extremes(SKUA_F64, values, chosen, &min, &max); break;
    default: return SKUA_OK; /* no file format orders the others */
    }
    return enclose(cx, bounds, &min, &max);
}

skua_status skua_bounds_merge(skua_ctx *cx, skua_bounds *bounds, const skua_bounds *other) {
    bounds->nan_count += other->nan_count;
    bounds->uuid_signs |= other->uuid_signs;
    return enclose(cx, bounds, &other->min, &other->max);
}

bool skua_bound_cut_lower(skua_value *bound, size_t length) {
    if (bound->is_null || skua_type_physical(bound->type) != SKUA_STRING || bound->as.string.length <= length)
        return false;
    const skua_string whole = bound->as.string;
    const char *bytes = skua_string_data(&whole);
    size_t size = 0;
    for (size_t kept = 0; size < whole.length; size++) {
        if ((bound->type.id == SKUA_BINARY || !skua_utf8_continues(bytes[size])) && kept++ == length)
            break;
    }
    bound->as.string = skua_string_view(bytes, size);
    return size < whole.length;
}

/* These give the new size, or 0 if nothing so short is greater. */

static size_t round_up_bytes(uint8_t *bytes, size_t size) {
    while (size > 0 && ++bytes[size - 1] == 0)
        size--;
    return size;
}

/* The text may grow by a byte. */
static size_t round_up_text(char *text, size_t size) {
    enum { FIRST_SURROGATE = 0xD800, AFTER_SURROGATES = 0xE000, LAST_CODE_POINT = 0x10FFFF };
    while (size > 0) {
        const char *end = text + size;
        do
            size--;
        while (skua_utf8_continues(text[size]));
        const char *last = text + size;
        uint32_t next = skua_utf8_take(&last, end) + 1;
        if (next <= LAST_CODE_POINT)
            return size + skua_utf8_put(next == FIRST_SURROGATE ? AFTER_SURROGATES : next, text + size);
    }
    return 0;
}

bool skua_bound_cut_upper(skua_arena *arena, skua_value *bound, size_t length) {
    if (!skua_bound_cut_lower(bound, length))
        return false;
    size_t size = bound->as.string.length;
    char *bytes = skua_arena_text(arena, skua_string_data(&bound->as.string), size);
    size = bound->type.id == SKUA_BINARY ? round_up_bytes((uint8_t *)bytes, size) : round_up_text(bytes, size);
    bound->as.string = skua_string_view(bytes, size);
    bound->is_null = size == 0;
    return true;
}
