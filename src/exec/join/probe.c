/* Takes each batch of a join's left input through the table: first its pairs, a batch of them at a time, then the
 * rows that are given by whether they matched. */
#include "exec/join/dictionaries.h"
#include "exec/join/inequalities.h"
#include "kernel/mask.h"

enum { MATCHED = 1, UNKNOWN = 2, VERDICT_BITS = 2, VERDICTS_IN_A_BYTE = 4 };

typedef struct prober {
    const skua_join *join;
    skua_join_kind kind;
    skua_evaluator *key_evaluator;
    skua_evaluator *condition_evaluator; /* these three are NULL if there is nothing to evaluate */
    skua_evaluator *test_evaluator;
    skua_evaluator *bound_evaluator;
    skua_scatter *set_aside; /* NULL if the table has all rows */
    skua_vector *keys;
    skua_vector *tested;
    skua_entry_matches entry_matches;

    /* Of the current batch. */
    skua_batch in; /* without the rows that were set aside */
    skua_join_search search;
    skua_range_search range_search;
    uint8_t *matched; /* a byte for each row; NULL for kinds that need not know */
    uint8_t *unknown; /* MARK: its test was NULL for some pair */
} prober;

static void release_prober(void *p) {
    skua_block_release(&((prober *)p)->entry_matches.rows);
}

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_transform *transform, void **local) {
    skua_join *j = SKUA_CONTAINER(transform, skua_join, probe);
    prober *p = SKUA_NEW(arena, prober);
    *p = (prober){.join = j,
                  .kind = j->spec.kind,
                  .keys = SKUA_NEW_ARRAY(arena, skua_vector, j->spec.probe.keys.count),
                  .tested = SKUA_NEW_ARRAY(arena, skua_vector, j->tested.count)};
    skua_arena_defer(arena, release_prober, p);
    *local = p;
    if (j->postponed)
        p->set_aside = skua_join_borrow_scatter(arena, j);
    if (j->spec.conditions.count > 0)
        SKUA_TRY(skua_evaluator_new(cx, arena, j->tested, j->spec.conditions, &p->condition_evaluator));
    if (j->spec.mark_test.count > 0)
        SKUA_TRY(skua_evaluator_new(cx, arena, j->tested, j->spec.mark_test, &p->test_evaluator));
    if (j->inequalities)
        SKUA_TRY(skua_inequalities_evaluator(cx, arena, j, &p->bound_evaluator));
    return skua_evaluator_new(cx, arena, j->spec.probe.columns, j->spec.probe.keys, &p->key_evaluator);
}

static skua_status set_rows_aside(skua_ctx *cx, skua_arena *scratch, prober *p, const skua_batch *in) {
    const skua_join_input *input = &p->join->spec.probe;
    skua_selection staying;
    SKUA_TRY(skua_join_set_aside(cx, scratch, p->join, p->set_aside, in, p->keys, &staying));
    p->in = (skua_batch){staying.count, SKUA_TAKE_ARRAY(scratch, skua_vector, input->columns.count)};
    for (uint32_t index = 0; index < input->columns.count; index++)
        p->in.columns[index] = skua_vector_select(scratch, &in->columns[index], staying);
    for (uint32_t key = 0; key < input->keys.count; key++)
        p->keys[key] = skua_vector_select(scratch, &p->keys[key], staying);
    return SKUA_OK;
}

static size_t first_row_number(const prober *p) {
    return (size_t)SKUA_AT(int64_t, p->in.columns[p->join->spec.probe.columns.count].values, 0);
}

static void recall_verdicts(const prober *p) {
    for (size_t row = 0, number = first_row_number(p); row < p->in.count; row++, number++) {
        int verdict =
            p->join->spec.verdicts.bits[number / VERDICTS_IN_A_BYTE] >> (number % VERDICTS_IN_A_BYTE * VERDICT_BITS);
        p->matched[row] = (verdict & MATCHED) != 0;
        if (p->unknown)
            p->unknown[row] = (verdict & UNKNOWN) != 0;
    }
}

static void keep_verdicts(const prober *p) {
    for (size_t row = 0, number = first_row_number(p); row < p->in.count; row++, number++) {
        int verdict = (p->matched[row] ? MATCHED : 0) | (p->unknown && p->unknown[row] ? UNKNOWN : 0);
        if (verdict)
            p->join->spec.verdicts.bits[number / VERDICTS_IN_A_BYTE] |=
                (uint8_t)(verdict << (number % VERDICTS_IN_A_BYTE * VERDICT_BITS));
    }
}

