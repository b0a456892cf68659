#include "vector/vector.h"

uint64_t skua_dictionary_identity(void) {
    static _Atomic uint64_t last;
    return ++last;
}

uint64_t *skua_validity_new(skua_arena *scratch, size_t count) {
    size_t size = skua_bit_words(count) * sizeof(uint64_t);
    return memset(skua_arena_take(scratch, size), 0xFF, size);
}

const uint64_t *skua_validity_and(skua_arena *scratch, const uint64_t *a, const uint64_t *b, size_t count) {
    if (!a || !b || a == b)
        return a ? a : b;
    uint64_t *both = SKUA_TAKE_ARRAY(scratch, uint64_t, skua_bit_words(count));
    for (size_t word = 0; word < skua_bit_words(count); word++)
        both[word] = a[word] & b[word];
    return both;
}

size_t skua_validity_count(const uint64_t *validity, size_t count) {
    if (!validity)
        return count;
    size_t valid = 0;
    for (size_t word = 0; word < count / 64; word++)
        valid += (size_t)__builtin_popcountll(validity[word]);
    if (count % 64)
        valid += (size_t)__builtin_popcountll(validity[count / 64] << (64 - count % 64));
    return valid;
}

skua_vector skua_vector_null(skua_physical physical) {
    static const _Alignas(16) uint64_t zeros[(16 + SKUA_PADDING) / sizeof(uint64_t)];
    return (skua_vector){.form = SKUA_CONSTANT, .physical = physical, .values = zeros, .validity = zeros};
}

skua_vector skua_vector_constant(const skua_value *value) {
    skua_physical physical = skua_type_physical(value->type);
    if (value->is_null)
        return skua_vector_null(physical);
    return (skua_vector){.form = SKUA_CONSTANT, .physical = physical, .values = &value->as};
}

skua_value skua_vector_get(const skua_vector *vector, skua_type type, size_t row) {
    if (skua_vector_is_null(vector, row))
        return skua_value_null(type);
    size_t offset = skua_vector_index(vector, row) * skua_physical_width(vector->physical);
    skua_value value = {.type = type, .as.i128 = 0};
    skua_physical_copy(vector->physical, &value.as, (const uint8_t *)vector->values + offset);
    if (vector->physical != skua_type_physical(type))
        value.as.i128 = value.as.i64;
    return value;
}

skua_vector skua_vector_from_values(skua_arena *scratch, skua_type type, const skua_value *values, uint32_t count) {
    skua_physical physical = skua_type_physical(type);
    size_t width = skua_physical_width(physical);
    uint8_t *data = skua_arena_zeroed(scratch, count * width);
    uint64_t *validity = NULL;
    for (uint32_t row = 0; row < count; row++) {
        if (values[row].is_null) {
            validity = validity ? validity : skua_validity_new(scratch, count);
            skua_bit_clear(validity, row);
        } else {
            memcpy(data + row * width, &values[row].as, width);
        }
    }
    return skua_vector_flat(physical, data, validity);
}

SKUA_INLINE void gather_width(size_t width, const uint8_t *values, const uint32_t *indices, uint32_t count,
                              uint8_t *restrict out) {
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++)
        memcpy(out + row * width, values + (indices ? indices[row] : 0) * width, width);
}

/* Without `indices`, repeats the first value. */
SKUA_INLINE void *gather_values(skua_arena *scratch, size_t width, const void *values, const uint32_t *indices,
                                uint32_t count) {
    uint8_t *out = skua_arena_take(scratch, count * width);
    switch (width) {
    case 1: gather_width(1, values, indices, count, out); break;
    case 4: gather_width(4, values, indices, count, out); break;
    case 8: gather_width(8, values, indices, count, out); break;
    default: gather_width(16, values, indices, count, out); break;
    }
    return out;
}

static __attribute__((nonnull)) void *gather_indexed(skua_arena *scratch, size_t width, const void *values,
                                                     const uint32_t *indices, uint32_t count) {
    return gather_values(scratch, width, values, indices, count);
}

static const uint64_t *gather_validity(skua_arena *scratch, const uint64_t *validity, skua_selection selection) {
    if (!validity)
        return NULL;
    uint64_t *out = SKUA_TAKE_ARRAY(scratch, uint64_t, skua_bit_words(selection.count));
    uint64_t all_valid = UINT64_MAX;
    for (size_t first = 0; first < selection.count; first += 64) {
        uint64_t word = UINT64_MAX;
#pragma GCC unroll 4
        for (size_t row = SKUA_MIN(first + 64, selection.count); row > first; row--)
            word = word * 2 + skua_bit_get(validity, selection.rows[row - 1]);
        all_valid &= out[first / 64] = word;
    }
    return all_valid == UINT64_MAX ? NULL : out;
}

