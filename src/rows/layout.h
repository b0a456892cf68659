/* rows/layout.h: rows of fixed size, and moving columns into and out of them.
 *
 *     | hash | key NULL bits | plain keys | pad | deep keys | payload, with its NULL bits | pad | extra |
 *
 * Plain keys are equal exactly when their bytes are, so they compare a word at a time, hash and NULL bits included.
 * Strings, intervals and nested values are deep. A NULL is stored as zeros. The extra bytes are the owner's: states, or
 * a link. Threads share a layout. */
#pragma once

#include "base/query.h"
#include "vector/vector.h"

typedef SKUA_LIST(skua_type) skua_types;

typedef struct skua_row_column {
    skua_type type;
    skua_physical physical;
    atomic_bool has_nulls; /* some row that was written has one */
    uint32_t offset;
    uint32_t null_bit; /* counted from the start of the row */
} skua_row_column;

typedef struct skua_row_layout {
    skua_row_column *columns; /* the keys, then the payload */
    uint32_t column_count;
    uint32_t key_count;
    uint32_t plain_words;
    uint32_t key_size;
    uint32_t extra_offset;
    uint32_t row_size; /* a multiple of 8 */
    bool has_deep_keys;
    bool has_only_string_keys; /* among the deep ones */
    skua_positions views;      /* the offset of each skua_string, whose bytes go wherever the row goes */
} skua_row_layout;

/* The first `key_count` of `types` are keys. */
skua_row_layout *skua_row_layout_new(skua_arena *arena, skua_types types, uint32_t key_count, size_t extra_size);

/* Flattens the first `column_count` vectors in place, as the functions below want them. */
void skua_rows_flatten(skua_arena *scratch, const skua_row_layout *layout, uint32_t column_count, skua_vector *vectors,
                       uint32_t count);
/* Writes `count` whole rows from row `first` of flat vectors, and copies their long strings to `heap`. */
SKUA_MUST skua_status skua_rows_write(skua_ctx *cx, skua_arena *heap, const skua_row_layout *layout,
                                      const skua_vector *vectors, uint32_t first, uint32_t count, uint8_t *rows);
/* Whole rows in `scratch`. Their strings stay where they are. */
uint8_t *skua_rows_encode(skua_arena *scratch, const skua_row_layout *layout, const skua_vector *vectors,
                          uint32_t count);
/* Likewise only the keys, `key_size` apart, for looking up. */
uint8_t *skua_rows_encode_keys(skua_arena *scratch, const skua_row_layout *layout, const skua_vector *vectors,
                               uint32_t count);
/* Copies the long strings of one row to `heap`. */
SKUA_MUST skua_status skua_row_keep_strings(skua_ctx *cx, skua_arena *heap, const skua_row_layout *layout,
                                            uint8_t *row);
/* The bytes of a row's long strings. */
size_t skua_row_string_bytes(const skua_row_layout *layout, const uint8_t *row);
skua_vector skua_rows_read(skua_arena *scratch, const skua_row_column *column, uint8_t *const *rows, uint32_t count);

SKUA_INLINE uint32_t skua_row_hash(const uint8_t *row) {
    return skua_load_u32(row);
}

SKUA_INLINE bool skua_row_is_null(const skua_row_column *column, const uint8_t *row) {
    return (row[column->null_bit / 8] >> (column->null_bit % 8)) & 1;
}

SKUA_INLINE skua_string *skua_row_view(uint8_t *row, uint32_t offset) {
    return (skua_string *)(void *)(row + offset);
}

/* Rows are a few words long, where a call to memcpy costs more than the copy. */
SKUA_INLINE void skua_row_copy(uint8_t *to, const uint8_t *from, size_t row_size) {
    for (size_t at = 0; at < row_size; at += 8) {
        uint64_t word = skua_load_u64(from + at);
        __asm__("" : "+r"(word)); /* or the compiler makes that call of this loop */
        memcpy(to + at, &word, sizeof word);
    }
}

/* An aligned copy of one value. */
typedef union skua_row_value {
    skua_i128 wide;
    skua_string string;
} skua_row_value;

SKUA_INLINE skua_row_value skua_row_get(const skua_row_column *column, const uint8_t *row) {
    skua_row_value value;
    memcpy(&value, row + column->offset, sizeof value); /* pages are padded */
    return value;
}

/* NULL equals itself. */
SKUA_INLINE bool skua_row_values_equal(const skua_row_column *column, const uint8_t *a, const uint8_t *b) {
    skua_row_value a_value = skua_row_get(column, a);
    skua_row_value b_value = skua_row_get(column, b);
    return skua_row_is_null(column, a) == skua_row_is_null(column, b) &&
           skua_equal(column->physical, &a_value, 0, &b_value, 0);
}

bool skua_row_deep_keys_equal(const skua_row_layout *layout, const uint8_t *a, const uint8_t *b);

SKUA_INLINE bool skua_row_string_keys_equal(const skua_row_layout *layout, const uint8_t *a, const uint8_t *b) {
    for (size_t offset = layout->plain_words * 8; offset < layout->key_size; offset += sizeof(skua_string))
        if (!skua_equal(SKUA_STRING, a + offset, 0, b + offset, 0))
            return false;
    return true;
}

/* Hot loops pass `plain_words` and `has_deep_keys` as constants. */
SKUA_INLINE bool skua_row_keys_equal(const skua_row_layout *layout, size_t plain_words, bool has_deep_keys,
                                     const uint8_t *a, const uint8_t *b) {
    uint64_t difference = 0;
    for (size_t word = 0; word < plain_words; word++)
        difference |= skua_load_u64(a + word * 8) ^ skua_load_u64(b + word * 8);
    if (!has_deep_keys || difference != 0)
        return difference == 0;
    return layout->has_only_string_keys ? skua_row_string_keys_equal(layout, a, b)
                                        : skua_row_deep_keys_equal(layout, a, b);
}

/* Evaluates `body(plain_words, has_deep_keys, ...)`, an inline function, with constants for the common layouts. */
#define SKUA_FOR_KEY_SHAPE(layout, body, ...) \
    ((layout)->has_deep_keys \
         ? ((layout)->plain_words == 1 ? body(1, true, __VA_ARGS__) : body((layout)->plain_words, true, __VA_ARGS__)) \
     : (layout)->plain_words == 2 ? body(2, false, __VA_ARGS__) \
     : (layout)->plain_words == 3 ? body(3, false, __VA_ARGS__) \
                                  : body((layout)->plain_words, false, __VA_ARGS__))
