/* Partition transforms, and Iceberg's stored forms of single values. */
#include <math.h>

#include "support.h"
#include "table/iceberg/metrics.h"
#include "table/iceberg/transform.h"
#include "table/iceberg/values.h"
#include "vector/value_text.h"

static skua_value value_of(test_query *test, skua_type type, const char *text) {
    skua_value value;
    assert_ok(&test->cx, skua_value_parse(&test->cx, &test->arena, type, text, strlen(text), &value));
    return value;
}

/* The values are those of the table specification's appendix on hashing. */
static void hashes_as_specified(void **state) {
    static const struct {
        skua_type type;
        const char *text;
        int32_t hash;
    } cases[] = {
        {{SKUA_INT}, "34", 2017239379},
        {{SKUA_BIGINT}, "34", 2017239379},
        {{SKUA_DECIMAL, 4, 2}, "14.20", -500754589},
        {{SKUA_DECIMAL, 38, 2}, "14.20", -500754589},
        {{SKUA_DATE}, "2017-11-16", -653330422},
        {{SKUA_TIME}, "22:31:08", -662762989},
        {{SKUA_TIMESTAMP}, "2017-11-16 22:31:08", -2047944441},
        {{SKUA_TIMESTAMP}, "2017-11-16 22:31:08.000001", -1207196810},
        {{SKUA_TIMESTAMPTZ}, "2017-11-16 14:31:08-08", -2047944441},
        {{SKUA_VARCHAR}, "iceberg", 1210000089},
        {{SKUA_UUID}, "f79c3e09-677c-4bbd-a479-3f349cb785e7", 1488055340},
        {{SKUA_BINARY}, "\\x00010203", -188683207},
    };
    for (size_t i = 0; i < SKUA_COUNT_OF(cases); i++) {
        skua_value value = value_of(*state, cases[i].type, cases[i].text);
        assert_int_equal(skua_transform_hash(&value), cases[i].hash);
        assert_int_equal(skua_transform_bucket(&value, 1000), (cases[i].hash & INT32_MAX) % 1000);
    }
}

static void parses_only_transforms_that_apply(void **state) {
    skua_type date = skua_type_of(SKUA_DATE);
    assert_int_equal(skua_transform_parse("bucket[16]", date).parameter, 16);
    assert_int_equal(skua_transform_parse("void", date).kind, SKUA_TRANSFORM_VOID);
    static const char *const unknown[] = {"hour",       "truncate[4]", "bucket", "bucket[0]", "bucket[4294967297]",
                                          "bucket[4]x", "day[1]",      "zorder", ""};
    for (size_t i = 0; i < SKUA_COUNT_OF(unknown); i++)
        assert_int_equal(skua_transform_parse(unknown[i], date).kind, SKUA_TRANSFORM_UNKNOWN);
}

static void inverts_partition_values(void **state) {
    static const struct {
        const char *transform;
        skua_type source;
        const char *partition, *lower, *upper;
    } cases[] = {
        {"year", {SKUA_DATE}, "54", "2024-01-01", "2024-12-31"},
        {"month", {SKUA_DATE}, "649", "2024-02-01", "2024-02-29"},
        {"day", {SKUA_DATE}, "-1", "1969-12-31", "1969-12-31"},
        {"day", {SKUA_TIMESTAMP}, "1", "1970-01-02 00:00:00", "1970-01-02 23:59:59.999999"},
        {"hour", {SKUA_TIMESTAMP}, "25", "1970-01-02 01:00:00", "1970-01-02 01:59:59.999999"},
        /* Up to 1970, a partition may also hold the period before it. */
        {"hour", {SKUA_TIMESTAMP}, "0", "1969-12-31 23:00:00", "1970-01-01 00:59:59.999999"},
        {"month", {SKUA_DATE}, "-1", "1969-11-01", "1969-12-31"},
        {"year", {SKUA_TIMESTAMP}, "-2", "1967-01-01 00:00:00", "1968-12-31 23:59:59.999999"},
        {"year", {SKUA_TIMESTAMP}, "2147483647", "NULL", "NULL"},
        {"truncate[10]", {SKUA_INT}, "-10", "-10", "-1"},
        {"truncate[50]", {SKUA_DECIMAL, 9, 2}, "10.50", "10.50", "10.99"},
        /* Where the lowest INT lands when it is rounded down in 32 bits. */
        {"truncate[10]", {SKUA_INT}, "2147483646", "NULL", "NULL"},
        {"truncate[10]", {SKUA_BIGINT}, "2147483646", "NULL", "NULL"},
        {"truncate[2]", {SKUA_VARCHAR}, "é", "é", "é"},
        {"truncate[2]", {SKUA_VARCHAR}, "éa", "éa", "éa\xFF"},
        {"truncate[2]", {SKUA_BINARY}, "\\x01ff", "\\x01ff", "\\x02"},
        {"truncate[2]", {SKUA_BINARY}, "\\xffff", "\\xffff", "NULL"},
        {"bucket[4]", {SKUA_INT}, "3", "NULL", "NULL"},
    };
    test_query *test = *state;
    for (size_t i = 0; i < SKUA_COUNT_OF(cases); i++) {
        skua_transform transform = skua_transform_parse(cases[i].transform, cases[i].source);
        skua_value lower = value_of(test, transform.result, cases[i].partition);
        skua_value upper = lower;
        skua_transform_invert(&test->arena, &transform, &lower, &upper);
        assert_string_equal(skua_value_to_text(&test->arena, &lower), cases[i].lower);
        assert_string_equal(skua_value_to_text(&test->arena, &upper), cases[i].upper);
    }
}

