/* plan/serialize.h: a program as JSON, and back, so that it can be kept or run elsewhere.
 * Tables, functions and aggregates go by name, and values are exact. Expressions and nodes lie in flat lists and refer
 * to earlier entries by position, so shared expressions stay shared and reading needs no recursion. */
#pragma once

#include "base/buffer.h"
#include "plan/plan.h"

/* A reader takes only its own version: plans pass between equal builds, and are not stored for later ones. */
enum { SKUA_PLAN_FORMAT_VERSION = 1 };

typedef struct skua_table_opener {
    void *context;
    SKUA_MUST skua_status (*open)(skua_ctx *cx, void *context, const skua_table_name *name, skua_table **out);
} skua_table_opener;

SKUA_MUST skua_status skua_program_write(skua_ctx *cx, const skua_program *program, skua_buffer *out);

/* The program lives in `arena` and does not point into `json`. Text that is not a sound plan is SKUA_DATA_CORRUPTED,
 * and a table that no longer has the plan's columns is SKUA_WRONG_STATE. */
SKUA_MUST skua_status skua_program_read(skua_ctx *cx, skua_arena *arena, skua_bytes json,
                                        const skua_table_opener *tables, skua_program **out);
