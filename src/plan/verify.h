/* plan/verify.h: checks that a program keeps the rules of plan/plan.h, so that a faulty rewrite is caught at the pass
 * that made it. A breach is an internal error. */
#pragma once

#include "plan/plan.h"

typedef enum {
    SKUA_VERIFY_LOGICAL,
    SKUA_VERIFY_EXECUTABLE /* also: no dependent join and no DISTINCT call */
} skua_verify_level;

SKUA_MUST skua_status skua_program_verify(skua_ctx *cx, const skua_program *program, skua_verify_level level);
