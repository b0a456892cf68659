/* For each unit, a condition is reduced to the set of values that it can take there: true, false, NULL. The sets are
 * never too small, so NOT, AND and OR are just SQL's truth tables applied to them. */
#include "expr/statistics.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "expr/cast.h"
#include "expr/function.h"
#include "expr/zone_shift.h"

enum { CAN_BE_TRUE = 1, CAN_BE_FALSE = 2, CAN_BE_NULL = 4, CAN_BE_ANYTHING = 7 };

/* How a unit's values can lie against a constant. */
enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };

/* What is known of an operand in one unit. A "value" is neither NULL nor NaN. */
enum { MAY_HOLD_VALUE = 1, MAY_HOLD_NULL = 2, MAY_HOLD_NAN = 4, HAS_MIN = 8, HAS_MAX = 16 };

/* Below this many units, searching an IN list for each is cheaper than sorting it. */
enum { UNITS_WORTH_SORTING = 16 };

typedef struct judge {
    skua_arena *scratch;
    const skua_stats *stats;
    uint32_t count;
    /* Not NULL: only the rows are judged in which this column is NaN, or only the others. */
    const skua_column_stats *parted;
    bool takes_nans;
} judge;

/* A column, or an order-preserving cast of one. */
typedef struct operand {
    skua_type type;
    skua_physical physical;
    const void *min;
    const void *max;
    uint8_t *facts;
} operand;

static bool is_nan_at(skua_physical physical, const void *values, size_t index) {
    return (physical == SKUA_F32 && isnan(((const float *)values)[index])) ||
           (physical == SKUA_F64 && isnan(((const double *)values)[index]));
}

static bool has_bound(const skua_vector *bound, skua_physical physical, size_t unit) {
    return bound->values && bound->physical == physical && !skua_vector_is_null(bound, unit);
}

static int bound_facts(const skua_column_stats *column, skua_physical physical, size_t unit) {
    bool has_min = has_bound(&column->min, physical, unit);
    bool has_max = has_bound(&column->max, physical, unit);
    if ((has_min && is_nan_at(physical, column->min.values, unit)) ||
        (has_max && is_nan_at(physical, column->max.values, unit)) ||
        (has_min && has_max && skua_less(physical, column->max.values, unit, column->min.values, unit)))
        return 0;
    return (has_min ? HAS_MIN : 0) | (has_max ? HAS_MAX : 0);
}

static int64_t count_at(const int64_t *counts, size_t unit) {
    return counts && counts[unit] >= 0 ? counts[unit] : SKUA_COUNT_UNKNOWN;
}

static int count_facts(int64_t rows, int64_t nulls, int64_t nans) {
    int facts = (nulls ? MAY_HOLD_NULL : 0) | (nans ? MAY_HOLD_NAN : 0);
    skua_i128 without_value = (skua_i128)SKUA_MAX(nulls, 0) + SKUA_MAX(nans, 0);
    if (rows < 0 || without_value != rows)
        return facts | MAY_HOLD_VALUE;
    return (nulls > 0 ? MAY_HOLD_NULL : 0) | (nans > 0 ? MAY_HOLD_NAN : 0);
}

static bool describe_column(const judge *j, const skua_expr *expr, operand *out) {
    const skua_column_stats *column = NULL;
    for (uint32_t i = 0; i < j->stats->column_count && !column; i++)
        if (j->stats->columns[i].column == expr->column)
            column = &j->stats->columns[i];
    if (!column)
        return false;
    *out = (operand){expr->type, skua_type_physical(expr->type), column->min.values, column->max.values,
                     SKUA_TAKE_ARRAY(j->scratch, uint8_t, j->count)};
    bool is_float = skua_type_is_float(expr->type);
    for (uint32_t unit = 0; unit < j->count; unit++) {
        int facts = count_facts(count_at(j->stats->row_counts, unit), count_at(column->null_counts, unit),
                                is_float ? count_at(column->nan_counts, unit) : 0);
        if (column == j->parted)
            facts &= j->takes_nans ? MAY_HOLD_NAN : ~MAY_HOLD_NAN;
        out->facts[unit] = (uint8_t)(facts | bound_facts(column, out->physical, unit));
    }
    return true;
}

static skua_i128 integer_at(skua_physical physical, const void *values, size_t index) {
    return physical == SKUA_I32   ? ((const int32_t *)values)[index]
           : physical == SKUA_I64 ? ((const int64_t *)values)[index]
                                  : ((const skua_i128 *)values)[index];
}

