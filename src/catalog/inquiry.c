#include "catalog/inquiry.h"

enum { LAST_LOOK_MS = 3000 };

skua_status skua_inquire(skua_ctx *cx, skua_inquiry inquiry, void *context) {
    if (skua_poll(cx) == SKUA_OK && inquiry(cx, context) == SKUA_OK)
        return SKUA_OK;
    if (skua_poll(cx) == SKUA_OK)
        return SKUA_FAILED;
    skua_settings settings = cx->query->settings;
    settings.statement_timeout_ms = LAST_LOOK_MS;
    skua_query query;
    skua_query_init(&query, &settings, NULL);
    skua_ctx own = {.query = &query};
    skua_status status = inquiry(&own, context);
    skua_query_drain(&query);
    return status;
}

skua_status skua_fail_unknown_outcome(skua_ctx *cx, const char *action, const skua_error *cause) {
    skua_error copy = *cause;
    skua_error_set(cx, SKUA_OUTCOME_UNKNOWN, (skua_span){0}, "cannot tell whether the request to %s took effect: %s",
                   action, copy.message);
    skua_error_hint(cx, "No file was deleted. Look at the table before you run the statement again.");
    return SKUA_FAILED;
}
