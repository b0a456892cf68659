#include "expr/exact.h"

#include <float.h>
#include <math.h>

#include "vector/value_text.h"

skua_i128 skua_exact_divide(skua_i128 number, skua_i128 divisor, skua_rounding rounding) {
    bool is_small = number == (int64_t)number && divisor == (int64_t)divisor;
    skua_i128 quotient = is_small ? (int64_t)number / (int64_t)divisor : number / divisor;
    skua_i128 remainder = number - quotient * divisor;
    switch (rounding) {
    case SKUA_ROUND_HALF_AWAY:
        if (skua_exact_abs(remainder) >= divisor - skua_exact_abs(remainder))
            return quotient + (number < 0 ? -1 : 1);
        return quotient;
    case SKUA_ROUND_DOWN: return quotient - (remainder < 0);
    case SKUA_ROUND_UP: return quotient + (remainder > 0);
    default: return quotient;
    }
}

bool skua_exact_rescale(skua_i128 number, int shift, skua_i128 *out) {
    if (shift >= 0)
        return skua_exact_multiply(number, skua_power_of_ten(shift), out);
    *out = skua_exact_divide(number, skua_power_of_ten(-shift), SKUA_ROUND_HALF_AWAY);
    return true;
}

double skua_exact_to_double(skua_i128 unscaled, int scale) {
    skua_u128 magnitude = unscaled < 0 ? -(skua_u128)unscaled : (skua_u128)unscaled;
    if (scale == 0 || unscaled == 0)
        return (double)unscaled;
    if (magnitude >> DBL_MANT_DIG == 0 && scale <= SKUA_DECIMAL_64_DIGITS)
        return (double)(int64_t)unscaled / (double)(int64_t)skua_power_of_ten(scale);

    /* Divides by 5^scale to over 64 bits, and keeps any remainder as a last bit, so that there is one rounding. */
    uint64_t upper = (uint64_t)(magnitude >> 64);
    int shift = upper ? __builtin_clzll(upper) : 64 + __builtin_clzll((uint64_t)magnitude);
    skua_u128 divisor = (skua_u128)skua_power_of_ten(scale) >> scale;
    skua_u128 quotient = (magnitude << shift) / divisor, remainder = (magnitude << shift) % divisor;
    if (quotient >> 64 == 0) {
        quotient = quotient << 32 | (remainder << 32) / divisor;
        remainder = (remainder << 32) % divisor;
        shift += 32;
    }
    double result = ldexp((double)(quotient | (remainder != 0)), -shift - scale);
    return unscaled < 0 ? -result : result;
}

skua_exact_range skua_exact_range_of(skua_type type) {
    switch (type.id) {
    case SKUA_SMALLINT: return (skua_exact_range){INT16_MIN, INT16_MAX};
    case SKUA_INT:
    case SKUA_DATE: return (skua_exact_range){INT32_MIN, INT32_MAX};
    case SKUA_TIME: return (skua_exact_range){0, SKUA_MICROS_PER_DAY};
    case SKUA_DECIMAL:
        return (skua_exact_range){1 - skua_power_of_ten(type.precision), skua_power_of_ten(type.precision) - 1};
    default: return (skua_exact_range){INT64_MIN, INT64_MAX};
    }
}

skua_type skua_exact_as_decimal(skua_type type) {
    if (type.id == SKUA_DECIMAL)
        return type;
    return skua_decimal_type(type.id == SKUA_SMALLINT ? 5 : type.id == SKUA_INT ? 10 : 19, 0);
}

bool skua_operand_as_decimal(const skua_expr *operand, skua_type *out) {
    const skua_value *value = operand->kind == SKUA_EXPR_CONSTANT && !operand->value->is_null ? operand->value : NULL;
    if (operand->type.id == SKUA_UNKNOWN)
        return value && skua_decimal_type_of_text(skua_string_data(&value->as.string), value->as.string.length, out);
    if (!skua_type_is_exact(operand->type))
        return false;
    *out = skua_exact_as_decimal(operand->type);
    if (value && skua_type_is_integer(operand->type)) {
        skua_i128 magnitude = skua_exact_abs(skua_value_as_integer(value));
        while (out->precision > 1 && magnitude < skua_power_of_ten(out->precision - 1))
            out->precision--;
    }
    return true;
}

skua_type skua_decimal_capped(int whole_digits, int scale) {
    int precision = SKUA_MAX(whole_digits + scale, 1);
    return skua_decimal_type(SKUA_MIN(precision, SKUA_DECIMAL_MAX_DIGITS), scale);
}

bool skua_may_be_narrow(const skua_ctx *cx, skua_type type) {
    return skua_type_physical(type) == SKUA_I64 || (type.id == SKUA_DECIMAL && !cx->query->settings.reference_mode);
}

skua_status skua_fail_out_of_range(skua_ctx *cx, skua_type type) {
    if (type.id == SKUA_DECIMAL)
        return skua_fail_decimal_overflow(cx, type);
    if (skua_type_is_float(type))
        return skua_fail(cx, SKUA_OUT_OF_RANGE, "value out of range: overflow");
    return skua_fail(cx, skua_type_is_integer(type) ? SKUA_OUT_OF_RANGE : SKUA_DATETIME_OVERFLOW, "%s out of range",
                     skua_type_message_name(type.id == SKUA_TIMESTAMPTZ ? SKUA_TIMESTAMP : type.id));
}
