/* MERGE is one join of the target with the source. Each of its rows is given the number of the first WHEN clause that
 * takes it, and each written column is a CASE on that number. */
#include "sql/bind/write.h"

typedef struct merge {
    skua_write_binder *w;
    const skua_source *sides[SKUA_MERGE_TARGET_ONLY + 1]; /* what the clauses for those rows see */
    const skua_expr *address;
    const skua_expr *tests[SKUA_MERGE_TARGET_ONLY + 1]; /* whether a row is of that kind */
    const skua_expr *choice;
} merge;

static bool acts_on(const skua_ast_statement *ast, skua_merge_rows rows) {
    SKUA_EACH(clause, ast->merge_clauses)
        if (clause->rows == rows && clause->action != SKUA_MERGE_NOTHING)
            return true;
    return false;
}

static const skua_source *one_side(skua_binder *b, const skua_source *both, bool is_target) {
    skua_source *side = SKUA_NEW(b->arena, skua_source);
    SKUA_EACH(table, both->tables)
        if ((table == both->tables.items) == is_target)
            SKUA_PUSH(b->arena, &side->tables, *table);
    SKUA_EACH(column, both->columns)
        if (((*column)->table == both->tables.items[0]) == is_target)
            SKUA_PUSH(b->arena, &side->columns, *column);
    return side;
}

static skua_status bind_sides(merge *self, skua_plan **out) {
    skua_write_binder *w = self->w;
    skua_binder *b = w->b;
    bool keeps_source = acts_on(w->ast, SKUA_MERGE_SOURCE_ONLY), keeps_target = acts_on(w->ast, SKUA_MERGE_TARGET_ONLY);
    skua_ast_source *join = skua_arena_copy(b->arena, w->ast->source, sizeof *join);
    join->join = keeps_target ? (keeps_source ? SKUA_AST_FULL_JOIN : SKUA_AST_LEFT_JOIN)
                              : (keeps_source ? SKUA_AST_RIGHT_JOIN : SKUA_AST_INNER_JOIN);
    join->marks_right = keeps_target;
    skua_source *both;
    SKUA_TRY(skua_bind_changed_source(w, join, &both));
    SKUA_TRY(skua_use_address(w, &self->address));
    *out = both->plan;
    self->sides[SKUA_MERGE_MATCHED] = both;
    self->sides[SKUA_MERGE_SOURCE_ONLY] = one_side(b, both, false);
    self->sides[SKUA_MERGE_TARGET_ONLY] = one_side(b, both, true);

    const skua_expr *lacks_target = skua_expr_test(b->arena, SKUA_EXPR_IS_NULL, self->address);
    const skua_expr *lacks_source = skua_expr_boolean(b->arena, false);
    if (keeps_target) {
        SKUA_TRY(skua_use_column(b, w->scope, both->columns.items[both->columns.count - 1], join->span, &lacks_source));
        lacks_source = skua_expr_test(b->arena, SKUA_EXPR_IS_NULL, lacks_source);
    }
    const skua_expr *either[] = {lacks_target, lacks_source};
    self->tests[SKUA_MERGE_SOURCE_ONLY] = lacks_target;
    self->tests[SKUA_MERGE_TARGET_ONLY] = lacks_source;
    self->tests[SKUA_MERGE_MATCHED] =
        skua_expr_test(b->arena, SKUA_EXPR_NOT, skua_expr_junction(b->arena, SKUA_EXPR_OR, (skua_exprs){either, 2, 2}));
    return SKUA_OK;
}

static const skua_expr *number_of(const merge *self, const skua_ast_merge_clause *clause) {
    skua_type type = skua_type_of(SKUA_INT);
    skua_value number = skua_value_integer(type, clause - self->w->ast->merge_clauses.items);
    return skua_expr_constant(self->w->b->arena, clause->action == SKUA_MERGE_NOTHING ? skua_value_null(type) : number);
}

/* Keeps the rows that some clause acts on. */
static skua_status choose_clauses(merge *self, skua_plan **plan) {
    skua_write_binder *w = self->w;
    skua_binder *b = w->b;
    skua_clause *place = w->scope->clause;
    uint32_t count = 2 * w->ast->merge_clauses.count + 1;
    skua_exprs branches = {SKUA_NEW_ARRAY(b->arena, const skua_expr *, count), 0, count};
    SKUA_EACH(clause, w->ast->merge_clauses) {
        const skua_expr *terms[] = {self->tests[clause->rows], skua_expr_boolean(b->arena, true)};
        skua_see_only(w, self->sides[clause->rows]);
        SKUA_PUSH(b->arena, &place->guards, {&terms[0], SKUA_IF_TRUE});
        if (clause->condition)
            SKUA_TRY(skua_bind_test(b, w->scope, clause->condition, "WHEN", &terms[1]));
        SKUA_PUSH(b->arena, &branches, skua_expr_junction(b->arena, SKUA_EXPR_AND, (skua_exprs){terms, 2, 2}));
        place->guards.items[place->guards.count - 1] =
            (skua_branch_guard){&branches.items[branches.count - 1], SKUA_UNLESS_TRUE};
        SKUA_PUSH(b->arena, &branches, number_of(self, clause));
    }
    SKUA_PUSH(b->arena, &branches, skua_expr_null(b->arena, skua_type_of(SKUA_INT)));
    skua_row_step step = {skua_add_column(b, w->scope, "clause", skua_type_of(SKUA_INT))->column,
                          .value = skua_expr_nary(b->arena, SKUA_EXPR_CASE, branches)};
    self->choice = skua_add_step(b, w->scope, step);
    *plan = skua_add_node(b, SKUA_PLAN_FILTER, skua_apply_steps(b, *plan, place->steps), NULL);
    SKUA_PUSH(b->arena, &(*plan)->conditions, skua_expr_test(b->arena, SKUA_EXPR_IS_NOT_NULL, self->choice));
    *place = (skua_clause){.name = place->name};
    return SKUA_OK;
}

