/* plan/plan.h: the one plan that the binder builds, the optimizer rewrites and the executor runs.
 * Columns have ids that are unique in the statement, so moving a node never renumbers an expression.
 * A plan names tables, never files, and lives in one arena. Rewrites change nodes in place. */
#pragma once

#include "expr/aggregate.h"
#include "expr/window.h"
#include "table/table.h"

typedef struct skua_plan skua_plan;

typedef enum {
    SKUA_PLAN_SCAN,
    SKUA_PLAN_VALUES,
    SKUA_PLAN_SHARED_SCAN,
    SKUA_PLAN_FILTER,
    SKUA_PLAN_PROJECT,
    SKUA_PLAN_EXPAND,
    SKUA_PLAN_UNNEST,
    SKUA_PLAN_AGGREGATE,
    SKUA_PLAN_JOIN,
    SKUA_PLAN_SORT,
    SKUA_PLAN_TOP_N,
    SKUA_PLAN_LIMIT,
    SKUA_PLAN_UNION_ALL,
    SKUA_PLAN_WINDOW,
    SKUA_PLAN_RECURSION,
    SKUA_PLAN_RECURSION_SCAN,
    /* Passes its input on. Nothing that can fail moves below it, and nothing above it is answered from statistics. */
    SKUA_PLAN_BARRIER
} skua_plan_kind;

/* The left input (0) probes, and the right input (1) is built. */
typedef enum {
    SKUA_JOIN_INNER,
    SKUA_JOIN_LEFT,
    SKUA_JOIN_RIGHT,
    SKUA_JOIN_FULL,
    SKUA_JOIN_SEMI, /* left rows with a match */
    SKUA_JOIN_ANTI,
    SKUA_JOIN_RIGHT_SEMI, /* right rows with a match */
    SKUA_JOIN_RIGHT_ANTI,
    SKUA_JOIN_MARK,  /* each left row once, with `mark` */
    SKUA_JOIN_SINGLE /* LEFT, and a second match is an error: a scalar subquery */
} skua_join_kind;

typedef SKUA_LIST(skua_exprs) skua_expr_rows;

/* The two sides have one physical type and scale. */
typedef struct skua_join_key {
    const skua_expr *left;
    const skua_expr *right;
    bool nulls_match;
} skua_join_key;

/* A join publishes the right values of one key under `id`; scans under its left input have slots for it. */
typedef struct skua_filter_source {
    uint32_t id;
    uint32_t key;
    const skua_expr *operand; /* not NULL: it publishes the extremes of this, over its right input, instead */
} skua_filter_source;

typedef struct skua_filter_target {
    uint32_t id;
    skua_column_id column; /* of the key's physical type and scale */
    bool is_threshold;     /* of a TOP_N, and not a join's keys */
    /* Not NULL: the filter is on this expression of the column, which may then be of any type. Only a last pass sets it
     * and a source's `operand`, so no rewrite needs to keep them right. */
    const skua_expr *tested;
    skua_compare_op op; /* of `tested` with the source's operand */
} skua_filter_target;

/* SORT uses `keys`, LIMIT the rest, and TOP_N all but `groups`. */
typedef struct skua_plan_order {
    skua_sort_keys keys;
    /* BIGINT expressions without columns. An absent or NULL one means no limit, or no offset. */
    const skua_expr *count;
    const skua_expr *offset;
    /* The limit holds for each run of rows that agree in these columns; the input is a SORT that begins with them. */
    skua_column_ids groups;
    bool has_threshold; /* a TOP_N tightens the runtime filter of that id, on its first key */
    uint32_t threshold_id;
} skua_plan_order;

typedef struct skua_plan_scan {
    skua_table *table; /* as opened for this run; a stored plan keeps only its name */
    const char *alias;
    skua_scan_columns columns;
    skua_exprs filters;
    SKUA_LIST(skua_filter_target) runtime_filters;
    int64_t row_limit; /* negative for none */

    /* The last passes set these, so no rewrite needs to keep them right. */
    skua_plan_order top;           /* with a `count`: all its rows go to that TOP_N. It has all the keys or none */
    skua_summary_request *summary; /* NULL, or what the aggregate above needs */
    skua_column_id weight;         /* of a weighted summary; it ends the output */
} skua_plan_scan;

/* A subplan that runs once however many nodes read it: a CTE, a view, or the outer side of a subquery. */
typedef struct skua_shared_plan {
    const char *name;
    skua_plan *plan;
    bool keep; /* AS MATERIALIZED, or made by the optimizer: never inline it */
} skua_shared_plan;

typedef struct skua_plan_shared_scan {
    skua_shared_plan *shared;
    skua_column_ids sources; /* for each output column, the shared plan's column that it repeats */
} skua_plan_shared_scan;

