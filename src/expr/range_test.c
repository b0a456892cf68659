#include "expr/range_test.h"

#include <stdlib.h>

#include "expr/function.h"
#include "expr/preimage.h"

/* ---- Sets of ranges ---- */

static int compare_lows(const void *left, const void *right) {
    const skua_value_range *a = left, *b = right;
    if (a->low.is_null || b->low.is_null)
        return b->low.is_null - a->low.is_null;
    int order = skua_value_compare(&a->low, &b->low);
    return order ? order : b->includes_low - a->includes_low;
}

static bool ends_earlier(const skua_value_range *a, const skua_value_range *b) {
    if (a->high.is_null || b->high.is_null)
        return !a->high.is_null;
    int order = skua_value_compare(&a->high, &b->high);
    return order ? order < 0 : b->includes_high && !a->includes_high;
}

/* Whether some value is in `b` or after it, and in `a` or before it. */
static bool reaches(const skua_value_range *a, const skua_value_range *b) {
    int order = a->high.is_null || b->low.is_null ? 1 : skua_value_compare(&a->high, &b->low);
    return order > 0 || (order == 0 && a->includes_high && b->includes_low);
}

static void end_like(skua_value_range *range, const skua_value_range *other) {
    range->high = other->high;
    range->includes_high = other->includes_high;
}

static void sort_and_join(skua_value_ranges *ranges) {
    if (ranges->count < 2)
        return;
    qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_lows);
    skua_value_range *last = ranges->items;
    for (const skua_value_range *next = last + 1; next < ranges->items + ranges->count; next++) {
        if (!reaches(last, next))
            *++last = *next;
        else if (ends_earlier(last, next))
            end_like(last, next);
    }
    ranges->count = (uint32_t)(last + 1 - ranges->items);
}

static skua_value_range everything(void) {
    return (skua_value_range){.low.is_null = true, .high.is_null = true};
}

static skua_value_ranges complement(skua_arena *arena, skua_value_ranges ranges) {
    skua_value_ranges gaps = {0};
    skua_value_range gap = everything();
    SKUA_EACH(range, ranges) {
        if (!range->low.is_null)
            SKUA_PUSH(arena, &gaps, {gap.low, range->low, gap.includes_low, !range->includes_low});
        if (range->high.is_null)
            return gaps;
        gap.low = range->high;
        gap.includes_low = !range->includes_high;
    }
    SKUA_PUSH(arena, &gaps, gap);
    return gaps;
}

const skua_range_test *skua_range_test_intersect(skua_arena *arena, const skua_range_test *a,
                                                 const skua_range_test *b) {
    skua_range_test *both = SKUA_NEW(arena, skua_range_test);
    *both = (skua_range_test){SKUA_TEST_COLUMN, a->is_exact && b->is_exact, .column = a->column, .type = a->type,
                              .passes_null = a->passes_null && b->passes_null};
    for (uint32_t i = 0, j = 0; i < a->ranges.count && j < b->ranges.count;) {
        const skua_value_range *x = &a->ranges.items[i], *y = &b->ranges.items[j];
        skua_value_range common = compare_lows(x, y) > 0 ? *x : *y;
        bool x_ends_first = ends_earlier(x, y);
        end_like(&common, x_ends_first ? x : y);
        if (reaches(&common, &common))
            SKUA_PUSH(arena, &both->ranges, common);
        ++*(x_ends_first ? &i : &j);
    }
    return both;
}

bool skua_value_range_is_point(const skua_value_range *range) {
    return !range->low.is_null && !range->high.is_null && skua_value_compare(&range->low, &range->high) == 0;
}

bool skua_range_test_is_listed(const skua_range_test *test) {
    SKUA_EACH(range, test->ranges)
        if (!skua_value_range_is_point(range))
            return false;
    return !test->passes_null;
}

/* ---- From conditions ---- */

/* Each function below gives the rows for which its node has the value `wanted`, which takes NOT to the leaves. */

static skua_range_test *new_leaf(skua_arena *arena, const skua_expr *tested) {
    if (tested->kind != SKUA_EXPR_COLUMN || skua_type_is_nested(tested->type))
        return NULL;
    skua_range_test *leaf = SKUA_NEW(arena, skua_range_test);
    *leaf = (skua_range_test){SKUA_TEST_COLUMN, true, .column = tested->column, .type = tested->type};
    return leaf;
}

