#include "format/murmur.h"

static uint32_t rotate_left(uint32_t word, int bits) {
    return word << bits | word >> (32 - bits);
}

static uint32_t scramble(uint32_t word) {
    return rotate_left(word * 0xCC9E2D51U, 15) * 0x1B873593U;
}

int32_t skua_murmur3(const void *data, size_t size, uint32_t seed) {
    const uint8_t *bytes = data;
    uint32_t hash = seed;
    size_t at = 0;
    for (; size - at >= 4; at += 4)
        hash = rotate_left(hash ^ scramble(skua_load_u32(bytes + at)), 13) * 5 + 0xE6546B64U;
    uint32_t tail = 0;
    memcpy(&tail, bytes + at, size - at);
    hash ^= scramble(tail) ^ (uint32_t)size;
    hash = (hash ^ hash >> 16) * 0x85EBCA6BU;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35U;
    return (int32_t)(hash ^ hash >> 16);
}
