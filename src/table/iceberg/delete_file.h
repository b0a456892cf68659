/* iceberg/delete_file.h: one delete file or deletion vector of a scan, and reading it.
 * A Parquet delete file is read by a file scan of its own. One thread loads a file, step by step and without waiting;
 * once it is loaded, any may use it. Errors name the file. */
#pragma once

#include "io/store.h"
#include "table/file_scan.h"
#include "table/iceberg/delete_keys.h"
#include "table/iceberg/manifest.h"

/* The columns that some equality delete files have in common. */
typedef struct skua_delete_key {
    skua_table table;          /* only a schema: for each column, the top-level field that it lies in */
    skua_scan_columns columns; /* in that schema */
    skua_positions positions;  /* among the split source's key columns */
    const skua_row_layout *layout;
} skua_delete_key;

/* Some positions in one data file. */
typedef struct skua_position_run {
    skua_string data_path;
    const int64_t *positions;
    uint32_t count;
} skua_position_run;

typedef struct skua_delete_file {
    const char *path; /* where it lies now */
    bool is_avro;
    int64_t row_count; /* as its manifest states it; negative if unknown */
    const char *refusal;
    int64_t sequence_number;
    skua_bytes scope; /* its data file's path, or its partition's key; empty if it applies to the whole table */
    skua_delete_entry entry;
    const skua_delete_key *key; /* these two are for equality deletes */
    skua_delete_keys *keys;

    atomic_bool is_loaded;
    uint32_t users; /* the data files that have asked for it and are not yet masked; under the loader's lock */
    struct skua_delete_file *next_queued;

    skua_arena arena; /* for what is loaded */
    SKUA_LIST(skua_position_run) runs;
    skua_read *vector;
} skua_delete_file;

/* What all of a scan's delete files are read with. */
typedef struct skua_delete_reading {
    skua_column_matching matching;
    skua_counters *counters;
} skua_delete_reading;

typedef struct skua_delete_load skua_delete_load;

/* `arena` holds the load, and may be released when it is done. */
SKUA_MUST skua_status skua_delete_load_start(skua_ctx *cx, skua_arena *arena, const skua_delete_reading *reading,
                                             skua_delete_file *file, skua_delete_load **out);
/* Call it until it answers SKUA_PULL_DONE. */
SKUA_MUST skua_status skua_delete_load_step(skua_ctx *cx, skua_delete_load *load, skua_pull *pull);

/* For a loaded position delete file or vector: sets the bits of the rows that it deletes from one data file. */
SKUA_MUST skua_status skua_delete_file_mark(skua_ctx *cx, const skua_delete_file *file, const char *data_path,
                                            uint64_t *bits, int64_t row_count);
/* Frees what was loaded. */
void skua_delete_file_unload(skua_delete_file *file);
