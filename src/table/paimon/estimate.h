/* paimon/estimate.h: bounds and shares of NULLs for the optimizer, from a sample of the manifests. */
#pragma once

#include "table/paimon/metadata.h"

typedef struct skua_paimon_estimates {
    const skua_column_estimate *columns; /* for each of the table's own */
    skua_file end_files[2];              /* the first and the last Parquet file seen; either may have no path */
} skua_paimon_estimates;

SKUA_MUST skua_status skua_paimon_estimate_columns(skua_ctx *cx, skua_arena *arena,
                                                   const skua_paimon_metadata *metadata, skua_paimon_estimates *out);
