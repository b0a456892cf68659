/* parquet/page_index.h: the statistics of each page of a flat column, from its column index and its offset index.
 * The index is only a shortcut, so one that is damaged or contradicts itself is ignored. */
#pragma once

#include "format/parquet/statistics.h"

typedef struct skua_parquet_indexed_page {
    int64_t first_row; /* counted from the row group's first */
    int64_t end_row;
    skua_parquet_statistics statistics; /* strings point into the column index */
} skua_parquet_indexed_page;

/* The pages cover the chunk's rows in order. There are none if the index is ignored. */
typedef struct skua_parquet_page_index {
    skua_parquet_indexed_page *pages;
    uint32_t count;
} skua_parquet_page_index;

/* SKUA_PADDING readable bytes follow both inputs. Fails only for lack of memory. */
SKUA_MUST skua_status skua_parquet_page_index_decode(skua_ctx *cx, skua_arena *arena, const skua_parquet_footer *footer,
                                                     const skua_parquet_chunk_info *chunk,
                                                     const skua_parquet_conversion *conversion, skua_bytes column_index,
                                                     skua_bytes offset_index, skua_parquet_page_index *out);
