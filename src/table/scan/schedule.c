#include "table/scan/schedule.h"

#include "io/file_cache/file_cache.h"

enum {
    CLAIM_BLOCKS = 4,
    /* Where the halves meet, both workers decompress the same page of each column. */
    SMALLEST_THEFT_BLOCKS = 10,
    /* With its dictionaries and pages decompressed. */
    MEMORY_OVER_CHUNK_BYTES = 3,
    MOST_FILES_AHEAD = 64,
    MOST_GROUPS_AHEAD = 128,
    MOST_BYTES_AHEAD = 256 * 1024 * 1024
};

typedef struct job {
    enum { JOB_NONE, JOB_START_FILE, JOB_CONTINUE_FILE, JOB_PREPARE_GROUP, JOB_READ_ROWS, JOB_WAIT } kind;
    skua_data_file *file;
    skua_row_group *group;
} job;

void skua_schedule_init(skua_ctx *cx, skua_scan_spec *spec, skua_split_source *splits, bool keeps_order,
                        skua_schedule *out) {
    *out = (skua_schedule){.spec = spec, .splits = splits, .keeps_order = keeps_order, .arena = skua_arena_for(cx)};
    splits->wake = &out->wake;
    splits->keeps_order = keeps_order;
}

void skua_schedule_release(skua_schedule *schedule) {
    while (schedule->groups) {
        skua_row_group *group = schedule->groups;
        schedule->groups = group->next;
        skua_row_group_free(group);
    }
    while (schedule->files) {
        skua_data_file *file = schedule->files;
        schedule->files = file->next;
        skua_data_file_free(file);
    }
    skua_arena_release(&schedule->arena);
}

/* ---- Shares ---- */

static uint64_t pack_blocks(uint32_t next, uint32_t end) {
    return (uint64_t)end << 32 | next;
}

static uint32_t next_block(uint64_t blocks) {
    return (uint32_t)blocks;
}

static uint32_t end_block(uint64_t blocks) {
    return (uint32_t)(blocks >> 32);
}

static uint32_t blocks_left(uint64_t blocks) {
    return end_block(blocks) - next_block(blocks);
}

/* A worker that a limit stops never leaves its group, for which others may be waiting. */
static void wake_others(void *schedule) {
    skua_signal_notify(&((skua_schedule *)schedule)->wake);
}

skua_share *skua_schedule_join(skua_arena *arena, skua_schedule *schedule) {
    skua_arena_defer(arena, wake_others, schedule);
    SKUA_SCOPED(skua_guard) guard = skua_lock(&schedule->mutex);
    /* The padding keeps each worker's share in a cache line of its own. */
    skua_share *share = skua_arena_zeroed(&schedule->arena, sizeof *share + SKUA_PADDING);
    share->next = schedule->shares;
    schedule->shares = share;
    return share;
}

bool skua_schedule_claim(skua_schedule *schedule, skua_share *share, int64_t *first, int64_t *end) {
    uint64_t blocks = share->blocks;
    uint32_t count = 0;
    do {
        count = SKUA_MIN(blocks_left(blocks), CLAIM_BLOCKS);
        if (count == 0)
            return false;
    } while (!atomic_compare_exchange_weak(&share->blocks, &blocks, blocks + count));
    *first = (int64_t)next_block(blocks) * SKUA_BATCH_ROWS;
    *end = SKUA_MIN(*first + (int64_t)count * SKUA_BATCH_ROWS, share->group->row_count);
    schedule->rows_done += *end - *first;
    return true;
}

static void enter_group(skua_share *share, skua_row_group *group, uint32_t first_block, uint32_t last_block) {
    share->group = group;
    share->blocks = pack_blocks(first_block, last_block);
    group->worker_count++;
}

static bool steal_rows(skua_schedule *schedule, skua_share *thief) {
    for (;;) {
        skua_share *victim = NULL;
        uint64_t most = 0;
        for (skua_share *share = schedule->shares; share; share = share->next) {
            uint64_t blocks = share->blocks;
            if (blocks_left(blocks) > blocks_left(most)) {
                victim = share;
                most = blocks;
            }
        }
        if (!victim || blocks_left(most) / 2 < SMALLEST_THEFT_BLOCKS)
            return false;
        uint32_t middle = end_block(most) - blocks_left(most) / 2;
        if (atomic_compare_exchange_strong(&victim->blocks, &most, pack_blocks(next_block(most), middle))) {
            enter_group(thief, victim->group, middle, end_block(most));
            return true;
        }
    }
}

