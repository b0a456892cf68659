/* optimizer/cost/selectivity.h: guesses the share of rows, or of pairs of rows, for which conditions hold. */
#pragma once

#include "optimizer/cost/estimate.h"

double skua_selectivity(skua_estimator *estimator, const skua_expr *condition);
/* The share that passes them all. The columns' spreads then describe that share. */
double skua_apply_conditions(skua_estimator *estimator, skua_exprs conditions);

/* Whether two columns seem to hold the same set of values, as a key and a column that refers to all of it do. The
 * smaller of their domains is then the better guess for both. */
bool skua_same_values(const skua_spread *a, const skua_spread *b);
/* One in this many pairs of values are equal. */
double skua_shared_domain(const skua_spread *a, const skua_spread *b);

typedef struct skua_match_rates {
    double pair;       /* of all pairs of rows, the share that matches */
    double matched[2]; /* of each side's rows, the share that has a match */
} skua_match_rates;

/* For a join whose inputs have estimates. */
skua_match_rates skua_rate_join(skua_rewriter *rw, const skua_plan *join);
/* The share that an anti join keeps. Users seldom ask for what they know to be empty. */
double skua_unmatched(double matched);
