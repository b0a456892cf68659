#include "kernel/csv.h"

enum { WORD_BYTES = 64 };

#ifdef __AVX2__
#include <immintrin.h>

SKUA_INLINE uint64_t find_byte(const uint8_t *word, char byte) {
    __m256i wanted = _mm256_set1_epi8(byte);
    uint32_t low = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(wanted, _mm256_loadu_si256((const void *)word)));
    uint32_t high =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(wanted, _mm256_loadu_si256((const void *)(word + 32))));
    return low | (uint64_t)high << 32;
}
#else
SKUA_INLINE uint64_t find_byte(const uint8_t *word, char byte) {
    const uint64_t ones = UINT64_C(0x0101010101010101), low_bits = ones * 0x7F;
    uint64_t found = 0;
    for (size_t at = 0; at < WORD_BYTES; at += 8) {
        uint64_t difference = skua_load_u64(word + at) ^ ones * (uint8_t)byte;
        uint64_t is_zero = ~(((difference & low_bits) + low_bits) | difference | low_bits);
        found |= ((is_zero >> 7) * UINT64_C(0x0102040810204080)) >> 56 << at;
    }
    return found;
}
#endif

SKUA_INLINE uint64_t bits_in_text(skua_bytes text, size_t at) {
    return text.size - at >= WORD_BYTES ? UINT64_MAX : (UINT64_C(1) << (text.size - at)) - 1;
}

typedef enum { OUTSIDE, JUST_CLOSED, INSIDE, ESCAPED } quoting;

SKUA_INLINE bool ends_field(skua_csv_syntax syntax, uint8_t byte) {
    return byte == (uint8_t)syntax.delimiter || byte == '\n' || byte == '\r';
}

static bool starts_field(skua_csv_syntax syntax, const uint8_t *text, size_t at) {
    while (at > 0 && text[at - 1] == ' ' && syntax.delimiter != ' ')
        at--;
    return at == 0 || ends_field(syntax, text[at - 1]);
}

/* The definition of quoting, a byte at a time. */
static uint64_t walk_quotes(skua_csv_syntax syntax, skua_bytes text, size_t start, quoting *state) {
    uint64_t quoted = 0;
    for (size_t at = start; at < SKUA_MIN(start + WORD_BYTES, text.size); at++) {
        char byte = (char)text.data[at];
        if (*state == INSIDE)
            *state = byte == syntax.quote ? JUST_CLOSED : byte == syntax.escape ? ESCAPED : INSIDE;
        else if (*state == ESCAPED)
            *state = INSIDE;
        else if (byte == syntax.quote)
            *state = *state == JUST_CLOSED || starts_field(syntax, text.data, at) ? INSIDE : OUTSIDE;
        else
            *state = OUTSIDE;
        quoted |= (uint64_t)(*state >= INSIDE) << (at - start);
    }
    return quoted;
}

/* The bytes of a word that lie between quotes. Counting quotes gives them, if each one that then opens is seen to
 * stand where one may; any other word is walked. */
SKUA_INLINE uint64_t find_quoted(skua_csv_syntax syntax, skua_bytes text, size_t at, uint64_t separators,
                                 quoting *state) {
    uint64_t quotes = syntax.quote ? find_byte(text.data + at, syntax.quote) & bits_in_text(text, at) : 0;
    if (quotes == 0 && *state == OUTSIDE)
        return 0;
    uint64_t quoted = quotes;
#pragma GCC unroll 6
    for (int shift = 1; shift < WORD_BYTES; shift *= 2)
        quoted ^= quoted << shift;
    quoted ^= *state >= INSIDE ? UINT64_MAX : 0;
    bool first_may_open = at == 0 || (*state == JUST_CLOSED) | ends_field(syntax, text.data[at - 1]);
    uint64_t may_open = (separators | quotes) << 1 | first_may_open;
    bool has_escape = syntax.escape != syntax.quote && (*state == ESCAPED || find_byte(text.data + at, syntax.escape));
    if (SKUA_UNLIKELY(has_escape || (quotes & quoted & ~may_open)))
        return walk_quotes(syntax, text, at, state);
    *state = quoted >> 63 ? INSIDE : quotes >> 63 ? JUST_CLOSED : OUTSIDE;
    return quoted;
}

/* Writes eight places at a time, needed or not: a loop that ends with the bits would be mispredicted. */
SKUA_INLINE uint32_t write_places(uint64_t bits, uint32_t base, uint32_t *restrict out) {
    uint32_t count = (uint32_t)__builtin_popcountll(bits);
    for (uint32_t done = 0; done < count; done += 8) {
#pragma GCC unroll 8
        for (uint32_t i = 0; i < 8; i++, bits &= bits - 1)
            out[done + i] = base + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
    }
    return count;
}

static uint32_t mark(skua_csv_syntax syntax, skua_bytes text, const skua_csv_marks *shared) {
    const skua_csv_marks marks = *shared;
    uint32_t fields = 0, records = 0;
    uint64_t after_return = 0;
    quoting state = OUTSIDE;
    for (size_t at = 0; at < text.size && records < marks.most_records && fields < marks.most_fields;
         at += WORD_BYTES) {
        uint64_t returns = find_byte(text.data + at, '\r'), feeds = find_byte(text.data + at, '\n');
        uint64_t separators = find_byte(text.data + at, syntax.delimiter) | returns | feeds;
        uint64_t ends = separators & ~find_quoted(syntax, text, at, separators, &state) & bits_in_text(text, at);
        ends &= ~(feeds & (returns << 1 | after_return));
        after_return = returns >> 63;
        for (uint64_t breaks = ends & (returns | feeds); breaks; breaks &= breaks - 1)
            marks.record_ends[records++] = fields + (uint32_t)__builtin_popcountll(ends & (breaks ^ (breaks - 1)));
        fields += write_places(ends, (uint32_t)at, marks.field_ends + fields);
    }
    return SKUA_MIN(records, marks.most_records);
}

static size_t whole_records_size(skua_csv_syntax syntax, skua_bytes text) {
    size_t size = 0;
    if (!syntax.quote || !memchr(text.data, syntax.quote, text.size)) {
        for (size = text.size; size > 0 && text.data[size - 1] != '\n' && text.data[size - 1] != '\r';)
            size--;
        return size;
    }
    quoting state = OUTSIDE;
    for (size_t at = 0; at < text.size; at += WORD_BYTES) {
        uint64_t breaks = find_byte(text.data + at, '\r') | find_byte(text.data + at, '\n');
        uint64_t separators = find_byte(text.data + at, syntax.delimiter) | breaks;
        breaks &= ~find_quoted(syntax, text, at, separators, &state) & bits_in_text(text, at);
        size_t end = at + WORD_BYTES - (size_t)__builtin_clzll(breaks | 1);
        size = breaks ? end : size;
    }
    return size;
}

static size_t count_line_breaks(skua_bytes text) {
    size_t count = 0;
    uint64_t after_return = 0;
    for (size_t at = 0; at < text.size; at += WORD_BYTES) {
        uint64_t returns = find_byte(text.data + at, '\r');
        uint64_t breaks = returns | (find_byte(text.data + at, '\n') & ~(returns << 1 | after_return));
        count += (size_t)__builtin_popcountll(breaks & bits_in_text(text, at));
        after_return = returns >> 63;
    }
    return count;
}

SKUA_DEFINE_KERNELS(csv) = {mark, whole_records_size, count_line_breaks};
