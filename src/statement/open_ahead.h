/* statement/open_ahead.h: opens the tables that a query names before the binder asks for them, one after another.
 * A query of many remote tables so waits for as many round trips as one of a single table. */
#pragma once

#include "statement/resolve.h"

/* A table that does not open is an error only once the binder asks for it. */
SKUA_MUST skua_status skua_open_ahead(skua_ctx *cx, skua_resolution *resolution, const skua_ast_query *query,
                                      skua_values parameters);
/* For a stored view, which shows only once its name has proved to be no table's. */
SKUA_MUST skua_status skua_open_view_ahead(skua_ctx *cx, skua_resolution *resolution, const skua_view *view);
