/* The distance between two times, and times a distance away. */
#include "expr/functions/time/units.h"

/* Both as a calendar and a clock show them. */
typedef struct time_pair {
    int64_t start, end;
    int64_t local_start, local_end;
} time_pair;

static skua_status read_pair(skua_ctx *cx, const skua_call *call, int64_t start, int64_t end, time_pair *out) {
    skua_zone_clock *clock = skua_clock_for_type(cx, call, skua_arg_type(call, call->expr->arg_count - 1));
    *out = (time_pair){start, end};
    if (!skua_local_from_instant(clock, start, &out->local_start) ||
        !skua_local_from_instant(clock, end, &out->local_end))
        return skua_fail_out_of_range(cx, skua_type_of(SKUA_TIMESTAMP));
    return SKUA_OK;
}

static int64_t month_number(skua_civil_date date) {
    return (int64_t)date.year * 12 + date.month - 1;
}

/* Field by field; where days are lacking, a month of the earlier date's length is broken up. */
static skua_interval age_between(int64_t earlier, int64_t later) {
    skua_civil_date from = skua_civil_from_days(skua_timestamp_days(earlier));
    skua_civil_date to = skua_civil_from_days(skua_timestamp_days(later));
    int64_t micros = skua_timestamp_time(later) - skua_timestamp_time(earlier);
    int32_t days = to.day - from.day - (micros < 0);
    return (skua_interval){(int32_t)(month_number(to) - month_number(from)) - (days < 0),
                           days < 0 ? days + skua_days_in_month(from.year, from.month) : days,
                           skua_timestamp_time(micros)};
}

static int64_t start_of_today(const skua_ctx *cx, skua_type type) {
    skua_zone_clock clock = skua_zone_clock_for(cx->query->zone);
    int64_t local = cx->query->start_wall_us + skua_offset_at_instant(&clock, cx->query->start_wall_us);
    local -= skua_timestamp_time(local);
    return skua_type_has_zone(type) ? local - skua_offset_at_local(&clock, local) : local;
}

static skua_status age_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    size_t last = call->expr->arg_count - 1;
    time_pair times;
    SKUA_TRY(read_pair(cx, call, SKUA_ARG(int64_t, call, last, row),
                       last == 0 ? start_of_today(cx, skua_arg_type(call, 0)) : SKUA_ARG(int64_t, call, 0, row),
                       &times));
    skua_interval *age = result;
    if (times.start <= times.end) {
        *age = age_between(times.local_start, times.local_end);
    } else {
        *age = age_between(times.local_end, times.local_start);
        *age = (skua_interval){-age->months, -age->days, -age->micros};
    }
    return SKUA_OK;
}

SKUA_ROW_FUNCTION(age)

static bool resolve_age(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    return SKUA_ACCEPTS(signature, SKUA_INTERVAL, SKUA_TIMESTAMP, SKUA_TIMESTAMP) ||
           SKUA_ACCEPTS(signature, SKUA_INTERVAL, SKUA_TIMESTAMPTZ, SKUA_TIMESTAMPTZ) ||
           SKUA_ACCEPTS(signature, SKUA_INTERVAL, SKUA_TIMESTAMP) ||
           SKUA_ACCEPTS(signature, SKUA_INTERVAL, SKUA_TIMESTAMPTZ);
}

/* Counting units */

static skua_status length_at(skua_ctx *cx, const skua_call *call, size_t row, skua_interval *out) {
    skua_time_unit unit = skua_time_unit_at(call, row);
    skua_type type = skua_arg_type(call, 2);
    if (unit > SKUA_MICROSECOND || (type.id == SKUA_TIME && unit < SKUA_HOUR))
        return skua_fail_time_unit(cx, &SKUA_ARG(skua_string, call, 0, row), type);
    *out = skua_time_unit_length(unit);
    return SKUA_OK;
}

static skua_status read_span(skua_ctx *cx, const skua_call *call, size_t row, skua_interval *length, time_pair *times) {
    SKUA_TRY(length_at(cx, call, row, length));
    return read_pair(cx, call, SKUA_ARG(int64_t, call, 1, row), SKUA_ARG(int64_t, call, 2, row), times);
}

