/* One SELECT. Its clauses are bound first, and then stacked in the order that SQL gives them:
 * FROM, WHERE, grouping, HAVING, windows, QUALIFY, the select list, DISTINCT, ORDER BY, LIMIT. */
#include "sql/bind/bind.h"
#include "vector/value_text.h"

/* It lives in the arena, because column origins tell scopes apart by address long after they have ended. */
typedef struct block {
    skua_scope scope;
    skua_clause clause;
    skua_source from;
    skua_source_chain whole_from;
    skua_conditions having;
    skua_conditions qualify;
    skua_positions distinct_on; /* in `outputs` */
    skua_exprs outputs;         /* the readable select items, and then what only ORDER BY needs */
    skua_sort_keys sort_keys;   /* `column` is a position in `outputs` until these are computed */
    bool sorts_before_casts;
} block;

/* The select list */

static skua_status list_items(skua_binder *b, skua_scope *scope, const skua_ast_select *select) {
    bool excludes = false;
    SKUA_EACH(item, select->items) {
        const skua_ast_expr *ast = item->expr;
        if (ast->kind == SKUA_AST_STAR) {
            SKUA_TRY(skua_add_star_items(b, scope, item));
        } else {
            const char *name = item->alias.text ? item->alias.text : skua_result_name(scope, ast);
            SKUA_PUSH(b->arena, &scope->items,
                      {.name = name, .span = ast->span, .ast = ast, .has_alias = item->alias.text != NULL});
        }
        excludes |= item->excluded.count > 0;
        SKUA_TRY(skua_check_width(b, scope->items.count, ast->span));
        SKUA_TRY(skua_poll(b->cx));
    }
    if (excludes && scope->items.count == 0)
        return skua_fail_at(b->cx, SKUA_SYNTAX_ERROR, select->items.items[0].expr->span,
                            "EXCLUDE leaves the select list empty");
    return SKUA_OK;
}

skua_status skua_bind_item(skua_binder *b, skua_scope *scope, const skua_select_item *item, const skua_expr **out) {
    if (!item->ast)
        return skua_use_column(b, item->owner, item->column, item->span, out);
    const skua_select_item *enclosing = scope->current_item;
    scope->current_item = item;
    SKUA_TRY(skua_bind_expr(b, scope, item->ast, out));
    scope->current_item = enclosing;
    return SKUA_OK;
}

static skua_status bind_items(skua_binder *b, skua_scope *scope, bool needs_all) {
    SKUA_EACH(item, scope->items) {
        bool passes_unread = !needs_all && item->column && item->column->unreadable;
        if (!item->is_key && !passes_unread)
            SKUA_TRY(skua_bind_item(b, scope, item, &item->value));
    }
    return SKUA_OK;
}

static skua_status find_by_position(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast,
                                    skua_select_item **out) {
    const char *clause = scope->clause->name;
    if (ast->literal->type.id == SKUA_BOOLEAN)
        return SKUA_OK;
    if (!skua_type_is_integer(ast->literal->type))
        return skua_fail_at(b->cx, SKUA_SYNTAX_ERROR, ast->span, "non-integer constant in %s", clause);
    skua_i128 position = skua_value_as_integer(ast->literal);
    if (position < 1 || position > scope->items.count)
        return skua_fail_at(b->cx, SKUA_INVALID_COLUMN_REFERENCE, ast->span, "%s position %lld is not in select list",
                            clause, (long long)position);
    *out = &scope->items.items[position - 1];
    return SKUA_OK;
}

skua_status skua_find_item(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, bool by_name,
                           skua_select_item **out) {
    *out = NULL;
    if (ast->kind == SKUA_AST_LITERAL)
        return find_by_position(b, scope, ast, out);
    if (!by_name || ast->kind != SKUA_AST_COLUMN || ast->path.count > 1)
        return SKUA_OK;
    skua_name_search search = {.wanted = ast->path.items[0].text};
    bool ambiguous = false;
    SKUA_EACH(item, scope->items) {
        if (item == scope->current_item)
            break;
        if (!skua_name_search_offer(&search, item->name))
            continue;
        bool repeats = *out && (*out)->value && item->value && skua_same_expression(b, (*out)->value, item->value);
        ambiguous = search.matches > 1 && (ambiguous || !repeats);
        *out = item;
    }
    if (ambiguous)
        return skua_fail_at(b->cx, SKUA_AMBIGUOUS_COLUMN, ast->span, "%s \"%s\" is ambiguous", scope->clause->name,
                            search.wanted);
    return SKUA_OK;
}

