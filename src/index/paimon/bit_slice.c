/* | version | rows | has a half | that of the numbers from 0 up | has a half | that of the others, without their sign |
 * A half is | version | least | greatest | rows that have a number | slices | those, of each number less the least | */
#include "index/paimon/readers.h"
#include "index/paimon/slices.h"
#include "vector/vector.h"

enum { NEWEST_VERSION = 1 };

static skua_number_spans spans_in_half(skua_arena *arena, const skua_paimon_question *question, bool is_negative,
                                       int64_t least, int64_t greatest) {
    skua_number_spans spans = {0};
    for (uint32_t at = 0; at < question->spans.count; at++) {
        const skua_paimon_span *span = &question->spans.items[is_negative ? question->spans.count - 1 - at : at];
        skua_i128 low = span->low.number + !span->includes_low, high = span->high.number - !span->includes_high;
        skua_i128 from = SKUA_MAX(is_negative ? -high : low, least), to = SKUA_MIN(is_negative ? -low : high, greatest);
        if (from <= to)
            SKUA_PUSH(arena, &spans, {(uint64_t)(from - least), (uint64_t)(to - least)});
    }
    return spans;
}

skua_status skua_paimon_bit_slice_mark(skua_ctx *cx, skua_arena *scratch, const skua_paimon_index *index,
                                       const skua_paimon_question *question, uint64_t *bits) {
    skua_java_input in = {index->bytes};
    SKUA_TRY(skua_paimon_index_version(cx, &in, NEWEST_VERSION, NULL));
    SKUA_TRY(skua_paimon_index_check(cx, skua_java_int(&in) == index->row_count));
    uint64_t *present = NULL;
    for (int half = 0; half < 2; half++) {
        if (!skua_java_byte(&in))
            continue;
        SKUA_TRY(skua_paimon_index_version(cx, &in, NEWEST_VERSION, NULL));
        int64_t least = skua_java_number(&in, sizeof least), greatest = skua_java_number(&in, sizeof greatest);
        SKUA_TRY(skua_paimon_index_check(cx, least >= 0 && least <= greatest));
        skua_slices slices;
        SKUA_TRY(skua_slices_read_present(cx, scratch, &in, index->row_count, &slices));
        SKUA_TRY(skua_slices_read_bits(cx, scratch, &in, index->row_count, skua_java_int(&in), &slices));
        skua_slices_mark(&slices, spans_in_half(scratch, question, half == 1, least, greatest), bits);
        for (size_t word = 0; present && word < slices.word_count; word++)
            present[word] |= slices.present[word];
        present = present ? present : slices.present;
    }
    if (question->passes_null)
        skua_mark_absent(present, index->row_count, bits);
    return skua_paimon_index_check(cx, !in.is_damaged && in.rest.size == 0);
}
