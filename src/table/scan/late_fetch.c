#include "table/scan/late_fetch.h"

#include <stdlib.h>

#include "rows/sorter.h"

/* More winners than this lie in most pages anyway. */
enum { MOST_WINNERS = 65536, LEAST_ROWS_FOR_A_WINNER = 16 };

typedef struct late_fetch {
    skua_scan base;
    const skua_table *table;
    skua_column_matching matching;
    skua_scan_request of_keys;
    skua_scan_request of_winners;
    skua_split_source *first_splits;
    skua_scan *first;
    skua_order order; /* of the keys, and then the address */
    skua_spill *spill;

    skua_mutex mutex; /* guards the next four */
    skua_arena *arena;
    uint32_t workers_sorting;
    bool is_closed; /* no more workers may sort */
    skua_sorted_runs runs;

    skua_signal wake;
    _Atomic(skua_scan *) second; /* NULL until the winners are known */
    skua_arena *second_arena;
    skua_split_source second_splits;
    SKUA_LIST(uint64_t) addresses; /* ascending */
    uint32_t next_address;
} late_fetch;

typedef struct worker {
    late_fetch *scan;
    skua_arena *arena;
    skua_sorter *sorter; /* NULL once it has sorted */
    void *first;
    void *second;
} worker;

bool skua_late_fetch_pays(const skua_ctx *cx, const skua_table *table, const skua_scan_request *request) {
    uint32_t other_columns = request->output.count;
    SKUA_EACH(column, request->output) {
        bool is_key = false;
        SKUA_EACH(key, request->top_keys)
            is_key |= key->column == *column;
        other_columns -= is_key;
    }
    return cx->query->settings.late_materialization_enabled && request->top_keys.count > 0 && other_columns > 0 &&
           request->top_rows > 0 && request->top_rows <= MOST_WINNERS &&
           table->row_estimate >= (double)(request->top_rows * LEAST_ROWS_FOR_A_WINNER);
}

/* ---- The winners, as splits in which all other rows are deleted ---- */

typedef struct losers {
    skua_deletes base;
    const uint64_t *winners;
    uint32_t winner_count;
} losers;

static bool are_loaded(skua_deletes *deletes) {
    return true;
}

static skua_status mark_losers(skua_ctx *cx, skua_deletes *deletes, uint64_t *bits, int64_t row_count) {
    const losers *self = SKUA_CONTAINER(deletes, losers, base);
    memset(bits, 0xFF, skua_bit_words((size_t)row_count) * sizeof *bits);
    for (uint32_t index = 0; index < self->winner_count; index++)
        skua_bit_clear(bits, self->winners[index] & ((UINT64_C(1) << SKUA_POSITION_BITS) - 1));
    return SKUA_OK;
}

static skua_status next_split(skua_ctx *cx, skua_split_source *source, const skua_split **out, skua_pull *pull) {
    static const skua_deletes_ops ops = {are_loaded, mark_losers};
    late_fetch *self = SKUA_CONTAINER(source, late_fetch, second_splits);
    *pull = self->next_address < self->addresses.count ? SKUA_PULL_READY : SKUA_PULL_DONE;
    if (*pull == SKUA_PULL_DONE)
        return SKUA_OK;
    losers *others = SKUA_NEW(self->second_arena, losers);
    *others = (losers){{&ops, true}, &self->addresses.items[self->next_address]};
    uint64_t number = others->winners[0] >> SKUA_POSITION_BITS;
    for (; self->next_address < self->addresses.count; self->next_address++, others->winner_count++)
        if (self->addresses.items[self->next_address] >> SKUA_POSITION_BITS != number)
            break;
    const skua_opened_split *opened = &self->first_splits->opened.items[number];
    skua_split *split = skua_arena_copy(self->second_arena, opened->split, sizeof *split);
    split->file.version = split->file.is_immutable ? 0 : opened->version;
    split->row_count = opened->row_count;
    split->verdicts = NULL;
    split->indexes.count = 0;
    split->deletes = &others->base;
    *out = split;
    return SKUA_OK;
}

static skua_status open_second(skua_ctx *cx, skua_arena *scratch, late_fetch *self) {
    const skua_row_layout *layout = self->order.layout;
    uint8_t **rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, SKUA_BATCH_ROWS);
    skua_merge *merge;
    SKUA_TRY(skua_merge_open(cx, self->second_arena, &self->order, self->spill, self->runs, skua_spill_allowance(cx, 0),
                             &merge));
    for (uint32_t count = 1; count > 0 && self->addresses.count < self->order.kept_rows;) {
        uint64_t left = self->order.kept_rows - self->addresses.count;
        SKUA_TRY(skua_merge_next(cx, merge, (uint32_t)SKUA_MIN(left, SKUA_BATCH_ROWS), rows, &count));
        for (uint32_t row = 0; row < count; row++)
            SKUA_PUSH(self->second_arena, &self->addresses,
                      skua_load_u64(rows[row] + layout->columns[layout->column_count - 1].offset));
    }
    if (self->addresses.count > 1)
        qsort(self->addresses.items, self->addresses.count, sizeof(uint64_t), skua_compare_u64);
    self->second_splits = (skua_split_source){next_split, .repeats_files = true};
    skua_scan *second;
    SKUA_TRY(skua_file_scan_open(cx, skua_arena_child(self->second_arena), self->table, &self->of_winners,
                                 &self->second_splits, self->matching, &second));
    self->second = second;
    skua_signal_notify(&self->wake);
    return SKUA_OK;
}

