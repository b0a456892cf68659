/* iceberg/time_travel.h: which snapshot of a table is read, and through which schema. */
#pragma once

#include "base/json.h"
#include "table/table.h"

/* Both point into the metadata's JSON. */
typedef struct skua_table_state {
    const skua_json *snapshot; /* NULL for a table that has none yet */
    const skua_json *schema;
} skua_table_state;

/* Whether an argument of this name chooses a snapshot. */
bool skua_iceberg_is_travel_option(const char *name);
/* `point` is such an argument, or NULL for the current state. */
SKUA_MUST skua_status skua_iceberg_choose_state(skua_ctx *cx, skua_arena *scratch, const skua_json *root,
                                                const skua_table_argument *point, skua_table_state *out);
