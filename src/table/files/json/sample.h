/* json/sample.h: reads the start of one JSON file, for its encoding, its layout and the shape of its records.
 * Only for the query's calling thread, while planning. */
#pragma once

#include "format/json/records.h"
#include "format/json/shape.h"
#include "table/files/text_stream.h"

typedef struct skua_json_sampling {
    int64_t most_records;           /* of each file; negative for all */
    const skua_json_layout *layout; /* NULL: guess it */
    skua_json_shape *shape;
    bool is_shape_optional; /* then records that no shape can hold are no error */
} skua_json_sampling;

/* `file` is measured. This sets its encoding, its cutter, and its `format`, which points at its layout. */
SKUA_MUST skua_status skua_json_sample_file(skua_ctx *cx, skua_arena *arena, const skua_json_sampling *sampling,
                                            skua_text_file *file, double *row_estimate);

/* Puts the file and the line of `place` before an error in parsing. */
SKUA_MUST skua_status skua_json_fail_in_block(skua_ctx *cx, const skua_text_block *block, const uint8_t *place);
