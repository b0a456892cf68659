#include "table/paimon/walk.h"

#include <inttypes.h>

#include "table/index/view.h"

/* So little metadata is decoded sooner than another thread wakes. */
enum { INLINE_MANIFEST_BYTES = 64 * 1024 };

typedef struct job job;

typedef struct job_task {
    skua_task task;
    job *job;
} job_task;

/* Loads one manifest, and once the prelude is over, makes its chunks. Each of the two may be a task. */
struct job {
    job_task tasks[2];
    skua_paimon_walk *walk;
    const skua_paimon_manifest *manifest; /* NULL for the index manifest */
    uint64_t first_position;              /* of its entries in the replay */
    skua_file file;
    skua_cached held;
    _Atomic int stage;
    skua_paimon_chunk *chunks;
};
enum { NEW, LOADING, LOADED, CHUNKING, DONE };

typedef struct skua_paimon_walk_state {
    bool uses_tasks;
    uint32_t width;
    job *jobs; /* one for each manifest, and one for the index manifest */
    uint32_t taken;
    SKUA_LIST(job *) prelude;
    _Atomic uint32_t prelude_left;
    skua_mutex mutex; /* guards the next two, until the prelude is over */
    skua_arena *deletions_arena;
    skua_byte_map last_deletions; /* from an entry's key to a position */
} state;

/* ---- One manifest ---- */

static bool is_prelude(const job *work) {
    return !work->manifest || work->manifest->deleted_count > 0;
}

static skua_bytes key_of(const skua_paimon_entry *entry) {
    return (skua_bytes){(const uint8_t *)&entry->key, sizeof entry->key};
}

static skua_status note_deletions(skua_ctx *cx, const job *work, const skua_paimon_entries *entries) {
    state *self = work->walk->state;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->mutex);
    for (uint32_t at = 0; at < entries->all.count; at++) {
        if (!entries->all.items[at]->is_deletion)
            continue;
        void **home = skua_byte_map_put(self->deletions_arena, &self->last_deletions, key_of(entries->all.items[at]));
        uint64_t *last = *home = *home ? *home : SKUA_NEW(self->deletions_arena, uint64_t);
        *last = SKUA_MAX(*last, work->first_position + at);
    }
    return skua_poll(cx);
}

static skua_status take_entries(skua_ctx *cx, const job *work) {
    const skua_paimon_entries *entries = work->held.value;
    int64_t added = entries->all.count - entries->deletion_count;
    SKUA_COUNT(cx, work->walk->counters, manifests_read, work->walk->counters != NULL);
    if (added != work->manifest->added_count || entries->deletion_count != work->manifest->deleted_count)
        return skua_fail(cx, SKUA_DATA_CORRUPTED,
                         "Paimon manifest \"%s\" adds %" PRId64 " files and deletes %" PRId64
                         ", but its list states %" PRId64 " and %" PRId64,
                         work->file.path, added, entries->deletion_count, work->manifest->added_count,
                         work->manifest->deleted_count);
    return is_prelude(work) ? note_deletions(cx, work, entries) : SKUA_OK;
}

static skua_status load(skua_ctx *cx, job *work) {
    state *self = work->walk->state;
    skua_paimon_reading reading = work->manifest
                                      ? skua_paimon_whole("manifest", skua_paimon_entries_decode, work->file)
                                      : skua_paimon_whole("index manifest", skua_paimon_vectors_decode, work->file);
    reading.read.counters = work->walk->counters;
    SKUA_TRY(skua_paimon_advance(cx, &reading, self->uses_tasks ? NULL : work->walk->wake, &work->held));
    if (work->held.value && work->manifest)
        SKUA_TRY(take_entries(cx, work));
    if (work->held.value && is_prelude(work))
        self->prelude_left--;
    return SKUA_OK;
}

static bool is_live(const job *work, const skua_paimon_entry *entry, uint32_t at) {
    const uint64_t *last = skua_byte_map_get(&work->walk->state->last_deletions, key_of(entry));
    return !entry->is_deletion && (!last || *last < work->first_position + at);
}

