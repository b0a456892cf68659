#include "kernel/like.h"

#ifdef __AVX2__
#include <immintrin.h>

/* Tests 32 places at once for the needle's first and last bytes, which rules out nearly all of them. */
SKUA_INLINE const char *find_padded(const char *at, const char *end, skua_bytes needle) {
    enum { LONGEST_COMPARED_NEEDLE = 64 }; /* every place may be a candidate, and memmem stays linear */
    if (SKUA_UNLIKELY(needle.size > LONGEST_COMPARED_NEEDLE))
        return memmem(at, (size_t)(end - at), needle.data, needle.size);
    size_t last = needle.size - 1;
    __m256i first_byte = _mm256_set1_epi8((char)needle.data[0]), last_byte = _mm256_set1_epi8((char)needle.data[last]);
    for (ptrdiff_t places = end - at - (ptrdiff_t)last; places > 0; places -= 32, at += 32) {
        __m256i starts = _mm256_cmpeq_epi8(first_byte, _mm256_loadu_si256((const void *)at));
        __m256i ends = _mm256_cmpeq_epi8(last_byte, _mm256_loadu_si256((const void *)(at + last)));
        uint32_t candidates = (uint32_t)_mm256_movemask_epi8(_mm256_and_si256(starts, ends));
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

static void match(const skua_like_chain *shared, const skua_string *strings, size_t count, uint8_t *restrict out) {
    const skua_like_chain chain = *shared;
    size_t min_length = (size_t)chain.prefix.length + chain.suffix.length;
    SKUA_EACH(middle, chain.middles)
        min_length += middle->size;
    match_heads(&chain, min_length, strings, count, out);
    if (min_length == chain.prefix.length && min_length <= sizeof chain.prefix.prefix)
        return;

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
