/* The Iceberg REST protocol as a kind of catalog. */
#include "catalog/rest/rest.h"
#include "catalog/storage.h"

static skua_status reach(skua_ctx *cx, skua_catalog *base) {
    const skua_rest_config *config;
    skua_rest_catalog *self = skua_as_rest(base);
    return skua_rest_configure(cx, self, &config) == SKUA_OK ? SKUA_OK : skua_rest_fail(cx, self);
}

static skua_status list_namespaces(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *towards,
                                   skua_catalog_names *out) {
    skua_rest_catalog *self = skua_as_rest(base);
    if (skua_namespace_tree_list(cx, arena, base, &self->tree, skua_rest_list_children, towards, out) != SKUA_OK)
        return skua_rest_fail(cx, self);
    return SKUA_OK;
}

static skua_status list_tables(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema,
                               skua_catalog_names *out) {
    skua_rest_catalog *self = skua_as_rest(base);
    bool has_namespace;
    if (skua_rest_list_tables(cx, arena, self, schema, out, &has_namespace) != SKUA_OK || !has_namespace)
        return skua_rest_fail(cx, self);
    return SKUA_OK;
}

static skua_status load_table(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema, const char *name,
                              skua_iceberg_options options, skua_table **out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_iceberg_source source;
    *out = NULL;
    if (skua_rest_load(cx, arena, &scratch, skua_as_rest(base), schema, name, &source) != SKUA_OK)
        return skua_rest_fail(cx, skua_as_rest(base));
    return source.root ? skua_iceberg_open(cx, arena, source, options, out) : SKUA_OK;
}

static skua_status locate_table(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema,
                                const char *name, skua_iceberg_source *out) {
    skua_rest_catalog *self = skua_as_rest(base);
    return skua_rest_load(cx, arena, arena, self, schema, name, out) == SKUA_OK ? SKUA_OK : skua_rest_fail(cx, self);
}

/* The table is missing whatever the answer, so only a clear yes counts. */
static skua_status refuse_view(skua_ctx *cx, skua_catalog *base, const char *schema, const char *name) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_rest_catalog *self = skua_as_rest(base);
    const skua_rest_config *config;
    SKUA_TRY(skua_rest_configure(cx, self, &config));
    skua_rest_request request = {skua_rest_url_of(&arena, self, "views", schema, name)};
    skua_reply reply;
    if (!config->offers[SKUA_ROUTE_VIEW] || !request.url ||
        skua_rest_send(cx, &arena, self, config, request, &reply) != SKUA_OK || reply.response.status != 200)
        return skua_poll(cx);
    return skua_fail(cx, SKUA_NOT_SUPPORTED, "\"%s\" is an Iceberg view, and those are not supported", name);
}

static void close_catalog(skua_catalog *base) {
    skua_rest_catalog *self = skua_as_rest(base);
    skua_access_release(self->own_access);
    skua_token_source_release(&self->tokens);
    skua_namespace_tree_release(&self->tree);
    skua_arena_release(&self->config_arena);
}

skua_catalog *skua_rest_catalog_new(const char *name, const char *url, skua_properties properties) {
    static const skua_catalog_changes changes = {.locate_table = locate_table,
                                                 .stage_table = skua_rest_stage_table,
                                                 .commit = skua_rest_commit,
                                                 .drop_table = skua_rest_drop_table,
                                                 .rename_table = skua_rest_rename_table,
                                                 .create_namespace = skua_rest_create_namespace,
                                                 .drop_namespace = skua_rest_drop_namespace};
    static const skua_catalog_ops ops = {.connect = reach,
                                         .list_namespaces = list_namespaces,
                                         .list_tables = list_tables,
                                         .load_table = load_table,
                                         .refuse_other = refuse_view,
                                         .close = close_catalog,
                                         .changes = &changes};
    skua_rest_catalog *self = skua_catalog_new(&ops, name, sizeof *self);
    skua_arena *arena = &self->base.arena;
    self->base.is_remote = true;
    self->location = skua_arena_text(arena, url, strlen(url));
    skua_properties_copy(arena, properties, &self->options);
    self->own_access = skua_storage_access(properties);

    const char *token_url = skua_property_find(self->options, "oauth2-server-uri");
    self->tokens.options = self->options;
    self->tokens.url = token_url ? token_url : skua_arena_format(arena, "%s/v1/oauth/tokens", url);
    if (skua_same_origin(arena, self->tokens.url, url)) /* the headers are meant for the catalog's server alone */
        self->tokens.headers = skua_rest_headers(arena, self->options);
    return &self->base;
}
