/* Evaluates an expression once for each entry of a dictionary.
 * It waits until as many rows have gone by as there are entries, so a large dictionary that is barely used costs at
 * most double. If any entry fails, the dictionary is given up and rows are evaluated instead: then only an entry that
 * a row really uses raises the error. So it is if the results would take much of the memory that is left. */
#include "expr/eval/node.h"

enum { AVAILABLE_OVER_RESULTS = 8 };

typedef enum { COUNTING_ROWS, EVALUATED, GIVEN_UP } memo_state;

typedef struct skua_entry_memo {
    skua_arena *arena;
    uint64_t source_identity;
    uint64_t rows_seen;
    memo_state state;
    skua_vector results; /* flat: one for each entry, and then the result for NULL */
    uint64_t identity;
    bool has_null_entries;
} entry_memo;

entry_memo *skua_entry_memo_new(skua_arena *arena) {
    entry_memo *memo = SKUA_NEW(arena, entry_memo);
    memo->arena = skua_arena_child(arena);
    return memo;
}

static skua_status evaluate_entries(const skua_frame *frame, skua_eval_node *node, const skua_vector *column,
                                    uint32_t first, uint32_t count, size_t *room_bytes, skua_vector *out) {
    const uint8_t *values = (const uint8_t *)column->values + first * skua_physical_width(column->physical);
    uint64_t *validity = NULL;
    if (first + count > column->dictionary.count) {
        validity = skua_validity_new(frame->scratch, count);
        skua_bit_clear(validity, count - 1);
    }
    skua_batch batch = {count, SKUA_NEW_ARRAY(frame->scratch, skua_vector, frame->evaluator->column_count)};
    batch.columns[node->sole_column] = skua_vector_flat(column->physical, values, validity);
    skua_frame entries = skua_frame_open(frame->cx, frame->scratch, frame->evaluator, &batch);
    SKUA_TRY(skua_eval_step(&entries, node, out));
    *out = skua_vector_gather(frame->scratch, out, skua_all_rows(count));
    if (!skua_physical_is_view(out->physical))
        return SKUA_OK;
    size_t size_bytes = 0;
    for (uint32_t entry = 0; entry < count; entry++)
        size_bytes += SKUA_AT(skua_string, out->values, entry).length;
    if (size_bytes > *room_bytes)
        return skua_budget_fail(frame->cx, &frame->cx->query->budget);
    *room_bytes -= size_bytes;
    return skua_vector_keep(frame->cx, node->memo->arena, out, node->expr->type, count, out);
}

static skua_status evaluate_dictionary(const skua_frame *frame, skua_eval_node *node, const skua_vector *column) {
    entry_memo *memo = node->memo;
    size_t total = (size_t)column->dictionary.count + 1;
    uint8_t *values;
    uint64_t *validity;
    SKUA_TRY(skua_arena_alloc(frame->cx, memo->arena, total, skua_physical_width(skua_type_physical(node->expr->type)),
                              &values));
    SKUA_TRY(skua_arena_alloc(frame->cx, memo->arena, skua_bit_words(total), sizeof *validity, &validity));
    memset(validity, 0xFF, skua_bit_words(total) * sizeof *validity);
    memo->results = skua_vector_flat(SKUA_BOOL, values, validity);
    size_t step = skua_round_up((size_t)frame->cx->query->settings.debug_batch_rows, 64);
    size_t room_bytes = skua_budget_available(&frame->cx->query->budget) / AVAILABLE_OVER_RESULTS;
    for (size_t first = 0; first < total;) {
        skua_arena_mark mark = skua_arena_save(frame->scratch);
        uint32_t count = (uint32_t)SKUA_MIN(total - first, step);
        skua_vector part;
        SKUA_TRY(evaluate_entries(frame, node, column, (uint32_t)first, count, &room_bytes, &part));
        if (part.physical < memo->results.physical)
            part = skua_vector_widen(frame->scratch, &part, count);
        /* A decimal that outgrows 64 bits midway starts again, wide. */
        bool must_restart = first > 0 && part.physical != memo->results.physical;
        memo->results.physical = part.physical;
        size_t width = skua_physical_width(part.physical);
        memcpy(values + first * width, part.values, count * width);
        if (part.validity)
            memcpy(validity + first / 64, part.validity, skua_bit_words(count) * sizeof *validity);
        first = must_restart ? 0 : first + count;
        skua_arena_rewind(frame->scratch, mark);
    }
    memo->identity = skua_dictionary_identity();
    memo->has_null_entries = skua_validity_count(validity, total - 1) < total - 1;
    return SKUA_OK;
}

bool skua_eval_by_entry(const skua_frame *frame, skua_eval_node *node, skua_vector *out) {
    const skua_vector *column = &frame->columns[node->sole_column];
    entry_memo *memo = node->memo;
    if (column->form != SKUA_DICTIONARY)
        return false;
    if (memo->source_identity != column->dictionary.identity) {
        skua_arena_reset(memo->arena);
        *memo = (entry_memo){.arena = memo->arena, .source_identity = column->dictionary.identity};
    }
    memo->rows_seen += frame->rows.count;
    if (memo->state == COUNTING_ROWS && memo->rows_seen >= column->dictionary.count) {
        memo->state = evaluate_dictionary(frame, node, column) == SKUA_OK ? EVALUATED : GIVEN_UP;
        if (memo->state == GIVEN_UP)
            skua_arena_release(memo->arena);
    }
    if (memo->state != EVALUATED)
        return false;

    *out = skua_vector_select(frame->scratch, column, frame->rows);
    bool keeps_nulls = !out->validity || skua_vector_is_null(&memo->results, column->dictionary.count);
    if (keeps_nulls && !memo->has_null_entries) {
        out->physical = memo->results.physical;
        out->values = memo->results.values;
        out->dictionary.identity = memo->identity;
    } else {
        *out = skua_vector_gather(frame->scratch, &memo->results, (skua_selection){out->codes, frame->rows.count});
    }
    return true;
}
