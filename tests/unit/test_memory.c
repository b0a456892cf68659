/* The budget, blocks, arenas and buffers. */
#include "base/buffer.h"
#include "base/system.h"
#include "support.h"

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

static void a_block_is_charged_until_it_is_released(void **state) {
    test_query *test = *state;
    skua_budget *budget = &test->query.budget;
    for (size_t size = 1; size < 40 * MIB; size = size * 3 + 1) {
        skua_block block;
        assert_ok(&test->cx, skua_block_take(&test->cx, budget, size, &block));
        assert_true(block.size >= size && budget->used_bytes >= block.size);
        assert_int_equal((uintptr_t)block.data % 64, 0);
        memset(block.data, 1, block.size);
        skua_block_release(&block);
        assert_int_equal(budget->used_bytes, 0);
        assert_true(budget->peak_bytes >= size);
    }
}

static void live_blocks_never_overlap(void **state) {
    test_query *test = *state;
    skua_block blocks[64] = {0};
    for (int turn = 0; turn < 1500; turn++) {
        size_t slot = test_random(test) % SKUA_COUNT_OF(blocks);
        skua_block *block = &blocks[slot];
        for (size_t at = 0; at < block->size; at += 4 * KIB)
            assert_int_equal(block->data[at], slot);
        skua_block_release(block);
        size_t size = 1 + test_random(test) % (KIB << (test_random(test) % 13));
        assert_ok(&test->cx, skua_block_take(&test->cx, &test->query.budget, size, block));
        for (size_t at = 0; at < block->size; at += 4 * KIB)
            block->data[at] = (uint8_t)slot;
    }
    for (size_t slot = 0; slot < SKUA_COUNT_OF(blocks); slot++)
        skua_block_release(&blocks[slot]);
}

static void queries_share_their_parents_limit(void **state) {
    test_query *test = *state;
    skua_budget shared;
    skua_budget first;
    skua_budget second;
    skua_budget_init(&shared, NULL, 7 * MIB);
    skua_budget_init(&first, &shared, 100 * MIB);
    skua_budget_init(&second, &shared, 100 * MIB);
    skua_block held;
    skua_block wanted = {0};
    assert_ok(&test->cx, skua_block_take(&test->cx, &first, 5 * MIB, &held));
    assert_fails(&test->cx, skua_block_take(&test->cx, &second, 5 * MIB, &wanted), SKUA_OUT_OF_MEMORY, "memory");
    assert_int_equal(second.used_bytes, 0);
    skua_block_release(&held);
    assert_ok(&test->cx, skua_block_take(&test->cx, &second, 5 * MIB, &wanted));
    skua_block_release(&wanted);
    assert_int_equal(shared.used_bytes, 0);
}

static void *ask_for_too_much(void *object) {
    test_query *test = object;
    skua_block block = {0};
    while (!test->query.stopping && !skua_block_try(&test->query.budget, 2 * MIB, &block)) {
    }
    return NULL;
}

static void a_refused_charge_fails_no_other_thread(void **state) {
    test_query *test = *state;
    test->query.budget.limit_bytes = MIB;
    skua_thread thread;
    assert_true(skua_thread_start(&thread, ask_for_too_much, test));
    int failures = 0;
    for (int poll = 0; poll < 5000000; poll++)
        failures += skua_budget_check(&test->cx, &test->query.budget) != SKUA_OK;
    test->query.stopping = true;
    skua_thread_join(&thread);
    assert_int_equal(failures, 0);
}

static void sizes_that_overflow_are_refused(void **state) {
    test_query *test = *state;
    void *data;
    skua_block block = {0};
    assert_int_equal(skua_arena_alloc(&test->cx, &test->arena, SIZE_MAX / 2, 4, &data), SKUA_FAILED);
    assert_int_equal(skua_arena_alloc(&test->cx, &test->arena, SIZE_MAX - 8, 1, &data), SKUA_FAILED);
    assert_false(skua_block_try(NULL, SIZE_MAX - 8, &block));
    assert_int_equal(test->query.budget.used_bytes, 0);
}