typedef struct skua_plan_join {
    skua_join_kind kind;
    /* The right input may use the left's columns. The binder makes every subquery such a join, and the unnesting pass
     * removes them all. */
    bool dependent;
    /* Of a dependent join, or NULL. Nothing reads the result for a left row that fails this test, and so the right
     * input must raise no error on that row's account: a subquery in a CASE branch. */
    const skua_expr *guard;
    /* A pair matches if all keys and conditions hold. The binder gives conditions only; a late pass finds the keys. */
    SKUA_LIST(skua_join_key) keys;
    skua_exprs conditions;
    /* MARK: the OR of `mark_test` over the row's matches, so it can be NULL (IN, ANY). Without a test, whether there
     * is a match (EXISTS). */
    skua_column_id mark;
    const skua_expr *mark_test;
    SKUA_LIST(skua_filter_source) runtime_filters;
} skua_plan_join;

typedef struct skua_aggregate_call {
    skua_column_id column;
    const skua_aggregate *aggregate;
    skua_exprs args;
    bool distinct;     /* a pass rewrites it away */
    bool takes_states; /* final form: the one argument is a BINARY column of exported states */
    bool gives_states; /* partial form: the result is such a column */
} skua_aggregate_call;

typedef struct skua_group_key {
    skua_column_id column; /* a new column, never the input's */
    const skua_expr *expr;
    /* A guess at an integer key's range, which sizes an array; keys outside it still work. */
    bool has_range;
    int64_t min;
    int64_t max;
} skua_group_key;

/* Without keys it gives one row, also of no input. Without calls it is DISTINCT. */
typedef struct skua_plan_aggregate {
    SKUA_LIST(skua_group_key) keys;
    SKUA_LIST(skua_aggregate_call) calls;
} skua_plan_aggregate;

/* Each input row gives one row for each item of its longest array; the shorter ones then give NULL. */
typedef struct skua_plan_unnest {
    skua_exprs arrays;
    skua_column_ids items;  /* a new column for each array */
    skua_column_id ordinal; /* counts a row's items from 1 */
    bool keeps_empty;       /* a row without items is given once, with NULL in the new columns */
} skua_plan_unnest;

typedef enum { SKUA_FRAME_ROWS, SKUA_FRAME_RANGE, SKUA_FRAME_GROUPS } skua_frame_unit;

typedef enum {
    SKUA_UNBOUNDED_PRECEDING,
    SKUA_PRECEDING,
    SKUA_CURRENT_ROW,
    SKUA_FOLLOWING,
    SKUA_UNBOUNDED_FOLLOWING
} skua_frame_edge_kind;

typedef enum {
    SKUA_EXCLUDE_NOTHING,
    SKUA_EXCLUDE_CURRENT_ROW,
    SKUA_EXCLUDE_GROUP,
    SKUA_EXCLUDE_TIES
} skua_frame_exclusion;

typedef struct skua_frame_edge {
    skua_frame_edge_kind kind;
    /* Of PRECEDING and FOLLOWING; it uses no column. BIGINT for ROWS and GROUPS. For RANGE it follows the one sort key:
     * BIGINT or any DECIMAL for an exact number, DOUBLE for a float, INTERVAL for a date, time, timestamp or interval.
     * The run refuses NULL and negatives. */
    const skua_expr *offset;
} skua_frame_edge;

typedef struct skua_window_frame {
    skua_frame_unit unit;
    skua_frame_edge start;
    skua_frame_edge end;
    skua_frame_exclusion exclusion;
} skua_window_frame;

/* RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW */
#define SKUA_DEFAULT_FRAME ((skua_window_frame){.unit = SKUA_FRAME_RANGE, .end.kind = SKUA_CURRENT_ROW})

typedef struct skua_window_call {
    skua_column_id column;
    skua_window_kind kind;
    const skua_aggregate *aggregate; /* of SKUA_WINDOW_AGGREGATE */
    /* Over the input's columns. NTILE: a BIGINT. LAG and LEAD: always the value, a BIGINT and a default of the value's
     * type. NTH_VALUE: the value and a BIGINT. */
    skua_exprs args;
    const skua_expr *filter; /* of an aggregate, or NULL. Arguments that can fail are already guarded by it */
    bool distinct;           /* of an aggregate */
    bool ignores_nulls;      /* LAG, LEAD and the three _VALUE functions */
    skua_window_frame frame; /* always filled in */
} skua_window_call;

