#include "optimizer/pushdown.h"

#include "optimizer/algebra.h"
#include "optimizer/nodes.h"
#include "optimizer/properties.h"
#include "plan/copy.h"

typedef struct sinker {
    skua_rewriter *rw;
    skua_arena *arena;
    bool carrying; /* only new column tests are on the move, not every condition of the tree */
} sinker;

/* Makes `*slot` give only the rows that pass `conditions`, which keep their order. None of them is volatile. */
SKUA_MUST static skua_status sink(sinker *state, skua_plan **slot, skua_exprs conditions);

/* Conditions on their way through one node. */
typedef struct parting {
    skua_exprs above;
    skua_exprs below;
} parting;

/* `translated` is the condition as the node's input would have it, or NULL if it cannot pass. */
static void part(skua_arena *arena, parting *parts, const skua_expr *condition, const skua_expr *translated) {
    if (translated && !(condition->can_fail && parts->above.count > 0))
        SKUA_PUSH(arena, &parts->below, translated);
    else
        SKUA_PUSH(arena, &parts->above, condition);
}

static skua_status sink_parts(sinker *state, skua_plan **slot, parting parts) {
    SKUA_EACH(input, (*slot)->inputs)
        SKUA_TRY(sink(state, input, parts.below));
    *slot = skua_new_filter(state->rw, *slot, parts.above);
    return SKUA_OK;
}

static skua_status sink_into_filter(sinker *state, skua_plan **slot, skua_exprs conditions) {
    skua_exprs all = {0};
    skua_append_exprs(state->arena, &all, (*slot)->conditions);
    skua_append_exprs(state->arena, &all, conditions);
    SKUA_TRY(skua_simplify_conditions(state->rw, &all));
    parting parts = {0};
    SKUA_EACH(condition, all)
        part(state->arena, &parts, *condition, (*condition)->volatility == SKUA_VOLATILE ? NULL : *condition);
    *slot = skua_input(*slot, 0);
    SKUA_TRY(sink(state, slot, parts.below));
    *slot = skua_new_filter(state->rw, *slot, parts.above);
    return SKUA_OK;
}

/* Conditions pass if they use only columns that `definitions` define. */
static skua_status sink_through(sinker *state, skua_plan **slot, skua_exprs conditions, skua_definitions definitions,
                                bool merges_equal_values) {
    skua_column_set defined = {0};
    skua_column_set exact = {0};
    for (uint32_t index = 0; conditions.count && index < definitions.columns.count; index++) {
        skua_column_set_add(state->arena, &defined, definitions.columns.items[index]);
        if (!merges_equal_values || skua_equal_means_identical(definitions.exprs.items[index]->type))
            skua_column_set_add(state->arena, &exact, definitions.columns.items[index]);
    }
    parting parts = {0};
    SKUA_EACH(condition, conditions) {
        bool passes = skua_expr_is_within(*condition, skua_is_column_test(*condition) ? defined : exact);
        part(state->arena, &parts, *condition,
             passes ? skua_try_substitute(state->arena, *condition, definitions) : NULL);
    }
    SKUA_TRY(skua_simplify_conditions(state->rw, &parts.below));
    return sink_parts(state, slot, parts);
}

static skua_definitions group_keys(skua_arena *arena, const skua_plan *aggregate) {
    skua_definitions keys = {0};
    SKUA_EACH(key, aggregate->aggregate.keys)
        skua_define(arena, &keys, key->column, key->expr);
    return keys;
}

static skua_definitions partition_columns(skua_rewriter *rw, const skua_plan *window) {
    skua_definitions columns = {0};
    SKUA_EACH(column, window->window.partition)
        skua_define(rw->arena, &columns, *column, skua_column_expr(rw, *column));
    return columns;
}

/* A row of the expansion that can never pass is dropped, and the others may then agree in more columns. */
static skua_status sink_into_expansion(sinker *state, skua_plan **slot, skua_exprs conditions) {
    skua_plan *node = *slot;
    skua_expr_rows kept = {0};
    SKUA_EACH(row, node->rows) {
        skua_exprs tests = {0};
        SKUA_EACH(condition, conditions) {
            const skua_expr *test =
                skua_try_substitute(state->arena, *condition, (skua_definitions){node->output, *row});
            if (test && !test->can_fail)
                SKUA_PUSH(state->arena, &tests, test);
        }
        SKUA_TRY(skua_simplify_conditions(state->rw, &tests));
        if (!skua_conditions_are_false(tests))
            SKUA_PUSH(state->arena, &kept, *row);
    }
    if (kept.count == 0) {
        *slot = skua_new_empty(state->rw, node);
        return SKUA_OK;
    }
    node->rows = kept;
    return sink_through(state, slot, conditions, skua_columns_alike_in_all_rows(state->arena, node), false);
}

