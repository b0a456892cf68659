/* sql/ast.h: the syntax tree of a query, as written and not yet resolved.
 * It lives in the arena given to the parser and does not point into the text. The binder never changes it, so one tree
 * can be bound many times. Names are unquoted and keep their case. */
#pragma once

#include "base/error.h"
#include "plan/plan.h"

typedef struct skua_ast_expr skua_ast_expr;
typedef struct skua_ast_query skua_ast_query;

typedef struct skua_name {
    const char *text; /* NULL where an optional name is absent */
    skua_span span;
} skua_name;
typedef SKUA_LIST(skua_name) skua_names;

/* One to three names joined by dots. */
typedef struct skua_qualified_name {
    skua_names parts;
    skua_span span;
} skua_qualified_name;
typedef SKUA_LIST(skua_qualified_name) skua_qualified_names;

/* Expressions */

typedef enum {
    SKUA_AST_LITERAL,
    SKUA_AST_PARAMETER,
    SKUA_AST_COLUMN,
    SKUA_AST_STAR, /* `path` holds the qualifier, if there is one */
    SKUA_AST_ROW,
    SKUA_AST_FIELD,
    SKUA_AST_SUBSCRIPT, /* the value and its subscript, or the two ends of a slice */
    SKUA_AST_OPERATOR,
    SKUA_AST_CALL,
    SKUA_AST_LAMBDA, /* `path` holds the parameters, and `args` the body */
    SKUA_AST_CAST,
    SKUA_AST_COMPARE,
    SKUA_AST_AND,
    SKUA_AST_OR,
    SKUA_AST_NOT,
    SKUA_AST_IS_NULL,
    SKUA_AST_IS_NOT_NULL,
    SKUA_AST_IS_TRUTH, /* the value, then the TRUE, FALSE or NULL that it must be */
    SKUA_AST_BETWEEN,  /* value, low, high */
    SKUA_AST_BETWEEN_SYMMETRIC,
    SKUA_AST_IN_LIST,     /* value, items... */
    SKUA_AST_CASE,        /* condition, result, ..., else */
    SKUA_AST_SIMPLE_CASE, /* value, candidate, result, ..., else */
    SKUA_AST_ANY_ITEM,    /* args[0] `op` ANY (args[1]) */
    SKUA_AST_LIKE_ANY, /* value, then patterns, an array or a subquery. `call` has the operator; `op` is NE for NOT */
    SKUA_AST_SUBQUERY,
    SKUA_AST_ARRAY_QUERY,
    SKUA_AST_EXISTS,
    /* args[0] `op` ANY (query). The parser writes IN and ALL with it. A LIKE_ANY as args[1] gives the test instead. */
    SKUA_AST_ANY
} skua_ast_kind;

typedef SKUA_LIST(const skua_ast_expr *) skua_ast_exprs;

typedef struct skua_ast_type {
    skua_type type;
    bool bare_numeric;      /* NUMERIC without a precision, which keeps an exact value as it is */
    bool is_try;            /* TRY_CAST */
    uint8_t dropped_digits; /* of the six of a second, by TIMESTAMP(p) and its like */
    uint32_t max_length;    /* of VARCHAR(n); 0 for none */
    const char *label;      /* names a result column that has no better name */
} skua_ast_type;

typedef struct skua_ast_sort_item {
    const skua_ast_expr *expr;
    bool descending;
    bool nulls_first;
} skua_ast_sort_item;
typedef SKUA_LIST(skua_ast_sort_item) skua_ast_sort_items;

typedef struct skua_ast_frame_edge {
    skua_frame_edge_kind kind;
    const skua_ast_expr *offset;
} skua_ast_frame_edge;

typedef struct skua_ast_frame {
    skua_frame_unit unit;
    skua_ast_frame_edge start;
    skua_ast_frame_edge end;
    skua_frame_exclusion exclusion;
} skua_ast_frame;

typedef struct skua_ast_window {
    skua_span span;
    skua_name name;    /* in a WINDOW clause */
    skua_name base;    /* the window that it extends */
    bool is_only_name; /* OVER w, which takes w's frame too */
    skua_ast_exprs partition;
    skua_ast_sort_items order_by;
    const skua_ast_frame *frame; /* NULL for the default */
} skua_ast_window;
typedef SKUA_LIST(const skua_ast_window *) skua_ast_windows;

typedef enum { SKUA_AST_NULLS_UNSAID, SKUA_AST_RESPECT_NULLS, SKUA_AST_IGNORE_NULLS } skua_ast_null_treatment;

typedef struct skua_ast_call {
    const char *name;
    const char *label; /* names the result column */
    bool star;         /* count(*) */
    bool distinct;
    bool gives_array;  /* a generate_series that is the argument of a function on arrays */
    bool within_group; /* that is where `order_by` stands */
    skua_ast_sort_items order_by;
    const skua_ast_expr *filter;
    skua_ast_null_treatment nulls;
    const skua_ast_window *over;
    skua_names argument_names; /* of the last so many arguments, given as `name => value` */
} skua_ast_call;

