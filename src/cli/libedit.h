/* cli/libedit.h: libedit's functions, loaded when a shell starts, so that scripts do not pay for its libraries. */
#pragma once

#include <histedit.h>

#include "base/query.h"

#define SKUA_LIBEDIT_FUNCTIONS(X) \
    X(el_init) \
    X(el_end) \
    X(el_get) \
    X(el_set) \
    X(el_wset) \
    X(el_source) \
    X(el_gets) \
    X(el_line) \
    X(el_insertstr) \
    X(el_deletestr) \
    X(history_init) \
    X(history_end) \
    X(history)

#define SKUA_LIBEDIT_POINTER(name) __typeof__(name) *(name);
typedef struct skua_libedit {
    SKUA_LIBEDIT_FUNCTIONS(SKUA_LIBEDIT_POINTER)
} skua_libedit;

/* The library stays loaded until the process ends. */
SKUA_MUST skua_status skua_libedit_load(skua_ctx *cx, skua_libedit *out);
