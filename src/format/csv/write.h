/* csv/write.h: rows as CSV. It is lossless: a value that would read as NULL, such as the empty text, has quotes.
 * A writer never changes, so threads may share it. `skua_buffer_check` reports a full budget. */
#pragma once

#include "base/buffer.h"
#include "base/time_zone.h"
#include "kernel/csv.h"
#include "vector/vector.h"

typedef struct skua_csv_style {
    skua_csv_syntax syntax;
    const char *null_text;
    bool escapes_formulas;
    skua_zone zone;
} skua_csv_style;

typedef struct skua_csv_writer skua_csv_writer;

/* RFC 4180's, with an empty field for NULL, in the zone and with the `escape_formulas` that are given. */
skua_csv_style skua_csv_usual_style(skua_zone zone, bool escapes_formulas);

/* The fields and the style's text must outlive it. */
const skua_csv_writer *skua_csv_writer_new(skua_arena *arena, skua_fields fields, skua_csv_style style);
void skua_csv_write_header(const skua_csv_writer *writer, skua_buffer *out);
/* The batch's vectors may have any form. */
void skua_csv_write_row(const skua_csv_writer *writer, const skua_batch *batch, uint32_t row, skua_buffer *out);
