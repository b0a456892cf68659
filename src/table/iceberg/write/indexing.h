/* iceberg/write/indexing.h: builds the file indexes of the data files that a commit has added.
 * For the query's calling thread while the query has no tasks. */
#pragma once

#include "table/iceberg/write/change.h"

/* `source` has its `root`, with the schema and the properties that were committed; no manifest is read. If an option is
 * wrong it fails, after it has built what the others define. */
SKUA_MUST skua_status skua_index_added_files(skua_ctx *cx, const skua_iceberg_source *source, skua_changes changes);
