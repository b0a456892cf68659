/* rest/mutation.h: a request that changes the catalog, carried through to a known outcome where there can be one.
 * After a lost answer, a timeout, a cancel or a 5xx, it is never sent again blindly: the catalog is looked at first. */
#pragma once

#include "catalog/rest/rest.h"

typedef enum {
    SKUA_FOUND_UNSURE,
    SKUA_FOUND_DONE,
    SKUA_FOUND_OPEN,    /* it is not done, and sending it again can do no harm */
    SKUA_FOUND_CONFLICT /* it was not done, and no copy of it that is still on its way can be */
} skua_finding;

typedef struct skua_mutation skua_mutation;

/* Start with `catalog`, `action`, the callbacks, and `arena` and `body` for the query. */
struct skua_mutation {
    skua_rest_catalog *catalog;
    const char *action; /* continues "cannot" */
    /* Sets `finding`. It may run in another query than the mutation's, so it keeps nothing. */
    SKUA_MUST skua_status (*look)(skua_ctx *cx, skua_arena *scratch, skua_mutation *self);
    /* For an answer that turns it down, when no try is in doubt. It may yet succeed. */
    SKUA_MUST skua_status (*take_refusal)(skua_ctx *cx, skua_mutation *self);
    skua_arena arena;
    skua_buffer body;

    skua_reply reply; /* to the last try; its status is 0 if there was none */
    skua_finding finding;
};

void skua_mutation_release(skua_mutation *self);
SKUA_MUST skua_status skua_mutation_run(skua_ctx *cx, skua_mutation *self, const char *method, const char *url);
/* Calls `look`, also if the query has stopped. */
SKUA_MUST skua_status skua_mutation_look(skua_ctx *cx, skua_mutation *self);
/* Fails with the server's words. */
SKUA_MUST skua_status skua_mutation_fail(skua_ctx *cx, skua_mutation *self);

/* Refuses names that no request can carry, once the catalog is configured. */
SKUA_MUST skua_status skua_mutation_table_url(skua_ctx *cx, skua_mutation *self, const char *schema, const char *name,
                                              const char **out);
void skua_mutation_put_namespace(skua_json_writer *writer, skua_mutation *self, const char *schema);
void skua_mutation_put_identifier(skua_json_writer *writer, skua_mutation *self, const char *schema, const char *name);
