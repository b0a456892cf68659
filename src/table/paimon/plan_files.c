/* Asks the questions of a scan level by level, and of skipped manifests too, to tell what skips each file. */
#include "table/index/view.h"
#include "table/paimon/file_index.h"
#include "table/paimon/listing.h"
#include "table/paimon/pruning.h"

enum { INDEXES_AT_ONCE = 64 };

/* A file whose own indexes are being asked. */
typedef struct probe {
    uint32_t planned; /* its position */
    skua_file_index *index;
    int64_t row_count;
    skua_arena *arena;
} probe;

typedef struct planner {
    skua_arena *arena;
    skua_paimon_pruner pruner;
    const bool *skipped_manifests;
    skua_index_tests tests;
    const skua_paimon_asking *asking;
    SKUA_LIST(probe) probes;
    uint32_t probes_done;
    skua_signal wake;
    skua_planned_files *files;
} planner;

static const char **find_levels(skua_ctx *cx, const planner *self, skua_paimon_chunk *chunk) {
    static const char *const names[] = {"partition", "bucket", "file bounds"};
    skua_file_chunk *files = &chunk->base;
    const char **levels = SKUA_NEW_ARRAY(&files->arena, const char *, files->stats.unit_count);
    for (size_t level = 0; level < SKUA_COUNT_OF(names); level++) {
        if (level == 1) {
            skua_paimon_buckets_exclude(&files->arena, self->pruner.buckets, chunk, files->is_excluded);
        } else {
            skua_paimon_describe_chunk(cx, &self->pruner, level == 0, chunk);
            skua_paimon_judge_filters(&self->pruner, chunk);
        }
        for (uint32_t file = 0; file < files->stats.unit_count; file++)
            if (self->skipped_manifests[chunk->manifest])
                levels[file] = "manifest summary";
            else if (files->is_excluded[file] && !levels[file])
                levels[file] = names[level];
    }
    return levels;
}

static skua_status plan_chunk(skua_ctx *cx, void *context, skua_paimon_chunk *chunk) {
    planner *self = context;
    const skua_paimon_schema *schema = self->pruner.metadata->schema;
    const char **levels = find_levels(cx, self, chunk);
    for (uint32_t at = 0; at < chunk->base.stats.unit_count; at++) {
        const skua_paimon_file *file = &chunk->files[at];
        skua_paimon_place place;
        SKUA_TRY(skua_paimon_place_of(cx, self->arena, self->pruner.metadata, file->entry, &place));
        skua_planned_file planned = {place.data.path, levels[at], file->entry->key.file};
        for (uint32_t key = 0; key < schema->partition_keys.count; key++)
            SKUA_PUSH(self->arena, &planned.partition,
                      {schema->fields.items[schema->partition_keys.items[key]].name, place.partition[key]});
        SKUA_PUSH(self->arena, self->files, planned);
        if (levels[at])
            continue;
        SKUA_TRY(skua_paimon_check_format(cx, file->entry, place.data.path));
        skua_file_index *index = skua_paimon_file_index_new(self->arena, self->asking, file, &place);
        if (index)
            SKUA_PUSH(self->arena, &self->probes,
                      {self->files->count - 1, index, file->entry->row_count, skua_arena_child(self->arena)});
    }
    return SKUA_OK;
}

static skua_status advance_probe(skua_ctx *cx, planner *self, probe *one) {
    bool is_loaded;
    SKUA_TRY(one->index->ops->load(cx, one->arena, one->index, &self->wake, &is_loaded));
    if (!is_loaded)
        return SKUA_OK;
    skua_chosen_rows rows;
    SKUA_TRY(skua_choose_rows(cx, one->arena, (skua_file_indexes){&one->index, 1}, self->tests, one->row_count, NULL,
                              &rows));
    skua_planned_file *planned = &self->files->items[one->planned];
    planned->skipped_by = rows.is_none ? "file index" : NULL;
    planned->note = skua_arena_copy_text(self->arena, skua_paimon_file_index_note(one->index));
    skua_arena_release(one->arena);
    one->index = NULL;
    return skua_poll(cx);
}

static skua_status ask_indexes(skua_ctx *cx, void *context, bool *is_done) {
    planner *self = context;
    for (uint32_t at = self->probes_done; at < self->probes.count && at - self->probes_done < INDEXES_AT_ONCE; at++) {
        if (self->probes.items[at].index)
            SKUA_TRY(advance_probe(cx, self, &self->probes.items[at]));
        self->probes_done += at == self->probes_done && !self->probes.items[at].index;
    }
    *is_done = self->probes_done == self->probes.count;
    return SKUA_OK;
}

skua_status skua_paimon_plan_files(skua_ctx *cx, skua_arena *arena, const skua_table *table,
                                   const skua_paimon_metadata *metadata, const skua_scan_request *request,
                                   skua_planned_files *out) {
    SKUA_TRY(skua_paimon_check_readable(cx, metadata));
    planner *self = SKUA_NEW(arena, planner);
    *self = (planner){arena, skua_paimon_pruner_make(cx, arena, metadata, request), .files = out};
    self->skipped_manifests = skua_paimon_prune_manifests(arena, &self->pruner);
    self->tests = skua_index_tests_of(cx, arena, table, request);
    self->asking = skua_paimon_asking_of(cx, arena, metadata, request, self->tests);
    SKUA_TRY(skua_paimon_walk_all(cx, metadata, metadata->manifests, plan_chunk, self));
    return skua_index_await(cx, &self->wake, ask_indexes, self);
}
