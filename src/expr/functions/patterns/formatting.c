/* The functions that write and read times and numbers by a pattern. */
#include "expr/functions/patterns/number_pattern.h"
#include "expr/functions/patterns/time_pattern.h"
#include "expr/functions/time/units.h"

/* Holds the last pattern that was compiled, so that a constant one is compiled once. */
typedef struct pattern_state {
    skua_arena *arena;
    bool is_compiled;
    skua_string text;
    union {
        skua_time_pattern time;
        skua_number_pattern number;
    };
    char *room; /* for one result */
    bool has_clock;
    skua_zone_clock clock;
} pattern_state;

static void *prepare_pattern(skua_arena *arena, const skua_expr *expr) {
    pattern_state *state = SKUA_NEW(arena, pattern_state);
    state->arena = skua_arena_child(arena);
    return state;
}

/* False if the state holds this pattern already. Otherwise it is emptied. */
static bool must_compile(pattern_state *state, const skua_string *text) {
    if (state->is_compiled && skua_string_equal(&state->text, text))
        return false;
    skua_arena_reset(state->arena);
    state->is_compiled = false;
    return true;
}

static void remember(pattern_state *state, const skua_string *text, size_t room_size) {
    state->text = skua_string_view(skua_arena_copy(state->arena, skua_string_data(text), text->length), text->length);
    state->room = skua_arena_take(state->arena, room_size + 1);
    state->is_compiled = true;
}

static skua_status use_time_pattern(skua_ctx *cx, const skua_call *call, skua_pattern_dialect dialect,
                                    const skua_string *text) {
    pattern_state *state = call->state;
    if (!must_compile(state, text))
        return SKUA_OK;
    SKUA_TRY(skua_time_pattern_compile(cx, state->arena, dialect, text, &state->time));
    if (skua_arg_type(call, 0).id == SKUA_INTERVAL)
        SKUA_TRY(skua_time_pattern_check_for_intervals(cx, &state->time));
    remember(state, text, (size_t)state->time.steps.count * SKUA_MAX_STEP_BYTES);
    return SKUA_OK;
}

static skua_status use_number_pattern(skua_ctx *cx, pattern_state *state, const skua_string *text) {
    if (!must_compile(state, text))
        return SKUA_OK;
    SKUA_TRY(skua_number_pattern_compile(cx, state->arena, text, &state->number));
    remember(state, text, skua_number_pattern_room(&state->number));
    return SKUA_OK;
}

static skua_zone_clock *clock_of(const skua_ctx *cx, pattern_state *state, skua_type type) {
    if (!state->has_clock)
        state->clock = skua_clock_of(cx, type);
    state->has_clock = true;
    return &state->clock;
}

/* Runs `function` on each row without a NULL argument. If it `forgives`, bad text gives NULL. Otherwise an empty
 * pattern does, as in PostgreSQL. */
SKUA_INLINE skua_status each_row_or_null(skua_ctx *cx, const skua_call *call, skua_row_fn *function, bool forgives,
                                         skua_vector *out) {
    size_t width = skua_physical_width(skua_type_physical(call->expr->type));
    char *results = memset(skua_call_result(call, skua_type_physical(call->expr->type), out), 0, call->count * width);
    uint64_t *validity = NULL;
    for (size_t row = 0; row < call->count; row++) {
        if (call->validity && !skua_bit_get(call->validity, row))
            continue;
        bool is_null = !forgives && SKUA_ARG(skua_string, call, 1, row).length == 0;
        if (!is_null && function(cx, call, row, results + row * width) != SKUA_OK) {
            skua_error_code code = cx->error.code;
            if (!forgives ||
                (code != SKUA_INVALID_DATETIME && code != SKUA_DATETIME_OVERFLOW && code != SKUA_INVALID_ARGUMENT))
                return SKUA_FAILED;
            is_null = true;
        }
        if (is_null) {
            out->validity = validity = validity ? validity : skua_validity_new(call->scratch, call->count);
            skua_bit_clear(validity, row);
        }
    }
    return SKUA_OK;
}

/* Writing */

static skua_status keep_result(skua_ctx *cx, const skua_call *call, size_t length, skua_string *out) {
    char *kept = ((const pattern_state *)call->state)->room, *written = kept;
    if (length > SKUA_STRING_INLINE) {
        SKUA_TRY(skua_string_room(cx, call, length, &kept));
        memcpy(kept, written, length);
    }
    *out = skua_string_view(kept, length);
    return SKUA_OK;
}

