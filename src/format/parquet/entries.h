/* parquet/entries.h: reads chosen rows of one scalar part of a nested column, with their levels, going forward through
 * one chunk. A page that says how many rows it has is not decompressed unless one is chosen.
 * A reader belongs to one thread, and keeps its buffers from chunk to chunk. */
#pragma once

#include "base/buffer.h"
#include "format/parquet/pages.h"
#include "format/parquet/values.h"

/* A row has one entry for each value, and one for each NULL or empty thing that stands in the place of values. */
typedef struct skua_parquet_entries {
    uint32_t count;
    const uint8_t *repetition;
    const uint8_t *definition;
    skua_physical physical;
    const void *values; /* one for each entry of the highest definition level, unless the chunk gives only levels */
} skua_parquet_entries;

/* {0} is ready for `skua_parquet_entry_reader_start`. */
typedef struct skua_parquet_entry_reader {
    uint64_t pages_skipped; /* only grows; the owner may reset it */

    skua_parquet_chunk *chunk;
    skua_parquet_pages pages;
    int64_t first_row;
    int64_t entries_seen; /* in the pages so far */
    int64_t rows_begun;   /* by the entries that have been passed */

    /* Of the loaded page. */
    uint32_t next_entry;
    uint32_t entry_count;
    bool is_viewed; /* by strings of the current read */
    skua_parquet_values values;
    skua_block page_block;
    skua_block level_block; /* repetition, then definition */

    skua_buffer taken[3];
} skua_parquet_entry_reader;

/* Pages that begin before `first_row` never count as skipped. */
void skua_parquet_entry_reader_start(skua_parquet_entry_reader *reader, skua_parquet_chunk *chunk,
                                     skua_decompressor *decompressor, int64_t first_row);
/* `window` and `rows` are as for `skua_parquet_read`. The result lasts until the next read or a reset of `scratch`. */
SKUA_MUST skua_status skua_parquet_read_entries(skua_ctx *cx, skua_arena *scratch, skua_parquet_entry_reader *reader,
                                                int64_t window, skua_selection rows, skua_parquet_entries *out);
void skua_parquet_entry_reader_release(skua_parquet_entry_reader *reader);
