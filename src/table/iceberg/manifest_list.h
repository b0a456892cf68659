/* iceberg/manifest_list.h: the manifests of a snapshot, and what each is known to hold without reading it.
 * The result lives in the caller's arena and never changes. */
#pragma once

#include "table/iceberg/metadata.h"

/* Of one partition field, over all files of a manifest. */
typedef struct skua_partition_summary {
    bool may_hold_null;
    bool may_hold_nan;
    bool holds_no_other; /* every value is NULL or NaN */
    skua_bytes lower;    /* `data` is NULL if there is no bound */
    skua_bytes upper;
} skua_partition_summary;

/* A count is negative where it is unknown. */
typedef struct skua_manifest {
    skua_file file; /* where it lies now */
    int64_t size_bytes;
    bool holds_deletes;
    int64_t sequence_number;       /* its entries inherit this and the next */
    int64_t first_row_id;          /* negative if its rows have no ids */
    int64_t least_sequence_number; /* of its live files */
    int64_t spec_id;
    const skua_partition_spec *spec;         /* NULL if only the manifest itself tells */
    const skua_partition_summary *summaries; /* one for each field of `spec`; may be NULL */
    int64_t live_files;
    int64_t live_rows;
    int64_t entry_count; /* the entries of removed files too */
    int64_t added_files;
    int64_t existing_files;
    int64_t deleted_files;
    int64_t added_rows;
    int64_t deleted_rows;
    int64_t added_by;                    /* a snapshot's id, or -1 */
    const struct skua_manifest *bundled; /* not NULL: it stands for these; see iceberg/bundle.h */
    uint32_t bundled_count;
} skua_manifest;

typedef SKUA_LIST(skua_manifest) skua_manifests;

/* Oldest first. It waits for the file unless that is cached. Errors name the file. */
SKUA_MUST skua_status skua_iceberg_read_manifest_list(skua_ctx *cx, skua_arena *arena,
                                                      const skua_iceberg_metadata *metadata, skua_manifests *out);
