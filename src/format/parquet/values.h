/* parquet/values.h: a cursor over the values of one data page, whatever their encoding. NULLs are not among them. */
#pragma once

#include "format/parquet/chunk.h"

typedef struct skua_parquet_values {
    skua_parquet_chunk *chunk;
    enum { SKUA_PARQUET_PLAIN_VALUES, SKUA_PARQUET_CODES, SKUA_PARQUET_BOOLEANS } layout;
    skua_parquet_plain plain;
    skua_runs runs;
    uint32_t code_count; /* it must be set before codes are read, and is itself the code of NULL */
} skua_parquet_values;

/* `content` is what follows the page's levels.
 * It may replace `page_block` by a block of expanded values, so decode the levels first. */
SKUA_MUST skua_status skua_parquet_values_open(skua_ctx *cx, skua_decompressor *decompressor, skua_parquet_chunk *chunk,
                                               const skua_parquet_page *page, skua_bytes content,
                                               skua_block *page_block, skua_parquet_values *values);
/* If the page uses the chunk's dictionary, loads that and sets `code_count`. */
SKUA_MUST skua_status skua_parquet_values_load_dictionary(skua_ctx *cx, skua_decompressor *decompressor,
                                                          skua_parquet_values *values);
SKUA_MUST skua_status skua_parquet_values_skip(skua_ctx *cx, skua_parquet_values *values, uint32_t count);
/* Writes the picked values, or for SKUA_PARQUET_CODES their codes and up to SKUA_DECODE_SLACK more. The picks span at
 * most SKUA_BATCH_ROWS. Strings point into the page. */
SKUA_MUST skua_status skua_parquet_values_read(skua_ctx *cx, skua_parquet_values *values, skua_picks picks, void *out);
