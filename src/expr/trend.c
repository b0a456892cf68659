#include "expr/trend.h"

#include "expr/cast.h"
#include "expr/functions/support.h"

/* No offset reaches a day, and no function shifts more than four times. The last days of a month add four more. */
enum { DISORDER_DAYS = 12 };

static int64_t clamped(skua_i128 number) {
    return number < INT64_MIN ? INT64_MIN : number > INT64_MAX ? INT64_MAX : (int64_t)number;
}

static int64_t steps_in_day(skua_type type) {
    return skua_type_step_ns(skua_type_of(SKUA_DATE)) / skua_type_step_ns(type);
}

int32_t skua_day_of_time(skua_type type, int64_t value) {
    return (int32_t)skua_floor_divide(value, steps_in_day(type));
}

int64_t skua_last_time_of_day(skua_type type, int64_t day) {
    return clamped(((skua_i128)day + 1) * steps_in_day(type) - 1);
}

static int64_t micros_of(skua_type type, int64_t value) {
    return skua_type_has_nanos(type) ? skua_floor_divide(value, SKUA_NANOS_PER_MICRO) : value;
}

static int64_t last_value_in(skua_type type, int64_t micros) {
    return skua_type_has_nanos(type) ? clamped(((skua_i128)micros + 1) * SKUA_NANOS_PER_MICRO - 1) : micros;
}

/* ---- Clock changes ---- */

/* A local time takes a new offset from the time that clocks show just after the change. */
static int64_t last_local_with_same_offset(skua_zone zone, int64_t local) {
    skua_i128 last = INT64_MAX;
    skua_zone_span span = skua_zone_span_of_instant(zone, clamped((skua_i128)local - SKUA_MICROS_PER_DAY));
    while (span.last < INT64_MAX && (skua_i128)span.last - SKUA_MICROS_PER_DAY <= last) {
        skua_i128 change = (skua_i128)span.last + 1;
        span = skua_zone_span_of_instant(zone, (int64_t)change);
        if (change + span.offset_us > local)
            last = SKUA_MIN(last, change + span.offset_us - 1);
    }
    return (int64_t)last;
}

static int64_t end_of_offset(const skua_trend *trend, int64_t value) {
    if (trend->type.id == SKUA_DATE)
        return skua_timestamp_days(
            last_local_with_same_offset(trend->zone, clamped((skua_i128)value * SKUA_MICROS_PER_DAY)));
    int64_t micros = micros_of(trend->type, value);
    return last_value_in(trend->type, skua_type_has_zone(trend->type)
                                          ? skua_zone_span_of_instant(trend->zone, micros).last
                                          : last_local_with_same_offset(trend->zone, micros));
}

void skua_trend_cross_zone(skua_trend *trend, skua_zone zone, skua_type type) {
    if (!zone.rules)
        return;
    trend->rises = false;
    trend->stretch_end = end_of_offset;
    trend->disorder = DISORDER_DAYS * steps_in_day(type);
    trend->type = type;
    trend->zone = zone;
}

/* ---- Intervals ---- */

/* Days after the 28th may all become the last of a shorter month, each with its own times. */
static int64_t last_moved_alike_by_months(int64_t local) {
    enum { DAYS_IN_EVERY_MONTH = 28 };
    int32_t day = skua_timestamp_days(local);
    int32_t days_left = SKUA_MAX(DAYS_IN_EVERY_MONTH - skua_civil_from_days(day).day, 0);
    return skua_last_time_of_day(skua_type_of(SKUA_TIMESTAMP), (int64_t)day + days_left);
}

/* Follows the steps of `skua_instant_add`. Each moves a run of times by one amount, and the shortest run counts. */
static int64_t end_of_shift(const skua_trend *trend, int64_t value) {
    const skua_interval steps[] = {{.months = trend->step.months}, {.days = trend->step.days}};
    skua_zone_clock clock = skua_zone_clock_for(trend->zone);
    int64_t start = micros_of(trend->type, value), time = start, local;
    skua_i128 room = (skua_i128)INT64_MAX - start;
    for (const skua_interval *step = steps; step < steps + SKUA_COUNT_OF(steps); step++) {
        if (step->months == 0 && step->days == 0)
            continue;
        room = SKUA_MIN(room, (skua_i128)skua_zone_span_of_instant(trend->zone, time).last - time);
        if (!skua_local_from_instant(&clock, time, &local))
            break;
        if (step->months != 0)
            room = SKUA_MIN(room, (skua_i128)last_moved_alike_by_months(local) - local);
        if (!skua_timestamp_add(local, step, (int)trend->length, &local) ||
            !skua_instant_from_local(&clock, local, &time))
            break;
        room = SKUA_MIN(room, (skua_i128)last_local_with_same_offset(trend->zone, local) - local);
    }
    return last_value_in(trend->type, (int64_t)(start + room));
}

