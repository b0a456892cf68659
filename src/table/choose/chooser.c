/* Turns a lister's chunks into the splits that a scan must read, in *rounds*: gather some chunks, ask the indexes,
 * rank the files, and hand them out, each judged once more by all that the scan has found by then. */
#include "table/choose/candidates.h"
#include "table/index/lookup.h"
#include "table/index/top_values.h"

/* It bounds the statistics that are held at once. */
enum { MOST_FILES_IN_ROUND = 65536 };

/* The best file goes alone, and then a few, each wave after the last has ended: most often they settle the matter. */
static const uint32_t wave_ends[] = {1, 5, 21, UINT32_MAX};

typedef struct skua_chooser {
    skua_lister *lister;
    const skua_table *table;
    const skua_scan_request *request;
    skua_arena *arena;
    const skua_filter_slot *top; /* the slot with a threshold, or NULL */
    skua_type top_type;
    bool ranks_files;
    bool is_started;
    bool is_listed;
    skua_index_view *indexes; /* NULL if there are none to ask */
    skua_index_lookup *lookup;

    enum { GATHERING, SEEDING, LOOKING_UP, HANDING_OUT } stage;
    skua_arena *round;
    skua_candidates candidates;
    size_t files_held;         /* in the candidates' chunks */
    skua_index_query *queries; /* one for each candidate */
    skua_top_values *seeding;
    uint32_t next;
    uint32_t wave;
    uint32_t open_splits;
} chooser;

static skua_type column_type(const chooser *self, skua_column_id column) {
    return skua_request_column_type(self->table, self->request, column);
}

/* A table without a place for Skua's indexes may have some of its own format's. */
static bool may_have_indexes(const skua_settings *settings, const skua_index_home *home) {
    return settings->file_index_enabled && home &&
           (home->options.count > 0 || !home->location || *settings->index_location);
}

static void start(skua_ctx *cx, chooser *self) {
    skua_split_source *source = &self->lister->source;
    self->is_started = true;
    self->top = skua_request_threshold_slot(self->request);
    if (self->top)
        self->top_type = column_type(self, self->top->column);
    self->ranks_files = self->top || (source->summary && skua_summary_goals_of(source->summary).count > 0);
    if (!may_have_indexes(&cx->query->settings, self->table->index_home))
        return;
    source->tests = skua_index_tests_of(cx, self->arena, self->table, self->request);
    skua_positions fields = skua_index_test_fields(self->arena, self->request, source->tests);
    if (self->top && self->request->top_rows > 0)
        SKUA_PUSH(self->arena, &fields, skua_request_field(self->request, self->top->column));
    if (fields.count > 0)
        self->indexes =
            skua_index_view_open(cx, self->arena, self->table, fields, self->request->counters, source->wake);
}

/* ---- Gathering ---- */

static void pass_over(chooser *self, int64_t row_count) {
    self->lister->source.rows_listed -= SKUA_MAX(row_count, 0);
}

static void judge_join_filters(skua_ctx *cx, chooser *self, skua_candidate_chunk *chunk) {
    uint32_t ready = 0;
    SKUA_EACH(slot, self->request->slots)
        ready += slot != self->top && skua_runtime_filter_is_ready(slot->filter);
    if (ready == chunk->slots_judged || !cx->query->settings.file_pruning_enabled)
        return;
    chunk->slots_judged = ready;
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    SKUA_EACH(slot, self->request->slots) {
        const skua_expr *column = skua_expr_column(&scratch, slot->column, column_type(self, slot->column));
        const skua_expr *condition =
            slot == self->top ? NULL : skua_runtime_filter_probe(&scratch, slot->filter, column);
        if (condition)
            self->lister->ops->exclude(self->lister, chunk->files, condition);
    }
}

static bool stands_whole(chooser *self, const skua_candidate *candidate) {
    const skua_file_chunk *files = candidate->chunk->files;
    return skua_chunk_file_matches(files, candidate->file, self->request) &&
           self->lister->ops->is_plain(self->lister, files, candidate->file);
}

