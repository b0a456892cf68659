/* optimizer/pushdown.h: sinks conditions towards the scans. On the way they turn outer joins that they make pointless
 * into inner ones, turn tested marks into semi and anti joins, and shed a filter for each table of an OR. */
#pragma once

#include "optimizer/pass.h"

/* Moves every condition of the tree as far down as it may go. */
SKUA_MUST skua_status skua_push_all_filters(skua_rewriter *rw, skua_plan **root);

/* Adds column tests (see `skua_is_column_test`) to a tree whose own conditions are in place. They are also copied
 * across the equalities of the joins that they pass. */
SKUA_MUST skua_status skua_push_column_tests(skua_rewriter *rw, skua_plan **root, skua_exprs tests);

/* The same test of a value that is equal to its column; NULL if `equal` could not stand there. */
const skua_expr *skua_retarget_test(skua_arena *arena, const skua_expr *test, const skua_expr *equal);
