#include "table/iceberg/write/file_metrics.h"

#include <strings.h>

#include "base/text.h"
#include "table/iceberg/hidden_columns.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/values.h"
#include "table/iceberg/write/row_keys.h"

enum { USUAL_LENGTH = 16, KEY_LENGTH = 256, USUAL_COLUMN_LIMIT = 100 };

static const char DEFAULT_PROPERTY[] = "write.metadata.metrics.default";
static const char LIMIT_PROPERTY[] = "write.metadata.metrics.max-inferred-column-defaults";
static const char COLUMN_PREFIX[] = "write.metadata.metrics.column.";

/* The positive number in "truncate(16)", or 0. */
static int64_t truncation_in(const char *text) {
    size_t start = strlen("truncate(");
    if (strncasecmp(text, "truncate(", start) != 0 || !skua_text_ends_with(text, ")"))
        return 0;
    int64_t length = skua_iceberg_parse_count((skua_bytes){(const uint8_t *)text + start, strlen(text) - start - 1});
    return length > 0 && length <= INT32_MAX ? length : 0;
}

/* Leaves `*out` alone if it is not set. */
static skua_status read_mode(skua_ctx *cx, skua_arena *scratch, const skua_json *root, const char *name,
                             skua_metrics_mode *out) {
    const char *text = skua_iceberg_property(scratch, root, name);
    if (!text)
        return SKUA_OK;
    if (skua_names_match(text, "none"))
        *out = SKUA_METRICS_NONE;
    else if (skua_names_match(text, "counts"))
        *out = SKUA_METRICS_COUNTS;
    else if (skua_names_match(text, "full"))
        *out = SKUA_METRICS_FULL;
    else if (truncation_in(text) > 0)
        *out = (skua_metrics_mode)truncation_in(text);
    else
        return skua_fail(cx, SKUA_INVALID_ARGUMENT,
                         "table property \"%s\" must be none, counts, truncate(LENGTH) or full, not \"%s\"", name,
                         text);
    return SKUA_OK;
}

skua_status skua_check_metrics_properties(skua_ctx *cx, const skua_json *root) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const skua_json *properties = skua_json_get(root, "properties");
    skua_metrics_mode mode;
    SKUA_JSON_EACH_KEY(key, properties) {
        const char *name = skua_json_text(&scratch, key);
        if (name && (skua_text_starts_with(name, COLUMN_PREFIX) || strcmp(name, DEFAULT_PROPERTY) == 0))
            SKUA_TRY(read_mode(cx, &scratch, root, name, &mode));
    }
    int64_t limit;
    return skua_iceberg_integer_property(cx, root, LIMIT_PROPERTY, 0, &limit);
}

static bool orders_rows(const skua_json *root, int32_t field_id) {
    const skua_json *fields = skua_json_get(skua_default_sort_order(root), "fields");
    SKUA_JSON_EACH(field, fields) {
        int32_t id;
        if (skua_json_int32(skua_json_get(field, "source-id"), &id) && id == field_id)
            return true;
    }
    return false;
}

/* Where the limit applies, the top level comes before the fields inside it. */
static void infer_modes(const skua_parquet_layout *layout, int64_t limit, skua_metrics_mode *modes) {
    for (int is_inner = 0; is_inner <= 1; is_inner++) {
        for (uint32_t index = 0; index < layout->columns.count; index++) {
            const skua_parquet_column *column = &layout->columns.items[index];
            if ((column->path.count > 1) == is_inner && (skua_hidden_is_column(column->field) || limit-- > 0))
                modes[index] = (skua_metrics_mode)USUAL_LENGTH;
        }
    }
}

skua_status skua_metrics_modes_of(skua_ctx *cx, skua_arena *arena, const skua_json *root,
                                  const skua_parquet_layout *layout, skua_metrics_mode **out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_metrics_mode *modes = *out = SKUA_NEW_ARRAY(arena, skua_metrics_mode, layout->columns.count);
    skua_metrics_mode usual = SKUA_METRICS_NONE;
    int64_t limit = USUAL_COLUMN_LIMIT;
    SKUA_TRY(read_mode(cx, &scratch, root, DEFAULT_PROPERTY, &usual));
    SKUA_TRY(skua_iceberg_integer_property(cx, root, LIMIT_PROPERTY, 0, &limit));
    for (uint32_t index = 0; index < layout->columns.count; index++)
        modes[index] = usual;
    if (!skua_iceberg_property(&scratch, root, DEFAULT_PROPERTY))
        infer_modes(layout, limit, modes);
    for (uint32_t index = 0; index < layout->columns.count; index++) {
        const skua_parquet_column *column = &layout->columns.items[index];
        if (modes[index] <= SKUA_METRICS_COUNTS && orders_rows(root, column->field->id))
            modes[index] = (skua_metrics_mode)USUAL_LENGTH;
        SKUA_TRY(read_mode(cx, &scratch, root, skua_arena_format(&scratch, "%s%s", COLUMN_PREFIX, column->name),
                           &modes[index]));
    }
    return SKUA_OK;
}

void skua_metrics_bound_keys(skua_arena *scratch, const skua_json *root, const skua_parquet_layout *layout,
                             const skua_clustering *clustering, skua_metrics_mode *modes) {
    const char *usual = skua_iceberg_property(scratch, root, DEFAULT_PROPERTY);
    if (usual && (truncation_in(usual) > 0 || skua_names_match(usual, "full")))
        return;
    for (uint32_t index = 0; index < layout->columns.count; index++) {
        const skua_parquet_column *column = &layout->columns.items[index];
        if (skua_clustering_has_field(clustering, column->field->id) &&
            !skua_iceberg_property(scratch, root, skua_arena_format(scratch, "%s%s", COLUMN_PREFIX, column->name)))
            modes[index] = (skua_metrics_mode)KEY_LENGTH;
    }
}

static void add_bounds(skua_arena *arena, const skua_bounds *bounds, size_t length, skua_entry_metric *metric) {
    skua_value lower = bounds->min;
    skua_value upper = bounds->max;
    if (lower.is_null || !skua_bounds_hold_when_signed(bounds))
        return;
    skua_bound_cut_lower(&lower, length);
    skua_bound_cut_upper(arena, &upper, length);
    metric->lower = skua_iceberg_bound_of(arena, &lower);
    if (!upper.is_null)
        metric->upper = skua_iceberg_bound_of(arena, &upper);
}

void skua_entry_add_metrics(skua_arena *arena, const skua_parquet_file *file, const skua_metrics_mode *modes,
                            skua_entry *entry) {
    for (uint32_t index = 0; index < file->layout->columns.count; index++) {
        const skua_parquet_column *column = &file->layout->columns.items[index];
        const skua_parquet_column_totals *totals = &file->totals[index];
        if (modes[index] == SKUA_METRICS_NONE)
            continue;
        skua_entry_metric metric = {column->field->id, (int64_t)totals->stored_size, -1, -1, -1};
        /* Inside a list or a map, counts and bounds would be of items and not of rows. */
        if (column->repetition_level == 0) {
            metric.value_count = (int64_t)totals->entry_count;
            metric.null_count = (int64_t)totals->null_count;
            if (skua_type_is_float(column->field->type))
                metric.nan_count = (int64_t)totals->bounds.nan_count;
            if (modes[index] > SKUA_METRICS_COUNTS)
                add_bounds(arena, &totals->bounds, (size_t)modes[index], &metric);
        }
        SKUA_PUSH(arena, &entry->metrics, metric);
    }
}
