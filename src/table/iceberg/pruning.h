/* iceberg/pruning.h: gathers what metadata proves about manifests and files, and judges filters by it.
 * Summaries, partition values and file metrics all become bounds and counts on the table's own columns, so every level
 * is judged by expr/statistics.h. A pruner never changes once made, so threads may share it. */
#pragma once

#include "table/iceberg/manifest.h"
#include "table/table.h"

typedef struct skua_pruner {
    const skua_iceberg_metadata *metadata;
    const skua_scan_request *request;
    skua_query *query;
    bool is_enabled;
    skua_metric_columns columns;      /* the scalars among `skua_request_described_columns` */
    skua_column_ids column_ids;       /* the same, as the request calls them */
    bool *trusts_metrics;             /* for each of them */
    const skua_expr *joint_condition; /* see `skua_stats_joint_condition` */
    skua_exprs listed_conditions;     /* for buckets; see `skua_listed_conditions` */
} skua_pruner;

/* A bucket partition field, presented as a column of its own. */
typedef struct skua_bucket_column {
    skua_column_id source;
    skua_column_id column;
    int32_t bucket_count;
} skua_bucket_column;

/* What is known of some files or manifests that share a partition spec. */
typedef struct skua_evidence {
    skua_stats stats;
    SKUA_LIST(skua_bucket_column) buckets;
} skua_evidence;

skua_pruner skua_pruner_make(skua_ctx *cx, skua_arena *arena, const skua_iceberg_metadata *metadata,
                             const skua_scan_request *request);

/* Writes for each manifest whether the filters or the ready slots exclude it. */
void skua_prune_manifests(skua_arena *scratch, const skua_pruner *pruner, skua_manifests manifests, bool *excluded);

/* `batch` was read with the pruner's columns. Without `use_metrics`, only its partitions count. */
skua_evidence skua_evidence_of_files(skua_arena *arena, const skua_pruner *pruner, const skua_file_batch *batch,
                                     bool use_metrics);

/* These set `excluded` for each unit that cannot match, and leave the others alone.
 * `verdicts` is NULL, or takes a row of verdicts for each unit, one for each filter. */
void skua_judge_filters(skua_arena *scratch, const skua_pruner *pruner, const skua_evidence *evidence, bool *excluded,
                        skua_match *verdicts);
void skua_judge_condition(skua_arena *scratch, const skua_evidence *evidence, const skua_expr *condition,
                          bool *excluded);
