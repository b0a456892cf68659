/* parquet/thrift.h: a cursor over Thrift's compact protocol.
 * Damage makes the cursor fail for good: it then gives zeros and ends every loop, so callers check once, at the end.
 *     for (skua_thrift_field field = {0}; skua_thrift_next(thrift, &field);)
 *         if (field.id == 1) count = skua_thrift_integer(thrift, field); else skua_thrift_skip(thrift, field); */
#pragma once

#include "base/common.h"

typedef enum {
    SKUA_THRIFT_STOP,
    SKUA_THRIFT_TRUE,
    SKUA_THRIFT_FALSE,
    SKUA_THRIFT_I8,
    SKUA_THRIFT_I16,
    SKUA_THRIFT_I32,
    SKUA_THRIFT_I64,
    SKUA_THRIFT_DOUBLE,
    SKUA_THRIFT_BINARY,
    SKUA_THRIFT_LIST,
    SKUA_THRIFT_SET,
    SKUA_THRIFT_MAP,
    SKUA_THRIFT_STRUCT,
    SKUA_THRIFT_UUID
} skua_thrift_type;

typedef struct skua_thrift {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
} skua_thrift;

/* A struct's field, or with id 0 a list's element. */
typedef struct skua_thrift_field {
    uint16_t id;
    uint8_t type;
} skua_thrift_field;

SKUA_INLINE skua_thrift skua_thrift_open(const uint8_t *data, size_t size) {
    return (skua_thrift){.at = data, .end = data + size};
}

SKUA_INLINE bool skua_thrift_expect(skua_thrift *thrift, bool condition) {
    if (SKUA_UNLIKELY(!condition)) {
        thrift->failed = true;
        thrift->at = thrift->end;
    }
    return condition;
}

SKUA_INLINE uint8_t skua_thrift_byte(skua_thrift *thrift) {
    return skua_thrift_expect(thrift, thrift->at < thrift->end) ? *thrift->at++ : 0;
}

SKUA_INLINE uint64_t skua_thrift_varint(skua_thrift *thrift) {
    uint64_t value = 0;
    for (unsigned shift = 0; skua_thrift_expect(thrift, shift < 64); shift += 7) {
        uint8_t byte = skua_thrift_byte(thrift);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    return 0;
}

SKUA_INLINE int64_t skua_thrift_zigzag(skua_thrift *thrift) {
    uint64_t coded = skua_thrift_varint(thrift);
    return (int64_t)((coded >> 1) ^ (0 - (coded & 1)));
}

/* Moves to the next field of the struct; false at its end. `*field` starts as {0}. */
SKUA_INLINE bool skua_thrift_next(skua_thrift *thrift, skua_thrift_field *field) {
    uint8_t header = skua_thrift_byte(thrift);
    field->type = header & 0x0F;
    if (field->type == SKUA_THRIFT_STOP)
        return false;
    field->id = header >> 4 ? (uint16_t)(field->id + (header >> 4)) : (uint16_t)skua_thrift_zigzag(thrift);
    return true;
}

/* Says whether the fields of a struct follow; a value of another type is damage. */
SKUA_INLINE bool skua_thrift_enter(skua_thrift *thrift, skua_thrift_field field) {
    return skua_thrift_expect(thrift, field.type == SKUA_THRIFT_STRUCT);
}

SKUA_INLINE bool skua_thrift_boolean(skua_thrift *thrift, skua_thrift_field field) {
    skua_thrift_expect(thrift, field.type == SKUA_THRIFT_TRUE || field.type == SKUA_THRIFT_FALSE);
    return field.type == SKUA_THRIFT_TRUE;
}

/* Of any width. */
SKUA_INLINE int64_t skua_thrift_integer(skua_thrift *thrift, skua_thrift_field field) {
    if (field.type == SKUA_THRIFT_I8)
        return (int8_t)skua_thrift_byte(thrift);
    skua_thrift_expect(thrift, field.type >= SKUA_THRIFT_I16 && field.type <= SKUA_THRIFT_I64);
    return skua_thrift_zigzag(thrift);
}

int32_t skua_thrift_i32(skua_thrift *thrift, skua_thrift_field field);
/* An i32 that may not be negative. */
uint32_t skua_thrift_size(skua_thrift *thrift, skua_thrift_field field);
/* Points into the input. */
skua_bytes skua_thrift_binary(skua_thrift *thrift, skua_thrift_field field);
/* The number of elements that follow, which is at most the number of bytes left. */
uint32_t skua_thrift_list(skua_thrift *thrift, skua_thrift_field field, skua_thrift_field *element);
/* Reads a union and gives the id of its member, or 0. The member's own fields are skipped. */
uint16_t skua_thrift_choice(skua_thrift *thrift, skua_thrift_field field);
/* Values nested more than 32 deep count as damage. */
void skua_thrift_skip(skua_thrift *thrift, skua_thrift_field field);
