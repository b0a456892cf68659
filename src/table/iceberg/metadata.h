/* iceberg/metadata.h: what reading one snapshot needs of a table's metadata file.
 * History, logs and other schemas are passed over undecoded. The result lives in the caller's arena and never changes.
 */
#pragma once

#include "io/store.h"
#include "table/iceberg/schema.h"
#include "table/iceberg/time_travel.h"
#include "table/iceberg/transform.h"

typedef struct skua_partition_field {
    const char *name;
    int32_t id;
    int32_t source_id;
    int32_t column; /* the source's position in the schema's `columns`; -1 if the field says nothing about any column
                       there */
    skua_transform transform; /* known even if the source was dropped, because deletes may still depend on it */
} skua_partition_field;

typedef struct skua_partition_spec {
    int32_t id;
    SKUA_LIST(skua_partition_field) fields;
} skua_partition_spec;

typedef struct skua_mapped_name {
    const char *name;
    int32_t id;
    int32_t parent_id; /* -1 at the top level */
} skua_mapped_name;

/* A table without a snapshot has id -1 and no manifests. */
typedef struct skua_iceberg_snapshot {
    int64_t id;
    const char *manifest_list;
    SKUA_LIST(const char *) inline_manifests; /* version 1 may have these instead of a list */
    /* From the optional summary, or negative. */
    int64_t total_records;
    int64_t total_data_files;
    int64_t total_delete_files;
} skua_iceberg_snapshot;

typedef struct skua_iceberg_metadata {
    const char *uuid; /* may be empty */
    const char *location;
    const char *moved_to; /* NULL, or the folder that stands for `location` */
    skua_access *access;  /* to all of its files */
    skua_iceberg_schema schema;
    uint32_t hidden_column_count; /* they end the schema's top level */
    skua_bytes schemas_text;      /* the JSON array of all schemas, for dropped columns; `data` may be NULL */
    SKUA_LIST(skua_partition_spec) specs;
    uint64_t specs_fingerprint; /* of all in `specs` that decoding a manifest depends on */
    bool has_name_mapping;
    SKUA_LIST(skua_mapped_name) name_mapping;
    skua_iceberg_snapshot snapshot;
} skua_iceberg_metadata;

/* The caller names the file in errors. */
SKUA_MUST skua_status skua_iceberg_parse_metadata(skua_ctx *cx, skua_arena *arena, const skua_json *root,
                                                  skua_table_state state, skua_iceberg_metadata *out);
/* Its `snapshot` alone. */
SKUA_MUST skua_status skua_iceberg_parse_snapshot(skua_ctx *cx, skua_arena *arena, const skua_json *snapshot,
                                                  skua_iceberg_snapshot *out);

/* NULL if there is none. */
const skua_partition_spec *skua_iceberg_find_spec(const skua_iceberg_metadata *metadata, int64_t id);
bool skua_spec_is_unpartitioned(const skua_partition_spec *spec);
/* Where the file with this recorded path lies now, as a new string. */
const char *skua_iceberg_locate(skua_arena *arena, const skua_iceberg_metadata *metadata, const char *recorded);
/* The same, as a file that never changes. */
skua_file skua_iceberg_file(skua_arena *arena, const skua_iceberg_metadata *metadata, const char *recorded,
                            uint64_t size_hint);
/* For a scalar type. */
uint64_t skua_iceberg_hash_type(uint64_t hash, skua_type type);
uint64_t skua_iceberg_hash_text(uint64_t hash, const char *text);
/* The number that `text` spells in digits alone, or -1. */
int64_t skua_iceberg_parse_count(skua_bytes text);
