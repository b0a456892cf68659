/* Both builds of the arithmetic kernels must give the plain result, or say that they doubt it, and doubt no more. */
#include "kernel_support.h"

#include <float.h>
#include <math.h>

#include "kernel/arithmetic.h"

/* Bit 0 of `shape` makes the left operand a constant, and bit 1 the right. */
enum { SHAPE_COUNT = 4 };

static skua_vector operand(skua_physical physical, const void *values, bool is_constant) {
    return (skua_vector){.form = is_constant ? SKUA_CONSTANT : SKUA_FLAT, .physical = physical, .values = values};
}

/* False where a kernel is to doubt its result. */
static bool plain_integer(skua_arithmetic_op op, bool wide, skua_i128 a, skua_i128 b, skua_i128 *out) {
    if (op >= SKUA_DIVIDE && (b == 0 || b == -1))
        return false;
    *out = op == SKUA_ADD        ? a + b
           : op == SKUA_SUBTRACT ? a - b
           : op == SKUA_MULTIPLY ? a * b
           : op == SKUA_DIVIDE   ? a / b
                                 : a % b;
    return wide ? *out == (int64_t)*out : *out == (int32_t)*out;
}

static bool check_integers(test_query *test, skua_arithmetic_op op, skua_vector a, skua_vector b, uint32_t count) {
    bool wide = a.physical == SKUA_I64, all_sure = true;
    EACH_BUILD(test, arithmetic, kernels) {
        void *out = skua_arena_take(&test->arena, count * skua_physical_width(a.physical));
        bool is_sure = kernels->binary[a.physical][op](&a, &b, count, out);
        for (uint32_t row = 0; row < count; row++) {
            skua_i128 expected;
            if (plain_integer(op, wide, test_integer_at(wide, a.values, skua_vector_index(&a, row)),
                              test_integer_at(wide, b.values, skua_vector_index(&b, row)), &expected))
                assert_int_equal(test_integer_at(wide, out, row), (int64_t)expected);
            else
                all_sure = false;
        }
        assert_int_equal(is_sure, all_sure);
    }
    return all_sure;
}

static void check_integer_operator(test_query *test, bool wide, skua_arithmetic_op op) {
    static const unsigned operand_bits[] = {15, 31, 32, 33, 63, 64};
    skua_physical physical = wide ? SKUA_I64 : SKUA_I32;
    size_t verdicts[2] = {0};
    for (size_t size = 0; size < (wide ? 6 : 3); size++) {
        EACH_ROW_COUNT(count) {
            for (int shape = 0; shape < SHAPE_COUNT; shape++) {
                void *a = test_integers(test, wide, operand_bits[size], shape & 1 ? 1 : count);
                void *b = test_integers(test, wide, operand_bits[size], shape & 2 ? 1 : count);
                verdicts[check_integers(test, op, operand(physical, a, shape & 1), operand(physical, b, shape & 2),
                                        count)]++;
            }
        }
    }
    assert_true(verdicts[false] > 0 && verdicts[true] > 0);
}

static void integer_operators_match_wide_arithmetic(void **state) {
    for (skua_arithmetic_op op = 0; op < SKUA_ARITHMETIC_OP_COUNT; op++) {
        check_integer_operator(*state, false, op);
        check_integer_operator(*state, true, op);
    }
}

/* AVX2 multiplies blocks of small numbers by a shorter route, which it must leave at the right row. */
static void one_large_factor_is_noticed_at_any_row(void **state) {
    test_query *test = *state;
    enum { COUNT = 200 };
    const int64_t large[] = {INT64_C(1) << 31, -(INT64_C(1) << 31) - 1, INT64_C(1) << 32, INT64_MAX};
    for (uint32_t row = 0; row < COUNT; row++) {
        for (size_t i = 0; i < SKUA_COUNT_OF(large); i++) {
            int64_t *a = test_integers(test, true, 31, COUNT), *b = test_integers(test, true, 31, COUNT);
            a[row] = large[i];
            b[row] = 3;
            skua_vector x = operand(SKUA_I64, a, false), y = operand(SKUA_I64, b, false);
            assert_int_equal(check_integers(test, SKUA_MULTIPLY, x, y, COUNT), large[i] != INT64_MAX);
            assert_int_equal(check_integers(test, SKUA_MULTIPLY, y, x, COUNT), large[i] != INT64_MAX);
        }
    }
}

static double float_at(const skua_vector *vector, size_t row) {
    size_t index = skua_vector_index(vector, row);
    return vector->physical == SKUA_F64 ? ((const double *)vector->values)[index]
                                        : ((const float *)vector->values)[index];
}

static skua_vector random_floats(test_query *test, bool wide, bool is_constant, uint32_t count) {
    const double special[] = {0.0, -0.0, NAN, INFINITY, -INFINITY, wide ? DBL_MAX : FLT_MAX, wide ? DBL_MIN : FLT_MIN};
    void *values = skua_arena_take(&test->arena, (size_t)count * (wide ? 8 : 4));
    for (uint32_t row = 0; row < count; row++) {
        double number = test_below(test, count * 3) == 0 ? special[test_below(test, SKUA_COUNT_OF(special))]
                                                         : ((double)test_integer(test, 40) + 0.5) / 1000;
        if (wide)
            ((double *)values)[row] = number;
        else
            ((float *)values)[row] = (float)number;
    }
    return operand(wide ? SKUA_F64 : SKUA_F32, values, is_constant);
}

