/* iceberg/write/entry.h: all that a manifest says of one file. It is plain data.
 * A number is negative, and a pointer NULL, where it is absent. */
#pragma once

#include "table/iceberg/metadata.h"

typedef enum { SKUA_DATA_CONTENT, SKUA_POSITION_CONTENT, SKUA_EQUALITY_CONTENT } skua_file_content;
typedef enum { SKUA_ENTRY_EXISTING, SKUA_ENTRY_ADDED, SKUA_ENTRY_DELETED } skua_entry_status;

typedef struct skua_entry_metric {
    int32_t field_id;
    int64_t stored_bytes;
    int64_t value_count;
    int64_t null_count;
    int64_t nan_count;
    skua_bytes lower; /* in Iceberg's binary form */
    skua_bytes upper;
} skua_entry_metric;

/* Where each of a manifest's maps lies in a metric, in the order that manifests have them. */
enum { SKUA_METRIC_MAP_COUNT = 6 };
extern const size_t skua_metric_offsets[SKUA_METRIC_MAP_COUNT];

typedef SKUA_LIST(int64_t) skua_numbers;

typedef struct skua_entry {
    skua_file_content content;
    const char *path;
    const char *format; /* "PARQUET", "PUFFIN" */
    int32_t spec_id;
    skua_values partition; /* for each field of the spec, of its transform's `result` type; NULL for a void one */
    int64_t row_count;
    int64_t size_bytes;
    SKUA_LIST(skua_entry_metric) metrics;
    skua_numbers split_offsets;
    int64_t sort_order_id;
    skua_bytes key_metadata;

    skua_numbers equality_ids;
    const char *data_path; /* of the one data file that a delete file applies to */
    int64_t vector_offset;
    int64_t vector_size;

    /* A new file has none of these: its commit gives them. */
    skua_entry_status status;
    int64_t snapshot_id;
    int64_t sequence_number;
    int64_t file_sequence_number;
    int64_t first_row_id;
} skua_entry;
typedef SKUA_LIST(skua_entry) skua_entries;

/* For a new file: all else is absent. */
skua_entry skua_entry_make(skua_file_content content, const char *path, const char *format, int32_t spec_id);
/* Makes it independent of the memory that it pointed at. */
skua_entry skua_entry_copy(skua_arena *arena, const skua_entry *entry);
/* A copy of the values that a `skua_data_file` has, with NULL for those that it lacks. */
skua_values skua_entry_partition(skua_arena *arena, const skua_partition_spec *spec, const skua_value *values);
/* The one data file that a delete file applies to, by its reference or its bounds; else NULL. */
const char *skua_entry_data_path(skua_arena *arena, const skua_entry *entry);
/* As `skua_partition_key` gives it. */
skua_bytes skua_entry_partition_key(skua_arena *arena, const skua_partition_spec *spec, const skua_entry *entry);
/* A spec with a transform that is not known here cannot be written. */
bool skua_spec_is_writable(const skua_partition_spec *spec);
SKUA_MUST skua_status skua_check_spec_writable(skua_ctx *cx, const skua_partition_spec *spec);
