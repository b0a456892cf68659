/* SINGLE join => LEFT join, where no row can match twice. A LEFT join can be reordered, flipped and made inner. */
#include "optimizer/pass.h"
#include "optimizer/properties.h"

static skua_status relax(skua_rewriter *rw, skua_plan **slot) {
    skua_plan *node = *slot;
    if (node->kind != SKUA_PLAN_JOIN || node->join.kind != SKUA_JOIN_SINGLE)
        return SKUA_OK;
    if (node->join.conditions.count == 0 && skua_gives_one_row(node->inputs.items[1]))
        node->join.kind = SKUA_JOIN_INNER;
    else if (skua_matches_at_most_once(rw->arena, node, 1))
        node->join.kind = SKUA_JOIN_LEFT;
    return SKUA_OK;
}

const skua_pass skua_pass_relax_single_joins = {.name = "relax_single_joins", .each_node = relax};
