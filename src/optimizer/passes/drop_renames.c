/* Project(b := a) => Project(a), with a in place of b everywhere above. Most projections then only pass columns on,
 * and pruning removes them. */
#include "optimizer/nodes.h"
#include "plan/copy.h"

typedef struct renamer {
    skua_rewriter *rw;
    skua_column_id *originals; /* by id */
} renamer;

static void rename_column(void *context, skua_column_id *column) {
    const renamer *state = context;
    *column = state->originals[*column];
}

static const skua_expr *original_of(void *context, const skua_expr *expr) {
    const renamer *state = context;
    if (expr->kind == SKUA_EXPR_COLUMN && state->originals[expr->column] != expr->column)
        return skua_column_expr(state->rw, state->originals[expr->column]);
    return expr->uses_columns ? NULL : expr;
}

static void rename_expr(void *context, const skua_expr **expr) {
    const renamer *state = context;
    *expr = skua_expr_replace(state->rw->arena, *expr, original_of, context);
}

static void drop_own_renames(renamer *state, skua_plan *project) {
    skua_arena *arena = state->rw->arena;
    skua_definitions kept = {0};
    skua_column_set given = {0};
    for (uint32_t index = 0; index < project->output.count; index++) {
        const skua_expr *expr = project->exprs.items[index];
        skua_column_id column = expr->kind == SKUA_EXPR_COLUMN ? expr->column : project->output.items[index];
        state->originals[project->output.items[index]] = column;
        if (!skua_column_set_has(given, column))
            skua_define(arena, &kept, column, expr);
        skua_column_set_add(arena, &given, column);
    }
    project->output = kept.columns;
    project->exprs = kept.exprs;
}

static void rename_tree(renamer *state, skua_plan *node) {
    SKUA_EACH(input, node->inputs)
        rename_tree(state, *input);
    skua_plan_visit_exprs(node, rename_expr, state);
    if (node->kind == SKUA_PLAN_PROJECT) {
        drop_own_renames(state, node);
        return;
    }
    if (node->kind == SKUA_PLAN_SHARED_SCAN)
        SKUA_EACH(source, node->shared_scan.sources)
            rename_column(state, source);
    skua_plan_give_all(state->rw->arena, node);
    skua_plan_visit_columns(node, rename_column, state);
}

static skua_status drop_renames(skua_rewriter *rw) {
    skua_program *program = rw->program;
    renamer state = {rw, SKUA_TAKE_ARRAY(rw->arena, skua_column_id, program->columns.count + 1)};
    for (skua_column_id column = 0; column < program->columns.count; column++)
        state.originals[column] = column;
    skua_shared_plans plans = skua_program_shared_plans(rw->arena, program);
    SKUA_EACH(shared, plans)
        rename_tree(&state, (*shared)->plan);
    rename_tree(&state, program->root);
    SKUA_EACH(column, program->result)
        rename_column(&state, column);
    return SKUA_OK;
}

const skua_pass skua_pass_drop_renames = {.name = "drop_renames", .whole_program = drop_renames};
