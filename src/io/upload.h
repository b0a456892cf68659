/* io/upload.h: writing and deleting stored objects. A file appears whole at its commit, or not at all.
 * An upload belongs to one thread at a time. Nothing here holds a worker, apart from releasing an unfinished one. */
#pragma once

#include "io/store.h"

typedef struct skua_upload_ops {
    SKUA_MUST skua_status (*append)(skua_ctx *cx, skua_upload *upload, skua_bytes bytes);
    SKUA_MUST skua_status (*make_room)(skua_ctx *cx, skua_upload *upload, bool *has_room); /* may be NULL */
    SKUA_MUST skua_status (*commit)(skua_ctx *cx, skua_upload *upload, bool *is_done);
    SKUA_MUST skua_status (*catch_up)(skua_ctx *cx, skua_upload *upload, bool *is_idle); /* may be NULL */
} skua_upload_ops;

/* The start of a store's own state. */
struct skua_upload {
    const skua_upload_ops *ops;
    skua_write_mode mode;
    uint64_t version; /* once it is committed: as a read would give it, or 0 if the store has not said */
    bool has_failed;
    bool is_worth_repeating; /* it failed in a race that nobody won, and a new upload may succeed */
};

/* Releasing the arena, which must happen before the query ends, takes back an upload that is not committed. */
SKUA_MUST skua_status skua_upload_open(skua_ctx *cx, skua_arena *arena, skua_file file, skua_write_mode mode,
                                       skua_upload **out);
/* Copies the bytes. It never waits, so ask for room before each append. */
SKUA_MUST skua_status skua_upload_append(skua_ctx *cx, skua_upload *upload, skua_bytes bytes);
/* If these answer false, they have parked: call them again. */
SKUA_MUST skua_status skua_upload_make_room(skua_ctx *cx, skua_upload *upload, bool *has_room);
/* An upload moves only while it is called. Before a pause, this lets it send and free what it can. */
SKUA_MUST skua_status skua_upload_catch_up(skua_ctx *cx, skua_upload *upload, bool *is_idle);
/* After SKUA_OUTCOME_UNKNOWN, or if the query stops before it is done, the file may exist or may yet appear. */
SKUA_MUST skua_status skua_upload_commit(skua_ctx *cx, skua_upload *upload, bool *is_done);

/* These await, so they are only for the calling thread, like `skua_read_now`. */

SKUA_MUST skua_status skua_upload_write(skua_ctx *cx, skua_upload *upload, skua_bytes bytes);
SKUA_MUST skua_status skua_upload_finish(skua_ctx *cx, skua_upload *upload); /* commits it */
SKUA_MUST skua_status skua_store_put(skua_ctx *cx, skua_file file, skua_write_mode mode, skua_bytes bytes);
/* A file that does not exist counts as deleted. After a failure, any of the others may be gone. */
SKUA_MUST skua_status skua_store_delete(skua_ctx *cx, const skua_file *files, size_t count);
