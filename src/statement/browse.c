/* Finding one's way in a catalog: USE, SHOW CATALOGS, SHOW SCHEMAS, SHOW TABLES, SHOW VIEWS and DESCRIBE. */
#include "base/text.h"
#include "statement/handlers.h"
#include "statement/information/information.h"
#include "statement/views/stored.h"

const char *skua_join_names(skua_arena *arena, skua_names parts, uint32_t first) {
    const char *joined = parts.items[first].text;
    for (uint32_t part = first + 1; part < parts.count; part++)
        joined = skua_arena_format(arena, "%s.%s", joined, parts.items[part].text);
    return joined;
}

typedef struct place {
    skua_catalog *catalog;
    const char *schema; /* as it is stored */
} place;

static skua_status find_schema(skua_ctx *cx, skua_statement *statement, const char *typed, place *out) {
    out->schema = SKUA_INFORMATION_SCHEMA;
    if (skua_names_match(typed, SKUA_INFORMATION_SCHEMA))
        return SKUA_OK;
    return skua_catalog_find_namespace(cx, statement->arena, out->catalog, typed, &out->schema);
}

static skua_status find_current_catalog(skua_ctx *cx, skua_statement *statement, skua_catalog **out) {
    const char *name = skua_environment_namespace(statement->environment).catalog;
    return skua_resolve_catalog(cx, &statement->resolution, name, out);
}

static skua_status hint_at_catalog(skua_ctx *cx, skua_statement *statement, const char *typed, const char *rest) {
    skua_error about_schema = cx->error;
    skua_catalog_names catalogs = {0};
    SKUA_TRY(skua_environment_list_catalogs(cx, statement->arena, statement->environment, &catalogs));
    skua_nearest nearest = {.wanted = typed};
    SKUA_EACH(name, catalogs)
        skua_nearest_offer(&nearest, *name);
    cx->error = about_schema;
    if (nearest.best)
        skua_error_hint(cx, "Did you mean \"%s%s\"?", nearest.best, rest);
    return SKUA_FAILED;
}

/* A namespace of the current catalog wins over a catalog of that name. That the current catalog is gone or out of reach
 * must not keep anyone from leaving it. */
static skua_status find_namespace_or_catalog(skua_ctx *cx, skua_statement *statement, skua_catalog *named, place *out) {
    const char *typed = statement->ast->name.parts.items[0].text;
    if (find_current_catalog(cx, statement, &out->catalog) == SKUA_OK &&
        find_schema(cx, statement, typed, out) == SKUA_OK)
        return SKUA_OK;
    *out = (place){named, SKUA_DEFAULT_NAMESPACE};
    return skua_poll(cx);
}

/* A namespace would win over any catalog, so a skua.db that cannot be read, as another user's, does not hide it. */
static skua_status find_despite_attachments(skua_ctx *cx, skua_statement *statement, place *out) {
    skua_error about_attachments = cx->error;
    SKUA_TRY(find_namespace_or_catalog(cx, statement, NULL, out));
    cx->error = about_attachments;
    return out->catalog ? SKUA_OK : SKUA_FAILED;
}

/* For `namespace`, `catalog.namespace`, or a catalog's default namespace. A namespace may have dots of its own. */
static skua_status search_namespace(skua_ctx *cx, skua_statement *statement, place *out) {
    skua_names parts = statement->ast->name.parts;
    const char *first = parts.items[0].text;
    if (skua_resolution_find_catalog(cx, &statement->resolution, first, &out->catalog) != SKUA_OK)
        return parts.count == 1 ? find_despite_attachments(cx, statement, out) : SKUA_FAILED;
    if (out->catalog && parts.count == 1)
        return find_namespace_or_catalog(cx, statement, out->catalog, out);
    bool names_catalog = out->catalog != NULL;
    if (!names_catalog)
        SKUA_TRY(find_current_catalog(cx, statement, &out->catalog));
    const char *schema = skua_join_names(statement->arena, parts, names_catalog);
    if (find_schema(cx, statement, schema, out) == SKUA_OK)
        return SKUA_OK;
    if (cx->error.code == SKUA_UNDEFINED_SCHEMA && !names_catalog && !cx->error.hint[0])
        return hint_at_catalog(cx, statement, first, schema + strlen(first));
    return SKUA_FAILED;
}

static skua_status find_namespace(skua_ctx *cx, skua_statement *statement, place *out) {
    return search_namespace(cx, statement, out) == SKUA_OK ? SKUA_OK : skua_fail_located(cx, statement->ast->name.span);
}

skua_status skua_handle_use(skua_ctx *cx, skua_statement *statement) {
    place found = {0};
    SKUA_TRY(find_namespace(cx, statement, &found));
    return skua_environment_use(cx, statement->environment, (skua_namespace){found.catalog->name, found.schema});
}

static void give_names(skua_statement *statement, const char *const *names, uint32_t count) {
    skua_memory_table *table = skua_statement_give_table(statement, (const char *[]){"name"}, 1);
    for (uint32_t index = 0; index < count; index++)
        skua_memory_table_add_texts(table, &names[index]);
}