struct skua_ast_expr {
    skua_ast_kind kind;
    skua_compare_op op;
    skua_span span;
    const char *text; /* only of a subquery as it was written: what the span covers */
    skua_ast_exprs args;
    union {
        const skua_value *literal;
        uint32_t parameter; /* from 0 */
        skua_names path;
        skua_name field;
        skua_ast_call call; /* CALL and OPERATOR */
        skua_ast_type cast;
        const skua_ast_query *query;
    };
};

/* FROM */

typedef enum {
    SKUA_AST_TABLE,
    SKUA_AST_TABLE_FUNCTION,
    SKUA_AST_UNNEST,
    SKUA_AST_DERIVED,
    SKUA_AST_JOIN
} skua_ast_source_kind;

typedef enum {
    SKUA_AST_INNER_JOIN, /* also CROSS JOIN and the comma */
    SKUA_AST_LEFT_JOIN,
    SKUA_AST_RIGHT_JOIN,
    SKUA_AST_FULL_JOIN,
    SKUA_AST_SEMI_JOIN,
    SKUA_AST_ANTI_JOIN
} skua_ast_join_kind;

typedef struct skua_ast_argument {
    skua_name name; /* of `name => value` */
    const skua_ast_expr *value;
} skua_ast_argument;

typedef struct skua_ast_source {
    skua_ast_source_kind kind;
    skua_span span;
    skua_name alias;
    skua_names column_aliases;

    skua_qualified_name name;               /* TABLE, TABLE_FUNCTION and UNNEST */
    SKUA_LIST(skua_ast_argument) arguments; /* AS OF is one of them, for a TABLE too */
    bool with_ordinality;
    const char *item_name; /* of an UNNEST that stands for a function with a named column */

    const skua_ast_query *query; /* DERIVED */
    bool lateral;

    skua_ast_join_kind join;
    bool marks_right; /* for MERGE: a last, hidden column tells a right row of NULLs from none */
    const struct skua_ast_source *left;
    const struct skua_ast_source *right;
    const skua_ast_expr *condition;
    skua_names using_columns;
    bool natural;
} skua_ast_source;
typedef SKUA_LIST(const skua_ast_source *) skua_ast_sources;

/* Queries */

typedef struct skua_ast_renaming {
    skua_qualified_name column;
    skua_name name;
} skua_ast_renaming;

typedef struct skua_ast_select_item {
    const skua_ast_expr *expr;
    skua_name alias;
    SKUA_LIST(skua_qualified_name) excluded; /* of a star, as are the next two */
    SKUA_LIST(struct skua_ast_select_item) replacements;
    SKUA_LIST(skua_ast_renaming) renamings;
} skua_ast_select_item;

typedef SKUA_LIST(skua_positions) skua_grouping_sets;

typedef struct skua_ast_select {
    bool distinct;
    skua_ast_exprs distinct_on;
    SKUA_LIST(skua_ast_select_item) items;
    const skua_ast_source *from;
    const skua_ast_expr *where;
    bool grouped; /* it has a GROUP BY, maybe the empty `GROUP BY ()` */
    skua_ast_exprs group_by;
    bool groups_by_all;
    skua_grouping_sets sets; /* as positions in `group_by`; none if there is only the set of them all */
    bool distinct_sets;
    const skua_ast_expr *having;
    skua_ast_windows windows;
    const skua_ast_expr *qualify;
} skua_ast_select;

typedef struct skua_ast_cte {
    skua_name name;
    skua_names columns;
    const skua_ast_query *query;
    bool materialized;
} skua_ast_cte;

typedef enum {
    SKUA_AST_SELECT,
    SKUA_AST_VALUES,
    SKUA_AST_UNION_ALL,
    SKUA_AST_UNION,
    SKUA_AST_INTERSECT,
    SKUA_AST_INTERSECT_ALL,
    SKUA_AST_EXCEPT, /* the first branch less all the others */
    SKUA_AST_EXCEPT_ALL,
    SKUA_AST_NESTED /* one branch, in parentheses because it has clauses of its own */
} skua_ast_query_kind;

struct skua_ast_query {
    skua_ast_query_kind kind;
    skua_span span;
    bool recursive; /* WITH RECURSIVE: each CTE sees all the others, and itself */
    SKUA_LIST(skua_ast_cte) ctes;
    skua_ast_select select;
    SKUA_LIST(skua_ast_exprs) rows;
    SKUA_LIST(const skua_ast_query *) branches;
    bool by_name;                 /* of a UNION */
    skua_ast_sort_items order_by; /* ORDER BY ALL is one item without an expression */
    const skua_ast_expr *limit;
    bool with_ties;
    const skua_ast_expr *offset;
    skua_ast_sources relations; /* only in the outermost: the first tables and table functions anywhere in it */
};
