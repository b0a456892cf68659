/* paimon/manifest.h: manifest lists, manifests and index manifests, decoded from Avro by their fields' names.
 * They are cached, so they never change and threads may share them. */
#pragma once

#include "index/key.h"
#include "rows/byte_map.h"
#include "table/paimon/schema.h"

/* Of some columns. */
typedef struct skua_paimon_bounds {
    skua_bytes min; /* both are BinaryRows */
    skua_bytes max;
    SKUA_LIST(int64_t) null_counts; /* negative where unknown */
} skua_paimon_bounds;

typedef struct skua_paimon_manifest {
    const char *name;
    int64_t size_bytes;
    int64_t added_count;
    int64_t deleted_count;
    skua_paimon_bounds partitions;
} skua_paimon_manifest;
typedef SKUA_LIST(skua_paimon_manifest) skua_paimon_manifests;

typedef struct skua_paimon_manifest_list {
    size_t size_bytes;
    skua_paimon_manifests manifests;
} skua_paimon_manifest_list;

/* A deletion undoes the earlier entry of the same key. One data file may come back under another. */
typedef struct skua_paimon_entry_key {
    skua_file_id file;
    uint64_t rest; /* a digest of its partition, bucket, level, path and indexes */
} skua_paimon_entry_key;

/* A number that is missing is SKUA_PAIMON_NO_NUMBER, and any other missing part is NULL. */
#define SKUA_PAIMON_NO_NUMBER INT64_MIN

typedef struct skua_paimon_entry {
    skua_paimon_entry_key key;
    bool is_deletion;
    const char *name;
    const char *external_path;
    const char *index_name;
    skua_bytes embedded_index;
    skua_bytes partition; /* a BinaryRow */
    int64_t bucket;
    int64_t bucket_count;
    int64_t size_bytes;
    int64_t row_count;
    int64_t schema_id;
    skua_paimon_bounds values;
    const skua_paimon_names *described; /* the columns of `values`; NULL for all */
    /* Only for `$files`. */
    const skua_paimon_names *written_columns;
    int64_t level;
    int64_t min_sequence;
    int64_t max_sequence;
    int64_t creation_ms;
    int64_t deleted_row_count;
    int64_t source;
    int64_t first_row_id;
} skua_paimon_entry;

typedef struct skua_paimon_entries {
    SKUA_LIST(const skua_paimon_entry *) all;
    int64_t deletion_count;
} skua_paimon_entries;

typedef struct skua_paimon_vector {
    const char *file_name;
    const char *external_path; /* may be NULL */
    int64_t file_size;
    int64_t offset;
    int64_t length;
} skua_paimon_vector;

/* The third gives a skua_byte_map from the names of data files to their vectors. */
SKUA_MUST skua_paimon_decoder skua_paimon_manifest_list_decode, skua_paimon_entries_decode, skua_paimon_vectors_decode;