/* ORDER BY and LIMIT */

/* CAST(column AS VARCHAR) without an alias, which so has the column's name. */
static bool is_column_as_text(const skua_select_item *item) {
    return item->ast && item->value && !item->has_alias && item->ast->kind == SKUA_AST_CAST &&
           item->value->type.id == SKUA_VARCHAR && item->ast->args.items[0]->kind == SKUA_AST_COLUMN;
}

static skua_status bind_sort_value(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, bool sees_through_casts,
                                   const skua_expr **out) {
    skua_select_item *item;
    SKUA_TRY(skua_find_item(b, scope, ast, true, &item));
    if (item && sees_through_casts && ast->kind == SKUA_AST_COLUMN && is_column_as_text(item))
        return skua_bind_expr(b, scope, item->ast->args.items[0], out);
    if (item && item->value) {
        *out = item->value;
        return SKUA_OK;
    }
    return item ? skua_bind_item(b, scope, item, out) : skua_bind_expr(b, scope, ast, out);
}

/* The position in `outputs` of what a clause sorts by or compares. */
static skua_status bind_output(skua_binder *b, block *select, const skua_ast_expr *ast, bool may_add, uint32_t *out) {
    skua_exprs *outputs = &select->outputs;
    const skua_expr *value;
    SKUA_TRY(bind_sort_value(b, &select->scope, ast, select->sorts_before_casts, &value));
    *out = 0;
    while (*out < outputs->count && !skua_same_expression(b, outputs->items[*out], value))
        ++*out;
    if (*out < outputs->count)
        return SKUA_OK;
    if (!may_add)
        return skua_fail_at(b->cx, SKUA_INVALID_COLUMN_REFERENCE, ast->span,
                            "for SELECT DISTINCT, ORDER BY expressions must appear in select list");
    SKUA_PUSH(b->arena, outputs, value);
    return SKUA_OK;
}

static bool orders_by_all(const skua_ast_query *ast) {
    return ast->order_by.count == 1 && !ast->order_by.items[0].expr;
}

static skua_status bind_order_by(skua_binder *b, block *select, const skua_ast_query *ast) {
    SKUA_EACH(item, ast->order_by) {
        uint32_t position = 0;
        uint32_t end = select->outputs.count;
        if (item->expr) {
            SKUA_TRY(bind_output(b, select, item->expr, !ast->select.distinct, &position));
            end = position + 1;
        }
        for (; position < end; position++)
            SKUA_PUSH(b->arena, &select->sort_keys, {position, item->descending, item->nulls_first});
        SKUA_TRY(skua_check_width(b, select->sort_keys.count, item->expr ? item->expr->span : ast->span));
    }
    return SKUA_OK;
}

static bool is_distinct_on(const block *select, uint32_t position) {
    SKUA_EACH(own, select->distinct_on)
        if (*own == position)
            return true;
    return false;
}

/* ORDER BY must name all of these values, in any order, before it names another. */
static skua_status bind_distinct_on(skua_binder *b, block *select, skua_ast_exprs asts) {
    SKUA_EACH(ast, asts) {
        uint32_t position;
        SKUA_TRY(bind_output(b, select, *ast, true, &position));
        SKUA_PUSH(b->arena, &select->distinct_on, position);
        SKUA_TRY(skua_check_width(b, select->distinct_on.count, (*ast)->span));
    }
    skua_sort_keys leading = {select->sort_keys.items};
    while (leading.count < select->sort_keys.count && is_distinct_on(select, leading.items[leading.count].column))
        leading.count++;
    for (uint32_t index = 0; leading.count < select->sort_keys.count && index < asts.count; index++) {
        bool leads = false;
        SKUA_EACH(key, leading)
            leads |= key->column == select->distinct_on.items[index];
        if (!leads)
            return skua_fail_at(b->cx, SKUA_INVALID_COLUMN_REFERENCE, asts.items[index]->span,
                                "SELECT DISTINCT ON expressions must match initial ORDER BY expressions");
    }
    return SKUA_OK;
}

