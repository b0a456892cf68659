/* rows/group_index.h: a hash index of rows by their keys. It belongs to one thread.
 * A bucket is one cache line, with a byte of each row's hash. So whether a key may be there takes one load and no
 * branch, and a batch can go through in passes, each of which fetches ahead what the next one reads. */
#pragma once

#include "rows/layout.h"

enum { SKUA_BUCKET_ROWS = 7 };

typedef struct skua_group_bucket {
    uint8_t tags[SKUA_BUCKET_ROWS];
    uint8_t count;
    uint8_t *rows[SKUA_BUCKET_ROWS];
} skua_group_bucket;

/* {0} has no room. */
typedef struct skua_group_index {
    skua_block block;
    size_t bucket_count;
    size_t capacity;
    size_t count;
    bool expects_hits; /* a fair part of the last keys were there */
} skua_group_index;

/* Keys as a layout encodes them, or whole rows. */
typedef struct skua_key_run {
    uint8_t *first;
    size_t stride;
    uint32_t count;
} skua_key_run;

void skua_group_index_release(skua_group_index *index);
size_t skua_group_index_bytes(size_t capacity);
/* Empties it, and makes room for at least `capacity` rows. */
SKUA_MUST skua_status skua_group_index_reset(skua_ctx *cx, skua_group_index *index, size_t capacity);

/* Gives the row of most keys that have one, and the positions of the others, which `skua_group_index_seek` settles. */
skua_selection skua_group_index_look_up(skua_arena *scratch, const skua_group_index *index,
                                        const skua_row_layout *layout, skua_key_run keys, uint8_t **rows);
/* Adds rows. Each gets in `firsts` the first row with its key; without `firsts`, it takes that row's place. */
void skua_group_index_add(skua_arena *scratch, skua_group_index *index, const skua_row_layout *layout,
                          skua_key_run rows, uint8_t **firsts);
void skua_group_index_note_batch(skua_group_index *index, size_t key_count, size_t count_before);

/* Partitions take the top bits of a hash and tags the lowest, so all are mixed for this. */
SKUA_INLINE skua_group_bucket *skua_group_bucket_of(const skua_group_index *index, const uint8_t *key) {
    uint64_t mixed = (uint32_t)(skua_row_hash(key) * 0x9E3779B1U);
    return (skua_group_bucket *)(void *)index->block.data + (mixed * index->bucket_count >> 32);
}

/* Never 0 or 1, which `skua_group_bucket_matches` could confuse with an empty place. */
SKUA_INLINE uint8_t skua_group_tag_of(const uint8_t *key) {
    return SKUA_MAX(key[0], 2);
}

/* The top bit of each byte that stands for a place with this tag, and perhaps of a few more after the first. */
SKUA_INLINE uint64_t skua_group_bucket_matches(const skua_group_bucket *bucket, uint8_t tag) {
    uint64_t ones = UINT64_C(0x01010101010101), differences = skua_load_u64(bucket) ^ tag * ones;
    return (differences - ones) & ~differences & ones << 7;
}

/* The place of the key's row. If there is none, it makes one, sets `*is_new`, and the caller must fill it. */
SKUA_INLINE uint8_t **skua_group_index_seek(size_t plain_words, bool has_deep_keys, const skua_row_layout *layout,
                                            skua_group_index *index, const uint8_t *key, bool *is_new) {
    skua_group_bucket *first = (skua_group_bucket *)(void *)index->block.data;
    uint8_t tag = skua_group_tag_of(key);
    for (skua_group_bucket *bucket = skua_group_bucket_of(index, key);;
         bucket = bucket + 1 < first + index->bucket_count ? bucket + 1 : first) {
        for (uint64_t matches = skua_group_bucket_matches(bucket, tag); matches; matches &= matches - 1) {
            uint8_t **place = &bucket->rows[__builtin_ctzll(matches) / 8];
            *is_new = false;
            if (skua_row_keys_equal(layout, plain_words, has_deep_keys, *place, key))
                return place;
        }
        size_t count = bucket->count;
        if (count < SKUA_BUCKET_ROWS) {
            /* As one word, which the next load can take straight from the store. */
            uint64_t head = skua_load_u64(bucket) + ((uint64_t)tag << 8 * count) + (UINT64_C(1) << 56);
            memcpy(bucket, &head, sizeof head);
            index->count++;
            *is_new = true;
            return &bucket->rows[count];
        }
    }
}