/* Gives each input row once, in no order, with a new column for each call. */
typedef struct skua_plan_window {
    skua_column_ids partition;
    skua_sort_keys keys;
    SKUA_LIST(skua_window_call) calls;
    /* 0, or rows whose rank() is above it may be left out. All calls are then ROW_NUMBER, RANK or DENSE_RANK, and a
     * filter above drops the rows whose value of one ROW_NUMBER or RANK call is above it. */
    uint64_t kept_ranks;
} skua_plan_window;

/* Gives the rows of input 0, and then runs input 1 on the rows last given until it gives none. */
typedef struct skua_plan_recursion {
    uint32_t id;                 /* unique in the program, and below its `recursion_count` */
    skua_column_ids branches[2]; /* for each input, its columns in the order of `output` */
    bool distinct;               /* UNION: a row that was given before is dropped */
} skua_plan_recursion;

/* A leaf under input 1 of that recursion (maybe inside a shared plan that only input 1 reads): the rows last given.
 * A recursion may have several, or none. */
typedef struct skua_plan_recursion_scan {
    uint32_t id;
    skua_positions sources; /* for each output column, a position in the recursion's `output` */
} skua_plan_recursion_scan;

/* `output` lists the columns that the node gives, in order.
 * VALUES, SHARED_SCAN, PROJECT, EXPAND, UNION_ALL, RECURSION and RECURSION_SCAN define one column for each position of
 * `output`. The others may give any subset, in any order, of the columns that they read or make. */
struct skua_plan {
    skua_plan_kind kind;
    SKUA_LIST(skua_plan *) inputs;
    skua_column_ids output;
    double estimated_rows; /* negative until estimated */
    uint32_t number;       /* its place in a profile; see `skua_program_number` */
    union {
        skua_plan_scan scan;
        skua_plan_shared_scan shared_scan;
        skua_exprs conditions; /* FILTER: all must be true; one that can fail sees only rows that passed those before */
        skua_exprs exprs;      /* PROJECT. A column passes through as itself, under its own id */
        skua_expr_rows rows;   /* VALUES: its rows, maybe none. EXPAND: each input row gives one row for each */
        skua_plan_unnest unnest;
        skua_plan_aggregate aggregate;
        skua_plan_join join;
        skua_plan_order order;
        skua_plan_window window;
        skua_plan_recursion recursion;
        skua_plan_recursion_scan recursion_scan;
        SKUA_LIST(skua_column_ids) branches; /* UNION_ALL: for each input, its columns in the order of `output` */
    };
};

typedef struct skua_column {
    const char *name; /* for EXPLAIN */
    skua_type type;   /* never SKUA_UNKNOWN */
} skua_column;

/* A whole query: a tree of nodes whose shared scans lead to further trees. */
typedef struct skua_program {
    skua_arena *arena;
    skua_plan *root;
    skua_column_ids result; /* columns of the root's output; one may repeat */
    SKUA_LIST(const char *) result_names;
    SKUA_LIST(skua_column) columns; /* by id */
    uint32_t runtime_filter_count;
    uint32_t recursion_count;
} skua_program;

skua_column_id skua_program_add_column(skua_program *program, const char *name, skua_type type);
const skua_expr *skua_program_column(const skua_program *program, skua_column_id column);

typedef SKUA_LIST(skua_shared_plan *) skua_shared_plans;
/* Every shared plan that the root reaches, each after those that it reads. */
skua_shared_plans skua_program_shared_plans(skua_arena *arena, const skua_program *program);
/* The same for any node. */
skua_shared_plans skua_plan_shared_plans(skua_arena *arena, const skua_plan *node);
/* Whether the node's tree, or a shared plan that it reaches, has a scan of that recursion. */
bool skua_plan_reads_recursion(skua_arena *arena, const skua_plan *node, uint32_t id);
/* Whether the tree has a volatile expression, outside shared plans. */
bool skua_plan_is_volatile(const skua_plan *node);
/* Numbers the nodes of the root and of the shared plans from 0, and returns how many there are. */
uint32_t skua_program_number(skua_program *program);

/* A zeroed node over the inputs that are not NULL. A scan starts without a row limit. */
skua_plan *skua_plan_new(skua_arena *arena, skua_plan_kind kind, skua_plan *first, skua_plan *second);
/* Sets `output` to every column that the node can give, unless it is of a kind that defines them by position. */
void skua_plan_give_all(skua_arena *arena, skua_plan *node);

/* Calls `visit` with the address of each expression of this one node. */
typedef void skua_expr_visitor(void *context, const skua_expr **expr);
void skua_plan_visit_exprs(skua_plan *node, skua_expr_visitor *visit, void *context);
/* A visitor that sets the bool at `found`. */
void skua_note_volatile(void *found, const skua_expr **expr);

bool skua_join_gives_left(skua_join_kind kind);
bool skua_join_gives_right(skua_join_kind kind);
