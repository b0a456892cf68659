/* catalog/catalog.h: from names to tables.
 * A kind of catalog only lists names and loads a table by its stored name. The rules for the names that users type are
 * here, once: they match without regard to case, an exact match wins, and a miss suggests the nearest name.
 * A catalog is counted by reference. Any threads that may wait can use it at once, each with a context and an arena of
 * its own. Whoever loads a table holds the catalog for as long as the table lasts. */
#pragma once

#include "table/iceberg/iceberg.h"

typedef struct skua_catalog skua_catalog;
typedef SKUA_LIST(const char *) skua_catalog_names;

/* These take names exactly as they are stored, and put their results in `arena`. */
typedef struct skua_catalog_ops {
    /* For those that can be attached: fails unless it can be reached. The others do not need it to have been called. */
    SKUA_MUST skua_status (*connect)(skua_ctx *cx, skua_catalog *catalog);
    /* Both append in any order, and load no table. A nested namespace has dots between its levels. Unless `towards` is
     * NULL, only the children of the namespaces on the way to that typed name are needed. */
    SKUA_MUST skua_status (*list_namespaces)(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog,
                                             const char *towards, skua_catalog_names *out);
    SKUA_MUST skua_status (*list_tables)(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog, const char *schema,
                                         skua_catalog_names *out);
    /* `*out` is NULL if there is no such table. */
    SKUA_MUST skua_status (*load_table)(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog, const char *schema,
                                        const char *name, skua_iceberg_options options, skua_table **out);
    /* Optional, after a table was not found: fails if the name is that of something that cannot be read. */
    SKUA_MUST skua_status (*refuse_other)(skua_ctx *cx, skua_catalog *catalog, const char *schema, const char *name);
    /* Optional, after a name was not found: if the catalog as a whole is missing, says so in the error's hint. */
    void (*hint_if_absent)(skua_ctx *cx, skua_catalog *catalog);
    /* Frees what is not in the catalog's arena. On any thread, and must not wait. */
    void (*close)(skua_catalog *catalog);
    const struct skua_catalog_changes *changes; /* NULL if it can only be read */
} skua_catalog_ops;

/* It lies in its own arena, and only `holders` changes. */
struct skua_catalog {
    const skua_catalog_ops *ops;
    const char *name;           /* in SQL */
    bool is_remote;             /* loading a table waits for the network, so several are best loaded at once */
    const char *read_only_kind; /* without `changes`: what it holds, for the refusal: "Paimon tables" */
    bool has_default_namespace; /* even when nothing is stored under it */
    _Atomic uint32_t holders;
    skua_arena arena;
};

/* The namespace that a connection starts in, and that a catalog's name alone means. */
#define SKUA_DEFAULT_NAMESPACE "default"

/* For kinds of catalog: `size` zeroed bytes that start with a skua_catalog. The caller holds the one reference. */
void *skua_catalog_new(const skua_catalog_ops *ops, const char *name, size_t size);
skua_catalog *skua_catalog_retain(skua_catalog *catalog);
/* Accepts NULL. */
void skua_catalog_release(skua_catalog *catalog);
/* Holds a reference until the arena is released. */
skua_catalog *skua_catalog_keep(skua_arena *arena, skua_catalog *catalog);

/* The catalog in `folder`/catalog.db, in Iceberg's JDBC layout. It touches no file until it is first used, and is empty
 * until the first write makes that file. With `folder_must_exist`, reading it without the folder is an error that
 * names the folder. Copies its arguments. */
skua_catalog *skua_sqlite_catalog_new(const char *name, const char *folder, bool folder_must_exist);

/* For a catalog that has no `changes`. */
SKUA_MUST skua_status skua_catalog_refuse_writing(skua_ctx *cx, const skua_catalog *catalog);

/* Into byte order, and without repeats. */
void skua_catalog_names_sort(skua_catalog_names *names);
/* In byte order. See `list_namespaces` for `towards`. */
SKUA_MUST skua_status skua_catalog_list_namespaces(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog,
                                                   const char *towards, skua_catalog_names *out);
/* The stored spelling of the namespace that a user typed. Fails with SKUA_UNDEFINED_SCHEMA. */
SKUA_MUST skua_status skua_catalog_find_namespace(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog,
                                                  const char *schema, const char **out);
/* The tables of a namespace as it is stored, in byte order. */
SKUA_MUST skua_status skua_catalog_list_tables(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog,
                                               const char *schema, skua_catalog_names *out);
/* The stored spelling of a table that a user typed, or NULL, in a namespace as it is stored. It loads no table. */
SKUA_MUST skua_status skua_catalog_find_table(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog,
                                              const char *schema, const char *name, const char **out);
/* Loads the table that a user named, and sets its `name` to the stored spelling. Unless a table is called so, "t$files"
 * is a metadata table of "t". Fails with SKUA_UNDEFINED_SCHEMA or SKUA_UNDEFINED_TABLE and a hint. Errors carry no
 * place. */
SKUA_MUST skua_status skua_catalog_load_table(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog,
                                              const skua_table_name *typed, skua_table **out);
