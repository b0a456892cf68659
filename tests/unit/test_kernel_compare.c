/* Both builds of the comparison kernels must order values as the lists here do, and hashing must agree with them. */
#include "kernel_support.h"

#include <float.h>
#include <math.h>

#include "kernel/compare.h"
#include "vector/hash.h"

/* Values in ascending order. Those with the same rank are equal. */
typedef struct {
    skua_physical physical;
    const void *values;
    const char *ranks;
} ladder;

static void *pick(test_query *test, ladder steps, uint32_t count, char *ranks) {
    size_t width = skua_physical_width(steps.physical);
    char *values = skua_arena_take(&test->arena, count * width);
    for (uint32_t row = 0; row < count; row++) {
        uint32_t step = test_below(test, strlen(steps.ranks));
        memcpy(values + row * width, (const char *)steps.values + step * width, width);
        ranks[row] = steps.ranks[step];
    }
    return values;
}

static void check_forms(test_query *test, ladder steps, skua_operand_forms forms, uint32_t count) {
    char a_ranks[SKUA_BATCH_ROWS], b_ranks[SKUA_BATCH_ROWS];
    bool a_is_flat = forms != SKUA_LEFT_CONSTANT, b_is_flat = forms != SKUA_RIGHT_CONSTANT;
    const void *a = pick(test, steps, a_is_flat ? count : 1, a_ranks);
    const void *b = pick(test, steps, b_is_flat ? count : 1, b_ranks);
    EACH_BUILD(test, compare, kernels) {
        for (uint8_t invert = 0; invert < 2; invert++) {
            uint8_t *equal = skua_arena_take(&test->arena, count), *less = skua_arena_take(&test->arena, count);
            kernels->equal[steps.physical](a, b, forms, invert, count, equal);
            kernels->less[steps.physical](a, b, forms, invert, count, less);
            for (uint32_t row = 0; row < count; row++) {
                char x = a_ranks[a_is_flat ? row : 0], y = b_ranks[b_is_flat ? row : 0];
                assert_int_equal(equal[row], (x == y) ^ invert);
                assert_int_equal(less[row], (x < y) ^ invert);
            }
        }
    }
}

static void check(test_query *test, ladder steps) {
    EACH_ROW_COUNT(count)
        for (skua_operand_forms forms = SKUA_BOTH_FLAT; forms <= SKUA_RIGHT_CONSTANT; forms++)
            check_forms(test, steps, forms, count);
    for (size_t i = 1; steps.ranks[i]; i++)
        assert_int_equal(skua_hash_value(steps.physical, 0, steps.values, i) ==
                             skua_hash_value(steps.physical, 0, steps.values, i - 1),
                         steps.ranks[i] == steps.ranks[i - 1]);
}

static void integers_order_by_signed_value(void **state) {
    const skua_i128 word = (skua_i128)1 << 64;
    check(*state, (ladder){SKUA_BOOL, (const uint8_t[]){0, 1}, "ab"});
    check(*state, (ladder){SKUA_I32, (const int32_t[]){INT32_MIN, -1, 0, 1, INT32_MAX}, "abcde"});
    check(*state, (ladder){SKUA_I64, (const int64_t[]){INT64_MIN, -1, 0, INT64_C(1) << 32, INT64_MAX}, "abcde"});
    check(*state, (ladder){SKUA_I128, (const skua_i128[]){-word, -1, 0, word / 2, word - 1, word}, "abcdef"});
}

static void nan_is_highest_and_the_zeros_are_equal(void **state) {
    const float reals[] = {-INFINITY, -1, -0.0F, 0, FLT_TRUE_MIN, FLT_MAX, INFINITY, NAN, -NAN};
    const double doubles[] = {-INFINITY, -1, -0.0, 0, DBL_TRUE_MIN, DBL_MAX, INFINITY, NAN, -NAN};
    check(*state, (ladder){SKUA_F32, reals, "abccdefgg"});
    check(*state, (ladder){SKUA_F64, doubles, "abccdefgg"});
}

static void strings_order_by_unsigned_bytes(void **state) {
    static const char long_text[] = "abcdefghijklm", same_elsewhere[] = ".abcdefghijklm";
    const skua_string strings[] = {
        skua_string_view("", 0),
        skua_string_view("\0", 1),
        skua_string_view("a", 1),
        skua_string_view("a\0", 2),
        skua_string_view("abcd", 4),
        skua_string_view(long_text, 12),
        skua_string_view(long_text, 13),
        skua_string_view(same_elsewhere + 1, 13),
        skua_string_view("abcdefghijkl\xff", 13),
        skua_string_view("abcd\xc3\xa9", 6),
        skua_string_view("b", 1),
        skua_string_view("\xc3\xa9", 2),
    };
    check(*state, (ladder){SKUA_STRING, strings, "abcdefgghijk"});
}

static void intervals_order_by_length(void **state) {
    const skua_interval intervals[] = {
        {INT32_MIN, INT32_MIN, INT64_MIN},
        {0, 0, -1},
        {0, 0, 0},
        {1, -30, 0},
        {0, 1, 0},
        {0, 0, SKUA_MICROS_PER_DAY},
        {1, 0, 0},
        {0, 31, 0},
        {INT32_MAX, INT32_MAX, INT64_MAX},
    };
    check(*state, (ladder){SKUA_DURATION, intervals, "abccddefg"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(integers_order_by_signed_value),
        QUERY_TEST(nan_is_highest_and_the_zeros_are_equal),
        QUERY_TEST(strings_order_by_unsigned_bytes),
        QUERY_TEST(intervals_order_by_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
