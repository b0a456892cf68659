/* cli/options.h: the command line of `skua`. What it gives points into `argv`, or lies in the caller's arena. */
#pragma once

#include "cli/format.h"

enum { SKUA_EXIT_OK, SKUA_EXIT_FAILED, SKUA_EXIT_WRONG_CALL };

typedef struct skua_script {
    bool is_file;
    const char *text; /* SQL, or the file's path */
} skua_script;

typedef struct skua_assignment {
    const char *name;
    const char *value;
} skua_assignment;

typedef struct skua_options {
    const char *warehouse;
    SKUA_LIST(skua_script) scripts;
    SKUA_LIST(skua_assignment) settings;
    skua_values parameters;
    const skua_format *format;
    bool timer;
    bool keep_going;
    const char *answer; /* the text for --help or --version; if it is set, nothing is run */
} skua_options;

/* Every error is a wrong call. */
SKUA_MUST skua_status skua_options_parse(skua_ctx *cx, skua_arena *arena, int count, char **arguments,
                                         skua_options *out);
