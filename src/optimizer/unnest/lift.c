#include "optimizer/nodes.h"
#include "optimizer/properties.h"
#include "optimizer/unnest/correlation.h"

/* What lifting the correlated conditions out of a subtree would come to. */
typedef struct prospect {
    bool impossible;
    bool lifts;
    bool splits_groups; /* a lifted condition can hold for only some rows of a group, whatever keys are added */
} prospect;

static void combine(prospect *whole, prospect part) {
    whole->impossible |= part.impossible;
    whole->lifts |= part.lifts;
    whole->splits_groups |= part.splits_groups;
}

static bool holds_for_whole_groups(const skua_expr *condition, skua_column_set outer) {
    if (skua_expr_is_within(condition, outer))
        return condition->volatility != SKUA_VOLATILE;
    skua_join_key key;
    return skua_as_equality(condition, outer, &key) && !key.right->can_fail;
}

static void survey_conditions(const skua_correlation *correlation, skua_exprs conditions, prospect *result) {
    SKUA_EACH(condition, conditions)
        if (skua_expr_touches(*condition, correlation->outer))
            combine(result, (prospect){.lifts = true,
                                       .splits_groups = !holds_for_whole_groups(*condition, correlation->outer)});
}

static prospect survey(const skua_correlation *correlation, skua_plan *node);

static prospect survey_join(const skua_correlation *correlation, skua_plan *node) {
    const skua_plan_join *join = &node->join;
    prospect result = {0};
    for (uint32_t side = 0; side < 2; side++) {
        prospect input = survey(correlation, skua_input(node, side));
        bool is_open =
            skua_join_gives(join->kind, side) && !skua_join_pads(join->kind, side) && !(join->dependent && side == 1);
        input.impossible |= input.lifts && !is_open;
        combine(&result, input);
    }
    if (result.lifts && join->dependent)
        result.impossible |= skua_may_find_second_row(node) || skua_tree_has(skua_input(node, 1), skua_may_raise);
    if (join->kind == SKUA_JOIN_INNER)
        survey_conditions(correlation, join->conditions, &result);
    else
        result.impossible |= skua_node_touches(node, correlation->outer);
    return result;
}

static prospect survey(const skua_correlation *correlation, skua_plan *node) {
    if (node->kind == SKUA_PLAN_JOIN)
        return survey_join(correlation, node);
    prospect result = {0};
    SKUA_EACH(input, node->inputs)
        combine(&result, survey(correlation, *input));
    if (node->kind == SKUA_PLAN_FILTER) {
        /* A HAVING would stay behind, and see groups that nobody asked about. */
        SKUA_EACH(condition, node->conditions)
            result.impossible |=
                result.lifts && (*condition)->can_fail && !skua_expr_touches(*condition, correlation->outer);
        survey_conditions(correlation, node->conditions, &result);
        return result;
    }
    bool passes = node->kind == SKUA_PLAN_PROJECT || node->kind == SKUA_PLAN_SORT;
    if (node->kind == SKUA_PLAN_AGGREGATE)
        passes = !result.splits_groups && (node->aggregate.keys.count > 0 || node == correlation->may_lose_row);
    result.impossible |= skua_node_touches(node, correlation->outer);
    result.impossible |= result.lifts && (!passes || skua_node_can_fail(node));
    return result;
}

static void take_correlated(const skua_correlation *correlation, skua_exprs *conditions, skua_exprs *lifted) {
    skua_exprs kept = {0};
    SKUA_EACH(condition, *conditions) {
        skua_exprs *destination = skua_expr_touches(*condition, correlation->outer) ? lifted : &kept;
        SKUA_PUSH(correlation->rw->arena, destination, *condition);
    }
    *conditions = kept;
}

static void lift_through_projection(const skua_correlation *correlation, skua_plan *project, skua_exprs lifted) {
    skua_column_ids columns = {0};
    SKUA_EACH(condition, lifted)
        skua_expr_columns(correlation->rw->arena, *condition, &columns);
    SKUA_EACH(column, columns)
        if (!skua_column_set_has(correlation->outer, *column))
            skua_pass_through(correlation->rw, project, *column);
}

static void lift_through_aggregate(const skua_correlation *correlation, skua_plan *aggregate, skua_exprs lifted) {
    skua_rewriter *rw = correlation->rw;
    SKUA_EACH(condition, lifted) {
        skua_join_key key;
        if (skua_as_equality(*condition, correlation->outer, &key) && key.right->uses_columns)
            *condition = skua_expr_compare(rw->arena, (*condition)->op, key.left,
                                           skua_column_expr(rw, skua_add_group_key(rw, aggregate, key.right)));
    }
}

/* Afterwards the old node is the new one filtered by the result. */
static skua_exprs lift(const skua_correlation *correlation, skua_plan **slot) {
    skua_arena *arena = correlation->rw->arena;
    skua_plan *node = *slot;
    skua_exprs lifted = {0};
    SKUA_EACH(input, node->inputs)
        skua_append_exprs(arena, &lifted, lift(correlation, input));
    switch (node->kind) {
    case SKUA_PLAN_FILTER: take_correlated(correlation, &node->conditions, &lifted); break;
    case SKUA_PLAN_JOIN: take_correlated(correlation, &node->join.conditions, &lifted); break;
    case SKUA_PLAN_PROJECT: lift_through_projection(correlation, node, lifted); break;
    case SKUA_PLAN_AGGREGATE: lift_through_aggregate(correlation, node, lifted); break;
    default: break;
    }
    skua_plan_give_all(arena, node);
    if (node->kind == SKUA_PLAN_FILTER && node->conditions.count == 0)
        *slot = skua_input(node, 0);
    return lifted;
}

bool skua_lift_correlation(const skua_correlation *correlation) {
    skua_plan *join = correlation->join;
    if (survey(correlation, skua_input(join, 1)).impossible)
        return false;
    skua_exprs conditions = lift(correlation, skua_input_slot(join, 1));
    skua_append_exprs(correlation->rw->arena, &conditions, join->join.conditions);
    join->join.conditions = conditions;
    return true;
}
