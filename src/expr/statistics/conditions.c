/* The outcomes of conditions. The sets are never too small, so NOT, AND and OR are just SQL's truth tables applied to
 * them. */
#include <stdlib.h>

#include "expr/exact.h"
#include "expr/function.h"
#include "expr/statistics/judge.h"

/* How a unit's values can lie against a constant, or against those of another operand. */
enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };

/* Below this many units, searching an IN list for each is cheaper than sorting it. */
enum { UNITS_WORTH_SORTING = 16 };

/* ---- Comparisons ---- */

/* Puts a constant at the operand's width, which differs only for decimals. No 18-digit value reaches the ends of 64
 * bits, so stopping there keeps every order. */
static void store_constant(const skua_operand *value, const skua_value *constant, void *values, size_t index) {
    if (value->type.id != SKUA_DECIMAL) {
        size_t width = skua_physical_width(value->physical);
        memcpy((char *)values + index * width, &constant->as, width);
        return;
    }
    skua_i128 number = skua_value_as_integer(constant);
    if (value->physical == SKUA_I64 && number != (int64_t)number)
        number = number < 0 ? INT64_MIN : INT64_MAX;
    skua_exact_store(value->physical, (char *)values + index * skua_physical_width(value->physical), number);
}

SKUA_INLINE bool is_under_min(const skua_operand *value, size_t unit, const void *constants, size_t index) {
    return (value->facts[unit] & SKUA_HAS_MIN) && skua_less(value->physical, constants, index, value->min, unit);
}

SKUA_INLINE bool is_over_max(const skua_operand *value, size_t unit, const void *constants, size_t index) {
    return (value->facts[unit] & SKUA_HAS_MAX) && skua_less(value->physical, value->max, unit, constants, index);
}

SKUA_INLINE int value_relations(const skua_operand *value, size_t unit, const void *constants, size_t index) {
    uint8_t facts = value->facts[unit];
    bool below = !(facts & SKUA_HAS_MIN) || skua_less(value->physical, value->min, unit, constants, index);
    bool above = !(facts & SKUA_HAS_MAX) || skua_less(value->physical, constants, index, value->max, unit);
    bool equal = !is_under_min(value, unit, constants, index) && !is_over_max(value, unit, constants, index);
    return (below ? BELOW : 0) | (equal ? EQUAL : 0) | (above ? ABOVE : 0);
}

SKUA_INLINE int outcomes_of(skua_compare_op op, int relations) {
    static const uint8_t passing[] = {
        [SKUA_EQ] = EQUAL, [SKUA_NE] = BELOW | ABOVE, [SKUA_LT] = BELOW,           [SKUA_LE] = BELOW | EQUAL,
        [SKUA_GT] = ABOVE, [SKUA_GE] = ABOVE | EQUAL, [SKUA_NOT_DISTINCT] = EQUAL, [SKUA_DISTINCT] = BELOW | ABOVE};
    return (relations & passing[op] ? SKUA_CAN_BE_TRUE : 0) | (relations & ~passing[op] ? SKUA_CAN_BE_FALSE : 0);
}

/* To IS [NOT] DISTINCT FROM, NULL is a value like any other. */
static int outcomes_with_null(skua_compare_op op, int relations) {
    return op == SKUA_DISTINCT || op == SKUA_NOT_DISTINCT ? outcomes_of(op, relations) : SKUA_CAN_BE_NULL;
}