static skua_status accept(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in) {
    prober *p = local;
    const skua_join *j = p->join;
    p->in = *in;
    p->search = (skua_join_search){0};
    p->range_search = (skua_range_search){0};
    p->matched = NULL;
    bool has_keys = j->spec.has_keyed_row || (j->spec.key_is_mark_test && j->spec.has_null_key);
    if (has_keys)
        SKUA_TRY(skua_evaluate(cx, scratch, p->key_evaluator, in, p->keys));
    if (p->set_aside && j->keyed_row_count > 0)
        SKUA_TRY(set_rows_aside(cx, scratch, p, in));
    if (p->in.count == 0)
        return SKUA_OK;
    if (j->table_row_count > 0 && p->bound_evaluator)
        p->range_search = skua_inequalities_search(cx, scratch, j, p->bound_evaluator, &p->in);
    else if (j->table_row_count > 0)
        SKUA_TRY(
            skua_join_search_by_entry(cx, scratch, &j->table, &p->entry_matches, p->keys, p->in.count, &p->search));
    if (skua_join_keeps_misses(p->kind) ||
        (p->kind == SKUA_JOIN_SEMI && (p->condition_evaluator || j->spec.verdicts.bits)))
        p->matched = skua_arena_zeroed(scratch, p->in.count);
    p->unknown = p->test_evaluator ? skua_arena_zeroed(scratch, p->in.count) : NULL;
    if (j->spec.verdicts.bits)
        recall_verdicts(p);
    return SKUA_OK;
}

static void read_pairs(skua_arena *scratch, const prober *p, const skua_batch *in, skua_pair_columns columns,
                       skua_join_pairs pairs, skua_batch *out) {
    out->count = pairs.probe_rows.count;
    for (uint32_t index = 0; out->count > 0 && index < columns.count; index++) {
        skua_pair_column column = columns.items[index];
        if (column.side == SKUA_FROM_BUILD)
            out->columns[index] = skua_join_read_built(scratch, p->join, column.index, pairs.build_rows, out->count);
        else
            out->columns[index] = skua_vector_select(
                scratch, column.side == SKUA_FROM_PROBE ? &in->columns[column.index] : &p->keys[column.index],
                pairs.probe_rows);
    }
}

static skua_join_pairs keep_pairs(skua_arena *scratch, skua_join_pairs pairs, skua_selection kept) {
    if (!kept.rows)
        return (skua_join_pairs){{pairs.probe_rows.rows, kept.count}, pairs.build_rows};
    uint32_t *probe_rows = SKUA_TAKE_ARRAY(scratch, uint32_t, kept.count);
    uint8_t **build_rows = pairs.build_rows ? SKUA_TAKE_ARRAY(scratch, uint8_t *, kept.count) : NULL;
    for (uint32_t index = 0; index < kept.count; index++)
        probe_rows[index] = skua_selection_row(pairs.probe_rows, kept.rows[index]);
    for (uint32_t index = 0; build_rows && index < kept.count; index++)
        build_rows[index] = pairs.build_rows[kept.rows[index]];
    return (skua_join_pairs){{probe_rows, kept.count}, build_rows};
}

static skua_status apply_conditions(skua_ctx *cx, skua_arena *scratch, const prober *p, const skua_batch *in,
                                    skua_join_pairs *pairs) {
    if (!p->condition_evaluator || pairs->probe_rows.count == 0)
        return SKUA_OK;
    skua_batch tested = {.columns = p->tested};
    skua_selection passed;
    read_pairs(scratch, p, in, p->join->tested_columns, *pairs, &tested);
    SKUA_TRY(skua_evaluate_filter(cx, scratch, p->condition_evaluator, &tested, &passed));
    *pairs = keep_pairs(scratch, *pairs, passed);
    return SKUA_OK;
}

static skua_status apply_mark_test(skua_ctx *cx, skua_arena *scratch, const prober *p, const skua_batch *in,
                                   skua_join_pairs pairs) {
    if (pairs.probe_rows.count == 0)
        return SKUA_OK;
    skua_batch tested = {.columns = p->tested};
    skua_vector verdicts;
    read_pairs(scratch, p, in, p->join->tested_columns, pairs, &tested);
    SKUA_TRY(skua_evaluate(cx, scratch, p->test_evaluator, &tested, &verdicts));
    for (uint32_t pair = 0; pair < tested.count; pair++) {
        uint32_t row = skua_selection_row(pairs.probe_rows, pair);
        if (skua_vector_is_null(&verdicts, pair))
            p->unknown[row] = 1;
        else
            p->matched[row] |= ((const uint8_t *)verdicts.values)[skua_vector_index(&verdicts, pair)];
    }
    return SKUA_OK;
}

static skua_status note_matches(skua_ctx *cx, const prober *p, skua_join_pairs pairs) {
    uint8_t repeated = 0;
    for (uint32_t pair = 0; p->matched && pair < pairs.probe_rows.count; pair++) {
        uint8_t *matched = &p->matched[skua_selection_row(pairs.probe_rows, pair)];
        repeated |= *matched;
        *matched = 1;
    }
    if (repeated && p->kind == SKUA_JOIN_SINGLE)
        return skua_fail(cx, SKUA_CARDINALITY_VIOLATION, "a subquery used as a value gave more than one row");
    for (uint32_t pair = 0; skua_join_has_leftovers(p->kind) && pair < pairs.probe_rows.count; pair++)
        skua_join_row_set_matched(p->join->table.layout, pairs.build_rows[pair]);
    return SKUA_OK;
}

