/* COPY TO: a query whose rows go to a file. */
#include "base/settings_table.h"
#include "base/text.h"
#include "format/field_names.h"
#include "statement/copy.h"
#include "table/files/write/parquet_writer.h"
#include "table/files/write/text_writer.h"
#include "vector/value_text.h"

enum { LEAST_GROUP_BYTES = 1 << 20, GROUPS_IN_A_THREADS_SHARE = 4 };

static const double BLOOM_ERROR_RATE = 0.01;

static skua_status read_integer(skua_ctx *cx, const skua_copy *copy, skua_copy_option option, int64_t *out) {
    const char *text = NULL;
    SKUA_TRY(skua_copy_text(cx, copy, option, &text));
    skua_value number = {.as.i64 = *out};
    if (text && skua_value_parse(cx, NULL, skua_type_of(SKUA_BIGINT), text, strlen(text), &number) != SKUA_OK)
        return skua_copy_fail(cx, copy, option, "must be an integer");
    *out = number.as.i64;
    return SKUA_OK;
}

static skua_status read_compression(skua_ctx *cx, const skua_copy *copy, const char *usual, skua_compression *out) {
    int64_t level = 0;
    SKUA_TRY(skua_copy_text(cx, copy, SKUA_COPY_COMPRESSION, &usual));
    SKUA_TRY(read_integer(cx, copy, SKUA_COPY_COMPRESSION_LEVEL, &level));
    SKUA_TRY(skua_compression_named(cx, usual, level, out));
    if (out->level != level)
        return skua_copy_fail(cx, copy, SKUA_COPY_COMPRESSION_LEVEL, "needs the compression zstd, gzip or brotli");
    return SKUA_OK;
}

/* Parquet */

static skua_status read_group_sizes(skua_ctx *cx, const skua_copy *copy, skua_parquet_layout *layout) {
    int64_t rows = (int64_t)layout->group_rows;
    SKUA_TRY(read_integer(cx, copy, SKUA_COPY_ROW_GROUP_SIZE, &rows));
    if (rows <= 0 || rows > INT32_MAX)
        return skua_copy_fail(cx, copy, SKUA_COPY_ROW_GROUP_SIZE, "must be from 1 to 2147483647");
    layout->group_rows = (uint64_t)rows;

    size_t share = skua_budget_available(&cx->query->budget) / (size_t)cx->query->settings.threads;
    int64_t bytes =
        (int64_t)SKUA_MIN(layout->group_bytes, SKUA_MAX(share / GROUPS_IN_A_THREADS_SHARE, LEAST_GROUP_BYTES));
    const char *text = NULL;
    SKUA_TRY(skua_copy_text(cx, copy, SKUA_COPY_ROW_GROUP_SIZE_BYTES, &text));
    if (text && (!skua_size_parse(text, &bytes) || bytes <= 0))
        return skua_copy_fail(cx, copy, SKUA_COPY_ROW_GROUP_SIZE_BYTES, "must be a size such as '64MB'");
    layout->group_bytes = (uint64_t)bytes;
    return SKUA_OK;
}

static skua_status read_version(skua_ctx *cx, const skua_copy *copy, skua_parquet_layout *layout) {
    const char *text = "v1";
    SKUA_TRY(skua_copy_text(cx, copy, SKUA_COPY_PARQUET_VERSION, &text));
    text += *text == 'v' || *text == 'V';
    layout->is_v2 = strcmp(text, "2") == 0;
    if (!layout->is_v2 && strcmp(text, "1") != 0)
        return skua_copy_fail(cx, copy, SKUA_COPY_PARQUET_VERSION, "must be V1 or V2");
    return SKUA_OK;
}

static skua_parquet_column *find_column(const skua_parquet_layout *layout, const char *name) {
    skua_parquet_column *found = NULL;
    SKUA_EACH(column, layout->columns)
        if (strcmp(column->name, name) == 0 || (!found && skua_names_match(column->name, name)))
            found = column;
    return found;
}

