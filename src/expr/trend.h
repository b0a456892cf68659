/* expr/trend.h: how a function's result follows its arguments, so that its values at a few points bound all others.
 *
 * An argument's values fall into *stretches*. Within one, and with the other arguments fixed, the function only rises
 * or only falls. It gives no NULL and, for finite arguments, no NaN. A NaN gives NaN, or an error if the result is no
 * float. It fails only towards the ends: not between two values that it takes, nor nearer to zero than one that it
 * takes if it takes zero. */
#pragma once

#include "expr/function.h"
#include "vector/calendar.h"

typedef struct skua_trend skua_trend;

/* The last value of the stretch that `value` lies in. */
typedef int64_t skua_stretch_end_fn(const skua_trend *trend, int64_t value);

typedef enum __attribute__((packed)) {
    SKUA_MONOTONIC,
    SKUA_TURNS_AT_ZERO, /* there is a stretch on either side of it */
    SKUA_DIVIDES,       /* the second argument must keep away from zero */
    SKUA_KEEPS_PREFIX,  /* of `length` characters; of binary, bytes */
    SKUA_PICKS_LEAST,   /* of its arguments that are not NULL */
    SKUA_PICKS_GREATEST
} skua_trend_shape;

struct skua_trend {
    uint32_t free_args; /* a bit for each argument that need not be a constant; 0 if there is no trend */
    skua_trend_shape shape;
    bool rises;        /* so a bound holds even if the function fails at the other */
    bool fails_inside; /* it may also fail between values that it takes */

    /* For one free argument that is held as an integer. */
    skua_stretch_end_fn *stretch_end; /* NULL: there is one stretch */
    int64_t disorder; /* not 0: values this far apart, in any stretches, give results in the order of the function */
    bool is_cyclic;   /* it keeps coming back to the same results */
    bool has_domain;  /* nothing is known of values outside these: */
    int64_t first;
    int64_t last;

    /* For `stretch_end`, and SKUA_KEEPS_PREFIX. */
    skua_type type;
    skua_zone zone;
    int64_t length;
    skua_interval step;
};

#define SKUA_FREE_ARG(position) (UINT32_C(1) << (position))
#define SKUA_ALL_ARGS_FREE UINT32_MAX

/* Of a cast or a call, with the arguments that it has. False if there is none. */
bool skua_trend_of(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out);

/* What hooks are made of. The first is a hook itself, for a function that is monotonic in its first argument. */
void skua_trend_follows_first(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out);
/* For a function of the local time of an instant, or of the instant of a local time or date; `type` says which. */
void skua_trend_cross_zone(skua_trend *trend, skua_zone zone, skua_type type);
/* For a timestamp that is moved by `sign` times the interval. */
void skua_trend_shift(skua_trend *trend, skua_zone zone, skua_type type, const skua_interval *step, int sign);
/* For a function that starts anew every `length_us`, counted from 1970. */
void skua_trend_repeat(skua_trend *trend, skua_type type, int64_t length_us);
/* For text that starts with a year of four digits. */
void skua_trend_within_plain_years(skua_trend *trend, skua_type type);

/* In a DATE, a TIME or any timestamp: the day that a value lies in, and the last value of a day. */
int32_t skua_day_of_time(skua_type type, int64_t value);
int64_t skua_last_time_of_day(skua_type type, int64_t day);