/* False if the number does not fit. */
static bool store_integer(skua_physical physical, void *values, size_t index, skua_i128 number) {
    if (physical == SKUA_I32)
        ((int32_t *)values)[index] = (int32_t)number;
    else if (physical == SKUA_I64)
        ((int64_t *)values)[index] = (int64_t)number;
    else
        ((skua_i128 *)values)[index] = number;
    return integer_at(physical, values, index) == number;
}

/* A cast between types held as integers: floor(value * multiplier / divisor), give or take `slack`. */
typedef struct scaling {
    skua_i128 multiplier;
    int64_t divisor;
    int64_t slack;
} scaling;

static bool is_exact_number(skua_type type) {
    return skua_type_is_integer(type) || type.id == SKUA_DECIMAL;
}

static int scale_of(skua_type type) {
    return type.id == SKUA_DECIMAL ? type.scale : 0;
}

static bool find_scaling(skua_type from, skua_type to, scaling *out) {
    if (is_exact_number(from) && is_exact_number(to) && scale_of(to) >= scale_of(from)) {
        *out = (scaling){skua_power_of_ten(scale_of(to) - scale_of(from)), 1, 0};
        return true;
    }
    if (!skua_type_has_date(from) || !(skua_type_has_date(to) || to.id == SKUA_DECIMAL))
        return false;
    *out = (scaling){skua_type_step_ns(from), to.id == SKUA_DECIMAL ? 1 : skua_type_step_ns(to), 0};
    /* Local time is not monotonic, but in every zone it is within a day of UTC. */
    if (to.id != SKUA_DECIMAL && skua_type_has_zone(from) != skua_type_has_zone(to))
        out->slack = SKUA_MICROS_PER_DAY * SKUA_NANOS_PER_MICRO / out->divisor;
    return true;
}

/* `side` is HAS_MIN or HAS_MAX; a bound that overflows becomes unknown. */
static const void *scale_bounds(const judge *j, operand *from, skua_physical to, scaling by, uint8_t side) {
    void *scaled = skua_arena_take(j->scratch, j->count * skua_physical_width(to));
    for (uint32_t unit = 0; unit < j->count; unit++) {
        if (!(from->facts[unit] & side))
            continue;
        skua_i128 bound = integer_at(from->physical, side == HAS_MIN ? from->min : from->max, unit);
        bool fits = !__builtin_mul_overflow(bound, by.multiplier, &bound);
        if (by.divisor > 1)
            bound = bound / by.divisor - (bound % by.divisor < 0);
        if (!fits || !store_integer(to, scaled, unit, side == HAS_MIN ? bound - by.slack : bound + by.slack))
            from->facts[unit] &= (uint8_t)~side;
    }
    return scaled;
}

static const void *float_bounds(const judge *j, const operand *from, skua_physical to, uint8_t side) {
    const void *bounds = side == HAS_MIN ? from->min : from->max;
    double divisor = (double)skua_power_of_ten(scale_of(from->type));
    /* Dividing a decimal rounds more than once, so step outwards past however the cast itself rounds. */
    double margin = from->type.id != SKUA_DECIMAL ? 0 : 4 * (to == SKUA_F32 ? (double)FLT_EPSILON : DBL_EPSILON);
    void *converted = skua_arena_take(j->scratch, j->count * skua_physical_width(to));
    for (uint32_t unit = 0; unit < j->count; unit++) {
        if (!(from->facts[unit] & side))
            continue;
        double bound = from->physical == SKUA_F32 ? (double)((const float *)bounds)[unit]
                                                  : (double)integer_at(from->physical, bounds, unit) / divisor;
        if (margin > 0)
            bound += fabs(bound) * (side == HAS_MIN ? -margin : margin);
        if (to == SKUA_F64)
            ((double *)converted)[unit] = bound;
        else if (from->type.id == SKUA_DECIMAL)
            ((float *)converted)[unit] = (float)bound;
        else
            ((float *)converted)[unit] = (float)integer_at(from->physical, bounds, unit);
    }
    return converted;
}

static bool cast_operand(const judge *j, operand *value, skua_type type) {
    skua_physical physical = skua_type_physical(type);
    const void *min;
    const void *max;
    scaling by;
    if (find_scaling(value->type, type, &by)) {
        min = scale_bounds(j, value, physical, by, HAS_MIN);
        max = scale_bounds(j, value, physical, by, HAS_MAX);
    } else if ((is_exact_number(value->type) && skua_type_is_float(type)) ||
               (value->type.id == SKUA_REAL && type.id == SKUA_DOUBLE)) {
        min = float_bounds(j, value, physical, HAS_MIN);
        max = float_bounds(j, value, physical, HAS_MAX);
    } else {
        return false;
    }
    *value = (operand){type, physical, min, max, value->facts};
    return true;
}

