/* A few *lanes* each take the next manifest, fetch it, and turn it into *chunks* of judged files. The scan takes
 * those from a queue, so it starts with the first file found.
 * Delete manifests are taken first, and go into an index; no file is handed out before that is complete. */
#include "table/iceberg/listing.h"

#include "table/iceberg/bundle.h"
#include "table/iceberg/chunk_queue.h"
#include "table/iceberg/delete_index.h"
#include "table/iceberg/fills.h"
#include "table/iceberg/hidden_columns.h"
#include "table/iceberg/manifest_cursor.h"
#include "table/iceberg/seen_files.h"
#include "table/iceberg/write/tracker.h"

/* So little local metadata is decoded sooner than another thread wakes. */
enum { INLINE_MANIFEST_BYTES = 64 * 1024 };

/* A manifest of fewer files is read even for a count, and so checked, since that costs next to nothing. */
enum { FEWEST_FILES_COUNTED_UNREAD = 1000 };

typedef skua_manifest_chunk chunk;
typedef struct listing listing;

typedef struct lane {
    skua_task task;
    listing *listing;
    bool has_manifest;
    bool is_open;
    uint32_t manifest; /* its position */
    bool is_counted;
    skua_manifest_cursor cursor;
} lane;

struct listing {
    skua_lister base;
    skua_pruner pruner;
    skua_tracker *tracker;
    bool gives_hidden;
    skua_manifests manifests; /* once started, only those to read */
    skua_manifests delete_manifests;
    skua_delete_reading delete_reading;
    skua_delete_index *deletes; /* NULL if no delete manifest is read */
    _Atomic uint32_t delete_manifests_left;
    skua_mutex filling_deletes;
    skua_manifest_reading reading;
    skua_chunk_queue queue;
    lane *lanes;
    uint32_t lane_count;
    _Atomic uint32_t next_manifest;

    /* Used only by `next`. */
    skua_arena *arena;
    bool is_started;
    bool runs_inline;
    bool has_sealed_deletes;
    skua_seen_files handed_out;
    int64_t waiting_since_ns;
};

static void count_skipped(skua_ctx *cx, listing *self, uint64_t files, uint64_t rows) {
    SKUA_COUNT(cx, self->pruner.request->counters, files_skipped, files);
    self->base.source.rows_listed -= (int64_t)rows;
}

/* False if no file is left. */
static bool judge_chunk(const listing *self, chunk *item) {
    const skua_pruner *pruner = &self->pruner;
    skua_arena *arena = &item->base.arena;
    bool *is_excluded = item->base.is_excluded = SKUA_NEW_ARRAY(arena, bool, item->batch.count);
    for (uint32_t i = 0; self->tracker && i < item->batch.count; i++)
        is_excluded[i] = !skua_tracker_wants_file(self->tracker, &item->batch.files[i]);
    item->evidence = skua_evidence_of_files(arena, pruner, &item->batch, true);
    item->base.stats = item->evidence.stats;
    if (pruner->is_enabled) {
        skua_match *verdicts =
            SKUA_TAKE_ARRAY(arena, skua_match, (size_t)item->batch.count * pruner->request->filters.count);
        skua_judge_filters(arena, pruner, &item->evidence, is_excluded, verdicts);
        item->base.verdicts = verdicts;
    }
    return memchr(is_excluded, false, item->batch.count) != NULL;
}

static void wake_scan(listing *self) {
    if (!self->runs_inline)
        skua_signal_notify(self->base.source.wake);
}

static void queue_files(skua_ctx *cx, lane *worker) {
    listing *self = worker->listing;
    chunk *item = skua_file_chunk_new(cx, sizeof *item);
    item->manifest = worker->manifest;
    item->batch = skua_manifest_cursor_take(&worker->cursor, &item->base.arena);
    if (judge_chunk(self, item)) {
        skua_chunk_queue_add(&self->queue, item);
        wake_scan(self);
        return;
    }
    uint64_t rows = 0;
    for (uint32_t i = 0; i < item->batch.count; i++)
        rows += (uint64_t)SKUA_MAX(item->batch.row_counts[i], 0);
    count_skipped(cx, self, item->batch.count, rows);
    skua_file_chunk_free(&item->base);
}

