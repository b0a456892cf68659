/* paimon/pruning.h: which manifests and files one scan need not read. A pruner never changes, so threads share it. */
#pragma once

#include "table/paimon/buckets.h"

typedef struct skua_paimon_pruner {
    const skua_paimon_metadata *metadata;
    const skua_scan_request *request;
    bool is_enabled;
    skua_scan_columns described;
    const skua_expr *joint_condition;
    const skua_paimon_buckets *buckets;
    skua_query *query;
} skua_paimon_pruner;

skua_paimon_pruner skua_paimon_pruner_make(skua_ctx *cx, skua_arena *arena, const skua_paimon_metadata *metadata,
                                           const skua_scan_request *request);
/* One for each of the table's, by the filters and the join filters that are ready. One that deletes is never skipped.
 */
const bool *skua_paimon_prune_manifests(skua_arena *arena, const skua_paimon_pruner *pruner);

/* Gives the chunk its statistics; with `only_partitions`, of no other column. */
void skua_paimon_describe_chunk(skua_ctx *cx, const skua_paimon_pruner *pruner, bool only_partitions,
                                skua_paimon_chunk *chunk);
/* Sets its verdicts, and excludes files by its statistics. */
void skua_paimon_judge_filters(const skua_paimon_pruner *pruner, skua_paimon_chunk *chunk);
void skua_paimon_judge_condition(skua_arena *scratch, const skua_stats *stats, const skua_expr *condition,
                                 bool *is_excluded);
