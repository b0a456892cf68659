#include "exec/builder.h"

#include "exec/join/join.h"
#include "exec/operators.h"

skua_path skua_path_into(skua_sink *sink) {
    return (skua_path){.sink = sink, .last_feeder = &sink->last_feeder};
}

skua_path skua_path_through(skua_transform *transform, skua_sink *needs, const skua_path *rest) {
    return (skua_path){transform, needs, rest, rest->sink, rest->last_feeder};
}

static void run_after(skua_builder *b, skua_pipeline *pipeline, skua_pipeline *earlier) {
    if (!earlier)
        return;
    SKUA_PUSH(b->setup->arena, &earlier->dependents, pipeline);
    pipeline->waiting_for++;
}

/* A round may read what has finished: its sequel keeps that. */
void skua_pipeline_reads(skua_builder *b, skua_pipeline *pipeline, skua_sink *sink) {
    if (!sink || sink->is_finished)
        return;
    run_after(b, pipeline, sink->last_feeder);
    SKUA_PUSH(b->setup->arena, &pipeline->holdings, &sink->holding);
    sink->holding.readers++;
}

skua_pipeline *skua_add_pipeline(skua_builder *b, skua_source *source, skua_sink *needs, const skua_path *downstream) {
    skua_arena *arena = b->setup->arena;
    skua_pipeline *pipeline = SKUA_NEW(arena, skua_pipeline);
    pipeline->setup = b->setup;
    pipeline->source = source;
    pipeline->sink = downstream->sink;
    pipeline->arena = skua_arena_child(arena);
    skua_pipeline_reads(b, pipeline, needs);
    for (const skua_path *step = downstream; step->transform; step = step->rest) {
        SKUA_PUSH(arena, &pipeline->transforms, step->transform);
        skua_pipeline_reads(b, pipeline, step->needs);
    }
    run_after(b, pipeline, *downstream->last_feeder);
    *downstream->last_feeder = pipeline;
    SKUA_PUSH(arena, &b->pipelines, pipeline);
    return pipeline;
}

skua_pipeline *skua_add_sequel(skua_builder *b, skua_sequel *sequel, skua_sink *needs, const skua_path *downstream) {
    skua_pipeline *pipeline = skua_add_pipeline(b, NULL, needs, downstream);
    pipeline->sequel = sequel;
    return pipeline;
}

const skua_prebuilt *skua_prebuilt_find(skua_prebuilts list, const skua_plan *node) {
    SKUA_EACH(known, list) {
        if (known->node == node)
            return known;
    }
    return NULL;
}

skua_status skua_build_into(skua_ctx *cx, skua_builder *b, const skua_plan *node, skua_sink *sink) {
    skua_path direct = skua_path_into(sink);
    return skua_build(cx, b, node, &direct);
}

static skua_status build_scan(skua_ctx *cx, skua_builder *b, const skua_plan *node, const skua_path *downstream) {
    skua_source *source;
    SKUA_TRY(skua_scan_source_new(cx, b->setup, node, &source));
    skua_pipeline *pipeline = skua_add_pipeline(b, source, NULL, downstream);
    SKUA_EACH(target, node->scan.runtime_filters) {
        const skua_sink *publisher = b->filter_publishers[target->id];
        run_after(b, pipeline, publisher ? publisher->last_feeder : NULL);
    }
    return SKUA_OK;
}

skua_status skua_build_spool(skua_ctx *cx, skua_builder *b, const skua_plan *node, skua_sink **out) {
    const skua_prebuilt *known = skua_prebuilt_find(b->invariants, node);
    if (!known || !known->spool)
        known = skua_prebuilt_find(b->spools, node);
    *out = known ? known->spool : skua_spool_new(cx, b->setup, node->output);
    if (known)
        return SKUA_OK;
    SKUA_PUSH(b->setup->arena, &b->spools, {.node = node, .spool = *out});
    return skua_build_into(cx, b, node, *out);
}

static void read_spool(skua_builder *b, skua_sink *spool, skua_positions columns, const skua_plan *node,
                       const skua_path *downstream) {
    skua_add_pipeline(b, skua_spool_reader_new(b->setup, spool, columns, node), spool, downstream);
}

