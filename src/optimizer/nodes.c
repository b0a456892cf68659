#include "optimizer/nodes.h"

skua_column_id skua_twin_column(skua_rewriter *rw, skua_column_id original) {
    skua_column column = rw->program->columns.items[original];
    return skua_program_add_column(rw->program, column.name, column.type);
}

skua_column_id skua_column_for(skua_rewriter *rw, const skua_expr *expr, const char *name) {
    if (expr->kind == SKUA_EXPR_COLUMN)
        return skua_twin_column(rw, expr->column);
    return skua_program_add_column(rw->program, name, expr->type);
}

const skua_expr *skua_column_expr(const skua_rewriter *rw, skua_column_id column) {
    return skua_program_column(rw->program, column);
}

void skua_append_exprs(skua_arena *arena, skua_exprs *list, skua_exprs more) {
    SKUA_EACH(expr, more)
        SKUA_PUSH(arena, list, *expr);
}

skua_exprs skua_one_expr(skua_arena *arena, const skua_expr *expr) {
    skua_exprs list = {0};
    SKUA_PUSH(arena, &list, expr);
    return list;
}

bool skua_exprs_contain(skua_exprs list, const skua_expr *expr) {
    SKUA_EACH(item, list)
        if ((*item)->hash == expr->hash && skua_expr_equal(*item, expr))
            return true;
    return false;
}

skua_plan *skua_new_filter(skua_rewriter *rw, skua_plan *input, skua_exprs conditions) {
    if (conditions.count == 0)
        return input;
    skua_plan *filter = skua_plan_new(rw->arena, SKUA_PLAN_FILTER, input, NULL);
    filter->conditions = conditions;
    skua_plan_give_all(rw->arena, filter);
    return filter;
}

skua_plan *skua_new_join(skua_rewriter *rw, skua_join_kind kind, skua_plan *left, skua_plan *right,
                         skua_exprs conditions) {
    skua_plan *join = skua_plan_new(rw->arena, SKUA_PLAN_JOIN, left, right);
    join->join.kind = kind;
    join->join.conditions = conditions;
    skua_plan_give_all(rw->arena, join);
    return join;
}

skua_plan *skua_new_empty(skua_rewriter *rw, const skua_plan *replaced) {
    skua_plan *values = skua_plan_new(rw->arena, SKUA_PLAN_VALUES, NULL, NULL);
    SKUA_EACH(column, replaced->output)
        SKUA_PUSH(rw->arena, &values->output, *column);
    return values;
}

static void project_also(skua_rewriter *rw, skua_plan *project, skua_column_id column, const skua_expr *expr) {
    SKUA_PUSH(rw->arena, &project->output, column);
    SKUA_PUSH(rw->arena, &project->exprs, expr);
}

skua_plan *skua_new_extension(skua_rewriter *rw, skua_plan *input, skua_definitions added) {
    skua_plan *project = skua_plan_new(rw->arena, SKUA_PLAN_PROJECT, input, NULL);
    SKUA_EACH(column, input->output)
        project_also(rw, project, *column, skua_column_expr(rw, *column));
    skua_column_set passed = skua_output_set(rw->arena, input);
    for (uint32_t index = 0; index < added.columns.count; index++)
        if (!skua_column_set_has(passed, added.columns.items[index]))
            project_also(rw, project, added.columns.items[index], added.exprs.items[index]);
    return project;
}

void skua_pass_through(skua_rewriter *rw, skua_plan *project, skua_column_id column) {
    if (skua_column_position(project->output, column) < 0)
        project_also(rw, project, column, skua_column_expr(rw, column));
}

skua_column_id skua_add_group_key(skua_rewriter *rw, skua_plan *aggregate, const skua_expr *expr) {
    SKUA_EACH(key, aggregate->aggregate.keys)
        if (skua_expr_equal(key->expr, expr))
            return key->column;
    skua_column_id column = skua_column_for(rw, expr, "key");
    SKUA_PUSH(rw->arena, &aggregate->aggregate.keys, {.column = column, .expr = expr});
    return column;
}

void skua_split_call(skua_rewriter *rw, skua_plan *partial, skua_aggregate_call *call) {
    skua_aggregate_call gathering = *call;
    const char *name = skua_arena_format(rw->arena, "%s_state", call->aggregate->function->name);
    gathering.column = skua_program_add_column(rw->program, name, skua_type_of(SKUA_BINARY));
    gathering.gives_states = true;
    SKUA_PUSH(rw->arena, &partial->aggregate.calls, gathering);
    call->args = skua_one_expr(rw->arena, skua_column_expr(rw, gathering.column));
    call->takes_states = true;
}

skua_join_kind skua_flipped_kind(skua_join_kind kind) {
    switch (kind) {
    case SKUA_JOIN_LEFT: return SKUA_JOIN_RIGHT;
    case SKUA_JOIN_RIGHT: return SKUA_JOIN_LEFT;
    case SKUA_JOIN_SEMI: return SKUA_JOIN_RIGHT_SEMI;
    case SKUA_JOIN_RIGHT_SEMI: return SKUA_JOIN_SEMI;
    case SKUA_JOIN_ANTI: return SKUA_JOIN_RIGHT_ANTI;
    case SKUA_JOIN_RIGHT_ANTI: return SKUA_JOIN_ANTI;
    default: assert(kind == SKUA_JOIN_INNER || kind == SKUA_JOIN_FULL); return kind;
    }
}

void skua_flip_join(skua_plan *join) {
    assert(join->join.keys.count == 0 && !join->join.dependent);
    skua_plan *left = skua_input(join, 0);
    *skua_input_slot(join, 0) = skua_input(join, 1);
    *skua_input_slot(join, 1) = left;
    join->join.kind = skua_flipped_kind(join->join.kind);
}
