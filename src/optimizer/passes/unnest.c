/* Dependent join => plain join, so that no subquery runs once for each outer row.
 * The projections at the top of the subquery move above the join, where they see only the rows that were asked about.
 * What is still correlated is then lifted into the join or, failing that, joined with the domain: see unnest/. */
#include "optimizer/nodes.h"
#include "optimizer/properties.h"
#include "optimizer/unnest/correlation.h"

/* A projection taken off the right input. */
typedef struct peeled {
    skua_definitions definitions;
    skua_column_set inner; /* the columns of its input */
} peeled;
typedef SKUA_LIST(peeled) peelings;

static bool only_limits_a_search(const skua_plan_join *join, const skua_plan *limit) {
    return join->kind == SKUA_JOIN_MARK && !join->mark_test && join->conditions.count == 0 && !limit->order.offset &&
           skua_known_count(limit->order.count) > 0;
}

/* An expression of the right input's columns alone could later sink below the join, or become its key, and fail on a
 * row that nobody asked about. So one that can fail gets a test that is always true, but needs the outer row. */
static void tie_to_outer_row(const skua_correlation *correlation, skua_plan *project) {
    skua_arena *arena = correlation->rw->arena;
    skua_column_ids outer = skua_outer_columns_used(correlation, skua_input(project, 0));
    skua_exprs ties = {0};
    SKUA_EACH(column, outer) {
        const skua_expr *value = skua_column_expr(correlation->rw, *column);
        SKUA_PUSH(arena, &ties, skua_expr_compare(arena, SKUA_NOT_DISTINCT, value, value));
    }
    SKUA_EACH(expr, project->exprs) {
        if (ties.count == 0 || !(*expr)->can_fail)
            continue;
        const skua_expr *args[] = {skua_expr_junction(arena, SKUA_EXPR_AND, ties), *expr,
                                   skua_expr_null(arena, (*expr)->type)};
        *expr = skua_expr_nary(arena, SKUA_EXPR_CASE, (skua_exprs){.items = args, .count = 3});
    }
}

/* Outermost first. */
static peelings peel(const skua_correlation *correlation) {
    skua_rewriter *rw = correlation->rw;
    skua_plan *join = correlation->join;
    peelings layers = {0};
    for (;;) {
        skua_plan *top = skua_input(join, 1);
        if (top->kind == SKUA_PLAN_PROJECT && skua_node_can_fail(top))
            tie_to_outer_row(correlation, top);
        if (top->kind == SKUA_PLAN_PROJECT && skua_try_substitute_in_node(rw->arena, join, skua_projected(top)))
            SKUA_PUSH(rw->arena, &layers, {skua_projected(top), skua_output_set(rw->arena, skua_input(top, 0))});
        else if (top->kind != SKUA_PLAN_SORT &&
                 !(top->kind == SKUA_PLAN_LIMIT && only_limits_a_search(&join->join, top)))
            return layers;
        *skua_input_slot(join, 1) = skua_input(top, 0);
    }
}

/* Above an outer join, a peeled expression must be NULL, and raise no error, where there was no match. Returns the
 * column that it made them test for that, if any does. */
static skua_definitions guard_against_padding(skua_rewriter *rw, peelings layers) {
    skua_definitions marker = {0};
    SKUA_EACH(layer, layers) {
        SKUA_EACH(expr, layer->definitions.exprs) {
            if (!(*expr)->can_fail && skua_propagates_nulls(*expr, layer->inner))
                continue;
            if (marker.columns.count == 0)
                skua_define(rw->arena, &marker,
                            skua_program_add_column(rw->program, "matched", skua_type_of(SKUA_BOOLEAN)),
                            skua_expr_boolean(rw->arena, true));
            const skua_expr *args[] = {skua_column_expr(rw, marker.columns.items[0]), *expr,
                                       skua_expr_null(rw->arena, (*expr)->type)};
            *expr = skua_expr_nary(rw->arena, SKUA_EXPR_CASE, (skua_exprs){.items = args, .count = 3});
        }
    }
    return marker;
}

