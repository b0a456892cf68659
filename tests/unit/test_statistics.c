/* Verdicts from statistics, against evaluating the condition on every row. */
#include <math.h>

#include "expr/fold.h"
#include "expr/statistics.h"
#include "expr/typing.h"
#include "support.h"
#include "vector/value_text.h"

enum { MAX_UNITS = 20, MAX_ROWS = 3, POOL_SIZE = 5, COLUMN_COUNT = 2 };

/* A column's type, a type that it may be cast to, and the values of both. */
typedef struct domain {
    skua_type type;
    skua_type cast;
    const char *pool[POOL_SIZE];
} domain;

static const domain domains[] = {
    {{SKUA_BOOLEAN}, {SKUA_BOOLEAN}, {"false", "true", "false", "true", "true"}},
    {{SKUA_INT}, {SKUA_BIGINT}, {"-2147483648", "-1", "0", "1", "2147483647"}},
    {{SKUA_INT}, {SKUA_DECIMAL, 30, 5}, {"-7", "-1", "0", "1", "2147483647"}},
    {{SKUA_BIGINT}, {SKUA_INT}, {"-3", "-1", "0", "1", "2"}},
    {{SKUA_BIGINT}, {SKUA_DOUBLE}, {"-1", "0", "9007199254740992", "9007199254740993", "9223372036854775807"}},
    {{SKUA_INT}, {SKUA_REAL}, {"-1", "0", "16777216", "16777217", "16777219"}},
    {{SKUA_DECIMAL, 18, 2}, {SKUA_DOUBLE}, {"-0.07", "0.1", "0.29", "1.15", "9999999999999999.99"}},
    {{SKUA_DECIMAL, 9, 2}, {SKUA_DECIMAL, 9, 1}, {"-0.05", "0.04", "0.05", "0.14", "1"}},
    {{SKUA_DECIMAL, 38, 20}, {SKUA_REAL}, {"-1e15", "0.1", "0.3", "0.7", "123456789012.3456789"}},
    {{SKUA_REAL}, {SKUA_DOUBLE}, {"-Infinity", "-0", "0", "0.1", "NaN"}},
    {{SKUA_DOUBLE}, {SKUA_DOUBLE}, {"-1.5", "0", "2", "Infinity", "NaN"}},
    {{SKUA_DATE}, {SKUA_TIMESTAMP}, {"1969-12-31", "1970-01-01", "1970-01-02", "2024-02-29", "0001-01-01"}},
    {{SKUA_TIMESTAMP},
     {SKUA_DATE},
     {"1969-12-31 00:00", "1969-12-31 23:59", "1970-01-01", "1970-01-01 12:00", "2000-01-01"}},
    {{SKUA_TIMESTAMPTZ}, {SKUA_DATE}, {"1969-12-31 23:59", "1970-01-01", "1970-01-02", "1970-01-03", "2000-01-01"}},
    {{SKUA_VARCHAR}, {SKUA_VARCHAR}, {"", "a", "a text past twelve bytes", "a text past twelve bytez", "é"}},
    {{SKUA_INT}, {SKUA_VARCHAR}, {"-1", "2", "10", "9", "100"}},
};

typedef struct trial {
    test_query *test;
    skua_arena *arena;
    const domain *domains[COLUMN_COUNT];
    uint32_t unit_count;
    int64_t sizes[MAX_UNITS];
    skua_value rows[MAX_UNITS][MAX_ROWS][COLUMN_COUNT];
    const skua_value *row; /* the one being evaluated */
} trial;

static uint32_t pick(trial *t, size_t count) {
    return (uint32_t)(test_random(t->test) % count);
}

static skua_value parse(test_query *test, skua_arena *arena, skua_type type, const char *text) {
    skua_value value = skua_value_null(type);
    if (text)
        assert_ok(&test->cx, skua_value_parse(&test->cx, arena, type, text, strlen(text), &value));
    return value;
}

