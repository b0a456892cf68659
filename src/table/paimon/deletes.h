/* paimon/deletes.h: a data file's deletion vector, as the file scan asks for it. */
#pragma once

#include "table/deletes.h"
#include "table/paimon/manifest.h"

/* Starts a task that fetches it, and then notifies `wake`. `arena` and the file's path must outlast the query's tasks.
 */
skua_deletes *skua_paimon_deletes_start(skua_ctx *cx, skua_arena *arena, skua_file file,
                                        const skua_paimon_vector *vector, skua_counters *counters, skua_signal *wake);
