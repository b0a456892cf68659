/* expr/exact.h: integers and decimals as one kind of thing, an unscaled 128-bit number with a range.
 * Casts, typing, arithmetic and sums share it for their careful paths; the fast ones are kernels. */
#pragma once

#include "expr/expr.h"
#include "vector/vector.h"

typedef enum { SKUA_ROUND_HALF_AWAY, SKUA_ROUND_TO_ZERO, SKUA_ROUND_DOWN, SKUA_ROUND_UP } skua_rounding;

typedef struct skua_exact_range {
    skua_i128 min;
    skua_i128 max;
} skua_exact_range;

SKUA_INLINE bool skua_type_is_exact(skua_type type) {
    return type.id >= SKUA_SMALLINT && type.id <= SKUA_DECIMAL;
}

SKUA_INLINE skua_i128 skua_exact_abs(skua_i128 number) {
    return number < 0 ? -number : number;
}

SKUA_INLINE bool skua_exact_within(skua_exact_range range, skua_i128 number) {
    return number >= range.min && number <= range.max;
}

/* From a vector of SKUA_I32, SKUA_I64 or SKUA_I128. */
SKUA_INLINE skua_i128 skua_exact_at(const skua_vector *vector, size_t row) {
    size_t index = skua_vector_index(vector, row);
    return vector->physical == SKUA_I64   ? ((const int64_t *)vector->values)[index]
           : vector->physical == SKUA_I32 ? ((const int32_t *)vector->values)[index]
                                          : ((const skua_i128 *)vector->values)[index];
}

SKUA_INLINE void skua_exact_store(skua_physical physical, void *out, skua_i128 number) {
    if (physical == SKUA_I32)
        *(int32_t *)out = (int32_t)number;
    else if (physical == SKUA_I64)
        *(int64_t *)out = (int64_t)number;
    else
        *(skua_i128 *)out = number;
}

/* False if the product needs over 127 bits. */
SKUA_INLINE bool skua_exact_multiply(skua_i128 a, skua_i128 b, skua_i128 *out) {
    if (a == (int64_t)a && b == (int64_t)b) {
        *out = (skua_i128)(int64_t)a * (int64_t)b;
        return true;
    }
    skua_u128 magnitude;
    bool overflow =
        __builtin_mul_overflow(a < 0 ? -(skua_u128)a : (skua_u128)a, b < 0 ? -(skua_u128)b : (skua_u128)b, &magnitude);
    *out = (skua_i128)((a < 0) != (b < 0) ? -magnitude : magnitude);
    return !overflow && magnitude >> 127 == 0;
}

/* `divisor` is positive. */
skua_i128 skua_exact_divide(skua_i128 number, skua_i128 divisor, skua_rounding rounding);
/* Multiplies by 10^`shift`, from -38 to 38, rounding halves away from zero. False on overflow. */
bool skua_exact_rescale(skua_i128 number, int shift, skua_i128 *out);
/* unscaled / 10^scale, correctly rounded. */
double skua_exact_to_double(skua_i128 unscaled, int scale);

/* Of the unscaled values of any type that is held as an integer. */
skua_exact_range skua_exact_range_of(skua_type type);
/* The DECIMAL that holds every value of an integer or decimal type. */
skua_type skua_exact_as_decimal(skua_type type);
/* The same for an operand: an integer constant, or a quoted number, counts by its own digits. False for other types. */
bool skua_operand_as_decimal(const skua_expr *operand, skua_type *out);
/* With at most 38 digits: the whole ones give way. */
skua_type skua_decimal_capped(int whole_digits, int scale);

SKUA_INLINE int skua_whole_digits(skua_type decimal) {
    return decimal.precision - decimal.scale;
}

/* Whether a vector of `type` may be held in 64 bits, given that its values fit. */
bool skua_may_be_narrow(const skua_ctx *cx, skua_type type);
/* "integer out of range", and its like for each number, date and time type. */
SKUA_MUST skua_status skua_fail_out_of_range(skua_ctx *cx, skua_type type);