static skua_value random_value(trial *t, uint32_t column) {
    uint32_t index = pick(t, POOL_SIZE + 1);
    return parse(t->test, t->arena, t->domains[column]->type,
                 index < POOL_SIZE ? t->domains[column]->pool[index] : NULL);
}

static const skua_expr *cast(trial *t, const skua_expr *expr, skua_type type) {
    assert_ok(&t->test->cx, skua_typed_cast(&t->test->cx, t->arena, expr, type, &expr));
    return expr;
}

static const skua_expr *random_constant(trial *t, uint32_t column, skua_type type) {
    const skua_expr *expr = cast(t, skua_expr_constant(t->arena, random_value(t, column)), type);
    assert_ok(&t->test->cx, skua_expr_fold(&t->test->cx, t->arena, expr, &expr));
    return expr;
}

static const skua_expr *random_prefix_test(trial *t, const skua_expr *operand) {
    static const char *const patterns[] = {"",     "%",  "a",  "a%", "a_t%s", "a text past twelve bytez%",
                                           "\\a%", "é%", "b%", NULL};
    const char *pattern = patterns[pick(t, SKUA_COUNT_OF(patterns))];
    skua_exprs args = {0};
    SKUA_PUSH(t->arena, &args, operand);
    SKUA_PUSH(t->arena, &args, skua_expr_constant(t->arena, parse(t->test, t->arena, operand->type, pattern)));
    const skua_expr *call = NULL;
    assert_ok(&t->test->cx, skua_typed_call(&t->test->cx, t->arena, pick(t, 3) ? "like" : "starts_with", args, &call));
    return call;
}

static const skua_expr *random_leaf(trial *t) {
    uint32_t column = pick(t, COLUMN_COUNT);
    skua_type type = pick(t, 2) ? t->domains[column]->type : t->domains[column]->cast;
    const skua_expr *operand = cast(t, skua_expr_column(t->arena, column, t->domains[column]->type), type);
    skua_compare_op op = (skua_compare_op)pick(t, SKUA_NOT_DISTINCT + 1);
    skua_exprs items = {0};
    if (type.id == SKUA_VARCHAR && pick(t, 2))
        return random_prefix_test(t, operand);
    switch (pick(t, 7)) {
    case 0: return skua_expr_test(t->arena, pick(t, 2) ? SKUA_EXPR_IS_NULL : SKUA_EXPR_IS_NOT_NULL, operand);
    case 1: return type.id == SKUA_BOOLEAN ? operand : skua_expr_boolean(t->arena, pick(t, 2));
    case 2:
    case 3:
        SKUA_PUSH(t->arena, &items, operand);
        for (uint32_t count = 1 + pick(t, 4); count > 0; count--)
            SKUA_PUSH(t->arena, &items, random_constant(t, column, type));
        return skua_expr_nary(t->arena, SKUA_EXPR_IN, items);
    case 4: return skua_expr_compare(t->arena, op, random_constant(t, column, type), operand);
    default: return skua_expr_compare(t->arena, op, operand, random_constant(t, column, type));
    }
}

static const skua_expr *random_condition(trial *t, int depth) {
    uint32_t choice = depth == 0 ? 0 : pick(t, 4);
    if (choice == 0)
        return random_leaf(t);
    if (choice == 1)
        return skua_expr_test(t->arena, SKUA_EXPR_NOT, random_condition(t, depth - 1));
    skua_exprs terms = {0};
    for (uint32_t count = 2 + pick(t, 2); count > 0; count--)
        SKUA_PUSH(t->arena, &terms, random_condition(t, depth - 1));
    return skua_expr_junction(t->arena, choice == 2 ? SKUA_EXPR_AND : SKUA_EXPR_OR, terms);
}

static bool is_nan(const skua_value *value) {
    return skua_type_is_float(value->type) &&
           isnan(value->type.id == SKUA_REAL ? (double)value->as.f32 : value->as.f64);
}

