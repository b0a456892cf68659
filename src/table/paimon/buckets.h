/* paimon/buckets.h: the buckets that can hold a row that passes a condition. */
#pragma once

#include "table/paimon/walk.h"

/* Never changes, so threads may share it. */
typedef struct skua_paimon_buckets skua_paimon_buckets;

/* NULL if the conditions, which all hold, rule none out: that takes a list of values for each column of the key. */
const skua_paimon_buckets *skua_paimon_buckets_of(skua_ctx *cx, skua_arena *arena, const skua_paimon_metadata *metadata,
                                                  const skua_scan_request *request, skua_exprs conditions);
/* Accepts NULL. */
void skua_paimon_buckets_exclude(skua_arena *scratch, const skua_paimon_buckets *buckets,
                                 const skua_paimon_chunk *chunk, bool *is_excluded);
