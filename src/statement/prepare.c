/* PREPARE, EXECUTE and DEALLOCATE. EXECUTE turns into the prepared statement, with its arguments as the parameters. */
#include "sql/parser.h"
#include "statement/handlers.h"

static skua_ast_type declared_type(const skua_ast_statement *prepare, uint32_t position) {
    return position < prepare->types.count ? prepare->types.items[position] : (skua_ast_type){0};
}

/* Binds it with NULLs, to report now what would fail each time. */
static skua_status check_prepared(skua_ctx *cx, skua_statement *statement, const skua_ast_statement *prepare) {
    if (prepare->prepared->kind == SKUA_AST_COPY) /* its path, which tells the format, may be a parameter */
        return SKUA_OK;
    statement->ast = prepare->prepared;
    for (uint32_t position = 0; position < prepare->prepared->parameter_count; position++)
        SKUA_PUSH(statement->arena, &statement->parameters, skua_value_null(declared_type(prepare, position).type));
    skua_program *program = NULL;
    skua_status status = statement->ast->kind == SKUA_AST_QUERY ? skua_statement_bind(cx, statement, &program)
                                                                : skua_statement_bind_write(cx, statement, &program);
    bool are_typed = prepare->types.count == statement->parameters.count;
    if (status != SKUA_OK && statement->parameters.count > 0 &&
        skua_error_blames_placeholder(&statement->resolution, cx->error.code, are_typed))
        return SKUA_OK;
    return status;
}

skua_status skua_handle_prepare(skua_ctx *cx, skua_statement *statement) {
    const skua_ast_statement *ast = statement->ast;
    const char *name = ast->name.parts.items[0].text;
    if (skua_named_text_find(statement->environment->prepared, name)) {
        skua_error_set(cx, SKUA_DUPLICATE_STATEMENT, ast->name.span, "prepared statement \"%s\" already exists", name);
        skua_error_hint(cx, "DEALLOCATE it first.");
        return SKUA_FAILED;
    }
    SKUA_TRY(check_prepared(cx, statement, ast));
    skua_named_text_put(&statement->environment->prepared, &(skua_function_text){name, .body = ast->query_text});
    return SKUA_OK;
}

static skua_status find_prepared(skua_ctx *cx, const skua_statement *statement, const skua_function_text **out) {
    skua_name name = statement->ast->name.parts.items[0];
    *out = skua_named_text_find(statement->environment->prepared, name.text);
    if (*out)
        return SKUA_OK;
    skua_error_set(cx, SKUA_UNDEFINED_STATEMENT, name.span, "prepared statement \"%s\" does not exist", name.text);
    skua_nearest nearest = {.wanted = name.text};
    for (const skua_named_text *each = statement->environment->prepared; each; each = each->next)
        skua_nearest_offer(&nearest, each->text.name);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

static skua_status take_arguments(skua_ctx *cx, skua_statement *statement, const skua_ast_statement *prepare) {
    const skua_ast_statement *ast = statement->ast;
    uint32_t wanted = prepare->prepared->parameter_count;
    if (ast->arguments.count != wanted)
        return skua_fail_at(cx, SKUA_SYNTAX_ERROR, ast->name.span,
                            "prepared statement \"%s\" takes %u parameter%s, and was given %u",
                            ast->name.parts.items[0].text, wanted, wanted == 1 ? "" : "s", ast->arguments.count);
    skua_resolver resolver = skua_resolution_resolver(&statement->resolution);
    skua_values values = {SKUA_TAKE_ARRAY(statement->arena, skua_value, wanted), wanted};
    for (uint32_t position = 0; position < wanted; position++) {
        const skua_ast_expr *argument = ast->arguments.items[position];
        if (skua_bind_execute_argument(cx, statement->arena, &resolver, argument, declared_type(prepare, position),
                                       statement->parameters, &values.items[position]) != SKUA_OK)
            return skua_fail_located(cx, argument->span);
    }
    statement->parameters = values;
    return SKUA_OK;
}

skua_status skua_handle_execute(skua_ctx *cx, skua_statement *statement) {
    const skua_ast_statement *ast = statement->ast;
    const skua_function_text *text = NULL;
    skua_ast_statement *prepare = NULL;
    SKUA_TRY(find_prepared(cx, statement, &text));
    SKUA_TRY(skua_parse_statement(cx, statement->arena, text->body, strlen(text->body), &prepare));
    SKUA_TRY(take_arguments(cx, statement, prepare));
    prepare->prepared->is_explained = ast->is_explained;
    prepare->prepared->explain = ast->explain;
    statement->ast = prepare->prepared;
    if (skua_statement_dispatch(cx, statement) == SKUA_OK)
        return SKUA_OK;
    if (cx->error.span.length > 0) /* a place in the stored text */
        cx->error.span = ast->name.span;
    return SKUA_FAILED;
}

skua_status skua_handle_deallocate(skua_ctx *cx, skua_statement *statement) {
    skua_names name = statement->ast->name.parts;
    const skua_function_text *text = NULL;
    if (name.count > 0)
        SKUA_TRY(find_prepared(cx, statement, &text));
    skua_named_text_remove(&statement->environment->prepared, name.count > 0 ? name.items[0].text : NULL);
    return SKUA_OK;
}
