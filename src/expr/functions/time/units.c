#include "expr/functions/time/units.h"

#include "base/text.h"
#include "vector/value_text.h"

const char *const skua_month_names[12] = {"January", "February", "March",     "April",   "May",      "June",
                                          "July",    "August",   "September", "October", "November", "December"};
const char *const skua_weekday_names[7] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                           "Thursday", "Friday", "Saturday"};

static const char *const unit_names[SKUA_NO_UNIT][8] = {
    [SKUA_MILLENNIUM] = {"millennium", "millennia", "mil", "mils"},
    [SKUA_CENTURY] = {"century", "centuries", "c", "cent"},
    [SKUA_DECADE] = {"decade", "decades", "dec", "decs"},
    [SKUA_YEAR] = {"year", "years", "y", "yr", "yrs"},
    [SKUA_QUARTER] = {"quarter", "quarters", "qtr"},
    [SKUA_MONTH] = {"month", "months", "mon", "mons"},
    [SKUA_WEEK] = {"week", "weeks", "w", "weekofyear"},
    [SKUA_DAY] = {"day", "days", "d", "dayofmonth", "day_of_month"},
    [SKUA_HOUR] = {"hour", "hours", "h", "hr", "hrs"},
    [SKUA_MINUTE] = {"minute", "minutes", "m", "min", "mins"},
    [SKUA_SECOND] = {"second", "seconds", "s", "sec", "secs"},
    [SKUA_MILLISECOND] = {"millisecond", "milliseconds", "ms", "msec", "msecs"},
    [SKUA_MICROSECOND] = {"microsecond", "microseconds", "us", "usec", "usecs"},
    [SKUA_EPOCH] = {"epoch"},
    [SKUA_DAY_OF_WEEK] = {"dow", "dayofweek", "weekday"},
    [SKUA_ISO_DAY_OF_WEEK] = {"isodow", "day_of_week"},
    [SKUA_DAY_OF_YEAR] = {"doy", "dayofyear", "day_of_year"},
    [SKUA_ISO_YEAR] = {"isoyear", "year_of_week", "yow"},
    [SKUA_YEAR_WEEK] = {"yearweek"},
    [SKUA_JULIAN] = {"julian"},
    [SKUA_ZONE_OFFSET] = {"timezone"},
    [SKUA_ZONE_HOUR] = {"timezone_hour"},
    [SKUA_ZONE_MINUTE] = {"timezone_minute"},
};

skua_time_unit skua_time_unit_find(const skua_string *text) {
    char name[16] = {0};
    if (!text || text->length >= sizeof name)
        return SKUA_NO_UNIT;
    memcpy(name, skua_string_data(text), text->length);
    for (skua_time_unit unit = 0; unit < SKUA_NO_UNIT && strlen(name) == text->length; unit++)
        for (const char *const *spelling = unit_names[unit]; *spelling; spelling++)
            if (skua_names_match(*spelling, name))
                return unit;
    return SKUA_NO_UNIT;
}

