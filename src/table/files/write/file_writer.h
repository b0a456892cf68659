/* write/file_writer.h: a writer whose rows become one file, which appears whole or not at all.
 * Each worker gathers and encodes a run of rows alone, and appends it to the one upload under a lock. So one worker's
 * rows keep their order. Releasing the arena takes back a file that is not finished. */
#pragma once

#include "base/system.h"
#include "io/upload.h"
#include "table/writer.h"

typedef struct skua_file_writer skua_file_writer;

/* What differs between formats. `run` is one worker's. */
typedef struct skua_file_writer_ops {
    void *(*start)(skua_ctx *cx, skua_arena *arena, skua_file_writer *writer);
    /* Sets `*has_appended` if the run became full. */
    SKUA_MUST skua_status (*take)(skua_ctx *cx, skua_arena *scratch, void *run, const skua_batch *batch,
                                  bool *has_appended);
    /* Appends the rows that it still holds, if any. */
    SKUA_MUST skua_status (*flush)(skua_ctx *cx, void *run);
    /* Appends what follows the last row; no worker runs. */
    SKUA_MUST skua_status (*end)(skua_ctx *cx, skua_file_writer *writer);
} skua_file_writer_ops;

struct skua_file_writer {
    skua_writer base;
    const skua_file_writer_ops *ops;
    SKUA_LIST(struct skua_file_worker *) workers;
    skua_arena *worker_arena;

    skua_mutex mutex; /* guards the rest */
    skua_upload *upload;
    skua_arena *upload_arena;
};

/* For a format: fills in `*out`, which lies in `arena`. */
SKUA_MUST skua_status skua_file_writer_open(skua_ctx *cx, skua_arena *arena, const char *path,
                                            const skua_file_writer_ops *ops, skua_file_writer *out);
/* On the calling thread, once the writer has been fed. */
SKUA_MUST skua_status skua_file_writer_finish(skua_ctx *cx, skua_file_writer *writer);
