#include "rows/layout.h"

#include "vector/hash.h"

static bool is_deep(skua_physical physical) {
    return skua_physical_is_view(physical) || physical == SKUA_DURATION;
}

static size_t place_null_bits(skua_row_column *columns, uint32_t count, size_t offset) {
    for (uint32_t index = 0; index < count; index++)
        columns[index].null_bit = (uint32_t)offset * 8 + index;
    return offset + (count + 7) / 8;
}

static size_t place_values(skua_row_column *columns, uint32_t count, bool deep, size_t offset) {
    for (uint32_t index = 0; index < count; index++) {
        if (is_deep(columns[index].physical) == deep) {
            columns[index].offset = (uint32_t)offset;
            offset += skua_physical_width(columns[index].physical);
        }
    }
    return offset;
}

skua_row_layout *skua_row_layout_new(skua_arena *arena, skua_types types, uint32_t key_count, size_t extra_size) {
    skua_row_layout *layout = SKUA_NEW(arena, skua_row_layout);
    skua_row_column *columns = SKUA_NEW_ARRAY(arena, skua_row_column, types.count);
    for (uint32_t index = 0; index < types.count; index++) {
        columns[index].type = types.items[index];
        columns[index].physical = skua_type_physical(types.items[index]);
    }
    size_t offset = key_count ? place_null_bits(columns, key_count, sizeof(uint32_t)) : 0;
    size_t plain_size = skua_round_up(place_values(columns, key_count, false, offset), 8);
    size_t key_size = place_values(columns, key_count, true, plain_size);

    skua_row_column *payload = columns + key_count;
    uint32_t payload_count = types.count - key_count;
    offset = place_null_bits(payload, payload_count, place_values(payload, payload_count, true, key_size));
    offset = skua_round_up(place_values(payload, payload_count, false, offset), 8);
    *layout = (skua_row_layout){.columns = columns,
                                .column_count = types.count,
                                .key_count = key_count,
                                .plain_words = (uint32_t)(plain_size / 8),
                                .key_size = (uint32_t)key_size,
                                .extra_offset = (uint32_t)offset,
                                .row_size = (uint32_t)SKUA_MAX(offset + extra_size, 8),
                                .has_deep_keys = key_size > plain_size,
                                .has_only_string_keys = true};
    for (uint32_t index = 0; index < key_count; index++)
        layout->has_only_string_keys &= columns[index].physical == SKUA_STRING || !is_deep(columns[index].physical);
    for (uint32_t index = 0; index < types.count; index++)
        if (skua_physical_is_view(columns[index].physical))
            SKUA_PUSH(arena, &layout->views, columns[index].offset);
    return layout;
}

void skua_rows_flatten(skua_arena *scratch, const skua_row_layout *layout, uint32_t column_count, skua_vector *vectors,
                       uint32_t count) {
    for (uint32_t index = 0; index < column_count; index++)
        vectors[index] = skua_vector_flatten(scratch, &vectors[index], layout->columns[index].type, count);
}

/* Zeroed rows, `stride` apart, and the rows of the vectors that fill them. */
typedef struct row_run {
    uint8_t *rows;
    size_t stride;
    size_t first;
    size_t count;
} row_run;

SKUA_INLINE void write_width(size_t width, const uint8_t *values, size_t offset, row_run run) {
#pragma GCC unroll 4
    for (size_t row = 0; row < run.count; row++)
        memcpy(run.rows + row * run.stride + offset, values + (run.first + row) * width, width);
}

static void write_float_key(const skua_row_column *column, const void *values, row_run run) {
    for (size_t row = 0; row < run.count; row++) {
        uint8_t *place = run.rows + row * run.stride + column->offset;
        if (column->physical == SKUA_F32) {
            float number = (float)skua_canonical_double(SKUA_AT(float, values, run.first + row));
            memcpy(place, &number, sizeof number);
        } else {
            double number = skua_canonical_double(SKUA_AT(double, values, run.first + row));
            memcpy(place, &number, sizeof number);
        }
    }
}

