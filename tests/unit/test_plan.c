/* What SQL cannot reach: barriers, which need the resolver's hook, and stored plans that are damaged or stale. */
#include "optimizer/optimizer.h"
#include "optimizer/properties.h"
#include "plan/print.h"
#include "plan/serialize.h"
#include "plan/verify.h"
#include "sql/binder.h"
#include "sql/parser.h"
#include "support.h"
#include "table/memory_table.h"

/* Every table name means one table, whose rows with `a = 0` are hidden. */
typedef struct world {
    test_query *test;
    skua_table *table;
} world;

static world new_world(test_query *test) {
    static const char *const names[] = {"a", "b"};
    skua_table *table = &skua_memory_table_new(&test->arena, names, SKUA_COUNT_OF(names))->table;
    table->name.name = "t";
    SKUA_EACH(field, table->schema)
        field->type = skua_type_of(SKUA_BIGINT);
    return (world){test, table};
}

static skua_status find_relation(skua_ctx *cx, void *context, const skua_relation_name *name, skua_relation *out) {
    (void)cx;
    (void)name;
    *out = (skua_relation){.table = ((world *)context)->table};
    return SKUA_OK;
}

static skua_status open_table(skua_ctx *cx, void *context, const skua_table_name *name, skua_table **out) {
    (void)cx;
    (void)name;
    *out = ((world *)context)->table;
    return SKUA_OK;
}

static skua_status hide_zeros(skua_ctx *cx, void *context, const skua_table *table, skua_texts *out) {
    (void)cx;
    (void)table;
    SKUA_PUSH(&((world *)context)->test->arena, out, "a <> 0");
    return SKUA_OK;
}

static skua_program *plan_with(world *w, const skua_resolver *resolver, const char *sql) {
    skua_ctx *cx = &w->test->cx;
    const skua_ast_query *query = NULL;
    skua_program *program = NULL;
    assert_ok(cx, skua_parse_query(cx, &w->test->arena, sql, &query));
    assert_ok(cx, skua_bind_query(cx, &w->test->arena, resolver, query, (skua_values){0}, &program));
    assert_ok(cx, skua_optimize(cx, program, &(skua_optimizer_options){0}));
    return program;
}

static skua_program *plan_query(world *w, const char *sql) {
    return plan_with(w, &(skua_resolver){w, find_relation, open_table, hide_zeros}, sql);
}

/* Barriers */

typedef struct census {
    uint32_t failing_below;
    uint32_t harmless_below;
    uint32_t failing_above;
    bool is_below;
} census;

static void count_expr(void *context, const skua_expr **expr) {
    census *counts = context;
    counts->failing_below += counts->is_below && (*expr)->can_fail;
    counts->harmless_below += counts->is_below && !(*expr)->can_fail;
    counts->failing_above += !counts->is_below && (*expr)->can_fail;
}

static void take_census(census *counts, skua_plan *node, bool is_below) {
    counts->is_below = is_below;
    skua_plan_visit_exprs(node, count_expr, counts);
    SKUA_EACH(input, node->inputs)
        take_census(counts, *input, is_below || node->kind == SKUA_PLAN_BARRIER);
}

static census census_of(world *w, const char *sql) {
    census counts = {0};
    take_census(&counts, plan_query(w, sql)->root, false);
    return counts;
}

static void nothing_that_can_fail_passes_a_barrier(void **state) {
    static const char *const queries[] = {
        "SELECT b FROM t WHERE 6 / a > 1",
        "SELECT q FROM (SELECT 6 / a AS q FROM t) AS s WHERE q > 1",
        "SELECT a FROM t GROUP BY a HAVING 6 / a > 1",
        "SELECT 1 FROM t AS l JOIN t AS r ON l.b = r.b WHERE 6 / l.a > 1",
        "SELECT 1 FROM t AS l WHERE EXISTS (SELECT 1 FROM t WHERE b = l.b AND 6 / a > 1)",
        "SELECT 6 / a FROM t ORDER BY 1 LIMIT 1",
    };
    world w = new_world(*state);
    for (size_t index = 0; index < SKUA_COUNT_OF(queries); index++) {
        census counts = census_of(&w, queries[index]);
        assert_int_equal(counts.failing_below, 0);
        assert_true(counts.failing_above > 0);
        assert_true(counts.harmless_below > 0);
    }
}

static void a_harmless_condition_passes_a_barrier(void **state) {
    world w = new_world(*state);
    assert_int_equal(census_of(&w, "SELECT b FROM t").harmless_below, 1);
    assert_int_equal(census_of(&w, "SELECT b FROM t WHERE 6 / a > 1 AND b = 2").harmless_below, 2);
}

static bool scan_takes_shortcut(skua_plan *node) {
    return node->kind == SKUA_PLAN_SCAN && (node->scan.summary || node->scan.runtime_filters.count > 0);
}

