/* PROJECT, and EXPAND, which gives a batch for each of several lists of expressions. */
#include "exec/operators.h"
#include "expr/evaluator.h"

typedef struct projection {
    skua_transform transform;
    skua_expr_rows lists;
} projection;

typedef struct projection_local {
    SKUA_LIST(skua_evaluator *) evaluators;
    uint32_t next;
} projection_local;

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_transform *transform, void **out) {
    projection_local *local = SKUA_NEW(arena, projection_local);
    SKUA_EACH(list, SKUA_CONTAINER(transform, projection, transform)->lists) {
        skua_evaluator *evaluator;
        SKUA_TRY(skua_evaluator_new(cx, arena, transform->node->inputs.items[0]->output, *list, &evaluator));
        SKUA_PUSH(arena, &local->evaluators, evaluator);
    }
    *out = local;
    return SKUA_OK;
}

static skua_status emit(skua_ctx *cx, skua_arena *scratch, void *object, const skua_batch *in, skua_batch *out,
                        bool *has_more) {
    projection_local *local = object;
    SKUA_TRY(skua_evaluate(cx, scratch, local->evaluators.items[local->next], in, out->columns));
    out->count = in->count;
    local->next = (local->next + 1) % local->evaluators.count;
    *has_more = local->next > 0;
    return SKUA_OK;
}

skua_status skua_projection_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *node, skua_transform **out) {
    static const skua_transform_ops ops = {.start = start, .emit = emit};
    projection *p = SKUA_NEW(setup->arena, projection);
    p->transform = (skua_transform){.ops = &ops, .node = node};
    bool expands = node->kind == SKUA_PLAN_EXPAND;
    for (uint32_t index = 0; index < (expands ? node->rows.count : 1); index++) {
        skua_exprs list = {0};
        SKUA_TRY(skua_setup_specialize(cx, setup, expands ? node->rows.items[index] : node->exprs, &list));
        SKUA_PUSH(setup->arena, &p->lists, list);
    }
    *out = &p->transform;
    return SKUA_OK;
}
