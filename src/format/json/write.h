/* json/write.h: rows as JSON objects. A writer never changes, so threads may share it.
 * `skua_buffer_check` reports a full budget. */
#pragma once

#include "vector/value_json.h"
#include "vector/vector.h"

typedef struct skua_json_row_writer skua_json_row_writer;

/* The fields must outlive it. Their names are the keys, and should differ. */
const skua_json_row_writer *skua_json_row_writer_new(skua_arena *arena, skua_fields fields, skua_zone zone,
                                                     bool quotes_big_numbers);
/* One object, without a line break. The batch's vectors may have any form. */
void skua_json_write_row(const skua_json_row_writer *writer, const skua_batch *batch, uint32_t row, skua_buffer *out);
