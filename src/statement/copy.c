/* COPY: its path, its format, and which options go with them. */
#include "statement/copy.h"

#include "base/text.h"
#include "vector/value_text.h"

enum {
    NONE = 0,
    PARQUET = 1 << SKUA_FILE_PARQUET,
    CSV = 1 << SKUA_FILE_CSV,
    JSON = 1 << SKUA_FILE_JSON,
    TEXT = CSV | JSON,
    ANY = PARQUET | TEXT
};

#define DESCRIBE_OPTION(name, ...) {#name, __VA_ARGS__},
static const struct {
    const char *name;
    const char *reader_name;
    unsigned written_formats;
    unsigned read_formats;
} OPTIONS[] = {SKUA_COPY_OPTIONS(DESCRIBE_OPTION)};

const char *skua_copy_reader_option(skua_copy_option option) {
    return OPTIONS[option].reader_name;
}

skua_status skua_copy_fail(skua_ctx *cx, const skua_copy *copy, skua_copy_option option, const char *problem) {
    skua_name name = copy->options[option]->name;
    return skua_fail_at(cx, SKUA_INVALID_ARGUMENT, name.span, "option \"%s\" %s", name.text, problem);
}

skua_status skua_copy_text(skua_ctx *cx, const skua_copy *copy, skua_copy_option option, const char **out) {
    const skua_ast_copy_option *given = copy->options[option];
    if (given && given->values.count != 1)
        return skua_copy_fail(cx, copy, option, "needs one value");
    if (given)
        *out = given->values.items[0].text;
    return SKUA_OK;
}

skua_status skua_copy_flag(skua_ctx *cx, const skua_copy *copy, skua_copy_option option, bool *out) {
    const char *text = "true";
    if (!copy->options[option])
        return SKUA_OK;
    if (copy->options[option]->values.count > 0)
        SKUA_TRY(skua_copy_text(cx, copy, option, &text));
    if (option == SKUA_COPY_HEADER && skua_names_match(text, "match"))
        return skua_fail_at(cx, SKUA_NOT_SUPPORTED, copy->options[option]->name.span, "HEADER MATCH is not supported");
    skua_value flag;
    if (skua_value_parse(cx, NULL, skua_type_of(SKUA_BOOLEAN), text, strlen(text), &flag) != SKUA_OK)
        return skua_copy_fail(cx, copy, option, "must be true or false");
    *out = flag.as.boolean;
    return SKUA_OK;
}

static const char *name_of(size_t option) {
    return option == SKUA_COPY_NULL_TEXT ? "NULL" : OPTIONS[option].name;
}

static const char *usual_name(const char *name) {
    static const char *const aliases[][2] = {{"SEP", "DELIMITER"}, {"CODEC", "COMPRESSION"}};
    for (size_t index = 0; index < SKUA_COUNT_OF(aliases); index++)
        if (skua_names_match(name, aliases[index][0]))
            return aliases[index][1];
    return name;
}

