/* WHERE, HAVING and ON as lists of conditions. A subquery's join goes right under the condition that needs it, so it
 * sees only rows that passed the conditions before. */
#include "sql/bind/bind.h"

static skua_status add_terms(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const char *construct,
                             skua_conditions *out) {
    if (ast->kind == SKUA_AST_AND) {
        SKUA_TRY(skua_bind_descend(b, ast->span));
        SKUA_EACH(term, ast->args)
            SKUA_TRY(add_terms(b, scope, *term, "AND", out));
        skua_bind_ascend(b);
        return SKUA_OK;
    }
    const skua_expr *test;
    SKUA_TRY(skua_bind_test(b, scope, ast, construct, &test));
    SKUA_PUSH(b->arena, out, {test, scope->clause->steps});
    scope->clause->steps = (skua_row_steps){0};
    return SKUA_OK;
}

skua_status skua_bind_conditions(skua_binder *b, skua_scope *scope, skua_clause clause, const skua_ast_expr *ast,
                                 skua_conditions *out) {
    skua_clause *enclosing = scope->clause;
    scope->clause = &clause;
    skua_status status = ast ? add_terms(b, scope, ast, clause.name, out) : SKUA_OK;
    scope->clause = enclosing;
    return status;
}

skua_exprs skua_take_early_tests(skua_binder *b, skua_conditions *conditions) {
    skua_exprs early = {0};
    uint32_t kept = 0;
    SKUA_EACH(condition, *conditions) {
        if (condition->steps.count == 0 && (kept == 0 || !condition->test->can_fail))
            skua_expr_split(b->arena, SKUA_EXPR_AND, condition->test, &early);
        else
            conditions->items[kept++] = *condition;
    }
    conditions->count = kept;
    return early;
}

skua_plan *skua_apply_conditions(skua_binder *b, skua_plan *input, skua_conditions conditions) {
    skua_exprs early = skua_take_early_tests(b, &conditions);
    if (early.count > 0) {
        input = skua_add_node(b, SKUA_PLAN_FILTER, input, NULL);
        input->conditions = early;
    }
    /* The first one that is left has steps. */
    SKUA_EACH(condition, conditions) {
        if (condition->steps.count > 0)
            input = skua_add_node(b, SKUA_PLAN_FILTER, skua_apply_steps(b, input, condition->steps), NULL);
        skua_expr_split(b->arena, SKUA_EXPR_AND, condition->test, &input->conditions);
    }
    return input;
}
