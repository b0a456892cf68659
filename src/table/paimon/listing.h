/* paimon/listing.h: the data files that a scan reads, and for EXPLAIN, why it skips the others. */
#pragma once

#include "table/paimon/walk.h"

skua_lister *skua_paimon_list_files(skua_ctx *cx, skua_arena *arena, const skua_paimon_metadata *metadata,
                                    const skua_scan_request *request);
SKUA_MUST skua_status skua_paimon_plan_files(skua_ctx *cx, skua_arena *arena, const skua_table *table,
                                             const skua_paimon_metadata *metadata, const skua_scan_request *request,
                                             skua_planned_files *out);
/* Fails, by name, for a format that cannot be read. */
SKUA_MUST skua_status skua_paimon_check_format(skua_ctx *cx, const skua_paimon_entry *entry, const char *path);
