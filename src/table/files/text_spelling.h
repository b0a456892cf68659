/* files/text_spelling.h: numbers, dates and booleans as people and spreadsheets write them.
 * Each reader takes trimmed text, and rewrites it as SQL spells it, so that one parser gives every value. */
#pragma once

#include "format/text_cell.h"

/* Longer text is no number or date, unless it is one as it stands. */
enum { SKUA_RESPELLED_BYTES = 128 };

typedef struct skua_number_marks {
    char decimal;
    char thousands; /* 0 for none. With one, a space or an apostrophe between groups of three also counts */
} skua_number_marks;

typedef struct skua_number_text {
    char text[SKUA_RESPELLED_BYTES];
    size_t size;
    uint64_t whole; /* the part before the mark; UINT64_MAX if that is too large */
    bool is_integer;
    bool has_exponent;
    bool has_groups;
    bool has_point_or_comma;
    bool is_code; /* a leading zero, or the plus of a telephone number, which no number would keep */
} skua_number_text;

bool skua_respell_number(skua_text_cell cell, skua_number_marks marks, skua_number_text *out);
/* NaN, Inf or Infinity. */
bool skua_is_float_word(skua_text_cell cell);

typedef enum { SKUA_ORDER_UNKNOWN, SKUA_DAY_FIRST, SKUA_MONTH_FIRST } skua_date_order;

typedef struct skua_time_text {
    char text[SKUA_RESPELLED_BYTES];
    size_t size;
    bool has_date;
    bool has_time;
    bool has_zone;
    bool has_short_year;
    bool needs_order; /* the day and the month are both numbers before the year */
    bool has_nanoseconds;
    bool has_finer_digits;
} skua_time_text;

/* A date, a time of day or both. Whether such a day exists is left to the parser. */
bool skua_respell_time(skua_text_cell cell, skua_date_order order, skua_time_text *out);
/* The same by a strftime format. */
bool skua_respell_formatted_time(skua_text_cell cell, const char *format, skua_time_text *out);
/* The first directive of `format` that is not supported, or NULL. */
const char *skua_time_format_problem(const char *format);

/* The position of the word in a list of pairs, each false and then true; or -1. The first pair is `false`, `true`. */
int skua_boolean_word(skua_text_cell cell);