static void write_nulls(skua_row_column *column, const uint64_t *validity, row_run run) {
    static const uint8_t zeros[sizeof(skua_row_value)];
    size_t end = run.first + run.count;
    for (size_t first = run.first / 64 * 64; first < end; first += 64) {
        uint64_t nulls = ~validity[first / 64] & UINT64_MAX << (SKUA_MAX(first, run.first) - first) &
                         UINT64_MAX >> (first + 64 - SKUA_MIN(first + 64, end));
        if (nulls && !column->has_nulls)
            column->has_nulls = true;
        for (; nulls; nulls &= nulls - 1) {
            uint8_t *row = run.rows + (first + (size_t)__builtin_ctzll(nulls) - run.first) * run.stride;
            skua_physical_copy(column->physical, row + column->offset, zeros);
            row[column->null_bit / 8] |= (uint8_t)(1U << (column->null_bit % 8));
        }
    }
}

static void write_column(skua_row_column *column, bool is_key, const skua_vector *vector, row_run run) {
    size_t width = skua_physical_width(column->physical);
    if (is_key && skua_type_is_float(column->type))
        write_float_key(column, vector->values, run);
    else if (width == 8)
        write_width(8, vector->values, column->offset, run);
    else if (width == 4)
        write_width(4, vector->values, column->offset, run);
    else if (width == 16)
        write_width(16, vector->values, column->offset, run);
    else
        write_width(1, vector->values, column->offset, run);
    if (vector->validity)
        write_nulls(column, vector->validity, run);
}

static uint64_t hash_deep_keys(const skua_row_layout *layout, uint64_t hash, const uint8_t *row) {
    for (const skua_row_column *key = layout->columns; key < layout->columns + layout->key_count; key++)
        if (is_deep(key->physical))
            hash = skua_hash_value(key->physical, hash, row + key->offset, 0);
    return hash;
}

SKUA_INLINE uint64_t hash_string_keys(size_t offset, size_t key_size, uint64_t hash, const uint8_t *row) {
    for (; offset < key_size; offset += sizeof(skua_string))
        hash = skua_hash_value(SKUA_STRING, hash, row + offset, 0);
    return hash;
}

SKUA_INLINE void hash_rows(size_t plain_words, bool has_deep_keys, const skua_row_layout *layout, row_run run) {
    for (uint8_t *row = run.rows; row < run.rows + run.count * run.stride; row += run.stride) {
        uint64_t hash = 0;
        for (size_t word = 0; word < plain_words; word++)
            hash = skua_hash_word(hash, skua_load_u64(row + word * 8));
        if (has_deep_keys)
            hash = layout->has_only_string_keys ? hash_string_keys(plain_words * 8, layout->key_size, hash, row)
                                                : hash_deep_keys(layout, hash, row);
        uint32_t high_half = (uint32_t)(hash >> 32);
        memcpy(row, &high_half, sizeof high_half);
    }
}

static void write_columns(const skua_row_layout *layout, uint32_t column_count, const skua_vector *vectors,
                          row_run run) {
    memset(run.rows, 0, run.count * run.stride);
    for (uint32_t index = 0; index < column_count; index++)
        write_column(&layout->columns[index], index < layout->key_count, &vectors[index], run);
    if (layout->key_count > 0)
        SKUA_FOR_KEY_SHAPE(layout, hash_rows, layout, run);
}

static skua_status keep_strings(skua_ctx *cx, skua_arena *heap, const skua_row_layout *layout, row_run run) {
    const uint8_t *end = run.rows + run.count * run.stride;
    SKUA_EACH(view, layout->views) {
        size_t total_bytes = 0;
        for (const uint8_t *row = run.rows; row < end; row += run.stride) {
            uint32_t length = skua_load_u32(row + *view);
            total_bytes += length > SKUA_STRING_INLINE ? length : 0;
        }
        if (total_bytes == 0)
            continue;
        char *bytes;
        SKUA_TRY(skua_arena_alloc(cx, heap, total_bytes, 1, &bytes));
        for (uint8_t *row = run.rows; row < end; row += run.stride) {
            skua_string *string = skua_row_view(row, *view);
            if (string->length > SKUA_STRING_INLINE) {
                string->pointer = memcpy(bytes, string->pointer, string->length);
                bytes += string->length;
            }
        }
    }
    return SKUA_OK;
}