void skua_trend_shift(skua_trend *trend, skua_zone zone, skua_type type, const skua_interval *step, int sign) {
    if (step->months == 0 && (step->days == 0 || !zone.rules))
        return;
    trend->stretch_end = end_of_shift;
    trend->disorder = DISORDER_DAYS * steps_in_day(type);
    trend->type = type;
    trend->zone = zone;
    trend->step = *step;
    trend->length = sign;
}

/* ---- Periods ---- */

static int64_t end_of_period(const skua_trend *trend, int64_t value) {
    return clamped((skua_i128)value - skua_floor_modulo(value, trend->length) + trend->length - 1);
}

void skua_trend_repeat(skua_trend *trend, skua_type type, int64_t length_us) {
    trend->rises = false;
    trend->is_cyclic = true;
    trend->stretch_end = end_of_period;
    trend->length = SKUA_MAX(length_us * SKUA_NANOS_PER_MICRO / skua_type_step_ns(type), 1);
}

/* A day is left at each end for the zone. */
void skua_trend_within_plain_years(skua_trend *trend, skua_type type) {
    trend->rises = false;
    trend->has_domain = true;
    trend->first = skua_last_time_of_day(type, skua_days_from_civil(1, 1, 2));
    trend->last = skua_last_time_of_day(type, skua_days_from_civil(9999, 12, 30));
}

/* ---- Casts ---- */

/* Integers are in the order of their texts while they have one sign and as many digits. */
static int64_t end_of_digits(const skua_trend *trend, int64_t value) {
    skua_i128 power = 1;
    while (power * 10 <= skua_exact_abs(value))
        power *= 10;
    return clamped(value < 0 ? -power : power * 10 - 1);
}

static void trend_of_cast(skua_zone zone, skua_type from, skua_type to, skua_trend *out) {
    if (!skua_type_has_zone(from) && !skua_type_has_zone(to))
        zone = (skua_zone){0};
    *out = (skua_trend){SKUA_FREE_ARG(0), .rises = true};
    if (skua_type_is_numeric(from) && skua_type_is_numeric(to)) {
        out->fails_inside = from.id == SKUA_DOUBLE && to.id == SKUA_REAL; /* by underflow */
    } else if (skua_type_has_date(from) && (skua_type_has_date(to) || to.id == SKUA_DECIMAL)) {
        if (to.id != SKUA_DECIMAL && skua_type_has_zone(from) != skua_type_has_zone(to))
            skua_trend_cross_zone(out, zone, from);
    } else if (skua_type_has_date(from) && to.id == SKUA_TIME && skua_zone_is_utc(zone)) {
        skua_trend_repeat(out, from, SKUA_MICROS_PER_DAY);
    } else if (skua_type_has_date(from) && to.id == SKUA_VARCHAR && !to.is_json) {
        skua_trend_cross_zone(out, zone, from);
        skua_trend_within_plain_years(out, from);
    } else if (skua_type_is_integer(from) && to.id == SKUA_VARCHAR) {
        *out = (skua_trend){SKUA_FREE_ARG(0), .stretch_end = end_of_digits};
    } else {
        out->free_args = 0;
    }
}

/* ---- Any expression ---- */

void skua_trend_follows_first(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    out->free_args = SKUA_FREE_ARG(0);
}

bool skua_trend_of(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    *out = (skua_trend){0};
    if (expr->kind == SKUA_EXPR_CAST || expr->function == &skua_try_cast_function ||
        expr->function == &skua_saturating_cast_function)
        trend_of_cast(cx->query->zone, expr->args[0]->type, expr->type, out);
    else if (expr->function->trend)
        expr->function->trend(cx, arena, expr, out);
    for (uint32_t arg = 0; arg < expr->arg_count && out->free_args != SKUA_ALL_ARGS_FREE; arg++)
        if (!(out->free_args & SKUA_FREE_ARG(arg)) && !skua_known_value(expr->args[arg]))
            return false;
    return out->free_args != 0;
}
