/* iceberg/write/clustered_writer.h: writes the rows of a rewrite as a run (clustering/run_name.h).
 * It stands before the edit's data writer, and adds to each row what that sorts and cuts by. */
#pragma once

#include "table/clustering/run_name.h"
#include "table/iceberg/write/edit.h"

typedef struct skua_clustered_writer {
    /* If it is not NULL, this is given all rows first; only the columns that are `is_surveyed` need values. */
    skua_writer *survey;
    bool *is_surveyed;
    skua_writer *rows; /* takes the rows as the data writer would */
} skua_clustered_writer;

/* Opens the edit's data, and lasts until that is closed. At most `row_count` rows come, which would fill `file_count`
 * files. */
SKUA_MUST skua_status skua_clustered_writer_open(skua_ctx *cx, skua_edit *edit, const skua_run_name *run,
                                                 uint64_t row_count, double file_count, skua_clustered_writer **out);
/* After the survey. */
SKUA_MUST skua_status skua_clustered_writer_settle(skua_ctx *cx, skua_clustered_writer *writer);

/* Opens the edit's data for rows that end with their address. Each file of the run becomes one in the same order. */
SKUA_MUST skua_status skua_edit_open_mending(skua_ctx *cx, skua_edit *edit, const skua_run_name *run);
