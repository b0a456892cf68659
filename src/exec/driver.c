#include "exec/driver.h"

#include "base/system.h"

enum { BATCHES_BETWEEN_CLOCKS = 8 };

typedef struct stage {
    skua_transform *transform;
    void *local;
    const skua_batch *in;
    skua_batch out;
    skua_arena_mark accepted; /* the scratch arena after `accept` */
} stage;

struct skua_driver {
    const skua_pipeline *pipeline;
    skua_arena *scratch;
    void *source_local;
    void *sink_local;
    skua_batch pulled;
    stage *stages;
    uint32_t stage_count;
    uint32_t *unfinished; /* a stack of the stages that have more to emit */
    uint32_t unfinished_count;
    int64_t charged_until_ns;
};

static skua_batch batch_for(skua_arena *arena, const skua_plan *node, uint32_t own_columns) {
    return (skua_batch){.columns = SKUA_NEW_ARRAY(arena, skua_vector, own_columns ? own_columns : node->output.count)};
}

skua_status skua_driver_new(skua_ctx *cx, skua_arena *arena, const skua_pipeline *pipeline, void *sink_local,
                            skua_driver **out) {
    skua_driver *driver = SKUA_NEW(arena, skua_driver);
    *driver = (skua_driver){.pipeline = pipeline,
                            .scratch = skua_arena_child(arena),
                            .sink_local = sink_local,
                            .pulled = batch_for(arena, pipeline->source->node, pipeline->source->own_columns),
                            .stages = SKUA_NEW_ARRAY(arena, stage, pipeline->transforms.count),
                            .stage_count = pipeline->transforms.count,
                            .unfinished = SKUA_NEW_ARRAY(arena, uint32_t, pipeline->transforms.count)};
    SKUA_TRY(pipeline->source->ops->start(cx, arena, pipeline->source, &driver->source_local));
    for (uint32_t index = 0; index < driver->stage_count; index++) {
        skua_transform *transform = pipeline->transforms.items[index];
        stage *s = &driver->stages[index];
        *s = (stage){.transform = transform,
                     .in = index == 0 ? &driver->pulled : &s[-1].out,
                     .out = batch_for(arena, transform->node, 0)};
        SKUA_TRY(transform->ops->start(cx, arena, transform, &s->local));
    }
    *out = driver;
    return SKUA_OK;
}

/* Gives the time since the last charge to `node`. */
static void charge(skua_driver *driver, const skua_plan *node, uint32_t rows) {
    if (!driver->pipeline->setup->profile)
        return;
    int64_t now_ns = skua_clock_monotonic_ns();
    skua_node_profile *profile = skua_setup_profile(driver->pipeline->setup, node);
    if (profile) {
        profile->rows += rows;
        profile->time_ns += (uint64_t)(now_ns - driver->charged_until_ns);
    }
    driver->charged_until_ns = now_ns;
}

static skua_status emit(skua_ctx *cx, skua_driver *driver, uint32_t index) {
    stage *s = &driver->stages[index];
    bool has_more = false;
    s->out.count = 0;
    SKUA_TRY(s->transform->ops->emit(cx, driver->scratch, s->local, s->in, &s->out, &has_more));
    if (has_more)
        driver->unfinished[driver->unfinished_count++] = index;
    charge(driver, s->transform->node, s->transform->is_uncounted ? 0 : s->out.count);
    return SKUA_OK;
}

/* Takes `batch` through the stages from `first` on, and into the sink. */
static skua_status push(skua_ctx *cx, skua_driver *driver, uint32_t first, const skua_batch *batch, skua_step *step) {
    for (uint32_t index = first; index < driver->stage_count && batch->count > 0; index++) {
        stage *s = &driver->stages[index];
        if (s->transform->has_enough) {
            *step = SKUA_STEP_DONE;
            return SKUA_OK;
        }
        if (s->transform->ops->accept)
            SKUA_TRY(s->transform->ops->accept(cx, driver->scratch, s->local, batch));
        s->accepted = skua_arena_save(driver->scratch);
        SKUA_TRY(emit(cx, driver, index));
        batch = &s->out;
    }
    if (batch->count == 0)
        return SKUA_OK;
    const skua_sink *sink = driver->pipeline->sink;
    bool parked = false;
    SKUA_TRY(sink->ops->consume(cx, driver->scratch, driver->sink_local, batch, &parked));
    charge(driver, sink->node, 0);
    if (parked)
        *step = SKUA_STEP_PARKED;
    return SKUA_OK;
}

static skua_status advance(skua_ctx *cx, skua_driver *driver, skua_step *step) {
    if (driver->unfinished_count > 0) {
        uint32_t index = driver->unfinished[--driver->unfinished_count];
        skua_arena_rewind(driver->scratch, driver->stages[index].accepted);
        SKUA_TRY(emit(cx, driver, index));
        return push(cx, driver, index + 1, &driver->stages[index].out, step);
    }
    const skua_source *source = driver->pipeline->source;
    skua_pull pull = SKUA_PULL_DONE;
    skua_arena_reset(driver->scratch);
    driver->pulled.count = 0;
    if (skua_pipeline_wants_input(driver->pipeline))
        SKUA_TRY(source->ops->next(cx, driver->scratch, driver->source_local, &driver->pulled, &pull));
    charge(driver, source->node, pull == SKUA_PULL_READY && !source->is_uncounted ? driver->pulled.count : 0);
    if (pull == SKUA_PULL_READY)
        return push(cx, driver, 0, &driver->pulled, step);
    *step = pull == SKUA_PULL_DONE ? SKUA_STEP_DONE : SKUA_STEP_PARKED;
    return SKUA_OK;
}

skua_status skua_driver_run(skua_ctx *cx, skua_driver *driver, skua_step *step) {
    driver->charged_until_ns = skua_clock_monotonic_ns();
    int64_t end_ns = driver->charged_until_ns + SKUA_TIME_SLICE_NS;
    *step = SKUA_STEP_RESUME;
    for (uint32_t batches = 1; *step == SKUA_STEP_RESUME; batches++) {
        if (batches % BATCHES_BETWEEN_CLOCKS == 0 && skua_clock_monotonic_ns() > end_ns)
            break;
        SKUA_TRY(skua_poll(cx));
        SKUA_TRY(advance(cx, driver, step));
    }
    return SKUA_OK;
}
