/* cli/console.h: runs statements and prints what comes of them. Scripts and the shell both go through it. */
#pragma once

#include "cli/format.h"
#include "cli/progress_bar.h"
#include "cli/report.h"

typedef struct skua_console {
    skua_session *session;
    const skua_format *format;
    skua_values parameters;
    bool timer;
    bool keep_going;
    bool shows_progress;
    bool tells_row_counts; /* of writes, on standard error */

    bool any_failed;
    bool output_is_lost; /* standard output cannot be written, so nothing more should run */
    bool has_printed_result;
    skua_buffer out; /* for standard output */
    skua_progress_bar bar;
} skua_console;

void skua_console_release(skua_console *console);

/* Prints the statement's result, or its error. False if it failed. */
bool skua_console_run(skua_console *console, const skua_source *source);
/* Writes `out` to standard output. */
SKUA_MUST skua_status skua_console_flush(skua_console *console);

/* Whether a script should go on to its next statement. */
SKUA_INLINE bool skua_console_goes_on(const skua_console *console) {
    return !console->output_is_lost && (!console->any_failed || console->keep_going);
}
