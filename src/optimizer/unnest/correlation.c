#include "optimizer/unnest/correlation.h"

#include "optimizer/nodes.h"
#include "optimizer/properties.h"

bool skua_is_correlated(skua_plan *node, skua_column_set outer) {
    if (skua_node_touches(node, outer))
        return true;
    SKUA_EACH(input, node->inputs)
        if (skua_is_correlated(*input, outer))
            return true;
    return false;
}

skua_definitions skua_restore_zero_counts(skua_rewriter *rw, skua_plan *aggregate) {
    skua_definitions restored = {0};
    SKUA_EACH(call, aggregate->aggregate.calls) {
        if (!call->aggregate->function->empty_is_zero)
            continue;
        skua_column_id former = call->column;
        call->column = skua_twin_column(rw, former);
        const skua_expr *args[] = {skua_column_expr(rw, call->column),
                                   skua_expr_constant(rw->arena, skua_value_integer(call->aggregate->result, 0))};
        skua_define(rw->arena, &restored, former,
                    skua_expr_nary(rw->arena, SKUA_EXPR_COALESCE, (skua_exprs){.items = args, .count = 2}));
    }
    skua_plan_give_all(rw->arena, aggregate);
    return restored;
}
