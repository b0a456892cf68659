/* The JSON tokenizer and writer. */
#include <math.h>

#include "base/json.h"
#include "base/json_writer.h"
#include "support.h"

static skua_bytes bytes_of(const char *text) {
    return (skua_bytes){(const uint8_t *)text, strlen(text)};
}

static const skua_json *parse(test_query *test, const char *text) {
    const skua_json *value = NULL;
    assert_ok(&test->cx, skua_json_parse(&test->cx, &test->arena, bytes_of(text), SKUA_JSON_MAX_DEPTH, &value));
    return value;
}

static void finds_members_past_nested_values(void **state) {
    test_query *test = *state;
    const skua_json *root = parse(test, " {\"a\": [1, {\"b\": 0}, [], {}], \"\\u0062\": true, \"c\": null}\n");
    bool flag = false;
    assert_int_equal(skua_json_count(root), 3);
    assert_int_equal(skua_json_count(skua_json_get(root, "a")), 4);
    assert_int_equal(skua_json_get(root, "a")->length, strlen("[1, {\"b\": 0}, [], {}]"));
    assert_true(skua_json_boolean(skua_json_get(root, "b"), &flag) && flag);
    assert_int_equal(skua_json_kind_of(skua_json_get(root, "c")), SKUA_JSON_NULL);
    assert_null(skua_json_get(skua_json_get(root, "absent"), "deeper"));
    assert_null(skua_json_get(skua_json_get(root, "a"), "b"));
}

static void keeps_numbers_exact(void **state) {
    test_query *test = *state;
    int64_t integer = 0;
    int32_t small = 0;
    double real = 0;
    assert_true(skua_json_int64(parse(test, "9223372036854775807"), &integer) && integer == INT64_MAX);
    assert_true(skua_json_int64(parse(test, "-9223372036854775808"), &integer) && integer == INT64_MIN);
    assert_false(skua_json_int64(parse(test, "9223372036854775808"), &integer));
    assert_false(skua_json_int64(parse(test, "1.0"), &integer));
    assert_false(skua_json_int64(parse(test, "\"1\""), &integer));
    assert_false(skua_json_int32(parse(test, "2147483648"), &small));
    assert_true(skua_json_double(parse(test, "-1.25E+2"), &real) && real == -125);
    assert_false(skua_json_double(parse(test, "1e999"), &real));
    assert_int_equal(parse(test, "0.12345678901234567890123456789012345678")->length, 40);
}

static void decodes_escapes(void **state) {
    test_query *test = *state;
    const skua_json *text = parse(test, "\"long enough \\\"\\\\\\/\\b\\f\\n\\r\\t \\u00e9\\u20AC\\ud83d\\ude00 é\"");
    assert_string_equal(skua_json_text(&test->arena, text), "long enough \"\\/\b\f\n\r\t é€😀 é");
    assert_true(skua_json_is_text(text, "long enough \"\\/\b\f\n\r\t é€😀 é"));
    assert_false(skua_json_is_text(text, "long enough \""));
    const skua_json *with_nul = parse(test, "\"a\\u0000b\"");
    assert_int_equal(skua_json_string(&test->arena, with_nul).size, 3);
    assert_null(skua_json_text(&test->arena, with_nul));
    assert_false(skua_json_is_text(with_nul, "a"));
}

static void refuses_bad_text(void **state) {
    static const char *const texts[] = {
        "",
        "[1,]",
        "[,1]",
        "[1 2]",
        "{\"a\":1,}",
        "{\"a\" 1}",
        "{a:1}",
        "{\"a\":}",
        "[}",
        "01",
        "1.",
        "-",
        "1e",
        "+1",
        "tru",
        "NaN",
        "1 1",
        "'a'",
        "\"\\x\"",
        "\"\\u12\"",
        "\"\\ud800\"",
        "\"\\udc00\\udc00\"",
        "\"a\nb\"",
        "\"12345678\x01\"",
        "\"\xC3\"",
        "\"12345678\xFF\"",
    };
    test_query *test = *state;
    const skua_json *value;
    for (size_t i = 0; i < SKUA_COUNT_OF(texts); i++)
        assert_fails(&test->cx, skua_json_parse(&test->cx, &test->arena, bytes_of(texts[i]), 8, &value),
                     SKUA_INVALID_TEXT, "invalid JSON");
    skua_bytes whole = bytes_of("{\"key\\ud83d\\ude00\": [true, null, -1.5e3, \"some longer text\"]}");
    for (size_t size = 0; size < whole.size; size++)
        assert_fails(&test->cx, skua_json_parse(&test->cx, &test->arena, (skua_bytes){whole.data, size}, 8, &value),
                     SKUA_INVALID_TEXT, "invalid JSON");
}

