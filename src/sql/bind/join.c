/* Joins: their conditions, the columns that USING merges, and LATERAL. */
#include "base/text.h"
#include "sql/bind/bind.h"

typedef struct join {
    const skua_ast_source *ast;
    skua_join_kind kind;
    skua_source left;
    skua_source right;
    uint32_t right_position; /* of the right side's first table */
    bool dependent;
    skua_conditions conditions;
    skua_bound_columns merged;
    skua_bound_columns absorbed; /* by the merged ones */
} join;

static skua_status check_table_names(skua_binder *b, const join *j) {
    SKUA_EACH(right, j->right.tables) {
        SKUA_EACH(left, j->left.tables) {
            const skua_bound_table *x = *left;
            const skua_bound_table *y = *right;
            if (!x->name || !y->name || x->may_repeat || y->may_repeat || strcmp(x->name, y->name) != 0)
                continue;
            if (x->stored && y->stored &&
                (strcmp(x->stored->schema, y->stored->schema) != 0 ||
                 strcmp(x->stored->catalog, y->stored->catalog) != 0))
                continue;
            skua_error_set(b->cx, SKUA_DUPLICATE_ALIAS, j->ast->right->span,
                           "table name \"%s\" is given more than once", y->name);
            skua_error_hint(b->cx, "Give each use of it an alias of its own.");
            return SKUA_FAILED;
        }
    }
    return SKUA_OK;
}

static skua_status bind_sides(skua_binder *b, skua_scope *scope, join *j) {
    skua_node_range nodes = {b->nodes.count};
    SKUA_TRY(skua_bind_source(b, scope, j->ast->left, &j->left));
    nodes.end = b->nodes.count;
    if (j->kind == SKUA_JOIN_RIGHT || j->kind == SKUA_JOIN_FULL)
        SKUA_TRY(skua_forbid_recursion(b, nodes, "an outer join"));
    uint64_t start = b->clock;
    j->right_position = scope->tables.count;
    skua_source_chain left = {&j->left, scope->left};
    scope->left = &left;
    skua_status status = skua_bind_source(b, scope, j->ast->right, &j->right);
    scope->left = left.next;
    SKUA_TRY(status);
    if (j->kind == SKUA_JOIN_LEFT || j->kind == SKUA_JOIN_FULL || j->kind == SKUA_JOIN_ANTI)
        SKUA_TRY(skua_forbid_recursion(b, (skua_node_range){nodes.end, b->nodes.count}, "an outer join"));

    SKUA_EACH(table, j->left.tables)
        j->dependent |= (*table)->last_used > start;
    if (j->dependent && (j->kind == SKUA_JOIN_RIGHT || j->kind == SKUA_JOIN_FULL))
        return skua_fail_at(b->cx, SKUA_INVALID_COLUMN_REFERENCE, j->ast->right->span,
                            "LATERAL cannot refer to the left side of a RIGHT or FULL join");
    return check_table_names(b, j);
}

/* USING and NATURAL */

static bool is_absorbed(const join *j, const skua_bound_column *column) {
    SKUA_EACH(other, j->absorbed)
        if (*other == column)
            return true;
    return false;
}

static skua_status find_common(skua_binder *b, const join *j, const skua_source *side, skua_name name,
                               skua_bound_column **out) {
    const char *side_name = side == &j->left ? "left" : "right";
    skua_name_search search = {.wanted = name.text};
    *out = NULL;
    SKUA_EACH(column, side->columns)
        if (skua_name_search_offer(&search, (*column)->name))
            *out = *column;
    if (!*out) {
        skua_error_set(b->cx, SKUA_UNDEFINED_COLUMN, name.span, "column \"%s\" of USING does not exist in the %s table",
                       name.text, side_name);
        skua_nearest nearest = {.wanted = name.text};
        SKUA_EACH(column, side->columns)
            skua_nearest_offer(&nearest, (*column)->name);
        skua_nearest_hint(b->cx, &nearest);
        return SKUA_FAILED;
    }
    if (search.matches > 1)
        return skua_fail_at(b->cx, SKUA_AMBIGUOUS_COLUMN, name.span,
                            "common column \"%s\" appears more than once in the %s table", name.text, side_name);
    if (is_absorbed(j, *out))
        return skua_fail_at(b->cx, SKUA_DUPLICATE_COLUMN, name.span, "column \"%s\" appears more than once in USING",
                            name.text);
    return SKUA_OK;
}

