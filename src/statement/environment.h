/* statement/environment.h: what outlives a statement and gives it meaning: settings, catalogs, the current
 * namespace, temporary views, tables and functions, and prepared statements. An environment belongs to one connection;
 * its globals are shared, and thread-safe. */
#pragma once

#include "base/buffer.h"
#include "base/settings_table.h"
#include "base/system.h"
#include "catalog/transaction.h"
#include "sql/binder.h"
#include "state/attachments.h"
#include "statement/block.h"
#include "statement/named_texts.h"
#include "table/temporary/temporary_table.h"

/* One for each database. */
typedef struct skua_globals {
    skua_mutex lock; /* guards `settings` */
    skua_settings settings;
    skua_settings defaults;
    skua_budget budget; /* of all queries together; it follows the global memory_limit */
    skua_cache caches[SKUA_CACHE_KINDS];
    skua_attachments attachments;
} skua_globals;

/* A temporary view or table; the two share their names. It lies in its own arena. */
typedef struct skua_temporary_relation {
    const char *name;
    skua_temporary_table *table; /* NULL for a view */
    const char *const *defaults; /* for each of the table's columns, an expression or NULL */
    skua_view view;
    /* The names in the view's text that meant temporary relations when it was defined. The others mean a catalog's
     * tables, so a later relation never changes what it reads. */
    skua_texts relations_used;
    struct skua_temporary_relation *next;
    skua_arena arena;
} skua_temporary_relation;

typedef struct skua_environment {
    skua_globals *globals;
    skua_catalog *catalog;                             /* the warehouse's own */
    const skua_table_function *const *table_functions; /* ends with NULL */
    skua_buffer used; /* after USE, the names of a catalog and a namespace with a NUL between them; empty before */
    skua_temporary_relation *relations; /* in byte order of their names */
    skua_named_text *functions;
    skua_named_text *prepared;
    skua_transaction *transaction; /* after BEGIN, and while a statement changes tables; else NULL */
    skua_transaction_block block;
    skua_settings own_settings;
    uint64_t overridden; /* a bit for each setting whose value is in `own_settings` */
} skua_environment;

/* `warehouse` must outlive them. */
void skua_globals_init(skua_globals *globals, const char *warehouse);
void skua_globals_release(skua_globals *globals);
/* Gives a query the caches that its settings allow. Its own lies in `arena`, and must be the first thing there. */
void skua_globals_lend_caches(skua_globals *globals, skua_arena *arena, skua_query *query);

void skua_environment_release(skua_environment *environment);

/* The global settings under the connection's own. */
skua_settings skua_environment_settings(skua_environment *environment);
/* A NULL `text` resets. Changing a global value also drops this connection's own, so that the change shows. */
SKUA_MUST skua_status skua_environment_set(skua_ctx *cx, skua_environment *environment, const skua_setting *setting,
                                           const char *text, bool global);

skua_namespace skua_environment_namespace(skua_environment *environment);
/* Copies the names. {0} goes back to where a connection starts. */
SKUA_MUST skua_status skua_environment_use(skua_ctx *cx, skua_environment *environment, skua_namespace chosen);
/* `*out` is NULL if there is none; otherwise it lasts as long as `arena`, even if it is detached. */
SKUA_MUST skua_status skua_environment_find_catalog(skua_ctx *cx, skua_arena *arena, skua_environment *environment,
                                                    const char *name, skua_catalog **out);
/* The warehouse's catalog, then the attached ones in byte order. */
SKUA_MUST skua_status skua_environment_list_catalogs(skua_ctx *cx, skua_arena *arena, skua_environment *environment,
                                                     skua_catalog_names *out);
/* Fails with SKUA_UNDEFINED_CATALOG and a hint. */
SKUA_MUST skua_status skua_environment_fail_no_catalog(skua_ctx *cx, skua_environment *environment, const char *name);

/* NULL if there is none. */
skua_temporary_relation *skua_environment_find_relation(const skua_environment *environment, const char *name);
/* Makes the nearest relation's name the current error's hint, if one is near. */
void skua_environment_hint_relation(skua_ctx *cx, const skua_environment *environment, const char *name);
/* Takes the relation over. */
void skua_environment_add_relation(skua_environment *environment, skua_temporary_relation *relation);
void skua_environment_drop_relation(skua_environment *environment, skua_temporary_relation *relation);
/* For one that is in no environment. */
void skua_relation_free(skua_temporary_relation *relation);
