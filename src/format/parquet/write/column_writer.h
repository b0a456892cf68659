/* parquet/write/column_writer.h: gathers the entries of one column into pages, and decides on its dictionary.
 *
 * A chunk begins with a dictionary on trial, and its pages wait as codes. Once values have recurred enough they are
 * written so, and if the dictionary outgrows its limit later, the pages after that go without it. If values recur too
 * seldom, the waiting pages are written without it too. */
#pragma once

#include "format/parquet/write/chunk.h"

typedef struct skua_parquet_column_writer skua_parquet_column_writer;

/* Whole rows. */
typedef struct skua_parquet_entries_in {
    uint32_t row_count;
    uint32_t entry_count;
    uint32_t value_count;
    const uint8_t *definitions; /* NULL if every entry is a value */
    const uint8_t *repetitions; /* NULL if every entry is a row */
    skua_vector values;         /* without NULLs, at full width, and flat or a dictionary */
} skua_parquet_entries_in;

skua_parquet_column_writer *skua_parquet_column_writer_new(skua_ctx *cx, skua_arena *arena,
                                                           skua_parquet_workshop *workshop,
                                                           const skua_parquet_column *column);
/* Comes before each chunk, after the workshop's arena has been reset. */
void skua_parquet_column_writer_begin(skua_parquet_column_writer *writer);
/* The entries go into one page. */
SKUA_MUST skua_status skua_parquet_column_writer_add(skua_ctx *cx, skua_parquet_column_writer *writer,
                                                     const skua_parquet_entries_in *in);
/* About what the chunk would take if it ended now. */
uint64_t skua_parquet_column_writer_size(const skua_parquet_column_writer *writer);
/* About what it holds in memory. */
size_t skua_parquet_column_writer_memory(const skua_parquet_column_writer *writer);
/* The chunk lasts until the next begins. */
SKUA_MUST skua_status skua_parquet_column_writer_finish(skua_ctx *cx, skua_parquet_column_writer *writer,
                                                        const skua_parquet_written_chunk **out);
