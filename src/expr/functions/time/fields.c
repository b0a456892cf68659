/* Taking dates, times and intervals apart. */
#include "expr/functions/time/units.h"
#include "kernel/date_field.h"

static bool type_has_unit(skua_type type, skua_time_unit unit) {
    if (type.id == SKUA_TIME)
        return unit >= SKUA_HOUR && unit <= SKUA_EPOCH;
    if (type.id == SKUA_INTERVAL)
        return unit <= SKUA_EPOCH && unit != SKUA_WEEK;
    return unit < (skua_type_has_zone(type) ? SKUA_NO_UNIT : SKUA_ZONE_OFFSET);
}

static bool is_local_field(skua_time_unit unit) {
    return unit != SKUA_EPOCH && unit < SKUA_ZONE_OFFSET;
}

static int64_t interval_field(skua_time_unit unit, const skua_interval *interval) {
    switch (unit) {
    case SKUA_QUARTER: return interval->months % 12 / 3 + 1;
    case SKUA_MONTH: return interval->months % 12;
    case SKUA_DAY: return interval->days;
    default: return interval->months / skua_time_unit_length(unit).months;
    }
}

static size_t source_place(const skua_call *call) {
    return call->expr->arg_count - 1;
}

/* Of a source that is an instant; otherwise 0. */
static int64_t offset_at(const skua_ctx *cx, const skua_call *call, size_t row) {
    skua_type type = skua_arg_type(call, source_place(call));
    if (type.id != SKUA_TIMESTAMPTZ)
        return 0;
    return skua_offset_at_instant(skua_clock_for_type(cx, call, type),
                                  SKUA_ARG(int64_t, call, source_place(call), row));
}

/* Any of the five types, as calendar and clock. */
SKUA_INLINE skua_interval split_source(const skua_call *call, size_t row, int64_t offset_us) {
    size_t arg = source_place(call);
    switch (skua_arg_type(call, arg).id) {
    case SKUA_INTERVAL: return SKUA_ARG(skua_interval, call, arg, row);
    case SKUA_DATE: return (skua_interval){.days = SKUA_ARG(int32_t, call, arg, row)};
    case SKUA_TIME: return (skua_interval){.micros = SKUA_ARG(int64_t, call, arg, row)};
    default: {
        int64_t micros = SKUA_ARG(int64_t, call, arg, row), time = skua_timestamp_time(micros);
        if (offset_us == 0)
            return (skua_interval){.days = skua_timestamp_days(micros), .micros = time};
        return (skua_interval){.days = skua_timestamp_days(micros) + skua_timestamp_days(time + offset_us),
                               .micros = skua_timestamp_time(time + offset_us)};
    }
    }
}

/* The places after the point that the field has. */
static int field_scale(skua_time_unit unit) {
    return unit == SKUA_SECOND || unit == SKUA_EPOCH ? 6 : unit == SKUA_MILLISECOND ? 3 : unit == SKUA_JULIAN ? 18 : 0;
}

SKUA_INLINE skua_i128 unscaled_field(const skua_ctx *cx, const skua_call *call, size_t row, skua_time_unit unit) {
    int64_t offset_us = unit == SKUA_EPOCH || skua_zone_is_utc(cx->query->zone) ? 0 : offset_at(cx, call, row);
    skua_interval source = split_source(call, row, offset_us);
    switch (unit) {
    case SKUA_HOUR: return source.micros / SKUA_MICROS_PER_HOUR;
    case SKUA_MINUTE: return source.micros / SKUA_MICROS_PER_MINUTE % 60;
    case SKUA_SECOND:
    case SKUA_MILLISECOND:
    case SKUA_MICROSECOND: return source.micros % SKUA_MICROS_PER_MINUTE;
    case SKUA_EPOCH: /* a whole year counts 365.25 days */
        return skua_interval_length(&source) + (skua_i128)(source.months / 12) * (SKUA_MICROS_PER_DAY * 21 / 4);
    case SKUA_JULIAN:
        return skua_calendar_field(unit, source.days) * skua_power_of_ten(field_scale(unit)) +
               source.micros * skua_power_of_ten(field_scale(unit)) / SKUA_MICROS_PER_DAY;
    case SKUA_ZONE_OFFSET: return offset_us / SKUA_MICROS_PER_SECOND;
    case SKUA_ZONE_HOUR: return offset_us / SKUA_MICROS_PER_HOUR;
    case SKUA_ZONE_MINUTE: return offset_us / SKUA_MICROS_PER_MINUTE % 60;
    default:
        return skua_arg_type(call, source_place(call)).id == SKUA_INTERVAL ? interval_field(unit, &source)
                                                                           : skua_calendar_field(unit, source.days);
    }
}

