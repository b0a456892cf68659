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
    const skua_expr *guard; /* the join's, if there is an error to guard against; else NULL */
} skua_correlation;

bool skua_is_correlated(skua_plan *node, skua_column_set outer);
/* Anywhere in the node's tree; each once. */
skua_column_ids skua_outer_columns_used(const skua_correlation *correlation, skua_plan *node);
/* Whether the node itself can raise an error: by an expression, or by finding a second row for a scalar subquery. */
bool skua_may_raise(skua_plan *node);
bool skua_may_find_second_row(const skua_plan *node);

/* Makes the left input a shared plan, unless it is one, so that the right input can read it too. */
void skua_share_left(const skua_correlation *correlation);
/* A new reader of the shared left input's rows that pass the guard. Its columns answer to the left's by position. */
skua_plan *skua_new_asking_rows(const skua_correlation *correlation);

/* Takes the guard off the join, and keeps it in `correlation` if it is needed. */
SKUA_MUST skua_status skua_take_guard(skua_correlation *correlation);
/* Leaves each part of the right input that can fail without rows, unless some left row passes the guard. */
void skua_gate_right(const skua_correlation *correlation);
/* Has the join itself evaluate nothing that can fail for a left row that fails the guard. */
void skua_guard_matching(const skua_correlation *correlation);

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
