#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/query.h"

skua_buffer skua_buffer_for(skua_ctx *cx) {
    return (skua_buffer){.budget = &cx->query->budget};
}

void skua_buffer_release(skua_buffer *buffer) {
    skua_block_release(&buffer->block);
    *buffer = (skua_buffer){.budget = buffer->budget};
}

skua_status skua_buffer_check(skua_ctx *cx, const skua_buffer *buffer) {
    return buffer->failed ? skua_budget_fail(cx, buffer->budget) : SKUA_OK;
}

/* Keeps one byte spare, for the NUL. */
static bool make_room(skua_buffer *buffer, size_t size) {
    if (buffer->failed)
        return false;
    if (size < buffer->block.size - buffer->size)
        return true;
    skua_block grown;
    if (size > SIZE_MAX / 4 ||
        !skua_block_try(buffer->budget, SKUA_MAX(buffer->size + size + 1, buffer->block.size * 2), &grown)) {
        buffer->failed = true;
        return false;
    }
    if (buffer->size > 0)
        memcpy(grown.data, buffer->block.data, buffer->size);
    skua_block_release(&buffer->block);
    buffer->block = grown;
    return true;
}

uint8_t *skua_buffer_extend(skua_buffer *buffer, size_t size) {
    if (!make_room(buffer, size))
        return NULL;
    buffer->size += size;
    return buffer->block.data + buffer->size - size;
}

void skua_buffer_append(skua_buffer *buffer, const void *data, size_t size) {
    uint8_t *place = skua_buffer_extend(buffer, size);
    if (place && size > 0)
        memcpy(place, data, size);
}

void skua_buffer_append_text(skua_buffer *buffer, const char *text) {
    skua_buffer_append(buffer, text, strlen(text));
}

void skua_buffer_format(skua_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    uint8_t *place = length > 0 ? skua_buffer_extend(buffer, (size_t)length) : NULL;
    if (!place)
        return;
    va_start(arguments, format);
    (void)vsnprintf((char *)place, (size_t)length + 1, format, arguments);
    va_end(arguments);
}

const char *skua_buffer_text(skua_buffer *buffer) {
    if (!buffer->block.data)
        return "";
    buffer->block.data[buffer->size] = '\0';
    return (const char *)buffer->block.data;
}
