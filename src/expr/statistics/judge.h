/* statistics/judge.h: what the files behind expr/statistics.h share.
 * A condition is reduced, for each unit, to the set of its *outcomes* there, and any other expression to an *operand*:
 * bounds, and the kinds of values that it may take. Neither is ever too narrow. All lies in the scratch arena. */
#pragma once

#include <math.h>

#include "expr/statistics.h"

enum { SKUA_CAN_BE_TRUE = 1, SKUA_CAN_BE_FALSE = 2, SKUA_CAN_BE_NULL = 4, SKUA_CAN_FAIL = 8 };

/* What is known of an operand in one unit. A "value" is neither NULL nor NaN. */
enum {
    SKUA_MAY_HOLD_VALUE = 1,
    SKUA_MAY_HOLD_NAN = 2,
    SKUA_MAY_HOLD_NULL = SKUA_CAN_BE_NULL,
    SKUA_MAY_FAIL = SKUA_CAN_FAIL,
    SKUA_HAS_MIN = 16,
    SKUA_HAS_MAX = 32,
    SKUA_MAY_NOT_BE_NULL = SKUA_MAY_HOLD_VALUE | SKUA_MAY_HOLD_NAN,
    SKUA_HAS_BOUNDS = SKUA_HAS_MIN | SKUA_HAS_MAX
};

typedef struct skua_operand {
    skua_type type;
    skua_physical physical;
    const void *min;
    const void *max;
    const uint8_t *facts;
} skua_operand;

/* One whose bounds are still being written. */
typedef struct skua_operand_draft {
    skua_operand operand;
    uint8_t *min;
    uint8_t *max;
    uint8_t *facts;
} skua_operand_draft;

typedef struct skua_judge {
    skua_arena *scratch;
    const skua_stats *stats;
    uint32_t count;
    /* Rows on which an expression is sure to fail count as having no value. Otherwise they may have any, so that the
     * unit is read and the error is raised. */
    bool drops_failures;
    /* Not NULL: only the rows are judged in which this column is NaN, or only the others. */
    const skua_column_stats *parted;
    bool takes_nans;
    /* Not NULL: an expression that has been described already. */
    const skua_expr *known;
    skua_operand known_operand;
} skua_judge;

void skua_judge_outcomes(const skua_judge *j, const skua_expr *condition, uint8_t *outcomes);
/* `column` is NULL to ask for any column. */
bool skua_uses_float_column(const skua_expr *expr, const skua_column_id *column);

skua_operand skua_describe(const skua_judge *j, const skua_expr *expr);
/* For a cast or a call. */
skua_operand skua_describe_call(const skua_judge *j, const skua_expr *expr);
skua_operand skua_describe_unknown(const skua_judge *j, const skua_expr *expr);
skua_operand skua_describe_extreme(const skua_judge *j, const skua_expr *call, bool is_greatest);
skua_operand skua_describe_prefix(const skua_judge *j, const skua_expr *text, int64_t length);

/* Its units hold nothing yet. */
skua_operand_draft skua_operand_begin(const skua_judge *j, skua_type type);
/* Lets the unit hold the values from `min` to `max` too; NULL is no bound. */
void skua_operand_include(skua_operand_draft *draft, size_t unit, const void *min, const void *max);
/* Which of the two bounds of a column are usable. */
int skua_bound_facts(const skua_column_stats *column, skua_physical physical, size_t unit);

/* `side` is SKUA_HAS_MIN or SKUA_HAS_MAX. NULL if it is unknown. */
SKUA_INLINE const void *skua_operand_bound(const skua_operand *operand, size_t unit, int side) {
    const uint8_t *bounds = side == SKUA_HAS_MIN ? operand->min : operand->max;
    return operand->facts[unit] & side ? bounds + unit * skua_physical_width(operand->physical) : NULL;
}

SKUA_INLINE bool skua_is_nan_at(skua_physical physical, const void *values, size_t index) {
    return (physical == SKUA_F32 && isnan(((const float *)values)[index])) ||
           (physical == SKUA_F64 && isnan(((const double *)values)[index]));
}

SKUA_INLINE int64_t skua_count_at(const int64_t *counts, size_t unit) {
    return counts && counts[unit] >= 0 ? counts[unit] : SKUA_COUNT_UNKNOWN;
}

SKUA_INLINE skua_i128 skua_integer_at(skua_physical physical, const void *value) {
    return physical == SKUA_I32   ? *(const int32_t *)value
           : physical == SKUA_I64 ? *(const int64_t *)value
                                  : *(const skua_i128 *)value;
}

SKUA_INLINE skua_match skua_match_of(int outcomes) {
    return !(outcomes & SKUA_CAN_BE_TRUE) ? SKUA_MATCH_NONE
           : outcomes == SKUA_CAN_BE_TRUE ? SKUA_MATCH_ALL
                                          : SKUA_MATCH_SOME;
}
