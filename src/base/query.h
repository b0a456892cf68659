/* base/query.h: one statement's shared state, and each thread's context for it. */
#pragma once

#include "base/arena.h"
#include "base/cache.h"
#include "base/counters.h"
#include "base/error.h"
#include "base/settings.h"
#include "base/task.h"
#include "base/time_zone.h"

/* They are kept apart so that the footers of a large scan cannot push the table's manifests out. */
typedef enum {
    SKUA_CACHE_TABLE_METADATA,
    SKUA_CACHE_FILE_METADATA,
    SKUA_CACHE_COLUMNS,
    SKUA_CACHE_KINDS
} skua_cache_kind;

struct skua_query {
    skua_settings settings; /* effective, and fixed for the run */
    skua_zone zone;         /* of the setting. Typing and folding use it, so a plan is good for this zone alone */
    skua_budget budget;
    _Atomic size_t promised_bytes;        /* what operators count on charging later */
    skua_cache *caches[SKUA_CACHE_KINDS]; /* the database's; NULL where the settings turn one off */
    skua_cache *own_cache;                /* for what only this query may share; may be NULL */
    skua_counters totals;
    int64_t start_wall_us;    /* what now() returns */
    int64_t deadline_ns;      /* monotonic; 0: none */
    uint32_t uploads_running; /* only the network thread touches it */
    bool use_avx2;
    bool may_make_warehouse; /* it creates something, so a warehouse folder that is missing is only empty */
    atomic_bool cancelled;   /* may be set from any thread or a signal handler */
    atomic_bool stopping;
    atomic_bool failed; /* set once `error` is written */
    skua_error error;   /* of the first task that failed */
    skua_task_group tasks;
};

struct skua_ctx {
    skua_query *query;
    skua_signal *parked_on;
    uint64_t parked_version;
    struct skua_overlap_state *overlap; /* whose job the thread is in, if any */
    bool drops_bad_values;              /* such errors will be dropped, and so get a code but no message */
    skua_error error;
};

/* `shared` is the budget of all queries together, or NULL. */
void skua_query_init(skua_query *query, const skua_settings *settings, skua_budget *shared);

/* Call it once a batch, page or rewrite: fails if the query is cancelled, out of time or over its budget. */
SKUA_MUST skua_status skua_poll(skua_ctx *cx);
