#include "table/index/lookup.h"

#include "table/index/search.h"

/* A condition of more is not worth asking about. */
enum { MOST_LEAVES = 64 };

typedef SKUA_LIST(skua_pack_search *) searches;

/* Where one file's index for one leaf lies. */
typedef struct source {
    skua_pack_search *search; /* NULL if there is none */
    uint32_t member;
} source;

struct skua_index_lookup {
    skua_arena *arena;
    skua_index_view *view;
    skua_index_tests tests;
    skua_test_leaves leaves;
    searches *by_leaf; /* bitmaps first, since they tell more */
    skua_arena *scratch;
    source *sources; /* a row for each query at hand; NULL between runs */
};

typedef struct file_index {
    skua_file_index base;
    const skua_index_lookup *lookup;
    source sources[];
} file_index;

static void add_searches(skua_index_lookup *self, const skua_scan_request *request, uint32_t leaf, bool of_blooms) {
    const skua_range_test *test = self->leaves.items[leaf];
    SKUA_EACH(viewed, self->view->packs) {
        if ((*viewed)->field != skua_request_field(request, test->column) ||
            ((*viewed)->pack.kind == SKUA_BLOOM_FILTER) != of_blooms)
            continue;
        skua_pack_search *search = skua_pack_search_new(self->arena, test, *viewed);
        if (search)
            SKUA_PUSH(self->arena, &self->by_leaf[leaf], search);
    }
}

skua_index_lookup *skua_index_lookup_new(skua_arena *arena, skua_index_view *view, const skua_scan_request *request,
                                         skua_index_tests tests) {
    skua_index_lookup *self = SKUA_NEW(arena, skua_index_lookup);
    *self = (skua_index_lookup){arena, view, tests, skua_index_test_leaves(arena, tests),
                                .scratch = skua_arena_child(arena)};
    self->leaves.count = SKUA_MIN(self->leaves.count, MOST_LEAVES);
    self->by_leaf = SKUA_NEW_ARRAY(arena, searches, self->leaves.count);
    for (uint32_t leaf = 0; leaf < self->leaves.count; leaf++) {
        add_searches(self, request, leaf, false);
        add_searches(self, request, leaf, true);
    }
    return self;
}

static source find_source(searches among, const skua_index_query *query) {
    SKUA_EACH(search, among) {
        int32_t member = skua_viewed_member((*search)->viewed, query->file);
        if (member < 0)
            continue;
        (*search)->wanted_rows += (*search)->viewed->pack.head->members.items[member].row_count;
        return (source){*search, (uint32_t)member};
    }
    return (source){0};
}

static const source *answer_for(const skua_index_lookup *self, const source *sources, const skua_range_test *leaf) {
    for (uint32_t index = 0; index < self->leaves.count; index++)
        if (self->leaves.items[index] == leaf)
            return sources[index].search ? &sources[index] : NULL;
    return NULL;
}

static bool may_pass(const skua_index_lookup *self, const source *sources, const skua_range_test *test) {
    if (test->kind == SKUA_TEST_COLUMN) {
        const source *answer = answer_for(self, sources, test);
        return !answer || skua_pack_search_may_match(answer->search, answer->member);
    }
    bool decisive = test->kind == SKUA_TEST_ANY_OF;
    SKUA_EACH(term, test->terms)
        if (may_pass(self, sources, *term) == decisive)
            return decisive;
    return !decisive;
}

static skua_status choose(skua_ctx *cx, skua_arena *arena, skua_file_index *index, const skua_range_test *leaf,
                          int64_t row_count, skua_chosen_rows *out) {
    const file_index *self = SKUA_CONTAINER(index, file_index, base);
    const source *answer = answer_for(self->lookup, self->sources, leaf);
    return answer ? skua_pack_search_choose(cx, arena, answer->search, answer->member, row_count, out) : SKUA_OK;
}

