/* A sorted dictionary numbers the values from 0, and slices hold each row's *code*. Each head follows its own size.
 *     head:       | version | rows | values | the least and greatest, if any | size of the dictionary |
 *     dictionary: head: | version | chunks | size of their offsets | size of their heads |, then those, then the keys
 *     slices:     head: | version | slices | ... |, then the bitmap of the rows that are not NULL, then the slices
 * A chunk's head is | version | first key | its code | offset of the other keys | how many | two sizes |. Keys of text
 * follow their offsets, whose size is the first of the two. */
#include "index/paimon/readers.h"
#include "index/paimon/slices.h"
#include "vector/vector.h"

enum { NEWEST_VERSION = 1, OFFSET_BYTES = 4 };

typedef struct reader {
    const skua_paimon_index *index;
    int64_t value_count;
    int64_t chunk_count;
    skua_java_input chunk_offsets;
    skua_java_input chunk_heads;
    skua_java_input keys;
    skua_java_input slices;
    bool is_damaged;
} reader;

typedef struct chunk {
    skua_paimon_key first;
    int64_t first_code;
    skua_java_input others;
    int64_t other_count;
    int64_t offsets_size;
} chunk;

static skua_status take_head(skua_ctx *cx, skua_java_input *in, skua_java_input *out) {
    *out = skua_java_part(in, skua_java_int(in));
    return skua_paimon_index_version(cx, out, NEWEST_VERSION, NULL);
}

static skua_status open_index(skua_ctx *cx, const skua_paimon_index *index, reader *out) {
    skua_java_input in = {index->bytes}, head;
    SKUA_TRY(take_head(cx, &in, &head));
    int64_t row_count = skua_java_int(&head);
    *out = (reader){index, skua_java_count(&head)};
    for (int bound = 0; bound < 2 && out->value_count > 0; bound++)
        skua_paimon_key_read(&head, index->type);
    skua_java_input dictionary = skua_java_part(&in, skua_java_int(&head));
    SKUA_TRY(skua_paimon_index_check(cx, !head.is_damaged && head.rest.size == 0 && row_count == index->row_count));
    SKUA_TRY(take_head(cx, &dictionary, &head));
    out->chunk_count = skua_java_count(&head);
    out->chunk_offsets = skua_java_part(&dictionary, skua_java_int(&head));
    out->chunk_heads = skua_java_part(&dictionary, skua_java_int(&head));
    out->keys = dictionary;
    out->slices = in;
    return skua_paimon_index_check(cx, !head.is_damaged && !dictionary.is_damaged &&
                                           (out->chunk_count > 0) == (out->value_count > 0));
}

/* ---- The dictionary ---- */

static chunk read_chunk(reader *self, int64_t number) {
    skua_java_input offset = skua_java_from(self->chunk_offsets, number * OFFSET_BYTES);
    skua_java_input head = skua_java_from(self->chunk_heads, skua_java_int(&offset));
    self->is_damaged |= skua_java_byte(&head) != NEWEST_VERSION;
    chunk found = {skua_paimon_key_read(&head, self->index->type)};
    found.first_code = skua_java_count(&head);
    found.others = skua_java_from(self->keys, skua_java_int(&head));
    found.other_count = skua_java_count(&head);
    found.offsets_size = skua_java_count(&head);
    self->is_damaged |= offset.is_damaged || head.is_damaged;
    return found;
}

static skua_paimon_key key_of_code(reader *self, int64_t code) {
    int64_t low = 0;
    for (int64_t high = self->chunk_count; low + 1 < high;) {
        int64_t middle = low + (high - low) / 2;
        *(read_chunk(self, middle).first_code <= code ? &low : &high) = middle;
    }
    chunk home = read_chunk(self, low);
    int64_t other = code - home.first_code - 1;
    if (other == -1)
        return home.first;
    int64_t size = (int64_t)skua_paimon_number_size(self->index->type);
    skua_java_input at = skua_java_from(home.others, other * (size ? size : OFFSET_BYTES));
    if (size == 0)
        at = skua_java_from(home.others, home.offsets_size + skua_java_count(&at));
    skua_paimon_key key = skua_paimon_key_read(&at, self->index->type);
    self->is_damaged |= at.is_damaged || other >= home.other_count;
    return key;
}

