/* CREATE VIEW. A view is its text, bound again at each use, so it follows its tables. */
#include "statement/changing.h"
#include "statement/temporary_names.h"
#include "statement/views/naming.h"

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

static skua_temporary_relation *new_view(const skua_statement *statement, const char *name) {
    skua_arena arena = {0};
    skua_temporary_relation *stored = SKUA_NEW(&arena, skua_temporary_relation);
    skua_namespace home = skua_environment_namespace(statement->environment);
    stored->name = stored->view.name = skua_arena_copy_text(&arena, name);
    stored->view.text = skua_arena_copy_text(&arena, statement->ast->query_text);
    stored->view.home =
        (skua_namespace){skua_arena_copy_text(&arena, home.catalog), skua_arena_copy_text(&arena, home.schema)};
    SKUA_EACH(column, statement->ast->columns)
        SKUA_PUSH(&arena, &stored->view.column_names, skua_arena_copy_text(&arena, column->text));
    SKUA_EACH(used, statement->resolution.relations_used)
        SKUA_PUSH(&arena, &stored->relations_used, skua_arena_copy_text(&arena, *used));
    stored->arena = arena;
    return stored;
}

static skua_status create_temporary(skua_ctx *cx, skua_statement *statement) {
    skua_temporary_relation *existing = NULL;
    SKUA_TRY(skua_find_namesake(cx, statement, "view", &existing));
    if (existing && statement->ast->if_not_exists)
        return SKUA_OK;
    statement->resolution.view_being_replaced = existing ? &existing->view : NULL;
    SKUA_TRY(check_definition(cx, statement));
    skua_temporary_relation *created = new_view(statement, statement->ast->name.parts.items[0].text);
    if (existing)
        skua_environment_drop_relation(statement->environment, existing);
    skua_environment_add_relation(statement->environment, created);
    return SKUA_OK;
}

static skua_status check_lasting(skua_ctx *cx, const skua_statement *statement) {
    const skua_resolution *resolution = &statement->resolution;
    const char *name = NULL, *kind = "function";
    SKUA_EACH(function, resolution->functions)
        if ((*function)->home.holder == SKUA_HELD_BY_TEMPORARY_FUNCTION)
            name = (*function)->name;
    if (resolution->relations_used.count > 0) {
        name = resolution->relations_used.items[0];
        kind = skua_environment_find_relation(statement->environment, name)->table ? "table" : "view";
    }
    if (!name)
        return SKUA_OK;
    skua_error_set(cx, SKUA_INVALID_DEFINITION, statement->ast->name.span,
                   "a stored view cannot use temporary %s \"%s\"", kind, name);
    skua_error_hint(cx, "CREATE TEMPORARY VIEW makes a view that lasts as long as the connection.");
    return SKUA_FAILED;
}

static skua_status fail_exists(skua_ctx *cx, const skua_ast_statement *ast, const char *table) {
    if (table && ast->or_replace)
        return skua_fail_at(cx, SKUA_WRONG_OBJECT_TYPE, ast->name.span, "\"%s\" is a table, not a view", table);
    skua_error_set(cx, SKUA_DUPLICATE_TABLE, ast->name.span, "%s \"%s\" already exists", table ? "table" : "view",
                   table ? table : skua_last_name(&ast->name));
    if (!table)
        skua_error_hint(cx, "Use CREATE OR REPLACE to change it.");
    return SKUA_FAILED;
}

static skua_status create_stored(skua_ctx *cx, skua_statement *statement) {
    const skua_ast_statement *ast = statement->ast;
    skua_resolution *resolution = &statement->resolution;
    SKUA_TRY(skua_refuse_in_transaction(cx, statement, "CREATE VIEW"));
    skua_namespace home = skua_environment_namespace(statement->environment);
    skua_view_text view = {NULL, skua_last_name(&ast->name), {0}, ast->query_text, home.catalog, home.schema};
    SKUA_EACH(column, ast->columns)
        SKUA_PUSH(statement->arena, &view.column_names, column->text);
    const char *table = NULL;
    skua_view_texts namesakes = {0};
    SKUA_TRY(skua_place_view(cx, statement, &ast->name, &view.schema, &table));
    SKUA_TRY(
        skua_stored_views_read(cx, statement->arena, skua_warehouse_of(statement), view.schema, view.name, &namesakes));
    if (table || (namesakes.count > 0 && !ast->or_replace))
        return ast->if_not_exists ? SKUA_OK : fail_exists(cx, ast, table);
    if (namesakes.count > 0)
        resolution->view_being_replaced = skua_resolution_keep_view(resolution, namesakes.items);
    SKUA_TRY(check_definition(cx, statement));
    SKUA_TRY(check_lasting(cx, statement));
    bool was_added;
    SKUA_TRY(skua_stored_views_add(cx, skua_warehouse_of(statement), &view, ast->or_replace, &was_added));
    return was_added || ast->if_not_exists ? SKUA_OK : fail_exists(cx, ast, NULL);
}

skua_status skua_handle_create_view(skua_ctx *cx, skua_statement *statement) {
    return statement->ast->temporary ? create_temporary(cx, statement) : create_stored(cx, statement);
}
