#include "catalog/sqlite/database.h"

#include <errno.h>

#include "io/local_path.h"

enum { READ_PATIENCE_MS = 10000, WRITE_PATIENCE_MS = 60000, FIRST_PAUSE_US = 500, LONGEST_PAUSE_US = 8000 };

static const char CREATE_TABLES[] =
    "CREATE TABLE IF NOT EXISTS iceberg_tables (catalog_name VARCHAR(255) NOT NULL, "
    "table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL, metadata_location VARCHAR(1000), "
    "previous_metadata_location VARCHAR(1000), iceberg_type VARCHAR(5), "
    "PRIMARY KEY (catalog_name, table_namespace, table_name));"
    "CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (catalog_name VARCHAR(255) NOT NULL, "
    "namespace VARCHAR(255) NOT NULL, property_key VARCHAR(255) NOT NULL, property_value VARCHAR(1000), "
    "PRIMARY KEY (catalog_name, namespace, property_key))";

typedef struct statement {
    sqlite3_stmt *handle;
} statement;

static void statement_release(statement *rows) {
    sqlite3_finalize(rows->handle);
}

void skua_sqlite_disconnect(skua_sqlite_catalog *catalog) {
    sqlite3_close(catalog->db);
    skua_heap_free(catalog->stored_name);
    catalog->db = NULL;
    catalog->stored_name = NULL;
}

static skua_status fail_sqlite(skua_ctx *cx, skua_sqlite_catalog *catalog) {
    SKUA_TRY(skua_poll(cx));
    int code = sqlite3_errcode(catalog->db);
    bool is_damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
    bool is_denied = catalog->is_writing && (code == SQLITE_READONLY || sqlite3_system_errno(catalog->db) == EACCES);
    skua_error_code kind = is_damaged            ? SKUA_DATA_CORRUPTED
                           : is_denied           ? SKUA_PERMISSION_DENIED
                           : code == SQLITE_FULL ? SKUA_DISK_FULL
                                                 : SKUA_IO_ERROR;
    return skua_fail(cx, kind, "cannot %s the catalog \"%s/catalog.db\": %s", catalog->is_writing ? "write" : "read",
                     catalog->folder, sqlite3_errmsg(catalog->db));
}

/* The pauses are random, so that those who wait together do not keep colliding. */
static int wait_for_lock(void *context, int attempts) {
    skua_sqlite_catalog *catalog = context;
    int64_t now_ns = skua_clock_monotonic_ns();
    if (attempts == 0)
        catalog->waiting_since_ns = now_ns;
    if ((now_ns - catalog->waiting_since_ns) / 1000000 >=
            (catalog->is_writing ? WRITE_PATIENCE_MS : READ_PATIENCE_MS) ||
        skua_poll(catalog->cx) != SKUA_OK)
        return 0;
    uint64_t span_us = (uint64_t)SKUA_MIN((int64_t)FIRST_PAUSE_US * (attempts + 1), LONGEST_PAUSE_US);
    skua_sleep_us((int64_t)(span_us / 2 + skua_random_seed() % span_us));
    return 1;
}

/* ---- Statements ---- */

static skua_status start(skua_ctx *cx, skua_sqlite_catalog *catalog, const char *sql, const char *const *values,
                         statement *rows) {
    if (sqlite3_prepare_v2(catalog->db, sql, -1, &rows->handle, NULL) != SQLITE_OK)
        return fail_sqlite(cx, catalog);
    const char *stored_name = catalog->stored_name ? catalog->stored_name : "default";
    for (int i = 0; i < sqlite3_bind_parameter_count(rows->handle) && (i == 0 || values); i++)
        if (sqlite3_bind_text(rows->handle, i + 1, i ? values[i - 1] : stored_name, -1, SQLITE_STATIC) != SQLITE_OK)
            return fail_sqlite(cx, catalog);
    return SKUA_OK;
}

/* Selecting every column lets one statement serve both versions of the layout. */
static bool is_view(const statement *rows) {
    for (int i = sqlite3_column_count(rows->handle) - 1; i > 0; i--) {
        const char *column = sqlite3_column_name(rows->handle, i);
        if (column && sqlite3_stricmp(column, "iceberg_type") == 0) {
            const char *type = (const char *)sqlite3_column_text(rows->handle, i);
            return type && strcmp(type, "TABLE") != 0;
        }
    }
    return false;
}