static int64_t month_of(int64_t time) {
    return month_number(skua_civil_from_days(skua_timestamp_days(time)));
}

static skua_status date_diff_row(skua_ctx *cx, const skua_call *call, size_t row, skua_i128 *result) {
    skua_interval length;
    time_pair times;
    SKUA_TRY(read_span(cx, call, row, &length, &times));
    if (length.months > 0) {
        *result = skua_floor_divide(month_of(times.local_end), length.months) -
                  skua_floor_divide(month_of(times.local_start), length.months);
    } else if (length.days > 0) {
        *result = (skua_timestamp_days(times.local_end) - skua_timestamp_days(times.local_start)) / length.days;
    } else {
        skua_i128 distance = (skua_i128)times.end - skua_floor_modulo(times.local_end, length.micros) -
                             ((skua_i128)times.start - skua_floor_modulo(times.local_start, length.micros));
        *result = skua_exact_divide(distance, length.micros, SKUA_ROUND_TO_ZERO);
    }
    return SKUA_OK;
}

/* From 31 January, a month is whole on the last day of February. */
static int64_t whole_months(int64_t earlier, int64_t later) {
    int64_t months = month_of(later) - month_of(earlier);
    int64_t day = skua_add_months(skua_timestamp_days(earlier), months), last_day = skua_timestamp_days(later);
    return months - (day > last_day || (day == last_day && skua_timestamp_time(earlier) > skua_timestamp_time(later)));
}

static skua_status whole_units_row(skua_ctx *cx, const skua_call *call, size_t row, skua_i128 *result) {
    skua_interval length;
    time_pair times;
    SKUA_TRY(read_span(cx, call, row, &length, &times));
    if (length.months > 0)
        *result = (times.local_start <= times.local_end ? whole_months(times.local_start, times.local_end)
                                                        : -whole_months(times.local_end, times.local_start)) /
                  length.months;
    else
        *result = skua_exact_divide(length.days > 0 ? (skua_i128)times.local_end - times.local_start
                                                    : (skua_i128)times.end - times.start,
                                    skua_interval_length(&length), SKUA_ROUND_TO_ZERO);
    return SKUA_OK;
}

static skua_status run_date_diff(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return skua_call_each_exact(cx, call, date_diff_row, out);
}

static bool resolve_date_diff(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    return SKUA_ACCEPTS(signature, SKUA_BIGINT, SKUA_VARCHAR, SKUA_TIMESTAMP, SKUA_TIMESTAMP) ||
           SKUA_ACCEPTS(signature, SKUA_BIGINT, SKUA_VARCHAR, SKUA_TIMESTAMPTZ, SKUA_TIMESTAMPTZ) ||
           SKUA_ACCEPTS(signature, SKUA_BIGINT, SKUA_VARCHAR, SKUA_TIME, SKUA_TIME);
}

/* Adding */

static bool multiply_step(skua_interval *step, int64_t count) {
    return !__builtin_mul_overflow(step->months, count, &step->months) &&
           !__builtin_mul_overflow(step->days, count, &step->days) &&
           !__builtin_mul_overflow(step->micros, count, &step->micros);
}

static skua_status add_units_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    skua_interval step;
    SKUA_TRY(length_at(cx, call, row, &step));
    skua_type type = call->expr->type;
    int64_t count = SKUA_ARG(int64_t, call, 1, row);
    if (type.id == SKUA_DATE && step.micros > 0)
        return skua_fail_time_unit(cx, &SKUA_ARG(skua_string, call, 0, row), type);
    SKUA_TRY(skua_check_fits(cx, call, multiply_step(&step, count)));
    if (type.id == SKUA_DATE)
        return skua_check_fits(cx, call,
                               !__builtin_add_overflow(skua_add_months(SKUA_ARG(int32_t, call, 2, row), step.months),
                                                       step.days, (int32_t *)result));
    return skua_check_fits(
        cx, call,
        skua_time_add(skua_clock_for_type(cx, call, type), type, SKUA_ARG(int64_t, call, 2, row), &step, 1, result));
}

