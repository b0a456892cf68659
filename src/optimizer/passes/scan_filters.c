/* Filter(Scan) => Scan with the filters that its table takes. Those that it may apply loosely stay above it too. */
#include "optimizer/nodes.h"

static skua_status offer_filters(skua_rewriter *rw, skua_plan **slot) {
    skua_plan *filter = *slot;
    if (filter->kind != SKUA_PLAN_FILTER || skua_input(filter, 0)->kind != SKUA_PLAN_SCAN)
        return SKUA_OK;
    skua_plan_scan *scan = &skua_input(filter, 0)->scan;
    if (!scan->table->ops->rate_filter)
        return SKUA_OK;
    skua_exprs above = {0};
    SKUA_EACH(condition, filter->conditions) {
        bool stays = (*condition)->volatility == SKUA_VOLATILE || ((*condition)->can_fail && above.count > 0);
        skua_filter_support support =
            stays ? SKUA_FILTER_UNSUPPORTED : scan->table->ops->rate_filter(scan->table, *condition);
        if (support != SKUA_FILTER_UNSUPPORTED)
            SKUA_PUSH(rw->arena, &scan->filters, *condition);
        if (support != SKUA_FILTER_EXACT)
            SKUA_PUSH(rw->arena, &above, *condition);
    }
    filter->conditions = above;
    if (above.count == 0)
        *slot = skua_input(filter, 0);
    return SKUA_OK;
}

const skua_pass skua_pass_scan_filters = {.name = "scan_filters", .each_node = offer_filters};
