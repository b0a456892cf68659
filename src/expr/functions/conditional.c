/* Functions that choose among their arguments. Those that do not evaluate them all are expanded by the binder. */
#include "expr/functions/support.h"
#include "expr/trend.h"
#include "expr/typing.h"

static bool resolve_extreme(skua_ctx *cx, skua_signature *signature) {
    uint32_t misfit;
    if (signature->arg_count == 0 ||
        !skua_common_type_of(signature->arena, signature->args, signature->arg_count, &signature->result, &misfit))
        return false;
    for (uint32_t i = 0; i < signature->arg_count; i++)
        signature->arg_types[i] = signature->result;
    return true;
}

SKUA_INLINE void keep_extremes(skua_physical physical, bool greatest, const skua_call *call, skua_vector *out) {
    size_t width = skua_physical_width(physical);
    char *best = memset(skua_call_result(call, physical, out), 0, call->count * width);
    uint64_t *found = SKUA_NEW_ARRAY(call->scratch, uint64_t, skua_bit_words(call->count));
    for (size_t arg = 0; arg < call->expr->arg_count; arg++) {
        for (size_t row = 0; row < call->count; row++) {
            const void *value = skua_arg_at(call, arg, row, width);
            if (skua_vector_is_null(&call->args[arg], row))
                continue;
            if (!skua_bit_get(found, row) ||
                (greatest ? skua_less(physical, best, row, value, 0) : skua_less(physical, value, 0, best, row)))
                memcpy(best + row * width, value, width);
            skua_bit_set(found, row);
        }
    }
    out->validity = skua_validity_count(found, call->count) == call->count ? NULL : found;
}

static skua_status run_extreme(const skua_call *call, bool greatest, skua_vector *out) {
#define CASE(physical) \
    case physical: keep_extremes(physical, greatest, call, out); break;
    switch (skua_type_physical(call->expr->type)) {
        SKUA_PHYSICALS(CASE)
    default: assert(false);
    }
    return SKUA_OK;
}

static skua_status run_greatest(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return run_extreme(call, true, out);
}

static skua_status run_least(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return run_extreme(call, false, out);
}

static void trend_of_greatest(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    *out = (skua_trend){SKUA_ALL_ARGS_FREE, SKUA_PICKS_GREATEST};
}

static void trend_of_least(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    *out = (skua_trend){SKUA_ALL_ARGS_FREE, SKUA_PICKS_LEAST};
}

static bool resolve_count(skua_ctx *cx, skua_signature *signature) {
    signature->result = skua_type_of(SKUA_INT);
    return signature->arg_count > 0;
}

static skua_status count_arguments(const skua_call *call, bool counts_nulls, skua_vector *out) {
    int32_t *counts = memset(skua_call_result(call, SKUA_I32, out), 0, call->count * sizeof *counts);
    for (size_t arg = 0; arg < call->expr->arg_count; arg++)
        for (size_t row = 0; row < call->count; row++)
            counts[row] += skua_vector_is_null(&call->args[arg], row) == counts_nulls;
    return SKUA_OK;
}

static skua_status run_num_nulls(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return count_arguments(call, true, out);
}

static skua_status run_num_nonnulls(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return count_arguments(call, false, out);
}

const skua_function skua_conditional_functions[] = {
    {"coalesce", "coalesce(value, ...)", "The first value that is not NULL. Later ones are not evaluated."},
    {"ifnull", "ifnull(value, other)", "The value, or the other if it is NULL.", .aliases = "nvl"},
    {"nullif", "nullif(a, b)", "NULL if `a = b`, else `a`."},
    {"if", "if(condition, then [, else])",
     "`then` if the condition is true, and otherwise `else` or NULL. Only that one is evaluated.",
     .aliases = "iff iif"},
    {"nvl2", "nvl2(value, then, else)", "`if(value IS NOT NULL, then, else)`."},
    {"num_nulls", "num_nulls(value, ...)", "How many are NULL.", .sees_nulls = true, .takes_narrow = true,
     .resolve = resolve_count, .run = run_num_nulls},
    {"num_nonnulls", "num_nonnulls(value, ...)", "How many are not NULL.", .sees_nulls = true, .takes_narrow = true,
     .resolve = resolve_count, .run = run_num_nonnulls},
    {"greatest", "greatest(value, ...)", "The greatest of the values that are not NULL.", .sees_nulls = true,
     .resolve = resolve_extreme, .run = run_greatest, .trend = trend_of_greatest},
    {"least", "least(value, ...)", "The least of the values that are not NULL.", .sees_nulls = true,
     .resolve = resolve_extreme, .run = run_least, .trend = trend_of_least},
    {0},
};
