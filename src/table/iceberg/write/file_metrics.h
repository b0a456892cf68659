/* iceberg/write/file_metrics.h: which counts and bounds a manifest gets of each column, by the table's properties. */
#pragma once

#include "format/parquet/write/file.h"
#include "table/clustering/definition.h"
#include "table/iceberg/write/entry.h"

/* A positive mode gives counts and bounds, which are cut to that length. */
typedef enum { SKUA_METRICS_NONE = -1, SKUA_METRICS_COUNTS, SKUA_METRICS_FULL = INT32_MAX } skua_metrics_mode;

SKUA_MUST skua_status skua_check_metrics_properties(skua_ctx *cx, const skua_json *root);
/* One for each column of the layout. */
SKUA_MUST skua_status skua_metrics_modes_of(skua_ctx *cx, skua_arena *arena, const skua_json *root,
                                            const skua_parquet_layout *layout, skua_metrics_mode **out);
/* Gives a clustering's keys bounds that tell long texts apart, unless a property says what bounds they get. */
void skua_metrics_bound_keys(skua_arena *scratch, const skua_json *root, const skua_parquet_layout *layout,
                             const skua_clustering *clustering, skua_metrics_mode *modes);
void skua_entry_add_metrics(skua_arena *arena, const skua_parquet_file *file, const skua_metrics_mode *modes,
                            skua_entry *entry);