static skua_status sum_up(skua_ctx *cx, chooser *self, const skua_candidate *candidate, bool *is_answered) {
    skua_lister *lister = self->lister;
    *is_answered =
        candidate->group && stands_whole(self, candidate) &&
        skua_summary_take_unit(lister->source.summary, candidate->group, &candidate->chunk->view, candidate->file);
    if (!*is_answered || !lister->ops->note_answered)
        return SKUA_OK;
    return lister->ops->note_answered(cx, lister, candidate->chunk->files, candidate->file);
}

static void free_chunk(void *chunk) {
    skua_file_chunk_free(chunk);
}

static skua_status add_candidates(skua_ctx *cx, chooser *self, skua_file_chunk *files) {
    skua_summary *summary = self->lister->source.summary;
    skua_arena *arena = &files->arena;
    skua_candidate_chunk *chunk = SKUA_NEW(arena, skua_candidate_chunk);
    chunk->files = files;
    judge_join_filters(cx, self, chunk);
    if (summary)
        chunk->view = skua_summary_view_of(arena, summary, &files->stats);
    if (self->top)
        chunk->ordered =
            skua_stats_describe(arena, skua_expr_column(arena, self->top->column, self->top_type), &files->stats);
    uint32_t excluded = 0, answered = 0;
    int64_t rows_passed = 0;
    for (uint32_t file = 0; file < files->stats.unit_count; file++) {
        skua_candidate candidate = {chunk, file};
        bool is_answered = false;
        if (summary && !files->is_excluded[file]) {
            candidate.group = skua_summary_group_of(summary, &chunk->view, file);
            SKUA_TRY(sum_up(cx, self, &candidate, &is_answered));
        }
        if (!files->is_excluded[file] && !is_answered) {
            SKUA_PUSH(self->round, &self->candidates, candidate);
            continue;
        }
        ++*(files->is_excluded[file] ? &excluded : &answered);
        rows_passed += SKUA_MIN(SKUA_MAX(skua_candidate_rows(&candidate), 0), INT64_MAX >> 32);
    }
    pass_over(self, rows_passed);
    SKUA_COUNT(cx, self->request->counters, files_skipped, excluded);
    SKUA_COUNT(cx, self->request->counters, files_answered_from_metadata, answered);
    return SKUA_OK;
}

/* The round keeps a chunk only if it has candidates. */
static skua_status add_chunk(skua_ctx *cx, chooser *self, skua_file_chunk *files) {
    uint32_t known = self->candidates.count;
    skua_status status = add_candidates(cx, self, files);
    if (self->candidates.count == known) {
        skua_file_chunk_free(files);
        return status;
    }
    self->files_held += files->stats.unit_count;
    skua_arena_defer(self->round, free_chunk, files);
    return status;
}

static bool is_round_full(const skua_ctx *cx, const chooser *self) {
    enum { BYTES_FOR_A_FILE = 4096 };
    if (!self->ranks_files && !self->indexes)
        return self->candidates.count > 0;
    return self->files_held >= MOST_FILES_IN_ROUND ||
           self->files_held * BYTES_FOR_A_FILE > skua_budget_available(&cx->query->budget);
}

/* Ranking wants all files at once; indexes want as many as there are, so that their reads travel together. */
static skua_status gather(skua_ctx *cx, chooser *self, bool *is_done) {
    skua_pull pull = SKUA_PULL_READY;
    while (pull == SKUA_PULL_READY && !self->is_listed && !is_round_full(cx, self)) {
        skua_file_chunk *files = NULL;
        SKUA_TRY(self->lister->ops->next(cx, self->lister, &files, &pull));
        self->is_listed = pull == SKUA_PULL_DONE;
        if (pull == SKUA_PULL_READY)
            SKUA_TRY(add_chunk(cx, self, files));
        SKUA_TRY(skua_poll(cx));
    }
    bool has_indexes = true;
    if (self->indexes && (self->candidates.count > 0 || !self->is_listed))
        SKUA_TRY(skua_index_view_load(cx, self->indexes, &has_indexes));
    *is_done = has_indexes && self->candidates.count > 0 && (pull != SKUA_PULL_BLOCKED || !self->ranks_files);
    return SKUA_OK;
}

