/* exec/aggregate/group_finder.h: finds each row's group with as little hashing as the batch allows.
 * The hash table always holds the groups. Dictionary codes and small integers index an array that remembers what it
 * answered, or are packed into the key of a smaller table that does. Of a run of equal keys only the first is looked
 * up. */
#pragma once

#include "plan/plan.h"
#include "rows/group_table.h"

enum { SKUA_MOST_CLUSTERS = 8 };

/* The rows of a batch that share a group. */
typedef struct skua_cluster {
    uint8_t *row;
    skua_selection members;
} skua_cluster;

/* Either a group for each row, or a few clusters, whose sums can stay in registers. */
typedef struct skua_found_groups {
    uint8_t **rows;
    skua_cluster clusters[SKUA_MOST_CLUSTERS];
    uint32_t cluster_count;
} skua_found_groups;

typedef struct skua_group_finder skua_group_finder;

/* `keys` has an entry for each key of the table. */
skua_group_finder *skua_group_finder_new(skua_ctx *cx, skua_arena *arena, skua_group_table *table,
                                         const skua_group_key *keys);
/* May flatten `keys` in place. */
SKUA_MUST skua_status skua_group_finder_find(skua_ctx *cx, skua_arena *scratch, skua_group_finder *finder,
                                             skua_vector *keys, uint32_t count, skua_found_groups *out);
/* For when the table's rows have gone. */
void skua_group_finder_forget(skua_group_finder *finder);
/* The way that most rows took. */
const char *skua_group_finder_method(const skua_group_finder *finder);
/* Frees what only finding needs, the table's index too. */
void skua_group_finder_close(skua_group_finder *finder);