static skua_wanted_matches wanted_matches(const prober *p) {
    if (p->condition_evaluator || p->test_evaluator)
        return SKUA_ALL_MATCHES;
    if (p->kind == SKUA_JOIN_RIGHT_SEMI || p->kind == SKUA_JOIN_RIGHT_ANTI)
        return SKUA_UNFLAGGED_MATCHES;
    return skua_join_tests_existence(p->kind) ? SKUA_FIRST_MATCH : SKUA_ALL_MATCHES;
}

static skua_status emit_pairs(skua_ctx *cx, skua_arena *scratch, prober *p, const skua_batch *in, skua_batch *out) {
    bool tests_existence = skua_join_tests_existence(p->kind);
    const uint8_t *settled = tests_existence ? p->matched : NULL;
    skua_join_pairs pairs =
        p->bound_evaluator ? skua_range_search_next(scratch, skua_inequalities_points(p->join->inequalities), settled,
                                                    &p->range_search)
                           : skua_join_search_next(scratch, &p->join->table, wanted_matches(p), settled, &p->search);
    SKUA_TRY(apply_conditions(cx, scratch, p, in, &pairs));
    if (p->test_evaluator)
        return apply_mark_test(cx, scratch, p, in, pairs);
    SKUA_TRY(note_matches(cx, p, pairs));
    if (skua_join_gives_left(p->kind) && !(tests_existence && p->matched))
        read_pairs(scratch, p, in, p->join->output, pairs, out);
    return SKUA_OK;
}

static skua_vector make_mark(skua_ctx *cx, skua_arena *scratch, const prober *p, uint32_t count) {
    const skua_join_spec *spec = &p->join->spec;
    bool compared_keys = spec->key_is_mark_test && (spec->has_keyed_row || spec->has_null_key);
    if (!p->unknown && !(compared_keys && (spec->has_null_key || p->keys[0].validity)))
        return skua_vector_flat(SKUA_BOOL, p->matched, NULL);
    uint8_t *is_known = skua_arena_take(scratch, count);
    for (uint32_t row = 0; row < count; row++)
        is_known[row] = p->matched[row] ||
                        !(p->unknown ? p->unknown[row] : spec->has_null_key || skua_vector_is_null(p->keys, row));
    uint64_t *validity = SKUA_TAKE_ARRAY(scratch, uint64_t, skua_bit_words(count));
    SKUA_KERNELS(cx, mask)->to_bits(is_known, count, validity);
    return skua_vector_flat(SKUA_BOOL, p->matched, validity);
}

/* Probe rows without a partner: all for MARK, those that matched for SEMI, else those that did not. */
static void emit_alone(skua_ctx *cx, skua_arena *scratch, const prober *p, const skua_batch *in, skua_batch *out) {
    skua_selection rows = skua_all_rows(in->count);
    if (p->kind != SKUA_JOIN_MARK) {
        SKUA_KERNELS(cx, mask)->from_booleans(p->matched, NULL, p->kind != SKUA_JOIN_SEMI, in->count, p->matched);
        rows = skua_mask_select(cx, scratch, p->matched, in->count);
    }
    out->count = rows.count;
    for (uint32_t index = 0; rows.count > 0 && index < p->join->output.count; index++) {
        skua_pair_column column = p->join->output.items[index];
        out->columns[index] = column.side == SKUA_FROM_PROBE
                                  ? skua_vector_select(scratch, &in->columns[column.index], rows)
                              : column.side == SKUA_FROM_MARK ? make_mark(cx, scratch, p, in->count)
                                                              : skua_vector_null(column.physical);
    }
}

static bool has_pairs(const prober *p) {
    return !skua_join_search_is_done(&p->search) || p->range_search.count > 0;
}

static skua_status emit(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in, skua_batch *out,
                        bool *has_more) {
    prober *p = local;
    const skua_join_verdicts *verdicts = &p->join->spec.verdicts;
    in = &p->in;
    if (has_pairs(p)) {
        SKUA_TRY(emit_pairs(cx, scratch, p, in, out));
        *has_more = p->matched || has_pairs(p);
    } else if (p->matched && verdicts->bits && !verdicts->is_last_slice) {
        keep_verdicts(p);
    } else if (p->matched) {
        emit_alone(cx, scratch, p, in, out);
    }
    return SKUA_OK;
}

const skua_transform_ops skua_join_probe_ops = {.start = start, .accept = accept, .emit = emit};
