/* Describes a cast or a call by running it on a few *points* of each unit. With a trend, those are the ends of its
 * stretches. Without one, a unit is known only if it has one value of each argument. */
#include "base/text.h"
#include "expr/exact.h"
#include "expr/statistics/judge.h"
#include "expr/trend.h"

enum { MOST_FREE_ARGS = 3, MOST_STRETCHES = 16 };

typedef __typeof__(((skua_value *)0)->as) cell;

typedef struct point {
    cell args[MOST_FREE_ARGS];
    cell result;
    uint32_t unit;
    enum { GIVES_VALUE, GIVES_NULL, FAILS, IS_NOT_RUN } fate;
} point;

typedef struct sampler {
    const skua_judge *j;
    skua_ctx cx; /* its errors are not the query's */
    skua_expr expr;
    bool turns_errors_into_null;
    bool has_trend;
    skua_trend trend;
    uint32_t free_count;
    uint32_t positions[MOST_FREE_ARGS];
    skua_operand free[MOST_FREE_ARGS];
    SKUA_LIST(point) points;
    void *state;
    skua_operand_draft draft;
} sampler;

static const skua_function *function_of(const sampler *self) {
    return self->expr.kind == SKUA_EXPR_CALL ? self->expr.function : NULL;
}

static double float_of(skua_physical physical, const cell *value) {
    return physical == SKUA_F32 ? (double)value->f32 : physical == SKUA_F64 ? value->f64 : 0;
}

static int sign_of(skua_physical physical, const cell *value) {
    static const cell zero = {.i128 = 0};
    int order = skua_physical_compare(physical, value, &zero);
    return (order > 0) - (order < 0);
}

static void may_give_anything(sampler *self, uint32_t unit, bool may_be_null) {
    skua_operand_include(&self->draft, unit, NULL, NULL);
    self->draft.facts[unit] |= (may_be_null ? SKUA_MAY_HOLD_NULL : 0) |
                               (skua_type_is_float(self->expr.type) && !self->trend.is_cyclic ? SKUA_MAY_HOLD_NAN : 0);
}

static void may_fail(sampler *self, uint32_t unit) {
    self->draft.facts[unit] |= self->turns_errors_into_null ? SKUA_MAY_HOLD_NULL : SKUA_MAY_FAIL;
}

static void give_up(sampler *self, uint32_t unit) {
    may_give_anything(self, unit, !self->has_trend);
    if (self->expr.step_can_fail)
        may_fail(self, unit);
}

/* ---- Choosing points ---- */

/* A missing bound of a number or a time is the end of its type. */
static bool find_end(const skua_operand *arg, uint32_t unit, int side, cell *out) {
    const void *bound = skua_operand_bound(arg, unit, side);
    *out = (cell){.i128 = 0};
    if (bound)
        skua_physical_copy(arg->physical, out, bound);
    else if (arg->physical == SKUA_F32)
        out->f32 = side == SKUA_HAS_MIN ? -INFINITY : INFINITY;
    else if (arg->physical == SKUA_F64)
        out->f64 = side == SKUA_HAS_MIN ? -(double)INFINITY : (double)INFINITY;
    else if (arg->type.id >= SKUA_SMALLINT && arg->type.id < SKUA_INTERVAL)
        skua_exact_store(arg->physical, out,
                         side == SKUA_HAS_MIN ? skua_exact_range_of(arg->type).min - (arg->type.precision == 38)
                                              : skua_exact_range_of(arg->type).max + (arg->type.precision == 38));
    else
        return false;
    return true;
}

static point *add_point(sampler *self, uint32_t unit) {
    SKUA_PUSH(self->j->scratch, &self->points, {.unit = unit});
    return &self->points.items[self->points.count - 1];
}

/* Equal values may still differ to a function without a trend: the two zeros, and intervals of one length. */
static bool stands_for_its_equals(const sampler *self, const skua_operand *arg, const cell *value) {
    if (arg->type.id == SKUA_VARCHAR)
        return skua_utf8_is_valid(skua_string_data(&value->string), value->string.length);
    if (self->has_trend)
        return true;
    return skua_type_is_float(arg->type) ? sign_of(arg->physical, value) != 0 : arg->type.id != SKUA_INTERVAL;
}

