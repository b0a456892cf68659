/* optimizer/optimizer.h: rewrites a bound program, pass by pass, into one that the executor can run. */
#pragma once

#include "plan/plan.h"

typedef struct skua_optimizer_options {
    bool estimate_all; /* for EXPLAIN: estimate rows even where no choice depends on them */
    /* Optional: called after each pass that ran. */
    SKUA_MUST skua_status (*after_pass)(skua_ctx *cx, void *context, const char *pass, skua_program *program);
    void *context;
} skua_optimizer_options;

SKUA_MUST skua_status skua_optimize(skua_ctx *cx, skua_program *program, const skua_optimizer_options *options);

/* Checks a value for `disabled_passes`: a comma-separated list of passes that a plan can do without. */
SKUA_MUST skua_status skua_optimizer_check_disabled(skua_ctx *cx, const char *names);
