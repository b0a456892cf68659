#include "statement/define/place.h"

#include "statement/information/information.h"
#include "statement/temporary_names.h"
#include "statement/views/stored.h"
#include "table/iceberg/document.h"

skua_status skua_find_in_schema(skua_ctx *cx, skua_statement *statement, const char *name, skua_place *place) {
    const char *stored;
    SKUA_TRY(skua_catalog_find_table(cx, statement->arena, place->catalog, place->schema, name, &stored));
    place->exists = stored != NULL;
    place->name = stored ? stored : name;
    return SKUA_OK;
}

skua_status skua_find_place(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name, skua_place *out) {
    *out = (skua_place){0};
    if (skua_resolve_schema_of(cx, &statement->resolution, name, &out->catalog, &out->schema) != SKUA_OK ||
        skua_find_in_schema(cx, statement, name->parts.items[name->parts.count - 1].text, out) != SKUA_OK)
        return skua_fail_located(cx, name->span);
    return SKUA_OK;
}

static bool is_missing(const skua_ctx *cx) {
    return cx->error.code == SKUA_UNDEFINED_TABLE || cx->error.code == SKUA_UNDEFINED_SCHEMA;
}

/* A query would find what else the name means, and knows the best hint if it means nothing. */
static skua_status fail_no_table(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name) {
    skua_table *table;
    SKUA_TRY(skua_resolve_stored_table(cx, statement, name, &table));
    const skua_table_name *found = &table->name;
    if (strchr(found->name, '$') || skua_is_information_table(found))
        return skua_fail_at(cx, SKUA_WRONG_OBJECT_TYPE, name->span, "\"%s\" is a metadata table", found->name);
    return skua_fail_at(cx, SKUA_UNDEFINED_TABLE, name->span, "table \"%s\" does not exist", found->name);
}

skua_status skua_find_table_place(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                                  bool may_be_missing, skua_place *out) {
    *out = (skua_place){0};
    if (!skua_find_bare_relation(statement, name) && skua_find_place(cx, statement, name, out) != SKUA_OK &&
        !is_missing(cx))
        return SKUA_FAILED;
    if (out->exists || fail_no_table(cx, statement, name) == SKUA_OK)
        return SKUA_OK;
    return may_be_missing && is_missing(cx) ? SKUA_OK : SKUA_FAILED;
}

skua_status skua_check_place_is_free(skua_ctx *cx, skua_statement *statement, const skua_place *place, skua_span span) {
    if (place->exists)
        return skua_fail_at(cx, SKUA_DUPLICATE_TABLE, span, "table \"%s\" already exists", place->name);
    if (skua_check_no_view(cx, &statement->resolution, place->catalog->name, place->schema, place->name) != SKUA_OK)
        return skua_fail_located(cx, span);
    return SKUA_OK;
}

skua_status skua_changes_of(skua_ctx *cx, const skua_catalog *catalog, const skua_catalog_changes **out) {
    *out = catalog->ops->changes;
    return *out ? SKUA_OK : skua_catalog_refuse_writing(cx, catalog);
}

skua_status skua_place_source(skua_ctx *cx, skua_statement *statement, const skua_place *place, skua_held_table **held,
                              skua_iceberg_source *out) {
    const skua_catalog_changes *changes = place->catalog->ops->changes;
    skua_held_table *table = NULL;
    *out = (skua_iceberg_source){0};
    if (changes)
        SKUA_TRY(changes->locate_table(cx, statement->arena, place->catalog, place->schema, place->name, out));
    else
        SKUA_TRY(skua_hold_table(cx, place->catalog, place->schema, place->name, &table));
    if (table)
        SKUA_TRY(skua_held_source(cx, table, out));
    if (held)
        *held = table;
    return out->root ? SKUA_OK : skua_fail(cx, SKUA_UNDEFINED_TABLE, "table \"%s\" does not exist", place->name);
}

skua_status skua_place_draft(skua_ctx *cx, skua_statement *statement, const skua_place *place, skua_held_table **held,
                             skua_draft **out) {
    skua_iceberg_source source;
    SKUA_TRY(skua_place_source(cx, statement, place, held, &source));
    if (skua_draft_load(cx, statement->arena, source.root, out) == SKUA_OK)
        return SKUA_OK;
    return skua_fail_in_table_metadata(cx, source.file.path);
}
