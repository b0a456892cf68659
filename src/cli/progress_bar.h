/* cli/progress_bar.h: a bar on standard error that appears once a statement has run for half a second.
 * A thread of its own draws it, because the calling thread is busy with the query. */
#pragma once

#include "session/session.h"

/* {0} is stopped. */
typedef struct skua_progress_bar {
    skua_session *session;
    skua_thread thread;
    skua_mutex lock;
    pthread_cond_t stopped;
    bool is_running;
} skua_progress_bar;

/* If the system refuses a thread, there is no bar. */
void skua_progress_bar_start(skua_progress_bar *bar, skua_session *session);
/* Returns with the bar erased. Does nothing if it is stopped. */
void skua_progress_bar_stop(skua_progress_bar *bar);
