#include "table/paimon/statistics.h"

#include <math.h>

#include "format/paimon/binary_row.h"
#include "table/paimon/casts.h"

int32_t skua_paimon_partition_key(const skua_paimon_schema *schema, uint32_t position) {
    for (uint32_t key = 0; key < schema->partition_keys.count; key++)
        if (schema->partition_keys.items[key] == position)
            return (int32_t)key;
    return -1;
}

uint32_t skua_paimon_bounds_count(const skua_paimon_file *file) {
    return file->entry->described ? file->entry->described->count : file->era->written->fields.count;
}

int32_t skua_paimon_bounds_position(const skua_paimon_file *file, const skua_paimon_column *written) {
    const skua_paimon_names *described = file->entry->described;
    for (uint32_t at = 0; at < skua_paimon_bounds_count(file); at++)
        if (described ? strcmp(described->items[at], written->field->name) == 0
                      : &file->era->written->columns[at] == written)
            return (int32_t)at;
    return -1;
}

static skua_value read_bound(skua_bytes stored, uint32_t count, uint32_t position, skua_paimon_type type) {
    skua_binary_row row;
    skua_value value;
    bool is_known =
        skua_binary_row_open(stored, &row) && row.count == count && skua_binary_row_get(&row, position, type, &value);
    return is_known ? value : skua_value_null(skua_paimon_sql_type(type));
}

skua_unit_column skua_paimon_read_bounds(const skua_paimon_bounds *bounds, uint32_t count, uint32_t position,
                                         skua_paimon_type type) {
    int64_t nulls = bounds->null_counts.count == count ? bounds->null_counts.items[position] : SKUA_COUNT_UNKNOWN;
    return (skua_unit_column){read_bound(bounds->min, count, position, type),
                              read_bound(bounds->max, count, position, type),
                              .null_count = SKUA_MAX(nulls, SKUA_COUNT_UNKNOWN), .nan_count = SKUA_COUNT_UNKNOWN};
}

/* Text and binary may be cut, the zeros of floats are widened, and pypaimon drops nanoseconds. */
static bool has_exact_bounds(skua_paimon_type type) {
    return skua_paimon_number_size(type) > 0 && !skua_paimon_is_float(type) &&
           !skua_type_has_nanos(skua_paimon_sql_type(type));
}

/* Java rounds a cut text up by its last character, and if that makes a surrogate, stores a question mark. */
static void doubt_upper_bound(skua_value *bound) {
    const skua_string *text = &bound->as.string;
    if (bound->is_null)
        return;
    if (bound->type.id == SKUA_VARCHAR)
        bound->is_null = text->length > 0 && skua_string_data(text)[text->length - 1] == '?';
    else if (skua_type_has_nanos(bound->type))
        bound->is_null = __builtin_add_overflow(bound->as.i64, SKUA_NANOS_PER_MICRO - 1, &bound->as.i64);
}

static void describe_partition(skua_arena *arena, const skua_paimon_column *column, uint32_t key,
                               const skua_paimon_entry *entry, uint32_t unit, skua_column_metrics *out) {
    skua_binary_row row;
    skua_value value;
    if (!skua_binary_row_open(entry->partition, &row) || !skua_binary_row_get(&row, key, column->type, &value))
        return;
    bool is_nan = !value.is_null && skua_type_is_float(value.type) &&
                  isnan(value.type.id == SKUA_REAL ? (double)value.as.f32 : value.as.f64);
    out->null_counts[unit] = value.is_null ? entry->row_count : 0;
    out->nan_counts[unit] = is_nan ? entry->row_count : 0;
    skua_metrics_narrow(arena, out, unit, value, value);
}

/* What files of one era that describe the same columns share. */
typedef struct lookup {
    const skua_paimon_file *file;
    const skua_paimon_column *written;
    int32_t position;
    bool keeps_order;
} lookup;

static void look_up(const skua_paimon_file *file, const skua_paimon_column *column, lookup *last) {
    if (last->file && last->file->era == file->era && last->file->entry->described == file->entry->described)
        return;
    *last = (lookup){file, skua_paimon_find_column(file->era->written, column->field->id), -1};
    if (last->written && last->written->type.kind != SKUA_PAIMON_OTHER) {
        last->position = skua_paimon_bounds_position(file, last->written);
        last->keeps_order = skua_paimon_cast_keeps_order(last->written, column);
    }
}

