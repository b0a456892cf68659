/* Steps: the subqueries of an expression, and the volatile values that it must compute only once.
 *
 * A step runs for every row, also where CASE or COALESCE would not have come to it. So that such a row raises no error,
 * it looks for no match, and shows the subquery NULL in place of its columns. */
#include "sql/bind/bind.h"

/* NULL if there is none, or if testing it a second time could give another answer. */
static const skua_expr *current_guard(skua_binder *b, const skua_clause *clause) {
    if (clause->guards.count == 0)
        return NULL;
    const skua_expr *guard = skua_expr_junction(b->arena, SKUA_EXPR_AND, clause->guards);
    return guard->volatility == SKUA_VOLATILE ? NULL : guard;
}

static const skua_expr *add_step(skua_binder *b, skua_scope *scope, skua_row_step step) {
    b->origins.items[step.column] = (skua_column_origin){scope, SKUA_NO_POSITION, scope->clause->after_grouping};
    SKUA_PUSH(b->arena, &scope->clause->steps, step);
    return skua_program_column(b->program, step.column);
}

const skua_expr *skua_compute_once(skua_binder *b, skua_scope *scope, const skua_expr *value) {
    if (value->volatility != SKUA_VOLATILE || scope->clause->constant)
        return value;
    const skua_expr *guard = value->can_fail ? current_guard(b, scope->clause) : NULL;
    skua_row_step step = {.column = skua_add_column(b, scope, "operand", value->type)->column,
                          .value = guard ? skua_only_if(b, guard, value) : value};
    return add_step(b, scope, step);
}

static bool gives_at_most_one_row(const skua_plan *plan) {
    for (;; plan = plan->inputs.items[0]) {
        switch (plan->kind) {
        case SKUA_PLAN_VALUES: return plan->rows.count <= 1;
        case SKUA_PLAN_AGGREGATE: return plan->aggregate.keys.count == 0;
        case SKUA_PLAN_FILTER:
        case SKUA_PLAN_PROJECT:
        case SKUA_PLAN_SORT:
        case SKUA_PLAN_LIMIT: break;
        default: return false;
        }
    }
}

static void note_failure(void *context, const skua_expr **expr) {
    *(bool *)context |= (*expr)->can_fail && (*expr)->uses_columns;
}

static bool can_fail(skua_binder *b, skua_node_range nodes) {
    bool fails = false;
    skua_visit_nodes(b, nodes, note_failure, &fails);
    for (uint32_t index = nodes.first; index < nodes.end; index++) {
        const skua_plan *node = b->nodes.items[index].plan;
        fails |= node->kind == SKUA_PLAN_JOIN && node->join.kind == SKUA_JOIN_SINGLE;
    }
    return fails;
}

typedef struct mask {
    skua_binder *b;
    const skua_scope *scope;
    const skua_expr *guard;
    const skua_expr *largest;
} mask;

static const skua_expr *mask_column(void *context, const skua_expr *expr) {
    const mask *m = context;
    if (expr->kind == SKUA_EXPR_COLUMN && m->b->origins.items[expr->column].scope == m->scope)
        return skua_only_if(m->b, m->guard, expr);
    return expr->uses_columns ? NULL : expr;
}

static void mask_expr(void *context, const skua_expr **expr) {
    mask *m = context;
    *expr = skua_expr_replace(m->b->arena, *expr, mask_column, m);
    if ((*expr)->size > m->largest->size)
        m->largest = *expr;
}

static skua_status guard_step(skua_binder *b, const skua_scope *scope, skua_span span, skua_row_step *step) {
    const skua_expr *guard = current_guard(b, scope->clause);
    if (!guard)
        return SKUA_OK;
    SKUA_TRY(skua_check_size(b, guard, span));
    if (step->kind == SKUA_JOIN_SINGLE && !gives_at_most_one_row(step->subquery))
        step->guard = guard;
    mask m = {b, scope, guard, guard};
    if (step->value && step->value->can_fail)
        mask_expr(&m, &step->value);
    if (can_fail(b, step->nodes))
        skua_visit_nodes(b, step->nodes, mask_expr, &m);
    return skua_check_size(b, m.largest, span);
}

static skua_status bind_any_test(skua_binder *b, const skua_ast_expr *ast, skua_exprs left,
                                 const skua_bound_query *rows, const skua_expr **out) {
    skua_exprs right;
    SKUA_TRY(skua_query_values(b, rows, ast->span, &right));
    if (right.count != left.count)
        return skua_fail(b->cx, SKUA_SYNTAX_ERROR, "subquery has too %s columns",
                         right.count > left.count ? "many" : "few");
    return skua_compare_rows(b, ast->op, left, right, ast->span, out);
}

skua_status skua_bind_subquery(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out) {
    if (scope->clause->constant)
        return skua_fail(b->cx, SKUA_NOT_SUPPORTED, "a subquery in %s is not supported", scope->clause->name);
    skua_exprs left = {0};
    if (ast->kind == SKUA_AST_ANY)
        SKUA_TRY(skua_bind_row(b, scope, ast->args.items[0], &left));

    skua_row_step step = {.nodes.first = b->nodes.count};
    skua_surroundings around = scope->around;
    around.outer = scope;
    skua_bound_query rows;
    SKUA_TRY(skua_bind_rows(b, around, ast->query, &rows));
    step.subquery = rows.plan;
    step.nodes.end = b->nodes.count;

    if (ast->kind == SKUA_AST_SUBQUERY) {
        if (rows.columns.count != 1)
            return skua_fail(b->cx, SKUA_SYNTAX_ERROR, "subquery must return only one column");
        SKUA_TRY(skua_check_readable(b, rows.columns.items[0], ast->span));
        step.kind = SKUA_JOIN_SINGLE;
        step.column = rows.columns.items[0]->value->column;
    } else {
        if (ast->kind == SKUA_AST_ANY)
            SKUA_TRY(bind_any_test(b, ast, left, &rows, &step.value));
        step.kind = SKUA_JOIN_MARK;
        step.column = skua_add_column(b, scope, step.value ? "any" : "exists", skua_type_of(SKUA_BOOLEAN))->column;
    }
    SKUA_TRY(guard_step(b, scope, ast->span, &step));
    *out = add_step(b, scope, step);
    return SKUA_OK;
}

void skua_visit_step(skua_binder *b, skua_row_step *step, skua_expr_visitor *visit, void *context) {
    skua_visit_nodes(b, step->nodes, visit, context);
    if (step->value)
        visit(context, &step->value);
    if (step->guard)
        visit(context, &step->guard);
}

skua_plan *skua_apply_step(skua_binder *b, skua_plan *input, const skua_row_step *step) {
    if (!step->subquery) {
        skua_plan *project = skua_add_node(b, SKUA_PLAN_PROJECT, input, NULL);
        b->nodes.items[b->nodes.count - 1].extends_input = true;
        SKUA_PUSH(b->arena, &project->output, step->column);
        SKUA_PUSH(b->arena, &project->exprs, step->value);
        return project;
    }
    skua_plan *node = skua_add_node(b, SKUA_PLAN_JOIN, input, step->subquery);
    node->join = (skua_plan_join){.kind = step->kind, .dependent = true, .mark_test = step->value};
    if (step->kind == SKUA_JOIN_MARK)
        node->join.mark = step->column;
    if (step->guard)
        SKUA_PUSH(b->arena, &node->join.conditions, step->guard);
    return node;
}

skua_plan *skua_apply_steps(skua_binder *b, skua_plan *input, skua_row_steps steps) {
    SKUA_EACH(step, steps)
        input = skua_apply_step(b, input, step);
    return input;
}
