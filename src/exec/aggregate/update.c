/* The first half of an aggregate: folds batches into one worker's states. */
#include "exec/aggregate/aggregation.h"

/* More rows than this in all the workers' tables are worth merging in parallel. */
enum { BATCHES_WORTH_PARTITIONS = 8 };

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_sink *sink, void **local) {
    const skua_aggregation *a = SKUA_CONTAINER(sink, skua_aggregation, sink);
    skua_arena *heap = skua_spill_heap(a->spill, arena);
    skua_aggregator *w = SKUA_NEW(arena, skua_aggregator);
    *w = (skua_aggregator){.aggregation = a, .table = skua_group_table_new(cx, arena, heap, a->layout)};
    *local = w;
    if (a->layout->key_count > 0) {
        w->finder = skua_group_finder_new(cx, arena, w->table, a->node->aggregate.keys.items);
    } else {
        SKUA_TRY(skua_row_pages_add(cx, &w->table->first_rows, heap->budget, a->layout->row_size, &w->only_row));
        memset(w->only_row, 0, a->layout->row_size);
    }
    return skua_evaluator_new(cx, arena, a->node->inputs.items[0]->output, a->inputs, &w->evaluator);
}

static uint8_t *const *row_of_each(skua_arena *scratch, const skua_found_groups *groups, uint32_t count) {
    if (groups->rows)
        return groups->rows;
    uint8_t **rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, count);
    for (const skua_cluster *cluster = groups->clusters; cluster < groups->clusters + groups->cluster_count; cluster++)
        for (uint32_t index = 0; index < cluster->members.count; index++)
            rows[skua_selection_row(cluster->members, index)] = cluster->row;
    return rows;
}

static skua_status update(skua_ctx *cx, const skua_aggregate_run *run, const skua_aggregate_call *call,
                          const skua_vector *args, const skua_found_groups *groups, uint32_t count) {
    const skua_aggregate_ops *ops = call->aggregate->ops;
    if (call->takes_states)
        return skua_aggregate_import(cx, run, args, row_of_each(run->scratch, groups, count), count);
    if (groups->rows)
        return ops->update(cx, run, args, groups->rows, count);
    for (const skua_cluster *cluster = groups->clusters; cluster < groups->clusters + groups->cluster_count; cluster++)
        SKUA_TRY(ops->update_one(cx, run, args, cluster->members, cluster->row));
    return SKUA_OK;
}

static skua_status consume(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in, bool *parked) {
    const skua_aggregator *w = local;
    const skua_aggregation *a = w->aggregation;
    skua_vector *inputs = SKUA_TAKE_ARRAY(scratch, skua_vector, a->inputs.count);
    skua_found_groups groups = {.clusters = {{w->only_row, skua_all_rows(in->count)}}, .cluster_count = 1};
    *parked = false;
    SKUA_TRY(skua_evaluate(cx, scratch, w->evaluator, in, inputs));
    if (w->finder)
        SKUA_TRY(skua_group_finder_find(cx, scratch, w->finder, inputs, in->count, &groups));
    SKUA_EACH(slot, a->slots) {
        skua_aggregate_run run = skua_slot_run(slot, scratch, w->table->heap);
        SKUA_TRY(update(cx, &run, slot->call, inputs + slot->first_arg, &groups, in->count));
    }
    if (!w->finder || !skua_spill_is_due(cx, a->spill, w->table->heap->budget->used_bytes, 0))
        return SKUA_OK;
    skua_group_finder_forget(w->finder);
    return skua_group_table_spill(cx, w->table, a->spill);
}

static skua_status begin_phase(skua_ctx *cx, skua_sink *sink, uint32_t phase, size_t *item_count) {
    skua_aggregation *a = SKUA_CONTAINER(sink, skua_aggregation, sink);
    *item_count = SKUA_SINK_FINISHED;
    if (phase > 0 || a->layout->key_count == 0)
        return SKUA_OK;
    skua_node_profile *profile = skua_setup_profile(a->setup, a->node);
    size_t row_count = 0;
    a->is_partitioned = skua_spill_has_files(a->spill);
    SKUA_EACH(local, sink->locals) {
        const skua_aggregator *w = *local;
        row_count += w->table->row_count;
        a->is_partitioned |= w->table->has_overflowed;
        if (profile && (!profile->method || w->table->row_count > 0))
            profile->method = skua_group_finder_method(w->finder);
        skua_group_finder_close(w->finder);
    }
    a->is_partitioned |= sink->locals.count > 1 && row_count > BATCHES_WORTH_PARTITIONS * (size_t)skua_batch_rows(cx);
    if (a->is_partitioned)
        *item_count = sink->locals.count;
    return SKUA_OK;
}

static skua_status partition_one_table(skua_ctx *cx, skua_arena *scratch, skua_sink *sink, uint32_t phase,
                                       size_t item) {
    (void)scratch;
    (void)phase;
    const skua_aggregator *w = sink->locals.items[item];
    SKUA_TRY(skua_group_table_partition(cx, w->table));
    /* Each partition has opened a page. */
    bool is_due = skua_spill_is_due(cx, w->aggregation->spill, w->table->heap->budget->used_bytes, 0);
    return is_due ? skua_group_table_spill(cx, w->table, w->aggregation->spill) : SKUA_OK;
}

const skua_sink_ops skua_aggregation_sink_ops = {
    .start = start, .consume = consume, .begin_phase = begin_phase, .work_on_item = partition_one_table};
