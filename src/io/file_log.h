/* io/file_log.h: the files that some work has begun to write, so that they can be deleted if it comes to nothing.
 * {0} is empty. Any thread may add to it. */
#pragma once

#include "base/system.h"
#include "io/store.h"

typedef struct skua_file_log {
    skua_mutex mutex;
    skua_arena arena;
    SKUA_LIST(skua_file) files;
} skua_file_log;

/* Call it before the upload is opened. It copies the path, and holds the access. */
void skua_file_log_add(skua_file_log *log, skua_file file);
/* Deletes what it can, also after the query has failed or been cancelled, and empties the log. It waits, though not
 * for long, and leaves the context's error alone. `cx` may be NULL. */
void skua_file_log_discard(skua_ctx *cx, skua_file_log *log);
/* Empties the log, and leaves the files. */
void skua_file_log_release(skua_file_log *log);
