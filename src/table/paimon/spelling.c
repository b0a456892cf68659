#include "table/paimon/spelling.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "vector/calendar.h"
#include "vector/value_text.h"

enum { NANOS_PER_SECOND = 1000000000, SECONDS_PER_DAY = 86400 };

static void put_zeros(skua_buffer *out, long count) {
    for (; count > 0; count--)
        skua_buffer_append_byte(out, '0');
}

static double float_of(const skua_value *value) {
    return value->type.id == SKUA_REAL ? (double)value->as.f32 : value->as.f64;
}

/* Java's: "100.0", "0.001", "1.0E7", "1.5E-4". */
static void put_float(skua_buffer *out, const skua_value *value) {
    char shown[SKUA_VALUE_TEXT_SIZE], digits[SKUA_VALUE_TEXT_SIZE];
    skua_value_format_short(value, shown);
    if (!isfinite(float_of(value))) {
        skua_buffer_append_text(out, shown);
        return;
    }
    const char *at = shown + (shown[0] == '-');
    skua_buffer_append(out, shown, (size_t)(at - shown));
    long count = 0, whole_digits = (long)strcspn(at, ".e");
    for (; *at && *at != 'e'; at++) {
        if (*at == '0' && count == 0)
            whole_digits--;
        else if (*at != '.')
            digits[count++] = *at;
    }
    while (count > 0 && digits[count - 1] == '0')
        count--;
    digits[count] = '\0';
    whole_digits = count == 0 ? 0 : whole_digits + (*at ? strtol(at + 1, NULL, 10) : 0);
    long before = whole_digits < -2 || whole_digits > 7 ? 1 : whole_digits;
    long taken = SKUA_MAX(SKUA_MIN(before, count), 0);
    skua_buffer_append(out, digits, (size_t)taken);
    put_zeros(out, SKUA_MAX(before, 1) - taken);
    skua_buffer_append_byte(out, '.');
    put_zeros(out, -before);
    skua_buffer_append_text(out, taken < count ? digits + taken : "0");
    if (before != whole_digits)
        skua_buffer_format(out, "E%ld", whole_digits - 1);
}

static void put_date(skua_buffer *out, int32_t days) {
    skua_civil_date date = skua_civil_from_days(days);
    skua_buffer_format(out, "%04d-%02d-%02d", date.year, date.month, date.day);
}

/* The fraction has at least `fewest` digits, and loses its last zeros `step` at a time. */
static void put_clock(skua_buffer *out, int64_t nanos_of_day, int fewest, int step) {
    int seconds = (int)(nanos_of_day / NANOS_PER_SECOND), length = SKUA_PAIMON_NANO_DIGITS;
    char fraction[16];
    (void)snprintf(fraction, sizeof fraction, "%09d", (int)(nanos_of_day % NANOS_PER_SECOND));
    while (length > fewest && (int)strspn(fraction + SKUA_MAX(length - step, 0), "0") >= SKUA_MIN(step, length))
        length -= SKUA_MIN(step, length);
    skua_buffer_format(out, "%02d:%02d:%02d%s%.*s", seconds / 3600, seconds / 60 % 60, seconds % 60, length ? "." : "",
                       length, fraction);
}

static void put_timestamp(skua_buffer *out, skua_paimon_spelling spelling, int precision, skua_i128 nanos) {
    const int64_t day = (int64_t)SECONDS_PER_DAY * NANOS_PER_SECOND;
    skua_i128 days = skua_paimon_floor(nanos, day);
    int64_t clock = (int64_t)(nanos - days * day);
    put_date(out, (int32_t)days);
    skua_buffer_append_byte(out, spelling == SKUA_AS_JAVA_OBJECT ? 'T' : ' ');
    if (spelling == SKUA_AS_PAIMON_CAST) {
        put_clock(out, clock, precision, 1);
    } else if (spelling == SKUA_AS_PYTHON_OBJECT) {
        put_clock(out, clock, clock % NANOS_PER_SECOND ? SKUA_PAIMON_MICRO_DIGITS : 0, SKUA_PAIMON_MILLI_DIGITS);
    } else {
        put_clock(out, clock, 0, SKUA_PAIMON_MILLI_DIGITS);
        if (clock % (INT64_C(60) * NANOS_PER_SECOND) == 0 && !out->failed)
            out->size -= strlen(":00");
    }
}