static void decodes_bounds_of_promoted_and_wrong_widths(void **state) {
    static const struct {
        skua_type type;
        const char *bytes;
        size_t size;
        const char *expected;
    } cases[] = {
        {{SKUA_BIGINT}, "\xFE\xFF\xFF\xFF", 4, "-2"},
        {{SKUA_DOUBLE}, "\x00\x00\xC0\x3F", 4, "1.5"},
        {{SKUA_DECIMAL, 38, 2}, "\xFF\x38", 2, "-2.00"},
        {{SKUA_DECIMAL, 9, 2}, "\x00\xC8", 2, "2.00"},
        {{SKUA_DECIMAL, 9, 2}, "\x01\0\0\0\0\0\0\0\0", 9, "NULL"},
        {{SKUA_DECIMAL, 9, 2}, "", 0, "NULL"},
        {{SKUA_INT}, "\0\0\0\0\x01\0\0\0", 8, "NULL"},
        {{SKUA_INT}, "\x01\0", 2, "NULL"},
        {{SKUA_TIMESTAMP}, "\x01\0\0\0", 4, "1970-01-02 00:00:00"},
        {{SKUA_TIMESTAMPTZ}, "\x01\0\0\0", 4, "NULL"},
        {{SKUA_VARCHAR}, "", 0, ""},
    };
    test_query *test = *state;
    for (size_t i = 0; i < SKUA_COUNT_OF(cases); i++) {
        skua_value value =
            skua_iceberg_value_from_bound(cases[i].type, (skua_bytes){(const uint8_t *)cases[i].bytes, cases[i].size});
        assert_string_equal(skua_value_to_text(&test->arena, &value), cases[i].expected);
    }
}

static void keeps_only_bounds_that_every_writer_means_alike(void **state) {
    test_query *test = *state;
    skua_type uuid = skua_type_of(SKUA_UUID);
    skua_column_metrics metrics = skua_metrics_unknown(&test->arena, uuid, 2);
    /* In Java's order, these enclose a low half of ffff... and one of 0000.... */
    skua_value lower = value_of(test, uuid, "00000000-0000-0001-8000-000000000000");
    skua_value upper = value_of(test, uuid, "00000000-0000-0002-0000-000000000005");
    skua_metrics_narrow(&test->arena, &metrics, 0, lower, upper);
    skua_metrics_narrow(&test->arena, &metrics, 1, value_of(test, uuid, "f0000000-0000-0000-0000-000000000000"), upper);
    skua_column_stats view = skua_metrics_view(&metrics, 0);
    lower = skua_vector_get(&view.min, uuid, 0);
    upper = skua_vector_get(&view.max, uuid, 0);
    assert_string_equal(skua_value_to_text(&test->arena, &lower), "00000000-0000-0001-0000-000000000000");
    assert_string_equal(skua_value_to_text(&test->arena, &upper), "00000000-0000-0002-ffff-ffffffffffff");
    assert_true(skua_vector_is_null(&view.min, 1) && skua_vector_is_null(&view.max, 1));

    metrics = skua_metrics_unknown(&test->arena, skua_type_of(SKUA_DOUBLE), 1);
    skua_metrics_narrow(&test->arena, &metrics, 0, skua_value_double(1), skua_value_double(NAN));
    assert_false(skua_bit_get(metrics.has_min, 0) || skua_bit_get(metrics.has_max, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(hashes_as_specified),
        QUERY_TEST(parses_only_transforms_that_apply),
        QUERY_TEST(inverts_partition_values),
        QUERY_TEST(decodes_bounds_of_promoted_and_wrong_widths),
        QUERY_TEST(keeps_only_bounds_that_every_writer_means_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
