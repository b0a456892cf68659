/* Both builds of the mask kernels must give what a loop over single rows gives. */
#include "kernel_support.h"

#include "kernel/mask.h"

/* `density` of every 16 rows are set. */
static uint8_t *random_mask(test_query *test, uint32_t count, uint32_t density) {
    uint8_t *mask = skua_arena_take(&test->arena, count);
    for (uint32_t row = 0; row < count; row++)
        mask[row] = test_below(test, 16) < density;
    return mask;
}

static void a_mask_selects_its_rows(void **state) {
    test_query *test = *state;
    for (uint32_t density = 0; density <= 16; density++) {
        EACH_ROW_COUNT(count) {
            const uint8_t *mask = random_mask(test, count, density);
            uint32_t expected[SKUA_BATCH_ROWS], chosen = 0;
            for (uint32_t row = 0; row < count; row++)
                if (mask[row])
                    expected[chosen++] = row;
            EACH_BUILD(test, mask, kernels) {
                uint32_t *rows = SKUA_TAKE_ARRAY(&test->arena, uint32_t, chosen + SKUA_ROWS_SLACK);
                assert_int_equal(kernels->count(mask, count), chosen);
                assert_int_equal(kernels->to_rows(mask, count, rows), chosen);
                assert_memory_equal(rows, expected, chosen * sizeof *rows);
            }
        }
    }
}

static void masks_become_bits_and_back(void **state) {
    test_query *test = *state;
    EACH_ROW_COUNT(count) {
        const uint8_t *mask = random_mask(test, count, 8), *values = random_mask(test, count, 8);
        EACH_BUILD(test, mask, kernels) {
            uint64_t *bits = skua_validity_new(&test->arena, count);
            kernels->to_bits(mask, count, bits);
            for (uint8_t invert = 0; invert < 2; invert++) {
                uint8_t *back = skua_arena_take(&test->arena, count), *all = skua_arena_take(&test->arena, count);
                uint8_t *in_place = skua_arena_copy(&test->arena, values, count);
                kernels->from_bits(bits, invert, count, back);
                kernels->from_booleans(values, NULL, invert, count, all);
                kernels->from_booleans(in_place, bits, invert, count, in_place);
                for (uint32_t row = 0; row < count; row++) {
                    assert_int_equal(skua_bit_get(bits, row), mask[row]);
                    assert_int_equal(back[row], mask[row] != invert);
                    assert_int_equal(all[row], values[row] != invert);
                    assert_int_equal(in_place[row], mask[row] && values[row] != invert);
                }
            }
        }
    }
}

static void masks_combine_row_by_row(void **state) {
    test_query *test = *state;
    EACH_ROW_COUNT(count) {
        const uint8_t *a = random_mask(test, count, 8), *b = random_mask(test, count, 8);
        uint32_t *codes = SKUA_TAKE_ARRAY(&test->arena, uint32_t, count);
        for (uint32_t row = 0; row < count; row++)
            codes[row] = test_below(test, count);
        EACH_BUILD(test, mask, kernels) {
            uint8_t *both = skua_arena_copy(&test->arena, a, count), *only_a = skua_arena_copy(&test->arena, a, count);
            uint8_t *either = skua_arena_copy(&test->arena, a, count), *found = skua_arena_take(&test->arena, count);
            kernels->intersect(both, b, 0, count);
            kernels->intersect(only_a, b, 1, count);
            kernels->unite(either, b, count);
            kernels->look_up(a, codes, count, found);
            for (uint32_t row = 0; row < count; row++) {
                assert_int_equal(both[row], a[row] && b[row]);
                assert_int_equal(only_a[row], a[row] && !b[row]);
                assert_int_equal(either[row], a[row] || b[row]);
                assert_int_equal(found[row], a[codes[row]]);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(a_mask_selects_its_rows),
        QUERY_TEST(masks_become_bits_and_back),
        QUERY_TEST(masks_combine_row_by_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
