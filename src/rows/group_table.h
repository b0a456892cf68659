/* rows/group_table.h: finds the row of each group, in two phases.
 * First each worker fills a table of its own. Once its index outgrows the cache, new rows go to radix partitions, and
 * the index grows only if keys keep coming back. Otherwise it forgets its rows, and if it found hardly any, it rests.
 * A key may so get several rows. Then each partition is merged by one worker. */
#pragma once

#include "base/hyperloglog.h"
#include "rows/group_index.h"
#include "rows/spill.h"

enum { SKUA_PARTITION_BITS = 7, SKUA_PARTITION_COUNT = 1 << SKUA_PARTITION_BITS };

typedef struct skua_group_table {
    const skua_row_layout *layout;
    skua_arena *heap;
    skua_group_index index;
    size_t cached_rows; /* so many fit the cache */
    size_t row_count;
    skua_row_pages first_rows; /* from before the first overflow */
    bool has_overflowed;
    skua_row_pile partitions[SKUA_PARTITION_COUNT];

    char *string_room; /* in `heap` */
    size_t string_room_bytes;
    size_t string_bytes;

    /* After an overflow. */
    skua_hyperloglog *key_sketch;
    bool remembers_all;
    size_t keys_since_reset;
    size_t resting_keys; /* so many more get a row without a search */
} skua_group_table;

/* `arena` owns the table, and `heap` takes the keys' strings. The layout has no payload. */
skua_group_table *skua_group_table_new(skua_ctx *cx, skua_arena *arena, skua_arena *heap,
                                       const skua_row_layout *layout);
/* One that never overflows, so that each key has one row. */
skua_group_table *skua_group_table_new_whole(skua_ctx *cx, skua_arena *arena, const skua_row_layout *layout);
/* Gives the row of each key, with zeroed extra bytes if it is new. Flattens `keys` in place. */
SKUA_MUST skua_status skua_group_table_find(skua_ctx *cx, skua_arena *scratch, skua_group_table *table,
                                            skua_vector *keys, uint32_t count, uint8_t **rows);
/* Moves `first_rows` into the partitions, which ends the life of their addresses. */
SKUA_MUST skua_status skua_group_table_partition(skua_ctx *cx, skua_group_table *table);
/* Writes every row out, and starts again with no rows and an empty heap. */
SKUA_MUST skua_status skua_group_table_spill(skua_ctx *cx, skua_group_table *table, skua_spill *spill);
