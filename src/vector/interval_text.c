/* Intervals as text: PostgreSQL's style both ways, and on input also the SQL standard's and ISO 8601's. */
#include "vector/text_syntax.h"

typedef struct {
    char *start;
    char *at;
    bool after_negative; /* then a positive field shows its plus */
} interval_writer;

static void start_field(interval_writer *writer, bool negative) {
    if (writer->at > writer->start)
        *writer->at++ = ' ';
    if (negative || writer->after_negative)
        *writer->at++ = negative ? '-' : '+';
    writer->after_negative = negative;
}

static uint64_t magnitude_of(int64_t number) {
    return number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
}

static void write_field(interval_writer *writer, int32_t count, const char *unit) {
    if (count == 0)
        return;
    start_field(writer, count < 0);
    writer->at = stpcpy(skua_write_digits(writer->at, magnitude_of(count), 1), unit);
    if (count != 1)
        *writer->at++ = 's';
}

char *skua_write_interval(char *out, const skua_interval *interval) {
    interval_writer writer = {.start = out, .at = out};
    write_field(&writer, interval->months / 12, " year");
    write_field(&writer, interval->months % 12, " mon");
    write_field(&writer, interval->days, " day");
    if (interval->micros == 0 && writer.at > out)
        return writer.at;
    start_field(&writer, interval->micros < 0);
    return skua_write_time(writer.at, magnitude_of(interval->micros));
}

/* One of the three sizes is set. */
typedef struct {
    const char *names[6];
    int32_t months;
    int32_t days;
    int64_t micros;
} interval_unit;

enum { UNIT_YEAR, UNIT_MONTH, UNIT_WEEK, UNIT_DAY, UNIT_HOUR, UNIT_MINUTE, UNIT_SECOND };

static const interval_unit units[] = {
    [UNIT_YEAR] = {{"year", "years", "y", "yr", "yrs"}, .months = 12},
    [UNIT_MONTH] = {{"month", "months", "mon", "mons"}, .months = 1},
    [UNIT_WEEK] = {{"week", "weeks", "w"}, .days = 7},
    [UNIT_DAY] = {{"day", "days", "d"}, .days = 1},
    [UNIT_HOUR] = {{"hour", "hours", "h", "hr", "hrs"}, .micros = SKUA_MICROS_PER_HOUR},
    [UNIT_MINUTE] = {{"minute", "minutes", "m", "min", "mins"}, .micros = SKUA_MICROS_PER_MINUTE},
    [UNIT_SECOND] = {{"second", "seconds", "s", "sec", "secs"}, .micros = SKUA_MICROS_PER_SECOND},
    {{"millisecond", "milliseconds", "ms", "msec", "msecs"}, .micros = 1000},
    {{"microsecond", "microseconds", "us", "usec", "usecs"}, .micros = 1},
    {{"quarter", "quarters"}, .months = 3},
    {{"decade", "decades"}, .months = 120},
    {{"century", "centuries"}, .months = 1200},
    {{"millennium", "millennia"}, .months = 12000},
};

/* A unit may come only once, so these sums stay far inside 128 bits. */
typedef struct {
    skua_i128 months, days, micros;
    uint32_t units_seen;
    bool bad_clock;
} interval_sum;

typedef struct {
    int sign;
    uint64_t whole;
    skua_cursor fraction;
} amount;

static bool take_amount(skua_cursor *text, amount *out) {
    *out = (amount){.sign = skua_cursor_take_sign(text) ? -1 : 1};
    skua_cursor_skip_spaces(text);
    size_t digits = skua_cursor_take_digits(text, &out->whole);
    if (skua_cursor_take(text, '.')) {
        out->fraction = *text;
        uint64_t ignored;
        digits += skua_cursor_take_digits(text, &ignored);
    }
    return digits > 0;
}

/* A fraction of a year is rounded to months; one of a month or a day spills into the smaller fields. */
static bool add_amount(interval_sum *sum, amount number, size_t unit_index) {
    const interval_unit *unit = &units[unit_index];
    if (sum->units_seen & 1u << unit_index)
        return false;
    sum->units_seen |= 1u << unit_index;
    skua_i128 whole = (skua_i128)number.whole * number.sign;
    sum->months += whole * unit->months;
    sum->days += whole * unit->days;
    sum->micros += whole * unit->micros;
    if (unit->months > 1) {
        sum->months += (skua_i128)number.sign * skua_cursor_take_fraction(&number.fraction, unit->months);
    } else if (unit->micros > 0) {
        sum->micros += (skua_i128)number.sign * skua_cursor_take_fraction(&number.fraction, unit->micros);
    } else {
        int64_t unit_us = (unit->months * 30 + unit->days) * SKUA_MICROS_PER_DAY;
        int64_t spilled_us = number.sign * skua_cursor_take_fraction(&number.fraction, unit_us);
        sum->days += spilled_us / SKUA_MICROS_PER_DAY;
        sum->micros += spilled_us % SKUA_MICROS_PER_DAY;
    }
    return true;
}

