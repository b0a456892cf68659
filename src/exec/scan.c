/* A table's scan as a source. */
#include "exec/operators.h"

/* A runtime filter on an expression, and the one on its column that the scan is given. */
typedef struct relay {
    const skua_runtime_filter *source;
    const skua_expr *tested;
    skua_compare_op op;
    skua_runtime_filter *filter;
} relay;

typedef struct scan_source {
    skua_source source;
    skua_scan_request request;
    skua_scan *scan;
    skua_mutex mutex;
    SKUA_LIST(relay) waiting_relays;
    skua_arena *relay_arena;
} scan_source;

typedef struct scan_local {
    const skua_scan *scan;
    void *local;
} scan_local;

static size_t useful_workers(const skua_ctx *cx, const skua_source *source) {
    (void)cx;
    return SKUA_CONTAINER(source, const scan_source, source)->scan->max_workers;
}

/* The joins have published by the time that the first worker starts. */
static void make_relays(skua_ctx *cx, scan_source *s) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&s->mutex);
    SKUA_EACH(item, s->waiting_relays)
        skua_runtime_filter_relay(cx, s->relay_arena, item->source, item->tested, item->op, item->filter);
    s->waiting_relays.count = 0;
}

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_source *source, void **out) {
    make_relays(cx, SKUA_CONTAINER(source, scan_source, source));
    skua_scan *scan = SKUA_CONTAINER(source, scan_source, source)->scan;
    scan_local *local = SKUA_NEW(arena, scan_local);
    local->scan = scan;
    *out = local;
    return scan->ops->start(cx, arena, scan, &local->local);
}

static skua_status next(skua_ctx *cx, skua_arena *scratch, void *object, skua_batch *out, skua_pull *pull) {
    const scan_local *local = object;
    return local->scan->ops->next(cx, scratch, local->local, out, pull);
}

static double progress(const skua_source *source) {
    const skua_scan *scan = SKUA_CONTAINER(source, const scan_source, source)->scan;
    return scan->ops->progress(scan);
}

static skua_status add_slot(skua_ctx *cx, const skua_setup *setup, skua_filter_target target, scan_source *s) {
    skua_runtime_filter *filter = &setup->runtime_filters[target.id];
    if (target.tested) {
        skua_exprs tested = {0};
        SKUA_TRY(skua_setup_specialize(cx, setup, (skua_exprs){&target.tested, 1, 1}, &tested));
        relay item = {filter, tested.items[0], target.op, SKUA_NEW(setup->arena, skua_runtime_filter)};
        SKUA_PUSH(setup->arena, &s->waiting_relays, item);
        s->relay_arena = s->relay_arena ? s->relay_arena : skua_arena_child(setup->arena);
        filter = item.filter;
    }
    SKUA_PUSH(setup->arena, &s->request.slots, {target.column, filter});
    return SKUA_OK;
}

static skua_status ask_for_summary(skua_ctx *cx, const skua_setup *setup, const skua_summary_request *planned,
                                   skua_scan_request *request) {
    skua_summary_request *summary = skua_arena_copy(setup->arena, planned, sizeof *summary);
    summary->keys = (skua_exprs){0};
    request->summary = summary;
    request->output.count -= summary->is_weighted;
    return skua_setup_specialize(cx, setup, planned->keys, &summary->keys);
}

static skua_status ask_for_top(skua_ctx *cx, const skua_setup *setup, const skua_plan_order *top,
                               skua_scan_request *request) {
    skua_row_window window;
    SKUA_TRY(skua_row_window_of(cx, setup, top, &window));
    request->top_rows = window.end == UINT64_MAX || !skua_request_threshold_slot(request) ? 0 : window.end;
    request->top_keys = top->keys;
    return SKUA_OK;
}

skua_status skua_scan_source_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *node, skua_source **out) {
    static const skua_source_ops ops = {
        .useful_workers = useful_workers, .start = start, .next = next, .progress = progress};
    skua_table *table = node->scan.table;
    skua_node_profile *profile = skua_setup_profile(setup, node);
    scan_source *s = SKUA_NEW(setup->arena, scan_source);
    s->source = (skua_source){.ops = &ops, .node = node, .weight = SKUA_MAX(table->row_estimate, 0)};
    s->request = (skua_scan_request){.columns = node->scan.columns,
                                     .output = node->output,
                                     .row_limit = node->scan.row_limit,
                                     .counters = profile ? &profile->counters : NULL};
    SKUA_TRY(skua_setup_specialize(cx, setup, node->scan.filters, &s->request.filters));
    SKUA_EACH(target, node->scan.runtime_filters)
        SKUA_TRY(add_slot(cx, setup, *target, s));
    if (node->scan.summary)
        SKUA_TRY(ask_for_summary(cx, setup, node->scan.summary, &s->request));
    if (node->scan.top.count)
        SKUA_TRY(ask_for_top(cx, setup, &node->scan.top, &s->request));
    *out = &s->source;
    if (table->ops->prepare_scan)
        SKUA_TRY(table->ops->prepare_scan(cx, table, &s->request));
    return table->ops->open_scan(cx, skua_arena_child(setup->arena), table, &s->request, &s->scan);
}
