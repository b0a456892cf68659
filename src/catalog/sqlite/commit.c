/* A commit stores each table's next metadata file under a name of its own, and then, in one SQLite transaction, moves
 * the pointers that still name the files that it started from. */
#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "catalog/metadata_file.h"
#include "catalog/sqlite/database.h"
#include "io/file_log.h"
#include "io/upload.h"
#include "table/iceberg/metadata.h"
#include "table/iceberg/properties.h"

/* ---- A new table's folder ---- */

enum { LONGEST_STEP_BYTES = 200 };

/* A name as one step of a path. It is never hidden, and never one of the warehouse's databases or their journals. */
static const char *step_for(skua_arena *arena, const char *name) {
    bool is_reserved = strncasecmp(name, "catalog.db", strlen("catalog.db")) == 0 ||
                       strncasecmp(name, "skua.db", strlen("skua.db")) == 0;
    char *step = skua_arena_zeroed(arena, LONGEST_STEP_BYTES + sizeof "%XX");
    char *end = step;
    for (const char *at = name; *at && end - step < LONGEST_STEP_BYTES; at++) {
        uint8_t byte = (uint8_t)*at;
        if ((byte < 0x80 && isalnum(byte)) || byte == '_' || byte == '-' || (byte == '.' && at > name && !is_reserved))
            *end++ = *at;
        else
            end = stpcpy(end, skua_arena_format(arena, "%%%02X", byte));
    }
    return step[0] ? step : "_";
}

/* A table that was renamed or dropped may still have files in the folder of its old name. */
static skua_status choose_location(skua_ctx *cx, skua_arena *arena, skua_sqlite_catalog *catalog, const char *schema,
                                   const char *name, const char **out) {
    skua_catalog_names homes = {0};
    const char *home;
    bool is_unused;
    SKUA_TRY(skua_sqlite_ask(cx, arena, catalog,
                             "SELECT property_value FROM iceberg_namespace_properties WHERE catalog_name = ?1 "
                             "AND namespace = ?2 AND property_key = 'location' AND property_value <> ''",
                             SKUA_SQLITE_VALUES(schema), &homes));
    SKUA_TRY(skua_location_recorded(cx, arena, homes.count ? homes.items[0] : catalog->folder, &home));
    if (homes.count == 0)
        home = skua_arena_format(arena, "%s/%s", home, step_for(arena, schema));
    *out = skua_arena_format(arena, "%s/%s", home, step_for(arena, name));
    SKUA_TRY(skua_location_is_unused(cx, *out, NULL, &is_unused));
    if (!is_unused)
        *out = skua_arena_format(arena, "%s-%016" PRIx64, *out, skua_random_seed());
    return SKUA_OK;
}

skua_status skua_sqlite_stage_table(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema,
                                    const char *name, const skua_json *request, skua_iceberg_source *out) {
    const char *location = skua_json_text(arena, skua_json_get(request, "location"));
    *out = (skua_iceberg_source){0};
    SKUA_TRY(location ? skua_location_recorded(cx, arena, location, &location)
                      : choose_location(cx, arena, skua_as_sqlite(base), schema, name, &location));
    return skua_metadata_stage(cx, arena, request, location, out);
}

/* ---- Committing ---- */

static skua_status fail_moved(skua_ctx *cx, const skua_table_commit *commit) {
    return skua_fail(cx, SKUA_CONFLICT, "another writer has committed to table \"%s\" first", commit->name);
}

/* Looking costs far less than writing a file in vain. */
static skua_status check_current(skua_ctx *cx, skua_arena *arena, skua_sqlite_catalog *catalog,
                                 const skua_table_commit *commit) {
    const char *pointer;
    if (commit->creates)
        return SKUA_OK;
    SKUA_TRY(skua_sqlite_pointer(cx, arena, catalog, commit->schema, commit->name, &pointer));
    return pointer && strcmp(pointer, commit->base.file.path) == 0 ? SKUA_OK : fail_moved(cx, commit);
}

static int64_t next_number(const skua_table_commit *commit) {
    if (commit->creates)
        return 0;
    const char *slash = strrchr(commit->base.file.path, '/');
    const char *name = slash ? slash + 1 : commit->base.file.path;
    int64_t number = skua_iceberg_parse_count((skua_bytes){(const uint8_t *)name, strcspn(name, "-")});
    return number < INT32_MAX ? number + 1 : 0;
}

static skua_status store(skua_ctx *cx, skua_arena *arena, const skua_table_commit *commit,
                         const skua_next_metadata *next, skua_file_log *written) {
    skua_file file = {skua_arena_format(arena, "%s/%05" PRId64 "-%s%s",
                                        skua_iceberg_folder(arena, next->settings, "metadata"), next_number(commit),
                                        skua_iceberg_new_uuid(arena), next->suffix),
                      .is_immutable = true};
    skua_file_log_add(written, file);
    if (skua_store_put(cx, file, SKUA_WRITE_REPLACE, next->contents) == SKUA_OK)
        return SKUA_OK;
    if (cx->error.code == SKUA_OUTCOME_UNKNOWN) /* of the file; nothing points to it */
        cx->error.code = SKUA_IO_ERROR;
    return SKUA_FAILED;
}

static skua_status move_pointer(skua_ctx *cx, skua_sqlite_write *write, const skua_table_commit *commit,
                                const char *path) {
    bool has_moved;
    if (commit->creates)
        return skua_sqlite_add_table(write, commit->schema, commit->name, path);
    SKUA_TRY(skua_sqlite_write_run(
        write,
        "UPDATE iceberg_tables SET metadata_location = ?4, previous_metadata_location = ?5" SKUA_SQLITE_THE_TABLE
        " AND metadata_location = ?5",
        SKUA_SQLITE_VALUES(commit->schema, commit->name, path, commit->base.file.path), &has_moved));
    return has_moved ? SKUA_OK : fail_moved(cx, commit);
}

static skua_status try_commit(skua_ctx *cx, skua_arena *arena, skua_sqlite_catalog *catalog,
                              const skua_table_commit *commits, size_t count, skua_next_metadata *next,
                              skua_file_log *written) {
    for (size_t index = 0; index < count; index++)
        SKUA_TRY(check_current(cx, arena, catalog, &commits[index]));
    for (size_t index = 0; index < count; index++) {
        SKUA_TRY(skua_next_metadata_make(cx, arena, &commits[index], &next[index]));
        SKUA_TRY(skua_next_metadata_pack(cx, arena, next[index].settings, &next[index]));
        SKUA_TRY(store(cx, arena, &commits[index], &next[index], written));
    }
    SKUA_SCOPED(skua_sqlite_write) write = {0};
    SKUA_TRY(skua_sqlite_write_begin(cx, catalog, &write));
    for (size_t index = 0; index < count; index++)
        SKUA_TRY(move_pointer(cx, &write, &commits[index], written->files.items[index].path));
    return skua_sqlite_write_commit(&write);
}

skua_status skua_sqlite_commit(skua_ctx *cx, skua_catalog *base, const skua_table_commit *commits, size_t count) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    SKUA_SCOPED(skua_file_log) written = {0};
    skua_next_metadata *next = SKUA_NEW_ARRAY(&arena, skua_next_metadata, count);
    if (try_commit(cx, &arena, skua_as_sqlite(base), commits, count, next, &written) != SKUA_OK) {
        if (cx->error.code != SKUA_OUTCOME_UNKNOWN)
            skua_file_log_discard(cx, &written);
        return SKUA_FAILED;
    }
    for (size_t index = 0; index < count; index++)
        skua_next_metadata_clean_up(cx, &next[index]);
    return SKUA_OK;
}
