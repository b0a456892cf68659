#include "table/paimon/listing.h"

#include "table/iceberg/seen_files.h"
#include "table/paimon/deletes.h"
#include "table/paimon/file_index.h"
#include "table/paimon/pruning.h"

typedef struct listing {
    skua_lister base;
    skua_paimon_pruner pruner;
    skua_paimon_walk walk;
    skua_arena *arena;
    const skua_paimon_asking *asking; /* NULL until the first split */
    skua_seen_files handed_out;
    int64_t waiting_since_ns;
} listing;

static skua_status judge_chunk(skua_ctx *cx, const skua_paimon_walk *walk, skua_paimon_chunk *chunk) {
    const skua_paimon_pruner *pruner = &SKUA_CONTAINER(walk, const listing, walk)->pruner;
    skua_paimon_describe_chunk(cx, pruner, false, chunk);
    skua_paimon_judge_filters(pruner, chunk);
    skua_paimon_buckets_exclude(&chunk->base.arena, pruner->buckets, chunk, chunk->base.is_excluded);
    return SKUA_OK;
}

/* The join filters that are ready by now choose buckets too. */
static void add_join_buckets(skua_ctx *cx, listing *self) {
    const skua_scan_request *request = self->pruner.request;
    const skua_paimon_schema *schema = self->pruner.metadata->schema;
    skua_exprs conditions = {0};
    if (!self->pruner.is_enabled || self->pruner.buckets || !skua_paimon_option(schema, "bucket-key"))
        return;
    SKUA_EACH(filter, request->filters)
        SKUA_PUSH(self->arena, &conditions, *filter);
    SKUA_EACH(slot, request->slots) {
        uint32_t field = skua_request_field(request, slot->column);
        if (slot->filter->threshold || field >= schema->fields.count)
            continue;
        const skua_expr *column = skua_expr_column(self->arena, slot->column, schema->fields.items[field].type);
        const skua_expr *condition = skua_runtime_filter_probe(self->arena, slot->filter, column);
        if (condition)
            SKUA_PUSH(self->arena, &conditions, condition);
    }
    self->pruner.buckets = skua_paimon_buckets_of(cx, self->arena, self->pruner.metadata, request, conditions);
}

static skua_status start(skua_ctx *cx, listing *self) {
    const skua_paimon_metadata *metadata = self->pruner.metadata;
    skua_counters *counters = self->pruner.request->counters;
    SKUA_TRY(skua_paimon_check_readable(cx, metadata));
    add_join_buckets(cx, self);
    self->walk = (skua_paimon_walk){.metadata = metadata,
                                    .reads_vectors = !self->base.ignores_deletes,
                                    .may_use_tasks = true,
                                    .wake = self->base.source.wake,
                                    .counters = counters,
                                    .prepare = judge_chunk};
    const bool *is_skipped = skua_paimon_prune_manifests(self->arena, &self->pruner);
    for (uint32_t at = 0; at < metadata->manifests.count; at++) {
        if (is_skipped[at]) {
            SKUA_COUNT(cx, counters, manifests_skipped, 1);
            SKUA_COUNT(cx, counters, files_skipped, (uint64_t)metadata->manifests.items[at].added_count);
        } else {
            SKUA_PUSH(self->arena, &self->walk.manifests, metadata->manifests.items[at]);
        }
    }
    return skua_paimon_walk_start(cx, self->arena, &self->walk);
}

static skua_status next_chunk(skua_ctx *cx, skua_lister *lister, skua_file_chunk **out, skua_pull *pull) {
    listing *self = SKUA_CONTAINER(lister, listing, base);
    if (!self->walk.state)
        SKUA_TRY(start(cx, self));
    skua_paimon_chunk *chunk;
    SKUA_TRY(skua_paimon_walk_next(cx, &self->walk, &chunk, pull));
    *out = chunk ? &chunk->base : NULL;
    if (*pull == SKUA_PULL_BLOCKED && self->waiting_since_ns == 0)
        self->waiting_since_ns = skua_clock_monotonic_ns();
    if (*pull != SKUA_PULL_BLOCKED && self->waiting_since_ns != 0) {
        uint64_t waited_us = (uint64_t)(skua_clock_monotonic_ns() - self->waiting_since_ns) / 1000;
        SKUA_COUNT(cx, self->walk.counters, manifest_wait_us, waited_us);
        self->waiting_since_ns = 0;
    }
    return SKUA_OK;
}

