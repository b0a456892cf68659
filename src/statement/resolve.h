/* statement/resolve.h: turns one statement's names into views, tables and SQL functions.
 * Each table is opened once, however often and however it is spelled, so all its uses see one snapshot. */
#pragma once

#include "statement/environment.h"

/* A table that is expected to be asked for. */
typedef struct skua_opening {
    skua_table_name name;
    skua_catalog *catalog;
    const skua_table_function *function; /* if there is no catalog */
    skua_table *table;                   /* one of these two, once it has run */
    const skua_error *error;
} skua_opening;

typedef struct skua_catalog_lookup {
    const char *name;
    skua_catalog *catalog; /* NULL if there is none */
} skua_catalog_lookup;

typedef struct skua_kept_view {
    const char *schema;
    const skua_view *view;
} skua_kept_view;

typedef struct skua_resolution {
    skua_arena *arena; /* the statement's, which holds the tables */
    skua_environment *environment;
    SKUA_LIST(skua_catalog_lookup) catalogs;
    SKUA_LIST(skua_table *) tables;
    skua_analyzed *analyzed; /* NULL until a table could have counts */
    SKUA_LIST(skua_opening *) openings;
    SKUA_LIST(skua_kept_view) stored_views;
    const skua_view *view_being_replaced; /* reaching it would make a view that reads itself */
    skua_texts relations_used;            /* by the statement's own text */
    SKUA_LIST(const skua_sql_function *) functions;
    bool missed_function; /* some call named none at all */
} skua_resolution;

/* For the binder. `resolution` must outlive it. */
skua_resolver skua_resolution_resolver(skua_resolution *resolution);

/* Adds to `openings`, unless the mention is there, is wrong, or means a view, which it then gives. */
const skua_view *skua_resolution_expect(skua_ctx *cx, skua_resolution *resolution, const skua_mention *mention);
/* Several may run at once, each with its own `cx` and `arena`. */
void skua_opening_run(skua_ctx *cx, skua_arena *arena, skua_opening *opening);

/* A name means one catalog for the whole statement, whatever is attached or detached meanwhile. `*out` is NULL if there
 * is none. */
SKUA_MUST skua_status skua_resolution_find_catalog(skua_ctx *cx, skua_resolution *resolution, const char *name,
                                                   skua_catalog **out);
/* The same, but it fails if there is none. */
SKUA_MUST skua_status skua_resolve_catalog(skua_ctx *cx, skua_resolution *resolution, const char *name,
                                           skua_catalog **out);

/* The view or table that the statement itself names, outside a query. */
SKUA_MUST skua_status skua_resolve_written(skua_ctx *cx, skua_resolution *resolution, const skua_qualified_name *name,
                                           skua_relation *out);

/* The catalog and the schema, as it is stored, in which such a name lies, whether or not anything has it. */
SKUA_MUST skua_status skua_resolve_schema_of(skua_ctx *cx, skua_resolution *resolution, const skua_qualified_name *name,
                                             skua_catalog **catalog, const char **schema);

/* The table that a plan names. `resolution` is a skua_resolution. */
SKUA_MUST skua_status skua_resolve_table(skua_ctx *cx, void *resolution, const skua_table_name *name, skua_table **out);

/* resolve_function.c */

/* A resolver's `find_function`: a temporary function, else one in skua.db. `context` is a skua_resolution. */
SKUA_MUST skua_status skua_resolve_function(skua_ctx *cx, void *context, const skua_namespace *home, skua_nearest *name,
                                            const skua_sql_function **out);
/* Parses it, and makes it what its name means for the rest of the statement. */
SKUA_MUST skua_status skua_resolution_add_function(skua_ctx *cx, skua_resolution *resolution,
                                                   const skua_function_text *text, skua_text_holder holder,
                                                   const skua_sql_function **out);
/* After binding with NULLs in place of values that come later: whether real ones might not have met this error. */
bool skua_error_blames_placeholder(const skua_resolution *resolution, skua_error_code code, bool are_typed);
