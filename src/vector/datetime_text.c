/* Dates, times and timestamps as text: ISO 8601, with PostgreSQL's BC. */
#include "vector/text_syntax.h"

enum { NANOS_PER_SECOND = 1000000000 };

static char *write_year_month_day(char *out, skua_civil_date date) {
    uint64_t year = (uint64_t)(date.year > 0 ? date.year : 1 - date.year);
    out = skua_write_two_digits(skua_write_two_digits(out, year / 100), year % 100);
    *out++ = '-';
    out = skua_write_two_digits(out, (uint64_t)date.month);
    *out++ = '-';
    return skua_write_two_digits(out, (uint64_t)date.day);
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
    out = skua_write_two_digits(out, seconds / 3600);
    *out++ = ':';
    out = skua_write_two_digits(out, seconds / 60 % 60);
    *out++ = ':';
    out = skua_write_two_digits(out, seconds % 60);
    return write_fraction(out, fraction, 6);
}

char *skua_write_timestamp(char *out, const skua_value *timestamp, skua_zone zone, bool is_iso_8601) {
    bool has_nanos = skua_type_has_nanos(timestamp->type), has_zone = skua_type_has_zone(timestamp->type);
    int64_t stored = timestamp->as.i64;
    int64_t micros = has_nanos ? skua_floor_divide(stored, SKUA_NANOS_PER_MICRO) : stored;
    int64_t offset_us = has_zone && !skua_zone_is_utc(zone) ? skua_zone_span_of_instant(zone, micros).offset_us : 0;
    int64_t time = skua_timestamp_time(micros) + offset_us; /* apart from the days, so that nothing overflows */
    skua_civil_date date = skua_civil_from_days(skua_timestamp_days(micros) + skua_timestamp_days(time));
    out = write_year_month_day(out, date);
    *out++ = is_iso_8601 ? 'T' : ' ';
    time = skua_timestamp_time(time);
    out = skua_write_time(out, (uint64_t)(has_nanos ? time - time % SKUA_MICROS_PER_SECOND : time));
    if (has_nanos)
        out = write_fraction(out, (uint64_t)skua_floor_modulo(stored, NANOS_PER_SECOND), 9);
    if (has_zone)
        out = skua_zone_write_offset(out, (int32_t)(offset_us / SKUA_MICROS_PER_SECOND), is_iso_8601);
    return write_era(out, date);
}

/* As written: no field has been checked yet. */
typedef struct {
    bool has_date, has_time, before_christ;
    uint64_t year, month, day;
    uint64_t hour, minute, second;
    skua_cursor fraction; /* from its first digit */
    bool is_morning, is_afternoon;
    bool has_offset, zone_is_west;
    uint64_t zone_hour, zone_minute, zone_second;
    skua_cursor zone_name;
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
    skua_cursor era = *text;
    if (skua_is_letter(skua_cursor_peek(text)) && !skua_cursor_take_word(&era, "bc") &&
        !skua_cursor_take_word(&era, "ad")) {
        const char *first = text->at;
        while (!skua_cursor_done(text) && !skua_is_space(*text->at))
            text->at++;
        fields->zone_name = (skua_cursor){first, text->at};
        return true;
    }
    if (skua_cursor_peek(text) != '+' && skua_cursor_peek(text) != '-')
        return true;
    fields->has_offset = true;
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

static skua_read_outcome take_fields(skua_cursor text, datetime_fields *fields) {
    if (skua_cursor_take_word(&text, "epoch")) {
        *fields = (datetime_fields){.has_date = true, .has_offset = true, .year = 1970, .month = 1, .day = 1};
        return skua_cursor_done(&text) ? SKUA_READ_OK : SKUA_READ_BAD_SYNTAX;
    }
    bool has_era = take_date(&text, fields) && take_era(&text, fields);
    bool wants_time = skua_cursor_take_word(&text, "t") || skua_is_digit(skua_cursor_peek(&text));
    if (wants_time && !take_time(&text, fields))
        return SKUA_READ_BAD_SYNTAX;
    skua_cursor_skip_spaces(&text);
    if (!take_zone(&text, fields))
        return SKUA_READ_BAD_SYNTAX;
    if (!has_era)
        take_era(&text, fields);
    bool is_whole = skua_cursor_done(&text) && (fields->has_date || fields->has_time);
    return is_whole ? SKUA_READ_OK : SKUA_READ_BAD_SYNTAX;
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

/* Replaces `*zone` if the text has one. */
static skua_read_outcome zone_of(skua_ctx *cx, const datetime_fields *fields, skua_zone *zone) {
    const char *name = fields->zone_name.at;
    if (name) {
        size_t length = (size_t)(fields->zone_name.end - name);
        if (skua_zone_find(cx, name, length, zone) == SKUA_OK)
            return SKUA_READ_OK;
        return memchr(name, '/', length) ? SKUA_READ_BAD_ZONE : SKUA_READ_BAD_SYNTAX;
    }
    if (fields->zone_hour > 15 || fields->zone_minute > 59 || fields->zone_second > 59)
        return SKUA_READ_OUT_OF_RANGE;
    int32_t seconds = (int32_t)((fields->zone_hour * 60 + fields->zone_minute) * 60 + fields->zone_second);
    if (fields->has_offset)
        *zone = (skua_zone){.offset_s = fields->zone_is_west ? -seconds : seconds};
    return SKUA_READ_OK;
}

static int64_t offset_at(skua_zone zone, int64_t days, int64_t time_us) {
    int64_t local;
    if (!zone.rules)
        return zone.offset_s * SKUA_MICROS_PER_SECOND;
    if (!skua_timestamp_from_parts(days, time_us, &local))
        local = days < 0 ? INT64_MIN : INT64_MAX;
    return skua_zone_span_of_local(zone, local).offset_us;
}

skua_read_outcome skua_read_datetime(skua_ctx *cx, skua_cursor text, skua_zone zone, skua_type_id id, int64_t *out) {
    datetime_fields fields = {0};
    skua_read_outcome result = take_fields(text, &fields);
    if (result != SKUA_READ_OK)
        return is_special_time(text) ? SKUA_READ_SPECIAL_TIME : result;
    if (id == SKUA_TIME ? !fields.has_time : !fields.has_date)
        return SKUA_READ_BAD_SYNTAX;
    result = zone_of(cx, &fields, &zone);
    if (result != SKUA_READ_OK)
        return result;

    bool has_nanos = skua_type_has_nanos(skua_type_of(id));
    int64_t days = 0, time, zone_us = 0;
    if ((fields.has_date && !days_of(&fields, &days)) ||
        !time_of(&fields, has_nanos ? NANOS_PER_SECOND : SKUA_MICROS_PER_SECOND, &time))
        return SKUA_READ_OUT_OF_RANGE;
    if (skua_type_has_zone(skua_type_of(id)))
        zone_us = offset_at(zone, days, has_nanos ? time / SKUA_NANOS_PER_MICRO : time);
    bool fits = true;
    if (id == SKUA_TIME) {
        *out = time;
    } else if (id == SKUA_DATE) {
        *out = days;
        fits = days == (int32_t)days;
    } else if (has_nanos) {
        skua_i128 micros = (skua_i128)days * SKUA_MICROS_PER_DAY - zone_us;
        fits = !__builtin_add_overflow(micros * SKUA_NANOS_PER_MICRO, time, out);
    } else {
        fits = skua_timestamp_from_parts(days, time - zone_us, out);
    }
    return fits ? SKUA_READ_OK : SKUA_READ_OUT_OF_RANGE;
}
