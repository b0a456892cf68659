#include "optimizer/algebra.h"

#include "expr/fold.h"
#include "optimizer/nodes.h"
#include "optimizer/properties.h"

/* How far back a term looks for its like, so that huge generated conditions take linear time. */
enum { LOOK_BACK = 64 };

static bool is_null(const skua_expr *expr) {
    return expr->kind == SKUA_EXPR_CONSTANT && expr->value->is_null;
}

static bool is_never_true(const skua_expr *expr) {
    return is_null(expr) || skua_expr_is_boolean(expr, false);
}

static void push_unless_repeated(skua_arena *arena, skua_exprs *terms, const skua_expr *term) {
    skua_exprs recent = *terms;
    if (recent.count > LOOK_BACK)
        recent = (skua_exprs){.items = terms->items + terms->count - LOOK_BACK, .count = LOOK_BACK};
    if (term->volatility == SKUA_VOLATILE || !skua_exprs_contain(recent, term))
        SKUA_PUSH(arena, terms, term);
}

static const skua_expr *negate(skua_arena *arena, const skua_expr *expr) {
    switch (expr->kind) {
    case SKUA_EXPR_NOT: return expr->args[0];
    case SKUA_EXPR_IS_NULL: return skua_expr_test(arena, SKUA_EXPR_IS_NOT_NULL, expr->args[0]);
    case SKUA_EXPR_IS_NOT_NULL: return skua_expr_test(arena, SKUA_EXPR_IS_NULL, expr->args[0]);
    case SKUA_EXPR_COMPARE:
        return skua_expr_compare(arena, skua_compare_negate(expr->op), expr->args[0], expr->args[1]);
    case SKUA_EXPR_CONSTANT: return is_null(expr) ? expr : skua_expr_boolean(arena, !expr->value->as.boolean);
    case SKUA_EXPR_AND:
    case SKUA_EXPR_OR: {
        skua_exprs terms = {0};
        for (uint32_t index = 0; index < expr->arg_count; index++)
            SKUA_PUSH(arena, &terms, negate(arena, expr->args[index]));
        return skua_expr_junction(arena, expr->kind == SKUA_EXPR_AND ? SKUA_EXPR_OR : SKUA_EXPR_AND, terms);
    }
    default: return skua_expr_test(arena, SKUA_EXPR_NOT, expr);
    }
}

static const skua_expr *simplify_compare(skua_arena *arena, const skua_expr *expr) {
    const skua_expr *left = expr->args[0];
    const skua_expr *right = expr->args[1];
    if (!left->uses_columns && right->uses_columns)
        return simplify_compare(arena, skua_expr_compare(arena, skua_compare_mirror(expr->op), right, left));
    bool sees_nulls = expr->op == SKUA_DISTINCT || expr->op == SKUA_NOT_DISTINCT;
    if (is_null(right) && sees_nulls)
        return skua_expr_test(arena, expr->op == SKUA_DISTINCT ? SKUA_EXPR_IS_NOT_NULL : SKUA_EXPR_IS_NULL, left);
    if (is_null(right) && skua_expr_is_harmless(left))
        return skua_expr_null(arena, expr->type);
    if (right->type.id == SKUA_BOOLEAN && right->kind == SKUA_EXPR_CONSTANT && !is_null(right) &&
        (expr->op == SKUA_EQ || expr->op == SKUA_NE))
        return (expr->op == SKUA_EQ) == (right->value->as.boolean != 0) ? left : negate(arena, left);
    return expr;
}

/* `x = constant` or `x IN (...)`: either way the value comes first and the items follow. */
static bool is_membership(const skua_expr *term) {
    if (!skua_expr_is_harmless(term))
        return false;
    return term->kind == SKUA_EXPR_IN ||
           (term->kind == SKUA_EXPR_COMPARE && term->op == SKUA_EQ && !term->args[1]->uses_columns &&
            skua_type_equal(term->args[0]->type, term->args[1]->type));
}

typedef struct in_list {
    uint32_t position; /* of its first term */
    skua_exprs args;
    bool grown;
} in_list;