static bool describe(const judge *j, const skua_expr *expr, operand *out) {
    if (expr->kind == SKUA_EXPR_CALL && expr->function == &skua_try_cast_function) {
        if (!describe(j, expr->args[0], out) || !cast_operand(j, out, expr->type))
            return false;
        for (uint32_t unit = 0; unit < j->count; unit++)
            out->facts[unit] |= out->facts[unit] & (MAY_HOLD_VALUE | MAY_HOLD_NAN) ? MAY_HOLD_NULL : 0;
        return true;
    }
    if (expr->kind == SKUA_EXPR_CAST ||
        (expr->kind == SKUA_EXPR_CALL && expr->function == &skua_saturating_cast_function))
        return describe(j, expr->args[0], out) && cast_operand(j, out, expr->type);
    if (skua_is_shift_to_known_zone(expr))
        return describe(j, expr->args[1], out) && cast_operand(j, out, expr->type);
    return expr->kind == SKUA_EXPR_COLUMN && describe_column(j, expr, out);
}

/* Puts a constant at the operand's width, which differs only for decimals. No 18-digit value reaches the ends of 64
 * bits, so stopping there keeps every order. */
static void store_constant(const operand *value, const skua_value *constant, void *values, size_t index) {
    if (value->type.id != SKUA_DECIMAL) {
        size_t width = skua_physical_width(value->physical);
        memcpy((char *)values + index * width, &constant->as, width);
        return;
    }
    skua_i128 number = skua_value_as_integer(constant);
    if (!store_integer(value->physical, values, index, number))
        store_integer(value->physical, values, index, number < 0 ? INT64_MIN : INT64_MAX);
}

SKUA_INLINE bool is_under_min(const operand *value, size_t unit, const void *constants, size_t index) {
    return (value->facts[unit] & HAS_MIN) && skua_less(value->physical, constants, index, value->min, unit);
}

SKUA_INLINE bool is_over_max(const operand *value, size_t unit, const void *constants, size_t index) {
    return (value->facts[unit] & HAS_MAX) && skua_less(value->physical, value->max, unit, constants, index);
}

SKUA_INLINE int value_relations(const operand *value, size_t unit, const void *constants, size_t index) {
    uint8_t facts = value->facts[unit];
    bool below = !(facts & HAS_MIN) || skua_less(value->physical, value->min, unit, constants, index);
    bool above = !(facts & HAS_MAX) || skua_less(value->physical, constants, index, value->max, unit);
    bool equal = !is_under_min(value, unit, constants, index) && !is_over_max(value, unit, constants, index);
    return (below ? BELOW : 0) | (equal ? EQUAL : 0) | (above ? ABOVE : 0);
}

static void compare_with(const judge *j, const operand *value, skua_compare_op op, const skua_value *constant,
                         uint8_t *outcomes) {
    static const uint8_t passing_relations[] = {
        [SKUA_EQ] = EQUAL, [SKUA_NE] = BELOW | ABOVE, [SKUA_LT] = BELOW,           [SKUA_LE] = BELOW | EQUAL,
        [SKUA_GT] = ABOVE, [SKUA_GE] = ABOVE | EQUAL, [SKUA_NOT_DISTINCT] = EQUAL, [SKUA_DISTINCT] = BELOW | ABOVE};
    int passing = passing_relations[op];
    int if_null = op == SKUA_DISTINCT ? CAN_BE_TRUE : op == SKUA_NOT_DISTINCT ? CAN_BE_FALSE : CAN_BE_NULL;
    skua_value stored = {0};
    store_constant(value, constant, &stored.as, 0);
    bool is_nan = is_nan_at(value->physical, &stored.as, 0);
    for (uint32_t unit = 0; unit < j->count; unit++) {
        uint8_t facts = value->facts[unit];
        int relations = 0;
        if (facts & MAY_HOLD_VALUE)
            relations = is_nan ? BELOW : value_relations(value, unit, &stored.as, 0);
        if (facts & MAY_HOLD_NAN)
            relations |= is_nan ? EQUAL : ABOVE;
        outcomes[unit] = (uint8_t)((relations & passing ? CAN_BE_TRUE : 0) | (relations & ~passing ? CAN_BE_FALSE : 0) |
                                   (facts & MAY_HOLD_NULL ? if_null : 0));
    }
}