/* ---- Indexes ---- */

static void make_queries(chooser *self) {
    bool seeds = !self->lookup && self->top && self->request->top_rows > 0 && self->request->slots.count == 1;
    self->queries = SKUA_NEW_ARRAY(self->round, skua_index_query, self->candidates.count);
    for (uint32_t index = 0; index < self->candidates.count; index++) {
        const skua_candidate *candidate = &self->candidates.items[index];
        self->queries[index] = (skua_index_query){
            self->lister->ops->identify(self->lister, candidate->chunk->files, candidate->file),
            skua_candidate_rows(candidate), .all_rows_count = seeds && stands_whole(self, candidate)};
    }
    self->seeding =
        seeds ? skua_top_values_new(self->round, self->indexes, self->request, self->queries, self->candidates.count)
              : NULL;
}

static skua_status look_up(skua_ctx *cx, chooser *self, bool *is_done) {
    skua_split_source *source = &self->lister->source;
    if (!self->lookup && self->seeding)
        source->tests = skua_index_tests_of(cx, self->arena, self->table, self->request);
    if (!self->lookup)
        self->lookup = skua_index_lookup_new(self->arena, self->indexes, self->request, source->tests);
    SKUA_TRY(skua_index_lookup_run(cx, self->lookup, self->queries, self->candidates.count, is_done));
    if (!*is_done)
        return SKUA_OK;
    uint32_t kept = 0;
    for (uint32_t index = 0; index < self->candidates.count; index++) {
        skua_candidate *candidate = &self->candidates.items[index];
        candidate->index = self->queries[index].index;
        if (self->queries[index].is_ruled_out)
            pass_over(self, skua_candidate_rows(candidate));
        else
            self->candidates.items[kept++] = *candidate;
    }
    SKUA_COUNT(cx, self->request->counters, files_skipped, self->candidates.count - kept);
    SKUA_COUNT(cx, self->request->counters, files_skipped_by_index, self->candidates.count - kept);
    self->candidates.count = kept;
    return SKUA_OK;
}

/* ---- Handing out ---- */

static skua_status rank(skua_ctx *cx, chooser *self) {
    self->next = self->wave = 0;
    if (!self->ranks_files || self->candidates.count < 2)
        return SKUA_OK;
    if (self->top)
        return skua_rank_for_top(cx, self->top->filter->threshold->direction, self->top_type, self->candidates);
    return skua_rank_for_extremes(cx, skua_summary_goals_of(self->lister->source.summary), self->candidates);
}

static bool cannot_win(chooser *self, const skua_candidate *candidate) {
    if (!self->top)
        return candidate->group && skua_summary_ignores_unit(self->lister->source.summary, candidate->group,
                                                             &candidate->chunk->view, candidate->file);
    const skua_threshold *threshold = self->top->filter->threshold;
    skua_prospect prospect = skua_candidate_prospect(candidate, threshold->direction, self->top_type);
    return skua_threshold_excludes(threshold, &prospect);
}

static skua_status judge_again(skua_ctx *cx, chooser *self, const skua_candidate *candidate, bool *is_needless) {
    skua_counters *counters = self->request->counters;
    *is_needless = true;
    judge_join_filters(cx, self, candidate->chunk);
    if (candidate->chunk->files->is_excluded[candidate->file]) {
        SKUA_COUNT(cx, counters, files_skipped, 1);
    } else if (cannot_win(self, candidate)) {
        SKUA_COUNT(cx, counters, files_skipped, 1);
        SKUA_COUNT(cx, counters, files_skipped_by_threshold, 1);
    } else if (self->ranks_files) {
        SKUA_TRY(sum_up(cx, self, candidate, is_needless));
        SKUA_COUNT(cx, counters, files_answered_from_metadata, *is_needless);
    } else {
        *is_needless = false;
    }
    return SKUA_OK;
}

