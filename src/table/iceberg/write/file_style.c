#include "table/iceberg/write/file_style.h"

#include "base/text.h"
#include "table/iceberg/hidden_columns.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/write/data_writer.h"
#include "table/iceberg/write/file_paths.h"
#include "vector/value_text.h"

enum { USUAL_PUFFIN_BYTES = 64 << 20, MOST_PAGE_BYTES = 1 << 29 };
/* A file ends between row groups, so it is within an eighth of its target. */
enum { GROUPS_IN_A_FILE = 4, FEWEST_PAGE_ROWS = 16 };
/* A finished group is copied once on its way out, and rows may be held for sorting too. */
enum { MEMORY_SHARE_DIVISOR = 6 };
enum { FILE_PATH_ID = 2147483546, POSITION_ID = 2147483545 };

static const double USUAL_BLOOM_ERROR_RATE = 0.01;

static const char BLOOM_PREFIX[] = "write.parquet.bloom-filter-enabled.column.";
static const char BLOOM_RATE_PREFIX[] = "write.parquet.bloom-filter-fpp.column.";

/* ---- Properties ---- */

static skua_status read_size(skua_ctx *cx, const skua_json *root, const char *name, int64_t least, uint32_t *out) {
    int64_t size = *out;
    SKUA_TRY(skua_iceberg_integer_property(cx, root, name, least, &size));
    *out = (uint32_t)SKUA_MIN(size, MOST_PAGE_BYTES);
    return SKUA_OK;
}

static skua_status read_count(skua_ctx *cx, const skua_json *root, const char *name, uint64_t *out) {
    int64_t count = (int64_t)*out;
    SKUA_TRY(skua_iceberg_integer_property(cx, root, name, 1, &count));
    *out = (uint64_t)count;
    return SKUA_OK;
}

/* `family` is "write.parquet" or "write.delete.parquet". It changes nothing where neither property is set. */
static skua_status read_compression(skua_ctx *cx, const skua_json *root, const char *family, skua_compression *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const char *codec_property = skua_arena_format(&scratch, "%s.compression-codec", family);
    const char *level_property = skua_arena_format(&scratch, "%s.compression-level", family);
    const char *codec = skua_iceberg_property(&scratch, root, codec_property);
    if (!codec && !skua_iceberg_property(&scratch, root, level_property))
        return SKUA_OK;
    int64_t level = 0;
    SKUA_TRY(skua_iceberg_integer_property(cx, root, level_property, INT8_MIN, &level));
    codec = codec ? codec : skua_iceberg_property(&scratch, root, "write.parquet.compression-codec");
    if (skua_compression_named(cx, codec ? codec : "zstd", level, out) == SKUA_OK)
        return SKUA_OK;
    skua_error_prefix(cx, "table property \"%s\"",
                      cx->error.code == SKUA_NOT_SUPPORTED ? codec_property : level_property);
    return SKUA_FAILED;
}

static skua_status read_layout(skua_ctx *cx, const skua_json *root, skua_parquet_layout *layout) {
    SKUA_TRY(read_compression(cx, root, "write.parquet", &layout->compression));
    SKUA_TRY(read_count(cx, root, "write.parquet.row-group-size-bytes", &layout->group_bytes));
    SKUA_TRY(read_count(cx, root, "write.parquet.row-group-limit", &layout->group_rows));
    SKUA_TRY(read_size(cx, root, "write.parquet.page-size-bytes", 1, &layout->page_bytes));
    SKUA_TRY(read_size(cx, root, "write.parquet.page-row-limit", 1, &layout->page_rows));
    SKUA_TRY(read_size(cx, root, "write.parquet.dict-size-bytes", 0, &layout->dictionary_bytes));
    SKUA_TRY(read_size(cx, root, "write.parquet.bloom-filter-max-bytes", 32, &layout->bloom_bytes));
    return skua_iceberg_choice_property(cx, root, "write.parquet.page-version", "v1", "v2", &layout->is_v2);
}

