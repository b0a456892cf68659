/* catalog/catalog.h: from names to tables.
 * A kind of catalog only lists names and loads a table by its stored name. The rules for the names that users type are
 * here, once: they match without regard to case, an exact match wins, and a miss suggests the nearest name.
 * A catalog belongs to one connection and is used by one statement's calling thread at a time. */
#pragma once

#include "table/iceberg/iceberg.h"

typedef struct skua_catalog skua_catalog;
typedef SKUA_LIST(const char *) skua_catalog_names;

/* These take names exactly as they are stored, and put their results in `arena`. */
typedef struct skua_catalog_ops {
    /* Both append in byte order, and load no table. A nested namespace has dots between its levels. */
    SKUA_MUST skua_status (*list_namespaces)(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog,
                                             skua_catalog_names *out);
    SKUA_MUST skua_status (*list_tables)(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog, const char *schema,
                                         skua_catalog_names *out);
    /* `*out` is NULL if there is no such table. */
    SKUA_MUST skua_status (*load_table)(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog, const char *schema,
                                        const char *name, skua_iceberg_options options, skua_table **out);
    /* After a name was not found: if the catalog as a whole is missing, says so in the current error's hint. */
    void (*hint_if_absent)(skua_ctx *cx, const skua_catalog *catalog);
    void (*close)(skua_catalog *catalog);
} skua_catalog_ops;

struct skua_catalog {
    const skua_catalog_ops *ops;
    const char *name; /* in SQL */
};

/* The namespace that a connection starts in. It exists in every catalog, even when nothing is stored under it. */
#define SKUA_DEFAULT_NAMESPACE "default"

/* The catalog in `folder`/catalog.db, in Iceberg's JDBC layout. It touches no file until it is first used, only reads,
 * and is empty while that file does not exist. With `folder_must_exist`, using it without the folder is an error that
 * names the folder. Copies its arguments; NULL if the system has no memory. */
skua_catalog *skua_sqlite_catalog_new(const char *name, const char *folder, bool folder_must_exist);
/* Accepts NULL. */
void skua_catalog_close(skua_catalog *catalog);

/* In byte order, with the default namespace. */
SKUA_MUST skua_status skua_catalog_list_namespaces(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog,
                                                   skua_catalog_names *out);
/* The stored spelling of the namespace that a user typed. Fails with SKUA_UNDEFINED_SCHEMA. */
SKUA_MUST skua_status skua_catalog_find_namespace(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog,
                                                  const char *schema, const char **out);
/* The tables of the namespace that a user typed, in byte order. */
SKUA_MUST skua_status skua_catalog_list_tables(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog,
                                               const char *schema, skua_catalog_names *out);
/* Loads the table that a user named, and sets its `name` to the stored spelling. Unless a table is called so, "t$files"
 * is a metadata table of "t". Fails with SKUA_UNDEFINED_SCHEMA or SKUA_UNDEFINED_TABLE and a hint. Errors carry no
 * place. */
SKUA_MUST skua_status skua_catalog_load_table(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog,
                                              const skua_table_name *typed, skua_table **out);
