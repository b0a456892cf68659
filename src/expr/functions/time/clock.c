/* The current time, and times in other zones. */
#include "base/system.h"
#include "expr/functions/time/units.h"
#include "expr/zone_shift.h"

static skua_status now_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    int32_t digits = call->expr->arg_count == 1 ? SKUA_ARG(int32_t, call, 0, row) : 6;
    if (digits < 0)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "the precision of a time must not be negative");
    int64_t step = (int64_t)skua_power_of_ten(6 - SKUA_MIN(digits, 6));
    *(int64_t *)result = (cx->query->start_wall_us + step / 2) / step * step;
    return SKUA_OK;
}

static skua_status current_date_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    int64_t now = cx->query->start_wall_us;
    *(int32_t *)result = skua_timestamp_days(now + skua_zone_span_of_instant(cx->query->zone, now).offset_us);
    return SKUA_OK;
}

static skua_status clock_timestamp_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    *(int64_t *)result = skua_clock_wall_us();
    return SKUA_OK;
}

static skua_status current_timezone_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    const char *name = cx->query->settings.timezone;
    *(skua_string *)result = skua_string_view(name, strlen(name));
    return SKUA_OK;
}

SKUA_ROW_FUNCTION(now)
SKUA_ROW_FUNCTION(current_date)
SKUA_ROW_FUNCTION(clock_timestamp)
SKUA_ROW_FUNCTION(current_timezone)

static bool resolve_instant(skua_ctx *cx, skua_signature *signature) {
    return SKUA_ACCEPTS(signature, SKUA_TIMESTAMPTZ, SKUA_UNKNOWN);
}

static bool resolve_now(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = signature->arg_count > 0;
    return resolve_instant(cx, signature) || SKUA_ACCEPTS(signature, SKUA_TIMESTAMPTZ, SKUA_INT);
}

static bool resolve_current_date(skua_ctx *cx, skua_signature *signature) {
    return SKUA_ACCEPTS(signature, SKUA_DATE, SKUA_UNKNOWN);
}

static bool resolve_current_timezone(skua_ctx *cx, skua_signature *signature) {
    return SKUA_ACCEPTS(signature, SKUA_VARCHAR, SKUA_UNKNOWN);
}

/* AT TIME ZONE */

static skua_status timezone_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    skua_type type = skua_arg_type(call, 1);
    skua_zone_clock *clock;
    SKUA_TRY(skua_clock_from_argument(cx, call, 0, row, &clock));
    int64_t time = SKUA_ARG(int64_t, call, 1, row), steps = skua_type_has_nanos(type) ? SKUA_NANOS_PER_MICRO : 1;
    int64_t micros = skua_floor_divide(time, steps);
    int64_t change =
        skua_type_has_zone(type) ? skua_offset_at_instant(clock, micros) : -skua_offset_at_local(clock, micros);
    return skua_check_fits(cx, call, !__builtin_add_overflow(time, change * steps, (int64_t *)result));
}

static skua_status run_timezone(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    if (call->expr->args[0]->kind != SKUA_EXPR_CONSTANT || skua_arg_type(call, 0).id != SKUA_VARCHAR)
        return skua_call_each_row(cx, call, timezone_row, out);
    skua_zone_clock *clock;
    SKUA_TRY(skua_clock_from_argument(cx, call, 0, 0, &clock));
    skua_type type = skua_arg_type(call, 1);
    return skua_shift_times(cx, call, (skua_zone_shift){clock->zone, type, .to_local = skua_type_has_zone(type)},
                            skua_arg_values(call, 1), out);
}

/* As in PostgreSQL, a DATE is first its midnight in the session's zone. */
static bool resolve_timezone(skua_ctx *cx, skua_signature *signature) {
    if (signature->arg_count != 2)
        return false;
    skua_type *zone = &signature->arg_types[0], *time = &signature->arg_types[1];
    if (zone->id == SKUA_UNKNOWN)
        *zone = skua_type_of(SKUA_VARCHAR);
    if (time->id == SKUA_UNKNOWN || time->id == SKUA_DATE)
        *time = skua_type_of(SKUA_TIMESTAMPTZ);
    if (time->id == SKUA_TIME)
        signature->unsupported = "type TIME WITH TIME ZONE";
    signature->can_fail = true;
    signature->result = skua_type_of(skua_type_has_zone(*time) ? SKUA_TIMESTAMP : SKUA_TIMESTAMPTZ);
    if (skua_type_has_nanos(*time))
        signature->result = skua_type_with_nanos(signature->result);
    return (zone->id == SKUA_VARCHAR || zone->id == SKUA_INTERVAL) && skua_type_has_date(*time);
}

static skua_status check_timezone(skua_ctx *cx, const skua_signature *signature) {
    return skua_check_zone_argument(cx, signature, 0);
}

static void trend_of_timezone(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    skua_zone zone;
    if (!skua_known_zone(cx, expr, 0, expr->type, &zone))
        return;
    out->free_args = SKUA_FREE_ARG(1);
    skua_trend_cross_zone(out, zone, expr->args[1]->type);
}

const skua_function skua_clock_functions[] = {
    {"now", "now([digits])", "When the statement started, rounded to so many digits of a second.",
     .aliases = "current_timestamp statement_timestamp transaction_timestamp get_current_timestamp",
     .volatility = SKUA_STABLE, .resolve = resolve_now, .run = run_now},
    {"current_date", "current_date", "The day on which the statement started, in the session's zone.",
     .aliases = "today", .volatility = SKUA_STABLE, .resolve = resolve_current_date, .run = run_current_date},
    {"clock_timestamp", "clock_timestamp()", "The time as it is read, anew for each row.", .volatility = SKUA_VOLATILE,
     .resolve = resolve_instant, .run = run_clock_timestamp},
    {"current_timezone", "current_timezone()", "The timezone setting.", .volatility = SKUA_STABLE,
     .resolve = resolve_current_timezone, .run = run_current_timezone},
    {"timezone", "timezone(zone, time), time AT TIME ZONE zone",
     "The TIMESTAMP that clocks in the zone show at an instant, or the instant at which they show a TIMESTAMP.",
     .resolve = resolve_timezone, .check = check_timezone, .prepare = skua_prepare_time_state, .run = run_timezone,
     .trend = trend_of_timezone},
    {"with_timezone", "with_timezone(timestamp, zone)", "The instant at which clocks in the zone show the timestamp.",
     .definition = "(local TIMESTAMP, zone TEXT) AS timezone(zone, local)"},
    {0},
};