static bool take_unit(skua_cursor *text, size_t *out) {
    for (*out = 0; *out < SKUA_COUNT_OF(units); ++*out)
        for (const char *const *name = units[*out].names; *name; name++)
            if (skua_cursor_take_word(text, *name))
                return true;
    return false;
}

static bool take_unsigned(skua_cursor *text, int sign, amount *out) {
    if (!skua_is_digit(skua_cursor_peek(text)) || !take_amount(text, out))
        return false;
    out->sign = sign;
    return true;
}

/* What follows the first colon of H:M, H:M:S.F or M:S.F. */
static bool take_clock(skua_cursor *text, amount first, interval_sum *sum) {
    amount hours = first, minutes, seconds = {0};
    if (first.fraction.at || !take_unsigned(text, first.sign, &minutes))
        return false;
    if (minutes.fraction.at) {
        seconds = minutes;
        minutes = first;
        hours = (amount){0};
    } else if (skua_cursor_take(text, ':') && !take_unsigned(text, first.sign, &seconds)) {
        return false;
    }
    sum->bad_clock = minutes.whole > 59 || seconds.whole > 60;
    return add_amount(sum, hours, UNIT_HOUR) && add_amount(sum, minutes, UNIT_MINUTE) &&
           add_amount(sum, seconds, UNIT_SECOND);
}

static bool take_field(skua_cursor *text, interval_sum *sum) {
    amount number, months;
    if (!take_amount(text, &number))
        return false;
    if (skua_cursor_take(text, ':'))
        return take_clock(text, number, sum);
    if (skua_cursor_take(text, '-'))
        return take_unsigned(text, number.sign, &months) && months.whole < 12 && add_amount(sum, number, UNIT_YEAR) &&
               add_amount(sum, months, UNIT_MONTH);
    skua_cursor_skip_spaces(text);
    size_t unit;
    if (take_unit(text, &unit))
        return add_amount(sum, number, unit);
    if (skua_cursor_done(text))
        return add_amount(sum, number, UNIT_SECOND);
    /* A bare number before a clock counts days. */
    amount hours;
    return take_amount(text, &hours) && skua_cursor_take(text, ':') && add_amount(sum, number, UNIT_DAY) &&
           take_clock(text, hours, sum);
}

static bool take_fields(skua_cursor text, interval_sum *sum) {
    skua_cursor_take(&text, '@');
    do {
        skua_cursor_skip_spaces(&text);
        if (!take_field(&text, sum))
            return false;
        skua_cursor_take(&text, ',');
        skua_cursor_skip_spaces(&text);
        if (skua_cursor_take_word(&text, "ago")) {
            sum->months = -sum->months;
            sum->days = -sum->days;
            sum->micros = -sum->micros;
            return skua_cursor_done(&text);
        }
    } while (!skua_cursor_done(&text));
    return true;
}

/* What follows the P of P1Y2M3DT4H5M6S. */
static bool take_iso_fields(skua_cursor text, interval_sum *sum) {
    static const char designators[] = "YMWDHMS"; /* in the order of `units` */
    size_t unit = UNIT_YEAR, unit_end = UNIT_HOUR;
    do {
        if (unit_end == UNIT_HOUR && skua_cursor_take(&text, 'T')) {
            unit = UNIT_HOUR;
            unit_end = UNIT_SECOND + 1;
        }
        amount number;
        if (!take_amount(&text, &number))
            return false;
        while (unit < unit_end && !skua_cursor_take(&text, designators[unit]))
            unit++;
        if (unit == unit_end || !add_amount(sum, number, unit))
            return false;
    } while (!skua_cursor_done(&text));
    return true;
}

skua_read_outcome skua_read_interval(skua_cursor text, skua_interval *out) {
    interval_sum sum = {0};
    bool is_iso = skua_cursor_take(&text, 'P');
    if (!(is_iso ? take_iso_fields(text, &sum) : take_fields(text, &sum)))
        return SKUA_READ_BAD_SYNTAX;
    *out = (skua_interval){(int32_t)sum.months, (int32_t)sum.days, (int64_t)sum.micros};
    bool fits = out->months == sum.months && out->days == sum.days && out->micros == sum.micros;
    return fits && !sum.bad_clock ? SKUA_READ_OK : SKUA_READ_OUT_OF_RANGE;
}
