/* Rounding times: to a unit of the calendar, or to a multiple of an interval. */
#include "expr/functions/time/units.h"

enum { DAYS_BEFORE_2000 = 10957 };

/* Each case divides by a constant, which is several times as fast as by a variable. */
static int64_t micros_past(skua_time_unit unit, int64_t timestamp) {
    switch (unit) {
    case SKUA_DAY: return skua_floor_modulo(timestamp, SKUA_MICROS_PER_DAY);
    case SKUA_HOUR: return skua_floor_modulo(timestamp, SKUA_MICROS_PER_HOUR);
    case SKUA_MINUTE: return skua_floor_modulo(timestamp, SKUA_MICROS_PER_MINUTE);
    case SKUA_SECOND: return skua_floor_modulo(timestamp, SKUA_MICROS_PER_SECOND);
    case SKUA_MILLISECOND: return skua_floor_modulo(timestamp, 1000);
    default: return 0;
    }
}

SKUA_INLINE bool truncate_local(skua_time_unit unit, int64_t timestamp, int64_t *out) {
    return unit < SKUA_DAY ? skua_timestamp_from_parts(skua_first_day_of(unit, skua_timestamp_days(timestamp)), 0, out)
                           : !__builtin_sub_overflow(timestamp, micros_past(unit, timestamp), out);
}

static skua_status fail_unit(skua_ctx *cx, const skua_call *call, size_t row) {
    return skua_fail_time_unit(cx, &SKUA_ARG(skua_string, call, 0, row), call->expr->type);
}

static skua_status truncate_timestamp_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    skua_time_unit unit = skua_time_unit_at(call, row);
    if (unit > SKUA_MICROSECOND)
        return fail_unit(cx, call, row);
    return skua_check_fits(cx, call, truncate_local(unit, SKUA_ARG(int64_t, call, 1, row), result));
}

/* A unit under a day keeps the instant's offset, so that an hour which clocks show twice stays two hours. */
static skua_status truncate_instant_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    skua_time_unit unit = skua_time_unit_at(call, row);
    if (unit > SKUA_MICROSECOND)
        return fail_unit(cx, call, row);
    skua_zone_clock *clock;
    if (call->expr->arg_count == 3)
        SKUA_TRY(skua_clock_from_argument(cx, call, 2, row, &clock));
    else
        clock = skua_clock_for_type(cx, call, call->expr->type);
    int64_t instant = SKUA_ARG(int64_t, call, 1, row), local;
    if (!skua_local_from_instant(clock, instant, &local))
        return skua_check_fits(cx, call, false);
    if (unit > SKUA_DAY)
        return skua_check_fits(cx, call, !__builtin_sub_overflow(instant, micros_past(unit, local), (int64_t *)result));
    return skua_check_fits(cx, call,
                           truncate_local(unit, local, &local) && skua_instant_from_local(clock, local, result));
}

static skua_status truncate_interval_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    skua_time_unit unit = skua_time_unit_at(call, row);
    if (unit > SKUA_MICROSECOND || unit == SKUA_WEEK)
        return fail_unit(cx, call, row);
    skua_interval interval = SKUA_ARG(skua_interval, call, 1, row), length = skua_time_unit_length(unit);
    if (length.months > 0)
        interval = (skua_interval){.months = interval.months - interval.months % length.months};
    else
        interval.micros -= length.micros > 0 ? interval.micros % length.micros : interval.micros;
    *(skua_interval *)result = interval;
    return SKUA_OK;
}

static skua_status run_date_trunc(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    if (call->expr->type.id == SKUA_INTERVAL)
        return skua_call_each_row(cx, call, truncate_interval_row, out);
    if (call->expr->arg_count == 2 && skua_zone_is_utc(skua_clock_of(cx, call->expr->type).zone))
        return skua_call_each_row(cx, call, truncate_timestamp_row, out);
    return skua_call_each_row(cx, call, truncate_instant_row, out);
}

static bool resolve_date_trunc(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    if (signature->arg_count == 2 && signature->arg_types[1].id == SKUA_TIME)
        signature->arg_types[1] = skua_type_of(SKUA_INTERVAL);
    return SKUA_ACCEPTS(signature, SKUA_TIMESTAMP, SKUA_VARCHAR, SKUA_TIMESTAMP) ||
           SKUA_ACCEPTS(signature, SKUA_TIMESTAMPTZ, SKUA_VARCHAR, SKUA_TIMESTAMPTZ) ||
           SKUA_ACCEPTS(signature, SKUA_INTERVAL, SKUA_VARCHAR, SKUA_INTERVAL) ||
           SKUA_ACCEPTS(signature, SKUA_TIMESTAMPTZ, SKUA_VARCHAR, SKUA_TIMESTAMPTZ, SKUA_VARCHAR);
}