/* ---- Choosing a job, under the lock ---- */

/* Whether the next group must wait until another has ended. */
static bool is_crowded(const skua_ctx *cx, const skua_schedule *schedule) {
    const skua_row_group *group = schedule->groups;
    while (group && group->state != SKUA_GROUP_WAITING)
        group = group->next;
    if (!group || schedule->bytes_running == 0)
        return false;
    uint64_t needed = (schedule->bytes_running + group->chunk_bytes) * MEMORY_OVER_CHUNK_BYTES;
    return needed > SKUA_MAX(skua_budget_limit(&cx->query->budget) / 5, skua_budget_available(&cx->query->budget) / 2);
}

static bool take_waiting_group(skua_schedule *schedule, skua_share *share) {
    for (skua_row_group *group = schedule->groups; group; group = group->next) {
        if (group->state == SKUA_GROUP_WAITING && !group->is_probing && skua_row_group_is_ready(group)) {
            group->state = SKUA_GROUP_RUNNING;
            schedule->groups_pending--;
            schedule->bytes_pending -= group->fetch_bytes;
            schedule->bytes_running += group->chunk_bytes;
            enter_group(share, group, 0, (uint32_t)((group->row_count + SKUA_BATCH_ROWS - 1) / SKUA_BATCH_ROWS));
            return true;
        }
        if (group->state != SKUA_GROUP_RUNNING && schedule->keeps_order)
            break;
    }
    return false;
}

static bool has_more_groups(const skua_data_file *file) {
    return file->state != SKUA_FILE_OPEN || file->groups_begun < file->group_count;
}

static bool any_file_has_more_groups(const skua_schedule *schedule) {
    for (const skua_data_file *file = schedule->files; file; file = file->next)
        if (has_more_groups(file))
            return true;
    return false;
}

/* A group whose probes have arrived, or a file whose footer has. */
static job continue_after_read(skua_schedule *schedule) {
    for (skua_row_group *group = schedule->groups; group; group = group->next) {
        if (group->state == SKUA_GROUP_WAITING && group->is_probing && skua_row_group_is_ready(group)) {
            group->state = SKUA_GROUP_BUSY;
            return (job){JOB_PREPARE_GROUP, .group = group};
        }
    }
    for (skua_data_file *file = schedule->files; file; file = file->next) {
        if (file->state == SKUA_FILE_AWAITING_FOOTER && skua_data_file_can_continue(file)) {
            file->state = SKUA_FILE_BUSY;
            return (job){JOB_CONTINUE_FILE, .file = file};
        }
    }
    return (job){JOB_NONE};
}

static job begin_group(skua_ctx *cx, skua_schedule *schedule) {
    skua_data_file *file = schedule->files;
    while (file && (!has_more_groups(file) || (file->state != SKUA_FILE_OPEN && !schedule->keeps_order)))
        file = file->next;
    if (!file || file->state != SKUA_FILE_OPEN)
        return (job){JOB_NONE};
    skua_row_group **link = &schedule->groups;
    while (*link)
        link = &(*link)->next;
    uint32_t turn = file->groups_begun++;
    *link = skua_row_group_new(cx, file, file->group_order ? file->group_order[turn] : turn);
    schedule->groups_pending++;
    return (job){JOB_PREPARE_GROUP, .group = *link};
}

static skua_status begin_file(skua_ctx *cx, skua_schedule *schedule, job *out) {
    if (schedule->splits_are_done)
        return SKUA_OK;
    const skua_split *split = NULL;
    skua_pull pull = SKUA_PULL_DONE;
    SKUA_TRY(schedule->splits->next(cx, schedule->splits, &split, &pull));
    schedule->splits_are_done = pull == SKUA_PULL_DONE;
    if (pull != SKUA_PULL_READY)
        return SKUA_OK;
    if (!schedule->has_had_split)
        SKUA_TRY(skua_scan_spec_add_keys(cx, &schedule->arena, schedule->splits->key_columns, schedule->spec));
    schedule->has_had_split = true;
    skua_store *store = NULL;
    SKUA_TRY(skua_store_for_path(cx, split->file.path, &store));
    bool is_immediate = store->is_immediate || split->contents;
    /* With a file cache, it takes a read that has to be awaited. */
    schedule->reads_ahead |= !is_immediate && !skua_file_cache_serves_reads(cx);
    skua_data_file **link = &schedule->files;
    while (*link)
        link = &(*link)->next;
    *link = skua_data_file_new(cx, schedule->spec, split, is_immediate, &schedule->wake);
    schedule->file_count++;
    schedule->tail_bytes += skua_tail_read_size(&(*link)->tail_read);
    *out = (job){JOB_START_FILE, .file = *link};
    return SKUA_OK;
}

