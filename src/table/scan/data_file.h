/* scan/data_file.h: one file of a scan: its footer, and which of its columns stand for the table's.
 * One worker at a time opens it. Once it is open it does not change, and workers share it. */
#pragma once

#include "table/scan/avro_rows.h"
#include "table/scan/matching.h"
#include "table/scan/tail.h"

typedef struct skua_data_file {
    skua_arena arena;
    const skua_scan_spec *spec;
    const skua_split *split; /* it may be replaced until the file is open */
    bool has_deletes;
    const skua_error *first_error; /* not NULL: it was missing, and is sought at its other path */
    bool is_immediate;
    skua_signal *signal;
    skua_tail_read tail_read;
    bool is_choosing; /* it has yet to be settled whether it is read at all */
    skua_arena *choosing;
    bool is_open;
    const skua_parquet_footer *footer; /* an open file that is read has one of these two */
    const skua_avro_file *avro;
    int64_t row_count;
    uint32_t group_count;
    const uint32_t *group_order; /* NULL for that of the file */
    skua_file_columns matched;
    bool *filter_holds; /* for each filter: metadata or an index proves it for every row that is not masked */
    /* Those that are deleted by position or that indexes rule out: a bit for each row, and a spare word. NULL if there
     * are none. */
    uint64_t *masked_rows;
    bool has_masked_deleted;
    bool is_sparse;             /* few rows may be left, so the others are leapt over */
    skua_positions key_columns; /* those of the spec's that its deletes need */

    /* The schedule's, under its lock. */
    struct skua_data_file *next;
    enum { SKUA_FILE_BUSY, SKUA_FILE_AWAITING_FOOTER, SKUA_FILE_OPEN } state;
    uint32_t number; /* in addresses */
    uint32_t groups_begun;
    uint32_t groups_ended;
} skua_data_file;

/* Does no I/O. Reads notify `signal`. */
skua_data_file *skua_data_file_new(skua_ctx *cx, const skua_scan_spec *spec, const skua_split *split, bool is_immediate,
                                   skua_signal *signal);
void skua_data_file_free(skua_data_file *file);

SKUA_MUST skua_status skua_data_file_start(skua_ctx *cx, skua_data_file *file);
/* Under the schedule's lock: its indexes or its tail have moved on, and no deletes are awaited. */
bool skua_data_file_can_continue(const skua_data_file *file);
/* Opens it, unless that takes another read. */
SKUA_MUST skua_status skua_data_file_continue(skua_ctx *cx, skua_data_file *file);