static skua_status build_shared_scan(skua_ctx *cx, skua_builder *b, const skua_plan *node,
                                     const skua_path *downstream) {
    const skua_plan *shared = node->shared_scan.shared->plan;
    skua_sink *spool;
    SKUA_TRY(skua_build_spool(cx, b, shared, &spool));
    read_spool(b, spool, skua_setup_positions(b->setup, shared->output, node->shared_scan.sources), node, downstream);
    return SKUA_OK;
}

static skua_status build_recursion_scan(skua_ctx *cx, skua_builder *b, const skua_plan *node,
                                        const skua_path *downstream) {
    const skua_working_table *table = b->working_tables;
    while (table && table->id != node->recursion_scan.id)
        table = table->outer;
    if (!table)
        return skua_fail(cx, SKUA_INTERNAL_ERROR, "a recursion is read outside itself");
    read_spool(b, table->spool, node->recursion_scan.sources, node, downstream);
    return SKUA_OK;
}

static skua_status build_probe(skua_ctx *cx, skua_builder *b, skua_join *join, const skua_plan *input,
                               const skua_path *downstream) {
    skua_path probing = skua_path_through(&join->probe, &join->build, downstream);
    SKUA_TRY(skua_build(cx, b, input, &probing));
    /* It feeds the same sink as the probe, and so runs after it. */
    skua_add_sequel(b, skua_join_sequel_new(b->setup->arena, join), &join->build, downstream);
    return SKUA_OK;
}

static skua_status build_join(skua_ctx *cx, skua_builder *b, const skua_plan *node, const skua_path *downstream) {
    skua_join_spec spec;
    SKUA_TRY(skua_join_spec_of(cx, b->setup, node, &spec));
    spec.publishes_filters = b->filter_publishers != NULL;
    spec.may_swap_sides = true;
    skua_join *join = skua_join_new(cx, b->setup, &spec);
    skua_path *building = SKUA_NEW(b->setup->arena, skua_path);
    *building = skua_path_into(&join->build);
    SKUA_EACH(source, node->join.runtime_filters) {
        if (!source->operand || !spec.publishes_filters)
            continue;
        skua_transform *gatherer;
        SKUA_TRY(skua_extremes_gatherer_new(cx, b->setup, node, source, &gatherer));
        *building = skua_path_through(gatherer, NULL, skua_arena_copy(b->setup->arena, building, sizeof *building));
    }
    SKUA_TRY(skua_build(cx, b, node->inputs.items[1], building));
    for (uint32_t index = 0; b->filter_publishers && index < node->join.runtime_filters.count; index++)
        b->filter_publishers[node->join.runtime_filters.items[index].id] = &join->build;
    return build_probe(cx, b, join, node->inputs.items[0], downstream);
}

static skua_status build_union(skua_ctx *cx, skua_builder *b, const skua_plan *node, const skua_path *downstream) {
    for (uint32_t branch = 0; branch < node->inputs.count; branch++) {
        skua_path reordered = skua_path_through(skua_branch_new(b->setup, node, branch), NULL, downstream);
        SKUA_TRY(skua_build(cx, b, node->inputs.items[branch], &reordered));
    }
    return SKUA_OK;
}

typedef skua_status transform_maker(skua_ctx *cx, const skua_setup *setup, const skua_plan *node, skua_transform **out);

static skua_status build_transform(skua_ctx *cx, skua_builder *b, transform_maker *make, const skua_plan *node,
                                   const skua_path *downstream) {
    skua_transform *transform;
    SKUA_TRY(make(cx, b->setup, node, &transform));
    skua_path longer = skua_path_through(transform, NULL, downstream);
    return skua_build(cx, b, node->inputs.items[0], &longer);
}

typedef skua_status breaker_maker(skua_ctx *cx, const skua_setup *setup, const skua_plan *node, skua_breaker *out);

