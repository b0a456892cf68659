/* clustering/report.h: "t$clustering", which shows for each scalar column how well the files' bounds tell them apart.
 * It reads metadata only, of any table that has `list_files` and `plan_files`. */
#pragma once

#include "table/memory_table.h"

/* Gives `out`, which is empty, its columns and its rows. For a statement's calling thread. */
SKUA_MUST skua_status skua_report_clustering(skua_ctx *cx, skua_table *table, skua_memory_table *out);