/* PostgreSQL rounds halves away from the start of 2000. */
static skua_status round_time_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    int32_t digits = SKUA_ARG(int32_t, call, 1, row);
    if (digits < 0)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "the precision of a time must not be negative");
    int64_t time = SKUA_ARG(int64_t, call, 0, row), step = (int64_t)skua_power_of_ten(6 - SKUA_MIN(digits, 6));
    bool halves_go_up = call->expr->type.id == SKUA_TIME || time >= DAYS_BEFORE_2000 * SKUA_MICROS_PER_DAY;
    int64_t past = skua_floor_modulo(time, step);
    int64_t change = 2 * past + halves_go_up > step ? step - past : -past;
    return skua_check_fits(cx, call, !__builtin_add_overflow(time, change, (int64_t *)result));
}

SKUA_ROW_FUNCTION(round_time)

static bool resolve_round_time(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    return SKUA_ACCEPTS(signature, SKUA_TIMESTAMP, SKUA_TIMESTAMP, SKUA_INT) ||
           SKUA_ACCEPTS(signature, SKUA_TIMESTAMPTZ, SKUA_TIMESTAMPTZ, SKUA_INT) ||
           SKUA_ACCEPTS(signature, SKUA_TIME, SKUA_TIME, SKUA_INT);
}

/* Multiples of an interval */

static skua_status fail_empty_stride(skua_ctx *cx) {
    return skua_fail(cx, SKUA_DATETIME_OVERFLOW, "stride must be greater than zero");
}

static skua_status bin(skua_ctx *cx, const skua_call *call, const skua_interval *stride, int64_t time, int64_t origin,
                       int64_t *out) {
    skua_i128 length = skua_interval_length(stride);
    int64_t distance;
    if (length <= 0)
        return fail_empty_stride(cx);
    return skua_check_fits(cx, call,
                           length <= INT64_MAX && !__builtin_sub_overflow(time, origin, &distance) &&
                               !__builtin_sub_overflow(time, skua_floor_modulo(distance, (int64_t)length), out));
}

static skua_status date_bin_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    const skua_interval *stride = &SKUA_ARG(skua_interval, call, 0, row);
    if (stride->months != 0)
        return skua_fail(cx, SKUA_NOT_SUPPORTED,
                         "timestamps cannot be binned into intervals containing months or years");
    return bin(cx, call, stride, SKUA_ARG(int64_t, call, 1, row), SKUA_ARG(int64_t, call, 2, row), result);
}

SKUA_ROW_FUNCTION(date_bin)

static bool resolve_date_bin(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    return SKUA_ACCEPTS(signature, SKUA_TIMESTAMP, SKUA_INTERVAL, SKUA_TIMESTAMP, SKUA_TIMESTAMP) ||
           SKUA_ACCEPTS(signature, SKUA_TIMESTAMPTZ, SKUA_INTERVAL, SKUA_TIMESTAMPTZ, SKUA_TIMESTAMPTZ);
}

static int64_t month_number(int64_t time) {
    skua_civil_date date = skua_civil_from_days(skua_timestamp_days(time));
    return (int64_t)date.year * 12 + date.month - 1;
}

/* Without an origin, months count from the start of 2000, and all else from its first Monday. */
static skua_status bucket(skua_ctx *cx, const skua_call *call, const skua_interval *width, int64_t time,
                          const int64_t *origin, int64_t *out) {
    if (width->months == 0)
        return bin(cx, call, width, time, origin ? *origin : (DAYS_BEFORE_2000 + 2) * SKUA_MICROS_PER_DAY, out);
    if (width->days != 0 || width->micros != 0)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "a bucket of months cannot also have days or a time");
    if (width->months < 0)
        return fail_empty_stride(cx);
    int64_t month = month_number(time);
    month -= skua_floor_modulo(month - month_number(origin ? *origin : DAYS_BEFORE_2000 * SKUA_MICROS_PER_DAY),
                               width->months);
    int64_t days = skua_days_from_civil(skua_floor_divide(month, 12), (int32_t)skua_floor_modulo(month, 12) + 1, 1);
    return skua_check_fits(cx, call, skua_timestamp_from_parts(days, 0, out));
}

static skua_status bucket_in_zone(skua_ctx *cx, const skua_call *call, size_t row, int64_t instant, int64_t *out) {
    skua_zone_clock *clock;
    int64_t local, start;
    SKUA_TRY(skua_clock_from_argument(cx, call, 2, row, &clock));
    SKUA_TRY(skua_check_fits(cx, call, skua_local_from_instant(clock, instant, &local)));
    SKUA_TRY(bucket(cx, call, &SKUA_ARG(skua_interval, call, 0, row), local, NULL, &start));
    SKUA_TRY(skua_check_fits(cx, call, skua_instant_from_local(clock, start, out)));
    if (*out > instant) /* clocks showed the start twice, and this is the first time */
        *out = instant - (local - start);
    return SKUA_OK;
}

static skua_status bucket_with_offset(skua_ctx *cx, const skua_call *call, size_t row, int64_t time, int64_t *out) {
    const skua_interval *offset = &SKUA_ARG(skua_interval, call, 2, row);
    SKUA_TRY(skua_check_fits(cx, call, skua_timestamp_add(time, offset, -1, &time)));
    SKUA_TRY(bucket(cx, call, &SKUA_ARG(skua_interval, call, 0, row), time, NULL, &time));
    return skua_check_fits(cx, call, skua_timestamp_add(time, offset, 1, out));
}

