/* A folder of tables as a kind of catalog: listing it, and finding its tables. */
#include "base/overlap.h"
#include "base/text.h"
#include "catalog/directory/directory.h"
#include "catalog/metadata_file.h"
#include "catalog/storage.h"
#include "table/iceberg/folder.h"

enum { MOST_READ_TRIES = 20 };

/* NULL if `folder` is, or if no folder can have that name. */
static const char *path_in(skua_arena *arena, const char *folder, const char *name) {
    if (!folder || !skua_is_path_step(name) || strchr(name, '/'))
        return NULL;
    return skua_arena_format(arena, "%s/%s", folder, name);
}

static const char *folder_of(skua_arena *arena, const skua_directory_catalog *self, skua_catalog_names levels) {
    const char *folder = self->root;
    SKUA_EACH(level, levels)
        folder = path_in(arena, folder, *level);
    return folder;
}

/* ---- Listing ---- */

skua_status skua_directory_subfolders(skua_ctx *cx, skua_arena *arena, skua_directory_catalog *self, const char *folder,
                                      skua_catalog_names *out) {
    bool is_root = folder == self->root;
    bool has_default = false;
    skua_objects objects;
    if (skua_store_list(cx, arena, (skua_folder){folder[0] ? folder : "/", self->access}, &objects) != SKUA_OK)
        return cx->error.code == SKUA_UNDEFINED_FILE && !is_root ? SKUA_OK : SKUA_FAILED;
    SKUA_EACH(object, objects) {
        if (object->is_folder && object->name[0] && object->name[0] != '.')
            SKUA_PUSH(arena, out, object->name);
        has_default |= strcmp(object->name, SKUA_DEFAULT_NAMESPACE) == 0;
    }
    if (is_root)
        self->default_folder = has_default ? SKUA_DEFAULT_PRESENT : SKUA_DEFAULT_ABSENT;
    return SKUA_OK;
}

/* What a dropped table has left, or a new one has written so far, is neither. */
typedef enum { NAMESPACE, TABLE, NEITHER } folder_kind;

/* Metadata files are called vN or 0000N-uuid, and asking by prefix passes over most of the manifests beside them. From
 * version 10000 on, no zero leads. */
static skua_status find_kind(skua_ctx *cx, const skua_directory_catalog *self, const char *folder, folder_kind *out) {
    static const char *const prefixes[] = {"v", "0", NULL};
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const char *path = skua_arena_format(&scratch, "%s/metadata", folder);
    skua_objects objects = {0};
    *out = NAMESPACE;
    for (size_t prefix = 0; prefix < SKUA_COUNT_OF(prefixes) && *out != TABLE; prefix++) {
        if (skua_store_list(cx, &scratch, (skua_folder){path, self->access, prefixes[prefix]}, &objects) != SKUA_OK)
            return cx->error.code == SKUA_UNDEFINED_FILE ? SKUA_OK : SKUA_FAILED;
        SKUA_EACH(object, objects) {
            if (!object->is_folder && strstr(object->name, ".metadata.json"))
                *out = TABLE;
            else if (*out != TABLE && skua_text_ends_with(object->name, ".avro"))
                *out = NEITHER;
        }
    }
    if (objects.count == 0 && !self->base.is_remote)
        *out = NEITHER;
    return SKUA_OK;
}

typedef struct survey {
    const skua_directory_catalog *catalog;
    const char *folder;
    skua_catalog_names subfolders;
    folder_kind *kinds;
} survey;

static skua_status survey_one(skua_ctx *cx, skua_arena *arena, void *context, uint32_t index) {
    const survey *self = context;
    const char *folder = skua_arena_format(arena, "%s/%s", self->folder, self->subfolders.items[index]);
    return find_kind(cx, self->catalog, folder, &self->kinds[index]);
}

/* Appends the subfolders of that kind. `folder` may be NULL. */
static skua_status list_folder(skua_ctx *cx, skua_arena *arena, skua_directory_catalog *self, const char *folder,
                               folder_kind wanted, skua_catalog_names *out) {
    survey found = {self, folder};
    if (folder)
        SKUA_TRY(skua_directory_subfolders(cx, arena, self, folder, &found.subfolders));
    found.kinds = SKUA_NEW_ARRAY(arena, folder_kind, found.subfolders.count);
    SKUA_TRY(skua_overlap(cx, arena, found.subfolders.count, SKUA_LISTINGS_AT_ONCE, survey_one, &found));
    for (uint32_t index = 0; index < found.subfolders.count; index++)
        if (found.kinds[index] == wanted)
            SKUA_PUSH(arena, out, found.subfolders.items[index]);
    return SKUA_OK;
}

static skua_status list_children(skua_ctx *cx, skua_arena *arena, skua_catalog *base, skua_catalog_names parent,
                                 skua_catalog_names *out) {
    return list_folder(cx, arena, skua_as_directory(base), folder_of(arena, skua_as_directory(base), parent), NAMESPACE,
                       out);
}

static skua_status list_namespaces(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *towards,
                                   skua_catalog_names *out) {
    return skua_namespace_tree_list(cx, arena, base, &skua_as_directory(base)->tree, list_children, towards, out);
}