skua_status skua_handle_show_catalogs(skua_ctx *cx, skua_statement *statement) {
    skua_catalog_names names = {0};
    SKUA_TRY(skua_environment_list_catalogs(cx, statement->arena, statement->environment, &names));
    give_names(statement, names.items, names.count);
    return SKUA_OK;
}

skua_status skua_handle_show_schemas(skua_ctx *cx, skua_statement *statement) {
    const skua_qualified_name *name = &statement->ast->name;
    const char *typed =
        name->parts.count > 0 ? name->parts.items[0].text : skua_environment_namespace(statement->environment).catalog;
    skua_catalog *catalog = NULL;
    if (skua_resolve_catalog(cx, &statement->resolution, typed, &catalog) != SKUA_OK)
        return skua_fail_located(cx, name->span);
    skua_catalog_names schemas = {0};
    SKUA_TRY(skua_catalog_list_namespaces(cx, statement->arena, catalog, NULL, &schemas));
    give_names(statement, schemas.items, schemas.count);
    return SKUA_OK;
}

static skua_status list_tables(skua_ctx *cx, skua_statement *statement, place found, skua_catalog_names *out) {
    if (strcmp(found.schema, SKUA_INFORMATION_SCHEMA) != 0)
        return skua_catalog_list_tables(cx, statement->arena, found.catalog, found.schema, out);
    *out = skua_information_table_names(statement->arena);
    return SKUA_OK;
}

/* A skua.db that cannot be read, as another user's, must not hide the tables. */
static skua_status list_stored_views(skua_ctx *cx, skua_statement *statement, place found, skua_catalog_names *out) {
    skua_view_texts views = {0};
    if (skua_read_stored_views(cx, &statement->resolution, found.catalog->name, found.schema, NULL, &views) !=
        SKUA_OK) {
        if (statement->ast->kind == SKUA_AST_SHOW_VIEWS || skua_poll(cx) != SKUA_OK)
            return SKUA_FAILED;
        SKUA_PUSH(statement->arena, &statement->notices,
                  skua_arena_format(statement->arena, "stored views are left out: %s", cx->error.message));
    }
    SKUA_EACH(view, views)
        SKUA_PUSH(statement->arena, out, view->name);
    return SKUA_OK;
}

/* SHOW VIEWS too. A name that several things have is listed once. */
skua_status skua_handle_show_tables(skua_ctx *cx, skua_statement *statement) {
    skua_environment *environment = statement->environment;
    bool is_current = statement->ast->name.parts.count == 0, has_tables = statement->ast->kind == SKUA_AST_SHOW_TABLES;
    place found = {0};
    if (is_current) {
        SKUA_TRY(find_current_catalog(cx, statement, &found.catalog));
        SKUA_TRY(find_schema(cx, statement, skua_environment_namespace(environment).schema, &found));
    } else {
        SKUA_TRY(find_namespace(cx, statement, &found));
    }
    skua_catalog_names names = {0};
    if (has_tables)
        SKUA_TRY(list_tables(cx, statement, found, &names));
    SKUA_TRY(list_stored_views(cx, statement, found, &names));
    for (const skua_temporary_relation *each = environment->relations; each && is_current; each = each->next)
        if (has_tables || !each->table)
            SKUA_PUSH(statement->arena, &names, each->name);
    skua_catalog_names_sort(&names);
    give_names(statement, names.items, names.count);
    return SKUA_OK;
}

/* DESCRIBE */

static skua_status query_fields(skua_ctx *cx, skua_statement *statement, skua_fields *out) {
    skua_program *program = NULL;
    SKUA_TRY(skua_statement_bind(cx, statement, &program));
    for (uint32_t position = 0; position < program->result.count; position++)
        SKUA_PUSH(statement->arena, out,
                  {.name = program->result_names.items[position],
                   .type = program->columns.items[program->result.items[position]].type});
    return SKUA_OK;
}

/* A table is described from its own schema, which also has the columns that no query could read. */
static skua_status described_fields(skua_ctx *cx, skua_statement *statement, skua_fields *out) {
    skua_relation relation = {0};
    if (statement->ast->kind == SKUA_AST_DESCRIBE_TABLE)
        SKUA_TRY(skua_resolve_written(cx, &statement->resolution, &statement->ast->name, &relation));
    if (!relation.table)
        return query_fields(cx, statement, out);
    *out = relation.table->schema;
    out->count -= relation.table->hidden_column_count;
    return SKUA_OK;
}

skua_status skua_handle_describe(skua_ctx *cx, skua_statement *statement) {
    skua_fields fields = {0};
    SKUA_TRY(described_fields(cx, statement, &fields));
    static const char *const columns[] = {"column_name", "column_type", "nullable"};
    skua_memory_table *table = skua_statement_give_table(statement, columns, SKUA_COUNT_OF(columns));
    SKUA_EACH(field, fields) {
        const char *type = field->unsupported
                               ? skua_arena_format(statement->arena, "%s (not supported)", field->unsupported)
                               : skua_type_name(statement->arena, field->type);
        skua_memory_table_add_texts(table, (const char *[]){field->name, type, field->required ? "NO" : "YES"});
    }
    return SKUA_OK;
}
