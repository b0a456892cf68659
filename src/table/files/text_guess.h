/* files/text_guess.h: guesses a column's type and spelling from samples of its text.
 * A guess keeps every reading that all values so far allow: a decimal point or comma, the day or the month first.
 * Where two remain and disagree, other columns may settle it. Nothing else does, except the user. */
#pragma once

#include "table/files/file_set.h"
#include "table/files/text_values.h"

/* Readings, as bits. */
enum {
    SKUA_READS_BOOLEAN = 1,
    SKUA_READS_POINT = 2, /* numbers with a decimal point; also those in the marks that the user gave */
    SKUA_READS_COMMA = 4,
    SKUA_READS_DAY_FIRST = 8, /* any date or time, where nothing depends on the order */
    SKUA_READS_MONTH_FIRST = 16,
    SKUA_READS_NUMBER = SKUA_READS_POINT | SKUA_READS_COMMA,
    SKUA_READS_TIME = SKUA_READS_DAY_FIRST | SKUA_READS_MONTH_FIRST
};

/* What the user has said; {0} is nothing. */
typedef struct skua_text_options {
    skua_number_marks marks;
    const char *date_format;
    const char *timestamp_format;
    bool has_target; /* then times without a zone are in `zone`, as they are for INSERT, and not in UTC */
    skua_zone zone;
} skua_text_options;

/* The options dateformat and timestampformat, and whether there is a target. */
SKUA_MUST skua_status skua_text_read_formats(skua_ctx *cx, skua_arena *arena, const skua_table_name *call,
                                             skua_text_options *out);

/* What the values would be under one reading of their marks. */
typedef struct skua_number_traits {
    bool has_fraction;
    bool has_groups;
    bool passes_bigint;
    bool passes_double;
} skua_number_traits;

/* {0} has seen nothing. */
typedef struct skua_text_guess {
    uint32_t ruled_out;
    bool has_values;
    bool has_quantity;      /* a number that is not NaN, and does not look like an address or a telephone number */
    uint32_t boolean_words; /* a bit for each that was seen */
    skua_number_traits under_point, under_comma;
    bool has_date, has_time, has_zone, has_short_year, needs_order;
    bool has_nanoseconds;
    bool passes_nanos; /* a year that no timestamp in nanoseconds holds */
    char doubtful[48]; /* the first value on which two readings disagree; empty if none */
    bool doubts_point; /* it has a point, not a comma */
} skua_text_guess;

void skua_text_guess_add(skua_ctx *cx, skua_text_guess *guess, const skua_text_options *options, skua_text_cell cell);
/* No further value can change it. */
bool skua_text_guess_is_text(const skua_text_guess *guess);
/* The readings that this column proves its file to use. */
uint32_t skua_text_guess_evidence(const skua_text_guess *guess);

/* `evidence` is what the file, or else its set, has proved, and `type` is what the user gave, or UNKNOWN. The result is
 * UNKNOWN too if there were no values. False if two readings remain. */
bool skua_text_guess_settle(const skua_text_guess *guess, const skua_text_options *options, uint32_t evidence,
                            skua_type type, skua_text_column *out);
/* For a guess that did not settle: the error that names its value and the option. */
SKUA_MUST skua_status skua_text_guess_fail(skua_ctx *cx, const skua_text_guess *guess);

/* The guessed type that holds the values of two. `fits_double` says whether those of a BIGINT would fit a DOUBLE. */
skua_type skua_text_types_unite(skua_type a, skua_type b, bool fits_double);
