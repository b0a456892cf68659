#include "base/backoff.h"

#include "base/system.h"

enum { NAP_US = 10000, LONGEST_EVER_MS = 3600000 };

bool skua_backoff_is_spent(const skua_backoff *backoff) {
    return backoff->waits >= backoff->most_waits ||
           (backoff->waits > 0 && (skua_clock_monotonic_ns() - backoff->start_ns) / 1000000 >= backoff->total_ms);
}

skua_status skua_backoff_wait(skua_ctx *cx, skua_backoff *backoff) {
    if (backoff->waits == 0)
        backoff->start_ns = skua_clock_monotonic_ns();
    int64_t longest_us = SKUA_MIN(backoff->longest_ms, LONGEST_EVER_MS) * 1000;
    int64_t span_us = SKUA_MIN(backoff->first_ms, LONGEST_EVER_MS) * 1000;
    for (int64_t wait = 0; wait < backoff->waits && span_us > 0 && span_us < longest_us; wait++)
        span_us += span_us / 2;
    backoff->waits++;
    int64_t left_us = (int64_t)(skua_random_seed() % (uint64_t)(SKUA_MIN(span_us, longest_us) + 1));
    for (; left_us > 0; left_us -= NAP_US) {
        SKUA_TRY(skua_poll(cx));
        skua_sleep_us(SKUA_MIN(left_us, NAP_US));
    }
    return SKUA_OK;
}
