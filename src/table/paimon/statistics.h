/* paimon/statistics.h: what manifests say of columns, in today's types and in the shape of expr/statistics.h.
 * Statistics give answers, so they keep only what is certain after a change of type. */
#pragma once

#include "table/iceberg/metrics.h"
#include "table/paimon/walk.h"

/* The column's position in the file's bounds, or -1. `written` is one of its era's own. */
int32_t skua_paimon_bounds_position(const skua_paimon_file *file, const skua_paimon_column *written);
/* As they are stored. Nothing is known unless they have `count` columns. */
skua_unit_column skua_paimon_read_bounds(const skua_paimon_bounds *bounds, uint32_t count, uint32_t position,
                                         skua_paimon_type type);
uint32_t skua_paimon_bounds_count(const skua_paimon_file *file);

/* `position` is that of one of the table's own columns, a scalar. */
skua_column_stats skua_paimon_describe_files(skua_ctx *cx, skua_arena *arena, const skua_paimon_metadata *metadata,
                                             uint32_t position, const skua_paimon_file *files, uint32_t count);
/* Each manifest stands in as one row. */
skua_column_stats skua_paimon_describe_manifests(skua_arena *arena, const skua_paimon_metadata *metadata,
                                                 uint32_t position, const skua_paimon_manifest *manifests,
                                                 uint32_t count);
/* Its position among the partition keys, or -1. */
int32_t skua_paimon_partition_key(const skua_paimon_schema *schema, uint32_t position);
