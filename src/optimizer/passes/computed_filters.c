/* Join(probe, build) => the same, with the runtime filters that a scan must compute: those on a key that is an
 * expression of one of its columns, and those from a comparison that is no key, as with a scalar subquery. For such a
 * comparison the join publishes the least and the greatest value of its side. */
#include "optimizer/filter_reach.h"
#include "optimizer/nodes.h"
#include "optimizer/properties.h"

static bool is_enabled(const skua_rewriter *rw) {
    return rw->settings->runtime_filter_enabled;
}

static void send_keys(skua_rewriter *rw, skua_plan *node, uint32_t index) {
    skua_plan_join *join = &node->join;
    skua_filter_source source = {.id = rw->program->runtime_filter_count, .key = index};
    SKUA_EACH(known, join->runtime_filters)
        if (known->key == index && !known->operand)
            source = *known;
    bool guarded = false, is_sent = false;
    SKUA_EACH(key, join->keys)
        guarded |= key->left->can_fail;
    skua_reached_scans reached =
        skua_computed_filter_reach(rw->arena, skua_input(node, 0), join->keys.items[index].left, guarded);
    SKUA_EACH(target, reached) {
        if (target->tested->kind == SKUA_EXPR_COLUMN)
            continue;
        SKUA_PUSH(rw->arena, &target->scan->scan.runtime_filters,
                  {.id = source.id, .column = target->column, .tested = target->tested});
        is_sent = true;
    }
    if (is_sent && source.id == rw->program->runtime_filter_count) {
        SKUA_PUSH(rw->arena, &join->runtime_filters, source);
        rw->program->runtime_filter_count++;
    }
}

static void send_extremes(skua_rewriter *rw, skua_plan *node, const skua_expr *tested, skua_compare_op op,
                          const skua_expr *operand) {
    skua_column_set built = skua_output_set(rw->arena, skua_input(node, 1));
    if (!operand->uses_columns || !skua_expr_is_within(operand, built) ||
        !skua_expr_is_within(tested, skua_output_set(rw->arena, skua_input(node, 0))))
        return;
    /* For a row without a match, coalesce() and the like have a value that no built row gives. */
    if (skua_join_pads(node->join.kind, 1) && !skua_propagates_nulls(operand, built))
        return;
    uint32_t id = rw->program->runtime_filter_count;
    skua_reached_scans reached = skua_computed_filter_reach(rw->arena, skua_input(node, 0), tested, true);
    SKUA_EACH(target, reached)
        SKUA_PUSH(rw->arena, &target->scan->scan.runtime_filters,
                  {.id = id, .column = target->column, .tested = target->tested, .op = op});
    if (reached.count > 0)
        SKUA_PUSH(rw->arena, &node->join.runtime_filters,
                  {.id = rw->program->runtime_filter_count++, .operand = operand});
}

/* Each row that the join gives must pass the conditions, or be dropped later. */
static void use_comparisons(skua_rewriter *rw, skua_plan *node, skua_exprs conditions) {
    SKUA_EACH(item, conditions) {
        const skua_expr *condition = *item, *const *args = condition->args;
        if (condition->kind != SKUA_EXPR_COMPARE || condition->op == SKUA_NE || condition->op > SKUA_GE ||
            condition->volatility == SKUA_VOLATILE || skua_type_is_nested(args[0]->type))
            continue;
        send_extremes(rw, node, args[0], condition->op, args[1]);
        send_extremes(rw, node, args[1], skua_compare_mirror(condition->op), args[0]);
    }
}

static bool passes_left_rows_on(const skua_plan *node) {
    return node->kind == SKUA_PLAN_JOIN && (node->join.kind == SKUA_JOIN_INNER || node->join.kind == SKUA_JOIN_LEFT ||
                                            node->join.kind == SKUA_JOIN_SINGLE);
}

static void place_below(skua_rewriter *rw, skua_plan *node) {
    if (node->kind == SKUA_PLAN_JOIN && !skua_join_preserves(node->join.kind, 0)) {
        for (uint32_t index = 0; index < node->join.keys.count; index++)
            if (!node->join.keys.items[index].nulls_match)
                send_keys(rw, node, index);
        use_comparisons(rw, node, node->join.conditions);
    }
    if (node->kind == SKUA_PLAN_FILTER)
        for (skua_plan *join = skua_input(node, 0); passes_left_rows_on(join); join = skua_input(join, 0))
            use_comparisons(rw, join, node->conditions);
    /* A scan makes its filters once, and a recursion's rounds would need new ones. */
    for (uint32_t index = 0; index < (node->kind == SKUA_PLAN_RECURSION ? 1 : node->inputs.count); index++)
        place_below(rw, skua_input(node, index));
}

static skua_status place_filters(skua_rewriter *rw, skua_plan **root) {
    if (!skua_changes_with_rounds(rw->program, *root))
        place_below(rw, *root);
    return skua_poll(rw->cx);
}

const skua_pass skua_pass_computed_filters = {
    .name = "computed_filters", .role = SKUA_PASS_SHORTCUT, .applies = is_enabled, .each_tree = place_filters};
