/* parquet/peek.h: a few entries of a large dictionary, without decoding all of it.
 * Writers add entries as they meet them, so an early row needs only the dictionary's beginning. */
#pragma once

#include "format/parquet/chunk.h"

/* The count of entries if peeking is worth it; else 0. */
uint32_t skua_parquet_peek_count(skua_ctx *cx, const skua_parquet_chunk *chunk);
/* Writes the value of each code, and zeros for that of NULL. Strings point into `scratch` or the chunk. */
SKUA_MUST skua_status skua_parquet_peek(skua_ctx *cx, skua_arena *scratch, skua_decompressor *decompressor,
                                        const skua_parquet_chunk *chunk, const uint32_t *codes, uint32_t count,
                                        void *out);
