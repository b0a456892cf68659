/* Both builds of the key kernels must give what plain loops over the keys give. */
#include "kernel_support.h"

#include "kernel/keys.h"

enum { SPAN = 700 };

/* Where a run of SPAN + 1 keys may start: at both ends of the type, and across zero. */
static int64_t first_key(bool wide, int place) {
    int64_t max = wide ? INT64_MAX : INT32_MAX;
    return place == 0 ? -max - 1 : place == 1 ? -SPAN / 2 : max - SPAN;
}

static void *keys_from(test_query *test, bool wide, int64_t min, uint32_t count) {
    void *keys = test_integers(test, wide, 2, count);
    for (uint32_t row = 0; row < count; row++)
        test_store_integer(wide, keys, row, min + test_below(test, SPAN + 1));
    return keys;
}

static void a_range_only_widens(void **state) {
    test_query *test = *state;
    for (int wide = 0; wide < 2; wide++) {
        EACH_ROW_COUNT(count) {
            const void *keys = test_integers(test, wide, wide ? 64 : 32, count);
            int64_t start = test_integer(test, 40), least = start, greatest = start;
            for (uint32_t row = 0; row < count; row++) {
                least = SKUA_MIN(least, test_integer_at(wide, keys, row));
                greatest = SKUA_MAX(greatest, test_integer_at(wide, keys, row));
            }
            EACH_BUILD(test, keys, kernels) {
                int64_t min = start, max = start;
                kernels->range[wide](keys, count, &min, &max);
                assert_true(min == least && max == greatest);
            }
        }
    }
}

static void check_bitmap(test_query *test, bool wide, int64_t min, uint32_t count) {
    skua_key_bitmap bitmap = {min, SPAN, SKUA_NEW_ARRAY(&test->arena, uint64_t, skua_bit_words(SPAN + 2))};
    uint32_t smaller[SPAN + 1], total = 0;
    for (uint32_t offset = 0; offset <= SPAN; offset++) {
        smaller[offset] = total;
        if (offset == 0 || offset == SPAN || test_below(test, 2)) {
            skua_bit_set(bitmap.bits, offset);
            total++;
        }
    }
    void *inside = keys_from(test, wide, min, count), *mixed = keys_from(test, wide, min, count);
    for (uint32_t row = 0; row < count; row += 2)
        test_store_integer(wide, mixed, row, test_integer(test, wide ? 64 : 32));

    EACH_BUILD(test, keys, kernels) {
        uint32_t *word_ranks = SKUA_TAKE_ARRAY(&test->arena, uint32_t, skua_bit_words(SPAN + 2));
        uint32_t *ranks = SKUA_TAKE_ARRAY(&test->arena, uint32_t, count);
        uint8_t *mask = skua_arena_take(&test->arena, count);
        assert_int_equal(kernels->count_ranks(bitmap.bits, skua_bit_words(SPAN + 2), word_ranks), total);
        kernels->rank[wide](bitmap, word_ranks, inside, count, ranks);
        kernels->in_bitmap[wide](bitmap, mixed, count, mask);
        for (uint32_t row = 0; row < count; row++) {
            skua_i128 offset = (skua_i128)test_integer_at(wide, mixed, row) - min;
            assert_int_equal(mask[row], offset >= 0 && offset <= SPAN && skua_bit_get(bitmap.bits, (size_t)offset));
            assert_int_equal(ranks[row], smaller[test_integer_at(wide, inside, row) - min]);
        }
    }
}

static void a_bitmap_finds_and_ranks_its_keys(void **state) {
    for (int wide = 0; wide < 2; wide++)
        for (int place = 0; place < 3; place++)
            EACH_ROW_COUNT(count)
                check_bitmap(*state, wide, first_key(wide, place), count);
}

