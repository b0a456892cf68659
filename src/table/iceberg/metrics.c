#include "table/iceberg/metrics.h"

#include <math.h>

static int64_t *unknown_counts(skua_arena *arena, uint32_t count) {
    static_assert(SKUA_COUNT_UNKNOWN == -1, "every byte is set");
    return memset(SKUA_TAKE_ARRAY(arena, int64_t, count), 0xFF, count * sizeof(int64_t));
}

skua_column_metrics skua_metrics_unknown(skua_arena *arena, skua_type type, uint32_t unit_count) {
    skua_physical physical = skua_type_physical(type);
    return (skua_column_metrics){
        .type = type,
        .physical = physical,
        .min = skua_arena_zeroed(arena, unit_count * skua_physical_width(physical)),
        .max = skua_arena_zeroed(arena, unit_count * skua_physical_width(physical)),
        .has_min = SKUA_NEW_ARRAY(arena, uint64_t, skua_bit_words(unit_count)),
        .has_max = SKUA_NEW_ARRAY(arena, uint64_t, skua_bit_words(unit_count)),
        .null_counts = unknown_counts(arena, unit_count),
        .nan_counts = unknown_counts(arena, unit_count),
        .stored_bytes = unknown_counts(arena, unit_count),
    };
}

skua_column_metrics skua_metrics_copy(skua_arena *arena, const skua_column_metrics *metrics, uint32_t unit_count) {
    size_t values_size = unit_count * skua_physical_width(metrics->physical);
    size_t bits_size = skua_bit_words(unit_count) * sizeof(uint64_t);
    skua_column_metrics copy = *metrics;
    copy.min = skua_arena_copy(arena, metrics->min, values_size);
    copy.max = skua_arena_copy(arena, metrics->max, values_size);
    copy.has_min = skua_arena_copy(arena, metrics->has_min, bits_size);
    copy.has_max = skua_arena_copy(arena, metrics->has_max, bits_size);
    copy.null_counts = skua_arena_copy(arena, metrics->null_counts, unit_count * sizeof(int64_t));
    copy.nan_counts = skua_arena_copy(arena, metrics->nan_counts, unit_count * sizeof(int64_t));
    return copy;
}

static bool is_nan(const skua_value *value) {
    return !value->is_null && ((value->type.id == SKUA_REAL && isnan(value->as.f32)) ||
                               (value->type.id == SKUA_DOUBLE && isnan(value->as.f64)));
}

/* Java orders a UUID's halves as signed numbers, and the specification orders its bytes. Bounds that are in byte order
 * at all enclose the same high halves either way, so only the low halves are given up. */
static void widen_uuid_bounds(skua_value *lower, skua_value *upper) {
    if (lower->is_null || upper->is_null) {
        lower->is_null = upper->is_null = true;
    } else if (lower->as.i128 != upper->as.i128) {
        lower->as.i128 &= ~(skua_i128)UINT64_MAX;
        upper->as.i128 |= UINT64_MAX;
    }
}

static void store(skua_arena *arena, const skua_value *bound, size_t width, void *values, uint64_t *known,
                  uint32_t unit) {
    skua_value kept = skua_value_copy(arena, bound);
    memcpy((char *)values + unit * width, &kept.as, width);
    skua_bit_set(known, unit);
}

void skua_metrics_narrow(skua_arena *arena, skua_column_metrics *metrics, uint32_t unit, skua_value lower,
                         skua_value upper) {
    skua_physical physical = metrics->physical;
    size_t width = skua_physical_width(physical);
    if (metrics->type.id == SKUA_UUID)
        widen_uuid_bounds(&lower, &upper);
    if (is_nan(&lower) || is_nan(&upper) ||
        (!lower.is_null && !upper.is_null && skua_less(physical, &upper.as, 0, &lower.as, 0)))
        return;
    if (!lower.is_null &&
        (!skua_bit_get(metrics->has_min, unit) || skua_less(physical, metrics->min, unit, &lower.as, 0)))
        store(arena, &lower, width, metrics->min, metrics->has_min, unit);
    if (!upper.is_null &&
        (!skua_bit_get(metrics->has_max, unit) || skua_less(physical, &upper.as, 0, metrics->max, unit)))
        store(arena, &upper, width, metrics->max, metrics->has_max, unit);
}

void skua_metrics_copy_unit(skua_arena *arena, const skua_column_metrics *from, uint32_t from_unit,
                            skua_column_metrics *to, uint32_t to_unit) {
    skua_column_stats view = skua_metrics_view(from, 0);
    skua_value min = skua_vector_get(&view.min, from->type, from_unit);
    skua_value max = skua_vector_get(&view.max, from->type, from_unit);
    if (!min.is_null)
        store(arena, &min, skua_physical_width(to->physical), to->min, to->has_min, to_unit);
    if (!max.is_null)
        store(arena, &max, skua_physical_width(to->physical), to->max, to->has_max, to_unit);
    to->null_counts[to_unit] = from->null_counts[from_unit];
    to->nan_counts[to_unit] = from->nan_counts[from_unit];
    to->stored_bytes[to_unit] = from->stored_bytes[from_unit];
}

skua_column_stats skua_metrics_view(const skua_column_metrics *metrics, skua_column_id column) {
    return (skua_column_stats){
        .column = column,
        .min = skua_vector_flat(metrics->physical, metrics->min, metrics->has_min),
        .max = skua_vector_flat(metrics->physical, metrics->max, metrics->has_max),
        .null_counts = metrics->null_counts,
        .nan_counts = metrics->nan_counts,
    };
}
