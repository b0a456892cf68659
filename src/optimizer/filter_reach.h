/* optimizer/filter_reach.h: finds the scans in which a filter on a join key may drop rows early.
 * Such a filter is loose: a scan may pass any row that it could have dropped, and the join drops it later. */
#pragma once

#include "plan/plan.h"

typedef struct skua_reached_scan {
    skua_plan *scan;
    skua_column_id column;
    const skua_expr *tested; /* what the filter is on there: the column, or an expression of it */
} skua_reached_scan;
typedef SKUA_LIST(skua_reached_scan) skua_reached_scans;

/* For a filter that rejects NULL, on a column of `node`. `guarded` says that something which can fail will see the
 * node's rows before the join does; no rewrite may then show it a row that it would not have seen. */
skua_reached_scans skua_filter_reach(skua_arena *arena, skua_plan *node, skua_column_id column, bool guarded);
/* The same for a filter on any expression, which also follows columns that are computed from one other. */
skua_reached_scans skua_computed_filter_reach(skua_arena *arena, skua_plan *node, const skua_expr *tested,
                                              bool guarded);
