/* A table's scan as a source. */
#include "exec/operators.h"

typedef struct scan_source {
    skua_source source;
    skua_scan_request request;
    skua_scan *scan;
} scan_source;

typedef struct scan_local {
    const skua_scan *scan;
    void *local;
} scan_local;

static size_t useful_workers(const skua_ctx *cx, const skua_source *source) {
    (void)cx;
    return SKUA_CONTAINER(source, const scan_source, source)->scan->max_workers;
}

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_source *source, void **out) {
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
    SKUA_EACH(target, node->scan.runtime_filters) {
        SKUA_PUSH(setup->arena, &s->request.slots,
                  (skua_filter_slot){target->column, &setup->runtime_filters[target->id]});
    }
    *out = &s->source;
    if (table->ops->prepare_scan)
        SKUA_TRY(table->ops->prepare_scan(cx, table, &s->request));
    return table->ops->open_scan(cx, skua_arena_child(setup->arena), table, &s->request, &s->scan);
}
