/* table/lister.h: how a table format lists its data files: in chunks, with their statistics.
 * What is done with those is the same for all formats, and lies in choose/: join filters, file indexes, answers from
 * metadata, and the order of a top-N. */
#pragma once

#include "index/key.h"
#include "table/file_scan.h"

/* A format's own chunk starts with it. */
typedef struct skua_file_chunk {
    skua_arena arena; /* holds the chunk itself too */
    /* A unit for each file. It has the row counts, and what is known of `skua_request_described_columns`. */
    skua_stats stats;
    bool *is_excluded;
    const skua_match *verdicts; /* NULL, or a row for each file, with one for each of the request's filters */
} skua_file_chunk;

/* `size` zeroed bytes. */
void *skua_file_chunk_new(skua_ctx *cx, size_t size);
/* Accepts NULL. */
void skua_file_chunk_free(skua_file_chunk *chunk);

typedef struct skua_lister skua_lister;

/* All are called by one thread at a time, under the scan's lock, so heavy work belongs in tasks. */
typedef struct skua_lister_ops {
    /* With SKUA_PULL_READY the caller owns a chunk, in which the filters have been judged. Instead of parking it
     * answers SKUA_PULL_BLOCKED, and notifies the source's `wake` when it has more. Files that are in no chunk it
     * counts as skipped itself. */
    SKUA_MUST skua_status (*next)(skua_ctx *cx, skua_lister *lister, skua_file_chunk **out, skua_pull *pull);
    /* Also excludes the files in which no row passes `condition`. */
    void (*exclude)(skua_lister *lister, skua_file_chunk *chunk, const skua_expr *condition);
    skua_file_id (*identify)(const skua_lister *lister, const skua_file_chunk *chunk, uint32_t file);
    /* Whether the file's statistics may stand for it: no row of it is deleted, and nothing else needs its split. */
    bool (*is_plain)(skua_lister *lister, const skua_file_chunk *chunk, uint32_t file);
    /* It lasts as long as the lister, and needs no `verdicts`. `*out` may be left NULL for a file that is not read. */
    SKUA_MUST skua_status (*split)(skua_ctx *cx, skua_lister *lister, const skua_file_chunk *chunk, uint32_t file,
                                   skua_split **out);
    /* Optional, in place of `split` for a file whose statistics have stood for it. */
    SKUA_MUST skua_status (*note_answered)(skua_ctx *cx, skua_lister *lister, skua_file_chunk *chunk, uint32_t file);
} skua_lister_ops;

struct skua_lister {
    const skua_lister_ops *ops;
    skua_split_source source; /* the lister fills in `key_columns` and `rows_listed`, and may read the rest */
    skua_column_matching matching;
    bool ignores_deletes; /* may be set before the first call: splits then have none */
    struct skua_chooser *chooser;
};

/* The columns whose statistics a scan can use. */
skua_column_ids skua_request_described_columns(const skua_ctx *cx, skua_arena *arena, const skua_scan_request *request);
/* Whether the file's statistics prove every filter. */
bool skua_chunk_file_matches(const skua_file_chunk *chunk, uint32_t file, const skua_scan_request *request);

/* choose/chooser.c: `open_scan` for every table that has `list_files`. */
SKUA_MUST skua_status skua_listed_scan_open(skua_ctx *cx, skua_arena *arena, skua_table *table,
                                            const skua_scan_request *request, skua_scan **out);
