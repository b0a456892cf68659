#include "kernel/like.h"

#ifdef __AVX2__
#include <immintrin.h>

/* Tests 32 places at once for three of the needle's bytes, which rules out nearly all of them. */
SKUA_INLINE const char *find_padded(const char *at, const char *end, skua_bytes needle) {
    enum { LONGEST_COMPARED_NEEDLE = 64 }; /* every place may be a candidate, and memmem stays linear */
    if (SKUA_UNLIKELY(needle.size > LONGEST_COMPARED_NEEDLE))
        return memmem(at, (size_t)(end - at), needle.data, needle.size);
    size_t last = needle.size - 1, inner = SKUA_MIN(last / 2 | 1, last); /* in UTF-8, odd bytes tell more */
    __m256i inner_byte = _mm256_set1_epi8((char)needle.data[inner]);
    __m256i first_byte = _mm256_set1_epi8((char)needle.data[0]), last_byte = _mm256_set1_epi8((char)needle.data[last]);
    for (ptrdiff_t places = end - at - (ptrdiff_t)last; places > 0; places -= 32, at += 32) {
        __m256i starts = _mm256_cmpeq_epi8(first_byte, _mm256_loadu_si256((const void *)at));
        __m256i ends = _mm256_cmpeq_epi8(last_byte, _mm256_loadu_si256((const void *)(at + last)));
        __m256i inners = _mm256_cmpeq_epi8(inner_byte, _mm256_loadu_si256((const void *)(at + inner)));
        uint32_t candidates = (uint32_t)_mm256_movemask_epi8(_mm256_and_si256(_mm256_and_si256(starts, ends), inners));
        candidates = _bzhi_u32(candidates, (uint32_t)SKUA_MIN(places, 32));
        for (; candidates; candidates &= candidates - 1) {
            const char *place = at + __builtin_ctz(candidates);
            if (memcmp(place, needle.data, last) == 0)
                return place;
        }
    }
    return NULL;
}
#else
SKUA_INLINE const char *find_padded(const char *at, const char *end, skua_bytes needle) {
    return memmem(at, (size_t)(end - at), needle.data, needle.size);
}
#endif

/* Decides on the four inline bytes alone, so it touches no string's own memory. */
static void match_heads(const skua_like_chain *chain, size_t min_length, const skua_string *restrict strings,
                        size_t count, uint8_t *restrict out) {
    uint32_t wanted = skua_load_u32(chain->prefix.prefix), mask = 0;
    memset(&mask, 0xff, SKUA_MIN(chain->prefix.length, sizeof mask));
    for (size_t row = 0; row < count; row++)
        out[row] = (strings[row].length >= min_length) & ((skua_load_u32(strings[row].prefix) & mask) == wanted);
}

/* The earliest place for each middle leaves the most room for the rest, so nothing is ever taken back. */
SKUA_INLINE bool match_rest(const skua_like_chain *chain, const char *text, size_t length) {
    const skua_string *prefix = &chain->prefix, *suffix = &chain->suffix;
    const char *at = text + prefix->length, *end = text + length - suffix->length;
    if (prefix->length > sizeof prefix->prefix && memcmp(text, skua_string_data(prefix), prefix->length) != 0)
        return false;
    if (suffix->length > 0 && memcmp(end, skua_string_data(suffix), suffix->length) != 0)
        return false;
    for (uint32_t i = 0; i < chain->middles.count; i++) {
        at = find_padded(at, end, chain->middles.items[i]);
        if (!at)
            return false;
        at += chain->middles.items[i].size;
    }
    return true;
}

#ifdef __AVX2__
/* The rows from `first` on whose bytes follow each other so closely that what lies between may be read. */
static size_t end_of_neighbours(const skua_string *strings, size_t first, size_t count) {
    enum { READABLE_GAP = 31 };
    size_t row = first + 1;
    while (row < count && strings[row].length > SKUA_STRING_INLINE &&
           (uintptr_t)strings[row].pointer - (uintptr_t)strings[row - 1].pointer - strings[row - 1].length <=
               READABLE_GAP)
        row++;
    return row;
}

/* Strings that lie in a page are searched as one, and those in which the needle does not start are ruled out. Where
 * it starts in many, that saves nothing. */
static void rule_out_together(skua_bytes needle, const skua_string *strings, size_t count, uint8_t *restrict out) {
    enum { FREE_HITS = 16, ROWS_FOR_A_HIT = 4 };
    for (size_t row = 0, hits = 0; row < count;) {
        if (strings[row].length <= SKUA_STRING_INLINE) {
            row++;
            continue;
        }
        size_t end = end_of_neighbours(strings, row, count);
        const char *limit = strings[end - 1].pointer + strings[end - 1].length;
        while (row < end) {
            const char *hit = find_padded(strings[row].pointer, limit, needle);
            for (; row < end && (!hit || strings[row].pointer + strings[row].length <= hit); row++)
                out[row] = 0;
            row += hit != NULL;
            hits += hit != NULL;
            if (hits > FREE_HITS + row / ROWS_FOR_A_HIT)
                return;
        }
    }
}
#endif

static void match(const skua_like_chain *shared, const skua_string *strings, size_t count, uint8_t *restrict out) {
    const skua_like_chain chain = *shared;
    size_t min_length = (size_t)chain.prefix.length + chain.suffix.length;
    SKUA_EACH(middle, chain.middles)
        min_length += middle->size;
    match_heads(&chain, min_length, strings, count, out);
    if (min_length == chain.prefix.length && min_length <= sizeof chain.prefix.prefix)
        return;

#ifdef __AVX2__
    if (chain.prefix.length == 0 && chain.middles.count > 0)
        rule_out_together(chain.middles.items[0], strings, count, out);
#endif
    char padded[SKUA_STRING_INLINE + 32] = {0};
    for (size_t row = 0; row < count; row++) {
        if (!out[row])
            continue;
        const char *text = skua_string_data(&strings[row]);
        if (strings[row].length <= SKUA_STRING_INLINE)
            text = memcpy(padded, text, SKUA_STRING_INLINE);
        out[row] = match_rest(&chain, text, strings[row].length);
    }
}

SKUA_DEFINE_KERNELS(like) = {match};
