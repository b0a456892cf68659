/* plan/print_labels.h: names for columns that a reader can tell apart.
 * A column keeps its own name while that is unique in its tree. Otherwise it takes its table's name before it, and if
 * that is not enough, a number after it. A mere copy of a column shares that column's label. */
#pragma once

#include "expr/print.h"
#include "plan/plan.h"

/* Replaces, in `labels`, the label of each column that the tree defines. It has an entry for every column. */
void skua_plan_label_columns(skua_arena *arena, const skua_program *program, const skua_plan *tree,
                             skua_column_labels labels);

/* The name as `skua_name_print` writes it. */
const char *skua_name_label(skua_arena *arena, const char *name);