SKUA_INLINE skua_status write_time(skua_ctx *cx, const skua_call *call, size_t row, skua_pattern_dialect dialect,
                                   void *result) {
    pattern_state *state = call->state;
    size_t time_at = skua_arg_type(call, 0).id == SKUA_VARCHAR;
    SKUA_TRY(use_time_pattern(cx, call, dialect, &SKUA_ARG(skua_string, call, 1 - time_at, row)));
    skua_value time = skua_vector_get(&call->args[time_at], skua_arg_type(call, time_at), row);
    return keep_result(
        cx, call, skua_time_pattern_write(&state->time, &time, clock_of(cx, state, time.type), state->room), result);
}

static skua_status time_to_char_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return write_time(cx, call, row, SKUA_POSTGRES_PATTERN, result);
}

static skua_status strftime_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return write_time(cx, call, row, SKUA_C_PATTERN, result);
}

static skua_status date_format_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return write_time(cx, call, row, SKUA_MYSQL_PATTERN, result);
}

static skua_status format_datetime_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return write_time(cx, call, row, SKUA_JODA_PATTERN, result);
}

static skua_status number_to_char_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    pattern_state *state = call->state;
    SKUA_TRY(use_number_pattern(cx, state, &SKUA_ARG(skua_string, call, 1, row)));
    skua_value number = skua_vector_get(&call->args[0], skua_arg_type(call, 0), row);
    return keep_result(cx, call, skua_number_pattern_write(&state->number, &number, state->room), result);
}

SKUA_ROW_FUNCTION(strftime)
SKUA_ROW_FUNCTION(date_format)
SKUA_ROW_FUNCTION(format_datetime)

static skua_status run_to_char(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return skua_type_is_numeric(skua_arg_type(call, 0)) ? skua_call_each_row(cx, call, number_to_char_row, out)
                                                        : each_row_or_null(cx, call, time_to_char_row, false, out);
}

static bool accepts_pattern(skua_signature *signature, size_t arg) {
    skua_type_id given = signature->arg_types[arg].id;
    signature->arg_types[arg] = signature->result = skua_type_of(SKUA_VARCHAR);
    signature->can_fail = true;
    return given == SKUA_VARCHAR || given == SKUA_UNKNOWN;
}

static bool resolve_to_char(skua_ctx *cx, skua_signature *signature) {
    if (signature->arg_count != 2)
        return false;
    skua_type *source = &signature->arg_types[0];
    if (source->id == SKUA_TIME)
        *source = skua_type_of(SKUA_INTERVAL);
    if (source->id == SKUA_DATE || (source->id == SKUA_UNKNOWN && !skua_known_value(signature->args[0])))
        *source = skua_type_of(SKUA_TIMESTAMPTZ);
    return accepts_pattern(signature, 1) && source->id >= SKUA_SMALLINT && source->id <= SKUA_INTERVAL;
}

static bool accepts_time_and_pattern(skua_signature *signature, size_t time_at) {
    skua_type *source = &signature->arg_types[time_at];
    if (source->id == SKUA_DATE || source->id == SKUA_UNKNOWN)
        *source = skua_type_of(SKUA_TIMESTAMP);
    return accepts_pattern(signature, 1 - time_at) && skua_type_has_date(*source);
}

static bool resolve_strftime(skua_ctx *cx, skua_signature *signature) {
    return signature->arg_count == 2 &&
           accepts_time_and_pattern(signature, skua_type_has_date(signature->arg_types[1]));
}

static bool resolve_date_format(skua_ctx *cx, skua_signature *signature) {
    return signature->arg_count == 2 && accepts_time_and_pattern(signature, 0);
}

/* Whether it has the year and then ever smaller parts, each of a fixed width, and only fixed text besides. */
static bool keeps_order(const skua_time_pattern *pattern) {
    static const skua_time_step parts[] = {{.part = SKUA_PART_YEAR, .width = 4},
                                           {.part = SKUA_PART_MONTH, .width = 2},
                                           {.part = SKUA_PART_DAY, .width = 2},
                                           {.part = SKUA_PART_HOUR, .width = 2},
                                           {.part = SKUA_PART_MINUTE, .width = 2},
                                           {.part = SKUA_PART_SECOND, .width = 2},
                                           {.part = SKUA_PART_FRACTION}};
    size_t count = 0;
    SKUA_EACH(step, pattern->steps) {
        if (step->part >= SKUA_PART_SEPARATOR)
            continue;
        if (count == SKUA_COUNT_OF(parts) || step->part != parts[count].part || step->is_unpadded || step->ordinal ||
            (parts[count].width && step->width != parts[count].width))
            return false;
        count++;
    }
    return count > 0;
}

