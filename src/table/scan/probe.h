/* scan/probe.h: the small reads that may rule out a row group or some of its rows, before its chunks are read.
 * Nothing waits. Asking for bytes that have not arrived starts their read and gives none; the asker then learns
 * nothing, and is run again once the reads are done. So all the reads of one round travel together. */
#pragma once

#include "table/scan/row_group.h"

typedef struct skua_probe {
    skua_arena *scratch;
    skua_row_group *group;
    const skua_parquet_chunk_info *chunks; /* for each of the file's parts */
    skua_exprs conditions; /* the filters that statistics left open, and what the ready runtime filters imply */
    bool is_waiting;
} skua_probe;

/* The bytes last as long as the group. They have no `data` if the range is empty, or if `is_waiting` was set. */
SKUA_MUST skua_status skua_probe_read(skua_ctx *cx, skua_probe *probe, skua_parquet_range range, skua_bytes *out);

/* The part whose values are the column's, or -1 if there is none that the group reads. */
int32_t skua_probe_part(const skua_probe *probe, skua_column_id column);

/* Each may set the group's `is_skipped`. */
SKUA_MUST skua_status skua_probe_bloom_filters(skua_ctx *cx, skua_probe *probe);
SKUA_MUST skua_status skua_probe_dictionaries(skua_ctx *cx, skua_probe *probe);
/* Also sets the group's `ranges`. */
SKUA_MUST skua_status skua_probe_page_indexes(skua_ctx *cx, skua_probe *probe);
