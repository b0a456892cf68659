/* rest/rest.h: the inside of an Iceberg REST catalog, private to this folder.
 * It asks for the server's configuration at its first use, and keeps that. Every function here is thread-safe. */
#pragma once

#include "catalog/changes.h"
#include "catalog/namespace_tree.h"
#include "catalog/rest/reply.h"
#include "catalog/rest/token.h"

typedef enum {
    SKUA_ROUTE_NAMESPACES,
    SKUA_ROUTE_TABLES,
    SKUA_ROUTE_TABLE,
    SKUA_ROUTE_CREATE_NAMESPACE,
    SKUA_ROUTE_DROP_NAMESPACE,
    SKUA_ROUTE_CREATE_TABLE,
    SKUA_ROUTE_COMMIT,
    SKUA_ROUTE_DROP_TABLE,
    SKUA_ROUTE_RENAME_TABLE,
    SKUA_ROUTE_TRANSACTION,
    SKUA_ROUTE_CREDENTIALS, /* from here on, only if the server lists them */
    SKUA_ROUTE_VIEW,
    SKUA_ROUTE_COUNT
} skua_route;

/* The server's defaults, under the user's options, under the server's overrides. */
typedef struct skua_rest_config {
    skua_properties properties;
    const char *location;  /* without a closing slash */
    const char *base_url;  /* up to and with the prefix */
    const char *separator; /* of a namespace's levels; encoded */
    skua_headers headers;
    skua_signing signing;
    skua_scope storage;
    bool offers[SKUA_ROUTE_COUNT];
    bool takes_idempotency_keys;
} skua_rest_config;

enum { SKUA_REST_RECENT_LOADS = 4096 };

typedef struct skua_rest_catalog {
    skua_catalog base;
    const char *location;
    skua_properties options;
    skua_access *own_access; /* from the options; may be NULL */
    skua_token_source tokens;
    skua_namespace_tree tree;

    skua_gate config_gate;
    skua_arena config_arena;
    const skua_rest_config *_Atomic config; /* NULL until it has been fetched */

    /* By a hash of a table's URL: the number under which the metadata cache may hold the last answer for it. */
    _Atomic uint64_t recent_loads[SKUA_REST_RECENT_LOADS];
} skua_rest_catalog;

SKUA_INLINE skua_rest_catalog *skua_as_rest(skua_catalog *base) {
    return SKUA_CONTAINER(base, skua_rest_catalog, base);
}

/* config.c */

/* `*out` lasts as long as the catalog. */
SKUA_MUST skua_status skua_rest_configure(skua_ctx *cx, skua_rest_catalog *catalog, const skua_rest_config **out);
/* The same, and it refuses a route that the server does not offer. */
SKUA_MUST skua_status skua_rest_configure_for(skua_ctx *cx, skua_rest_catalog *catalog, skua_route route,
                                              const skua_rest_config **out);
/* The lines of the HEADER option, and the properties "header.NAME". */
skua_headers skua_rest_headers(skua_arena *arena, skua_properties properties);
/* Encoded, for a path or a query. NULL if no namespace can have those levels. */
const char *skua_rest_namespace(skua_arena *arena, const skua_rest_config *config, skua_catalog_names levels);
/* Of a table or a view, once the catalog is configured; `kind` is "tables" or "views". NULL if none can have that name.
 */
const char *skua_rest_url_of(skua_arena *arena, skua_rest_catalog *catalog, const char *kind, const char *schema,
                             const char *name);
bool skua_same_origin(skua_arena *arena, const char *a, const char *b);

/* request.c */

typedef struct skua_rest_request {
    const char *url;
    const char *etag;  /* NULL, or that of the answer that the caller has */
    const char *token; /* NULL, or one that replaces the catalog's */
    bool wants_credentials;
    int64_t timeout_ms;
    const char *method; /* NULL: GET */
    skua_bytes body;
    const char *idempotency_key; /* may be NULL */
    bool *may_have_acted;        /* as in a skua_request. With it, only the server's invitation has it sent again */
} skua_rest_request;

/* Succeeds with any answer but a refusal of the credentials. */
SKUA_MUST skua_status skua_rest_send(skua_ctx *cx, skua_arena *arena, skua_rest_catalog *catalog,
                                     const skua_rest_config *config, skua_rest_request request, skua_reply *out);
/* Puts the catalog's name before the current error. */
SKUA_MUST skua_status skua_rest_fail(skua_ctx *cx, const skua_rest_catalog *catalog);

/* listing.c */

SKUA_MUST skua_status skua_rest_list_children(skua_ctx *cx, skua_arena *arena, skua_catalog *base,
                                              skua_catalog_names parent, skua_catalog_names *out);
/* With `has_namespace` false, the server may have none of that name, and the context's error quotes it. */
SKUA_MUST skua_status skua_rest_list_tables(skua_ctx *cx, skua_arena *arena, skua_rest_catalog *catalog,
                                            const char *schema, skua_catalog_names *out, bool *has_namespace);

/* load.c */

/* `out->root` is NULL if there is no such table. All of it lasts as long as `arena`, but `root`, which lasts as long as
 * `scratch`. */
SKUA_MUST skua_status skua_rest_load(skua_ctx *cx, skua_arena *arena, skua_arena *scratch, skua_rest_catalog *catalog,
                                     const char *schema, const char *name, skua_iceberg_source *out);
/* Takes the table out of the answer to loading or staging it. `out->root` lies in `body`. */
SKUA_MUST skua_status skua_rest_take_table(skua_ctx *cx, skua_arena *arena, skua_rest_catalog *catalog, const char *url,
                                           const char *action, const skua_json *body, skua_iceberg_source *out);
/* Has the next load fetch all of it, whatever the server's ETags are worth. */
void skua_rest_forget(skua_rest_catalog *catalog, const char *table_url);

/* commit.c */

SKUA_MUST skua_status skua_rest_stage_table(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema,
                                            const char *name, const skua_json *request, skua_iceberg_source *out);
SKUA_MUST skua_status skua_rest_commit(skua_ctx *cx, skua_catalog *base, const skua_table_commit *commits,
                                       size_t count);

/* names.c */

SKUA_MUST skua_status skua_rest_drop_table(skua_ctx *cx, skua_catalog *base, const char *schema, const char *name);
SKUA_MUST skua_status skua_rest_rename_table(skua_ctx *cx, skua_catalog *base, const char *schema, const char *name,
                                             const char *new_schema, const char *new_name);
SKUA_MUST skua_status skua_rest_create_namespace(skua_ctx *cx, skua_catalog *base, const char *schema,
                                                 skua_properties properties);
SKUA_MUST skua_status skua_rest_drop_namespace(skua_ctx *cx, skua_catalog *base, const char *schema);

/* vended.c. `answer` is the body of an answer that loaded a table. */

/* Whether the user lets the server hand out credentials for storage. */
bool skua_rest_takes_vended(const skua_rest_catalog *catalog);
/* The wall-clock time until which the answer's credentials are good to start a query with: INT64_MAX if it has none,
 * and 0 if their end is not known. */
int64_t skua_rest_vended_until_us(skua_arena *arena, const skua_rest_catalog *catalog, const skua_json *answer);
/* How to reach the table's files. `*out` may be NULL, and is held by `arena`. */
SKUA_MUST skua_status skua_rest_table_access(skua_ctx *cx, skua_arena *arena, skua_rest_catalog *catalog,
                                             const char *table_url, const skua_json *answer, skua_access **out);
