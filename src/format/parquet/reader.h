/* parquet/reader.h: reads chosen rows of a column that is in no array, going forward through one chunk.
 * Skipping is implicit: a page without a chosen row is not decompressed, and values between chosen rows are not
 * converted. A reader belongs to one thread, and keeps its buffers from chunk to chunk. */
#pragma once

#include "format/parquet/pages.h"
#include "format/parquet/values.h"

/* {0} is ready for `skua_parquet_reader_start`. */
typedef struct skua_parquet_reader {
    /* Both only grow; the owner may reset them. */
    uint64_t pages_skipped;
    int64_t page_load_ns; /* spent on decompressing pages and dictionaries */

    skua_parquet_chunk *chunk;
    int64_t first_row;
    bool may_peek; /* the next read may be the chunk's only one; the owner clears it if it knows better */

    skua_parquet_pages pages;
    int64_t page_start; /* rows, counted from the chunk's first */
    int64_t page_end;
    bool page_is_loaded;

    /* Of the loaded page. */
    bool has_dictionary; /* or needs none */
    uint32_t rows_passed;
    const uint64_t *present; /* a bit for each row; NULL if no row is NULL */
    skua_parquet_values values;

    skua_block page_block;
    skua_block previous_page_block;
    skua_block level_block;
} skua_parquet_reader;

/* Pages that begin before `first_row` are left to other readers, and never count as skipped. */
void skua_parquet_reader_start(skua_parquet_reader *reader, skua_parquet_chunk *chunk, skua_decompressor *decompressor,
                               int64_t first_row);

/* Gives one value for each of `rows`: one or more, ascending, below SKUA_BATCH_ROWS, and counted from the chunk's row
 * `window`. They must lie after all rows read before. The vector lasts until the next read or a reset of `scratch`. */
SKUA_MUST skua_status skua_parquet_read(skua_ctx *cx, skua_arena *scratch, skua_parquet_reader *reader, int64_t window,
                                        skua_selection rows, skua_vector *out);

/* Counts as skipped the unread pages that end by `end_row`, and lets go of the chunk. */
SKUA_MUST skua_status skua_parquet_reader_finish(skua_ctx *cx, skua_parquet_reader *reader, int64_t end_row);
void skua_parquet_reader_release(skua_parquet_reader *reader);
