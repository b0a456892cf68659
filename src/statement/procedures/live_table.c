#include "statement/procedures/live_table.h"

#include "table/iceberg/maintain/ownership.h"

enum { MOST_READINGS = 20 };

skua_status skua_live_table_hold(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                                 skua_live_table *out) {
    skua_changed_table changed;
    SKUA_TRY(skua_statement_hold(cx, statement, name, &changed));
    *out = (skua_live_table){&changed.table->name, .held = changed.held, .opened = changed.table};
    return skua_held_source(cx, changed.held, &out->first);
}

static skua_status locate(skua_ctx *cx, skua_statement *statement, skua_arena *arena, const skua_live_table *table,
                          skua_iceberg_source *out) {
    const skua_table_name *name = table->name;
    skua_catalog *catalog = NULL;
    SKUA_TRY(skua_resolve_catalog(cx, &statement->resolution, name->catalog, &catalog));
    *out = (skua_iceberg_source){0};
    if (catalog->ops->changes)
        SKUA_TRY(catalog->ops->changes->locate_table(cx, arena, catalog, name->schema, name->name, out));
    if (!out->root || !skua_iceberg_is_same_table(table->first.root, out->root))
        return skua_fail(cx, SKUA_CONFLICT, "another writer has dropped or renamed table \"%s\"", name->name);
    return SKUA_OK;
}

skua_status skua_live_table_read(skua_ctx *cx, skua_statement *statement, const skua_live_table *table,
                                 skua_live_table_reader *reader) {
    const char *failed_path = "";
    skua_error failure = {0};
    for (int reading = 0; reading < MOST_READINGS; reading++) {
        SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
        skua_iceberg_source now;
        SKUA_TRY(locate(cx, statement, &arena, table, &now));
        if (reading > 0 && strcmp(now.file.path, failed_path) == 0)
            break;
        if (reader(cx, statement, &arena, &now) == SKUA_OK)
            return SKUA_OK;
        if (cx->error.code != SKUA_UNDEFINED_FILE)
            return SKUA_FAILED;
        failure = cx->error;
        failed_path = skua_arena_copy_text(statement->arena, now.file.path);
    }
    cx->error = failure;
    return SKUA_FAILED;
}