skua_vector skua_vector_select(skua_arena *scratch, const skua_vector *vector, skua_selection selection) {
    skua_vector out = *vector;
    if (!selection.rows || vector->form == SKUA_CONSTANT)
        return out;
    out.validity = gather_validity(scratch, vector->validity, selection);
    if (vector->form == SKUA_DICTIONARY)
        out.codes = gather_indexed(scratch, sizeof *out.codes, vector->codes, selection.rows, selection.count);
    else
        out.values = gather_indexed(scratch, skua_physical_width(vector->physical), vector->values, selection.rows,
                                    selection.count);
    return out;
}

skua_vector skua_vector_gather(skua_arena *scratch, const skua_vector *vector, skua_selection selection) {
    skua_vector chosen = skua_vector_select(scratch, vector, selection);
    size_t width = skua_physical_width(vector->physical);
    skua_vector out = skua_vector_flat(chosen.physical, chosen.values, chosen.validity);
    if (vector->form == SKUA_DICTIONARY) {
        out.values = gather_indexed(scratch, width, chosen.values, chosen.codes, selection.count);
    } else if (vector->form == SKUA_CONSTANT) {
        out.values = gather_values(scratch, width, chosen.values, NULL, selection.count);
        out.validity =
            skua_vector_is_null(vector, 0) ? SKUA_NEW_ARRAY(scratch, uint64_t, skua_bit_words(selection.count)) : NULL;
    }
    return out;
}

skua_vector skua_vector_widen(skua_arena *scratch, const skua_vector *vector, uint32_t count) {
    assert(vector->physical == SKUA_I64 && vector->form != SKUA_DICTIONARY);
    size_t value_count = vector->form == SKUA_CONSTANT ? 1 : count;
    const int64_t *narrow = vector->values;
    skua_i128 *wide = SKUA_TAKE_ARRAY(scratch, skua_i128, value_count);
    for (size_t row = 0; row < value_count; row++)
        wide[row] = narrow[row];
    return (skua_vector){.form = vector->form, .physical = SKUA_I128, .values = wide, .validity = vector->validity};
}

skua_vector skua_vector_flatten(skua_arena *scratch, const skua_vector *vector, skua_type type, uint32_t count) {
    skua_vector flat = vector->form == SKUA_FLAT ? *vector : skua_vector_gather(scratch, vector, skua_all_rows(count));
    return flat.physical == skua_type_physical(type) ? flat : skua_vector_widen(scratch, &flat, count);
}

skua_status skua_strings_keep(skua_ctx *cx, skua_arena *arena, skua_string *strings, const uint64_t *validity,
                              uint32_t count) {
    size_t total_bytes = 0;
    for (uint32_t row = 0; row < count; row++) {
        if (validity && !skua_bit_get(validity, row))
            strings[row] = (skua_string){0};
        if (strings[row].length > SKUA_STRING_INLINE)
            total_bytes += strings[row].length;
    }
    if (total_bytes == 0)
        return SKUA_OK;
    char *bytes;
    SKUA_TRY(skua_arena_alloc(cx, arena, total_bytes, 1, &bytes));
    for (uint32_t row = 0; row < count; row++) {
        if (strings[row].length > SKUA_STRING_INLINE) {
            strings[row].pointer = memcpy(bytes, strings[row].pointer, strings[row].length);
            bytes += strings[row].length;
        }
    }
    return SKUA_OK;
}

skua_status skua_vector_keep(skua_ctx *cx, skua_arena *arena, const skua_vector *vector, skua_type type, uint32_t count,
                             skua_vector *out) {
    skua_vector kept = skua_vector_flatten(arena, vector, type, count);
    if (kept.values == vector->values)
        kept.values = skua_arena_copy(arena, kept.values, count * skua_physical_width(kept.physical));
    if (skua_validity_count(kept.validity, count) == count)
        kept.validity = NULL;
    else if (kept.validity == vector->validity)
        kept.validity = skua_arena_copy(arena, kept.validity, skua_bit_words(count) * sizeof(uint64_t));
    if (skua_physical_is_view(kept.physical))
        SKUA_TRY(skua_strings_keep(cx, arena, (skua_string *)kept.values, kept.validity, count));
    *out = kept;
    return SKUA_OK;
}
