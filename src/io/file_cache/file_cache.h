/* file_cache/file_cache.h: whole copies of remote files in the folder that the setting `cache_dir` names.
 * The folder is the cache's only state, so processes share it as threads do. docs/file-cache.md has the layout. */
#pragma once

#include "io/store.h"

/* ---- For reads of remote files. None of these can fail: whatever goes wrong is a miss. ---- */

SKUA_INLINE bool skua_file_cache_serves_reads(const skua_ctx *cx) {
    return cx->query->settings.cache_dir[0] != '\0' && !cx->query->settings.reference_mode;
}

/* Whether there is a copy, however old. */
bool skua_file_cache_may_hold(skua_ctx *cx, const skua_file *file);
/* Whether a read of the file would be served. This counts as a use. */
bool skua_file_cache_holds(skua_ctx *cx, const skua_file *file);
/* Fills in the read's result, and leaves completing it to the caller. */
bool skua_file_cache_serve(skua_ctx *cx, skua_read *read);

/* For a read that missed and has succeeded: has its file cached in the background. */
void skua_file_cache_note_miss(skua_ctx *cx, const skua_read *read);
/* Downloads would compete with the query whose misses asked for them, so they wait for this call. */
void skua_file_cache_end_query(const skua_query *query);
/* False if background fills are still going on after that time. */
bool skua_file_cache_await_fills(int64_t timeout_ms);

/* ---- For uploads of remote files ---- */

/* Gives an upload that does what `upload` does, and whose commit also leaves a copy in the cache if it can. */
skua_upload *skua_file_cache_copy_upload(skua_ctx *cx, skua_arena *arena, skua_file file, skua_upload *upload);

/* ---- For the SQL functions ---- */

/* Downloads the files together, and holds the thread until they are cached.
 * `sizes` gets each one's size, or -1 if it is too large for the cache. */
SKUA_MUST skua_status skua_file_cache_add(skua_ctx *cx, const char *const *paths, size_t count, int64_t *sizes);
SKUA_MUST skua_status skua_file_cache_remove(skua_ctx *cx, const char *const *paths, size_t count, bool *were_cached);

typedef struct skua_cached_copy {
    const char *path;
    uint64_t size;
    int64_t last_access_wall_us;
} skua_cached_copy;
typedef SKUA_LIST(skua_cached_copy) skua_cached_copies;

/* Sorted by path. */
SKUA_MUST skua_status skua_file_cache_list(skua_ctx *cx, skua_arena *arena, skua_cached_copies *out);
