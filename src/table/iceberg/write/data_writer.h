/* iceberg/write/data_writer.h: turns rows into a table's Parquet files, by its partition spec, sort order and
 * properties. Its memory is bounded however many partitions there are. */
#pragma once

#include "base/progress.h"
#include "table/clustering/run_name.h"
#include "table/iceberg/write/destination.h"
#include "table/iceberg/write/entry.h"
#include "table/writer.h"

typedef struct skua_row_order {
    uint32_t column; /* of the batches */
    bool descending;
    bool nulls_first;
} skua_row_order;

/* Where files and row groups end: wherever the order's first column, a BIGINT, changes above so many bits. A file then
 * ends by its size only at twice the target, unless its rows have a bit of `crowded_mask`. {0} cuts by size alone. */
typedef struct skua_row_cuts {
    uint8_t file_shift;
    uint8_t group_shift;
    int64_t crowded_mask;
} skua_row_cuts;

/* A batch starts with the table's own columns, in its order and of its types. Columns past those named here are
 * ignored. */
typedef struct skua_data_options {
    /* The next two columns are `_row_id` and `_last_updated_sequence_number`, and are stored. */
    bool has_lineage;
    SKUA_LIST(skua_type) key_types;  /* of the columns after those, which only `order` uses */
    SKUA_LIST(skua_row_order) order; /* within each partition, in place of the table's sort order */
    int64_t target_bytes;            /* 0: as the table's properties say */
    skua_row_cuts cuts;              /* with an `order` and a target */
    const skua_run_name *run;        /* NULL, or what the files are named for; its keys get bounds */
} skua_data_options;

/* Fails for a property of data files or delete files whose value is wrong or not supported. */
SKUA_MUST skua_status skua_check_write_properties(skua_ctx *cx, const skua_json *root,
                                                  const skua_iceberg_metadata *metadata);

/* Fails for a table that cannot be written. Releasing `arena` takes back the uploads that are still open. */
SKUA_MUST skua_status skua_data_writer_new(skua_ctx *cx, skua_arena *arena, const skua_destination *destination,
                                           const skua_data_options *options, skua_writer **out);
/* Writes what is left, in parallel, and waits until every file is durable. Appends an entry for each, in `lasting`. */
SKUA_MUST skua_status skua_data_writer_finish(skua_ctx *cx, skua_arena *lasting, skua_writer *writer,
                                              skua_progress progress, skua_entries *out);
/* If so, it writes nothing before it is finished. */
bool skua_data_writer_sorts(const skua_writer *writer);
const struct skua_parquet_layout *skua_data_writer_layout(const skua_writer *writer);
struct skua_partitions *skua_data_writer_partitions(const skua_writer *writer);
