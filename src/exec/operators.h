/* exec/operators.h: makes the operators of each kind of plan node; for joins see exec/join/join.h. */
#pragma once

#include "exec/operator.h"

SKUA_MUST skua_status skua_scan_source_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *node,
                                           skua_source **out);
skua_source *skua_values_source_new(const skua_setup *setup, const skua_plan *node);

/* FILTER, or BARRIER, which is one without conditions. */
SKUA_MUST skua_status skua_filter_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *node,
                                      skua_transform **out);
/* PROJECT or EXPAND. */
SKUA_MUST skua_status skua_projection_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *node,
                                          skua_transform **out);
/* Gives the columns of one branch of a UNION ALL in the order of the union's. */
skua_transform *skua_branch_new(const skua_setup *setup, const skua_plan *node, uint32_t branch);
/* Passes on the rows that a join builds, and gathers the extremes that `source` publishes. */
SKUA_MUST skua_status skua_extremes_gatherer_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *join,
                                                 const skua_filter_source *source, skua_transform **out);
SKUA_MUST skua_status skua_limit_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *node,
                                     skua_transform **out);

/* The rows that LIMIT and OFFSET leave: from `first` up to `end`, which is UINT64_MAX without a limit. */
typedef struct skua_row_window {
    uint64_t first;
    uint64_t end;
} skua_row_window;

SKUA_MUST skua_status skua_row_window_of(skua_ctx *cx, const skua_setup *setup, const skua_plan_order *order,
                                         skua_row_window *out);

/* An operator that must see all its input before it gives a row. */
typedef struct skua_breaker {
    skua_sink *sink;
    skua_source *source;
} skua_breaker;

SKUA_MUST skua_status skua_aggregation_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *node,
                                           skua_breaker *out);
SKUA_MUST skua_status skua_unnest_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *node,
                                      skua_transform **out);
/* SORT or TOP_N. */
SKUA_MUST skua_status skua_sort_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *node, skua_breaker *out);

SKUA_MUST skua_status skua_windowing_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *node,
                                         skua_breaker *out);

/* Keeps rows with these columns, for any number of readers. */
skua_sink *skua_spool_new(skua_ctx *cx, const skua_setup *setup, skua_column_ids columns);
/* Once it has finished. */
size_t skua_spool_row_count(const skua_sink *sink);
skua_source *skua_spool_reader_new(const skua_setup *setup, skua_sink *sink, skua_positions columns,
                                   const skua_plan *node);
