/* Making and dropping the folders of tables and namespaces. A name is its folder's name, so none can be escaped. */
#include <stdlib.h>

#include "base/text.h"
#include "catalog/directory/directory.h"
#include "catalog/metadata_file.h"
#include "io/local_path.h"
#include "io/upload.h"

static bool is_default(const char *schema) {
    return strcmp(schema, SKUA_DEFAULT_NAMESPACE) == 0;
}

static skua_status step_into(skua_ctx *cx, skua_arena *arena, const char **folder, const char *name) {
    bool is_plain = name[0] && name[0] != '.';
    for (const char *at = name; *at; at++)
        is_plain &= *at != '/' && (uint8_t)*at >= ' ';
    if (!is_plain) {
        skua_error_set(cx, SKUA_INVALID_ARGUMENT, (skua_span){0}, "\"%s\" cannot be the name of a folder", name);
        skua_error_hint(cx,
                        "In a folder of tables, a name has no slash or control character, and no dot at its start.");
        return SKUA_FAILED;
    }
    *folder = skua_arena_format(arena, "%s/%s", *folder, name);
    return SKUA_OK;
}

static skua_status has_subfolder(skua_ctx *cx, skua_directory_catalog *self, const char *folder, const char *name,
                                 bool *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_catalog_names names = {0};
    SKUA_TRY(skua_directory_subfolders(cx, &scratch, self, folder, &names));
    *out = false;
    SKUA_EACH(each, names)
        *out |= strcmp(*each, name) == 0;
    return SKUA_OK;
}

static skua_status list_if_there(skua_ctx *cx, skua_arena *arena, skua_folder folder, skua_objects *out) {
    if (skua_store_list(cx, arena, folder, out) == SKUA_OK)
        return SKUA_OK;
    *out = (skua_objects){0};
    return cx->error.code == SKUA_UNDEFINED_FILE ? SKUA_OK : SKUA_FAILED;
}

/* ---- Namespaces ---- */

static skua_status find_namespace(skua_ctx *cx, skua_arena *arena, skua_directory_catalog *self, const char *schema,
                                  const char **folder, bool *exists) {
    skua_catalog_names levels = skua_namespace_tree_levels(arena, &self->tree, schema);
    const char *parent = *folder = self->root;
    SKUA_EACH(level, levels) {
        parent = *folder;
        SKUA_TRY(step_into(cx, arena, folder, *level));
    }
    return has_subfolder(cx, self, parent, levels.items[levels.count - 1], exists);
}

static skua_status fail_no_namespace(skua_ctx *cx, const char *schema) {
    return skua_fail(cx, SKUA_UNDEFINED_SCHEMA, "schema \"%s\" does not exist", schema);
}

/* On S3, Hadoop marks an empty folder by a key that ends with a slash. */
static skua_file marker_of(skua_arena *arena, const skua_directory_catalog *self, const char *folder) {
    return (skua_file){skua_arena_format(arena, "%s/", folder), self->access};
}

/* A namespace under a table would pass for the table's files, and one called "metadata" makes a table of its parent. */
static skua_status check_levels(skua_ctx *cx, skua_arena *arena, skua_directory_catalog *self, const char *schema) {
    skua_catalog_names levels = skua_namespace_tree_levels(arena, &self->tree, schema);
    const char *folder = self->root;
    SKUA_EACH(level, levels) {
        bool is_table;
        SKUA_TRY(step_into(cx, arena, &folder, *level));
        if (strcmp(*level, "metadata") == 0)
            return skua_fail(cx, SKUA_INVALID_ARGUMENT, "in a folder of tables, no schema can be called \"metadata\"");
        SKUA_TRY(has_subfolder(cx, self, folder, "metadata", &is_table));
        if (is_table)
            return skua_fail(cx, SKUA_DUPLICATE_OBJECT,
                             "folder \"%s\" holds a table, or the files of one that was dropped", folder);
    }
    return SKUA_OK;
}

skua_status skua_directory_create_namespace(skua_ctx *cx, skua_catalog *base, const char *schema,
                                            skua_properties properties) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_directory_catalog *self = skua_as_directory(base);
    const char *folder;
    bool exists;
    if (properties.count > 0)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "a schema's properties are not supported in a folder of tables");
    SKUA_TRY(check_levels(cx, &arena, self, schema));
    SKUA_TRY(find_namespace(cx, &arena, self, schema, &folder, &exists));
    if (exists || is_default(schema))
        return skua_fail(cx, SKUA_DUPLICATE_SCHEMA, "schema \"%s\" already exists", schema);
    if (base->is_remote)
        return skua_store_put(cx, marker_of(&arena, self, folder), SKUA_WRITE_REPLACE, skua_bytes_of(""));
    return skua_folder_make(cx, skua_local_path(folder));
}

skua_status skua_directory_drop_namespace(skua_ctx *cx, skua_catalog *base, const char *schema) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_directory_catalog *self = skua_as_directory(base);
    skua_catalog_names names = {0};
    const char *folder;
    bool exists, is_empty;
    if (is_default(schema))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "dropping the default schema of a folder of tables is not supported");
    SKUA_TRY(find_namespace(cx, &arena, self, schema, &folder, &exists));
    if (!exists)
        return fail_no_namespace(cx, schema);
    const char *inner = skua_arena_format(&arena, "%s.", schema);
    SKUA_TRY(skua_catalog_list_namespaces(cx, &arena, base, inner, &names));
    SKUA_TRY(skua_location_is_unused(cx, folder, self->access, &is_empty));
    SKUA_EACH(name, names)
        is_empty &= !skua_text_starts_with(*name, inner);
    skua_file marker = marker_of(&arena, self, folder);
    if (is_empty && base->is_remote)
        return skua_store_delete(cx, &marker, 1);
    if (is_empty && skua_folder_prune(skua_local_path(folder)))
        return SKUA_OK;
    skua_error_set(cx, SKUA_DEPENDENT_OBJECTS, (skua_span){0}, "schema \"%s\" is not empty", schema);
    skua_error_hint(cx, "The files of a table that was dropped without PURGE count too.");
    return SKUA_FAILED;
}