static const skua_paimon_file *file_of(const skua_file_chunk *chunk, uint32_t index) {
    return &((const skua_paimon_chunk *)chunk)->files[index];
}

static void exclude(skua_lister *lister, skua_file_chunk *chunk, const skua_expr *condition) {
    skua_paimon_judge_condition(&chunk->arena, &chunk->stats, condition, chunk->is_excluded);
}

static skua_file_id identify(const skua_lister *lister, const skua_file_chunk *chunk, uint32_t index) {
    return file_of(chunk, index)->entry->key.file;
}

static bool is_readable(const char *format) {
    return strcmp(format, "parquet") == 0 || strcmp(format, "avro") == 0;
}

skua_status skua_paimon_check_format(skua_ctx *cx, const skua_paimon_entry *entry, const char *path) {
    const char *format = skua_paimon_file_format(entry);
    if (is_readable(format))
        return SKUA_OK;
    if (strcmp(format, "orc") == 0)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "ORC data files are not supported: \"%s\"", path);
    return skua_fail(cx, SKUA_NOT_SUPPORTED, "data files of format \"%s\" are not supported: \"%s\"", format, path);
}

static bool is_plain(skua_lister *lister, const skua_file_chunk *chunk, uint32_t index) {
    const skua_paimon_file *file = file_of(chunk, index);
    return !file->vector && is_readable(skua_paimon_file_format(file->entry));
}

static skua_status make_split(skua_ctx *cx, skua_lister *lister, const skua_file_chunk *chunk, uint32_t index,
                              skua_split **out) {
    listing *self = SKUA_CONTAINER(lister, listing, base);
    const skua_paimon_metadata *metadata = self->pruner.metadata;
    const skua_paimon_file *file = file_of(chunk, index);
    skua_paimon_place place;
    SKUA_TRY(skua_paimon_place_of(cx, self->arena, metadata, file->entry, &place));
    SKUA_TRY(skua_paimon_check_format(cx, file->entry, place.data.path));
    SKUA_TRY(skua_seen_files_add(cx, &self->handed_out, place.data.path));
    skua_split *split = *out = SKUA_NEW(self->arena, skua_split);
    *split = (skua_split){.file = place.data,
                          .is_avro = strcmp(skua_paimon_file_format(file->entry), "avro") == 0,
                          .row_count = file->entry->row_count,
                          .written = &file->era->base,
                          .other_path = place.python_path};
    skua_positions keys = metadata->schema->partition_keys;
    for (uint32_t key = 0; key < keys.count; key++)
        SKUA_PUSH(
            self->arena, &split->fills,
            {metadata->schema->fields.items[keys.items[key]].id, SKUA_FILL_ALL_ROWS, .value = place.partition[key]});
    if (file->vector)
        split->deletes = skua_paimon_deletes_start(cx, self->arena,
                                                   skua_paimon_vector_file(self->arena, metadata, &place, file->vector),
                                                   file->vector, self->walk.counters, lister->source.wake);
    if (!self->asking)
        self->asking = skua_paimon_asking_of(cx, self->arena, metadata, self->pruner.request, lister->source.tests);
    skua_file_index *own = skua_paimon_file_index_new(self->arena, self->asking, file, &place);
    if (own)
        SKUA_PUSH(self->arena, &split->indexes, own);
    return SKUA_OK;
}

static void release_seen(void *seen) {
    skua_seen_files_release(seen);
}

skua_lister *skua_paimon_list_files(skua_ctx *cx, skua_arena *arena, const skua_paimon_metadata *metadata,
                                    const skua_scan_request *request) {
    static const skua_lister_ops ops = {next_chunk, exclude, identify, is_plain, make_split};
    skua_arena *own = skua_arena_child(arena);
    listing *self = SKUA_NEW(own, listing);
    self->base = (skua_lister){&ops, .matching.by_field_id = true};
    self->base.source.rows_listed = metadata->snapshot ? SKUA_MAX(metadata->snapshot->row_count, 0) : 0;
    self->pruner = skua_paimon_pruner_make(cx, own, metadata, request);
    self->arena = own;
    skua_arena_defer(own, release_seen, &self->handed_out);
    return &self->base;
}
