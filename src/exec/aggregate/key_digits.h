/* exec/aggregate/key_digits.h: reads a row's group keys as the digits of one number.
 * A digit is a dictionary's code, a boolean, or an integer's place in a range. The range is the plan's guess, or is
 * learnt from the rows, and each batch is checked against it. */
#pragma once

#include "plan/plan.h"

typedef struct skua_key_digit {
    uint64_t dictionary_identity; /* 0 where the key's value gives the digit */
    uint32_t base;

    /* Of values. NULL's digit follows theirs. */
    int64_t min;
    uint32_t value_count; /* 0 while there is no range */
    bool has_nulls;
    bool is_too_wide;
} skua_key_digit;

typedef struct skua_key_digits {
    skua_key_digit *items;
    uint32_t count;
    uint64_t number_count; /* the product of the bases; 0 if some key is no digit, or a word cannot hold them */
    bool has_text_codes;
} skua_key_digits;

enum { SKUA_WIDEST_DIGIT = 1 << 22 };

skua_key_digits skua_key_digits_new(skua_arena *arena, const skua_group_key *keys, uint32_t count);
/* Fits the digits to a batch. True if the numbers of earlier batches now mean something else. */
bool skua_key_digits_fit(skua_ctx *cx, skua_key_digits *digits, const skua_vector *keys, uint32_t count);
/* Each row's number, the first only if all fit 32 bits. NULL if a key lies outside its range, which may then widen. */
const uint32_t *skua_key_digits_read(skua_ctx *cx, skua_arena *scratch, skua_key_digits *digits,
                                     const skua_vector *keys, uint32_t count);
const uint64_t *skua_key_digits_read_wide(skua_ctx *cx, skua_arena *scratch, skua_key_digits *digits,
                                          const skua_vector *keys, uint32_t count);