static skua_status sink_into_branches(sinker *state, skua_plan *node, skua_exprs conditions) {
    for (uint32_t index = 0; index < node->inputs.count; index++) {
        skua_definitions branch = {.columns = node->output};
        skua_exprs translated = {0};
        for (uint32_t at = 0; conditions.count && at < node->output.count; at++)
            SKUA_PUSH(state->arena, &branch.exprs, skua_column_expr(state->rw, node->branches.items[index].items[at]));
        SKUA_EACH(condition, conditions)
            SKUA_PUSH(state->arena, &translated, skua_substitute(state->arena, *condition, branch));
        SKUA_TRY(sink(state, skua_input_slot(node, index), translated));
    }
    return SKUA_OK;
}

/* Whether each row of `node` comes of one row of the recursion's last round alone, and has that row's value at
 * `position` as its `column`. */
static bool repeats_last_round(skua_arena *arena, const skua_plan *node, skua_column_id column, uint32_t id,
                               uint32_t position) {
    uint32_t side = 0;
    int32_t own = skua_column_position(node->output, column);
    switch (node->kind) {
    case SKUA_PLAN_RECURSION_SCAN:
        return own >= 0 && node->recursion_scan.id == id && node->recursion_scan.sources.items[own] == position;
    case SKUA_PLAN_FILTER:
    case SKUA_PLAN_PROJECT:
        if (!skua_source_column(node, &column))
            return false;
        break;
    case SKUA_PLAN_JOIN:
        side = skua_side_giving(node, column);
        if (!skua_join_gives(node->join.kind, side) || skua_join_pads(node->join.kind, side) ||
            (node->join.dependent && side == 1) || skua_plan_reads_recursion(arena, skua_input(node, 1 - side), id))
            return false;
        break;
    case SKUA_PLAN_UNNEST: break;
    default: return false;
    }
    return repeats_last_round(arena, skua_input(node, side), column, id, position);
}

/* A row that fails a condition may lead to one that passes, unless the rounds only hand its columns on. Then it is
 * enough to test the first rows. */
static skua_status sink_into_recursion(sinker *state, skua_plan **slot, skua_exprs conditions) {
    skua_plan *node = *slot;
    const skua_plan_recursion *recursion = &node->recursion;
    skua_definitions handed_on = {0};
    skua_column_set columns = {0};
    for (uint32_t position = 0; conditions.count && position < node->output.count; position++) {
        const skua_expr *first = skua_column_expr(state->rw, recursion->branches[0].items[position]);
        if (skua_equal_means_identical(first->type) &&
            repeats_last_round(state->arena, skua_input(node, 1), recursion->branches[1].items[position], recursion->id,
                               position))
            skua_define(state->arena, &handed_on, node->output.items[position], first);
    }
    skua_column_set_add_all(state->arena, &columns, handed_on.columns);
    parting parts = {0};
    SKUA_EACH(condition, conditions) {
        bool passes = skua_expr_touches(*condition, columns) && skua_expr_is_within(*condition, columns);
        part(state->arena, &parts, *condition, passes ? skua_substitute(state->arena, *condition, handed_on) : NULL);
    }
    SKUA_TRY(sink(state, skua_input_slot(node, 0), parts.below));
    SKUA_TRY(sink(state, skua_input_slot(node, 1), (skua_exprs){0}));
    *slot = skua_new_filter(state->rw, node, parts.above);
    return SKUA_OK;
}

static bool rejects_padding(skua_arena *arena, const skua_plan *join, uint32_t side, skua_exprs conditions) {
    skua_column_set padded = skua_output_set(arena, skua_input(join, side));
    SKUA_EACH(condition, conditions)
        if (skua_rejects_nulls(*condition, padded))
            return true;
    return false;
}

