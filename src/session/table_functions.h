/* session/table_functions.h: the one list of functions that may stand in FROM. */
#pragma once

#include "table/table.h"

/* Ends with NULL. */
extern const skua_table_function *const skua_table_functions[];