static bool add_stretches(sampler *self, uint32_t unit, int64_t first, int64_t last, uint32_t most) {
    for (uint32_t count = 0; count < most; count++) {
        int64_t end = SKUA_MIN(self->trend.stretch_end(&self->trend, first), last);
        skua_exact_store(self->free[0].physical, add_point(self, unit)->args, first);
        skua_exact_store(self->free[0].physical, add_point(self, unit)->args, end);
        if (end == last)
            return true;
        first = end + 1;
    }
    return false;
}

/* Beyond the disorder, only the stretches at each end of a unit can hold its extremes. */
static bool add_outer_stretches(sampler *self, uint32_t unit, int64_t first, int64_t last) {
    int64_t disorder = self->trend.disorder;
    if (disorder == 0 || (skua_i128)last - first <= (skua_i128)2 * disorder)
        return add_stretches(self, unit, first, last, disorder == 0 ? 1 : MOST_STRETCHES);
    return add_stretches(self, unit, first, first + disorder, MOST_STRETCHES) &&
           add_stretches(self, unit, last - disorder, last, MOST_STRETCHES);
}

static bool add_corners(sampler *self, uint32_t unit, cell ends[][2]) {
    uint32_t last = self->free_count - 1;
    skua_physical physical = self->free[last].physical;
    skua_trend_shape shape = self->trend.shape;
    bool meets_zero =
        shape != SKUA_MONOTONIC && sign_of(physical, &ends[last][0]) * sign_of(physical, &ends[last][1]) <= 0;
    if (meets_zero && shape == SKUA_DIVIDES && self->positions[last] == 1)
        return false;
    for (uint32_t corner = 0; corner < 1U << self->free_count; corner++) {
        point *added = add_point(self, unit);
        for (uint32_t arg = 0; arg < self->free_count; arg++)
            added->args[arg] = ends[arg][(corner >> arg) & 1];
    }
    if (meets_zero && shape == SKUA_TURNS_AT_ZERO)
        add_point(self, unit);
    return true;
}

/* Between infinite ends may lie an overflow, or a zero that an infinity turns into NaN. */
static void mind_infinities(sampler *self, uint32_t unit, cell ends[][2]) {
    uint32_t infinite = 0;
    for (uint32_t arg = 0; arg < self->free_count; arg++)
        infinite += isinf(float_of(self->free[arg].physical, &ends[arg][0])) ||
                    isinf(float_of(self->free[arg].physical, &ends[arg][1]));
    if ((infinite > 0 || self->trend.fails_inside) && self->expr.step_can_fail)
        may_fail(self, unit);
    if (infinite > 0 && self->free_count > 1)
        self->draft.facts[unit] |= SKUA_MAY_HOLD_NAN;
}

static bool add_points(sampler *self, uint32_t unit) {
    cell ends[MOST_FREE_ARGS][2];
    bool is_one_point = true;
    for (uint32_t arg = 0; arg < self->free_count; arg++) {
        const skua_operand *free = &self->free[arg];
        if (!find_end(free, unit, SKUA_HAS_MIN, &ends[arg][0]) || !find_end(free, unit, SKUA_HAS_MAX, &ends[arg][1]))
            return false;
        is_one_point = is_one_point && skua_equal(free->physical, &ends[arg][0], 0, &ends[arg][1], 0) &&
                       stands_for_its_equals(self, free, &ends[arg][0]);
    }
    if (is_one_point) {
        point *added = add_point(self, unit);
        for (uint32_t arg = 0; arg < self->free_count; arg++)
            added->args[arg] = ends[arg][0];
        return true;
    }
    if (!self->has_trend)
        return false;
    mind_infinities(self, unit, ends);
    if (!self->trend.stretch_end && !self->trend.has_domain)
        return add_corners(self, unit, ends);
    int64_t first = (int64_t)skua_integer_at(self->free[0].physical, &ends[0][0]);
    int64_t last = (int64_t)skua_integer_at(self->free[0].physical, &ends[0][1]);
    if (self->trend.has_domain && (first < self->trend.first || last > self->trend.last))
        return false;
    return self->trend.stretch_end ? add_outer_stretches(self, unit, first, last) : add_corners(self, unit, ends);
}