static bool judge_null_test(const judge *j, const skua_expr *tested, bool wants_null, uint8_t *outcomes) {
    operand value;
    if (!describe(j, tested, &value))
        return false;
    int if_null = wants_null ? CAN_BE_TRUE : CAN_BE_FALSE;
    int otherwise = wants_null ? CAN_BE_FALSE : CAN_BE_TRUE;
    for (uint32_t unit = 0; unit < j->count; unit++)
        outcomes[unit] = (uint8_t)((value.facts[unit] & MAY_HOLD_NULL ? if_null : 0) |
                                   (value.facts[unit] & (MAY_HOLD_VALUE | MAY_HOLD_NAN) ? otherwise : 0));
    return true;
}

static bool judge_comparison(const judge *j, skua_compare_op op, const skua_expr *left, const skua_value *constant,
                             uint8_t *outcomes) {
    if (constant->is_null && (op == SKUA_DISTINCT || op == SKUA_NOT_DISTINCT))
        return judge_null_test(j, left, op == SKUA_NOT_DISTINCT, outcomes);
    if (constant->is_null) {
        memset(outcomes, CAN_BE_NULL, j->count);
        return true;
    }
    operand value;
    if (skua_type_is_nested(left->type) || !describe(j, left, &value))
        return false;
    compare_with(j, &value, op, constant, outcomes);
    return true;
}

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