static skua_status merge_column(skua_binder *b, skua_scope *scope, join *j, skua_name name) {
    skua_bound_column *left;
    skua_bound_column *right;
    const skua_expr *pair[2];
    skua_condition condition = {0};
    SKUA_TRY(find_common(b, j, &j->left, name, &left));
    SKUA_TRY(find_common(b, j, &j->right, name, &right));
    SKUA_TRY(skua_use_column(b, scope, left, name.span, &pair[0]));
    SKUA_TRY(skua_use_column(b, scope, right, name.span, &pair[1]));
    SKUA_TRY(skua_typed_compare(b->cx, b->arena, SKUA_EQ, pair[0], pair[1], &condition.test));
    SKUA_PUSH(b->arena, &j->conditions, condition);
    SKUA_PUSH(b->arena, &j->absorbed, left);
    SKUA_PUSH(b->arena, &j->absorbed, right);

    skua_exprs both = {pair, SKUA_COUNT_OF(pair)};
    SKUA_TRY(skua_typed_unify(b->cx, b->arena, "JOIN/USING", both));
    const skua_expr *value = j->kind == SKUA_JOIN_FULL ? skua_expr_nary(b->arena, SKUA_EXPR_COALESCE, both)
                                                       : pair[j->kind == SKUA_JOIN_RIGHT];
    skua_bound_column *merged = skua_new_bound_column(b, left->name, value);
    merged->table = left->table;
    SKUA_PUSH(b->arena, &j->merged, merged);
    return skua_poll(b->cx);
}

static skua_status merge_columns(skua_binder *b, skua_scope *scope, join *j) {
    skua_names names = j->ast->using_columns;
    for (uint32_t index = 0; j->ast->natural && index < j->left.columns.count; index++) {
        skua_name_search search = {.wanted = j->left.columns.items[index]->name};
        SKUA_EACH(column, j->right.columns)
            if (!(*column)->is_hidden)
                skua_name_search_offer(&search, (*column)->name);
        if (search.matches > 0 && !j->left.columns.items[index]->is_hidden)
            SKUA_PUSH(b->arena, &names, {search.wanted, j->ast->right->span});
    }
    SKUA_EACH(name, names)
        SKUA_TRY_AT(b, name->span, merge_column(b, scope, j, *name));
    return SKUA_OK;
}

/* ON */

static skua_status bind_on(skua_binder *b, skua_scope *scope, join *j) {
    skua_source_chain left = {&j->left};
    skua_source_chain both = {&j->right, &left};
    scope->visible = &both;
    skua_status status =
        skua_bind_conditions(b, scope, (skua_clause){.name = "JOIN/ON"}, j->ast->condition, &j->conditions);
    scope->visible = NULL;
    return status;
}

enum { USES_LEFT = 1, USES_RIGHT = 2, USES_BOTH = USES_LEFT | USES_RIGHT };

typedef struct side_search {
    const skua_binder *b;
    const skua_scope *scope;
    uint32_t right_position;
    int sides;
} side_search;

static void note_sides(void *context, const skua_expr **expr) {
    side_search *search = context;
    if ((*expr)->kind == SKUA_EXPR_COLUMN) {
        const skua_column_origin *origin = &search->b->origins.items[(*expr)->column];
        if (origin->scope == search->scope && origin->position != SKUA_NO_POSITION)
            search->sides |= origin->position < search->right_position ? USES_LEFT : USES_RIGHT;
    }
    for (uint32_t index = 0; (*expr)->uses_columns && index < (*expr)->arg_count; index++) {
        const skua_expr *arg = (*expr)->args[index];
        note_sides(context, &arg);
    }
}

/* Gives the step's column the position of the side that it will join, and tells whether it needs both. A volatile value
 * is drawn for each row of its side, not for each pair. */
static bool choose_side(skua_binder *b, const skua_scope *scope, const join *j, skua_row_step *step) {
    side_search search = {b, scope, j->right_position};
    skua_visit_step(b, step, note_sides, &search);
    b->origins.items[step->column].position = j->right_position - (search.sides == USES_LEFT);
    return search.sides == USES_BOTH;
}

/* The condition of a join that is not INNER cannot move above it, so its steps go under it. One that needs both sides
 * goes on the side that may be missing, which then depends on the other. */
