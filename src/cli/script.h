/* cli/script.h: runs scripts, statement by statement. The last statement needs no semicolon. */
#pragma once

#include "cli/console.h"

void skua_script_run_text(skua_console *console, const char *text);
/* Runs each statement as soon as its semicolon has arrived. `path` is NULL for standard input. */
void skua_script_run_file(skua_console *console, const char *path);
