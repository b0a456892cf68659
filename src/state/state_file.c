#include "state/state_file.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdlib.h>

#include "io/private_file.h"
#include "io/store.h"

enum { APPLICATION_ID = 0x536B7561 /* "Skua" */, LOCK_WAIT_MS = 10000, GLANCE_WAIT_MS = 20, LOCK_STEP_MS = 2 };

static const char FILE_NAME[] = "skua.db";

/* Entry N takes a file from format version N to N + 1, and an empty file has version 0. A released entry never changes;
 * a new format is a new entry. */
static const char *const MIGRATIONS[] = {
    "CREATE TABLE attachments (name TEXT NOT NULL COLLATE NOCASE PRIMARY KEY, location TEXT NOT NULL, "
    "options TEXT NOT NULL)",

    "CREATE TABLE functions (name TEXT NOT NULL PRIMARY KEY, parameters TEXT NOT NULL, body TEXT NOT NULL, "
    "catalog TEXT NOT NULL, schema TEXT NOT NULL);"
    "CREATE TABLE statistics (table_id TEXT NOT NULL, field_id INTEGER NOT NULL, row_count INTEGER NOT NULL, "
    "null_count INTEGER NOT NULL, distinct_count INTEGER NOT NULL, PRIMARY KEY (table_id, field_id))",

    "CREATE TABLE views (schema TEXT NOT NULL, name TEXT NOT NULL COLLATE NOCASE, columns TEXT NOT NULL, "
    "query TEXT NOT NULL, home_catalog TEXT NOT NULL, home_schema TEXT NOT NULL, PRIMARY KEY (schema, name))",
};

enum { FORMAT_VERSION = SKUA_COUNT_OF(MIGRATIONS) };

static skua_status fail_sqlite(skua_state *state) {
    SKUA_TRY(skua_poll(state->cx));
    int code = sqlite3_errcode(state->db);
    int number = code == SQLITE_CANTOPEN ? sqlite3_system_errno(state->db) : 0;
    skua_error_code kind = code == SQLITE_READONLY || number == EACCES ? SKUA_PERMISSION_DENIED
                           : code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR
                               ? SKUA_DATA_CORRUPTED
                               : SKUA_IO_ERROR;
    char text[128];
    return skua_fail(state->cx, kind, "cannot use \"%s\": %s", state->path,
                     number ? strerror_r(number, text, sizeof text) : sqlite3_errmsg(state->db));
}

static int keep_waiting(void *state, int attempts) {
    skua_sleep_us(LOCK_STEP_MS * INT64_C(1000));
    return attempts < LOCK_WAIT_MS / LOCK_STEP_MS && skua_poll(((skua_state *)state)->cx) == SKUA_OK;
}

static skua_status run_script(skua_state *state, const char *sql) {
    return sqlite3_exec(state->db, sql, NULL, NULL, NULL) == SQLITE_OK ? SKUA_OK : fail_sqlite(state);
}

static skua_status collect_rows(skua_state *state, skua_arena *arena, sqlite3_stmt *handle, const char *const *values,
                                skua_state_rows *out) {
    for (int index = 0; index < sqlite3_bind_parameter_count(handle); index++)
        if (sqlite3_bind_text(handle, index + 1, values[index], -1, SQLITE_STATIC) != SQLITE_OK)
            return fail_sqlite(state);
    int code;
    while ((code = sqlite3_step(handle)) == SQLITE_ROW && out) {
        SKUA_TRY(skua_poll(state->cx));
        const char **row = SKUA_NEW_ARRAY(arena, const char *, sqlite3_column_count(handle));
        for (int column = 0; column < sqlite3_column_count(handle); column++) {
            const char *text = (const char *)sqlite3_column_text(handle, column);
            row[column] = text ? skua_arena_text(arena, text, strlen(text)) : "";
        }
        SKUA_PUSH(arena, out, row);
    }
    return code == SQLITE_DONE || code == SQLITE_ROW ? SKUA_OK : fail_sqlite(state);
}

skua_status skua_state_run(skua_state *state, skua_arena *arena, const char *sql, const char *const *values,
                           skua_state_rows *out) {
    sqlite3_stmt *handle = NULL;
    if (!state->db)
        return SKUA_OK;
    if (sqlite3_prepare_v2(state->db, sql, -1, &handle, NULL) != SQLITE_OK)
        return fail_sqlite(state);
    skua_status status = collect_rows(state, arena, handle, values, out);
    sqlite3_finalize(handle);
    return status;
}

