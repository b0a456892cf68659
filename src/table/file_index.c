#include "table/file_index.h"

#include "expr/cast.h"
#include "expr/preimage.h"

/* ---- Tests ---- */

/* Tests of one column become one, so that a range is looked up as such and not as its two sides. */
static void add_test(skua_arena *arena, const skua_range_test *test, const uint32_t *filter, skua_index_tests *tests) {
    if (!test)
        return;
    if (test->kind == SKUA_TEST_ALL_OF && !filter) {
        SKUA_EACH(term, test->terms)
            add_test(arena, *term, NULL, tests);
        return;
    }
    skua_index_test *home = NULL;
    SKUA_EACH(known, *tests)
        if (test->kind == SKUA_TEST_COLUMN && known->test->kind == test->kind && known->test->column == test->column)
            home = known;
    if (home) {
        home->test = skua_range_test_intersect(arena, home->test, test);
    } else {
        SKUA_PUSH(arena, tests, {test});
        home = &tests->items[tests->count - 1];
    }
    if (filter)
        SKUA_PUSH(arena, &home->filters, *filter);
}

static void add_joint_test(skua_ctx *cx, skua_arena *arena, skua_exprs filters, skua_column_id column,
                           skua_index_tests *tests) {
    skua_positions joint = skua_preimage_joint_filters(cx, arena, filters, column);
    if (joint.count == 0)
        return;
    skua_exprs terms = {0};
    SKUA_EACH(filter, joint)
        SKUA_PUSH(arena, &terms, filters.items[*filter]);
    const skua_range_test *test = skua_range_test_of(cx, arena, skua_expr_junction(arena, SKUA_EXPR_AND, terms));
    SKUA_EACH(filter, joint)
        add_test(arena, test, test && test->is_exact ? filter : NULL, tests);
}

skua_index_tests skua_index_tests_of(skua_ctx *cx, skua_arena *arena, const skua_table *table,
                                     const skua_scan_request *request) {
    skua_index_tests tests = {0};
    for (uint32_t filter = 0; filter < request->filters.count; filter++) {
        const skua_range_test *test = skua_range_test_of(cx, arena, request->filters.items[filter]);
        add_test(arena, test, test && test->is_exact ? &filter : NULL, &tests);
    }
    SKUA_EACH(column, request->columns)
        if (request->filters.count > 1 && skua_type_has_date(skua_request_column_type(table, request, column->column)))
            add_joint_test(cx, arena, request->filters, column->column, &tests);
    SKUA_EACH(slot, request->slots) {
        skua_type type = skua_request_column_type(table, request, slot->column);
        const skua_expr *condition =
            skua_runtime_filter_probe(arena, slot->filter, skua_expr_column(arena, slot->column, type));
        if (condition)
            add_test(arena, skua_range_test_of(cx, arena, condition), NULL, &tests);
    }
    return tests;
}

static void add_leaves(skua_arena *arena, const skua_range_test *test, skua_test_leaves *leaves) {
    if (test->kind == SKUA_TEST_COLUMN)
        SKUA_PUSH(arena, leaves, test);
    SKUA_EACH(term, test->terms)
        add_leaves(arena, *term, leaves);
}

skua_test_leaves skua_index_test_leaves(skua_arena *arena, skua_index_tests tests) {
    skua_test_leaves leaves = {0};
    SKUA_EACH(item, tests)
        add_leaves(arena, item->test, &leaves);
    return leaves;
}

skua_positions skua_index_test_fields(skua_arena *arena, const skua_scan_request *request, skua_index_tests tests) {
    skua_positions fields = {0};
    skua_test_leaves leaves = skua_index_test_leaves(arena, tests);
    SKUA_EACH(leaf, leaves)
        SKUA_PUSH(arena, &fields, skua_request_field(request, (*leaf)->column));
    return fields;
}

/* ---- Rows ---- */

skua_status skua_row_bits_new(skua_ctx *cx, skua_arena *arena, int64_t row_count, uint64_t **out) {
    size_t words = skua_bit_words((size_t)row_count) + 1;
    SKUA_TRY(skua_arena_alloc(cx, arena, words, sizeof **out, (void *)out));
    memset(*out, 0, words * sizeof **out);
    return SKUA_OK;
}

uint64_t skua_row_bits_count(const uint64_t *bits, int64_t row_count) {
    return skua_validity_count(bits, (size_t)row_count);
}

typedef struct chooser {
    skua_ctx *cx;
    skua_arena *arena;
    skua_file_indexes indexes;
    int64_t row_count;
} chooser;

/* These leave `is_exact` to the caller. */
static void intersect(const chooser *self, skua_chosen_rows *rows, skua_chosen_rows other) {
    rows->is_none |= other.is_none;
    if (!rows->bits)
        rows->bits = other.bits;
    else if (other.bits)
        for (size_t word = 0; word < skua_bit_words((size_t)self->row_count); word++)
            rows->bits[word] &= other.bits[word];
}

static void unite(const chooser *self, skua_chosen_rows *rows, skua_chosen_rows other) {
    if (other.is_none)
        return;
    if (rows->is_none || !other.bits)
        *rows = (skua_chosen_rows){false, other.bits, rows->is_exact};
    else if (rows->bits)
        for (size_t word = 0; word < skua_bit_words((size_t)self->row_count); word++)
            rows->bits[word] |= other.bits[word];
}

static skua_status choose_for_leaf(const chooser *self, const skua_range_test *leaf, skua_chosen_rows *out) {
    *out = (skua_chosen_rows){0};
    SKUA_EACH(index, self->indexes) {
        skua_chosen_rows rows = {0};
        SKUA_TRY((*index)->ops->choose(self->cx, self->arena, *index, leaf, self->row_count, &rows));
        intersect(self, out, rows);
        out->is_exact = rows.is_exact || rows.is_none;
        if (out->is_exact)
            break;
    }
    return SKUA_OK;
}

/* Here `is_exact` says that the rows are just those of the test, which itself may be loose. */
static skua_status choose(const chooser *self, const skua_range_test *test, skua_chosen_rows *out) {
    if (test->kind == SKUA_TEST_COLUMN)
        return choose_for_leaf(self, test, out);
    *out = (skua_chosen_rows){test->kind == SKUA_TEST_ANY_OF, .is_exact = true};
    SKUA_EACH(term, test->terms) {
        skua_chosen_rows rows;
        SKUA_TRY(choose(self, *term, &rows));
        out->is_exact &= rows.is_exact;
        (test->kind == SKUA_TEST_ALL_OF ? intersect : unite)(self, out, rows);
    }
    return SKUA_OK;
}

skua_status skua_choose_rows(skua_ctx *cx, skua_arena *arena, skua_file_indexes indexes, skua_index_tests tests,
                             int64_t row_count, bool *filter_holds, skua_chosen_rows *out) {
    chooser self = {cx, arena, indexes, row_count};
    *out = (skua_chosen_rows){0};
    for (uint32_t at = 0; at < tests.count && !out->is_none; at++) {
        const skua_index_test *item = &tests.items[at];
        skua_chosen_rows rows;
        SKUA_TRY(choose(&self, item->test, &rows));
        intersect(&self, out, rows);
        for (uint32_t index = 0; filter_holds && rows.is_exact && index < item->filters.count; index++)
            filter_holds[item->filters.items[index]] = true;
    }
    out->is_none |= out->bits && skua_row_bits_count(out->bits, row_count) == 0;
    return SKUA_OK;
}