static skua_value as_end(const skua_value *value) {
    if (value->type.id != SKUA_DECIMAL)
        return *value;
    return skua_value_integer(skua_decimal_type(SKUA_DECIMAL_MAX_DIGITS, value->type.scale),
                              skua_value_as_integer(value));
}

static skua_range_test *of_null_test(skua_arena *arena, const skua_expr *tested, bool is_null) {
    skua_range_test *leaf = new_leaf(arena, tested);
    if (leaf && is_null)
        leaf->passes_null = true;
    else if (leaf)
        SKUA_PUSH(arena, &leaf->ranges, everything());
    return leaf;
}

static skua_range_test *of_comparison(skua_arena *arena, skua_compare_op op, const skua_expr *tested,
                                      const skua_value *constant, bool wanted) {
    op = wanted ? op : skua_compare_negate(op);
    if (constant->is_null && (op == SKUA_DISTINCT || op == SKUA_NOT_DISTINCT))
        return of_null_test(arena, tested, op == SKUA_NOT_DISTINCT);
    skua_range_test *leaf = new_leaf(arena, tested);
    if (!leaf || constant->is_null)
        return leaf;
    skua_value_range range = {as_end(constant), as_end(constant), op != SKUA_GT, op != SKUA_LT};
    range.low.is_null = op == SKUA_LT || op == SKUA_LE;
    range.high.is_null = op == SKUA_GT || op == SKUA_GE;
    SKUA_PUSH(arena, &leaf->ranges, range);
    if (op == SKUA_NE || op == SKUA_DISTINCT)
        leaf->ranges = complement(arena, leaf->ranges);
    leaf->passes_null = op == SKUA_DISTINCT;
    return leaf;
}

static skua_range_test *of_list(skua_arena *arena, const skua_expr *in, bool wanted) {
    skua_range_test *leaf = new_leaf(arena, in->args[0]);
    bool has_null = false;
    for (uint32_t index = 1; leaf && index < in->arg_count; index++) {
        const skua_expr *item = in->args[index];
        if (item->kind != SKUA_EXPR_CONSTANT)
            return NULL;
        has_null |= item->value->is_null;
        if (!item->value->is_null)
            SKUA_PUSH(arena, &leaf->ranges, {as_end(item->value), as_end(item->value), true, true});
    }
    if (leaf)
        sort_and_join(&leaf->ranges);
    if (leaf && !wanted)
        leaf->ranges = has_null ? (skua_value_ranges){0} : complement(arena, leaf->ranges);
    return leaf;
}

static skua_range_test *of_prefix_test(skua_arena *arena, const skua_expr *call, bool wanted) {
    const skua_function *function = call->function;
    skua_bytes prefix = function->required_prefix ? function->required_prefix(arena, call) : (skua_bytes){0};
    skua_range_test *leaf = prefix.size > 0 ? new_leaf(arena, call->args[0]) : NULL;
    skua_prefix_fit fit = leaf && function->prefix_fit ? function->prefix_fit(arena, call) : SKUA_PREFIX_SOME;
    if (!leaf || (!wanted && fit == SKUA_PREFIX_SOME))
        return NULL;
    char *bytes = memcpy(skua_arena_take(arena, prefix.size + 1), prefix.data, prefix.size);
    bytes[prefix.size] = (char)UINT8_MAX;
    bool is_point = fit == SKUA_PREFIX_ITSELF;
    SKUA_PUSH(arena, &leaf->ranges,
              {skua_value_text(bytes, prefix.size), skua_value_text(bytes, prefix.size + !is_point), true, is_point});
    if (!wanted)
        leaf->ranges = complement(arena, leaf->ranges);
    leaf->is_exact = fit != SKUA_PREFIX_SOME;
    return leaf;
}

static skua_range_test *of_preimage(skua_ctx *cx, skua_arena *arena, const skua_expr *condition,
                                    const skua_expr *column, bool wanted) {
    skua_range_test *leaf = new_leaf(arena, column);
    if (!skua_find_preimage(cx, arena, wanted ? condition : skua_expr_test(arena, SKUA_EXPR_NOT, condition), leaf))
        return NULL;
    SKUA_EACH(range, leaf->ranges) {
        range->low = range->low.is_null ? range->low : as_end(&range->low);
        range->high = range->high.is_null ? range->high : as_end(&range->high);
    }
    return leaf;
}