static void a_bloom_filter_keeps_its_keys_and_few_others(void **state) {
    test_query *test = *state;
    enum { COUNT = 2001, WORD_BITS = 9 };
    for (int wide = 0; wide < 2; wide++) {
        skua_bloom bloom = {SKUA_NEW_ARRAY(&test->arena, uint64_t, 1 << WORD_BITS), 64 - WORD_BITS};
        void *keys = test_integers(test, wide, 2, COUNT);
        for (uint32_t row = 0; row < COUNT; row++) {
            int64_t key = ((int64_t)row - COUNT / 2) * (wide ? INT64_C(1) << 32 : 1);
            test_store_integer(wide, keys, row, key);
            uint64_t hash = skua_bloom_hash_integer(key);
            if (row % 2 == 0)
                bloom.words[hash >> bloom.shift] |= skua_bloom_bits(hash);
        }
        EACH_BUILD(test, keys, kernels) {
            uint8_t *mask = skua_arena_take(&test->arena, COUNT);
            kernels->in_bloom[wide](bloom, keys, COUNT, mask);
            uint32_t strangers = 0;
            for (uint32_t row = 0; row < COUNT; row++) {
                uint64_t hash = skua_bloom_hash_integer(test_integer_at(wide, keys, row));
                assert_int_equal(mask[row], row % 2 == 0 || skua_bloom_may_hold(bloom, hash));
                strangers += row % 2 == 1 && mask[row];
            }
            assert_in_range(strangers, 0, COUNT / 100);
        }
    }
}

static void check_combining(test_query *test, bool wide, int64_t min, uint32_t count) {
    EACH_BUILD(test, keys, kernels) {
        void *keys = keys_from(test, wide, min, count);
        uint32_t *indexes = SKUA_TAKE_ARRAY(&test->arena, uint32_t, count);
        for (uint32_t row = 0; row < count; row++)
            indexes[row] = row;
        assert_true(kernels->combine[wide](keys, min, SPAN + 1, SPAN + 1, count, indexes));
        for (uint32_t row = 0; row < count; row++)
            assert_int_equal(indexes[row], row * (SPAN + 1) + (test_integer_at(wide, keys, row) - min));

        const uint64_t outside[] = {UINT64_MAX, SPAN + 1, UINT64_C(1) << (wide ? 32 : 31)};
        uint32_t row = test_below(test, count);
        for (size_t i = 0; i < SKUA_COUNT_OF(outside); i++) {
            test_store_integer(wide, keys, row, (int64_t)((uint64_t)min + outside[i]));
            assert_false(kernels->combine[wide](keys, min, SPAN + 1, SPAN + 1, count, indexes));
        }
    }
}

static void combining_refuses_a_key_outside_its_range(void **state) {
    for (int wide = 0; wide < 2; wide++)
        for (int place = 0; place < 3; place++)
            EACH_ROW_COUNT(count)
                check_combining(*state, wide, first_key(wide, place), count);
}

static void changes_are_added_to_the_mask(void **state) {
    test_query *test = *state;
    for (int wide = 0; wide < 2; wide++) {
        EACH_ROW_COUNT(count) {
            void *keys = test_integers(test, wide, 2, count);
            for (uint32_t row = 0; wide && row < count; row++)
                ((int64_t *)keys)[row] *= INT64_C(1) << 40;
            EACH_BUILD(test, keys, kernels) {
                uint8_t *mask = skua_arena_take(&test->arena, count);
                for (uint32_t row = 0; row < count; row++)
                    mask[row] = row % 5 == 1;
                kernels->mark_changes[wide](keys, count, mask);
                assert_int_equal(mask[0], 0);
                for (uint32_t row = 1; row < count; row++)
                    assert_int_equal(mask[row], row % 5 == 1 || test_integer_at(wide, keys, row) !=
                                                                    test_integer_at(wide, keys, row - 1));
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(a_range_only_widens),
        QUERY_TEST(a_bitmap_finds_and_ranks_its_keys),
        QUERY_TEST(a_bloom_filter_keeps_its_keys_and_few_others),
        QUERY_TEST(combining_refuses_a_key_outside_its_range),
        QUERY_TEST(changes_are_added_to_the_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
