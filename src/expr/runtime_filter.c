#include "expr/runtime_filter.h"

#include "kernel/mask.h"

bool skua_runtime_filter_is_ready(const skua_runtime_filter *filter) {
    return filter->threshold ? filter->threshold->state != NULL : filter->keys != NULL;
}

static const skua_expr *constant_for(skua_arena *arena, const skua_expr *column, skua_value value) {
    value.type = column->type;
    return skua_expr_constant(arena, value);
}

static const skua_expr *condition_of(skua_arena *arena, const skua_runtime_filter *filter, const skua_expr *column,
                                     uint32_t most_listed) {
    if (filter->threshold)
        return skua_threshold_condition(arena, filter->threshold, column);
    const skua_key_set *keys = filter->keys;
    if (!keys)
        return NULL;
    if (keys->row_count == 0)
        return skua_expr_boolean(arena, false);
    skua_exprs terms = {0};
    if (keys->listed && keys->listed_count <= most_listed) {
        SKUA_PUSH(arena, &terms, column);
        for (uint32_t index = 0; index < keys->listed_count; index++)
            SKUA_PUSH(arena, &terms, constant_for(arena, column, keys->listed[index]));
        return skua_expr_nary(arena, SKUA_EXPR_IN, terms);
    }
    for (uint32_t index = 0; index < keys->outline.count; index++) {
        const skua_value *bounds = keys->outline.bounds[index];
        const skua_expr *tests[] = {skua_expr_compare(arena, SKUA_GE, column, constant_for(arena, column, bounds[0])),
                                    skua_expr_compare(arena, SKUA_LE, column, constant_for(arena, column, bounds[1]))};
        SKUA_PUSH(arena, &terms, skua_expr_junction(arena, SKUA_EXPR_AND, (skua_exprs){tests, 2, 2}));
    }
    return terms.count > 0 ? skua_expr_junction(arena, SKUA_EXPR_OR, terms) : NULL;
}

const skua_expr *skua_runtime_filter_condition(skua_arena *arena, const skua_runtime_filter *filter,
                                               const skua_expr *column) {
    return condition_of(arena, filter, column, SKUA_OUTLINE_RANGES);
}

const skua_expr *skua_runtime_filter_probe(skua_arena *arena, const skua_runtime_filter *filter,
                                           const skua_expr *column) {
    return condition_of(arena, filter, column, SKUA_KEY_SET_LISTED);
}

void skua_runtime_filter_memo_release(skua_runtime_filter_memo *memo) {
    skua_block_release(&memo->verdicts);
}

/* As in the evaluator, the entries are tested once as many rows have gone by as there are entries. */
static skua_status update_memo(skua_ctx *cx, const skua_key_set *keys, skua_runtime_filter_memo *memo,
                               const skua_vector *vector, uint32_t count) {
    if (memo->dictionary_identity != vector->dictionary.identity)
        *memo =
            (skua_runtime_filter_memo){.dictionary_identity = vector->dictionary.identity, .verdicts = memo->verdicts};
    memo->rows_seen += count;
    if (memo->has_verdicts || memo->rows_seen < vector->dictionary.count)
        return SKUA_OK;
    SKUA_TRY(skua_block_ensure(cx, &memo->verdicts, (size_t)vector->dictionary.count + 1));
    skua_key_set_test(cx, keys, vector->values, vector->dictionary.count + 1, memo->verdicts.data);
    memo->has_verdicts = true;
    return SKUA_OK;
}

skua_status skua_runtime_filter_select(skua_ctx *cx, skua_arena *scratch, const skua_runtime_filter *filter,
                                       skua_runtime_filter_memo *memo, const skua_vector *vector, uint32_t count,
                                       skua_selection *out) {
    if (filter->threshold) {
        *out = skua_threshold_select(cx, scratch, filter->threshold, vector, count);
        return SKUA_OK;
    }
    const skua_mask_kernels *kernels = SKUA_KERNELS(cx, mask);
    const skua_key_set *keys = filter->keys;
    uint8_t *mask = skua_arena_take(scratch, count);
    bool has_entries = vector->form == SKUA_DICTIONARY && vector->physical == keys->physical;
    if (has_entries)
        SKUA_TRY(update_memo(cx, keys, memo, vector, count));
    skua_vector tested = *vector;
    if (has_entries && memo->has_verdicts) {
        kernels->look_up(memo->verdicts.data, vector->codes, count, mask);
    } else {
        tested = skua_vector_gather(scratch, vector, skua_all_rows(count));
        if (tested.physical != keys->physical)
            tested = skua_vector_widen(scratch, &tested, count);
        skua_key_set_test(cx, keys, tested.values, count, mask);
    }
    if (tested.validity)
        kernels->from_booleans(mask, tested.validity, 0, count, mask);
    *out = skua_mask_select(cx, scratch, mask, count);
    return SKUA_OK;
}
