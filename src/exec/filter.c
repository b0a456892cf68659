/* Transforms that only choose rows and columns: FILTER, BARRIER, and a branch of UNION ALL. */
#include "exec/operators.h"
#include "expr/evaluator.h"

typedef struct filter {
    skua_transform transform;
    skua_column_ids layout;
    skua_exprs conditions;
    skua_positions kept;
} filter;

typedef struct filter_local {
    const filter *filter;
    skua_evaluator *evaluator; /* NULL without conditions */
} filter_local;

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_transform *transform, void **out) {
    const filter *f = SKUA_CONTAINER(transform, filter, transform);
    filter_local *local = SKUA_NEW(arena, filter_local);
    local->filter = f;
    *out = local;
    return f->conditions.count > 0 ? skua_evaluator_new(cx, arena, f->layout, f->conditions, &local->evaluator)
                                   : SKUA_OK;
}

static skua_status emit(skua_ctx *cx, skua_arena *scratch, void *object, const skua_batch *in, skua_batch *out,
                        bool *has_more) {
    const filter_local *local = object;
    skua_selection rows = skua_all_rows(in->count);
    if (local->evaluator)
        SKUA_TRY(skua_evaluate_filter(cx, scratch, local->evaluator, in, &rows));
    skua_batch_pick(scratch, in, local->filter->kept, rows, out);
    *has_more = false;
    return SKUA_OK;
}

static filter *make_filter(const skua_setup *setup, const skua_plan *node, const skua_plan *input,
                           skua_column_ids kept) {
    static const skua_transform_ops ops = {.start = start, .emit = emit};
    filter *f = SKUA_NEW(setup->arena, filter);
    f->transform = (skua_transform){.ops = &ops, .node = node};
    f->layout = input->output;
    f->kept = skua_setup_positions(setup, input->output, kept);
    return f;
}

skua_status skua_filter_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *node, skua_transform **out) {
    filter *f = make_filter(setup, node, node->inputs.items[0], node->output);
    *out = &f->transform;
    return node->kind == SKUA_PLAN_FILTER ? skua_setup_specialize(cx, setup, node->conditions, &f->conditions)
                                          : SKUA_OK;
}

skua_transform *skua_branch_new(const skua_setup *setup, const skua_plan *node, uint32_t branch) {
    return &make_filter(setup, node, node->inputs.items[branch], node->branches.items[branch])->transform;
}
