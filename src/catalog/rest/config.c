/* GET /v1/config, and what follows from it for every other request. */
#include <ctype.h>

#include "base/text.h"
#include "catalog/rest/rest.h"
#include "catalog/storage.h"
#include "io/http/url.h"

enum { TIMEOUT_MS = 10000 };

static const char ACTION[] = "read the configuration";

static const char *const ROUTES[SKUA_ROUTE_COUNT] = {
    [SKUA_ROUTE_NAMESPACES] = "GET /v1/{prefix}/namespaces",
    [SKUA_ROUTE_TABLES] = "GET /v1/{prefix}/namespaces/{namespace}/tables",
    [SKUA_ROUTE_TABLE] = "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}",
    [SKUA_ROUTE_CREATE_NAMESPACE] = "POST /v1/{prefix}/namespaces",
    [SKUA_ROUTE_DROP_NAMESPACE] = "DELETE /v1/{prefix}/namespaces/{namespace}",
    [SKUA_ROUTE_CREATE_TABLE] = "POST /v1/{prefix}/namespaces/{namespace}/tables",
    [SKUA_ROUTE_COMMIT] = "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}",
    [SKUA_ROUTE_DROP_TABLE] = "DELETE /v1/{prefix}/namespaces/{namespace}/tables/{table}",
    [SKUA_ROUTE_RENAME_TABLE] = "POST /v1/{prefix}/tables/rename",
    [SKUA_ROUTE_TRANSACTION] = "POST /v1/{prefix}/transactions/commit",
    [SKUA_ROUTE_CREDENTIALS] = "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials",
    [SKUA_ROUTE_VIEW] = "GET /v1/{prefix}/namespaces/{namespace}/views/{view}"};

/* ---- URLs and headers ---- */

/* Some servers send a prefix encoded and some do not, so escapes stay, and so do the `legal` characters. */
static const char *finish_encoding(skua_arena *arena, const char *text, const char *legal) {
    char *encoded = skua_arena_take(arena, strlen(text) * strlen("%XX") + 1);
    char *end = encoded;
    for (const char *at = text; *at; at++) {
        bool is_escape = at[0] == '%' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2]);
        char byte[] = {*at, '\0'};
        end = stpcpy(end, is_escape || strchr(legal, *at) ? byte : skua_url_encode(arena, byte));
    }
    *end = '\0';
    return encoded;
}

static const char *without_outer_slashes(skua_arena *arena, const char *text) {
    text += strspn(text, "/");
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == '/')
        length--;
    return skua_arena_text(arena, text, length);
}

const char *skua_rest_namespace(skua_arena *arena, const skua_rest_config *config, skua_catalog_names levels) {
    const char *separator = skua_url_decode(arena, config->separator, false);
    const char *joined = NULL;
    SKUA_EACH(level, levels) {
        if (!skua_is_path_step(*level) || strstr(*level, separator) || strchr(*level, '\x1F'))
            return NULL;
        const char *encoded = skua_url_encode(arena, *level);
        joined = joined ? skua_arena_format(arena, "%s%s%s", joined, config->separator, encoded) : encoded;
    }
    return joined;
}

const char *skua_rest_url_of(skua_arena *arena, skua_rest_catalog *catalog, const char *kind, const char *schema,
                             const char *name) {
    const skua_rest_config *config = catalog->config;
    const char *encoded = skua_rest_namespace(arena, config, skua_namespace_tree_levels(arena, &catalog->tree, schema));
    if (!encoded || !skua_is_path_step(name))
        return NULL;
    return skua_arena_format(arena, "%s/namespaces/%s/%s/%s", config->base_url, encoded, kind,
                             skua_url_encode(arena, name));
}

bool skua_same_origin(skua_arena *arena, const char *a, const char *b) {
    skua_url first;
    skua_url second;
    return skua_url_parse(arena, a, &first) && skua_url_parse(arena, b, &second) &&
           skua_names_match(first.scheme, second.scheme) && skua_names_match(first.authority, second.authority);
}

static void put_header(skua_arena *arena, skua_headers *headers, const char *name, const char *value) {
    value += strspn(value, " \t");
    SKUA_EACH(header, *headers) {
        if (skua_names_match(header->name, name)) {
            header->value = value;
            return;
        }
    }
    SKUA_PUSH(arena, headers, {name, value});
}

skua_headers skua_rest_headers(skua_arena *arena, skua_properties properties) {
    skua_headers headers = {0};
    SKUA_EACH(property, properties) {
        const char *colon = strcmp(property->name, "header") == 0 ? strchr(property->value, ':') : NULL;
        if (colon)
            put_header(arena, &headers, skua_arena_text(arena, property->value, (size_t)(colon - property->value)),
                       colon + 1);
        else if (skua_text_starts_with(property->name, "header."))
            put_header(arena, &headers, property->name + strlen("header."), property->value);
    }
    return headers;
}

/* ---- Putting it together ---- */

/* Only the user can turn signing on, as a signed request shows the key's id and its session token. */
static skua_signing signing_of(const skua_rest_catalog *catalog, skua_properties properties) {
    if (!skua_property_find(catalog->options, "rest.signing-name"))
        return (skua_signing){0};
    return (skua_signing){skua_property_find(properties, "rest.signing-name"),
                          skua_property_find(properties, "rest.signing-region"), catalog->own_access};
}

