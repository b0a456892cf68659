/* table/summary.h: what a scan learns from statistics in place of rows, for the aggregate above it.
 * A *unit*, a file or a row group, is taken in if all its rows pass the filters and belong to one group, its counts
 * are known, and each wanted extreme is either exact or no better than one found before. At the end each group becomes
 * a few weighted rows. It is thread-safe. */
#pragma once

#include "table/table.h"

typedef struct skua_summary skua_summary;
typedef struct skua_summary_group skua_summary_group;

skua_summary *skua_summary_new(skua_arena *arena, const skua_table *table, const skua_scan_request *request);

/* The statistics of some units, as a summary looks at them. */
typedef struct skua_summary_view {
    const int64_t *row_counts;
    skua_column_stats *keys;
    skua_column_stats *columns; /* for each of the request's output */
} skua_summary_view;

skua_summary_view skua_summary_view_of(skua_arena *arena, const skua_summary *summary, const skua_stats *stats);
/* NULL unless all the unit's rows are known to be of one group. */
skua_summary_group *skua_summary_group_of(skua_summary *summary, const skua_summary_view *view, uint32_t unit);

/* For a unit whose rows all pass. False if it must be read. */
bool skua_summary_take_unit(skua_summary *summary, skua_summary_group *group, const skua_summary_view *view,
                            uint32_t unit);
/* Whether none of the unit's rows can change the answer. */
bool skua_summary_ignores_unit(skua_summary *summary, skua_summary_group *group, const skua_summary_view *view,
                               uint32_t unit);
/* Whether it needs to know only how many rows each group has; and to tell it that. */
bool skua_summary_needs_only_rows(const skua_summary *summary);
void skua_summary_take_rows(skua_summary *summary, skua_summary_group *group, uint64_t row_count);
/* The one group of an aggregate without keys; else NULL. */
skua_summary_group *skua_summary_only_group(skua_summary *summary);
/* Notes the extremes of rows that the scan gives as they are. */
void skua_summary_observe(skua_ctx *cx, skua_arena *scratch, skua_summary *summary, skua_summary_group *group,
                          const skua_batch *batch);

/* A wanted minimum or maximum. */
typedef struct skua_summary_goal {
    uint32_t output;
    skua_type type;
    skua_direction direction;
} skua_summary_goal;
typedef SKUA_LIST(skua_summary_goal) skua_summary_goals;

skua_summary_goals skua_summary_goals_of(const skua_summary *summary);
skua_prospect skua_summary_prospect(const skua_summary_goal *goal, const skua_summary_view *view, uint32_t unit);

/* Once no unit is left: fills `out` with the next rows, their weights last if those are wanted. None at the end. */
void skua_summary_emit(skua_ctx *cx, skua_arena *scratch, skua_summary *summary, skua_batch *out);