/* Rows of `node` that fail `conditions` are dropped further up, so joins need not pad rows that would fail them. */
static void tighten_outer_joins(skua_arena *arena, skua_plan *node, skua_exprs conditions) {
    if (conditions.count == 0)
        return;
    if (node->kind == SKUA_PLAN_FILTER || node->kind == SKUA_PLAN_PROJECT || node->kind == SKUA_PLAN_SORT)
        tighten_outer_joins(arena, skua_input(node, 0), conditions);
    if (node->kind != SKUA_PLAN_JOIN)
        return;
    skua_join_kind *kind = &node->join.kind;
    if ((*kind == SKUA_JOIN_LEFT || *kind == SKUA_JOIN_FULL) && rejects_padding(arena, node, 1, conditions))
        *kind = *kind == SKUA_JOIN_FULL ? SKUA_JOIN_RIGHT : SKUA_JOIN_INNER;
    if ((*kind == SKUA_JOIN_RIGHT || *kind == SKUA_JOIN_FULL) && rejects_padding(arena, node, 0, conditions))
        *kind = *kind == SKUA_JOIN_FULL ? SKUA_JOIN_LEFT : SKUA_JOIN_INNER;
    for (uint32_t side = 0; side < 2; side++)
        if (skua_join_gives(*kind, side) && !skua_join_pads(*kind, side))
            tighten_outer_joins(arena, skua_input(node, side), conditions);
}

/* Filter(mark)(MARK join) => SEMI join, and Filter(NOT mark) => ANTI join if the mark is never NULL.
 * The mark lives on as a constant. */
static bool decide_mark(sinker *state, skua_plan **slot, skua_exprs conditions) {
    skua_plan_join *join = &(*slot)->join;
    if (join->kind != SKUA_JOIN_MARK || join->dependent)
        return false;
    SKUA_EACH(condition, conditions) {
        bool wanted = (*condition)->kind != SKUA_EXPR_NOT;
        const skua_expr *tested = wanted ? *condition : (*condition)->args[0];
        if (tested->kind != SKUA_EXPR_COLUMN || tested->column != join->mark || (!wanted && join->mark_test))
            continue;
        if (join->mark_test)
            SKUA_PUSH(state->arena, &join->conditions, join->mark_test);
        join->mark_test = NULL;
        join->kind = wanted ? SKUA_JOIN_SEMI : SKUA_JOIN_ANTI;
        skua_plan_give_all(state->arena, *slot);
        skua_definitions mark = {0};
        skua_define(state->arena, &mark, join->mark, skua_expr_boolean(state->arena, wanted));
        *slot = skua_new_extension(state->rw, *slot, mark);
        return true;
    }
    return false;
}

static bool is_null_only_if_padded(skua_arena *arena, const skua_plan_join *join, const skua_expr *tested,
                                   skua_column_set padded) {
    if (tested->kind != SKUA_EXPR_COLUMN || !skua_column_set_has(padded, tested->column))
        return false;
    skua_column_set alone = {0};
    skua_column_set_add(arena, &alone, tested->column);
    SKUA_EACH(condition, join->conditions)
        if (skua_rejects_nulls(*condition, alone))
            return true;
    return false;
}

/* Filter(b.key IS NULL)(a LEFT JOIN b) => ANTI join. The columns of b live on as NULLs. */
static bool keep_only_padded(sinker *state, skua_plan **slot, skua_exprs conditions) {
    skua_plan *node = *slot;
    skua_plan_join *join = &node->join;
    if ((join->kind != SKUA_JOIN_LEFT && join->kind != SKUA_JOIN_RIGHT) || join->dependent || join->keys.count > 0)
        return false;
    const skua_plan *padded = skua_input(node, join->kind == SKUA_JOIN_LEFT);
    SKUA_EACH(condition, conditions) {
        if ((*condition)->kind != SKUA_EXPR_IS_NULL ||
            !is_null_only_if_padded(state->arena, join, (*condition)->args[0], skua_output_set(state->arena, padded)))
            continue;
        if (join->kind == SKUA_JOIN_RIGHT)
            skua_flip_join(node);
        /* The NULLs take over the ids of b, so b gets new ones. */
        skua_plan *twin = *skua_input_slot(node, 1) = skua_plan_copy(state->rw->program, padded);
        skua_definitions nulls = {0}, twins = {0};
        for (uint32_t index = 0; index < padded->output.count; index++) {
            skua_column_id column = padded->output.items[index];
            const skua_expr *renamed = skua_column_expr(state->rw, twin->output.items[index]);
            skua_define(state->arena, &twins, column, renamed);
            skua_define(state->arena, &nulls, column, skua_expr_constant(state->arena, skua_value_null(renamed->type)));
        }
        skua_substitute_in_node(state->arena, node, twins);
        join->kind = SKUA_JOIN_ANTI;
        skua_plan_give_all(state->arena, node);
        *slot = skua_new_extension(state->rw, node, nulls);
        return true;
    }
    return false;
}

