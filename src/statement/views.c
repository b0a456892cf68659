/* CREATE and DROP of temporary views. A view is its text, bound again at each use, so it follows its tables. */
#include "base/text.h"
#include "statement/handlers.h"

static const char *copy_text(skua_arena *arena, const char *text) {
    return skua_arena_text(arena, text, strlen(text));
}

static skua_status unqualified_name(skua_ctx *cx, const skua_qualified_name *name, const char **out) {
    if (name->parts.count > 1)
        return skua_fail_at(cx, SKUA_INVALID_DEFINITION, name->span, "a temporary view cannot be in a schema");
    *out = name->parts.items[0].text;
    return SKUA_OK;
}

static const char *column_name(const skua_ast_statement *ast, const skua_program *program, uint32_t position) {
    return position < ast->columns.count ? ast->columns.items[position].text : program->result_names.items[position];
}

static skua_status check_definition(skua_ctx *cx, skua_statement *statement) {
    const skua_ast_statement *ast = statement->ast;
    if (ast->parameter_count > 0)
        return skua_fail_at(cx, SKUA_UNDEFINED_PARAMETER, ast->name.span, "a view cannot use parameters");
    skua_program *program = NULL;
    SKUA_TRY(skua_statement_bind(cx, statement, &program));
    if (ast->columns.count > program->result.count)
        return skua_fail_at(cx, SKUA_SYNTAX_ERROR, ast->columns.items[program->result.count].span,
                            "the view has more column names than its query has columns");
    for (uint32_t later = 1; later < program->result.count; later++) {
        SKUA_TRY(skua_poll(cx));
        const char *name = column_name(ast, program, later);
        for (uint32_t earlier = 0; earlier < later; earlier++) {
            if (strcmp(name, column_name(ast, program, earlier)) == 0)
                return skua_fail_at(cx, SKUA_DUPLICATE_COLUMN, ast->name.span,
                                    "column \"%s\" appears more than once in the view", name);
        }
    }
    return SKUA_OK;
}

static skua_temporary_view *new_view(const skua_statement *statement, const char *name) {
    skua_arena arena = {0};
    skua_temporary_view *stored = SKUA_NEW(&arena, skua_temporary_view);
    skua_namespace home = skua_environment_namespace(statement->environment);
    stored->view.name = copy_text(&arena, name);
    stored->view.text = copy_text(&arena, statement->ast->query_text);
    stored->view.home = (skua_namespace){copy_text(&arena, home.catalog), copy_text(&arena, home.schema)};
    SKUA_EACH(column, statement->ast->columns)
        SKUA_PUSH(&arena, &stored->view.column_names, copy_text(&arena, column->text));
    SKUA_EACH(used, statement->resolution.views_used)
        SKUA_PUSH(&arena, &stored->views_used, copy_text(&arena, *used));
    stored->arena = arena;
    return stored;
}

skua_status skua_handle_create_view(skua_ctx *cx, skua_statement *statement) {
    const skua_ast_statement *ast = statement->ast;
    const char *name = NULL;
    SKUA_TRY(unqualified_name(cx, &ast->name, &name));
    skua_temporary_view *existing = skua_environment_find_view(statement->environment, name);
    if (existing && ast->if_not_exists)
        return SKUA_OK;
    if (existing && !ast->or_replace) {
        skua_error_set(cx, SKUA_DUPLICATE_TABLE, ast->name.span, "view \"%s\" already exists", existing->view.name);
        skua_error_hint(cx, "Use CREATE OR REPLACE to change it.");
        return SKUA_FAILED;
    }
    statement->resolution.being_replaced = existing;
    SKUA_TRY(check_definition(cx, statement));
    skua_temporary_view *created = new_view(statement, name);
    if (existing)
        skua_environment_drop_view(statement->environment, existing);
    skua_environment_add_view(statement->environment, created);
    return SKUA_OK;
}

static skua_status check_unused(skua_ctx *cx, const skua_statement *statement, const char *name) {
    for (const skua_temporary_view *other = statement->environment->views; other; other = other->next) {
        SKUA_EACH(used, other->views_used) {
            if (!skua_names_match(*used, name))
                continue;
            skua_error_set(cx, SKUA_DEPENDENT_OBJECTS, statement->ast->name.span,
                           "cannot drop view \"%s\" because view \"%s\" reads it", name, other->view.name);
            skua_error_hint(cx, "Drop \"%s\" first.", other->view.name);
            return SKUA_FAILED;
        }
    }
    return SKUA_OK;
}

skua_status skua_handle_drop_view(skua_ctx *cx, skua_statement *statement) {
    const char *name = NULL;
    SKUA_TRY(unqualified_name(cx, &statement->ast->name, &name));
    skua_temporary_view *view = skua_environment_find_view(statement->environment, name);
    if (view) {
        SKUA_TRY(check_unused(cx, statement, view->view.name));
        skua_environment_drop_view(statement->environment, view);
    } else if (!statement->ast->if_exists) {
        skua_error_set(cx, SKUA_UNDEFINED_TABLE, statement->ast->name.span, "view \"%s\" does not exist", name);
        skua_environment_hint_view(cx, statement->environment, name);
        return SKUA_FAILED;
    }
    return SKUA_OK;
}
