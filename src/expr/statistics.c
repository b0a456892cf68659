#include "expr/statistics.h"

#include "expr/statistics/judge.h"

void skua_stats_judge(skua_arena *scratch, const skua_expr *condition, const skua_stats *stats, skua_match *verdicts) {
    if (stats->unit_count == 0)
        return;
    skua_judge j = {scratch, stats, stats->unit_count};
    skua_arena_mark mark = skua_arena_save(scratch);
    uint8_t *outcomes = SKUA_TAKE_ARRAY(scratch, uint8_t, j.count);
    skua_judge_outcomes(&j, condition, outcomes);
    for (uint32_t unit = 0; unit < j.count; unit++)
        verdicts[unit] = skua_count_at(stats->row_counts, unit) == 0 ? SKUA_MATCH_NONE : skua_match_of(outcomes[unit]);
    skua_arena_rewind(scratch, mark);
}

const skua_expr *skua_stats_joint_condition(skua_arena *arena, skua_exprs filters) {
    skua_exprs terms = {0};
    SKUA_EACH(filter, filters)
        if (skua_uses_float_column(*filter, NULL))
            SKUA_PUSH(arena, &terms, *filter);
    return terms.count > 1 ? skua_expr_junction(arena, SKUA_EXPR_AND, terms) : NULL;
}

static skua_vector known_bounds(const skua_judge *j, const skua_operand *value, uint8_t side) {
    uint64_t *is_known = SKUA_NEW_ARRAY(j->scratch, uint64_t, skua_bit_words(j->count));
    for (uint32_t unit = 0; unit < j->count; unit++)
        if ((value->facts[unit] & (side | SKUA_MAY_FAIL)) == side)
            skua_bit_set(is_known, unit);
    return skua_vector_flat(value->physical, side == SKUA_HAS_MIN ? value->min : value->max, is_known);
}

static const int64_t *known_counts(const skua_judge *j, const skua_operand *value, uint8_t fact) {
    int64_t *counts = SKUA_TAKE_ARRAY(j->scratch, int64_t, j->count);
    for (uint32_t unit = 0; unit < j->count; unit++) {
        int held = value->facts[unit] & (SKUA_MAY_HOLD_VALUE | SKUA_MAY_HOLD_NULL | SKUA_MAY_HOLD_NAN);
        counts[unit] = SKUA_COUNT_UNKNOWN;
        if (!(value->facts[unit] & SKUA_MAY_FAIL) && (held == fact || !(held & fact)))
            counts[unit] = held == fact ? skua_count_at(j->stats->row_counts, unit) : 0;
    }
    return counts;
}

skua_column_stats skua_stats_describe(skua_arena *arena, const skua_expr *expr, const skua_stats *stats) {
    for (uint32_t i = 0; expr->kind == SKUA_EXPR_COLUMN && i < stats->column_count; i++)
        if (stats->columns[i].column == expr->column)
            return stats->columns[i];
    skua_judge j = {arena, stats, stats->unit_count};
    skua_operand value = skua_describe(&j, expr);
    return (skua_column_stats){.min = known_bounds(&j, &value, SKUA_HAS_MIN),
                               .max = known_bounds(&j, &value, SKUA_HAS_MAX),
                               .null_counts = known_counts(&j, &value, SKUA_MAY_HOLD_NULL),
                               .nan_counts = known_counts(&j, &value, SKUA_MAY_HOLD_NAN)};
}

skua_unit_column skua_stats_of_unit(const skua_column_stats *column, skua_type type, uint32_t unit) {
    int facts = skua_bound_facts(column, skua_type_physical(type), unit);
    return (skua_unit_column){
        .min = facts & SKUA_HAS_MIN ? skua_vector_get(&column->min, type, unit) : skua_value_null(type),
        .max = facts & SKUA_HAS_MAX ? skua_vector_get(&column->max, type, unit) : skua_value_null(type),
        .is_exact = facts == (SKUA_HAS_MIN | SKUA_HAS_MAX) && column->exact && column->exact[unit],
        .null_count = skua_count_at(column->null_counts, unit),
        .nan_count = skua_type_is_float(type) ? skua_count_at(column->nan_counts, unit) : 0};
}
