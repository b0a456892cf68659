#include "statement/procedures/file_choice.h"

#include "base/text.h"
#include "expr/cast.h"
#include "sql/parser.h"
#include "statement/writes.h"

static skua_status fail_in_argument(skua_ctx *cx, const char *name) {
    cx->error.span = (skua_span){0};
    skua_error_prefix(cx, "argument \"%s\"", name);
    return SKUA_FAILED;
}

/* ---- Reading ---- */

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

/* Up to one of `ends`, without the spaces around it. In quotes it may hold anything, and a doubled quote is one. */
static skua_status take_word(skua_ctx *cx, skua_arena *arena, const char **at, const char *ends, const char **out) {
    const char *next = skip_spaces(*at);
    char quote = *next;
    if (quote != '\'' && quote != '"' && quote != '`') {
        size_t length = strcspn(next, ends);
        *at = next + length;
        while (length > 0 && skip_spaces(next + length - 1) != next + length - 1)
            length--;
        *out = skua_arena_text(arena, next, length);
        return SKUA_OK;
    }
    char *word = skua_arena_zeroed(arena, strlen(next));
    *out = word;
    for (next++; next[0] != quote || next[1] == quote; next += next[0] == quote ? 2 : 1) {
        if (!*next)
            return skua_fail(cx, SKUA_INVALID_ARGUMENT, "a quote is not closed");
        *word++ = *next;
    }
    *at = skip_spaces(next + 1);
    return SKUA_OK;
}

static skua_status fail_in_form(skua_ctx *cx, const char *text) {
    skua_error_set(cx, SKUA_INVALID_ARGUMENT, (skua_span){0}, "\"%s\" is not a list of partitions", text);
    skua_error_hint(cx, "Write 'a=1,b=x;a=2': a comma means AND, and a semicolon OR.");
    return SKUA_FAILED;
}

static skua_status parse_partitions(skua_ctx *cx, skua_arena *arena, const char *text, skua_file_choice *out) {
    skua_partition_terms terms = {0};
    for (const char *at = text;; at++) {
        skua_partition_term term;
        SKUA_TRY(take_word(cx, arena, &at, "=,;", &term.field));
        if (*at++ != '=' || !term.field[0])
            return fail_in_form(cx, text);
        bool is_bare = !strchr("'\"`", *skip_spaces(at));
        SKUA_TRY(take_word(cx, arena, &at, ",;", &term.value));
        if (*at && *at != ',' && *at != ';')
            return fail_in_form(cx, text);
        if (is_bare && skua_names_match(term.value, "null"))
            term.value = NULL;
        SKUA_PUSH(arena, &terms, term);
        if (*at == ',')
            continue;
        SKUA_PUSH(arena, &out->partitions, terms);
        terms = (skua_partition_terms){0};
        if (!*at || !*skip_spaces(at + 1))
            return SKUA_OK;
    }
}

skua_status skua_file_choice_read(skua_ctx *cx, skua_arena *arena, const skua_procedure_call *call, uint32_t where,
                                  uint32_t partitions, skua_file_choice *out) {
    const char *condition = skua_argument_text(arena, &call->values[where]);
    const char *listed = skua_argument_text(arena, &call->values[partitions]);
    *out = (skua_file_choice){0};
    if (condition && listed)
        return skua_fail_at(cx, SKUA_INVALID_ARGUMENT, call->spans[partitions],
                            "arguments \"partitions\" and \"where\" cannot be given together");
    if (condition && skua_parse_expression(cx, arena, condition, &out->where) != SKUA_OK)
        return fail_in_argument(cx, "where");
    if (listed && parse_partitions(cx, arena, listed, out) != SKUA_OK)
        return fail_in_argument(cx, "partitions");
    return SKUA_OK;
}

/* ---- By a condition ---- */

static skua_status find_matching_files(skua_ctx *cx, skua_statement *statement, const skua_ast_expr *where,
                                       const skua_qualified_name *table, const char *branch, skua_byte_map *out) {
    skua_arena *arena = statement->arena;
    skua_ast_source source = {SKUA_AST_TABLE, table->span, .name = *table};
    skua_value point = skua_value_text(branch, branch ? strlen(branch) : 0), one = skua_value_boolean(true);
    skua_ast_expr version = {SKUA_AST_LITERAL, .literal = &point}, item = {SKUA_AST_LITERAL, .literal = &one};
    if (branch)
        SKUA_PUSH(arena, &source.arguments, {{SKUA_AS_OF_VERSION}, &version});
    skua_ast_query query = {SKUA_AST_SELECT, .select = {.from = &source, .where = where}};
    SKUA_PUSH(arena, &query.select.items, {&item});
    skua_resolver resolver = skua_resolution_resolver(&statement->resolution);
    skua_program *program;
    SKUA_TRY(skua_bind_query(cx, arena, &resolver, &query, statement->parameters, &program));
    SKUA_TRY(skua_statement_optimize(cx, statement, &(skua_optimizer_options){0}, &program));
    const skua_plan *node = program->root;
    while (node->inputs.count == 1)
        node = node->inputs.items[0];
    if (node->kind == SKUA_PLAN_VALUES)
        return SKUA_OK;
    if (node->kind != SKUA_PLAN_SCAN)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "a subquery is not supported here");
    const skua_planned_files *files;
    SKUA_TRY(skua_statement_plan_files(cx, statement, node, &files));
    SKUA_EACH(file, *files)
        if (!file->skipped_by)
            *skua_byte_map_put(arena, out, skua_bytes_of(file->path)) = file;
    return SKUA_OK;
}