/* What a condition requires of one side alone: (a1 AND b1) OR (a2 AND b2) requires a1 OR a2. NULL for nothing. */
static const skua_expr *implied_for(skua_arena *arena, const skua_expr *condition, skua_column_set side) {
    if (skua_expr_is_harmless(condition) && skua_expr_is_within(condition, side))
        return condition;
    if (condition->kind != SKUA_EXPR_AND && condition->kind != SKUA_EXPR_OR)
        return NULL;
    skua_exprs terms = {0};
    for (uint32_t index = 0; index < condition->arg_count; index++) {
        const skua_expr *term = implied_for(arena, condition->args[index], side);
        if (term)
            SKUA_PUSH(arena, &terms, term);
        else if (condition->kind == SKUA_EXPR_OR)
            return NULL;
    }
    return terms.count ? skua_expr_junction(arena, condition->kind, terms) : NULL;
}

const skua_expr *skua_retarget_test(skua_arena *arena, const skua_expr *test, const skua_expr *equal) {
    if (!skua_expr_is_harmless(equal) || !skua_type_equal(equal->type, test->args[0]->type))
        return NULL;
    const skua_expr **args = skua_arena_copy(arena, test->args, test->arg_count * sizeof(const skua_expr *));
    args[0] = equal;
    return skua_expr_with_args(arena, test, args);
}

/* Where the conditions of one join go. */
typedef struct routing {
    skua_arena *arena;
    skua_column_set columns[2];
    skua_exprs down[2];
    bool blocked[2]; /* a volatile condition on that side stays, and those that can fail stay behind it */
} routing;

static bool route_down(routing *routes, const skua_expr *condition, const bool open[2]) {
    for (uint32_t side = 0; side < 2; side++) {
        if (!open[side] || !skua_expr_is_within(condition, routes->columns[side]))
            continue;
        routes->blocked[side] |= condition->volatility == SKUA_VOLATILE;
        if (routes->blocked[side] && !skua_expr_is_harmless(condition))
            return false;
        SKUA_PUSH(routes->arena, &routes->down[side], condition);
        return true;
    }
    return false;
}

/* For conditions that cannot go down themselves. */
static void send_implications(routing *routes, skua_plan *join, skua_exprs conditions, const bool open[2]) {
    for (uint32_t side = 0; side < 2; side++) {
        if (!open[side])
            continue;
        tighten_outer_joins(routes->arena, skua_input(join, side), conditions);
        SKUA_EACH(condition, conditions) {
            const skua_expr *implied = implied_for(routes->arena, *condition, routes->columns[side]);
            if (implied && implied->uses_columns)
                SKUA_PUSH(routes->arena, &routes->down[side], implied);
        }
    }
}

static void copy_tests_across(routing *routes, const skua_plan_join *join) {
    const skua_exprs tests[] = {routes->down[0], routes->down[1]};
    for (uint32_t side = 0; side < 2; side++) {
        skua_join_key key;
        SKUA_EACH(condition, join->conditions) {
            if (skua_join_preserves(join->kind, 1 - side) ||
                !skua_as_join_key(*condition, routes->columns[side], routes->columns[1 - side], &key))
                continue;
            SKUA_EACH(test, tests[side]) {
                bool applies = skua_is_column_test(*test) && skua_expr_equal((*test)->args[0], key.left);
                const skua_expr *copy = applies ? skua_retarget_test(routes->arena, *test, key.right) : NULL;
                /* Several equalities can lead to the same copy, which would then multiply at each join. */
                if (copy && !skua_exprs_contain(routes->down[1 - side], copy))
                    SKUA_PUSH(routes->arena, &routes->down[1 - side], copy);
            }
        }
    }
}

