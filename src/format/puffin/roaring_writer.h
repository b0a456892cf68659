/* puffin/roaring_writer.h: encodes a plain bitmap of rows as a 64-bit Roaring bitmap in its portable form.
 * Each container takes the smallest of its three forms. */
#pragma once

#include "base/buffer.h"
#include "base/query.h"

/* Appends to `out`, and gives the number of set bits. Those past `row_count` are clear. */
SKUA_MUST skua_status skua_roaring_put(skua_ctx *cx, skua_buffer *out, const uint64_t *bits, uint64_t row_count,
                                       uint64_t *cardinality);
