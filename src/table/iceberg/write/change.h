/* iceberg/write/change.h: what one statement does to a table's files, and what it read to decide that.
 * It is plain data in its own arena, and can be made into a snapshot on any state of the table that it does not
 * conflict with. One thread uses it at a time. */
#pragma once

#include "base/buffer.h"
#include "io/file_log.h"
#include "table/iceberg/iceberg.h"
#include "table/iceberg/manifest_list.h"
#include "table/iceberg/write/entry.h"

typedef enum {
    SKUA_FILE_READ,
    SKUA_FILE_THINNED, /* an added delete file stands for all its deleted rows, the earlier ones too */
    SKUA_FILE_REMOVED
} skua_file_fate;

/* A data file that must be as the statement found it. */
typedef struct skua_touched_file {
    const char *path;     /* as recorded */
    const char *manifest; /* that listed it */
    skua_bytes partition_key;
    skua_file_fate fate;
} skua_touched_file;

typedef struct skua_read_column {
    skua_column_id column;
    int32_t field_id;
    skua_type type;
} skua_read_column;

/* What one scan asked for. A new row that could pass the filters would have been seen. */
typedef struct skua_read_range {
    SKUA_LIST(skua_read_column) columns;
    skua_exprs filters;
    skua_zone zone; /* in which they were run */
} skua_read_range;

typedef SKUA_LIST(const char *) skua_paths;

typedef struct skua_change {
    skua_arena arena;
    skua_file_log log; /* the files that it adds, whichever state it is made on */
    const char *branch;
    int64_t snapshot_id;
    int64_t schema_id; /* by which it read */

    skua_entries added;
    bool is_always_made; /* even if it comes to nothing */
    bool removes_all;
    bool replaces_partitions;             /* those of the added files */
    SKUA_LIST(skua_touched_file) touched; /* by path, once it is sealed */
    skua_paths seen_manifests;            /* all that the statement's snapshot had; likewise */
    SKUA_LIST(skua_read_range) ranges;
    int64_t copied_ids_end; /* above the row ids of the files that it copied rows from; INT64_MAX if one had none */

    /* Maintenance leaves the rows as they are. */
    bool keeps_rows;
    int64_t data_sequence_number; /* of the added files; negative for the commit's own */
    bool prunes_deletes;          /* drops the delete files that no longer apply to any data file */
    bool regroups_manifests;
    bool changes_spec; /* it rewrites files of another partition spec */

    skua_manifests added_manifests; /* written once, for `manifest_version` */
    int manifest_version;
} skua_change;
typedef SKUA_LIST(const skua_change *) skua_changes;

/* What a snapshot did, for a procedure to report. */
typedef struct skua_change_totals {
    int64_t removed_data_files;
    int64_t removed_delete_files;
    int64_t replaced_manifests;
    int64_t written_manifests;
} skua_change_totals;

skua_change *skua_change_new(skua_budget *budget);
/* Leaves the files in its log alone. Accepts NULL. */
void skua_change_free(skua_change *change);
/* After it has been filled. */
void skua_change_seal(skua_change *change);
/* For a sealed change; NULL if it is not there. */
const skua_touched_file *skua_change_find_file(const skua_change *change, const char *path);

/* snapshot.c */

/* Writes the manifests and their list for the state `source`, and gives a JSON array of the updates that commit them.
 * That is left empty if the change comes to nothing. Files that serve this state alone go into `log`. It fails with
 * SKUA_CONFLICT if a touched file is gone. */
SKUA_MUST skua_status skua_change_apply(skua_ctx *cx, skua_change *change, const skua_iceberg_source *source,
                                        skua_file_log *log, skua_buffer *updates, skua_change_totals *totals);

/* conflicts.c */

/* Whether it depends on the rows that its branch had. */
bool skua_change_has_read(const skua_change *change);
/* Fails with SKUA_CONFLICT if what others committed between the two states would have altered the change. */
SKUA_MUST skua_status skua_change_check(skua_ctx *cx, const skua_change *change, const skua_iceberg_source *before,
                                        const skua_iceberg_source *now);
