#include "support.h"

int test_query_setup(void **state) {
    test_query *test = skua_heap_new(sizeof *test);
    skua_settings settings = skua_settings_default();
    skua_query_init(&test->query, &settings, NULL);
    test->cx.query = &test->query;
    test->arena = skua_arena_for(&test->cx);
    *state = test;
    return 0;
}

int test_query_teardown(void **state) {
    test_query *test = *state;
    skua_query_drain(&test->query);
    skua_arena_release(&test->arena);
    size_t still_charged = test->query.budget.used_bytes;
    skua_heap_free(test);
    return still_charged == 0 ? 0 : -1;
}

uint64_t test_random(test_query *test) {
    uint64_t mixed = test->random_state += UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94D049BB133111EB);
    return mixed ^ (mixed >> 31);
}
