/* paimon/casts.h: what an old value becomes when its column's type has changed.
 * These are Paimon's rules and not SQL's: an integer wraps around, and a decimal that does not fit is NULL. Where
 * Paimon would use its process's time zone, they use UTC. */
#pragma once

#include "table/paimon/schema.h"

/* Whether every value stays what it is, so that the file scan reads the one type as the other. */
bool skua_paimon_is_widening(const skua_paimon_column *from, const skua_paimon_column *to);
/* Whether the cast never fails, gives no NULL, and turns no order around. */
bool skua_paimon_cast_keeps_order(const skua_paimon_column *from, const skua_paimon_column *to);
SKUA_MUST skua_status skua_paimon_cast(skua_ctx *cx, skua_arena *arena, const skua_paimon_column *from,
                                       const skua_paimon_column *to, const skua_value *value, skua_value *out);
