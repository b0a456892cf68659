#include "kernel/keys.h"

SKUA_INLINE int64_t key_at(bool wide, const void *keys, size_t row) {
    return wide ? ((const int64_t *)keys)[row] : ((const int32_t *)keys)[row];
}

SKUA_INLINE uint64_t offset_at(bool wide, const void *keys, size_t row, int64_t min) {
    return (uint64_t)key_at(wide, keys, row) - (uint64_t)min;
}

SKUA_INLINE void range(bool wide, const void *keys, size_t count, int64_t *min, int64_t *max) {
    int64_t least = *min;
    int64_t greatest = *max;
    for (size_t row = 0; row < count; row++) {
        least = SKUA_MIN(least, key_at(wide, keys, row));
        greatest = SKUA_MAX(greatest, key_at(wide, keys, row));
    }
    *min = least;
    *max = greatest;
}

SKUA_INLINE void in_bitmap(bool wide, skua_key_bitmap bitmap, const void *keys, size_t count, uint8_t *restrict mask) {
    uint64_t outside = bitmap.span + 1;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) {
        uint64_t offset = offset_at(wide, keys, row, bitmap.min);
        mask[row] = skua_bit_get(bitmap.bits, SKUA_MIN(offset, outside));
    }
}

SKUA_INLINE void in_bloom(bool wide, skua_bloom bloom, const void *keys, size_t count, uint8_t *restrict mask) {
    for (size_t row = 0; row < count; row++)
        mask[row] = skua_bloom_may_hold(bloom, skua_bloom_hash_integer(key_at(wide, keys, row)));
}

static uint64_t count_ranks(const uint64_t *bits, size_t word_count, uint32_t *ranks) {
    uint64_t total = 0;
    for (size_t word = 0; word < word_count; word++) {
        ranks[word] = (uint32_t)total;
        total += (uint64_t)__builtin_popcountll(bits[word]);
    }
    return total;
}

SKUA_INLINE void rank(bool wide, skua_key_bitmap bitmap, const uint32_t *ranks, const void *keys, size_t count,
                      uint32_t *restrict out) {
    for (size_t row = 0; row < count; row++) {
        uint64_t offset = offset_at(wide, keys, row, bitmap.min);
        uint64_t below = bitmap.bits[offset / 64] & ((UINT64_C(1) << (offset % 64)) - 1);
        out[row] = ranks[offset / 64] + (uint32_t)__builtin_popcountll(below);
    }
}

SKUA_INLINE bool combine(bool wide, const void *keys, int64_t min, uint32_t size, uint32_t base, size_t count,
                         uint32_t *restrict indexes) {
    uint32_t outside = 0;
    for (size_t row = 0; row < count; row++) {
        uint64_t offset = offset_at(wide, keys, row, min);
        outside |= (uint32_t)(offset >> 32) | ((uint32_t)offset >= size);
        indexes[row] = indexes[row] * base + (uint32_t)offset;
    }
    return outside == 0;
}

SKUA_INLINE void mark_changes(bool wide, const void *keys, size_t count, uint8_t *restrict mask) {
    for (size_t row = 1; row < count; row++)
        mask[row] |= key_at(wide, keys, row) != key_at(wide, keys, row - 1);
}

#define INSTANCES(bits, wide) \
    static void range_##bits(const void *keys, uint32_t count, int64_t *min, int64_t *max) { \
        range(wide, keys, count, min, max); \
    } \
    static void in_bitmap_##bits(skua_key_bitmap bitmap, const void *keys, uint32_t count, uint8_t *mask) { \
        in_bitmap(wide, bitmap, keys, count, mask); \
    } \
    static void in_bloom_##bits(skua_bloom bloom, const void *keys, uint32_t count, uint8_t *mask) { \
        in_bloom(wide, bloom, keys, count, mask); \
    } \
    static void rank_##bits(skua_key_bitmap bitmap, const uint32_t *ranks, const void *keys, uint32_t count, \
                            uint32_t *out) { \
        rank(wide, bitmap, ranks, keys, count, out); \
    } \
    static bool combine_##bits(const void *keys, int64_t min, uint32_t size, uint32_t base, uint32_t count, \
                               uint32_t *indexes) { \
        return combine(wide, keys, min, size, base, count, indexes); \
    } \
    static void mark_changes_##bits(const void *keys, uint32_t count, uint8_t *mask) { \
        mark_changes(wide, keys, count, mask); \
    }

INSTANCES(32, false)
INSTANCES(64, true)

SKUA_DEFINE_KERNELS(keys) = {
    .range = {range_32, range_64},
    .in_bitmap = {in_bitmap_32, in_bitmap_64},
    .in_bloom = {in_bloom_32, in_bloom_64},
    .count_ranks = count_ranks,
    .rank = {rank_32, rank_64},
    .combine = {combine_32, combine_64},
    .mark_changes = {mark_changes_32, mark_changes_64},
};
