/* Every node => the same with `estimated_rows`, and integer group keys with a guess at their range.
 * Statistics cost I/O, so a plan without a join or such a key is estimated only for EXPLAIN. */
#include "optimizer/cost/estimate.h"

#include <math.h>

#include "optimizer/nodes.h"
#include "optimizer/properties.h"

#define LARGEST_EXACT_DOUBLE 0x1p53

static bool may_have_range(const skua_group_key *key) {
    skua_physical physical = skua_type_physical(key->expr->type);
    return physical == SKUA_I32 || physical == SKUA_I64;
}

static bool uses_estimates(skua_plan *node) {
    if (node->kind == SKUA_PLAN_AGGREGATE)
        SKUA_EACH(key, node->aggregate.keys)
            if (may_have_range(key))
                return true;
    return node->kind == SKUA_PLAN_JOIN;
}

static bool is_needed(const skua_rewriter *rw) {
    return rw->estimate_all || skua_program_has(rw->program, uses_estimates);
}

static void guess_range(skua_estimator *estimator, skua_group_key *key) {
    const skua_spread *spread = skua_column_spread(estimator, key->column);
    key->has_range = spread->has_range && fmax(fabs(spread->min), fabs(spread->max)) < LARGEST_EXACT_DOUBLE;
    if (key->has_range) {
        key->min = (int64_t)spread->min;
        key->max = (int64_t)spread->max;
    }
}

static skua_status estimate(skua_rewriter *rw, skua_plan **slot) {
    skua_estimator *estimator = skua_estimator_of(rw);
    skua_estimate_node(estimator, *slot);
    if ((*slot)->kind == SKUA_PLAN_AGGREGATE && !rw->settings->reference_mode)
        SKUA_EACH(key, (*slot)->aggregate.keys)
            if (may_have_range(key))
                guess_range(estimator, key);
    return skua_estimator_check(estimator);
}

const skua_pass skua_pass_estimate = {.name = "estimate", .applies = is_needed, .each_node = estimate};
