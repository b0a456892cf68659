/* iceberg/seen_files.h: notices a data file that a snapshot lists twice, which the spec leaves undefined.
 * It keeps a 128-bit hash of each path and not the path, so it needs nothing else to last. One thread uses it at a
 * time. */
#pragma once

#include "base/memory.h"

/* {0} is empty. */
typedef struct skua_seen_files {
    skua_block slots;
    size_t capacity;
    size_t count;
} skua_seen_files;

/* Fails, naming `path`, if it was added before. Charges the query's budget. */
SKUA_MUST skua_status skua_seen_files_add(skua_ctx *cx, skua_seen_files *seen, const char *path);
void skua_seen_files_release(skua_seen_files *seen);

/* The same as a plain set. */
skua_u128 skua_path_hash(const char *path);
bool skua_seen_files_has(const skua_seen_files *seen, skua_u128 hash);
SKUA_MUST skua_status skua_seen_files_put(skua_ctx *cx, skua_seen_files *seen, skua_u128 hash, bool *is_new);
