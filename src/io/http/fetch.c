#include "io/http/fetch.h"

#include <strings.h>

#include "io/aws/own_access.h"
#include "io/http/call.h"

const char *skua_header_find(skua_headers headers, const char *name) {
    SKUA_EACH(header, headers)
        if (strcasecmp(header->name, name) == 0)
            return header->value;
    return NULL;
}

static skua_status copy_response(skua_ctx *cx, skua_arena *arena, const skua_response *response, skua_response *out) {
    uint8_t *body;
    SKUA_TRY(skua_arena_alloc(cx, arena, response->body.size + 1, 1, (void *)&body));
    memcpy(body, response->body.data, response->body.size + 1);
    *out = (skua_response){.status = response->status, .body = {body, response->body.size}};
    SKUA_EACH(header, response->headers)
        SKUA_PUSH(arena, &out->headers,
                  {skua_arena_text(arena, header->name, strlen(header->name)),
                   skua_arena_text(arena, header->value, strlen(header->value))});
    return SKUA_OK;
}

skua_status skua_fetch(skua_ctx *cx, skua_arena *arena, const skua_request *request, skua_response *out) {
    SKUA_SCOPED(skua_arena) scratch = {0};
    SKUA_SCOPED(skua_call) call = {.request = *request, .needs_credentials = true, .budget = &cx->query->budget};
    skua_signing *signing = &call.request.signing;
    if (signing->service && !(signing->region && skua_access_has_credentials(signing->access, ""))) {
        skua_route route = skua_route_for(&scratch, signing->access, "");
        signing->access = route.signer;
        signing->region = signing->region ? signing->region : route.region;
    }
    skua_status status = skua_call_now(cx, &call);
    if (request->may_have_acted && call.requests > call.refusals)
        *request->may_have_acted = true;
    SKUA_TRY(status);
    return copy_response(cx, arena, &call.response, out);
}