static void find_trend_of_writing(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_pattern_dialect dialect,
                                  skua_trend *out) {
    size_t time_at = expr->args[0]->type.id == SKUA_VARCHAR;
    skua_type type = expr->args[time_at]->type;
    const skua_string *text = skua_known_text(expr->args[1 - time_at]);
    skua_time_pattern pattern;
    if (!text || !skua_type_has_date(type) ||
        skua_time_pattern_compile(cx, arena, dialect, text, &pattern) != SKUA_OK || !keeps_order(&pattern))
        return;
    out->free_args = SKUA_FREE_ARG(time_at);
    skua_trend_cross_zone(out, skua_clock_of(cx, type).zone, type);
    skua_trend_within_plain_years(out, type);
}

#define WRITING_TREND(name, dialect) \
    static void trend_of_##name(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) { \
        find_trend_of_writing(cx, arena, expr, dialect, out); \
    }
WRITING_TREND(to_char, SKUA_POSTGRES_PATTERN)
WRITING_TREND(strftime, SKUA_C_PATTERN)
WRITING_TREND(date_format, SKUA_MYSQL_PATTERN)
WRITING_TREND(format_datetime, SKUA_JODA_PATTERN)

/* Reading */

SKUA_INLINE skua_status read_time(skua_ctx *cx, const skua_call *call, size_t row, skua_pattern_dialect dialect,
                                  void *result) {
    pattern_state *state = call->state;
    skua_read_time time;
    SKUA_TRY(use_time_pattern(cx, call, dialect, &SKUA_ARG(skua_string, call, 1, row)));
    SKUA_TRY(skua_time_pattern_read(cx, &state->time, &SKUA_ARG(skua_string, call, 0, row), &time));
    if (call->expr->type.id == SKUA_DATE) {
        *(int32_t *)result = (int32_t)time.days;
        return skua_check_fits(cx, call, time.days == (int32_t)time.days);
    }
    skua_zone_clock given = skua_zone_clock_for(time.zone);
    int64_t local;
    return skua_check_fits(
        cx, call,
        skua_timestamp_from_parts(time.days, time.micros, &local) &&
            skua_instant_from_local(time.has_zone ? &given : clock_of(cx, state, call->expr->type), local, result));
}

static skua_status to_time_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return read_time(cx, call, row, SKUA_POSTGRES_PATTERN, result);
}

static skua_status strptime_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return read_time(cx, call, row, SKUA_C_PATTERN, result);
}

static skua_status date_parse_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return read_time(cx, call, row, SKUA_MYSQL_PATTERN, result);
}

static skua_status parse_datetime_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return read_time(cx, call, row, SKUA_JODA_PATTERN, result);
}

static skua_status to_number_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    pattern_state *state = call->state;
    SKUA_TRY(use_number_pattern(cx, state, &SKUA_ARG(skua_string, call, 1, row)));
    return skua_number_pattern_read(cx, &state->number, &SKUA_ARG(skua_string, call, 0, row), call->expr->type, result);
}

SKUA_ROW_FUNCTION(to_time)
SKUA_ROW_FUNCTION(strptime)
SKUA_ROW_FUNCTION(date_parse)
SKUA_ROW_FUNCTION(parse_datetime)

static skua_status run_try_strptime(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return each_row_or_null(cx, call, strptime_row, true, out);
}

static skua_status run_to_number(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return each_row_or_null(cx, call, to_number_row, false, out);
}

static skua_status run_to_timestamp(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return call->expr->arg_count == 1 ? skua_run_from_unixtime(cx, call, out) : run_to_time(cx, call, out);
}

static void trend_of_to_timestamp(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    out->free_args = expr->arg_count == 1 ? SKUA_FREE_ARG(0) : 0;
}

static bool accepts_text_and_pattern(skua_signature *signature, skua_type_id result) {
    signature->can_fail = true;
    return SKUA_ACCEPTS(signature, result, SKUA_VARCHAR, SKUA_VARCHAR);
}

static bool resolve_to_date(skua_ctx *cx, skua_signature *signature) {
    return accepts_text_and_pattern(signature, SKUA_DATE);
}

static bool resolve_to_timestamp(skua_ctx *cx, skua_signature *signature) {
    return accepts_text_and_pattern(signature, SKUA_TIMESTAMPTZ) ||
           SKUA_ACCEPTS(signature, SKUA_TIMESTAMPTZ, SKUA_DOUBLE);
}

static bool resolve_date_parse(skua_ctx *cx, skua_signature *signature) {
    return accepts_text_and_pattern(signature, SKUA_TIMESTAMP);
}

static bool resolve_parse_datetime(skua_ctx *cx, skua_signature *signature) {
    return accepts_text_and_pattern(signature, SKUA_TIMESTAMPTZ);
}