static skua_status sink_into_join(sinker *state, skua_plan **slot, skua_exprs conditions) {
    if (decide_mark(state, slot, conditions) || keep_only_padded(state, slot, conditions))
        return sink(state, slot, conditions);
    skua_plan *node = *slot;
    skua_plan_join *join = &node->join;
    tighten_outer_joins(state->arena, node, conditions);

    routing routes = {.arena = state->arena};
    bool open_to_own[2];
    bool open_from_above[2];
    for (uint32_t side = 0; side < 2; side++) {
        bool in_reach = side == 0 || !join->dependent;
        routes.columns[side] = skua_output_set(state->arena, skua_input(node, side));
        open_to_own[side] = in_reach && !skua_join_preserves(join->kind, side);
        open_from_above[side] = in_reach && skua_join_gives(join->kind, side) && !skua_join_pads(join->kind, side);
    }

    skua_exprs own = join->conditions;
    skua_exprs above = {0};
    SKUA_TRY(skua_simplify_conditions(state->rw, &own));
    join->conditions = (skua_exprs){0};
    SKUA_EACH(condition, own)
        if (!route_down(&routes, *condition, open_to_own))
            SKUA_PUSH(state->arena, &join->conditions, *condition);
    skua_exprs *remaining = join->kind == SKUA_JOIN_INNER && !join->dependent ? &join->conditions : &above;
    SKUA_EACH(condition, conditions)
        if (!route_down(&routes, *condition, open_from_above))
            SKUA_PUSH(state->arena, remaining, *condition);

    if (state->carrying) {
        copy_tests_across(&routes, join);
    } else {
        send_implications(&routes, node, join->conditions, open_to_own);
        send_implications(&routes, node, above, open_from_above);
    }
    for (uint32_t side = 0; side < 2; side++)
        SKUA_TRY(sink(state, skua_input_slot(node, side), routes.down[side]));
    *slot = skua_new_filter(state->rw, node, above);
    return SKUA_OK;
}

static skua_status sink(sinker *state, skua_plan **slot, skua_exprs conditions) {
    skua_plan *node = *slot;
    if (conditions.count == 0 && state->carrying)
        return SKUA_OK;
    SKUA_TRY(skua_poll(state->rw->cx));
    if (skua_conditions_are_false(conditions)) {
        *slot = skua_new_empty(state->rw, node);
        return SKUA_OK;
    }
    parting parts = {0};
    switch (node->kind) {
    case SKUA_PLAN_FILTER: return sink_into_filter(state, slot, conditions);
    case SKUA_PLAN_JOIN: return sink_into_join(state, slot, conditions);
    case SKUA_PLAN_UNION_ALL: return sink_into_branches(state, node, conditions);
    case SKUA_PLAN_PROJECT: return sink_through(state, slot, conditions, skua_projected(node), false);
    case SKUA_PLAN_EXPAND: return sink_into_expansion(state, slot, conditions);
    case SKUA_PLAN_AGGREGATE:
        if (node->aggregate.keys.count > 0)
            return sink_through(state, slot, conditions, group_keys(state->arena, node), true);
        parts.above = conditions;
        break;
    case SKUA_PLAN_RECURSION: return sink_into_recursion(state, slot, conditions);
    case SKUA_PLAN_WINDOW: return sink_through(state, slot, conditions, partition_columns(state->rw, node), true);
    case SKUA_PLAN_UNNEST:
        /* A row without items reaches no condition above. */
        SKUA_EACH(condition, conditions) {
            bool passes = !(*condition)->can_fail &&
                          skua_expr_is_within(*condition, skua_output_set(state->arena, skua_input(node, 0)));
            part(state->arena, &parts, *condition, passes ? *condition : NULL);
        }
        break;
    case SKUA_PLAN_SORT: parts.below = conditions; break;
    case SKUA_PLAN_BARRIER:
        SKUA_EACH(condition, conditions)
            part(state->arena, &parts, *condition, (*condition)->can_fail ? NULL : *condition);
        break;
    case SKUA_PLAN_SCAN:
    case SKUA_PLAN_VALUES:
    case SKUA_PLAN_SHARED_SCAN:
    case SKUA_PLAN_RECURSION_SCAN:
    case SKUA_PLAN_LIMIT:
    case SKUA_PLAN_TOP_N: parts.above = conditions; break;
    }
    SKUA_TRY(skua_simplify_conditions(state->rw, &parts.above));
    return sink_parts(state, slot, parts);
}

skua_status skua_push_all_filters(skua_rewriter *rw, skua_plan **root) {
    return sink(&(sinker){.rw = rw, .arena = rw->arena}, root, (skua_exprs){0});
}

skua_status skua_push_column_tests(skua_rewriter *rw, skua_plan **root, skua_exprs tests) {
    return sink(&(sinker){.rw = rw, .arena = rw->arena, .carrying = true}, root, tests);
}
