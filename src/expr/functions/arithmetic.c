/* The operators + - * / // % on numbers. A batch goes through a kernel first; one that the kernel doubts is redone
 * row by row, in 128 bits for integers and decimals, which either finds the error or gives the wide result. */
#include <math.h>

#include "expr/functions/support.h"
#include "expr/functions/temporal_arithmetic.h"
#include "expr/trend.h"
#include "expr/typing.h"

static bool is_nonzero_constant(const skua_expr *expr) {
    double number;
    return skua_known_number(expr, &number) && number != 0;
}

/* What an integer operand can be: its own value if it is a constant. */
static skua_exact_range range_of_operand(const skua_expr *operand, skua_type type) {
    int64_t number;
    if (skua_known_integer(operand, &number))
        return (skua_exact_range){number, number};
    return skua_exact_range_of(skua_type_is_integer(operand->type) ? operand->type : type);
}

static bool integers_can_fail(skua_arithmetic_op op, const skua_signature *signature) {
    skua_exact_range allowed = skua_exact_range_of(signature->result);
    skua_exact_range a = range_of_operand(signature->args[0], signature->result);
    skua_exact_range b = range_of_operand(signature->args[1], signature->result);
    if (op == SKUA_DIVIDE || op == SKUA_MODULO)
        return skua_exact_within(b, 0) || (op == SKUA_DIVIDE && a.min == allowed.min && skua_exact_within(b, -1));
    for (int corner = 0; corner < 4; corner++) {
        skua_i128 x = corner & 1 ? a.max : a.min, y = corner & 2 ? b.max : b.min;
        if (!skua_exact_within(allowed, op == SKUA_ADD ? x + y : op == SKUA_SUBTRACT ? x - y : x * y))
            return true;
    }
    return false;
}

/* An operand is harmless if no finite float overflows when combined with it. */
static bool is_harmless(skua_arithmetic_op op, const skua_expr *operand, skua_type result) {
    double number;
    if (op == SKUA_ADD || op == SKUA_SUBTRACT)
        return result.id == SKUA_DOUBLE && (skua_type_is_exact(operand->type) || operand->type.id == SKUA_REAL ||
                                            (skua_known_number(operand, &number) && fabs(number) < 1e290));
    if (op == SKUA_MODULO)
        return is_nonzero_constant(operand);
    return skua_known_number(operand, &number) && (op == SKUA_MULTIPLY ? fabs(number) <= 1 : fabs(number) >= 1);
}

static bool resolve_floats(skua_arithmetic_op op, skua_signature *signature) {
    const skua_expr *a = signature->args[0], *b = signature->args[1];
    bool is_real = (a->type.id == SKUA_REAL || a->type.id == SKUA_UNKNOWN) &&
                   (b->type.id == SKUA_REAL || b->type.id == SKUA_UNKNOWN) &&
                   (a->type.id == SKUA_REAL || b->type.id == SKUA_REAL);
    skua_type result = skua_type_of(is_real ? SKUA_REAL : SKUA_DOUBLE);
    signature->result = signature->arg_types[0] = signature->arg_types[1] = result;
    if (op == SKUA_DIVIDE && skua_type_is_exact(a->type) && skua_type_is_exact(b->type))
        signature->can_fail = !is_nonzero_constant(b);
    else
        signature->can_fail = !is_harmless(op, b, result) && !(op < SKUA_DIVIDE && is_harmless(op, a, result));
    return true;
}

