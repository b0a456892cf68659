/* VALUES as a source. A row is computed when it is reached, so a LIMIT above it can spare its errors. */
#include "exec/operators.h"
#include "expr/fold.h"

typedef struct values_source {
    skua_source source;
    const skua_setup *setup;
    uint32_t next_row;
} values_source;

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_source *source, void **local) {
    (void)cx;
    (void)arena;
    *local = SKUA_CONTAINER(source, values_source, source);
    return SKUA_OK;
}

static skua_status compute(skua_ctx *cx, skua_arena *scratch, const skua_setup *setup, const skua_expr *expr,
                           skua_value *out) {
    SKUA_TRY(skua_expr_specialize(cx, scratch, expr, setup->parameters, &expr));
    return skua_expr_value(cx, scratch, expr, out);
}

static skua_status next(skua_ctx *cx, skua_arena *scratch, void *local, skua_batch *out, skua_pull *pull) {
    values_source *s = local;
    const skua_plan *node = s->source.node;
    out->count = SKUA_MIN(node->rows.count - s->next_row, skua_batch_rows(cx));
    *pull = out->count > 0 ? SKUA_PULL_READY : SKUA_PULL_DONE;
    for (uint32_t column = 0; out->count > 0 && column < node->output.count; column++) {
        skua_value *values = SKUA_TAKE_ARRAY(scratch, skua_value, out->count);
        for (uint32_t row = 0; row < out->count; row++)
            SKUA_TRY(compute(cx, scratch, s->setup, node->rows.items[s->next_row + row].items[column], &values[row]));
        out->columns[column] =
            skua_vector_from_values(scratch, skua_setup_type(s->setup, node->output.items[column]), values, out->count);
    }
    s->next_row += out->count;
    return SKUA_OK;
}

skua_source *skua_values_source_new(const skua_setup *setup, const skua_plan *node) {
    static const skua_source_ops ops = {.start = start, .next = next};
    values_source *s = SKUA_NEW(setup->arena, values_source);
    *s = (values_source){.source = {.ops = &ops, .node = node}, .setup = setup};
    return &s->source;
}