static skua_status fill_chunk(skua_ctx *cx, const job *work, uint32_t *next, skua_paimon_chunk *chunk) {
    const skua_paimon_walk *walk = work->walk;
    const skua_paimon_entries *entries = work->held.value;
    const skua_byte_map *vectors = walk->state->jobs[walk->manifests.count].held.value;
    skua_arena *arena = &chunk->base.arena;
    uint32_t room = SKUA_MIN(entries->all.count - *next, (uint32_t)SKUA_BATCH_ROWS), count = 0;
    int64_t *row_counts = SKUA_TAKE_ARRAY(arena, int64_t, room);
    chunk->files = SKUA_TAKE_ARRAY(arena, skua_paimon_file, room);
    chunk->manifest = (uint32_t)(work - walk->state->jobs);
    skua_cached_share(&work->held, skua_cached_new(arena));
    for (; *next < entries->all.count && count < room; ++*next) {
        const skua_paimon_entry *entry = entries->all.items[*next];
        if (!is_live(work, entry, *next))
            continue;
        chunk->files[count] =
            (skua_paimon_file){entry, skua_paimon_find_era(walk->metadata, entry->schema_id),
                               vectors ? skua_byte_map_get(vectors, skua_bytes_of(entry->name)) : NULL};
        if (!chunk->files[count].era)
            return skua_fail(cx, SKUA_DATA_CORRUPTED,
                             "Paimon manifest \"%s\": data file \"%s\" has schema %" PRId64 ", which is missing",
                             work->file.path, entry->name, entry->schema_id);
        row_counts[count++] = entry->row_count;
    }
    chunk->base.stats = (skua_stats){count, row_counts, .query = cx->query};
    chunk->base.is_excluded = SKUA_NEW_ARRAY(arena, bool, count);
    return walk->prepare && count > 0 ? walk->prepare(cx, walk, chunk) : SKUA_OK;
}

static skua_status make_chunks(skua_ctx *cx, job *work) {
    const skua_paimon_entries *entries = work->held.value;
    skua_paimon_chunk **link = &work->chunks;
    for (uint32_t next = 0; next < entries->all.count; link = &(*link)->next) {
        *link = skua_file_chunk_new(cx, sizeof **link);
        SKUA_TRY(fill_chunk(cx, work, &next, *link));
        SKUA_TRY(skua_poll(cx));
    }
    skua_cached_release(&work->held);
    return SKUA_OK;
}

/* Goes as far as it can. `*is_blocked` says that it waits for a read. */
static skua_status advance(skua_ctx *cx, job *work, bool *is_blocked) {
    if (work->stage == LOADING)
        SKUA_TRY(load(cx, work));
    *is_blocked = !work->held.value;
    if (*is_blocked)
        return SKUA_OK;
    bool must_wait = work->manifest && work->walk->state->prelude_left > 0;
    if (work->manifest && !must_wait)
        SKUA_TRY(make_chunks(cx, work));
    work->stage = must_wait ? LOADED : DONE;
    return SKUA_OK;
}

static skua_status run_job(skua_ctx *cx, skua_task *task, skua_step *step) {
    job *work = SKUA_CONTAINER(task, job_task, task)->job;
    bool is_blocked;
    SKUA_TRY(advance(cx, work, &is_blocked));
    *step = is_blocked ? SKUA_STEP_PARKED : SKUA_STEP_DONE;
    if (!is_blocked)
        skua_signal_notify(work->walk->wake);
    return SKUA_OK;
}

/* ---- All of them ---- */

static skua_status drive(skua_ctx *cx, const state *self, job *work) {
    int stage = work->stage;
    bool goes_on = stage == NEW || (stage == LOADED && self->prelude_left == 0), is_blocked;
    if (goes_on)
        work->stage = stage + 1;
    if (!self->uses_tasks)
        return goes_on || stage == LOADING ? advance(cx, work, &is_blocked) : SKUA_OK;
    if (goes_on) {
        job_task *task = &work->tasks[stage == LOADED];
        *task = (job_task){.task.run = run_job, .job = work};
        skua_task_submit(cx, &task->task);
    }
    return SKUA_OK;
}

static skua_status drive_window(skua_ctx *cx, const skua_paimon_walk *walk) {
    const state *self = walk->state;
    for (uint32_t at = 0, busy = 0; self->prelude_left > 0 && at < self->prelude.count && busy < self->width; at++) {
        SKUA_TRY(drive(cx, self, self->prelude.items[at]));
        busy += self->prelude.items[at]->stage == LOADING;
    }
    for (uint32_t at = self->taken; at < walk->manifests.count && at - self->taken < self->width; at++)
        SKUA_TRY(drive(cx, self, &self->jobs[at]));
    return SKUA_OK;
}

