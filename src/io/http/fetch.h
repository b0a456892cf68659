/* io/http/fetch.h: one HTTP request and its whole response, for catalogs and credential services.
 * Any thread that may call `skua_await` may fetch, and several at once. Connections are shared by the process. */
#pragma once

#include "io/access.h"

typedef struct skua_header {
    const char *name;
    const char *value;
} skua_header;
typedef SKUA_LIST(skua_header) skua_headers;

typedef enum {
    /* Sent again after 408, 429, 500, 502, 503 or 504, a broken connection, a cut body or a stall. */
    SKUA_RETRY_IDEMPOTENT,
    /* Sent again only if it cannot have left this machine, or after 429 or 503 with Retry-After. */
    SKUA_RETRY_IF_INVITED,
    SKUA_RETRY_NEVER
} skua_retry;

/* AWS Signature Version 4. It takes the Authorization header. */
typedef struct skua_signing {
    const char *service; /* such as "glue"; NULL: not signed */
    const char *region;  /* NULL: that of `access`, or else the process's own */
    skua_access *access; /* its scope for every path gives the credentials; NULL, or none there: the process's own */
} skua_signing;

typedef struct skua_request {
    const char *method; /* NULL: GET */
    const char *url;    /* encoded; sent as it is */
    skua_headers headers;
    skua_bytes body;
    skua_retry retry;
    skua_signing signing;
    int64_t timeout_ms;      /* for all tries together; 0: only a stall ends a try */
    bool is_direct;          /* ignores the proxy variables */
    skua_counters *counters; /* counted beside the query's totals; may be NULL */
    /* May be NULL. `skua_fetch` sets it, also when it fails, if a try was sent and not turned down, and never clears
     * it. */
    bool *may_have_acted;
} skua_request;

typedef struct skua_response {
    int status;
    skua_headers headers;
    skua_bytes body; /* followed by a NUL */
} skua_response;

/* Succeeds with any status, the last one if the tries run out. Without an answer it fails, with SKUA_CONNECTION_FAILED
 * if the server could not be reached. An unsigned GET follows redirects, and leaves its headers behind when one leads
 * to another server. A header that holds a line break is refused. No error holds a header, userinfo or a query. */
SKUA_MUST skua_status skua_fetch(skua_ctx *cx, skua_arena *arena, const skua_request *request, skua_response *out);

/* The first value of that name, whatever its case; NULL if there is none. */
const char *skua_header_find(skua_headers headers, const char *name);
