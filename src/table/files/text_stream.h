/* files/text_stream.h: one stored file as blocks of UTF-8 text that each hold whole records.
 * It reads ranges ahead, unpacks gzip and zstd, drops a byte-order mark and decodes. Each block starts where the one
 * before it ended, so where a record starts is known and never guessed.
 * One thread at a time takes blocks, while any may read ahead. It lives in an arena, and must not move. */
#pragma once

#include "format/unpacker.h"
#include "io/store.h"
#include "table/files/text_encoding.h"
#include "vector/vector.h"

enum { SKUA_TEXT_BLOCK_BYTES = 512 << 10, SKUA_TEXT_MAX_RECORD_BYTES = 32 << 20 };

/* The size of the whole records at the start of `text`, which starts with a record; 0 if none is whole. */
typedef size_t skua_text_cutter(skua_ctx *cx, const void *format, skua_bytes text);

/* What a file's text has shown, as bits. */
enum {
    SKUA_FOUND_UTF8 = 1, /* beyond ASCII */
    SKUA_FOUND_WINDOWS_1252 = 2,
    SKUA_FOUND_BY_FORMAT = 4 /* the first of a format's own */
};

typedef struct skua_text_file {
    const char *kind; /* for messages: "CSV" */
    const char *path;
    uint64_t size;
    uint64_t version;
    bool is_remote;
    bool is_measured;  /* `size` and `version` belong together, and to the file as it is */
    bool lacks_ranges; /* its server answers each read from the first byte */
    skua_encoding encoding;
    skua_encoding guessed_encoding; /* by the sample, if it is not UTF-8 */
    uint64_t skipped_lines;
    skua_text_cutter *cut;
    const void *format;        /* for `cut` */
    _Atomic uint32_t findings; /* the sample and every worker add to them */
    uint32_t told_findings;
} skua_text_file;

/* A file's last block ends with a line break, added if need be, and may end inside a record. */
typedef struct skua_text_block {
    skua_buffer buffer; /* the caller's, from `skua_buffer_for`, and reused from block to block */
    skua_bytes text;    /* not empty */
    uint64_t first_line;
    const skua_text_file *file;
    bool is_presumed_utf8; /* neither the user nor the file's first bytes named an encoding */
} skua_text_block;

typedef struct skua_text_stream skua_text_stream;

/* What the first bytes of a file have shown. */
typedef struct skua_text_traits {
    skua_packing compression;
    skua_encoding encoding;
    bool has_byte_order_mark;
    uint64_t stored_bytes_taken;
} skua_text_traits;

SKUA_MUST skua_status skua_text_file_init(skua_ctx *cx, const char *kind, const skua_file *listed, skua_text_file *out);
/* Fills in `size` and `version`. It waits, so it is for planning. */
SKUA_MUST skua_status skua_text_file_measure(skua_ctx *cx, skua_text_file *file);
/* The same, and brings the first range of a remote file into the query's cache. */
SKUA_MUST skua_status skua_text_file_fetch_start(skua_ctx *cx, skua_text_file *file);

/* `signal` is notified when a read completes, and outlives the arena's contents. `counters` may be NULL. */
skua_text_stream *skua_text_stream_new(skua_ctx *cx, skua_arena *arena, const skua_text_file *file, skua_signal *signal,
                                       skua_counters *counters);
/* The text is not yet checked to be UTF-8. On SKUA_PULL_BLOCKED it has not parked: the caller does, on the signal. */
SKUA_MUST skua_status skua_text_stream_next(skua_ctx *cx, skua_text_stream *stream, skua_text_block *block,
                                            skua_pull *pull);
/* The same, but it waits, so it is for planning. At the end the block's text is empty. */
SKUA_MUST skua_status skua_text_stream_next_now(skua_ctx *cx, skua_text_stream *stream, skua_text_block *block);
/* Asks for the next range if there is room for it, so that workers that call this copy a local file in parallel.
 * Of a remote file it asks for more and more: if `is_eager`, for all that there is room for. */
SKUA_MUST skua_status skua_text_stream_read_ahead(skua_ctx *cx, skua_text_stream *stream, bool is_eager);
/* How many ranges it may hold at once. */
uint32_t skua_text_stream_depth(const skua_text_stream *stream);
/* How many ranges the memory budget has room for, in all: at least one. */
uint64_t skua_text_ranges_that_fit(skua_ctx *cx);
skua_text_traits skua_text_stream_traits(const skua_text_stream *stream);

void skua_text_block_release(skua_text_block *block);
/* Fails, with the line, unless the text is UTF-8, or is Windows-1252 in a file that nothing shows to be UTF-8.
 * `file` is the block's own. */
SKUA_MUST skua_status skua_text_block_check(skua_ctx *cx, const skua_text_block *block, skua_text_file *file,
                                            bool *is_windows_1252);
uint64_t skua_text_block_line(skua_ctx *cx, const skua_text_block *block, const void *place);
/* Puts the file, the line of `place` and the column, unless that is NULL, before the current error. */
SKUA_MUST skua_status skua_text_block_fail(skua_ctx *cx, const skua_text_block *block, const void *place,
                                           const char *column);

/* For files in which every line break ends a record. */
size_t skua_text_cut_lines(skua_ctx *cx, const void *format, skua_bytes text);
