/* Queries of every kind, and those that are not a SELECT: VALUES and set operations. */
#include "sql/bind/bind.h"

skua_bound_column *skua_new_bound_column(skua_binder *b, const char *name, const skua_expr *value) {
    skua_bound_column *column = SKUA_NEW(b->arena, skua_bound_column);
    column->name = name;
    column->value = value;
    return column;
}

skua_status skua_query_values(skua_binder *b, const skua_bound_query *query, skua_span span, skua_exprs *out) {
    *out = (skua_exprs){0};
    SKUA_EACH(column, query->columns) {
        SKUA_TRY(skua_check_readable(b, *column, span));
        SKUA_PUSH(b->arena, out, (*column)->untyped ? (*column)->untyped : (*column)->value);
    }
    return SKUA_OK;
}

/* Gives each column one type through all rows. */
static skua_status unify_columns(skua_binder *b, const char *construct, skua_expr_rows rows) {
    skua_exprs cells = {SKUA_TAKE_ARRAY(b->arena, const skua_expr *, rows.count), rows.count};
    for (uint32_t position = 0; position < rows.items[0].count; position++) {
        for (uint32_t row = 0; row < rows.count; row++)
            cells.items[row] = rows.items[row].items[position];
        SKUA_TRY(skua_typed_unify(b->cx, b->arena, construct, cells));
        for (uint32_t row = 0; row < rows.count; row++)
            rows.items[row].items[position] = cells.items[row];
        SKUA_TRY(skua_poll(b->cx));
    }
    return SKUA_OK;
}

static skua_status bind_values(skua_binder *b, skua_surroundings around, const skua_ast_query *ast,
                               skua_bound_query *out) {
    skua_scope *scope = SKUA_NEW(b->arena, skua_scope);
    *scope = (skua_scope){.around = around, .clause = SKUA_NEW(b->arena, skua_clause)};
    scope->clause->name = "VALUES";
    SKUA_TRY(skua_check_width(b, ast->rows.items[0].count, ast->span));
    skua_expr_rows rows = {SKUA_TAKE_ARRAY(b->arena, skua_exprs, ast->rows.count), ast->rows.count, ast->rows.count};
    for (uint32_t row = 0; row < rows.count; row++)
        SKUA_TRY(skua_bind_exprs(b, scope, ast->rows.items[row], &rows.items[row]));
    SKUA_TRY(unify_columns(b, "VALUES", rows));

    /* Subqueries need a row to be joined to. */
    skua_row_steps steps = scope->clause->steps;
    skua_plan *input = steps.count > 0 ? skua_apply_steps(b, skua_add_single_row(b), steps) : NULL;
    *out = (skua_bound_query){skua_add_node(b, input ? SKUA_PLAN_EXPAND : SKUA_PLAN_VALUES, input, NULL)};
    out->plan->rows = rows;
    SKUA_EACH(cell, rows.items[0]) {
        const char *name = skua_arena_format(b->arena, "column%u", out->columns.count + 1);
        const skua_expr *column = skua_add_column(b, NULL, name, (*cell)->type);
        SKUA_PUSH(b->arena, &out->plan->output, column->column);
        SKUA_PUSH(b->arena, &out->columns, skua_new_bound_column(b, name, column));
    }
    return SKUA_OK;
}

/* Set operations */

typedef struct branches {
    skua_plan **plans;
    skua_expr_rows values; /* for each plan */
    skua_bound_columns first_columns;
} branches;

/* Computes those of `values` that are not columns yet, and replaces them by their columns. */
static skua_plan *compute(skua_binder *b, skua_plan *input, skua_exprs values, skua_bound_columns named_like) {
    bool all_columns = true;
    SKUA_EACH(value, values)
        all_columns &= (*value)->kind == SKUA_EXPR_COLUMN;
    if (all_columns)
        return input;
    skua_plan *project = skua_add_node(b, SKUA_PLAN_PROJECT, input, NULL);
    for (uint32_t position = 0; position < values.count; position++) {
        const skua_expr **value = &values.items[position];
        SKUA_PUSH(b->arena, &project->exprs, *value);
        if ((*value)->kind != SKUA_EXPR_COLUMN)
            *value = skua_add_column(b, NULL, named_like.items[position]->name, (*value)->type);
        SKUA_PUSH(b->arena, &project->output, (*value)->column);
    }
    return project;
}

