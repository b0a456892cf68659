#include "index/paimon/slices.h"

#include "format/puffin/roaring.h"
#include "vector/vector.h"

/* With more, it is quicker to put each row's number together. */
enum { MOST_SPANS_COMPARED_BY_WORDS = 32 };

static skua_status read_bitmap(skua_ctx *cx, skua_arena *arena, skua_java_input *in, int64_t row_count,
                               uint64_t **out) {
    size_t words = skua_bit_words((size_t)row_count) + 1;
    uint64_t *bits;
    SKUA_TRY(skua_arena_alloc(cx, arena, words, sizeof *bits, (void *)&bits));
    *out = memset(bits, 0, words * sizeof *bits);
    return skua_roaring32_mark(cx, &in->rest, bits, (uint64_t)row_count);
}

skua_status skua_slices_read_present(skua_ctx *cx, skua_arena *arena, skua_java_input *in, int64_t row_count,
                                     skua_slices *out) {
    *out = (skua_slices){skua_bit_words((size_t)row_count)};
    return read_bitmap(cx, arena, in, row_count, &out->present);
}

skua_status skua_slices_read_bits(skua_ctx *cx, skua_arena *arena, skua_java_input *in, int64_t row_count,
                                  int64_t count, skua_slices *slices) {
    SKUA_TRY(skua_paimon_index_check(cx, !in->is_damaged && (uint64_t)count < SKUA_COUNT_OF(slices->bits)));
    for (; slices->count < count; slices->count++)
        SKUA_TRY(read_bitmap(cx, arena, in, row_count, &slices->bits[slices->count]));
    return SKUA_OK;
}

/* From the lowest bit up, a higher bit that differs overrules what was found. */
static uint64_t word_within(const skua_slices *slices, size_t word, skua_number_span span) {
    uint64_t at_least = span.low >> slices->count ? 0 : UINT64_MAX, at_most = UINT64_MAX;
    if (!at_least)
        return 0;
    uint64_t high = span.high >> slices->count ? UINT64_MAX : span.high;
    for (uint32_t bit = 0; bit < slices->count; bit++) {
        uint64_t ones = slices->bits[bit][word];
        at_least = span.low >> bit & 1 ? at_least & ones : at_least | ones;
        at_most = high >> bit & 1 ? at_most | ~ones : at_most & ~ones;
    }
    return at_least & at_most;
}

static bool is_in_spans(skua_number_spans spans, uint64_t number) {
    uint32_t first = 0;
    for (uint32_t end = spans.count; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (spans.items[middle].high < number)
            first = middle + 1;
        else
            end = middle;
    }
    return first < spans.count && spans.items[first].low <= number;
}

static uint64_t word_in_spans(const skua_slices *slices, size_t word, skua_number_spans spans) {
    uint64_t found = 0;
    if (spans.count <= MOST_SPANS_COMPARED_BY_WORDS) {
        SKUA_EACH(span, spans)
            found |= word_within(slices, word, *span);
        return found;
    }
    uint64_t numbers[64] = {0};
    for (uint32_t bit = 0; bit < slices->count; bit++)
        for (uint32_t row = 0; row < 64; row++)
            numbers[row] |= (slices->bits[bit][word] >> row & 1) << bit;
    for (uint32_t row = 0; row < 64; row++)
        found |= (uint64_t)is_in_spans(spans, numbers[row]) << row;
    return found;
}

void skua_slices_mark(const skua_slices *slices, skua_number_spans spans, uint64_t *bits) {
    for (size_t word = 0; word < slices->word_count; word++)
        if (slices->present[word])
            bits[word] |= slices->present[word] & word_in_spans(slices, word, spans);
}

void skua_mark_absent(const uint64_t *present, int64_t row_count, uint64_t *bits) {
    for (int64_t first = 0; first < row_count; first += 64) {
        uint64_t rows = row_count - first < 64 ? (UINT64_C(1) << (row_count - first)) - 1 : UINT64_MAX;
        bits[first / 64] |= rows & ~(present ? present[first / 64] : 0);
    }
}

uint64_t skua_slices_select(const skua_slices *slices, uint64_t rank, bool descending, uint64_t *rows) {
    uint64_t number = 0, turn = descending ? 0 : UINT64_MAX;
    for (uint32_t bit = slices->count; bit-- > 0;) {
        uint64_t earlier = 0;
        for (size_t word = 0; word < slices->word_count; word++)
            earlier += (uint64_t)__builtin_popcountll(rows[word] & (slices->bits[bit][word] ^ turn));
        bool is_among_earlier = earlier >= rank;
        rank -= is_among_earlier ? 0 : earlier;
        bool is_set = is_among_earlier == descending;
        number |= (uint64_t)is_set << bit;
        for (size_t word = 0; word < slices->word_count; word++)
            rows[word] &= is_set ? slices->bits[bit][word] : ~slices->bits[bit][word];
    }
    return number;
}
