#include "table/files/text_values.h"

#include <float.h>

#include "base/text.h"
#include "expr/cast.h"
#include "format/text_fast_paths.h"
#include "vector/value_text.h"

enum { SHOWN_VALUE_BYTES = 80 };

bool skua_number_fits_double(const skua_number_text *number) {
    return number->is_integer ? number->whole <= UINT64_C(1) << DBL_MANT_DIG
                              : skua_double_keeps_digits(number->text, number->size);
}

bool skua_text_format_hides_iso(const char *format) {
    const char *day = format ? strchr(format, 'd') : NULL;
    return day && strncmp(format, "%Y", 2) == 0 && strchr(day, 'm');
}

bool skua_text_respell_time(const skua_text_column *column, skua_text_cell cell, skua_time_text *out) {
    if ((column->date_format && skua_respell_formatted_time(cell, column->date_format, out)) ||
        (column->timestamp_format && skua_respell_formatted_time(cell, column->timestamp_format, out)))
        return true;
    return !skua_text_format_hides_iso(column->date_format) && !skua_text_format_hides_iso(column->timestamp_format) &&
           skua_respell_time(cell, column->order, out);
}

static bool parses(skua_ctx *cx, skua_arena *scratch, const skua_text_column *column, skua_text_cell text,
                   skua_value *out) {
    return skua_value_parse_in(cx, scratch, column->zone, column->type, text.data, text.size, out) == SKUA_OK;
}

static bool read_number(skua_ctx *cx, skua_arena *scratch, const skua_text_column *column, skua_text_cell cell,
                        skua_value *out) {
    skua_number_text number;
    if (!skua_respell_number(cell, column->marks, &number)) {
        bool is_long = cell.size >= SKUA_RESPELLED_BYTES && !column->is_guessed && column->marks.decimal == '.';
        return (is_long || skua_is_float_word(cell)) && parses(cx, scratch, column, cell, out);
    }
    if (column->is_guessed && (number.is_code || (column->type.id == SKUA_DOUBLE && !skua_number_fits_double(&number))))
        return false;
    skua_text_cell text = {number.text, number.size}, whole = skua_text_cell_without_zero_fraction(text);
    bool may_be_thousands = text.size - whole.size == strlen(".000");
    return parses(cx, scratch, column,
                  column->is_target && skua_type_is_integer(column->type) && !may_be_thousands ? whole : text, out);
}

static bool read_time(skua_ctx *cx, skua_arena *scratch, const skua_text_column *column, skua_text_cell cell,
                      skua_value *out) {
    skua_time_text time;
    skua_type_id id = column->type.id;
    if (!skua_text_respell_time(column, cell, &time))
        return !column->is_guessed && !skua_text_format_hides_iso(column->date_format) &&
               !skua_text_format_hides_iso(column->timestamp_format) && parses(cx, scratch, column, cell, out);
    bool would_change = (skua_type_has_nanos(column->type) ? time.has_finer_digits : time.has_nanoseconds) ||
                        time.has_zone != (id == SKUA_TIMESTAMPTZ || id == SKUA_TIMESTAMPTZ_NS) ||
                        (id == SKUA_DATE && time.has_time) || (id == SKUA_TIME && time.has_date);
    return !(column->is_guessed && would_change) &&
           parses(cx, scratch, column, (skua_text_cell){time.text, time.size}, out);
}

static bool read_trimmed(skua_ctx *cx, skua_arena *scratch, const skua_text_column *column, skua_text_cell cell,
                         skua_value *out) {
    skua_type_id id = column->type.id;
    if (skua_type_is_numeric(column->type))
        return read_number(cx, scratch, column, cell, out);
    if (id == SKUA_TIME || skua_type_has_date(column->type))
        return read_time(cx, scratch, column, cell, out);
    int word = id == SKUA_BOOLEAN ? skua_boolean_word(cell) : -1;
    if (word >= 0) {
        *out = skua_value_boolean(word % 2);
        return true;
    }
    return !column->is_guessed && parses(cx, scratch, column, cell, out);
}

static skua_status fail_to_fit(skua_ctx *cx, skua_arena *scratch, const skua_text_column *column, skua_text_cell cell) {
    if (cx->error.code == SKUA_OUT_OF_MEMORY)
        return SKUA_FAILED;
    size_t shown = skua_utf8_clip(cell.data, cell.size, SHOWN_VALUE_BYTES);
    skua_error_set(cx, SKUA_INVALID_TEXT, (skua_span){0}, "\"%.*s%s\" does not fit the %stype %s", (int)shown,
                   cell.data, shown < cell.size ? "..." : "", column->is_guessed ? "guessed " : "",
                   skua_type_name(scratch, column->type));
    if (column->is_guessed)
        skua_error_hint(cx, "Give the column a type with types => {'name': 'VARCHAR'}, or guess from the whole file "
                            "with sample_size => -1.");
    else if (column->is_target)
        skua_error_hint(cx, "If the row is a header, use the option HEADER. NULL, DECIMAL_SEPARATOR, THOUSANDS, "
                            "DATEFORMAT and TIMESTAMPFORMAT say how values are written.");
    else
        skua_error_hint(cx, "Give the column another type in types, or set nullstr, decimal_separator, thousands, "
                            "dateformat or timestampformat.");
    return SKUA_FAILED;
}

