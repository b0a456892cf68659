/* iceberg/maintain/runs.h: sorts a table's files into the runs of each partition, and chooses those to rewrite.
 * Incremental clustering takes the files that are in no run, and then each next larger run as long as that is not much
 * larger than all it has taken. So a partition has logarithmically many runs, and a row is rewritten as often. */
#pragma once

#include "table/iceberg/maintain/compaction.h"

/* Start with the first two set. */
typedef struct skua_runs {
    skua_edit *edit;
    const skua_compaction_rules *rules;
    skua_byte_map by_partition;
    SKUA_LIST(struct skua_partition_runs *) partitions;
} skua_runs;

/* Whether the rules let a file of that run stay in it. */
bool skua_run_is_kept(const skua_compaction_rules *rules, const skua_run_name *name);
/* `name` is NULL for a file that is yet to be clustered. */
void skua_runs_add(skua_runs *runs, const skua_run_name *name, skua_sized_file file, bool has_deletes);
void skua_runs_choose(const skua_runs *runs, skua_compaction_plan *plan);
