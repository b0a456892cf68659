#include "table/iceberg/values.h"

#include "base/text.h"
#include "vector/pack.h"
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

/* The column was a DATE when the value was written. */
static bool timestamp_from_days(skua_type type, int64_t days, skua_value *out) {
    return skua_iceberg_value_from_integer(
        type, (skua_i128)days * (skua_type_step_ns(skua_type_of(SKUA_DATE)) / skua_type_step_ns(type)), out);
}

static bool decode_integer(skua_type type, skua_bytes bytes, skua_value *out) {
    if (bytes.size == sizeof(int64_t))
        return skua_iceberg_value_from_integer(type, (int64_t)skua_load_u64(bytes.data), out);
    if (bytes.size == sizeof(int32_t) && skua_type_without_nanos(type).id == SKUA_TIMESTAMP)
        return timestamp_from_days(type, (int32_t)skua_load_u32(bytes.data), out);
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
    case SKUA_TIMESTAMP_NS:
    case SKUA_TIMESTAMPTZ_NS:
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

size_t skua_iceberg_minimal_size(skua_i128 number) {
    size_t size = 1;
    for (; number < INT8_MIN || number > INT8_MAX; number >>= 8)
        size++;
    return size;
}

skua_bytes skua_iceberg_bound_of(skua_arena *arena, const skua_value *value) {
    skua_physical physical = skua_type_physical(value->type);
    if (physical == SKUA_STRING) {
        size_t length = value->as.string.length;
        return (skua_bytes){(const uint8_t *)skua_arena_text(arena, skua_string_data(&value->as.string), length),
                            length};
    }
    size_t size = skua_physical_width(physical);
    uint8_t *bytes = skua_arena_copy(arena, &value->as, size);
    if (value->type.id == SKUA_UUID) {
        skua_store_big_endian((skua_u128)skua_iceberg_flip_uuid(value->as.i128), size, bytes);
    } else if (value->type.id == SKUA_DECIMAL) {
        size = skua_iceberg_minimal_size(skua_value_as_integer(value));
        skua_store_big_endian((skua_u128)skua_value_as_integer(value), size, bytes);
    }
    return (skua_bytes){bytes, size};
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
        if (skua_type_without_nanos(type).id == SKUA_TIMESTAMP && stored->type->is_int)
            return timestamp_from_days(type, stored->integer, out);
        return (skua_type_is_integer(type) || (type.id >= SKUA_DATE && type.id <= SKUA_TIMESTAMPTZ_NS)) &&
               skua_iceberg_value_from_integer(type, stored->integer, out);
    case SKUA_AVRO_FLOAT:
    case SKUA_AVRO_DOUBLE: *out = float_value(type, stored->real); return skua_type_is_float(type);
    default: return skua_avro_is_bytes(stored) && decode_avro_bytes(type, stored->bytes, out);
    }
}

static skua_status add_item(skua_ctx *cx, skua_arena *arena, const skua_field *field, const skua_json *json,
                            skua_values *items) {
    skua_value item;
    if (!json && field->initial_default)
        item = *field->initial_default;
    else
        SKUA_TRY(skua_iceberg_value_from_json(cx, arena, field, json, &item));
    SKUA_PUSH(arena, items, item);
    return skua_poll(cx);
}

static skua_status add_map_items(skua_ctx *cx, skua_arena *arena, const skua_field *parts, const skua_json *json,
                                 skua_values *items) {
    const skua_json *keys = skua_json_get(json, "keys");
    const skua_json *values = skua_json_get(json, "values");
    const skua_json *value = NULL;
    if (skua_json_count(keys) != skua_json_count(values) || (!keys && skua_json_count(json) > 0))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "a map is not written as keys and as many values");
    SKUA_JSON_EACH(key, keys) {
        if (!skua_json_is_set(key))
            return skua_fail(cx, SKUA_DATA_CORRUPTED, "a map has a null key");
        value = skua_json_next_item(values, value);
        SKUA_TRY(add_item(cx, arena, &parts[0], key, items));
        SKUA_TRY(add_item(cx, arena, &parts[1], value, items));
    }
    return SKUA_OK;
}

static skua_status nested_from_json(skua_ctx *cx, skua_arena *arena, skua_type type, const skua_json *json,
                                    skua_value *out) {
    if (skua_json_kind_of(json) != (type.id == SKUA_ARRAY ? SKUA_JSON_ARRAY : SKUA_JSON_OBJECT))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "it is no value of type %s", skua_type_name(arena, type));
    skua_values items = {0};
    if (type.id == SKUA_MAP) {
        SKUA_TRY(add_map_items(cx, arena, type.children->items, json, &items));
    } else if (type.id == SKUA_ARRAY) {
        SKUA_JSON_EACH(item, json)
            SKUA_TRY(add_item(cx, arena, type.children->items, item, &items));
    } else {
        SKUA_EACH(field, *type.children)
            SKUA_TRY(
                add_item(cx, arena, field, skua_json_get(json, skua_arena_format(arena, "%d", field->id)), &items));
    }
    return skua_pack_value(cx, arena, type, items.items, items.count, out);
}

skua_status skua_iceberg_value_from_json(skua_ctx *cx, skua_arena *arena, const skua_field *field,
                                         const skua_json *json, skua_value *out) {
    skua_type type = field->type;
    if (!skua_json_is_set(json) || field->unsupported || type.id == SKUA_UNKNOWN) {
        *out = skua_value_null(type);
        return SKUA_OK;
    }
    if (skua_type_is_nested(type))
        return nested_from_json(cx, arena, type, json, out);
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
