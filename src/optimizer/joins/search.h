/* optimizer/joins/search.h: finds the cheapest order for a graph's relations.
 * It prices every pair of connected sets that are neighbours (DPccp: Moerkotte and Neumann, 2006). Where there are too
 * many of those, it joins the pair with the smallest result again and again. */
#pragma once

#include "optimizer/joins/tree.h"

/* The tree lives in `scratch`. */
const skua_join_tree *skua_best_join_tree(skua_arena *scratch, const skua_join_graph *graph);
