/* sqlite/database.h: the inside of the SQLite catalog, private to this folder.
 * The layout is Iceberg's for JDBC: `iceberg_tables` points each name at a metadata file, and
 * `iceberg_namespace_properties` holds the namespaces that may have no table. Its second version adds the column
 * `iceberg_type`, which tells views from tables.
 * A statement may use ?1 for the stored catalog name, and ?2 and on for its `values`. */
#pragma once

#include <sqlite3.h>

#include "base/system.h"
#include "catalog/changes.h"

typedef struct skua_sqlite_catalog {
    skua_catalog base;
    const char *folder;
    bool folder_must_exist;
    skua_mutex mutex;  /* guards the rest */
    sqlite3 *db;       /* NULL until first used, and while the file does not exist */
    char *stored_name; /* the `catalog_name` of our rows; NULL while there are none */
    skua_ctx *cx;      /* of the call in progress, so that a wait for a lock can be cancelled */
    bool is_writing;
    int64_t waiting_since_ns;
} skua_sqlite_catalog;

SKUA_INLINE skua_sqlite_catalog *skua_as_sqlite(skua_catalog *base) {
    return SKUA_CONTAINER(base, skua_sqlite_catalog, base);
}

#define SKUA_SQLITE_VALUES(...) ((const char *const[]){__VA_ARGS__})
#define SKUA_SQLITE_THE_TABLE " WHERE catalog_name = ?1 AND table_namespace = ?2 AND table_name = ?3"

/* Appends the first column of each row that is not a view; a NULL becomes the empty string. A catalog that does not
 * exist yet has no rows. */
SKUA_MUST skua_status skua_sqlite_ask(skua_ctx *cx, skua_arena *arena, skua_sqlite_catalog *catalog, const char *sql,
                                      const char *const *values, skua_catalog_names *out);
/* `*out` is NULL if there is no such table. */
SKUA_MUST skua_status skua_sqlite_pointer(skua_ctx *cx, skua_arena *arena, skua_sqlite_catalog *catalog,
                                          const char *schema, const char *name, const char **out);
void skua_sqlite_disconnect(skua_sqlite_catalog *catalog);

/* A transaction that writes. It has the catalog to itself until it is released, which rolls back what is not committed.
 */
typedef struct skua_sqlite_write {
    skua_sqlite_catalog *catalog;
    skua_guard guard;
    skua_arena arena;
} skua_sqlite_write;

/* Makes the folder, the file and its tables if need be. */
SKUA_MUST skua_status skua_sqlite_write_begin(skua_ctx *cx, skua_sqlite_catalog *catalog, skua_sqlite_write *out);
/* `*found` is whether it gave or changed a row; it may be NULL. */
SKUA_MUST skua_status skua_sqlite_write_run(skua_sqlite_write *write, const char *sql, const char *const *values,
                                            bool *found);
/* It may fail with SKUA_OUTCOME_UNKNOWN. */
SKUA_MUST skua_status skua_sqlite_write_commit(skua_sqlite_write *write);
void skua_sqlite_write_release(skua_sqlite_write *write);

/* names.c */

/* Points a free name at its first metadata file. */
SKUA_MUST skua_status skua_sqlite_add_table(skua_sqlite_write *write, const char *schema, const char *name,
                                            const char *path);
SKUA_MUST skua_status skua_sqlite_drop_table(skua_ctx *cx, skua_catalog *base, const char *schema, const char *name);
SKUA_MUST skua_status skua_sqlite_rename_table(skua_ctx *cx, skua_catalog *base, const char *schema, const char *name,
                                               const char *new_schema, const char *new_name);
SKUA_MUST skua_status skua_sqlite_create_namespace(skua_ctx *cx, skua_catalog *base, const char *schema,
                                                   skua_properties properties);
SKUA_MUST skua_status skua_sqlite_drop_namespace(skua_ctx *cx, skua_catalog *base, const char *schema);

/* commit.c */

SKUA_MUST skua_status skua_sqlite_stage_table(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema,
                                              const char *name, const skua_json *request, skua_iceberg_source *out);
SKUA_MUST skua_status skua_sqlite_commit(skua_ctx *cx, skua_catalog *base, const skua_table_commit *commits,
                                         size_t count);
