/* vector/value.h: single values, and the one definition of their order.
 * NaN equals itself and sorts highest, the two zeros are equal, text compares by bytes, and intervals compare by
 * length with 30-day months. Nested values compare item by item; inside them NULL equals itself and sorts last. */
#pragma once

#include "vector/type.h"

enum { SKUA_STRING_INLINE = 12, SKUA_MAX_VALUE_BYTES = 1 << 30 };

/* Up to 12 bytes lie inside, padded with zeros, so short strings are equal when their 16 bytes are. A longer one
 * keeps its first four bytes inside and points at all of them; it does not own them. */
typedef struct skua_string {
    uint32_t length;
    char prefix[4];
    union {
        char rest[8];
        const char *pointer;
    };
} skua_string;

typedef struct skua_interval {
    int32_t months;
    int32_t days;
    int64_t micros;
} skua_interval;

/* Always at the type's full width. */
typedef struct skua_value {
    skua_type type;
    bool is_null;
    union {
        uint8_t boolean;
        int32_t i32;
        int64_t i64;
        skua_i128 i128;
        float f32;
        double f64;
        skua_string string; /* also a nested value */
        skua_interval interval;
    } as;
} skua_value;

typedef SKUA_LIST(skua_value) skua_values;

#define SKUA_MICROS_PER_DAY INT64_C(86400000000)

/* For a short string this points into `*string`, so it must not be a temporary. */
SKUA_INLINE const char *skua_string_data(const skua_string *string) {
    return string->length <= SKUA_STRING_INLINE ? (const char *)string + sizeof string->length : string->pointer;
}

/* Put together in registers: loading a view that was just stored in pieces would stall. */
SKUA_INLINE skua_string skua_string_view(const void *data, size_t length) {
    const uint8_t *bytes = data;
    uint32_t prefix = 0;
    uint64_t rest = 0;
    if (length >= 4)
        prefix = skua_load_u32(bytes);
    else if (length > 0)
        prefix =
            bytes[0] | (uint32_t)bytes[length / 2] << length / 2 * 8 | (uint32_t)bytes[length - 1] << (length - 1) * 8;
    if (length > SKUA_STRING_INLINE)
        rest = (uintptr_t)data;
    else if (length >= 8)
        rest = skua_load_u64(bytes + length - 8) >> (SKUA_STRING_INLINE - length) * 8;
    else if (length > 4)
        rest = skua_load_u32(bytes + length - 4) >> (8 - length) * 8;
    skua_string string = {.length = (uint32_t)length};
    memcpy(string.prefix, &prefix, sizeof prefix);
    memcpy(string.rest, &rest, sizeof rest);
    return string;
}

/* Of at least 8 bytes. Up to 32 are four words, which overlap where there are fewer. */
SKUA_INLINE bool skua_long_bytes_equal(const char *a, const char *b, size_t length) {
    if (length > 32)
        return memcmp(a, b, length) == 0;
    size_t last = length - 8, inset = SKUA_MIN(last, 8);
    return ((skua_load_u64(a) ^ skua_load_u64(b)) | (skua_load_u64(a + inset) ^ skua_load_u64(b + inset)) |
            (skua_load_u64(a + last - inset) ^ skua_load_u64(b + last - inset)) |
            (skua_load_u64(a + last) ^ skua_load_u64(b + last))) == 0;
}

SKUA_INLINE bool skua_string_equal(const skua_string *a, const skua_string *b) {
    if (skua_load_u64(a) != skua_load_u64(b))
        return false;
    if (skua_load_u64(a->rest) == skua_load_u64(b->rest))
        return true;
    return a->length > SKUA_STRING_INLINE && skua_long_bytes_equal(a->pointer, b->pointer, a->length);
}