static skua_status fail_unknown_option(skua_ctx *cx, skua_name name) {
    static const char *const refused[] = {"PARTITION_BY", "PER_THREAD_OUTPUT", "FILE_SIZE_BYTES", "FILENAME_PATTERN",
                                          "APPEND",       "OVERWRITE",         "FIELD_IDS",       "KV_METADATA",
                                          "FORCE_QUOTE",  "FORCE_NOT_NULL",    "FORCE_NULL",      "FREEZE",
                                          "DEFAULT",      "ON_ERROR",          "IGNORE_ERRORS",   "REJECT_LIMIT"};
    for (size_t index = 0; index < SKUA_COUNT_OF(refused); index++)
        if (skua_names_match(name.text, refused[index]))
            return skua_fail_at(cx, SKUA_NOT_SUPPORTED, name.span, "COPY option %s is not supported", refused[index]);
    skua_error_set(cx, SKUA_SYNTAX_ERROR, name.span, "COPY has no option \"%s\"", name.text);
    skua_nearest nearest = {.wanted = name.text};
    for (size_t option = 0; option < SKUA_COPY_OPTION_COUNT; option++)
        skua_nearest_offer(&nearest, name_of(option));
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

static skua_status place_option(skua_ctx *cx, const skua_ast_copy_option *given, skua_copy *copy) {
    const char *name = usual_name(given->name.text);
    for (size_t option = 0; option < SKUA_COPY_OPTION_COUNT; option++) {
        const char *reader_name = OPTIONS[option].reader_name;
        if (!skua_names_match(name, name_of(option)) && !(reader_name && skua_names_match(name, reader_name)))
            continue;
        if (copy->options[option])
            return skua_fail_at(cx, SKUA_SYNTAX_ERROR, given->name.span, "option \"%s\" is given twice",
                                given->name.text);
        copy->options[option] = given;
        return SKUA_OK;
    }
    return fail_unknown_option(cx, given->name);
}

static skua_status take_path(skua_ctx *cx, skua_statement *statement, const char **out) {
    const skua_ast_expr *ast = statement->ast->copy->path;
    skua_resolver resolver = skua_resolution_resolver(&statement->resolution);
    skua_value path;
    if (skua_bind_execute_argument(cx, statement->arena, &resolver, ast, (skua_ast_type){0}, statement->parameters,
                                   &path) != SKUA_OK)
        return skua_fail_located(cx, ast->span);
    *out = skua_value_to_text(statement->arena, &path);
    if (path.is_null || (path.type.id != SKUA_VARCHAR && path.type.id != SKUA_UNKNOWN) || !**out ||
        strlen(*out) != path.as.string.length)
        return skua_fail_at(cx, SKUA_INVALID_ARGUMENT, ast->span, "COPY needs a path, as text without NUL");
    return SKUA_OK;
}

static skua_status choose_format(skua_ctx *cx, const skua_ast_copy *ast, skua_copy *copy) {
    const char *name = NULL;
    copy->kind = skua_file_kind_of(copy->path);
    SKUA_TRY(skua_copy_text(cx, copy, SKUA_COPY_FORMAT, &name));
    if (name && ast->is_from && skua_names_match(name, "unstructured")) {
        copy->kind.format = SKUA_FILE_JSON;
        copy->json_layout = name;
    } else if (name) {
        skua_file_kind named = skua_file_kind_named(name);
        copy->kind.format = named.format;
        copy->kind.has_tabs |= named.has_tabs;
    }
    if (copy->kind.format != SKUA_FILE_UNKNOWN)
        return SKUA_OK;
    if (name)
        skua_error_set(cx, SKUA_NOT_SUPPORTED, copy->options[SKUA_COPY_FORMAT]->values.items[0].span,
                       "COPY format \"%s\" is not supported", name);
    else
        skua_error_set(cx, SKUA_INVALID_ARGUMENT, ast->path->span, "the name \"%s\" does not tell the format",
                       copy->path);
    skua_error_hint(cx, "Use (FORMAT parquet), (FORMAT csv) or (FORMAT json).");
    return SKUA_FAILED;
}

static skua_status check_options_apply(skua_ctx *cx, skua_arena *arena, const skua_copy *copy, bool is_from) {
    static const char *const formats[] = {
        [SKUA_FILE_PARQUET] = "Parquet", [SKUA_FILE_CSV] = "CSV", [SKUA_FILE_JSON] = "JSON"};
    for (skua_copy_option option = 0; option < SKUA_COPY_OPTION_COUNT; option++) {
        unsigned taken_by = is_from ? OPTIONS[option].read_formats : OPTIONS[option].written_formats;
        if (copy->options[option] && !(taken_by & (1U << copy->kind.format)))
            return skua_copy_fail(cx, copy, option,
                                  skua_arena_format(arena, "does not apply to COPY %s a %s file",
                                                    is_from ? "from" : "to", formats[copy->kind.format]));
    }
    return SKUA_OK;
}

skua_status skua_handle_copy(skua_ctx *cx, skua_statement *statement) {
    const skua_ast_copy *ast = statement->ast->copy;
    if (statement->ast->is_explained && statement->ast->explain.analyze)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "EXPLAIN ANALYZE of COPY is not supported");
    skua_copy copy = {0};
    SKUA_EACH(option, ast->options)
        SKUA_TRY(place_option(cx, option, &copy));
    SKUA_TRY(take_path(cx, statement, &copy.path));
    SKUA_TRY(choose_format(cx, ast, &copy));
    SKUA_TRY(check_options_apply(cx, statement->arena, &copy, ast->is_from));
    return (ast->is_from ? skua_copy_from : skua_copy_to)(cx, statement, &copy);
}