static int64_t count_values_below(reader *self, const skua_paimon_key *bound, bool counts_equal) {
    int64_t low = 0;
    for (int64_t high = self->value_count; low < high;) {
        int64_t middle = low + (high - low) / 2;
        skua_paimon_key key = key_of_code(self, middle);
        if (skua_paimon_key_compare(&key, bound) < counts_equal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* ---- The slices ---- */

static skua_status read_slices(skua_ctx *cx, skua_arena *arena, const reader *self, bool wants_codes,
                               skua_slices *out) {
    skua_java_input in = self->slices, head;
    SKUA_TRY(take_head(cx, &in, &head));
    int64_t count = skua_java_byte(&head);
    SKUA_TRY(skua_slices_read_present(cx, arena, &in, self->index->row_count, out));
    if (!wants_codes)
        return SKUA_OK;
    SKUA_TRY(skua_slices_read_bits(cx, arena, &in, self->index->row_count, count, out));
    return skua_paimon_index_check(cx, in.rest.size == 0);
}

skua_status skua_paimon_range_bitmap_mark(skua_ctx *cx, skua_arena *scratch, const skua_paimon_index *index,
                                          const skua_paimon_question *question, uint64_t *bits) {
    reader self;
    SKUA_TRY(open_index(cx, index, &self));
    skua_number_spans codes = {0};
    SKUA_EACH(span, question->spans) {
        int64_t first = count_values_below(&self, &span->low, !span->includes_low);
        int64_t end = count_values_below(&self, &span->high, span->includes_high);
        if (first < end)
            SKUA_PUSH(scratch, &codes, {(uint64_t)first, (uint64_t)end - 1});
    }
    SKUA_TRY(skua_paimon_index_check(cx, !self.is_damaged));
    if (codes.count == 0 && !question->passes_null)
        return SKUA_OK;
    bool wants_codes =
        codes.count > 0 && (codes.items[0].low > 0 || codes.items[0].high + 1 < (uint64_t)self.value_count);
    skua_slices slices;
    SKUA_TRY(read_slices(cx, scratch, &self, wants_codes, &slices));
    skua_slices_mark(&slices, codes, bits);
    if (question->passes_null)
        skua_mark_absent(slices.present, index->row_count, bits);
    return SKUA_OK;
}

/* The codes up to one, in that direction. The two zeros have a code each, and are a tie. */
static skua_number_span codes_reaching(reader *self, uint64_t code, bool descending) {
    self->is_damaged |= code >= (uint64_t)self->value_count;
    skua_paimon_key last = key_of_code(self, self->is_damaged ? 0 : (int64_t)code);
    uint64_t below = (uint64_t)count_values_below(self, &last, !descending);
    self->is_damaged |= descending ? below > code : below <= code;
    return descending ? (skua_number_span){below, UINT64_MAX} : (skua_number_span){0, below - 1};
}

skua_status skua_paimon_range_bitmap_keep_best(skua_ctx *cx, skua_arena *scratch, const skua_paimon_index *index,
                                               skua_paimon_best best, uint64_t *rows) {
    reader self;
    skua_slices slices;
    SKUA_TRY(open_index(cx, index, &self));
    uint64_t all = skua_validity_count(rows, (size_t)index->row_count);
    if (self.value_count == 0 || all <= best.count)
        return SKUA_OK;
    SKUA_TRY(read_slices(cx, scratch, &self, true, &slices));
    uint64_t *kept;
    SKUA_TRY(skua_arena_alloc(cx, scratch, slices.word_count, sizeof *kept, (void *)&kept));
    for (size_t word = 0; word < slices.word_count; word++)
        kept[word] = rows[word] & slices.present[word];
    uint64_t values = skua_validity_count(kept, (size_t)index->row_count);
    uint64_t wanted = best.count - (best.nulls_first ? SKUA_MIN(all - values, best.count) : 0);
    if (wanted > values)
        return SKUA_OK;
    skua_number_span codes = {0};
    if (wanted > 0)
        codes = codes_reaching(&self, skua_slices_select(&slices, wanted, best.descending, kept), best.descending);
    SKUA_TRY(skua_paimon_index_check(cx, !self.is_damaged));
    memset(kept, 0, slices.word_count * sizeof *kept);
    skua_slices_mark(&slices, (skua_number_spans){&codes, wanted > 0}, kept);
    if (best.nulls_first)
        skua_mark_absent(slices.present, index->row_count, kept);
    for (size_t word = 0; word < slices.word_count; word++)
        rows[word] &= kept[word];
    return SKUA_OK;
}
