/* exec/join/join.h: what the three parts of a join share: the build, the probe, and the build rows given after it. */
#pragma once

#include "exec/operator.h"
#include "rows/join_table.h"

/* Where a column of a pair of rows comes from. */
typedef struct skua_pair_column {
    enum { SKUA_FROM_PROBE, SKUA_FROM_PROBE_KEY, SKUA_FROM_BUILD, SKUA_FROM_MARK } side;
    uint32_t index; /* in the probe's batch, the keys, or the build's layout */
    skua_physical physical;
} skua_pair_column;
typedef SKUA_LIST(skua_pair_column) skua_pair_columns;

typedef struct skua_join {
    skua_sink build;
    skua_transform probe;
    skua_source leftovers;
    const skua_setup *setup;
    const skua_plan *node;

    skua_exprs probe_keys;
    skua_exprs build_columns; /* one for each column of the table's layout */
    bool *nulls_match;        /* for each key */
    skua_exprs conditions;
    skua_exprs mark_test;   /* none or one */
    bool key_is_mark_test;  /* `x IN (...)` as a lookup: a NULL on either side makes a miss unknown */
    skua_column_ids tested; /* the columns of the conditions and the test */
    skua_pair_columns tested_columns;
    skua_pair_columns output;
    bool reads_build_rows;

    /* Made by the build. */
    skua_arena *key_set_arena; /* outlives the table, since a scan's background work may still read a filter */
    skua_key_set **key_sets;   /* for each key, or NULL */
    skua_join_table table;
    SKUA_LIST(skua_row_page *) pages;
    uint32_t keyed_page_count; /* the later pages hold rows that a NULL key keeps from matching */
    size_t keyed_row_count;
    bool has_null_key;
    _Atomic size_t next_leftover_page;
} skua_join;

extern const skua_sink_ops skua_join_build_ops;
extern const skua_transform_ops skua_join_probe_ops;
extern const skua_source_ops skua_join_leftover_ops;

/* Whether build rows are given after the probe, by whether they matched. */
SKUA_INLINE bool skua_join_has_leftovers(skua_join_kind kind) {
    return kind == SKUA_JOIN_RIGHT || kind == SKUA_JOIN_FULL || kind == SKUA_JOIN_RIGHT_SEMI ||
           kind == SKUA_JOIN_RIGHT_ANTI;
}

/* Whether a probe row that matches nothing is given. */
SKUA_INLINE bool skua_join_keeps_misses(skua_join_kind kind) {
    return kind == SKUA_JOIN_LEFT || kind == SKUA_JOIN_FULL || kind == SKUA_JOIN_SINGLE || kind == SKUA_JOIN_ANTI ||
           kind == SKUA_JOIN_MARK;
}

/* Whether only the existence of a match matters. */
SKUA_INLINE bool skua_join_tests_existence(skua_join_kind kind) {
    return kind == SKUA_JOIN_SEMI || kind == SKUA_JOIN_ANTI || kind == SKUA_JOIN_MARK;
}
