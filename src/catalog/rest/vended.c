/* The credentials for storage that a catalog hands out with a table, and their renewal during a long query. */
#include "base/text.h"
#include "catalog/rest/rest.h"
#include "catalog/storage.h"

/* A query starts with at least this much of its credentials' life left, or asks for new ones. */
static const int64_t MARGIN_US = INT64_C(10) * 60 * 1000000;

bool skua_rest_takes_vended(const skua_rest_catalog *catalog) {
    const char *delegation = skua_property_find(catalog->options, "access-delegation");
    return !delegation || !skua_names_match(delegation, "none");
}

static skua_properties config_in(skua_arena *arena, const skua_json *object) {
    skua_properties properties = {0};
    skua_properties_read(arena, skua_json_get(object, "config"), &properties);
    return properties;
}

/* The first is for every path. Those for other stores than S3 say nothing that is looked for, and drop out. */
static skua_scopes scopes_in(skua_arena *arena, const skua_json *answer) {
    skua_scopes scopes = {0};
    SKUA_PUSH(arena, &scopes, skua_storage_scope(config_in(arena, answer)));
    SKUA_JSON_EACH(credential, skua_json_get(answer, "storage-credentials")) {
        skua_scope scope = skua_storage_scope(config_in(arena, credential));
        scope.prefix = skua_json_text(arena, skua_json_get(credential, "prefix"));
        if (scope.prefix && !skua_scope_is_blank(&scope))
            SKUA_PUSH(arena, &scopes, scope);
    }
    return scopes;
}

/* NULL if none has credentials. */
static const skua_scope *first_with_credentials(skua_scopes scopes) {
    SKUA_EACH(scope, scopes)
        if (scope->credentials.key_id)
            return scope;
    return NULL;
}

int64_t skua_rest_vended_until_us(skua_arena *arena, const skua_rest_catalog *catalog, const skua_json *answer) {
    skua_scopes scopes = skua_rest_takes_vended(catalog) ? scopes_in(arena, answer) : (skua_scopes){0};
    int64_t until_us = INT64_MAX;
    SKUA_EACH(scope, scopes)
        if (scope->credentials.key_id)
            until_us = SKUA_MIN(until_us, SKUA_MAX(scope->credentials.expires_wall_us - MARGIN_US, 0));
    return until_us;
}

/* ---- Renewing ---- */

/* It lies in its own arena. */
typedef struct renewal {
    skua_arena arena;
    skua_rest_catalog *catalog;
    const char *table_url;
    const char *table_token;     /* may be NULL */
    const char *credentials_url; /* NULL: load the table again */
    bool is_for_every_path;      /* the table's own settings held credentials */
} renewal;

static void release_renewal(void *context) {
    skua_arena arena = ((renewal *)context)->arena;
    skua_arena_release(&arena);
}

static skua_status ask_for_scopes(skua_ctx *cx, skua_arena *arena, const renewal *self, skua_rest_request request,
                                  skua_scopes *out) {
    static const char action[] = "renew the credentials for storage";
    skua_reply reply;
    SKUA_TRY(skua_rest_send(cx, arena, self->catalog, self->catalog->config, request, &reply));
    SKUA_TRY(skua_reply_check(cx, &reply, action));
    *out = scopes_in(arena, reply.body);
    const skua_scope *first = first_with_credentials(*out);
    if (!first)
        return skua_reply_fail_malformed(cx, action, "storage-credentials");
    if (self->is_for_every_path)
        out->items[0].credentials = first->credentials;
    else if (!out->items[0].credentials.key_id)
        out->items[0].credentials = self->catalog->config->storage.credentials;
    return SKUA_OK;
}

