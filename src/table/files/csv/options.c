#include "table/files/csv/options.h"

#include "base/text.h"
#include "table/files/file_set.h"
#include "vector/nested.h"

enum { DEFAULT_SAMPLE_ROWS = 20480 };

const char *const skua_csv_option_names[] = {"delim",
                                             "sep",
                                             "quote",
                                             "escape",
                                             "header",
                                             "skip",
                                             "names",
                                             "types",
                                             "columns",
                                             "nullstr",
                                             "dateformat",
                                             "timestampformat",
                                             "decimal_separator",
                                             "thousands",
                                             "encoding",
                                             "sample_size",
                                             "all_varchar",
                                             "null_padding",
                                             "allow_quoted_nulls",
                                             "skip_empty_rows",
                                             "skip_initial_space",
                                             NULL};

static skua_status fail_option(skua_ctx *cx, const char *name, const char *problem) {
    return skua_fail(cx, SKUA_INVALID_ARGUMENT, "option \"%s\" %s", name, problem);
}

/* An empty text gives 0. */
static skua_status read_character(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, const char *name,
                                  char *out) {
    const char *text = NULL;
    SKUA_TRY(skua_call_text(cx, arena, call, name, &text));
    if (!text)
        return SKUA_OK;
    text = strcmp(text, "\\t") == 0 ? "\t" : text;
    if (strlen(text) > 1)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "option \"%s\" of more than one ASCII character is not supported",
                         name);
    *out = text[0];
    return *out == '\n' || *out == '\r' ? fail_option(cx, name, "cannot be a line break") : SKUA_OK;
}

static skua_status read_syntax(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_csv_options *out) {
    skua_csv_syntax *syntax = &out->rules.syntax;
    const char *name = skua_call_option(call, "delim") ? "delim" : "sep";
    SKUA_TRY(read_character(cx, arena, call, name, &syntax->delimiter));
    SKUA_TRY(read_character(cx, arena, call, "quote", &syntax->quote));
    SKUA_TRY(read_character(cx, arena, call, "escape", &syntax->escape));
    out->has_quote = skua_call_option(call, "quote") != NULL;
    out->has_escape = skua_call_option(call, "escape") != NULL;
    if (skua_call_option(call, name) && !syntax->delimiter)
        return fail_option(cx, name, "cannot be empty");
    if (syntax->quote == ' ' || syntax->quote == '\t')
        return fail_option(cx, "quote", "cannot be a space or a tab");
    if (syntax->delimiter && (syntax->delimiter == syntax->quote || syntax->delimiter == syntax->escape))
        return fail_option(cx, name, "must differ from the quote and the escape");
    return SKUA_OK;
}

static skua_status read_marks(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_number_marks *out) {
    SKUA_TRY(read_character(cx, arena, call, "decimal_separator", &out->decimal));
    SKUA_TRY(read_character(cx, arena, call, "thousands", &out->thousands));
    if (out->decimal && out->decimal != '.' && out->decimal != ',')
        return fail_option(cx, "decimal_separator", "must be '.' or ','");
    if (out->thousands && (out->thousands == out->decimal || !strchr(".,' _", out->thousands)))
        return fail_option(cx, "thousands",
                           "must be a point, comma, space, apostrophe or _, and not the decimal separator");
    bool has_thousands = skua_call_option(call, "thousands") != NULL;
    if (has_thousands && !out->decimal)
        out->decimal = out->thousands == '.' ? ',' : '.';
    if (!has_thousands && out->decimal)
        out->thousands = out->decimal == '.' ? ',' : '.';
    return SKUA_OK;
}

/* An option that is one text, or an array or struct of them. Only a struct's have names. */
typedef struct named_text {
    const char *name;
    const char *text;
} named_text;
typedef SKUA_LIST(named_text) named_texts;

static skua_status add_text(skua_ctx *cx, skua_arena *arena, const char *option, const char *name,
                            const skua_value *value, named_texts *out) {
    if (value->is_null || (value->type.id != SKUA_VARCHAR && value->type.id != SKUA_UNKNOWN))
        return fail_option(cx, option, "must hold text");
    const skua_string *text = &value->as.string;
    SKUA_PUSH(arena, out, {name, skua_arena_text(arena, skua_string_data(text), text->length)});
    return SKUA_OK;
}

static skua_status read_texts(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, const char *option,
                              named_texts *out) {
    const skua_value *value = skua_call_option(call, option);
    if (!value)
        return SKUA_OK;
    bool is_struct = value->type.id == SKUA_STRUCT;
    if (!is_struct && value->type.id != SKUA_ARRAY)
        return add_text(cx, arena, option, NULL, value, out);
    skua_nested items = skua_nested_open(&value->as.string);
    if (items.count > SKUA_CSV_MAX_COLUMNS)
        return fail_option(cx, option, "has too many items");
    for (uint32_t index = 0; index < items.count; index++) {
        const skua_field *field = &value->type.children->items[is_struct ? index : 0];
        skua_value item = skua_nested_get(&items, index, field->type);
        SKUA_TRY(add_text(cx, arena, option, is_struct ? field->name : NULL, &item, out));
    }
    return SKUA_OK;
}

