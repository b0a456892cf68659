/* Works out, from a join's node, what its build must store and where each column comes from. */
#include "exec/join/join.h"

#include "exec/operators.h"

static bool uses_only(skua_arena *arena, const skua_expr *expr, const skua_plan *input) {
    skua_column_ids used = {0};
    skua_expr_columns(arena, expr, &used);
    SKUA_EACH(column, used) {
        if (skua_column_position(input->output, *column) < 0)
            return false;
    }
    return true;
}

static void turn_mark_test_into_key(skua_join *j) {
    skua_arena *arena = j->setup->arena;
    if (j->mark_test.count == 0 || j->probe_keys.count > 0 || j->conditions.count > 0)
        return;
    const skua_expr *test = j->mark_test.items[0];
    if (test->kind != SKUA_EXPR_COMPARE || test->op != SKUA_EQ)
        return;
    for (uint32_t left = 0; left < 2 && !j->key_is_mark_test; left++) {
        if (uses_only(arena, test->args[left], j->node->inputs.items[0]) &&
            uses_only(arena, test->args[1 - left], j->node->inputs.items[1])) {
            SKUA_PUSH(arena, &j->probe_keys, test->args[left]);
            SKUA_PUSH(arena, &j->build_columns, test->args[1 - left]);
            j->mark_test.count = 0;
            j->key_is_mark_test = true;
        }
    }
}

static skua_status specialize(skua_ctx *cx, skua_join *j) {
    const skua_plan_join *plan = &j->node->join;
    j->nulls_match = SKUA_NEW_ARRAY(j->setup->arena, bool, plan->keys.count + 1);
    SKUA_EACH(key, plan->keys) {
        j->nulls_match[j->probe_keys.count] = key->nulls_match;
        SKUA_TRY(skua_setup_specialize(cx, j->setup, (skua_exprs){&key->left, 1, 1}, &j->probe_keys));
        SKUA_TRY(skua_setup_specialize(cx, j->setup, (skua_exprs){&key->right, 1, 1}, &j->build_columns));
    }
    const skua_expr *test = plan->mark_test;
    SKUA_TRY(skua_setup_specialize(cx, j->setup, (skua_exprs){&test, test != NULL, 1}, &j->mark_test));
    return skua_setup_specialize(cx, j->setup, plan->conditions, &j->conditions);
}

/* Decimals that are compared may differ in width. */
static skua_type key_type(const skua_join *j, uint32_t key) {
    skua_type probed = j->probe_keys.items[key]->type;
    return skua_type_physical(probed) == SKUA_I128 ? probed : j->build_columns.items[key]->type;
}

/* Equal floats and intervals can differ (the two zeros; a month and 30 days), so as keys they stand for nothing. */
static bool key_repeats(const skua_join *j, uint32_t key, skua_type type) {
    skua_physical physical = skua_type_physical(type);
    return !skua_type_is_float(type) && physical != SKUA_DURATION && physical == skua_type_physical(key_type(j, key));
}

static skua_pair_column locate(skua_join *j, skua_column_id column) {
    skua_join_kind kind = j->node->join.kind;
    skua_type type = skua_setup_type(j->setup, column);
    skua_physical physical = skua_type_physical(type);
    int32_t position = skua_column_position(j->node->inputs.items[0]->output, column);
    if (position >= 0)
        return (skua_pair_column){SKUA_FROM_PROBE, (uint32_t)position, physical};
    if (kind == SKUA_JOIN_MARK && column == j->node->join.mark)
        return (skua_pair_column){SKUA_FROM_MARK, 0, physical};
    uint32_t index = 0;
    for (; index < j->build_columns.count; index++) {
        const skua_expr *stored = j->build_columns.items[index];
        if (stored->kind == SKUA_EXPR_COLUMN && stored->column == column &&
            (index >= j->probe_keys.count || key_repeats(j, index, type)))
            break;
    }
    if (index < j->probe_keys.count && !skua_join_has_leftovers(kind))
        return (skua_pair_column){SKUA_FROM_PROBE_KEY, index, physical};
    if (index == j->build_columns.count)
        SKUA_PUSH(j->setup->arena, &j->build_columns, skua_expr_column(j->setup->arena, column, type));
    j->reads_build_rows = true;
    return (skua_pair_column){SKUA_FROM_BUILD, index, physical};
}

static void place_columns(skua_join *j) {
    skua_arena *arena = j->setup->arena;
    SKUA_EACH(condition, j->conditions) {
        skua_expr_columns(arena, *condition, &j->tested);
    }
    SKUA_EACH(test, j->mark_test) {
        skua_expr_columns(arena, *test, &j->tested);
    }
    SKUA_EACH(column, j->tested) {
        SKUA_PUSH(arena, &j->tested_columns, locate(j, *column));
    }
    SKUA_EACH(column, j->node->output) {
        SKUA_PUSH(arena, &j->output, locate(j, *column));
    }
    skua_types types = {0};
    for (uint32_t index = 0; index < j->build_columns.count; index++)
        SKUA_PUSH(arena, &types,
                  index < j->probe_keys.count ? key_type(j, index) : j->build_columns.items[index]->type);
    j->table.layout = skua_row_layout_new(arena, types, j->probe_keys.count, SKUA_JOIN_LINK_SIZE);
}

skua_status skua_join_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *node, skua_join_parts *out) {
    skua_join *j = SKUA_NEW(setup->arena, skua_join);
    j->setup = setup;
    j->node = node;
    j->key_set_arena = skua_arena_child(setup->arena);
    j->build = skua_sink_make(setup, &skua_join_build_ops, node);
    j->probe = (skua_transform){.ops = &skua_join_probe_ops, .node = node};
    j->leftovers = (skua_source){.ops = &skua_join_leftover_ops, .node = node};
    j->reads_build_rows = skua_join_has_leftovers(node->join.kind);
    SKUA_TRY(specialize(cx, j));
    turn_mark_test_into_key(j);
    place_columns(j);
    j->key_sets = SKUA_NEW_ARRAY(setup->arena, skua_key_set *, j->probe_keys.count);
    *out = (skua_join_parts){&j->build, &j->probe, skua_join_has_leftovers(node->join.kind) ? &j->leftovers : NULL};
    return SKUA_OK;
}
