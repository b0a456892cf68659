/* index/inspect.h: "t$file_indexes": the indexes that a table's live files have, in both of its places.
 * It waits, like the opening of a table. The arenas must last until the query is drained. */
#pragma once

#include "table/index/build.h"
#include "table/memory_table.h"

typedef struct skua_shown_index {
    const skua_split *split;
    const char *column_name;
    skua_index_kind kind;
    const char *path; /* of its pack; NULL if the manifest holds that */
    uint64_t size_bytes;
    uint64_t pack_bytes;
} skua_shown_index;
typedef SKUA_LIST(skua_shown_index) skua_shown_indexes;

/* For a table with an `index_home`, in the order of its files. What is stale or plainly damaged is left out. */
SKUA_MUST skua_status skua_index_show(skua_ctx *cx, skua_arena *arena, skua_table *table, skua_shown_indexes *out);
/* The same, as the columns and rows of a table that has none yet. */
SKUA_MUST skua_status skua_index_inspect(skua_ctx *cx, skua_table *table, skua_memory_table *out);
