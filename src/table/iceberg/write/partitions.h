/* iceberg/write/partitions.h: finds the partition of each row, and numbers the partitions as they turn up.
 * Workers share the partitions. Each has a finder of its own, which takes their lock only for one that is new to it. */
#pragma once

#include "table/iceberg/write/file_series.h"

typedef struct skua_partitions skua_partitions;
typedef struct skua_partition_finder skua_partition_finder;

typedef struct skua_partition {
    skua_file_series series;
    uint32_t stream_count; /* for streams.c */
    bool has_streamed;
    uint64_t cut_count; /* for held_output.c */
    _Atomic uint64_t added_cut_count;
} skua_partition;

/* Fails for a spec that cannot be written. */
SKUA_MUST skua_status skua_partitions_new(skua_ctx *cx, skua_arena *arena, skua_file_maker *maker,
                                          skua_partitions **out);
uint32_t skua_partitions_count(skua_partitions *partitions);
skua_partition *skua_partition_numbered(skua_partitions *partitions, uint32_t number);

skua_partition_finder *skua_partition_finder_new(skua_ctx *cx, skua_arena *arena, skua_partitions *partitions);
/* Gives a SKUA_I32 vector without NULLs: constant if all the rows have one partition, and otherwise flat. */
SKUA_MUST skua_status skua_partition_finder_run(skua_ctx *cx, skua_arena *scratch, skua_partition_finder *finder,
                                                const skua_batch *batch, skua_vector *out);
