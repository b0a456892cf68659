/* maintain/ownership.h: whether a table's files are its own to delete. */
#pragma once

#include "table/iceberg/iceberg.h"

/* `*reason` is NULL if they are. They are not if gc.enabled is false, or if the table is a copy whose paths still lead
 * to the original's files. `source` has its `root`. */
SKUA_MUST skua_status skua_iceberg_why_files_stay(skua_ctx *cx, skua_arena *arena, const skua_iceberg_source *source,
                                                  const char **reason);
/* Fails with that reason. */
SKUA_MUST skua_status skua_iceberg_check_may_delete(skua_ctx *cx, const skua_iceberg_source *source);

/* By their UUIDs. Both are a table's metadata. */
bool skua_iceberg_is_same_table(const skua_json *one, const skua_json *other);
bool skua_iceberg_is_metadata_name(const char *path);