skua_status skua_paimon_walk_next(skua_ctx *cx, skua_paimon_walk *walk, skua_paimon_chunk **out, skua_pull *pull) {
    state *self = walk->state;
    for (*out = NULL, *pull = SKUA_PULL_DONE; self->taken < walk->manifests.count; self->taken++) {
        job *work = &self->jobs[self->taken];
        SKUA_TRY(drive_window(cx, walk));
        if (work->stage != DONE) {
            *pull = SKUA_PULL_BLOCKED;
            break;
        }
        if (work->chunks) {
            *out = work->chunks;
            *pull = SKUA_PULL_READY;
            work->chunks = work->chunks->next;
            break;
        }
    }
    return SKUA_OK;
}

static void release_jobs(void *object) {
    const skua_paimon_walk *walk = object;
    for (job *work = walk->state->jobs; work <= walk->state->jobs + walk->manifests.count; work++) {
        skua_cached_release(&work->held);
        while (work->chunks) {
            skua_paimon_chunk *chunk = work->chunks;
            work->chunks = chunk->next;
            skua_file_chunk_free(&chunk->base);
        }
    }
}

/* A decoded manifest takes far more room than its file. */
static skua_status choose_width(skua_ctx *cx, const skua_paimon_walk *walk) {
    const double growth = 16;
    state *self = walk->state;
    skua_store *store;
    SKUA_TRY(skua_store_for_path(cx, walk->metadata->location, &store));
    double bytes = 1;
    SKUA_EACH(manifest, walk->manifests)
        bytes += (double)manifest->size_bytes;
    self->uses_tasks = walk->may_use_tasks && bytes > (double)INLINE_MANIFEST_BYTES;
    double width = (double)cx->query->settings.manifest_parallelism;
    if (store->is_immediate)
        width = SKUA_MIN(width, self->uses_tasks ? 2 * (double)cx->query->settings.threads : 1);
    double fitting = (double)skua_budget_available(&cx->query->budget) / 4 / growth / bytes * walk->manifests.count;
    self->width = (uint32_t)SKUA_MAX(SKUA_MIN(width, fitting), 1);
    return SKUA_OK;
}

skua_status skua_paimon_walk_start(skua_ctx *cx, skua_arena *arena, skua_paimon_walk *walk) {
    const skua_paimon_metadata *metadata = walk->metadata;
    state *self = walk->state = SKUA_NEW(arena, state);
    self->deletions_arena = skua_arena_child(arena);
    self->jobs = SKUA_NEW_ARRAY(arena, job, walk->manifests.count + 1);
    skua_arena_defer(arena, release_jobs, walk);
    const char *index_manifest = walk->reads_vectors && metadata->snapshot ? metadata->snapshot->index_manifest : NULL;
    for (uint32_t at = 0; at < walk->manifests.count + (index_manifest != NULL); at++) {
        job *work = &self->jobs[at];
        work->walk = walk;
        work->manifest = at < walk->manifests.count ? &walk->manifests.items[at] : NULL;
        work->first_position = (uint64_t)at << 32;
        work->file = work->manifest
                         ? skua_paimon_manifest_file(arena, metadata, work->manifest->name, work->manifest->size_bytes)
                         : skua_paimon_manifest_file(arena, metadata, index_manifest, 0);
        if (is_prelude(work))
            SKUA_PUSH(arena, &self->prelude, work);
    }
    self->prelude_left = self->prelude.count;
    return choose_width(cx, walk);
}

typedef struct visiting {
    skua_paimon_walk walk;
    skua_paimon_visitor *visit;
    void *context;
} visiting;

static skua_status visit_ready(skua_ctx *cx, void *context, bool *is_done) {
    visiting *self = context;
    for (;;) {
        skua_paimon_chunk *chunk;
        skua_pull pull;
        SKUA_TRY(skua_paimon_walk_next(cx, &self->walk, &chunk, &pull));
        *is_done = pull == SKUA_PULL_DONE;
        if (!chunk)
            return SKUA_OK;
        skua_status status = self->visit(cx, self->context, chunk);
        skua_file_chunk_free(&chunk->base);
        SKUA_TRY(status);
        SKUA_TRY(skua_poll(cx));
    }
}

skua_status skua_paimon_walk_all(skua_ctx *cx, const skua_paimon_metadata *metadata, skua_paimon_manifests manifests,
                                 skua_paimon_visitor *visit, void *context) {
    skua_signal wake = {0};
    visiting self = {{metadata, manifests, .wake = &wake}, visit, context};
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    SKUA_TRY(skua_paimon_walk_start(cx, &arena, &self.walk));
    return skua_index_await(cx, &wake, visit_ready, &self);
}
