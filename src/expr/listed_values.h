/* expr/listed_values.h: lists of values that filters imply, for whatever looks values up by their hashes. */
#pragma once

#include "expr/expr.h"

/* Conditions made of `column IN (constants)` and `column IS NULL`, which every row passes that passes the filters.
 * Filters that compute nothing are left out: they have that form already, if any. It may search for a preimage, so call
 * it once a scan. */
skua_exprs skua_listed_conditions(skua_ctx *cx, skua_arena *arena, skua_exprs filters);