static skua_status hide_nothing(skua_ctx *cx, void *context, const skua_table *table, skua_texts *out) {
    (void)cx;
    (void)context;
    (void)table;
    (void)out;
    return SKUA_OK;
}

static void nothing_above_a_barrier_is_answered_from_statistics(void **state) {
    static const char *const queries[] = {"SELECT count(*) FROM t", "SELECT b, min(a) FROM t GROUP BY b",
                                          "SELECT DISTINCT b FROM t", "SELECT a FROM t ORDER BY b LIMIT 1"};
    world w = new_world(*state);
    w.table->has_file_statistics = true;
    for (size_t index = 0; index < SKUA_COUNT_OF(queries); index++) {
        assert_false(skua_program_has(plan_query(&w, queries[index]), scan_takes_shortcut));
        skua_resolver open = {&w, find_relation, open_table, hide_nothing};
        assert_true(skua_program_has(plan_with(&w, &open, queries[index]), scan_takes_shortcut));
    }
}

/* Stored plans */

static const char every_kind_of_node[] =
    "WITH w AS MATERIALIZED (SELECT a, count(DISTINCT b) AS n, sum(DISTINCT a) AS s FROM t GROUP BY a)"
    " SELECT a, n IN (SELECT s FROM w) FROM w UNION ALL (VALUES (1, true) LIMIT 2) ORDER BY 1 LIMIT 3";

static char *store(world *w, const skua_program *program) {
    SKUA_SCOPED(skua_buffer) json = skua_buffer_for(&w->test->cx);
    assert_ok(&w->test->cx, skua_program_write(&w->test->cx, program, &json));
    const char *text = skua_buffer_text(&json);
    return skua_arena_copy(&w->test->arena, text, json.size + 1);
}

static skua_status load(world *w, skua_arena *arena, const char *json, size_t size, skua_program **out) {
    return skua_program_read(&w->test->cx, arena, (skua_bytes){(const uint8_t *)json, size},
                             &(skua_table_opener){w, open_table}, out);
}

static void a_plan_reads_back_as_it_was_written(void **state) {
    world w = new_world(*state);
    const char *json = store(&w, plan_query(&w, every_kind_of_node));
    skua_program *read = NULL;
    assert_ok(&w.test->cx, load(&w, &w.test->arena, json, strlen(json), &read));
    assert_string_equal(store(&w, read), json);
}

static void a_plan_that_is_cut_short_is_refused(void **state) {
    world w = new_world(*state);
    const char *json = store(&w, plan_query(&w, "SELECT b FROM t"));
    skua_program *read = NULL;
    for (size_t size = 0; size < strlen(json); size++)
        assert_fails(&w.test->cx, load(&w, &w.test->arena, json, size, &read), SKUA_DATA_CORRUPTED, "stored plan");
}

/* Nearly all numbers are references to columns, expressions and nodes. */
static void a_changed_number_is_refused_or_leaves_a_sound_plan(void **state) {
    world w = new_world(*state);
    skua_ctx *cx = &w.test->cx;
    char *json = store(&w, plan_query(&w, every_kind_of_node));
    size_t malformed = 0;
    for (char *at = json; (at = strpbrk(at, "0123456789")); at++) {
        SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
        SKUA_SCOPED(skua_buffer) printed = skua_buffer_for(cx);
        skua_program *read = NULL;
        *at ^= 1;
        if (load(&w, &arena, json, strlen(json), &read) == SKUA_OK) {
            assert_ok(cx, skua_program_verify(cx, read, SKUA_VERIFY_EXECUTABLE));
            skua_program_print(&printed, read, &(skua_print_options){.outputs = true});
        } else {
            assert_int_not_equal(cx->error.code, SKUA_INTERNAL_ERROR);
            malformed += strstr(cx->error.message, "malformed") != NULL;
        }
        *at ^= 1;
    }
    assert_true(malformed > 0);
}

static void a_plan_for_a_table_that_has_changed_is_refused(void **state) {
    world w = new_world(*state);
    const char *json = store(&w, plan_query(&w, "SELECT b FROM t"));
    skua_program *read = NULL;
    w.table->schema.items[1].type = skua_type_of(SKUA_DOUBLE);
    assert_fails(&w.test->cx, load(&w, &w.test->arena, json, strlen(json), &read), SKUA_WRONG_STATE,
                 "column \"b\" of table \"t\" has changed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(nothing_that_can_fail_passes_a_barrier),
        QUERY_TEST(a_harmless_condition_passes_a_barrier),
        QUERY_TEST(nothing_above_a_barrier_is_answered_from_statistics),
        QUERY_TEST(a_plan_reads_back_as_it_was_written),
        QUERY_TEST(a_plan_that_is_cut_short_is_refused),
        QUERY_TEST(a_changed_number_is_refused_or_leaves_a_sound_plan),
        QUERY_TEST(a_plan_for_a_table_that_has_changed_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
