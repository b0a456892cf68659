#include "rows/group_index.h"

/* With four of seven places taken on average, one bucket in twenty overflows. */
enum { ROWS_FOR_A_BUCKET = 4, BUCKETS_AHEAD = 24, STRINGS_AHEAD = 8 };

void skua_group_index_release(skua_group_index *index) {
    skua_block_release(&index->block);
    *index = (skua_group_index){0};
}

size_t skua_group_index_bytes(size_t capacity) {
    return (capacity / ROWS_FOR_A_BUCKET + 1) * sizeof(skua_group_bucket);
}

skua_status skua_group_index_reset(skua_ctx *cx, skua_group_index *index, size_t capacity) {
    size_t size = skua_group_index_bytes(capacity);
    index->capacity = index->count = 0;
    SKUA_TRY(skua_block_ensure(cx, &index->block, size));
    memset(index->block.data, 0, size);
    index->bucket_count = size / sizeof(skua_group_bucket);
    index->capacity = capacity;
    return SKUA_OK;
}

/* The first row with each key's tag, or else the key itself. */
static void find_candidates(skua_group_index index, skua_key_run keys, uint8_t **restrict rows) {
    for (size_t at = 0; at < SKUA_MIN(keys.count, BUCKETS_AHEAD); at++)
        __builtin_prefetch(skua_group_bucket_of(&index, keys.first + at * keys.stride));
    for (size_t at = 0; at < keys.count; at++) {
        uint8_t *key = keys.first + at * keys.stride;
        if (at + BUCKETS_AHEAD < keys.count)
            __builtin_prefetch(skua_group_bucket_of(&index, key + BUCKETS_AHEAD * keys.stride));
        const skua_group_bucket *bucket = skua_group_bucket_of(&index, key);
        uint64_t matches = skua_group_bucket_matches(bucket, skua_group_tag_of(key));
        uint8_t *row = bucket->rows[__builtin_ctzll(matches | UINT64_C(1) << 55) / 8];
        __asm__("" : "+r"(row)); /* or the compiler loads it only after a branch */
        rows[at] = matches ? row : key;
        __builtin_prefetch(rows[at]);
    }
}

SKUA_INLINE void prefetch_strings(const skua_row_layout *layout, uint8_t *row) {
    for (uint32_t offset = layout->plain_words * 8; offset < layout->key_size; offset += sizeof(skua_string)) {
        const char *bytes = skua_string_data(skua_row_view(row, offset));
        __builtin_prefetch(bytes);
        __builtin_prefetch(bytes + skua_row_view(row, offset)->length);
    }
}

SKUA_INLINE uint32_t list_misses(size_t plain_words, bool has_deep_keys, const skua_row_layout *layout,
                                 skua_key_run keys, uint8_t *const *rows, uint32_t *restrict misses) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < keys.count; at++) {
        const uint8_t *key = keys.first + at * keys.stride;
        if (has_deep_keys && layout->has_only_string_keys && at + STRINGS_AHEAD < keys.count)
            prefetch_strings(layout, rows[at + STRINGS_AHEAD]);
        misses[count] = at;
        count += (rows[at] == key) | !skua_row_keys_equal(layout, plain_words, has_deep_keys, rows[at], key);
    }
    return count;
}

skua_selection skua_group_index_look_up(skua_arena *scratch, const skua_group_index *index,
                                        const skua_row_layout *layout, skua_key_run keys, uint8_t **rows) {
    if (!index->expects_hits)
        return skua_all_rows(keys.count);
    uint32_t *misses = SKUA_TAKE_ARRAY(scratch, uint32_t, keys.count);
    find_candidates(*index, keys, rows);
    return (skua_selection){misses, SKUA_FOR_KEY_SHAPE(layout, list_misses, layout, keys, rows, misses)};
}

void skua_group_index_note_batch(skua_group_index *index, size_t key_count, size_t count_before) {
    index->expects_hits = (index->count - count_before) * 8 < key_count * 7;
}

SKUA_INLINE void add_rows(size_t plain_words, bool has_deep_keys, const skua_row_layout *layout,
                          skua_group_index *shared, skua_key_run rows, skua_selection chosen, uint8_t **firsts) {
    skua_group_index index = *shared;
    for (uint32_t turn = 0; turn < chosen.count; turn++) {
        uint32_t at = skua_selection_row(chosen, turn);
        uint8_t *row = rows.first + at * rows.stride;
        if (!chosen.rows && at + BUCKETS_AHEAD < chosen.count)
            __builtin_prefetch(skua_group_bucket_of(&index, row + BUCKETS_AHEAD * rows.stride), 1);
        bool is_new;
        uint8_t **place = skua_group_index_seek(plain_words, has_deep_keys, layout, &index, row, &is_new);
        if (is_new || !firsts)
            *place = row;
        if (firsts)
            firsts[at] = *place;
    }
    shared->count = index.count;
}

void skua_group_index_add(skua_arena *scratch, skua_group_index *index, const skua_row_layout *layout,
                          skua_key_run rows, uint8_t **firsts) {
    size_t count_before = index->count;
    skua_selection chosen =
        firsts ? skua_group_index_look_up(scratch, index, layout, rows, firsts) : skua_all_rows(rows.count);
    SKUA_FOR_KEY_SHAPE(layout, add_rows, layout, index, rows, chosen, firsts);
    skua_group_index_note_batch(index, rows.count, count_before);
}
