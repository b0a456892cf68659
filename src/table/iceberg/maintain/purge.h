/* maintain/purge.h: deletes the files of a table that has been dropped. */
#pragma once

#include "table/iceberg/maintain/ownership.h"

/* Deletes what the metadata reaches, old metadata files included, and the table's indexes. A missing file is no error;
 * a damaged one is, after all else has gone. It begins with `skua_iceberg_check_may_delete`, which a caller should also
 * ask before the drop. `source` has its `root`. For the query's calling thread, while the query has no tasks. */
SKUA_MUST skua_status skua_iceberg_purge(skua_ctx *cx, const skua_iceberg_source *source);