/* Not every server that lists the route for credentials serves it, and loading the table always gives new ones. */
static skua_status renew(skua_ctx *cx, void *context, skua_arena *arena, skua_scopes *out) {
    const renewal *self = context;
    skua_rest_request direct = {self->credentials_url, .token = self->table_token, .wants_credentials = true};
    skua_rest_request reload = {self->table_url, .wants_credentials = true};
    if (direct.url && ask_for_scopes(cx, arena, self, direct, out) == SKUA_OK)
        return SKUA_OK;
    return ask_for_scopes(cx, arena, self, reload, out) == SKUA_OK ? SKUA_OK : skua_rest_fail(cx, self->catalog);
}

/* The catalog's credentials go to no other server. */
static const char *find_credentials_url(skua_arena *arena, const skua_rest_config *config, const char *table_url,
                                        skua_properties settings) {
    const char *named = skua_property_find(settings, "client.refresh-credentials-endpoint");
    if (named && !strstr(named, "://"))
        return skua_arena_format(arena, "%s/%s", config->location, named + strspn(named, "/"));
    if (named && skua_same_origin(arena, named, config->location))
        return named;
    return config->offers[SKUA_ROUTE_CREDENTIALS] ? skua_arena_format(arena, "%s/credentials", table_url) : NULL;
}

static skua_renewer new_renewer(skua_rest_catalog *catalog, const char *table_url, const skua_json *answer) {
    skua_arena arena = {0};
    renewal *self = SKUA_NEW(&arena, renewal);
    skua_properties settings = config_in(&arena, answer);
    self->catalog = skua_as_rest(skua_catalog_keep(&arena, &catalog->base));
    self->table_url = skua_arena_text(&arena, table_url, strlen(table_url));
    self->table_token = skua_property_find(settings, "token");
    self->credentials_url = find_credentials_url(&arena, catalog->config, table_url, settings);
    self->is_for_every_path = skua_storage_scope(settings).credentials.key_id != NULL;
    self->arena = arena;
    return (skua_renewer){renew, release_renewal, self};
}

/* ---- A table's access ---- */

static skua_status check_signing(skua_ctx *cx, skua_arena *arena, const skua_rest_config *config,
                                 const skua_json *answer, skua_scopes scopes) {
    static const char flag[] = "s3.remote-signing-enabled";
    skua_properties settings = config_in(arena, answer);
    bool is_asked_for = skua_json_is_set(skua_json_get(answer, "remote-signing-config")) ||
                        skua_property_is_true(skua_property_find(settings, flag) ? settings : config->properties, flag);
    if (!is_asked_for || first_with_credentials(scopes))
        return SKUA_OK;
    skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0},
                   "remote signing, which the server asks for, is not supported");
    skua_error_hint(cx, "Attach it with ACCESS_DELEGATION 'none' to read the files with credentials of your own.");
    return SKUA_FAILED;
}

skua_status skua_rest_table_access(skua_ctx *cx, skua_arena *arena, skua_rest_catalog *catalog, const char *table_url,
                                   const skua_json *answer, skua_access **out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const skua_rest_config *config = catalog->config;
    skua_scopes scopes = scopes_in(&scratch, answer);
    bool is_vended = skua_rest_takes_vended(catalog) && first_with_credentials(scopes);
    skua_scope general = config->storage;
    skua_scope_overlay(&general, scopes.items[0]);
    scopes.items[0] = general;
    if (skua_rest_takes_vended(catalog)) {
        SKUA_TRY(check_signing(cx, &scratch, config, answer, scopes));
    } else {
        scopes.count = 1;
        scopes.items[0].credentials = (skua_credentials){0};
        skua_scope_overlay(&scopes.items[0], skua_storage_scope(catalog->options));
    }
    *out = NULL;
    if (scopes.count == 1 && skua_scope_is_blank(&scopes.items[0]))
        return SKUA_OK;
    *out = skua_access_new(scopes, is_vended ? new_renewer(catalog, table_url, answer) : (skua_renewer){0});
    skua_access_keep(arena, *out);
    skua_access_release(*out);
    return SKUA_OK;
}
