/* format/text_output.h: what the writers of CSV and JSON rows share. They write straight into a buffer's spare room. */
#pragma once

#include "vector/text_syntax.h"
#include "vector/value_text.h"
#include "vector/vector.h"

typedef uint8_t skua_text_lanes __attribute__((vector_size(16)));

/* The end of the contents, with room for `size` more bytes; NULL if the buffer could not grow. */
SKUA_INLINE char *skua_output_room(skua_buffer *out, size_t size) {
    if (SKUA_UNLIKELY(size >= out->block.size - out->size)) {
        if (!skua_buffer_extend(out, size))
            return NULL;
        out->size -= size;
    }
    return (char *)out->block.data + out->size;
}

SKUA_INLINE void skua_output_end_at(skua_buffer *out, const char *end) {
    out->size = (size_t)(end - (const char *)out->block.data);
}

typedef skua_text_lanes skua_text_lanes_test(skua_text_lanes bytes, const void *context);

/* Copies a text, and tells whether `test` sets the lane of any of its bytes. Needs room for a set of lanes more. */
SKUA_INLINE bool skua_output_copy_and_test(char *to, const skua_string *text, skua_text_lanes_test *test,
                                           const void *context) {
    static const skua_text_lanes positions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    skua_text_lanes bytes, found = {0};
    size_t size = text->length;
    if (size <= SKUA_STRING_INLINE) {
        memcpy(to, skua_string_data(text), SKUA_STRING_INLINE);
        memcpy(&bytes, text, sizeof bytes);
        found = test(bytes, context) & (skua_text_lanes)(positions - (uint8_t)sizeof text->length < (uint8_t)size);
    } else if (size < sizeof bytes) {
        memcpy(to, text->pointer, size);
        memcpy(&bytes, text->pointer, sizeof bytes / 2);
        memcpy((char *)&bytes + sizeof bytes / 2, text->pointer + size - sizeof bytes / 2, sizeof bytes / 2);
        found = test(bytes, context);
    } else {
        for (size_t next = 0; next < size; next += sizeof bytes) {
            size_t at = SKUA_MIN(next, size - sizeof bytes);
            memcpy(&bytes, text->pointer + at, sizeof bytes);
            memcpy(to + at, &bytes, sizeof bytes);
            found |= test(bytes, context);
        }
    }
    uint64_t halves[2];
    memcpy(halves, &found, sizeof found);
    return (halves[0] | halves[1]) != 0;
}

/* For a value that is not NULL, text, binary or nested. Needs SKUA_VALUE_TEXT_SIZE bytes, and gives the end. */
SKUA_INLINE char *skua_output_scalar(char *to, skua_zone zone, const skua_type *type, const skua_vector *vector,
                                     uint32_t row) {
    size_t index = skua_vector_index(vector, row);
    if (type->id == SKUA_INT)
        return skua_write_decimal(to, SKUA_AT(int32_t, vector->values, index), 0);
    if (type->id == SKUA_BIGINT || (type->id == SKUA_DECIMAL && vector->physical == SKUA_I64))
        return skua_write_decimal(to, SKUA_AT(int64_t, vector->values, index), type->scale);
    if (type->id == SKUA_DATE)
        return skua_write_date(to, SKUA_AT(int32_t, vector->values, index));
    skua_value value = skua_vector_get(vector, *type, row);
    return to + skua_value_format_short_in(zone, &value, to);
}
