/* paimon/inspect.h: the metadata tables, such as "t$files", with the columns that Paimon gives them.
 * Each is built in memory when it is opened, on the statement's calling thread. */
#pragma once

#include "table/memory_table.h"
#include "table/paimon/metadata.h"

typedef struct skua_paimon_inspection {
    skua_table *table;
    const skua_paimon_metadata *metadata;
} skua_paimon_inspection;

/* Gives `out` its columns, and then its rows. */
typedef skua_status skua_paimon_inspector(skua_ctx *cx, const skua_paimon_inspection *source, skua_memory_table *out);
SKUA_MUST skua_paimon_inspector skua_paimon_inspect_files, skua_paimon_inspect_file_indexes,
    skua_paimon_inspect_snapshots, skua_paimon_inspect_tags;

typedef struct skua_paimon_shown_column {
    const char *name;
    skua_type_id type;
    const char *key; /* where rows come from JSON: its member */
} skua_paimon_shown_column;

void skua_paimon_show_columns(skua_memory_table *table, const skua_paimon_shown_column *columns, size_t count);
/* NULL for SKUA_PAIMON_NO_NUMBER, and where it does not fit. A TIMESTAMPTZ is given in milliseconds. */
skua_value skua_paimon_show_number(skua_type_id type, int64_t number);
/* "{2025-03-01, null}" */
skua_value skua_paimon_show_partition(skua_ctx *cx, skua_arena *arena, const skua_paimon_schema *schema,
                                      const skua_value *partition);
