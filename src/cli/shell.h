/* cli/shell.h: the interactive shell. A failed statement does not end it, and does not change the exit status. */
#pragma once

#include "cli/console.h"

/* Returns when the user quits. It takes over SIGINT meanwhile. */
void skua_shell_run(skua_console *console);
