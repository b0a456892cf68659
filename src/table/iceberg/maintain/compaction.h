/* iceberg/maintain/compaction.h: chooses the data files that a compaction rewrites, from the manifests alone.
 * A file is worth it if it has deletes, is far too large, or is small and has small neighbours in its partition. */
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
} skua_compaction_rules;

/* The chosen files of one partition, or of all earlier specs. */
typedef struct skua_file_group {
    SKUA_LIST(skua_tracked_file *) files;
    int64_t size_bytes;
    int64_t small_count;
    bool is_urgent;
} skua_file_group;
typedef SKUA_LIST(skua_file_group *) skua_file_groups;

/* Takes the table's target size and the usual values for what is negative in `rules`. */
SKUA_MUST skua_status skua_compaction_complete_rules(skua_ctx *cx, const skua_json *root, skua_compaction_rules *rules);
/* The edit follows the table. */
SKUA_MUST skua_status skua_compaction_choose(skua_ctx *cx, skua_edit *edit, const skua_compaction_rules *rules,
                                             skua_file_groups *out);
