/* Dates, times and timestamps as text: ISO 8601, with PostgreSQL's BC. */
#include "vector/text_syntax.h"

enum { NANOS_PER_SECOND = 1000000000 };

static char *write_year_month_day(char *out, skua_civil_date date) {
    out = skua_write_digits(out, (uint64_t)(date.year > 0 ? date.year : 1 - date.year), 4);
    *out++ = '-';
    out = skua_write_digits(out, (uint64_t)date.month, 2);
    *out++ = '-';
    return skua_write_digits(out, (uint64_t)date.day, 2);
}

static char *write_era(char *out, skua_civil_date date) {
    return date.year > 0 ? out : stpcpy(out, " BC");
}

char *skua_write_date(char *out, int32_t days) {
    skua_civil_date date = skua_civil_from_days(days);
    return write_era(write_year_month_day(out, date), date);
}

static char *write_fraction(char *out, uint64_t fraction, int digits) {
    if (fraction == 0)
        return out;
    *out++ = '.';
    out = skua_write_digits(out, fraction, digits);
    while (out[-1] == '0')
        out--;
    return out;
}

char *skua_write_time(char *out, uint64_t micros) {
    uint64_t seconds = micros / SKUA_MICROS_PER_SECOND, fraction = micros % SKUA_MICROS_PER_SECOND;
    out = skua_write_digits(out, seconds / 3600, 2);
    *out++ = ':';
    out = skua_write_digits(out, seconds / 60 % 60, 2);
    *out++ = ':';
    out = skua_write_digits(out, seconds % 60, 2);
    return write_fraction(out, fraction, 6);
}

char *skua_write_timestamp(char *out, int64_t micros, bool with_zone) {
    skua_civil_date date = skua_civil_from_days(skua_timestamp_days(micros));
    out = write_year_month_day(out, date);
    *out++ = ' ';
    out = skua_write_time(out, (uint64_t)skua_timestamp_time(micros));
    return write_era(with_zone ? stpcpy(out, "+00") : out, date);
}

char *skua_write_timestamp_ns(char *out, int64_t nanos, bool with_zone) {
    uint64_t fraction = (uint64_t)skua_floor_modulo(nanos, NANOS_PER_SECOND);
    out = skua_write_timestamp(out, skua_floor_divide(nanos, NANOS_PER_SECOND) * SKUA_MICROS_PER_SECOND, false);
    out = write_fraction(out, fraction, 9);
    return with_zone ? stpcpy(out, "+00") : out;
}

/* As written: no field has been checked yet. */
typedef struct {
    bool has_date, has_time, before_christ;
    uint64_t year, month, day;
    uint64_t hour, minute, second;
    skua_cursor fraction; /* from its first digit */
    bool is_morning, is_afternoon;
    bool zone_is_west;
    uint64_t zone_hour, zone_minute, zone_second;
} datetime_fields;

/* The year comes first and has three digits or more, so that no date is read in the wrong order. */
static bool take_date(skua_cursor *text, datetime_fields *fields) {
    skua_cursor rest = *text;
    uint64_t year, month, day;
    size_t digits = skua_cursor_take_digits(&rest, &year);
    char separator = skua_cursor_peek(&rest);
    if (digits >= 3 && (separator == '-' || separator == '/')) {
        rest.at++;
        if (!skua_cursor_take_digits(&rest, &month) || !skua_cursor_take(&rest, separator) ||
            !skua_cursor_take_digits(&rest, &day))
            return false;
    } else if (digits == 8) {
        day = year % 100;
        month = year / 100 % 100;
        year /= 10000;
    } else {
        return false;
    }
    *fields = (datetime_fields){.has_date = true, .year = year, .month = month, .day = day};
    *text = rest;
    return true;
}

static bool take_time(skua_cursor *text, datetime_fields *fields) {
    if (!skua_cursor_take_digits(text, &fields->hour) || !skua_cursor_take(text, ':') ||
        !skua_cursor_take_digits(text, &fields->minute))
        return false;
    if (skua_cursor_take(text, ':')) {
        if (!skua_cursor_take_digits(text, &fields->second))
            return false;
        if (skua_cursor_take(text, '.')) {
            fields->fraction = *text;
            while (skua_is_digit(skua_cursor_peek(text)))
                text->at++;
        }
    }
    skua_cursor_skip_spaces(text);
    fields->is_morning = skua_cursor_take_word(text, "am");
    fields->is_afternoon = !fields->is_morning && skua_cursor_take_word(text, "pm");
    fields->has_time = true;
    return true;
}

static bool take_zone(skua_cursor *text, datetime_fields *fields) {
    if (skua_cursor_take_word(text, "z") || skua_cursor_take_word(text, "utc") || skua_cursor_take_word(text, "gmt"))
        return true;
    if (skua_cursor_peek(text) != '+' && skua_cursor_peek(text) != '-')
        return true;
    fields->zone_is_west = skua_cursor_take_sign(text);
    size_t digits = skua_cursor_take_digits(text, &fields->zone_hour);
    if (digits == 3 || digits == 4) {
        fields->zone_minute = fields->zone_hour % 100;
        fields->zone_hour /= 100;
        return true;
    }
    return digits > 0 && (!skua_cursor_take(text, ':') || skua_cursor_take_digits(text, &fields->zone_minute)) &&
           (!skua_cursor_take(text, ':') || skua_cursor_take_digits(text, &fields->zone_second));
}

