/* Join on (left = right) => Join with the key (left, right), which the executor hashes. */
#include "expr/typing.h"
#include "optimizer/nodes.h"
#include "optimizer/properties.h"

/* Decimals of one scale compare at any precision, but hash only at one width. */
static skua_status match_widths(skua_rewriter *rw, skua_join_key *key) {
    if (skua_type_physical(key->left->type) == skua_type_physical(key->right->type))
        return SKUA_OK;
    if (key->left->type.precision < key->right->type.precision)
        return skua_typed_cast(rw->cx, rw->arena, key->left, key->right->type, &key->left);
    return skua_typed_cast(rw->cx, rw->arena, key->right, key->left->type, &key->right);
}

/* Keys are evaluated before conditions, so one that can fail takes along the earlier conditions on its side. Where
 * they do not hold the key is NULL, and the pair could not have matched anyway. */
static bool guard(skua_rewriter *rw, const skua_expr **operand, skua_column_set side, skua_exprs earlier) {
    if (!(*operand)->can_fail)
        return true;
    SKUA_EACH(condition, earlier)
        if ((*condition)->volatility == SKUA_VOLATILE && skua_expr_is_within(*condition, side))
            return false;
    for (uint32_t index = earlier.count; index-- > 0;) {
        if (!skua_expr_is_within(earlier.items[index], side))
            continue;
        const skua_expr *args[] = {earlier.items[index], *operand, skua_expr_null(rw->arena, (*operand)->type)};
        *operand = skua_expr_nary(rw->arena, SKUA_EXPR_CASE, (skua_exprs){.items = args, .count = 3});
    }
    return true;
}

/* The executor hashes a test that is one `left = right`. */
static skua_status orient_mark_test(skua_rewriter *rw, skua_plan_join *join, const skua_column_set sides[2]) {
    skua_join_key key;
    if (!join->mark_test || !skua_as_join_key(join->mark_test, sides[0], sides[1], &key))
        return SKUA_OK;
    SKUA_TRY(match_widths(rw, &key));
    join->mark_test = skua_expr_compare(rw->arena, join->mark_test->op, key.left, key.right);
    return SKUA_OK;
}

static skua_status find_keys(skua_rewriter *rw, skua_plan **slot) {
    skua_plan *node = *slot;
    if (node->kind != SKUA_PLAN_JOIN)
        return SKUA_OK;
    skua_column_set sides[] = {skua_output_set(rw->arena, skua_input(node, 0)),
                               skua_output_set(rw->arena, skua_input(node, 1))};
    skua_exprs conjuncts = {0};
    skua_exprs residual = {0};
    SKUA_EACH(condition, node->join.conditions)
        skua_expr_split(rw->arena, SKUA_EXPR_AND, *condition, &conjuncts);
    SKUA_EACH(conjunct, conjuncts) {
        skua_join_key key;
        if (skua_as_join_key(*conjunct, sides[0], sides[1], &key) && guard(rw, &key.left, sides[0], residual) &&
            guard(rw, &key.right, sides[1], residual)) {
            SKUA_TRY(match_widths(rw, &key));
            SKUA_PUSH(rw->arena, &node->join.keys, key);
        } else {
            SKUA_PUSH(rw->arena, &residual, *conjunct);
        }
    }
    node->join.conditions = residual;
    return orient_mark_test(rw, &node->join, sides);
}

const skua_pass skua_pass_join_keys = {.name = "join_keys", .role = SKUA_PASS_REQUIRED, .each_node = find_keys};