static const char *folder_of_namespace(skua_arena *arena, skua_directory_catalog *self, const char *schema) {
    if (strcmp(schema, SKUA_DEFAULT_NAMESPACE) == 0 && self->base.is_remote &&
        self->default_folder == SKUA_DEFAULT_ABSENT)
        return NULL;
    return folder_of(arena, self, skua_namespace_tree_levels(arena, &self->tree, schema));
}

static skua_status list_tables(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema,
                               skua_catalog_names *out) {
    skua_directory_catalog *self = skua_as_directory(base);
    if (strcmp(schema, SKUA_DEFAULT_NAMESPACE) == 0)
        SKUA_TRY(list_folder(cx, arena, self, self->root, TABLE, out));
    return list_folder(cx, arena, self, folder_of_namespace(arena, self, schema), TABLE, out);
}

/* ---- The rest ---- */

/* A table in the folder "default" hides one in the root. */
skua_status skua_directory_find(skua_ctx *cx, skua_arena *arena, skua_directory_catalog *self, const char *schema,
                                const char *name, skua_iceberg_source *out) {
    bool is_default = strcmp(schema, SKUA_DEFAULT_NAMESPACE) == 0;
    if (is_default && self->base.is_remote && self->default_folder == SKUA_DEFAULT_NOT_LISTED)
        SKUA_TRY(skua_directory_subfolders(cx, arena, self, self->root, &(skua_catalog_names){0}));
    const char *homes[] = {folder_of_namespace(arena, self, schema), is_default ? self->root : NULL};
    for (size_t index = 0; index < SKUA_COUNT_OF(homes); index++) {
        const char *folder = path_in(arena, homes[index], name);
        if (folder && skua_iceberg_find_current(cx, arena, folder, self->access, out) == SKUA_OK)
            return SKUA_OK;
        if (folder && cx->error.code != SKUA_UNDEFINED_FILE)
            return SKUA_FAILED;
    }
    *out = (skua_iceberg_source){0};
    return SKUA_OK;
}

/* Later commits may delete the file before it is read. */
static skua_status find_and_read(skua_ctx *cx, skua_arena *arena, skua_arena *root_arena, skua_catalog *base,
                                 const char *schema, const char *name, skua_iceberg_source *out) {
    for (int tries = 1;; tries++) {
        SKUA_TRY(skua_directory_find(cx, arena, skua_as_directory(base), schema, name, out));
        if (!out->file.path || skua_metadata_file_read(cx, root_arena, out) == SKUA_OK)
            return SKUA_OK;
        if (cx->error.code != SKUA_UNDEFINED_FILE || tries == MOST_READ_TRIES)
            return SKUA_FAILED;
    }
}

skua_status skua_directory_locate_table(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema,
                                        const char *name, skua_iceberg_source *out) {
    return find_and_read(cx, arena, arena, base, schema, name, out);
}

static skua_status load_table(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema, const char *name,
                              skua_iceberg_options options, skua_table **out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_iceberg_source source;
    *out = NULL;
    SKUA_TRY(find_and_read(cx, arena, &scratch, base, schema, name, &source));
    return source.root ? skua_iceberg_open(cx, arena, source, options, out) : SKUA_OK;
}

/* A table's own folder would pass for a catalog of the namespaces "data" and "metadata". */
static skua_status reach(skua_ctx *cx, skua_catalog *base) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_directory_catalog *self = skua_as_directory(base);
    skua_catalog_names subfolders = {0};
    folder_kind kind = NAMESPACE;
    SKUA_TRY(skua_directory_subfolders(cx, &scratch, self, self->root, &subfolders));
    SKUA_EACH(name, subfolders)
        if (strcmp(*name, "metadata") == 0)
            SKUA_TRY(find_kind(cx, self, self->root, &kind));
    if (kind != TABLE)
        return SKUA_OK;
    skua_error_set(cx, SKUA_WRONG_OBJECT_TYPE, (skua_span){0}, "folder \"%s\" is one table, and no catalog",
                   self->root);
    skua_error_hint(cx, "Attach the folder above it, or read it with iceberg_scan.");
    return SKUA_FAILED;
}

static void close_catalog(skua_catalog *base) {
    skua_access_release(skua_as_directory(base)->access);
    skua_namespace_tree_release(&skua_as_directory(base)->tree);
}

skua_catalog *skua_directory_catalog_new(const char *name, const char *folder, skua_properties properties) {
    static const skua_catalog_changes changes = {.locate_table = skua_directory_locate_table,
                                                 .stage_table = skua_directory_stage_table,
                                                 .commit = skua_directory_commit,
                                                 .drop_table = skua_directory_drop_table,
                                                 .rename_table = skua_directory_rename_table,
                                                 .create_namespace = skua_directory_create_namespace,
                                                 .drop_namespace = skua_directory_drop_namespace};
    static const skua_catalog_ops ops = {.connect = reach,
                                         .list_namespaces = list_namespaces,
                                         .list_tables = list_tables,
                                         .load_table = load_table,
                                         .close = close_catalog,
                                         .changes = &changes};
    skua_directory_catalog *self = skua_catalog_new(&ops, name, sizeof *self);
    self->base.is_remote = !skua_local_path(folder);
    self->base.has_default_namespace = true;
    self->root = skua_arena_text(&self->base.arena, folder, strlen(folder) - skua_text_ends_with(folder, "/"));
    self->access = skua_storage_access(properties);
    return &self->base;
}