static skua_status whole_field_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    skua_time_unit unit = ((const skua_time_state *)call->state)->unit;
    int64_t field = (int64_t)unscaled_field(cx, call, row, unit);
    *(int64_t *)result = unit == SKUA_SECOND        ? field / SKUA_MICROS_PER_SECOND
                         : unit == SKUA_MILLISECOND ? field / 1000
                                                    : field;
    return SKUA_OK;
}

/* Typing has made an instant local, unless the zone is UTC. */
static skua_status run_whole_field(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    const skua_date_field_kernels *kernels = SKUA_KERNELS(cx, date_field);
    skua_time_unit unit = ((const skua_time_state *)call->state)->unit;
    size_t arg = source_place(call);
    skua_type type = skua_arg_type(call, arg);
    skua_date_field_fn *of_days = unit == SKUA_YEAR      ? kernels->year
                                  : unit == SKUA_QUARTER ? kernels->quarter
                                  : unit == SKUA_MONTH   ? kernels->month
                                  : unit == SKUA_DAY     ? kernels->day
                                                         : NULL;
    if (of_days && skua_type_has_date(type)) {
        const void *values = skua_arg_values(call, arg);
        if (type.id != SKUA_DATE) {
            int32_t *days = SKUA_TAKE_ARRAY(call->scratch, int32_t, call->count);
            kernels->days_of_timestamps(values, call->count, days);
            values = days;
        }
        of_days(values, call->count, skua_call_result(call, SKUA_I64, out));
        return SKUA_OK;
    }
    if ((unit == SKUA_HOUR || unit == SKUA_MINUTE) && skua_type_is_timestamp(type)) {
        (unit == SKUA_HOUR ? kernels->hour : kernels->minute)(skua_arg_values(call, arg), call->count,
                                                              skua_call_result(call, SKUA_I64, out));
        return SKUA_OK;
    }
    return skua_call_each_row(cx, call, whole_field_row, out);
}

static skua_status any_field_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    skua_time_unit unit = skua_time_unit_at(call, row);
    skua_type type = skua_arg_type(call, source_place(call));
    if (!type_has_unit(type, unit))
        return skua_fail_time_unit(cx, &SKUA_ARG(skua_string, call, 0, row), type);
    *(double *)result = skua_exact_to_double(unscaled_field(cx, call, row, unit), field_scale(unit));
    return SKUA_OK;
}

static skua_status run_field(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return call->expr->type.id == SKUA_BIGINT ? run_whole_field(cx, call, out)
                                              : skua_call_each_row(cx, call, any_field_row, out);
}

static bool accepts_source(const skua_ctx *cx, skua_time_unit unit, skua_type *type) {
    if (type->id == SKUA_UNKNOWN)
        *type = skua_type_of(unit >= SKUA_ZONE_OFFSET && unit != SKUA_NO_UNIT ? SKUA_TIMESTAMPTZ : SKUA_TIMESTAMP);
    *type = skua_type_without_nanos(*type);
    if (is_local_field(unit))
        skua_want_local_time(cx, type);
    return type->id >= SKUA_DATE && type->id <= SKUA_INTERVAL;
}

static bool resolve_date_part(skua_ctx *cx, skua_signature *signature) {
    if (signature->arg_count != 2)
        return false;
    skua_time_unit unit = skua_time_unit_find(skua_known_text(signature->args[0]));
    if (!accepts_source(cx, unit, &signature->arg_types[1]))
        return false;
    signature->can_fail = !type_has_unit(signature->arg_types[1], unit);
    skua_type_id result = signature->can_fail || field_scale(unit) > 0 ? SKUA_DOUBLE : SKUA_BIGINT;
    return SKUA_ACCEPTS(signature, result, SKUA_VARCHAR, signature->arg_types[1].id);
}

