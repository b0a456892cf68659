/* iceberg/write/delete_writer.h: stores which rows of some data files are deleted: in version 2 as one position delete
 * file for each, and in version 3 as deletion vectors that share Puffin files. */
#pragma once

#include "table/iceberg/write/destination.h"
#include "table/iceberg/write/entry.h"

typedef struct skua_deleted_rows {
    const char *data_path; /* as recorded */
    const skua_partition_spec *spec;
    skua_values partition;
    const uint64_t *bits; /* one for each row of the file, and at least one set; those past its end are clear */
    uint64_t row_count;   /* of the file */
} skua_deleted_rows;

/* Works in parallel, and waits until every file is durable. Appends an entry for each item, in `lasting`. */
SKUA_MUST skua_status skua_write_deleted_rows(skua_ctx *cx, skua_arena *lasting, const skua_destination *destination,
                                              const skua_deleted_rows *items, size_t count, skua_entries *out);
