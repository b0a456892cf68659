/* iceberg/iceberg.h: opens an Iceberg table at its current snapshot.
 * Opening reads the metadata file and the manifest list, on the statement's calling thread. Manifests are read by the
 * scans that need them. */
#pragma once

#include "table/table.h"

/* `moved_to` is NULL, or the folder where the table lies now: it replaces the recorded location in every path. */
SKUA_MUST skua_status skua_iceberg_open(skua_ctx *cx, skua_arena *arena, const char *metadata_path,
                                        const char *moved_to, skua_table **out);