static void answer_query(skua_index_lookup *self, source *sources, skua_index_query *query) {
    static const skua_file_index_ops ops = {.choose = choose};
    bool has_rows = false;
    for (source *each = sources; each < sources + self->leaves.count; each++) {
        if (each->search && each->search->state != SKUA_SEARCH_ANSWERED)
            each->search = NULL;
        has_rows |= each->search && each->search->viewed->pack.kind != SKUA_BLOOM_FILTER;
    }
    SKUA_EACH(item, self->tests)
        query->is_ruled_out |= !may_pass(self, sources, item->test);
    if (query->is_ruled_out || !has_rows)
        return;
    size_t size = self->leaves.count * sizeof *sources;
    file_index *index = skua_arena_take(self->arena, sizeof *index + size);
    *index = (file_index){{&ops}, self};
    memcpy(index->sources, sources, size);
    query->index = &index->base;
}

skua_status skua_index_lookup_run(skua_ctx *cx, skua_index_lookup *lookup, skua_index_query *queries, uint32_t count,
                                  bool *is_done) {
    size_t leaf_count = lookup->leaves.count;
    *is_done = true;
    if (leaf_count == 0)
        return SKUA_OK;
    if (!lookup->sources) {
        SKUA_TRY(skua_arena_alloc(cx, lookup->scratch, count * leaf_count, sizeof(source), &lookup->sources));
        for (size_t index = 0; index < count; index++)
            for (size_t leaf = 0; leaf < leaf_count; leaf++)
                lookup->sources[index * leaf_count + leaf] = find_source(lookup->by_leaf[leaf], &queries[index]);
    }
    for (size_t leaf = 0; leaf < leaf_count; leaf++) {
        SKUA_EACH(search, lookup->by_leaf[leaf]) {
            if ((*search)->state <= SKUA_SEARCH_READING && skua_pack_search_pays(*search))
                SKUA_TRY(skua_pack_search_run(cx, lookup->view, *search));
            *is_done &= (*search)->state != SKUA_SEARCH_READING;
        }
    }
    if (!*is_done)
        return SKUA_OK;
    for (size_t index = 0; index < count; index++)
        answer_query(lookup, lookup->sources + index * leaf_count, &queries[index]);
    skua_arena_reset(lookup->scratch);
    lookup->sources = NULL;
    return SKUA_OK;
}

/* ---- EXPLAIN ---- */

typedef struct planning {
    skua_arena *arena;
    const skua_scan_request *request;
    skua_index_tests tests;
    skua_index_view *view;
    skua_index_lookup *lookup;
    SKUA_LIST(skua_index_query) queries;
} planning;

static skua_status plan_step(skua_ctx *cx, void *context, bool *is_done) {
    planning *self = context;
    SKUA_TRY(skua_index_view_load(cx, self->view, is_done));
    if (!*is_done)
        return SKUA_OK;
    if (!self->lookup)
        self->lookup = skua_index_lookup_new(self->arena, self->view, self->request, self->tests);
    return skua_index_lookup_run(cx, self->lookup, self->queries.items, self->queries.count, is_done);
}

skua_status skua_index_plan_files(skua_ctx *cx, skua_arena *arena, const skua_table *table,
                                  const skua_scan_request *request, skua_planned_files files) {
    if (!cx->query->settings.file_index_enabled || !table->index_home)
        return SKUA_OK;
    skua_signal *wake = SKUA_NEW(arena, skua_signal);
    planning self = {arena, request, skua_index_tests_of(cx, arena, table, request)};
    self.view = skua_index_view_open(cx, arena, table, skua_index_test_fields(arena, request, self.tests),
                                     request->counters, wake);
    if (!self.view)
        return SKUA_OK;
    SKUA_EACH(file, files)
        if (!file->skipped_by)
            SKUA_PUSH(arena, &self.queries, {file->id});
    SKUA_TRY(skua_index_await(cx, wake, plan_step, &self));
    uint32_t next = 0;
    SKUA_EACH(file, files)
        if (!file->skipped_by && self.queries.items[next++].is_ruled_out)
            file->skipped_by = "file index";
    return SKUA_OK;
}