static skua_status index_deletes(skua_ctx *cx, lane *worker) {
    listing *self = worker->listing;
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_file_batch batch = skua_manifest_cursor_take(&worker->cursor, &scratch);
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->filling_deletes);
    return skua_delete_index_add(cx, self->deletes, &batch);
}

static void end_manifest(lane *worker) {
    listing *self = worker->listing;
    bool completes_deletes = worker->cursor.manifest->holds_deletes && --self->delete_manifests_left == 0;
    skua_manifest_cursor_release(&worker->cursor);
    worker->has_manifest = worker->is_open = worker->is_counted = false;
    if (skua_chunk_queue_end_manifest(&self->queue, worker->manifest) || completes_deletes)
        wake_scan(self);
}

/* One turn gives at most one chunk. */
static skua_status run_lane(skua_ctx *cx, skua_task *task, skua_step *step) {
    lane *worker = SKUA_CONTAINER(task, lane, task);
    listing *self = worker->listing;
    *step = SKUA_STEP_DONE;
    if (!worker->has_manifest) {
        worker->manifest = self->next_manifest++;
        if (worker->manifest >= self->manifests.count)
            return SKUA_OK;
        worker->has_manifest = true;
    }
    if (!worker->is_open) {
        *step = SKUA_STEP_PARKED;
        if (!skua_chunk_queue_admits(cx, &self->queue, worker->manifest))
            return SKUA_OK;
        worker->is_open = true;
        SKUA_TRY(
            skua_manifest_cursor_open(cx, &self->reading, &self->manifests.items[worker->manifest], &worker->cursor));
    }
    bool holds_deletes = worker->cursor.manifest->holds_deletes;
    skua_pull pull = SKUA_PULL_BLOCKED;
    if (holds_deletes || skua_chunk_queue_has_room(cx, &self->queue, worker->manifest))
        SKUA_TRY(skua_manifest_cursor_advance(cx, &worker->cursor, &pull));
    *step = pull == SKUA_PULL_BLOCKED ? SKUA_STEP_PARKED : SKUA_STEP_AGAIN;
    if (pull != SKUA_PULL_READY)
        return SKUA_OK;
    SKUA_COUNT(cx, self->reading.counters, manifests_read,
               worker->is_counted ? 0 : SKUA_MAX(worker->cursor.manifest->bundled_count, 1));
    worker->is_counted = true;
    if (holds_deletes)
        SKUA_TRY(index_deletes(cx, worker));
    else
        queue_files(cx, worker);
    if (skua_manifest_cursor_is_done(&worker->cursor))
        end_manifest(worker);
    return SKUA_OK;
}

static void drop_excluded_manifests(skua_ctx *cx, listing *self) {
    skua_manifests all = self->manifests;
    bool *excluded = SKUA_TAKE_ARRAY(self->arena, bool, all.count);
    skua_prune_manifests(self->arena, &self->pruner, all, excluded);
    self->manifests = (skua_manifests){.items = SKUA_TAKE_ARRAY(self->arena, skua_manifest, all.count)};
    for (uint32_t i = 0; i < all.count; i++) {
        const skua_manifest *manifest = &all.items[i];
        if (!excluded[i] && (!self->tracker || skua_tracker_wants_manifest(self->tracker, manifest)))
            self->manifests.items[self->manifests.count++] = *manifest;
        else if (!manifest->holds_deletes)
            count_skipped(cx, self, (uint64_t)SKUA_MAX(manifest->live_files, 0),
                          (uint64_t)SKUA_MAX(manifest->live_rows, 0));
    }
    SKUA_COUNT(cx, self->pruner.request->counters, manifests_skipped, all.count - self->manifests.count);
}

