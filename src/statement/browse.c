/* Finding one's way in a catalog: USE, SHOW CATALOGS, SHOW SCHEMAS, SHOW TABLES and DESCRIBE. */
#include "base/text.h"
#include "statement/handlers.h"

static const char *join_parts(skua_arena *arena, skua_names parts, uint32_t first) {
    const char *joined = parts.items[first].text;
    for (uint32_t part = first + 1; part < parts.count; part++)
        joined = skua_arena_format(arena, "%s.%s", joined, parts.items[part].text);
    return joined;
}

/* The stored spelling of `namespace`, `catalog.namespace`, or a catalog's default namespace. A namespace may have
 * dots of its own, and one that is named like the catalog wins over it. */
static skua_status find_namespace(skua_ctx *cx, skua_statement *statement, const char **out) {
    skua_names parts = statement->ast->name.parts;
    skua_catalog *catalog = statement->environment->catalog;
    bool names_catalog = skua_names_match(parts.items[0].text, catalog->name);
    const char *schema = join_parts(statement->arena, parts, names_catalog && parts.count > 1);
    if (skua_catalog_find_namespace(cx, statement->arena, catalog, schema, out) == SKUA_OK)
        return SKUA_OK;
    if (cx->error.code == SKUA_UNDEFINED_SCHEMA && names_catalog && parts.count == 1) {
        *out = SKUA_DEFAULT_NAMESPACE;
        return SKUA_OK;
    }
    skua_nearest nearest = {.wanted = parts.items[0].text};
    skua_nearest_offer(&nearest, catalog->name);
    if (cx->error.code == SKUA_UNDEFINED_SCHEMA && nearest.best && !names_catalog && !cx->error.hint[0])
        skua_error_hint(cx, "Did you mean \"%s%s\"?", catalog->name, schema + strlen(nearest.wanted));
    return skua_fail_located(cx, statement->ast->name.span);
}

skua_status skua_handle_use(skua_ctx *cx, skua_statement *statement) {
    const char *schema = NULL;
    SKUA_TRY(find_namespace(cx, statement, &schema));
    skua_buffer chosen = {0};
    skua_buffer_append_text(&chosen, schema);
    SKUA_TRY(skua_buffer_check(cx, &chosen));
    skua_buffer_release(&statement->environment->schema);
    statement->environment->schema = chosen;
    return SKUA_OK;
}

static void give_names(skua_statement *statement, const char *const *names, uint32_t count) {
    skua_memory_table *table = skua_statement_give_table(statement, (const char *[]){"name"}, 1);
    for (uint32_t index = 0; index < count; index++)
        skua_memory_table_add_texts(table, &names[index]);
}

skua_status skua_handle_show_catalogs(skua_ctx *cx, skua_statement *statement) {
    give_names(statement, &statement->environment->catalog->name, 1);
    return SKUA_OK;
}

skua_status skua_handle_show_schemas(skua_ctx *cx, skua_statement *statement) {
    const skua_qualified_name *name = &statement->ast->name;
    skua_catalog *catalog = statement->environment->catalog;
    if (name->parts.count > 0 &&
        skua_environment_find_catalog(cx, statement->environment, join_parts(statement->arena, name->parts, 0),
                                      &catalog) != SKUA_OK)
        return skua_fail_located(cx, name->span);
    skua_catalog_names schemas = {0};
    SKUA_TRY(skua_catalog_list_namespaces(cx, statement->arena, catalog, &schemas));
    give_names(statement, schemas.items, schemas.count);
    return SKUA_OK;
}

/* Both lists are in byte order. A name in both is listed once, as it means the view. */
static skua_catalog_names merge_views(skua_arena *arena, skua_catalog_names tables, const skua_temporary_view *view) {
    skua_catalog_names merged = {0};
    for (uint32_t table = 0; table < tables.count || view;) {
        int order = !view ? -1 : table == tables.count ? 1 : strcmp(tables.items[table], view->view.name);
        SKUA_PUSH(arena, &merged, order < 0 ? tables.items[table] : view->view.name);
        table += order <= 0;
        view = order >= 0 ? view->next : view;
    }
    return merged;
}

skua_status skua_handle_show_tables(skua_ctx *cx, skua_statement *statement) {
    skua_environment *environment = statement->environment;
    bool is_current = statement->ast->name.parts.count == 0;
    const char *schema = skua_environment_namespace(environment).schema;
    if (!is_current)
        SKUA_TRY(find_namespace(cx, statement, &schema));
    skua_catalog_names names = {0};
    SKUA_TRY(skua_catalog_list_tables(cx, statement->arena, environment->catalog, schema, &names));
    names = merge_views(statement->arena, names, is_current ? environment->views : NULL);
    give_names(statement, names.items, names.count);
    return SKUA_OK;
}

/* DESCRIBE */

static skua_status find_relation(skua_ctx *cx, skua_statement *statement, skua_relation *out) {
    skua_relation_name name = skua_relation_name_of(statement->arena, statement->ast->name.parts, NULL);
    skua_resolver resolver = skua_resolution_resolver(&statement->resolution);
    if (resolver.find_relation(cx, resolver.context, &name, out) != SKUA_OK)
        return skua_fail_located(cx, statement->ast->name.span);
    return SKUA_OK;
}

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
        SKUA_TRY(find_relation(cx, statement, &relation));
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
