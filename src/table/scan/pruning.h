/* scan/pruning.h: judges a scan's filters, and the runtime filters that are ready, by a row group's statistics. */
#pragma once

#include "table/scan/data_file.h"

/* `chunks` has an entry for each of the spec's columns. Sets `filter_holds` for the filters that every row passes. */
bool skua_row_group_may_match(skua_ctx *cx, skua_arena *scratch, const skua_data_file *file,
                              const skua_parquet_chunk_info *chunks, int64_t row_count, bool *filter_holds);

/* The filters that do not hold for every row, and what the runtime filters that are ready imply. */
skua_exprs skua_open_conditions(skua_arena *scratch, const skua_scan_spec *spec, const bool *filter_holds);
