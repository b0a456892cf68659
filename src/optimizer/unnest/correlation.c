#include "optimizer/unnest/correlation.h"

#include "optimizer/nodes.h"
#include "optimizer/properties.h"
#include "optimizer/sharing.h"
#include "plan/copy.h"

bool skua_is_correlated(skua_plan *node, skua_column_set outer) {
    if (skua_node_touches(node, outer))
        return true;
    SKUA_EACH(input, node->inputs)
        if (skua_is_correlated(*input, outer))
            return true;
    return false;
}

typedef struct outer_search {
    const skua_correlation *correlation;
    skua_column_ids found;
} outer_search;

static void note_outer_columns(void *context, const skua_expr **expr) {
    outer_search *search = context;
    const skua_correlation *correlation = search->correlation;
    skua_column_ids used = {0};
    if (skua_expr_touches(*expr, correlation->outer))
        skua_expr_columns(correlation->rw->arena, *expr, &used);
    SKUA_EACH(column, used)
        if (skua_column_set_has(correlation->outer, *column) && skua_column_position(search->found, *column) < 0)
            SKUA_PUSH(correlation->rw->arena, &search->found, *column);
}

static void search_tree(outer_search *search, skua_plan *node) {
    skua_plan_visit_exprs(node, note_outer_columns, search);
    SKUA_EACH(input, node->inputs)
        search_tree(search, *input);
}

skua_column_ids skua_outer_columns_used(const skua_correlation *correlation, skua_plan *node) {
    outer_search search = {correlation};
    search_tree(&search, node);
    return search.found;
}

bool skua_may_find_second_row(const skua_plan *node) {
    return node->kind == SKUA_PLAN_JOIN && node->join.kind == SKUA_JOIN_SINGLE &&
           !skua_gives_one_row(skua_input(node, 1));
}

bool skua_may_raise(skua_plan *node) {
    return skua_node_can_fail(node) || skua_may_find_second_row(node);
}

/* The scan keeps the left input's column ids, which the nodes above use; the shared plan is a copy with new ones. */
void skua_share_left(const skua_correlation *correlation) {
    skua_rewriter *rw = correlation->rw;
    skua_plan **left = skua_input_slot(correlation->join, 0);
    if ((*left)->kind == SKUA_PLAN_SHARED_SCAN && (*left)->shared_scan.shared->keep)
        return;
    skua_plan *scan = skua_plan_new(rw->arena, SKUA_PLAN_SHARED_SCAN, NULL, NULL);
    scan->output = (*left)->output;
    scan->shared_scan.shared = skua_new_shared_plan(rw, "outer", skua_plan_copy(rw->program, *left));
    SKUA_EACH(column, scan->shared_scan.shared->plan->output)
        SKUA_PUSH(rw->arena, &scan->shared_scan.sources, *column);
    *left = scan;
}

skua_plan *skua_new_asking_rows(const skua_correlation *correlation) {
    skua_rewriter *rw = correlation->rw;
    skua_plan *rows = skua_input(correlation->join, 0);
    if (correlation->guard)
        rows = skua_new_filter(rw, rows, skua_one_expr(rw->arena, correlation->guard));
    return skua_plan_copy(rw->program, rows);
}

skua_definitions skua_restore_zero_counts(skua_rewriter *rw, skua_plan *aggregate) {
    skua_definitions restored = {0};
    SKUA_EACH(call, aggregate->aggregate.calls) {
        if (!call->aggregate->function->empty_is_zero)
            continue;
        skua_column_id former = call->column;
        call->column = skua_twin_column(rw, former);
        const skua_expr *args[] = {skua_column_expr(rw, call->column),
                                   skua_expr_constant(rw->arena, skua_value_integer(call->aggregate->result, 0))};
        skua_define(rw->arena, &restored, former,
                    skua_expr_nary(rw->arena, SKUA_EXPR_COALESCE, (skua_exprs){.items = args, .count = 2}));
    }
    skua_plan_give_all(rw->arena, aggregate);
    return restored;
}