static void compare_with_constant(const skua_judge *j, skua_compare_op op, const skua_expr *left,
                                  const skua_value *constant, uint8_t *outcomes) {
    skua_operand value = skua_describe(j, left);
    int if_null = outcomes_with_null(op, BELOW);
    skua_value stored = {0};
    store_constant(&value, constant, &stored.as, 0);
    bool is_nan = skua_is_nan_at(value.physical, &stored.as, 0);
    for (uint32_t unit = 0; unit < j->count; unit++) {
        uint8_t facts = value.facts[unit];
        int relations = 0;
        if (facts & SKUA_MAY_HOLD_VALUE)
            relations = is_nan ? BELOW : value_relations(&value, unit, &stored.as, 0);
        if (facts & SKUA_MAY_HOLD_NAN)
            relations |= is_nan ? EQUAL : ABOVE;
        outcomes[unit] = (uint8_t)(outcomes_of(op, relations) | (facts & SKUA_MAY_HOLD_NULL ? if_null : 0) |
                                   (facts & SKUA_MAY_FAIL));
    }
}

/* The order of a's least value and b's greatest. Decimals may differ in width. */
static int order_min_and_max(const skua_operand *a, const skua_operand *b, size_t unit) {
    const void *min = skua_operand_bound(a, unit, SKUA_HAS_MIN), *max = skua_operand_bound(b, unit, SKUA_HAS_MAX);
    if (!min || !max)
        return -1;
    if (a->physical == b->physical)
        return skua_physical_compare(a->physical, min, max);
    skua_i128 x = skua_integer_at(a->physical, min), y = skua_integer_at(b->physical, max);
    return (x > y) - (x < y);
}

static int operand_relations(const skua_operand *a, const skua_operand *b, size_t unit) {
    int left = a->facts[unit], right = b->facts[unit];
    int relations = (left & right & SKUA_MAY_HOLD_NAN ? EQUAL : 0) |
                    ((left & SKUA_MAY_HOLD_NAN) && (right & SKUA_MAY_HOLD_VALUE) ? ABOVE : 0) |
                    ((left & SKUA_MAY_HOLD_VALUE) && (right & SKUA_MAY_HOLD_NAN) ? BELOW : 0);
    if (!(left & right & SKUA_MAY_HOLD_VALUE))
        return relations;
    int upwards = order_min_and_max(a, b, unit), downwards = order_min_and_max(b, a, unit);
    return relations | (upwards < 0 ? BELOW : 0) | (downwards < 0 ? ABOVE : 0) |
           (upwards <= 0 && downwards <= 0 ? EQUAL : 0);
}

static void compare_operands(const skua_judge *j, const skua_expr *comparison, uint8_t *outcomes) {
    skua_operand a = skua_describe(j, comparison->args[0]), b = skua_describe(j, comparison->args[1]);
    for (uint32_t unit = 0; unit < j->count; unit++) {
        int left = a.facts[unit], right = b.facts[unit];
        bool has_one_null = ((left & SKUA_MAY_HOLD_NULL) && (right & SKUA_MAY_NOT_BE_NULL)) ||
                            ((right & SKUA_MAY_HOLD_NULL) && (left & SKUA_MAY_NOT_BE_NULL));
        int with_null = (left & right & SKUA_MAY_HOLD_NULL ? EQUAL : 0) | (has_one_null ? BELOW : 0);
        outcomes[unit] = (uint8_t)(outcomes_of(comparison->op, operand_relations(&a, &b, unit)) |
                                   (with_null ? outcomes_with_null(comparison->op, with_null) : 0) |
                                   ((left | right) & SKUA_MAY_FAIL));
    }
}

static bool is_plain_constant(const skua_expr *expr) {
    return expr->kind == SKUA_EXPR_CONSTANT && !expr->value->is_null && !skua_type_is_nested(expr->type);
}

static void judge_comparison(const skua_judge *j, const skua_expr *comparison, uint8_t *outcomes) {
    const skua_expr *left = comparison->args[0], *right = comparison->args[1];
    if (is_plain_constant(right))
        compare_with_constant(j, comparison->op, left, right->value, outcomes);
    else if (is_plain_constant(left))
        compare_with_constant(j, skua_compare_mirror(comparison->op), right, left->value, outcomes);
    else
        compare_operands(j, comparison, outcomes);
}