/* x = 1 OR x = 2 => x IN (1, 2) */
static skua_exprs gather_in_lists(skua_arena *arena, skua_exprs terms) {
    skua_exprs kept = {0};
    SKUA_LIST(in_list) lists = {0};
    SKUA_EACH(term, terms) {
        if (!is_membership(*term)) {
            SKUA_PUSH(arena, &kept, *term);
            continue;
        }
        uint32_t found = lists.count > LOOK_BACK ? lists.count - LOOK_BACK : 0;
        while (found < lists.count && !skua_expr_equal(lists.items[found].args.items[0], (*term)->args[0]))
            found++;
        bool is_new = found == lists.count;
        if (is_new) {
            SKUA_PUSH(arena, &lists, {.position = kept.count});
            SKUA_PUSH(arena, &kept, *term);
        }
        lists.items[found].grown = !is_new;
        for (uint32_t index = is_new ? 0 : 1; index < (*term)->arg_count; index++)
            SKUA_PUSH(arena, &lists.items[found].args, (*term)->args[index]);
    }
    SKUA_EACH(list, lists)
        if (list->grown)
            kept.items[list->position] = skua_expr_nary(arena, SKUA_EXPR_IN, list->args);
    return kept;
}

static bool has_conjunct(const skua_expr *term, const skua_expr *conjunct) {
    if (term->kind != SKUA_EXPR_AND)
        return skua_expr_equal(term, conjunct);
    for (uint32_t index = 0; index < term->arg_count; index++)
        if (skua_expr_equal(term->args[index], conjunct))
            return true;
    return false;
}

static skua_exprs common_conjuncts(skua_arena *arena, skua_exprs terms) {
    skua_exprs candidates = {0};
    skua_exprs common = {0};
    skua_expr_split(arena, SKUA_EXPR_AND, terms.items[0], &candidates);
    candidates.count = SKUA_MIN(candidates.count, LOOK_BACK);
    SKUA_EACH(candidate, candidates) {
        bool everywhere = skua_expr_is_harmless(*candidate);
        for (uint32_t index = 1; everywhere && index < terms.count; index++)
            everywhere = has_conjunct(terms.items[index], *candidate);
        if (everywhere)
            SKUA_PUSH(arena, &common, *candidate);
    }
    return common;
}

static const skua_expr *simplify_junction(skua_arena *arena, skua_expr_kind kind, skua_exprs terms);

/* (a AND b) OR (a AND c) => a AND (b OR c) */
static const skua_expr *factor_out(skua_arena *arena, skua_exprs terms, skua_exprs common) {
    skua_exprs remainders = {0};
    SKUA_EACH(term, terms) {
        skua_exprs conjuncts = {0};
        skua_exprs rest = {0};
        skua_expr_split(arena, SKUA_EXPR_AND, *term, &conjuncts);
        SKUA_EACH(conjunct, conjuncts)
            if (!skua_exprs_contain(common, *conjunct))
                SKUA_PUSH(arena, &rest, *conjunct);
        SKUA_PUSH(arena, &remainders, skua_expr_junction(arena, SKUA_EXPR_AND, rest));
    }
    SKUA_PUSH(arena, &common, simplify_junction(arena, SKUA_EXPR_OR, remainders));
    return simplify_junction(arena, SKUA_EXPR_AND, common);
}

static const skua_expr *simplify_junction(skua_arena *arena, skua_expr_kind kind, skua_exprs terms) {
    bool decisive = kind == SKUA_EXPR_OR;
    skua_exprs flat = {0};
    skua_exprs kept = {0};
    SKUA_EACH(term, terms)
        skua_expr_split(arena, kind, *term, &flat);
    SKUA_EACH(term, flat) {
        if (skua_expr_is_boolean(*term, decisive))
            return *term;
        if (!skua_expr_is_boolean(*term, !decisive))
            push_unless_repeated(arena, &kept, *term);
    }
    if (kind == SKUA_EXPR_AND || kept.count < 2)
        return skua_expr_junction(arena, kind, kept);
    skua_exprs common = common_conjuncts(arena, kept);
    return common.count ? factor_out(arena, kept, common)
                        : skua_expr_junction(arena, kind, gather_in_lists(arena, kept));
}

