#include "base/task.h"

#include <time.h>

#include "base/overlap.h"
#include "base/system.h"

/* A signal handler cannot wake a sleeper, so a calling thread looks at the cancel flag this often. */
enum { CANCEL_CHECK_NS = 20 * 1000 * 1000 };

static struct {
    skua_mutex mutex;
    pthread_cond_t work_arrived;  /* workers sleep here */
    pthread_cond_t state_changed; /* calling threads sleep here */
    skua_query *first_in_turn;    /* queries with a ready task that a worker may take */
    skua_query *last_in_turn;
    uint32_t worker_count;
    uint32_t idle_workers;
    uint32_t pending_wakeups;
} pool = {.work_arrived = PTHREAD_COND_INITIALIZER, .state_changed = PTHREAD_COND_INITIALIZER};

static void *work(void *unused);

static bool wants_worker(const skua_query *query) {
    return query->tasks.first_ready && !query->stopping && query->tasks.running_workers + 1 < query->settings.threads;
}

static void join_turn(skua_query *query) {
    if (query->tasks.in_turn || !wants_worker(query))
        return;
    query->tasks.in_turn = true;
    query->tasks.next_in_turn = NULL;
    *(pool.first_in_turn ? &pool.last_in_turn->tasks.next_in_turn : &pool.first_in_turn) = query;
    pool.last_in_turn = query;
}

static void leave_turn(skua_query *query) {
    if (!query->tasks.in_turn)
        return;
    skua_query *previous = NULL;
    for (skua_query *other = pool.first_in_turn; other != query; other = other->tasks.next_in_turn)
        previous = other;
    *(previous ? &previous->tasks.next_in_turn : &pool.first_in_turn) = query->tasks.next_in_turn;
    if (pool.last_in_turn == query)
        pool.last_in_turn = previous;
    query->tasks.in_turn = false;
}

/* A forked child has none of the parent's workers. */
static void forget_workers(void) {
    memset(&pool, 0, sizeof pool);
}

/* Workers start on first need. If the system refuses one, the calling thread does the work. */
static void call_worker(skua_query *query) {
    if (!wants_worker(query))
        return;
    join_turn(query);
    skua_thread thread;
    if (pool.idle_workers > pool.pending_wakeups) {
        pool.pending_wakeups++;
        pthread_cond_signal(&pool.work_arrived);
    } else if (pool.worker_count + 1 < query->settings.threads && skua_thread_start(&thread, work, NULL)) {
        pthread_detach(thread.handle);
        if (pool.worker_count++ == 0)
            pthread_atfork(NULL, NULL, forget_workers);
    }
}

/* A query with one task at a time stays on its calling thread. */
static void make_ready(skua_task *task, bool goes_first) {
    skua_task_group *group = &task->query->tasks;
    bool has_company = group->first_ready != NULL;
    task->next = goes_first ? group->first_ready : NULL;
    *(has_company && !goes_first ? &group->last_ready->next : &group->first_ready) = task;
    if (!task->next)
        group->last_ready = task;
    if (has_company)
        call_worker(task->query);
    pthread_cond_broadcast(&pool.state_changed);
}

static void park(skua_task *task, skua_signal *signal) {
    skua_task_group *group = &task->query->tasks;
    task->signal = signal;
    task->next_waiter = signal->waiters;
    signal->waiters = task;
    task->link = &group->parked;
    task->next = group->parked;
    if (task->next)
        task->next->link = &task->next;
    group->parked = task;
}

/* Entered and left with the lock held. */
static void run_next_task(skua_query *query) {
    skua_task *task = query->tasks.first_ready;
    query->tasks.first_ready = task->next;
    call_worker(query);

    skua_ctx cx = {.query = query};
    skua_step step = SKUA_STEP_DONE;
    pthread_mutex_unlock(&pool.mutex.handle);
    skua_status status = skua_poll(&cx) == SKUA_OK ? task->run(&cx, task, &step) : SKUA_FAILED;
    pthread_mutex_lock(&pool.mutex.handle);

    if (status != SKUA_OK) {
        if (!query->stopping) {
            query->error = cx.error;
            query->failed = true;
            query->stopping = true;
        }
    } else if (step == SKUA_STEP_PARKED && skua_signal_version(cx.parked_on) == cx.parked_version) {
        park(task, cx.parked_on);
    } else if (step != SKUA_STEP_DONE) {
        make_ready(task, step == SKUA_STEP_RESUME);
    }
}

