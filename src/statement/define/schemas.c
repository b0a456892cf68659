/* CREATE SCHEMA and DROP SCHEMA. */
#include "base/text.h"
#include "statement/define/actions.h"
#include "statement/information/information.h"
#include "statement/views/stored.h"

typedef struct target {
    skua_catalog *catalog;
    const skua_catalog_changes *changes;
    const char *written;
    const char *stored; /* NULL if it does not exist; the error then says so */
} target;

/* The first of several parts is a catalog if there is one of that name. */
static skua_status find_target(skua_ctx *cx, skua_statement *statement, const char *what, target *out) {
    skua_names parts = statement->ast->name.parts;
    *out = (target){0};
    SKUA_TRY(skua_refuse_in_transaction(cx, statement, what));
    if (parts.count > 1)
        SKUA_TRY(skua_resolution_find_catalog(cx, &statement->resolution, parts.items[0].text, &out->catalog));
    out->written = skua_join_names(statement->arena, parts, out->catalog != NULL);
    if (!out->catalog)
        SKUA_TRY(skua_resolve_catalog(cx, &statement->resolution,
                                      skua_environment_namespace(statement->environment).catalog, &out->catalog));
    SKUA_TRY(skua_changes_of(cx, out->catalog, &out->changes));
    if (skua_catalog_find_namespace(cx, statement->arena, out->catalog, out->written, &out->stored) == SKUA_OK)
        return SKUA_OK;
    out->stored = NULL;
    return cx->error.code == SKUA_UNDEFINED_SCHEMA ? SKUA_OK : skua_fail_located(cx, statement->ast->name.span);
}

/* A nested schema needs its parent, or a misspelt catalog would make one. It takes the parent's stored spelling. */
static skua_status name_new_schema(skua_ctx *cx, skua_arena *arena, const target *schema, const char **out) {
    const char *written = *out = schema->written, *last_dot = strrchr(written, '.');
    if (written[0] == '.' || skua_text_ends_with(written, ".") || strstr(written, ".."))
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "schema name \"%s\" has an empty level between its dots", written);
    if (skua_names_match(written, SKUA_INFORMATION_SCHEMA))
        return skua_fail(cx, SKUA_DUPLICATE_SCHEMA, "schema \"%s\" already exists", SKUA_INFORMATION_SCHEMA);
    if (!last_dot)
        return SKUA_OK;
    const char *parent = skua_arena_text(arena, written, (size_t)(last_dot - written));
    SKUA_TRY(skua_catalog_find_namespace(cx, arena, schema->catalog, parent, &parent));
    *out = skua_arena_format(arena, "%s%s", parent, last_dot);
    return SKUA_OK;
}

static skua_status gather_properties(skua_ctx *cx, const skua_statement *statement, skua_properties *out) {
    SKUA_EACH(action, statement->ast->define->actions) {
        skua_property property = {action->kind == SKUA_SET_LOCATION ? "location" : action->name.text, action->value,
                                  action->span};
        SKUA_EACH(earlier, *out)
            if (strcmp(earlier->name, property.name) == 0)
                return skua_fail_at(cx, SKUA_SYNTAX_ERROR, action->span, "property \"%s\" is given twice",
                                    property.name);
        if (strcmp(property.name, "location") == 0 &&
            skua_stored_location(cx, statement->arena, action->value, &property.value) != SKUA_OK)
            return skua_fail_located(cx, action->span);
        SKUA_PUSH(statement->arena, out, property);
    }
    return SKUA_OK;
}

static skua_status create_schema(skua_ctx *cx, skua_statement *statement) {
    target schema;
    const char *name;
    skua_properties properties = {0};
    SKUA_TRY(find_target(cx, statement, "CREATE SCHEMA", &schema));
    if (schema.stored)
        return skua_fail(cx, SKUA_DUPLICATE_SCHEMA, "schema \"%s\" already exists", schema.stored);
    SKUA_TRY(name_new_schema(cx, statement->arena, &schema, &name));
    SKUA_TRY(gather_properties(cx, statement, &properties));
    return schema.changes->create_namespace(cx, schema.catalog, name, properties);
}

skua_status skua_handle_create_schema(skua_ctx *cx, skua_statement *statement) {
    if (create_schema(cx, statement) == SKUA_OK ||
        (statement->ast->if_not_exists && cx->error.code == SKUA_DUPLICATE_SCHEMA))
        return SKUA_OK;
    return skua_fail_located(cx, statement->ast->name.span);
}

static skua_status fail_not_empty(skua_ctx *cx, const char *schema, const char *kind, const char *name) {
    skua_error_set(cx, SKUA_DEPENDENT_OBJECTS, (skua_span){0}, "cannot drop schema \"%s\" because it holds %s \"%s\"",
                   schema, kind, name);
    skua_error_hint(cx, "CASCADE drops all that it holds, and keeps the tables' files.");
    return SKUA_FAILED;
}

static skua_status drop_with_tables(skua_ctx *cx, skua_statement *statement, const target *schema, const char *name) {
    skua_catalog_names tables = {0};
    SKUA_TRY(skua_catalog_list_tables(cx, statement->arena, schema->catalog, name, &tables));
    if (tables.count > 0 && !statement->ast->define->cascades)
        return fail_not_empty(cx, name, "table", tables.items[0]);
    SKUA_TRY(skua_clear_schema_of_views(cx, &statement->resolution, schema->catalog->name, name,
                                        statement->ast->define->cascades));
    SKUA_EACH(table, tables)
        if (schema->changes->drop_table(cx, schema->catalog, name, *table) != SKUA_OK &&
            cx->error.code != SKUA_UNDEFINED_TABLE)
            return SKUA_FAILED;
    if (schema->changes->drop_namespace(cx, schema->catalog, name) == SKUA_OK)
        return SKUA_OK;
    return cx->error.code == SKUA_UNDEFINED_SCHEMA ? SKUA_OK : SKUA_FAILED; /* it may go with the last that it held */
}

static skua_status drop_schema(skua_ctx *cx, skua_statement *statement) {
    target schema;
    skua_catalog_names all = {0};
    SKUA_TRY(find_target(cx, statement, "DROP SCHEMA", &schema));
    if (!schema.stored)
        return statement->ast->if_exists ? SKUA_OK : SKUA_FAILED;
    if (schema.catalog->has_default_namespace && strcmp(schema.stored, SKUA_DEFAULT_NAMESPACE) == 0)
        return skua_fail(cx, SKUA_DEPENDENT_OBJECTS, "cannot drop schema \"%s\" because catalog \"%s\" always has it",
                         schema.stored, schema.catalog->name);
    const char *prefix = skua_arena_format(statement->arena, "%s.", schema.stored);
    SKUA_TRY(skua_catalog_list_namespaces(cx, statement->arena, schema.catalog, NULL, &all));
    for (uint32_t index = all.count; index-- > 0;) { /* so that each comes before its parent */
        if (!skua_text_starts_with(all.items[index], prefix))
            continue;
        if (!statement->ast->define->cascades)
            return fail_not_empty(cx, schema.stored, "schema", all.items[index]);
        SKUA_TRY(drop_with_tables(cx, statement, &schema, all.items[index]));
    }
    return drop_with_tables(cx, statement, &schema, schema.stored);
}

skua_status skua_handle_drop_schema(skua_ctx *cx, skua_statement *statement) {
    return drop_schema(cx, statement) == SKUA_OK ? SKUA_OK : skua_fail_located(cx, statement->ast->name.span);
}
