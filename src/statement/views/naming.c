#include "statement/views/naming.h"

static skua_status place(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name, const char **schema,
                         const char **table) {
    skua_catalog *catalog = NULL;
    SKUA_TRY(skua_resolve_schema_of(cx, &statement->resolution, name, &catalog, schema));
    if (skua_catalog_holds_views(statement->environment, catalog->name))
        return skua_catalog_find_table(cx, statement->arena, catalog, *schema, skua_last_name(name), table);
    skua_error_set(cx, SKUA_NOT_SUPPORTED, name->span, "views in attached catalog \"%s\" are not supported",
                   catalog->name);
    skua_error_hint(cx, "A view in catalog \"%s\" can read its tables.", statement->environment->catalog->name);
    return SKUA_FAILED;
}

skua_status skua_place_view(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                            const char **schema, const char **table) {
    return place(cx, statement, name, schema, table) == SKUA_OK ? SKUA_OK : skua_fail_located(cx, name->span);
}

static skua_status fail_is_table(skua_ctx *cx, const char *name) {
    return skua_fail(cx, SKUA_WRONG_OBJECT_TYPE, "\"%s\" is a table, not a view", name);
}

/* `*out` stays NULL if there is none, and `nearest` has then been offered the others. */
static skua_status find_stored(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                               skua_nearest *nearest, const skua_view_text **out) {
    skua_catalog *catalog = NULL;
    const char *schema = NULL, *table = NULL;
    skua_view_texts views = {0};
    skua_environment *environment = statement->environment;
    bool is_bare = name->parts.count == 1;
    /* Scripts so clear the way for a temporary view, which may hide a table. */
    bool ignores_tables = is_bare && statement->ast->if_exists;
    if (ignores_tables && !skua_catalog_holds_views(environment, skua_environment_namespace(environment).catalog))
        return SKUA_OK;
    if (skua_resolve_schema_of(cx, &statement->resolution, name, &catalog, &schema) != SKUA_OK) {
        bool is_missing = cx->error.code == SKUA_UNDEFINED_SCHEMA || cx->error.code == SKUA_UNDEFINED_FILE;
        return is_missing && (is_bare || statement->ast->if_exists) ? SKUA_OK : SKUA_FAILED;
    }
    SKUA_TRY(skua_read_stored_views(cx, &statement->resolution, catalog->name, schema, NULL, &views));
    SKUA_EACH(view, views) {
        if (skua_names_match(view->name, nearest->wanted))
            *out = view;
        skua_nearest_offer(nearest, view->name);
    }
    if (*out || ignores_tables)
        return SKUA_OK;
    SKUA_TRY(skua_catalog_find_table(cx, statement->arena, catalog, schema, nearest->wanted, &table));
    if (!table && catalog->ops->refuse_other)
        SKUA_TRY(catalog->ops->refuse_other(cx, catalog, schema, nearest->wanted));
    return table ? fail_is_table(cx, table) : SKUA_OK;
}

static skua_status find_view(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                             skua_named_view *out) {
    const skua_ast_statement *ast = statement->ast;
    skua_nearest nearest = {.wanted = skua_last_name(name)};
    bool is_bare = name->parts.count == 1;
    *out = (skua_named_view){is_bare ? skua_environment_find_relation(statement->environment, nearest.wanted) : NULL};
    if (out->temporary)
        return out->temporary->table ? fail_is_table(cx, out->temporary->name) : SKUA_OK;
    if (!ast->temporary)
        SKUA_TRY(find_stored(cx, statement, name, &nearest, &out->stored));
    if (out->stored || ast->if_exists)
        return SKUA_OK;
    skua_error_set(cx, SKUA_UNDEFINED_TABLE, name->span, "%sview \"%s\" does not exist",
                   ast->temporary ? "temporary " : "", nearest.wanted);
    skua_nearest_hint(cx, &nearest);
    if (is_bare)
        skua_environment_hint_relation(cx, statement->environment, nearest.wanted);
    return SKUA_FAILED;
}

skua_status skua_find_named_view(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                                 skua_named_view *out) {
    return find_view(cx, statement, name, out) == SKUA_OK ? SKUA_OK : skua_fail_located(cx, name->span);
}
