/* A conditional write needs the ETag that it read, whatever it has read since. */
#include "support.h"

#include "io/remote/version.h"

static const char *etag_numbered(test_query *test, size_t number) {
    return skua_arena_format(&test->arena, "\"%032zx\"", number);
}

static void the_next_reads_never_push_an_etag_out(void **state) {
    enum { READS = 20000, READS_BETWEEN = 30 };
    test_query *test = *state;
    uint64_t *versions = SKUA_TAKE_ARRAY(&test->arena, uint64_t, READS);
    for (size_t number = 0; number < READS; number++) {
        versions[number] = skua_remote_version(etag_numbered(test, number), NULL, 10);
        size_t earlier = number - SKUA_MIN(number, READS_BETWEEN);
        const char *etag = skua_remote_etag(&test->arena, versions[earlier]);
        assert_non_null(etag);
        assert_string_equal(etag, etag_numbered(test, earlier));
    }
    assert_null(skua_remote_etag(&test->arena, versions[0]));
}

int main(void) {
    const struct CMUnitTest tests[] = {QUERY_TEST(the_next_reads_never_push_an_etag_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
