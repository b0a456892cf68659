/* optimizer/cost/selectivity.h: guesses the share of rows, or of pairs of rows, for which conditions hold. */
#pragma once

#include "optimizer/cost/estimate.h"

double skua_selectivity(skua_estimator *estimator, const skua_expr *condition);
/* The share that passes them all. The columns' spreads then describe that share. */
double skua_narrow_spreads(skua_estimator *estimator, skua_exprs conditions);

/* Whether two columns seem to hold the same set of values, as a key and a column that refers to all of it do. The
 * smaller of their domains is then the better guess for both. */
bool skua_same_values(const skua_spread *a, const skua_spread *b);
/* One in this many pairs of values are equal. */
double skua_shared_domain(const skua_spread *a, const skua_spread *b);

/* The equalities between two sides. */
typedef struct skua_key_tally {
    double domain_product;
    double largest_domain;
    double source_rows[2];
    double present[2];
} skua_key_tally;

#define SKUA_NO_KEYS ((skua_key_tally){.domain_product = 1, .largest_domain = 1, .present = {1, 1}})

void skua_tally_key(skua_key_tally *tally, const skua_spread *left, const skua_spread *right);
/* One in this many pairs agree in all the keys, which are taken for a composite key of the smaller table. */
double skua_tally_domain(const skua_key_tally *tally);

typedef struct skua_match_rates {
    double matches; /* for each row */
    double matched; /* the share of rows that have any */
} skua_match_rates;

/* Of one side of a join whose other side has an estimate. */
skua_match_rates skua_rate_join(skua_rewriter *rw, const skua_plan *join, uint32_t side);
