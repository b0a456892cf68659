/* scan/pruning.h: judges a scan's filters, and the runtime filters that are ready, by a row group's statistics. */
#pragma once

#include "table/scan/row_group.h"

typedef enum { SKUA_GROUP_READ, SKUA_GROUP_RULED_OUT, SKUA_GROUP_ANSWERED } skua_group_fate;

/* `chunks` has an entry for each of the file's parts. Sets `filter_holds` for the filters that every row passes, and
 * `summed`. An answered group is in the summary. */
skua_group_fate skua_judge_row_group(skua_ctx *cx, skua_arena *scratch, skua_row_group *group,
                                     const skua_parquet_chunk_info *chunks);
/* For an open file: its row groups, the most promising first for a top-N or an extreme. NULL for their own order. */
const uint32_t *skua_order_row_groups(skua_ctx *cx, skua_data_file *file);

/* The filters that do not hold for every row, and what the runtime filters that are ready imply. */
skua_exprs skua_open_conditions(skua_arena *scratch, const skua_scan_spec *spec, const bool *filter_holds);