static skua_status add_bloom_filter(skua_ctx *cx, skua_parquet_layout *layout, const char *name, skua_span span) {
    skua_parquet_column *column = find_column(layout, name);
    if (column && column->field->type.id == SKUA_BOOLEAN)
        return skua_fail_at(cx, SKUA_NOT_SUPPORTED, span, "a Bloom filter on boolean column \"%s\" is not supported",
                            name);
    if (column) {
        column->bloom_error_rate = BLOOM_ERROR_RATE;
        return SKUA_OK;
    }
    skua_error_set(cx, SKUA_UNDEFINED_COLUMN, span, "the file has no scalar column \"%s\"", name);
    skua_nearest nearest = {.wanted = name};
    SKUA_EACH(other, layout->columns)
        skua_nearest_offer(&nearest, other->name);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

/* A value is one name, or else several with commas between them. */
static skua_status read_bloom_filters(skua_ctx *cx, skua_arena *arena, const skua_copy *copy,
                                      skua_parquet_layout *layout) {
    const skua_ast_copy_option *given = copy->options[SKUA_COPY_BLOOM_FILTER_COLUMNS];
    if (!given)
        return SKUA_OK;
    if (given->values.count == 0)
        return skua_copy_fail(cx, copy, SKUA_COPY_BLOOM_FILTER_COLUMNS, "needs the names of columns");
    SKUA_EACH(value, given->values) {
        const char *separators = find_column(layout, value->text) ? "" : ",";
        for (char *rest = skua_arena_copy_text(arena, value->text); rest;) {
            const char *name = strsep(&rest, separators);
            SKUA_TRY(add_bloom_filter(cx, layout, name + (*separators ? strspn(name, " ") : 0), value->span));
        }
    }
    return SKUA_OK;
}

static skua_status open_parquet(skua_ctx *cx, skua_arena *arena, const skua_copy *copy, skua_fields fields,
                                skua_file_writer **out) {
    if (copy->kind.codec) {
        skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0}, "compressing a whole Parquet file is not supported");
        skua_error_hint(cx, "End the name with .parquet, and use (COMPRESSION %s) for its pages.", copy->kind.codec);
        return SKUA_FAILED;
    }
    skua_parquet_layout *layout = NULL;
    SKUA_TRY(skua_parquet_layout_new(cx, arena, fields, &layout));
    SKUA_TRY(read_compression(cx, copy, "zstd", &layout->compression));
    SKUA_TRY(read_group_sizes(cx, copy, layout));
    SKUA_TRY(read_version(cx, copy, layout));
    SKUA_TRY(read_bloom_filters(cx, arena, copy, layout));
    return skua_parquet_writer_open(cx, arena, copy->path, layout, out);
}

/* Text */

static skua_status read_character(skua_ctx *cx, const skua_copy *copy, skua_copy_option option, char *out) {
    const char *text = NULL;
    SKUA_TRY(skua_copy_text(cx, copy, option, &text));
    if (!text)
        return SKUA_OK;
    text = strcmp(text, "\\t") == 0 ? "\t" : text;
    if (strlen(text) != 1 || *text == '\n' || *text == '\r')
        return skua_copy_fail(cx, copy, option, "must be one ASCII character, and no line break");
    if (option != SKUA_COPY_DELIMITER && (*text == ' ' || *text == '\t'))
        return skua_copy_fail(cx, copy, option, "cannot be a space or a tab");
    *out = *text;
    return SKUA_OK;
}

static skua_status read_csv_style(skua_ctx *cx, const skua_copy *copy, skua_csv_style *out) {
    *out = skua_csv_usual_style(cx->query->zone, cx->query->settings.escape_formulas);
    skua_csv_syntax *syntax = &out->syntax;
    if (copy->kind.has_tabs)
        syntax->delimiter = '\t';
    SKUA_TRY(read_character(cx, copy, SKUA_COPY_DELIMITER, &syntax->delimiter));
    SKUA_TRY(read_character(cx, copy, SKUA_COPY_QUOTE, &syntax->quote));
    syntax->escape = syntax->quote;
    SKUA_TRY(read_character(cx, copy, SKUA_COPY_ESCAPE, &syntax->escape));
    if (syntax->delimiter == syntax->quote || syntax->delimiter == syntax->escape)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "the delimiter must differ from the quote and the escape");
    SKUA_TRY(skua_copy_text(cx, copy, SKUA_COPY_NULL_TEXT, &out->null_text));
    if (strpbrk(out->null_text, (char[]){syntax->delimiter, syntax->quote, '\n', '\r', '\0'}))
        return skua_copy_fail(cx, copy, SKUA_COPY_NULL_TEXT, "cannot hold the delimiter, the quote or a line break");
    return skua_copy_flag(cx, copy, SKUA_COPY_ESCAPE_FORMULAS, &out->escapes_formulas);
}

