#include "format/parquet/thrift.h"

enum { MAX_DEPTH = 32, LONG_LIST = 15 };

static size_t bytes_left(const skua_thrift *thrift) {
    return (size_t)(thrift->end - thrift->at);
}

static skua_bytes take_bytes(skua_thrift *thrift, uint64_t size) {
    if (!skua_thrift_expect(thrift, size <= bytes_left(thrift)))
        size = 0;
    skua_bytes bytes = {thrift->at, size};
    thrift->at += size;
    return bytes;
}

int32_t skua_thrift_i32(skua_thrift *thrift, skua_thrift_field field) {
    int64_t value = skua_thrift_integer(thrift, field);
    return skua_thrift_expect(thrift, value == (int32_t)value) ? (int32_t)value : 0;
}

uint32_t skua_thrift_size(skua_thrift *thrift, skua_thrift_field field) {
    int32_t value = skua_thrift_i32(thrift, field);
    return skua_thrift_expect(thrift, value >= 0) ? (uint32_t)value : 0;
}

skua_bytes skua_thrift_binary(skua_thrift *thrift, skua_thrift_field field) {
    skua_thrift_expect(thrift, field.type == SKUA_THRIFT_BINARY);
    return take_bytes(thrift, skua_thrift_varint(thrift));
}

uint32_t skua_thrift_list(skua_thrift *thrift, skua_thrift_field field, skua_thrift_field *element) {
    skua_thrift_expect(thrift, field.type == SKUA_THRIFT_LIST || field.type == SKUA_THRIFT_SET);
    uint8_t header = skua_thrift_byte(thrift);
    *element = (skua_thrift_field){.type = header & 0x0F};
    uint64_t count = header >> 4 == LONG_LIST ? skua_thrift_varint(thrift) : (uint64_t)(header >> 4);
    return skua_thrift_expect(thrift, count <= bytes_left(thrift) && count <= INT32_MAX) ? (uint32_t)count : 0;
}

uint16_t skua_thrift_choice(skua_thrift *thrift, skua_thrift_field field) {
    uint16_t chosen = 0;
    skua_thrift_enter(thrift, field);
    for (skua_thrift_field member = {0}; skua_thrift_next(thrift, &member);) {
        chosen = member.id;
        skua_thrift_skip(thrift, member);
    }
    return chosen;
}

static void skip_container(skua_thrift *thrift, uint8_t type, int depth);

SKUA_INLINE void skip_value(skua_thrift *thrift, uint8_t type, int depth) {
    if (type >= SKUA_THRIFT_I16 && type <= SKUA_THRIFT_I64)
        skua_thrift_varint(thrift);
    else if (type == SKUA_THRIFT_BINARY)
        take_bytes(thrift, skua_thrift_varint(thrift));
    else if (type >= SKUA_THRIFT_LIST && type <= SKUA_THRIFT_STRUCT)
        skip_container(thrift, type, depth + 1);
    else if (type == SKUA_THRIFT_I8 || type == SKUA_THRIFT_DOUBLE || type == SKUA_THRIFT_UUID)
        take_bytes(thrift, type == SKUA_THRIFT_I8 ? 1 : type == SKUA_THRIFT_DOUBLE ? 8 : 16);
    else
        skua_thrift_expect(thrift, type == SKUA_THRIFT_TRUE || type == SKUA_THRIFT_FALSE);
}

/* A field's header holds its boolean, but a boolean element takes a byte. */
static void skip_element(skua_thrift *thrift, uint8_t type, int depth) {
    skip_value(thrift, type == SKUA_THRIFT_TRUE || type == SKUA_THRIFT_FALSE ? SKUA_THRIFT_I8 : type, depth);
}

static void skip_container(skua_thrift *thrift, uint8_t type, int depth) {
    if (!skua_thrift_expect(thrift, depth <= MAX_DEPTH))
        return;
    if (type == SKUA_THRIFT_STRUCT) {
        for (skua_thrift_field field = {0}; skua_thrift_next(thrift, &field);)
            skip_value(thrift, field.type, depth);
    } else if (type == SKUA_THRIFT_MAP) {
        uint64_t count = skua_thrift_varint(thrift);
        uint8_t types = count ? skua_thrift_byte(thrift) : 0;
        for (; count && !thrift->failed; count--) {
            skip_element(thrift, types >> 4, depth);
            skip_element(thrift, types & 0x0F, depth);
        }
    } else {
        skua_thrift_field element;
        uint32_t count = skua_thrift_list(thrift, (skua_thrift_field){.type = type}, &element);
        for (; count && !thrift->failed; count--)
            skip_element(thrift, element.type, depth);
    }
}

void skua_thrift_skip(skua_thrift *thrift, skua_thrift_field field) {
    skip_value(thrift, field.type, 0);
}
