/* base/parallel.h: work outside any plan, spread over the query's threads. */
#pragma once

#include "base/query.h"

/* Called for one item until it sets SKUA_STEP_DONE, as a task is. It must not wait, but may park. `lane` is below the
 * width, and no two items have the same at once. */
typedef SKUA_MUST skua_status (*skua_parallel_step)(skua_ctx *cx, void *context, uint32_t lane, size_t item,
                                                    skua_step *step);

/* Begins the items in order, at most `width` at once. For the calling thread, while the query has no other tasks; it
 * has none afterwards either, whatever the outcome. */
SKUA_MUST skua_status skua_parallel(skua_ctx *cx, size_t item_count, uint32_t width, skua_parallel_step step,
                                    void *context);
