/* files/text_values.h: turns a column of text into a vector of its type.
 * A value that does not fit is an error, never a NULL. Where the type was guessed, so is one that it would change. */
#pragma once

#include "base/query.h"
#include "table/files/text_spelling.h"
#include "vector/vector.h"

/* How a file writes a column. */
typedef struct skua_text_column {
    skua_type type;
    bool is_guessed;
    skua_number_marks marks;
    skua_date_order order;
    const char *date_format; /* optional, and tried first */
    const char *timestamp_format;
    bool is_target; /* the type is that of a table's column */
    skua_zone zone; /* of a time that names none */
} skua_text_column;

/* `cell` is not NULL. Text points where the cell does, or into `scratch`. */
SKUA_MUST skua_status skua_text_read_value(skua_ctx *cx, skua_arena *scratch, const skua_text_column *column,
                                           skua_text_cell cell, skua_value *out);
/* The same for up to a batch of cells. After a failure, `*failed_row` is the one at fault. */
SKUA_MUST skua_status skua_text_read_vector(skua_ctx *cx, skua_arena *scratch, const skua_text_column *column,
                                            const skua_text_cell *cells, uint32_t count, skua_vector *out,
                                            uint32_t *failed_row);

/* Under %Y-%d-%m, a date that does not fit must not pass as ISO 8601. `format` may be NULL. */
bool skua_text_format_hides_iso(const char *format);
/* By the column's formats, or else by its order. */
bool skua_text_respell_time(const skua_text_column *column, skua_text_cell cell, skua_time_text *out);
/* Whether a DOUBLE keeps its digits. */
bool skua_number_fits_double(const skua_number_text *number);