static bool check_floats(test_query *test, skua_arithmetic_op op, skua_vector a, skua_vector b, uint32_t count) {
    bool all_finite = true;
    EACH_BUILD(test, arithmetic, kernels) {
        void *values = skua_arena_take(&test->arena, count * skua_physical_width(a.physical));
        bool is_sure = kernels->binary[a.physical][op](&a, &b, count, values);
        skua_vector out = operand(a.physical, values, false);
        for (uint32_t row = 0; row < count; row++) {
            double x = float_at(&a, row), y = float_at(&b, row), actual = float_at(&out, row);
            const double results[] = {x + y, x - y, x * y, x / y, fmod(x, y)};
            double expected = a.physical == SKUA_F64 ? results[op] : (float)results[op];
            if (isfinite(expected))
                assert_memory_equal(&actual, &expected, sizeof actual);
            else
                all_finite = false;
        }
        assert_int_equal(is_sure, all_finite);
    }
    return all_finite;
}

static void float_operators_doubt_what_is_not_finite(void **state) {
    test_query *test = *state;
    for (int wide = 0; wide < 2; wide++) {
        for (skua_arithmetic_op op = 0; op < SKUA_ARITHMETIC_OP_COUNT; op++) {
            size_t verdicts[2] = {0};
            EACH_ROW_COUNT(count)
                for (int shape = 0; shape < SHAPE_COUNT; shape++)
                    verdicts[check_floats(test, op, random_floats(test, wide, shape & 1, count),
                                          random_floats(test, wide, shape & 2, count), count)]++;
            assert_true(verdicts[false] > 0 && verdicts[true] > 0);
        }
    }
}

static void widening_keeps_every_value(void **state) {
    test_query *test = *state;
    EACH_ROW_COUNT(count) {
        const int32_t *integers = test_integers(test, false, 32, count);
        const float *reals = random_floats(test, false, false, count).values;
        EACH_BUILD(test, arithmetic, kernels) {
            int64_t *wide = SKUA_TAKE_ARRAY(&test->arena, int64_t, count);
            double *of_integers = SKUA_TAKE_ARRAY(&test->arena, double, count);
            double *of_reals = SKUA_TAKE_ARRAY(&test->arena, double, count);
            kernels->i32_to_i64(integers, count, wide);
            kernels->i32_to_f64(integers, count, of_integers);
            kernels->f32_to_f64(reals, count, of_reals);
            for (uint32_t row = 0; row < count; row++) {
                assert_true(wide[row] == integers[row] && of_integers[row] == integers[row]);
                assert_true(isnan(reals[row]) ? isnan(of_reals[row]) : of_reals[row] == reals[row]);
            }
        }
    }
}

static void narrowing_stops_at_the_edge_of_its_range(void **state) {
    test_query *test = *state;
    EACH_ROW_COUNT(count) {
        EACH_BUILD(test, arithmetic, kernels) {
            int64_t *small = test_integers(test, true, 32, count), *exact = test_integers(test, true, 52, count);
            int32_t *integers = SKUA_TAKE_ARRAY(&test->arena, int32_t, count);
            double *doubles = SKUA_TAKE_ARRAY(&test->arena, double, count);
            assert_true(kernels->i64_to_i32(small, count, integers));
            assert_true(kernels->i64_to_f64(exact, count, 100, doubles));
            for (uint32_t row = 0; row < count; row++)
                assert_true(integers[row] == small[row] && doubles[row] == (double)exact[row] / 100);

            uint32_t row = test_below(test, count);
            for (int below = 0; below < 2; below++) {
                small[row] = below ? (int64_t)INT32_MIN - 1 : (int64_t)INT32_MAX + 1;
                exact[row] = below ? -(INT64_C(1) << 51) - 1 : INT64_C(1) << 51;
                assert_false(kernels->i64_to_i32(small, count, integers));
                assert_false(kernels->i64_to_f64(exact, count, 100, doubles));
            }
        }
    }
}

static void bounds_include_their_ends(void **state) {
    test_query *test = *state;
    const int32_t probes[] = {INT16_MIN - 1, INT16_MIN, INT16_MAX, INT16_MAX + 1};
    EACH_ROW_COUNT(count) {
        int32_t *narrow = test_integers(test, false, 16, count);
        int64_t *wide = test_integers(test, true, 16, count);
        uint32_t row = test_below(test, count);
        for (size_t i = 0; i < SKUA_COUNT_OF(probes); i++) {
            wide[row] = narrow[row] = probes[i];
            EACH_BUILD(test, arithmetic, kernels) {
                assert_int_equal(kernels->i32_within(narrow, count, INT16_MIN, INT16_MAX), i == 1 || i == 2);
                assert_int_equal(kernels->i64_within(wide, count, INT16_MIN, INT16_MAX), i == 1 || i == 2);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(integer_operators_match_wide_arithmetic),  QUERY_TEST(one_large_factor_is_noticed_at_any_row),
        QUERY_TEST(float_operators_doubt_what_is_not_finite), QUERY_TEST(widening_keeps_every_value),
        QUERY_TEST(narrowing_stops_at_the_edge_of_its_range), QUERY_TEST(bounds_include_their_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
