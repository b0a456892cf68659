/* Dates, times and intervals from numbers. */
#include <inttypes.h>
#include <math.h>

#include "expr/functions/time/units.h"

static skua_status date_from_fields(skua_ctx *cx, const skua_call *call, size_t row, int64_t *days) {
    int32_t year = SKUA_ARG(int32_t, call, 0, row), month = SKUA_ARG(int32_t, call, 1, row);
    int32_t day = SKUA_ARG(int32_t, call, 2, row), astronomical = year + (year < 0);
    if (year == 0 || month < 1 || month > 12 || day < 1 || day > skua_days_in_month(astronomical, month))
        return skua_fail(cx, SKUA_DATETIME_OVERFLOW,
                         "date field value out of range: %" PRId32 "-%02" PRId32 "-%02" PRId32, year, month, day);
    *days = skua_days_from_civil(astronomical, month, day);
    return SKUA_OK;
}

/* `first` is the place of the hour among the arguments. */
static skua_status time_from_fields(skua_ctx *cx, const skua_call *call, size_t first, size_t row, int64_t *micros) {
    int32_t hour = SKUA_ARG(int32_t, call, first, row), minute = SKUA_ARG(int32_t, call, first + 1, row);
    double second = SKUA_ARG(double, call, first + 2, row), second_us = rint(second * 1e6);
    if (hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && second_us >= 0 && second_us <= 60e6) {
        *micros = hour * SKUA_MICROS_PER_HOUR + minute * SKUA_MICROS_PER_MINUTE + (int64_t)second_us;
        if (*micros <= SKUA_MICROS_PER_DAY)
            return SKUA_OK;
    }
    return skua_fail(cx, SKUA_DATETIME_OVERFLOW, "time field value out of range: %" PRId32 ":%02" PRId32 ":%02g", hour,
                     minute, second);
}

static skua_status make_date_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    int64_t days;
    SKUA_TRY(date_from_fields(cx, call, row, &days));
    *(int32_t *)result = (int32_t)days;
    return skua_check_fits(cx, call, days == (int32_t)days);
}

static skua_status make_time_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return time_from_fields(cx, call, 0, row, result);
}

/* Here alone, an offset with a sign counts eastwards, as it does in a literal. */
static bool is_signed_offset(const skua_string *zone) {
    return zone->length > 0 && (*skua_string_data(zone) == '+' || *skua_string_data(zone) == '-');
}

static skua_status make_timestamp_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    enum { ZONE_PLACE = 6 };
    int64_t days, time, local;
    if (call->expr->arg_count == 1) {
        *(int64_t *)result = SKUA_ARG(int64_t, call, 0, row);
        return SKUA_OK;
    }
    SKUA_TRY(date_from_fields(cx, call, row, &days));
    SKUA_TRY(time_from_fields(cx, call, 3, row, &time));
    SKUA_TRY(skua_check_fits(cx, call, skua_timestamp_from_parts(days, time, &local)));
    if (call->expr->arg_count == ZONE_PLACE)
        return skua_check_fits(cx, call,
                               skua_instant_from_local(skua_clock_for_type(cx, call, call->expr->type), local, result));
    skua_zone_clock *clock;
    SKUA_TRY(skua_clock_from_argument(cx, call, ZONE_PLACE, row, &clock));
    return skua_check_fits(cx, call,
                           is_signed_offset(&SKUA_ARG(skua_string, call, ZONE_PLACE, row))
                               ? skua_local_from_instant(clock, local, result)
                               : skua_instant_from_local(clock, local, result));
}

static bool micros_from_seconds(double seconds, int64_t *out) {
    double whole = trunc(seconds); /* apart, so that a large number keeps its fraction */
    return fabs(whole) < 0x1p53 && !__builtin_add_overflow((skua_i128)(int64_t)whole * SKUA_MICROS_PER_SECOND,
                                                           (int64_t)rint((seconds - whole) * 1e6), out);
}

