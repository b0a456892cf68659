/* table/table.h: what the engine needs of any table: a schema, estimates, and scans that take filters.
 * A table object is one snapshot, opened for one statement, and lives in that statement's arena. */
#pragma once

#include "expr/runtime_filter.h"
#include "index/key.h"
#include "vector/vector.h"

typedef struct skua_table skua_table;
typedef struct skua_scan skua_scan;

typedef struct skua_table_argument {
    const char *name; /* NULL for a positional one */
    skua_value value;
} skua_table_argument;

/* The arguments that FOR VERSION AS OF and FOR TIMESTAMP AS OF add to a table's name. */
#define SKUA_AS_OF_VERSION "as_of_version"
#define SKUA_AS_OF_TIMESTAMP "as_of_timestamp"

/* The hidden column by which UPDATE and DELETE tell a temporary table which rows they mean. */
#define SKUA_ROW_POSITION "$position"

/* Reads the name of a type. It belongs to the SQL parser, which lies above this layer. */
typedef skua_status skua_type_name_reader(skua_ctx *cx, skua_arena *arena, const char *text, skua_type *out);

/* How a plan names a table, so that each run can open it again: a catalog's table, or a table function's call. */
typedef struct skua_table_name {
    const char *catalog; /* NULL for a table function */
    const char *schema;
    const char *name;
    SKUA_LIST(skua_table_argument) arguments;
    skua_type_name_reader *read_type; /* in the call that a table function is given, for arguments that name types */
    void *environment;                /* in that call too: the connection's skua_environment, for system tables */
} skua_table_name;

typedef enum { SKUA_FROM_TABLE, SKUA_FROM_SAMPLE, SKUA_FROM_PUFFIN, SKUA_FROM_ANALYZE } skua_count_source;

/* Estimates steer a plan's cost, never its meaning. Negative means unknown. */
typedef struct skua_column_estimate {
    skua_value min; /* NULL if unknown */
    skua_value max;
    double null_fraction;
    double distinct_count;
    double stored_bytes; /* of the whole column, compressed */
    skua_count_source distinct_source;
    double counted_rows; /* above 0: the table had so many when `distinct_count` was taken */
} skua_column_estimate;

/* One column, as it was at some time. */
typedef struct skua_column_counts {
    double rows;
    double nulls;
    double distinct;
} skua_column_counts;

/* What ANALYZE counted. It is kept above this layer. */
typedef struct skua_analyzed {
    /* NULL if there is nothing. */
    const skua_column_counts *(*find)(skua_ctx *cx, struct skua_analyzed *analyzed, const skua_table *table,
                                      int32_t field_id);
} skua_analyzed;

typedef enum {
    SKUA_FILTER_UNSUPPORTED,
    SKUA_FILTER_INEXACT, /* the scan uses it to skip, and may still give rows that fail it */
    SKUA_FILTER_EXACT
} skua_filter_support;

typedef struct skua_scan_column {
    skua_column_id column;
    uint32_t field;               /* its number in the table's schema: see table/schema.h */
    skua_positions unread_leaves; /* of a nested column: the scalars in it that nothing looks at */
} skua_scan_column;
typedef SKUA_LIST(skua_scan_column) skua_scan_columns;

typedef struct skua_filter_slot {
    skua_column_id column;
    const skua_runtime_filter *filter;
} skua_filter_slot;

typedef struct skua_sort_key {
    skua_column_id column;
    bool descending;
    bool nulls_first;
} skua_sort_key;
typedef SKUA_LIST(skua_sort_key) skua_sort_keys;

/* An aggregate that takes the scan's rows, and needs so little of them that a few rows may stand for many. */
typedef struct skua_summary_request {
    skua_exprs keys;
    skua_column_ids counted;
    skua_column_ids least;
    skua_column_ids greatest;
    bool is_weighted; /* a BIGINT follows the output: for how many rows each one counts, which may be none */
} skua_summary_request;

/* It outlives the scan. */
typedef struct skua_scan_request {
    skua_scan_columns columns; /* all that the output, the filters and the slots use */
    skua_column_ids output;    /* may be empty */
    skua_exprs filters; /* specialized for the run. One that can fail sees only rows that passed those before it */
    SKUA_LIST(skua_filter_slot) slots;
    int64_t row_limit; /* a hint that no more rows will be wanted; negative for none */
    skua_counters *counters;

    /* These are only for a table that `has_file_statistics`, as is a slot with a threshold. */
    const skua_summary_request *summary; /* may be NULL */
    uint64_t top_rows;                   /* not 0: no other rows are wanted than the threshold's best so many */
    skua_sort_keys top_keys;             /* with `top_rows`: their whole order, if that is by columns */
} skua_scan_request;

/* For one of the request's columns: its field's number, and its type. */
uint32_t skua_request_field(const skua_scan_request *request, skua_column_id column);
skua_type skua_request_column_type(const skua_table *table, const skua_scan_request *request, skua_column_id column);
/* NULL if it has none. */
const skua_filter_slot *skua_request_threshold_slot(const skua_scan_request *request);

