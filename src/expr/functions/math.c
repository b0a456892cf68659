/* Rounding, signs and real functions. Those that round keep an exact argument exact. */
#include <math.h>

#include "expr/functions/support.h"
#include "expr/trend.h"

static bool resolve_same_number(skua_ctx *cx, skua_signature *signature) {
    if (signature->arg_count == 0)
        return false;
    if (signature->arg_types[0].id == SKUA_UNKNOWN)
        signature->arg_types[0] = skua_type_of(SKUA_DOUBLE);
    signature->result = signature->arg_types[0];
    return skua_type_is_numeric(signature->result);
}

static bool resolve_abs(skua_ctx *cx, skua_signature *signature) {
    if (signature->arg_count != 1 || !resolve_same_number(cx, signature))
        return false;
    signature->can_fail = skua_type_is_integer(signature->result);
    return true;
}

static bool resolve_sign(skua_ctx *cx, skua_signature *signature) {
    if (signature->arg_count != 1 || !resolve_same_number(cx, signature))
        return false;
    if (signature->result.id == SKUA_DECIMAL)
        signature->result = skua_decimal_type(1, 0);
    return true;
}

/* A decimal's scale becomes the number of places if that is a constant, and otherwise stays. */
static bool resolve_rounding(skua_ctx *cx, skua_signature *signature, bool may_grow) {
    if (signature->arg_count > 2 || !resolve_same_number(cx, signature))
        return false;
    skua_type type = signature->result;
    int64_t places = 0;
    bool places_known = true;
    if (signature->arg_count == 2) {
        if (!skua_type_is_integer(signature->arg_types[1]) && signature->arg_types[1].id != SKUA_UNKNOWN)
            return false;
        signature->arg_types[1] = skua_type_of(SKUA_BIGINT);
        places_known = skua_known_integer(signature->args[1], &places);
    }
    if (type.id != SKUA_DECIMAL) {
        signature->can_fail = may_grow && (!places_known || places < 0);
        return true;
    }
    int whole_digits = skua_whole_digits(type) + (may_grow && (!places_known || places < type.scale));
    int scale = type.scale, most_places = SKUA_DECIMAL_MAX_DIGITS - skua_whole_digits(type);
    if (places_known)
        scale = places < 0 ? 0 : (int)SKUA_MIN(places, most_places);
    signature->result = skua_decimal_capped(whole_digits, scale);
    signature->can_fail = whole_digits + scale > SKUA_DECIMAL_MAX_DIGITS;
    return true;
}

static bool resolve_round(skua_ctx *cx, skua_signature *signature) {
    return resolve_rounding(cx, signature, true);
}

static bool resolve_trunc(skua_ctx *cx, skua_signature *signature) {
    return resolve_rounding(cx, signature, false);
}

static bool resolve_floor_or_ceil(skua_ctx *cx, skua_signature *signature) {
    return signature->arg_count == 1 && resolve_rounding(cx, signature, true);
}

SKUA_INLINE skua_status run_either(skua_ctx *cx, const skua_call *call, skua_exact_row_fn *exact_row,
                                   skua_row_fn *float_row, skua_vector *out) {
    return skua_type_is_float(call->expr->type) ? skua_call_each_row(cx, call, float_row, out)
                                                : skua_call_each_exact(cx, call, exact_row, out);
}

static skua_status abs_exact_row(skua_ctx *cx, const skua_call *call, size_t row, skua_i128 *result) {
    *result = skua_exact_abs(skua_exact_at(&call->args[0], row));
    return SKUA_OK;
}

static skua_status abs_float_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return skua_store_float(cx, call, fabs(skua_float_arg(call, 0, row)), true, result);
}

static skua_status run_abs(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return run_either(cx, call, abs_exact_row, abs_float_row, out);
}

static skua_status sign_exact_row(skua_ctx *cx, const skua_call *call, size_t row, skua_i128 *result) {
    skua_i128 number = skua_exact_at(&call->args[0], row);
    *result = (number > 0) - (number < 0);
    return SKUA_OK;
}

static skua_status sign_float_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    double number = skua_float_arg(call, 0, row);
    return skua_store_float(cx, call, (number > 0) - (number < 0), false, result);
}

static skua_status run_sign(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return run_either(cx, call, sign_exact_row, sign_float_row, out);
}

/* Bounded far beyond where more places change anything. */
static int places_at(const skua_call *call, size_t row) {
    int64_t places = call->expr->arg_count == 2 ? SKUA_ARG(int64_t, call, 1, row) : 0;
    return places < -400 ? -400 : places > 400 ? 400 : (int)places;
}

static skua_status round_exact(skua_ctx *cx, skua_rounding rounding, const skua_call *call, size_t row,
                               skua_i128 *result) {
    int scale = skua_arg_type(call, 0).scale, dropped = SKUA_MAX(scale - places_at(call, row), 0);
    *result = 0;
    if (dropped > SKUA_DECIMAL_MAX_DIGITS)
        return SKUA_OK;
    skua_i128 kept = skua_exact_divide(skua_exact_at(&call->args[0], row), skua_power_of_ten(dropped), rounding);
    if (!skua_exact_rescale(kept, call->expr->type.scale - scale + dropped, result))
        return skua_fail_out_of_range(cx, call->expr->type);
    return SKUA_OK;
}

