/* CALL: finds the procedure, and matches the arguments with its parameters. */
#include "expr/registry.h"
#include "statement/procedures/procedure.h"

static const skua_procedure *const PROCEDURES[] = {
    &skua_compact_procedure,
    &skua_rewrite_file_index_procedure,
    &skua_rewrite_manifests_procedure,
    &skua_expire_snapshots_procedure,
    &skua_fast_forward_procedure,
    &skua_remove_orphan_files_procedure,
    &skua_rollback_to_snapshot_procedure,
    &skua_rollback_to_timestamp_procedure,
    &skua_set_current_snapshot_procedure,
    NULL,
};

/* Those of Iceberg for Spark that Skua lacks. */
static const char REFUSED[] = "add_files ancestors_of cherrypick_snapshot compute_partition_stats compute_table_stats "
                              "create_changelog_view migrate publish_changes register_table "
                              "rewrite_position_delete_files rewrite_table_path snapshot";

const char *skua_procedure_name_at(size_t index) {
    return PROCEDURES[index] ? PROCEDURES[index]->name : NULL;
}

static skua_status find_procedure(skua_ctx *cx, const skua_qualified_name *name, const skua_procedure **out) {
    skua_names parts = name->parts;
    const char *schema = parts.count > 1 ? parts.items[parts.count - 2].text : NULL;
    bool is_in_sys = schema && (skua_names_match(schema, "sys") || skua_names_match(schema, "system"));
    skua_nearest nearest = {.wanted = parts.items[parts.count - 1].text};
    for (const skua_procedure *const *each = PROCEDURES; *each; each++) {
        bool is_named =
            skua_names_match((*each)->name, nearest.wanted) || skua_is_among_aliases(nearest.wanted, (*each)->aliases);
        *out = *each;
        if (is_named && is_in_sys)
            return SKUA_OK;
        skua_nearest_offer(&nearest, is_named ? nearest.wanted : (*each)->name);
    }
    if (is_in_sys && skua_is_among_aliases(nearest.wanted, REFUSED))
        return skua_fail_at(cx, SKUA_NOT_SUPPORTED, name->span, "procedure \"%s\" is not supported", nearest.wanted);
    skua_error_set(cx, SKUA_UNDEFINED_FUNCTION, name->span, "procedure \"%s%s%s\" does not exist", schema ? schema : "",
                   schema ? "." : "", nearest.wanted);
    if (nearest.best)
        skua_error_hint(cx, "Did you mean \"sys.%s\"?", nearest.best);
    return SKUA_FAILED;
}

