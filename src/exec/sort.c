/* SORT and TOP_N: each worker sorts what it took in, and one worker merges. */
#include "exec/sort.h"

#include "exec/operators.h"

typedef struct sort {
    skua_sink sink;
    skua_source source;
    skua_order order;      /* its layout starts with the node's output */
    skua_positions stored; /* in the input */
    skua_row_window window;
    skua_threshold *own_threshold; /* unless a scan has applied it, or there is none */
    skua_spill *spill;
    skua_merge *merge;
    uint64_t rows_merged;
} sort;

typedef struct sort_local {
    skua_sort_local sorting;
    const sort *sort;
} sort_local;

static skua_status start_sink(skua_ctx *cx, skua_arena *arena, skua_sink *sink, void **out) {
    sort_local *local = SKUA_NEW(arena, sort_local);
    local->sort = SKUA_CONTAINER(sink, sort, sink);
    local->sorting.sorter = skua_sorter_new(cx, arena, &local->sort->order, local->sort->spill);
    *out = local;
    return SKUA_OK;
}

static skua_status consume(skua_ctx *cx, skua_arena *scratch, void *object, const skua_batch *in, bool *parked) {
    const sort_local *local = object;
    const sort *s = local->sort;
    *parked = false;
    if (s->window.first == s->window.end)
        return SKUA_OK;
    skua_selection rows = skua_all_rows(in->count);
    if (s->own_threshold && s->own_threshold->state) {
        const skua_vector *first_key = &in->columns[s->stored.items[s->order.keys.items[0].column]];
        rows = skua_threshold_select(cx, scratch, s->own_threshold, first_key, in->count);
    }
    if (rows.count == 0)
        return SKUA_OK;
    skua_batch stored = {.columns = SKUA_TAKE_ARRAY(scratch, skua_vector, s->stored.count)};
    skua_batch_pick(scratch, in, s->stored, rows, &stored);
    return skua_sorter_add(cx, scratch, local->sorting.sorter, stored.columns, rows.count);
}

skua_status skua_sort_begin_phase(skua_ctx *cx, skua_sink *sink, uint32_t phase, size_t *item_count) {
    (void)cx;
    *item_count = phase == 0 ? sink->locals.count : SKUA_SINK_FINISHED;
    return SKUA_OK;
}

skua_status skua_sort_finish_local(skua_ctx *cx, skua_arena *scratch, skua_sink *sink, uint32_t phase, size_t item) {
    (void)phase;
    skua_sort_local *local = sink->locals.items[item];
    return skua_sorter_finish(cx, scratch, local->sorter, &local->runs);
}

skua_status skua_sort_merge(skua_ctx *cx, skua_arena *arena, const skua_sink *sink, const skua_order *order,
                            skua_spill *spill, skua_merge **out) {
    skua_sorted_runs runs = {0};
    SKUA_EACH(local, sink->locals) {
        SKUA_EACH(run, ((const skua_sort_local *)*local)->runs) {
            SKUA_PUSH(arena, &runs, *run);
        }
    }
    return skua_merge_open(cx, arena, order, spill, runs, skua_worker_allowance(cx, 1), out);
}

static skua_status start_source(skua_ctx *cx, skua_arena *arena, skua_source *source, void **local) {
    sort *s = SKUA_CONTAINER(source, sort, source);
    *local = s;
    return skua_sort_merge(cx, arena, &s->sink, &s->order, s->spill, &s->merge);
}

static skua_status next(skua_ctx *cx, skua_arena *scratch, void *local, skua_batch *out, skua_pull *pull) {
    sort *s = local;
    bool is_skipping = s->rows_merged < s->window.first;
    uint64_t wanted = (is_skipping ? s->window.first : s->window.end) - s->rows_merged;
    uint8_t **rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, SKUA_BATCH_ROWS);
    uint32_t count;
    SKUA_TRY(skua_merge_next(cx, s->merge, (uint32_t)SKUA_MIN(wanted, skua_batch_rows(cx)), rows, &count));
    s->rows_merged += count;
    *pull = count > 0 ? SKUA_PULL_READY : SKUA_PULL_DONE;
    out->count = is_skipping ? 0 : count;
    for (uint32_t column = 0; out->count > 0 && column < s->source.node->output.count; column++)
        out->columns[column] = skua_rows_read(scratch, &s->order.layout->columns[column], rows, count);
    return SKUA_OK;
}

static skua_threshold *follow_with_threshold(const skua_setup *setup, const skua_plan *node, skua_order *order) {
    skua_threshold *threshold = SKUA_NEW(setup->arena, skua_threshold);
    const skua_sort_key *first = &node->order.keys.items[0];
    *threshold = (skua_threshold){
        {first->descending, first->nulls_first}, node->order.keys.count > 1, skua_arena_child(setup->arena)};
    skua_threshold_follow(threshold, order);
    return threshold;
}

skua_status skua_sort_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *node, skua_breaker *out) {
    static const skua_sink_ops sink_ops = {.start = start_sink,
                                           .consume = consume,
                                           .begin_phase = skua_sort_begin_phase,
                                           .work_on_item = skua_sort_finish_local};
    static const skua_source_ops source_ops = {.start = start_source, .next = next};
    skua_arena *arena = setup->arena;
    sort *s = SKUA_NEW(arena, sort);
    s->sink = skua_sink_make(setup, &sink_ops, node);
    s->spill = skua_sink_spill(cx, setup, &s->sink);
    s->source = (skua_source){.ops = &source_ops, .node = node};
    s->window = (skua_row_window){0, UINT64_MAX};
    if (node->kind == SKUA_PLAN_TOP_N)
        SKUA_TRY(skua_row_window_of(cx, setup, &node->order, &s->window));

    skua_column_ids stored = {0};
    SKUA_EACH(column, node->output) {
        SKUA_PUSH(arena, &stored, *column);
    }
    SKUA_EACH(key, node->order.keys) {
        if (skua_column_position(stored, key->column) < 0)
            SKUA_PUSH(arena, &stored, key->column);
        SKUA_PUSH(
            arena, &s->order.keys,
            (skua_order_key){(uint32_t)skua_column_position(stored, key->column), key->descending, key->nulls_first});
    }
    s->stored = skua_setup_positions(setup, node->inputs.items[0]->output, stored);
    s->order.layout = skua_row_layout_new(arena, skua_setup_types(setup, stored), 0, 0);
    s->order.kept_rows = s->window.end;
    if (node->order.has_threshold)
        setup->runtime_filters[node->order.threshold_id].threshold = follow_with_threshold(setup, node, &s->order);
    else if (node->kind == SKUA_PLAN_TOP_N && node->order.keys.count > 0 && cx->query->settings.topn_pruning_enabled)
        s->own_threshold = follow_with_threshold(setup, node, &s->order);
    *out = (skua_breaker){&s->sink, &s->source};
    return SKUA_OK;
}