static const skua_expr *simplify_case(skua_arena *arena, const skua_expr *expr) {
    skua_exprs args = {0};
    const skua_expr *otherwise = expr->args[expr->arg_count - 1];
    for (uint32_t index = 0; index + 1 < expr->arg_count; index += 2) {
        if (skua_expr_is_boolean(expr->args[index], true)) {
            otherwise = expr->args[index + 1];
            break;
        }
        if (!is_never_true(expr->args[index])) {
            SKUA_PUSH(arena, &args, expr->args[index]);
            SKUA_PUSH(arena, &args, expr->args[index + 1]);
        }
    }
    SKUA_PUSH(arena, &args, otherwise);
    return args.count == 1 ? otherwise : skua_expr_nary(arena, SKUA_EXPR_CASE, args);
}

static const skua_expr *simplify_coalesce(skua_arena *arena, const skua_expr *expr) {
    skua_exprs args = {0};
    for (uint32_t index = 0; index < expr->arg_count; index++) {
        if (is_null(expr->args[index]))
            continue;
        SKUA_PUSH(arena, &args, expr->args[index]);
        if (expr->args[index]->kind == SKUA_EXPR_CONSTANT)
            break;
    }
    if (args.count <= 1)
        return args.count ? args.items[0] : expr->args[0];
    return skua_expr_nary(arena, SKUA_EXPR_COALESCE, args);
}

static const skua_expr *simplify(skua_arena *arena, const skua_expr *expr) {
    if (expr->arg_count == 0)
        return expr;
    skua_exprs args = {.items = SKUA_TAKE_ARRAY(arena, const skua_expr *, expr->arg_count), .count = expr->arg_count};
    bool changed = false;
    for (uint32_t index = 0; index < expr->arg_count; index++) {
        args.items[index] = simplify(arena, expr->args[index]);
        changed |= args.items[index] != expr->args[index];
    }
    if (changed)
        expr = skua_expr_with_args(arena, expr, args.items);
    switch (expr->kind) {
    case SKUA_EXPR_NOT: return negate(arena, expr->args[0]);
    case SKUA_EXPR_COMPARE: return simplify_compare(arena, expr);
    case SKUA_EXPR_AND:
    case SKUA_EXPR_OR: return simplify_junction(arena, expr->kind, args);
    case SKUA_EXPR_CASE: return simplify_case(arena, expr);
    case SKUA_EXPR_COALESCE: return simplify_coalesce(arena, expr);
    case SKUA_EXPR_IN:
        if (expr->arg_count == 2)
            return simplify_compare(arena, skua_expr_compare(arena, SKUA_EQ, expr->args[0], expr->args[1]));
        return expr;
    default: return expr;
    }
}

skua_status skua_simplify_expr(skua_rewriter *rw, const skua_expr **expr) {
    if ((*expr)->kind == SKUA_EXPR_COLUMN || (*expr)->kind == SKUA_EXPR_CONSTANT)
        return SKUA_OK;
    const skua_expr *folded = NULL;
    SKUA_TRY(skua_expr_fold(rw->cx, rw->arena, *expr, &folded));
    *expr = simplify(rw->arena, folded);
    /* A branch that fell away can leave more to fold. */
    return (*expr)->size < folded->size ? skua_expr_fold(rw->cx, rw->arena, *expr, expr) : SKUA_OK;
}

skua_status skua_simplify_conditions(skua_rewriter *rw, skua_exprs *conditions) {
    skua_exprs conjuncts = {0};
    SKUA_EACH(condition, *conditions) {
        const skua_expr *simple = *condition;
        SKUA_TRY(skua_simplify_expr(rw, &simple));
        skua_expr_split(rw->arena, SKUA_EXPR_AND, simple, &conjuncts);
    }
    *conditions = (skua_exprs){0};
    SKUA_EACH(conjunct, conjuncts) {
        if (is_never_true(*conjunct)) {
            *conditions = skua_one_expr(rw->arena, skua_expr_boolean(rw->arena, false));
            break;
        }
        if (!skua_expr_is_boolean(*conjunct, true))
            push_unless_repeated(rw->arena, conditions, *conjunct);
    }
    return SKUA_OK;
}

bool skua_conditions_are_false(skua_exprs conditions) {
    return conditions.count == 1 && skua_expr_is_boolean(conditions.items[0], false);
}
