#include "table/file_scan.h"

#include "table/scan/decoded.h"
#include "table/scan/delete_mask.h"
#include "table/scan/late_fetch.h"
#include "table/scan/schedule.h"
#include "table/scan/sieve.h"

/* Below this, waking another thread costs more than it saves. */
enum { FEWEST_PARALLEL_ROWS = 50000 };

typedef struct file_scan {
    skua_scan base;
    skua_scan_spec spec;
    skua_schedule schedule;
} file_scan;

typedef struct worker {
    file_scan *scan;
    skua_arena *arena;
    skua_share *share;
    skua_window *window; /* NULL before the first group */
    skua_sieve *sieve;
    bool masks_late;
    int64_t next_row; /* the claimed rows that are left */
    int64_t end_row;
    uint64_t rows_scanned; /* not yet in the counters */
    uint64_t rows_removed_by_slots;
} worker;

static skua_status start_worker(skua_ctx *cx, skua_arena *arena, skua_scan *base, void **local) {
    file_scan *scan = SKUA_CONTAINER(base, file_scan, base);
    worker *self = SKUA_NEW(arena, worker);
    self->scan = scan;
    self->share = skua_schedule_join(arena, &scan->schedule);
    self->arena = skua_arena_child(arena);
    *local = self;
    return SKUA_OK;
}

/* Not at the start: the spec gets its key columns only with the first split. */
static skua_status equip_worker(skua_ctx *cx, worker *self) {
    const skua_scan_spec *spec = &self->scan->spec;
    self->window = skua_window_new(self->arena, spec);
    self->masks_late = skua_delete_mask_can_wait(cx, spec);
    return skua_sieve_new(cx, self->arena, spec, &self->sieve);
}

static skua_status claim_rows(skua_ctx *cx, worker *self, skua_pull *pull) {
    skua_schedule *schedule = &self->scan->schedule;
    while (!self->share->group || !skua_schedule_claim(schedule, self->share, &self->next_row, &self->end_row)) {
        if (self->window && self->window->group)
            SKUA_TRY(skua_window_leave(cx, self->window, self->end_row));
        if (self->share->group)
            skua_schedule_leave(schedule, self->share);
        SKUA_TRY(skua_schedule_assign(cx, schedule, self->share, pull));
        if (*pull != SKUA_PULL_READY)
            return SKUA_OK;
    }
    if (!self->window)
        SKUA_TRY(equip_worker(cx, self));
    if (self->window->group)
        return SKUA_OK;
    skua_window_enter(self->window, self->share->group, self->next_row);
    skua_sieve_enter(self->sieve, self->share->group);
    return skua_decoded_fill(cx, &self->window->decompressor, self->share->group);
}

static skua_status fetch_every_column(skua_ctx *cx, skua_arena *scratch, skua_window *window) {
    for (uint32_t column = 0; column < window->column_count; column++) {
        const skua_file_column *stored = &window->group->file->matched.columns[column];
        if (stored->part_count > 0 && window->group->parts[stored->first_part].is_needed)
            SKUA_TRY(skua_window_fetch(cx, scratch, window, (skua_positions){.items = &column, .count = 1}));
    }
    return SKUA_OK;
}

static skua_status mask_then_filter(skua_ctx *cx, skua_arena *scratch, worker *self) {
    uint32_t count = self->window->alive.count;
    SKUA_TRY(skua_delete_mask_apply(cx, scratch, self->window));
    if (self->window->group->file->is_sparse)
        self->rows_scanned -= count - self->window->alive.count;
    if (!cx->query->settings.late_materialization_enabled && self->window->alive.count > 0)
        SKUA_TRY(fetch_every_column(cx, scratch, self->window));
    return skua_sieve_run(cx, scratch, self->sieve, self->window, &self->rows_removed_by_slots);
}

static skua_status thin_window(skua_ctx *cx, skua_arena *scratch, worker *self) {
    skua_window *window = self->window;
    uint32_t count = window->alive.count;
    if (!self->masks_late || !window->group->file->split->deletes || window->group->file->is_sparse)
        return mask_then_filter(cx, scratch, self);
    if (skua_sieve_run(cx, scratch, self->sieve, window, &self->rows_removed_by_slots) == SKUA_OK)
        return skua_delete_mask_apply(cx, scratch, window);
    if (cx->error.code == SKUA_IO_ERROR || cx->error.code == SKUA_OUT_OF_MEMORY || cx->error.code == SKUA_CANCELLED)
        return SKUA_FAILED;
    /* The value that could not be decoded may lie in a deleted row. */
    self->masks_late = false;
    skua_window_start_over(window, count);
    return mask_then_filter(cx, scratch, self);
}

static skua_vector addresses_of(skua_arena *scratch, const skua_window *window) {
    const skua_row_group *group = window->group;
    int64_t first = ((int64_t)group->file->number << SKUA_POSITION_BITS) + group->first_row + window->first_row;
    int64_t *addresses = SKUA_TAKE_ARRAY(scratch, int64_t, window->alive.count);
    for (uint32_t row = 0; row < window->alive.count; row++)
        addresses[row] = first + skua_selection_row(window->alive, row);
    return skua_vector_flat(SKUA_I64, addresses, NULL);
}

