#include "base/parallel.h"

typedef struct work {
    skua_parallel_step step;
    void *context;
    size_t item_count;
    _Atomic size_t next_item;
    _Atomic uint32_t busy_lanes;
    skua_signal ended;
} work;

typedef struct lane {
    skua_task task;
    work *work;
    uint32_t number;
    size_t item;
} lane;

static skua_status run_lane(skua_ctx *cx, skua_task *task, skua_step *step) {
    lane *self = SKUA_CONTAINER(task, lane, task);
    work *all = self->work;
    SKUA_TRY(all->step(cx, all->context, self->number, self->item, step));
    if (*step != SKUA_STEP_DONE)
        return SKUA_OK;
    self->item = all->next_item++;
    if (self->item < all->item_count)
        *step = SKUA_STEP_AGAIN;
    else if (--all->busy_lanes == 0)
        skua_signal_notify(&all->ended);
    return SKUA_OK;
}

skua_status skua_parallel(skua_ctx *cx, size_t item_count, uint32_t width, skua_parallel_step step, void *context) {
    uint32_t lane_count = (uint32_t)SKUA_MIN(item_count, SKUA_MAX(width, 1U));
    if (lane_count == 0)
        return SKUA_OK;
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    work all = {step, context, item_count, lane_count, lane_count};
    lane *lanes = SKUA_NEW_ARRAY(&arena, lane, lane_count);
    for (uint32_t number = 0; number < lane_count; number++) {
        lanes[number] = (lane){.task.run = run_lane, .work = &all, .number = number, .item = number};
        skua_task_submit(cx, &lanes[number].task);
    }
    skua_park(cx, &all.ended, 0);
    skua_status status = skua_await(cx);
    skua_query_drain(cx->query);
    skua_query_resume(cx->query);
    return status;
}
