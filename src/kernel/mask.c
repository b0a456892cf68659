#include "kernel/mask.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

static const uint64_t LOW_BIT_OF_EACH_BYTE = UINT64_C(0x0101010101010101);

static uint32_t count_set(const uint8_t *mask, uint32_t count) {
    enum { BLOCK = 128 }; /* its sum fits a byte */
    uint32_t total = 0;
    size_t row = 0;
    for (; row + BLOCK <= count; row += BLOCK) {
        uint64_t sums = 0;
        for (size_t word = 0; word < BLOCK / 8; word++)
            sums += skua_load_u64(mask + row + word * 8);
        total += (uint32_t)(sums * LOW_BIT_OF_EACH_BYTE >> 56);
    }
    for (; row < count; row++)
        total += mask[row];
    return total;
}

/* Eight mask bytes as eight bits. */
SKUA_INLINE uint64_t pack_bytes(const uint8_t *mask) {
    return (skua_load_u64(mask) * UINT64_C(0x0102040810204080)) >> 56;
}

SKUA_INLINE uint64_t spread_bits(uint8_t bits) {
    uint64_t picked = (bits * LOW_BIT_OF_EACH_BYTE) & UINT64_C(0x8040201008040201);
    return ((picked + UINT64_C(0x7F7F7F7F7F7F7F7F)) >> 7) & LOW_BIT_OF_EACH_BYTE;
}

#ifdef __AVX2__
/* For each byte, the positions of its set bits, one a byte. */
#define BITS_BELOW(byte, bit) __builtin_popcount((byte) & ((1U << (bit)) - 1))
#define POSITION(byte, bit) ((uint64_t)((((byte) >> (bit)) & 1U) * (bit)) << (8 * BITS_BELOW(byte, bit)))
#define POSITIONS_1(b) \
    (POSITION(b, 1) | POSITION(b, 2) | POSITION(b, 3) | POSITION(b, 4) | POSITION(b, 5) | POSITION(b, 6) | \
     POSITION(b, 7))
#define POSITIONS_4(b) POSITIONS_1(b), POSITIONS_1((b) + 1), POSITIONS_1((b) + 2), POSITIONS_1((b) + 3)
#define POSITIONS_16(b) POSITIONS_4(b), POSITIONS_4((b) + 4), POSITIONS_4((b) + 8), POSITIONS_4((b) + 12)
#define POSITIONS_64(b) POSITIONS_16(b), POSITIONS_16((b) + 16), POSITIONS_16((b) + 32), POSITIONS_16((b) + 48)
static const uint64_t set_positions[256] = {POSITIONS_64(0U), POSITIONS_64(64U), POSITIONS_64(128U),
                                            POSITIONS_64(192U)};
#endif

static uint32_t to_rows(const uint8_t *mask, uint32_t count, uint32_t *rows) {
    size_t chosen = 0;
    uint32_t row = 0;
#ifdef __AVX2__
    for (; row + 32 <= count; row += 32) {
        uint32_t bits =
            (uint32_t)_mm256_movemask_epi8(_mm256_slli_epi16(_mm256_loadu_si256((const void *)(mask + row)), 7));
        for (uint32_t part = 0; part < 32; part += 8) {
            uint8_t byte = (uint8_t)(bits >> part);
            __m256i positions = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)&set_positions[byte]));
            _mm256_storeu_si256((void *)(rows + chosen),
                                _mm256_add_epi32(positions, _mm256_set1_epi32((int)(row + part))));
            chosen += (size_t)__builtin_popcount(byte);
        }
    }
#endif
    for (; row < count; row++) {
        rows[chosen] = row;
        chosen += mask[row];
    }
    return (uint32_t)chosen;
}

static void from_booleans(const uint8_t *values, const uint64_t *validity, uint8_t invert, uint32_t count,
                          uint8_t *out) {
    if (!validity) {
        for (size_t row = 0; row < count; row++)
            out[row] = values[row] ^ invert;
        return;
    }
    size_t row = 0;
#ifdef __AVX2__
    __m256i own_byte = _mm256_setr_epi64x(0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303);
    __m256i own_bit = _mm256_set1_epi64x((int64_t)UINT64_C(0x8040201008040201));
    for (; row + 32 <= count; row += 32) {
        __m256i bits =
            _mm256_shuffle_epi8(_mm256_set1_epi32((int)skua_load_u32((const uint8_t *)validity + row / 8)), own_byte);
        __m256i bytes =
            _mm256_xor_si256(_mm256_loadu_si256((const void *)(values + row)), _mm256_set1_epi8((char)invert));
        _mm256_storeu_si256((void *)(out + row), _mm256_min_epu8(bytes, _mm256_and_si256(bits, own_bit)));
    }
#endif
    for (; row + 8 <= count; row += 8) {
        uint64_t bytes = skua_load_u64(values + row) ^ (invert * LOW_BIT_OF_EACH_BYTE);
        bytes &= spread_bits(((const uint8_t *)validity)[row / 8]);
        memcpy(out + row, &bytes, sizeof bytes);
    }
    for (; row < count; row++)
        out[row] = (uint8_t)((values[row] ^ invert) & skua_bit_get(validity, row));
}

static void from_bits(const uint64_t *bits, uint8_t invert, uint32_t count, uint8_t *out) {
    size_t row = 0;
    for (; row + 8 <= count; row += 8) {
        uint64_t bytes = spread_bits(((const uint8_t *)bits)[row / 8]) ^ (invert * LOW_BIT_OF_EACH_BYTE);
        memcpy(out + row, &bytes, sizeof bytes);
    }
    for (; row < count; row++)
        out[row] = (uint8_t)(skua_bit_get(bits, row) ^ invert);
}

static void to_bits(const uint8_t *mask, uint32_t count, uint64_t *bits) {
    memset(bits, 0, skua_bit_words(count) * sizeof *bits);
    size_t row = 0;
    for (; row + 8 <= count; row += 8)
        ((uint8_t *)bits)[row / 8] = (uint8_t)pack_bytes(mask + row);
    for (; row < count; row++)
        bits[row / 64] |= (uint64_t)mask[row] << (row % 64);
}

static void look_up(const uint8_t *verdicts, const uint32_t *codes, uint32_t count, uint8_t *restrict out) {
#pragma GCC unroll 8
    for (size_t row = 0; row < count; row++)
        out[row] = verdicts[codes[row]];
}

static void intersect(uint8_t *restrict mask, const uint8_t *other, uint8_t invert, uint32_t count) {
    for (size_t row = 0; row < count; row++)
        mask[row] &= other[row] ^ invert;
}

static void unite(uint8_t *restrict mask, const uint8_t *other, uint32_t count) {
    for (size_t row = 0; row < count; row++)
        mask[row] |= other[row];
}

SKUA_DEFINE_KERNELS(mask) = {
    .count = count_set,
    .to_rows = to_rows,
    .from_booleans = from_booleans,
    .from_bits = from_bits,
    .to_bits = to_bits,
    .look_up = look_up,
    .intersect = intersect,
    .unite = unite,
};
