/* optimizer/nodes.h: the small constructions that passes share. Each new node gives every column that it can. */
#pragma once

#include "optimizer/columns.h"
#include "optimizer/pass.h"

SKUA_INLINE skua_plan **skua_input_slot(const skua_plan *node, uint32_t index) {
    return &node->inputs.items[index];
}

SKUA_INLINE skua_plan *skua_input(const skua_plan *node, uint32_t index) {
    return node->inputs.items[index];
}

/* A new column with the name and type of `original`. */
skua_column_id skua_twin_column(skua_rewriter *rw, skua_column_id original);
/* A new column for the values of `expr`, named after it if it is a column. */
skua_column_id skua_column_for(skua_rewriter *rw, const skua_expr *expr, const char *name);
const skua_expr *skua_column_expr(const skua_rewriter *rw, skua_column_id column);

void skua_append_exprs(skua_arena *arena, skua_exprs *list, skua_exprs more);
skua_exprs skua_one_expr(skua_arena *arena, const skua_expr *expr);
bool skua_exprs_contain(skua_exprs list, const skua_expr *expr);

/* `input` itself if there are no conditions. */
skua_plan *skua_new_filter(skua_rewriter *rw, skua_plan *input, skua_exprs conditions);
skua_plan *skua_new_join(skua_rewriter *rw, skua_join_kind kind, skua_plan *left, skua_plan *right,
                         skua_exprs conditions);
/* No rows, under the column ids of `replaced`. */
skua_plan *skua_new_empty(skua_rewriter *rw, const skua_plan *replaced);
/* A projection of all the input's columns and those of `added` that are not among them. */
skua_plan *skua_new_extension(skua_rewriter *rw, skua_plan *input, skua_definitions added);
/* Makes a projection pass on a column of its input, unless it does. */
void skua_pass_through(skua_rewriter *rw, skua_plan *project, skua_column_id column);

/* Groups by `expr` too, unless it does, and returns the key's column. The caller renews `output`. */
skua_column_id skua_add_group_key(skua_rewriter *rw, skua_plan *aggregate, const skua_expr *expr);
/* Has `partial` gather the states of `*call`, and turns `*call` into the final form that merges them. */
void skua_split_call(skua_rewriter *rw, skua_plan *partial, skua_aggregate_call *call);

/* Exchanges the inputs of a join that has no keys yet; any kind but MARK and SINGLE. */
void skua_flip_join(skua_plan *join);
skua_join_kind skua_flipped_kind(skua_join_kind kind);