static bool resolve_decimals(skua_arithmetic_op op, skua_signature *signature, skua_type common) {
    skua_type a = common, b = common; /* for a NULL */
    skua_operand_as_decimal(signature->args[0], &a);
    skua_operand_as_decimal(signature->args[1], &b);
    int whole_a = skua_whole_digits(a), whole_b = skua_whole_digits(b), scale = SKUA_MAX(a.scale, b.scale);
    if (op != SKUA_MULTIPLY) {
        a = skua_decimal_capped(whole_a, scale);
        b = skua_decimal_capped(whole_b, scale);
    }
    signature->arg_types[0] = a;
    signature->arg_types[1] = b;

    int whole_digits;
    switch (op) {
    case SKUA_MULTIPLY:
        whole_digits = whole_a + whole_b;
        scale = a.scale + b.scale;
        break;
    case SKUA_DIVIDE:
        whole_digits = a.precision;
        scale = 0;
        break;
    case SKUA_MODULO: whole_digits = SKUA_MIN(skua_whole_digits(a), skua_whole_digits(b)); break;
    default: whole_digits = SKUA_MAX(whole_a, whole_b) + 1; break;
    }
    if (scale > SKUA_DECIMAL_MAX_DIGITS) {
        signature->unsupported = "a product with over 38 decimal places";
        signature->hint = "Cast an operand to fewer places, or to DOUBLE.";
        return false;
    }
    signature->result = skua_decimal_capped(whole_digits, scale);
    signature->can_fail =
        op >= SKUA_DIVIDE ? !is_nonzero_constant(signature->args[1]) : whole_digits + scale > SKUA_DECIMAL_MAX_DIGITS;
    return true;
}

/* False unless every argument is a number or unknown. */
static bool find_number_type(const skua_signature *signature, skua_type *out) {
    return signature->arg_count >= 1 && signature->arg_count <= 2 &&
           skua_common_type(signature->arena, signature->arg_types[0], signature->arg_types[signature->arg_count - 1],
                            out) &&
           (skua_type_is_numeric(*out) || out->id == SKUA_UNKNOWN);
}

static bool resolve_binary(skua_arithmetic_op op, skua_signature *signature) {
    skua_type common;
    if (!find_number_type(signature, &common))
        return skua_temporal_resolve(op, signature);
    if (signature->arg_count != 2)
        return false;
    if (skua_type_is_float(common))
        return resolve_floats(op, signature);
    if (common.id == SKUA_DECIMAL)
        return resolve_decimals(op, signature, common);
    if (common.id == SKUA_UNKNOWN)
        common = skua_type_of(SKUA_INT);
    signature->result = signature->arg_types[0] = signature->arg_types[1] = common;
    signature->can_fail = integers_can_fail(op, signature);
    return true;
}

static bool resolve_sign(skua_arithmetic_op op, skua_signature *signature) {
    skua_type type;
    if (signature->arg_count != 1 || !find_number_type(signature, &type))
        return resolve_binary(op, signature);
    signature->result = signature->arg_types[0] = type.id == SKUA_UNKNOWN ? skua_type_of(SKUA_INT) : type;
    signature->can_fail = op == SKUA_SUBTRACT && skua_type_is_integer(signature->result);
    return true;
}

static bool resolve_add(skua_ctx *cx, skua_signature *signature) {
    return resolve_sign(SKUA_ADD, signature);
}

static bool resolve_subtract(skua_ctx *cx, skua_signature *signature) {
    return resolve_sign(SKUA_SUBTRACT, signature);
}

static bool resolve_multiply(skua_ctx *cx, skua_signature *signature) {
    return resolve_binary(SKUA_MULTIPLY, signature);
}

static bool resolve_divide(skua_ctx *cx, skua_signature *signature) {
    skua_type common;
    if (signature->arg_count == 2 && find_number_type(signature, &common) &&
        (common.id == SKUA_DECIMAL || !cx->query->settings.integer_division))
        return resolve_floats(SKUA_DIVIDE, signature);
    return resolve_binary(SKUA_DIVIDE, signature);
}

static bool resolve_truncating_divide(skua_ctx *cx, skua_signature *signature) {
    skua_type common;
    return find_number_type(signature, &common) && resolve_binary(SKUA_DIVIDE, signature);
}

static bool resolve_modulo(skua_ctx *cx, skua_signature *signature) {
    return resolve_binary(SKUA_MODULO, signature);
}

SKUA_INLINE skua_status exact_step(skua_ctx *cx, skua_arithmetic_op op, const skua_call *call, size_t row,
                                   skua_i128 *result) {
    skua_i128 a = skua_exact_at(&call->args[0], row), b = skua_exact_at(&call->args[1], row);
    bool fits = true;
    switch (op) {
    case SKUA_ADD: fits = !__builtin_add_overflow(a, b, result); break;
    case SKUA_SUBTRACT: fits = !__builtin_sub_overflow(a, b, result); break;
    case SKUA_MULTIPLY: fits = skua_exact_multiply(a, b, result); break;
    default:
        if (b == 0)
            return skua_fail_division_by_zero(cx);
        if (b != -1)
            *result = op == SKUA_DIVIDE ? a / b : a % b;
        else if (op == SKUA_DIVIDE)
            fits = !__builtin_sub_overflow((skua_i128)0, a, result);
        else
            *result = 0;
    }
    return fits ? SKUA_OK : skua_fail_out_of_range(cx, call->expr->type);
}