skua_status skua_fail_time_unit(skua_ctx *cx, const skua_string *text, skua_type type) {
    const char *name = skua_string_data(text);
    bool is_unit = skua_time_unit_find(text) != SKUA_NO_UNIT;
    int length = (int)skua_utf8_clip(name, text->length, 100);
    skua_error_set(cx, is_unit ? SKUA_NOT_SUPPORTED : SKUA_INVALID_ARGUMENT, (skua_span){0},
                   "unit \"%.*s\" not %s for type %s", length, name, is_unit ? "supported" : "recognized",
                   skua_type_message_name(type.id));
    char wanted[101] = {0};
    memcpy(wanted, name, (size_t)length);
    skua_nearest nearest = {.wanted = wanted};
    for (skua_time_unit unit = 0; unit < SKUA_NO_UNIT && !is_unit; unit++)
        skua_nearest_offer(&nearest, unit_names[unit][0]);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

skua_status skua_check_length_unit(skua_ctx *cx, const skua_signature *signature) {
    const skua_string *unit = skua_known_text(signature->args[0]);
    if (!unit || signature->arg_types[0].id != SKUA_VARCHAR || skua_time_unit_find(unit) <= SKUA_MICROSECOND)
        return SKUA_OK;
    return skua_fail_time_unit(cx, unit, signature->arg_types[skua_type_is_integer(signature->arg_types[1]) ? 2 : 1]);
}

skua_interval skua_time_unit_length(skua_time_unit unit) {
    static const skua_interval lengths[] = {
        [SKUA_MILLENNIUM] = {.months = 12000},
        [SKUA_CENTURY] = {.months = 1200},
        [SKUA_DECADE] = {.months = 120},
        [SKUA_YEAR] = {.months = 12},
        [SKUA_QUARTER] = {.months = 3},
        [SKUA_MONTH] = {.months = 1},
        [SKUA_WEEK] = {.days = 7},
        [SKUA_DAY] = {.days = 1},
        [SKUA_HOUR] = {.micros = SKUA_MICROS_PER_HOUR},
        [SKUA_MINUTE] = {.micros = SKUA_MICROS_PER_MINUTE},
        [SKUA_SECOND] = {.micros = SKUA_MICROS_PER_SECOND},
        [SKUA_MILLISECOND] = {.micros = 1000},
        [SKUA_MICROSECOND] = {.micros = 1},
    };
    return lengths[unit];
}

/* An ISO week belongs to the year of its Thursday. */
static int64_t iso_year_of(int32_t days) {
    int64_t year = skua_civil_from_days(days).year, thursday = skua_monday_of(days) + 3;
    return year - (thursday < skua_days_from_civil(year, 1, 1)) + (thursday >= skua_days_from_civil(year + 1, 1, 1));
}

static int64_t iso_week_of(int32_t days) {
    return (skua_monday_of(days) + 3 - skua_days_from_civil(iso_year_of(days), 1, 1)) / 7 + 1;
}

/* People count years, centuries and millennia with no zero. */
static int64_t skip_zero(int64_t number) {
    return number - (number <= 0);
}

int64_t skua_calendar_field(skua_time_unit unit, int32_t days) {
    if (unit == SKUA_DAY_OF_WEEK || unit == SKUA_ISO_DAY_OF_WEEK)
        return unit == SKUA_DAY_OF_WEEK ? skua_day_of_week(days) : days - skua_monday_of(days) + 1;
    skua_civil_date date = skua_civil_from_days(days);
    switch (unit) {
    case SKUA_MILLENNIUM: return skip_zero(skua_floor_divide(date.year + 999, 1000));
    case SKUA_CENTURY: return skip_zero(skua_floor_divide(date.year + 99, 100));
    case SKUA_DECADE: return skua_floor_divide(date.year, 10);
    case SKUA_YEAR: return skip_zero(date.year);
    case SKUA_QUARTER: return (date.month + 2) / 3;
    case SKUA_MONTH: return date.month;
    case SKUA_WEEK: return iso_week_of(days);
    case SKUA_DAY_OF_YEAR: return days - skua_days_from_civil(date.year, 1, 1) + 1;
    case SKUA_ISO_YEAR: return skip_zero(iso_year_of(days));
    case SKUA_YEAR_WEEK: return iso_year_of(days) * 100 + iso_week_of(days);
    case SKUA_JULIAN: return (int64_t)days + SKUA_JULIAN_DAY_OF_1970;
    default: return date.day;
    }
}

int64_t skua_first_day_of(skua_time_unit unit, int32_t days) {
    skua_civil_date date = skua_civil_from_days(days);
    switch (unit) {
    case SKUA_MILLENNIUM: return skua_days_from_civil(date.year - skua_floor_modulo(date.year - 1, 1000), 1, 1);
    case SKUA_CENTURY: return skua_days_from_civil(date.year - skua_floor_modulo(date.year - 1, 100), 1, 1);
    case SKUA_DECADE: return skua_days_from_civil(date.year - skua_floor_modulo(date.year, 10), 1, 1);
    case SKUA_YEAR: return skua_days_from_civil(date.year, 1, 1);
    case SKUA_QUARTER: return skua_days_from_civil(date.year, date.month - (date.month - 1) % 3, 1);
    case SKUA_MONTH: return (int64_t)days - date.day + 1;
    case SKUA_WEEK: return skua_monday_of(days);
    default: return days;
    }
}

void *skua_prepare_time_state(skua_arena *arena, const skua_expr *expr) {
    skua_time_state *state = SKUA_NEW(arena, skua_time_state);
    state->unit = skua_time_unit_find(expr->arg_count > 0 ? skua_known_text(expr->args[0]) : NULL);
    return state;
}

static skua_status clock_from_interval(skua_ctx *cx, const skua_interval *offset, skua_zone_clock *out) {
    if (offset->months != 0 || offset->days != 0 || offset->micros <= -SKUA_MICROS_PER_DAY ||
        offset->micros >= SKUA_MICROS_PER_DAY)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "an interval that is a time zone must be shorter than a day");
    *out = skua_zone_clock_for((skua_zone){.offset_s = (int32_t)(offset->micros / SKUA_MICROS_PER_SECOND)});
    return SKUA_OK;
}