static bool take_era(skua_cursor *text, datetime_fields *fields) {
    skua_cursor_skip_spaces(text);
    bool before_christ = skua_cursor_take_word(text, "bc");
    bool found = before_christ || skua_cursor_take_word(text, "ad");
    fields->before_christ |= before_christ;
    skua_cursor_skip_spaces(text);
    return found;
}

/* PostgreSQL's words for the ends of time, and for times that depend on the clock. */
static bool is_special_time(skua_cursor text) {
    static const char *const words[] = {"infinity", "now", "today", "tomorrow", "yesterday"};
    skua_cursor_take_sign(&text);
    for (size_t i = 0; i < SKUA_COUNT_OF(words); i++)
        if (skua_cursor_take_word(&text, words[i]))
            return true;
    return false;
}

static skua_read_result take_fields(skua_cursor text, datetime_fields *fields) {
    if (skua_cursor_take_word(&text, "epoch")) {
        *fields = (datetime_fields){.has_date = true, .year = 1970, .month = 1, .day = 1};
        return skua_cursor_done(&text) ? SKUA_READ_OK : SKUA_READ_BAD_SYNTAX;
    }
    bool has_era = take_date(&text, fields) && take_era(&text, fields);
    bool wants_time = skua_cursor_take_word(&text, "t") || skua_is_digit(skua_cursor_peek(&text));
    if (wants_time && !take_time(&text, fields))
        return SKUA_READ_BAD_SYNTAX;
    skua_cursor_skip_spaces(&text);
    const char *zone = text.at;
    if (!take_zone(&text, fields))
        return SKUA_READ_BAD_SYNTAX;
    if (!has_era)
        take_era(&text, fields);
    if (skua_cursor_done(&text))
        return SKUA_READ_OK;
    bool is_named_zone = fields->has_time && text.at == zone && skua_is_letter(*zone);
    return is_named_zone ? SKUA_READ_NAMED_ZONE : SKUA_READ_BAD_SYNTAX;
}

static bool days_of(const datetime_fields *fields, int64_t *days) {
    if (fields->year < 1 || fields->year > INT32_MAX || fields->month < 1 || fields->month > 12)
        return false;
    int64_t year = fields->before_christ ? 1 - (int64_t)fields->year : (int64_t)fields->year;
    if (fields->day < 1 || fields->day > (uint64_t)skua_days_in_month(year, (int32_t)fields->month))
        return false;
    *days = skua_days_from_civil(year, (int32_t)fields->month, (int32_t)fields->day);
    return true;
}

/* Counts in steps of which a second has `per_second`. */
static bool time_of(const datetime_fields *fields, int64_t per_second, int64_t *out) {
    bool twelve_hours = fields->is_morning || fields->is_afternoon;
    if (fields->hour > (twelve_hours ? 12 : 24) || fields->minute > 59 || fields->second > 60)
        return false;
    uint64_t hour = twelve_hours ? fields->hour % 12 + (fields->is_afternoon ? 12 : 0) : fields->hour;
    skua_cursor fraction = fields->fraction;
    *out = (int64_t)((hour * 60 + fields->minute) * 60 + fields->second) * per_second;
    if (fraction.at)
        *out += skua_cursor_take_fraction(&fraction, per_second);
    return *out <= SKUA_MICROS_PER_DAY / SKUA_MICROS_PER_SECOND * per_second;
}

static bool zone_of(const datetime_fields *fields, int64_t *micros) {
    if (fields->zone_hour > 15 || fields->zone_minute > 59 || fields->zone_second > 59)
        return false;
    int64_t seconds = (int64_t)((fields->zone_hour * 60 + fields->zone_minute) * 60 + fields->zone_second);
    *micros = (fields->zone_is_west ? -seconds : seconds) * SKUA_MICROS_PER_SECOND;
    return true;
}

skua_read_result skua_read_datetime(skua_cursor text, skua_type_id id, int64_t *out) {
    datetime_fields fields = {0};
    skua_read_result result = take_fields(text, &fields);
    if (result != SKUA_READ_OK)
        return is_special_time(text) ? SKUA_READ_SPECIAL_TIME : result;
    if (id == SKUA_TIME ? !fields.has_time : !fields.has_date)
        return SKUA_READ_BAD_SYNTAX;

    bool has_nanos = skua_type_has_nanos(skua_type_of(id));
    int64_t days = 0, time, zone_us;
    if ((fields.has_date && !days_of(&fields, &days)) ||
        !time_of(&fields, has_nanos ? NANOS_PER_SECOND : SKUA_MICROS_PER_SECOND, &time) || !zone_of(&fields, &zone_us))
        return SKUA_READ_OUT_OF_RANGE;
    bool fits = true;
    if (id == SKUA_TIME) {
        *out = time;
    } else if (id == SKUA_DATE) {
        *out = days;
        fits = days == (int32_t)days;
    } else if (has_nanos) {
        skua_i128 micros = (skua_i128)days * SKUA_MICROS_PER_DAY - (id == SKUA_TIMESTAMPTZ_NS ? zone_us : 0);
        fits = !__builtin_add_overflow(micros * SKUA_NANOS_PER_MICRO, time, out);
    } else {
        fits = skua_timestamp_from_parts(days, id == SKUA_TIMESTAMPTZ ? time - zone_us : time, out);
    }
    return fits ? SKUA_READ_OK : SKUA_READ_OUT_OF_RANGE;
}
