/* Describes columns and constants, and the expressions that give one of their arguments or a part of it. */
#include "base/text.h"
#include "expr/function.h"
#include "expr/statistics/judge.h"

/* Each node takes memory and time for every unit. */
enum { MOST_NODES = 256 };

skua_operand_draft skua_operand_begin(const skua_judge *j, skua_type type) {
    skua_physical physical = skua_type_physical(type);
    size_t size = j->count * skua_physical_width(physical);
    skua_operand_draft draft = {.min = skua_arena_zeroed(j->scratch, size),
                                .max = skua_arena_zeroed(j->scratch, size),
                                .facts = SKUA_NEW_ARRAY(j->scratch, uint8_t, j->count)};
    draft.operand = (skua_operand){type, physical, draft.min, draft.max, draft.facts};
    return draft;
}

void skua_operand_include(skua_operand_draft *draft, size_t unit, const void *min, const void *max) {
    skua_physical physical = draft->operand.physical;
    size_t offset = unit * skua_physical_width(physical);
    int facts = draft->facts[unit];
    bool is_first = !(facts & SKUA_MAY_HOLD_VALUE);
    facts |= is_first ? SKUA_MAY_HOLD_VALUE | SKUA_HAS_BOUNDS : 0;
    if (min && (is_first || skua_less(physical, min, 0, draft->min, unit)))
        skua_physical_copy(physical, draft->min + offset, min);
    if (max && (is_first || skua_less(physical, draft->max, unit, max, 0)))
        skua_physical_copy(physical, draft->max + offset, max);
    draft->facts[unit] = (uint8_t)(facts & ~(min ? 0 : SKUA_HAS_MIN) & ~(max ? 0 : SKUA_HAS_MAX));
}

/* `kinds` says which of NULL, NaN and failure come along with the values. */
static void include_operand(skua_operand_draft *draft, size_t unit, const skua_operand *from, int kinds) {
    draft->facts[unit] |= (uint8_t)(from->facts[unit] & kinds);
    if (from->facts[unit] & SKUA_MAY_HOLD_VALUE)
        skua_operand_include(draft, unit, skua_operand_bound(from, unit, SKUA_HAS_MIN),
                             skua_operand_bound(from, unit, SKUA_HAS_MAX));
}

skua_operand skua_describe_unknown(const skua_judge *j, const skua_expr *expr) {
    int facts = SKUA_MAY_HOLD_VALUE | SKUA_MAY_HOLD_NULL | (skua_type_is_float(expr->type) ? SKUA_MAY_HOLD_NAN : 0) |
                (expr->can_fail ? SKUA_MAY_FAIL : 0);
    return (skua_operand){expr->type, skua_type_physical(expr->type),
                          .facts = memset(skua_arena_take(j->scratch, j->count), facts, j->count)};
}

/* ---- Leaves ---- */

static bool has_bound(const skua_vector *bound, skua_physical physical, size_t unit) {
    return bound->values && bound->physical == physical && !skua_vector_is_null(bound, unit);
}

int skua_bound_facts(const skua_column_stats *column, skua_physical physical, size_t unit) {
    bool has_min = has_bound(&column->min, physical, unit);
    bool has_max = has_bound(&column->max, physical, unit);
    if ((has_min && skua_is_nan_at(physical, column->min.values, unit)) ||
        (has_max && skua_is_nan_at(physical, column->max.values, unit)) ||
        (has_min && has_max && skua_less(physical, column->max.values, unit, column->min.values, unit)))
        return 0;
    return (has_min ? SKUA_HAS_MIN : 0) | (has_max ? SKUA_HAS_MAX : 0);
}

static int count_facts(int64_t rows, int64_t nulls, int64_t nans) {
    int facts = (nulls ? SKUA_MAY_HOLD_NULL : 0) | (nans ? SKUA_MAY_HOLD_NAN : 0);
    skua_i128 without_value = (skua_i128)SKUA_MAX(nulls, 0) + SKUA_MAX(nans, 0);
    if (rows < 0 || without_value != rows)
        return facts | SKUA_MAY_HOLD_VALUE;
    return (nulls > 0 ? SKUA_MAY_HOLD_NULL : 0) | (nans > 0 ? SKUA_MAY_HOLD_NAN : 0);
}

