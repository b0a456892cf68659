/* The warehouse's catalog.db as a kind of catalog. */
#include "catalog/metadata_file.h"
#include "catalog/sqlite/database.h"

static skua_status list_namespaces(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *towards,
                                   skua_catalog_names *out) {
    return skua_sqlite_ask(cx, arena, skua_as_sqlite(base),
                           "SELECT table_namespace FROM iceberg_tables WHERE catalog_name = ?1 "
                           "UNION SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = ?1",
                           NULL, out);
}

static skua_status list_tables(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema,
                               skua_catalog_names *out) {
    return skua_sqlite_ask(cx, arena, skua_as_sqlite(base),
                           "SELECT table_name, * FROM iceberg_tables WHERE catalog_name = ?1 AND table_namespace = ?2",
                           SKUA_SQLITE_VALUES(schema), out);
}

/* Later commits may delete the file before it is read. The pointer has then moved on. */
static skua_status find_table(skua_ctx *cx, skua_arena *arena, skua_arena *root_arena, skua_catalog *base,
                              const char *schema, const char *name, skua_iceberg_source *out) {
    const char *missing = NULL;
    for (;;) {
        *out = (skua_iceberg_source){0};
        SKUA_TRY(skua_sqlite_pointer(cx, arena, skua_as_sqlite(base), schema, name, &out->file.path));
        if (!out->file.path || skua_metadata_file_read(cx, root_arena, out) == SKUA_OK)
            return SKUA_OK;
        if (cx->error.code != SKUA_UNDEFINED_FILE || (missing && strcmp(missing, out->file.path) == 0))
            return SKUA_FAILED;
        missing = out->file.path;
    }
}

static skua_status locate_table(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema,
                                const char *name, skua_iceberg_source *out) {
    return find_table(cx, arena, arena, base, schema, name, out);
}

static skua_status load_table(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema, const char *name,
                              skua_iceberg_options options, skua_table **out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_iceberg_source source;
    *out = NULL;
    SKUA_TRY(find_table(cx, arena, &scratch, base, schema, name, &source));
    return source.root ? skua_iceberg_open(cx, arena, source, options, out) : SKUA_OK;
}

static void hint_if_absent(skua_ctx *cx, skua_catalog *base) {
    skua_sqlite_catalog *catalog = skua_as_sqlite(base);
    SKUA_SCOPED(skua_guard) guard = skua_lock(&catalog->mutex);
    if (!catalog->db && catalog->folder_must_exist)
        skua_error_hint(cx, "The warehouse has no tables, because \"%s/catalog.db\" does not exist.", catalog->folder);
}

static void close_catalog(skua_catalog *base) {
    skua_sqlite_disconnect(skua_as_sqlite(base));
}

skua_catalog *skua_sqlite_catalog_new(const char *name, const char *folder, bool folder_must_exist) {
    static const skua_catalog_changes changes = {.locate_table = locate_table,
                                                 .stage_table = skua_sqlite_stage_table,
                                                 .commit = skua_sqlite_commit,
                                                 .drop_table = skua_sqlite_drop_table,
                                                 .rename_table = skua_sqlite_rename_table,
                                                 .create_namespace = skua_sqlite_create_namespace,
                                                 .drop_namespace = skua_sqlite_drop_namespace};
    static const skua_catalog_ops ops = {.list_namespaces = list_namespaces,
                                         .list_tables = list_tables,
                                         .load_table = load_table,
                                         .hint_if_absent = hint_if_absent,
                                         .close = close_catalog,
                                         .changes = &changes};
    skua_sqlite_catalog *catalog = skua_catalog_new(&ops, name, sizeof *catalog);
    catalog->base.has_default_namespace = true;
    catalog->folder = skua_arena_text(&catalog->base.arena, folder, strlen(folder));
    catalog->folder_must_exist = folder_must_exist;
    return &catalog->base;
}
