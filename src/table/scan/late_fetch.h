/* scan/late_fetch.h: a scan under a top-N that gives only the winners. It first reads just the keys, and keeps the best
 * rows' addresses; then it reads the wanted columns of those rows. */
#pragma once

#include "table/file_scan.h"

bool skua_late_fetch_pays(const skua_ctx *cx, const skua_table *table, const skua_scan_request *request);
SKUA_MUST skua_status skua_late_fetch_open(skua_ctx *cx, skua_arena *arena, const skua_table *table,
                                           const skua_scan_request *request, skua_split_source *splits,
                                           skua_column_matching matching, skua_scan **out);
