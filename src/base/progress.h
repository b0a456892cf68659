/* base/progress.h: how far some counted work has come, for another thread to show.
 * Work is handed a share of the whole, and may hand parts of that on. {0} reports to nobody. */
#pragma once

#include "base/common.h"

typedef struct skua_progress {
    _Atomic double *shown;
    double from;
    double to;
} skua_progress;

/* `from` and `to` are fractions of `whole`. */
SKUA_INLINE skua_progress skua_progress_part(skua_progress whole, double from, double to) {
    double width = whole.to - whole.from;
    return (skua_progress){whole.shown, whole.from + from * width, whole.from + to * width};
}

/* From any thread. What is shown never goes back. */
SKUA_INLINE void skua_progress_count(skua_progress share, uint64_t done, uint64_t total) {
    if (!share.shown)
        return;
    double reached = skua_progress_part(share, 0, done < total ? (double)done / (double)total : 1).to;
    double shown = *share.shown;
    while (shown < reached && !atomic_compare_exchange_weak(share.shown, &shown, reached))
        continue;
}