static skua_status read_error_rate(skua_ctx *cx, skua_arena *scratch, const skua_json *root, const char *name,
                                   double *out) {
    const char *text = skua_iceberg_property(scratch, root, name);
    skua_value rate = skua_value_double(USUAL_BLOOM_ERROR_RATE);
    bool is_number =
        !text || skua_value_parse(cx, scratch, skua_type_of(SKUA_DOUBLE), text, strlen(text), &rate) == SKUA_OK;
    if (!is_number || !(rate.as.f64 > 0 && rate.as.f64 < 1))
        return skua_fail(cx, SKUA_INVALID_ARGUMENT,
                         "table property \"%s\" must be a number between 0 and 1, not \"%s\"", name, text);
    *out = rate.as.f64;
    return SKUA_OK;
}

static skua_status read_bloom_filters(skua_ctx *cx, const skua_json *root, skua_parquet_layout *layout) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    SKUA_EACH(column, layout->columns) {
        bool is_enabled = false;
        SKUA_TRY(skua_iceberg_switch_property(cx, root, skua_arena_format(&scratch, "%s%s", BLOOM_PREFIX, column->name),
                                              &is_enabled));
        if (is_enabled && column->storage != SKUA_PARQUET_BOOLEAN)
            SKUA_TRY(read_error_rate(cx, &scratch, root,
                                     skua_arena_format(&scratch, "%s%s", BLOOM_RATE_PREFIX, column->name),
                                     &column->bloom_error_rate));
    }
    return SKUA_OK;
}

static skua_status check_format(skua_ctx *cx, const skua_json *root) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const char *format = skua_iceberg_property(&scratch, root, "write.format.default");
    if (!format || skua_names_match(format, "parquet"))
        return SKUA_OK;
    skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0}, "writing data files of format \"%s\" is not supported",
                   format);
    skua_error_hint(cx, "Set the table property write.format.default to parquet.");
    return SKUA_FAILED;
}

static skua_status check_clustering(skua_ctx *cx, skua_arena *scratch, const skua_json *root,
                                    const skua_iceberg_metadata *metadata) {
    skua_clustering_options options;
    skua_clustering clustering;
    SKUA_TRY(skua_iceberg_clustering_options(cx, scratch, root, &options));
    if (options.terms.count == 0 ||
        skua_clustering_resolve(cx, &metadata->schema.top_level, metadata->hidden_column_count, options.strategy,
                                options.terms, &clustering) == SKUA_OK)
        return SKUA_OK;
    skua_error_prefix(cx, "table property \"clustering.columns\"");
    return SKUA_FAILED;
}

skua_status skua_puffin_target_bytes(skua_ctx *cx, const skua_json *root, int64_t *out) {
    *out = USUAL_PUFFIN_BYTES;
    return skua_iceberg_integer_property(cx, root, "write.delete.target-file-size-bytes", 1, out);
}

skua_status skua_check_write_properties(skua_ctx *cx, const skua_json *root, const skua_iceberg_metadata *metadata) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_parquet_layout layout = {0};
    skua_file_paths paths;
    int64_t size;
    SKUA_TRY(check_format(cx, root));
    SKUA_TRY(read_layout(cx, root, &layout));
    SKUA_TRY(read_compression(cx, root, "write.delete.parquet", &layout.compression));
    SKUA_TRY(skua_iceberg_integer_property(cx, root, "write.target-file-size-bytes", 1, &size));
    SKUA_TRY(skua_puffin_target_bytes(cx, root, &size));
    SKUA_TRY(skua_file_paths_init(cx, &scratch, root, &paths));
    const skua_json *properties = skua_json_get(root, "properties");
    SKUA_JSON_EACH_KEY(key, properties) {
        const char *name = skua_json_text(&scratch, key);
        bool is_enabled;
        double rate;
        if (name && skua_text_starts_with(name, BLOOM_PREFIX))
            SKUA_TRY(skua_iceberg_switch_property(cx, root, name, &is_enabled));
        if (name && skua_text_starts_with(name, BLOOM_RATE_PREFIX))
            SKUA_TRY(read_error_rate(cx, &scratch, root, name, &rate));
    }
    SKUA_TRY(skua_check_metrics_properties(cx, root));
    return check_clustering(cx, &scratch, root, metadata);
}

/* ---- Styles ---- */

