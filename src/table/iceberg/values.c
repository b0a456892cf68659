#include "table/iceberg/values.h"

#include "base/text.h"
#include "vector/value_text.h"

enum { UUID_BYTES = 16, UUID_TEXT_LENGTH = 36 };

bool skua_iceberg_value_from_integer(skua_type type, skua_i128 number, skua_value *out) {
    *out = skua_value_integer(type, number);
    return skua_value_as_integer(out) == number;
}

skua_value skua_iceberg_value_from_bytes(skua_type type, const void *data, size_t size) {
    skua_value value = skua_value_text(data, size);
    value.type = type;
    return value;
}

static skua_value float_value(skua_type type, double number) {
    skua_value value = skua_value_double(type.id == SKUA_REAL ? 0 : number);
    value.type = type;
    if (type.id == SKUA_REAL)
        value.as.f32 = (float)number;
    return value;
}

/* Big-endian two's complement of any width. False if there are no bytes, or the number needs over 128 bits. */
static bool read_big_endian(skua_bytes bytes, skua_i128 *out) {
    if (bytes.size == 0)
        return false;
    skua_i128 number = bytes.data[0] < 0x80 ? 0 : -1;
    for (size_t i = 0; i < bytes.size; i++) {
        skua_i128 shifted = (skua_i128)((skua_u128)number << 8 | bytes.data[i]);
        if (shifted >> 8 != number)
            return false;
        number = shifted;
    }
    *out = number;
    return true;
}

static bool decode_float(skua_type type, skua_bytes bytes, skua_value *out) {
    if (bytes.size == sizeof(float)) {
        float number;
        memcpy(&number, bytes.data, sizeof number);
        *out = float_value(type, (double)number);
        return true;
    }
    if (bytes.size != sizeof(double) || type.id != SKUA_DOUBLE)
        return false;
    double number;
    memcpy(&number, bytes.data, sizeof number);
    *out = float_value(type, number);
    return true;
}

static bool decode_integer(skua_type type, skua_bytes bytes, skua_value *out) {
    if (bytes.size == sizeof(int64_t))
        return skua_iceberg_value_from_integer(type, (int64_t)skua_load_u64(bytes.data), out);
    bool allows_four_bytes = type.id == SKUA_INT || type.id == SKUA_BIGINT || type.id == SKUA_DATE;
    return bytes.size == sizeof(int32_t) && allows_four_bytes &&
           skua_iceberg_value_from_integer(type, (int32_t)skua_load_u32(bytes.data), out);
}

static bool decode_bytes(skua_type type, skua_bytes bytes, skua_value *out) {
    skua_i128 number;
    switch (type.id) {
    case SKUA_BOOLEAN: *out = skua_value_boolean(bytes.size == 1 && bytes.data[0] != 0); return bytes.size == 1;
    case SKUA_INT:
    case SKUA_BIGINT:
    case SKUA_DATE:
    case SKUA_TIME:
    case SKUA_TIMESTAMP:
    case SKUA_TIMESTAMPTZ: return decode_integer(type, bytes, out);
    case SKUA_REAL:
    case SKUA_DOUBLE: return decode_float(type, bytes, out);
    case SKUA_DECIMAL: return read_big_endian(bytes, &number) && skua_iceberg_value_from_integer(type, number, out);
    case SKUA_UUID:
        return bytes.size == UUID_BYTES && read_big_endian(bytes, &number) &&
               skua_iceberg_value_from_integer(type, skua_iceberg_flip_uuid(number), out);
    case SKUA_VARCHAR:
    case SKUA_BINARY:
        *out = skua_iceberg_value_from_bytes(type, bytes.data, bytes.size);
        return bytes.size <= INT32_MAX;
    default: return false;
    }
}

skua_value skua_iceberg_value_from_bound(skua_type type, skua_bytes bytes) {
    skua_value value;
    return bytes.data && decode_bytes(type, bytes, &value) ? value : skua_value_null(type);
}

static int hex_digit(uint8_t character) {
    int lower = character | 0x20;
    return character >= '0' && character <= '9' ? character - '0'
           : lower >= 'a' && lower <= 'f'       ? lower - 'a' + 10
                                                : -1;
}

/* Pairs of hex digits, with any dashes between them. `out` has room for half of `text`. */
static bool decode_hex(skua_bytes text, uint8_t *out, size_t *size) {
    *size = 0;
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] == '-')
            continue;
        int high = hex_digit(text.data[at++]);
        int low = at < text.size ? hex_digit(text.data[at]) : -1;
        if (high < 0 || low < 0)
            return false;
        out[(*size)++] = (uint8_t)(high * 16 + low);
    }
    return true;
}

static bool decode_avro_bytes(skua_type type, skua_bytes bytes, skua_value *out) {
    uint8_t uuid[UUID_TEXT_LENGTH / 2];
    size_t size;
    if (type.id == SKUA_UUID && bytes.size == UUID_TEXT_LENGTH)
        return decode_hex(bytes, uuid, &size) && decode_bytes(type, (skua_bytes){uuid, size}, out);
    if (type.id == SKUA_VARCHAR && !skua_utf8_is_valid(bytes.data, bytes.size))
        return false;
    return (type.id == SKUA_DECIMAL || type.id == SKUA_UUID || type.id == SKUA_VARCHAR || type.id == SKUA_BINARY) &&
           decode_bytes(type, bytes, out);
}

bool skua_iceberg_value_from_avro(skua_type type, const skua_avro_value *stored, skua_value *out) {
    switch (stored->kind) {
    case SKUA_AVRO_NULL: *out = skua_value_null(type); return true;
    case SKUA_AVRO_BOOLEAN: *out = skua_value_boolean(stored->integer != 0); return type.id == SKUA_BOOLEAN;
    case SKUA_AVRO_LONG:
        return (skua_type_is_integer(type) || (type.id >= SKUA_DATE && type.id <= SKUA_TIMESTAMPTZ)) &&
               skua_iceberg_value_from_integer(type, stored->integer, out);
    case SKUA_AVRO_FLOAT:
    case SKUA_AVRO_DOUBLE: *out = float_value(type, stored->real); return skua_type_is_float(type);
    default: return skua_avro_is_bytes(stored) && decode_avro_bytes(type, stored->bytes, out);
    }
}

skua_status skua_iceberg_value_from_json(skua_ctx *cx, skua_arena *arena, skua_type type, const skua_json *json,
                                         skua_value *out) {
    if (!skua_json_is_set(json)) {
        *out = skua_value_null(type);
        return SKUA_OK;
    }
    skua_bytes text = skua_json_string(arena, json);
    if (!text.data)
        text = (skua_bytes){skua_arena_copy(arena, json->text, json->length), json->length};
    if (type.id != SKUA_BINARY)
        return skua_value_parse(cx, arena, type, (const char *)text.data, text.size, out);
    uint8_t *bytes = skua_arena_take(arena, text.size / 2);
    size_t size;
    if (!decode_hex(text, bytes, &size))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "a binary value is not written in hex digits");
    *out = skua_iceberg_value_from_bytes(type, bytes, size);
    return SKUA_OK;
}
