/* exec/aggregate/packed_keys.h: remembers the group of each set of keys, by their codes packed into one word.
 * It stands where an array of all combinations would be too large, and spares hashing and comparing their texts. */
#pragma once

#include "base/query.h"
#include "vector/vector.h"

enum { SKUA_LEAST_PACKED_BYTES = 128 * 1024 };

/* {0} is empty. It belongs to one thread. */
typedef struct skua_packed_keys {
    skua_block slots;
    uint32_t bits; /* 0 while it has no slots in use */
    size_t count;
} skua_packed_keys;

void skua_packed_keys_clear(skua_packed_keys *table);
void skua_packed_keys_release(skua_packed_keys *table);
/* Gives the row of each word, or NULL. */
void skua_packed_keys_find(const skua_packed_keys *table, const uint64_t *words, uint32_t count, uint8_t **rows);
/* Rather than take more than `most_bytes`, it forgets what it has. */
SKUA_MUST skua_status skua_packed_keys_add(skua_ctx *cx, skua_packed_keys *table, size_t most_bytes,
                                           const uint64_t *words, uint8_t *const *rows, skua_selection chosen);
