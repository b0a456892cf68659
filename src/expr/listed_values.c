#include "expr/listed_values.h"

#include "expr/exact.h"
#include "expr/range_test.h"

static bool computes(const skua_expr *expr) {
    if (expr->kind >= SKUA_EXPR_CASE)
        return true;
    for (uint32_t index = 0; index < expr->arg_count; index++)
        if (computes(expr->args[index]))
            return true;
    return false;
}

/* A range with an open end never gives a list. */
static bool may_list(const skua_expr *filter) {
    return filter->kind != SKUA_EXPR_COMPARE || filter->op == SKUA_EQ || filter->op == SKUA_NOT_DISTINCT;
}

static const skua_expr *list_of_column(skua_arena *arena, const skua_range_test *test) {
    const skua_expr *column = skua_expr_column(arena, test->column, test->type);
    skua_exprs items = {0}, terms = {0};
    SKUA_PUSH(arena, &items, column);
    SKUA_EACH(range, test->ranges) {
        if (!skua_value_range_is_point(range))
            return NULL;
        if (test->type.id != SKUA_DECIMAL)
            SKUA_PUSH(arena, &items, skua_expr_constant(arena, range->low));
        else if (skua_exact_within(skua_exact_range_of(test->type), range->low.as.i128))
            SKUA_PUSH(arena, &items, skua_expr_constant(arena, skua_value_integer(test->type, range->low.as.i128)));
    }
    if (items.count > 1)
        SKUA_PUSH(arena, &terms, skua_expr_nary(arena, SKUA_EXPR_IN, items));
    if (test->passes_null)
        SKUA_PUSH(arena, &terms, skua_expr_test(arena, SKUA_EXPR_IS_NULL, column));
    return skua_expr_junction(arena, SKUA_EXPR_OR, terms);
}

static const skua_expr *list_of(skua_arena *arena, const skua_range_test *test) {
    if (test->kind == SKUA_TEST_COLUMN)
        return list_of_column(arena, test);
    skua_exprs terms = {0};
    SKUA_EACH(term, test->terms) {
        const skua_expr *listed = list_of(arena, *term);
        if (listed)
            SKUA_PUSH(arena, &terms, listed);
        else if (test->kind == SKUA_TEST_ANY_OF)
            return NULL;
    }
    if (terms.count == 0)
        return NULL;
    return skua_expr_junction(arena, test->kind == SKUA_TEST_ANY_OF ? SKUA_EXPR_OR : SKUA_EXPR_AND, terms);
}

skua_exprs skua_listed_conditions(skua_ctx *cx, skua_arena *arena, skua_exprs filters) {
    skua_exprs conditions = {0};
    SKUA_EACH(filter, filters) {
        const skua_range_test *test =
            may_list(*filter) && computes(*filter) ? skua_range_test_of(cx, arena, *filter) : NULL;
        const skua_expr *listed = test ? list_of(arena, test) : NULL;
        if (listed)
            skua_expr_split(arena, SKUA_EXPR_AND, listed, &conditions);
    }
    return conditions;
}
