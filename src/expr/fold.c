#include "expr/fold.h"

#include "expr/evaluator.h"
#include "expr/typing.h"

typedef struct folder {
    skua_ctx *cx;
    skua_arena *arena;
    skua_volatility most_volatile;
    const skua_values *parameters; /* NULL: leave them */
} folder;

skua_status skua_expr_value(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_value *out) {
    if (expr->kind == SKUA_EXPR_CONSTANT) {
        *out = *expr->value;
        return SKUA_OK;
    }
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_evaluator *evaluator;
    SKUA_TRY(skua_evaluator_new(cx, &scratch, (skua_column_ids){0}, (skua_exprs){&expr, 1, 1}, &evaluator));
    skua_vector result;
    SKUA_TRY(skua_evaluate(cx, &scratch, evaluator, &(skua_batch){.count = 1}, &result));
    skua_value value = skua_vector_get(&result, expr->type, 0);
    *out = skua_value_copy(arena, &value);
    return SKUA_OK;
}

static skua_status fill_parameter(const folder *f, const skua_expr *expr, const skua_expr **out) {
    if (expr->parameter >= f->parameters->count)
        return skua_fail(f->cx, SKUA_UNDEFINED_PARAMETER, "parameter $%u has no value", expr->parameter + 1);
    skua_value value = f->parameters->items[expr->parameter];
    if (value.is_null || (skua_type_physical(value.type) == SKUA_STRING && expr->type.id == SKUA_UNKNOWN))
        value.type = expr->type;
    return skua_typed_cast(f->cx, f->arena, skua_expr_constant(f->arena, value), expr->type, out);
}

static bool is_foldable(const folder *f, const skua_expr *expr) {
    return !expr->uses_columns && expr->volatility <= f->most_volatile && expr->kind != SKUA_EXPR_CONSTANT;
}

static skua_status fold(const folder *f, const skua_expr *expr, const skua_expr **out) {
    *out = expr;
    if (expr->kind == SKUA_EXPR_PARAMETER && f->parameters)
        SKUA_TRY(fill_parameter(f, expr, out));
    const skua_expr **args = NULL;
    for (uint32_t index = 0; index < expr->arg_count; index++) {
        const skua_expr *arg;
        SKUA_TRY(fold(f, expr->args[index], &arg));
        if (arg != expr->args[index] && !args)
            args = skua_arena_copy(f->arena, expr->args, expr->arg_count * sizeof(const skua_expr *));
        if (args)
            args[index] = arg;
    }
    if (args)
        *out = skua_expr_with_args(f->arena, expr, args);
    if (!is_foldable(f, *out))
        return SKUA_OK;
    skua_value value;
    if (skua_expr_value(f->cx, f->arena, *out, &value) == SKUA_OK)
        *out = skua_expr_constant(f->arena, value);
    return skua_poll(f->cx);
}

skua_status skua_expr_fold(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, const skua_expr **out) {
    return fold(&(folder){.cx = cx, .arena = arena, .most_volatile = SKUA_IMMUTABLE}, expr, out);
}

skua_status skua_expr_specialize(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_values parameters,
                                 const skua_expr **out) {
    *out = expr;
    if (expr->volatility == SKUA_IMMUTABLE)
        return SKUA_OK;
    return fold(&(folder){.cx = cx, .arena = arena, .most_volatile = SKUA_STABLE, .parameters = &parameters}, expr,
                out);
}
