/* Aggregate(Scan) => the same, where the scan may give a few rows in place of those that statistics describe.
 * That holds if all calls are count, min and max of columns. Each row then has a weight, which the counts add up. */
#include "optimizer/nodes.h"
#include "optimizer/properties.h"

static bool is_enabled(const skua_rewriter *rw) {
    return rw->settings->aggregate_pushdown_enabled;
}

static bool is_count(const skua_aggregate_call *call) {
    return call->aggregate->function == skua_aggregate_find("count");
}

static bool counts_rows(const skua_aggregate_call *call) {
    return is_count(call) && (call->args.count == 0 || (call->args.items[0]->kind == SKUA_EXPR_CONSTANT &&
                                                        !call->args.items[0]->value->is_null));
}

static bool add_call(skua_arena *arena, const skua_aggregate_call *call, skua_summary_request *summary) {
    const skua_aggregate_function *function = call->aggregate->function;
    summary->is_weighted |= is_count(call);
    if (call->takes_states || call->aggregate->order.count > 0)
        return false;
    if (counts_rows(call))
        return true;
    skua_column_ids *columns = is_count(call)                           ? &summary->counted
                               : function == skua_aggregate_find("min") ? &summary->least
                               : function == skua_aggregate_find("max") ? &summary->greatest
                                                                        : NULL;
    const skua_expr *arg = call->args.count == 1 ? call->args.items[0] : NULL;
    if (!columns || !arg || arg->kind != SKUA_EXPR_COLUMN || skua_type_is_nested(arg->type))
        return false;
    skua_expr_columns(arena, arg, columns);
    return true;
}

/* A row that stands for others has values of theirs, but not those of any one row; so a key may use only one. */
static bool add_key(skua_arena *arena, const skua_expr *key, skua_summary_request *summary) {
    skua_column_ids used = {0};
    skua_column_set nulls = {0};
    skua_expr_columns(arena, key, &used);
    if (used.count != 1 || key->volatility == SKUA_VOLATILE || skua_type_is_nested(key->type))
        return false;
    skua_column_set_add(arena, &nulls, used.items[0]);
    SKUA_PUSH(arena, &summary->keys, key);
    return skua_propagates_nulls(key, nulls);
}

static void weigh_counts(skua_rewriter *rw, skua_plan *aggregate, skua_plan *scan) {
    scan->scan.weight = skua_program_add_column(rw->program, "weight", skua_type_of(SKUA_BIGINT));
    skua_column_ids output = {0};
    SKUA_EACH(column, scan->output)
        SKUA_PUSH(rw->arena, &output, *column);
    SKUA_PUSH(rw->arena, &output, scan->scan.weight);
    scan->output = output;
    SKUA_EACH(call, aggregate->aggregate.calls) {
        if (!is_count(call))
            continue;
        skua_exprs args = counts_rows(call) ? (skua_exprs){0} : skua_one_expr(rw->arena, call->args.items[0]);
        SKUA_PUSH(rw->arena, &args, skua_column_expr(rw, scan->scan.weight));
        skua_type types[] = {args.items[0]->type, skua_type_of(SKUA_BIGINT)};
        call->args = args;
        call->aggregate = skua_aggregate_of_types(rw->arena, &skua_weighted_count_aggregate, types, args.count);
    }
}

static skua_status summarize(skua_rewriter *rw, skua_plan **slot) {
    skua_plan *node = *slot;
    skua_plan *scan = node->kind == SKUA_PLAN_AGGREGATE ? skua_input(node, 0) : NULL;
    if (!scan || scan->kind != SKUA_PLAN_SCAN || !scan->scan.table->has_file_statistics)
        return SKUA_OK;
    skua_summary_request summary = {0};
    SKUA_EACH(call, node->aggregate.calls)
        if (!add_call(rw->arena, call, &summary))
            return SKUA_OK;
    SKUA_EACH(key, node->aggregate.keys)
        if (!add_key(rw->arena, key->expr, &summary))
            return SKUA_OK;
    scan->scan.summary = skua_arena_copy(rw->arena, &summary, sizeof summary);
    if (summary.is_weighted)
        weigh_counts(rw, node, scan);
    return SKUA_OK;
}

const skua_pass skua_pass_scan_summaries = {
    .name = "scan_summaries", .role = SKUA_PASS_SHORTCUT, .applies = is_enabled, .each_node = summarize};
