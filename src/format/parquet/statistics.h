/* parquet/statistics.h: what can be believed of a column chunk's statistics.
 * Writers have got every part of them wrong at some time, so whatever is doubtful becomes unknown. */
#pragma once

#include "format/parquet/footer.h"
#include "format/parquet/plain.h"

typedef struct skua_parquet_statistics {
    /* Both NULL if unknown. They enclose the values that are neither NULL nor NaN; strings point into the footer. */
    skua_value min;
    skua_value max;
    bool is_exact;      /* the bounds are values of the chunk */
    int64_t null_count; /* -1 if unknown */
    int64_t nan_count;
} skua_parquet_statistics;

/* Sets `min` and `max`. False if they are inverted, NaN or of the wrong width. */
bool skua_parquet_decode_bounds(skua_ctx *cx, const skua_parquet_conversion *conversion, skua_bytes min, skua_bytes max,
                                skua_parquet_statistics *out);

/* For a flat column. */
skua_parquet_statistics skua_parquet_chunk_statistics(skua_ctx *cx, const skua_parquet_footer *footer,
                                                      const skua_parquet_chunk_info *chunk,
                                                      const skua_parquet_conversion *conversion);
