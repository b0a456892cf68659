/* expr/runtime_filter.h: a filter on one column that is known only while the query runs: a join's keys, which are
 * published once, or a top-N threshold. It may pass rows that will not match, so a scan is free to ignore it. Any
 * thread may read it. */
#pragma once

#include "expr/threshold.h"
#include "rows/key_set.h"
#include "vector/vector.h"

/* Of an expression over a join's built rows. Both values are NULL if it always is. */
typedef struct skua_extremes {
    skua_value least;
    skua_value greatest;
    bool is_void;            /* nothing may be concluded from them */
    atomic_bool is_complete; /* until then, only those who gather them may look */
} skua_extremes;

/* It has one of these. */
typedef struct skua_runtime_filter {
    _Atomic(const skua_key_set *) keys; /* NULL until published */
    skua_threshold *threshold;
    skua_extremes *extremes;                         /* reaches a scan only by a relay */
    _Atomic(const struct skua_filter_relay *) relay; /* NULL until made */
} skua_runtime_filter;

/* Makes `*out` a filter on the one column of `tested`, which must be among the keys of `source`, or compare by `op`
 * with some value between its extremes. It stays empty if `source` is not published. */
void skua_runtime_filter_relay(skua_ctx *cx, skua_arena *arena, const skua_runtime_filter *source,
                               const skua_expr *tested, skua_compare_op op, skua_runtime_filter *out);

bool skua_runtime_filter_is_ready(const skua_runtime_filter *filter);

/* A condition on `column` that the filter implies, for judging statistics: FALSE, a short IN list or some ranges.
 * NULL while there is none. */
const skua_expr *skua_runtime_filter_condition(skua_arena *arena, const skua_runtime_filter *filter,
                                               const skua_expr *column);
/* The same for probing indexes, where a longer list is worth it. */
const skua_expr *skua_runtime_filter_probe(skua_arena *arena, const skua_runtime_filter *filter,
                                           const skua_expr *column);

/* What one thread remembers between batches: verdicts for the entries of a dictionary. {0} to start. */
typedef struct skua_runtime_filter_memo {
    uint64_t dictionary_identity;
    uint64_t rows_seen;
    bool has_verdicts;
    skua_block verdicts;
    struct skua_evaluator *evaluator; /* for a relay */
    skua_arena arena;
} skua_runtime_filter_memo;

void skua_runtime_filter_memo_release(skua_runtime_filter_memo *memo);

/* For a ready filter: the rows of `vector`, ascending, that may match. `out->rows` is NULL if all may. */
SKUA_MUST skua_status skua_runtime_filter_select(skua_ctx *cx, skua_arena *scratch, const skua_runtime_filter *filter,
                                                 skua_runtime_filter_memo *memo, const skua_vector *vector,
                                                 uint32_t count, skua_selection *out);
