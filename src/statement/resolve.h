/* statement/resolve.h: turns one statement's names into views and tables.
 * Each table is opened once, however often and however it is spelled, so all its uses see one snapshot. */
#pragma once

#include "statement/environment.h"

typedef struct skua_resolution {
    skua_arena *arena; /* the statement's, which holds the tables */
    skua_environment *environment;
    SKUA_LIST(skua_table *) tables;
    const skua_temporary_view *being_replaced; /* reaching it would make a view that reads itself */
    skua_texts views_used;                     /* by the statement's own text */
} skua_resolution;

/* For the binder. `resolution` must outlive it. */
skua_resolver skua_resolution_resolver(skua_resolution *resolution);

/* The table that a plan names. `resolution` is a skua_resolution. */
SKUA_MUST skua_status skua_resolve_table(skua_ctx *cx, void *resolution, const skua_table_name *name, skua_table **out);
