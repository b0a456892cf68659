/* inspect/tables.h: the makers of the metadata tables, and the values that they share. */
#pragma once

#include "table/iceberg/inspect/inspect.h"
#include "table/memory_table.h"

/* Gives `table` its columns, and then its rows. */
typedef skua_status skua_inspector(skua_ctx *cx, const skua_inspection *source, skua_memory_table *table);
SKUA_MUST skua_inspector skua_inspect_snapshots, skua_inspect_history, skua_inspect_refs, skua_inspect_manifests,
    skua_inspect_files, skua_inspect_partitions;

void skua_inspect_add_column(skua_memory_table *table, const char *name, skua_type type);
/* NULL if `count` is negative or does not fit. */
skua_value skua_inspect_count(skua_type_id type, int64_t count);
/* NULL for a NULL pointer. */
skua_value skua_inspect_text(skua_arena *arena, const char *text);
/* A value as text. A bound that was cut inside a character loses that character. */
skua_value skua_inspect_readable(skua_arena *arena, const skua_value *value);
