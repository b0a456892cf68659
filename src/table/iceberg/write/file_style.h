/* iceberg/write/file_style.h: how a table's Parquet files are to be made, by its properties and the memory at hand.
 * Threads may share a style. */
#pragma once

#include "table/iceberg/write/destination.h"
#include "table/iceberg/write/file_metrics.h"

typedef struct skua_file_style {
    skua_file_content content;
    skua_parquet_layout *layout;
    skua_metrics_mode *metrics;
    uint64_t target_bytes;
    size_t worker_bytes; /* the most that one worker's encoders should hold */
} skua_file_style;

/* `target_bytes` may be 0, for the table's own. */
SKUA_MUST skua_status skua_data_file_style(skua_ctx *cx, skua_arena *arena, const skua_destination *destination,
                                           bool has_lineage, int64_t target_bytes, skua_file_style *out);
SKUA_MUST skua_status skua_position_file_style(skua_ctx *cx, skua_arena *arena, const skua_json *root,
                                               skua_file_style *out);
SKUA_MUST skua_status skua_puffin_target_bytes(skua_ctx *cx, const skua_json *root, int64_t *out);
