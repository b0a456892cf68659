/* base/counters.h: what one node, or a whole query, read, skipped and spilled. Any thread may add to them. */
#pragma once

#include "base/common.h"

#define SKUA_COUNTERS(X) \
    X(manifests_read) \
    X(manifests_skipped) \
    X(manifest_wait_us) \
    X(files_scanned) \
    X(files_skipped) \
    X(files_skipped_by_index) \
    X(files_skipped_by_threshold) \
    X(files_answered_from_metadata) \
    X(index_bytes_read) \
    X(indexes_unusable) \
    X(delete_files_scanned) \
    X(row_groups_scanned) \
    X(row_groups_skipped) \
    X(row_groups_skipped_by_bloom_filter) \
    X(row_groups_skipped_by_dictionary) \
    X(row_groups_answered_from_metadata) \
    X(pages_skipped) \
    X(rows_skipped_by_index) \
    X(rows_skipped_by_page_index) \
    X(rows_scanned) \
    X(rows_removed_by_runtime_filters) \
    X(bytes_read) \
    X(requests) \
    X(retries) \
    X(hedged_requests) \
    X(file_cache_hits) \
    X(data_cache_hits) \
    X(spilled_bytes)

#define SKUA_COUNTER_FIELD(name) _Atomic uint64_t name;
typedef struct skua_counters {
    SKUA_COUNTERS(SKUA_COUNTER_FIELD)
} skua_counters;

/* Adds to the query's totals, and to one node's `counters` unless that is NULL. Not for every batch: gather first. */
#define SKUA_COUNT(cx, counters, name, amount) \
    do { \
        skua_counters *own_ = (counters); \
        uint64_t amount_ = (amount); \
        (cx)->query->totals.name += amount_; \
        if (own_) \
            own_->name += amount_; \
    } while (0)