/* `*` gives each column of the target the source's of that name. */
static skua_status bind_all_by_name(merge *self, const skua_ast_merge_clause *clause, skua_exprs *out) {
    skua_write_binder *w = self->w;
    skua_arena *arena = w->b->arena;
    skua_ast_assignments assignments = {0};
    skua_ast_exprs values = {0};
    SKUA_EACH(field, w->target->schema) {
        skua_ast_expr *column = SKUA_NEW(arena, skua_ast_expr);
        *column = (skua_ast_expr){SKUA_AST_COLUMN, .span = clause->span};
        SKUA_PUSH(arena, &column->path, {field->name, clause->span});
        SKUA_PUSH(arena, &assignments, {column->path, column});
        SKUA_PUSH(arena, &values, column);
    }
    skua_see_only(w, self->sides[SKUA_MERGE_SOURCE_ONLY]);
    return clause->action == SKUA_MERGE_UPDATE ? skua_bind_updated_row(w, assignments, out)
                                               : skua_bind_inserted_row(w, (skua_names){0}, values, clause->span, out);
}

static skua_status bind_new_row(merge *self, const skua_ast_merge_clause *clause, skua_exprs *out) {
    if (clause->takes_all)
        return bind_all_by_name(self, clause, out);
    skua_see_only(self->w, self->sides[clause->rows]);
    return clause->action == SKUA_MERGE_UPDATE
               ? skua_bind_updated_row(self->w, clause->assignments, out)
               : skua_bind_inserted_row(self->w, clause->columns, clause->values, clause->span, out);
}

/* Where a row is only deleted any value will do, as long as it cannot fail. */
static const skua_expr *choose_value(skua_arena *arena, skua_exprs tests, skua_expr_rows rows, uint32_t column,
                                     bool may_delete) {
    const skua_expr *last = rows.items[rows.count - 1].items[column];
    const skua_expr *otherwise = may_delete && last->can_fail ? skua_expr_null(arena, last->type) : last;
    skua_exprs branches = {0};
    for (uint32_t index = 0; index < rows.count; index++) {
        if (skua_expr_equal(rows.items[index].items[column], otherwise))
            continue;
        SKUA_PUSH(arena, &branches, tests.items[index]);
        SKUA_PUSH(arena, &branches, rows.items[index].items[column]);
    }
    SKUA_PUSH(arena, &branches, otherwise);
    return branches.count > 1 ? skua_expr_nary(arena, SKUA_EXPR_CASE, branches) : otherwise;
}

skua_status skua_bind_merge(skua_write_binder *w, skua_bound_query *out) {
    skua_arena *arena = w->b->arena;
    merge self = {w};
    skua_plan *plan;
    SKUA_TRY(bind_sides(&self, &plan));
    SKUA_TRY(choose_clauses(&self, &plan));
    skua_exprs tests = {0}, row = {0};
    skua_expr_rows rows = {0};
    bool may_delete = false;
    SKUA_EACH(clause, w->ast->merge_clauses) {
        may_delete |= clause->action == SKUA_MERGE_DELETE;
        if (clause->action != SKUA_MERGE_UPDATE && clause->action != SKUA_MERGE_INSERT)
            continue;
        const skua_expr *test = skua_expr_compare(arena, SKUA_EQ, self.choice, number_of(&self, clause));
        skua_exprs values;
        SKUA_PUSH(arena, &w->scope->clause->guards, {&test, SKUA_IF_TRUE});
        SKUA_TRY(bind_new_row(&self, clause, &values));
        w->scope->clause->guards.count = 0;
        SKUA_PUSH(arena, &tests, test);
        SKUA_PUSH(arena, &rows, values);
    }
    uint32_t own_count = w->target->schema.count;
    for (uint32_t column = 0; column < own_count + (w->target->has_lineage ? 2 : 0); column++) {
        skua_type type = column < own_count ? w->target->schema.items[column].type : skua_type_of(SKUA_BIGINT);
        SKUA_PUSH(arena, &row,
                  rows.count > 0 ? choose_value(arena, tests, rows, column, may_delete)
                                 : skua_expr_null(arena, skua_held_type(type)));
    }
    SKUA_PUSH(arena, &row, self.address);
    SKUA_PUSH(arena, &row,
              may_delete ? skua_expr_junction(arena, SKUA_EXPR_OR, tests) : skua_expr_boolean(arena, true));
    *out = skua_project_written(w, plan, row);
    return SKUA_OK;
}
