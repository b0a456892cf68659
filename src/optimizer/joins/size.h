/* optimizer/joins/size.h: guesses the rows and the width of the join of any set of a graph's relations.
 * The guess depends on the set alone, so that two orders of the same relations are compared on equal terms. */
#pragma once

#include "optimizer/joins/graph.h"

typedef struct skua_join_sizes skua_join_sizes;

skua_join_sizes *skua_join_sizes_of(skua_arena *arena, const skua_join_graph *graph);

double skua_joined_rows(const skua_join_sizes *sizes, skua_relation_set set);
/* Of the columns that are still needed once the set is joined. */
double skua_joined_row_bytes(const skua_join_sizes *sizes, skua_relation_set set);