static skua_status time_at(skua_ctx *cx, const skua_call *call, size_t arg, size_t row, int64_t *out) {
    if (skua_arg_type(call, arg).id == SKUA_DATE)
        return skua_check_fits(cx, call, skua_timestamp_from_parts(SKUA_ARG(int32_t, call, arg, row), 0, out));
    *out = SKUA_ARG(int64_t, call, arg, row);
    return SKUA_OK;
}

static skua_status time_bucket_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    skua_type_id third = call->expr->arg_count == 3 ? skua_arg_type(call, 2).id : SKUA_UNKNOWN;
    int64_t time, origin;
    SKUA_TRY(time_at(cx, call, 1, row, &time));
    if (third == SKUA_VARCHAR)
        return bucket_in_zone(cx, call, row, time, result);
    if (third == SKUA_INTERVAL) {
        SKUA_TRY(bucket_with_offset(cx, call, row, time, &time));
    } else {
        if (third != SKUA_UNKNOWN)
            SKUA_TRY(time_at(cx, call, 2, row, &origin));
        SKUA_TRY(bucket(cx, call, &SKUA_ARG(skua_interval, call, 0, row), time, third != SKUA_UNKNOWN ? &origin : NULL,
                        &time));
    }
    if (call->expr->type.id == SKUA_DATE)
        *(int32_t *)result = skua_timestamp_days(time);
    else
        *(int64_t *)result = time;
    return SKUA_OK;
}

SKUA_ROW_FUNCTION(time_bucket)

static bool resolve_time_bucket(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    if (signature->arg_count < 2)
        return false;
    static const skua_type_id candidates[] = {SKUA_DATE, SKUA_TIMESTAMP, SKUA_TIMESTAMPTZ};
    for (size_t index = signature->arg_types[1].id != SKUA_DATE; index < SKUA_COUNT_OF(candidates); index++) {
        skua_type_id id = candidates[index];
        if (SKUA_ACCEPTS(signature, id, SKUA_INTERVAL, id) ||
            (id == SKUA_TIMESTAMPTZ && SKUA_ACCEPTS(signature, id, SKUA_INTERVAL, id, SKUA_VARCHAR)) ||
            SKUA_ACCEPTS(signature, id, SKUA_INTERVAL, id, id) ||
            SKUA_ACCEPTS(signature, id, SKUA_INTERVAL, id, SKUA_INTERVAL))
            return true;
    }
    return false;
}

static skua_status check_time_bucket(skua_ctx *cx, const skua_signature *signature) {
    return skua_check_zone_argument(cx, signature, 2);
}

static void trend_of_date_trunc(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    skua_zone zone;
    if (expr->type.id == SKUA_INTERVAL || !skua_known_zone(cx, expr, 2, expr->type, &zone))
        return;
    out->free_args = SKUA_FREE_ARG(1);
    skua_trend_cross_zone(out, zone, expr->type);
}

static void trend_of_date_bin(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    out->free_args = SKUA_FREE_ARG(1);
}

static void trend_of_time_bucket(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    const skua_value *third = expr->arg_count == 3 ? skua_known_value(expr->args[2]) : NULL;
    if (third && third->type.id == SKUA_VARCHAR)
        trend_of_date_trunc(cx, arena, expr, out);
    else if (!third || third->type.id != SKUA_INTERVAL || third->as.interval.months == 0)
        out->free_args = SKUA_FREE_ARG(1);
}

const skua_function skua_time_bucket_functions[] = {
    {"date_trunc", "date_trunc(unit, source [, zone])",
     "The start of the unit that a timestamp lies in, or an interval without its smaller units. A DATE gives a "
     "TIMESTAMP.",
     .aliases = "datetrunc", .resolve = resolve_date_trunc, .check = skua_check_unit_and_zone,
     .prepare = skua_prepare_time_state, .run = run_date_trunc, .trend = trend_of_date_trunc},
    {"round_time", "round_time(time, digits), time::timestamp(digits)",
     "A time or timestamp rounded to so many digits of a second.", .resolve = resolve_round_time, .run = run_round_time,
     .trend = skua_trend_follows_first},
    {"date_bin", "date_bin(stride, timestamp, origin)",
     "The last time, not after the timestamp, that is a whole number of strides from the origin.",
     .resolve = resolve_date_bin, .run = run_date_bin, .trend = trend_of_date_bin},
    {"time_bucket", "time_bucket(width, time [, origin | offset | zone])",
     "The same, also for months. Buckets count from Monday 2000-01-03, or from January 2000, and in UTC unless a zone "
     "is given.",
     .resolve = resolve_time_bucket, .check = check_time_bucket, .prepare = skua_prepare_time_state,
     .run = run_time_bucket, .trend = trend_of_time_bucket},
    {0},
};
