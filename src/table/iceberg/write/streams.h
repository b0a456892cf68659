/* iceberg/write/streams.h: encodes the rows of a few partitions as they come, so that they are never held whole.
 *
 * Each worker has a few streams, each with an encoder. Where rows come partition by partition, an idle stream gives way
 * to a new one. A partition's file ends with its last stream, and it never gets another: so however its rows come, only
 * its target size gives it more than two files. */
#pragma once

#include "table/iceberg/write/partitions.h"

enum { SKUA_MOST_STREAMS = 32 };

typedef struct skua_streams skua_streams;

/* What the workers share. */
typedef struct skua_streaming {
    skua_partitions *partitions;
    const skua_file_style *style;
    uint32_t streams_a_worker;
    skua_mutex mutex; /* guards the count, and each partition's own */
    uint32_t spare_files;
} skua_streaming;

skua_streaming *skua_streaming_new(skua_ctx *cx, skua_arena *arena, const skua_file_maker *maker,
                                   skua_partitions *partitions);

/* For one worker. */
skua_streams *skua_streams_new(skua_ctx *cx, skua_arena *arena, skua_streaming *shared);
/* `numbers` come from a partition finder. `*rest` gets the rows that no stream took, in order. */
SKUA_MUST skua_status skua_streams_take(skua_ctx *cx, skua_arena *scratch, skua_streams *streams,
                                        const skua_batch *batch, const skua_vector *numbers, skua_selection *rest);

uint32_t skua_streams_count(const skua_streams *streams);
/* Adds what one of them holds to its file, which stays open. Threads may do that for different ones at once. */
SKUA_MUST skua_status skua_streams_flush(skua_ctx *cx, skua_streams *streams, uint32_t index);