static skua_status check_date_part(skua_ctx *cx, const skua_signature *signature) {
    const skua_string *unit = skua_known_text(signature->args[0]);
    skua_type type = signature->arg_types[1];
    return !unit || type_has_unit(type, skua_time_unit_find(unit)) ? SKUA_OK : skua_fail_time_unit(cx, unit, type);
}

/* year(), month() and their like are named for their unit. */
static void *prepare_named_field(skua_arena *arena, const skua_expr *expr) {
    skua_string name = skua_string_view(expr->function->name, strlen(expr->function->name));
    skua_time_state *state = SKUA_NEW(arena, skua_time_state);
    state->unit = skua_time_unit_find(&name);
    return state;
}

/* `unit` is any that the same types have. */
static bool resolve_field_like(skua_ctx *cx, skua_signature *signature, skua_time_unit unit) {
    signature->result = skua_type_of(field_scale(unit) > 0 ? SKUA_DOUBLE : SKUA_BIGINT);
    return signature->arg_count == 1 && accepts_source(cx, unit, &signature->arg_types[0]) &&
           type_has_unit(signature->arg_types[0], unit);
}

#define RESOLVER(name, unit) \
    static bool resolve_##name(skua_ctx *cx, skua_signature *signature) { \
        return resolve_field_like(cx, signature, unit); \
    }
RESOLVER(clock_field, SKUA_HOUR)
RESOLVER(calendar_field, SKUA_YEAR)
RESOLVER(date_field, SKUA_WEEK)
RESOLVER(zone_field, SKUA_ZONE_HOUR)
RESOLVER(epoch, SKUA_EPOCH)
RESOLVER(julian, SKUA_JULIAN)

/* Names */

static skua_status dayname_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    const char *name = skua_weekday_names[skua_day_of_week(SKUA_ARG(int32_t, call, 0, row))];
    *(skua_string *)result = skua_string_view(name, strlen(name));
    return SKUA_OK;
}

static skua_status monthname_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    const char *name = skua_month_names[skua_civil_from_days(SKUA_ARG(int32_t, call, 0, row)).month - 1];
    *(skua_string *)result = skua_string_view(name, strlen(name));
    return SKUA_OK;
}

static skua_status last_day_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    int32_t days = SKUA_ARG(int32_t, call, 0, row);
    skua_civil_date date = skua_civil_from_days(days);
    return skua_check_fits(
        cx, call,
        !__builtin_add_overflow(days, skua_days_in_month(date.year, date.month) - date.day, (int32_t *)result));
}

SKUA_ROW_FUNCTION(dayname)
SKUA_ROW_FUNCTION(monthname)
SKUA_ROW_FUNCTION(last_day)

static bool accepts_day(skua_signature *signature, skua_type_id result) {
    if (signature->arg_count == 1 && skua_type_has_date(signature->arg_types[0]))
        signature->arg_types[0] = skua_type_of(SKUA_DATE);
    return SKUA_ACCEPTS(signature, result, SKUA_DATE);
}

static bool resolve_name(skua_ctx *cx, skua_signature *signature) {
    return accepts_day(signature, SKUA_VARCHAR);
}

static bool resolve_last_day(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    return accepts_day(signature, SKUA_DATE);
}

/* Counts since 1970 */

static skua_i128 nanos_since_1970(const skua_call *call, size_t row) {
    skua_type type = skua_arg_type(call, 0);
    if (type.id == SKUA_INTERVAL)
        return skua_interval_length(&SKUA_ARG(skua_interval, call, 0, row)) * SKUA_NANOS_PER_MICRO;
    return skua_exact_at(&call->args[0], row) * skua_type_step_ns(type);
}

static skua_status epoch_ns_row(skua_ctx *cx, const skua_call *call, size_t row, skua_i128 *result) {
    *result = nanos_since_1970(call, row);
    return SKUA_OK;
}

static skua_status epoch_us_row(skua_ctx *cx, const skua_call *call, size_t row, skua_i128 *result) {
    *result = skua_exact_divide(nanos_since_1970(call, row), SKUA_NANOS_PER_MICRO, SKUA_ROUND_DOWN);
    return SKUA_OK;
}

