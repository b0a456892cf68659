/* Finds the least and the greatest value of an expression over the rows that a join builds, as they go by. */
#include "exec/operators.h"
#include "expr/evaluator.h"

typedef struct gatherer {
    skua_transform transform;
    skua_exprs operand;
    bool takes_one_row; /* a second one is the join's error to raise, so it must see the rows of its other side */
    skua_mutex mutex;   /* guards the rest */
    skua_arena *arena;
    uint64_t row_count;
    skua_extremes extremes;
} gatherer;

typedef struct gatherer_local {
    gatherer *shared;
    skua_evaluator *evaluator;
} gatherer_local;

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_transform *transform, void **out) {
    gatherer_local *local = *out = SKUA_NEW(arena, gatherer_local);
    local->shared = SKUA_CONTAINER(transform, gatherer, transform);
    return skua_evaluator_new(cx, arena, transform->node->output, local->shared->operand, &local->evaluator);
}

static void offer(gatherer *self, const skua_vector *flat, uint32_t row, int sign, skua_value *best) {
    enum { LONGEST_TEXT_BYTES = 1024 }; /* each new best is kept */
    skua_value value = skua_vector_get(flat, best->type, row);
    if (flat->physical == SKUA_STRING && value.as.string.length > LONGEST_TEXT_BYTES)
        self->extremes.is_void = true;
    else if (best->is_null || sign * skua_value_compare(&value, best) > 0)
        *best = skua_value_copy(self->arena, &value);
}

static void observe(gatherer *self, const skua_vector *flat, uint32_t count) {
    uint32_t least = count, greatest = count;
    for (uint32_t row = 0; row < count; row++) {
        if (skua_vector_is_null(flat, row))
            continue;
        if (least == count || skua_less(flat->physical, flat->values, row, flat->values, least))
            least = row;
        if (greatest == count || skua_less(flat->physical, flat->values, greatest, flat->values, row))
            greatest = row;
    }
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->mutex);
    self->row_count += count;
    self->extremes.is_void |= self->takes_one_row && self->row_count > 1;
    if (least == count)
        return;
    offer(self, flat, least, -1, &self->extremes.least);
    offer(self, flat, greatest, 1, &self->extremes.greatest);
}

/* Whether a bad value is an error is for the condition itself to find. */
static skua_status emit(skua_ctx *cx, skua_arena *scratch, void *object, const skua_batch *in, skua_batch *out,
                        bool *has_more) {
    const gatherer_local *local = object;
    gatherer *self = local->shared;
    *has_more = false;
    out->count = in->count;
    for (uint32_t column = 0; column < self->transform.node->output.count; column++)
        out->columns[column] = in->columns[column];
    skua_vector values;
    if (skua_evaluate(cx, scratch, local->evaluator, in, &values) == SKUA_OK) {
        values = skua_vector_flatten(scratch, &values, self->operand.items[0]->type, in->count);
        observe(self, &values, in->count);
        return SKUA_OK;
    }
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->mutex);
    self->extremes.is_void = true;
    return skua_error_is_bad_value(cx->error.code) ? SKUA_OK : SKUA_FAILED;
}

skua_status skua_extremes_gatherer_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *join,
                                       const skua_filter_source *source, skua_transform **out) {
    static const skua_transform_ops ops = {.start = start, .emit = emit};
    const skua_expr *operand = source->operand;
    gatherer *self = SKUA_NEW(setup->arena, gatherer);
    self->transform = (skua_transform){.ops = &ops, .node = join->inputs.items[1], .is_uncounted = true};
    self->takes_one_row = join->join.kind == SKUA_JOIN_SINGLE;
    self->arena = skua_arena_child(setup->arena);
    self->extremes.least = self->extremes.greatest = skua_value_null(operand->type);
    setup->runtime_filters[source->id].extremes = &self->extremes;
    *out = &self->transform;
    return skua_setup_specialize(cx, setup, (skua_exprs){&operand, 1, 1}, &self->operand);
}
