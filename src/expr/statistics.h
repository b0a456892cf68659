/* expr/statistics.h: can the rows behind these statistics match?
 * Manifests, files and row groups all present this one columnar shape, with a row for each unit.
 * A missing statistic means "some": it never skips a unit and never drops a filter. */
#pragma once

#include "expr/expr.h"
#include "vector/vector.h"

typedef enum __attribute__((packed)) {
    SKUA_MATCH_NONE, /* the condition is true for no row */
    SKUA_MATCH_SOME,
    SKUA_MATCH_ALL /* it is true for every row, and raises no error */
} skua_match;

enum { SKUA_COUNT_UNKNOWN = -1 };

typedef struct skua_column_stats {
    skua_column_id column;
    /* Flat, at the full width of the column's type; NULL where unknown. They enclose the values that are neither NULL
     * nor NaN, and need not be values themselves. */
    skua_vector min;
    skua_vector max;
    const int64_t *null_counts; /* each may be SKUA_COUNT_UNKNOWN; a NULL array is all unknown */
    const int64_t *nan_counts;
    const bool *exact; /* the bounds are values of the unit; a NULL array is all false */
} skua_column_stats;

typedef struct skua_stats {
    uint32_t unit_count;
    const int64_t *row_counts; /* may be unknown, like the counts above */
    const skua_column_stats *columns;
    uint32_t column_count;
    skua_query *query; /* in which functions are run on the bounds; NULL leaves their results unknown */
} skua_stats;

/* Writes one verdict for each unit. A column that `stats` lacks is unknown. */
void skua_stats_judge(skua_arena *scratch, const skua_expr *condition, const skua_stats *stats, skua_match *verdicts);
/* The AND of those filters that may rule out together a unit that none rules out alone; NULL if there are none. */
const skua_expr *skua_stats_joint_condition(skua_arena *arena, skua_exprs filters);

/* What is known of one column, or of an expression, in one unit. */
typedef struct skua_unit_column {
    skua_value min; /* NULL where unknown */
    skua_value max;
    bool is_exact;
    int64_t null_count;
    int64_t nan_count;
} skua_unit_column;

/* What `stats` says of a scalar expression. Counts stay known only for a column, or where they are none or all.
 * Nothing is known of a unit in which the expression may fail. */
skua_column_stats skua_stats_describe(skua_arena *arena, const skua_expr *expr, const skua_stats *stats);
skua_unit_column skua_stats_of_unit(const skua_column_stats *column, skua_type type, uint32_t unit);
