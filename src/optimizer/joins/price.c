#include <math.h>

#include "optimizer/cost/model.h"
#include "optimizer/joins/tree.h"
#include "optimizer/nodes.h"
#include "optimizer/properties.h"

skua_join_tree *skua_join_tree_new(skua_arena *arena, const skua_join_graph *graph, const skua_join_sizes *sizes,
                                   skua_relation_set relations) {
    skua_join_tree *tree = SKUA_NEW(arena, skua_join_tree);
    *tree = (skua_join_tree){.relations = relations,
                             .rows = skua_joined_rows(sizes, relations),
                             .row_bytes = skua_joined_row_bytes(sizes, relations),
                             .cost = INFINITY,
                             .flows = SKUA_TAKE_ARRAY(arena, skua_relation_flow, graph->relations.count)};
    if (skua_is_one_relation(relations)) {
        uint32_t index = skua_first_relation(relations);
        tree->cost = skua_plan_cost(graph->rw->program, graph->relations.items[index].plan);
        tree->flows[index] = (skua_relation_flow){.thinnable_cost = tree->cost, .survivors = tree->rows};
    }
    return tree;
}

static bool can_attach(const skua_join_graph *graph, skua_relation_set attached, skua_relation_set to) {
    return !skua_attaching_join(graph, attached) ||
           (!skua_attaching_join(graph, to) &&
            skua_relations_within(graph->relations.items[skua_first_relation(attached)].needs, to));
}

bool skua_can_join(const skua_join_graph *graph, skua_relation_set a, skua_relation_set b) {
    return can_attach(graph, a, b) && can_attach(graph, b, a);
}

/* One class as a tree gives it. */
typedef struct key_side {
    double domain; /* infinite if the tree has no member */
    double distinct;
    double thinnable_cost;
} key_side;

static key_side side_of(const skua_key_class *class, const skua_join_tree *tree) {
    key_side side = {.domain = INFINITY, .distinct = INFINITY};
    SKUA_EACH(member, class->members) {
        if (!skua_relations_within(member->relations, tree->relations))
            continue;
        const skua_relation_flow *flow = &tree->flows[skua_first_relation(member->relations)];
        double rows = skua_is_one_relation(member->relations) ? flow->survivors : tree->rows;
        side.domain = SKUA_MIN(side.domain, member->spread.domain);
        side.distinct = SKUA_MIN(side.distinct, rows);
        side.distinct = SKUA_MIN(side.distinct, member->spread.present);
        if (member->takes_filters)
            side.thinnable_cost = SKUA_MAX(side.thinnable_cost, flow->thinnable_cost);
    }
    side.distinct = SKUA_MIN(side.distinct, side.domain);
    return side;
}

/* What the other side's keys would do as filters on one side. */
typedef struct thinning {
    double passing;
    double thinnable_cost;
} thinning;

typedef struct meeting {
    const skua_join_tree *sides[2];
    thinning filters[2];
    bool has_keys;
    double pairs; /* with equal keys */
} meeting;

static meeting meet(const skua_join_graph *graph, const skua_join_tree *a, const skua_join_tree *b) {
    meeting result = {.sides = {a, b}, .filters = {{.passing = 1}, {.passing = 1}}, .pairs = a->rows * b->rows};
    SKUA_EACH(class, graph->classes) {
        if (!(class->relations & a->relations) || !(class->relations & b->relations))
            continue;
        key_side keys[] = {side_of(class, a), side_of(class, b)};
        double domain = SKUA_MAX(keys[0].domain, keys[1].domain);
        if (isinf(domain))
            continue;
        result.has_keys = true;
        result.pairs /= SKUA_MAX(domain, 1);
        for (uint32_t side = 0; side < 2; side++) {
            thinning *filter = &result.filters[side];
            if (keys[side].thinnable_cost > 0 && keys[1 - side].distinct < domain) {
                filter->passing *= keys[1 - side].distinct / domain;
                filter->thinnable_cost = SKUA_MAX(filter->thinnable_cost, keys[side].thinnable_cost);
            }
        }
    }
    return result;
}

typedef struct price {
    double kept_share; /* of the probe side's thinnable cost */
    double thinnable_cost;
    double building;
    double probing;
    double emitting;
} price;

static void take_inputs(skua_join_tree *tree, const skua_join_tree *probe, const skua_join_tree *build, price parts) {
    tree->probe = probe;
    tree->build = build;
    /* Fewer built rows make the filter stricter, and so thin the probe side too. */
    double passed_on = parts.thinnable_cost > 0 ? parts.thinnable_cost * parts.kept_share + parts.probing : 0;
    for (skua_relation_set rest = tree->relations; rest; rest &= rest - 1) {
        uint32_t index = skua_first_relation(rest);
        bool probes = probe->relations & skua_only_relation(index);
        skua_relation_flow flow = (probes ? probe : build)->flows[index];
        if (probes)
            flow.thinnable_cost +=
                parts.probing - SKUA_MIN(flow.thinnable_cost, parts.thinnable_cost) * (1 - parts.kept_share);
        else
            flow.thinnable_cost += parts.building + passed_on;
        flow.thinnable_cost = SKUA_MIN(flow.thinnable_cost + parts.emitting, tree->cost);
        flow.survivors = SKUA_MIN(flow.survivors, tree->rows);
        tree->flows[index] = flow;
    }
}

static void offer_one_way(skua_join_tree *tree, const meeting *met, uint32_t probing_side, skua_join_kind kind) {
    const skua_join_tree *probe = met->sides[probing_side];
    const skua_join_tree *build = met->sides[1 - probing_side];
    thinning filter = skua_join_preserves(kind, 0) ? (thinning){.passing = 1} : met->filters[probing_side];
    /* A join that only asks whether there is a match stops at the first. */
    bool visits_all_pairs = !met->has_keys || (skua_join_gives_left(kind) && skua_join_gives_right(kind));
    double pairs = visits_all_pairs ? met->pairs : SKUA_MIN(met->pairs, probe->rows + build->rows);
    price parts = {
        .kept_share = skua_filtered_cost_share(filter.passing),
        .thinnable_cost = filter.thinnable_cost,
        .building = skua_build_cost(build->rows, build->row_bytes),
        .probing = skua_probe_cost(probe->rows * filter.passing, build->rows, build->row_bytes),
        .emitting = skua_emit_cost(SKUA_MAX(pairs, tree->rows), tree->row_bytes),
    };
    double cost = probe->cost - parts.thinnable_cost * (1 - parts.kept_share) + build->cost + parts.building +
                  parts.probing + parts.emitting;
    if (!tree->probe || cost < tree->cost) {
        tree->cost = cost;
        take_inputs(tree, probe, build, parts);
    }
}

void skua_offer_join(const skua_join_graph *graph, skua_join_tree *tree, const skua_join_tree *a,
                     const skua_join_tree *b) {
    meeting met = skua_attaching_join(graph, a->relations) ? meet(graph, b, a) : meet(graph, a, b);
    const skua_plan *attaching = skua_attaching_join(graph, met.sides[1]->relations);
    skua_join_kind kind = attaching ? attaching->join.kind : SKUA_JOIN_INNER;
    offer_one_way(tree, &met, 0, kind);
    if (kind != SKUA_JOIN_MARK)
        offer_one_way(tree, &met, 1, skua_flipped_kind(kind));
}
