/* iceberg/write/held_output.h: writes the held rows. Lanes take turns to cut about a row group of one partition off the
 * merge of all runs, encode side by side, and add their groups in the order of cutting. So one large partition keeps
 * as many threads busy as many small ones do. */
#pragma once

#include "base/progress.h"
#include "table/iceberg/write/held_rows.h"
#include "table/iceberg/write/partitions.h"

/* For the calling thread. It ends the files of the partitions that it writes. */
SKUA_MUST skua_status skua_write_held_rows(skua_ctx *cx, const skua_file_maker *maker, skua_partitions *partitions,
                                           const skua_holding *holding, skua_sorted_runs runs, skua_progress progress);
