/* DROP VIEW and ALTER VIEW. */
#include "statement/changing.h"
#include "statement/temporary_names.h"
#include "statement/views/naming.h"

skua_status skua_handle_drop_view(skua_ctx *cx, skua_statement *statement) {
    skua_view_texts stored = {0};
    skua_texts temporary = {0};
    SKUA_EACH(name, statement->ast->names) {
        skua_named_view view;
        if (statement->ast->temporary)
            SKUA_TRY(skua_check_unqualified(cx, name, "view"));
        SKUA_TRY(skua_find_named_view(cx, statement, name, &view));
        if (view.stored)
            SKUA_PUSH(statement->arena, &stored, *view.stored);
        if (!view.temporary)
            continue;
        SKUA_TRY(skua_check_droppable(cx, statement, view.temporary, "view", name->span));
        SKUA_PUSH(statement->arena, &temporary, skua_last_name(name));
    }
    if (stored.count > 0) {
        SKUA_TRY(skua_refuse_in_transaction(cx, statement, "DROP VIEW"));
        SKUA_TRY(skua_stored_views_remove(cx, skua_warehouse_of(statement), stored));
    }
    SKUA_EACH(name, temporary) {
        skua_temporary_relation *view = skua_environment_find_relation(statement->environment, *name);
        if (view) /* it may have been named twice */
            skua_environment_drop_relation(statement->environment, view);
    }
    return SKUA_OK;
}

/* A new name without a schema stays in the view's own. */
static skua_status rename_stored(skua_ctx *cx, skua_statement *statement, const skua_view_text *view) {
    SKUA_TRY(skua_refuse_in_transaction(cx, statement, "ALTER VIEW"));
    skua_qualified_name name = statement->ast->names.items[0];
    skua_name parts[] = {{statement->environment->catalog->name}, {view->schema}, {skua_last_name(&name)}};
    if (name.parts.count == 1)
        name.parts = (skua_names){parts, SKUA_COUNT_OF(parts)};
    const char *schema = NULL, *table = NULL;
    SKUA_TRY(skua_place_view(cx, statement, &name, &schema, &table));
    if (table)
        return skua_fail_at(cx, SKUA_DUPLICATE_TABLE, name.span, "table \"%s\" already exists", table);
    if (skua_stored_views_rename(cx, skua_warehouse_of(statement), view, schema, skua_last_name(&name)) != SKUA_OK)
        return skua_fail_located(cx, name.span);
    return SKUA_OK;
}

skua_status skua_handle_rename_view(skua_ctx *cx, skua_statement *statement) {
    const skua_qualified_name *name = &statement->ast->name;
    skua_named_view view;
    SKUA_TRY(skua_find_named_view(cx, statement, name, &view));
    if (view.temporary)
        return skua_fail_at(cx, SKUA_NOT_SUPPORTED, name->span, "renaming a temporary view is not supported");
    return view.stored ? rename_stored(cx, statement, view.stored) : SKUA_OK;
}
