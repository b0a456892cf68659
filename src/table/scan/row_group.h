/* scan/row_group.h: one row group of a scan: which of its rows can match, and its column chunks' bytes.
 * One worker prepares it; then any number may read it. From an immediate store or the file cache a chunk is read
 * when it is first needed, which for a column behind a selective filter may be never; a large local one is read page by
 * page. Others are fetched beforehand. */
#pragma once

#include "format/parquet/chunk.h"
#include "table/scan/data_file.h"

typedef struct skua_group_part {
    skua_parquet_chunk chunk;
    struct skua_row_group *group;
    uint64_t offset;
    uint64_t size;
    bool is_needed;  /* the output or a filter that is left uses it */
    skua_read *read; /* holds the bytes, maybe with other chunks' */
    skua_mutex mutex;
    atomic_int state;

    skua_cached *cached;                  /* its place in the data cache; NULL if it has none */
    _Atomic(const skua_vector *) decoded; /* NULL, or a vector for each SKUA_BATCH_ROWS of its rows */
    atomic_bool is_claimed_for_cache;
} skua_group_part;

typedef struct skua_row_range {
    int64_t first;
    int64_t end;
} skua_row_range;

typedef struct skua_row_group {
    skua_arena arena;
    skua_data_file *file;
    uint32_t index;
    int64_t first_row; /* its position in the file */
    int64_t row_count;
    bool is_skipped;
    bool is_immediate; /* its file is, or is in the file cache */
    bool uses_data_cache;
    bool *filter_holds;               /* for each filter: the statistics prove it for every row */
    skua_summary_group *summed;       /* NULL unless all its rows are known to be of one group of the summary */
    skua_group_part *parts;           /* for each of the file's */
    SKUA_LIST(skua_row_range) ranges; /* what page indexes left, ascending; none if they were not used */
    bool is_probing;                  /* it must be prepared again when it is ready */
    uint32_t probes_done;             /* of the kinds in scan/probe.h */
    SKUA_LIST(skua_read *) probes;
    SKUA_LIST(skua_read *) fetches;
    uint64_t fetch_bytes;
    uint64_t chunk_bytes;    /* of the needed parts, compressed */
    skua_store *piece_store; /* NULL unless its file is open, for chunks that are read page by page */
    skua_open_file opened;

    /* The schedule's, under its lock. */
    struct skua_row_group *next;
    enum { SKUA_GROUP_BUSY, SKUA_GROUP_WAITING, SKUA_GROUP_RUNNING } state;
    uint32_t fetches_done;
    uint32_t worker_count;
} skua_row_group;

skua_row_group *skua_row_group_new(skua_ctx *cx, skua_data_file *file, uint32_t index);
void skua_row_group_free(skua_row_group *group);

/* Judges the statistics and probes. Unless that sets `is_skipped` or `is_probing`, submits the chunks' fetches. */
SKUA_MUST skua_status skua_row_group_prepare(skua_ctx *cx, skua_row_group *group);
/* Every fetch is done. */
bool skua_row_group_is_ready(skua_row_group *group);

/* Of the rows from `first` up to `end`, the first run that page indexes left, from the first that a sparse file has.
 * It is empty, at `end`, if there is none. */
skua_row_range skua_row_group_next_rows(const skua_row_group *group, int64_t first, int64_t end);

/* A read of the group's file that ends with the group. The caller sets its length. */
skua_read *skua_row_group_new_read(skua_row_group *group, uint64_t offset);
/* An immediate group's read is done on return. Should the file cache have lost the file, that holds the worker. */
SKUA_MUST skua_status skua_row_group_submit(skua_ctx *cx, const skua_row_group *group, skua_read *read);

/* For a ready group and a needed part: the chunk, with its bytes. */
SKUA_MUST skua_status skua_row_group_chunk(skua_ctx *cx, skua_decompressor *decompressor, skua_row_group *group,
                                           uint32_t part, skua_parquet_chunk **out);

/* Puts the file, the row group and the column before the current error. */
SKUA_MUST skua_status skua_fail_in_chunk(skua_ctx *cx, const skua_row_group *group, uint32_t column);
