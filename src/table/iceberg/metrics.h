/* iceberg/metrics.h: what is known of one column in each of some files or manifests, in the columnar shape that
 * expr/statistics.h judges. Everything starts unknown, and each source of knowledge can only narrow it. */
#pragma once

#include "expr/statistics.h"

typedef struct skua_column_metrics {
    skua_type type;
    skua_physical physical;
    void *min;
    void *max;
    uint64_t *has_min;
    uint64_t *has_max;
    int64_t *null_counts;
    int64_t *nan_counts;
    int64_t *stored_bytes;
} skua_column_metrics;

skua_column_metrics skua_metrics_unknown(skua_arena *arena, skua_type type, uint32_t unit_count);
/* For narrowing, of metrics that others share. Long strings stay where they are. */
skua_column_metrics skua_metrics_copy(skua_arena *arena, const skua_column_metrics *metrics, uint32_t unit_count);
/* A NULL bound says nothing. A long string is copied into `arena`. */
void skua_metrics_narrow(skua_arena *arena, skua_column_metrics *metrics, uint32_t unit, skua_value lower,
                         skua_value upper);
/* Into a unit of which nothing is known. A long string is copied into `arena`. */
void skua_metrics_copy_unit(skua_arena *arena, const skua_column_metrics *from, uint32_t from_unit,
                            skua_column_metrics *to, uint32_t to_unit);
skua_column_stats skua_metrics_view(const skua_column_metrics *metrics, skua_column_id column);