/* An object's later members have a quick path of their own. */
static void reads_later_members_as_it_reads_the_first(void **state) {
    static const char *const pieces[] = {"\"", "\"",   "\"k\":", "\"k\": ", "\"a longer key\":",
                                         ":",  " ",    "0",      "1",       "12345678",
                                         "-",  ".",    "e",      "\\",      "\\n",
                                         "é",  "\xC3", "\n",     "null",    "\"v\""};
    test_query *test = *state;
    int valid_count = 0;
    for (int round = 0; round < 50000; round++) {
        SKUA_SCOPED(skua_arena) arena = skua_arena_for(&test->cx);
        const char *member = test_random(test) % 4 ? pieces[2 + test_random(test) % 3] : "";
        for (uint64_t count = 1 + test_random(test) % 4; count > 0; count--)
            member = skua_arena_format(&arena, "%s%s", member, pieces[test_random(test) % SKUA_COUNT_OF(pieces)]);
        int spaces = (int)(test_random(test) % 24);
        const char *as_first = skua_arena_format(&arena, "{%s,\"z\":0}", member);
        const char *as_later = skua_arena_format(&arena, "{\"a\":0,%s,\"z\":0}%*s", member, spaces, "");
        const skua_json *first, *later;
        skua_status status = skua_json_parse(&test->cx, &arena, bytes_of(as_first), 8, &first);
        assert_int_equal(skua_json_parse(&test->cx, &arena, bytes_of(as_later), 8, &later), status);
        valid_count += status == SKUA_OK;
        for (size_t at = 1; status == SKUA_OK && at < first->extent; at++) {
            const skua_json *one = &first[at], *other = &later[at + 2];
            assert_true(one->kind == other->kind && one->length == other->length);
            assert_true(one->has_escapes == other->has_escapes && memcmp(one->text, other->text, one->length) == 0);
        }
    }
    assert_true(valid_count > 1000);
}

static void limits_depth(void **state) {
    test_query *test = *state;
    const skua_json *value;
    assert_ok(&test->cx, skua_json_parse(&test->cx, &test->arena, bytes_of("[[[]],[[]]]"), 3, &value));
    assert_fails(&test->cx, skua_json_parse(&test->cx, &test->arena, bytes_of("[[[[]]]]"), 3, &value), SKUA_TOO_COMPLEX,
                 "more than 3 levels");
}

static void writes_commas_and_escapes(void **state) {
    test_query *test = *state;
    SKUA_SCOPED(skua_buffer) buffer = skua_buffer_for(&test->cx);
    skua_json_writer writer = {.buffer = &buffer};
    skua_json_begin_object(&writer);
    skua_json_begin_array(skua_json_key(&writer, "a\"b"));
    skua_json_put_int(&writer, INT64_MIN);
    skua_json_put_double(&writer, 0.1);
    skua_json_put_double(&writer, -INFINITY);
    skua_json_put_text(&writer, NULL);
    skua_json_begin_object(&writer);
    skua_json_end_object(&writer);
    skua_json_put_boolean(&writer, false);
    skua_json_end_array(&writer);
    skua_json_put_string(skua_json_key(&writer, "s"), "\\\n\0é\xC3", 6);
    skua_json_end_object(&writer);
    assert_string_equal(skua_buffer_text(&buffer), "{\"a\\\"b\":[-9223372036854775808,0.1,\"-Infinity\",null,{},false],"
                                                   "\"s\":\"\\\\\\n\\u0000é\\ufffd\"}");
}

static void reads_back_what_it_writes(void **state) {
    enum { COUNT = 3000 };
    test_query *test = *state;
    SKUA_SCOPED(skua_buffer) buffer = skua_buffer_for(&test->cx);
    skua_json_writer writer = {.buffer = &buffer};
    uint64_t *bits = SKUA_TAKE_ARRAY(&test->arena, uint64_t, COUNT);
    double *reals = SKUA_TAKE_ARRAY(&test->arena, double, COUNT);
    skua_json_begin_array(&writer);
    for (size_t i = 0; i < COUNT; i++) {
        bits[i] = test_random(test) & UINT64_C(0x7F7F7F7F7F7F7F7F);
        memcpy(&reals[i], &bits[i], sizeof(double));
        skua_json_put_string(&writer, (const char *)&bits[i], sizeof bits[i]);
        skua_json_put_double(&writer, reals[i]);
    }
    skua_json_end_array(&writer);
    const skua_json *root = parse(test, skua_buffer_text(&buffer));
    assert_int_equal(skua_json_count(root), 2 * COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        double real = 0;
        skua_bytes string = skua_json_string(&test->arena, root + 1 + 2 * i);
        assert_int_equal(string.size, sizeof bits[i]);
        assert_memory_equal(string.data, &bits[i], sizeof bits[i]);
        assert_true(skua_json_double(root + 2 + 2 * i, &real) && real == reals[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(finds_members_past_nested_values),
        QUERY_TEST(keeps_numbers_exact),
        QUERY_TEST(decodes_escapes),
        QUERY_TEST(refuses_bad_text),
        QUERY_TEST(reads_later_members_as_it_reads_the_first),
        QUERY_TEST(limits_depth),
        QUERY_TEST(writes_commas_and_escapes),
        QUERY_TEST(reads_back_what_it_writes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