static void put_time(skua_buffer *out, skua_paimon_spelling spelling, int precision, int64_t micros) {
    int64_t nanos = micros * SKUA_NANOS_PER_MICRO;
    if (spelling == SKUA_AS_JAVA_OBJECT) {
        skua_buffer_format(out, "%d", (int)(micros / SKUA_MICROS_PER_MILLI));
    } else if (spelling == SKUA_AS_PYTHON_OBJECT) {
        put_clock(out, nanos, nanos % NANOS_PER_SECOND ? SKUA_PAIMON_MICRO_DIGITS : 0, SKUA_PAIMON_MILLI_DIGITS);
    } else {
        int64_t cut = nanos % (int64_t)skua_power_of_ten(SKUA_PAIMON_NANO_DIGITS - precision);
        put_clock(out, nanos - cut, cut ? precision : precision > 0, 1);
    }
}

/* As a literal: b'a\x00'. */
static void put_python_bytes(skua_buffer *out, const skua_string *value) {
    const char *bytes = skua_string_data(value);
    char quote = memchr(bytes, '\'', value->length) && !memchr(bytes, '"', value->length) ? '"' : '\'';
    skua_buffer_format(out, "b%c", quote);
    for (const char *at = bytes; at < bytes + value->length; at++) {
        if (*at == '\t' || *at == '\n' || *at == '\r')
            skua_buffer_append_text(out, *at == '\t' ? "\\t" : *at == '\n' ? "\\n" : "\\r");
        else if ((uint8_t)*at < ' ' || (uint8_t)*at > '~')
            skua_buffer_format(out, "\\x%02x", (uint8_t)*at);
        else
            skua_buffer_format(out, "%s%c", *at == quote || *at == '\\' ? "\\" : "", *at);
    }
    skua_buffer_append_byte(out, quote);
}

bool skua_paimon_is_left_to_python(skua_paimon_type type, const skua_value *value) {
    return skua_paimon_is_binary(type) || (skua_paimon_is_float(type) && !isfinite(float_of(value)));
}

void skua_paimon_spell(skua_buffer *out, skua_paimon_spelling spelling, skua_paimon_type type,
                       const skua_value *value) {
    bool is_python = spelling == SKUA_AS_PYTHON_OBJECT;
    if (is_python && skua_paimon_is_binary(type))
        put_python_bytes(out, &value->as.string);
    else if (is_python && skua_paimon_is_float(type) && !isfinite(float_of(value)))
        skua_buffer_append_text(out, isnan(float_of(value)) ? "nan" : float_of(value) < 0 ? "-inf" : "inf");
    else if (skua_paimon_number_size(type) == 0)
        skua_buffer_append(out, skua_string_data(&value->as.string), value->as.string.length);
    else if (skua_paimon_is_float(type))
        put_float(out, value);
    else if (skua_paimon_is_timestamp(type))
        put_timestamp(out, spelling, type.precision, skua_paimon_nanos_of(value));
    else if (type.kind == SKUA_PAIMON_TIME)
        put_time(out, spelling, type.precision, value->as.i64);
    else if (type.kind == SKUA_PAIMON_DATE && spelling == SKUA_AS_JAVA_OBJECT)
        skua_buffer_format(out, "%d", value->as.i32);
    else if (type.kind == SKUA_PAIMON_DATE)
        put_date(out, value->as.i32);
    else if (type.kind == SKUA_PAIMON_BOOLEAN && is_python)
        skua_buffer_append_text(out, value->as.boolean ? "True" : "False");
    else
        skua_value_format(out, value);
}