/* From a number, it goes the other way. */
static skua_status epoch_ms_row(skua_ctx *cx, const skua_call *call, size_t row, skua_i128 *result) {
    if (skua_type_is_timestamp(skua_arg_type(call, 0)))
        *result = skua_floor_divide(SKUA_ARG(int64_t, call, 0, row), 1000);
    else if (call->expr->type.id == SKUA_TIMESTAMP)
        *result = (skua_i128)SKUA_ARG(int64_t, call, 0, row) * 1000;
    else
        *result = skua_exact_divide(nanos_since_1970(call, row), 1000000, SKUA_ROUND_DOWN);
    return SKUA_OK;
}

#define EXACT_FUNCTION(name) \
    static skua_status run_##name(skua_ctx *cx, const skua_call *call, skua_vector *out) { \
        return skua_call_each_exact(cx, call, name##_row, out); \
    }
EXACT_FUNCTION(epoch_ns)
EXACT_FUNCTION(epoch_us)
EXACT_FUNCTION(epoch_ms)

static bool resolve_epoch_count(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    signature->result = skua_type_of(SKUA_BIGINT);
    if (signature->arg_count == 1 && signature->arg_types[0].id >= SKUA_DATE &&
        signature->arg_types[0].id <= SKUA_INTERVAL)
        return true;
    return SKUA_ACCEPTS(signature, SKUA_BIGINT, SKUA_TIMESTAMP);
}

static bool resolve_epoch_ms(skua_ctx *cx, skua_signature *signature) {
    return resolve_epoch_count(cx, signature) || SKUA_ACCEPTS(signature, SKUA_TIMESTAMP, SKUA_BIGINT);
}

/* Trends */

/* The last day of the period in which the field counts. */
static int64_t last_day_counted_with(skua_time_unit unit, int32_t day) {
    skua_civil_date date = skua_civil_from_days(day);
    switch (unit) {
    case SKUA_DAY: return (int64_t)day + skua_days_in_month(date.year, date.month) - date.day;
    case SKUA_DAY_OF_WEEK: return (int64_t)day + 6 - skua_day_of_week(day);
    case SKUA_ISO_DAY_OF_WEEK: return skua_monday_of(day) + 6;
    case SKUA_WEEK: { /* the first week is that of 4 January */
        int64_t last = INT64_MIN;
        for (int64_t year = date.year; last < day; year++)
            last = skua_monday_of(skua_days_from_civil(year, 1, 4)) - 1;
        return last;
    }
    default: return skua_days_from_civil(date.year, 12, 31);
    }
}

static int64_t end_of_calendar_period(const skua_trend *trend, int64_t value) {
    return skua_last_time_of_day(
        trend->type, last_day_counted_with((skua_time_unit)trend->length, skua_day_of_time(trend->type, value)));
}

/* Other intervals may be in one order by their lengths, and in another by their fields. */
static bool is_difference_of_times(const skua_expr *expr) {
    return expr->kind == SKUA_EXPR_CALL && expr->function == skua_function_find("-") &&
           skua_type_is_timestamp(expr->args[0]->type);
}

static void find_trend_of_field(const skua_ctx *cx, const skua_expr *expr, skua_time_unit unit, skua_trend *out) {
    const skua_expr *source = expr->args[expr->arg_count - 1];
    bool is_in_zone = is_local_field(unit) && !skua_zone_is_utc(skua_clock_of(cx, source->type).zone);
    if (unit >= SKUA_ZONE_OFFSET || is_in_zone)
        return;
    out->free_args = SKUA_FREE_ARG(expr->arg_count - 1);
    if (source->type.id == SKUA_INTERVAL) {
        if (!is_difference_of_times(source) || (unit != SKUA_EPOCH && unit != SKUA_DAY))
            out->free_args = 0;
    } else if (unit >= SKUA_HOUR && unit <= SKUA_MICROSECOND) {
        skua_trend_repeat(out, source->type,
                          unit == SKUA_HOUR     ? SKUA_MICROS_PER_DAY
                          : unit == SKUA_MINUTE ? SKUA_MICROS_PER_HOUR
                                                : SKUA_MICROS_PER_MINUTE);
    } else if ((unit >= SKUA_QUARTER && unit <= SKUA_DAY) || (unit >= SKUA_DAY_OF_WEEK && unit <= SKUA_DAY_OF_YEAR)) {
        out->is_cyclic = true;
        out->stretch_end = end_of_calendar_period;
        out->type = source->type;
        out->length = unit;
    }
}

