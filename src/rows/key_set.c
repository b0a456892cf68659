#include "rows/key_set.h"

#include "vector/hash.h"

enum { FREE_BITMAP_BITS = 1 << 20, MOST_BITS_FOR_A_ROW = 1024, LEAST_BLOOM_WORDS = 1024, ROWS_IN_A_BLOOM_WORD = 4 };
static const uint64_t MOST_BITMAP_BITS = UINT64_C(1) << 31;

bool skua_key_range_is_dense(skua_key_range range, size_t row_count, size_t most_bytes) {
    uint64_t span = (uint64_t)range.max - (uint64_t)range.min;
    return range.min <= range.max && span < MOST_BITMAP_BITS &&
           span < FREE_BITMAP_BITS + (uint64_t)row_count * MOST_BITS_FOR_A_ROW &&
           span / 8 <= SKUA_MAX(most_bytes, FREE_BITMAP_BITS / 8);
}

skua_status skua_key_set_new(skua_ctx *cx, skua_arena *arena, skua_type type, skua_key_range range, size_t row_count,
                             size_t most_bytes, skua_key_set **out) {
    skua_key_set *set = SKUA_NEW(arena, skua_key_set);
    set->physical = skua_type_physical(type);
    set->row_count = row_count;
    set->type = type;
    if (range.min <= range.max)
        skua_key_outline_begin(&set->outline, range.min, range.max);
    if (row_count <= SKUA_KEY_SET_LISTED)
        set->listed = SKUA_NEW_ARRAY(arena, skua_value, row_count);
    uint64_t **words = &set->bloom.words;
    size_t word_count = LEAST_BLOOM_WORDS;
    if (skua_key_range_is_dense(range, row_count, most_bytes)) {
        set->bitmap = (skua_key_bitmap){.min = range.min, .span = (uint64_t)range.max - (uint64_t)range.min};
        words = &set->bitmap.bits;
        word_count = skua_bit_words(set->bitmap.span + 2);
    } else {
        while (word_count * ROWS_IN_A_BLOOM_WORD < row_count && word_count * 2 * sizeof(uint64_t) <= most_bytes)
            word_count *= 2;
        set->bloom.shift = __builtin_clzll(word_count) + 1;
    }
    SKUA_TRY(skua_arena_alloc(cx, arena, word_count, sizeof **words, words));
    memset(*words, 0, word_count * sizeof **words);
    *out = set;
    return SKUA_OK;
}

static int64_t integer_at(const skua_vector *keys, uint32_t row) {
    return keys->physical == SKUA_I64 ? SKUA_AT(int64_t, keys->values, row) : SKUA_AT(int32_t, keys->values, row);
}

static void set_bits(uint64_t *word, uint64_t bits) {
    if ((__atomic_load_n(word, __ATOMIC_RELAXED) & bits) != bits)
        __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
}

/* Keys often come in order, so the bits of one word are gathered before the atomic write. */
static void add_to_bitmap(skua_key_bitmap bitmap, const skua_vector *keys, uint32_t count) {
    uint64_t word = 0;
    uint64_t bits = 0;
    for (uint32_t row = 0; row < count; row++) {
        uint64_t offset = (uint64_t)integer_at(keys, row) - (uint64_t)bitmap.min;
        if (offset / 64 != word) {
            set_bits(&bitmap.bits[word], bits);
            word = offset / 64;
            bits = 0;
        }
        bits |= UINT64_C(1) << (offset % 64);
    }
    set_bits(&bitmap.bits[word], bits);
}

void skua_key_set_add(skua_key_set *set, skua_type type, const skua_vector *keys, uint32_t count) {
    for (uint32_t row = 0, first = set->listed ? atomic_fetch_add(&set->listed_count, count) : 0;
         set->listed && row < count; row++)
        set->listed[first + row] = skua_vector_get(keys, type, row);
    if (set->bitmap.bits) {
        add_to_bitmap(set->bitmap, keys, count);
        return;
    }
    if (count > 0 && (type.id == SKUA_VARCHAR || set->physical == SKUA_I128))
        skua_key_outline_widen(&set->outline, type, keys, count);
    for (uint32_t row = 0; row < count; row++) {
        if (skua_key_has_range(set->physical))
            skua_key_outline_mark(&set->outline, integer_at(keys, row));
        uint64_t hash = skua_key_has_range(set->physical) ? skua_bloom_hash_integer(integer_at(keys, row))
                                                          : skua_hash_value(set->physical, 0, keys->values, row);
        set_bits(&set->bloom.words[hash >> set->bloom.shift], skua_bloom_bits(hash));
    }
}

void skua_key_set_finish(skua_arena *arena, skua_key_set *set) {
    bool is_outlined = set->row_count > SKUA_OUTLINE_RANGES;
    if (set->bitmap.bits && is_outlined)
        skua_key_outline_mark_bitmap(&set->outline, set->bitmap);
    if (skua_key_has_range(set->physical) && is_outlined)
        skua_key_outline_finish(&set->outline, set->type);
    for (uint32_t index = 0; index < set->listed_count; index++)
        set->listed[index] = skua_value_copy(arena, &set->listed[index]);
}

void skua_key_set_test(skua_ctx *cx, const skua_key_set *set, const void *values, uint32_t count, uint8_t *mask) {
    const skua_keys_kernels *kernels = SKUA_KERNELS(cx, keys);
    if (set->bitmap.bits)
        kernels->in_bitmap[set->physical == SKUA_I64](set->bitmap, values, count, mask);
    else if (skua_key_has_range(set->physical))
        kernels->in_bloom[set->physical == SKUA_I64](set->bloom, values, count, mask);
    else
        for (uint32_t row = 0; row < count; row++)
            mask[row] = skua_bloom_may_hold(set->bloom, skua_hash_value(set->physical, 0, values, row));
}
