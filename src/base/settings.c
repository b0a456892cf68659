#include "base/settings.h"

#include "base/system.h"

enum { MEGABYTE = 1 << 20 };

skua_settings skua_settings_default(void) {
    return (skua_settings){
        .threads = skua_system_cores(),
        .memory_limit_bytes = (int64_t)(skua_system_memory_bytes() / 5 * 4 / MEGABYTE * MEGABYTE),
        .manifest_parallelism = 64,
        .metadata_cache_max_bytes = INT64_C(512) * MEGABYTE,
        .data_cache_max_bytes = INT64_C(4096) * MEGABYTE,
        .max_parallel_file_uploads = 12,
        .cache_on_write_max_bytes = INT64_C(1024) * MEGABYTE,
        .max_cache_bytes = INT64_C(20) * 1024 * MEGABYTE,
        .cache_exit_wait_ms = 2000,
        .timezone = "UTC",
        .big_numbers = "number",
        .integer_division = true,
        .file_pruning_enabled = true,
        .row_group_pruning_enabled = true,
        .page_pruning_enabled = true,
        .file_index_enabled = true,
        .aggregate_pushdown_enabled = true,
        .topn_pruning_enabled = true,
        .projection_pushdown_enabled = true,
        .late_materialization_enabled = true,
        .runtime_filter_enabled = true,
        .simd_enabled = true,
        .metadata_cache_enabled = true,
        .hedged_requests_enabled = true,
        .debug_batch_rows = 2048,
    };
}

skua_settings skua_settings_effective(const skua_settings *settings) {
    skua_settings effective = *settings;
    if (effective.reference_mode) {
        effective.file_pruning_enabled = false;
        effective.row_group_pruning_enabled = false;
        effective.page_pruning_enabled = false;
        effective.file_index_enabled = false;
        effective.aggregate_pushdown_enabled = false;
        effective.topn_pruning_enabled = false;
        effective.late_materialization_enabled = false;
        effective.runtime_filter_enabled = false;
        effective.simd_enabled = false;
        effective.metadata_cache_enabled = false;
        effective.data_cache_enabled = false;
        effective.hedged_requests_enabled = false;
    }
    return effective;
}