static void plan_unit(sampler *self, uint32_t unit) {
    int in_any = 0;
    bool all_hold_values = true, none_is_null = true;
    for (uint32_t arg = 0; arg < self->free_count; arg++) {
        int facts = self->free[arg].facts[unit];
        in_any |= facts;
        all_hold_values &= (facts & SKUA_MAY_HOLD_VALUE) != 0;
        none_is_null &= (facts & SKUA_MAY_NOT_BE_NULL) != 0;
    }
    self->draft.facts[unit] = (uint8_t)(in_any & (SKUA_MAY_HOLD_NULL | SKUA_MAY_FAIL));
    bool sees_null = (in_any & SKUA_MAY_HOLD_NULL) && function_of(self) && function_of(self)->sees_nulls;
    bool sees_nan = (in_any & SKUA_MAY_HOLD_NAN) && none_is_null;
    if (sees_null || (sees_nan && !self->has_trend)) {
        give_up(self, unit);
        return;
    }
    if (sees_nan && skua_type_is_float(self->expr.type))
        self->draft.facts[unit] |= SKUA_MAY_HOLD_NAN;
    else if (sees_nan)
        may_fail(self, unit);
    uint32_t known_points = self->points.count;
    if (all_hold_values && !add_points(self, unit)) {
        self->points.count = known_points;
        give_up(self, unit);
    }
}

/* ---- Running them ---- */

/* Kernels may read past the end of a text. */
static skua_string padded(skua_arena *arena, const skua_string *text) {
    char *copy = skua_arena_zeroed(arena, (size_t)text->length + SKUA_PADDING);
    return skua_string_view(memcpy(copy, skua_string_data(text), text->length), text->length);
}

static const skua_vector *arguments_for(const sampler *self, const point *points, uint32_t count) {
    skua_arena *scratch = self->j->scratch;
    skua_vector *args = SKUA_TAKE_ARRAY(scratch, skua_vector, self->expr.arg_count);
    for (uint32_t position = 0, arg = 0; position < self->expr.arg_count; position++) {
        if (arg == self->free_count || self->positions[arg] != position) {
            args[position] = skua_vector_constant(self->expr.args[position]->value);
            continue;
        }
        skua_physical physical = self->free[arg].physical;
        size_t width = skua_physical_width(physical);
        uint8_t *values = skua_arena_take(scratch, count * width + SKUA_PADDING);
        for (uint32_t row = 0; row < count; row++) {
            cell value = points[row].args[arg];
            if (physical == SKUA_STRING)
                value.string = padded(scratch, &value.string);
            skua_physical_copy(physical, values + row * width, &value);
        }
        args[position] = skua_vector_flat(physical, values, NULL);
        arg++;
    }
    return args;
}

/* A batch that fails is halved until the points that fail are alone. */
static void run_points(sampler *self, point *points, uint32_t count) {
    skua_arena *scratch = self->j->scratch;
    skua_call call = {&self->expr, arguments_for(self, points, count), count, NULL, scratch, self->state};
    skua_vector results;
    if ((function_of(self) ? function_of(self)->run : skua_cast_run)(&self->cx, &call, &results) == SKUA_OK) {
        results = skua_vector_flatten(scratch, &results, self->expr.type, count);
        for (uint32_t row = 0; row < count; row++) {
            points[row].fate = skua_vector_is_null(&results, row) ? GIVES_NULL : GIVES_VALUE;
            skua_physical_copy(results.physical, &points[row].result,
                               (const uint8_t *)results.values + row * skua_physical_width(results.physical));
        }
    } else if (!skua_error_is_bad_value(self->cx.error.code)) {
        for (uint32_t row = 0; row < count; row++)
            points[row].fate = IS_NOT_RUN;
    } else if (count == 1) {
        points->fate = FAILS;
    } else {
        run_points(self, points, count / 2);
        run_points(self, points + count / 2, count - count / 2);
    }
}

/* ---- Reading the results ---- */

/* For a unit whose points all fail. */
static bool always_fails(const sampler *self, const point *points, uint32_t count, bool takes_zero) {
    skua_physical physical = self->free[0].physical;
    return count == 1 || (takes_zero && sign_of(physical, points[0].args) == sign_of(physical, points[1].args) &&
                          sign_of(physical, points[0].args) == sign_of(physical, points[count - 1].args));
}