/* ---- The format version ---- */

static skua_status read_number(skua_state *state, skua_arena *arena, const char *sql, long *out) {
    skua_state_rows rows = {0};
    SKUA_TRY(skua_state_run(state, arena, sql, (const char *[]){NULL}, &rows));
    *out = rows.count ? strtol(rows.items[0][0], NULL, 10) : 0;
    return SKUA_OK;
}

static skua_status read_version(skua_state *state, skua_arena *arena, long *version) {
    long id;
    long changes;
    SKUA_TRY(read_number(state, arena, "PRAGMA application_id", &id));
    SKUA_TRY(read_number(state, arena, "PRAGMA user_version", version));
    SKUA_TRY(read_number(state, arena, "PRAGMA schema_version", &changes));
    bool is_empty = id == 0 && *version == 0 && changes == 0;
    if (!is_empty && (id != APPLICATION_ID || *version < 1))
        return skua_fail(state->cx, SKUA_DATA_CORRUPTED, "\"%s\" is another program's database", state->path);
    if (*version <= FORMAT_VERSION)
        return SKUA_OK;
    skua_error_set(state->cx, SKUA_NOT_SUPPORTED, (skua_span){0},
                   "\"%s\" has format version %ld, and this Skua knows versions up to %d", state->path, *version,
                   FORMAT_VERSION);
    skua_error_hint(state->cx, "A newer Skua wrote it; use that one. The file was not changed.");
    return SKUA_FAILED;
}

/* In a transaction of its own, which looks again because another process may have been first. */
static skua_status migrate(skua_state *state, skua_arena *arena) {
    long version;
    SKUA_TRY(run_script(state, "BEGIN IMMEDIATE"));
    SKUA_TRY(read_version(state, arena, &version));
    for (; version < FORMAT_VERSION; version++)
        SKUA_TRY(run_script(state, MIGRATIONS[version]));
    return run_script(state, skua_arena_format(arena, "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                                               APPLICATION_ID, FORMAT_VERSION));
}

/* ---- Transactions ---- */

/* A reader too opens it for writing where it may, to roll back what a killed writer left. */
static skua_status open_file(skua_state *state, skua_arena *arena, const char *folder, skua_state_use use) {
    const char *path = skua_arena_format(arena, "%s%s/%s", folder[0] == '/' ? "" : "./", folder, FILE_NAME);
    if (sqlite3_open_v2(path, &state->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK) {
        if (use == SKUA_STATE_GLANCE)
            sqlite3_busy_timeout(state->db, GLANCE_WAIT_MS);
        else
            sqlite3_busy_handler(state->db, keep_waiting, state);
        return run_script(state, "PRAGMA secure_delete = ON"); /* what is deleted may be a secret */
    }
    int number = sqlite3_system_errno(state->db);
    if ((number != ENOENT && number != ENOTDIR) || use == SKUA_STATE_CREATE)
        return fail_sqlite(state);
    skua_state_release(state);
    return SKUA_OK;
}

skua_status skua_state_begin(skua_ctx *cx, skua_arena *arena, const char *warehouse, skua_state_use use,
                             skua_state *out) {
    *out = (skua_state){.cx = cx, .path = skua_arena_format(arena, "%s/%s", warehouse, FILE_NAME)};
    const char *folder = skua_local_path(warehouse);
    if (!folder && use == SKUA_STATE_CREATE)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "warehouse \"%s\" is not a local folder", warehouse);
    if (use == SKUA_STATE_CREATE)
        SKUA_TRY(skua_private_file_ensure(cx, folder[0] ? folder : ".", FILE_NAME));
    if (folder)
        SKUA_TRY(open_file(out, arena, folder, use));
    while (out->db) {
        SKUA_TRY(run_script(out, use <= SKUA_STATE_READ ? "BEGIN" : "BEGIN IMMEDIATE"));
        SKUA_TRY(read_version(out, arena, &out->version));
        if (out->version == FORMAT_VERSION || (out->version > 0 && use <= SKUA_STATE_READ))
            break;
        SKUA_TRY(run_script(out, "ROLLBACK"));
        if (out->version == 0 && use != SKUA_STATE_CREATE)
            skua_state_release(out);
        else
            SKUA_TRY(migrate(out, arena));
    }
    return SKUA_OK;
}

skua_status skua_state_commit(skua_state *state) {
    return state->db ? run_script(state, "COMMIT") : SKUA_OK;
}

void skua_state_release(skua_state *state) {
    sqlite3_close(state->db);
    state->db = NULL;
}