static skua_status unnest_join(skua_rewriter *rw, skua_plan **slot) {
    skua_plan *node = *slot;
    skua_plan_join *join = &node->join;
    skua_correlation correlation = {.rw = rw, .join = node, .outer = skua_output_set(rw->arena, skua_input(node, 0))};
    join->dependent = false;
    SKUA_TRY(skua_take_guard(&correlation));
    if (!correlation.guard && !skua_is_correlated(skua_input(node, 1), correlation.outer))
        return SKUA_OK;

    /* A mark's test takes in the peeled projections and may become a key, so the gate must count them. */
    if (join->kind == SKUA_JOIN_MARK)
        skua_gate_right(&correlation);
    peelings layers = peel(&correlation);
    if (join->kind != SKUA_JOIN_MARK)
        skua_gate_right(&correlation);
    skua_plan *right = skua_input(node, 1);
    bool is_correlated = skua_is_correlated(right, correlation.outer);
    skua_definitions counts = {0};
    if (join->kind == SKUA_JOIN_MARK) {
        layers.count = 0;
    } else if (join->conditions.count == 0 && !correlation.guard && skua_gives_one_row(right)) {
        join->kind = SKUA_JOIN_INNER;
        if (is_correlated && right->kind == SKUA_PLAN_AGGREGATE) {
            join->kind = SKUA_JOIN_LEFT;
            correlation.may_lose_row = right;
            counts = skua_restore_zero_counts(rw, right);
        }
    } else if (join->kind != SKUA_JOIN_INNER) {
        skua_definitions marker = guard_against_padding(rw, layers);
        if (marker.columns.count)
            *skua_input_slot(node, 1) = skua_new_extension(rw, right, marker);
    }
    if (is_correlated && !skua_lift_correlation(&correlation))
        SKUA_TRY(skua_join_domain(&correlation));
    skua_guard_matching(&correlation);

    skua_plan_give_all(rw->arena, node);
    if (counts.columns.count)
        *slot = skua_new_extension(rw, *slot, counts);
    for (uint32_t index = layers.count; index-- > 0;)
        *slot = skua_new_extension(rw, *slot, layers.items[index].definitions);
    return SKUA_OK;
}

/* A join with the items of each row's own arrays needs no join: the UNNEST reads the left input itself. */
static void absorb_into_unnest(skua_rewriter *rw, skua_plan **slot) {
    const skua_plan *node = *slot;
    if (node->kind != SKUA_PLAN_JOIN || !node->join.dependent || node->join.guard)
        return;
    skua_plan *unnest = skua_input(node, 1);
    skua_exprs conditions = {0};
    if (unnest->kind == SKUA_PLAN_FILTER) {
        skua_append_exprs(rw->arena, &conditions, unnest->conditions);
        unnest = skua_input(unnest, 0);
    }
    SKUA_EACH(condition, node->join.conditions)
        if (!skua_expr_is_boolean(*condition, true))
            SKUA_PUSH(rw->arena, &conditions, *condition);
    if (unnest->kind != SKUA_PLAN_UNNEST || skua_input(unnest, 0)->output.count > 0 ||
        skua_input(unnest, 0)->kind != SKUA_PLAN_VALUES || !skua_gives_one_row(skua_input(unnest, 0)))
        return;
    if (node->join.kind != SKUA_JOIN_INNER && (node->join.kind != SKUA_JOIN_LEFT || conditions.count > 0))
        return;
    unnest->unnest.keeps_empty = node->join.kind == SKUA_JOIN_LEFT;
    *skua_input_slot(unnest, 0) = skua_input(node, 0);
    skua_plan_give_all(rw->arena, unnest);
    *slot = skua_new_filter(rw, unnest, conditions);
}

/* A join is unnested after its left input and before its right one, so that neither uses columns from further out. */
static skua_status unnest_tree(skua_rewriter *rw, skua_plan **slot) {
    absorb_into_unnest(rw, slot);
    skua_plan *node = *slot;
    SKUA_TRY(skua_poll(rw->cx));
    for (uint32_t index = 0; index < node->inputs.count; index++) {
        if (index == 1 && node->kind == SKUA_PLAN_JOIN && node->join.dependent)
            SKUA_TRY(unnest_join(rw, slot));
        SKUA_TRY(unnest_tree(rw, skua_input_slot(node, index)));
    }
    return SKUA_OK;
}

const skua_pass skua_pass_unnest = {.name = "unnest", .role = SKUA_PASS_REQUIRED, .each_tree = unnest_tree};
