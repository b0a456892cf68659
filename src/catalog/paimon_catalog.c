/* A Paimon warehouse as a kind of catalog, which can only be read: a table is the folder DATABASE.db/TABLE. */
#include "base/overlap.h"
#include "base/text.h"
#include "catalog/namespace_tree.h"
#include "catalog/storage.h"
#include "table/paimon/paimon.h"

static const char DATABASE_SUFFIX[] = ".db", BRANCH_PREFIX[] = "branch_";

typedef struct paimon_catalog {
    skua_catalog base;
    const char *root; /* empty for that of the file system */
    skua_access *access;
} paimon_catalog;

static const paimon_catalog *as_paimon(const skua_catalog *base) {
    return SKUA_CONTAINER(base, const paimon_catalog, base);
}

static bool is_folder_name(const char *name) {
    return skua_is_path_step(name) && !strchr(name, '/');
}

/* NULL if no folder can have that name. */
static const char *database_folder(skua_arena *arena, const paimon_catalog *self, const char *schema) {
    return is_folder_name(schema) ? skua_arena_format(arena, "%s/%s%s", self->root, schema, DATABASE_SUFFIX) : NULL;
}

static skua_status list_namespaces(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *towards,
                                   skua_catalog_names *out) {
    const paimon_catalog *self = as_paimon(base);
    skua_objects objects;
    SKUA_TRY(skua_store_list(cx, arena, (skua_folder){self->root[0] ? self->root : "/", self->access}, &objects));
    SKUA_EACH(object, objects)
        if (object->is_folder && object->name[0] != '.' && skua_text_ends_with(object->name, DATABASE_SUFFIX))
            SKUA_PUSH(arena, out, skua_arena_text(arena, object->name, strlen(object->name) - strlen(DATABASE_SUFFIX)));
    return SKUA_OK;
}

typedef struct survey {
    skua_folder database;
    skua_objects objects;
    bool *is_table;
} survey;

static skua_status survey_one(skua_ctx *cx, skua_arena *arena, void *context, uint32_t index) {
    const survey *self = context;
    const skua_object *object = &self->objects.items[index];
    if (!object->is_folder || !object->name[0])
        return SKUA_OK;
    return skua_paimon_is_table(cx, skua_arena_format(arena, "%s/%s", self->database.path, object->name),
                                self->database.access, &self->is_table[index]);
}

static skua_status list_tables(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema,
                               skua_catalog_names *out) {
    survey found = {{database_folder(arena, as_paimon(base), schema), as_paimon(base)->access}};
    if (!found.database.path)
        return SKUA_OK;
    if (skua_store_list(cx, arena, found.database, &found.objects) != SKUA_OK)
        return cx->error.code == SKUA_UNDEFINED_FILE ? SKUA_OK : SKUA_FAILED;
    found.is_table = SKUA_NEW_ARRAY(arena, bool, found.objects.count);
    SKUA_TRY(skua_overlap(cx, arena, found.objects.count, SKUA_LISTINGS_AT_ONCE, survey_one, &found));
    for (uint32_t index = 0; index < found.objects.count; index++)
        if (found.is_table[index])
            SKUA_PUSH(arena, out, found.objects.items[index].name);
    return SKUA_OK;
}

/* Paimon allows no dollar sign in a table's name. After one come "branch_NAME", a metadata table, or both. */
static void take_suffixes(skua_arena *arena, const char *suffixes, skua_paimon_source *out) {
    if (suffixes && skua_text_starts_with(suffixes, BRANCH_PREFIX)) {
        const char *name = suffixes + strlen(BRANCH_PREFIX), *end = strchr(name, '$');
        out->branch = skua_arena_text(arena, name, end ? (size_t)(end - name) : strlen(name));
        suffixes = end ? end + 1 : NULL;
    }
    out->metadata_table = suffixes;
}

static skua_status load_table(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema, const char *name,
                              skua_iceberg_options options, skua_table **out) {
    const char *dollar = strchr(name, '$'), *database = database_folder(arena, as_paimon(base), schema);
    const char *table = dollar ? skua_arena_text(arena, name, (size_t)(dollar - name)) : name;
    *out = NULL;
    if (!database || !is_folder_name(table))
        return SKUA_OK;
    skua_paimon_source source = {skua_arena_format(arena, "%s/%s", database, table), as_paimon(base)->access,
                                 .point = options.point};
    take_suffixes(arena, dollar ? dollar + 1 : options.metadata_table, &source);
    return skua_paimon_open(cx, arena, &source, out);
}

/* A table's own folder, or a database's, would pass for an empty warehouse. */
static skua_status reach(skua_ctx *cx, skua_catalog *base) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const paimon_catalog *self = as_paimon(base);
    skua_catalog_names databases = {0};
    bool is_table = false;
    SKUA_TRY(list_namespaces(cx, &scratch, base, NULL, &databases));
    if (databases.count == 0)
        SKUA_TRY(skua_paimon_is_table(cx, self->root, self->access, &is_table));
    if (!is_table && (databases.count > 0 || !skua_text_ends_with(self->root, DATABASE_SUFFIX)))
        return SKUA_OK;
    skua_error_set(cx, SKUA_WRONG_OBJECT_TYPE, (skua_span){0}, "folder \"%s\" is one %s, and no warehouse", self->root,
                   is_table ? "table" : "database");
    skua_error_hint(cx, "Attach the folder that holds the *.db folders, or read one table with paimon_scan.");
    return SKUA_FAILED;
}

static void close_catalog(skua_catalog *base) {
    skua_access_release(as_paimon(base)->access);
}

skua_catalog *skua_paimon_catalog_new(const char *name, const char *folder, skua_properties properties) {
    static const skua_catalog_ops ops = {.connect = reach,
                                         .list_namespaces = list_namespaces,
                                         .list_tables = list_tables,
                                         .load_table = load_table,
                                         .close = close_catalog};
    paimon_catalog *self = skua_catalog_new(&ops, name, sizeof *self);
    self->base.is_remote = !skua_local_path(folder);
    self->base.read_only_kind = "Paimon tables";
    self->base.has_default_namespace = true;
    self->root = skua_arena_text(&self->base.arena, folder, strlen(folder) - skua_text_ends_with(folder, "/"));
    self->access = skua_storage_access(properties);
    return &self->base;
}