typedef struct skua_partition_value {
    const char *field;
    skua_value value;
    const char *period; /* NULL, or how people write this year, month or hour: "2025-03" */
} skua_partition_value;

/* A file that a scan would read or skip. */
typedef struct skua_planned_file {
    const char *path;
    const char *skipped_by;                    /* NULL, or the level: "partition", "file bounds" */
    skua_file_id id;                           /* in a table that can have indexes */
    SKUA_LIST(skua_partition_value) partition; /* in a table that has `partition_fields` */
    const char *note;                          /* NULL, or why an index that it has is not used */
} skua_planned_file;
typedef SKUA_LIST(skua_planned_file) skua_planned_files;

/* Workers share a scan; each has its own `local`. None of these may wait. */
typedef struct skua_scan_ops {
    /* `arena` is the worker's own, and is released when the worker has finished. */
    SKUA_MUST skua_status (*start)(skua_ctx *cx, skua_arena *arena, skua_scan *scan, void **local);
    /* Fills `out->columns`, which the caller provides, with at most `debug_batch_rows` rows. A batch may be empty, so
     * that a long run of rejected rows still lets the caller poll. It is valid until the next call. */
    SKUA_MUST skua_status (*next)(skua_ctx *cx, skua_arena *scratch, void *local, skua_batch *out, skua_pull *pull);
    /* From 0 to 1; called from any thread. */
    double (*progress)(const skua_scan *scan);
} skua_scan_ops;

struct skua_scan {
    const skua_scan_ops *ops;
    uint32_t max_workers; /* 1 for a small table, which then needs no other thread and keeps its order */
};

/* All but `open_scan` are called while planning, on the statement's calling thread, and may wait for I/O. */
typedef struct skua_table_ops {
    /* Optional, and only for the table's own columns. Called only for plans with a choice to make; of a large table it
     * reads a sample of the metadata. */
    SKUA_MUST skua_status (*estimate_column)(skua_ctx *cx, skua_table *table, uint32_t field,
                                             skua_column_estimate *out);
    /* Optional, for a scalar column that nothing has counted: a cheap guess at its distinct values, or negative. */
    double (*sample_distinct)(skua_ctx *cx, skua_table *table, uint32_t field);
    /* Optional: without it no filter and no slot is supported. A table that has it takes slots. */
    skua_filter_support (*rate_filter)(const skua_table *table, const skua_expr *filter);
    /* Optional: comes before `open_scan`, for a table that must look at some files to know how to read them. It may add
     * notices. No slot is ready yet. */
    SKUA_MUST skua_status (*prepare_scan)(skua_ctx *cx, skua_table *table, const skua_scan_request *request);
    /* Does no I/O: that starts with the first `next`, when runtime filters are there. `arena` is the scan's own. */
    SKUA_MUST skua_status (*open_scan)(skua_ctx *cx, skua_arena *arena, skua_table *table,
                                       const skua_scan_request *request, skua_scan **out);
    /* Optional, for EXPLAIN: reads metadata only. */
    SKUA_MUST skua_status (*plan_files)(skua_ctx *cx, skua_arena *arena, skua_table *table,
                                        const skua_scan_request *request, skua_planned_files *out);
    /* Optional: the names and types of the fields that any of its files may be partitioned by. */
    skua_fields (*partition_fields)(skua_arena *arena, const skua_table *table);
    /* Optional: adds notices of what its scans have met since the last call. They may still be running. */
    void (*update_notices)(skua_table *table);

    /* For a table with an `index_home`. The first does no I/O; see table/lister.h. */
    struct skua_lister *(*list_files)(skua_ctx *cx, skua_arena *arena, skua_table *table,
                                      const skua_scan_request *request);
    /* Changes whenever the values that one file gives for the field may have other keys. It is stored. `by_name` is for
     * the files whose columns have no ids. */
    uint64_t (*column_meaning)(const skua_table *table, uint32_t field, bool by_name);
} skua_table_ops;

struct skua_table {
    const skua_table_ops *ops;
    skua_table_name name; /* set by whoever resolved the name */
    skua_fields schema;
    uint32_t hidden_column_count; /* the last so many of `schema` are given only to a query that names them */
    const char *version;          /* changes whenever the rows or the schema may have; NULL if that cannot be known */
    const char *identity;         /* stays through commits and renames, and is no other table's; NULL if it has none */
    skua_analyzed *analyzed;      /* set by whoever resolved the name, if it has an identity */
    double row_estimate;          /* negative if unknown */
    bool gives_struct_fields;     /* as columns of their own */
    bool has_file_statistics;     /* its scan is that of table/file_scan.h */
    const struct skua_index_home *index_home; /* NULL unless its files can have indexes */
    SKUA_LIST(const char *) notices; /* guesses made in reading it that the user should hear of; one line each */
};

/* A function in FROM. `call` holds its arguments' values. */
typedef struct skua_table_function {
    const char *name;
    const char *usage;
    const char *summary;
    SKUA_MUST skua_status (*open)(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_table **out);
    const char *aliases; /* separated by spaces; may be NULL */
} skua_table_function;

extern const skua_table_function skua_generate_series_function, skua_range_function, skua_iceberg_scan_function,
    skua_paimon_scan_function;
