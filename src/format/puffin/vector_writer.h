/* puffin/vector_writer.h: the parts of a Puffin file of deletion vectors: the magic, the blobs, and the footer. */
#pragma once

#include "base/buffer.h"
#include "base/query.h"

#define SKUA_PUFFIN_MAGIC "PFA1"

typedef struct skua_puffin_vector {
    const char *data_path;
    uint64_t offset;
    uint64_t size;
    uint64_t cardinality;
} skua_puffin_vector;

/* Appends one blob, with a position for each set bit. Those past `row_count` are clear. */
SKUA_MUST skua_status skua_deletion_vector_put(skua_ctx *cx, skua_buffer *out, const uint64_t *bits, uint64_t row_count,
                                               uint64_t *cardinality);
void skua_puffin_put_footer(skua_buffer *out, const skua_puffin_vector *vectors, size_t count);
