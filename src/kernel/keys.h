/* kernel/keys.h: the loops that joins and aggregates run over integer keys. Arrays of two are indexed by whether the
 * keys have 64 bits rather than 32. */
#pragma once

#include "kernel/isa.h"
#include "vector/vector.h"

/* A bit for each integer from `min` to `min + span`, and a clear one after them that stands for all others. */
typedef struct skua_key_bitmap {
    int64_t min;
    uint64_t span;
    uint64_t *bits;
} skua_key_bitmap;

/* Each hash sets four bits of one word. */
typedef struct skua_bloom {
    uint64_t *words;
    int shift;
} skua_bloom;

SKUA_INLINE uint64_t skua_bloom_hash_integer(int64_t key) {
    uint64_t hash = (uint64_t)key * UINT64_C(0x9E3779B97F4A7C15);
    return (hash ^ (hash >> 32)) * UINT64_C(0xD6E8FEB86659FD93);
}

SKUA_INLINE uint64_t skua_bloom_bits(uint64_t hash) {
    return UINT64_C(1) << ((hash >> 12) & 63) | UINT64_C(1) << ((hash >> 18) & 63) |
           UINT64_C(1) << ((hash >> 24) & 63) | UINT64_C(1) << ((hash >> 30) & 63);
}

SKUA_INLINE bool skua_bloom_may_hold(skua_bloom bloom, uint64_t hash) {
    uint64_t bits = skua_bloom_bits(hash);
    return (bloom.words[hash >> bloom.shift] & bits) == bits;
}

typedef struct skua_keys_kernels {
    /* Widens `*min` and `*max`. */
    void (*range[2])(const void *keys, uint32_t count, int64_t *min, int64_t *max);
    void (*in_bitmap[2])(skua_key_bitmap bitmap, const void *keys, uint32_t count, uint8_t *mask);
    void (*in_bloom[2])(skua_bloom bloom, const void *keys, uint32_t count, uint8_t *mask);
    /* For each word, how many bits are set before it; returns the total. */
    uint64_t (*count_ranks)(const uint64_t *bits, size_t word_count, uint32_t *ranks);
    /* For keys that are in the bitmap, how many smaller ones are. */
    void (*rank[2])(skua_key_bitmap bitmap, const uint32_t *ranks, const void *keys, uint32_t count, uint32_t *out);
    /* index = index * base + (key - min). False if a key lies outside `size` values from `min`. */
    bool (*combine[2])(const void *keys, int64_t min, uint32_t size, uint32_t base, uint32_t count, uint32_t *indexes);
    /* Sets the mask where a key differs from the one before it. */
    void (*mark_changes[2])(const void *keys, uint32_t count, uint8_t *mask);
} skua_keys_kernels;

SKUA_DECLARE_KERNELS(keys);
