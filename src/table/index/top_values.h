/* index/top_values.h: gives a top-N its threshold before any row is read, from the end pages of bitmaps.
 * Any N rows that are known to count prove a threshold, so it looks at only a few pages of each pack. */
#pragma once

#include "table/index/lookup.h"

typedef struct skua_top_values skua_top_values;

/* For a loaded view, and a request with `top_rows`. Does no I/O. */
skua_top_values *skua_top_values_new(skua_arena *arena, skua_index_view *view, const skua_scan_request *request,
                                     const skua_index_query *queries, uint32_t count);
/* Goes as far as it can without waiting. */
SKUA_MUST skua_status skua_top_values_run(skua_ctx *cx, skua_top_values *self, bool *is_done);
