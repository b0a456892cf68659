/* Aggregate => final Aggregate(partial Aggregate), under `debug_split_aggregates`: the answer must not change. */
#include "optimizer/nodes.h"

static bool is_requested(const skua_rewriter *rw) {
    return rw->settings->debug_split_aggregates;
}

static skua_status split(skua_rewriter *rw, skua_plan **slot) {
    skua_plan *node = *slot;
    if (node->kind != SKUA_PLAN_AGGREGATE || node->aggregate.calls.count == 0)
        return SKUA_OK;
    skua_plan *partial = skua_plan_new(rw->arena, SKUA_PLAN_AGGREGATE, skua_input(node, 0), NULL);
    SKUA_EACH(key, node->aggregate.keys)
        key->expr = skua_column_expr(rw, skua_add_group_key(rw, partial, key->expr));
    SKUA_EACH(call, node->aggregate.calls)
        skua_split_call(rw, partial, call);
    skua_plan_give_all(rw->arena, partial);
    *skua_input_slot(node, 0) = partial;
    return SKUA_OK;
}

const skua_pass skua_pass_split_aggregates = {.name = "split_aggregates", .applies = is_requested, .each_node = split};