SKUA_INLINE skua_status float_step(skua_ctx *cx, skua_arithmetic_op op, const skua_call *call, size_t row,
                                   void *result) {
    double a = skua_float_arg(call, 0, row), b = skua_float_arg(call, 1, row);
    if (op >= SKUA_DIVIDE && b == 0 && !isnan(a))
        return skua_fail_division_by_zero(cx);
    double number = op == SKUA_ADD        ? a + b
                    : op == SKUA_SUBTRACT ? a - b
                    : op == SKUA_MULTIPLY ? a * b
                    : op == SKUA_DIVIDE   ? a / b
                                          : fmod(a, b);
    return skua_store_float(cx, call, number, isinf(a) || isinf(b), result);
}

static bool run_kernel(skua_ctx *cx, skua_arithmetic_op op, const skua_call *call, skua_vector *out) {
    const skua_arithmetic_kernels *kernels = SKUA_KERNELS(cx, arithmetic);
    skua_type type = call->expr->type;
    skua_physical physical = call->args[0].physical;
    if (physical == SKUA_I128 || physical != call->args[1].physical ||
        (type.id == SKUA_DECIMAL && !skua_may_be_narrow(cx, type)))
        return false;
    void *results = skua_call_result(call, physical, out);
    return kernels->binary[physical][op](&call->args[0], &call->args[1], call->count, results) &&
           (type.id != SKUA_SMALLINT || kernels->i32_within(results, call->count, INT16_MIN, INT16_MAX));
}

static bool is_on_numbers(const skua_call *call) {
    skua_type type = call->expr->type;
    return skua_type_is_numeric(type) || type.id == SKUA_DATE;
}

#define DEFINE_OPERATOR(name, op) \
    static skua_status name##_exact_row(skua_ctx *cx, const skua_call *call, size_t row, skua_i128 *result) { \
        return exact_step(cx, op, call, row, result); \
    } \
    static skua_status name##_float_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) { \
        return float_step(cx, op, call, row, result); \
    } \
    static skua_status run_##name(skua_ctx *cx, const skua_call *call, skua_vector *out) { \
        return run_operator(cx, op, call, name##_exact_row, name##_float_row, out); \
    }

SKUA_INLINE skua_status run_operator(skua_ctx *cx, skua_arithmetic_op op, const skua_call *call,
                                     skua_exact_row_fn *exact_row, skua_row_fn *float_row, skua_vector *out) {
    if (!is_on_numbers(call))
        return skua_temporal_run(cx, op, call, out);
    if (run_kernel(cx, op, call, out))
        return SKUA_OK;
    return skua_type_is_float(call->expr->type) ? skua_call_each_row(cx, call, float_row, out)
                                                : skua_call_each_exact(cx, call, exact_row, out);
}

DEFINE_OPERATOR(add, SKUA_ADD)
DEFINE_OPERATOR(subtract, SKUA_SUBTRACT)
DEFINE_OPERATOR(multiply, SKUA_MULTIPLY)
DEFINE_OPERATOR(divide, SKUA_DIVIDE)
DEFINE_OPERATOR(modulo, SKUA_MODULO)

static skua_status run_plus(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    if (call->expr->arg_count == 2)
        return run_add(cx, call, out);
    *out = skua_vector_flat(call->args[0].physical, skua_arg_values(call, 0), NULL);
    return SKUA_OK;
}

/* Negating is subtracting from zero: for floats from minus zero, which turns zero's sign too. */
static skua_status run_minus(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    if (call->expr->arg_count == 2 || !is_on_numbers(call))
        return run_subtract(cx, call, out);
    skua_value zero = {.as.i128 = 0};
    if (call->args[0].physical == SKUA_F32)
        zero.as.f32 = -0.0F;
    else if (call->args[0].physical == SKUA_F64)
        zero.as.f64 = -0.0;
    skua_vector args[] = {{.form = SKUA_CONSTANT, .physical = call->args[0].physical, .values = &zero.as},
                          call->args[0]};
    skua_call binary = *call;
    binary.args = args;
    return run_subtract(cx, &binary, out);
}