static skua_range_test *of_condition(skua_ctx *cx, skua_arena *arena, const skua_expr *condition, bool wanted);

/* Terms on one column become one, so that a range is looked up as such and not as its two sides. */
static void add_term(skua_arena *arena, skua_range_test *junction, const skua_range_test *term) {
    SKUA_EACH(known, junction->terms) {
        if (term->kind != SKUA_TEST_COLUMN || (*known)->kind != SKUA_TEST_COLUMN || (*known)->column != term->column)
            continue;
        if (junction->kind == SKUA_TEST_ALL_OF) {
            *known = skua_range_test_intersect(arena, *known, term);
            return;
        }
        skua_range_test *either = (skua_range_test *)*known;
        SKUA_EACH(range, term->ranges)
            SKUA_PUSH(arena, &either->ranges, *range);
        either->is_exact &= term->is_exact;
        either->passes_null |= term->passes_null;
        return;
    }
    SKUA_PUSH(arena, &junction->terms, term);
}

static skua_range_test *of_junction(skua_ctx *cx, skua_arena *arena, const skua_expr *node, bool wanted) {
    skua_range_test *junction = SKUA_NEW(arena, skua_range_test);
    junction->kind = (node->kind == SKUA_EXPR_AND) == wanted ? SKUA_TEST_ALL_OF : SKUA_TEST_ANY_OF;
    junction->is_exact = true;
    for (uint32_t index = 0; index < node->arg_count; index++) {
        const skua_range_test *term = of_condition(cx, arena, node->args[index], wanted);
        if (!term && junction->kind == SKUA_TEST_ANY_OF)
            return NULL;
        junction->is_exact &= term && term->is_exact;
        if (term)
            add_term(arena, junction, term);
    }
    SKUA_EACH(term, junction->terms)
        sort_and_join(&((skua_range_test *)*term)->ranges);
    if (junction->terms.count != 1)
        return junction->terms.count > 0 ? junction : NULL;
    skua_range_test *only = (skua_range_test *)junction->terms.items[0];
    only->is_exact = junction->is_exact;
    return only;
}

static skua_range_test *of_condition(skua_ctx *cx, skua_arena *arena, const skua_expr *condition, bool wanted) {
    const skua_expr *const *args = condition->args;
    const skua_expr *column = skua_preimage_column(cx, arena, condition);
    if (column)
        return of_preimage(cx, arena, condition, column, wanted);
    skua_value yes = skua_value_boolean(true);
    switch (condition->kind) {
    case SKUA_EXPR_COLUMN: return of_comparison(arena, SKUA_EQ, condition, &yes, wanted);
    case SKUA_EXPR_COMPARE:
        if (args[1]->kind == SKUA_EXPR_CONSTANT)
            return of_comparison(arena, condition->op, args[0], args[1]->value, wanted);
        if (args[0]->kind == SKUA_EXPR_CONSTANT)
            return of_comparison(arena, skua_compare_mirror(condition->op), args[1], args[0]->value, wanted);
        return NULL;
    case SKUA_EXPR_IS_NULL: return of_null_test(arena, args[0], wanted);
    case SKUA_EXPR_IS_NOT_NULL: return of_null_test(arena, args[0], !wanted);
    case SKUA_EXPR_IN: return of_list(arena, condition, wanted);
    case SKUA_EXPR_CALL: return of_prefix_test(arena, condition, wanted);
    case SKUA_EXPR_AND:
    case SKUA_EXPR_OR: return of_junction(cx, arena, condition, wanted);
    case SKUA_EXPR_NOT: return of_condition(cx, arena, args[0], !wanted);
    default: return NULL;
    }
}

const skua_range_test *skua_range_test_of(skua_ctx *cx, skua_arena *arena, const skua_expr *condition) {
    skua_range_test *test = of_condition(cx, arena, condition, true);
    /* A term that can fail may do so for a row that passes by another. */
    if (test && condition->can_fail && !skua_preimage_column(cx, arena, condition))
        test->is_exact = false;
    return test;
}
