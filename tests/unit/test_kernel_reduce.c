/* Both builds of the reducing kernels must give what a wide running total gives. */
#include "kernel_support.h"

#include <math.h>

#include "kernel/reduce.h"

/* All of `count` values, or as many picks among them, with repeats. */
static skua_selection choose(test_query *test, bool indexed, uint32_t count) {
    uint32_t *rows = indexed ? SKUA_TAKE_ARRAY(&test->arena, uint32_t, count) : NULL;
    for (uint32_t i = 0; indexed && i < count; i++)
        rows[i] = test_below(test, count);
    return (skua_selection){rows, count};
}

static void check_integers(test_query *test, bool wide, const void *values, skua_selection chosen) {
    skua_i128 sum = 0;
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (uint32_t i = 0; i < chosen.count; i++) {
        int64_t value = test_integer_at(wide, values, skua_selection_row(chosen, i));
        sum += value;
        least = SKUA_MIN(least, value);
        greatest = SKUA_MAX(greatest, value);
    }
    EACH_BUILD(test, reduce, kernels) {
        assert_true((wide ? kernels->sum_i64(values, chosen) : kernels->sum_i32(values, chosen)) == sum);
        for (int high = 0; high < 2; high++)
            assert_int_equal(wide ? kernels->extreme_i64(values, chosen, high)
                                  : kernels->extreme_i32(values, chosen, high),
                             high ? greatest : least);
    }
}

static void integer_sums_and_extremes_are_exact(void **state) {
    for (int wide = 0; wide < 2; wide++)
        for (int indexed = 0; indexed < 2; indexed++)
            EACH_ROW_COUNT(count)
                check_integers(*state, wide, test_integers(*state, wide, wide ? 64 : 32, count),
                               choose(*state, indexed, count));
}

static void a_batch_of_the_largest_values_does_not_wrap(void **state) {
    test_query *test = *state;
    skua_selection repeated = {SKUA_NEW_ARRAY(&test->arena, uint32_t, SKUA_BATCH_ROWS), SKUA_BATCH_ROWS};
    check_integers(test, false, &(int32_t){INT32_MAX}, repeated);
    check_integers(test, false, &(int32_t){INT32_MIN}, repeated);
    check_integers(test, true, &(int64_t){INT64_MAX}, repeated);
    check_integers(test, true, &(int64_t){INT64_MIN}, repeated);
}

static void check_floats(test_query *test, skua_selection chosen) {
    const double center = 0.3;
    double *values = SKUA_TAKE_ARRAY(&test->arena, double, chosen.count);
    for (uint32_t row = 0; row < chosen.count; row++)
        values[row] = (double)test_integer(test, 30) / 7;
    long double sum = 0, magnitude = 0, squares = 0;
    for (uint32_t i = 0; i < chosen.count; i++) {
        long double value = values[skua_selection_row(chosen, i)];
        sum += value;
        magnitude += fabsl(value);
        squares += (value - center) * (value - center);
    }
    EACH_BUILD(test, reduce, kernels) {
        assert_true(fabsl(kernels->sum_f64(values, chosen) - sum) <= magnitude * 1e-13);
        assert_true(kernels->sum_f64(values, chosen) == skua_reduce_kernels_baseline.sum_f64(values, chosen));
        assert_true(fabsl(kernels->sum_squared_distances(values, chosen, center) - squares) <= squares * 1e-13);
    }
}

static void float_sums_are_close_and_the_same_in_both_builds(void **state) {
    for (int indexed = 0; indexed < 2; indexed++)
        EACH_ROW_COUNT(count)
            check_floats(*state, choose(*state, indexed, count));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(integer_sums_and_extremes_are_exact),
        QUERY_TEST(a_batch_of_the_largest_values_does_not_wrap),
        QUERY_TEST(float_sums_are_close_and_the_same_in_both_builds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
