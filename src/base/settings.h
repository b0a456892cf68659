/* base/settings.h: everything that SET can change. A plain value: each query takes its own copy. */
#pragma once

#include "base/common.h"

typedef struct skua_settings {
    int64_t threads;
    int64_t memory_limit_bytes;
    int64_t statement_timeout_ms; /* 0: none */
    int64_t manifest_parallelism;
    int64_t metadata_cache_max_bytes;
    int64_t data_cache_max_bytes;
    int64_t max_parallel_file_uploads;
    int64_t max_cache_bytes;
    int64_t cache_exit_wait_ms;
    int64_t cache_on_write_max_bytes;
    char cache_dir[256];      /* empty: no file cache */
    char temp_directory[256]; /* empty: the system's */
    char index_location[256]; /* empty: each table's own folder */
    bool prefetch_whole_file;
    char timezone[64];
    char big_numbers[8];
    bool escape_formulas;
    bool integer_division;

    /* Shortcuts. Code tests these, and `reference_mode` itself only for a shortcut that has no switch. */
    bool reference_mode;
    bool file_pruning_enabled;
    bool row_group_pruning_enabled;
    bool page_pruning_enabled;
    bool file_index_enabled;
    bool aggregate_pushdown_enabled;
    bool topn_pruning_enabled;
    bool projection_pushdown_enabled;
    bool late_materialization_enabled;
    bool runtime_filter_enabled;
    bool simd_enabled;
    bool metadata_cache_enabled;
    bool data_cache_enabled;
    bool hedged_requests_enabled;
    char disabled_passes[256];

    /* Verification: the answer must not depend on them. */
    int64_t debug_batch_rows;    /* the most rows that a source puts in a batch */
    bool debug_force_spill;      /* every operator spills all that it can */
    bool debug_serialize_plans;  /* run each plan after writing it out and reading it back */
    bool debug_split_aggregates; /* run each aggregate as a partial and a final one */
} skua_settings;

skua_settings skua_settings_default(void);
/* The settings as a query sees them: with `reference_mode` on, every shortcut is off. */
skua_settings skua_settings_effective(const skua_settings *settings);
