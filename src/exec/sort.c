/* SORT and TOP_N: each worker sorts what it took in, and one worker merges. */
#include "exec/operators.h"
#include "rows/sorter.h"

typedef struct sort {
    skua_sink sink;
    skua_source source;
    skua_order order;      /* its layout starts with the node's output */
    skua_positions stored; /* in the input */
    skua_row_window window;
    skua_sorted_runs runs;
    uint64_t rows_merged;
} sort;

typedef struct sort_local {
    const sort *sort;
    skua_sorter *sorter;
    skua_sorted_runs runs;
} sort_local;

static skua_status start_sink(skua_ctx *cx, skua_arena *arena, skua_sink *sink, void **out) {
    sort_local *local = SKUA_NEW(arena, sort_local);
    local->sort = SKUA_CONTAINER(sink, sort, sink);
    local->sorter = skua_sorter_new(cx, arena, &local->sort->order);
    *out = local;
    return SKUA_OK;
}

static skua_status consume(skua_ctx *cx, skua_arena *scratch, void *object, const skua_batch *in, bool *parked) {
    const sort_local *local = object;
    *parked = false;
    if (local->sort->window.first == local->sort->window.end)
        return SKUA_OK;
    skua_batch stored = {.columns = SKUA_TAKE_ARRAY(scratch, skua_vector, local->sort->stored.count)};
    skua_batch_pick(scratch, in, local->sort->stored, skua_all_rows(in->count), &stored);
    return skua_sorter_add(cx, scratch, local->sorter, stored.columns, in->count);
}

static skua_status begin_phase(skua_ctx *cx, skua_sink *sink, uint32_t phase, size_t *item_count) {
    (void)cx;
    sort *s = SKUA_CONTAINER(sink, sort, sink);
    *item_count = phase == 0 ? sink->locals.count : SKUA_SINK_FINISHED;
    if (phase == 0)
        return SKUA_OK;
    SKUA_EACH(local, sink->locals) {
        SKUA_EACH(run, ((sort_local *)*local)->runs) {
            if (run->next < run->end)
                SKUA_PUSH(sink->holding.arena, &s->runs, *run);
        }
    }
    skua_merge_start(&s->order, &s->runs);
    return SKUA_OK;
}

static skua_status sort_one_local(skua_ctx *cx, skua_arena *scratch, skua_sink *sink, uint32_t phase, size_t item) {
    (void)scratch;
    (void)phase;
    sort_local *local = sink->locals.items[item];
    return skua_sorter_finish(cx, local->sorter, &local->runs);
}

static skua_status start_source(skua_ctx *cx, skua_arena *arena, skua_source *source, void **local) {
    (void)cx;
    (void)arena;
    *local = SKUA_CONTAINER(source, sort, source);
    return SKUA_OK;
}

static skua_status next(skua_ctx *cx, skua_arena *scratch, void *local, skua_batch *out, skua_pull *pull) {
    sort *s = local;
    bool is_skipping = s->rows_merged < s->window.first;
    uint64_t wanted = (is_skipping ? s->window.first : s->window.end) - s->rows_merged;
    uint8_t **rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, SKUA_BATCH_ROWS);
    uint32_t count = skua_merge_next(&s->order, &s->runs, (uint32_t)SKUA_MIN(wanted, skua_batch_rows(cx)), rows);
    s->rows_merged += count;
    *pull = count > 0 ? SKUA_PULL_READY : SKUA_PULL_DONE;
    out->count = is_skipping ? 0 : count;
    for (uint32_t column = 0; out->count > 0 && column < s->source.node->output.count; column++)
        out->columns[column] = skua_rows_read(scratch, &s->order.layout->columns[column], rows, count);
    return SKUA_OK;
}

skua_status skua_sort_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *node, skua_breaker *out) {
    static const skua_sink_ops sink_ops = {
        .start = start_sink, .consume = consume, .begin_phase = begin_phase, .work_on_item = sort_one_local};
    static const skua_source_ops source_ops = {.start = start_source, .next = next};
    skua_arena *arena = setup->arena;
    sort *s = SKUA_NEW(arena, sort);
    s->sink = skua_sink_make(setup, &sink_ops, node);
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
    skua_types types = {0};
    SKUA_EACH(column, stored) {
        SKUA_PUSH(arena, &types, skua_setup_type(setup, *column));
    }
    s->stored = skua_setup_positions(setup, node->inputs.items[0]->output, stored);
    s->order.layout = skua_row_layout_new(arena, types, 0, 0);
    s->order.kept_rows = s->window.end;
    *out = (skua_breaker){&s->sink, &s->source};
    return SKUA_OK;
}
