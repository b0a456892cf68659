/* The pool: parking, failure, cancellation, and the limit on threads. */
#include "base/system.h"
#include "support.h"

enum { TASK_COUNT = 16 };

typedef struct job job;

typedef struct member {
    skua_task task;
    job *job;
    uint32_t index;
    uint32_t turns;
} member;

struct job {
    member members[TASK_COUNT];
    skua_signal changed;
    _Atomic uint32_t finished;
    _Atomic uint32_t running;
    _Atomic uint32_t most_running;
    uint32_t wanted_company;
};

typedef skua_status task_body(skua_ctx *cx, skua_task *task, skua_step *step);

static job *submit_job(test_query *test, task_body *body, uint32_t threads) {
    job *j = SKUA_NEW(&test->arena, job);
    test->query.settings.threads = j->wanted_company = threads;
    for (uint32_t index = 0; index < TASK_COUNT; index++) {
        j->members[index] = (member){.task.run = body, .job = j, .index = index};
        skua_task_submit(&test->cx, &j->members[index].task);
    }
    return j;
}

static skua_status await_job(skua_ctx *cx, job *j) {
    for (;;) {
        uint64_t seen = skua_signal_version(&j->changed);
        if (j->finished == TASK_COUNT)
            return SKUA_OK;
        skua_park(cx, &j->changed, seen);
        SKUA_TRY(skua_await(cx));
    }
}

static skua_status finish(member *m, skua_step *step) {
    m->job->finished++;
    skua_signal_notify(&m->job->changed);
    *step = SKUA_STEP_DONE;
    return SKUA_OK;
}

/* The last to be submitted must finish first, so a task that held its thread while it waited would hang. */
static skua_status wait_for_later_tasks(skua_ctx *cx, skua_task *task, skua_step *step) {
    member *m = SKUA_CONTAINER(task, member, task);
    uint64_t seen = skua_signal_version(&m->job->changed);
    m->turns++;
    if (m->job->finished == TASK_COUNT - 1 - m->index)
        return finish(m, step);
    skua_park(cx, &m->job->changed, seen);
    *step = SKUA_STEP_PARKED;
    return SKUA_OK;
}

static void parked_tasks_hold_no_thread(void **state) {
    test_query *test = *state;
    job *j = submit_job(test, wait_for_later_tasks, 1);
    assert_ok(&test->cx, await_job(&test->cx, j));
    assert_in_range(j->members[0].turns, 2, TASK_COUNT);
}

static void no_wakeup_is_lost_between_threads(void **state) {
    test_query *test = *state;
    test->query.deadline_ns = skua_clock_monotonic_ns() + INT64_C(100000000000);
    for (int round = 0; round < 200; round++) {
        job *j = submit_job(test, wait_for_later_tasks, 4);
        assert_ok(&test->cx, await_job(&test->cx, j));
        skua_query_drain(&test->query);
        test->query.stopping = false;
    }
}

/* Stays until as many tasks as there are threads have been seen together. */
static skua_status count_company(skua_ctx *cx, skua_task *task, skua_step *step) {
    member *m = SKUA_CONTAINER(task, member, task);
    job *j = m->job;
    uint32_t running = ++j->running;
    for (uint32_t most = j->most_running; most < running;)
        atomic_compare_exchange_weak(&j->most_running, &most, running);
    do {
        SKUA_TRY(skua_poll(cx));
        skua_sleep_us(500);
    } while (j->most_running < j->wanted_company);
    j->running--;
    return finish(m, step);
}

static void a_query_uses_exactly_its_threads(void **state) {
    test_query *test = *state;
    test->query.deadline_ns = skua_clock_monotonic_ns() + INT64_C(100000000000);
    for (uint32_t threads = 5; threads > 0; threads--) {
        job *j = submit_job(test, count_company, threads);
        assert_ok(&test->cx, await_job(&test->cx, j));
        skua_query_drain(&test->query);
        test->query.stopping = false;
        assert_int_equal(j->most_running, threads);
    }
}

static skua_status spin_or_fail(skua_ctx *cx, skua_task *task, skua_step *step) {
    member *m = SKUA_CONTAINER(task, member, task);
    *step = SKUA_STEP_AGAIN;
    return m->index == 7 && ++m->turns == 20 ? skua_fail(cx, SKUA_DIVISION_BY_ZERO, "task 7 failed") : SKUA_OK;
}

static void the_first_failure_stops_the_query(void **state) {
    test_query *test = *state;
    job *j = submit_job(test, spin_or_fail, 3);
    assert_fails(&test->cx, await_job(&test->cx, j), SKUA_DIVISION_BY_ZERO, "task 7 failed");
}

static skua_status park_for_good(skua_ctx *cx, skua_task *task, skua_step *step) {
    job *j = SKUA_CONTAINER(task, member, task)->job;
    skua_park(cx, &j->changed, skua_signal_version(&j->changed));
    *step = SKUA_STEP_PARKED;
    return SKUA_OK;
}

static void *cancel_soon(void *query) {
    skua_sleep_us(5000);
    ((skua_query *)query)->cancelled = true;
    return NULL;
}

static void cancelling_ends_a_query_whose_tasks_are_all_parked(void **state) {
    test_query *test = *state;
    job *j = submit_job(test, park_for_good, 2);
    skua_thread thread;
    assert_true(skua_thread_start(&thread, cancel_soon, &test->query));
    assert_fails(&test->cx, await_job(&test->cx, j), SKUA_CANCELLED, "cancel");
    skua_thread_join(&thread);
    skua_query_drain(&test->query);
    assert_null(j->changed.waiters);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(parked_tasks_hold_no_thread),
        QUERY_TEST(no_wakeup_is_lost_between_threads),
        QUERY_TEST(a_query_uses_exactly_its_threads),
        QUERY_TEST(the_first_failure_stops_the_query),
        QUERY_TEST(cancelling_ends_a_query_whose_tasks_are_all_parked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
