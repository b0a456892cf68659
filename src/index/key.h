/* index/key.h: values as an index holds them: bytes that compare as the values do, and their hashes.
 * A key stays the same when its column is widened from INT, from REAL, or to more digits. NULL's key is empty. */
#pragma once

#include "vector/value.h"

/* A longer text is cut, so that its key stands for all that begin alike. */
enum { SKUA_KEY_TEXT_BYTES = 255, SKUA_MOST_KEY_BYTES = SKUA_KEY_TEXT_BYTES + 1 };

bool skua_index_takes_type(skua_type type);
/* Equal for the types whose values have the same keys. It is stored. */
uint64_t skua_index_key_family(skua_type type);

/* `value` is not NULL, and `room` has SKUA_MOST_KEY_BYTES. */
skua_bytes skua_index_key(skua_physical physical, const void *value, uint8_t *room);
/* Of the whole value, however long. */
uint64_t skua_index_hash(skua_physical physical, const void *value);
/* For a key that is whole. Text points into the key. False if no value of the type has it. */
bool skua_index_key_value(skua_bytes key, skua_type type, skua_value *out);

SKUA_INLINE bool skua_index_key_is_cut(skua_bytes key) {
    return key.size == SKUA_MOST_KEY_BYTES;
}

SKUA_INLINE int skua_index_key_compare(skua_bytes a, skua_bytes b) {
    int order = a.size && b.size ? memcmp(a.data, b.data, SKUA_MIN(a.size, b.size)) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* A data file, by its recorded path, its size and its rows. */
typedef struct skua_file_id {
    uint64_t low;
    uint64_t high;
} skua_file_id;

skua_file_id skua_file_id_of(const char *recorded_path, uint64_t size_bytes, int64_t row_count);
/* A hash that may be stored. */
uint64_t skua_index_digest(skua_bytes bytes, uint64_t seed);
