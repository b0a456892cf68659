/* optimizer/joins/tree.h: one way to join a set of a graph's relations, and what it costs.
 * The cost counts runtime filters: a selective build side also makes the work beneath its probe side cheaper. */
#pragma once

#include "optimizer/joins/size.h"

/* What a tree does with the rows of one relation. */
typedef struct skua_relation_flow {
    double thinnable_cost; /* the part of the tree's cost that shrinks when a filter thins the relation */
    double survivors;      /* at most this many of its rows are in the result */
} skua_relation_flow;

typedef struct skua_join_tree {
    skua_relation_set relations;
    double rows;
    double row_bytes;
    double cost; /* infinite until it has inputs, unless it is one relation */
    const struct skua_join_tree *probe;
    const struct skua_join_tree *build;
    skua_relation_flow *flows; /* by relation */
} skua_join_tree;

skua_join_tree *skua_join_tree_new(skua_arena *arena, const skua_join_graph *graph, const skua_join_sizes *sizes,
                                   skua_relation_set relations);

bool skua_can_join(const skua_join_graph *graph, skua_relation_set a, skua_relation_set b);
/* Makes `tree` the join of two that can join, whichever way round is cheaper, unless it has cheaper inputs. */
void skua_offer_join(const skua_join_graph *graph, skua_join_tree *tree, const skua_join_tree *a,
                     const skua_join_tree *b);

/* The plan of a whole tree, with estimates. It reuses the region's nodes. */
skua_plan *skua_join_tree_plan(const skua_join_graph *graph, const skua_join_tree *tree);
