/* | version | rows | values | has NULL | its place | directory | Roaring bitmaps |
 * A *place* is an offset among the bitmaps, or below 0 the one row -1 - place; version 2 adds a length to each.
 * The directory of version 1 lists every value and its place, in no order. That of version 2 sorts them into blocks:
 * | blocks | first value and offset of each | size of all | for each: entries, and then those | */
#include "format/puffin/roaring.h"
#include "index/paimon/readers.h"
#include "vector/vector.h"

enum { NEWEST_VERSION = 2 };

typedef struct reader {
    skua_ctx *cx;
    const skua_paimon_index *index;
    const skua_paimon_question *question;
    bool has_blocks;
    skua_java_input bitmaps;
    uint64_t *bits;     /* NULL while it only counts */
    int64_t pass_count; /* of values */
    bool is_inverted;   /* it marks the rows that fail */
} reader;

static int64_t take_place(const reader *self, skua_java_input *in) {
    int64_t place = skua_java_int(in);
    if (self->has_blocks)
        skua_java_int(in);
    return place;
}

static skua_status mark_place(const reader *self, int64_t place) {
    if (place >= 0) {
        skua_java_input bitmap = skua_java_from(self->bitmaps, place);
        return skua_roaring32_mark(self->cx, &bitmap.rest, self->bits, (uint64_t)self->index->row_count);
    }
    SKUA_TRY(skua_paimon_index_check(self->cx, -1 - place < self->index->row_count));
    skua_bit_set(self->bits, (size_t)(-1 - place));
    return SKUA_OK;
}

static skua_status mark_entries(reader *self, skua_java_input in, int64_t count) {
    for (; count > 0 && !in.is_damaged; count--) {
        skua_paimon_key key = skua_paimon_key_read(&in, self->index->type);
        int64_t place = take_place(self, &in);
        bool passes = skua_paimon_question_meets(self->question, &key, &key);
        self->pass_count += passes;
        if (self->bits && !in.is_damaged && passes != self->is_inverted)
            SKUA_TRY(mark_place(self, place));
    }
    return skua_paimon_index_check(self->cx, !in.is_damaged);
}

/* Both directories are runs of a key and an int. */
static void pass_over(const reader *self, skua_java_input *in, int64_t count) {
    for (; count > 0 && !in->is_damaged; count--) {
        skua_paimon_key_read(in, self->index->type);
        skua_java_int(in);
    }
}

static skua_status mark_list(reader *self, skua_java_input in, int64_t value_count) {
    self->bitmaps = in;
    pass_over(self, &self->bitmaps, value_count);
    return mark_entries(self, in, value_count);
}

static skua_status mark_blocks(reader *self, skua_java_input in, int64_t value_count) {
    int64_t left = skua_java_count(&in);
    self->bitmaps = in;
    pass_over(self, &self->bitmaps, left);
    skua_java_input blocks = skua_java_part(&self->bitmaps, skua_java_int(&self->bitmaps));
    SKUA_TRY(skua_paimon_index_check(self->cx, !blocks.is_damaged));
    skua_paimon_key next = left > 0 ? skua_paimon_key_read(&in, self->index->type) : (skua_paimon_key){0};
    for (; left > 0; left--) {
        skua_paimon_key first = next;
        skua_java_input block = skua_java_from(blocks, skua_java_int(&in));
        int64_t count = skua_java_count(&block);
        value_count -= count;
        if (left > 1)
            next = skua_paimon_key_read(&in, self->index->type);
        SKUA_TRY(skua_paimon_index_check(self->cx, skua_paimon_key_compare(&first, &next) <= 0));
        const skua_paimon_key *last = left > 1 ? &next : NULL;
        bool all_pass = last && skua_paimon_question_covers(self->question, &first, last);
        if (all_pass && (!self->bits || self->is_inverted))
            self->pass_count += count;
        else if (self->is_inverted || skua_paimon_question_meets(self->question, &first, last))
            SKUA_TRY(mark_entries(self, block, count));
    }
    return skua_paimon_index_check(self->cx, value_count == 0);
}

skua_status skua_paimon_bitmap_mark(skua_ctx *cx, skua_arena *scratch, const skua_paimon_index *index,
                                    const skua_paimon_question *question, uint64_t *bits) {
    skua_java_input in = {index->bytes};
    int64_t version;
    SKUA_TRY(skua_paimon_index_version(cx, &in, NEWEST_VERSION, &version));
    reader self = {cx, index, question, version == NEWEST_VERSION};
    int64_t row_count = skua_java_int(&in), value_count = skua_java_count(&in);
    bool has_null = skua_java_byte(&in);
    int64_t null_place = has_null ? take_place(&self, &in) : 0;
    SKUA_TRY(skua_paimon_index_check(cx, !in.is_damaged && row_count == index->row_count &&
                                             (value_count > 0 || has_null || row_count == 0)));
    /* Where most values pass, as for <> or IS NOT NULL, it is quicker to decode the bitmaps of the others. */
    if (question->spans.count > 0 &&
        skua_paimon_key_compare(&question->spans.items->low, &question->spans.items->high) != 0)
        SKUA_TRY((self.has_blocks ? mark_blocks : mark_list)(&self, in, value_count));
    self.is_inverted = self.pass_count > value_count / 2;
    self.bits = bits;
    SKUA_TRY((self.has_blocks ? mark_blocks : mark_list)(&self, in, value_count));
    if (has_null && question->passes_null != self.is_inverted)
        SKUA_TRY(mark_place(&self, null_place));
    for (size_t word = 0; self.is_inverted && word < skua_bit_words((size_t)row_count); word++)
        bits[word] ^= UINT64_MAX >> (64 - SKUA_MIN((size_t)row_count - 64 * word, 64));
    return SKUA_OK;
}