/* True statistics, of which each may be left out. */
static skua_column_stats summarize(trial *t, uint32_t column) {
    skua_type type = t->domains[column]->type;
    skua_value min[MAX_UNITS];
    skua_value max[MAX_UNITS];
    int64_t *nulls = SKUA_NEW_ARRAY(t->arena, int64_t, t->unit_count);
    int64_t *nans = SKUA_NEW_ARRAY(t->arena, int64_t, t->unit_count);
    for (uint32_t unit = 0; unit < t->unit_count; unit++) {
        min[unit] = max[unit] = skua_value_null(type);
        for (int64_t row = 0; row < t->sizes[unit]; row++) {
            const skua_value *value = &t->rows[unit][row][column];
            nulls[unit] += value->is_null;
            nans[unit] += !value->is_null && is_nan(value);
            if (value->is_null || is_nan(value))
                continue;
            if (min[unit].is_null || skua_value_compare(value, &min[unit]) < 0)
                min[unit] = *value;
            if (max[unit].is_null || skua_value_compare(value, &max[unit]) > 0)
                max[unit] = *value;
        }
        min[unit].is_null |= pick(t, 8) == 0;
        max[unit].is_null |= pick(t, 8) == 0;
        nulls[unit] = pick(t, 8) ? nulls[unit] : SKUA_COUNT_UNKNOWN;
        nans[unit] = pick(t, 8) ? nans[unit] : SKUA_COUNT_UNKNOWN;
    }
    return (skua_column_stats){column, skua_vector_from_values(t->arena, type, min, t->unit_count),
                               skua_vector_from_values(t->arena, type, max, t->unit_count), nulls,
                               pick(t, 8) ? nans : NULL};
}

static const skua_expr *put_in_row(void *context, const skua_expr *expr) {
    trial *t = context;
    return expr->kind == SKUA_EXPR_COLUMN ? skua_expr_constant(t->arena, t->row[expr->column]) : NULL;
}

static bool row_passes(trial *t, const skua_expr *condition, const skua_value *row) {
    skua_value result;
    t->row = row;
    const skua_expr *closed = skua_expr_replace(t->arena, condition, put_in_row, t);
    assert_ok(&t->test->cx, skua_expr_value(&t->test->cx, t->arena, closed, &result));
    return !result.is_null && result.as.boolean;
}

static void run_trial(test_query *test, size_t verdict_counts[3]) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(&test->cx);
    trial t = {test, &arena};
    t.unit_count = pick(&t, 3) ? 4 : MAX_UNITS;
    for (uint32_t column = 0; column < COLUMN_COUNT; column++)
        t.domains[column] = &domains[pick(&t, SKUA_COUNT_OF(domains))];
    for (uint32_t unit = 0; unit < t.unit_count; unit++) {
        t.sizes[unit] = 1 + pick(&t, MAX_ROWS);
        for (int64_t cell = 0; cell < t.sizes[unit] * COLUMN_COUNT; cell++)
            t.rows[unit][cell / COLUMN_COUNT][cell % COLUMN_COUNT] = random_value(&t, (uint32_t)(cell % COLUMN_COUNT));
    }
    skua_column_stats columns[COLUMN_COUNT] = {summarize(&t, 0), summarize(&t, 1)};
    skua_stats stats = {t.unit_count, pick(&t, 8) ? t.sizes : NULL, columns, pick(&t, 8) ? COLUMN_COUNT : 1,
                        test->cx.query};
    const skua_expr *condition = random_condition(&t, (int)pick(&t, 3));
    skua_match verdicts[MAX_UNITS];
    skua_stats_judge(&arena, condition, &stats, verdicts);
    for (uint32_t unit = 0; unit < t.unit_count; unit++) {
        verdict_counts[verdicts[unit]]++;
        for (int64_t row = 0; verdicts[unit] != SKUA_MATCH_SOME && row < t.sizes[unit]; row++)
            assert_int_equal(row_passes(&t, condition, t.rows[unit][row]), verdicts[unit] == SKUA_MATCH_ALL);
    }
}