SKUA_INLINE skua_status shift_row(skua_ctx *cx, const skua_call *call, size_t row, int sign, void *result) {
    skua_type type = call->expr->type;
    if (type.id == SKUA_DATE)
        return skua_check_fits(cx, call,
                               !__builtin_add_overflow(SKUA_ARG(int32_t, call, 0, row),
                                                       (int64_t)SKUA_ARG(int32_t, call, 1, row) * sign,
                                                       (int32_t *)result));
    skua_zone_clock *clock;
    if (call->expr->arg_count == 3)
        SKUA_TRY(skua_clock_from_argument(cx, call, 2, row, &clock));
    else
        clock = skua_clock_for_type(cx, call, type);
    return skua_check_fits(cx, call,
                           skua_time_add(clock, type, SKUA_ARG(int64_t, call, 0, row),
                                         &SKUA_ARG(skua_interval, call, 1, row), sign, result));
}

static skua_status later_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return shift_row(cx, call, row, 1, result);
}

static skua_status earlier_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return shift_row(cx, call, row, -1, result);
}

static skua_status run_date_add(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return skua_arg_type(call, 0).id == SKUA_VARCHAR ? skua_call_each_row(cx, call, add_units_row, out)
                                                     : skua_call_each_row(cx, call, later_row, out);
}

static skua_status run_date_sub(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return skua_arg_type(call, 0).id == SKUA_VARCHAR ? skua_call_each_exact(cx, call, whole_units_row, out)
                                                     : skua_call_each_row(cx, call, earlier_row, out);
}

/* Shifting keeps the digits of a timestamp. */
static bool keeps_nanos(skua_signature *signature, size_t arg) {
    if (skua_type_has_nanos(signature->args[arg]->type))
        signature->result = signature->arg_types[arg] = skua_type_with_nanos(signature->result);
    return true;
}

static bool resolve_shift(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    return (SKUA_ACCEPTS(signature, SKUA_TIMESTAMP, SKUA_TIMESTAMP, SKUA_INTERVAL) ||
            SKUA_ACCEPTS(signature, SKUA_TIMESTAMPTZ, SKUA_TIMESTAMPTZ, SKUA_INTERVAL) ||
            SKUA_ACCEPTS(signature, SKUA_TIME, SKUA_TIME, SKUA_INTERVAL) ||
            SKUA_ACCEPTS(signature, SKUA_DATE, SKUA_DATE, SKUA_INT) ||
            SKUA_ACCEPTS(signature, SKUA_TIMESTAMPTZ, SKUA_TIMESTAMPTZ, SKUA_INTERVAL, SKUA_VARCHAR)) &&
           keeps_nanos(signature, 0);
}

static bool resolve_date_add(skua_ctx *cx, skua_signature *signature) {
    if (resolve_shift(cx, signature))
        return true;
    if (signature->arg_count != 3)
        return false;
    skua_type_id id = skua_type_without_nanos(signature->arg_types[2]).id;
    id = id == SKUA_UNKNOWN ? SKUA_TIMESTAMP : id;
    return id >= SKUA_DATE && id <= SKUA_TIMESTAMPTZ && SKUA_ACCEPTS(signature, id, SKUA_VARCHAR, SKUA_BIGINT, id) &&
           keeps_nanos(signature, 2);
}

static bool resolve_date_sub(skua_ctx *cx, skua_signature *signature) {
    return resolve_date_diff(cx, signature) || resolve_shift(cx, signature);
}

/* Trends */

static void trend_of_date_diff(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    bool is_start_known = skua_known_value(expr->args[1]) != NULL;
    skua_zone zone = skua_clock_of(cx, expr->args[2]->type).zone;
    out->free_args = zone.rules ? SKUA_FREE_ARG(is_start_known ? 2 : 1) : SKUA_FREE_ARG(1) | SKUA_FREE_ARG(2);
    skua_trend_cross_zone(out, zone, expr->args[2]->type);
}