/* An unfiltered count of a table without deletes is in the manifest list. */
static void count_large_manifests(skua_ctx *cx, listing *self) {
    skua_summary *summary = self->base.source.summary;
    const skua_scan_request *request = self->pruner.request;
    if (!summary || !skua_summary_only_group(summary) || !skua_summary_needs_only_rows(summary) ||
        request->filters.count > 0 || self->tracker || self->delete_manifests_left > 0)
        return;
    skua_manifests all = self->manifests;
    self->manifests = (skua_manifests){0};
    SKUA_EACH(manifest, all) {
        if (manifest->live_files < FEWEST_FILES_COUNTED_UNREAD || manifest->live_rows < 0 ||
            manifest->live_rows > INT64_MAX / 2 / all.count) {
            SKUA_PUSH(self->arena, &self->manifests, *manifest);
            continue;
        }
        skua_summary_take_rows(summary, skua_summary_only_group(summary), (uint64_t)manifest->live_rows);
        SKUA_COUNT(cx, request->counters, files_answered_from_metadata, (uint64_t)manifest->live_files);
        SKUA_COUNT(cx, request->counters, manifests_skipped, 1);
    }
}

static skua_status check_small_and_local(skua_ctx *cx, const listing *self, bool *out) {
    skua_manifests manifests = self->manifests;
    int64_t room = INLINE_MANIFEST_BYTES;
    *out = true;
    for (uint32_t i = 0; i < manifests.count && *out; i++) {
        if (manifests.items[i].bundled && skua_manifest_is_cached(cx, &self->reading, &manifests.items[i]))
            continue;
        skua_store *store;
        SKUA_TRY(skua_store_for_path(cx, manifests.items[i].file.path, &store));
        int64_t size = manifests.items[i].size_bytes;
        *out = store->is_immediate && size > 0 && size <= room;
        room -= size;
    }
    return SKUA_OK;
}

static skua_manifests concatenate(skua_arena *arena, skua_manifests first, skua_manifests second) {
    skua_manifests all = {0};
    SKUA_EACH(manifest, first)
        SKUA_PUSH(arena, &all, *manifest);
    SKUA_EACH(manifest, second)
        SKUA_PUSH(arena, &all, *manifest);
    return all;
}

/* Under a LIMIT, just those that hold enough rows, or a few more if some rows may not pass. */
static uint32_t count_first_manifests(const listing *self) {
    enum { FEWEST_UNDER_A_FILTER = 4 };
    const skua_scan_request *request = self->pruner.request;
    if (request->row_limit < 0)
        return self->manifests.count;
    uint32_t count = self->delete_manifests_left;
    uint32_t fewest = count + (request->filters.count + request->slots.count > 0 ? FEWEST_UNDER_A_FILTER : 1);
    for (int64_t wanted = request->row_limit; count < self->manifests.count && (wanted > 0 || count < fewest); count++)
        wanted -= SKUA_MIN(SKUA_MAX(self->manifests.items[count].live_rows, 0), wanted);
    return count;
}