static void gather_unit(sampler *self, const point *points, uint32_t count, bool takes_zero) {
    uint32_t unit = points->unit, failures = 0;
    for (const point *at = points; at < points + count; at++) {
        bool is_nan = at->fate == GIVES_VALUE && skua_is_nan_at(self->draft.operand.physical, &at->result, 0);
        if (at->fate == IS_NOT_RUN || (is_nan && count > 1))
            give_up(self, unit);
        else if (at->fate == FAILS)
            failures++;
        else if (is_nan || at->fate == GIVES_NULL)
            self->draft.facts[unit] |= is_nan ? SKUA_MAY_HOLD_NAN : SKUA_MAY_HOLD_NULL;
        else
            skua_operand_include(&self->draft, unit, &at->result, &at->result);
        if (at->fate == IS_NOT_RUN)
            self->draft.facts[unit] |= SKUA_MAY_FAIL;
    }
    if (failures == 0)
        return;
    may_fail(self, unit);
    if (self->trend.rises && failures == 1 && count == 2)
        skua_operand_include(&self->draft, unit, points[0].fate == GIVES_VALUE ? &points[0].result : NULL,
                             points[1].fate == GIVES_VALUE ? &points[1].result : NULL);
    else if (failures < count || !(self->j->drops_failures || self->turns_errors_into_null) ||
             !always_fails(self, points, count, takes_zero))
        may_give_anything(self, unit, false);
}

static bool takes_zero(sampler *self) {
    if (!self->has_trend || self->free_count > 1 || self->trend.fails_inside || !self->expr.step_can_fail)
        return false;
    point zero = {0};
    run_points(self, &zero, 1);
    return zero.fate == GIVES_VALUE;
}

static void sample(sampler *self) {
    const skua_function *function = function_of(self);
    if (self->points.count == 0)
        return;
    if (function && function->prepare)
        self->state = function->prepare(self->j->scratch, &self->expr);
    point *points = self->points.items;
    for (uint32_t first = 0; first < self->points.count; first += SKUA_BATCH_ROWS)
        run_points(self, points + first, SKUA_MIN(self->points.count - first, SKUA_BATCH_ROWS));
    bool is_zero_taken = takes_zero(self);
    for (uint32_t first = 0, end = 0; first < self->points.count; first = end) {
        while (end < self->points.count && points[end].unit == points[first].unit)
            end++;
        gather_unit(self, points + first, end - first, is_zero_taken);
    }
}

static bool describe_arguments(sampler *self) {
    for (uint32_t position = 0; position < self->expr.arg_count; position++) {
        const skua_expr *arg = self->expr.args[position];
        if (arg->kind == SKUA_EXPR_CONSTANT && !arg->value->is_null) {
            skua_physical physical = skua_type_physical(arg->type);
            self->has_trend &= isfinite(float_of(physical, &arg->value->as)) != 0;
            continue;
        }
        if (self->free_count == MOST_FREE_ARGS || skua_type_is_nested(arg->type))
            return false;
        self->positions[self->free_count] = position;
        self->free[self->free_count++] = skua_describe(self->j, arg);
    }
    return self->free_count > 0;
}

skua_operand skua_describe_call(const skua_judge *j, const skua_expr *expr) {
    if (!j->stats->query || expr->body || expr->volatility == SKUA_VOLATILE)
        return skua_describe_unknown(j, expr);
    sampler *self = SKUA_NEW(j->scratch, sampler);
    self->j = j;
    self->cx.query = j->stats->query;
    self->cx.drops_bad_values = true;
    self->expr = *expr;
    if (function_of(self) == &skua_try_cast_function) {
        self->expr.kind = SKUA_EXPR_CAST;
        self->turns_errors_into_null = self->expr.step_can_fail = true;
    }
    self->has_trend = skua_trend_of(&self->cx, j->scratch, expr, &self->trend);
    if (self->has_trend && self->trend.shape == SKUA_KEEPS_PREFIX)
        return skua_describe_prefix(j, expr->args[0], self->trend.length);
    if (self->has_trend && (self->trend.shape == SKUA_PICKS_LEAST || self->trend.shape == SKUA_PICKS_GREATEST))
        return skua_describe_extreme(j, expr, self->trend.shape == SKUA_PICKS_GREATEST);
    if (!describe_arguments(self))
        return skua_describe_unknown(j, expr);
    if (!self->has_trend)
        self->trend = (skua_trend){0};
    self->draft = skua_operand_begin(j, expr->type);
    for (uint32_t unit = 0; unit < j->count; unit++)
        plan_unit(self, unit);
    sample(self);
    return self->draft.operand;
}
