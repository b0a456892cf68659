/* table/file_scan.h: the scan that all tables made of files share.
 * A table format only lists splits; this scan fetches footers and column chunks, skips row groups, filters, decodes
 * the survivors, and divides large row groups between workers. */
#pragma once

#include "expr/statistics.h"
#include "io/cached_file.h"
#include "table/deletes.h"
#include "table/file_index.h"
#include "table/summary.h"

/* A row's address is a file's number above so many bits of position. */
enum { SKUA_POSITION_BITS = 36 };

typedef enum { SKUA_FILL_IF_MISSING, SKUA_FILL_NULL_ROWS, SKUA_FILL_ALL_ROWS } skua_fill_rows;

/* What a field holds in one file, where the file's own data does not say. It comes before the initial default. */
typedef struct skua_fill {
    int32_t field_id;
    skua_fill_rows rows;
    bool adds_position; /* of the row in the file, to a BIGINT */
    skua_value value;
} skua_fill;

/* The schema that a file was written with, in a table format that finds columns by the names that they had then. */
typedef struct skua_written_schema skua_written_schema;
struct skua_written_schema {
    /* NULL if it had no field of this id, at any depth. */
    const skua_field *(*find)(const skua_written_schema *schema, int32_t field_id);
    /* Whether the field has changed by more than a widening. It is then read as it was written, and converted. */
    bool (*needs_conversion)(const skua_written_schema *schema, int32_t field_id);
    SKUA_MUST skua_status (*convert)(skua_ctx *cx, skua_arena *scratch, const skua_written_schema *schema,
                                     int32_t field_id, uint32_t count, skua_vector *values);
};

/* One data file. It must last as long as the scan. */
typedef struct skua_split {
    skua_file file;
    const skua_file_contents *contents; /* NULL, or all of it, read already */
    bool is_avro;                       /* otherwise Parquet */
    int64_t row_count;                  /* as the table's metadata has it, or negative */
    SKUA_LIST(skua_fill) fills;
    /* For each of the request's filters, what the file's statistics proved. A NULL array means nothing. */
    const skua_match *verdicts;
    skua_deletes *deletes;              /* NULL if no row of it is deleted */
    skua_file_indexes indexes;          /* they are asked before it is opened, and only if it has a `row_count` */
    skua_summary_group *group;          /* NULL unless all its rows are known to be of one group of the summary */
    const skua_written_schema *written; /* not NULL: it matches the columns, whatever ids the file has */
    const char *other_path;             /* NULL, or one to try if there is no such file */
} skua_split;

/* A file as a scan found it. */
typedef struct skua_opened_split {
    const skua_split *split;
    uint64_t version;
    int64_t row_count;
} skua_opened_split;

typedef struct skua_split_source skua_split_source;
struct skua_split_source {
    /* Called by one worker at a time, under the scan's lock, so heavy work belongs in tasks. It leaves out the files
     * that the filters and the ready slots exclude, and counts them. Instead of parking it answers SKUA_PULL_BLOCKED,
     * and notifies `wake` when it has more. */
    SKUA_MUST skua_status (*next)(skua_ctx *cx, skua_split_source *source, const skua_split **out, skua_pull *pull);
    /* Optional, and under the same lock: all rows of one of its splits have been given. */
    void (*end)(skua_split_source *source);
    skua_key_columns key_columns; /* of all splits' deletes; final once the first split is given */
    skua_index_tests tests;       /* for all splits' indexes; likewise */
    _Atomic int64_t rows_listed;  /* for progress: the rows expected in all splits; it may change as listing goes on */

    /* Set by the scan. */
    skua_signal *wake;
    bool keeps_order;      /* rows come out in the order of the splits, so that must not depend on timing */
    skua_summary *summary; /* NULL unless the request has one */

    /* For scan/late_fetch.h. */
    bool gives_addresses; /* after the output; they number the files as `opened` does */
    SKUA_LIST(skua_opened_split) opened;
    bool repeats_files; /* they have been counted, and few of their rows are wanted */
};

/* How a file's columns are matched with the table's. */
typedef struct skua_column_matching {
    bool by_field_id;           /* else by name */
    bool unites_files;          /* by name: a column that a file lacks is NULL there, and one of another type is cast */
    bool refuses_other_columns; /* by name: a column that the table lacks would be missed */
    /* For files without ids: the id of the field of this name inside the field `parent_id`, which is -1 for the top
     * level; or -1. Without it they are refused. */
    int32_t (*id_for_name)(const void *context, int32_t parent_id, const char *name);
    const void *context;
    bool reads_deletes; /* the files are delete files: each must have every column, and is counted only as such */
} skua_column_matching;

SKUA_MUST skua_status skua_file_scan_open(skua_ctx *cx, skua_arena *arena, const skua_table *table,
                                          const skua_scan_request *request, skua_split_source *splits,
                                          skua_column_matching matching, skua_scan **out);

/* `rate_filter` for every table that uses this scan. */
skua_filter_support skua_file_scan_rate_filter(const skua_table *table, const skua_expr *filter);
