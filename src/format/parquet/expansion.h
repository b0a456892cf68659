/* parquet/expansion.h: rewrites the values of a page in one of the DELTA encodings or BYTE_STREAM_SPLIT as PLAIN.
 * Each delta depends on all before it, so picking rows would save little; and once they are PLAIN, every conversion
 * and check of parquet/plain.h serves them. */
#pragma once

#include "format/parquet/chunk.h"

/* `content` holds at most `most_values`. The result lies in `block`. Refuses any other encoding by name. */
SKUA_MUST skua_status skua_parquet_expand(skua_ctx *cx, const skua_parquet_chunk *chunk, int32_t encoding,
                                          skua_bytes content, uint32_t most_values, skua_block *block, skua_bytes *out);