static void find_trend_of_shift(skua_ctx *cx, const skua_expr *expr, int sign, skua_trend *out) {
    const skua_value *step = skua_known_value(expr->args[1]);
    skua_zone zone;
    if (!step || expr->type.id == SKUA_TIME || !skua_known_zone(cx, expr, 2, expr->type, &zone))
        return;
    out->free_args = SKUA_FREE_ARG(0);
    if (expr->type.id != SKUA_DATE)
        skua_trend_shift(out, zone, expr->type, &step->as.interval, sign);
}

static void trend_of_date_add(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    if (expr->args[0]->type.id != SKUA_VARCHAR) {
        find_trend_of_shift(cx, expr, 1, out);
        return;
    }
    skua_time_unit unit = skua_time_unit_find(skua_known_text(expr->args[0]));
    int64_t count;
    if (unit > SKUA_MICROSECOND || expr->type.id == SKUA_TIME || !skua_known_integer(expr->args[1], &count))
        return;
    skua_interval step = skua_time_unit_length(unit);
    if (!multiply_step(&step, count))
        return;
    out->free_args = SKUA_FREE_ARG(2);
    if (expr->type.id != SKUA_DATE)
        skua_trend_shift(out, skua_clock_of(cx, expr->type).zone, expr->type, &step, 1);
}

/* A count of whole months goes up and down in the last days of a month. */
static void trend_of_date_sub(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    if (expr->args[0]->type.id != SKUA_VARCHAR)
        find_trend_of_shift(cx, expr, -1, out);
    else if (skua_time_unit_find(skua_known_text(expr->args[0])) > SKUA_MONTH)
        trend_of_date_diff(cx, arena, expr, out);
}

/* Justifying */

/* Moves whole `factor`s from `*small` into `*large`, and leaves the two with one sign. */
static void carry(int64_t *large, int64_t *small, int64_t factor) {
    skua_i128 total = (skua_i128)*large * factor + *small;
    *large = (int64_t)(total / factor);
    *small = (int64_t)(total % factor);
}

SKUA_INLINE skua_status justify(skua_ctx *cx, const skua_call *call, size_t row, bool of_hours, bool of_days,
                                skua_interval *out) {
    const skua_interval *interval = &SKUA_ARG(skua_interval, call, 0, row);
    int64_t months = interval->months, days = interval->days, micros = interval->micros;
    if (of_hours && of_days) {
        days += months * 30;
        months = 0;
    }
    if (of_hours)
        carry(&days, &micros, SKUA_MICROS_PER_DAY);
    if (of_days)
        carry(&months, &days, 30);
    *out = (skua_interval){(int32_t)months, (int32_t)days, micros};
    return skua_check_fits(cx, call, out->months == months && out->days == days);
}

static skua_status justify_hours_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return justify(cx, call, row, true, false, result);
}

static skua_status justify_days_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return justify(cx, call, row, false, true, result);
}

static skua_status justify_interval_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return justify(cx, call, row, true, true, result);
}

SKUA_ROW_FUNCTION(justify_hours)
SKUA_ROW_FUNCTION(justify_days)
SKUA_ROW_FUNCTION(justify_interval)

static bool resolve_justify(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    return SKUA_ACCEPTS(signature, SKUA_INTERVAL, SKUA_INTERVAL);
}

/* OVERLAPS */

/* With one end known, that one is the start. */
typedef struct period {
    int known_ends;
    int64_t start, end;
} period;

static skua_status read_period(skua_ctx *cx, const skua_call *call, size_t arg, size_t row, period *out) {
    skua_type type = skua_arg_type(call, arg);
    bool has_first = !skua_vector_is_null(&call->args[arg], row);
    bool has_second = !skua_vector_is_null(&call->args[arg + 1], row);
    int64_t first = SKUA_ARG(int64_t, call, arg, row), second = first;
    if (skua_arg_type(call, arg + 1).id == SKUA_INTERVAL) {
        has_second &= has_first;
        if (has_second && !skua_time_add(skua_clock_for_type(cx, call, type), type, first,
                                         &SKUA_ARG(skua_interval, call, arg + 1, row), 1, &second))
            return skua_fail_out_of_range(cx, type);
    } else if (has_second) {
        second = SKUA_ARG(int64_t, call, arg + 1, row);
    }
    first = has_first ? first : second;
    *out = (period){has_first + has_second, SKUA_MIN(first, second), SKUA_MAX(first, second)};
    return SKUA_OK;
}

