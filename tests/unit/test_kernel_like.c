/* Both builds of the LIKE kernel must agree with the C library's wildcard matcher. */
#include "kernel_support.h"

#include <fnmatch.h>

#include "base/buffer.h"
#include "kernel/like.h"

enum { TEXT_COUNT = 150, READ_AHEAD = 31 };

/* From two letters, so that near misses are common. More letters follow the end, and must not count. */
static skua_bytes random_text(test_query *test, size_t size) {
    uint8_t *bytes = skua_arena_take(&test->arena, size + READ_AHEAD);
    for (size_t at = 0; at < size + READ_AHEAD; at++)
        bytes[at] = test_below(test, 5) ? 'a' : 'b';
    return (skua_bytes){bytes, size};
}

static skua_bytes add_part(test_query *test, size_t size, const char *then, skua_buffer *wildcards) {
    skua_bytes part = random_text(test, size);
    skua_buffer_append(wildcards, part.data, size);
    skua_buffer_append_text(wildcards, then);
    return part;
}

static size_t random_size(test_query *test) {
    return test_below(test, test_below(test, 4) ? 4 : 16);
}

static skua_like_chain random_chain(test_query *test, const char **pattern) {
    SKUA_SCOPED(skua_buffer) wildcards = skua_buffer_for(&test->cx);
    skua_bytes prefix = add_part(test, random_size(test), "*", &wildcards);
    skua_like_chain chain = {.prefix = skua_string_view(prefix.data, prefix.size)};
    for (uint32_t left = test_below(test, 4); left > 0; left--) {
        skua_bytes middle = add_part(test, 1 + random_size(test), "*", &wildcards);
        SKUA_PUSH(&test->arena, &chain.middles, middle);
    }
    skua_bytes suffix = add_part(test, random_size(test), "", &wildcards);
    chain.suffix = skua_string_view(suffix.data, suffix.size);
    *pattern = skua_arena_text(&test->arena, (const char *)wildcards.block.data, wildcards.size);
    return chain;
}

static void check_chains(test_query *test, const skua_string *strings) {
    const char *texts[TEXT_COUNT];
    for (size_t row = 0; row < TEXT_COUNT; row++)
        texts[row] = skua_arena_text(&test->arena, skua_string_data(&strings[row]), strings[row].length);
    size_t verdicts[2] = {0};
    for (int round = 0; round < 1000; round++) {
        const char *pattern;
        skua_like_chain chain = random_chain(test, &pattern);
        EACH_BUILD(test, like, kernels) {
            uint8_t matches[TEXT_COUNT];
            kernels->match(&chain, strings, TEXT_COUNT, matches);
            for (size_t row = 0; row < TEXT_COUNT; row++) {
                if (matches[row] != (fnmatch(pattern, texts[row], 0) == 0))
                    fail_msg("\"%s\" against \"%s\" gave %d", texts[row], pattern, matches[row]);
                verdicts[matches[row]]++;
            }
        }
    }
    assert_true(verdicts[false] > 10000 && verdicts[true] > 10000);
}

static void chains_match_as_wildcards_do(void **state) {
    skua_string strings[TEXT_COUNT];
    for (size_t row = 0; row < TEXT_COUNT; row++) {
        skua_bytes text = random_text(*state, row < 100 ? row : row % 16);
        strings[row] = skua_string_view(text.data, text.size);
    }
    check_chains(*state, strings);
}

/* A match in a gap, or across two strings, counts for neither. */
static void strings_of_one_page_match_alone(void **state) {
    test_query *test = *state;
    skua_string strings[TEXT_COUNT];
    const uint8_t *at = random_text(test, (size_t)TEXT_COUNT * 80).data;
    for (size_t row = 0; row < TEXT_COUNT; row++) {
        strings[row] = skua_string_view(at, 10 + test_below(test, 30));
        at += strings[row].length + test_below(test, test_below(test, 4) ? 5 : 40);
    }
    check_chains(test, strings);
}

/* A short string is padded with zeros, which are not part of it. */
static void padding_does_not_match_a_zero_byte(void **state) {
    test_query *test = *state;
    const skua_string strings[] = {skua_string_view("a", 1), skua_string_view("a\0", 2), skua_string_view("ab", 2)};
    skua_like_chain starts = {.prefix = skua_string_view("a\0", 2)}, holds = {0};
    SKUA_PUSH(&test->arena, &holds.middles, (skua_bytes){(const uint8_t *)"", 1});
    EACH_BUILD(test, like, kernels) {
        uint8_t matches[3];
        kernels->match(&starts, strings, 3, matches);
        assert_memory_equal(matches, "\0\1\0", 3);
        kernels->match(&holds, strings, 3, matches);
        assert_memory_equal(matches, "\0\1\0", 3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(chains_match_as_wildcards_do),
        QUERY_TEST(strings_of_one_page_match_alone),
        QUERY_TEST(padding_does_not_match_a_zero_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
