/* iceberg/write/edit.h: fills one change while a statement runs.
 * Rows that go are first only marked. Merge-on-read then stores the marks as delete files; copy-on-write has the
 * statement scan what is left of their files into the same writer. For the statement's calling thread. */
#pragma once

#include "table/iceberg/write/branch.h"
#include "table/iceberg/write/data_writer.h"
#include "table/iceberg/write/tracker.h"

typedef enum { SKUA_EDIT_DELETE, SKUA_EDIT_UPDATE, SKUA_EDIT_MERGE, SKUA_EDIT_REWRITE } skua_edit_kind;

typedef struct skua_edit {
    skua_arena *arena;
    skua_change *change;
    skua_branch branch;
    skua_destination destination;
    skua_fields columns; /* the table's own */

    /* Once it follows the table's scans. */
    skua_edit_kind kind;
    skua_tracker *tracker;
    bool merges_on_read;
    bool keeps_lineage; /* rows come with their `_row_id` and `_last_updated_sequence_number` */

    skua_writer *data; /* NULL while no file is open */
    skua_arena *data_arena;
    _Atomic uint64_t changed_rows;
} skua_edit;

/* `change` has its branch. The source must last as long as `arena`. */
SKUA_MUST skua_status skua_edit_begin(skua_ctx *cx, skua_arena *arena, const char *name,
                                      const skua_iceberg_source *source, skua_change *change, skua_edit **out);
/* Before any scan of `table`, which is the same branch of the same source. */
SKUA_MUST skua_status skua_edit_follow(skua_ctx *cx, skua_edit *edit, skua_table *table, skua_edit_kind kind);

/* Opens `data`, and closes it: its files are then the change's. */
SKUA_MUST skua_status skua_edit_open_data(skua_ctx *cx, skua_edit *edit, const skua_data_options *options);
SKUA_MUST skua_status skua_edit_close_data(skua_ctx *cx, skua_edit *edit, skua_progress progress);

/* row_changer.c. Takes the rows of sql/binder.h's `skua_bind_write`, and passes the new ones on to `data`. */
skua_writer *skua_edit_row_changer(skua_edit *edit);

/* After that has run. Decides each file's fate; if some are to be rewritten, the table's scans give their rows.
 * Clustered files are left out of that, for the caller to mend, since mixing their rows would undo the clustering.
 * Those of an earlier spec are not: their rows move to other partitions, where their boxes mean nothing. */
bool skua_edit_settle_files(skua_edit *edit, skua_tracked_files *clustered);
/* Closes `data`, writes the delete files, and tells the change what was touched. */
SKUA_MUST skua_status skua_edit_finish(skua_ctx *cx, skua_edit *edit);