static skua_status start(skua_ctx *cx, listing *self) {
    self->is_started = true;
    if (!self->base.ignores_deletes && self->delete_manifests.count > 0)
        self->manifests = concatenate(self->arena, self->delete_manifests, self->manifests);
    if (self->tracker)
        skua_tracker_note_scan(self->tracker, &self->pruner.metadata->schema, self->pruner.request, cx->query->zone);
    if (self->pruner.is_enabled || self->tracker)
        drop_excluded_manifests(cx, self);
    SKUA_EACH(manifest, self->manifests)
        if (manifest->holds_deletes)
            self->delete_manifests_left++;
    if (self->delete_manifests_left > 0)
        self->deletes =
            skua_delete_index_new(self->arena, self->pruner.metadata, self->delete_reading, self->base.source.wake);
    count_large_manifests(cx, self);
    if (cx->query->settings.metadata_cache_enabled && !self->tracker && self->pruner.request->row_limit < 0)
        self->manifests = skua_bundle_manifests(self->arena, self->pruner.metadata, self->manifests);
    SKUA_TRY(check_small_and_local(cx, self, &self->runs_inline));
    uint32_t count;
    uint32_t threads = self->runs_inline ? 1 : (uint32_t)SKUA_MAX(cx->query->settings.threads, 1);
    SKUA_TRY(skua_manifest_parallelism(cx, self->manifests, threads, &count));
    self->lanes = SKUA_NEW_ARRAY(self->arena, lane, count);
    self->lane_count = count;
    skua_chunk_queue_init(self->arena, self->manifests.count, count_first_manifests(self),
                          self->base.source.keeps_order, &self->queue);
    for (uint32_t i = 0; i < count; i++) {
        self->lanes[i].task.run = run_lane;
        self->lanes[i].listing = self;
        if (!self->runs_inline)
            skua_task_submit(cx, &self->lanes[i].task);
    }
    return SKUA_OK;
}

static skua_status take_chunk(skua_ctx *cx, listing *self, chunk **out, skua_pull *pull) {
    for (;;) {
        bool is_finished = false;
        *out = self->delete_manifests_left > 0 ? NULL : skua_chunk_queue_take(&self->queue, &is_finished);
        *pull = *out ? SKUA_PULL_READY : is_finished ? SKUA_PULL_DONE : SKUA_PULL_BLOCKED;
        if (*pull == SKUA_PULL_BLOCKED && self->waiting_since_ns == 0)
            self->waiting_since_ns = skua_clock_monotonic_ns();
        if (*pull != SKUA_PULL_BLOCKED || !self->runs_inline)
            return SKUA_OK;
        skua_step step;
        SKUA_TRY(run_lane(cx, &self->lanes[0].task, &step));
        if (step == SKUA_STEP_PARKED) { /* another query is decoding the manifest */
            self->runs_inline = false;
            skua_task_submit(cx, &self->lanes[0].task);
        }
    }
}

static skua_status next_chunk(skua_ctx *cx, skua_lister *lister, skua_file_chunk **out, skua_pull *pull) {
    listing *self = SKUA_CONTAINER(lister, listing, base);
    if (!self->is_started)
        SKUA_TRY(start(cx, self));
    chunk *item;
    SKUA_TRY(take_chunk(cx, self, &item, pull));
    if (*pull != SKUA_PULL_BLOCKED && self->waiting_since_ns != 0) {
        uint64_t waited_us = (uint64_t)(skua_clock_monotonic_ns() - self->waiting_since_ns) / 1000;
        SKUA_COUNT(cx, self->pruner.request->counters, manifest_wait_us, waited_us);
        self->waiting_since_ns = 0;
    }
    *out = item ? &item->base : NULL;
    if (!item || !self->deletes || self->has_sealed_deletes)
        return SKUA_OK;
    self->has_sealed_deletes = true;
    if (skua_delete_index_seal(cx, self->deletes, &lister->source.key_columns) == SKUA_OK)
        return SKUA_OK;
    skua_file_chunk_free(*out);
    return SKUA_FAILED;
}

static void exclude(skua_lister *lister, skua_file_chunk *files, const skua_expr *condition) {
    skua_judge_condition(&files->arena, &((const chunk *)files)->evidence, condition, files->is_excluded);
}

static skua_file_id identify(const skua_lister *lister, const skua_file_chunk *files, uint32_t index) {
    return skua_batch_file_id(&((const chunk *)files)->batch, index);
}

/* A statement that changes the table must know every file that it depends on. */
static bool is_plain(skua_lister *lister, const skua_file_chunk *files, uint32_t index) {
    const listing *self = SKUA_CONTAINER(lister, listing, base);
    const skua_data_file *file = &((const chunk *)files)->batch.files[index];
    return !self->tracker && !file->refusal && !(self->deletes && skua_delete_index_may_apply(self->deletes, file));
}