/* ---- Tables ---- */

/* It may hold what a dropped table has left, and what a rival is writing. */
static skua_status check_free(skua_ctx *cx, skua_arena *arena, const skua_directory_catalog *self, const char *folder) {
    skua_objects objects;
    bool has_metadata = false, has_other = false;
    SKUA_TRY(list_if_there(cx, arena, (skua_folder){folder, self->access}, &objects));
    SKUA_EACH(object, objects) {
        has_metadata |= strcmp(object->name, "metadata") == 0;
        has_other |= strcmp(object->name, "data") != 0;
    }
    if (has_other && !has_metadata)
        return skua_fail(cx, SKUA_DUPLICATE_OBJECT, "folder \"%s\" is a schema, and holds other things", folder);
    return SKUA_OK;
}

skua_status skua_directory_stage_table(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema,
                                       const char *name, const skua_json *request, skua_iceberg_source *out) {
    skua_directory_catalog *self = skua_as_directory(base);
    const char *folder, *asked = skua_json_text(arena, skua_json_get(request, "location"));
    bool exists;
    SKUA_TRY(find_namespace(cx, arena, self, schema, &folder, &exists));
    if (!exists && !is_default(schema))
        return fail_no_namespace(cx, schema);
    if (!exists && is_default(name))
        return skua_fail(cx, SKUA_DUPLICATE_OBJECT, "folder \"%s\" is kept for the default schema", folder);
    folder = exists ? folder : self->root;
    SKUA_TRY(step_into(cx, arena, &folder, name));
    if (strcmp(name, "metadata") == 0)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "in a folder of tables, no table can be called \"metadata\"");
    if (asked && !skua_is_same_folder(cx, asked, folder))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "a location other than \"%s\" is not supported in a folder of tables",
                         folder);
    SKUA_TRY(check_free(cx, arena, self, folder));
    SKUA_TRY(skua_location_recorded(cx, arena, folder, &folder));
    *out = (skua_iceberg_source){.file.access = self->access};
    SKUA_TRY(skua_metadata_stage(cx, arena, request, folder, out));
    /* With it, the folder is not taken for a namespace. */
    return base->is_remote ? SKUA_OK : skua_folder_make(cx, skua_local_path(out->file.path));
}

static int compare_versions(const void *a, const void *b) {
    int64_t first = skua_directory_version(((const skua_file *)a)->path);
    int64_t second = skua_directory_version(((const skua_file *)b)->path);
    return (first > second) - (first < second);
}

/* The newest goes last, so that an interruption leaves the table as it was. `*is_gone` if there were none. */
static skua_status delete_versions(skua_ctx *cx, const skua_directory_catalog *self, const char *folder,
                                   bool *is_gone) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    SKUA_LIST(skua_file) files = {0};
    skua_objects objects;
    SKUA_TRY(list_if_there(cx, &arena, (skua_folder){folder, self->access}, &objects));
    SKUA_EACH(object, objects) /* Hadoop's checksums too */
        if (!object->is_folder && (strstr(object->name, ".metadata.json") || strstr(object->name, SKUA_VERSION_HINT)))
            SKUA_PUSH(&arena, &files, {skua_arena_format(&arena, "%s/%s", folder, object->name), self->access});
    *is_gone = !files.items;
    if (*is_gone)
        return SKUA_OK;
    qsort(files.items, files.count, sizeof *files.items, compare_versions);
    SKUA_TRY(skua_store_delete(cx, files.items, files.count - 1));
    return skua_store_delete(cx, files.items + files.count - 1, 1);
}

skua_status skua_directory_drop_table(skua_ctx *cx, skua_catalog *base, const char *schema, const char *name) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_directory_catalog *self = skua_as_directory(base);
    skua_iceberg_source current;
    SKUA_TRY(skua_directory_find(cx, &arena, self, schema, name, &current));
    const char *path = current.file.path;
    if (!path)
        return skua_fail(cx, SKUA_UNDEFINED_TABLE, "table \"%s\" does not exist", name);
    SKUA_TRY(skua_directory_check_own(cx, name, path));
    char *folder = skua_arena_text(&arena, path, (size_t)(strrchr(path, '/') - path));
    for (bool is_gone = false; !is_gone;) /* a commit may come between the listing and the deletion */
        SKUA_TRY(delete_versions(cx, self, folder, &is_gone));
    *strrchr(folder, '/') = '\0';
    bool is_unused = false;
    if (!base->is_remote && skua_location_is_unused(cx, folder, NULL, &is_unused) == SKUA_OK && is_unused)
        skua_folder_prune(skua_local_path(folder));
    return SKUA_OK;
}

skua_status skua_directory_rename_table(skua_ctx *cx, skua_catalog *base, const char *schema, const char *name,
                                        const char *new_schema, const char *new_name) {
    skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0}, "renaming a table is not supported in a folder of tables");
    skua_error_hint(cx, "Its metadata holds the folder's name. Copy it with CREATE TABLE AS.");
    return SKUA_FAILED;
}
