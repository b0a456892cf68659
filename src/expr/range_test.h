/* expr/range_test.h: a condition in the terms of an index: which values of single columns pass it. */
#pragma once

#include "expr/expr.h"

/* A NULL end is no bound. The ends of a DECIMAL have 38 digits, and those of a text need not be UTF-8. */
typedef struct skua_value_range {
    skua_value low;
    skua_value high;
    bool includes_low;
    bool includes_high;
} skua_value_range;
typedef SKUA_LIST(skua_value_range) skua_value_ranges;

/* It passes every row for which the condition is true. */
typedef struct skua_range_test {
    enum { SKUA_TEST_COLUMN, SKUA_TEST_ALL_OF, SKUA_TEST_ANY_OF } kind;
    bool is_exact; /* and no other row */
    SKUA_LIST(const struct skua_range_test *) terms;

    skua_column_id column;
    skua_type type;
    skua_value_ranges ranges; /* ascending and apart; NaN is the highest value */
    bool passes_null;
} skua_range_test;

/* For a specialized condition. NULL if it tells nothing of any column. */
const skua_range_test *skua_range_test_of(skua_ctx *cx, skua_arena *arena, const skua_expr *condition);
/* For two tests of one column. */
const skua_range_test *skua_range_test_intersect(skua_arena *arena, const skua_range_test *a, const skua_range_test *b);

bool skua_value_range_is_point(const skua_value_range *range);
/* For a test of one column: whether only some listed values pass, and not NULL. */
bool skua_range_test_is_listed(const skua_range_test *test);
