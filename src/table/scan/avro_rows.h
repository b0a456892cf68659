/* scan/avro_rows.h: an Avro data file as one row group of a scan.
 * The file is read whole and its blocks are listed, so that workers can start at any row. A record has to be parsed
 * whole, so a worker decodes all of a window's columns together. */
#pragma once

#include "table/scan/matching.h"

/* Workers share it. */
typedef struct skua_avro_file skua_avro_file;
/* One worker's. */
typedef struct skua_avro_rows skua_avro_rows;

/* `content` must outlive the file. The columns in `matched` have no parts. */
SKUA_MUST skua_status skua_avro_file_open(skua_ctx *cx, skua_arena *arena, const skua_scan_spec *spec,
                                          const skua_split *split, skua_bytes content, skua_file_columns *matched,
                                          int64_t *row_count, const skua_avro_file **out);

/* Its buffers are released with `arena`. */
skua_avro_rows *skua_avro_rows_new(skua_arena *arena);
/* Before another file is read, or an earlier row. */
void skua_avro_rows_rewind(skua_avro_rows *rows);
/* Gives, for each column that is not constant, its values in `chosen`, which count from row `first`. */
SKUA_MUST skua_status skua_avro_rows_read(skua_ctx *cx, skua_arena *scratch, skua_avro_rows *rows,
                                          const skua_avro_file *file, int64_t first, skua_selection chosen,
                                          skua_vector *out);

/* Puts the file's name before the current error. */
SKUA_MUST skua_status skua_fail_in_avro_file(skua_ctx *cx, const char *path);
