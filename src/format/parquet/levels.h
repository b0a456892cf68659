/* parquet/levels.h: the repetition and definition levels of one data page. */
#pragma once

#include "format/parquet/page.h"
#include "kernel/decode.h"

typedef struct skua_parquet_levels {
    skua_bytes bytes;
    uint32_t count;
    uint8_t highest;
    bool is_bit_packed; /* the old encoding: no runs, and the high bit first */
} skua_parquet_levels;

/* Finds a page's levels, and takes those of a v1 page off the front of its content. */
SKUA_MUST skua_status skua_parquet_find_levels(skua_ctx *cx, const skua_parquet_page *page, uint8_t highest_repetition,
                                               uint8_t highest_definition, skua_bytes *content,
                                               skua_parquet_levels *repetition, skua_parquet_levels *definition);

/* Writes a byte for each level. */
SKUA_MUST skua_status skua_parquet_levels_decode(skua_ctx *cx, skua_parquet_levels levels, uint8_t *out);
/* A bit, in `block`, for each level that is the highest, with a spare word. NULL if all are. */
SKUA_MUST skua_status skua_parquet_levels_present(skua_ctx *cx, skua_parquet_levels levels, skua_block *block,
                                                  const uint64_t **out);
