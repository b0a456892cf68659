/* write/text_writer.h: rows to one CSV or JSON file. Each run of rows is compressed alone, as a gzip member or a zstd
 * frame, and those make one stream. The fields must outlive a writer. */
#pragma once

#include "format/compressor.h"
#include "format/csv/write.h"
#include "table/files/write/file_writer.h"

typedef struct skua_text_destination {
    const char *path;
    skua_fields fields;
    skua_compression compression; /* none, gzip or zstd */
} skua_text_destination;

SKUA_MUST skua_status skua_csv_file_open(skua_ctx *cx, skua_arena *arena, const skua_text_destination *destination,
                                         skua_csv_style style, bool has_header, skua_file_writer **out);
/* An object a line. */
SKUA_MUST skua_status skua_json_file_open(skua_ctx *cx, skua_arena *arena, const skua_text_destination *destination,
                                          bool is_one_array, skua_file_writer **out);
