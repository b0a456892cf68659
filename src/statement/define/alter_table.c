/* ALTER TABLE. */
#include "statement/define/actions.h"

static bool needs_snapshot(const skua_ast_define *define, const skua_draft *draft) {
    SKUA_EACH(action, define->actions)
        if (action->kind == SKUA_SET_REF && !action->ref.version &&
            !(action->is_optional && skua_draft_find_ref(draft, action->name.text)))
            return !skua_draft_find_ref(draft, "main");
    return false;
}

/* For a branch or a tag of an empty table to start from. */
static skua_status add_empty_snapshot(skua_ctx *cx, skua_held_table *table) {
    skua_change *change;
    SKUA_TRY(skua_held_begin_change(cx, table, &change));
    change->is_always_made = true;
    return skua_held_end_change(cx, table, &(skua_change_totals){0});
}

static skua_status alter_table(skua_ctx *cx, skua_statement *statement) {
    skua_place place;
    skua_held_table *table;
    skua_draft *draft;
    SKUA_TRY(skua_find_table_place(cx, statement, &statement->ast->name, statement->ast->if_exists, &place));
    if (!place.exists)
        return SKUA_OK;
    SKUA_TRY(skua_place_draft(cx, statement, &place, &table, &draft));
    if (needs_snapshot(statement->ast->define, draft)) {
        SKUA_TRY(add_empty_snapshot(cx, table));
        SKUA_TRY(skua_place_draft(cx, statement, &place, &table, &draft));
    }
    SKUA_TRY(skua_apply_actions(cx, statement, draft));
    return skua_hold_draft(cx, table, draft);
}

skua_status skua_handle_alter_table(skua_ctx *cx, skua_statement *statement) {
    return skua_change_definition(cx, statement, alter_table);
}

/* A name alone stays in the table's schema. */
static skua_status find_target(skua_ctx *cx, skua_statement *statement, const skua_place *old, skua_place *out) {
    const skua_qualified_name *name = &statement->ast->define->other;
    const char *written = name->parts.items[name->parts.count - 1].text;
    *out = *old;
    SKUA_TRY(name->parts.count == 1 ? skua_find_in_schema(cx, statement, written, out)
                                    : skua_find_place(cx, statement, name, out));
    if (out->catalog != old->catalog)
        return skua_fail_at(cx, SKUA_NOT_SUPPORTED, name->span, "moving a table to another catalog is not supported");
    bool changes_case =
        strcmp(out->schema, old->schema) == 0 && strcmp(out->name, old->name) == 0 && strcmp(written, old->name) != 0;
    if (changes_case)
        *out = (skua_place){old->catalog, old->schema, written};
    return skua_check_place_is_free(cx, statement, out, name->span);
}

skua_status skua_handle_rename_table(skua_ctx *cx, skua_statement *statement) {
    skua_place old, target;
    const skua_catalog_changes *changes;
    SKUA_TRY(skua_refuse_in_transaction(cx, statement, "ALTER TABLE RENAME TO"));
    SKUA_TRY(skua_find_table_place(cx, statement, &statement->ast->name, statement->ast->if_exists, &old));
    if (!old.exists)
        return SKUA_OK;
    SKUA_TRY(skua_changes_of(cx, old.catalog, &changes));
    SKUA_TRY(find_target(cx, statement, &old, &target));
    return changes->rename_table(cx, old.catalog, old.schema, old.name, target.schema, target.name);
}
