/* Aggregates, GROUP BY and DISTINCT. */
#include "sql/bind/bind.h"

static const skua_expr *add_grouped_column(skua_binder *b, const skua_scope *scope, const char *name, skua_type type) {
    const skua_expr *column = skua_add_column(b, scope, name, type);
    b->origins.items[column->column].after_grouping = true;
    return column;
}

static void add_grouping_steps(skua_binder *b, skua_scope *scope, skua_row_steps steps) {
    SKUA_EACH(step, steps)
        SKUA_PUSH(b->arena, &scope->grouping_steps, *step);
}

/* Aggregates */

static skua_status bind_arguments(skua_binder *b, skua_scope *scope, const skua_aggregate_function *function,
                                  const skua_ast_expr *ast, skua_aggregate_call *call) {
    if (ast->args.count == 0 && !ast->call.star && strcmp(function->name, "count") == 0)
        return skua_fail(b->cx, SKUA_WRONG_OBJECT_TYPE, "count needs an argument, or count(*) to count rows");
    const skua_expr *filter = NULL;
    if (ast->call.filter) {
        SKUA_TRY(skua_bind_test(b, scope, ast->call.filter, "FILTER", &filter));
        SKUA_PUSH(b->arena, &scope->clause->guards, {&filter, SKUA_IF_TRUE});
    }
    SKUA_TRY(skua_bind_exprs(b, scope, ast->args, &call->args));
    if (filter && call->args.count == 0 && strcmp(function->name, "count") == 0)
        SKUA_PUSH(b->arena, &call->args, skua_expr_boolean(b->arena, true));
    SKUA_TRY(skua_aggregate_bind(b->cx, b->arena, function, call->args, &call->aggregate));
    call->distinct = ast->call.distinct && !function->ignores_duplicates;

    /* Aggregates ignore a row whose argument is NULL, so FILTER only has to make it that. */
    for (uint32_t index = 0; filter && index < call->args.count; index++)
        if (index == 0 || call->args.items[index]->can_fail)
            call->args.items[index] = skua_only_if(b, filter, call->args.items[index]);
    return SKUA_OK;
}

static bool uses_aggregate_of(const skua_binder *b, const skua_scope *scope, const skua_expr *expr) {
    if (expr->kind == SKUA_EXPR_COLUMN)
        return b->origins.items[expr->column].scope == scope && b->origins.items[expr->column].after_grouping;
    for (uint32_t index = 0; expr->uses_columns && index < expr->arg_count; index++)
        if (uses_aggregate_of(b, scope, expr->args[index]))
            return true;
    return false;
}

static skua_status check_place(skua_binder *b, const skua_scope *owner, const skua_aggregate_call *call) {
    bool nested = owner->clause->in_aggregate;
    SKUA_EACH(arg, call->args)
        nested |= uses_aggregate_of(b, owner, *arg);
    if (nested)
        return skua_fail(b->cx, SKUA_GROUPING_ERROR, "aggregate function calls cannot be nested");
    if (owner->clause->after_grouping)
        return SKUA_OK;
    skua_error_set(b->cx, SKUA_GROUPING_ERROR, (skua_span){0}, "aggregate functions are not allowed in %s",
                   owner->clause->name);
    if (strcmp(owner->clause->name, "WHERE") == 0)
        skua_error_hint(b->cx, "Test an aggregate in HAVING.");
    return SKUA_FAILED;
}

static bool same_call(const skua_aggregate_call *a, const skua_aggregate_call *b) {
    if (a->aggregate->function != b->aggregate->function || a->distinct != b->distinct ||
        a->args.count != b->args.count)
        return false;
    for (uint32_t index = 0; index < a->args.count; index++)
        if (!skua_expr_equal(a->args.items[index], b->args.items[index]))
            return false;
    return true;
}

static skua_column_id add_call(skua_binder *b, skua_scope *owner, skua_aggregate_call call) {
    SKUA_EACH(other, owner->grouping.calls)
        if (same_call(other, &call))
            return other->column;
    call.column = add_grouped_column(b, owner, call.aggregate->function->name, call.aggregate->result)->column;
    SKUA_PUSH(b->arena, &owner->grouping.calls, call);
    return call.column;
}

skua_status skua_bind_aggregate(skua_binder *b, skua_scope *scope, const skua_aggregate_function *function,
                                const skua_ast_expr *ast, const skua_expr **out) {
    uint64_t start = b->clock;
    skua_clause *enclosing = scope->clause;
    skua_clause arguments = {.name = "an aggregate's argument", .in_aggregate = true};
    skua_aggregate_call call = {0};
    scope->clause = &arguments;
    skua_status status = bind_arguments(b, scope, function, ast, &call);
    scope->clause = enclosing;
    SKUA_TRY(status);

    /* An aggregate belongs to the innermost query whose columns it uses. */
    skua_scope *owner = skua_scope_used_since(scope, start);
    if (!owner)
        owner = scope;
    SKUA_TRY(check_place(b, owner, &call));
    if (owner != scope && arguments.steps.count > 0)
        return skua_fail(b->cx, SKUA_NOT_SUPPORTED, "a subquery inside an outer query's aggregate is not supported");
    add_grouping_steps(b, owner, arguments.steps);
    *out = skua_program_column(b->program, add_call(b, owner, call));
    return SKUA_OK;
}

