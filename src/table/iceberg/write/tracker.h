/* iceberg/write/tracker.h: follows the scans of a table that a statement changes.
 * It numbers the files that they read, so that one integer is a row's address, and gathers which rows go. It can then
 * narrow a scan to the rows that are left in the files to be rewritten. Any thread may use it. */
#pragma once

#include "rows/byte_map.h"
#include "table/file_scan.h"
#include "table/iceberg/manifest.h"
#include "table/iceberg/write/change.h"

typedef struct skua_tracked_file {
    skua_touched_file touched;
    uint32_t number;
    const skua_partition_spec *spec;
    skua_values partition;
    uint64_t row_count;
    int64_t first_row_id;              /* negative if it has none */
    uint32_t rewrite;                  /* the one that takes it, counted from 1; else 0 */
    uint64_t *deleted;                 /* by position, before this statement; NULL if none */
    _Atomic uint64_t *_Atomic dropped; /* by this statement; NULL if none */
} skua_tracked_file;
typedef SKUA_LIST(skua_tracked_file *) skua_tracked_files;

typedef enum {
    SKUA_TRACK_SCANS,
    SKUA_TRACK_COVERED_FILES, /* each row of the one scan goes, so a file whose rows all pass need not be read */
    SKUA_TRACK_REWRITE        /* scans give only what is left in the files that are rewritten */
} skua_tracking;

/* The first three change only between runs. */
typedef struct skua_tracker {
    skua_tracking mode;
    uint32_t rewrite;
    skua_byte_map rewritten_manifests;

    skua_mutex mutex;
    skua_arena *arena;
    skua_change *change; /* takes the ranges that scans ask for, if `notes_ranges` */
    bool notes_ranges;
    skua_byte_map by_path;
    skua_tracked_files files;
    uint64_t covered_rows; /* in the files that were removed unread */
} skua_tracker;

/* iceberg.c. Makes the table's scans report to the tracker, and gives its data manifests. */
skua_manifests skua_iceberg_track(skua_table *table, skua_tracker *tracker);

/* For a listing, as it starts. */
void skua_tracker_note_scan(skua_tracker *tracker, const skua_iceberg_schema *schema, const skua_scan_request *request,
                            skua_zone zone);
bool skua_tracker_wants_manifest(const skua_tracker *tracker, const skua_manifest *manifest);
bool skua_tracker_wants_file(skua_tracker *tracker, const skua_data_file *file);

/* One of the batch's files, which is added if it is new. */
SKUA_MUST skua_status skua_tracker_add(skua_ctx *cx, skua_tracker *tracker, const skua_manifest *manifest,
                                       const skua_file_batch *batch, uint32_t index, skua_tracked_file **out);
/* Fits a finished split of that file, which lies in `arena`, to the mode. False if it need not be read. */
bool skua_tracker_follow(skua_arena *arena, skua_tracker *tracker, skua_tracked_file *file, bool all_rows_pass,
                         skua_split *split);
/* Between runs: from now on scans give what is left of the files that are then named. */
void skua_tracker_begin_rewrite(skua_tracker *tracker);
void skua_tracker_rewrite(skua_tracker *tracker, skua_tracked_file *file);

/* The file of that number, with room for its dropped rows. */
SKUA_MUST skua_status skua_tracker_open_file(skua_ctx *cx, skua_tracker *tracker, uint64_t number,
                                             skua_tracked_file **out);
