/* files/read_parquet.c: the table function read_parquet: one Parquet file as a table. */
#include <inttypes.h>

#include "format/parquet/statistics.h"
#include "table/file_scan.h"
#include "table/scan/footer_read.h"

/* Estimates look at no more row groups than this, evenly spread. */
enum { MOST_SAMPLED_GROUPS = 256 };

typedef struct parquet_table {
    skua_table base;
    const char *path;
    const skua_parquet_footer *footer;
    uint64_t size;
} parquet_table;

typedef struct single_split {
    skua_split_source base;
    skua_split split;
    bool is_given;
} single_split;

static skua_status next_split(skua_ctx *cx, skua_split_source *source, const skua_split **out, skua_pull *pull) {
    single_split *single = SKUA_CONTAINER(source, single_split, base);
    *out = &single->split;
    *pull = single->is_given ? SKUA_PULL_DONE : SKUA_PULL_READY;
    single->is_given = true;
    return SKUA_OK;
}

static skua_status open_scan(skua_ctx *cx, skua_arena *arena, skua_table *base, const skua_scan_request *request,
                             skua_scan **out) {
    const parquet_table *table = SKUA_CONTAINER(base, parquet_table, base);
    single_split *source = SKUA_NEW(arena, single_split);
    source->base.next = next_split;
    source->base.rows_listed = table->footer->row_count;
    source->split = (skua_split){.path = table->path, .size_hint = table->size, .row_count = -1};
    return skua_file_scan_open(cx, arena, base, request, &source->base, (skua_column_matching){0}, out);
}

static skua_status plan_files(skua_ctx *cx, skua_arena *arena, skua_table *base, const skua_scan_request *request,
                              skua_planned_files *out) {
    SKUA_PUSH(arena, out, (skua_planned_file){.path = SKUA_CONTAINER(base, parquet_table, base)->path});
    return SKUA_OK;
}

static void widen_bounds(skua_column_estimate *estimate, const skua_parquet_statistics *statistics) {
    if (statistics->min.is_null)
        return;
    if (estimate->min.is_null || skua_value_compare(&statistics->min, &estimate->min) < 0)
        estimate->min = statistics->min;
    if (estimate->max.is_null || skua_value_compare(&statistics->max, &estimate->max) > 0)
        estimate->max = statistics->max;
}

static skua_status estimate_column(skua_ctx *cx, skua_table *base, uint32_t field, skua_column_estimate *out) {
    const parquet_table *table = SKUA_CONTAINER(base, parquet_table, base);
    const skua_parquet_footer *footer = table->footer;
    const skua_field *column = &base->schema.items[field];
    *out = (skua_column_estimate){.min = skua_value_null(column->type),
                                  .max = skua_value_null(column->type),
                                  .null_fraction = -1,
                                  .distinct_count = -1,
                                  .stored_bytes = -1};
    uint32_t leaf = footer->schema.first_leaves[field];
    skua_parquet_conversion conversion;
    if (column->unsupported || skua_type_is_nested(column->type) ||
        !skua_parquet_conversion_init(&footer->schema.leaves[leaf], column->type, &conversion))
        return SKUA_OK;

    double rows = 0;
    double bytes = 0;
    double nulls = 0;
    uint32_t stride = footer->row_group_count / MOST_SAMPLED_GROUPS + 1;
    for (uint32_t group = 0; group < footer->row_group_count; group += stride) {
        skua_parquet_chunk_info chunk;
        if (skua_parquet_describe_chunk(cx, footer, group, leaf, &chunk) != SKUA_OK) {
            skua_error_prefix(cx, "Parquet file \"%s\", row group %u, column \"%s\"", table->path, group, column->name);
            return SKUA_FAILED;
        }
        skua_parquet_statistics statistics = skua_parquet_chunk_statistics(cx, footer, &chunk, &conversion);
        widen_bounds(out, &statistics);
        rows += (double)chunk.row_count;
        bytes += (double)chunk.size;
        nulls += (double)SKUA_MAX(statistics.null_count, 0);
        /* Groups may or may not share values, so their counts say little about a file that has several. */
        if (footer->row_group_count == 1 && chunk.statistics.distinct_count > 0)
            out->distinct_count = (double)chunk.statistics.distinct_count;
    }
    if (rows > 0) {
        out->null_fraction = nulls / rows;
        out->stored_bytes = bytes * (double)footer->row_count / rows;
    }
    return SKUA_OK;
}

static skua_status path_argument(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, const char **out) {
    SKUA_EACH(argument, call->arguments)
        if (argument->name)
            return skua_fail(cx, SKUA_NOT_SUPPORTED, "option \"%s\" of read_parquet is not supported", argument->name);
    const skua_value *path = call->arguments.count > 0 ? &call->arguments.items[0].value : NULL;
    if (path && (call->arguments.count > 1 || path->type.id == SKUA_ARRAY))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "a list of files in read_parquet is not supported");
    if (!path || path->is_null || (path->type.id != SKUA_VARCHAR && path->type.id != SKUA_UNKNOWN))
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "read_parquet needs the path of a file, as text");
    *out = skua_arena_text(arena, skua_string_data(&path->as.string), path->as.string.length);
    if (strlen(*out) != path->as.string.length)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "the path for read_parquet holds a NUL character");
    return SKUA_OK;
}

static skua_status open_table(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_table **out) {
    static const skua_table_ops ops = {.estimate_column = estimate_column,
                                       .rate_filter = skua_file_scan_rate_filter,
                                       .open_scan = open_scan,
                                       .plan_files = plan_files};
    parquet_table *table = SKUA_NEW(arena, parquet_table);
    SKUA_TRY(path_argument(cx, arena, call, &table->path));
    const skua_read *tail = NULL;
    if (skua_footer_read_now(cx, arena, table->path, &table->footer, &tail) != SKUA_OK) {
        /* A file may really have such a name, so the pattern is refused only once none is found. */
        if (cx->error.code == SKUA_UNDEFINED_FILE && strpbrk(table->path, "*?["))
            return skua_fail(cx, SKUA_NOT_SUPPORTED, "glob patterns are not supported, and no file is named \"%s\"",
                             table->path);
        return SKUA_FAILED;
    }
    table->size = tail->object_size;
    table->base = (skua_table){
        .ops = &ops,
        .schema = table->footer->schema.fields,
        .version = tail->version ? skua_arena_format(arena, "%" PRIx64, tail->version) : NULL,
        .row_estimate = (double)table->footer->row_count,
        .gives_struct_fields = true,
    };
    *out = &table->base;
    return SKUA_OK;
}

const skua_table_function skua_read_parquet_function = {
    .name = "read_parquet",
    .usage = "read_parquet(path)",
    .summary = "The rows of one Parquet file.",
    .open = open_table,
};