static skua_status run_truncating_divide(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    SKUA_TRY(run_divide(cx, call, out));
    const void *quotients = out->values;
    if (out->physical == SKUA_F64) {
        double *results = skua_call_result(call, SKUA_F64, out);
        for (size_t row = 0; row < call->count; row++)
            results[row] = trunc(((const double *)quotients)[row]);
    } else if (out->physical == SKUA_F32) {
        float *results = skua_call_result(call, SKUA_F32, out);
        for (size_t row = 0; row < call->count; row++)
            results[row] = truncf(((const float *)quotients)[row]);
    }
    return SKUA_OK;
}

static void find_trend_of_sum(const skua_ctx *cx, const skua_expr *expr, int sign, skua_trend *out) {
    uint32_t last = expr->arg_count - 1, step_at = expr->args[last]->type.id == SKUA_INTERVAL ? last : 0;
    const skua_value *step = skua_known_value(expr->args[step_at]);
    if (expr->args[step_at]->type.id != SKUA_INTERVAL) {
        out->free_args = SKUA_ALL_ARGS_FREE;
    } else if (step && expr->type.id != SKUA_INTERVAL && expr->type.id != SKUA_TIME) {
        out->free_args = SKUA_FREE_ARG(1 - step_at);
        skua_trend_shift(out, skua_clock_of(cx, expr->type).zone, expr->type, &step->as.interval, sign);
    }
}

static void trend_of_plus(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    find_trend_of_sum(cx, expr, 1, out);
}

static void trend_of_minus(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    find_trend_of_sum(cx, expr, -1, out);
}

static void trend_of_product(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    out->free_args = skua_type_is_numeric(expr->type) ? SKUA_ALL_ARGS_FREE : 0;
}

static void trend_of_quotient(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    trend_of_product(cx, arena, expr, out);
    out->shape = SKUA_DIVIDES;
}

/* A remainder has the sign of the dividend, so below zero it rises to nothing. */
static int64_t end_of_remainders(const skua_trend *trend, int64_t value) {
    skua_i128 end = (skua_i128)value - value % trend->length + (value < 0 ? 0 : trend->length - 1);
    return (int64_t)SKUA_MIN(end, INT64_MAX);
}

static void trend_of_remainder(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    int64_t divisor;
    if (skua_type_is_integer(expr->type) && skua_known_integer(expr->args[1], &divisor) && divisor > 0)
        *out = (skua_trend){SKUA_FREE_ARG(0), .stretch_end = end_of_remainders, .is_cyclic = true, .length = divisor};
}

const skua_function skua_arithmetic_functions[] = {
    {"+", "a + b", "Adds numbers or intervals; moves a date or a time forward.", .takes_narrow = true,
     .resolve = resolve_add, .run = run_plus, .trend = trend_of_plus},
    {"-", "a - b, -a", "Subtracts or negates; moves a date or a time back; gives the distance between two.",
     .takes_narrow = true, .resolve = resolve_subtract, .run = run_minus, .trend = trend_of_minus},
    {"*", "a * b", "Multiplies numbers, or an interval by a number.", .takes_narrow = true, .resolve = resolve_multiply,
     .run = run_multiply, .trend = trend_of_product},
    {"/", "a / b", "Divides. Integers truncate unless integer_division is off; decimals give DOUBLE.",
     .resolve = resolve_divide, .run = run_divide, .trend = trend_of_quotient},
    {"//", "a // b", "Divides and truncates towards zero.", .aliases = "div", .takes_narrow = true,
     .resolve = resolve_truncating_divide, .run = run_truncating_divide, .trend = trend_of_quotient},
    {"%", "a % b, mod(a, b)", "The remainder, with the sign of a.", .aliases = "mod", .takes_narrow = true,
     .resolve = resolve_modulo, .run = run_modulo, .trend = trend_of_remainder},
    {0},
};