/* With a limit the first group may be the last that is wanted, so the depth grows only as groups prove too few. */
static uint64_t depth_ahead(const skua_schedule *schedule, uint64_t most) {
    return schedule->spec->request->row_limit < 0 ? most : SKUA_MIN(most, schedule->groups_ended);
}

/* Reading ahead may take a quarter of what the query has left. */
static bool has_memory_ahead(skua_ctx *cx, const skua_schedule *schedule) {
    uint64_t held = schedule->bytes_pending + schedule->tail_bytes;
    return held < MOST_BYTES_AHEAD && held * 3 < skua_budget_available(&cx->query->budget);
}

/* What one group gives may then rule out the next. */
static bool seeks_best_rows(const skua_schedule *schedule) {
    skua_summary *summary = schedule->splits->summary;
    return skua_request_threshold_slot(schedule->spec->request) ||
           (summary && skua_summary_only_group(summary) && skua_summary_goals_of(summary).count > 0);
}

static skua_status choose_read_ahead(skua_ctx *cx, skua_schedule *schedule, job *out) {
    *out = continue_after_read(schedule);
    if (out->kind != JOB_NONE || !has_memory_ahead(cx, schedule))
        return SKUA_OK;
    uint64_t most_groups = depth_ahead(schedule, MOST_GROUPS_AHEAD);
    if (seeks_best_rows(schedule))
        most_groups = SKUA_MIN(most_groups, schedule->groups_ended);
    if (schedule->groups_pending < most_groups)
        *out = begin_group(cx, schedule);
    if (out->kind == JOB_NONE && schedule->file_count < depth_ahead(schedule, MOST_FILES_AHEAD))
        return begin_file(cx, schedule, out);
    return SKUA_OK;
}

/* Without this limit, workers would begin every file of the table while the first one's deletes are loaded. */
static bool enough_files_await_deletes(skua_ctx *cx, const skua_schedule *schedule) {
    int64_t count = 0;
    for (const skua_data_file *file = schedule->files; file; file = file->next)
        count += file->state != SKUA_FILE_OPEN && file->has_deletes;
    return count >= (schedule->keeps_order ? 1 : cx->query->settings.threads);
}

/* For a worker with nothing to read. Where reads are already on their way, more would only break the limits. */
static skua_status choose_read_now(skua_ctx *cx, skua_schedule *schedule, job *out) {
    *out = continue_after_read(schedule);
    if (out->kind != JOB_NONE || (schedule->reads_ahead && schedule->groups_pending > 0))
        return SKUA_OK;
    *out = begin_group(cx, schedule);
    if (out->kind != JOB_NONE || (schedule->reads_ahead && any_file_has_more_groups(schedule)))
        return SKUA_OK;
    return enough_files_await_deletes(cx, schedule) ? SKUA_OK : begin_file(cx, schedule, out);
}

static skua_status choose_job(skua_ctx *cx, skua_schedule *schedule, skua_share *share, job *out) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&schedule->mutex);
    *out = (job){JOB_NONE};
    if (schedule->reads_ahead)
        SKUA_TRY(choose_read_ahead(cx, schedule, out));
    bool crowded = is_crowded(cx, schedule);
    if (out->kind == JOB_NONE && !crowded && take_waiting_group(schedule, share))
        out->kind = JOB_READ_ROWS;
    if (out->kind == JOB_NONE && !crowded)
        SKUA_TRY(choose_read_now(cx, schedule, out));
    if (out->kind == JOB_NONE && steal_rows(schedule, share))
        out->kind = JOB_READ_ROWS;
    if (out->kind == JOB_NONE &&
        (!schedule->splits_are_done || schedule->groups_pending > 0 || any_file_has_more_groups(schedule)))
        out->kind = JOB_WAIT;
    return SKUA_OK;
}

/* ---- Doing a job ---- */

/* What the lists no longer hold, to be freed once the lock is let go: declare it before the guard. */
typedef struct garbage {
    skua_row_group *group;
    skua_data_file *file;
} garbage;

