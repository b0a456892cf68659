/* vector/text_syntax.h: what the files behind vector/value_text.h, and the format patterns, share.
 * A writer gives the end of what it wrote. A reader takes trimmed text, and leaves the message to its caller. */
#pragma once

#include "vector/calendar.h"

typedef struct skua_cursor {
    const char *at;
    const char *end;
} skua_cursor;

typedef enum {
    SKUA_READ_OK,
    SKUA_READ_BAD_SYNTAX,
    SKUA_READ_OUT_OF_RANGE,
    SKUA_READ_BAD_ZONE, /* the error is set */
    SKUA_READ_SPECIAL_TIME
} skua_read_outcome;

SKUA_INLINE bool skua_is_digit(char c) {
    return c >= '0' && c <= '9';
}

SKUA_INLINE bool skua_is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

SKUA_INLINE bool skua_is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

SKUA_INLINE bool skua_cursor_done(const skua_cursor *cursor) {
    return cursor->at == cursor->end;
}

/* NUL at the end. */
SKUA_INLINE char skua_cursor_peek(const skua_cursor *cursor) {
    return (char)(skua_cursor_done(cursor) ? 0 : *cursor->at);
}

SKUA_INLINE bool skua_cursor_take(skua_cursor *cursor, char c) {
    bool found = !skua_cursor_done(cursor) && *cursor->at == c;
    cursor->at += found;
    return found;
}

SKUA_INLINE void skua_cursor_skip_spaces(skua_cursor *cursor) {
    while (skua_is_space(skua_cursor_peek(cursor)))
        cursor->at++;
}

/* Takes a sign if there is one; true for a minus. */
SKUA_INLINE bool skua_cursor_take_sign(skua_cursor *cursor) {
    return !skua_cursor_take(cursor, '+') && skua_cursor_take(cursor, '-');
}

/* Takes the lower-case `word`, written in any case, unless another letter follows it. */
bool skua_cursor_take_word(skua_cursor *cursor, const char *word);
/* Gives the number of digits. A number too large for `*out` gives UINT64_MAX. */
size_t skua_cursor_take_digits(skua_cursor *cursor, uint64_t *out);
/* The digits after a decimal point, as a fraction of `unit`, rounded. */
int64_t skua_cursor_take_fraction(skua_cursor *cursor, int64_t unit);

char *skua_write_digits(char *out, uint64_t number, int min_digits);
/* The same for the two digits that most fields of a time have. */
SKUA_INLINE char *skua_write_two_digits(char *out, uint64_t number) {
    if (SKUA_UNLIKELY(number > 99))
        return skua_write_digits(out, number, 2);
    out[0] = (char)('0' + (uint32_t)number / 10);
    out[1] = (char)('0' + (uint32_t)number % 10);
    return out + 2;
}

char *skua_write_decimal(char *out, skua_i128 unscaled, int scale);
char *skua_write_float(char *out, double number, bool is_real);
char *skua_write_date(char *out, int32_t days);
char *skua_write_time(char *out, uint64_t micros); /* the hours may pass 24 */
/* Any of the four types. ISO 8601 has a T before the time, and always the minutes of an offset. */
char *skua_write_timestamp(char *out, const skua_value *timestamp, skua_zone zone, bool is_iso_8601);
char *skua_write_interval(char *out, const skua_interval *interval);

skua_read_outcome skua_read_integer(skua_cursor text, int64_t max, int64_t *out);
skua_read_outcome skua_read_decimal(skua_cursor text, skua_type type, skua_i128 *out);
skua_read_outcome skua_read_float(skua_cursor text, bool is_real, double *out);
/* For DATE, TIME and the timestamps. `zone` is that of a text which names none. */
skua_read_outcome skua_read_datetime(skua_ctx *cx, skua_cursor text, skua_zone zone, skua_type_id id, int64_t *out);
skua_read_outcome skua_read_interval(skua_cursor text, skua_interval *out);

/* Where the digits of a number in scientific notation lie. */
typedef struct skua_numeral {
    bool negative;
    skua_cursor digits; /* from the first that is not zero; a point may lie among them */
    int64_t digit_count;
    int64_t scale; /* the value is digits / 10^scale */
} skua_numeral;

bool skua_read_numeral(skua_cursor text, skua_numeral *out);
