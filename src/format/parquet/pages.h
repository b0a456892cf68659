/* parquet/pages.h: a cursor over the pages of one column chunk. It belongs to one thread.
 * A chunk that is not in memory is fetched a page at a time, so a page that is passed over costs only its header, and
 * one that is wanted is still in the processor's cache when it is decompressed. */
#pragma once

#include "format/parquet/chunk.h"

enum { SKUA_PARQUET_AHEAD_BYTES = 512 };

typedef struct skua_parquet_pages {
    skua_parquet_chunk *chunk;
    skua_decompressor *decompressor;
    skua_parquet_page page;
    size_t end; /* of that page, in the chunk */

    /* Fetched with a page, as it most often holds the next header. */
    size_t ahead_offset;
    size_t ahead_size;
    uint8_t ahead[SKUA_PARQUET_AHEAD_BYTES];
} skua_parquet_pages;

void skua_parquet_pages_start(skua_parquet_pages *pages, skua_parquet_chunk *chunk, skua_decompressor *decompressor);
/* Both read only headers. The second passes over other pages than those of data. */
SKUA_MUST skua_status skua_parquet_pages_next(skua_ctx *cx, skua_parquet_pages *pages);
SKUA_MUST skua_status skua_parquet_pages_next_data(skua_ctx *cx, skua_parquet_pages *pages);

/* Gives the page its body, which lasts until the decompressor's next use. */
SKUA_MUST skua_status skua_parquet_pages_fetch(skua_ctx *cx, skua_parquet_pages *pages);
/* The same, and then `skua_parquet_page_content`. The content lies in the chunk or in `buffer`. */
SKUA_MUST skua_status skua_parquet_pages_load(skua_ctx *cx, skua_parquet_pages *pages, skua_block *buffer,
                                              skua_bytes *out);
