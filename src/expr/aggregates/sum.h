/* expr/aggregates/sum.h: the states of sum and avg, by the kind of their argument. */
#pragma once

#include "expr/aggregates/support.h"

/* For an integer or a decimal. */
const skua_aggregate_ops *skua_exact_sum_ops(skua_type type, bool is_average);
