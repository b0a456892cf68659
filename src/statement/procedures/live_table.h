/* procedures/live_table.h: for procedures that delete files, and so must look at a table as it is at that moment,
 * outside any transaction. */
#pragma once

#include "statement/changing.h"

typedef struct skua_live_table {
    const skua_table_name *name; /* as it is stored */
    skua_iceberg_source first;   /* as it was when it was held */
    skua_held_table *held;
    const skua_table *opened; /* likewise */
} skua_live_table;

/* In a handler of `skua_statement_change`. */
SKUA_MUST skua_status skua_live_table_hold(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                                           skua_live_table *out);

/* It is given the table as it is now, which lasts as long as `arena`, and must be able to start again. */
typedef skua_status skua_live_table_reader(skua_ctx *cx, skua_statement *statement, skua_arena *arena,
                                           const skua_iceberg_source *now);

/* In the step after it. If a file is missing because somebody has expired snapshots meanwhile, it reads the table
 * again. Fails if the name has come to mean another table. */
SKUA_MUST skua_status skua_live_table_read(skua_ctx *cx, skua_statement *statement, const skua_live_table *table,
                                           skua_live_table_reader *reader);
