#include "io/file_log.h"

#include "io/access.h"
#include "io/upload.h"

/* What is left is only an orphan, so a store that has gone away must not hold the error up. */
enum { DISCARD_TIMEOUT_MS = 3000, DISCARD_MS_A_FILE = 2 };

void skua_file_log_add(skua_file_log *log, skua_file file) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&log->mutex);
    if (log->files.count == 0 || log->files.items[log->files.count - 1].access != file.access)
        skua_access_keep(&log->arena, file.access);
    SKUA_PUSH(&log->arena, &log->files, {skua_arena_copy_text(&log->arena, file.path), file.access});
}

void skua_file_log_discard(skua_ctx *cx, skua_file_log *log) {
    if (log->files.count == 0)
        return;
    skua_settings settings = cx ? cx->query->settings : skua_settings_default();
    settings.statement_timeout_ms = DISCARD_TIMEOUT_MS + DISCARD_MS_A_FILE * (int64_t)log->files.count;
    skua_query query;
    skua_query_init(&query, &settings, NULL);
    skua_ctx own = {.query = &query};
    __attribute__((unused)) skua_status status = skua_store_delete(&own, log->files.items, log->files.count);
    skua_query_drain(&query);
    skua_file_log_release(log);
}

void skua_file_log_release(skua_file_log *log) {
    skua_arena_release(&log->arena);
    *log = (skua_file_log){0};
}
