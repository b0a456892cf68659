/* iceberg/maintain/compaction.h: chooses the data files that a compaction rewrites, from the manifests alone.
 * A file is worth it if it has deletes, is far too large, or is small and has small neighbours in its partition.
 * Files that are clustered, or are to be, go by maintain/runs.h instead. */
#pragma once

#include "table/iceberg/write/edit.h"

typedef struct skua_compaction_rules {
    int64_t target_bytes;
    int64_t small_below_bytes;
    int64_t large_above_bytes;
    int64_t least_small_files;
    double least_deleted_share; /* equality deletes, whose rows are not known, always count */
    bool takes_all;
    const skua_byte_map *among; /* NULL, or the paths of the only files to consider */

    const skua_clustering *clustering; /* NULL: files are packed */
    bool is_incremental;
    double compression_factor; /* the bytes that a byte of the old files is expected to become */
    bool has_given_target;     /* by the call. Completing the rules sets this and the next */
    bool has_usual_target;     /* neither the call nor the table gives one */
} skua_compaction_rules;

typedef struct skua_sized_file {
    skua_tracked_file *tracked;
    int64_t size_bytes;
} skua_sized_file;

/* The chosen files of one partition, of earlier specs, or of one run. */
typedef struct skua_file_group {
    SKUA_LIST(skua_sized_file) files;
    int64_t size_bytes;
    uint64_t row_count; /* with those that are deleted */
    int64_t small_count;
    bool is_urgent;
} skua_file_group;
typedef SKUA_LIST(skua_file_group *) skua_file_groups;

void skua_file_group_add(skua_arena *arena, skua_file_group *group, skua_sized_file file);

typedef struct skua_compaction_plan {
    skua_file_groups groups;
    skua_file_group mended; /* files with deletes that stay in their runs */
    int64_t target_bytes;   /* for `groups` */
} skua_compaction_plan;

/* Takes the table's target size and the usual values for what is negative in `rules`. */
SKUA_MUST skua_status skua_compaction_complete_rules(skua_ctx *cx, const skua_json *root, skua_compaction_rules *rules);
/* The edit follows the table. */
SKUA_MUST skua_status skua_compaction_choose(skua_ctx *cx, skua_edit *edit, const skua_compaction_rules *rules,
                                             skua_compaction_plan *out);
