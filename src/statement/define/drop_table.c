/* DROP TABLE, of temporary tables and of a catalog's. Every name is checked before any table goes. */
#include "sql/ast_define.h"
#include "statement/define/place.h"
#include "statement/temporary_names.h"
#include "table/iceberg/maintain/purge.h"

typedef struct doomed {
    skua_place place;
    const skua_catalog_changes *changes;
    skua_iceberg_source source; /* only for PURGE */
} doomed;
typedef SKUA_LIST(doomed) doomed_list;

static skua_status check_purge(skua_ctx *cx, skua_statement *statement, doomed *table) {
    if (skua_place_source(cx, statement, &table->place, NULL, &table->source) == SKUA_OK &&
        skua_iceberg_check_may_delete(cx, &table->source) == SKUA_OK)
        return SKUA_OK;
    skua_error_prefix(cx, "cannot purge table \"%s\"", table->place.name);
    skua_error_hint(cx, "Without PURGE, the table is dropped and its files are kept.");
    return SKUA_FAILED;
}

static bool is_listed(const doomed_list *list, const skua_place *place) {
    SKUA_EACH(table, *list)
        if (table->place.catalog == place->catalog && strcmp(table->place.schema, place->schema) == 0 &&
            strcmp(table->place.name, place->name) == 0)
            return true;
    return false;
}

static skua_status check_drop(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                              doomed_list *list) {
    const skua_ast_statement *ast = statement->ast;
    const skua_temporary_relation *relation = skua_find_bare_relation(statement, name);
    if (relation)
        return skua_check_droppable(cx, statement, relation, "table", name->span);
    if (ast->temporary)
        return ast->if_exists ? SKUA_OK
                              : skua_fail(cx, SKUA_UNDEFINED_TABLE, "temporary table \"%s\" does not exist",
                                          name->parts.items[name->parts.count - 1].text);
    doomed table = {0};
    SKUA_TRY(skua_find_table_place(cx, statement, name, ast->if_exists, &table.place));
    if (!table.place.exists || is_listed(list, &table.place))
        return SKUA_OK;
    SKUA_TRY(skua_refuse_in_transaction(cx, statement, "DROP TABLE"));
    SKUA_TRY(skua_changes_of(cx, table.place.catalog, &table.changes));
    if (ast->define->purges)
        SKUA_TRY(check_purge(cx, statement, &table));
    SKUA_PUSH(statement->arena, list, table);
    return SKUA_OK;
}

static skua_status drop(skua_ctx *cx, const skua_statement *statement, const doomed *table) {
    const skua_place *place = &table->place;
    if (table->changes->drop_table(cx, place->catalog, place->schema, place->name) != SKUA_OK)
        return statement->ast->if_exists && cx->error.code == SKUA_UNDEFINED_TABLE ? SKUA_OK : SKUA_FAILED;
    if (!table->source.root || skua_iceberg_purge(cx, &table->source) == SKUA_OK)
        return SKUA_OK;
    skua_error_prefix(cx, "table \"%s\" was dropped, but not wholly purged", place->name);
    return SKUA_FAILED;
}

skua_status skua_handle_drop_table(skua_ctx *cx, skua_statement *statement) {
    doomed_list list = {0};
    SKUA_EACH(name, statement->ast->names)
        if (check_drop(cx, statement, name, &list) != SKUA_OK)
            return skua_fail_located(cx, name->span);
    SKUA_EACH(table, list)
        SKUA_TRY(drop(cx, statement, table));
    SKUA_EACH(name, statement->ast->names) {
        skua_temporary_relation *relation = skua_find_bare_relation(statement, name);
        if (relation)
            skua_environment_drop_relation(statement->environment, relation);
    }
    return SKUA_OK;
}