/* ---- Workers ---- */

static skua_status start_worker(skua_ctx *cx, skua_arena *arena, skua_scan *base, void **local) {
    late_fetch *scan = SKUA_CONTAINER(base, late_fetch, base);
    *local = skua_arena_copy(arena, &(worker){scan, skua_arena_child(arena)}, sizeof(worker));
    return SKUA_OK;
}

/* A worker's rows outlast it, and it joins only when it is first run. */
static bool join_sorting(skua_ctx *cx, worker *self) {
    late_fetch *scan = self->scan;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&scan->mutex);
    if (!scan->is_closed)
        self->sorter = skua_sorter_new(cx, skua_arena_child(scan->arena), &scan->order, scan->spill);
    scan->workers_sorting += !scan->is_closed;
    return !scan->is_closed;
}

/* True for the last to leave. */
static bool leave_sorting(worker *self, skua_sorted_runs runs) {
    late_fetch *scan = self->scan;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&scan->mutex);
    SKUA_EACH(run, runs)
        SKUA_PUSH(scan->arena, &scan->runs, *run);
    self->sorter = NULL;
    scan->is_closed = true;
    return --scan->workers_sorting == 0;
}

static skua_status sort_keys(skua_ctx *cx, skua_arena *scratch, worker *self, skua_pull *pull) {
    late_fetch *scan = self->scan;
    skua_batch keys = {.columns = SKUA_TAKE_ARRAY(scratch, skua_vector, scan->order.layout->column_count)};
    SKUA_TRY(scan->first->ops->next(cx, scratch, self->first, &keys, pull));
    if (*pull == SKUA_PULL_READY && keys.count > 0)
        return skua_sorter_add(cx, scratch, self->sorter, keys.columns, keys.count);
    if (*pull != SKUA_PULL_DONE)
        return SKUA_OK;
    *pull = SKUA_PULL_READY;
    skua_arena_release(self->arena); /* which wakes the first scan's other workers */
    skua_sorted_runs runs;
    SKUA_TRY(skua_sorter_finish(cx, scratch, self->sorter, &runs));
    return leave_sorting(self, runs) ? open_second(cx, scratch, scan) : SKUA_OK;
}

static skua_status next_batch(skua_ctx *cx, skua_arena *scratch, void *local, skua_batch *out, skua_pull *pull) {
    worker *self = local;
    late_fetch *scan = self->scan;
    out->count = 0;
    if (!self->first && !self->second && join_sorting(cx, self))
        SKUA_TRY(scan->first->ops->start(cx, self->arena, scan->first, &self->first));
    if (self->sorter)
        return sort_keys(cx, scratch, self, pull);
    uint64_t seen = skua_signal_version(&scan->wake);
    skua_scan *second = scan->second;
    if (!second) {
        skua_park(cx, &scan->wake, seen);
        *pull = SKUA_PULL_BLOCKED;
        return SKUA_OK;
    }
    if (!self->second)
        SKUA_TRY(second->ops->start(cx, self->arena, second, &self->second));
    return second->ops->next(cx, scratch, self->second, out, pull);
}

static double progress(const skua_scan *base) {
    const skua_scan *first = SKUA_CONTAINER(base, const late_fetch, base)->first;
    return first->ops->progress(first);
}

skua_status skua_late_fetch_open(skua_ctx *cx, skua_arena *arena, const skua_table *table,
                                 const skua_scan_request *request, skua_split_source *splits,
                                 skua_column_matching matching, skua_scan **out) {
    static const skua_scan_ops ops = {start_worker, next_batch, progress};
    late_fetch *self = SKUA_NEW(arena, late_fetch);
    *self = (late_fetch){.table = table, .matching = matching, .of_keys = *request, .first_splits = splits};
    self->of_winners =
        (skua_scan_request){request->columns, request->output, .row_limit = -1, .counters = request->counters};
    self->of_keys.output = (skua_column_ids){0};
    self->of_keys.top_keys.count = 0;
    skua_types types = {0};
    SKUA_EACH(key, request->top_keys) {
        SKUA_PUSH(arena, &self->order.keys, {types.count, key->descending, key->nulls_first});
        SKUA_PUSH(arena, &types, skua_request_column_type(table, request, key->column));
        SKUA_PUSH(arena, &self->of_keys.output, key->column);
    }
    SKUA_PUSH(arena, &types, skua_type_of(SKUA_BIGINT));
    self->order.layout = skua_row_layout_new(arena, types, 0, 0);
    self->order.kept_rows = request->top_rows;
    skua_threshold_follow(skua_request_threshold_slot(request)->filter->threshold, &self->order);
    self->spill = skua_spill_new(cx, arena, request->counters);
    splits->gives_addresses = true;
    SKUA_TRY(skua_file_scan_open(cx, arena, table, &self->of_keys, splits, matching, &self->first));
    self->arena = skua_arena_child(arena);
    self->second_arena = skua_arena_child(arena);
    self->base = (skua_scan){&ops, self->first->max_workers};
    *out = &self->base;
    return SKUA_OK;
}