static void judge_null_test(const skua_judge *j, const skua_expr *test, uint8_t *outcomes) {
    skua_operand value = skua_describe(j, test->args[0]);
    int if_null = test->kind == SKUA_EXPR_IS_NULL ? SKUA_CAN_BE_TRUE : SKUA_CAN_BE_FALSE;
    int otherwise = test->kind == SKUA_EXPR_IS_NULL ? SKUA_CAN_BE_FALSE : SKUA_CAN_BE_TRUE;
    for (uint32_t unit = 0; unit < j->count; unit++)
        outcomes[unit] =
            (uint8_t)((value.facts[unit] & SKUA_MAY_HOLD_NULL ? if_null : 0) |
                      (value.facts[unit] & SKUA_MAY_NOT_BE_NULL ? otherwise : 0) | (value.facts[unit] & SKUA_MAY_FAIL));
}

static void judge_boolean(const skua_judge *j, skua_operand value, uint8_t *outcomes) {
    const skua_value yes = skua_value_boolean(true);
    for (uint32_t unit = 0; unit < j->count; unit++) {
        int relations = value.facts[unit] & SKUA_MAY_HOLD_VALUE ? value_relations(&value, unit, &yes.as, 0) : 0;
        outcomes[unit] =
            (uint8_t)(outcomes_of(SKUA_GE, relations) | (value.facts[unit] & (SKUA_MAY_HOLD_NULL | SKUA_MAY_FAIL)));
    }
}

/* ---- Lists ---- */

typedef struct in_list {
    void *values; /* the items that are neither NULL nor NaN */
    uint32_t count;
    bool is_sorted;
    bool has_null;
    bool has_nan;
} in_list;

static int order_items(const void *a, const void *b, void *context) {
    skua_physical physical = *(const skua_physical *)context;
    return skua_less(physical, b, 0, a, 0) - skua_less(physical, a, 0, b, 0);
}

static bool gather_items(const skua_judge *j, const skua_expr *in, skua_operand *value, in_list *list) {
    size_t width = skua_physical_width(value->physical);
    *list = (in_list){.values = skua_arena_take(j->scratch, in->arg_count * width)};
    for (uint32_t i = 1; i < in->arg_count; i++) {
        if (in->args[i]->kind != SKUA_EXPR_CONSTANT)
            return false;
        if (in->args[i]->value->is_null) {
            list->has_null = true;
            continue;
        }
        store_constant(value, in->args[i]->value, list->values, list->count);
        if (skua_is_nan_at(value->physical, list->values, list->count))
            list->has_nan = true;
        else
            list->count++;
    }
    list->is_sorted = j->count >= UNITS_WORTH_SORTING;
    if (list->is_sorted)
        qsort_r(list->values, list->count, width, order_items, &value->physical);
    return true;
}

