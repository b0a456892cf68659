/* Limit(Project(x)) => Project(Limit(x)), and Limit(Sort(x)) => TopN(x).
 * Only offset + count rows can be returned, so a bare OFFSET does not qualify. */
#include "optimizer/nodes.h"
#include "optimizer/properties.h"

/* Past this, keeping the best rows costs more than sorting them all. */
enum { MAX_TOP_ROWS = 1 << 20 };

static skua_status fuse_top_n(skua_rewriter *rw, skua_plan **slot) {
    skua_plan *limit = *slot;
    if (limit->kind != SKUA_PLAN_LIMIT || limit->order.groups.count)
        return SKUA_OK;
    while (skua_input(limit, 0)->kind == SKUA_PLAN_PROJECT) {
        *slot = skua_input(limit, 0);
        slot = skua_input_slot(*slot, 0);
        *skua_input_slot(limit, 0) = *slot;
        *slot = limit;
        skua_plan_give_all(rw->arena, limit);
    }
    const skua_plan *sort = skua_input(limit, 0);
    const skua_expr *count = limit->order.count;
    bool has_count = count && (count->kind != SKUA_EXPR_CONSTANT || !count->value->is_null);
    if (sort->kind == SKUA_PLAN_SORT && has_count && skua_rows_needed(limit) <= MAX_TOP_ROWS) {
        limit->kind = SKUA_PLAN_TOP_N;
        limit->order.keys = sort->order.keys;
        *skua_input_slot(limit, 0) = skua_input(sort, 0);
    }
    return SKUA_OK;
}

const skua_pass skua_pass_top_n = {.name = "top_n", .role = SKUA_PASS_SHORTCUT, .each_node = fuse_top_n};
