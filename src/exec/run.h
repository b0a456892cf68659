/* exec/run.h: runs an optimized program, and hands its result over batch by batch.
 * The result is a bounded queue: when the client stops pulling, the pipelines park. All calls but
 * `skua_run_progress` belong to the query's calling thread, which also does work inside `skua_run_next`. */
#pragma once

#include "plan/plan.h"
#include "plan/profile.h"
#include "table/writer.h"

typedef struct skua_run skua_run;

/* `profile` is NULL, or zeroed with an entry for each numbered node. The rows go to `writer`, unless that is NULL.
 * Releasing `arena` stops the query's tasks and ends the run, so a query has at most one at a time. */
SKUA_MUST skua_status skua_run_start(skua_ctx *cx, skua_arena *arena, const skua_program *program,
                                     skua_values parameters, skua_node_profile *profile, skua_writer *writer,
                                     skua_run **out);

/* The next batch, or NULL at the end. It is not empty, has the program's result columns, flat and at full width, and
 * is valid until the next call. At the end the profile and the query's totals are complete. */
SKUA_MUST skua_status skua_run_next(skua_ctx *cx, skua_run *run, const skua_batch **out);

/* Instead, for a run with a writer: waits until that has taken all rows, and gives their number. Whatever the outcome,
 * the run then holds no memory, and the query has no tasks and may start others. */
SKUA_MUST skua_status skua_run_to_end(skua_ctx *cx, skua_run *run, uint64_t *row_count);

/* From 0 to 1; any thread may ask while the run exists. */
double skua_run_progress(skua_run *run);
