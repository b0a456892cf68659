#include "exec/aggregate/key_digits.h"

#include "kernel/keys.h"

enum { WIDEST_LEARNT_RANGE = 1 << 16 };
static const int64_t LARGEST_LEARNT_VALUE = INT64_MAX / 2;

skua_key_digits skua_key_digits_new(skua_arena *arena, const skua_group_key *keys, uint32_t count) {
    skua_key_digits digits = {.items = SKUA_NEW_ARRAY(arena, skua_key_digit, count), .count = count};
    for (uint32_t key = 0; key < count; key++) {
        uint64_t span = (uint64_t)keys[key].max - (uint64_t)keys[key].min;
        if (keys[key].expr->type.id == SKUA_BOOLEAN)
            digits.items[key].value_count = 2;
        else if (keys[key].has_range && span < SKUA_WIDEST_DIGIT)
            digits.items[key] = (skua_key_digit){.min = keys[key].min, .value_count = (uint32_t)span + 1};
    }
    return digits;
}

static bool is_integer(const skua_vector *key) {
    return key->physical == SKUA_I32 || key->physical == SKUA_I64;
}

/* A range that has failed once takes room on both sides, so that it fails seldom. A base of 0 tells of the change. */
static void widen_range(skua_ctx *cx, skua_key_digit *digit, const skua_vector *flat, uint32_t count) {
    bool is_first = digit->value_count == 0;
    if (digit->value_count > WIDEST_LEARNT_RANGE)
        return;
    int64_t min = is_first ? INT64_MAX : digit->min, max = is_first ? INT64_MIN : digit->min + (digit->value_count - 1);
    SKUA_KERNELS(cx, keys)->range[flat->physical == SKUA_I64](flat->values, count, &min, &max);
    digit->is_too_wide = min < -LARGEST_LEARNT_VALUE || max > LARGEST_LEARNT_VALUE || max - min >= WIDEST_LEARNT_RANGE;
    int64_t room = is_first || digit->is_too_wide ? 0 : (max - min) / 2;
    digit->min = min - room;
    digit->value_count = digit->is_too_wide ? 0 : (uint32_t)(max - min + 2 * room + 1);
    digit->base = 0;
}

static bool fit_digit(skua_ctx *cx, skua_key_digit *digit, const skua_vector *key, uint32_t count) {
    if (digit->value_count == 0 && !digit->is_too_wide && key->form == SKUA_FLAT && is_integer(key))
        widen_range(cx, digit, key, count);
    uint64_t identity = 0;
    uint32_t base = 0;
    if (digit->value_count > 0 && (is_integer(key) || key->physical == SKUA_BOOL)) {
        digit->has_nulls |= key->validity != NULL;
        base = digit->value_count + digit->has_nulls;
    } else if (key->form == SKUA_DICTIONARY) {
        identity = key->dictionary.identity;
        base = key->dictionary.count + 1;
    }
    bool has_changed = identity != digit->dictionary_identity || base != digit->base;
    digit->dictionary_identity = identity;
    digit->base = base;
    return has_changed;
}

bool skua_key_digits_fit(skua_ctx *cx, skua_key_digits *digits, const skua_vector *keys, uint32_t count) {
    bool has_changed = false;
    digits->number_count = 1;
    digits->has_text_codes = false;
    for (uint32_t key = 0; key < digits->count; key++) {
        has_changed |= fit_digit(cx, &digits->items[key], &keys[key], count);
        digits->has_text_codes |= skua_physical_is_view(keys[key].physical);
        if (__builtin_mul_overflow(digits->number_count, digits->items[key].base, &digits->number_count))
            digits->number_count = 0;
    }
    return has_changed;
}

SKUA_INLINE uint64_t nulls_in_word(const skua_vector *flat, size_t first, size_t count) {
    return ~flat->validity[first / 64] & UINT64_MAX >> (64 - SKUA_MIN(count - first, 64));
}

/* Flat integers, with the least of the range in the place of each NULL. */
static skua_vector integers_of(skua_arena *scratch, const skua_key_digit *digit, const skua_vector *key,
                               uint32_t count) {
    skua_vector flat = skua_vector_gather(scratch, key, skua_all_rows(count));
    if (flat.physical != SKUA_BOOL && !flat.validity)
        return flat;
    int64_t *values = SKUA_TAKE_ARRAY(scratch, int64_t, count);
    if (flat.physical == SKUA_I64)
        memcpy(values, flat.values, count * sizeof *values);
    for (size_t row = 0; flat.physical == SKUA_I32 && row < count; row++)
        values[row] = SKUA_AT(int32_t, flat.values, row);
    for (size_t row = 0; flat.physical == SKUA_BOOL && row < count; row++)
        values[row] = SKUA_AT(uint8_t, flat.values, row);
    for (size_t first = 0; flat.validity && first < count; first += 64)
        for (uint64_t nulls = nulls_in_word(&flat, first, count); nulls; nulls &= nulls - 1)
            values[first + (size_t)__builtin_ctzll(nulls)] = digit->min;
    return skua_vector_flat(SKUA_I64, values, flat.validity);
}

static bool append_digit(skua_ctx *cx, skua_arena *scratch, skua_key_digit *digit, const skua_vector *key,
                         uint32_t count, uint32_t *numbers) {
    const skua_keys_kernels *kernels = SKUA_KERNELS(cx, keys);
    if (digit->dictionary_identity)
        return kernels->combine[0](key->codes, 0, digit->base, digit->base, count, numbers);
    skua_vector flat = integers_of(scratch, digit, key, count);
    if (!kernels->combine[flat.physical == SKUA_I64](flat.values, digit->min, digit->value_count, digit->base, count,
                                                     numbers)) {
        widen_range(cx, digit, &flat, count);
        return false;
    }
    for (size_t first = 0; flat.validity && first < count; first += 64)
        for (uint64_t nulls = nulls_in_word(&flat, first, count); nulls; nulls &= nulls - 1)
            numbers[first + (size_t)__builtin_ctzll(nulls)] += digit->value_count;
    return true;
}

const uint32_t *skua_key_digits_read(skua_ctx *cx, skua_arena *scratch, skua_key_digits *digits,
                                     const skua_vector *keys, uint32_t count) {
    if (digits->count == 1 && digits->items[0].dictionary_identity)
        return keys[0].codes;
    uint32_t *numbers = SKUA_NEW_ARRAY(scratch, uint32_t, count);
    for (uint32_t key = 0; key < digits->count; key++)
        if (!append_digit(cx, scratch, &digits->items[key], &keys[key], count, numbers))
            return NULL;
    return numbers;
}

/* In parts of as many digits as fit 32 bits. */
const uint64_t *skua_key_digits_read_wide(skua_ctx *cx, skua_arena *scratch, skua_key_digits *digits,
                                          const skua_vector *keys, uint32_t count) {
    uint64_t *numbers = SKUA_NEW_ARRAY(scratch, uint64_t, count);
    for (uint32_t key = 0; key < digits->count;) {
        skua_key_digits part = {.items = &digits->items[key], .number_count = 1};
        while (key + part.count < digits->count && part.number_count * part.items[part.count].base <= UINT32_MAX)
            part.number_count *= part.items[part.count++].base;
        const uint32_t *low = skua_key_digits_read(cx, scratch, &part, keys + key, count);
        if (!low)
            return NULL;
        for (size_t row = 0; row < count; row++)
            numbers[row] = numbers[row] * part.number_count + low[row];
        key += part.count;
    }
    return numbers;
}
