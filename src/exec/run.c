#include "exec/run.h"

#include <sched.h>

#include "exec/pipeline.h"
#include "exec/result.h"
#include "exec/write.h"

struct skua_run {
    skua_query *query;
    skua_arena arena;
    skua_setup setup;
    skua_sink *result;
    skua_pipelines pipelines;
    atomic_bool has_ended;
    _Atomic uint32_t onlookers; /* threads that are working out its progress */
};

static void end_run(void *object) {
    skua_run *run = object;
    if (atomic_exchange(&run->has_ended, true))
        return;
    skua_query_drain(run->query);
    while (run->onlookers > 0)
        sched_yield();
    skua_arena_release(&run->arena);
}

skua_status skua_run_start(skua_ctx *cx, skua_arena *arena, const skua_program *program, skua_values parameters,
                           skua_node_profile *profile, skua_writer *writer, skua_run **out) {
    skua_run *run = SKUA_NEW(arena, skua_run);
    run->query = cx->query;
    run->arena = skua_arena_for(cx);
    skua_arena_defer(arena, end_run, run);
    run->setup = (skua_setup){.arena = &run->arena,
                              .program = program,
                              .parameters = parameters,
                              .profile = profile,
                              .runtime_filters =
                                  SKUA_NEW_ARRAY(&run->arena, skua_runtime_filter, program->runtime_filter_count)};
    run->result = writer ? skua_write_sink_new(&run->setup, writer) : skua_result_queue_new(&run->setup);
    *out = run;
    if (skua_pipelines_build(cx, &run->setup, run->result, &run->pipelines) == SKUA_OK &&
        skua_pipelines_launch(cx, &run->arena, run->pipelines) == SKUA_OK)
        return SKUA_OK;
    end_run(run);
    return SKUA_FAILED;
}

skua_status skua_run_next(skua_ctx *cx, skua_run *run, const skua_batch **out) {
    return skua_result_queue_next(cx, run->result, out);
}

skua_status skua_run_to_end(skua_ctx *cx, skua_run *run, uint64_t *row_count) {
    skua_status status = skua_write_sink_await(cx, run->result, row_count);
    end_run(run);
    skua_query_resume(cx->query);
    return status;
}

static double measure_progress(const skua_run *run) {
    double total = 0;
    double done = 0;
    SKUA_EACH(pipeline, run->pipelines) {
        const skua_source *source = (*pipeline)->source;
        if (!source)
            continue;
        double weight = 1 + source->weight;
        total += weight;
        done += weight * ((*pipeline)->is_done ? 1 : source->ops->progress ? source->ops->progress(source) : 0);
    }
    return done / total;
}

double skua_run_progress(skua_run *run) {
    run->onlookers++;
    double progress = run->has_ended ? 1 : measure_progress(run);
    run->onlookers--;
    return progress;
}