static skua_status bind_row_count(skua_binder *b, block *select, const char *clause, const skua_ast_expr *ast,
                                  const skua_expr **out) {
    if (!ast)
        return SKUA_OK;
    select->clause = (skua_clause){.name = clause, .constant = true};
    uint64_t start = b->clock;
    SKUA_TRY(skua_bind_expr(b, &select->scope, ast, out));
    if (select->scope.last_used > start)
        return skua_fail_at(b->cx, SKUA_INVALID_COLUMN_REFERENCE, ast->span, "argument of %s must not use columns",
                            clause);
    if ((*out)->uses_columns)
        return skua_fail_at(b->cx, SKUA_NOT_SUPPORTED, ast->span, "an outer query's column in %s is not supported",
                            clause);
    if (!skua_type_is_numeric((*out)->type) && (*out)->type.id != SKUA_UNKNOWN)
        return skua_fail_at(b->cx, SKUA_TYPE_MISMATCH, ast->span, "argument of %s must be type bigint, not type %s",
                            clause, skua_type_message_name((*out)->type.id));
    SKUA_TRY_AT(b, ast->span, skua_typed_cast(b->cx, b->arena, *out, skua_type_of(SKUA_BIGINT), out));
    return SKUA_OK;
}

static const skua_expr *bigint(skua_binder *b, int number) {
    return skua_expr_constant(b->arena, skua_value_integer(skua_type_of(SKUA_BIGINT), number));
}

static skua_plan *apply_test(skua_binder *b, skua_plan *input, const skua_expr *test) {
    skua_plan *filter = skua_add_node(b, SKUA_PLAN_FILTER, input, NULL);
    SKUA_PUSH(b->arena, &filter->conditions, test);
    return filter;
}

/* Those that DISTINCT ON names are left out if `within_distinct`. */
static skua_sort_keys computed_keys(skua_binder *b, const block *select, bool within_distinct) {
    skua_sort_keys keys = {0};
    SKUA_EACH(key, select->sort_keys)
        if (!within_distinct || !is_distinct_on(select, key->column))
            SKUA_PUSH(b->arena, &keys, {select->outputs.items[key->column]->column, key->descending, key->nulls_first});
    return keys;
}

static skua_plan *apply_distinct_on(skua_binder *b, const block *select, skua_plan *plan) {
    skua_exprs partition = {0};
    SKUA_EACH(position, select->distinct_on)
        SKUA_PUSH(b->arena, &partition, select->outputs.items[*position]);
    const skua_expr *number =
        skua_add_ranking(b, &plan, SKUA_WINDOW_ROW_NUMBER, partition, computed_keys(b, select, true));
    return apply_test(b, plan, skua_expr_compare(b->arena, SKUA_EQ, number, bigint(b, 1)));
}

/* A filter on the rank takes the count's place. The limit keeps only a count of 0, and one that it must refuse. */
static skua_status apply_ties(skua_binder *b, const block *select, skua_plan_order *limit, skua_plan **plan) {
    const skua_expr *count = limit->count;
    SKUA_TRY(skua_typed_operand(b->cx, b->arena, &count));
    if (count->kind == SKUA_EXPR_CONSTANT && count->value->is_null)
        return skua_fail(b->cx, SKUA_INVALID_LIMIT, "row count cannot be null in FETCH FIRST ... WITH TIES clause");
    if (count->volatility == SKUA_VOLATILE || (limit->offset && limit->offset->volatility == SKUA_VOLATILE))
        return skua_fail(b->cx, SKUA_NOT_SUPPORTED, "a volatile count or offset with WITH TIES is not supported");
    const skua_expr *last = count;
    if (limit->offset) {
        const skua_expr *offset[] = {limit->offset, bigint(b, 0)};
        const skua_expr *args[] = {count, skua_expr_nary(b->arena, SKUA_EXPR_COALESCE, (skua_exprs){offset, 2})};
        SKUA_TRY(skua_typed_call(b->cx, b->arena, "+", (skua_exprs){args, 2}, &last));
    }
    const skua_expr *rank =
        skua_add_ranking(b, plan, SKUA_WINDOW_RANK, (skua_exprs){0}, computed_keys(b, select, false));
    const skua_expr *bound[] = {last, skua_expr_constant(b->arena, skua_value_integer(last->type, INT64_MAX))};
    last = skua_expr_nary(b->arena, SKUA_EXPR_COALESCE, (skua_exprs){bound, 2});
    *plan = apply_test(b, *plan, skua_expr_compare(b->arena, SKUA_LE, rank, last));
    limit->count = skua_only_if(b, skua_expr_compare(b->arena, SKUA_LE, count, bigint(b, 0)), count);
    return SKUA_OK;
}

