/* vector/hash.h: the engine's one hash of values. Values that are equal in SQL hash alike. It is not stored in files.
 */
#pragma once

#include "vector/value.h"

SKUA_INLINE uint64_t skua_hash_fold(uint64_t a, uint64_t b) {
    skua_u128 product = (skua_u128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Adds one word to a hash; start with 0. */
SKUA_INLINE uint64_t skua_hash_word(uint64_t hash, uint64_t word) {
    return skua_hash_fold(hash ^ word ^ UINT64_C(0x2545F4914F6CDD1D), UINT64_C(0x9E3779B97F4A7C15)) *
           UINT64_C(0xD6E8FEB86659FD93);
}

/* One multiplication takes 16 bytes. Their sum goes along, so that a factor of zero loses nothing. */
SKUA_INLINE uint64_t skua_hash_pair(uint64_t hash, const void *first, const void *second) {
    uint64_t a = skua_load_u64(first) ^ UINT64_C(0xA0761D6478BD642F), b = skua_load_u64(second) ^ hash;
    return skua_hash_fold(a, b ^ UINT64_C(0xE7037ED1A0B428DB)) + a + b;
}

SKUA_INLINE uint64_t skua_hash_string(uint64_t hash, const skua_string *string) {
    size_t length = string->length;
    if (length <= SKUA_STRING_INLINE)
        return skua_hash_word(skua_hash_pair(hash, string, string->rest), 0);
    const char *bytes = string->pointer, *end = bytes + length;
    uint64_t other = length;
    for (const char *at = bytes; end - at > 32; at += 32) {
        hash = skua_hash_pair(hash, at, at + 8);
        other = skua_hash_pair(other, at + 16, at + 24);
    }
    /* The last 32 bytes, in words that overlap where there are fewer. */
    size_t tail = SKUA_MIN(length, 32), inset = SKUA_MIN(tail - 8, 8);
    hash = skua_hash_pair(hash, end - tail, end - tail + inset);
    other = skua_hash_pair(other, end - 8 - inset, end - 8);
    return skua_hash_word(hash, other >> 32 | other << 32);
}

uint64_t skua_hash_nested(uint64_t hash, const skua_string *value);

/* One bit pattern for both zeros, and one for every NaN. */
SKUA_INLINE double skua_canonical_double(double number) {
    return number != number ? __builtin_nan("") : number + 0.0;
}

SKUA_INLINE uint64_t skua_hash_value(skua_physical physical, uint64_t hash, const void *values, size_t index) {
    skua_i128 wide;
    double real;
    switch (physical) {
    case SKUA_BOOL: return skua_hash_word(hash, SKUA_AT(uint8_t, values, index));
    case SKUA_I32: return skua_hash_word(hash, (uint64_t)(int64_t)SKUA_AT(int32_t, values, index));
    case SKUA_I64: return skua_hash_word(hash, (uint64_t)SKUA_AT(int64_t, values, index));
    case SKUA_I128:
    case SKUA_DURATION:
        wide = physical == SKUA_I128 ? SKUA_AT(skua_i128, values, index)
                                     : skua_interval_length(&SKUA_AT(skua_interval, values, index));
        return skua_hash_word(skua_hash_word(hash, (uint64_t)wide), (uint64_t)(wide >> 64));
    case SKUA_F32:
    case SKUA_F64:
        real = skua_canonical_double(physical == SKUA_F32 ? SKUA_AT(float, values, index)
                                                          : SKUA_AT(double, values, index));
        return skua_hash_word(hash, skua_load_u64(&real));
    case SKUA_STRING: return skua_hash_string(hash, &SKUA_AT(skua_string, values, index));
    case SKUA_NESTED: return skua_hash_nested(hash, &SKUA_AT(skua_string, values, index));
    default: return hash;
    }
}
