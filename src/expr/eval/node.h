/* expr/eval/node.h: the inside of an evaluator: expressions as a graph of nodes, run in frames.
 * A frame is the set of rows that an expression may see. A guard (CASE, AND, COALESCE) opens a narrower frame, in
 * which every vector is dense again: so no kernel takes a selection, and a guarded row raises no error. */
#pragma once

#include "expr/evaluator.h"
#include "kernel/mask.h"

enum { SKUA_EVAL_NO_COLUMN = -1, SKUA_EVAL_MANY_COLUMNS = -2 };

typedef struct skua_eval_node {
    const skua_expr *expr;
    struct skua_eval_node **args;
    int32_t sole_column; /* the batch's one column that the subtree depends on */
    void *state;
    struct skua_entry_memo *memo; /* where the largest expression on one column ends */

    /* The latest result, for other uses in the same frame or one inside it. */
    uint64_t frame_serial;
    skua_vector result;
    skua_vector flat_result; /* `values` is NULL until asked for */
} skua_eval_node;

struct skua_evaluator {
    SKUA_LIST(skua_eval_node *) roots;
    SKUA_LIST(skua_eval_node *) conditions; /* the roots as a filter runs them */
    uint32_t column_count;
    uint64_t last_frame_serial;
};

typedef struct skua_frame {
    skua_ctx *cx;
    skua_arena *scratch;
    skua_evaluator *evaluator;
    const skua_vector *columns;
    uint64_t serial;
    skua_selection rows; /* of the batch */
    const struct skua_frame *parent;
    const uint32_t *parent_rows;
} skua_frame;

skua_frame skua_frame_open(skua_ctx *cx, skua_arena *scratch, skua_evaluator *evaluator, const skua_batch *batch);
/* The frame of some of `frame`'s rows, at least one; `frame` itself for all of them. */
const skua_frame *skua_frame_narrow(const skua_frame *frame, skua_selection selection);

SKUA_MUST skua_status skua_eval(const skua_frame *frame, skua_eval_node *node, skua_vector *out);
/* Flat or constant. */
SKUA_MUST skua_status skua_eval_plain(const skua_frame *frame, skua_eval_node *node, skua_vector *out);
/* The node's own step, without looking for a remembered result. */
SKUA_MUST skua_status skua_eval_step(const skua_frame *frame, skua_eval_node *node, skua_vector *out);

/* A fresh mask of the rows where a boolean vector is `wanted`, and so not NULL. */
uint8_t *skua_eval_mask(const skua_frame *frame, const skua_vector *booleans, bool wanted);
/* A fresh mask of the rows that are NULL, or of those that are not. */
uint8_t *skua_eval_null_mask(const skua_frame *frame, const skua_vector *vector, bool wanted);
/* A boolean vector from masks of its true rows and, unless NULL, of its rows that are not NULL. */
skua_vector skua_eval_booleans(const skua_frame *frame, const uint8_t *values, const uint8_t *known);

/* predicates.c */
SKUA_MUST skua_status skua_eval_compare(const skua_frame *frame, skua_eval_node *node, skua_vector *out);
SKUA_MUST skua_status skua_eval_in(const skua_frame *frame, skua_eval_node *node, skua_vector *out);
/* A hash set of a long constant list; NULL where comparing item by item is better or necessary. */
void *skua_eval_prepare_in(skua_arena *arena, const skua_expr *expr);

/* guards.c */
SKUA_MUST skua_status skua_eval_junction(const skua_frame *frame, skua_eval_node *node, skua_vector *out);
SKUA_MUST skua_status skua_eval_case(const skua_frame *frame, skua_eval_node *node, skua_vector *out);
SKUA_MUST skua_status skua_eval_coalesce(const skua_frame *frame, skua_eval_node *node, skua_vector *out);

/* entries.c */
struct skua_entry_memo *skua_entry_memo_new(skua_arena *arena);
/* False if the node's column is no dictionary, or one not worth evaluating whole. */
bool skua_eval_by_entry(const skua_frame *frame, skua_eval_node *node, skua_vector *out);
