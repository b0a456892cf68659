/* write/parquet_writer.h: rows to one Parquet file. Each worker makes row groups of its own. */
#pragma once

#include "format/parquet/write/layout.h"
#include "table/files/write/file_writer.h"

/* The layout must outlive it. */
SKUA_MUST skua_status skua_parquet_writer_open(skua_ctx *cx, skua_arena *arena, const char *path,
                                               const skua_parquet_layout *layout, skua_file_writer **out);