/* Leaves `*out` NULL for a file that a DELETE removes unread. */
static skua_status make_split(skua_ctx *cx, skua_lister *lister, const skua_file_chunk *files, uint32_t index,
                              skua_split **out) {
    listing *self = SKUA_CONTAINER(lister, listing, base);
    const chunk *item = (const chunk *)files;
    const skua_data_file *file = &item->batch.files[index];
    skua_split *split = *out = SKUA_NEW(self->arena, skua_split);
    split->file = skua_iceberg_file(self->arena, self->pruner.metadata, file->path, file->size_bytes);
    if (file->refusal)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "%s are not supported: \"%s\"", file->refusal, split->file.path);
    SKUA_TRY(skua_seen_files_add(cx, &self->handed_out, split->file.path));
    split->is_avro = file->is_avro;
    split->row_count = item->batch.row_counts[index];
    SKUA_TRY(skua_iceberg_add_partition_fills(cx, self->arena, &self->pruner.metadata->schema, item->batch.spec,
                                              file->partition, split));
    if (self->gives_hidden)
        skua_hidden_add_fills(self->arena, file, split);
    if (self->deletes)
        SKUA_TRY(skua_delete_index_find(cx, self->deletes, file, &split->deletes));
    if (!self->tracker)
        return SKUA_OK;
    skua_tracked_file *tracked;
    SKUA_TRY(
        skua_tracker_add(cx, self->tracker, &self->manifests.items[item->manifest], &item->batch, index, &tracked));
    if (!skua_tracker_follow(self->arena, self->tracker, tracked,
                             skua_chunk_file_matches(files, index, self->pruner.request), split))
        *out = NULL;
    return SKUA_OK;
}

static skua_status note_answered(skua_ctx *cx, skua_lister *lister, skua_file_chunk *files, uint32_t index) {
    listing *self = SKUA_CONTAINER(lister, listing, base);
    const char *recorded = ((const chunk *)files)->batch.files[index].path;
    return skua_seen_files_add(cx, &self->handed_out,
                               skua_iceberg_locate(&files->arena, self->pruner.metadata, recorded));
}

static void release_listing(void *object) {
    listing *self = object;
    for (uint32_t i = 0; i < self->lane_count; i++)
        skua_manifest_cursor_release(&self->lanes[i].cursor);
    skua_chunk_queue_release(&self->queue);
    skua_seen_files_release(&self->handed_out);
}

skua_lister *skua_iceberg_list_files(skua_ctx *cx, skua_arena *arena, const skua_iceberg_metadata *metadata,
                                     skua_manifests manifests, skua_manifests delete_manifests,
                                     const skua_scan_request *request, skua_column_matching matching,
                                     double row_estimate, skua_tracker *tracker) {
    skua_arena *own = skua_arena_child(arena);
    listing *self = SKUA_NEW(own, listing);
    static const skua_lister_ops ops = {next_chunk, exclude, identify, is_plain, make_split, note_answered};
    self->base = (skua_lister){&ops, .matching = matching};
    self->base.source.rows_listed = row_estimate > 0 && row_estimate < (double)INT64_MAX ? (int64_t)row_estimate : 0;
    self->pruner = skua_pruner_make(cx, own, metadata, request);
    self->reading = skua_manifest_reading_make(metadata, self->pruner.columns, false, request->counters);
    self->manifests = manifests;
    self->delete_manifests = delete_manifests;
    self->delete_reading = (skua_delete_reading){matching, request->counters};
    self->tracker = tracker;
    SKUA_EACH(column, request->columns)
        self->gives_hidden |= skua_hidden_is_column(&metadata->schema.columns.items[column->field]);
    self->arena = own;
    skua_arena_defer(own, release_listing, self);
    return &self->base;
}
