/* ATTACH, DETACH and REFRESH CATALOG. */
#include "base/text.h"
#include "io/local_path.h"
#include "statement/handlers.h"

/* So that it means the same folder whatever the working folder is later. */
static skua_status make_absolute(skua_ctx *cx, skua_arena *arena, const char **location) {
    const char *path = skua_local_path(*location);
    if (!path || !path[0] || path[0] == '/')
        return SKUA_OK;
    const char *here;
    SKUA_TRY(skua_path_absolute(cx, arena, ".", &here));
    *location = skua_arena_format(arena, "%s/%s", here, path);
    return SKUA_OK;
}

static bool names_warehouse(const skua_statement *statement) {
    return skua_names_match(statement->ast->name.parts.items[0].text, statement->environment->catalog->name);
}

skua_status skua_handle_attach(skua_ctx *cx, skua_statement *statement) {
    const skua_ast_statement *ast = statement->ast;
    skua_catalog_definition definition = {ast->name.parts.items[0].text, ast->value};
    SKUA_EACH(option, ast->options)
        SKUA_PUSH(statement->arena, &definition.options, {option->name.text, option->value, option->name.span});
    SKUA_TRY(make_absolute(cx, statement->arena, &definition.location));
    bool was_added = false;
    if (!names_warehouse(statement))
        SKUA_TRY(skua_attachments_add(cx, &statement->environment->globals->attachments, &definition, ast->persistent,
                                      &was_added));
    if (was_added || ast->if_not_exists)
        return SKUA_OK;
    skua_error_set(cx, SKUA_DUPLICATE_OBJECT, ast->name.span, "catalog \"%s\" already exists", definition.name);
    skua_error_hint(cx,
                    names_warehouse(statement) ? "Choose another name." : "Choose another name, or DETACH it first.");
    return SKUA_FAILED;
}

static skua_status fail_no_catalog(skua_ctx *cx, skua_statement *statement) {
    const skua_qualified_name *name = &statement->ast->name;
    skua_status status = skua_environment_fail_no_catalog(cx, statement->environment, name->parts.items[0].text);
    skua_error_locate(cx, name->span);
    return status;
}

skua_status skua_handle_detach(skua_ctx *cx, skua_statement *statement) {
    skua_environment *environment = statement->environment;
    const char *name = statement->ast->name.parts.items[0].text;
    if (names_warehouse(statement))
        return skua_fail_at(cx, SKUA_WRONG_OBJECT_TYPE, statement->ast->name.span,
                            "catalog \"%s\" is the warehouse's own, and cannot be detached", name);
    bool was_found;
    SKUA_TRY(skua_attachments_remove(cx, &environment->globals->attachments, name, &was_found));
    if (!was_found && !statement->ast->if_exists)
        return fail_no_catalog(cx, statement);
    if (skua_names_match(skua_environment_namespace(environment).catalog, name))
        return skua_environment_use(cx, environment, (skua_namespace){0});
    return SKUA_OK;
}

/* The warehouse's catalog remembers nothing that could be out of date. */
skua_status skua_handle_refresh_catalog(skua_ctx *cx, skua_statement *statement) {
    bool was_found = true;
    if (!names_warehouse(statement))
        SKUA_TRY(skua_attachments_refresh(cx, &statement->environment->globals->attachments,
                                          statement->ast->name.parts.items[0].text, &was_found));
    return was_found ? SKUA_OK : fail_no_catalog(cx, statement);
}
