/* parquet/values.h: a cursor over the values of one data page, whatever their encoding. NULLs are not among them. */
#pragma once

#include "format/parquet/chunk.h"

typedef struct skua_parquet_values {
    skua_parquet_chunk *chunk;
    enum { SKUA_PARQUET_PLAIN_VALUES, SKUA_PARQUET_CODES, SKUA_PARQUET_BOOLEANS } layout;
    skua_parquet_plain plain;
    skua_runs runs;
} skua_parquet_values;

/* `content` is what follows the page's levels. Loads the chunk's dictionary if the page uses it.
 * It may replace `page_block` by a block of expanded values, so decode the levels first. */
SKUA_MUST skua_status skua_parquet_values_open(skua_ctx *cx, skua_decompressor *decompressor, skua_parquet_chunk *chunk,
                                               const skua_parquet_page *page, skua_bytes content,
                                               skua_block *page_block, skua_parquet_values *values);
SKUA_MUST skua_status skua_parquet_values_skip(skua_ctx *cx, skua_parquet_values *values, uint32_t count);
/* Writes the picked values, or for SKUA_PARQUET_CODES their codes and up to SKUA_DECODE_SLACK more. The picks span at
 * most SKUA_BATCH_ROWS. Strings point into the page. */
SKUA_MUST skua_status skua_parquet_values_read(skua_ctx *cx, skua_parquet_values *values, skua_picks picks, void *out);