static bool gather_items(const judge *j, const skua_expr *in, operand *value, in_list *list) {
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
        if (is_nan_at(value->physical, list->values, list->count))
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
static uint32_t find_candidate(const operand *value, size_t unit, const in_list *list) {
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

static bool judge_in(const judge *j, const skua_expr *in, uint8_t *outcomes) {
    operand value;
    in_list list;
    if (skua_type_is_nested(in->args[0]->type) || !describe(j, in->args[0], &value) ||
        !gather_items(j, in, &value, &list))
        return false;
    int if_absent = list.has_null ? CAN_BE_NULL : CAN_BE_FALSE;
    for (uint32_t unit = 0; unit < j->count; unit++) {
        uint8_t facts = value.facts[unit];
        int outcome = facts & MAY_HOLD_NULL ? CAN_BE_NULL : 0;
        if (facts & MAY_HOLD_NAN)
            outcome |= list.has_nan ? CAN_BE_TRUE : if_absent;
        if (facts & MAY_HOLD_VALUE) {
            uint32_t item = find_candidate(&value, unit, &list);
            int relations = item < list.count ? value_relations(&value, unit, list.values, item) : BELOW;
            outcome |= (relations & EQUAL ? CAN_BE_TRUE : 0) | (relations & ~EQUAL ? if_absent : 0);
        }
        outcomes[unit] = (uint8_t)outcome;
    }
    return true;
}

/* The texts that start with a prefix lie from it up to it followed by a byte that UTF-8 never uses. */
static bool judge_prefix_test(const judge *j, const skua_expr *call, uint8_t *outcomes) {
    skua_bytes prefix =
        call->function->required_prefix ? call->function->required_prefix(j->scratch, call) : (skua_bytes){0};
    operand value;
    if (prefix.size == 0 || !describe(j, call->args[0], &value))
        return false;
    char *bytes = memcpy(skua_arena_take(j->scratch, prefix.size + 1), prefix.data, prefix.size);
    bytes[prefix.size] = (char)UINT8_MAX;
    skua_string ends[] = {skua_string_view(bytes, prefix.size), skua_string_view(bytes, prefix.size + 1)};
    for (uint32_t unit = 0; unit < j->count; unit++) {
        int if_value = is_over_max(&value, unit, ends, 0) || is_under_min(&value, unit, ends, 1)
                           ? CAN_BE_FALSE
                           : CAN_BE_FALSE | CAN_BE_TRUE;
        outcomes[unit] = (uint8_t)((value.facts[unit] & MAY_HOLD_VALUE ? if_value : 0) |
                                   (value.facts[unit] & MAY_HOLD_NULL ? CAN_BE_NULL : 0));
    }
    return true;
}

static void judge_condition(const judge *j, const skua_expr *condition, uint8_t *outcomes);

static void judge_junction(const judge *j, const skua_expr *junction, uint8_t *outcomes) {
    uint8_t decisive = junction->kind == SKUA_EXPR_AND ? CAN_BE_FALSE : CAN_BE_TRUE;
    uint8_t neutral = junction->kind == SKUA_EXPR_AND ? CAN_BE_TRUE : CAN_BE_FALSE;
    uint8_t *term = SKUA_TAKE_ARRAY(j->scratch, uint8_t, j->count);
    memset(outcomes, neutral, j->count);
    for (uint32_t i = 0; i < junction->arg_count; i++) {
        judge_condition(j, junction->args[i], term);
        for (uint32_t unit = 0; unit < j->count; unit++) {
            int a = outcomes[unit];
            int b = term[unit];
            int undecided = (a & ~decisive) && (b & ~decisive) ? (a | b) & CAN_BE_NULL : 0;
            outcomes[unit] = (uint8_t)(((a | b) & decisive) | (a & b & neutral) | undecided);
        }
    }
}

/* `column` is NULL to ask for any column. */
static bool uses_float_column(const skua_expr *expr, const skua_column_id *column) {
    if (expr->kind == SKUA_EXPR_COLUMN)
        return skua_type_is_float(expr->type) && (!column || expr->column == *column);
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (uses_float_column(expr->args[i], column))
            return true;
    return false;
}

/* Few writers count NaNs, so each term of `x > 1 AND x < 2` may pass in a unit below 1: one by a NaN, the other by a
 * value. Judging the NaNs and the other rows apart shows that no row passes both. */
static void sharpen_conjunction(const judge *j, const skua_expr *conjunction, uint8_t *outcomes) {
    uint8_t *of_nans = SKUA_TAKE_ARRAY(j->scratch, uint8_t, j->count);
    uint8_t *of_others = SKUA_TAKE_ARRAY(j->scratch, uint8_t, j->count);
    for (uint32_t i = 0; i < j->stats->column_count; i++) {
        const skua_column_stats *column = &j->stats->columns[i];
        bool is_float = column->min.physical == SKUA_F32 || column->min.physical == SKUA_F64;
        if (!is_float || !uses_float_column(conjunction, &column->column))
            continue;
        judge_junction(&(judge){j->scratch, j->stats, j->count, column, true}, conjunction, of_nans);
        judge_junction(&(judge){j->scratch, j->stats, j->count, column, false}, conjunction, of_others);
        for (uint32_t unit = 0; unit < j->count; unit++)
            outcomes[unit] &= of_nans[unit] | of_others[unit];
    }
}

static void negate(uint8_t *outcomes, uint32_t count) {
    for (uint32_t unit = 0; unit < count; unit++)
        outcomes[unit] = (uint8_t)((outcomes[unit] & CAN_BE_NULL) | (outcomes[unit] & CAN_BE_TRUE ? CAN_BE_FALSE : 0) |
                                   (outcomes[unit] & CAN_BE_FALSE ? CAN_BE_TRUE : 0));
}

/* False if statistics say nothing about such a node. */
static bool judge_node(const judge *j, const skua_expr *node, uint8_t *outcomes) {
    const skua_expr *const *args = node->args;
    switch (node->kind) {
    case SKUA_EXPR_CONSTANT:
        memset(outcomes,
               node->value->is_null      ? CAN_BE_NULL
               : node->value->as.boolean ? CAN_BE_TRUE
                                         : CAN_BE_FALSE,
               j->count);
        return true;
    case SKUA_EXPR_COLUMN: {
        skua_value yes = skua_value_boolean(true);
        return judge_comparison(j, SKUA_EQ, node, &yes, outcomes);
    }
    case SKUA_EXPR_COMPARE:
        if (args[1]->kind == SKUA_EXPR_CONSTANT)
            return judge_comparison(j, node->op, args[0], args[1]->value, outcomes);
        return args[0]->kind == SKUA_EXPR_CONSTANT &&
               judge_comparison(j, skua_compare_mirror(node->op), args[1], args[0]->value, outcomes);
    case SKUA_EXPR_IS_NULL:
    case SKUA_EXPR_IS_NOT_NULL: return judge_null_test(j, args[0], node->kind == SKUA_EXPR_IS_NULL, outcomes);
    case SKUA_EXPR_IN: return judge_in(j, node, outcomes);
    case SKUA_EXPR_CALL: return judge_prefix_test(j, node, outcomes);
    case SKUA_EXPR_AND:
        judge_junction(j, node, outcomes);
        if (!j->parted)
            sharpen_conjunction(j, node, outcomes);
        return true;
    case SKUA_EXPR_OR: judge_junction(j, node, outcomes); return true;
    case SKUA_EXPR_NOT:
        judge_condition(j, args[0], outcomes);
        negate(outcomes, j->count);
        return true;
    default: return false;
    }
}

static void judge_condition(const judge *j, const skua_expr *condition, uint8_t *outcomes) {
    skua_arena_mark mark = skua_arena_save(j->scratch);
    if (!judge_node(j, condition, outcomes))
        memset(outcomes, CAN_BE_ANYTHING, j->count);
    skua_arena_rewind(j->scratch, mark);
}

void skua_stats_judge(skua_arena *scratch, const skua_expr *condition, const skua_stats *stats, skua_match *verdicts) {
    if (stats->unit_count == 0)
        return;
    judge j = {scratch, stats, stats->unit_count};
    skua_arena_mark mark = skua_arena_save(scratch);
    uint8_t *outcomes = SKUA_TAKE_ARRAY(scratch, uint8_t, j.count);
    judge_condition(&j, condition, outcomes);
    for (uint32_t unit = 0; unit < j.count; unit++) {
        if (!(outcomes[unit] & CAN_BE_TRUE) || count_at(stats->row_counts, unit) == 0)
            verdicts[unit] = SKUA_MATCH_NONE;
        else
            verdicts[unit] = outcomes[unit] == CAN_BE_TRUE && !condition->can_fail ? SKUA_MATCH_ALL : SKUA_MATCH_SOME;
    }
    skua_arena_rewind(scratch, mark);
}

const skua_expr *skua_stats_joint_condition(skua_arena *arena, skua_exprs filters) {
    skua_exprs terms = {0};
    SKUA_EACH(filter, filters)
        if (uses_float_column(*filter, NULL))
            SKUA_PUSH(arena, &terms, *filter);
    return terms.count > 1 ? skua_expr_junction(arena, SKUA_EXPR_AND, terms) : NULL;
}

static skua_vector known_bounds(const judge *j, const operand *value, uint8_t side) {
    uint64_t *is_known = SKUA_NEW_ARRAY(j->scratch, uint64_t, skua_bit_words(j->count));
    for (uint32_t unit = 0; unit < j->count; unit++)
        if (value->facts[unit] & side)
            skua_bit_set(is_known, unit);
    return skua_vector_flat(value->physical, side == HAS_MIN ? value->min : value->max, is_known);
}

static const int64_t *known_counts(const judge *j, const operand *value, uint8_t fact) {
    int64_t *counts = SKUA_TAKE_ARRAY(j->scratch, int64_t, j->count);
    for (uint32_t unit = 0; unit < j->count; unit++) {
        int held = value->facts[unit] & (MAY_HOLD_VALUE | MAY_HOLD_NULL | MAY_HOLD_NAN);
        counts[unit] = !(held & fact) ? 0 : held == fact ? count_at(j->stats->row_counts, unit) : SKUA_COUNT_UNKNOWN;
    }
    return counts;
}

skua_column_stats skua_stats_describe(skua_arena *arena, const skua_expr *expr, const skua_stats *stats) {
    for (uint32_t i = 0; expr->kind == SKUA_EXPR_COLUMN && i < stats->column_count; i++)
        if (stats->columns[i].column == expr->column)
            return stats->columns[i];
    judge j = {arena, stats, stats->unit_count};
    operand value;
    if (!describe(&j, expr, &value))
        return (skua_column_stats){0};
    return (skua_column_stats){.min = known_bounds(&j, &value, HAS_MIN),
                               .max = known_bounds(&j, &value, HAS_MAX),
                               .null_counts = known_counts(&j, &value, MAY_HOLD_NULL),
                               .nan_counts = known_counts(&j, &value, MAY_HOLD_NAN)};
}

skua_unit_column skua_stats_of_unit(const skua_column_stats *column, skua_type type, uint32_t unit) {
    int facts = bound_facts(column, skua_type_physical(type), unit);
    return (skua_unit_column){
        .min = facts & HAS_MIN ? skua_vector_get(&column->min, type, unit) : skua_value_null(type),
        .max = facts & HAS_MAX ? skua_vector_get(&column->max, type, unit) : skua_value_null(type),
        .is_exact = facts == (HAS_MIN | HAS_MAX) && column->exact && column->exact[unit],
        .null_count = count_at(column->null_counts, unit),
        .nan_count = skua_type_is_float(type) ? count_at(column->nan_counts, unit) : 0};
}