static bool add_units(skua_interval *sum, skua_time_unit unit, int64_t count) {
    skua_interval length = skua_time_unit_length(unit);
    return !__builtin_add_overflow((skua_i128)length.months * count, sum->months, &sum->months) &&
           !__builtin_add_overflow((skua_i128)length.days * count, sum->days, &sum->days) &&
           !__builtin_add_overflow((skua_i128)length.micros * count, sum->micros, &sum->micros);
}

static skua_status make_interval_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    static const skua_time_unit units[] = {SKUA_YEAR, SKUA_MONTH, SKUA_WEEK, SKUA_DAY, SKUA_HOUR, SKUA_MINUTE};
    skua_interval sum = {0};
    bool fits = call->expr->arg_count <= SKUA_COUNT_OF(units) ||
                micros_from_seconds(SKUA_ARG(double, call, SKUA_COUNT_OF(units), row), &sum.micros);
    for (size_t arg = 0; arg < SKUA_MIN(call->expr->arg_count, SKUA_COUNT_OF(units)); arg++)
        fits = fits && add_units(&sum, units[arg], SKUA_ARG(int32_t, call, arg, row));
    *(skua_interval *)result = sum;
    return skua_check_fits(cx, call, fits);
}

/* to_days() and its like are named for their unit. */
static void *prepare_named_amount(skua_arena *arena, const skua_expr *expr) {
    const char *name = expr->function->name + strlen("to_");
    skua_string text = skua_string_view(name, strlen(name));
    skua_time_unit unit = skua_time_unit_find(&text);
    return skua_arena_copy(arena, &unit, sizeof unit);
}

static skua_status amount_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    skua_time_unit unit = *(const skua_time_unit *)call->state;
    skua_interval *interval = memset(result, 0, sizeof *interval);
    if (skua_arg_type(call, 0).id == SKUA_BIGINT)
        return skua_check_fits(cx, call, add_units(interval, unit, SKUA_ARG(int64_t, call, 0, row)));
    double micros = SKUA_ARG(double, call, 0, row) * (double)skua_time_unit_length(unit).micros;
    return skua_check_fits(cx, call, skua_interval_from_fractions(0, 0, micros, interval));
}

static skua_status from_unixtime_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return skua_check_fits(cx, call, micros_from_seconds(SKUA_ARG(double, call, 0, row), result));
}

SKUA_ROW_FUNCTION(make_date)
SKUA_ROW_FUNCTION(make_time)
SKUA_ROW_FUNCTION(make_timestamp)
SKUA_ROW_FUNCTION(make_interval)
SKUA_ROW_FUNCTION(amount)

skua_status skua_run_from_unixtime(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return skua_call_each_row(cx, call, from_unixtime_row, out);
}

/* So many integers, then seconds, then a zone, as far as the arguments go. */
static bool accepts_fields(skua_signature *signature, skua_type_id result, uint32_t integer_count) {
    signature->can_fail = true;
    signature->result = skua_type_of(result);
    for (uint32_t arg = 0; arg < signature->arg_count; arg++) {
        skua_type given = signature->arg_types[arg];
        skua_type_id wanted = arg < integer_count ? SKUA_INT : arg == integer_count ? SKUA_DOUBLE : SKUA_VARCHAR;
        if (given.id != SKUA_UNKNOWN && !(wanted == SKUA_INT      ? skua_type_is_integer(given)
                                          : wanted == SKUA_DOUBLE ? skua_type_is_numeric(given)
                                                                  : given.id == wanted))
            return false;
        signature->arg_types[arg] = skua_type_of(wanted);
    }
    return true;
}

static bool resolve_make_date(skua_ctx *cx, skua_signature *signature) {
    return signature->arg_count == 3 && accepts_fields(signature, SKUA_DATE, 3);
}

static bool resolve_make_time(skua_ctx *cx, skua_signature *signature) {
    return signature->arg_count == 3 && accepts_fields(signature, SKUA_TIME, 2);
}