skua_status skua_rows_write(skua_ctx *cx, skua_arena *heap, const skua_row_layout *layout, const skua_vector *vectors,
                            uint32_t first, uint32_t count, uint8_t *rows) {
    row_run run = {.rows = rows, .stride = layout->row_size, .first = first, .count = count};
    write_columns(layout, layout->column_count, vectors, run);
    return keep_strings(cx, heap, layout, run);
}

uint8_t *skua_rows_encode(skua_arena *scratch, const skua_row_layout *layout, const skua_vector *vectors,
                          uint32_t count) {
    uint8_t *rows = skua_arena_take(scratch, (size_t)count * layout->row_size);
    write_columns(layout, layout->column_count, vectors,
                  (row_run){.rows = rows, .stride = layout->row_size, .count = count});
    return rows;
}

uint8_t *skua_rows_encode_keys(skua_arena *scratch, const skua_row_layout *layout, const skua_vector *vectors,
                               uint32_t count) {
    uint8_t *keys = skua_arena_take(scratch, (size_t)count * layout->key_size);
    write_columns(layout, layout->key_count, vectors,
                  (row_run){.rows = keys, .stride = layout->key_size, .count = count});
    return keys;
}

skua_status skua_row_keep_strings(skua_ctx *cx, skua_arena *heap, const skua_row_layout *layout, uint8_t *row) {
    return keep_strings(cx, heap, layout, (row_run){.rows = row, .stride = layout->row_size, .count = 1});
}

size_t skua_row_string_bytes(const skua_row_layout *layout, const uint8_t *row) {
    size_t size = 0;
    SKUA_EACH(view, layout->views) {
        uint32_t length = skua_load_u32(row + *view);
        size += length > SKUA_STRING_INLINE ? length : 0;
    }
    return size;
}

bool skua_row_deep_keys_equal(const skua_row_layout *layout, const uint8_t *a, const uint8_t *b) {
    for (const skua_row_column *key = layout->columns; key < layout->columns + layout->key_count; key++) {
        if (key->physical == SKUA_STRING && !skua_equal(SKUA_STRING, a + key->offset, 0, b + key->offset, 0))
            return false;
        if (key->physical == SKUA_DURATION && !skua_equal(SKUA_DURATION, a + key->offset, 0, b + key->offset, 0))
            return false;
        if (key->physical == SKUA_NESTED && !skua_equal(SKUA_NESTED, a + key->offset, 0, b + key->offset, 0))
            return false;
    }
    return true;
}

SKUA_INLINE void read_width(size_t width, uint8_t *const *rows, size_t offset, size_t count, uint8_t *restrict out) {
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++)
        memcpy(out + row * width, rows[row] + offset, width);
}

static const uint64_t *read_validity(skua_arena *scratch, size_t null_bit, uint8_t *const *rows, size_t count) {
    uint64_t *validity = SKUA_TAKE_ARRAY(scratch, uint64_t, skua_bit_words(count)), any_nulls = 0;
    uint8_t mask = (uint8_t)(1U << null_bit % 8);
    for (size_t first = 0; first < count; first += 64) {
        uint64_t nulls = 0;
#pragma GCC unroll 4
        for (size_t row = SKUA_MIN(first + 64, count); row > first; row--)
            nulls = nulls * 2 + ((rows[row - 1][null_bit / 8] & mask) != 0);
        validity[first / 64] = ~nulls;
        any_nulls |= nulls;
    }
    return any_nulls ? validity : NULL;
}

skua_vector skua_rows_read(skua_arena *scratch, const skua_row_column *column, uint8_t *const *rows, uint32_t count) {
    size_t width = skua_physical_width(column->physical);
    uint8_t *values = skua_arena_take(scratch, count * width);
    switch (width) {
    case 1: read_width(1, rows, column->offset, count, values); break;
    case 4: read_width(4, rows, column->offset, count, values); break;
    case 8: read_width(8, rows, column->offset, count, values); break;
    default: read_width(16, rows, column->offset, count, values); break;
    }
    return skua_vector_flat(column->physical, values,
                            column->has_nulls ? read_validity(scratch, column->null_bit, rows, count) : NULL);
}
