/* support.h: cmocka, and a query for each test that must end with its budget balanced. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/query.h"

typedef struct test_query {
    skua_query query;
    skua_ctx cx;
    skua_arena arena;
    uint64_t random_state;
} test_query;

int test_query_setup(void **state);
int test_query_teardown(void **state);
/* Seeded, so that a failure repeats. */
uint64_t test_random(test_query *test);

/* In the test, `*state` is a test_query. */
#define QUERY_TEST(function) cmocka_unit_test_setup_teardown(function, test_query_setup, test_query_teardown)

#define assert_ok(cx, call) \
    do { \
        if ((call) != SKUA_OK) \
            fail_msg("%s", (cx)->error.message); \
    } while (0)

#define assert_fails(cx, call, expected_code, expected_text) \
    do { \
        assert_int_equal((call), SKUA_FAILED); \
        if ((cx)->error.code != (expected_code) || !strstr((cx)->error.message, expected_text)) \
            fail_msg("wrong error %s: %s", skua_error_sqlstate((cx)->error.code), (cx)->error.message); \
    } while (0)
