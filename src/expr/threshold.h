/* expr/threshold.h: the worst value of a column that can still be among the first rows of some order.
 * Whoever gathers those rows tightens it, and scans skip what cannot reach it. It is thread-safe. */
#pragma once

#include "base/system.h"
#include "expr/statistics.h"
#include "rows/sort_prefix.h"

typedef struct skua_direction {
    bool descending;
    bool nulls_first;
} skua_direction;

/* Negative if `a` comes first. */
int skua_direction_compare(skua_direction direction, const skua_value *a, const skua_value *b);

/* The best value that a unit may hold. */
typedef struct skua_prospect {
    bool is_known;
    skua_value best;
    skua_value bound; /* the best of those that are neither NULL nor NaN; NULL if unknown */
} skua_prospect;

skua_prospect skua_prospect_of(skua_direction direction, const skua_unit_column *column, int64_t row_count);
/* Negative if `a` should be visited first. */
int skua_prospect_compare(skua_direction direction, const skua_prospect *a, const skua_prospect *b);

/* Set the first three. */
typedef struct skua_threshold {
    skua_direction direction;
    bool keeps_ties; /* further keys decide between the rows that have just this value */
    skua_arena *arena;
    skua_mutex mutex;
    _Atomic(const struct skua_threshold_state *) state; /* NULL while any value may win */
} skua_threshold;

/* Enough rows are at least as good as `value`. With `is_reached` they have been gathered, and not only counted. */
void skua_threshold_tighten(skua_threshold *threshold, const skua_value *value, bool is_reached);
/* Has the sorters of `order`, whose first key is its column, tighten it. */
void skua_threshold_follow(skua_threshold *threshold, skua_order *order);
const skua_value *skua_threshold_value(const skua_threshold *threshold); /* once it has a state */
bool skua_threshold_excludes(const skua_threshold *threshold, const skua_prospect *prospect);
/* What a winner must pass; NULL if anything may win. */
const skua_expr *skua_threshold_condition(skua_arena *arena, const skua_threshold *threshold, const skua_expr *column);
/* The rows of `vector`, ascending, that may win. */
skua_selection skua_threshold_select(skua_ctx *cx, skua_arena *scratch, const skua_threshold *threshold,
                                     const skua_vector *vector, uint32_t count);