static skua_status apply_order(skua_binder *b, block *select, const skua_ast_query *ast, skua_plan **plan) {
    skua_plan_order limit = {0};
    SKUA_TRY(bind_row_count(b, select, "LIMIT", ast->limit, &limit.count));
    SKUA_TRY(bind_row_count(b, select, "OFFSET", ast->offset, &limit.offset));
    if (ast->with_ties && limit.count)
        SKUA_TRY_AT(b, ast->limit->span, apply_ties(b, select, &limit, plan));
    if (select->sort_keys.count > 0) {
        *plan = skua_add_node(b, SKUA_PLAN_SORT, *plan, NULL);
        (*plan)->order.keys = computed_keys(b, select, false);
    }
    if (ast->limit || ast->offset) {
        *plan = skua_add_node(b, SKUA_PLAN_LIMIT, *plan, NULL);
        (*plan)->order = limit;
    }
    return SKUA_OK;
}

/* Stacking */

static skua_status regroup(skua_binder *b, block *select, skua_span span) {
    skua_scope *scope = &select->scope;
    SKUA_EACH(item, scope->items)
        if (!item->value)
            SKUA_TRY(skua_check_readable(b, item->column, item->span));
    SKUA_EACH(output, select->outputs)
        SKUA_TRY(skua_regroup_expr(b, scope, span, output));
    SKUA_TRY(skua_regroup_conditions(b, scope, span, select->having));
    SKUA_TRY(skua_regroup_windows(b, scope, span));
    SKUA_TRY(skua_regroup_conditions(b, scope, span, select->qualify));
    return skua_regroup_steps(b, scope, span, select->clause.steps);
}

/* Replaces each output by the column that holds it. A column of the input passes through under its own id, once; it
 * then leaves the scope, so that a second mention gets an id of its own. */
static skua_status apply_projection(skua_binder *b, block *select, skua_plan **plan) {
    skua_plan *project = skua_add_node(b, SKUA_PLAN_PROJECT, skua_apply_steps(b, *plan, select->clause.steps), NULL);
    const skua_select_item *item = select->scope.items.items;
    const skua_select_item *last_item = item + select->scope.items.count;
    SKUA_EACH(output, select->outputs) {
        while (item < last_item && !item->value)
            item++;
        const char *name = item < last_item ? item++->name : "sort_key";
        SKUA_TRY(skua_settle_type(b, output));
        SKUA_PUSH(b->arena, &project->exprs, *output);
        if ((*output)->kind == SKUA_EXPR_COLUMN && b->origins.items[(*output)->column].scope == &select->scope)
            b->origins.items[(*output)->column].scope = NULL;
        else
            *output = skua_add_column(b, NULL, name, (*output)->type);
        SKUA_PUSH(b->arena, &project->output, (*output)->column);
    }
    *plan = project;
    return SKUA_OK;
}

static skua_bound_columns result_columns(skua_binder *b, const block *select) {
    skua_bound_columns columns = {0};
    uint32_t position = 0;
    SKUA_EACH(item, select->scope.items) {
        skua_bound_column *column = skua_new_bound_column(b, item->name, NULL);
        if (item->value) {
            column->value = select->outputs.items[position++];
            column->untyped = item->value->type.id == SKUA_UNKNOWN ? item->value : NULL;
        } else {
            column->unreadable = item->column->unreadable;
        }
        SKUA_PUSH(b->arena, &columns, column);
    }
    return columns;
}

static skua_status bind_input(skua_binder *b, block *select, const skua_ast_query *ast, const skua_bound_query *body) {
    skua_scope *scope = &select->scope;
    select->clause = (skua_clause){.name = "FROM", .constant = true};
    if (body)
        select->from = skua_add_table(b, scope, NULL, *body);
    else if (ast->select.from)
        SKUA_TRY(skua_bind_source(b, scope, ast->select.from, &select->from));
    else
        select->from.plan = skua_add_single_row(b);
    select->whole_from.source = &select->from;
    scope->visible = body || ast->select.from ? &select->whole_from : NULL;
    return body ? skua_add_column_items(b, scope, scope, select->from.columns, ast->span)
                : list_items(b, scope, &ast->select);
}

