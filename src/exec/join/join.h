/* exec/join/join.h: what the parts of a join share: the build, the probe, and the sequel that follows it.
 *
 * A build that outgrows memory goes to disk in partitions, and as many as fit come back into the table. The probe sets
 * aside its rows of the other partitions. The sequel then runs a smaller join for each, with the smaller side built.
 * A build that turns out far larger than the probe should be is not indexed at all, and takes the same way. */
#pragma once

#include "base/system.h"
#include "exec/pipeline.h"
#include "rows/join_table.h"
#include "rows/scatter.h"

typedef struct skua_inequalities skua_inequalities;

typedef struct skua_join_input {
    skua_column_ids columns; /* of its batches */
    skua_exprs keys;
} skua_join_input;

/* For a build that is joined a slice at a time: two bits for each probe row, "matched" and "unknown". Its batches end
 * in a further column, a constant with the number of their first row. */
typedef struct skua_join_verdicts {
    _Atomic uint8_t *bits;
    bool is_last_slice;
} skua_join_verdicts;

/* A join as it is run, with this run's parameters in it. */
typedef struct skua_join_spec {
    const skua_plan *node; /* for the output and the profile */
    skua_join_kind kind;
    skua_join_input probe;
    skua_join_input build;
    const bool *nulls_match; /* for each key */
    skua_exprs conditions;
    skua_exprs mark_test;  /* none or one */
    bool key_is_mark_test; /* `x IN (...)` as a lookup: a NULL on either side makes a miss unknown */
    bool has_keyed_row;    /* these two are of the whole right input; the build adds what it sees */
    bool has_null_key;

    bool publishes_filters;
    bool may_swap_sides;
    bool is_probed_again; /* the table outlasts the sequel */
    bool never_spills;
    uint32_t used_bits; /* of the hash */
    skua_join_verdicts verdicts;
} skua_join_spec;

/* Where a column of a pair of rows comes from. */
typedef struct skua_pair_column {
    enum { SKUA_FROM_PROBE, SKUA_FROM_PROBE_KEY, SKUA_FROM_BUILD, SKUA_FROM_MARK } side;
    uint32_t index; /* in the probe's batch, the keys, or the build's layout */
    skua_physical physical;
} skua_pair_column;
typedef SKUA_LIST(skua_pair_column) skua_pair_columns;

/* How the rows of one side are stored. */
typedef struct skua_stored_side {
    skua_exprs exprs; /* one for each column of the layout */
    const skua_row_layout *layout;
    skua_join_input input; /* the stored rows as the input of another join */
} skua_stored_side;

/* One worker's probe rows that wait for the sequel. */
typedef struct skua_set_aside {
    skua_scatter *scatter;
    bool is_lent;
    struct skua_join *join;
} skua_set_aside;

/* For a column whose rows hold codes in the place of views. */
typedef struct skua_built_dictionary {
    skua_string *entries; /* NULL for any other column */
    skua_dictionary dictionary;
} skua_built_dictionary;

typedef struct skua_join {
    skua_sink build;
    skua_transform probe;
    skua_source leftovers;
    const skua_setup *setup;
    skua_join_spec spec;
    skua_stored_side built;
    skua_column_ids tested; /* the columns of the conditions and the test */
    skua_pair_columns tested_columns;
    skua_pair_columns output;
    bool reads_build_rows;
    skua_inequalities *inequalities; /* NULL unless the table is their index */
    skua_spill *spill;
    atomic_bool is_spilling;

    /* Made by the build. */
    size_t keyed_row_count;
    skua_arena *key_set_arena; /* outlives the table, since a scan's background work may still read a filter */
    skua_key_set **key_sets;   /* for each key, or NULL */
    skua_arena *table_arena;   /* the index, and pages that came back from disk */
    skua_join_table table;
    size_t table_row_count;
    skua_built_dictionary *dictionaries; /* NULL, or one for each column */
    SKUA_LIST(skua_row_page *) pages;
    uint32_t keyed_page_count; /* the later pages hold rows that a NULL key keeps from matching */
    _Atomic size_t next_leftover_page;

    /* For rows that are not in the table. */
    skua_hash_cut cut;
    skua_row_pile *postponed; /* for each partition, and then those without a key; NULL if the table has all */
    bool *is_loaded;          /* for each partition: it came back, into `loaded` */
    skua_row_pages *loaded;
    bool is_deferred; /* `postponed` is one pile that never went to disk */
    skua_stored_side probed;
    skua_mutex mutex; /* guards the list, and the holding's arena */
    SKUA_LIST(skua_set_aside *) set_aside;
} skua_join;

extern const skua_sink_ops skua_join_build_ops;
extern const skua_transform_ops skua_join_probe_ops;
extern const skua_source_ops skua_join_leftover_ops;

SKUA_MUST skua_status skua_join_spec_of(skua_ctx *cx, const skua_setup *setup, const skua_plan *node,
                                        skua_join_spec *out);
/* Swaps the sides, unless the kind has no mirror image. */
bool skua_join_mirror(skua_join_spec *spec);
skua_join *skua_join_new(skua_ctx *cx, const skua_setup *setup, const skua_join_spec *spec);
/* Fills in `probed`. */
void skua_join_lay_out_probe(skua_arena *arena, skua_join *j);
bool skua_join_uses_only(skua_arena *arena, const skua_expr *expr, skua_column_ids columns);
/* What a table of these rows takes in memory. */
size_t skua_join_table_bytes(const skua_join *j, skua_spilled_pages rows);
void skua_join_release_table(skua_join *j);
skua_sequel *skua_join_sequel_new(skua_arena *arena, skua_join *j);

/* Lends a scatter until `arena` is released. */
skua_scatter *skua_join_borrow_scatter(skua_arena *arena, skua_join *j);
/* Sets aside the rows whose partners are not in the table, and gives the others. Flattens `keys` in place. */
SKUA_MUST skua_status skua_join_set_aside(skua_ctx *cx, skua_arena *scratch, const skua_join *j, skua_scatter *scatter,
                                          const skua_batch *in, skua_vector *keys, skua_selection *out);

/* Gives the pile's rows as batches, and then the number of the first of them. It takes the pile's pages. */
skua_source *skua_pile_source_new(skua_arena *arena, const skua_plan *node, const skua_row_layout *layout,
                                  skua_row_pile *pile);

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
