/* optimizer/columns.h: sets of columns, which columns an expression uses, and putting expressions in their place. */
#pragma once

#include "plan/plan.h"

/* {0} is empty. */
typedef struct skua_column_set {
    uint64_t *words;
    uint32_t word_count;
} skua_column_set;

SKUA_INLINE bool skua_column_set_has(skua_column_set set, skua_column_id column) {
    return column / 64 < set.word_count && (set.words[column / 64] >> (column % 64) & 1);
}

void skua_column_set_add(skua_arena *arena, skua_column_set *set, skua_column_id column);
void skua_column_set_add_all(skua_arena *arena, skua_column_set *set, skua_column_ids columns);
void skua_column_set_add_used(skua_arena *arena, skua_column_set *set, const skua_expr *expr);
skua_column_set skua_output_set(skua_arena *arena, const skua_plan *node);

/* Whether `expr` uses no column outside the set, and whether it uses any in it. */
bool skua_expr_is_within(const skua_expr *expr, skua_column_set set);
bool skua_expr_touches(const skua_expr *expr, skua_column_set set);

/* `columns[i]` stands for `exprs[i]`. */
typedef struct skua_definitions {
    skua_column_ids columns;
    skua_exprs exprs;
} skua_definitions;

void skua_define(skua_arena *arena, skua_definitions *definitions, skua_column_id column, const skua_expr *expr);
skua_definitions skua_projected(const skua_plan *project);
/* NULL if the column is not among them. */
const skua_expr *skua_definition_of(skua_definitions definitions, skua_column_id column);

const skua_expr *skua_substitute(skua_arena *arena, const skua_expr *expr, skua_definitions definitions);
/* NULL if that would take in a volatile expression or make a very large one. */
const skua_expr *skua_try_substitute(skua_arena *arena, const skua_expr *expr, skua_definitions definitions);
/* In every expression of one node. The second changes nothing unless `skua_try_substitute` takes them all. */
void skua_substitute_in_node(skua_arena *arena, skua_plan *node, skua_definitions definitions);
bool skua_try_substitute_in_node(skua_arena *arena, skua_plan *node, skua_definitions definitions);