static skua_status find_parameter(skua_ctx *cx, const skua_procedure *procedure, skua_name name, uint32_t *out) {
    skua_nearest nearest = {.wanted = name.text};
    for (*out = 0; procedure->parameters[*out].name; ++*out) {
        if (skua_names_match(procedure->parameters[*out].name, name.text))
            return SKUA_OK;
        skua_nearest_offer(&nearest, procedure->parameters[*out].name);
    }
    skua_error_set(cx, SKUA_UNDEFINED_FUNCTION, name.span, "procedure \"%s\" has no parameter \"%s\"", procedure->name,
                   name.text);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

/* `given` has room for an expression for each of the `count` parameters. */
static skua_status match_arguments(skua_ctx *cx, const skua_ast_statement *ast, const skua_procedure *procedure,
                                   uint32_t count, const skua_ast_expr **given) {
    for (uint32_t index = 0; index < ast->call_arguments.count; index++) {
        const skua_ast_argument *argument = &ast->call_arguments.items[index];
        uint32_t position = index;
        if (argument->name.text)
            SKUA_TRY(find_parameter(cx, procedure, argument->name, &position));
        if (position >= count)
            return skua_fail_at(cx, SKUA_UNDEFINED_FUNCTION, argument->value->span,
                                "procedure \"%s\" takes at most %u argument%s", procedure->name, count,
                                count == 1 ? "" : "s");
        if (given[position])
            return skua_fail_at(cx, SKUA_SYNTAX_ERROR, argument->name.span, "argument \"%s\" is given more than once",
                                procedure->parameters[position].name);
        given[position] = argument->value;
    }
    return SKUA_OK;
}

static skua_type type_of(skua_arena *arena, skua_argument_kind kind) {
    switch (kind) {
    case SKUA_TAKES_BOOLEAN: return skua_type_of(SKUA_BOOLEAN);
    case SKUA_TAKES_INTEGER: return skua_type_of(SKUA_BIGINT);
    case SKUA_TAKES_TIME: return skua_type_of(SKUA_TIMESTAMPTZ);
    case SKUA_TAKES_INTEGERS: return skua_array_type(arena, skua_type_of(SKUA_BIGINT));
    case SKUA_TAKES_OPTIONS: return skua_map_type(arena, skua_type_of(SKUA_VARCHAR), skua_type_of(SKUA_VARCHAR));
    case SKUA_TAKES_TABLE:
    case SKUA_TAKES_TEXT:
    case SKUA_TAKES_NOTHING: break;
    }
    return skua_type_of(SKUA_VARCHAR);
}

static skua_status compute_argument(skua_ctx *cx, skua_statement *statement, const skua_procedure_parameter *parameter,
                                    const skua_ast_expr *given, skua_value *out) {
    skua_type type = type_of(statement->arena, parameter->kind);
    *out = skua_value_null(type);
    if (given && parameter->kind == SKUA_TAKES_NOTHING)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "argument \"%s\" is not supported", parameter->name);
    skua_resolver resolver = skua_resolution_resolver(&statement->resolution);
    if (given &&
        skua_bind_call_argument(cx, statement->arena, &resolver, given, type, statement->parameters, out) != SKUA_OK) {
        skua_error_prefix(cx, "argument \"%s\"", parameter->name);
        return SKUA_FAILED;
    }
    if (out->is_null && parameter->is_required)
        return skua_fail(cx, given ? SKUA_NULL_NOT_ALLOWED : SKUA_UNDEFINED_FUNCTION, "argument \"%s\" %s",
                         parameter->name, given ? "cannot be NULL" : "is missing");
    if (!out->is_null && type.id == SKUA_VARCHAR && memchr(skua_string_data(&out->as.string), 0, out->as.string.length))
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "argument \"%s\" holds a NUL character", parameter->name);
    return SKUA_OK;
}

skua_status skua_handle_call(skua_ctx *cx, skua_statement *statement) {
    const skua_ast_statement *ast = statement->ast;
    const skua_procedure *procedure = NULL;
    SKUA_TRY(find_procedure(cx, &ast->name, &procedure));
    uint32_t count = 0;
    while (procedure->parameters[count].name)
        count++;
    const skua_ast_expr **given = SKUA_NEW_ARRAY(statement->arena, const skua_ast_expr *, count);
    SKUA_TRY(match_arguments(cx, ast, procedure, count, given));

    skua_value *values = SKUA_NEW_ARRAY(statement->arena, skua_value, count);
    skua_span *spans = SKUA_NEW_ARRAY(statement->arena, skua_span, count);
    skua_procedure_call *call = SKUA_NEW(statement->arena, skua_procedure_call);
    *call = (skua_procedure_call){.values = values, .spans = spans};
    const char *catalog = ast->name.parts.count == 3 ? ast->name.parts.items[0].text : NULL;
    for (uint32_t index = 0; index < count; index++) {
        const skua_procedure_parameter *parameter = &procedure->parameters[index];
        spans[index] = given[index] ? given[index]->span : ast->name.span;
        if (compute_argument(cx, statement, parameter, given[index], &values[index]) != SKUA_OK)
            return skua_fail_located(cx, spans[index]);
        if (parameter->kind == SKUA_TAKES_TABLE && !values[index].is_null &&
            skua_argument_table_name(cx, statement, catalog, skua_argument_text(statement->arena, &values[index]),
                                     spans[index], &call->table) != SKUA_OK)
            return skua_fail_located(cx, ast->name.span);
    }
    statement->call = call;
    return procedure->run(cx, statement, call);
}