static skua_operand describe_column(const skua_judge *j, const skua_expr *expr) {
    const skua_column_stats *column = NULL;
    for (uint32_t i = 0; i < j->stats->column_count && !column; i++)
        if (j->stats->columns[i].column == expr->column)
            column = &j->stats->columns[i];
    if (!column)
        return skua_describe_unknown(j, expr);
    uint8_t *all_facts = SKUA_TAKE_ARRAY(j->scratch, uint8_t, j->count);
    skua_physical physical = skua_type_physical(expr->type);
    bool is_float = skua_type_is_float(expr->type);
    for (uint32_t unit = 0; unit < j->count; unit++) {
        int facts = count_facts(skua_count_at(j->stats->row_counts, unit), skua_count_at(column->null_counts, unit),
                                is_float ? skua_count_at(column->nan_counts, unit) : 0);
        if (column == j->parted)
            facts &= j->takes_nans ? SKUA_MAY_HOLD_NAN : ~SKUA_MAY_HOLD_NAN;
        all_facts[unit] = (uint8_t)(facts | skua_bound_facts(column, physical, unit));
    }
    return (skua_operand){expr->type, physical, column->min.values, column->max.values, all_facts};
}

static skua_operand describe_constant(const skua_judge *j, const skua_expr *expr) {
    skua_operand_draft draft = skua_operand_begin(j, expr->type);
    const skua_value *value = expr->value;
    if (value->is_null || skua_is_nan_at(draft.operand.physical, &value->as, 0))
        memset(draft.facts, value->is_null ? SKUA_MAY_HOLD_NULL : SKUA_MAY_HOLD_NAN, j->count);
    else
        for (uint32_t unit = 0; unit < j->count; unit++)
            skua_operand_include(&draft, unit, &value->as, &value->as);
    return draft.operand;
}

static skua_operand describe_condition(const skua_judge *j, const skua_expr *condition) {
    skua_operand_draft draft = skua_operand_begin(j, condition->type);
    skua_judge_outcomes(j, condition, draft.facts);
    for (uint32_t unit = 0; unit < j->count; unit++) {
        int outcomes = draft.facts[unit];
        skua_value min = skua_value_boolean(!(outcomes & SKUA_CAN_BE_FALSE));
        skua_value max = skua_value_boolean(outcomes & SKUA_CAN_BE_TRUE);
        draft.facts[unit] &= SKUA_CAN_BE_NULL | SKUA_CAN_FAIL;
        if (min.as.boolean <= max.as.boolean)
            skua_operand_include(&draft, unit, &min.as, &max.as);
    }
    return draft.operand;
}

/* ---- Choices ---- */

static skua_operand describe_coalesce(const skua_judge *j, const skua_expr *expr) {
    skua_operand_draft draft = skua_operand_begin(j, expr->type);
    memset(draft.facts, SKUA_MAY_HOLD_NULL, j->count);
    for (uint32_t index = 0; index < expr->arg_count; index++) {
        skua_operand next = skua_describe(j, expr->args[index]);
        for (uint32_t unit = 0; unit < j->count; unit++) {
            if (!(draft.facts[unit] & SKUA_MAY_HOLD_NULL))
                continue;
            draft.facts[unit] &= (uint8_t)~SKUA_MAY_HOLD_NULL;
            include_operand(&draft, unit, &next, SKUA_MAY_HOLD_NULL | SKUA_MAY_HOLD_NAN | SKUA_MAY_FAIL);
        }
    }
    return draft.operand;
}

static skua_operand describe_case(const skua_judge *j, const skua_expr *expr) {
    skua_operand_draft draft = skua_operand_begin(j, expr->type);
    bool *is_settled = SKUA_NEW_ARRAY(j->scratch, bool, j->count);
    uint8_t *outcomes = SKUA_TAKE_ARRAY(j->scratch, uint8_t, j->count);
    for (uint32_t index = 0; index < expr->arg_count; index += 2) {
        bool is_else = index + 1 == expr->arg_count;
        if (is_else)
            memset(outcomes, SKUA_CAN_BE_TRUE, j->count);
        else
            skua_judge_outcomes(j, expr->args[index], outcomes);
        skua_operand result = skua_describe(j, expr->args[is_else ? index : index + 1]);
        for (uint32_t unit = 0; unit < j->count; unit++) {
            if (is_settled[unit])
                continue;
            draft.facts[unit] |= outcomes[unit] & SKUA_CAN_FAIL;
            if (outcomes[unit] & SKUA_CAN_BE_TRUE)
                include_operand(&draft, unit, &result, SKUA_MAY_HOLD_NULL | SKUA_MAY_HOLD_NAN | SKUA_MAY_FAIL);
            is_settled[unit] = !(outcomes[unit] & (SKUA_CAN_BE_FALSE | SKUA_CAN_BE_NULL));
        }
    }
    return draft.operand;
}

