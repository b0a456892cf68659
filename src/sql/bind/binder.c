/* The entry point, the limits, and the making of nodes and columns.
 * While the binder runs, a node's `number` holds its height. */
#include "sql/bind/bind.h"

static skua_status fail_too_deep(skua_binder *b, const char *what, skua_span span) {
    skua_error_set(b->cx, SKUA_TOO_COMPLEX, span, "%s is more than %d levels deep", what, SKUA_MAX_HEIGHT);
    skua_error_hint(b->cx, "Each operator, join, subquery and CTE in a chain adds a level.");
    return SKUA_FAILED;
}

skua_status skua_bind_descend(skua_binder *b, skua_span span) {
    enum { VISITS_PER_POLL = 256 };
    if (++b->depth > SKUA_MAX_HEIGHT)
        return fail_too_deep(b, "the statement", span);
    return ++b->visits % VISITS_PER_POLL ? SKUA_OK : skua_poll(b->cx);
}

void skua_bind_ascend(skua_binder *b) {
    b->depth--;
}

skua_status skua_check_height(skua_binder *b, const skua_plan *plan, skua_span span) {
    return plan->number > SKUA_MAX_HEIGHT ? fail_too_deep(b, "the query's plan", span) : SKUA_OK;
}

skua_status skua_check_width(skua_binder *b, uint32_t column_count, skua_span span) {
    if (column_count > SKUA_MAX_COLUMNS)
        return skua_fail_at(b->cx, SKUA_LIMIT_EXCEEDED, span, "the query has more than %d columns", SKUA_MAX_COLUMNS);
    return SKUA_OK;
}

/* A repeated operand is one node, but later stages visit it once for each use, and nesting multiplies the uses. */
skua_status skua_check_size(skua_binder *b, const skua_expr *expr, skua_span span) {
    enum { FREE_NODES = 100000, NODES_PER_VISIT = 16 };
    if (expr->depth > SKUA_MAX_HEIGHT)
        return fail_too_deep(b, "the expression", span);
    if (expr->size <= FREE_NODES + NODES_PER_VISIT * b->visits)
        return SKUA_OK;
    skua_error_set(b->cx, SKUA_TOO_COMPLEX, span, "the expression repeats its operands too many times");
    skua_error_hint(b->cx, "Compute the operand of BETWEEN, NULLIF, CASE or a SQL function in a subquery.");
    return SKUA_FAILED;
}

void skua_raise_above(skua_plan *node, const skua_plan *below) {
    node->number = SKUA_MAX(node->number, below->number + 1);
}

skua_plan *skua_add_node(skua_binder *b, skua_plan_kind kind, skua_plan *first, skua_plan *second) {
    skua_plan *node = skua_plan_new(b->arena, kind, first, second);
    SKUA_EACH(input, node->inputs)
        skua_raise_above(node, *input);
    SKUA_PUSH(b->arena, &b->nodes, {.plan = node});
    return node;
}

skua_plan *skua_add_single_row(skua_binder *b) {
    skua_plan *values = skua_add_node(b, SKUA_PLAN_VALUES, NULL, NULL);
    SKUA_PUSH(b->arena, &values->rows, {0});
    return values;
}

const skua_expr *skua_add_column(skua_binder *b, const skua_scope *scope, const char *name, skua_type type) {
    SKUA_PUSH(b->arena, &b->origins, {.scope = scope, .position = SKUA_NO_POSITION});
    return skua_expr_column(b->arena, skua_program_add_column(b->program, name, type), type);
}

void skua_visit_nodes(skua_binder *b, skua_node_range nodes, skua_expr_visitor *visit, void *context) {
    for (uint32_t index = nodes.first; index < nodes.end; index++)
        skua_plan_visit_exprs(b->nodes.items[index].plan, visit, context);
}

void skua_make_column(skua_binder *b, const skua_scope *scope, const skua_plan *input, skua_plan **plan,
                      const skua_expr **value) {
    if ((*value)->kind == SKUA_EXPR_COLUMN && b->origins.items[(*value)->column].scope == scope)
        return;
    if (*plan == input) {
        *plan = skua_add_node(b, SKUA_PLAN_PROJECT, *plan, NULL);
        b->nodes.items[b->nodes.count - 1].extends_input = true;
    }
    skua_plan *project = *plan;
    uint32_t position = 0;
    while (position < project->exprs.count && !skua_expr_equal(project->exprs.items[position], *value))
        position++;
    if (position == project->exprs.count) {
        SKUA_PUSH(b->arena, &project->exprs, *value);
        SKUA_PUSH(b->arena, &project->output, skua_add_column(b, NULL, "operand", (*value)->type)->column);
    }
    *value = skua_program_column(b->program, project->output.items[position]);
}

bool skua_made_volatile_node(skua_binder *b, uint32_t first_node) {
    bool found = false;
    skua_visit_nodes(b, (skua_node_range){first_node, b->nodes.count}, skua_note_volatile, &found);
    return found;
}

static void pass_input_on(skua_binder *b, skua_plan *project) {
    SKUA_EACH(column, project->inputs.items[0]->output) {
        SKUA_PUSH(b->arena, &project->output, *column);
        SKUA_PUSH(b->arena, &project->exprs, skua_program_column(b->program, *column));
    }
}

/* Scans gain columns until the last name is bound, so only then is it known what each node gives. */
static skua_status list_outputs(skua_binder *b) {
    SKUA_EACH(node, b->nodes) {
        if (node->extends_input)
            pass_input_on(b, node->plan);
        skua_plan_give_all(b->arena, node->plan);
        node->plan->number = 0;
        SKUA_TRY(skua_poll(b->cx));
    }
    return SKUA_OK;
}

skua_binder skua_binder_start(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver, skua_values parameters) {
    skua_program *program = SKUA_NEW(arena, skua_program);
    program->arena = arena;
    return (skua_binder){.cx = cx, .arena = arena, .resolver = resolver, .parameters = parameters, .program = program};
}

skua_status skua_binder_finish(skua_binder *b, const skua_bound_query *rows, skua_span span, skua_program **out) {
    SKUA_EACH(column, rows->columns) {
        SKUA_TRY(skua_check_readable(b, *column, span));
        SKUA_PUSH(b->arena, &b->program->result, (*column)->value->column);
        SKUA_PUSH(b->arena, &b->program->result_names, (*column)->name);
    }
    b->program->root = rows->plan;
    SKUA_TRY(list_outputs(b));
    *out = b->program;
    return SKUA_OK;
}

skua_status skua_bind_query(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver, const skua_ast_query *query,
                            skua_values parameters, skua_program **out) {
    skua_binder b = skua_binder_start(cx, arena, resolver, parameters);
    skua_bound_query rows;
    SKUA_TRY(skua_bind_rows(&b, (skua_surroundings){0}, query, &rows));
    return skua_binder_finish(&b, &rows, query->span, out);
}

skua_status skua_bind_view_columns(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver,
                                   const skua_view *view, skua_fields *out) {
    skua_binder b = skua_binder_start(cx, arena, resolver, (skua_values){0});
    skua_bound_query rows;
    SKUA_TRY(skua_use_view(&b, view, &rows));
    SKUA_EACH(column, rows.columns) {
        SKUA_TRY(skua_check_readable(&b, *column, (skua_span){0}));
        SKUA_PUSH(arena, out, {(*column)->name, (*column)->value->type, .id = -1});
    }
    return SKUA_OK;
}