static skua_status read_columns(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_csv_options *out) {
    named_texts names = {0}, types = {0};
    out->lists_every_column = skua_call_option(call, "columns") != NULL;
    if (out->lists_every_column && (skua_call_option(call, "names") || skua_call_option(call, "types")))
        return fail_option(cx, "columns", "cannot be used with names or types");
    const char *option = out->lists_every_column ? "columns" : "types";
    SKUA_TRY(read_texts(cx, arena, call, "names", &names));
    SKUA_TRY(read_texts(cx, arena, call, option, &types));
    SKUA_EACH(name, names)
        SKUA_PUSH(arena, &out->names, name->text);
    if (out->lists_every_column && (types.count == 0 || !types.items[0].name))
        return fail_option(cx, "columns", "must be a struct, as in {'id': 'BIGINT'}");
    SKUA_EACH(type, types) {
        skua_field field = {.name = type->name};
        if (call->read_type(cx, arena, type->text, &field.type) != SKUA_OK) {
            cx->error.span = (skua_span){0}; /* it is not a place in the statement */
            skua_error_prefix(cx, "option \"%s\"", option);
            return SKUA_FAILED;
        }
        SKUA_PUSH(arena, &out->types, field);
        if (out->lists_every_column)
            SKUA_PUSH(arena, &out->names, type->name);
    }
    return SKUA_OK;
}

static skua_status read_rules(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_csv_rules *out) {
    named_texts nulls = {0};
    bool skips_empty_rows = true, allows_quoted_nulls = true;
    SKUA_TRY(read_texts(cx, arena, call, "nullstr", &nulls));
    SKUA_EACH(null, nulls)
        SKUA_PUSH(arena, &out->null_texts, {null->text, strlen(null->text)});
    SKUA_TRY(skua_call_flag(cx, call, "null_padding", &out->pads_short_rows));
    SKUA_TRY(skua_call_flag(cx, call, "skip_empty_rows", &skips_empty_rows));
    SKUA_TRY(skua_call_flag(cx, call, "allow_quoted_nulls", &allows_quoted_nulls));
    SKUA_TRY(skua_call_flag(cx, call, "skip_initial_space", &out->skips_initial_spaces));
    out->keeps_empty_rows = !skips_empty_rows;
    out->keeps_quoted_nulls = !allows_quoted_nulls;
    return SKUA_OK;
}

static skua_status read_counts(skua_ctx *cx, const skua_table_name *call, skua_csv_options *out) {
    SKUA_TRY(skua_call_integer(cx, call, "skip", &out->skipped_lines));
    if (skua_call_option(call, "skip") && out->skipped_lines < 0)
        return fail_option(cx, "skip", "cannot be negative");
    SKUA_TRY(skua_call_integer(cx, call, "sample_size", &out->sample_rows));
    out->has_sample_rows = skua_call_option(call, "sample_size") != NULL;
    if (out->sample_rows == 0 || out->sample_rows < -1)
        return fail_option(cx, "sample_size", "must be a number of rows, or -1 for all");
    return SKUA_OK;
}

skua_status skua_csv_options_read(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_csv_options *out) {
    *out = (skua_csv_options){.skipped_lines = -1, .sample_rows = DEFAULT_SAMPLE_ROWS};
    SKUA_TRY(read_syntax(cx, arena, call, out));
    SKUA_TRY(read_rules(cx, arena, call, &out->rules));
    SKUA_TRY(read_counts(cx, call, out));
    SKUA_TRY(read_marks(cx, arena, call, &out->values.marks));
    SKUA_TRY(skua_text_read_formats(cx, arena, call, &out->values));
    SKUA_TRY(read_columns(cx, arena, call, out));
    out->knows_empty_rows = skua_call_option(call, "skip_empty_rows") != NULL;
    out->knows_quoted_nulls = skua_call_option(call, "allow_quoted_nulls") != NULL;
    out->knows_initial_spaces = skua_call_option(call, "skip_initial_space") != NULL;
    out->knows_header = skua_call_option(call, "header") != NULL;
    SKUA_TRY(skua_call_flag(cx, call, "header", &out->has_header));
    SKUA_TRY(skua_call_flag(cx, call, "all_varchar", &out->is_all_text));
    const char *encoding = NULL;
    SKUA_TRY(skua_call_text(cx, arena, call, "encoding", &encoding));
    return encoding ? skua_encoding_named(cx, encoding, &out->encoding) : SKUA_OK;
}

void skua_csv_options_aim(skua_arena *arena, const skua_file_set *set, skua_csv_options *options) {
    options->target = set->target;
    SKUA_EACH(column, set->target)
        if (skua_field_find(&set->columns, column->name) < 0)
            SKUA_PUSH(arena, &options->stored_target, *column);
    options->rules.keeps_empty_rows |= !options->knows_empty_rows;
    options->rules.keeps_quoted_nulls |= !options->knows_quoted_nulls;
    options->rules.skips_blank_lines = true;
    options->knows_quoted_nulls = options->knows_initial_spaces = true;
}
