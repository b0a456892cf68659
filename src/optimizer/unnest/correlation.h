/* optimizer/unnest/correlation.h: the two ways to free a dependent join's right input of the left's columns.
 * Both take a join that no dependent join encloses, and whose left input has none left. Dependent joins inside the
 * right input stay dependent, on their own left inputs alone. The caller clears the flag and renews `output`. */
#pragma once

#include "optimizer/columns.h"
#include "optimizer/pass.h"

typedef struct skua_correlation {
    skua_rewriter *rw;
    skua_plan *join;
    skua_column_set outer; /* the left input's columns */
    /* An aggregate without keys at the top of the right input that may give no row where it has no input, because the
     * join makes up for that. Or NULL. */
    const skua_plan *may_lose_row;
} skua_correlation;

bool skua_is_correlated(skua_plan *node, skua_column_set outer);

/* Lifts the correlated conditions into the join. Where they pass an aggregate, what they equate with outer columns
 * becomes its keys. False, with nothing changed, if that would not free the input, or would have something that can
 * fail evaluated for rows that nobody asked about. */
bool skua_lift_correlation(const skua_correlation *correlation);

/* Always works: evaluates the right input once for the whole domain, the distinct values of the outer columns that it
 * uses, and joins on those values. */
SKUA_MUST skua_status skua_join_domain(const skua_correlation *correlation);

/* For an aggregate under an outer join, whose missing rows stand for empty input: renames the calls that count, and
 * defines their former columns with 0 for NULL. */
skua_definitions skua_restore_zero_counts(skua_rewriter *rw, skua_plan *aggregate);
