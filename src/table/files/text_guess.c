#include "table/files/text_guess.h"

#include "base/text.h"
#include "format/text_fast_paths.h"
#include "table/files/target.h"
#include "vector/value_text.h"

enum { ALL_READINGS = SKUA_READS_BOOLEAN | SKUA_READS_NUMBER | SKUA_READS_TIME, TRUE_AND_FALSE = 3 };

static const skua_number_marks point_marks = {'.', ','}, comma_marks = {',', '.'};

static skua_status read_format(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, const char *name,
                               const char **out) {
    SKUA_TRY(skua_call_text(cx, arena, call, name, out));
    const char *problem = *out ? skua_time_format_problem(*out) : NULL;
    if (problem)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "\"%.*s\" in option \"%s\" is not supported",
                         (int)skua_utf8_clip(problem, strlen(problem), 2), problem, name);
    if (*out && !strchr(*out, '%'))
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "option \"%s\" needs directives, as in '%%d/%%m/%%Y'", name);
    return SKUA_OK;
}

skua_status skua_text_read_formats(skua_ctx *cx, skua_arena *arena, const skua_table_name *call,
                                   skua_text_options *out) {
    out->has_target = skua_call_target(arena, call).count > 0;
    if (out->has_target)
        out->zone = cx->query->zone;
    SKUA_TRY(read_format(cx, arena, call, "dateformat", &out->date_format));
    return read_format(cx, arena, call, "timestampformat", &out->timestamp_format);
}

static uint32_t readings_of(const skua_text_guess *guess) {
    return ALL_READINGS & ~guess->ruled_out;
}

static void note_doubt(skua_text_guess *guess, skua_text_cell cell) {
    if (guess->doubtful[0])
        return;
    memcpy(guess->doubtful, cell.data, SKUA_MIN(cell.size, sizeof guess->doubtful - 1));
    guess->doubts_point = memchr(cell.data, '.', cell.size) != NULL;
}

static bool add_number(skua_ctx *cx, skua_text_cell cell, skua_number_marks marks, skua_number_traits *traits,
                       skua_number_text *number) {
    if (!skua_respell_number(cell, marks, number) || number->is_code)
        return false;
    skua_value value;
    if (number->has_exponent &&
        skua_value_parse(cx, NULL, skua_type_of(SKUA_DOUBLE), number->text, number->size, &value) != SKUA_OK)
        return false;
    traits->has_fraction |= !number->is_integer;
    traits->has_groups |= number->has_groups;
    traits->passes_bigint |= number->whole > (uint64_t)INT64_MAX + (number->text[0] == '-');
    bool fits_plainly =
        !cx->query->settings.reference_mode && skua_fast_double(cell, marks.decimal, true, &value.as.f64);
    traits->passes_double = traits->passes_double || !(fits_plainly || skua_number_fits_double(number));
    return true;
}

/* 10.100.200.101 or 555 123 456. */
static bool is_grouped_code(skua_text_cell cell) {
    enum { THREE_GROUPS = sizeof "555 123 456" - 1, FOUR_GROUPS = sizeof "1.100.200.101" - 1 };
    if (cell.size < THREE_GROUPS || cell.data[0] == '-')
        return false;
    char mark = cell.data[cell.size - 4];
    return cell.data[cell.size - 8] == mark && (mark == ' ' || (mark == '.' && cell.size >= FOUR_GROUPS));
}

static uint32_t number_readings(skua_ctx *cx, skua_text_guess *guess, const skua_text_options *options,
                                skua_text_cell cell) {
    uint32_t open = readings_of(guess) & (options->marks.decimal ? SKUA_READS_POINT : SKUA_READS_NUMBER), found = 0;
    if (skua_is_float_word(cell)) {
        guess->under_point.has_fraction = guess->under_comma.has_fraction = true;
        return open;
    }
    guess->has_quantity = guess->has_quantity || options->marks.decimal || !is_grouped_code(cell);
    skua_number_text number;
    if ((open & SKUA_READS_POINT) &&
        add_number(cx, cell, options->marks.decimal ? options->marks : point_marks, &guess->under_point, &number))
        found |= SKUA_READS_POINT;
    if ((open & SKUA_READS_COMMA) && add_number(cx, cell, comma_marks, &guess->under_comma, &number))
        found |= SKUA_READS_COMMA;
    if (found == SKUA_READS_NUMBER && number.has_point_or_comma)
        note_doubt(guess, cell);
    return found;
}

static skua_date_order order_of_format(const char *format) {
    const char *day = format ? strchr(format, 'd') : NULL, *month = format ? strchr(format, 'm') : NULL;
    if (!day || !month || strncmp(format, "%Y", 2) == 0)
        return SKUA_ORDER_UNKNOWN;
    return day < month ? SKUA_DAY_FIRST : SKUA_MONTH_FIRST;
}

