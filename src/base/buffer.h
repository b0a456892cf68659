/* base/buffer.h: a growable run of bytes or text, charged to the query's budget.
 * Appending cannot fail: a buffer that could not grow remembers it, and `skua_buffer_check` reports it once. */
#pragma once

#include "base/memory.h"

typedef struct skua_buffer {
    skua_block block;
    size_t size;
    skua_budget *budget; /* NULL: not charged */
    bool failed;
} skua_buffer;

skua_buffer skua_buffer_for(skua_ctx *cx);
void skua_buffer_release(skua_buffer *buffer);
SKUA_MUST skua_status skua_buffer_check(skua_ctx *cx, const skua_buffer *buffer);

/* Adds `size` bytes for the caller to fill. NULL if the buffer could not grow. */
uint8_t *skua_buffer_extend(skua_buffer *buffer, size_t size);
void skua_buffer_append(skua_buffer *buffer, const void *data, size_t size);
void skua_buffer_append_text(skua_buffer *buffer, const char *text);
SKUA_PRINTF(2) void skua_buffer_format(skua_buffer *buffer, const char *format, ...);

/* The contents with a NUL after them; valid until the next append. */
const char *skua_buffer_text(skua_buffer *buffer);

SKUA_INLINE void skua_buffer_append_byte(skua_buffer *buffer, char byte) {
    if (buffer->size + 1 < buffer->block.size && !buffer->failed)
        buffer->block.data[buffer->size++] = (uint8_t)byte;
    else
        skua_buffer_append(buffer, &byte, 1);
}

SKUA_INLINE skua_bytes skua_buffer_bytes(const skua_buffer *buffer) {
    return (skua_bytes){buffer->block.data, buffer->size};
}