static skua_status build_breaker(skua_ctx *cx, skua_builder *b, breaker_maker *make, const skua_plan *node,
                                 const skua_path *downstream) {
    skua_breaker breaker;
    SKUA_TRY(make(cx, b->setup, node, &breaker));
    SKUA_TRY(skua_build_into(cx, b, node->inputs.items[0], breaker.sink));
    skua_add_pipeline(b, breaker.source, breaker.sink, downstream);
    return SKUA_OK;
}

skua_status skua_build(skua_ctx *cx, skua_builder *b, const skua_plan *node, const skua_path *downstream) {
    const skua_prebuilt *invariant = skua_prebuilt_find(b->invariants, node);
    if (invariant && invariant->join)
        return build_probe(cx, b, invariant->join, node->inputs.items[invariant->is_mirrored], downstream);
    if (invariant) {
        skua_source *reader = skua_spool_reader_new(b->setup, invariant->spool,
                                                    skua_setup_positions(b->setup, node->output, node->output), node);
        reader->is_uncounted = true;
        skua_add_pipeline(b, reader, NULL, downstream);
        return SKUA_OK;
    }
    switch (node->kind) {
    case SKUA_PLAN_SCAN: return build_scan(cx, b, node, downstream);
    case SKUA_PLAN_VALUES:
        skua_add_pipeline(b, skua_values_source_new(b->setup, node), NULL, downstream);
        return SKUA_OK;
    case SKUA_PLAN_SHARED_SCAN: return build_shared_scan(cx, b, node, downstream);
    case SKUA_PLAN_FILTER:
    case SKUA_PLAN_BARRIER: return build_transform(cx, b, skua_filter_new, node, downstream);
    case SKUA_PLAN_PROJECT:
    case SKUA_PLAN_EXPAND: return build_transform(cx, b, skua_projection_new, node, downstream);
    case SKUA_PLAN_UNNEST: return build_transform(cx, b, skua_unnest_new, node, downstream);
    case SKUA_PLAN_LIMIT: return build_transform(cx, b, skua_limit_new, node, downstream);
    case SKUA_PLAN_AGGREGATE: return build_breaker(cx, b, skua_aggregation_new, node, downstream);
    case SKUA_PLAN_SORT:
    case SKUA_PLAN_TOP_N: return build_breaker(cx, b, skua_sort_new, node, downstream);
    case SKUA_PLAN_WINDOW: return build_breaker(cx, b, skua_windowing_new, node, downstream);
    case SKUA_PLAN_JOIN: return build_join(cx, b, node, downstream);
    case SKUA_PLAN_UNION_ALL: return build_union(cx, b, node, downstream);
    case SKUA_PLAN_RECURSION: return skua_build_recursion(cx, b, node, downstream);
    case SKUA_PLAN_RECURSION_SCAN: return build_recursion_scan(cx, b, node, downstream);
    }
    return skua_fail(cx, SKUA_INTERNAL_ERROR, "a plan node of an unknown kind");
}

skua_status skua_pipelines_build(skua_ctx *cx, const skua_setup *setup, skua_sink *result, skua_pipelines *out) {
    skua_builder b = {.setup = setup,
                      .filter_publishers =
                          SKUA_NEW_ARRAY(setup->arena, skua_sink *, setup->program->runtime_filter_count)};
    SKUA_TRY(skua_build_into(cx, &b, setup->program->root, result));
    *out = b.pipelines;
    return SKUA_OK;
}

skua_status skua_pipelines_build_round(skua_ctx *cx, const skua_pipeline *owner, skua_pipelines *out) {
    skua_setup *setup = skua_arena_copy(owner->arena, owner->setup, sizeof *setup);
    setup->arena = owner->arena;
    skua_pipeline *last_feeder = NULL;
    skua_path *steps = SKUA_TAKE_ARRAY(setup->arena, skua_path, owner->transforms.count + 1);
    steps[owner->transforms.count] = (skua_path){.sink = owner->sink, .last_feeder = &last_feeder};
    for (uint32_t index = owner->transforms.count; index-- > 0;)
        steps[index] = skua_path_through(owner->transforms.items[index], NULL, &steps[index + 1]);
    skua_builder b = {.setup = setup};
    SKUA_TRY(owner->sequel->build_round(cx, owner->sequel, &b, steps));
    *out = b.pipelines;
    return SKUA_OK;
}