static void garbage_release(garbage *unlinked) {
    if (unlinked->group)
        skua_row_group_free(unlinked->group);
    if (unlinked->file)
        skua_data_file_free(unlinked->file);
}

static void end_file_if_done(skua_schedule *schedule, skua_data_file *file, garbage *unlinked) {
    if (file->groups_ended < file->group_count)
        return;
    skua_data_file **link = &schedule->files;
    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    schedule->file_count--;
    schedule->tail_bytes -= skua_tail_read_size(&file->tail_read);
    unlinked->file = file;
    if (schedule->splits->end)
        schedule->splits->end(schedule->splits);
}

static void end_group(skua_schedule *schedule, skua_row_group *group, garbage *unlinked) {
    skua_row_group **link = &schedule->groups;
    while (*link != group)
        link = &(*link)->next;
    *link = group->next;
    unlinked->group = group;
    schedule->groups_ended++;
    group->file->groups_ended++;
    end_file_if_done(schedule, group->file, unlinked);
}

void skua_schedule_leave(skua_schedule *schedule, skua_share *share) {
    SKUA_SCOPED(garbage) unlinked = {0};
    SKUA_SCOPED(skua_guard) guard = skua_lock(&schedule->mutex);
    if (--share->group->worker_count == 0) {
        schedule->bytes_running -= share->group->chunk_bytes;
        end_group(schedule, share->group, &unlinked);
    }
    share->group = NULL;
}

static void publish_file(skua_schedule *schedule, skua_data_file *file) {
    SKUA_SCOPED(garbage) unlinked = {0};
    SKUA_SCOPED(skua_guard) guard = skua_lock(&schedule->mutex);
    skua_split_source *splits = schedule->splits;
    file->state = file->is_open ? SKUA_FILE_OPEN : SKUA_FILE_AWAITING_FOOTER;
    schedule->reads_ahead |= !file->is_immediate && !file->tail_read.tail;
    if (!file->is_open)
        return;
    file->number = splits->opened.count;
    if (splits->gives_addresses && file->tail_read.tail)
        SKUA_PUSH(&schedule->arena, &splits->opened,
                  {skua_arena_copy(&schedule->arena, file->split, sizeof *file->split),
                   file->tail_read.tail->contents.version, file->row_count});
    if (!file->tail_read.tail)
        schedule->rows_done += file->split->row_count;
    end_file_if_done(schedule, file, &unlinked);
}

static void publish_group(skua_schedule *schedule, skua_row_group *group) {
    SKUA_SCOPED(garbage) unlinked = {0};
    SKUA_SCOPED(skua_guard) guard = skua_lock(&schedule->mutex);
    group->state = SKUA_GROUP_WAITING;
    schedule->bytes_pending += group->fetch_bytes;
    schedule->reads_ahead |= group->fetches.count > 0;
    if (group->is_skipped) {
        schedule->groups_pending--;
        schedule->rows_done += group->row_count;
        end_group(schedule, group, &unlinked);
    }
}

static skua_status do_job(skua_ctx *cx, skua_schedule *schedule, job chosen) {
    if (chosen.file) {
        SKUA_TRY(chosen.kind == JOB_START_FILE ? skua_data_file_start(cx, chosen.file)
                                               : skua_data_file_continue(cx, chosen.file));
        publish_file(schedule, chosen.file);
    } else if (chosen.group) {
        SKUA_TRY(skua_row_group_prepare(cx, chosen.group));
        publish_group(schedule, chosen.group);
    }
    skua_signal_notify(&schedule->wake);
    return SKUA_OK;
}

skua_status skua_schedule_assign(skua_ctx *cx, skua_schedule *schedule, skua_share *share, skua_pull *pull) {
    job chosen;
    do {
        SKUA_TRY(skua_poll(cx));
        uint64_t seen = skua_signal_version(&schedule->wake);
        SKUA_TRY(choose_job(cx, schedule, share, &chosen));
        if (chosen.kind == JOB_WAIT)
            skua_park(cx, &schedule->wake, seen);
        if (chosen.kind == JOB_WAIT || chosen.kind == JOB_NONE) {
            *pull = chosen.kind == JOB_WAIT ? SKUA_PULL_BLOCKED : SKUA_PULL_DONE;
            return SKUA_OK;
        }
        SKUA_TRY(do_job(cx, schedule, chosen));
    } while (chosen.kind != JOB_READ_ROWS);
    *pull = SKUA_PULL_READY;
    return SKUA_OK;
}
