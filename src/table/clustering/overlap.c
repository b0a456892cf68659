#include "table/clustering/overlap.h"

#include <math.h>
#include <stdlib.h>

enum { PROBES_IN_A_FILE = 16, MOST_PROBED_FILES = 4096, PROBED_STRING_BYTES = 8 };

void skua_column_bounds_add(skua_arena *arena, skua_column_bounds *bounds, const skua_column_stats *column,
                            uint32_t file, int64_t row_count) {
    if (!column) {
        bounds->unbounded_count += row_count != 0;
        return;
    }
    skua_unit_column known = skua_stats_of_unit(column, bounds->type, file);
    double rows = (double)row_count - (double)SKUA_MAX(known.null_count, 0) - (double)SKUA_MAX(known.nan_count, 0);
    if (row_count >= 0 && rows <= 0)
        return;
    if (known.min.is_null || known.max.is_null || skua_value_compare(&known.min, &known.max) > 0)
        bounds->unbounded_count++;
    else
        SKUA_PUSH(arena, &bounds->files,
                  {skua_value_copy(arena, &known.min), skua_value_copy(arena, &known.max), SKUA_MAX(rows, 1)});
}

/* ---- Values between two bounds ---- */

static uint64_t bytes_as_number(const skua_string *string, size_t first) {
    uint64_t number = 0;
    for (size_t at = first; at < first + PROBED_STRING_BYTES; at++)
        number = number << 8 | (at < string->length ? (uint8_t)skua_string_data(string)[at] : 0U);
    return number;
}

/* By the bytes that follow what the two have in common. */
static skua_string string_between(skua_arena *scratch, const skua_string *low, const skua_string *high, double share) {
    size_t common = 0;
    while (common < SKUA_MIN(low->length, high->length) &&
           skua_string_data(low)[common] == skua_string_data(high)[common])
        common++;
    uint64_t first = bytes_as_number(low, common);
    uint64_t number = __builtin_bswap64(first + (uint64_t)((double)(bytes_as_number(high, common) - first) * share));
    char *bytes = memcpy(skua_arena_take(scratch, common + sizeof number), skua_string_data(low), common);
    memcpy(bytes + common, &number, sizeof number);
    return skua_string_view(bytes, common + sizeof number);
}

/* `share` is above 0 and below 1. */
static skua_value value_between(skua_arena *scratch, const skua_file_bounds *file, double share) {
    skua_value value = file->min;
    switch (skua_type_physical(value.type)) {
    case SKUA_BOOL: value = share < 0.5 ? file->min : file->max; break;
    case SKUA_F32: value.as.f32 = (float)(value.as.f32 * (1 - share) + file->max.as.f32 * share); break;
    case SKUA_F64: value.as.f64 = value.as.f64 * (1 - share) + file->max.as.f64 * share; break;
    case SKUA_STRING:
        value.as.string = string_between(scratch, &file->min.as.string, &file->max.as.string, share);
        break;
    case SKUA_DURATION: break;
    default: {
        skua_u128 first = (skua_u128)skua_value_as_integer(&file->min);
        double count = (double)((skua_u128)skua_value_as_integer(&file->max) - first) + 1;
        value = skua_value_integer(value.type, (skua_i128)(first + (skua_u128)floor(count * share)));
    }
    }
    bool is_inside = skua_value_compare(&value, &file->min) >= 0 && skua_value_compare(&value, &file->max) <= 0;
    return is_inside ? value : file->min;
}

/* ---- Counting ---- */

typedef struct sorted_bounds {
    const skua_value **mins;
    const skua_value **maxes;
    uint32_t count;
} sorted_bounds;

static int compare_bounds(const void *a, const void *b) {
    return skua_value_compare(*(const skua_value *const *)a, *(const skua_value *const *)b);
}

static uint32_t count_before(const skua_value *const *sorted, uint32_t count, const skua_value *value, bool or_equal) {
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (skua_value_compare(sorted[middle], value) < (int)or_equal)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static uint32_t depth_at(const sorted_bounds *sorted, const skua_value *value) {
    return count_before(sorted->mins, sorted->count, value, true) -
           count_before(sorted->maxes, sorted->count, value, false);
}

skua_status skua_measure_overlap(skua_ctx *cx, const skua_column_bounds *bounds, skua_overlap_depth *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    sorted_bounds sorted = {.count = bounds->files.count};
    *out = (skua_overlap_depth){(double)bounds->unbounded_count, bounds->unbounded_count};
    if (sorted.count == 0)
        return SKUA_OK;
    SKUA_TRY(skua_arena_alloc(cx, &scratch, sorted.count, sizeof(skua_value *), (void *)&sorted.mins));
    SKUA_TRY(skua_arena_alloc(cx, &scratch, sorted.count, sizeof(skua_value *), (void *)&sorted.maxes));
    for (uint32_t at = 0; at < sorted.count; at++) {
        sorted.mins[at] = &bounds->files.items[at].min;
        sorted.maxes[at] = &bounds->files.items[at].max;
    }
    qsort((void *)sorted.mins, sorted.count, sizeof(skua_value *), compare_bounds);
    qsort((void *)sorted.maxes, sorted.count, sizeof(skua_value *), compare_bounds);

    double depths = 0, weights = 0;
    uint32_t worst = 0, stride = (sorted.count - 1) / MOST_PROBED_FILES + 1;
    skua_arena_mark mark = skua_arena_save(&scratch);
    for (uint32_t at = 0; at < sorted.count; at++) {
        const skua_file_bounds *file = &bounds->files.items[at];
        worst = SKUA_MAX(worst, depth_at(&sorted, &file->min));
        for (uint32_t probe = 0; at % stride == 0 && probe < PROBES_IN_A_FILE; probe++) {
            skua_value value = value_between(&scratch, file, (probe + 0.5) / (double)PROBES_IN_A_FILE);
            depths += file->row_count * depth_at(&sorted, &value);
            weights += file->row_count;
        }
        skua_arena_rewind(&scratch, mark);
        SKUA_TRY(skua_poll(cx));
    }
    out->average += depths / weights;
    out->worst += worst;
    return SKUA_OK;
}
