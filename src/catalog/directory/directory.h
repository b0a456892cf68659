/* directory/directory.h: the inside of a folder of tables, private to this folder.
 * The layout is that of Iceberg's Hadoop catalog: a table is a folder with metadata files under "metadata", and every
 * other folder is a namespace. The tables that lie in the root itself are in the default namespace. */
#pragma once

#include "catalog/changes.h"
#include "catalog/namespace_tree.h"

typedef struct skua_directory_catalog {
    skua_catalog base;
    const char *root;    /* without a closing slash */
    skua_access *access; /* may be NULL */
    skua_namespace_tree tree;
    /* As of the last listing of the root. It spares remote tables in the root a search of a folder that is not there.
     */
    _Atomic enum { SKUA_DEFAULT_NOT_LISTED, SKUA_DEFAULT_ABSENT, SKUA_DEFAULT_PRESENT } default_folder;
} skua_directory_catalog;

SKUA_INLINE skua_directory_catalog *skua_as_directory(skua_catalog *base) {
    return SKUA_CONTAINER(base, skua_directory_catalog, base);
}

#define SKUA_VERSION_HINT "version-hint.text"

/* directory_catalog.c */

/* Appends those that are not hidden. A folder that is missing has none, unless it is the root. */
SKUA_MUST skua_status skua_directory_subfolders(skua_ctx *cx, skua_arena *arena, skua_directory_catalog *self,
                                                const char *folder, skua_catalog_names *out);
/* The current metadata file, without its root. Its path is NULL if there is no such table. */
SKUA_MUST skua_status skua_directory_find(skua_ctx *cx, skua_arena *arena, skua_directory_catalog *self,
                                          const char *schema, const char *name, skua_iceberg_source *out);
SKUA_MUST skua_status skua_directory_locate_table(skua_ctx *cx, skua_arena *arena, skua_catalog *base,
                                                  const char *schema, const char *name, skua_iceberg_source *out);

/* commit.c */

/* N, for a file that is called vN and a suffix; else -1. */
int64_t skua_directory_version(const char *path);
/* Refuses a table whose current file is not called so. */
SKUA_MUST skua_status skua_directory_check_own(skua_ctx *cx, const char *name, const char *path);
/* Whether two spellings mean one folder. */
bool skua_is_same_folder(skua_ctx *cx, const char *a, const char *b);
SKUA_MUST skua_status skua_directory_commit(skua_ctx *cx, skua_catalog *base, const skua_table_commit *commits,
                                            size_t count);

/* names.c */

SKUA_MUST skua_status skua_directory_stage_table(skua_ctx *cx, skua_arena *arena, skua_catalog *base,
                                                 const char *schema, const char *name, const skua_json *request,
                                                 skua_iceberg_source *out);
SKUA_MUST skua_status skua_directory_drop_table(skua_ctx *cx, skua_catalog *base, const char *schema, const char *name);
SKUA_MUST skua_status skua_directory_rename_table(skua_ctx *cx, skua_catalog *base, const char *schema,
                                                  const char *name, const char *new_schema, const char *new_name);
SKUA_MUST skua_status skua_directory_create_namespace(skua_ctx *cx, skua_catalog *base, const char *schema,
                                                      skua_properties properties);
SKUA_MUST skua_status skua_directory_drop_namespace(skua_ctx *cx, skua_catalog *base, const char *schema);