static skua_status read_window(skua_ctx *cx, skua_arena *scratch, worker *self, skua_batch *out) {
    const skua_settings *settings = &cx->query->settings;
    const skua_scan_spec *spec = &self->scan->spec;
    skua_window *window = self->window;
    skua_row_range rows = skua_row_group_next_rows(window->group, self->next_row, self->end_row);
    self->next_row = rows.first;
    if (rows.first == rows.end)
        return SKUA_OK;
    int64_t count = SKUA_MIN(rows.end - rows.first, SKUA_MIN(settings->debug_batch_rows, SKUA_BATCH_ROWS));
    if (window->group->uses_data_cache)
        count = SKUA_MIN(count, SKUA_BATCH_ROWS - rows.first % SKUA_BATCH_ROWS);
    skua_window_move(window, self->next_row, (uint32_t)count);
    self->next_row += count;
    self->rows_scanned += (uint64_t)count;

    SKUA_TRY(thin_window(cx, scratch, self));
    out->count = window->alive.count;
    if (out->count == 0)
        return SKUA_OK;
    SKUA_TRY(skua_window_fetch(cx, scratch, window, spec->output));
    for (uint32_t index = 0; index < spec->output.count; index++)
        out->columns[index] = window->vectors[spec->output.items[index]];
    static const skua_value one = {{SKUA_BIGINT}, .as.i64 = 1};
    if (spec->splits->gives_addresses)
        out->columns[spec->output.count] = addresses_of(scratch, window);
    else if (spec->request->summary && spec->request->summary->is_weighted)
        out->columns[spec->output.count] = skua_vector_constant(&one);
    if (window->group->summed)
        skua_summary_observe(cx, scratch, spec->splits->summary, window->group->summed, out);
    return SKUA_OK;
}

static void report_rows(skua_ctx *cx, worker *self) {
    skua_counters *counters = self->scan->spec.request->counters;
    if (self->scan->spec.counts_files)
        SKUA_COUNT(cx, counters, rows_scanned, self->rows_scanned);
    if (self->rows_removed_by_slots > 0)
        SKUA_COUNT(cx, counters, rows_removed_by_runtime_filters, self->rows_removed_by_slots);
    self->rows_scanned = self->rows_removed_by_slots = 0;
}

static skua_status next_batch(skua_ctx *cx, skua_arena *scratch, void *local, skua_batch *out, skua_pull *pull) {
    worker *self = local;
    out->count = 0;
    *pull = SKUA_PULL_READY;
    if (self->next_row == self->end_row)
        SKUA_TRY(claim_rows(cx, self, pull));
    if (*pull == SKUA_PULL_DONE && self->scan->spec.splits->summary) {
        skua_summary_emit(cx, scratch, self->scan->spec.splits->summary, out);
        *pull = out->count > 0 ? SKUA_PULL_READY : SKUA_PULL_DONE;
        return SKUA_OK;
    }
    if (*pull != SKUA_PULL_READY)
        return SKUA_OK;
    SKUA_TRY(read_window(cx, scratch, self, out));
    /* Under a limit any batch may be the last that is asked for. */
    if (self->next_row == self->end_row || self->scan->spec.request->row_limit >= 0)
        report_rows(cx, self);
    return SKUA_OK;
}

static double progress(const skua_scan *base) {
    const skua_schedule *schedule = &((const file_scan *)base)->schedule;
    int64_t expected = schedule->splits->rows_listed;
    int64_t done = schedule->rows_done;
    return expected > 0 ? (double)SKUA_MIN(done, expected) / (double)expected : 0;
}

static void release_schedule(void *schedule) {
    skua_schedule_release(schedule);
}

static bool is_small(const skua_table *table, const skua_scan_request *request) {
    bool stops_early = request->row_limit >= 0 && request->row_limit < FEWEST_PARALLEL_ROWS &&
                       request->filters.count == 0 && request->slots.count == 0;
    return stops_early || (table->row_estimate >= 0 && table->row_estimate < (double)FEWEST_PARALLEL_ROWS);
}

skua_status skua_file_scan_open(skua_ctx *cx, skua_arena *arena, const skua_table *table,
                                const skua_scan_request *request, skua_split_source *splits,
                                skua_column_matching matching, skua_scan **out) {
    static const skua_scan_ops ops = {.start = start_worker, .next = next_batch, .progress = progress};
    if (skua_late_fetch_pays(cx, table, request))
        return skua_late_fetch_open(cx, arena, table, request, splits, matching, out);
    file_scan *scan = SKUA_NEW(arena, file_scan);
    SKUA_TRY(skua_scan_spec_init(cx, arena, table, request, splits, matching, &scan->spec));
    splits->summary = request->summary ? skua_summary_new(arena, table, request) : NULL;
    scan->base = (skua_scan){&ops, is_small(table, request) ? 1 : (uint32_t)cx->query->settings.threads};
    skua_schedule_init(cx, &scan->spec, splits, scan->base.max_workers == 1, &scan->schedule);
    skua_arena_defer(arena, release_schedule, &scan->schedule);
    *out = &scan->base;
    return SKUA_OK;
}

skua_filter_support skua_file_scan_rate_filter(const skua_table *table, const skua_expr *filter) {
    return SKUA_FILTER_EXACT;
}
