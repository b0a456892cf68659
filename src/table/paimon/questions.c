#include "table/paimon/questions.h"

/* Above every number of 38 digits. */
static const skua_i128 NO_END = (skua_i128)(~(skua_u128)0 >> 1) - 1;

static skua_paimon_key text_key(const skua_value *end, int side) {
    if (end->is_null)
        return (skua_paimon_key){side};
    return (skua_paimon_key){.text = {(const uint8_t *)skua_string_data(&end->as.string), end->as.string.length}};
}

static skua_i128 number_of(const skua_value *value) {
    if (skua_type_is_float(value->type))
        return skua_paimon_number_of_double(value->type.id == SKUA_REAL ? (double)value->as.f32 : value->as.f64);
    return value->type.id == SKUA_BOOLEAN ? value->as.boolean : skua_value_as_integer(value);
}

/* How many steps of the column make one of the key. */
static int64_t steps_in_key(skua_type type, skua_paimon_type written) {
    if (written.kind == SKUA_PAIMON_DATE)
        return skua_type_step_ns(skua_type_of(SKUA_DATE)) / skua_type_step_ns(type);
    if (written.kind != SKUA_PAIMON_TIME && !skua_paimon_is_timestamp(written))
        return 1;
    bool has_micros = written.kind != SKUA_PAIMON_TIME && written.precision > SKUA_PAIMON_MILLI_DIGITS;
    return (has_micros ? SKUA_NANOS_PER_MICRO : SKUA_NANOS_PER_MILLI) / skua_type_step_ns(type);
}

skua_paimon_question skua_paimon_question_of(skua_arena *arena, const skua_range_test *leaf, skua_paimon_type written,
                                             bool *is_exact) {
    skua_paimon_question question = {.passes_null = leaf->passes_null};
    int64_t steps = steps_in_key(leaf->type, written);
    /* The keys of finer timestamps are rounded down to microseconds. */
    *is_exact = !skua_type_has_nanos(skua_paimon_sql_type(written));
    SKUA_EACH(range, leaf->ranges) {
        skua_paimon_span span = {{-NO_END}, {NO_END}, true, true};
        if (skua_paimon_number_size(written) == 0) {
            SKUA_PUSH(
                arena, &question.spans,
                {text_key(&range->low, -1), text_key(&range->high, 1), range->includes_low, range->includes_high});
            continue;
        }
        if (!range->low.is_null)
            span.low.number =
                skua_paimon_floor(number_of(&range->low) + !range->includes_low + (*is_exact ? steps - 1 : 0), steps);
        if (!range->high.is_null)
            span.high.number = skua_paimon_floor(number_of(&range->high) - !range->includes_high, steps);
        if (span.low.number <= span.high.number)
            SKUA_PUSH(arena, &question.spans, span);
    }
    return question;
}
