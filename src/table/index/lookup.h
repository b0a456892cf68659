/* index/lookup.h: asks a table's indexes about a scan's files. A pack is read when the files that it has are worth it,
 * and then answers for all of them. One thread uses a lookup at a time; what it gives lasts as long as its view. */
#pragma once

#include "table/file_index.h"
#include "table/index/view.h"

/* Set the first three. */
typedef struct skua_index_query {
    skua_file_id file;
    int64_t row_count;
    bool all_rows_count; /* they all pass the filters, and none is deleted */

    bool is_ruled_out;
    skua_file_index *index; /* NULL unless it can choose rows */
} skua_index_query;

typedef struct skua_index_lookup skua_index_lookup;

/* For a loaded view. */
skua_index_lookup *skua_index_lookup_new(skua_arena *arena, skua_index_view *view, const skua_scan_request *request,
                                         skua_index_tests tests);
/* Goes as far as it can without waiting. Until it is done, call it again with the same queries. */
SKUA_MUST skua_status skua_index_lookup_run(skua_ctx *cx, skua_index_lookup *lookup, skua_index_query *queries,
                                            uint32_t count, bool *is_done);

/* For EXPLAIN, on the calling thread: marks the files that indexes would skip. */
SKUA_MUST skua_status skua_index_plan_files(skua_ctx *cx, skua_arena *arena, const skua_table *table,
                                            const skua_scan_request *request, skua_planned_files files);