static double round_to_places(double number, int places, double (*to_whole)(double)) {
    double power = pow(10, places < 0 ? -places : places);
    if (places < 0 && isfinite(number))
        return isinf(power) ? 0 : to_whole(number / power) * power;
    return fabs(number * power) < 0x1p52 ? to_whole(number * power) / power : number;
}

/* `whole` serves a call without places, and `with_places` one with them. */
#define DEFINE_ROUNDING(name, rounding, whole, with_places) \
    static skua_status name##_exact_row(skua_ctx *cx, const skua_call *call, size_t row, skua_i128 *result) { \
        return round_exact(cx, rounding, call, row, result); \
    } \
    static skua_status name##_float_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) { \
        double number = skua_float_arg(call, 0, row); \
        double rounded = \
            call->expr->arg_count == 1 ? whole(number) : round_to_places(number, places_at(call, row), with_places); \
        return skua_store_float(cx, call, rounded, isinf(number), result); \
    } \
    static skua_status run_##name(skua_ctx *cx, const skua_call *call, skua_vector *out) { \
        return run_either(cx, call, name##_exact_row, name##_float_row, out); \
    }

DEFINE_ROUNDING(round, SKUA_ROUND_HALF_AWAY, rint, round)
DEFINE_ROUNDING(trunc, SKUA_ROUND_TO_ZERO, trunc, trunc)
DEFINE_ROUNDING(floor, SKUA_ROUND_DOWN, floor, floor)
DEFINE_ROUNDING(ceil, SKUA_ROUND_UP, ceil, ceil)

static bool resolve_real_function(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    return SKUA_ACCEPTS(signature, SKUA_DOUBLE, SKUA_DOUBLE);
}

static bool resolve_power(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    return SKUA_ACCEPTS(signature, SKUA_DOUBLE, SKUA_DOUBLE, SKUA_DOUBLE);
}

static skua_status sqrt_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    double number = SKUA_ARG(double, call, 0, row);
    if (number < 0)
        return skua_fail(cx, SKUA_INVALID_POWER, "cannot take square root of a negative number");
    *(double *)result = sqrt(number);
    return SKUA_OK;
}

static skua_status exp_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    double number = SKUA_ARG(double, call, 0, row);
    return skua_store_float(cx, call, exp(number), isinf(number), result);
}

static skua_status power_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    double base = SKUA_ARG(double, call, 0, row), exponent = SKUA_ARG(double, call, 1, row);
    if (base == 0 && exponent < 0)
        return skua_fail(cx, SKUA_INVALID_POWER, "zero raised to a negative power is undefined");
    if (base < 0 && floor(exponent) < exponent)
        return skua_fail(cx, SKUA_INVALID_POWER,
                         "a negative number raised to a non-integer power yields a complex result");
    return skua_store_float(cx, call, pow(base, exponent), isinf(base) || isinf(exponent), result);
}

SKUA_ROW_FUNCTION(sqrt)
SKUA_ROW_FUNCTION(exp)
SKUA_ROW_FUNCTION(power)

static void trend_of_abs(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    *out = (skua_trend){SKUA_FREE_ARG(0), SKUA_TURNS_AT_ZERO};
}

/* The sign of NaN is 0. */
static void trend_of_sign(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    out->free_args = skua_type_is_float(expr->type) ? 0 : SKUA_FREE_ARG(0);
}

const skua_function skua_math_functions[] = {
    {"abs", "abs(number)", "The absolute value.", .takes_narrow = true, .resolve = resolve_abs, .run = run_abs,
     .trend = trend_of_abs},
    {"sign", "sign(number)", "-1, 0 or 1.", .takes_narrow = true, .resolve = resolve_sign, .run = run_sign,
     .trend = trend_of_sign},
    {"round", "round(number [, places])",
     "The nearest. Halves go away from zero, but to even for a float with no `places`. A float is scaled in binary, so "
     "`round(1.005e0, 2)` is 1.",
     .takes_narrow = true, .resolve = resolve_round, .run = run_round, .trend = skua_trend_follows_first},
    {"trunc", "trunc(number [, places])", "Rounds towards zero.", .aliases = "truncate", .takes_narrow = true,
     .resolve = resolve_trunc, .run = run_trunc, .trend = skua_trend_follows_first},
    {"floor", "floor(number)", "Rounds down.", .takes_narrow = true, .resolve = resolve_floor_or_ceil, .run = run_floor,
     .trend = skua_trend_follows_first},
    {"ceil", "ceil(number)", "Rounds up.", .aliases = "ceiling", .takes_narrow = true, .resolve = resolve_floor_or_ceil,
     .run = run_ceil, .trend = skua_trend_follows_first},
    {"sqrt", "sqrt(number)", "The square root.", .resolve = resolve_real_function, .run = run_sqrt,
     .trend = skua_trend_follows_first},
    {"exp", "exp(number)", "e to the given power.", .resolve = resolve_real_function, .run = run_exp},
    {"power", "power(base, exponent), base ^ exponent", "The base raised to the exponent.", .aliases = "pow",
     .resolve = resolve_power, .run = run_power},
    {0},
};