static skua_status run_overlaps(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    uint8_t *results = skua_call_result(call, SKUA_BOOL, out);
    uint64_t *validity = skua_validity_new(call->scratch, call->count);
    out->validity = validity;
    for (size_t row = 0; row < call->count; row++) {
        period a, b;
        SKUA_TRY(read_period(cx, call, 0, row, &a));
        SKUA_TRY(read_period(cx, call, 2, row, &b));
        period early = a.start <= b.start ? a : b, late = a.start <= b.start ? b : a;
        bool starts_inside = late.start > early.start && late.start < early.end;
        results[row] = starts_inside || late.start == early.start;
        if (early.known_ends < 2 || late.known_ends < (starts_inside ? 1 : 2))
            skua_bit_clear(validity, row);
    }
    return SKUA_OK;
}

static bool resolve_overlaps(skua_ctx *cx, skua_signature *signature) {
    static const skua_type_id candidates[] = {SKUA_TIMESTAMP, SKUA_TIMESTAMPTZ, SKUA_TIME};
    if (signature->arg_count != 4)
        return false;
    bool has_length[] = {signature->arg_types[1].id == SKUA_INTERVAL, signature->arg_types[3].id == SKUA_INTERVAL};
    signature->can_fail = has_length[0] || has_length[1];
    for (size_t index = 0; index < SKUA_COUNT_OF(candidates); index++) {
        skua_type_id id = candidates[index];
        if (SKUA_ACCEPTS(signature, SKUA_BOOLEAN, id, has_length[0] ? SKUA_INTERVAL : id, id,
                         has_length[1] ? SKUA_INTERVAL : id))
            return true;
    }
    return false;
}

const skua_function skua_time_distance_functions[] = {
    {"age", "age(end, start), age(start)",
     "The years, months, days and time from start to end, or to the start of today.", .volatility = SKUA_STABLE,
     .resolve = resolve_age, .prepare = skua_prepare_time_state, .run = run_age},
    {"date_diff", "date_diff(unit, start, end)",
     "How many starts of the unit lie after start and not after end, as in DuckDB; for weeks, the days divided by 7. "
     "For Trino's count of whole units, use date_sub.",
     .aliases = "datediff", .resolve = resolve_date_diff, .check = skua_check_length_unit,
     .prepare = skua_prepare_time_state, .run = run_date_diff, .trend = trend_of_date_diff},
    {"date_add", "date_add(time, interval [, zone]), date_add(unit, count, time)",
     "The time that much later. With a unit, a DATE stays a DATE.", .aliases = "dateadd", .resolve = resolve_date_add,
     .check = skua_check_unit_and_zone, .prepare = skua_prepare_time_state, .run = run_date_add,
     .trend = trend_of_date_add},
    {"date_sub", "date_sub(time, interval [, zone]), date_sub(unit, start, end)",
     "The time that much earlier; or how many whole units lie from start to end.", .aliases = "date_subtract datesub",
     .resolve = resolve_date_sub, .check = skua_check_unit_and_zone, .prepare = skua_prepare_time_state,
     .run = run_date_sub, .trend = trend_of_date_sub},
    {"justify_hours", "justify_hours(interval)", "With each 24 hours as a day.", .resolve = resolve_justify,
     .run = run_justify_hours},
    {"justify_days", "justify_days(interval)", "With each 30 days as a month.", .resolve = resolve_justify,
     .run = run_justify_days},
    {"justify_interval", "justify_interval(interval)", "With both, and one sign for all its parts.",
     .resolve = resolve_justify, .run = run_justify_interval},
    {"overlaps", "(start, end | length) OVERLAPS (start, end | length)",
     "Whether two periods share a moment. An end is not part of its period, unless it is also the start.",
     .sees_nulls = true, .resolve = resolve_overlaps, .prepare = skua_prepare_time_state, .run = run_overlaps},
    {0},
};
