/* paimon/index_file.h: fetches the head of a data file's indexes, and then those that are wanted, without waiting.
 * One request brings a small file whole. Of a large one, which a single Bloom filter makes it, only parts are read. */
#pragma once

#include "index/paimon/container.h"
#include "table/paimon/loading.h"

/* Set the first three. One thread uses it at a time, with the same arena and signal. */
typedef struct skua_paimon_index_file {
    skua_bytes embedded; /* `data` is NULL if it is in `file` */
    skua_file file;
    skua_counters *counters;

    bool has_head;
    skua_paimon_index_entries entries;
    uint64_t size_bytes;
    skua_bytes start; /* its first bytes */
    skua_cached *pending;
} skua_paimon_index_file;

/* Sets `has_head` once it can. */
SKUA_MUST skua_status skua_paimon_index_file_open(skua_ctx *cx, skua_arena *arena, skua_paimon_index_file *file,
                                                  skua_signal *wake);
/* Sets `out->data` once it can. `*pending` is NULL at first, and whenever nothing is awaited. */
SKUA_MUST skua_status skua_paimon_index_file_fetch(skua_ctx *cx, skua_arena *arena, const skua_paimon_index_file *file,
                                                   const skua_paimon_index_entry *entry, skua_signal *wake,
                                                   skua_cached **pending, skua_bytes *out);
/* Whether the current error is one that a scan gets around by doing without the index. */
bool skua_paimon_index_is_to_blame(const skua_ctx *cx);
