/* expr/functions/time/units.h: the units and fields of time by name, and the calendar's answers about them. */
#pragma once

#include "expr/cast.h"
#include "expr/functions/support.h"
#include "expr/functions/temporal_arithmetic.h"
#include "expr/trend.h"
#include "vector/calendar.h"

/* Those up to SKUA_MICROSECOND are lengths of time, longest first. The rest are only fields. */
typedef enum {
    SKUA_MILLENNIUM,
    SKUA_CENTURY,
    SKUA_DECADE,
    SKUA_YEAR,
    SKUA_QUARTER,
    SKUA_MONTH,
    SKUA_WEEK,
    SKUA_DAY,
    SKUA_HOUR,
    SKUA_MINUTE,
    SKUA_SECOND,
    SKUA_MILLISECOND,
    SKUA_MICROSECOND,
    SKUA_EPOCH,
    SKUA_DAY_OF_WEEK,
    SKUA_ISO_DAY_OF_WEEK,
    SKUA_DAY_OF_YEAR,
    SKUA_ISO_YEAR,
    SKUA_YEAR_WEEK,
    SKUA_JULIAN,
    SKUA_ZONE_OFFSET,
    SKUA_ZONE_HOUR,
    SKUA_ZONE_MINUTE,
    SKUA_NO_UNIT
} skua_time_unit;

enum { SKUA_JULIAN_DAY_OF_1970 = 2440588 };

extern const char *const skua_month_names[12];
extern const char *const skua_weekday_names[7]; /* from Sunday */

/* `text` may be NULL. */
skua_time_unit skua_time_unit_find(const skua_string *text);
SKUA_MUST skua_status skua_fail_time_unit(skua_ctx *cx, const skua_string *text, skua_type type);
/* For `check`: a constant first argument must be a length of time. */
SKUA_MUST skua_status skua_check_length_unit(skua_ctx *cx, const skua_signature *signature);
/* The same, and a constant third argument must be a zone. */
SKUA_MUST skua_status skua_check_unit_and_zone(skua_ctx *cx, const skua_signature *signature);

/* Of a unit up to SKUA_MICROSECOND. */
skua_interval skua_time_unit_length(skua_time_unit unit);
/* Any field that a date alone decides. */
int64_t skua_calendar_field(skua_time_unit unit, int32_t days);
/* For a unit up to SKUA_DAY. The result may lie outside a DATE. */
int64_t skua_first_day_of(skua_time_unit unit, int32_t days);

SKUA_INLINE int64_t skua_monday_of(int64_t days) {
    return days - (skua_day_of_week(days) + 6) % 7;
}

/* What one thread remembers for a call whose arguments name a unit or a zone. */
typedef struct skua_time_state {
    skua_time_unit unit; /* of a constant first argument, or SKUA_NO_UNIT */
    bool has_clock;
    skua_zone_clock clock;
    uint32_t zone_length;
    skua_zone_name zone; /* whose clock it is, if an argument names it */
} skua_time_state;

void *skua_prepare_time_state(skua_arena *arena, const skua_expr *expr);

SKUA_INLINE skua_time_unit skua_time_unit_at(const skua_call *call, size_t row) {
    skua_time_unit prepared = ((const skua_time_state *)call->state)->unit;
    return prepared != SKUA_NO_UNIT ? prepared : skua_time_unit_find(&SKUA_ARG(skua_string, call, 0, row));
}

/* `skua_clock_of` the argument's type, kept from row to row. */
SKUA_INLINE skua_zone_clock *skua_clock_for_type(const skua_ctx *cx, const skua_call *call, skua_type type) {
    skua_time_state *state = call->state;
    if (!state->has_clock)
        state->clock = skua_clock_of(cx, type);
    state->has_clock = true;
    return &state->clock;
}

/* The clock of the zone that a text or an interval argument gives. */
SKUA_MUST skua_status skua_clock_from_argument(skua_ctx *cx, const skua_call *call, size_t arg, size_t row,
                                               skua_zone_clock **out);
/* For `check`: if that argument is there and is constant text, it must name a zone. */
SKUA_MUST skua_status skua_check_zone_argument(skua_ctx *cx, const skua_signature *signature, size_t arg);

/* For a trend: the zone that the argument names if there is one, and else that of `type`. False unless it is a valid
 * constant. */
bool skua_known_zone(skua_ctx *cx, const skua_expr *call, size_t arg, skua_type type, skua_zone *out);

/* Makes a wanted type one in microseconds and, for an instant outside UTC, its local time. */
void skua_want_local_time(const skua_ctx *cx, skua_type *type);

SKUA_INLINE skua_status skua_check_fits(skua_ctx *cx, const skua_call *call, bool fits) {
    return fits ? SKUA_OK : skua_fail_out_of_range(cx, call->expr->type);
}

/* Seconds since 1970, as a DOUBLE, to an instant. */
SKUA_MUST skua_status skua_run_from_unixtime(skua_ctx *cx, const skua_call *call, skua_vector *out);
