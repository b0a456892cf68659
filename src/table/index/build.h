/* index/build.h: builds the indexes of data files by reading them, and adds them to a folder of indexes.
 * It waits, and is for the query's calling thread while the query has no tasks. */
#pragma once

#include "base/progress.h"
#include "table/file_scan.h"
#include "table/index/options.h"

typedef struct skua_indexed_file {
    skua_file_id id;
    const skua_split *split; /* with its row count, and without deletes: an index serves every snapshot */
    const bool *is_wanted;   /* for each definition; NULL for all */
} skua_indexed_file;

typedef struct skua_indexed_files {
    SKUA_LIST(skua_indexed_file) all;
    skua_column_matching matching;
} skua_indexed_files;

/* Every data file of a table that has an `index_home`. */
SKUA_MUST skua_status skua_list_indexed_files(skua_ctx *cx, skua_arena *arena, skua_table *table,
                                              skua_indexed_files *out);

typedef struct skua_index_build {
    const skua_table *table;
    skua_index_place place;
    skua_index_definitions definitions;
    skua_indexed_files files;
    uint64_t most_merged_bytes;        /* see index/edit.h */
    const skua_index_options *options; /* likewise */
    skua_progress progress;

    uint64_t built_indexes;
    uint64_t built_bytes;
} skua_index_build;

/* It goes in waves that fit in memory, and what each has built stays if a later one fails. */
SKUA_MUST skua_status skua_index_build_run(skua_ctx *cx, skua_index_build *build);