static void verdicts_hold_for_every_row(void **state) {
    size_t counts[3] = {0};
    for (int i = 0; i < 10000; i++)
        run_trial(*state, counts);
    /* "Some" is always right, so the others must be common for this test to mean anything. */
    assert_true(counts[SKUA_MATCH_NONE] * 4 > counts[SKUA_MATCH_SOME]);
    assert_true(counts[SKUA_MATCH_ALL] * 8 > counts[SKUA_MATCH_SOME]);
}

/* One unit of ten rows. */
typedef struct unit_facts {
    skua_type type;
    const char *min, *max;
    int64_t nulls, nans;
} unit_facts;

static skua_match judge_one(test_query *test, unit_facts facts, const skua_expr *condition) {
    skua_value min = parse(test, &test->arena, facts.type, facts.min);
    skua_value max = parse(test, &test->arena, facts.type, facts.max);
    skua_column_stats column = {0, skua_vector_from_values(&test->arena, facts.type, &min, 1),
                                skua_vector_from_values(&test->arena, facts.type, &max, 1), &facts.nulls, &facts.nans};
    skua_match verdict;
    skua_stats_judge(&test->arena, condition, &(skua_stats){1, &(int64_t){10}, &column, 1, test->cx.query}, &verdict);
    return verdict;
}

static void comparisons_get_the_sharpest_verdict(void **state) {
    static const struct {
        unit_facts facts;
        skua_compare_op op;
        skua_type type;
        const char *constant;
        skua_match expected;
    } cases[] = {
        {{{SKUA_INT}, "1", "5", 0}, SKUA_GT, {SKUA_INT}, "5", SKUA_MATCH_NONE},
        {{{SKUA_INT}, "1", "5", 0}, SKUA_LE, {SKUA_INT}, "5", SKUA_MATCH_ALL},
        {{{SKUA_INT}, "1", "5", 1}, SKUA_LE, {SKUA_INT}, "5", SKUA_MATCH_SOME},
        {{{SKUA_INT}, "1", "5", -1}, SKUA_DISTINCT, {SKUA_INT}, "6", SKUA_MATCH_ALL},
        {{{SKUA_INT}, "5", "5", -1}, SKUA_NE, {SKUA_INT}, "5", SKUA_MATCH_NONE},
        {{{SKUA_INT}, NULL, NULL, 10}, SKUA_NE, {SKUA_INT}, "5", SKUA_MATCH_NONE},
        {{{SKUA_INT}, NULL, NULL, 11}, SKUA_NE, {SKUA_INT}, "5", SKUA_MATCH_SOME},
        {{{SKUA_INT}, "5", "1", 0}, SKUA_EQ, {SKUA_INT}, "9", SKUA_MATCH_SOME},
        {{{SKUA_INT}, "1", "5", 0}, SKUA_GT, {SKUA_BIGINT}, "5", SKUA_MATCH_NONE},
        {{{SKUA_INT}, "1", "5", 0}, SKUA_LT, {SKUA_DOUBLE}, "5.5", SKUA_MATCH_ALL},
        {{{SKUA_INT}, "1", "5", 0}, SKUA_GT, {SKUA_DECIMAL, 20, 1}, "5.0", SKUA_MATCH_NONE},
        /* A narrowing cast can fail, so its filter must still run. */
        {{{SKUA_BIGINT}, "1", NULL, 0}, SKUA_GT, {SKUA_INT}, "0", SKUA_MATCH_SOME},
        {{{SKUA_DATE}, "2020-01-01", "2020-01-31", 0}, SKUA_GT, {SKUA_TIMESTAMP}, "2020-01-31", SKUA_MATCH_NONE},
        {{{SKUA_DOUBLE}, "1", "5", 0, 0}, SKUA_GT, {SKUA_DOUBLE}, "9", SKUA_MATCH_NONE},
        {{{SKUA_DOUBLE}, "1", "5", 0, -1}, SKUA_GT, {SKUA_DOUBLE}, "9", SKUA_MATCH_SOME},
        {{{SKUA_DOUBLE}, "1", "5", 0, -1}, SKUA_GT, {SKUA_DOUBLE}, "0", SKUA_MATCH_ALL},
        {{{SKUA_DOUBLE}, "1", "5", 0, -1}, SKUA_EQ, {SKUA_DOUBLE}, "9", SKUA_MATCH_NONE},
        {{{SKUA_DOUBLE}, "1", "NaN", 0, 0}, SKUA_LT, {SKUA_DOUBLE}, "0", SKUA_MATCH_SOME},
        {{{SKUA_DOUBLE}, NULL, NULL, 0, 10}, SKUA_EQ, {SKUA_DOUBLE}, "NaN", SKUA_MATCH_ALL},
        {{{SKUA_DOUBLE}, "0", "0", 0, 0}, SKUA_EQ, {SKUA_DOUBLE}, "-0", SKUA_MATCH_ALL},
    };
    test_query *test = *state;
    skua_arena *arena = &test->arena;
    for (size_t i = 0; i < SKUA_COUNT_OF(cases); i++) {
        const skua_expr *operand = skua_expr_column(arena, 0, cases[i].facts.type);
        assert_ok(&test->cx, skua_typed_cast(&test->cx, arena, operand, cases[i].type, &operand));
        const skua_expr *constant = skua_expr_constant(arena, parse(test, arena, cases[i].type, cases[i].constant));
        if (judge_one(test, cases[i].facts, skua_expr_compare(arena, cases[i].op, operand, constant)) !=
            cases[i].expected)
            fail_msg("case %zu", i);
    }
}

