/* Both builds of the calendar kernels must agree with the C library, over every DATE and TIMESTAMP. */
#include "kernel_support.h"

#include <time.h>

#include "kernel/date_field.h"
#include "vector/calendar.h"

static struct tm broken_down(time_t seconds) {
    struct tm fields;
    assert_non_null(gmtime_r(&seconds, &fields));
    return fields;
}

static void check_days(test_query *test, const int32_t *days, uint32_t count) {
    EACH_BUILD(test, date_field, kernels) {
        skua_date_field_fn *functions[] = {kernels->year, kernels->quarter, kernels->month, kernels->day};
        int64_t *fields[SKUA_COUNT_OF(functions)];
        for (size_t i = 0; i < SKUA_COUNT_OF(functions); i++)
            functions[i](days, count, fields[i] = SKUA_TAKE_ARRAY(&test->arena, int64_t, count));
        for (uint32_t row = 0; row < count; row++) {
            struct tm expected = broken_down((time_t)days[row] * 86400);
            int64_t year = expected.tm_year + 1900;
            assert_int_equal(fields[0][row], year > 0 ? year : year - 1);
            assert_int_equal(fields[1][row], expected.tm_mon / 3 + 1);
            assert_int_equal(fields[2][row], expected.tm_mon + 1);
            assert_int_equal(fields[3][row], expected.tm_mday);
            assert_int_equal(skua_days_from_civil(year, expected.tm_mon + 1, expected.tm_mday), days[row]);
            assert_int_equal(skua_day_of_week(days[row]), expected.tm_wday);
        }
    }
}

static void any_date_has_the_right_fields(void **state) {
    EACH_ROW_COUNT(count)
        check_days(*state, test_integers(*state, false, 32, count), count);
}

/* The calendar repeats after 400 years. These lie on both sides of 1 AD. */
static void every_day_of_an_era_has_the_right_fields(void **state) {
    test_query *test = *state;
    enum { ERA_DAYS = 146097, FIRST_DAY = -800000 };
    int32_t *days = SKUA_TAKE_ARRAY(&test->arena, int32_t, ERA_DAYS);
    for (int32_t day = 0; day < ERA_DAYS; day++)
        days[day] = FIRST_DAY + day;
    check_days(test, days, ERA_DAYS);
}

static void timestamps_before_1970_round_down(void **state) {
    test_query *test = *state;
    EACH_ROW_COUNT(count) {
        const int64_t *micros = test_integers(test, true, 64, count);
        EACH_BUILD(test, date_field, kernels) {
            int32_t *days = SKUA_TAKE_ARRAY(&test->arena, int32_t, count);
            int64_t *hours = SKUA_TAKE_ARRAY(&test->arena, int64_t, count);
            int64_t *minutes = SKUA_TAKE_ARRAY(&test->arena, int64_t, count);
            kernels->days_of_timestamps(micros, count, days);
            kernels->hour(micros, count, hours);
            kernels->minute(micros, count, minutes);
            for (uint32_t row = 0; row < count; row++) {
                time_t seconds = micros[row] < 0 ? (micros[row] + 1) / 1000000 - 1 : micros[row] / 1000000;
                struct tm expected = broken_down(seconds);
                assert_int_equal(hours[row], expected.tm_hour);
                assert_int_equal(minutes[row], expected.tm_min);
                assert_int_equal((int64_t)days[row] * 86400 + hours[row] * 3600 + minutes[row] * 60 + expected.tm_sec,
                                 seconds);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(any_date_has_the_right_fields),
        QUERY_TEST(every_day_of_an_era_has_the_right_fields),
        QUERY_TEST(timestamps_before_1970_round_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
