/* parquet/peek.h: a few entries of a large dictionary, without decoding all of it.
 * Writers add entries as they meet them, so an early row needs only the dictionary's beginning. */
#pragma once

#include "format/parquet/pages.h"

/* Moves a new cursor to the dictionary, if peeking at that pays. */
SKUA_MUST skua_status skua_parquet_peek_begin(skua_ctx *cx, skua_parquet_pages *pages, bool *pays);
/* Writes the value of each code, and zeros for that of NULL. Strings point into `scratch` or the chunk. */
SKUA_MUST skua_status skua_parquet_peek(skua_ctx *cx, skua_arena *scratch, skua_parquet_pages *pages,
                                        const uint32_t *codes, uint32_t count, void *out);