static skua_status find_location(skua_ctx *cx, skua_arena *arena, const skua_rest_catalog *catalog,
                                 const skua_json *overrides, const char **out) {
    const char *moved = skua_json_text(arena, skua_json_get(overrides, "uri"));
    *out = moved ? without_outer_slashes(arena, moved) : catalog->location;
    skua_url from;
    skua_url to;
    if (!skua_url_parse(arena, *out, &to) || to.userinfo[0] || strpbrk(*out, "?#"))
        return skua_reply_fail_malformed(cx, ACTION, "uri");
    if (skua_url_parse(arena, catalog->location, &from) && skua_names_match(from.scheme, "https") &&
        !skua_names_match(to.scheme, "https"))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "the server asks for \"%s\", which is not HTTPS", *out);
    return SKUA_OK;
}

/* A server that lists no routes has those of the protocol's first version. */
static void read_routes(const skua_json *endpoints, skua_rest_config *config) {
    for (int route = 0; route < SKUA_ROUTE_COUNT; route++) {
        config->offers[route] = skua_json_count(endpoints) == 0 && route < SKUA_ROUTE_CREDENTIALS;
        SKUA_JSON_EACH(endpoint, endpoints)
            config->offers[route] |= skua_json_is_text(endpoint, ROUTES[route]);
    }
}

static void add_layer(skua_arena *arena, skua_rest_config *config, skua_properties layer) {
    skua_properties_copy(arena, layer, &config->properties);
    skua_scope_overlay(&config->storage, skua_storage_scope(layer));
}

static void add_servers_layer(skua_arena *arena, skua_rest_config *config, const skua_json *object) {
    skua_properties layer = {0};
    skua_properties_read(arena, object, &layer);
    add_layer(arena, config, layer);
}

static skua_status build(skua_ctx *cx, skua_arena *arena, const skua_rest_catalog *catalog, const skua_json *body,
                         skua_rest_config *config) {
    const skua_json *defaults = skua_json_get(body, "defaults");
    const skua_json *overrides = skua_json_get(body, "overrides");
    if (!defaults && !overrides)
        return skua_reply_fail_malformed(cx, ACTION, "defaults");
    SKUA_TRY(find_location(cx, arena, catalog, overrides, &config->location));
    add_servers_layer(arena, config, defaults);
    add_layer(arena, config, catalog->options);
    add_servers_layer(arena, config, overrides);

    const char *prefix = skua_property_find(config->properties, "prefix");
    const char *separator = skua_property_find(config->properties, "namespace-separator");
    prefix = finish_encoding(arena, without_outer_slashes(arena, prefix ? prefix : ""), "/:@!$&'()*+,;=");
    config->base_url = skua_arena_format(arena, "%s/v1%s%s", config->location, prefix[0] ? "/" : "", prefix);
    config->separator = finish_encoding(arena, separator ? separator : "%1F", "");
    config->headers = skua_rest_headers(arena, config->properties);
    config->signing = signing_of(catalog, config->properties);
    read_routes(skua_json_get(body, "endpoints"), config);
    config->takes_idempotency_keys = skua_json_is_set(skua_json_get(body, "idempotency-key-lifetime"));
    return SKUA_OK;
}

/* ---- Fetching ---- */

static skua_status check_reply(skua_ctx *cx, const skua_reply *reply, const char *warehouse) {
    if (reply->response.status == 404 && warehouse && skua_reply_is_error(reply, "NoSuchWarehouseException"))
        return skua_fail(cx, SKUA_UNDEFINED_CATALOG, "the server has no warehouse \"%s\"", warehouse);
    if (skua_reply_check(cx, reply, ACTION) == SKUA_OK)
        return SKUA_OK;
    if (reply->body && (reply->response.status == 400 || reply->response.status == 404))
        skua_error_hint(cx, "Check the option WAREHOUSE, and that the location stops before /v1.");
    return SKUA_FAILED;
}

static skua_status fetch_unless_done(skua_ctx *cx, void *context) {
    skua_rest_catalog *catalog = context;
    if (catalog->config)
        return SKUA_OK;
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_rest_config first = {.headers = skua_rest_headers(&scratch, catalog->options),
                              .signing = signing_of(catalog, catalog->options)};
    skua_rest_request request = {skua_arena_format(&scratch, "%s/v1/config", catalog->location),
                                 .timeout_ms = TIMEOUT_MS};
    const char *warehouse = skua_property_find(catalog->options, "warehouse");
    if (warehouse)
        request.url = skua_url_with_parameter(&scratch, request.url, "warehouse", warehouse);
    skua_reply reply;
    SKUA_TRY(skua_rest_send(cx, &scratch, catalog, &first, request, &reply));
    SKUA_TRY(check_reply(cx, &reply, warehouse));
    skua_arena_reset(&catalog->config_arena);
    skua_rest_config *config = SKUA_NEW(&catalog->config_arena, skua_rest_config);
    SKUA_TRY(build(cx, &catalog->config_arena, catalog, reply.body, config));
    catalog->config = config;
    return SKUA_OK;
}

skua_status skua_rest_configure(skua_ctx *cx, skua_rest_catalog *catalog, const skua_rest_config **out) {
    if (!catalog->config)
        SKUA_TRY(skua_gate_run(cx, &catalog->config_gate, fetch_unless_done, catalog));
    *out = catalog->config;
    return SKUA_OK;
}

skua_status skua_rest_configure_for(skua_ctx *cx, skua_rest_catalog *catalog, skua_route route,
                                    const skua_rest_config **out) {
    SKUA_TRY(skua_rest_configure(cx, catalog, out));
    if (!(*out)->offers[route])
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "the server does not offer \"%s\"", ROUTES[route]);
    return SKUA_OK;
}
