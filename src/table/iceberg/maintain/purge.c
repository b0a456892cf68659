#include "table/iceberg/maintain/purge.h"

#include "io/upload.h"
#include "table/iceberg/document.h"
#include "table/iceberg/maintain/reach.h"
#include "table/index/upkeep.h"

typedef struct history {
    skua_arena arena;
    skua_access *access;
    skua_seen_files seen;
    SKUA_LIST(skua_file) files;
} history;

static void history_release(history *self) {
    skua_seen_files_release(&self->seen);
    skua_arena_release(&self->arena);
}

static skua_status add_file(skua_ctx *cx, history *self, const char *path, bool *is_new) {
    *is_new = false;
    if (path && skua_iceberg_is_metadata_name(path))
        SKUA_TRY(skua_seen_files_put(cx, &self->seen, skua_path_hash(path), is_new));
    if (*is_new)
        SKUA_PUSH(&self->arena, &self->files, {path, self->access});
    return SKUA_OK;
}

/* `*oldest` is NULL unless the log begins with a file that is new. */
static skua_status add_log(skua_ctx *cx, history *self, const skua_json *root, const char **oldest) {
    const skua_json *log = skua_json_get(root, "metadata-log");
    *oldest = NULL;
    SKUA_JSON_EACH(entry, log) {
        const char *path = skua_json_text(&self->arena, skua_json_get(entry, "metadata-file"));
        bool is_new;
        SKUA_TRY(add_file(cx, self, path, &is_new));
        if (is_new && entry == log + 1)
            *oldest = path;
    }
    return SKUA_OK;
}

/* A log is cut to a length, and its oldest file has the part before. */
static skua_status delete_metadata_files(skua_ctx *cx, const skua_iceberg_source *source) {
    SKUA_SCOPED(history) self = {skua_arena_for(cx), source->file.access};
    const char *oldest = NULL;
    SKUA_TRY(add_log(cx, &self, source->root, &oldest));
    while (oldest) {
        SKUA_SCOPED(skua_cached) held = {0};
        const skua_json *earlier = NULL;
        if (skua_iceberg_document_read(cx, (skua_file){oldest, self.access}, &held, &earlier) != SKUA_OK ||
            !skua_iceberg_is_same_table(source->root, earlier))
            break;
        SKUA_TRY(add_log(cx, &self, earlier, &oldest));
    }
    bool is_new;
    SKUA_TRY(add_file(cx, &self, source->file.path, &is_new));
    SKUA_TRY(skua_poll(cx));
    return skua_store_delete(cx, self.files.items, self.files.count);
}

/* Dropping a table that shows no sign of indexes needs no right to list. */
static skua_status delete_indexes(skua_ctx *cx, const skua_iceberg_source *source) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_table *table;
    SKUA_TRY(skua_iceberg_open(cx, &arena, *source, (skua_iceberg_options){.omits_files = true}, &table));
    const skua_index_place places[] = {skua_own_index_place(&arena, table),
                                       skua_outside_index_place(cx, &arena, table)};
    for (size_t index = 0; index < SKUA_COUNT_OF(places); index++)
        if (places[index].folder && skua_index_place_purge(cx, places[index]) != SKUA_OK &&
            cx->error.code != SKUA_NOT_SUPPORTED &&
            (cx->error.code != SKUA_PERMISSION_DENIED || table->index_home->options.count > 0))
            return SKUA_FAILED;
    return SKUA_OK;
}

skua_status skua_iceberg_purge(skua_ctx *cx, const skua_iceberg_source *source) {
    SKUA_TRY(skua_iceberg_check_may_delete(cx, source));
    SKUA_SCOPED(skua_seen_files) seen = {0};
    skua_sweep sweep = {{source, .seen = &seen, .includes_removed = true}};
    SKUA_TRY(skua_sweep_run(cx, &sweep));
    SKUA_TRY(delete_metadata_files(cx, source));
    SKUA_TRY(delete_indexes(cx, source));
    if (sweep.reach.damage.code == SKUA_NO_ERROR)
        return SKUA_OK;
    cx->error = sweep.reach.damage;
    skua_error_prefix(cx, "some files may be left");
    return SKUA_FAILED;
}
