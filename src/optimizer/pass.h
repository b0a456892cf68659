/* optimizer/pass.h: what a pass is, and what it works with. Each pass is one file in passes/; optimizer.c orders them.
 *
 * Every pass keeps two promises:
 * - An expression that can fail is never evaluated ahead of an earlier conjunct on its table, a CASE guard or a
 * barrier, nor on another table's rows. It may pass a join.
 * - A volatile expression is neither repeated nor evaluated on other rows.
 * A node that takes another's place gives at least the columns that the other gave. */
#pragma once

#include "plan/plan.h"

typedef struct skua_rewriter {
    skua_ctx *cx;
    skua_arena *arena; /* the program's */
    skua_program *program;
    const skua_settings *settings;
    bool estimate_all;
    struct skua_estimator *estimator; /* see cost/estimate.h */
} skua_rewriter;

typedef enum {
    SKUA_PASS_OPTIONAL, /* `disabled_passes` may name it */
    SKUA_PASS_SHORTCUT, /* the same, and `reference_mode` leaves it out */
    SKUA_PASS_REQUIRED  /* the executor needs its result */
} skua_pass_role;

/* Rewrites the node in `*slot`, or puts another there. */
typedef skua_status skua_rewrite_fn(skua_rewriter *rw, skua_plan **slot);

typedef struct skua_pass {
    const char *name;
    skua_pass_role role;
    bool (*applies)(const skua_rewriter *rw); /* optional */
    /* One of these three. Trees are the shared plans, each after those that it reads, and then the root. */
    skua_rewrite_fn *each_node; /* inputs first */
    skua_rewrite_fn *each_tree;
    skua_status (*whole_program)(skua_rewriter *rw);
} skua_pass;

/* The walks behind `each_node` and `each_tree`, for passes that need them in the middle of other work. */
SKUA_MUST skua_status skua_rewrite_nodes(skua_rewriter *rw, skua_plan **root, skua_rewrite_fn *rewrite);
SKUA_MUST skua_status skua_rewrite_trees(skua_rewriter *rw, skua_rewrite_fn *rewrite);

extern const skua_pass skua_pass_inline_shared, skua_pass_simplify, skua_pass_drop_sorts, skua_pass_push_filters,
    skua_pass_unnest, skua_pass_relax_single_joins, skua_pass_distinct_aggregates, skua_pass_carry_filters,
    skua_pass_prune_columns, skua_pass_drop_renames, skua_pass_merge_projections, skua_pass_top_n, skua_pass_join_order,
    skua_pass_eager_aggregation, skua_pass_split_aggregates, skua_pass_join_keys, skua_pass_scan_filters,
    skua_pass_scan_limits, skua_pass_estimate, skua_pass_runtime_filters, skua_pass_computed_filters,
    skua_pass_share_subplans, skua_pass_share_scans, skua_pass_any_extremes, skua_pass_struct_fields,
    skua_pass_prune_nested, skua_pass_top_ranks, skua_pass_grouping_sets, skua_pass_hash_marks, skua_pass_filter_shared,
    skua_pass_sink_scalars, skua_pass_limit_exists, skua_pass_top_thresholds, skua_pass_scan_summaries;