/* The select list and ORDER BY are computed by one node, so they gather their steps in one clause. */
static skua_status bind_late_clauses(skua_binder *b, block *select, const skua_ast_query *ast) {
    skua_scope *scope = &select->scope;
    bool is_select = ast->kind == SKUA_AST_SELECT;
    select->clause = (skua_clause){
        .name = "the select list", .after_grouping = is_select, .may_window = is_select, .may_unnest = true};
    SKUA_TRY(bind_items(b, scope, ast->select.distinct || orders_by_all(ast)));
    SKUA_EACH(item, scope->items)
        if (item->value)
            SKUA_PUSH(b->arena, &select->outputs, item->value);
    skua_clause having = {.name = "HAVING", .after_grouping = true, .sees_aliases = true};
    SKUA_TRY(skua_bind_conditions(b, scope, having, ast->select.having, &select->having));
    skua_clause qualify = {.name = "QUALIFY", .after_grouping = true, .may_window = true, .sees_aliases = true};
    SKUA_TRY(skua_bind_conditions(b, scope, qualify, ast->select.qualify, &select->qualify));
    select->clause.name = "ORDER BY";
    select->clause.sees_aliases = true;
    select->sorts_before_casts = !ast->select.distinct && ast->select.distinct_on.count == 0 && !ast->select.grouped;
    SKUA_TRY(bind_order_by(b, select, ast));
    select->clause.name = "DISTINCT ON";
    SKUA_TRY(bind_distinct_on(b, select, ast->select.distinct_on));
    if (ast->select.qualify && !scope->windows)
        return skua_fail_at(b->cx, SKUA_WINDOWING_ERROR, ast->select.qualify->span,
                            "QUALIFY needs a window function, in it or in the select list");
    return skua_check_named_windows(b, scope);
}

skua_status skua_bind_select(skua_binder *b, skua_surroundings around, const skua_ast_query *ast,
                             const skua_bound_query *body, skua_bound_query *out) {
    block *select = SKUA_NEW(b->arena, block);
    skua_scope *scope = &select->scope;
    *scope = (skua_scope){.around = around, .clause = &select->clause, .named_windows = ast->select.windows};
    SKUA_TRY(bind_input(b, select, ast, body));
    skua_conditions where = {0};
    SKUA_TRY(skua_bind_conditions(b, scope, (skua_clause){.name = "WHERE", .sees_aliases = true}, ast->select.where,
                                  &where));
    select->clause = (skua_clause){.name = "GROUP BY", .is_group_by = true};
    SKUA_TRY(skua_bind_group_by(b, scope, &ast->select));
    SKUA_TRY(bind_late_clauses(b, select, ast));

    skua_plan *plan = skua_apply_conditions(b, select->from.plan, where);
    if (ast->select.grouped || ast->select.having || scope->grouping.calls.count > 0) {
        SKUA_TRY(regroup(b, select, ast->span));
        plan = skua_apply_steps(b, plan, scope->grouping_steps);
        if (scope->sets.count > 0)
            SKUA_TRY(skua_apply_grouping_sets(b, scope, &plan));
        else
            plan = skua_apply_grouping(b, scope, plan);
        plan = skua_apply_conditions(b, plan, select->having);
    } else {
        skua_inherit_window_order(b, scope, select->from.plan);
    }
    plan = skua_apply_conditions(b, skua_apply_windows(b, scope, plan), select->qualify);
    SKUA_TRY(apply_projection(b, select, &plan));
    skua_plan *project = plan;
    if (ast->select.distinct)
        plan = skua_apply_distinct(b, plan, select->outputs);
    if (select->distinct_on.count > 0)
        plan = apply_distinct_on(b, select, plan);
    SKUA_TRY(apply_order(b, select, ast, &plan));
    if (plan->kind == SKUA_PLAN_LIMIT && !ast->select.distinct && select->distinct_on.count == 0)
        plan = skua_postpone_effects(b, project, computed_keys(b, select, false), plan);
    *out = (skua_bound_query){plan, result_columns(b, select)};
    return SKUA_OK;
}
