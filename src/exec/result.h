/* exec/result.h: the bounded queue between a query's last pipeline and its client. */
#pragma once

#include "exec/operator.h"

skua_sink *skua_result_queue_new(const skua_setup *setup);
/* The next batch, or NULL at the end; it is valid until the next call. Runs the query's tasks while there is none. */
SKUA_MUST skua_status skua_result_queue_next(skua_ctx *cx, skua_sink *queue, const skua_batch **out);
