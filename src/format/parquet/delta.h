/* parquet/delta.h: decodes one run of DELTA_BINARY_PACKED integers. SKUA_PADDING readable bytes must follow it. */
#pragma once

#include "base/query.h"

/* Takes the run off the front of `content`, and writes its `*count` integers of `size` bytes, 4 or 8, to `block`. */
SKUA_MUST skua_status skua_parquet_delta_decode(skua_ctx *cx, skua_bytes *content, size_t size, uint32_t most_values,
                                                skua_block *block, uint32_t *count);