static void decimals_compare_across_widths(void **state) {
    test_query *test = *state;
    unit_facts facts = {skua_decimal_type(9, 2), "1", "5", 0};
    skua_value huge = parse(test, &test->arena, skua_decimal_type(38, 2), "184467440737095516.18");
    const skua_expr *column = skua_expr_column(&test->arena, 0, facts.type);
    const skua_expr *below = skua_expr_compare(&test->arena, SKUA_LT, column, skua_expr_constant(&test->arena, huge));
    assert_int_equal(judge_one(test, facts, below), SKUA_MATCH_ALL);
}

static void not_in_with_a_null_passes_no_row(void **state) {
    test_query *test = *state;
    skua_arena *arena = &test->arena;
    unit_facts facts = {{SKUA_INT}, "1", "5", 0};
    skua_exprs items = {0};
    SKUA_PUSH(arena, &items, skua_expr_column(arena, 0, facts.type));
    SKUA_PUSH(arena, &items, skua_expr_constant(arena, skua_value_integer(facts.type, 0)));
    SKUA_PUSH(arena, &items, skua_expr_constant(arena, skua_value_integer(facts.type, 6)));
    const skua_expr *in = skua_expr_nary(arena, SKUA_EXPR_IN, items);
    assert_int_equal(judge_one(test, facts, in), SKUA_MATCH_NONE);
    assert_int_equal(judge_one(test, facts, skua_expr_test(arena, SKUA_EXPR_NOT, in)), SKUA_MATCH_ALL);
    SKUA_PUSH(arena, &items, skua_expr_null(arena, facts.type));
    in = skua_expr_nary(arena, SKUA_EXPR_IN, items);
    assert_int_equal(judge_one(test, facts, skua_expr_test(arena, SKUA_EXPR_NOT, in)), SKUA_MATCH_NONE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(verdicts_hold_for_every_row),
        QUERY_TEST(comparisons_get_the_sharpest_verdict),
        QUERY_TEST(decimals_compare_across_widths),
        QUERY_TEST(not_in_with_a_null_passes_no_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