static void an_overdraft_fails_the_next_poll(void **state) {
    test_query *test = *state;
    test->query.budget.limit_bytes = 256 * KIB;
    assert_ok(&test->cx, skua_poll(&test->cx));
    for (int node = 0; node < 1000; node++)
        memset(skua_arena_take(&test->arena, KIB), 1, KIB);
    assert_fails(&test->cx, skua_poll(&test->cx), SKUA_OUT_OF_MEMORY, "memory");
    skua_arena_release(&test->arena);
    assert_ok(&test->cx, skua_poll(&test->cx));
}

typedef struct cleanup {
    char name;
    char *log;
} cleanup;

static void log_cleanup(void *object) {
    const cleanup *c = object;
    c->log[strlen(c->log)] = c->name;
}

static void cleanups_run_latest_first_and_once(void **state) {
    test_query *test = *state;
    char log[8] = "";
    cleanup a = {'a', log};
    cleanup b = {'b', log};
    cleanup c = {'c', log};
    cleanup d = {'d', log};
    skua_arena_defer(&test->arena, log_cleanup, &a);
    skua_arena_defer(skua_arena_child(&test->arena), log_cleanup, &b);
    skua_arena_mark mark = skua_arena_save(&test->arena);
    skua_arena_defer(&test->arena, log_cleanup, &c);
    skua_arena_take(&test->arena, MIB);
    skua_arena_defer(&test->arena, log_cleanup, &d);
    skua_arena_rewind(&test->arena, mark);
    assert_string_equal(log, "dc");
    skua_arena_release(&test->arena);
    skua_arena_release(&test->arena);
    assert_string_equal(log, "dcba");
}

static void a_reset_arena_stops_growing(void **state) {
    test_query *test = *state;
    size_t settled = 0;
    for (int batch = 0; batch < 200; batch++) {
        skua_arena_reset(&test->arena);
        for (size_t size = 16; size <= 128 * KIB; size *= 2)
            memset(skua_arena_take(&test->arena, size), batch, size);
        if (batch == 10)
            settled = test->query.budget.peak_bytes;
    }
    assert_int_equal(test->query.budget.peak_bytes, settled);
}

static void a_list_keeps_its_items_as_it_grows(void **state) {
    test_query *test = *state;
    SKUA_LIST(uint32_t) list = {0};
    for (uint32_t number = 0; number < 10000; number++)
        SKUA_PUSH(&test->arena, &list, number);
    uint32_t expected = 0;
    SKUA_EACH(item, list)
        assert_int_equal(*item, expected++);
    assert_int_equal(expected, 10000);
}

static void a_buffer_remembers_that_it_could_not_grow(void **state) {
    test_query *test = *state;
    test->query.budget.limit_bytes = MIB;
    SKUA_SCOPED(skua_buffer) buffer = skua_buffer_for(&test->cx);
    skua_buffer_format(&buffer, "%0500d", 7);
    assert_int_equal(strlen(skua_buffer_text(&buffer)), 500);
    assert_ok(&test->cx, skua_buffer_check(&test->cx, &buffer));
    assert_null(skua_buffer_extend(&buffer, 2 * MIB));
    skua_buffer_append_byte(&buffer, 'x');
    assert_fails(&test->cx, skua_buffer_check(&test->cx, &buffer), SKUA_OUT_OF_MEMORY, "memory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(a_block_is_charged_until_it_is_released), QUERY_TEST(live_blocks_never_overlap),
        QUERY_TEST(queries_share_their_parents_limit),       QUERY_TEST(a_refused_charge_fails_no_other_thread),
        QUERY_TEST(sizes_that_overflow_are_refused),         QUERY_TEST(an_overdraft_fails_the_next_poll),
        QUERY_TEST(cleanups_run_latest_first_and_once),      QUERY_TEST(a_reset_arena_stops_growing),
        QUERY_TEST(a_list_keeps_its_items_as_it_grows),      QUERY_TEST(a_buffer_remembers_that_it_could_not_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
