/* iceberg/write/next_manifests.h: the manifests of a new snapshot, made from its parent's and a change. */
#pragma once

#include "table/iceberg/write/change.h"
#include "table/iceberg/write/manifest_writer.h"

/* Of the files that a snapshot adds, or of those that it removes; by skua_file_content. */
typedef struct skua_file_tally {
    int64_t files[3];
    int64_t rows[3];
    int64_t bytes;
} skua_file_tally;

void skua_file_tally_add(skua_file_tally *tally, const skua_entry *entry);

/* One of the parent's manifests, and what becomes of it. */
typedef struct skua_manifest_fate {
    const skua_manifest *old;
    bool is_replaced;
    skua_manifests replacements; /* there may be none */
} skua_manifest_fate;
typedef SKUA_LIST(skua_manifest_fate) skua_manifest_fates;

/* The old manifests of some fates. */
skua_manifests skua_fates_manifests(skua_arena *arena, skua_manifest_fates fates, skua_positions chosen);

/* removal.c. Rewrites the manifests that list a file which the change removes. */
SKUA_MUST skua_status skua_remove_entries(skua_ctx *cx, const skua_snapshot_files *files, const skua_change *change,
                                          skua_manifest_fates fates, skua_file_tally *removed);

/* merging.c. Both leave alone those that are replaced already. */

/* Merges the small ones, once there are many. */
SKUA_MUST skua_status skua_merge_manifests(skua_ctx *cx, const skua_snapshot_files *files, skua_manifest_fates fates);
/* Writes them all anew, with the files of each partition together. */
SKUA_MUST skua_status skua_regroup_manifests(skua_ctx *cx, const skua_snapshot_files *files, skua_manifest_fates fates);
