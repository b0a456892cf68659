/* Deletion vectors read back as they were written, and take their smallest form. */
#include "format/puffin/deletion_vector.h"
#include "format/puffin/vector_writer.h"
#include "support.h"
#include "vector/vector.h"

enum { SPAN = 65536 };

static size_t round_trip(test_query *test, const uint64_t *bits, uint64_t row_count) {
    SKUA_SCOPED(skua_buffer) blob = skua_buffer_for(&test->cx);
    uint64_t cardinality = 0;
    assert_ok(&test->cx, skua_deletion_vector_put(&test->cx, &blob, bits, row_count, &cardinality));
    assert_int_equal(cardinality, skua_validity_count(bits, row_count));
    uint64_t *read = SKUA_NEW_ARRAY(&test->arena, uint64_t, skua_bit_words(row_count));
    assert_ok(&test->cx, skua_deletion_vector_mark(&test->cx, skua_buffer_bytes(&blob), read, row_count));
    assert_memory_equal(read, bits, skua_bit_words(row_count) * sizeof *bits);
    return blob.size;
}

static void random_vectors_read_back(void **state) {
    test_query *test = *state;
    for (int round = 0; round < 100; round++) {
        uint64_t row_count = 1 + test_random(test) % (UINT64_C(10) * SPAN);
        uint64_t *bits = SKUA_NEW_ARRAY(&test->arena, uint64_t, skua_bit_words(row_count));
        uint64_t longest_run = UINT64_C(1) << test_random(test) % 18;
        uint64_t longest_gap = UINT64_C(1) << test_random(test) % 18;
        for (uint64_t row = 0; row < row_count; row += 1 + test_random(test) % longest_gap)
            for (uint64_t left = 1 + test_random(test) % longest_run; left > 0 && row < row_count; left--)
                skua_bit_set(bits, row++);
        round_trip(test, bits, row_count);
    }
}

static void containers_take_their_smallest_form(void **state) {
    enum { FRAME = 24, PLAIN_DIRECTORY = 16, RUN_DIRECTORY = 9 };
    static const struct {
        uint64_t step, end;
        size_t size;
    } cases[] = {{1, SPAN, FRAME + RUN_DIRECTORY + 6},
                 {1, 3, FRAME + PLAIN_DIRECTORY + 6},
                 {100, 1000, FRAME + PLAIN_DIRECTORY + 20},
                 {2, 8192, FRAME + PLAIN_DIRECTORY + 8192},
                 {2, 8194, FRAME + PLAIN_DIRECTORY + 8192}};
    test_query *test = *state;
    for (size_t index = 0; index < SKUA_COUNT_OF(cases); index++) {
        uint64_t *bits = SKUA_NEW_ARRAY(&test->arena, uint64_t, skua_bit_words(cases[index].end));
        for (uint64_t row = 0; row < cases[index].end; row += cases[index].step)
            skua_bit_set(bits, row);
        assert_int_equal(round_trip(test, bits, cases[index].end), cases[index].size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {QUERY_TEST(random_vectors_read_back),
                                       QUERY_TEST(containers_take_their_smallest_form)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