static void trend_of_date_part(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    find_trend_of_field(cx, expr, skua_time_unit_find(skua_known_text(expr->args[0])), out);
}

static void trend_of_named_field(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    find_trend_of_field(cx, expr, ((const skua_time_state *)prepare_named_field(arena, expr))->unit, out);
}

#define FIELD(name, summary, resolver, ...) \
    {name, \
     name "(source)", \
     summary, \
     .resolve = resolve_##resolver, \
     .prepare = prepare_named_field, \
     .run = run_field, \
     .trend = trend_of_named_field, \
     __VA_ARGS__}

const skua_function skua_time_field_functions[] = {
    {"date_part", "date_part(field, source)", "A field of a date, time, timestamp or interval; also written EXTRACT.",
     .aliases = "datepart", .resolve = resolve_date_part, .check = check_date_part, .prepare = skua_prepare_time_state,
     .run = run_field, .trend = trend_of_date_part},
    FIELD("millennium", "The millennium.", calendar_field),
    FIELD("century", "The century.", calendar_field),
    FIELD("decade", "The year divided by 10.", calendar_field),
    FIELD("year", "The year.", calendar_field),
    FIELD("quarter", "The quarter, from 1 to 4.", calendar_field),
    FIELD("month", "The month, from 1 to 12.", calendar_field),
    FIELD("week", "The ISO week, from 1 to 53.", date_field, .aliases = "weekofyear week_of_year"),
    FIELD("isoyear", "The year that the ISO week belongs to.", date_field, .aliases = "year_of_week yow"),
    FIELD("yearweek", "100 times the ISO year, plus the ISO week.", date_field),
    FIELD("day", "The day of the month.", calendar_field, .aliases = "dayofmonth day_of_month"),
    FIELD("dayofweek", "The day of the week, from 0 for Sunday to 6.", date_field, .aliases = "weekday"),
    FIELD("isodow", "The day of the week, from 1 for Monday to 7.", date_field, .aliases = "day_of_week dow"),
    FIELD("dayofyear", "The day of the year, from 1.", date_field, .aliases = "day_of_year doy"),
    FIELD("hour", "The hour.", clock_field),
    FIELD("minute", "The minute.", clock_field),
    FIELD("second", "The second, without its fraction.", clock_field),
    FIELD("millisecond", "The milliseconds since the minute began.", clock_field),
    FIELD("microsecond", "The microseconds since the minute began.", clock_field),
    FIELD("timezone_hour", "The hours of the session's offset from UTC at an instant.", zone_field),
    FIELD("timezone_minute", "The minutes of that offset.", zone_field),
    FIELD("julian", "The Julian day, with a fraction for the time since midnight.", julian),
    FIELD("epoch", "The seconds since 1970, or in an interval, as a DOUBLE.", epoch, .aliases = "to_unixtime"),
    {"epoch_ms", "epoch_ms(source)",
     "The milliseconds since 1970, or in an interval. From an integer, the TIMESTAMP that many milliseconds on.",
     .resolve = resolve_epoch_ms, .run = run_epoch_ms, .trend = skua_trend_follows_first},
    {"epoch_us", "epoch_us(source)", "The microseconds since 1970, or in an interval.", .resolve = resolve_epoch_count,
     .run = run_epoch_us, .trend = skua_trend_follows_first},
    {"epoch_ns", "epoch_ns(source)", "The nanoseconds since 1970, or in an interval.", .resolve = resolve_epoch_count,
     .run = run_epoch_ns, .trend = skua_trend_follows_first},
    {"dayname", "dayname(date)", "The day of the week, in English.", .resolve = resolve_name, .run = run_dayname},
    {"monthname", "monthname(date)", "The month, in English.", .resolve = resolve_name, .run = run_monthname},
    {"last_day", "last_day(date)", "The last day of the month.", .aliases = "last_day_of_month",
     .resolve = resolve_last_day, .run = run_last_day, .trend = skua_trend_follows_first},
    {0},
};