/* Here pruning is no shortcut but the meaning of `where`, so the settings that turn shortcuts off do not apply. */
static skua_status choose_by_where(skua_ctx *cx, skua_statement *statement, const skua_ast_expr *where,
                                   const skua_qualified_name *table, const char *branch, skua_byte_map *out) {
    skua_settings *settings = &cx->query->settings, given = *settings;
    settings->reference_mode = false;
    settings->file_pruning_enabled = true;
    settings->file_index_enabled = false;
    settings->disabled_passes[0] = '\0';
    skua_status status = find_matching_files(cx, statement, where, table, branch, out);
    *settings = given;
    return status;
}

/* ---- By partition ---- */

/* A term as the table understands it. */
typedef struct wanted_value {
    const char *field;
    skua_value value;
    const char *period; /* the text, which may also name a period. NULL for NULL */
} wanted_value;

static skua_status fail_no_field(skua_ctx *cx, const skua_table *table, const skua_fields *fields, const char *name) {
    skua_nearest nearest = {.wanted = name};
    SKUA_EACH(field, *fields)
        skua_nearest_offer(&nearest, field->name);
    skua_error_set(cx, SKUA_UNDEFINED_COLUMN, (skua_span){0}, "table \"%s\" has no partition field \"%s\"",
                   table->name.name, name);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

/* "2025-03" or "2025-03-01-10". */
static bool may_be_period(const char *text) {
    return text[0] && text[strspn(text, "0123456789-")] == '\0' && strchr(text + 1, '-');
}

static skua_status resolve_term(skua_ctx *cx, skua_arena *arena, const skua_table *table, const skua_fields *fields,
                                const skua_partition_term *term, wanted_value *out) {
    int32_t position = skua_field_find(fields, term->field);
    if (position < 0)
        return fail_no_field(cx, table, fields, term->field);
    const skua_field *field = &fields->items[position];
    *out = (wanted_value){field->name, skua_value_null(field->type), term->value};
    bool is_derived = skua_field_find(&table->schema, field->name) < 0;
    if (!term->value || (is_derived && field->type.id == SKUA_INT && may_be_period(term->value)))
        return SKUA_OK;
    skua_value text = skua_value_text(term->value, strlen(term->value));
    skua_vector given = skua_vector_from_values(arena, text.type, &text, 1), converted = given;
    if (field->type.id != SKUA_VARCHAR)
        SKUA_TRY(skua_cast_vector(cx, arena, text.type, field->type, &given, 1, &converted));
    out->value = skua_vector_get(&converted, field->type, 0);
    return SKUA_OK;
}

static bool has_value(const skua_planned_file *file, const wanted_value *wanted) {
    SKUA_EACH(own, file->partition) {
        if (strcmp(own->field, wanted->field) != 0 || own->value.type.id != wanted->value.type.id)
            continue;
        if (own->value.is_null)
            return !wanted->period;
        return (wanted->period && own->period && strcmp(own->period, wanted->period) == 0) ||
               (!wanted->value.is_null && skua_value_compare(&own->value, &wanted->value) == 0);
    }
    return false;
}

static skua_status choose_by_partition(skua_ctx *cx, skua_arena *arena, const skua_file_choice *choice,
                                       skua_table *table, skua_byte_map *out) {
    skua_fields fields = table->ops->partition_fields ? table->ops->partition_fields(arena, table) : (skua_fields){0};
    skua_scan_request request = {.row_limit = -1, .counters = SKUA_NEW(arena, skua_counters)};
    skua_planned_files files = {0};
    SKUA_TRY(table->ops->plan_files(cx, arena, table, &request, &files));
    SKUA_EACH(terms, choice->partitions) {
        wanted_value *wanted = SKUA_NEW_ARRAY(arena, wanted_value, terms->count);
        for (uint32_t at = 0; at < terms->count; at++)
            SKUA_TRY(resolve_term(cx, arena, table, &fields, &terms->items[at], &wanted[at]));
        SKUA_EACH(file, files) {
            uint32_t held = 0;
            while (held < terms->count && has_value(file, &wanted[held]))
                held++;
            if (held == terms->count)
                *skua_byte_map_put(arena, out, skua_bytes_of(file->path)) = file;
        }
        SKUA_TRY(skua_poll(cx));
    }
    return SKUA_OK;
}

skua_status skua_file_choice_apply(skua_ctx *cx, skua_statement *statement, const skua_file_choice *choice,
                                   const skua_qualified_name *table, const char *branch, const skua_byte_map **out) {
    *out = NULL;
    if (!choice->where && choice->partitions.count == 0)
        return SKUA_OK;
    skua_table *opened;
    SKUA_TRY(skua_resolve_changed(cx, statement, table, branch, &opened));
    if (!opened->ops->plan_files)
        return skua_fail_at(cx, SKUA_WRONG_OBJECT_TYPE, table->span, "table \"%s\" has no data files",
                            opened->name.name);
    skua_byte_map *chosen = SKUA_NEW(statement->arena, skua_byte_map);
    *out = chosen;
    if (choice->where && choose_by_where(cx, statement, choice->where, table, branch, chosen) != SKUA_OK)
        return fail_in_argument(cx, "where");
    if (!choice->where && choose_by_partition(cx, statement->arena, choice, opened, chosen) != SKUA_OK)
        return fail_in_argument(cx, "partitions");
    return SKUA_OK;
}