/* A format also settles the order of dates that it does not quite fit. */
static skua_text_column column_of(const skua_text_options *options, skua_date_order order) {
    skua_date_order given = order_of_format(options->date_format);
    given = given ? given : order_of_format(options->timestamp_format);
    return (skua_text_column){.order = given ? given : order,
                              .date_format = options->date_format,
                              .timestamp_format = options->timestamp_format,
                              .is_target = options->has_target,
                              .zone = options->zone};
}

static bool read_time(skua_ctx *cx, const skua_text_options *options, skua_date_order order, skua_text_cell cell,
                      skua_time_text *out, bool *passes_nanos) {
    skua_text_column column = column_of(options, order);
    skua_value value;
    if (!skua_text_respell_time(&column, cell, out) || out->has_finer_digits ||
        (!out->has_date && (out->has_zone || out->has_nanoseconds)) ||
        skua_value_parse(cx, NULL, skua_type_of(out->has_date ? SKUA_TIMESTAMPTZ : SKUA_TIME), out->text, out->size,
                         &value) != SKUA_OK)
        return false;
    const int64_t most_micros = INT64_MAX / SKUA_NANOS_PER_MICRO;
    *passes_nanos |= value.as.i64 >= most_micros || value.as.i64 <= -most_micros;
    return true;
}

static uint32_t time_readings(skua_ctx *cx, skua_text_guess *guess, const skua_text_options *options,
                              skua_text_cell cell) {
    skua_time_text day_first, month_first;
    uint32_t found =
        read_time(cx, options, SKUA_DAY_FIRST, cell, &day_first, &guess->passes_nanos) ? SKUA_READS_DAY_FIRST : 0;
    if (!day_first.needs_order)
        found = found ? SKUA_READS_TIME : 0;
    else if (read_time(cx, options, SKUA_MONTH_FIRST, cell, &month_first, &guess->passes_nanos))
        found |= SKUA_READS_MONTH_FIRST;
    const skua_time_text *time = found == SKUA_READS_MONTH_FIRST ? &month_first : &day_first;
    if (!found || (guess->has_values && (time->has_date != guess->has_date || time->has_zone != guess->has_zone)))
        return 0;
    if (found == SKUA_READS_TIME && time->needs_order && memcmp(day_first.text, month_first.text, time->size) != 0)
        note_doubt(guess, cell);
    guess->has_date = time->has_date;
    guess->has_zone = time->has_zone;
    guess->has_time |= time->has_time;
    guess->has_nanoseconds |= time->has_nanoseconds;
    guess->has_short_year |= time->has_short_year;
    guess->needs_order |= time->needs_order;
    return found;
}

void skua_text_guess_add(skua_ctx *cx, skua_text_guess *guess, const skua_text_options *options, skua_text_cell cell) {
    cell = skua_text_cell_trim(cell);
    if (cell.size == 0)
        return;
    uint32_t open = readings_of(guess), found = 0;
    int word = open & SKUA_READS_BOOLEAN ? skua_boolean_word(cell) : -1;
    if (word >= 0) {
        found |= SKUA_READS_BOOLEAN;
        guess->boolean_words |= 1U << word;
    }
    if (open & SKUA_READS_NUMBER)
        found |= number_readings(cx, guess, options, cell);
    if (open & SKUA_READS_TIME)
        found |= time_readings(cx, guess, options, cell);
    guess->ruled_out |= ~found;
    guess->has_values = true;
}

bool skua_text_guess_is_text(const skua_text_guess *guess) {
    return readings_of(guess) == 0;
}

uint32_t skua_text_guess_evidence(const skua_text_guess *guess) {
    uint32_t numbers = readings_of(guess) & SKUA_READS_NUMBER, times = readings_of(guess) & SKUA_READS_TIME;
    return (numbers == SKUA_READS_NUMBER || !guess->has_quantity ? 0 : numbers) |
           (times == SKUA_READS_TIME ? 0 : times);
}

/* A column of nothing but N, F or NO is more likely a code. */
static bool are_boolean_words(uint32_t words) {
    const uint32_t false_words = 0x55555555;
    return (words & TRUE_AND_FALSE) || (words & (words >> 1) & false_words);
}

static skua_type_id number_type(const skua_text_guess *guess, const skua_number_traits *traits) {
    if (!guess->has_quantity || (traits->has_fraction ? traits->passes_double : traits->passes_bigint))
        return SKUA_VARCHAR;
    return traits->has_fraction ? SKUA_DOUBLE : SKUA_BIGINT;
}