static skua_status apply_steps_to_sides(skua_binder *b, const skua_scope *scope, join *j) {
    bool needs_both = false;
    SKUA_EACH(condition, j->conditions)
        SKUA_EACH(step, condition->steps)
            needs_both |= choose_side(b, scope, j, step);
    if (needs_both && j->kind == SKUA_JOIN_FULL)
        return skua_fail_at(b->cx, SKUA_NOT_SUPPORTED, j->ast->condition->span,
                            "a subquery that uses both sides of a FULL join is not supported");
    if (needs_both && j->kind == SKUA_JOIN_RIGHT) {
        skua_plan *preserved = j->right.plan;
        j->right.plan = j->left.plan;
        j->left.plan = preserved;
        j->kind = SKUA_JOIN_LEFT;
    }
    j->dependent |= needs_both;
    SKUA_EACH(condition, j->conditions) {
        SKUA_EACH(step, condition->steps) {
            bool goes_left = !needs_both && b->origins.items[step->column].position < j->right_position;
            skua_plan **side = goes_left ? &j->left.plan : &j->right.plan;
            *side = skua_apply_step(b, *side, step);
        }
        condition->steps.count = 0;
    }
    return SKUA_OK;
}

/* The result */

static void list_names(skua_binder *b, const join *j, skua_source *out) {
    out->tables = j->left.tables;
    out->columns = j->left.columns;
    if (!skua_join_gives_right(j->kind))
        return;
    SKUA_EACH(table, j->right.tables)
        SKUA_PUSH(b->arena, &out->tables, *table);
    if (j->merged.count > 0) {
        out->columns = j->merged;
        SKUA_EACH(column, j->left.columns)
            if (!is_absorbed(j, *column))
                SKUA_PUSH(b->arena, &out->columns, *column);
    }
    SKUA_EACH(column, j->right.columns)
        if (!is_absorbed(j, *column))
            SKUA_PUSH(b->arena, &out->columns, *column);
}

static void mark_rows(skua_binder *b, skua_scope *scope, skua_source *side) {
    const skua_expr *mark = skua_add_column(b, scope, "$present", skua_type_of(SKUA_BOOLEAN));
    skua_row_steps steps = {0};
    SKUA_PUSH(b->arena, &steps, {mark->column, .value = skua_expr_boolean(b->arena, true)});
    side->plan = skua_apply_steps(b, side->plan, steps);
    skua_bound_column *column = skua_new_bound_column(b, "$present", mark);
    column->table = side->tables.items[0];
    column->is_hidden = true;
    SKUA_PUSH(b->arena, &side->columns, column);
}

skua_status skua_bind_join(skua_binder *b, skua_scope *scope, const skua_ast_source *ast, skua_source *out) {
    static const skua_join_kind kinds[] = {
        [SKUA_AST_INNER_JOIN] = SKUA_JOIN_INNER, [SKUA_AST_LEFT_JOIN] = SKUA_JOIN_LEFT,
        [SKUA_AST_RIGHT_JOIN] = SKUA_JOIN_RIGHT, [SKUA_AST_FULL_JOIN] = SKUA_JOIN_FULL,
        [SKUA_AST_SEMI_JOIN] = SKUA_JOIN_SEMI,   [SKUA_AST_ANTI_JOIN] = SKUA_JOIN_ANTI,
    };
    join j = {.ast = ast, .kind = kinds[ast->join]};
    SKUA_TRY(bind_sides(b, scope, &j));
    if (ast->marks_right)
        mark_rows(b, scope, &j.right);
    SKUA_TRY(ast->condition ? bind_on(b, scope, &j) : merge_columns(b, scope, &j));
    SKUA_EACH(table, j.left.tables)
        (*table)->is_padded |= j.kind == SKUA_JOIN_RIGHT || j.kind == SKUA_JOIN_FULL;
    SKUA_EACH(table, j.right.tables)
        (*table)->is_padded |= j.kind == SKUA_JOIN_LEFT || j.kind == SKUA_JOIN_FULL;
    if (j.kind != SKUA_JOIN_INNER)
        SKUA_TRY(apply_steps_to_sides(b, scope, &j));

    skua_plan *node = skua_add_node(b, SKUA_PLAN_JOIN, j.left.plan, j.right.plan);
    node->join = (skua_plan_join){.kind = j.kind, .dependent = j.dependent};
    node->join.conditions = skua_take_early_tests(b, &j.conditions);
    out->plan = skua_apply_conditions(b, node, j.conditions);
    list_names(b, &j, out);
    return skua_check_width(b, out->columns.count, ast->span);
}
