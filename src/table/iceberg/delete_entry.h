/* iceberg/delete_entry.h: decodes the part of a manifest's entry that says what a delete file applies to. */
#pragma once

#include "table/iceberg/manifest.h"

/* The columns of a position delete file. */
enum { SKUA_DELETE_PATH_FIELD_ID = 2147483546, SKUA_DELETE_POSITION_FIELD_ID = 2147483545 };

typedef struct skua_delete_fields {
    int64_t content;
    const skua_avro_value *format;
    const skua_avro_value *data_path;
    const skua_avro_value *lower_bounds;
    const skua_avro_value *upper_bounds;
    const skua_avro_value *content_offset;
    const skua_avro_value *content_size;
    const skua_avro_value *equality_ids;
} skua_delete_fields;

/* `path` is the delete file's, for errors. The result lies wholly in `arena`. */
SKUA_MUST skua_status skua_delete_entry_decode(skua_ctx *cx, skua_arena *arena, const char *path,
                                               const skua_delete_fields *fields, const skua_delete_entry **out);
