/* iceberg/fills.h: what a data file holds in the fields that it lacks, as far as its partition tells. */
#pragma once

#include "table/file_scan.h"
#include "table/iceberg/metadata.h"

/* Adds to `split` its identity partition values. `partition` has a value for each field of
 * `spec`, of type SKUA_UNKNOWN where there is none. */
SKUA_MUST skua_status skua_iceberg_add_partition_fills(skua_ctx *cx, skua_arena *arena,
                                                       const skua_iceberg_schema *schema,
                                                       const skua_partition_spec *spec, const skua_value *partition,
                                                       skua_split *split);
