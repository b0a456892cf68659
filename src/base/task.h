/* base/task.h: the process's pool of workers, and tasks that park instead of blocking.
 * A query runs on its calling thread plus at most `threads` - 1 workers. Queries take turns, task by task.
 *
 * To wait for something, read its signal's version, test the condition, and park if it does not hold:
 *     uint64_t seen = skua_signal_version(&signal);
 *     if (!ready(thing)) { skua_park(cx, &signal, seen); *step = SKUA_STEP_PARKED; return SKUA_OK; }
 * Whoever makes it hold calls `skua_signal_notify` afterwards. A woken task tests the condition again. */
#pragma once

#include "base/common.h"

typedef struct skua_query skua_query;
typedef struct skua_task skua_task;

typedef enum {
    SKUA_STEP_DONE,
    SKUA_STEP_AGAIN,  /* more to do: run me again after others have had a turn */
    SKUA_STEP_RESUME, /* more to do, and memory held for it: run me before my query's other tasks */
    SKUA_STEP_PARKED  /* `skua_park` was called */
} skua_step;

/* {0} is ready for use. It must outlive every task that parks on it and every call that notifies it. */
typedef struct skua_signal {
    _Atomic uint64_t version;
    skua_task *waiters;
    struct skua_relay *relays;
} skua_signal;

/* While it lasts, notifying one signal notifies another too. {0} relays nothing. */
typedef struct skua_relay {
    skua_signal *from;
    skua_signal *to;
    struct skua_relay *next;
} skua_relay;

/* Embed it in the task's state and set `run`. A failure stops the query; a stopping query drops its tasks unrun. */
struct skua_task {
    SKUA_MUST skua_status (*run)(skua_ctx *cx, skua_task *task, skua_step *step);
    /* The rest is the pool's. */
    skua_query *query;
    skua_task *next;        /* in the query's ready or parked list */
    skua_task **link;       /* what points at it in the parked list */
    skua_task *next_waiter; /* in the signal's list */
    skua_signal *signal;
};

/* A query's tasks; the pool's lock guards all of it. */
typedef struct skua_task_group {
    skua_task *first_ready;
    skua_task *last_ready;
    skua_task *parked;
    skua_query *next_in_turn;
    uint32_t running_workers;
    bool in_turn;
} skua_task_group;

/* The task's memory must last until it is done or `skua_query_drain` has returned. */
void skua_task_submit(skua_ctx *cx, skua_task *task);
/* The same, ahead of the query's other tasks. */
void skua_task_submit_first(skua_ctx *cx, skua_task *task);

SKUA_INLINE uint64_t skua_signal_version(skua_signal *signal) {
    return atomic_load(&signal->version);
}
void skua_signal_notify(skua_signal *signal);
/* Does nothing if it has started. */
void skua_relay_start(skua_relay *relay, skua_signal *from, skua_signal *to);
void skua_relay_release(skua_relay *relay);

/* Notes that the caller can go on once `signal` has passed version `seen`. It then returns "blocked" up its stack. */
void skua_park(skua_ctx *cx, skua_signal *signal, uint64_t seen);
/* For the query's calling thread, outside any task, after something answered "blocked": runs the query's tasks
 * until that signal is notified. Fails if the query stops. */
SKUA_MUST skua_status skua_await(skua_ctx *cx);
/* For a thread outside the pool: sleeps until that signal is notified, or a short while, and runs no tasks. */
void skua_doze(skua_ctx *cx);

/* Stops the query's tasks and returns when none is running. Call it before releasing memory that they use. */
void skua_query_drain(skua_query *query);
/* After a drain: lets a query that has not failed run tasks again. */
void skua_query_resume(skua_query *query);