static skua_status open_text(skua_ctx *cx, skua_arena *arena, const skua_copy *copy, skua_fields fields,
                             skua_file_writer **out) {
    skua_text_destination destination = {copy->path, fields};
    SKUA_TRY(read_compression(cx, copy, copy->kind.codec ? copy->kind.codec : "none", &destination.compression));
    skua_codec codec = destination.compression.codec;
    if (codec != SKUA_CODEC_NONE && codec != SKUA_CODEC_GZIP && codec != SKUA_CODEC_ZSTD)
        return skua_copy_fail(cx, copy, SKUA_COPY_COMPRESSION, "must be gzip, zstd or none for a text file");
    const char *encoding = "utf8";
    SKUA_TRY(skua_copy_text(cx, copy, SKUA_COPY_ENCODING, &encoding));
    if (!skua_names_match(encoding, "utf8") && !skua_names_match(encoding, "utf-8"))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "writing in the encoding \"%s\" is not supported", encoding);
    if (copy->kind.format == SKUA_FILE_JSON) {
        bool is_one_array = false;
        SKUA_TRY(skua_copy_flag(cx, copy, SKUA_COPY_ARRAY, &is_one_array));
        return skua_json_file_open(cx, arena, &destination, is_one_array, out);
    }
    skua_csv_style style;
    bool has_header = true;
    SKUA_TRY(read_csv_style(cx, copy, &style));
    SKUA_TRY(skua_copy_flag(cx, copy, SKUA_COPY_HEADER, &has_header));
    return skua_csv_file_open(cx, arena, &destination, style, has_header, out);
}

/* The statement */

/* A type that comes from a table brings along its field ids, and which parts were required there. */
static skua_type plain_type(skua_arena *arena, skua_type type) {
    if (type.id == SKUA_UNKNOWN)
        return skua_type_of(SKUA_VARCHAR);
    if (!type.children)
        return type;
    skua_fields *children = SKUA_NEW(arena, skua_fields);
    SKUA_EACH(child, *type.children)
        SKUA_PUSH(arena, children, {.name = child->name, .type = plain_type(arena, child->type), .id = -1});
    type.children = children;
    return type;
}

static skua_fields written_fields(skua_arena *arena, const skua_program *program) {
    skua_fields fields = {0};
    for (uint32_t position = 0; position < program->result.count; position++) {
        skua_type type = plain_type(arena, program->columns.items[program->result.items[position]].type);
        SKUA_PUSH(arena, &fields, {.name = program->result_names.items[position], .type = type, .id = -1});
    }
    return skua_fields_named_apart(arena, fields);
}

skua_status skua_copy_to(skua_ctx *cx, skua_statement *statement, const skua_copy *copy) {
    if (skua_text_ends_with(copy->path, "/"))
        return skua_fail_at(cx, SKUA_WRONG_OBJECT_TYPE, statement->ast->copy->path->span,
                            "\"%s\" names a folder, not a file", copy->path);
    if (statement->ast->is_explained) {
        skua_ast_statement *query = skua_arena_copy(statement->arena, statement->ast, sizeof *query);
        query->kind = SKUA_AST_QUERY;
        statement->ast = query;
        return skua_statement_dispatch(cx, statement);
    }
    skua_program *program = NULL;
    SKUA_TRY(skua_statement_bind(cx, statement, &program));
    SKUA_TRY(skua_statement_optimize(cx, statement, &(skua_optimizer_options){0}, &program));
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_file_writer *writer = NULL;
    SKUA_TRY((copy->kind.format == SKUA_FILE_PARQUET ? open_parquet : open_text)(
        cx, &arena, copy, written_fields(&arena, program), &writer));
    SKUA_TRY(skua_statement_feed(cx, statement, program, &writer->base, &statement->result.changed_rows));
    return skua_file_writer_finish(cx, writer);
}