static skua_status select_texts(skua_ctx *cx, skua_arena *arena, skua_sqlite_catalog *catalog, const char *sql,
                                const char *const *values, skua_catalog_names *out) {
    SKUA_SCOPED(statement) rows = {0};
    SKUA_TRY(start(cx, catalog, sql, values, &rows));
    for (;;) {
        int code = sqlite3_step(rows.handle);
        if (code != SQLITE_ROW)
            return code == SQLITE_DONE ? SKUA_OK : fail_sqlite(cx, catalog);
        SKUA_TRY(skua_poll(cx));
        const char *text = (const char *)sqlite3_column_text(rows.handle, 0);
        if (!is_view(&rows))
            SKUA_PUSH(arena, out, text ? skua_arena_text(arena, text, strlen(text)) : "");
    }
}

static skua_status run_script(skua_ctx *cx, skua_sqlite_catalog *catalog, const char *sql) {
    return sqlite3_exec(catalog->db, sql, NULL, NULL, NULL) == SQLITE_OK ? SKUA_OK : fail_sqlite(cx, catalog);
}

/* ---- Connecting ---- */

static skua_status check_folder(skua_ctx *cx, skua_arena *arena, const skua_sqlite_catalog *catalog) {
    skua_objects unused = {0};
    if (!catalog->folder_must_exist || cx->query->may_make_warehouse ||
        skua_store_list(cx, arena, (skua_folder){catalog->folder}, &unused) == SKUA_OK)
        return SKUA_OK;
    if (cx->error.code != SKUA_UNDEFINED_FILE)
        return SKUA_FAILED;
    return skua_fail(cx, SKUA_UNDEFINED_FILE, "warehouse folder \"%s\" does not exist", catalog->folder);
}

/* For a reader, it leaves `db` NULL if there is no such file. A reader too opens it for writing where it may, to roll
 * back what a killed writer left. */
static skua_status open_database(skua_ctx *cx, skua_arena *arena, skua_sqlite_catalog *catalog) {
    const char *folder = skua_local_path(catalog->folder);
    if (!folder)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "warehouse \"%s\" is not a local folder", catalog->folder);
    if (catalog->is_writing && folder[0])
        SKUA_TRY(skua_folder_make(cx, folder));
    const char *path = skua_arena_format(arena, "%s%s/catalog.db", folder[0] == '/' ? "" : "./", folder);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (catalog->is_writing ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(path, &catalog->db, flags, NULL) == SQLITE_OK) {
        sqlite3_busy_handler(catalog->db, wait_for_lock, catalog);
        return SKUA_OK;
    }
    bool is_absent = !catalog->is_writing && catalog->db && sqlite3_system_errno(catalog->db) == ENOENT;
    skua_status status = is_absent ? check_folder(cx, arena, catalog) : fail_sqlite(cx, catalog);
    skua_sqlite_disconnect(catalog);
    return status;
}

/* A file has no tables while its first writer is at work, or if that was killed. */
static skua_status is_blank(skua_ctx *cx, skua_arena *arena, skua_sqlite_catalog *catalog, bool *out) {
    skua_catalog_names names = {0};
    SKUA_TRY(select_texts(cx, arena, catalog, "SELECT name FROM sqlite_master LIMIT 1", NULL, &names));
    *out = names.count == 0;
    return SKUA_OK;
}

static skua_status find_stored_name(skua_ctx *cx, skua_arena *arena, skua_sqlite_catalog *catalog) {
    skua_catalog_names names = {0};
    bool has_no_tables;
    SKUA_TRY(is_blank(cx, arena, catalog, &has_no_tables));
    if (has_no_tables)
        return catalog->is_writing ? run_script(cx, catalog, CREATE_TABLES) : SKUA_OK;
    SKUA_TRY(select_texts(cx, arena, catalog,
                          "SELECT catalog_name FROM iceberg_tables "
                          "UNION SELECT catalog_name FROM iceberg_namespace_properties",
                          NULL, &names));
    if (names.count == 0)
        return SKUA_OK;
    const char *chosen = names.count == 1 ? names.items[0] : NULL;
    SKUA_EACH(name, names)
        if (strcmp(*name, "default") == 0)
            chosen = *name;
    if (!chosen)
        return skua_fail(cx, SKUA_NOT_SUPPORTED,
                         "\"%s/catalog.db\" holds several catalogs (\"%s\", \"%s\"%s) and none is called \"default\"",
                         catalog->folder, names.items[0], names.items[1], names.count > 2 ? ", ..." : "");
    catalog->stored_name = skua_heap_new(strlen(chosen) + 1);
    if (!catalog->stored_name)
        return skua_fail(cx, SKUA_OUT_OF_MEMORY, "the system has no memory left");
    memcpy(catalog->stored_name, chosen, strlen(chosen) + 1);
    return SKUA_OK;
}

