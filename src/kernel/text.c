#include "kernel/text.h"

#include "base/text.h"

#ifdef __AVX2__
#include <immintrin.h>
enum { LANES = 32 };
#else
enum { LANES = 16 };
#endif

enum { LENGTH_BYTES = 4 };
static const uint64_t HIGH_BITS = UINT64_C(0x8080808080808080);

typedef uint8_t bytes __attribute__((vector_size(LANES), aligned(1)));

SKUA_INLINE bytes load(const void *data) {
    return *(const bytes *)data;
}

/* All ones in the first `count` lanes. */
SKUA_INLINE bytes first_lanes(size_t count) {
    static const uint64_t edge[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    return load((const uint8_t *)edge + 32 - SKUA_MIN(count, LANES));
}

/* Each lane is all ones or zero. */
SKUA_INLINE uint32_t count_lanes(bytes mask) {
#ifdef __AVX2__
    return (uint32_t)__builtin_popcount((unsigned)_mm256_movemask_epi8((__m256i)mask));
#else
    uint64_t halves[2];
    memcpy(halves, &mask, sizeof halves);
    return (uint32_t)((((halves[0] & HIGH_BITS) >> 7) + ((halves[1] & HIGH_BITS) >> 7)) * (HIGH_BITS >> 7) >> 56);
#endif
}

SKUA_INLINE bytes continuations(bytes text) {
    return (bytes)((text & 0xC0) == 0x80);
}

static bool is_ascii(const uint8_t *data, size_t size) {
    uint8_t all = 0;
#pragma GCC unroll 4
    for (size_t index = 0; index < size; index++)
        all |= data[index];
    return all < 0x80;
}

/* Each byte is judged by the three before it. The pairs rule out overlong forms, surrogates and what lies past
 * U+10FFFF. */
SKUA_INLINE bytes faults_of(bytes byte, bytes back_one, bytes back_two, bytes back_three) {
    bytes must_continue = (bytes)((back_one >= 0xC0) | (back_two >= 0xE0) | (back_three >= 0xF0));
    bytes is_never_used = (bytes)(((byte & 0xFE) == 0xC0) | (byte > 0xF4));
    bytes is_low = (bytes)((byte & 0x20) == 0), is_lowest = (bytes)((byte & 0x30) == 0);
    bytes is_bad_pair =
        (bytes)((back_one == (0xED ^ (is_low & (0xED ^ 0xE0)))) | (back_one == (0xF4 ^ (is_lowest & (0xF4 ^ 0xF0)))));
    return (must_continue ^ continuations(byte)) | is_never_used | is_bad_pair;
}

/* Three readable bytes precede `text`. The byte after it is taken for a zero, which shows a last character cut short.
 */
SKUA_INLINE bytes faults_in(const uint8_t *text, size_t size) {
    bytes faults = faults_of(load(text) & first_lanes(size), load(text - 1) & ~first_lanes(1),
                             load(text - 2) & ~first_lanes(2), load(text - 3) & ~first_lanes(3)) &
                   first_lanes(size + 1);
    size_t done = LANES;
    for (; done + LANES <= size; done += LANES)
        faults |= faults_of(load(text + done), load(text + done - 1), load(text + done - 2), load(text + done - 3));
    if (done <= size)
        faults |= faults_of(load(text + done) & first_lanes(size - done), load(text + done - 1), load(text + done - 2),
                            load(text + done - 3)) &
                  first_lanes(size - done + 1);
    return faults;
}

/* Lengths that look like ASCII are checked along with the strings around them. */
static bool are_adjacent_utf8(const uint8_t *first_length, const skua_string *strings, uint32_t count) {
    const uint8_t *unchecked = first_length + LENGTH_BYTES, *end = first_length;
    bytes faults = {0};
    for (size_t row = 0; row < count; row++) {
        if (SKUA_UNLIKELY(strings[row].length & HIGH_BITS) && row > 0) {
            faults |= faults_in(unchecked, (size_t)(end - unchecked));
            unchecked = end + LENGTH_BYTES;
        }
        end += LENGTH_BYTES + (size_t)strings[row].length;
    }
    return count_lanes(faults | faults_in(unchecked, (size_t)(end - unchecked))) == 0;
}

static bool are_stored_utf8(const uint8_t *first_length, const skua_string *strings, uint32_t count) {
    if (first_length && count > 0)
        return are_adjacent_utf8(first_length, strings, count);
    bytes faults = {0};
    for (const skua_string *string = strings; string < strings + count; string++) {
        if (string->length > SKUA_STRING_INLINE)
            faults |= faults_in((const uint8_t *)string->pointer, string->length);
        else if (((skua_load_u32(string->prefix) | skua_load_u64(string->rest)) & HIGH_BITS) &&
                 !skua_utf8_is_valid(skua_string_data(string), string->length))
            return false;
    }
    return count_lanes(faults) == 0;
}

static void count_characters(const skua_string *strings, uint32_t count, uint32_t *restrict out) {
    for (size_t row = 0; row < count; row++) {
        uint32_t length = strings[row].length, continuing = 0;
        if (length <= SKUA_STRING_INLINE) {
            uint64_t head = skua_load_u32(strings[row].prefix), rest = skua_load_u64(strings[row].rest);
            uint64_t ones = ((head & ~(head << 1) & HIGH_BITS) >> 7) + ((rest & ~(rest << 1) & HIGH_BITS) >> 7);
            continuing = (uint32_t)(ones * (HIGH_BITS >> 7) >> 56);
        }
        /* Two steps at a time, so that lengths which differ a little take as many turns. */
        for (size_t done = 0; length > SKUA_STRING_INLINE && done < length; done += 2 * (size_t)LANES) {
            const char *text = strings[row].pointer + done;
            size_t left = length - done;
            continuing += count_lanes(continuations(load(text)) & first_lanes(left));
            continuing += count_lanes(continuations(load(text + LANES)) & first_lanes(left - SKUA_MIN(left, LANES)));
        }
        out[row] = length - continuing;
    }
}

SKUA_DEFINE_KERNELS(text) = {is_ascii, are_stored_utf8, count_characters};
