#include "rows/sort_prefix.h"

#include "vector/hash.h"

enum { PREFIX_BITS = 128 };

static const skua_u128 TOP_BIT = (skua_u128)1 << (PREFIX_BITS - 1);

/* A NULL bit, then the value. A 16-byte value so never fits, and is the last key that the prefix holds. */
static size_t key_bits(const skua_order *order, const skua_order_key *key) {
    return 1 + 8 * skua_physical_width(order->layout->columns[key->column].physical);
}

bool skua_prefix_is_complete(const skua_order *order) {
    size_t total_bits = 0;
    SKUA_EACH(key, order->keys)
        total_bits += key_bits(order, key);
    return total_bits <= PREFIX_BITS;
}

SKUA_INLINE skua_u128 order_float_bits(skua_u128 bits, int width_bits) {
    bits <<= PREFIX_BITS - width_bits;
    return bits & TOP_BIT ? ~bits >> (PREFIX_BITS - width_bits) << (PREFIX_BITS - width_bits) : bits | TOP_BIT;
}

SKUA_INLINE skua_u128 order_string_bits(const skua_string *string) {
    uint8_t bytes[16] = {0};
    if (string->length <= SKUA_STRING_INLINE)
        memcpy(bytes, skua_string_data(string), SKUA_STRING_INLINE);
    else
        memcpy(bytes, string->pointer, SKUA_MIN(string->length, sizeof bytes));
    return (skua_u128)__builtin_bswap64(skua_load_u64(bytes)) << 64 | __builtin_bswap64(skua_load_u64(bytes + 8));
}

/* The value in the top bits of an unsigned number that orders as the value does. */
SKUA_INLINE skua_u128 order_bits(skua_physical physical, const void *values, size_t row) {
    float single;
    double real;
    switch (physical) {
    case SKUA_BOOL: return (skua_u128)SKUA_AT(uint8_t, values, row) << 120;
    case SKUA_I32: return (skua_u128)SKUA_AT(uint32_t, values, row) << 96 ^ TOP_BIT;
    case SKUA_I64: return (skua_u128)SKUA_AT(uint64_t, values, row) << 64 ^ TOP_BIT;
    case SKUA_I128: return SKUA_AT(skua_u128, values, row) ^ TOP_BIT;
    case SKUA_F32:
        single = (float)skua_canonical_double(SKUA_AT(float, values, row));
        return order_float_bits(skua_load_u32(&single), 32);
    case SKUA_F64:
        real = skua_canonical_double(SKUA_AT(double, values, row));
        return order_float_bits(skua_load_u64(&real), 64);
    case SKUA_STRING: return order_string_bits(&SKUA_AT(skua_string, values, row));
    case SKUA_DURATION: return (skua_u128)skua_interval_length(&SKUA_AT(skua_interval, values, row)) ^ TOP_BIT;
    default: return 0;
    }
}

SKUA_INLINE void encode_key(skua_physical physical, const skua_order_key *key, const skua_vector *vector,
                            size_t used_bits, uint32_t count, skua_sort_entry *entries) {
    skua_u128 flip = key->descending ? ~(skua_u128)0 << (PREFIX_BITS - 8 * skua_physical_width(physical)) : 0;
    skua_u128 value_bit = key->nulls_first ? TOP_BIT : 0;
    for (uint32_t row = 0; row < count; row++) {
        skua_u128 bits = vector->validity && !skua_bit_get(vector->validity, row)
                             ? value_bit ^ TOP_BIT
                             : value_bit | (order_bits(physical, vector->values, row) ^ flip) >> 1;
        bits >>= used_bits;
        entries[row].high |= (uint64_t)(bits >> 64);
        entries[row].low |= (uint64_t)bits;
    }
}

void skua_prefix_encode(const skua_order *order, const skua_vector *columns, uint32_t count, skua_sort_entry *entries) {
    memset(entries, 0, count * sizeof *entries);
    size_t used_bits = 0;
    for (uint32_t index = 0; index < order->keys.count && used_bits < PREFIX_BITS; index++) {
        const skua_order_key *key = &order->keys.items[index];
#define ENCODE(physical) \
    case physical: encode_key(physical, key, &columns[key->column], used_bits, count, entries); break;
        switch (columns[key->column].physical) {
            SKUA_PHYSICALS(ENCODE)
        default: break;
        }
        used_bits += key_bits(order, key);
    }
}

bool skua_row_precedes(const skua_order *order, const uint8_t *a, const uint8_t *b) {
    SKUA_EACH(key, order->keys) {
        const skua_row_column *column = &order->layout->columns[key->column];
        bool a_is_null = skua_row_is_null(column, a);
        if (a_is_null != skua_row_is_null(column, b))
            return a_is_null == key->nulls_first;
        skua_row_value a_value = skua_row_get(column, a);
        skua_row_value b_value = skua_row_get(column, b);
        if (!skua_equal(column->physical, &a_value, 0, &b_value, 0))
            return skua_less(column->physical, &a_value, 0, &b_value, 0) != key->descending;
    }
    return false;
}
