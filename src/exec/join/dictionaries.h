/* exec/join/dictionaries.h: the two places where a join works once for each entry of a dictionary.
 * The texts of a small build become dictionaries, so what follows the join tests and groups codes. And a probe's key
 * that is a dictionary has each entry looked up once. */
#pragma once

#include "exec/join/join.h"

/* After the build. Gives the number of items for `skua_join_encode_column`, which may run in parallel. */
SKUA_MUST skua_status skua_join_plan_dictionaries(skua_ctx *cx, skua_join *j, size_t *item_count);
SKUA_MUST skua_status skua_join_encode_column(skua_ctx *cx, skua_arena *scratch, skua_join *j, size_t item);
/* A column of rows of the table. */
skua_vector skua_join_read_built(skua_arena *scratch, const skua_join *j, uint32_t column, uint8_t *const *rows,
                                 uint32_t count);

/* One worker's; {0} is empty. */
typedef struct skua_entry_matches {
    uint64_t dictionary_identity;
    uint64_t rows_seen;
    bool is_ready;
    skua_block rows; /* for each entry, its build row or NULL */
} skua_entry_matches;

/* As `skua_join_search_start`, but it may leave `keys` as they are. */
SKUA_MUST skua_status skua_join_search_by_entry(skua_ctx *cx, skua_arena *scratch, const skua_join_table *table,
                                                skua_entry_matches *matches, skua_vector *keys, uint32_t count,
                                                skua_join_search *out);
