/* TopN(... Scan) => the same, with the first key's threshold sent to the scans whose rows stream into it.
 * A row that cannot win is of no use to a filter, a projection or the probe of a join on the way. Where only
 * projections lie between, the scan is also told how many rows are wanted, and by which keys. */
#include "optimizer/nodes.h"
#include "optimizer/properties.h"

static bool is_enabled(const skua_rewriter *rw) {
    return rw->settings->topn_pruning_enabled;
}

static bool send_threshold(skua_rewriter *rw, skua_plan *node, skua_column_id column) {
    bool is_sent = false;
    if (skua_node_has_effects(node))
        return false;
    switch (node->kind) {
    case SKUA_PLAN_SCAN:
        if (node->scan.table->has_file_statistics)
            SKUA_PUSH(rw->arena, &node->scan.runtime_filters, {rw->program->runtime_filter_count, column, true});
        return node->scan.table->has_file_statistics;
    case SKUA_PLAN_FILTER:
    case SKUA_PLAN_PROJECT: return skua_source_column(node, &column) && send_threshold(rw, skua_input(node, 0), column);
    case SKUA_PLAN_JOIN:
        return !skua_join_preserves(node->join.kind, 1) && skua_join_gives(node->join.kind, 0) &&
               skua_side_giving(node, column) == 0 && send_threshold(rw, skua_input(node, 0), column);
    case SKUA_PLAN_UNION_ALL:
        for (uint32_t index = 0; index < node->inputs.count; index++)
            is_sent |= send_threshold(rw, skua_input(node, index),
                                      node->branches.items[index].items[skua_column_position(node->output, column)]);
        return is_sent;
    default: return false;
    }
}

static void tell_scan(skua_rewriter *rw, const skua_plan *top) {
    skua_sort_keys keys = {0};
    SKUA_EACH(key, top->order.keys)
        SKUA_PUSH(rw->arena, &keys, *key);
    skua_plan *node = skua_input(top, 0);
    for (; node->kind == SKUA_PLAN_PROJECT; node = skua_input(node, 0))
        SKUA_EACH(key, keys)
            if (!skua_source_column(node, &key->column))
                keys.count = 0;
    if (node->kind == SKUA_PLAN_SCAN)
        node->scan.top = (skua_plan_order){keys, top->order.count, top->order.offset};
}

static skua_status place_threshold(skua_rewriter *rw, skua_plan **slot) {
    skua_plan *node = *slot;
    if (node->kind != SKUA_PLAN_TOP_N || node->order.keys.count == 0 || skua_changes_with_rounds(rw->program, node))
        return SKUA_OK;
    skua_column_id column = node->order.keys.items[0].column;
    if (skua_type_is_nested(rw->program->columns.items[column].type) ||
        !send_threshold(rw, skua_input(node, 0), column))
        return SKUA_OK;
    node->order.has_threshold = true;
    node->order.threshold_id = rw->program->runtime_filter_count++;
    tell_scan(rw, node);
    return SKUA_OK;
}

const skua_pass skua_pass_top_thresholds = {
    .name = "top_thresholds", .role = SKUA_PASS_SHORTCUT, .applies = is_enabled, .each_node = place_threshold};