SKUA_INLINE int skua_string_compare(const skua_string *a, const skua_string *b) {
    uint32_t a_prefix = __builtin_bswap32(skua_load_u32(a->prefix));
    uint32_t b_prefix = __builtin_bswap32(skua_load_u32(b->prefix));
    if (a_prefix != b_prefix)
        return a_prefix < b_prefix ? -1 : 1;
    if (SKUA_MAX(a->length, b->length) <= SKUA_STRING_INLINE) {
        uint64_t a_rest = __builtin_bswap64(skua_load_u64(a->rest)), b_rest = __builtin_bswap64(skua_load_u64(b->rest));
        if (a_rest != b_rest)
            return a_rest < b_rest ? -1 : 1;
        return (int)a->length - (int)b->length;
    }
    int order = memcmp(skua_string_data(a), skua_string_data(b), SKUA_MIN(a->length, b->length));
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

SKUA_INLINE skua_i128 skua_interval_length(const skua_interval *interval) {
    return ((skua_i128)interval->months * 30 + interval->days) * SKUA_MICROS_PER_DAY + interval->micros;
}

int skua_nested_compare(const skua_string *a, const skua_string *b);

/* `a[i] < b[j]` and `a[i] == b[j]`. With a constant `physical` the switch folds away. */
SKUA_INLINE bool skua_less(skua_physical physical, const void *a, size_t i, const void *b, size_t j) {
#define SKUA_AT(type, values, index) (((const type *)(values))[index])
#define SKUA_FLOAT_LESS(x, y) (((x) == (x)) & !((x) >= (y)))
    switch (physical) {
    case SKUA_BOOL: return SKUA_AT(uint8_t, a, i) < SKUA_AT(uint8_t, b, j);
    case SKUA_I32: return SKUA_AT(int32_t, a, i) < SKUA_AT(int32_t, b, j);
    case SKUA_I64: return SKUA_AT(int64_t, a, i) < SKUA_AT(int64_t, b, j);
    case SKUA_I128: return SKUA_AT(skua_i128, a, i) < SKUA_AT(skua_i128, b, j);
    case SKUA_F32: return SKUA_FLOAT_LESS(SKUA_AT(float, a, i), SKUA_AT(float, b, j));
    case SKUA_F64: return SKUA_FLOAT_LESS(SKUA_AT(double, a, i), SKUA_AT(double, b, j));
    case SKUA_STRING: return skua_string_compare(&SKUA_AT(skua_string, a, i), &SKUA_AT(skua_string, b, j)) < 0;
    case SKUA_DURATION:
        return skua_interval_length(&SKUA_AT(skua_interval, a, i)) <
               skua_interval_length(&SKUA_AT(skua_interval, b, j));
    case SKUA_NESTED: return skua_nested_compare(&SKUA_AT(skua_string, a, i), &SKUA_AT(skua_string, b, j)) < 0;
    default: return false;
    }
}

SKUA_INLINE bool skua_equal(skua_physical physical, const void *a, size_t i, const void *b, size_t j) {
#define SKUA_FLOAT_EQUAL(x, y) (((x) == (y)) | (((x) != (x)) & ((y) != (y))))
    switch (physical) {
    case SKUA_BOOL: return SKUA_AT(uint8_t, a, i) == SKUA_AT(uint8_t, b, j);
    case SKUA_I32: return SKUA_AT(int32_t, a, i) == SKUA_AT(int32_t, b, j);
    case SKUA_I64: return SKUA_AT(int64_t, a, i) == SKUA_AT(int64_t, b, j);
    case SKUA_I128: return SKUA_AT(skua_i128, a, i) == SKUA_AT(skua_i128, b, j);
    case SKUA_F32: return SKUA_FLOAT_EQUAL(SKUA_AT(float, a, i), SKUA_AT(float, b, j));
    case SKUA_F64: return SKUA_FLOAT_EQUAL(SKUA_AT(double, a, i), SKUA_AT(double, b, j));
    case SKUA_STRING: return skua_string_equal(&SKUA_AT(skua_string, a, i), &SKUA_AT(skua_string, b, j));
    case SKUA_DURATION:
        return skua_interval_length(&SKUA_AT(skua_interval, a, i)) ==
               skua_interval_length(&SKUA_AT(skua_interval, b, j));
    case SKUA_NESTED: return skua_nested_compare(&SKUA_AT(skua_string, a, i), &SKUA_AT(skua_string, b, j)) == 0;
    default: return false;
    }
}

skua_value skua_value_null(skua_type type);
skua_value skua_value_boolean(bool boolean);
/* For any type that is held as an integer; the number must fit it. */
skua_value skua_value_integer(skua_type type, skua_i128 number);
skua_value skua_value_double(double number);
/* Does not copy the text. */
skua_value skua_value_text(const char *text, size_t length);
skua_i128 skua_value_as_integer(const skua_value *value);
/* Makes the value independent of the memory that it pointed at. */
skua_value skua_value_copy(skua_arena *arena, const skua_value *value);
/* Orders two non-NULL values of one physical type: negative, zero or positive. */
int skua_physical_compare(skua_physical physical, const void *a, const void *b);
int skua_value_compare(const skua_value *a, const skua_value *b);