skua_status skua_text_read_value(skua_ctx *cx, skua_arena *scratch, const skua_text_column *column, skua_text_cell cell,
                                 skua_value *out) {
    if (column->type.id == SKUA_VARCHAR && !column->type.is_json) {
        *out = skua_value_text(cell.data, cell.size);
        return SKUA_OK;
    }
    bool keeps_spaces = column->type.id == SKUA_BINARY || column->type.is_json;
    skua_text_cell text = keeps_spaces ? cell : skua_text_cell_trim(cell);
    *out = skua_value_null(column->type);
    cx->error.code = SKUA_NO_ERROR;
    if (text.size == 0 && column->type.id != SKUA_BINARY)
        return SKUA_OK;
    return read_trimmed(cx, scratch, column, text, out) ? SKUA_OK : fail_to_fit(cx, scratch, column, cell);
}

/* False leaves the cell to `skua_text_read_value`. */
SKUA_INLINE bool read_quickly(skua_type_id id, const skua_text_column *column, skua_text_cell cell, void *values,
                              uint32_t row) {
    int64_t wide = 0;
    switch (id) {
    case SKUA_VARCHAR: ((skua_string *)values)[row] = skua_fast_string(cell); return true;
    case SKUA_BIGINT: return skua_fast_integer(cell, (int64_t *)values + row);
    case SKUA_INT:
        if (!skua_fast_integer(cell, &wide))
            return false;
        ((int32_t *)values)[row] = (int32_t)wide;
        return wide == (int32_t)wide;
    case SKUA_DECIMAL: return skua_fast_decimal(cell, column->marks.decimal, column->type, (int64_t *)values + row);
    case SKUA_DOUBLE: return skua_fast_double(cell, column->marks.decimal, column->is_guessed, (double *)values + row);
    case SKUA_DATE: return cell.size == SKUA_ISO_DATE_BYTES && skua_fast_date(cell.data, (int32_t *)values + row);
    case SKUA_TIMESTAMP:
    case SKUA_TIMESTAMPTZ: return skua_fast_timestamp(cell, id == SKUA_TIMESTAMPTZ, (int64_t *)values + row);
    default: return false;
    }
}

/* Fills what it can, and lists the other rows. */
SKUA_INLINE uint32_t read_rows_quickly(skua_type_id id, skua_text_column column, const skua_text_cell *cells,
                                       uint32_t count, void *values, uint32_t *others) {
    uint32_t other_count = 0;
    for (uint32_t row = 0; row < count; row++)
        if (SKUA_UNLIKELY(!cells[row].data || !read_quickly(id, &column, cells[row], values, row)))
            others[other_count++] = row;
    return other_count;
}

static uint32_t read_what_is_plain(const skua_ctx *cx, const skua_text_column *column, const skua_text_cell *cells,
                                   uint32_t count, void *values, uint32_t *others) {
    bool is_formatted = column->date_format || column->timestamp_format;
    bool is_time = column->type.id >= SKUA_DATE && column->type.id <= SKUA_TIMESTAMPTZ;
    bool is_plain = !cx->query->settings.reference_mode && !(is_time && is_formatted) && !column->type.is_json &&
                    column->type.precision <= SKUA_DECIMAL_64_DIGITS;
#define FAST(id) \
    case id: return read_rows_quickly(id, *column, cells, count, values, others)
    switch (is_plain ? column->type.id : SKUA_UNKNOWN) {
        FAST(SKUA_VARCHAR);
        FAST(SKUA_BIGINT);
        FAST(SKUA_INT);
        FAST(SKUA_DECIMAL);
        FAST(SKUA_DOUBLE);
        FAST(SKUA_DATE);
        FAST(SKUA_TIMESTAMP);
        FAST(SKUA_TIMESTAMPTZ);
    default: return read_rows_quickly(SKUA_UNKNOWN, *column, cells, count, values, others);
    }
}

skua_status skua_text_read_vector(skua_ctx *cx, skua_arena *scratch, const skua_text_column *column,
                                  const skua_text_cell *cells, uint32_t count, skua_vector *out, uint32_t *failed_row) {
    skua_physical physical = skua_type_physical(column->type);
    size_t width = skua_physical_width(physical);
    uint8_t *values = skua_arena_take(scratch, width * count);
    uint64_t *validity = NULL;
    uint32_t others[SKUA_BATCH_ROWS];
    uint32_t other_count = read_what_is_plain(cx, column, cells, count, values, others);
    for (uint32_t index = 0; index < other_count; index++) {
        uint32_t row = *failed_row = others[index];
        skua_value value = {.is_null = true};
        if (cells[row].data)
            SKUA_TRY(skua_text_read_value(cx, scratch, column, cells[row], &value));
        if (value.is_null) {
            validity = validity ? validity : skua_validity_new(scratch, count);
            skua_bit_clear(validity, row);
            memset(&value.as, 0, sizeof value.as);
        }
        skua_physical_copy(physical, values + width * row, &value.as);
    }
    *out = skua_vector_flat(physical, values, validity);
    return SKUA_OK;
}
