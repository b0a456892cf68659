#include "expr/runtime_filter.h"

#include "expr/evaluator.h"
#include "expr/listed_values.h"
#include "kernel/mask.h"

typedef struct skua_filter_relay {
    const skua_key_set *keys; /* NULL if it comes from extremes */
    const skua_expr *tested;  /* with keys, what must be among them; else a condition */
    skua_column_ids layout;
    const skua_expr *condition;
    const skua_expr *probe;
} relay;

bool skua_runtime_filter_is_ready(const skua_runtime_filter *filter) {
    return filter->threshold ? filter->threshold->state != NULL : filter->keys || filter->relay;
}

static const skua_expr *constant_for(skua_arena *arena, const skua_expr *column, skua_value value) {
    value.type = column->type;
    return skua_expr_constant(arena, value);
}

static const skua_expr *condition_of(skua_arena *arena, const skua_runtime_filter *filter, const skua_expr *column,
                                     uint32_t most_listed) {
    if (filter->threshold)
        return skua_threshold_condition(arena, filter->threshold, column);
    const relay *relayed = filter->relay;
    if (relayed)
        return most_listed > SKUA_OUTLINE_RANGES ? relayed->probe : relayed->condition;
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

/* ---- Relays ---- */

static const skua_expr *within_extremes(skua_arena *arena, const skua_extremes *extremes, const skua_expr *tested,
                                        skua_compare_op op) {
    if (extremes->least.is_null)
        return skua_expr_boolean(arena, false);
    const skua_expr *least = skua_expr_constant(arena, extremes->least);
    const skua_expr *greatest = skua_expr_constant(arena, extremes->greatest);
    if (op != SKUA_EQ || skua_value_compare(&extremes->least, &extremes->greatest) == 0)
        return skua_expr_compare(arena, op, tested, op == SKUA_LT || op == SKUA_LE ? greatest : least);
    const skua_expr *tests[] = {skua_expr_compare(arena, SKUA_GE, tested, least),
                                skua_expr_compare(arena, SKUA_LE, tested, greatest)};
    return skua_expr_junction(arena, SKUA_EXPR_AND, (skua_exprs){tests, 2, 2});
}

/* Buckets and Bloom filters need values of the column itself. One key shows whether the others can give any. */
static const skua_expr *listed_if_possible(skua_ctx *cx, skua_arena *arena, const skua_expr *condition) {
    if (!condition || (condition->kind != SKUA_EXPR_IN && condition->kind != SKUA_EXPR_COMPARE))
        return condition;
    if (condition->arg_count > 2) {
        const skua_expr *first = skua_expr_compare(arena, SKUA_EQ, condition->args[0], condition->args[1]);
        if (skua_listed_conditions(cx, arena, (skua_exprs){&first, 1, 1}).count == 0)
            return condition;
    }
    skua_exprs listed = skua_listed_conditions(cx, arena, (skua_exprs){&condition, 1, 1});
    return listed.count > 0 ? listed.items[0] : condition;
}

void skua_runtime_filter_relay(skua_ctx *cx, skua_arena *arena, const skua_runtime_filter *source,
                               const skua_expr *tested, skua_compare_op op, skua_runtime_filter *out) {
    const skua_extremes *extremes = source->extremes;
    if (extremes ? !extremes->is_complete || extremes->is_void : !source->keys)
        return;
    relay *made = SKUA_NEW(arena, relay);
    skua_expr_columns(arena, tested, &made->layout);
    if (extremes) {
        made->tested = within_extremes(arena, extremes, tested, op);
        made->condition = made->probe = listed_if_possible(cx, arena, made->tested);
    } else {
        made->keys = source->keys;
        made->tested = tested;
        made->probe = listed_if_possible(cx, arena, skua_runtime_filter_probe(arena, source, tested));
        made->condition = made->keys->row_count <= SKUA_OUTLINE_RANGES
                              ? made->probe
                              : skua_runtime_filter_condition(arena, source, tested);
    }
    out->relay = made;
}

/* ---- Rows ---- */

void skua_runtime_filter_memo_release(skua_runtime_filter_memo *memo) {
    skua_arena_release(&memo->arena);
    skua_block_release(&memo->verdicts);
}

/* As in the evaluator, the entries are tested once as many rows have gone by as there are entries. */
static skua_status update_memo(skua_ctx *cx, const skua_key_set *keys, skua_runtime_filter_memo *memo,
                               const skua_vector *vector, uint32_t count) {
    if (memo->dictionary_identity != vector->dictionary.identity) {
        memo->dictionary_identity = vector->dictionary.identity;
        memo->rows_seen = 0;
        memo->has_verdicts = false;
    }
    memo->rows_seen += count;
    if (memo->has_verdicts || memo->rows_seen < vector->dictionary.count)
        return SKUA_OK;
    SKUA_TRY(skua_block_ensure(cx, &memo->verdicts, (size_t)vector->dictionary.count + 1));
    skua_key_set_test(cx, keys, vector->values, vector->dictionary.count + 1, memo->verdicts.data);
    memo->has_verdicts = true;
    return SKUA_OK;
}

static skua_status select_keys(skua_ctx *cx, skua_arena *scratch, const skua_key_set *keys,
                               skua_runtime_filter_memo *memo, const skua_vector *vector, uint32_t count,
                               skua_selection *out) {
    const skua_mask_kernels *kernels = SKUA_KERNELS(cx, mask);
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

/* The rows have not met the scan's other filters yet, so a batch with a bad value just passes. */
static skua_status select_relayed(skua_ctx *cx, skua_arena *scratch, const relay *relayed,
                                  skua_runtime_filter_memo *memo, skua_vector vector, uint32_t count,
                                  skua_selection *out) {
    if (!memo->evaluator) {
        const skua_expr *tested = relayed->tested;
        memo->arena = skua_arena_for(cx);
        SKUA_TRY(skua_evaluator_new(cx, &memo->arena, relayed->layout, (skua_exprs){&tested, 1, 1}, &memo->evaluator));
    }
    skua_batch batch = {count, &vector};
    skua_vector keys;
    skua_status status = relayed->keys ? skua_evaluate(cx, scratch, memo->evaluator, &batch, &keys)
                                       : skua_evaluate_filter(cx, scratch, memo->evaluator, &batch, out);
    if (status == SKUA_OK)
        return relayed->keys ? select_keys(cx, scratch, relayed->keys, memo, &keys, count, out) : SKUA_OK;
    *out = skua_all_rows(count);
    return skua_error_is_bad_value(cx->error.code) ? SKUA_OK : SKUA_FAILED;
}

skua_status skua_runtime_filter_select(skua_ctx *cx, skua_arena *scratch, const skua_runtime_filter *filter,
                                       skua_runtime_filter_memo *memo, const skua_vector *vector, uint32_t count,
                                       skua_selection *out) {
    if (filter->relay)
        return select_relayed(cx, scratch, filter->relay, memo, *vector, count, out);
    if (!filter->threshold)
        return select_keys(cx, scratch, filter->keys, memo, vector, count, out);
    *out = skua_threshold_select(cx, scratch, filter->threshold, vector, count);
    return SKUA_OK;
}