static bool resolve_make_timestamp(skua_ctx *cx, skua_signature *signature) {
    return SKUA_ACCEPTS(signature, SKUA_TIMESTAMP, SKUA_BIGINT) ||
           (signature->arg_count == 6 && accepts_fields(signature, SKUA_TIMESTAMP, 5));
}

static bool resolve_make_timestamptz(skua_ctx *cx, skua_signature *signature) {
    return SKUA_ACCEPTS(signature, SKUA_TIMESTAMPTZ, SKUA_BIGINT) ||
           ((signature->arg_count == 6 || signature->arg_count == 7) && accepts_fields(signature, SKUA_TIMESTAMPTZ, 5));
}

static bool resolve_make_interval(skua_ctx *cx, skua_signature *signature) {
    return signature->arg_count <= 7 && accepts_fields(signature, SKUA_INTERVAL, 6);
}

static bool resolve_whole_amount(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    return SKUA_ACCEPTS(signature, SKUA_INTERVAL, SKUA_BIGINT);
}

static bool resolve_any_amount(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    return SKUA_ACCEPTS(signature, SKUA_INTERVAL, SKUA_DOUBLE);
}

static bool resolve_from_unixtime(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    if (signature->arg_count == 2) {
        signature->unsupported = "a TIMESTAMPTZ with a zone of its own";
        signature->hint = "Write from_unixtime(seconds) AT TIME ZONE zone for the local time there.";
    }
    return SKUA_ACCEPTS(signature, SKUA_TIMESTAMPTZ, SKUA_DOUBLE);
}

static void trend_of_make_timestamp(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    out->free_args = expr->arg_count == 1 ? SKUA_FREE_ARG(0) : 0;
}

#define AMOUNT(units, resolver) \
    {"to_" units,           "to_" units "(count)",           "An interval of so many " units ".", \
     .resolve = (resolver), .prepare = prepare_named_amount, .run = run_amount}

const skua_function skua_time_making_functions[] = {
    {"date", "date(value)", "`value::date`.", .aliases = "from_iso8601_date"},
    {"from_iso8601_timestamp", "from_iso8601_timestamp(text)", "`text::timestamptz`."},
    {"make_date", "make_date(year, month, day)", "A date from its fields; a negative year is BC.",
     .resolve = resolve_make_date, .run = run_make_date},
    {"make_time", "make_time(hour, minute, seconds)", "A time from its fields.", .resolve = resolve_make_time,
     .run = run_make_time},
    {"make_timestamp", "make_timestamp(year, month, day, hour, minute, seconds), make_timestamp(microseconds)",
     "A TIMESTAMP from its fields, or from microseconds since 1970.", .resolve = resolve_make_timestamp,
     .prepare = skua_prepare_time_state, .run = run_make_timestamp, .trend = trend_of_make_timestamp},
    {"make_timestamptz", "make_timestamptz(year, month, day, hour, minute, seconds [, zone])",
     "The instant at which clocks show these fields, in the session's zone unless one is given.",
     .resolve = resolve_make_timestamptz, .prepare = skua_prepare_time_state, .run = run_make_timestamp,
     .trend = trend_of_make_timestamp},
    {"make_interval", "make_interval(years, months, weeks, days, hours, mins, secs)",
     "An interval. Each argument may be left out or named, as in make_interval(days => 10).",
     .resolve = resolve_make_interval, .run = run_make_interval},
    {"from_unixtime", "from_unixtime(seconds)", "The TIMESTAMPTZ that many seconds after the start of 1970 in UTC.",
     .resolve = resolve_from_unixtime, .run = skua_run_from_unixtime, .trend = skua_trend_follows_first},
    AMOUNT("years", resolve_whole_amount),
    AMOUNT("months", resolve_whole_amount),
    AMOUNT("weeks", resolve_whole_amount),
    AMOUNT("days", resolve_whole_amount),
    AMOUNT("hours", resolve_whole_amount),
    AMOUNT("minutes", resolve_whole_amount),
    AMOUNT("seconds", resolve_any_amount),
    AMOUNT("milliseconds", resolve_any_amount),
    AMOUNT("microseconds", resolve_whole_amount),
    {0},
};
