/* iceberg/write/file_paths.h: names the new files in a table's data folder. Any thread may ask for a name.
 * Folders are only for people: no reader takes a value from one, so a long one is simply cut. */
#pragma once

#include "table/iceberg/metadata.h"

typedef struct skua_file_paths {
    const char *folder;
    const char *context; /* "", or "namespace/table/" where tables may share a hashed folder */
    const char *stem;    /* random */
    bool is_hashed;
    bool has_partition_folders;
    _Atomic uint64_t count;
} skua_file_paths;

SKUA_MUST skua_status skua_file_paths_init(skua_ctx *cx, skua_arena *arena, const skua_json *root,
                                           skua_file_paths *out);
/* `spec` is NULL for a file of no one partition. `ending` is as ".parquet". */
const char *skua_file_paths_next(skua_arena *arena, skua_file_paths *paths, const skua_partition_spec *spec,
                                 skua_values partition, const char *ending);
/* A year, month, day or hour as its folder names it: "2025-03". NULL for any other transform. */
const char *skua_period_text(skua_arena *arena, skua_transform_kind kind, int64_t number);