static bool resolve_strptime(skua_ctx *cx, skua_signature *signature) {
    const skua_string *text = signature->arg_count == 2 ? skua_known_text(signature->args[1]) : NULL;
    skua_time_pattern pattern;
    bool has_zone = text &&
                    skua_time_pattern_compile(cx, signature->arena, SKUA_C_PATTERN, text, &pattern) == SKUA_OK &&
                    pattern.has_zone;
    return accepts_text_and_pattern(signature, has_zone ? SKUA_TIMESTAMPTZ : SKUA_TIMESTAMP);
}

static bool resolve_to_number(skua_ctx *cx, skua_signature *signature) {
    enum { PLACES_OF_ANY_PATTERN = 9 };
    if (!accepts_text_and_pattern(signature, SKUA_DECIMAL))
        return false;
    const skua_string *text = skua_known_text(signature->args[1]);
    skua_number_pattern pattern;
    bool is_known = text && skua_number_pattern_compile(cx, signature->arena, text, &pattern) == SKUA_OK;
    int places = is_known ? pattern.places + pattern.shift : PLACES_OF_ANY_PATTERN;
    signature->result = skua_decimal_type(SKUA_DECIMAL_MAX_DIGITS, SKUA_MIN(places, SKUA_DECIMAL_MAX_DIGITS));
    return true;
}

const skua_function skua_formatting_functions[] = {
    {"to_char", "to_char(value, pattern)",
     "A date, time, interval or number as text, by a pattern of PostgreSQL's such as 'YYYY-MM-DD' or '9,999.00'.",
     .resolve = resolve_to_char, .prepare = prepare_pattern, .run = run_to_char, .trend = trend_of_to_char},
    {"to_date", "to_date(text, pattern)", "A DATE from text, by a pattern of PostgreSQL's.", .resolve = resolve_to_date,
     .prepare = prepare_pattern, .run = run_to_time},
    {"to_timestamp", "to_timestamp(text, pattern), to_timestamp(seconds)",
     "A TIMESTAMPTZ from text, by a pattern of PostgreSQL's; or from seconds since 1970.",
     .resolve = resolve_to_timestamp, .prepare = prepare_pattern, .run = run_to_timestamp,
     .trend = trend_of_to_timestamp},
    {"to_number", "to_number(text, pattern)",
     "A DECIMAL from text, with the places of the pattern; with 9 if that is not a constant.",
     .resolve = resolve_to_number, .prepare = prepare_pattern, .run = run_to_number},
    {"strftime", "strftime(time, pattern)",
     "A date or timestamp as text, by a pattern of DuckDB's such as '%Y-%m-%d %H:%M'.", .resolve = resolve_strftime,
     .prepare = prepare_pattern, .run = run_strftime, .trend = trend_of_strftime},
    {"strptime", "strptime(text, pattern)",
     "A TIMESTAMP from text, by a pattern of DuckDB's; a TIMESTAMPTZ if that is a constant with %z or %Z.",
     .resolve = resolve_strptime, .prepare = prepare_pattern, .run = run_strptime},
    {"try_strptime", "try_strptime(text, pattern)", "The same, but NULL for text that does not fit the pattern.",
     .resolve = resolve_strptime, .prepare = prepare_pattern, .run = run_try_strptime},
    {"date_format", "date_format(time, pattern)",
     "A date or timestamp as text, by a pattern of Trino's and MySQL's such as '%Y-%m-%d %H:%i'.",
     .resolve = resolve_date_format, .prepare = prepare_pattern, .run = run_date_format, .trend = trend_of_date_format},
    {"date_parse", "date_parse(text, pattern)", "A TIMESTAMP from text, by a pattern of Trino's and MySQL's.",
     .resolve = resolve_date_parse, .prepare = prepare_pattern, .run = run_date_parse},
    {"format_datetime", "format_datetime(time, pattern)",
     "A date or timestamp as text, by a pattern of Joda's such as 'yyyy-MM-dd HH:mm'.", .resolve = resolve_date_format,
     .prepare = prepare_pattern, .run = run_format_datetime, .trend = trend_of_format_datetime},
    {"parse_datetime", "parse_datetime(text, pattern)", "A TIMESTAMPTZ from text, by a pattern of Joda's.",
     .resolve = resolve_parse_datetime, .prepare = prepare_pattern, .run = run_parse_datetime},
    {"to_iso8601", "to_iso8601(time)", "A date or a timestamp as ISO 8601 text, with the digits that it needs.",
     .definition = "(moment) AS CASE WHEN year(moment) IS NOT NULL THEN to_json(moment) #>> '{}' END"},
    {0},
};
