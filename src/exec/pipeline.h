/* exec/pipeline.h: a source, transforms and a sink, run by several workers once the pipelines before it are done.
 * Nothing schedules from above: the last task of a pipeline launches those that waited only for it. */
#pragma once

#include "exec/operator.h"

typedef struct skua_pipeline {
    const skua_setup *setup;
    skua_source *source;
    SKUA_LIST(skua_transform *) transforms;
    skua_sink *sink;
    SKUA_LIST(skua_holding *) holdings; /* that it reads */
    SKUA_LIST(struct skua_pipeline *) dependents;
    _Atomic uint32_t waiting_for;

    skua_arena *arena; /* its tasks; released when it ends */
    _Atomic uint32_t running_tasks;
    uint32_t phase; /* of the sink's finishing */
    size_t item_count;
    _Atomic size_t next_item;
    atomic_bool is_done;
} skua_pipeline;
typedef SKUA_LIST(skua_pipeline *) skua_pipelines;

/* Cuts the program into pipelines whose last rows go to `result`. */
SKUA_MUST skua_status skua_pipelines_build(skua_ctx *cx, const skua_setup *setup, skua_sink *result,
                                           skua_pipelines *out);
/* Launches those that wait for nothing; the others follow. */
SKUA_MUST skua_status skua_pipelines_launch(skua_ctx *cx, skua_arena *arena, skua_pipelines pipelines);
