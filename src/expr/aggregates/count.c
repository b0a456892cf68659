#include "expr/aggregates/support.h"
#include "expr/functions/support.h"

static const skua_vector *vector_with_nulls(const skua_aggregate_run *run, const skua_vector *args) {
    return run->aggregate->arg_count > 0 && args[0].validity ? &args[0] : NULL;
}

static skua_status update(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *args, uint8_t *const *rows,
                          uint32_t count) {
    const skua_aggregate_run local = *run; /* so that writing a state cannot be thought to change the offset */
    const skua_vector *nullable = vector_with_nulls(run, args);
    if (nullable) {
        const skua_vector vector = *nullable;
        for (size_t i = 0; i < count; i++)
            *SKUA_STATE(int64_t, &local, rows[i]) += !skua_vector_is_null(&vector, i);
    } else {
        for (size_t i = 0; i < count; i++)
            ++*SKUA_STATE(int64_t, &local, rows[i]);
    }
    return SKUA_OK;
}

static skua_status update_one(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *args,
                              skua_selection selection, uint8_t *row) {
    const skua_vector *nullable = vector_with_nulls(run, args);
    size_t count = selection.count;
    if (nullable && nullable->form != SKUA_CONSTANT && !selection.rows)
        count = skua_validity_count(nullable->validity, selection.count);
    else if (nullable)
        count = skua_value_places(run->scratch, nullable, selection).count;
    *SKUA_STATE(int64_t, run, row) += (int64_t)count;
    return SKUA_OK;
}

static skua_status merge(skua_ctx *cx, const skua_aggregate_run *run, uint8_t *const *sources, uint8_t *const *rows,
                         uint32_t count) {
    for (size_t i = 0; i < count; i++)
        *SKUA_STATE(int64_t, run, rows[i]) += *SKUA_STATE(int64_t, run, sources[i]);
    return SKUA_OK;
}

static skua_status finish(skua_ctx *cx, const skua_aggregate_run *run, uint8_t *const *rows, uint32_t count,
                          skua_vector *out) {
    int64_t *counts = skua_finish_start(run, SKUA_I64, count, out);
    for (size_t i = 0; i < count; i++)
        counts[i] = *SKUA_STATE(int64_t, run, rows[i]);
    return SKUA_OK;
}

static const skua_aggregate_ops *resolve(skua_signature *signature) {
    static const skua_aggregate_ops ops = {sizeof(int64_t), update, update_one, merge, finish};
    signature->result = skua_type_of(SKUA_BIGINT);
    return signature->arg_count <= 1 ? &ops : NULL;
}

static skua_status count_true(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *args,
                              skua_row_targets to) {
    for (uint32_t i = 0; i < to.selection.count; i++) {
        uint32_t row = skua_selection_row(to.selection, i);
        *SKUA_STATE(int64_t, run, skua_target_of(to, i)) +=
            SKUA_VALUE(uint8_t, args, row) & !skua_vector_is_null(args, row);
    }
    return SKUA_OK;
}
SKUA_UPDATES(count_true)

static const skua_aggregate_ops *resolve_count_if(skua_signature *signature) {
    static const skua_aggregate_ops ops = {sizeof(int64_t), count_true_update, count_true_update_one, merge, finish};
    return SKUA_ACCEPTS(signature, SKUA_BIGINT, SKUA_BOOLEAN) ? &ops : NULL;
}

/* The weight is the last argument, and never NULL. */
static skua_status add_weights(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *args,
                               skua_row_targets to) {
    const skua_vector *weights = &args[run->aggregate->arg_count - 1];
    for (uint32_t i = 0; i < to.selection.count; i++) {
        uint32_t row = skua_selection_row(to.selection, i);
        if (!skua_vector_is_null(args, row))
            *SKUA_STATE(int64_t, run, skua_target_of(to, i)) += SKUA_VALUE(int64_t, weights, row);
    }
    return SKUA_OK;
}
SKUA_UPDATES(add_weights)

static bool are_plain_rows(const skua_aggregate_run *run, const skua_vector *args) {
    const skua_vector *weights = &args[run->aggregate->arg_count - 1];
    return weights->form == SKUA_CONSTANT && SKUA_VALUE(int64_t, weights, 0) == 1;
}

static skua_status weighted_update(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *args,
                                   uint8_t *const *rows, uint32_t count) {
    return (are_plain_rows(run, args) ? update : add_weights_update)(cx, run, args, rows, count);
}

static skua_status weighted_update_one(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *args,
                                       skua_selection selection, uint8_t *row) {
    return (are_plain_rows(run, args) ? update_one : add_weights_update_one)(cx, run, args, selection, row);
}

static const skua_aggregate_ops *resolve_weighted(skua_signature *signature) {
    static const skua_aggregate_ops ops = {sizeof(int64_t), weighted_update, weighted_update_one, merge, finish};
    signature->result = skua_type_of(SKUA_BIGINT);
    uint32_t count = signature->arg_count;
    return (count == 1 || count == 2) && signature->arg_types[count - 1].id == SKUA_BIGINT ? &ops : NULL;
}

const skua_aggregate_function skua_weighted_count_aggregate = {"weighted_count", .empty_is_zero = true,
                                                               .resolve = resolve_weighted};

const skua_aggregate_function skua_count_aggregates[] = {
    {"count", "count(*), count(value)", "The number of rows, or of values that are not NULL.", .empty_is_zero = true,
     .resolve = resolve},
    {"count_if", "count_if(boolean)", "The number of values that are true.", .empty_is_zero = true,
     .resolve = resolve_count_if, .aliases = "countif"},
    {0},
};