/* Adds the values of `own` that can win: those that are no worse than a value which `other` is sure to have. */
static void include_winners(skua_operand_draft *draft, size_t unit, const skua_operand *own, const skua_operand *other,
                            bool is_greatest) {
    int facts = own->facts[unit], other_facts = other->facts[unit];
    draft->facts[unit] |= (uint8_t)(facts & SKUA_MAY_FAIL);
    if (is_greatest || (other_facts & (SKUA_MAY_HOLD_NULL | SKUA_MAY_HOLD_NAN)))
        draft->facts[unit] |= (uint8_t)(facts & SKUA_MAY_HOLD_NAN);
    if (!(facts & SKUA_MAY_HOLD_VALUE))
        return;
    const void *ends[] = {skua_operand_bound(own, unit, SKUA_HAS_MIN), skua_operand_bound(own, unit, SKUA_HAS_MAX)};
    bool is_unopposed = other_facts & (SKUA_MAY_HOLD_NULL | (is_greatest ? 0 : SKUA_MAY_HOLD_NAN));
    const void *limit = skua_operand_bound(other, unit, is_greatest ? SKUA_HAS_MIN : SKUA_HAS_MAX);
    if (limit && !is_unopposed && (other_facts & SKUA_MAY_HOLD_VALUE)) {
        const void **worst = &ends[!is_greatest], *best = ends[is_greatest];
        int sign = is_greatest ? 1 : -1;
        if (best && sign * skua_physical_compare(own->physical, best, limit) < 0)
            return;
        if (!*worst || sign * skua_physical_compare(own->physical, *worst, limit) < 0)
            *worst = limit;
    }
    skua_operand_include(draft, unit, ends[0], ends[1]);
}

skua_operand skua_describe_extreme(const skua_judge *j, const skua_expr *call, bool is_greatest) {
    skua_operand best = skua_describe(j, call->args[0]);
    for (uint32_t index = 1; index < call->arg_count; index++) {
        skua_operand next = skua_describe(j, call->args[index]);
        skua_operand_draft draft = skua_operand_begin(j, call->type);
        for (uint32_t unit = 0; unit < j->count; unit++) {
            draft.facts[unit] = best.facts[unit] & next.facts[unit] & SKUA_MAY_HOLD_NULL;
            include_winners(&draft, unit, &best, &next, is_greatest);
            include_winners(&draft, unit, &next, &best, is_greatest);
        }
        best = draft.operand;
    }
    return best;
}

/* ---- Prefixes ---- */

/* A bound of text may be cut inside a character, or end in a byte that UTF-8 never uses. If that comes too early for
 * the prefix, the whole of an upper bound holds; and so does a lower one that ends in 0xFF, which no text starts with.
 */
static skua_string cut_bound(const skua_string *bound, bool is_binary, int64_t length, bool is_upper) {
    const char *bytes = skua_string_data(bound);
    if (is_binary)
        return skua_string_view(bytes, (size_t)SKUA_MIN(length, (int64_t)bound->length));
    size_t size = 0;
    for (size_t next; length > 0 && size < bound->length; size += next, length--) {
        next = skua_utf8_character_size(bytes + size, bound->length - size);
        if (next == 0)
            break;
    }
    bool passes_prefix = size < bound->length && bytes[size] == (char)UINT8_MAX;
    return (is_upper ? length > 0 : passes_prefix) ? *bound : skua_string_view(bytes, size);
}

skua_operand skua_describe_prefix(const skua_judge *j, const skua_expr *text, int64_t length) {
    skua_operand whole = skua_describe(j, text);
    skua_operand_draft draft = skua_operand_begin(j, text->type);
    memcpy(draft.facts, whole.facts, j->count);
    for (uint32_t unit = 0; unit < j->count; unit++) {
        for (int is_upper = 0; is_upper < 2; is_upper++) {
            const skua_string *bound = skua_operand_bound(&whole, unit, is_upper ? SKUA_HAS_MAX : SKUA_HAS_MIN);
            if (bound)
                ((skua_string *)(is_upper ? draft.max : draft.min))[unit] =
                    cut_bound(bound, text->type.id == SKUA_BINARY, length, is_upper);
        }
    }
    return draft.operand;
}

skua_operand skua_describe(const skua_judge *j, const skua_expr *expr) {
    if (expr->kind == SKUA_EXPR_COLUMN)
        return describe_column(j, expr);
    if (j->known && skua_expr_equal(expr, j->known))
        return j->known_operand;
    if (expr->size > MOST_NODES || skua_type_is_nested(expr->type))
        return skua_describe_unknown(j, expr);
    switch (expr->kind) {
    case SKUA_EXPR_CONSTANT: return describe_constant(j, expr);
    case SKUA_EXPR_PARAMETER: return skua_describe_unknown(j, expr);
    case SKUA_EXPR_CASE: return describe_case(j, expr);
    case SKUA_EXPR_COALESCE: return describe_coalesce(j, expr);
    case SKUA_EXPR_CAST: return skua_describe_call(j, expr);
    case SKUA_EXPR_CALL:
        return expr->function->required_prefix ? describe_condition(j, expr) : skua_describe_call(j, expr);
    default: return describe_condition(j, expr);
    }
}
