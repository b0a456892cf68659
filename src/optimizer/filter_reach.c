#include "optimizer/filter_reach.h"

#include "optimizer/nodes.h"
#include "optimizer/properties.h"
#include "table/schema.h"

typedef struct tracer {
    skua_arena *arena;
    skua_column_set visited;
    skua_reached_scans scans;
    bool follows_expressions;
    const skua_expr *tested; /* over the column that is being traced, or one before it; NULL for that column itself */
} tracer;

/* An expression may double in size with each projection. */
enum { MOST_TESTED_NODES = 64 };

static void trace(tracer *state, skua_plan *node, skua_column_id column, bool guarded);

static const skua_expr *put_in_place_of_column(void *replacement, const skua_expr *expr) {
    return expr->kind == SKUA_EXPR_COLUMN ? replacement : NULL;
}

static const skua_expr *tested_over(const tracer *state, const skua_expr *source) {
    return state->tested ? skua_expr_replace(state->arena, state->tested, put_in_place_of_column, (void *)source)
                         : source;
}

static const skua_expr *find_column(const skua_expr *expr) {
    const skua_expr *found = expr->kind == SKUA_EXPR_COLUMN ? expr : NULL;
    for (uint32_t index = 0; !found && index < expr->arg_count; index++)
        found = find_column(expr->args[index]);
    return found;
}

/* A filter on it must reject NULL, and treat equal values of the column alike, as joins and groups do. */
static const skua_expr *only_column_of(skua_arena *arena, const skua_expr *expr) {
    if (expr->size > MOST_TESTED_NODES || expr->volatility == SKUA_VOLATILE)
        return NULL;
    skua_column_ids used = {0};
    skua_column_set nulls = {0};
    skua_expr_columns(arena, expr, &used);
    skua_column_set_add_all(arena, &nulls, used);
    const skua_expr *column = find_column(expr);
    return used.count == 1 && skua_propagates_nulls(expr, nulls) && !skua_type_is_nested(column->type) &&
                   skua_equal_means_identical(column->type)
               ? column
               : NULL;
}

static void trace_expr(tracer *state, skua_plan *node, const skua_expr *expr, bool guarded) {
    if (expr && expr->kind == SKUA_EXPR_COLUMN) {
        trace(state, node, expr->column, guarded);
        return;
    }
    const skua_expr *column = expr && state->follows_expressions ? only_column_of(state->arena, expr) : NULL;
    if (!column)
        return;
    const skua_expr *above = state->tested;
    state->tested = tested_over(state, expr);
    if (state->tested->size <= MOST_TESTED_NODES)
        trace(state, node, column->column, guarded);
    state->tested = above;
}

static void reach_scan(tracer *state, skua_plan *node, skua_column_id column) {
    SKUA_EACH(read, node->scan.columns) {
        if (read->column != column || !node->scan.table->ops->rate_filter)
            continue;
        skua_type type = skua_held_type(skua_schema_field(&node->scan.table->schema, read->field)->type);
        if (!state->tested || skua_type_equal(type, find_column(state->tested)->type))
            SKUA_PUSH(state->arena, &state->scans,
                      {node, column, tested_over(state, skua_expr_column(state->arena, column, type))});
    }
}

/* Where a column starts on its way up. Each is traced from there once, however many equalities lead to it. */
static bool first_visit(tracer *state, skua_column_id column) {
    bool is_first = !skua_column_set_has(state->visited, column);
    skua_column_set_add(state->arena, &state->visited, column);
    return is_first;
}

static void trace_join(tracer *state, skua_plan *node, skua_column_id column, bool guarded) {
    skua_join_kind kind = node->join.kind;
    uint32_t side = skua_side_giving(node, column);
    if (!skua_join_gives(kind, side))
        return;
    /* Dropping rows of one side makes rows of a preserved other side look unmatched. */
    bool guarded_below = guarded || skua_node_can_fail(node) || kind == SKUA_JOIN_SINGLE;
    if (!guarded || !skua_join_preserves(kind, 1 - side))
        trace(state, skua_input(node, side), column, guarded_below);
    if (skua_join_preserves(kind, 1 - side) || (guarded && skua_join_preserves(kind, side)))
        return;
    SKUA_EACH(key, node->join.keys) {
        const skua_expr *own = side == 0 ? key->left : key->right;
        const skua_expr *other = side == 0 ? key->right : key->left;
        if (own->kind == SKUA_EXPR_COLUMN && own->column == column && other->kind == SKUA_EXPR_COLUMN &&
            first_visit(state, other->column))
            trace(state, skua_input(node, 1 - side), other->column, guarded_below);
    }
}

static void trace(tracer *state, skua_plan *node, skua_column_id column, bool guarded) {
    bool guarded_below = guarded || (node->kind != SKUA_PLAN_SCAN && skua_node_can_fail(node));
    switch (node->kind) {
    case SKUA_PLAN_SCAN: reach_scan(state, node, column); break;
    case SKUA_PLAN_FILTER:
    case SKUA_PLAN_SORT:
    case SKUA_PLAN_BARRIER: trace(state, skua_input(node, 0), column, guarded_below); break;
    case SKUA_PLAN_UNNEST:
        if (skua_column_position(skua_input(node, 0)->output, column) >= 0)
            trace(state, skua_input(node, 0), column, guarded_below);
        break;
    case SKUA_PLAN_PROJECT:
        trace_expr(state, skua_input(node, 0), skua_definition_of(skua_projected(node), column), guarded_below);
        break;
    case SKUA_PLAN_AGGREGATE:
        /* A group that loses only some of its rows has results that it would never have had. */
        SKUA_EACH(key, node->aggregate.keys)
            if (key->column == column && (!guarded || node->aggregate.calls.count == 0))
                trace_expr(state, skua_input(node, 0), key->expr, guarded_below);
        break;
    case SKUA_PLAN_WINDOW:
        /* As for groups; a filter may let through some rows of a partition that it need not. */
        if (!guarded && skua_column_position(node->window.partition, column) >= 0)
            trace(state, skua_input(node, 0), column, guarded_below);
        break;
    case SKUA_PLAN_UNION_ALL: {
        int32_t position = skua_column_position(node->output, column);
        for (uint32_t index = 0; index < node->inputs.count; index++)
            trace(state, skua_input(node, index), node->branches.items[index].items[position], guarded);
        break;
    }
    case SKUA_PLAN_JOIN: trace_join(state, node, column, guarded); break;
    case SKUA_PLAN_VALUES:
    case SKUA_PLAN_SHARED_SCAN:
    case SKUA_PLAN_RECURSION:
    case SKUA_PLAN_RECURSION_SCAN:
    case SKUA_PLAN_EXPAND:
    case SKUA_PLAN_TOP_N:
    case SKUA_PLAN_LIMIT: break;
    }
}

skua_reached_scans skua_filter_reach(skua_arena *arena, skua_plan *node, skua_column_id column, bool guarded) {
    tracer state = {.arena = arena};
    trace(&state, node, column, guarded);
    return state.scans;
}

skua_reached_scans skua_computed_filter_reach(skua_arena *arena, skua_plan *node, const skua_expr *tested,
                                              bool guarded) {
    tracer state = {.arena = arena, .follows_expressions = true};
    trace_expr(&state, node, tested, guarded);
    return state.scans;
}
