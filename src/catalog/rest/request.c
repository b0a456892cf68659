/* One request to the catalog, with its credentials. */
#include "catalog/rest/rest.h"

static void add_default(skua_arena *arena, skua_headers *headers, const char *name, const char *value) {
    if (!skua_header_find(*headers, name))
        SKUA_PUSH(arena, headers, {name, value});
}

static void list_secrets(skua_arena *arena, const skua_rest_catalog *catalog, const skua_rest_config *config,
                         const char *token, skua_catalog_names *out) {
    static const char *const properties[] = {"token", "client-secret", "s3.secret-access-key", "s3.session-token"};
    for (size_t index = 0; index < SKUA_COUNT_OF(properties); index++)
        if (skua_property_find(catalog->options, properties[index]))
            SKUA_PUSH(arena, out, skua_property_find(catalog->options, properties[index]));
    if (token)
        SKUA_PUSH(arena, out, token);
    SKUA_EACH(header, config->headers) {
        const char *after_scheme = strchr(header->value, ' ');
        SKUA_PUSH(arena, out, after_scheme ? after_scheme + 1 : header->value);
    }
}

static skua_status send_once(skua_ctx *cx, skua_arena *arena, const skua_rest_catalog *catalog,
                             const skua_rest_config *config, const skua_rest_request *wanted, const char *token,
                             skua_reply *out) {
    skua_request request = {.method = wanted->method,
                            .url = wanted->url,
                            .body = wanted->body,
                            .retry = wanted->may_have_acted ? SKUA_RETRY_IF_INVITED : SKUA_RETRY_IDEMPOTENT,
                            .signing = config->signing,
                            .timeout_ms = wanted->timeout_ms,
                            .may_have_acted = wanted->may_have_acted};
    SKUA_EACH(header, config->headers)
        SKUA_PUSH(arena, &request.headers, *header);
    add_default(arena, &request.headers, "Accept", "application/json");
    add_default(arena, &request.headers, "Accept-Encoding", "gzip");
    if (token && !config->signing.service)
        add_default(arena, &request.headers, "Authorization", skua_arena_format(arena, "Bearer %s", token));
    if (wanted->wants_credentials)
        add_default(arena, &request.headers, "X-Iceberg-Access-Delegation", "vended-credentials");
    if (wanted->body.size > 0)
        add_default(arena, &request.headers, "Content-Type", "application/json");
    if (wanted->idempotency_key)
        add_default(arena, &request.headers, "Idempotency-Key", wanted->idempotency_key);
    if (wanted->etag)
        add_default(arena, &request.headers, "If-None-Match", wanted->etag);
    *out = (skua_reply){0};
    list_secrets(arena, catalog, config, token, &out->secrets);
    return skua_reply_fetch(cx, arena, &request, out);
}

static skua_status fail_refused(skua_ctx *cx, skua_arena *arena, const skua_rest_catalog *catalog,
                                const skua_rest_config *config, const char *token, const skua_reply *reply) {
    bool sent_any = token || config->signing.service || config->headers.count > 0;
    skua_error_set(cx, SKUA_INVALID_AUTHORIZATION, (skua_span){0}, "the server %s (%s)",
                   sent_any ? "refused the credentials" : "asks for credentials", skua_reply_describe(arena, reply));
    if (!sent_any)
        skua_error_hint(cx, "Attach it with TOKEN, with CLIENT_ID and CLIENT_SECRET, or with SIGNING_NAME.");
    else if (skua_token_can_renew(&catalog->tokens))
        skua_error_hint(cx, "It refused a new token too. Check OAUTH2_SERVER_URI and OAUTH2_SCOPE.");
    else if (token)
        skua_error_hint(cx, "The token is wrong or has expired. CLIENT_ID and CLIENT_SECRET let Skua renew it.");
    return SKUA_FAILED;
}

skua_status skua_rest_send(skua_ctx *cx, skua_arena *arena, skua_rest_catalog *catalog, const skua_rest_config *config,
                           skua_rest_request request, skua_reply *out) {
    skua_bearer bearer = {request.token};
    if (!request.token)
        SKUA_TRY(skua_token_get(cx, arena, &catalog->tokens, &bearer));
    if (!bearer.token)
        bearer.token = skua_property_find(config->properties, "token");
    SKUA_TRY(send_once(cx, arena, catalog, config, &request, bearer.token, out));
    if (skua_reply_refuses_credentials(out) && !request.token && skua_token_can_renew(&catalog->tokens)) {
        SKUA_TRY(skua_token_renew(cx, arena, &catalog->tokens, &bearer));
        SKUA_TRY(send_once(cx, arena, catalog, config, &request, bearer.token, out));
    }
    return skua_reply_refuses_credentials(out) ? fail_refused(cx, arena, catalog, config, bearer.token, out) : SKUA_OK;
}

skua_status skua_rest_fail(skua_ctx *cx, const skua_rest_catalog *catalog) {
    if (cx->error.code != SKUA_CANCELLED && cx->error.code != SKUA_OUT_OF_MEMORY)
        skua_error_prefix(cx, "catalog \"%s\"", catalog->base.name);
    return SKUA_FAILED;
}