static skua_value cast_bound(skua_ctx *cx, skua_arena *arena, const skua_paimon_column *from,
                             const skua_paimon_column *to, skua_value bound) {
    skua_value cast = bound;
    if (!skua_type_equal(bound.type, to->field->type) &&
        skua_paimon_cast(cx, arena, from, to, &bound, &cast) != SKUA_OK)
        return skua_value_null(to->field->type);
    return cast;
}

/* Gives whether the bounds are exact. */
static bool describe_values(skua_ctx *cx, skua_arena *arena, const skua_paimon_column *column, const lookup *found,
                            const skua_paimon_file *file, uint32_t unit, skua_column_metrics *out) {
    int64_t rows = file->entry->row_count;
    if (!found->written)
        out->null_counts[unit] = rows;
    if (found->position < 0)
        return false;
    skua_paimon_type type = found->written->type;
    skua_unit_column stored =
        skua_paimon_read_bounds(&file->entry->values, skua_paimon_bounds_count(file), (uint32_t)found->position, type);
    if (stored.null_count == rows || (found->keeps_order && stored.null_count < rows))
        out->null_counts[unit] = stored.null_count;
    if (!found->keeps_order)
        return false;
    if (!skua_paimon_is_float(type))
        out->nan_counts[unit] = 0;
    doubt_upper_bound(&stored.max);
    skua_metrics_narrow(arena, out, unit, cast_bound(cx, arena, found->written, column, stored.min),
                        cast_bound(cx, arena, found->written, column, stored.max));
    return has_exact_bounds(type);
}

skua_column_stats skua_paimon_describe_files(skua_ctx *cx, skua_arena *arena, const skua_paimon_metadata *metadata,
                                             uint32_t position, const skua_paimon_file *files, uint32_t count) {
    const skua_paimon_column *column = &metadata->schema->columns[position];
    int32_t key = skua_paimon_partition_key(metadata->schema, position);
    skua_column_metrics metrics = skua_metrics_unknown(arena, column->field->type, count);
    bool *exact = SKUA_NEW_ARRAY(arena, bool, count);
    lookup found = {0};
    for (uint32_t unit = 0; unit < count; unit++) {
        if (key >= 0) {
            describe_partition(arena, column, (uint32_t)key, files[unit].entry, unit, &metrics);
        } else {
            look_up(&files[unit], column, &found);
            exact[unit] = describe_values(cx, arena, column, &found, &files[unit], unit, &metrics);
        }
        exact[unit] =
            (exact[unit] || key >= 0) && skua_bit_get(metrics.has_min, unit) && skua_bit_get(metrics.has_max, unit);
    }
    skua_column_stats stats = skua_metrics_view(&metrics, 0);
    stats.exact = exact;
    return stats;
}

skua_column_stats skua_paimon_describe_manifests(skua_arena *arena, const skua_paimon_metadata *metadata,
                                                 uint32_t position, const skua_paimon_manifest *manifests,
                                                 uint32_t count) {
    const skua_paimon_schema *schema = metadata->schema;
    const skua_paimon_column *column = &schema->columns[position];
    int32_t key = skua_paimon_partition_key(schema, position);
    skua_column_metrics metrics = skua_metrics_unknown(arena, column->field->type, count);
    for (uint32_t unit = 0; key >= 0 && unit < count; unit++) {
        skua_unit_column stored = skua_paimon_read_bounds(&manifests[unit].partitions, schema->partition_keys.count,
                                                          (uint32_t)key, column->type);
        if (stored.null_count == 0)
            metrics.null_counts[unit] = 0;
        else if (stored.null_count == manifests[unit].added_count && stored.min.is_null && stored.max.is_null)
            metrics.null_counts[unit] = 1;
        if (!skua_paimon_is_float(column->type)) /* writers differ in what a NaN does to bounds */
            skua_metrics_narrow(arena, &metrics, unit, stored.min, stored.max);
    }
    return skua_metrics_view(&metrics, 0);
}
