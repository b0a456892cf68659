/* clustering/run_name.h: the ending of a data file's name that says which run it is of.
 *
 *     ...-zorder_6_7-134217728-5f0c93a1be42.parquet
 *
 * It has the strategy, the keys' field ids, the target size of the files, and the run's random id. In an order, `d`
 * after an id means descending, and `f` NULLs first. A path is the one thing of a file that every engine's commits
 * keep and none interprets. A name only steers maintenance: no answer depends on it. */
#pragma once

#include "table/clustering/definition.h"

typedef struct skua_run_name {
    skua_clustering clustering;
    int64_t target_bytes;
    uint64_t id;
} skua_run_name;

skua_run_name skua_run_name_new(const skua_clustering *clustering, int64_t target_bytes);
/* What stands before ".parquet", from its dash on. */
const char *skua_run_name_text(skua_arena *arena, const skua_run_name *name);
/* False if the file is of no run. */
bool skua_run_name_of(const char *path, skua_run_name *out);
