/* expr/zone_shift.h: a batch of instants to local times, or back. */
#pragma once

#include "expr/function.h"

typedef struct skua_zone_shift {
    skua_zone zone;
    skua_type type; /* says whether the values count microseconds or nanoseconds */
    bool to_local;
    bool saturates; /* a result that does not fit becomes the nearest that does, and is no error */
} skua_zone_shift;

/* `times` has one value for each row of `call`. */
SKUA_MUST skua_status skua_shift_times(skua_ctx *cx, const skua_call *call, skua_zone_shift shift, const int64_t *times,
                                       skua_vector *out);
