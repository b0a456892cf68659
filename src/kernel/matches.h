/* kernel/matches.h: the copies that LZ77 decoders make. For kernels only. */
#pragma once

#include "base/common.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* How far past its end a loose copy may read and write. */
enum { SKUA_COPY_SLACK = 32 };

typedef uint8_t skua_16_bytes __attribute__((vector_size(16), aligned(1)));

SKUA_INLINE skua_16_bytes skua_load_16(const uint8_t *from) {
    return *(const skua_16_bytes *)from;
}

SKUA_INLINE void skua_store_16(uint8_t *to, skua_16_bytes bytes) {
    *(skua_16_bytes *)to = bytes;
}

/* The two may overlap. */
SKUA_INLINE void skua_copy_32(uint8_t *to, const uint8_t *from) {
#ifdef __AVX2__
    _mm256_storeu_si256((void *)to, _mm256_loadu_si256((const void *)from));
#else
    skua_16_bytes low = skua_load_16(from), high = skua_load_16(from + 16);
    skua_store_16(to, low);
    skua_store_16(to + 16, high);
#endif
}

/* `from` is at least 16 bytes before `to`, or elsewhere. */
SKUA_INLINE void skua_copy_loosely(uint8_t *to, const uint8_t *from, size_t size) {
    size_t done = 0;
    do {
        skua_store_16(to + done, skua_load_16(from + done));
        skua_store_16(to + done + 16, skua_load_16(from + done + 16));
        done += 32;
        __asm__("" : "+r"(done)); /* or the compiler makes a call of this loop */
    } while (done < size);
}

#define SKUA_CYCLE(n) \
    {0,       1 % (n), 2 % (n),  3 % (n),  4 % (n),  5 % (n),  6 % (n),  7 % (n), \
     8 % (n), 9 % (n), 10 % (n), 11 % (n), 12 % (n), 13 % (n), 14 % (n), 15 % (n)}

/* Repeats the `offset` bytes before `to`. */
SKUA_INLINE void skua_match_loosely(uint8_t *to, size_t offset, size_t size) {
    static const uint8_t cycles[16][16] = {{0},
                                           SKUA_CYCLE(1),
                                           SKUA_CYCLE(2),
                                           SKUA_CYCLE(3),
                                           SKUA_CYCLE(4),
                                           SKUA_CYCLE(5),
                                           SKUA_CYCLE(6),
                                           SKUA_CYCLE(7),
                                           SKUA_CYCLE(8),
                                           SKUA_CYCLE(9),
                                           SKUA_CYCLE(10),
                                           SKUA_CYCLE(11),
                                           SKUA_CYCLE(12),
                                           SKUA_CYCLE(13),
                                           SKUA_CYCLE(14),
                                           SKUA_CYCLE(15)};
    static const uint8_t whole_cycles[16] = {0, 16, 16, 15, 16, 15, 12, 14, 16, 9, 10, 11, 12, 13, 14, 15};
    if (offset >= 16) {
        skua_copy_loosely(to, to - offset, size);
        return;
    }
#ifdef __AVX2__
    skua_16_bytes pattern =
        (skua_16_bytes)_mm_shuffle_epi8((__m128i)skua_load_16(to - offset), (__m128i)skua_load_16(cycles[offset]));
#else
    skua_16_bytes pattern = {0};
    for (size_t index = 0; index < 16; index++)
        pattern[index] = (to - offset)[cycles[offset][index]];
#endif
    size_t step = whole_cycles[offset], done = 0;
    do {
        skua_store_16(to + done, pattern);
        skua_store_16(to + done + step, pattern);
        done += 2 * step;
    } while (done < size);
}

/* The same, for the end of a buffer: it writes nothing past `size`. */
SKUA_INLINE void skua_match_exactly(uint8_t *to, size_t offset, size_t size) {
    size_t done = size > SKUA_COPY_SLACK ? size - SKUA_COPY_SLACK : 0;
    if (done > 0)
        skua_match_loosely(to, offset, done);
    for (; done < size; done++)
        to[done] = (to - offset)[done];
}
