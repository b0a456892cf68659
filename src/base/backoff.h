/* base/backoff.h: pauses between tries that compete with other processes: random, and growing. */
#pragma once

#include "base/query.h"

typedef struct skua_backoff {
    int64_t most_waits;
    int64_t first_ms;
    int64_t longest_ms;
    int64_t total_ms; /* from the first wait */

    int64_t waits;
    int64_t start_ns;
} skua_backoff;

bool skua_backoff_is_spent(const skua_backoff *backoff);
/* Holds the thread. Fails if the query stops meanwhile. */
SKUA_MUST skua_status skua_backoff_wait(skua_ctx *cx, skua_backoff *backoff);
