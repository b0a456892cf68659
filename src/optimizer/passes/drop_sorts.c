/* Sort(x) => x, where neither the result nor a limit sees the order. */
#include "optimizer/nodes.h"

static void drop_unobserved(skua_plan **slot, bool observed) {
    while ((*slot)->kind == SKUA_PLAN_SORT && !observed)
        *slot = skua_input(*slot, 0);
    skua_plan *node = *slot;
    bool keeps_order =
        node->kind == SKUA_PLAN_PROJECT || node->kind == SKUA_PLAN_FILTER || node->kind == SKUA_PLAN_BARRIER;
    SKUA_EACH(input, node->inputs)
        drop_unobserved(input, node->kind == SKUA_PLAN_LIMIT || (observed && keeps_order));
}

static skua_status drop_sorts(skua_rewriter *rw, skua_plan **root) {
    drop_unobserved(root, true);
    return SKUA_OK;
}

const skua_pass skua_pass_drop_sorts = {.name = "drop_sorts", .each_tree = drop_sorts};
