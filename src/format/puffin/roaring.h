/* puffin/roaring.h: decodes a Roaring bitmap in its portable form straight into a plain bitmap of rows.
 * All of it is checked, also the positions that lie past the rows. Nothing is allocated. */
#pragma once

#include "base/query.h"

/* Sets the bit of each position below `row_count`. `bytes` must be a 64-bit bitmap and no more. */
SKUA_MUST skua_status skua_roaring_mark(skua_ctx *cx, skua_bytes bytes, uint64_t *bits, uint64_t row_count);
/* The same for the 32-bit bitmap that `*bytes` starts with, which it takes off. */
SKUA_MUST skua_status skua_roaring32_mark(skua_ctx *cx, skua_bytes *bytes, uint64_t *bits, uint64_t row_count);