static void *work(void *unused) {
    pthread_mutex_lock(&pool.mutex.handle);
    for (;;) {
        skua_query *query = pool.first_in_turn;
        if (!query) {
            pool.idle_workers++;
            pthread_cond_wait(&pool.work_arrived, &pool.mutex.handle);
            pool.idle_workers--;
            pool.pending_wakeups -= pool.pending_wakeups > 0;
            continue;
        }
        leave_turn(query);
        if (!wants_worker(query))
            continue;
        query->tasks.running_workers++;
        run_next_task(query);
        query->tasks.running_workers--;
        join_turn(query);
        if (query->stopping)
            pthread_cond_broadcast(&pool.state_changed);
    }
    return unused;
}

void skua_task_submit(skua_ctx *cx, skua_task *task) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&pool.mutex);
    task->query = cx->query;
    make_ready(task, false);
}

void skua_task_submit_first(skua_ctx *cx, skua_task *task) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&pool.mutex);
    task->query = cx->query;
    make_ready(task, true);
}

static void wake_waiters(skua_signal *signal) {
    skua_task *waiters = signal->waiters;
    signal->waiters = NULL;
    signal->version++;
    for (skua_task *task = waiters; task; task = task->next_waiter) {
        *task->link = task->next;
        if (task->next)
            task->next->link = task->link;
        make_ready(task, false);
        call_worker(task->query);
    }
    for (const skua_relay *relay = signal->relays; relay; relay = relay->next)
        wake_waiters(relay->to);
}

void skua_signal_notify(skua_signal *signal) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&pool.mutex);
    wake_waiters(signal);
    pthread_cond_broadcast(&pool.state_changed);
}

void skua_relay_start(skua_relay *relay, skua_signal *from, skua_signal *to) {
    if (relay->from)
        return;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&pool.mutex);
    *relay = (skua_relay){from, to, from->relays};
    from->relays = relay;
}

void skua_relay_release(skua_relay *relay) {
    if (!relay->from)
        return;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&pool.mutex);
    skua_relay **link = &relay->from->relays;
    while (*link != relay)
        link = &(*link)->next;
    *link = relay->next;
    relay->from = NULL;
}

void skua_park(skua_ctx *cx, skua_signal *signal, uint64_t seen) {
    cx->parked_on = signal;
    cx->parked_version = seen;
}

static void sleep_until_change(void) {
    int64_t until_ns = skua_clock_wall_us() * 1000 + CANCEL_CHECK_NS;
    struct timespec until = {.tv_sec = until_ns / 1000000000, .tv_nsec = until_ns % 1000000000};
    pthread_cond_timedwait(&pool.state_changed, &pool.mutex.handle, &until);
}

skua_status skua_await(skua_ctx *cx) {
    skua_query *query = cx->query;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&pool.mutex);
    for (;;) {
        SKUA_TRY(skua_poll(cx));
        if (skua_signal_version(cx->parked_on) != cx->parked_version) {
            call_worker(query); /* what is left goes on while the caller is away */
            return SKUA_OK;
        }
        if (query->tasks.first_ready) {
            run_next_task(query);
        } else if (cx->overlap && !skua_overlap_has_waited(cx)) {
            pthread_mutex_unlock(&pool.mutex.handle);
            skua_overlap_spread(cx);
            pthread_mutex_lock(&pool.mutex.handle);
        } else {
            sleep_until_change();
        }
    }
}

void skua_doze(skua_ctx *cx) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&pool.mutex);
    if (skua_signal_version(cx->parked_on) == cx->parked_version)
        sleep_until_change();
}

void skua_query_drain(skua_query *query) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&pool.mutex);
    query->stopping = true;
    while (query->tasks.running_workers > 0)
        sleep_until_change();
    leave_turn(query);
    for (skua_task *task = query->tasks.parked; task; task = task->next) {
        skua_task **waiter = &task->signal->waiters;
        while (*waiter != task)
            waiter = &(*waiter)->next_waiter;
        *waiter = task->next_waiter;
    }
    query->tasks = (skua_task_group){0};
}

void skua_query_resume(skua_query *query) {
    query->stopping = query->failed;
}