/* A long-lived connection may see its warehouse deleted and made again. */
static bool was_replaced(sqlite3 *db) {
    int has_moved = 0;
    return sqlite3_file_control(db, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved) == SQLITE_OK && has_moved;
}

static skua_status connect_to(skua_ctx *cx, skua_arena *arena, skua_sqlite_catalog *catalog, bool is_writing) {
    catalog->cx = cx;
    catalog->is_writing = is_writing;
    if (catalog->db && was_replaced(catalog->db))
        skua_sqlite_disconnect(catalog);
    return catalog->db ? SKUA_OK : open_database(cx, arena, catalog);
}

/* ---- Reading ---- */

skua_status skua_sqlite_ask(skua_ctx *cx, skua_arena *arena, skua_sqlite_catalog *catalog, const char *sql,
                            const char *const *values, skua_catalog_names *out) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&catalog->mutex);
    SKUA_TRY(connect_to(cx, arena, catalog, false));
    if (catalog->db && !catalog->stored_name)
        SKUA_TRY(find_stored_name(cx, arena, catalog));
    return catalog->stored_name ? select_texts(cx, arena, catalog, sql, values, out) : SKUA_OK;
}

skua_status skua_sqlite_pointer(skua_ctx *cx, skua_arena *arena, skua_sqlite_catalog *catalog, const char *schema,
                                const char *name, const char **out) {
    skua_catalog_names locations = {0};
    SKUA_TRY(skua_sqlite_ask(cx, arena, catalog,
                             "SELECT metadata_location, * FROM iceberg_tables" SKUA_SQLITE_THE_TABLE,
                             SKUA_SQLITE_VALUES(schema, name), &locations));
    *out = locations.count ? locations.items[0] : NULL;
    if (*out && !**out)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "\"%s/catalog.db\" names no metadata file for table \"%s.%s\"",
                         catalog->folder, schema, name);
    return SKUA_OK;
}

/* ---- Writing ---- */

/* A commit is the removal of the journal, which only EXTRA makes durable. */
skua_status skua_sqlite_write_begin(skua_ctx *cx, skua_sqlite_catalog *catalog, skua_sqlite_write *out) {
    *out = (skua_sqlite_write){catalog, skua_lock(&catalog->mutex), skua_arena_for(cx)};
    SKUA_TRY(connect_to(cx, &out->arena, catalog, true));
    SKUA_TRY(run_script(cx, catalog, "PRAGMA synchronous = EXTRA; BEGIN IMMEDIATE"));
    return catalog->stored_name ? SKUA_OK : find_stored_name(cx, &out->arena, catalog);
}

skua_status skua_sqlite_write_run(skua_sqlite_write *write, const char *sql, const char *const *values, bool *found) {
    skua_sqlite_catalog *catalog = write->catalog;
    skua_catalog_names rows = {0};
    int changes_before = sqlite3_total_changes(catalog->db);
    SKUA_TRY(select_texts(catalog->cx, &write->arena, catalog, sql, values, &rows));
    if (found)
        *found = rows.count > 0 || sqlite3_total_changes(catalog->db) != changes_before;
    return SKUA_OK;
}

skua_status skua_sqlite_write_commit(skua_sqlite_write *write) {
    skua_sqlite_catalog *catalog = write->catalog;
    if (run_script(catalog->cx, catalog, "COMMIT") == SKUA_OK)
        return SKUA_OK;
    int code = sqlite3_errcode(catalog->db);
    if (code != SQLITE_BUSY && code != SQLITE_FULL) /* the failure may have come after the journal was removed */
        catalog->cx->error.code = SKUA_OUTCOME_UNKNOWN;
    return SKUA_FAILED;
}

void skua_sqlite_write_release(skua_sqlite_write *write) {
    skua_sqlite_catalog *catalog = write->catalog;
    if (!catalog)
        return;
    if (catalog->db && !sqlite3_get_autocommit(catalog->db) &&
        sqlite3_exec(catalog->db, "ROLLBACK", NULL, NULL, NULL) != SQLITE_OK)
        skua_sqlite_disconnect(catalog);
    skua_arena_release(&write->arena);
    skua_guard_release(&write->guard);
}