/* Keys */

static const skua_expr *find_key(const skua_binder *b, const skua_scope *scope, const skua_expr *value) {
    SKUA_EACH(key, scope->grouping.keys)
        if (skua_expr_equal(key->expr, value))
            return skua_program_column(b->program, key->column);
    return NULL;
}

static const char *name_of(const skua_binder *b, const skua_expr *column) {
    return b->program->columns.items[column->column].name;
}

/* A bare name means a column of FROM before it means a select item. */
static skua_status bind_key(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast) {
    bool by_name = ast->kind == SKUA_AST_COLUMN && !skua_scope_has_column(scope, ast->path.items[0].text);
    skua_select_item *item;
    SKUA_TRY(skua_find_item(b, scope, ast, by_name, &item));
    if (item && item->is_key)
        return SKUA_OK;
    const skua_expr *value;
    SKUA_TRY(item ? skua_bind_item(b, scope, item, &value) : skua_bind_expr(b, scope, ast, &value));
    SKUA_TRY(skua_settle_type(b, &value));

    const skua_expr *key = find_key(b, scope, value);
    if (!key) {
        const char *name = value->kind == SKUA_EXPR_COLUMN ? name_of(b, value) : item ? item->name : "key";
        key = add_grouped_column(b, scope, name, value->type);
        SKUA_PUSH(b->arena, &scope->grouping.keys, {.column = key->column, .expr = value});
    }
    /* Any other item finds its key by being equal to it, as a later mention of the same expression will. */
    if (item && (value->volatility == SKUA_VOLATILE || scope->clause->steps.count > 0)) {
        item->value = key;
        item->is_key = true;
    }
    add_grouping_steps(b, scope, scope->clause->steps);
    scope->clause->steps.count = 0;
    return SKUA_OK;
}

skua_status skua_bind_group_by(skua_binder *b, skua_scope *scope, skua_ast_exprs keys) {
    SKUA_EACH(key, keys) {
        SKUA_TRY(bind_key(b, scope, *key));
        SKUA_TRY(skua_check_width(b, scope->grouping.keys.count, (*key)->span));
    }
    return SKUA_OK;
}

/* Rewriting over the keys */

typedef struct regrouping {
    skua_binder *b;
    const skua_scope *scope;
    const skua_expr *ungrouped; /* the first column that no key covers */
} regrouping;

static const skua_expr *use_key(void *context, const skua_expr *expr) {
    regrouping *r = context;
    if (!expr->uses_columns)
        return expr;
    const skua_expr *key = find_key(r->b, r->scope, expr);
    if (key || expr->kind != SKUA_EXPR_COLUMN)
        return key;
    const skua_column_origin *origin = &r->b->origins.items[expr->column];
    if (origin->scope == r->scope && !origin->after_grouping && !r->ungrouped)
        r->ungrouped = expr;
    return expr;
}

static void regroup(void *context, const skua_expr **expr) {
    regrouping *r = context;
    *expr = skua_expr_replace(r->b->arena, *expr, use_key, r);
}

static skua_status check_grouped(const regrouping *r, skua_span span) {
    if (!r->ungrouped)
        return skua_poll(r->b->cx);
    SKUA_EACH(use, r->scope->uses)
        if (use->expr == r->ungrouped)
            span = use->span;
    const char *name = name_of(r->b, r->ungrouped);
    SKUA_EACH(table, r->scope->tables)
        SKUA_EACH(column, (*table)->columns)
            if ((*column)->value && skua_expr_equal((*column)->value, r->ungrouped))
                name = (*column)->name;
    return skua_fail_at(r->b->cx, SKUA_GROUPING_ERROR, span,
                        "column \"%s\" must appear in the GROUP BY clause or be used in an aggregate function", name);
}

skua_status skua_regroup_expr(skua_binder *b, skua_scope *scope, skua_span span, const skua_expr **expr) {
    regrouping r = {b, scope};
    regroup(&r, expr);
    return check_grouped(&r, span);
}

skua_status skua_regroup_steps(skua_binder *b, skua_scope *scope, skua_span span, skua_row_steps steps) {
    regrouping r = {b, scope};
    SKUA_EACH(step, steps)
        skua_visit_step(b, step, regroup, &r);
    return check_grouped(&r, span);
}

/* Nodes */

skua_plan *skua_apply_grouping(skua_binder *b, const skua_scope *scope, skua_plan *input) {
    skua_plan *node = skua_add_node(b, SKUA_PLAN_AGGREGATE, skua_apply_steps(b, input, scope->grouping_steps), NULL);
    node->aggregate = scope->grouping;
    return node;
}

skua_plan *skua_apply_distinct(skua_binder *b, skua_plan *input, skua_exprs columns) {
    skua_plan *node = skua_add_node(b, SKUA_PLAN_AGGREGATE, input, NULL);
    SKUA_EACH(column, columns) {
        const skua_expr *key = skua_add_column(b, NULL, name_of(b, *column), (*column)->type);
        SKUA_PUSH(b->arena, &node->aggregate.keys, {.column = key->column, .expr = *column});
        *column = key;
    }
    return node;
}