static skua_status make_split(skua_ctx *cx, chooser *self, const skua_candidate *candidate, const skua_split **out) {
    const skua_file_chunk *files = candidate->chunk->files;
    size_t filter_count = self->request->filters.count;
    skua_split *split = NULL;
    SKUA_TRY(self->lister->ops->split(cx, self->lister, files, candidate->file, &split));
    *out = split;
    if (!split) {
        SKUA_COUNT(cx, self->request->counters, files_skipped, 1);
        return SKUA_OK;
    }
    if (files->verdicts && filter_count > 0)
        split->verdicts = skua_arena_copy(self->arena, files->verdicts + candidate->file * filter_count,
                                          filter_count * sizeof(skua_match));
    if (candidate->index)
        SKUA_PUSH(self->arena, &split->indexes, candidate->index);
    split->group = candidate->group;
    self->open_splits++;
    return SKUA_OK;
}

/* Leaves `*out` NULL at the round's end, or where the last wave must end first. */
static skua_status hand_out(skua_ctx *cx, chooser *self, const skua_split **out) {
    for (; !*out && self->next < self->candidates.count; self->next++) {
        const skua_candidate *candidate = &self->candidates.items[self->next];
        if (candidate->rank >= wave_ends[self->wave] && self->open_splits > 0)
            break;
        while (candidate->rank >= wave_ends[self->wave])
            self->wave++;
        bool is_needless;
        SKUA_TRY(judge_again(cx, self, candidate, &is_needless));
        if (!is_needless)
            SKUA_TRY(make_split(cx, self, candidate, out));
        if (!*out)
            pass_over(self, skua_candidate_rows(candidate));
    }
    return SKUA_OK;
}

/* Goes through the stages of a round before the last, as far as it can. */
static skua_status prepare_round(skua_ctx *cx, chooser *self) {
    bool is_done = true;
    if (self->stage == GATHERING) {
        self->seeding = NULL;
        SKUA_TRY(gather(cx, self, &is_done));
        if (!is_done)
            return SKUA_OK;
        if (self->indexes && skua_index_view_is_empty(self->indexes))
            self->indexes = NULL;
        if (self->indexes)
            make_queries(self);
        self->stage = SEEDING;
    }
    if (self->stage == SEEDING && self->seeding)
        SKUA_TRY(skua_top_values_run(cx, self->seeding, &is_done));
    if (!is_done)
        return SKUA_OK;
    self->stage = LOOKING_UP;
    if (self->indexes)
        SKUA_TRY(look_up(cx, self, &is_done));
    if (!is_done)
        return SKUA_OK;
    self->stage = HANDING_OUT;
    return rank(cx, self);
}

static void end_round(chooser *self) {
    skua_arena_reset(self->round);
    self->candidates = (skua_candidates){0};
    self->files_held = 0;
    self->stage = GATHERING;
}

static skua_status next_split(skua_ctx *cx, skua_split_source *source, const skua_split **out, skua_pull *pull) {
    chooser *self = SKUA_CONTAINER(source, skua_lister, source)->chooser;
    if (!self->is_started)
        start(cx, self);
    for (*out = NULL; !*out;) {
        if (self->stage != HANDING_OUT)
            SKUA_TRY(prepare_round(cx, self));
        if (self->stage != HANDING_OUT)
            break;
        SKUA_TRY(hand_out(cx, self, out));
        if (self->next < self->candidates.count)
            break;
        end_round(self);
    }
    *pull = *out                                             ? SKUA_PULL_READY
            : self->is_listed && self->candidates.count == 0 ? SKUA_PULL_DONE
                                                             : SKUA_PULL_BLOCKED;
    return SKUA_OK;
}

static void end_split(skua_split_source *source) {
    SKUA_CONTAINER(source, skua_lister, source)->chooser->open_splits--;
}

skua_status skua_listed_scan_open(skua_ctx *cx, skua_arena *arena, skua_table *table, const skua_scan_request *request,
                                  skua_scan **out) {
    skua_lister *lister = table->ops->list_files(cx, arena, table, request);
    chooser *self = lister->chooser = SKUA_NEW(arena, chooser);
    *self = (chooser){lister, table, request, skua_arena_child(arena), .round = skua_arena_child(arena)};
    lister->source.next = next_split;
    lister->source.end = end_split;
    return skua_file_scan_open(cx, arena, table, request, &lister->source, lister->matching, out);
}
