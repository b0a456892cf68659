/* catalog/changes.h: what a catalog that can be written does. Names are exactly as they are stored.
 * All of it waits, and is for the statement's calling thread. catalog/transaction.h is how statements change tables. */
#pragma once

#include "catalog/definition.h"
#include "table/iceberg/write/updates.h"

/* One table's share of a commit. */
typedef struct skua_table_commit {
    const char *schema;
    const char *name;
    skua_iceberg_source base; /* what the updates were made against; it has its `root` */
    bool creates;             /* `base` is from `stage_table`, and there may be no updates */
    skua_updates updates;
} skua_table_commit;

typedef struct skua_catalog_changes {
    /* The table as it is now. `out->root` is NULL if there is none; all of it lasts as long as `arena`, which must be
     * released before the query ends. Any thread that may wait can call this one. */
    SKUA_MUST skua_status (*locate_table)(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog, const char *schema,
                                          const char *name, skua_iceberg_source *out);
    /* The metadata that a table would start with, likewise; nobody sees the table before it is committed. `request` is
     * a CreateTableRequest, whose location may be absent. The ids in the result may differ from the request's. */
    SKUA_MUST skua_status (*stage_table)(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog, const char *schema,
                                         const char *name, const skua_json *request, skua_iceberg_source *out);
    /* Changes all the tables or none; a catalog that cannot do that for several refuses by name.
     * - SKUA_CONFLICT: some base is no longer current, or a name to create is taken.
     * - SKUA_OUTCOME_UNKNOWN: looking did not tell, and it may have happened or may yet. Nothing may be deleted.
     * After any failure but the latter, a cancel included, the commit has not happened and never will. */
    SKUA_MUST skua_status (*commit)(skua_ctx *cx, skua_catalog *catalog, const skua_table_commit *commits,
                                    size_t count);
    /* Forgets the table, and deletes none of its data. */
    SKUA_MUST skua_status (*drop_table)(skua_ctx *cx, skua_catalog *catalog, const char *schema, const char *name);
    SKUA_MUST skua_status (*rename_table)(skua_ctx *cx, skua_catalog *catalog, const char *schema, const char *name,
                                          const char *new_schema, const char *new_name);
    /* Fails with SKUA_DUPLICATE_SCHEMA. */
    SKUA_MUST skua_status (*create_namespace)(skua_ctx *cx, skua_catalog *catalog, const char *schema,
                                              skua_properties properties);
    /* Fails with SKUA_DEPENDENT_OBJECTS unless it is empty. */
    SKUA_MUST skua_status (*drop_namespace)(skua_ctx *cx, skua_catalog *catalog, const char *schema);
} skua_catalog_changes;
