/* Listing namespaces and tables, page by page. */
#include "base/text.h"
#include "catalog/rest/rest.h"
#include "io/http/url.h"

typedef struct listing {
    skua_rest_catalog *catalog;
    const skua_rest_config *config;
    const char *url;
    const char *action;
    const char *key; /* of the array in each page */
    SKUA_LIST(const skua_json *) items;
    skua_catalog_names tokens; /* of the pages so far */
    skua_reply reply;          /* the last */
} listing;

/* `*token` becomes the next page's, or NULL. */
static skua_status read_page(skua_ctx *cx, skua_arena *arena, listing *self, const char **token) {
    const char *page_size = skua_property_find(self->config->properties, "rest-page-size");
    skua_rest_request request = {skua_url_with_parameter(arena, self->url, "pageToken", *token)};
    if (page_size)
        request.url = skua_url_with_parameter(arena, request.url, "pageSize", page_size);
    SKUA_TRY(skua_rest_send(cx, arena, self->catalog, self->config, request, &self->reply));
    SKUA_TRY(skua_reply_check(cx, &self->reply, self->action));
    /* Some servers leave an empty list out; a body that holds other things in its place is not a listing. */
    const skua_json *body = self->reply.body;
    const skua_json *items = skua_json_get(body, self->key);
    const skua_json *next = skua_json_get(body, "next-page-token");
    bool is_left_out = !skua_json_is_set(items) && skua_json_count(body) == (uint32_t)(items != NULL) + (next != NULL);
    if (skua_json_kind_of(items) != SKUA_JSON_ARRAY && !is_left_out)
        return skua_reply_fail_malformed(cx, self->action, self->key);
    SKUA_JSON_EACH(item, items)
        SKUA_PUSH(arena, &self->items, item);
    *token = skua_json_text(arena, next);
    if (skua_json_is_set(next) && !*token)
        return skua_reply_fail_malformed(cx, self->action, "next-page-token");
    return SKUA_OK;
}

static skua_status read_pages(skua_ctx *cx, skua_arena *arena, listing *self) {
    const char *token = "";
    do {
        SKUA_EACH(earlier, self->tokens)
            if (strcmp(*earlier, token) == 0)
                return skua_fail(cx, SKUA_IO_ERROR, "cannot %s: the server's pages go round in a circle", self->action);
        SKUA_PUSH(arena, &self->tokens, token);
        SKUA_TRY(skua_poll(cx));
        SKUA_TRY(read_page(cx, arena, self, &token));
    } while (token && token[0]);
    return SKUA_OK;
}

/* ---- Namespaces ---- */

/* Glue and S3 Tables have one level, and answer a question about a second with an error. */
static bool has_nested_namespaces(const skua_rest_catalog *catalog) {
    const char *service = skua_property_find(catalog->options, "rest.signing-name");
    if (skua_property_find(catalog->options, "nested-namespaces"))
        return skua_property_is_true(catalog->options, "nested-namespaces");
    return !service || (strcmp(service, "glue") != 0 && strcmp(service, "s3tables") != 0);
}

/* A server that ignores `parent` answers with namespaces that are not its children. */
static skua_status add_if_child(skua_ctx *cx, skua_arena *arena, const listing *self, const skua_json *levels,
                                skua_catalog_names parent, skua_catalog_names *out) {
    if (skua_json_kind_of(levels) != SKUA_JSON_ARRAY)
        return skua_reply_fail_malformed(cx, self->action, self->key);
    uint32_t depth = 0;
    SKUA_JSON_EACH(level, levels) {
        const char *name = skua_json_text(arena, level);
        if (!name)
            return skua_reply_fail_malformed(cx, self->action, self->key);
        if (depth == parent.count) {
            SKUA_PUSH(arena, out, name);
            break;
        }
        if (strcmp(name, parent.items[depth++]) != 0)
            break;
    }
    return SKUA_OK;
}

skua_status skua_rest_list_children(skua_ctx *cx, skua_arena *arena, skua_catalog *base, skua_catalog_names parent,
                                    skua_catalog_names *out) {
    listing self = {skua_as_rest(base), .action = "list the namespaces", .key = "namespaces"};
    SKUA_TRY(skua_rest_configure_for(cx, self.catalog, SKUA_ROUTE_NAMESPACES, &self.config));
    self.url = skua_arena_format(arena, "%s/namespaces", self.config->base_url);
    if (parent.count > 0) {
        const char *encoded = skua_rest_namespace(arena, self.config, parent);
        if (!encoded || !has_nested_namespaces(self.catalog))
            return SKUA_OK;
        self.url = skua_arena_format(arena, "%s?parent=%s", self.url, encoded);
        self.action = skua_arena_format(arena, "list the namespaces in \"%s\"", parent.items[parent.count - 1]);
    }
    if (read_pages(cx, arena, &self) != SKUA_OK) {
        if (parent.count > 0 && skua_reply_is_error(&self.reply, "NoSuchNamespaceException"))
            return SKUA_OK; /* dropped since its parent was listed */
        if (parent.count > 0 && self.reply.response.status / 100 == 4 && !cx->error.hint[0])
            skua_error_hint(cx, "With the option NESTED_NAMESPACES false, only the first level is listed.");
        return SKUA_FAILED;
    }
    SKUA_EACH(item, self.items)
        SKUA_TRY(add_if_child(cx, arena, &self, *item, parent, out));
    return SKUA_OK;
}

/* ---- Tables ---- */

skua_status skua_rest_list_tables(skua_ctx *cx, skua_arena *arena, skua_rest_catalog *catalog, const char *schema,
                                  skua_catalog_names *out, bool *has_namespace) {
    listing self = {catalog, .action = skua_arena_format(arena, "list the tables in \"%s\"", schema),
                    .key = "identifiers"};
    SKUA_TRY(skua_rest_configure_for(cx, catalog, SKUA_ROUTE_TABLES, &self.config));
    const char *encoded =
        skua_rest_namespace(arena, self.config, skua_namespace_tree_levels(arena, &catalog->tree, schema));
    if (!encoded)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "the name of schema \"%s\" cannot be part of a request", schema);
    self.url = skua_arena_format(arena, "%s/namespaces/%s/tables", self.config->base_url, encoded);
    skua_status status = read_pages(cx, arena, &self);
    *has_namespace = !skua_reply_may_mean_absent(&self.reply);
    if (status != SKUA_OK)
        return *has_namespace ? SKUA_FAILED : SKUA_OK;
    SKUA_EACH(item, self.items) {
        const char *name = skua_json_text(arena, skua_json_get(*item, "name"));
        if (!name)
            return skua_reply_fail_malformed(cx, self.action, self.key);
        SKUA_PUSH(arena, out, name);
    }
    return SKUA_OK;
}
