#include "table/scan/best_rows.h"

static skua_file_index *ordering_index(const skua_split *split) {
    SKUA_EACH(index, split->indexes)
        if ((*index)->ops->keep_best)
            return *index;
    return NULL;
}

bool skua_split_has_ordering_index(const skua_scan_request *request, const skua_split *split) {
    return ordering_index(split) && skua_request_threshold_slot(request);
}

skua_status skua_keep_best_rows(skua_ctx *cx, skua_arena *arena, const skua_scan_spec *spec, const skua_split *split,
                                const uint64_t *deleted, skua_chosen_rows *rows) {
    const skua_filter_slot *top = skua_request_threshold_slot(spec->request);
    skua_file_index *index = ordering_index(split);
    size_t words = skua_bit_words((size_t)split->row_count);
    uint64_t *bits;
    SKUA_TRY(skua_row_bits_new(cx, arena, split->row_count, &bits));
    for (size_t word = 0; word < words; word++)
        bits[word] = (rows->bits ? rows->bits[word] : UINT64_MAX) & ~(deleted ? deleted[word] : 0);
    SKUA_TRY(index->ops->keep_best(cx, arena, index, top->column, top->filter->threshold->direction,
                                   spec->request->top_rows, split->row_count, bits));
    uint64_t kept = skua_row_bits_count(bits, split->row_count);
    rows->is_none = kept == 0;
    rows->bits = kept < (uint64_t)split->row_count ? bits : NULL;
    return SKUA_OK;
}

skua_status skua_keep_rows_within_threshold(skua_ctx *cx, skua_arena *arena, const skua_scan_spec *spec,
                                            const skua_split *split, skua_chosen_rows *rows) {
    const skua_filter_slot *top = skua_request_threshold_slot(spec->request);
    skua_type type = spec->fields[skua_column_position(spec->layout, top->column)]->type;
    const skua_expr *condition =
        skua_threshold_condition(arena, top->filter->threshold, skua_expr_column(arena, top->column, type));
    skua_index_test test = {condition ? skua_range_test_of(cx, arena, condition) : NULL};
    if (rows->is_none || !test.test)
        return SKUA_OK;
    skua_file_index *index = ordering_index(split);
    skua_chosen_rows within;
    SKUA_TRY(skua_choose_rows(cx, arena, (skua_file_indexes){&index, 1}, (skua_index_tests){&test, 1}, split->row_count,
                              NULL, &within));
    for (size_t word = 0; within.bits && rows->bits && word < skua_bit_words((size_t)split->row_count); word++)
        within.bits[word] &= rows->bits[word];
    rows->bits = within.bits ? within.bits : rows->bits;
    rows->is_none = within.is_none || (rows->bits && skua_row_bits_count(rows->bits, split->row_count) == 0);
    return SKUA_OK;
}
