/* file_cache/fill.h: writing one entry, as a draft that joins the others only when it is whole.
 * A draft has one writer at a time among all threads and processes. One that is left behind is taken up again. */
#pragma once

#include "io/file_cache/entry.h"

enum { SKUA_FILL_PIECES_IN_FLIGHT = 4 };

typedef struct skua_fill {
    skua_file file; /* with the version that a read gave */
    uint64_t size;
    skua_bytes tail;         /* the last bytes, if they are in memory: perhaps all of them */
    size_t piece_bytes;      /* the rest is downloaded in pieces of at most this size */
    skua_descriptor written; /* if it is open, it has all the bytes, and nothing is downloaded */
} skua_fill;

typedef enum {
    SKUA_FILL_CACHED, /* by this call, or before it */
    SKUA_FILL_TOO_LARGE,
    SKUA_FILL_BUSY /* another is writing this entry, others' drafts take the room, or this draft was removed */
} skua_fill_outcome;

/* A size of pieces with which one fill stays within that memory, if any does. */
size_t skua_fill_piece_for(uint64_t memory_bytes);
/* Holds the thread. */
SKUA_MUST skua_status skua_fill_run(skua_ctx *cx, const skua_fill *fill, skua_fill_outcome *out);