static skua_status bind_branches(skua_binder *b, skua_surroundings around, const skua_ast_query *ast, branches *out) {
    const char *construct = ast->kind == SKUA_AST_INTERSECT ? "INTERSECT"
                            : ast->kind == SKUA_AST_EXCEPT  ? "EXCEPT"
                                                            : "UNION";
    uint32_t count = ast->branches.count;
    out->plans = SKUA_TAKE_ARRAY(b->arena, skua_plan *, count);
    out->values = (skua_expr_rows){SKUA_TAKE_ARRAY(b->arena, skua_exprs, count), count};
    for (uint32_t index = 0; index < count; index++) {
        const skua_ast_query *branch = ast->branches.items[index];
        skua_bound_query rows;
        SKUA_TRY(skua_bind_rows(b, around, branch, &rows));
        SKUA_TRY(skua_query_values(b, &rows, branch->span, &out->values.items[index]));
        out->plans[index] = rows.plan;
        if (index == 0)
            out->first_columns = rows.columns;
        if (rows.columns.count != out->first_columns.count)
            return skua_fail_at(b->cx, SKUA_SYNTAX_ERROR, branch->span,
                                "each %s query must have the same number of columns", construct);
    }
    SKUA_TRY(unify_columns(b, construct, out->values));
    for (uint32_t index = 0; index < count; index++)
        out->plans[index] = compute(b, out->plans[index], out->values.items[index], out->first_columns);
    return SKUA_OK;
}

static skua_plan *append_branches(skua_binder *b, const branches *all, skua_exprs *columns) {
    skua_plan *node = skua_add_node(b, SKUA_PLAN_UNION_ALL, NULL, NULL);
    for (uint32_t index = 0; index < all->values.count; index++) {
        skua_column_ids ids = {0};
        SKUA_EACH(value, all->values.items[index])
            SKUA_PUSH(b->arena, &ids, (*value)->column);
        SKUA_PUSH(b->arena, &node->branches, ids);
        SKUA_PUSH(b->arena, &node->inputs, all->plans[index]);
        skua_raise_above(node, all->plans[index]);
    }
    for (uint32_t position = 0; position < columns->count; position++) {
        const skua_expr **column = &columns->items[position];
        *column = skua_add_column(b, NULL, all->first_columns.items[position]->name, (*column)->type);
        SKUA_PUSH(b->arena, &node->output, (*column)->column);
    }
    return node;
}

/* Keeps the first branch's rows that all the others have (SEMI), or that none has (ANTI). NULLs match. */
static skua_plan *match_branches(skua_binder *b, const branches *all, skua_join_kind kind) {
    skua_plan *plan = all->plans[0];
    skua_exprs left = all->values.items[0];
    for (uint32_t index = 1; index < all->values.count; index++) {
        plan = skua_add_node(b, SKUA_PLAN_JOIN, plan, all->plans[index]);
        plan->join.kind = kind;
        for (uint32_t position = 0; position < left.count; position++)
            SKUA_PUSH(b->arena, &plan->join.conditions,
                      skua_expr_compare(b->arena, SKUA_NOT_DISTINCT, left.items[position],
                                        all->values.items[index].items[position]));
    }
    return plan;
}

static skua_status bind_set_operation(skua_binder *b, skua_surroundings around, const skua_ast_query *ast,
                                      skua_bound_query *out) {
    branches all = {0};
    SKUA_TRY(bind_branches(b, around, ast, &all));
    skua_exprs columns = all.values.items[0];
    *out = (skua_bound_query){0};
    if (ast->kind == SKUA_AST_UNION_ALL || ast->kind == SKUA_AST_UNION)
        out->plan = append_branches(b, &all, &columns);
    else
        out->plan = match_branches(b, &all, ast->kind == SKUA_AST_INTERSECT ? SKUA_JOIN_SEMI : SKUA_JOIN_ANTI);
    if (ast->kind != SKUA_AST_UNION_ALL)
        out->plan = skua_apply_distinct(b, out->plan, columns);
    for (uint32_t position = 0; position < columns.count; position++)
        SKUA_PUSH(b->arena, &out->columns,
                  skua_new_bound_column(b, all.first_columns.items[position]->name, columns.items[position]));
    return SKUA_OK;
}

static skua_status bind_by_kind(skua_binder *b, skua_surroundings around, const skua_ast_query *ast,
                                skua_bound_query *out) {
    if (ast->kind == SKUA_AST_SELECT)
        return skua_bind_select(b, around, ast, NULL, out);
    if (ast->kind == SKUA_AST_VALUES)
        SKUA_TRY(bind_values(b, around, ast, out));
    else if (ast->kind == SKUA_AST_NESTED)
        SKUA_TRY(skua_bind_rows(b, around, ast->branches.items[0], out));
    else
        SKUA_TRY(bind_set_operation(b, around, ast, out));
    if (ast->order_by.count == 0 && !ast->limit && !ast->offset)
        return SKUA_OK;
    skua_bound_query body = *out;
    return skua_bind_select(b, around, ast, &body, out);
}

skua_status skua_bind_rows(skua_binder *b, skua_surroundings around, const skua_ast_query *ast, skua_bound_query *out) {
    SKUA_TRY(skua_bind_descend(b, ast->span));
    SKUA_TRY(skua_bind_with(b, ast, &around));
    SKUA_TRY_AT(b, ast->span, bind_by_kind(b, around, ast, out));
    skua_bind_ascend(b);
    return skua_check_height(b, out->plan, ast->span);
}