/* An item within the unit's bounds if there is one; otherwise some other item, or the list's count. */
static uint32_t find_candidate(const skua_operand *value, size_t unit, const in_list *list) {
    uint32_t low = 0;
    if (!list->is_sorted) {
        while (low < list->count &&
               (is_under_min(value, unit, list->values, low) || is_over_max(value, unit, list->values, low)))
            low++;
        return low;
    }
    for (uint32_t high = list->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (is_under_min(value, unit, list->values, middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool judge_in(const skua_judge *j, const skua_expr *in, uint8_t *outcomes) {
    skua_operand value = skua_describe(j, in->args[0]);
    in_list list;
    if (skua_type_is_nested(value.type) || !gather_items(j, in, &value, &list))
        return false;
    int if_absent = list.has_null ? SKUA_CAN_BE_NULL : SKUA_CAN_BE_FALSE;
    for (uint32_t unit = 0; unit < j->count; unit++) {
        uint8_t facts = value.facts[unit];
        int outcome = facts & (SKUA_MAY_HOLD_NULL | SKUA_MAY_FAIL);
        if (facts & SKUA_MAY_HOLD_NAN)
            outcome |= list.has_nan ? SKUA_CAN_BE_TRUE : if_absent;
        if (facts & SKUA_MAY_HOLD_VALUE) {
            uint32_t item = find_candidate(&value, unit, &list);
            int relations = item < list.count ? value_relations(&value, unit, list.values, item) : BELOW;
            outcome |= (relations & EQUAL ? SKUA_CAN_BE_TRUE : 0) | (relations & ~EQUAL ? if_absent : 0);
        }
        outcomes[unit] = (uint8_t)outcome;
    }
    return true;
}

/* ---- Prefixes ---- */

/* The texts that start with a prefix lie from it up to it followed by a byte that UTF-8 never uses. */
static void sharpen_by_prefix(const skua_judge *j, const skua_expr *call, uint8_t *outcomes) {
    const skua_function *function = call->function;
    skua_bytes prefix = function->required_prefix(j->scratch, call);
    if (prefix.size == 0)
        return;
    skua_prefix_fit fit = function->prefix_fit ? function->prefix_fit(j->scratch, call) : SKUA_PREFIX_SOME;
    skua_operand value = skua_describe(j, call->args[0]);
    char *bytes = memcpy(skua_arena_take(j->scratch, prefix.size + 1), prefix.data, prefix.size);
    bytes[prefix.size] = (char)UINT8_MAX;
    skua_string ends[] = {skua_string_view(bytes, prefix.size),
                          skua_string_view(bytes, prefix.size + (fit != SKUA_PREFIX_ITSELF))};
    for (uint32_t unit = 0; unit < j->count; unit++) {
        int possible = (value.facts[unit] & SKUA_MAY_HOLD_NULL) | SKUA_CAN_FAIL;
        if (value.facts[unit] & SKUA_MAY_HOLD_VALUE) {
            int at_first = value_relations(&value, unit, ends, 0), at_last = value_relations(&value, unit, ends, 1);
            possible |= (at_first & ~BELOW) && (at_last & ~ABOVE) ? SKUA_CAN_BE_TRUE : 0;
            possible |= fit == SKUA_PREFIX_SOME || (at_first & BELOW) || (at_last & ABOVE) ? SKUA_CAN_BE_FALSE : 0;
        }
        outcomes[unit] &= (uint8_t)possible;
    }
}

/* ---- Logic ---- */

static bool is_junction(const skua_expr *expr) {
    return expr->kind == SKUA_EXPR_AND || expr->kind == SKUA_EXPR_OR;
}

/* The terms of a junction often test one expression, as in a list of ranges. */
static skua_judge knowing_first_operand(const skua_judge *j, const skua_expr *junction) {
    skua_judge knowing = *j;
    const skua_expr *first = junction;
    while (is_junction(first))
        first = first->args[0];
    if (!j->known && first->kind == SKUA_EXPR_COMPARE && first->args[0]->arg_count > 0) {
        knowing.known_operand = skua_describe(j, first->args[0]);
        knowing.known = first->args[0];
    }
    return knowing;
}

static void judge_junction(const skua_judge *j, const skua_expr *junction, uint8_t *outcomes) {
    uint8_t decisive = junction->kind == SKUA_EXPR_AND ? SKUA_CAN_BE_FALSE : SKUA_CAN_BE_TRUE;
    uint8_t neutral = junction->kind == SKUA_EXPR_AND ? SKUA_CAN_BE_TRUE : SKUA_CAN_BE_FALSE;
    uint8_t *term = SKUA_TAKE_ARRAY(j->scratch, uint8_t, j->count);
    skua_judge knowing = knowing_first_operand(j, junction);
    memset(outcomes, neutral, j->count);
    for (uint32_t i = 0; i < junction->arg_count; i++) {
        skua_judge_outcomes(&knowing, junction->args[i], term);
        for (uint32_t unit = 0; unit < j->count; unit++) {
            int a = outcomes[unit];
            int b = term[unit];
            int undecided = (a & (neutral | SKUA_CAN_BE_NULL)) && (b & (neutral | SKUA_CAN_BE_NULL))
                                ? (a | b) & SKUA_CAN_BE_NULL
                                : 0;
            outcomes[unit] = (uint8_t)(((a | b) & (decisive | SKUA_CAN_FAIL)) | (a & b & neutral) | undecided);
        }
    }
}

bool skua_uses_float_column(const skua_expr *expr, const skua_column_id *column) {
    if (expr->kind == SKUA_EXPR_COLUMN)
        return skua_type_is_float(expr->type) && (!column || expr->column == *column);
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (skua_uses_float_column(expr->args[i], column))
            return true;
    return false;
}

/* Few writers count NaNs, so each term of `x > 1 AND x < 2` may pass in a unit below 1: one by a NaN, the other by a
 * value. Judging the NaNs and the other rows apart shows that no row passes both. */
static void sharpen_conjunction(const skua_judge *j, const skua_expr *conjunction, uint8_t *outcomes) {
    uint8_t *of_nans = SKUA_TAKE_ARRAY(j->scratch, uint8_t, j->count);
    uint8_t *of_others = SKUA_TAKE_ARRAY(j->scratch, uint8_t, j->count);
    for (uint32_t i = 0; i < j->stats->column_count; i++) {
        const skua_column_stats *column = &j->stats->columns[i];
        bool is_float = column->min.physical == SKUA_F32 || column->min.physical == SKUA_F64;
        if (!is_float || !skua_uses_float_column(conjunction, &column->column))
            continue;
        judge_junction(&(skua_judge){j->scratch, j->stats, j->count, j->drops_failures, column, true}, conjunction,
                       of_nans);
        judge_junction(&(skua_judge){j->scratch, j->stats, j->count, j->drops_failures, column, false}, conjunction,
                       of_others);
        for (uint32_t unit = 0; unit < j->count; unit++)
            outcomes[unit] &= of_nans[unit] | of_others[unit];
    }
}

static void negate(uint8_t *outcomes, uint32_t count) {
    for (uint32_t unit = 0; unit < count; unit++)
        outcomes[unit] = (uint8_t)((outcomes[unit] & (SKUA_CAN_BE_NULL | SKUA_CAN_FAIL)) |
                                   (outcomes[unit] & SKUA_CAN_BE_TRUE ? SKUA_CAN_BE_FALSE : 0) |
                                   (outcomes[unit] & SKUA_CAN_BE_FALSE ? SKUA_CAN_BE_TRUE : 0));
}

void skua_judge_outcomes(const skua_judge *j, const skua_expr *condition, uint8_t *outcomes) {
    skua_arena_mark mark = skua_arena_save(j->scratch);
    switch (condition->kind) {
    case SKUA_EXPR_COMPARE: judge_comparison(j, condition, outcomes); break;
    case SKUA_EXPR_IS_NULL:
    case SKUA_EXPR_IS_NOT_NULL: judge_null_test(j, condition, outcomes); break;
    case SKUA_EXPR_IN:
        if (!judge_in(j, condition, outcomes))
            judge_boolean(j, skua_describe_unknown(j, condition), outcomes);
        break;
    case SKUA_EXPR_CALL:
        judge_boolean(j, skua_describe_call(j, condition), outcomes);
        if (condition->function->required_prefix)
            sharpen_by_prefix(j, condition, outcomes);
        break;
    case SKUA_EXPR_AND:
        judge_junction(j, condition, outcomes);
        if (!j->parted)
            sharpen_conjunction(j, condition, outcomes);
        break;
    case SKUA_EXPR_OR: judge_junction(j, condition, outcomes); break;
    case SKUA_EXPR_NOT:
        skua_judge_outcomes(j, condition->args[0], outcomes);
        negate(outcomes, j->count);
        break;
    default: judge_boolean(j, skua_describe(j, condition), outcomes); break;
    }
    skua_arena_rewind(j->scratch, mark);
}