static skua_type_id guessed_type(const skua_text_guess *guess, const skua_number_traits *traits) {
    uint32_t readings = readings_of(guess);
    if (!guess->has_values)
        return SKUA_UNKNOWN;
    if (readings & SKUA_READS_BOOLEAN)
        return are_boolean_words(guess->boolean_words) ? SKUA_BOOLEAN : SKUA_VARCHAR;
    if ((readings & SKUA_READS_TIME) && guess->has_nanoseconds)
        return guess->passes_nanos ? SKUA_VARCHAR : guess->has_zone ? SKUA_TIMESTAMPTZ_NS : SKUA_TIMESTAMP_NS;
    if (readings & SKUA_READS_TIME)
        return !guess->has_date  ? SKUA_TIME
               : guess->has_zone ? SKUA_TIMESTAMPTZ
               : guess->has_time ? SKUA_TIMESTAMP
                                 : SKUA_DATE;
    return readings & SKUA_READS_NUMBER ? number_type(guess, traits) : SKUA_VARCHAR;
}

/* The one reading of a pair that the column shows, or else that the evidence does; or 0. */
static uint32_t choose(const skua_text_guess *guess, uint32_t evidence, uint32_t pair) {
    uint32_t own = readings_of(guess) & pair;
    return own && own != pair ? own : (evidence & pair) == pair ? 0 : evidence & pair;
}

bool skua_text_guess_settle(const skua_text_guess *guess, const skua_text_options *options, uint32_t evidence,
                            skua_type type, skua_text_column *out) {
    uint32_t mark = choose(guess, evidence, SKUA_READS_NUMBER), order = choose(guess, evidence, SKUA_READS_TIME);
    const skua_number_traits *traits = mark == SKUA_READS_COMMA ? &guess->under_comma : &guess->under_point;
    /* Dates such as 01/01/2024 need an order, though either will do. */
    bool any_order = guess->needs_order && !guess->doubtful[0];
    *out = column_of(options, order == SKUA_READS_MONTH_FIRST ? SKUA_MONTH_FIRST
                              : order || any_order            ? SKUA_DAY_FIRST
                                                              : SKUA_ORDER_UNKNOWN);
    out->marks = mark == SKUA_READS_COMMA ? comma_marks : point_marks;
    if (!mark)
        out->marks.thousands = traits->has_groups ? ' ' : '\0';
    if (options->marks.decimal)
        out->marks = options->marks;
    out->is_guessed = type.id == SKUA_UNKNOWN;
    out->type = out->is_guessed ? skua_type_of(guessed_type(guess, traits)) : type;
    if (!guess->doubtful[0] || out->type.id == SKUA_VARCHAR)
        return true;
    return readings_of(guess) & SKUA_READS_TIME ? order != 0 : !(readings_of(guess) & SKUA_READS_NUMBER) || mark != 0;
}

skua_status skua_text_guess_fail(skua_ctx *cx, const skua_text_guess *guess) {
    if (readings_of(guess) & SKUA_READS_TIME) {
        skua_error_set(cx, SKUA_INVALID_DATETIME, (skua_span){0},
                       "\"%s\" may have the day or the month first, and no value settles which", guess->doubtful);
        skua_error_hint(cx, "Use dateformat => '%%d/%%m/%%Y' for the day first, or dateformat => '%%m/%%d/%%Y'.");
        return SKUA_FAILED;
    }
    char mark = guess->doubts_point ? '.' : ',';
    skua_error_set(cx, SKUA_INVALID_TEXT, (skua_span){0},
                   "in \"%s\" the %s may mark decimals or thousands, and no value settles which", guess->doubtful,
                   guess->doubts_point ? "point" : "comma");
    skua_error_hint(cx, "Use decimal_separator => '%c' or thousands => '%c'.", mark, mark);
    return SKUA_FAILED;
}

static bool are_pair(skua_type a, skua_type b, skua_type_id one, skua_type_id other) {
    return (a.id == one && b.id == other) || (a.id == other && b.id == one);
}

skua_type skua_text_types_unite(skua_type a, skua_type b, bool fits_double) {
    if (a.id == SKUA_UNKNOWN || b.id == SKUA_UNKNOWN || a.id == b.id)
        return a.id == SKUA_UNKNOWN ? b : a;
    if (are_pair(a, b, SKUA_BIGINT, SKUA_DOUBLE) && fits_double)
        return skua_type_of(SKUA_DOUBLE);
    return skua_type_of(are_pair(a, b, SKUA_DATE, SKUA_TIMESTAMP) ? SKUA_TIMESTAMP : SKUA_VARCHAR);
}