skua_status skua_clock_from_argument(skua_ctx *cx, const skua_call *call, size_t arg, size_t row,
                                     skua_zone_clock **out) {
    skua_time_state *state = call->state;
    *out = &state->clock;
    if (skua_arg_type(call, arg).id == SKUA_INTERVAL)
        return clock_from_interval(cx, &SKUA_ARG(skua_interval, call, arg, row), &state->clock);
    const skua_string *name = &SKUA_ARG(skua_string, call, arg, row);
    if (state->has_clock && name->length == state->zone_length &&
        memcmp(state->zone.text, skua_string_data(name), name->length) == 0)
        return SKUA_OK;
    skua_zone zone;
    SKUA_TRY(skua_zone_find(cx, skua_string_data(name), name->length, &zone));
    memcpy(state->zone.text, skua_string_data(name), name->length); /* a longer name is never found */
    state->zone_length = name->length;
    state->clock = skua_zone_clock_for(zone);
    state->has_clock = true;
    return SKUA_OK;
}

skua_status skua_check_zone_argument(skua_ctx *cx, const skua_signature *signature, size_t arg) {
    bool is_text = arg < signature->arg_count && signature->arg_types[arg].id == SKUA_VARCHAR;
    const skua_string *name = is_text ? skua_known_text(signature->args[arg]) : NULL;
    skua_zone zone;
    return name ? skua_zone_find(cx, skua_string_data(name), name->length, &zone) : SKUA_OK;
}

bool skua_known_zone(skua_ctx *cx, const skua_expr *call, size_t arg, skua_type type, skua_zone *out) {
    *out = skua_clock_of(cx, type).zone;
    if (arg >= call->arg_count)
        return true;
    const skua_value *given = skua_known_value(call->args[arg]);
    if (given && given->type.id != SKUA_INTERVAL)
        return skua_zone_find(cx, skua_string_data(&given->as.string), given->as.string.length, out) == SKUA_OK;
    skua_zone_clock clock;
    if (!given || clock_from_interval(cx, &given->as.interval, &clock) != SKUA_OK)
        return false;
    *out = clock.zone;
    return true;
}

void skua_want_local_time(const skua_ctx *cx, skua_type *type) {
    *type = skua_type_without_nanos(*type);
    if (type->id == SKUA_UNKNOWN || (type->id == SKUA_TIMESTAMPTZ && !skua_zone_is_utc(cx->query->zone)))
        *type = skua_type_of(SKUA_TIMESTAMP);
}

skua_status skua_check_unit_and_zone(skua_ctx *cx, const skua_signature *signature) {
    SKUA_TRY(skua_check_length_unit(cx, signature));
    return skua_check_zone_argument(cx, signature, 2);
}