/* Shrinks the parts of a file so that they fit both its target and the memory. */
static void fit_layout(skua_ctx *cx, skua_file_style *style) {
    skua_parquet_layout *layout = style->layout;
    style->worker_bytes =
        skua_budget_limit(&cx->query->budget) / MEMORY_SHARE_DIVISOR / (size_t)cx->query->settings.threads;
    uint64_t room_bytes = SKUA_MIN(style->target_bytes / GROUPS_IN_A_FILE, style->worker_bytes / 2);
    layout->group_bytes = SKUA_MAX(SKUA_MIN(layout->group_bytes, room_bytes), 1);
    size_t row_bytes = 1;
    SKUA_EACH(column, layout->columns)
        row_bytes += skua_physical_width(skua_type_physical(column->field->type));
    uint64_t open_bytes = SKUA_MIN(2 * layout->group_bytes, style->worker_bytes / 8);
    layout->page_rows = (uint32_t)SKUA_MIN(layout->page_rows, SKUA_MAX(open_bytes / row_bytes, FEWEST_PAGE_ROWS));
    layout->page_bytes = (uint32_t)SKUA_MIN(layout->page_bytes, open_bytes);
    layout->dictionary_bytes = (uint32_t)SKUA_MIN(layout->dictionary_bytes, style->worker_bytes / 32);
}

static skua_status check_types(skua_ctx *cx, const char *table, const skua_fields *fields, const char *column) {
    SKUA_EACH(field, *fields) {
        if (field->unsupported)
            return skua_fail(cx, SKUA_NOT_SUPPORTED,
                             "writing type %s, which column \"%s\" of table \"%s\" has, is not supported",
                             field->unsupported, column ? column : field->name, table);
        if (skua_type_is_nested(field->type))
            SKUA_TRY(check_types(cx, table, field->type.children, column ? column : field->name));
    }
    return SKUA_OK;
}

skua_status skua_data_file_style(skua_ctx *cx, skua_arena *arena, const skua_destination *destination, bool has_lineage,
                                 int64_t target_bytes, skua_file_style *out) {
    const skua_json *root = destination->root;
    const skua_iceberg_metadata *metadata = destination->metadata;
    skua_fields fields = metadata->schema.top_level;
    fields.capacity = fields.count -= metadata->hidden_column_count;
    for (size_t index = 0; has_lineage && index < SKUA_LINEAGE_COLUMNS; index++)
        SKUA_PUSH(arena, &fields, skua_hidden_columns[index]);
    SKUA_TRY(check_format(cx, root));
    SKUA_TRY(check_types(cx, destination->name, &fields, NULL));

    *out = (skua_file_style){SKUA_DATA_CONTENT, .target_bytes = SKUA_USUAL_FILE_BYTES};
    SKUA_TRY(skua_parquet_layout_new(cx, arena, fields, &out->layout));
    out->layout->table_name = destination->name;
    SKUA_EACH(column, out->layout->columns)
        if (column->field->fixed_size > 0)
            skua_parquet_column_fix_size(column, column->field->fixed_size);
    SKUA_TRY(read_layout(cx, root, out->layout));
    SKUA_TRY(read_bloom_filters(cx, root, out->layout));
    SKUA_TRY(read_count(cx, root, "write.target-file-size-bytes", &out->target_bytes));
    if (target_bytes > 0)
        out->target_bytes = (uint64_t)target_bytes;
    fit_layout(cx, out);
    return skua_metrics_modes_of(cx, arena, root, out->layout, &out->metrics);
}

skua_status skua_position_file_style(skua_ctx *cx, skua_arena *arena, const skua_json *root, skua_file_style *out) {
    skua_fields fields = {0};
    SKUA_PUSH(arena, &fields, {"file_path", {SKUA_VARCHAR}, FILE_PATH_ID, .required = true});
    SKUA_PUSH(arena, &fields, {"pos", {SKUA_BIGINT}, POSITION_ID, .required = true});
    *out = (skua_file_style){SKUA_POSITION_CONTENT, .metrics = SKUA_NEW_ARRAY(arena, skua_metrics_mode, fields.count),
                             .target_bytes = INT64_MAX};
    out->metrics[0] = out->metrics[1] = SKUA_METRICS_FULL;
    SKUA_TRY(skua_parquet_layout_new(cx, arena, fields, &out->layout));
    SKUA_TRY(read_compression(cx, root, "write.parquet", &out->layout->compression));
    SKUA_TRY(read_compression(cx, root, "write.delete.parquet", &out->layout->compression));
    fit_layout(cx, out);
    return SKUA_OK;
}
