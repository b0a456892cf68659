/* Both builds of the text kernels must agree with the plain check and a count of first bytes. */
#include "kernel_support.h"

#include "base/text.h"
#include "kernel/text.h"

enum { MOST_STRINGS = 6, LONGEST_TEXT = 300 };

static size_t random_text(test_query *test, bool is_damaged, uint8_t *out) {
    static const char *const characters[] = {"a",
                                             "a",
                                             "\x7F",
                                             "\xC2\x80",
                                             "\xDF\xBF",
                                             "\xE0\xA0\x80",
                                             "\xED\x9F\xBF",
                                             "\xEF\xBF\xBF",
                                             "\xF0\x90\x80\x80",
                                             "\xF4\x8F\xBF\xBF"};
    static const uint8_t edges[] = {0,    0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF,
                                    0xC0, 0xC1, 0xC2, 0xE0, 0xED, 0xF0, 0xF4, 0xF5};
    size_t size = 0;
    for (size_t wanted = test_below(test, test_below(test, 2) ? 16 : LONGEST_TEXT - 4); size < wanted;) {
        skua_bytes character = skua_bytes_of(characters[test_below(test, SKUA_COUNT_OF(characters))]);
        memcpy(out + size, character.data, character.size);
        size += character.size;
    }
    if (is_damaged && size > 0 && test_below(test, 3) == 0)
        return size - 1;
    if (is_damaged && size > 0)
        out[test_below(test, size)] = edges[test_below(test, sizeof edges)];
    return size;
}

static void stored_strings_are_checked_and_counted(void **state) {
    test_query *test = *state;
    uint8_t page[MOST_STRINGS * (4 + LONGEST_TEXT) + SKUA_PADDING];
    uint32_t verdicts[2] = {0};
    for (int round = 0; round < 40000; round++) {
        memset(page, round % 2 ? 0x80 : 0xF0, sizeof page);
        skua_string strings[MOST_STRINGS];
        uint32_t count = 1 + test_below(test, MOST_STRINGS), damaged = test_below(test, count),
                 expected[MOST_STRINGS] = {0};
        bool is_valid = true;
        for (size_t row = 0, at = 0; row < count; row++) {
            uint32_t size = (uint32_t)random_text(test, row == damaged, page + at + 4);
            memcpy(page + at, &size, sizeof size);
            strings[row] = skua_string_view(page + at + 4, size);
            is_valid &= skua_utf8_is_valid(page + at + 4, size);
            for (at += 4; size > 0; size--)
                expected[row] += (page[at++] & 0xC0) != 0x80;
        }
        verdicts[is_valid]++;
        EACH_BUILD(test, text, kernels) {
            uint32_t counts[MOST_STRINGS];
            kernels->count_characters(strings, count, counts);
            assert_memory_equal(counts, expected, count * sizeof *counts);
            assert_int_equal(kernels->are_stored_utf8(page, strings, count), is_valid);
            assert_int_equal(kernels->are_stored_utf8(NULL, strings, count), is_valid);
        }
    }
    assert_true(verdicts[0] > 1000 && verdicts[1] > 1000);
}

static void one_high_bit_anywhere_is_not_ascii(void **state) {
    test_query *test = *state;
    EACH_BUILD(test, text, kernels) {
        for (size_t place = 0; place < LONGEST_TEXT; place++) {
            uint8_t text[LONGEST_TEXT] = {0};
            text[place] = 0x80;
            assert_true(kernels->is_ascii(text, place));
            assert_false(kernels->is_ascii(text, LONGEST_TEXT));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(stored_strings_are_checked_and_counted),
        QUERY_TEST(one_high_bit_anywhere_is_not_ascii),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
