/* scan/best_rows.h: narrows the rows that are read of one file for a top-N, by an index that knows their order. */
#pragma once

#include "table/scan/spec.h"

bool skua_split_has_ordering_index(const skua_scan_request *request, const skua_split *split);

/* Both are for such a split, whose indexes are loaded. */

/* For `rows` that all pass the filters. `deleted` may be NULL; none of those is left. */
SKUA_MUST skua_status skua_keep_best_rows(skua_ctx *cx, skua_arena *arena, const skua_scan_spec *spec,
                                          const skua_split *split, const uint64_t *deleted, skua_chosen_rows *rows);
SKUA_MUST skua_status skua_keep_rows_within_threshold(skua_ctx *cx, skua_arena *arena, const skua_scan_spec *spec,
                                                      const skua_split *split, skua_chosen_rows *rows);
