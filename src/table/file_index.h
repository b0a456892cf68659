/* table/file_index.h: what a scan asks of the indexes of one data file, whoever made them, and what it concludes. */
#pragma once

#include "expr/range_test.h"
#include "expr/threshold.h"
#include "table/table.h"

/* One of the tests that every wanted row passes. */
typedef struct skua_index_test {
    const skua_range_test *test;
    skua_positions filters; /* those of the request that hold for just the rows that pass */
} skua_index_test;
typedef SKUA_LIST(skua_index_test) skua_index_tests;

/* For the request's filters, and the join filters that are ready. */
skua_index_tests skua_index_tests_of(skua_ctx *cx, skua_arena *arena, const skua_table *table,
                                     const skua_scan_request *request);
typedef SKUA_LIST(const skua_range_test *) skua_test_leaves;
/* The tests of one column in them. */
skua_test_leaves skua_index_test_leaves(skua_arena *arena, skua_index_tests tests);
skua_positions skua_index_test_fields(skua_arena *arena, const skua_scan_request *request, skua_index_tests tests);

/* {0} is every row, and knows nothing. */
typedef struct skua_chosen_rows {
    bool is_none;
    uint64_t *bits; /* NULL for all; else one for each row, and a spare word. The taker may change them */
    bool is_exact;  /* just these rows pass */
} skua_chosen_rows;

/* All clear. */
SKUA_MUST skua_status skua_row_bits_new(skua_ctx *cx, skua_arena *arena, int64_t row_count, uint64_t **out);
uint64_t skua_row_bits_count(const uint64_t *bits, int64_t row_count);

typedef struct skua_file_index skua_file_index;

/* One worker at a time uses a file's index. One that is missing or damaged knows nothing, and does not fail. */
typedef struct skua_file_index_ops {
    /* Optional, both or neither. `load` goes as far as it can without waiting, and `wake` is notified when it may get
     * further. `arena` is the same in every call, and is released when the file's rows have been chosen. */
    SKUA_MUST skua_status (*load)(skua_ctx *cx, skua_arena *arena, skua_file_index *index, skua_signal *wake,
                                  bool *is_loaded);
    bool (*can_load)(const skua_file_index *index); /* under the scan's lock: the next `load` may get further */
    /* For a test of one column; `*out` starts as {0}. */
    SKUA_MUST skua_status (*choose)(skua_ctx *cx, skua_arena *arena, skua_file_index *index,
                                    const skua_range_test *leaf, int64_t row_count, skua_chosen_rows *out);
    /* Optional: clears in `rows` those that come after the first `count` of them, and their ties, in that order of the
     * column. It may leave more. An index that has this also takes tests that are not the split source's. */
    SKUA_MUST skua_status (*keep_best)(skua_ctx *cx, skua_arena *arena, skua_file_index *index, skua_column_id column,
                                       skua_direction direction, uint64_t count, int64_t row_count, uint64_t *rows);
} skua_file_index_ops;

struct skua_file_index {
    const skua_file_index_ops *ops;
};
typedef SKUA_LIST(skua_file_index *) skua_file_indexes;

/* The rows that may pass all tests, by loaded indexes. Sets `filter_holds` for the filters that all of those pass. */
SKUA_MUST skua_status skua_choose_rows(skua_ctx *cx, skua_arena *arena, skua_file_indexes indexes,
                                       skua_index_tests tests, int64_t row_count, bool *filter_holds,
                                       skua_chosen_rows *out);
