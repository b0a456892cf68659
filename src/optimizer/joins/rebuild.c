#include "optimizer/joins/tree.h"
#include "optimizer/nodes.h"

/* An attached relation's own predicates wait for its join. */
static bool has_tested(const skua_join_tree *tree, const skua_predicate *predicate) {
    return tree->probe && skua_relations_within(predicate->relations, tree->relations);
}

static skua_exprs new_conditions(const skua_join_graph *graph, const skua_join_tree *tree) {
    skua_arena *arena = graph->rw->arena;
    skua_exprs conditions = {0};
    SKUA_EACH(class, graph->classes) {
        const skua_key_member *probed = skua_member_within(class, tree->probe->relations);
        const skua_key_member *built = skua_member_within(class, tree->build->relations);
        if (class->kind == SKUA_CLASS_OF_COLUMNS && probed && built)
            SKUA_PUSH(arena, &conditions, skua_expr_compare(arena, SKUA_EQ, probed->expr, built->expr));
    }
    SKUA_EACH(predicate, graph->predicates)
        if (has_tested(tree, predicate) && !has_tested(tree->probe, predicate) && !has_tested(tree->build, predicate))
            SKUA_PUSH(arena, &conditions, predicate->condition);
    return conditions;
}

static skua_plan *attach(skua_rewriter *rw, skua_plan *join, skua_plan *left, bool left_is_built,
                         skua_exprs conditions) {
    *skua_input_slot(join, 0) = left;
    join->estimated_rows = left->estimated_rows * skua_join_growth(rw, join, 0);
    if (left_is_built)
        skua_flip_join(join);
    skua_plan_give_all(rw->arena, join);
    skua_estimate_node(rw->estimator, join);
    skua_plan *filtered = skua_new_filter(rw, join, conditions);
    skua_estimate_node(rw->estimator, filtered);
    return filtered;
}

skua_plan *skua_join_tree_plan(const skua_join_graph *graph, const skua_join_tree *tree) {
    skua_rewriter *rw = graph->rw;
    if (!tree->probe)
        return graph->relations.items[skua_first_relation(tree->relations)].plan;
    skua_plan *probe = skua_join_tree_plan(graph, tree->probe);
    skua_plan *build = skua_join_tree_plan(graph, tree->build);
    skua_exprs conditions = new_conditions(graph, tree);
    skua_plan *join = skua_attaching_join(graph, tree->build->relations);
    if (join)
        return attach(rw, join, probe, false, conditions);
    join = skua_attaching_join(graph, tree->probe->relations);
    if (join)
        return attach(rw, join, build, true, conditions);
    join = skua_new_join(rw, SKUA_JOIN_INNER, probe, build, conditions);
    join->estimated_rows = tree->rows;
    skua_estimate_node(rw->estimator, join);
    return join;
}
