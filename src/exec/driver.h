/* exec/driver.h: one worker's loop over a pipeline. All its state is in the driver and none on the stack, so it can
 * park or give up its thread between any two batches. */
#pragma once

#include "exec/pipeline.h"

/* A task runs this long before other tasks and queries get their turn. */
enum { SKUA_TIME_SLICE_NS = 5 * 1000 * 1000 };

typedef struct skua_driver skua_driver;

/* `arena` is the worker's own. */
SKUA_MUST skua_status skua_driver_new(skua_ctx *cx, skua_arena *arena, const skua_pipeline *pipeline, void *sink_local,
                                      skua_driver **out);
/* Works for one time slice. */
SKUA_MUST skua_status skua_driver_run(skua_ctx *cx, skua_driver *driver, skua_step *step);
