/* catalog/inquiry.h: finding out what became of a commit, which matters most when its query has just been stopped. */
#pragma once

#include "base/query.h"

typedef skua_status (*skua_inquiry)(skua_ctx *cx, void *context);

/* Runs it in the query. If that has stopped, or stops meanwhile, it runs again for a few seconds in one of its own. */
SKUA_MUST skua_status skua_inquire(skua_ctx *cx, skua_inquiry inquiry, void *context);
/* Fails with SKUA_OUTCOME_UNKNOWN. `action` continues "the request to". */
SKUA_MUST skua_status skua_fail_unknown_outcome(skua_ctx *cx, const char *action, const skua_error *cause);
