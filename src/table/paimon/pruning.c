#include "table/paimon/pruning.h"

#include "table/paimon/statistics.h"

skua_paimon_pruner skua_paimon_pruner_make(skua_ctx *cx, skua_arena *arena, const skua_paimon_metadata *metadata,
                                           const skua_scan_request *request) {
    skua_paimon_pruner pruner = {metadata, request, cx->query->settings.file_pruning_enabled, .query = cx->query};
    skua_column_ids used = skua_request_described_columns(cx, arena, request);
    SKUA_EACH(column, request->columns)
        if (skua_column_position(used, column->column) >= 0 && column->field < metadata->schema->fields.count &&
            metadata->schema->columns[column->field].type.kind != SKUA_PAIMON_OTHER)
            SKUA_PUSH(arena, &pruner.described, *column);
    if (pruner.is_enabled) {
        pruner.joint_condition = skua_stats_joint_condition(arena, request->filters);
        pruner.buckets = skua_paimon_buckets_of(cx, arena, metadata, request, request->filters);
    }
    return pruner;
}

static const skua_match *judge(skua_arena *scratch, const skua_stats *stats, const skua_expr *condition,
                               bool *is_excluded) {
    skua_match *verdicts = SKUA_TAKE_ARRAY(scratch, skua_match, stats->unit_count);
    skua_stats_judge(scratch, condition, stats, verdicts);
    for (uint32_t unit = 0; unit < stats->unit_count; unit++)
        is_excluded[unit] |= verdicts[unit] == SKUA_MATCH_NONE;
    return verdicts;
}

void skua_paimon_judge_condition(skua_arena *scratch, const skua_stats *stats, const skua_expr *condition,
                                 bool *is_excluded) {
    skua_arena_mark mark = skua_arena_save(scratch);
    if (condition)
        judge(scratch, stats, condition, is_excluded);
    skua_arena_rewind(scratch, mark);
}

/* ---- Files ---- */

void skua_paimon_describe_chunk(skua_ctx *cx, const skua_paimon_pruner *pruner, bool only_partitions,
                                skua_paimon_chunk *chunk) {
    skua_stats *stats = &chunk->base.stats;
    skua_column_stats *columns = SKUA_TAKE_ARRAY(&chunk->base.arena, skua_column_stats, pruner->described.count);
    stats->columns = columns;
    stats->column_count = 0;
    SKUA_EACH(column, pruner->described) {
        if (only_partitions && skua_paimon_partition_key(pruner->metadata->schema, column->field) < 0)
            continue;
        columns[stats->column_count] = skua_paimon_describe_files(cx, &chunk->base.arena, pruner->metadata,
                                                                  column->field, chunk->files, stats->unit_count);
        columns[stats->column_count++].column = column->column;
    }
}

void skua_paimon_judge_filters(const skua_paimon_pruner *pruner, skua_paimon_chunk *chunk) {
    skua_file_chunk *files = &chunk->base;
    skua_exprs filters = pruner->request->filters;
    if (!pruner->is_enabled)
        return;
    skua_match *verdicts = SKUA_TAKE_ARRAY(&files->arena, skua_match, (size_t)files->stats.unit_count * filters.count);
    skua_arena_mark mark = skua_arena_save(&files->arena);
    for (uint32_t filter = 0; filter < filters.count; filter++) {
        const skua_match *judged = judge(&files->arena, &files->stats, filters.items[filter], files->is_excluded);
        for (size_t unit = 0; unit < files->stats.unit_count; unit++)
            verdicts[unit * filters.count + filter] = judged[unit];
        skua_arena_rewind(&files->arena, mark);
    }
    files->verdicts = verdicts;
    skua_paimon_judge_condition(&files->arena, &files->stats, pruner->joint_condition, files->is_excluded);
}

/* ---- Manifests ---- */

static void prune_run(skua_arena *scratch, const skua_paimon_pruner *pruner, const skua_paimon_manifest *manifests,
                      uint32_t count, bool *is_skipped) {
    const skua_scan_request *request = pruner->request;
    int64_t *row_counts = SKUA_TAKE_ARRAY(scratch, int64_t, count);
    for (uint32_t unit = 0; unit < count; unit++)
        row_counts[unit] = 1;
    skua_column_stats *columns = SKUA_TAKE_ARRAY(scratch, skua_column_stats, pruner->described.count);
    skua_stats stats = {count, row_counts, columns, .query = pruner->query};
    SKUA_EACH(column, pruner->described) {
        columns[stats.column_count] =
            skua_paimon_describe_manifests(scratch, pruner->metadata, column->field, manifests, count);
        columns[stats.column_count++].column = column->column;
    }
    SKUA_EACH(filter, request->filters)
        skua_paimon_judge_condition(scratch, &stats, *filter, is_skipped);
    skua_paimon_judge_condition(scratch, &stats, pruner->joint_condition, is_skipped);
    SKUA_EACH(slot, request->slots) {
        uint32_t field = skua_request_field(request, slot->column);
        if (slot->filter->threshold || skua_paimon_partition_key(pruner->metadata->schema, field) < 0)
            continue;
        const skua_expr *column =
            skua_expr_column(scratch, slot->column, pruner->metadata->schema->fields.items[field].type);
        skua_paimon_judge_condition(scratch, &stats, skua_runtime_filter_probe(scratch, slot->filter, column),
                                    is_skipped);
    }
    for (uint32_t unit = 0; unit < count; unit++)
        is_skipped[unit] &= manifests[unit].deleted_count == 0;
}

const bool *skua_paimon_prune_manifests(skua_arena *arena, const skua_paimon_pruner *pruner) {
    skua_paimon_manifests all = pruner->metadata->manifests;
    bool *is_skipped = SKUA_NEW_ARRAY(arena, bool, all.count);
    skua_arena_mark mark = skua_arena_save(arena);
    bool prunes = pruner->is_enabled && pruner->metadata->schema->partition_keys.count > 0;
    for (uint32_t first = 0; prunes && first < all.count; first += SKUA_BATCH_ROWS) {
        prune_run(arena, pruner, all.items + first, SKUA_MIN(all.count - first, (uint32_t)SKUA_BATCH_ROWS),
                  is_skipped + first);
        skua_arena_rewind(arena, mark);
    }
    return is_skipped;
}
