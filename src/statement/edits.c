/* DELETE, UPDATE and MERGE of a catalog's table, and the steps of an edit that other statements take too. */
#include "statement/writes.h"

skua_status skua_begin_edit(skua_ctx *cx, skua_statement *statement, skua_held_table *held, const char *branch,
                            skua_edit **out) {
    skua_iceberg_source source;
    skua_change *change;
    SKUA_TRY(skua_held_source(cx, held, &source));
    SKUA_TRY(skua_held_begin_change(cx, held, &change));
    if (branch)
        change->branch = skua_arena_copy_text(&change->arena, branch);
    return skua_edit_begin(cx, statement->arena, skua_held_name(held), &source, change, out);
}

skua_status skua_end_edit(skua_ctx *cx, skua_held_table *held, skua_edit *edit, skua_change_totals *totals) {
    SKUA_TRY(skua_edit_finish(cx, edit));
    return skua_held_end_change(cx, held, totals ? totals : &(skua_change_totals){0});
}

static void add_scanned_column(skua_program *program, const skua_table *table, uint32_t position, bool is_wanted) {
    skua_arena *arena = program->arena;
    skua_plan *scan = program->root->inputs.items[0];
    const skua_field *field = &table->schema.items[position];
    skua_type type = skua_held_type(field->type);
    skua_column_id column = skua_program_add_column(program, field->name, type);
    bool is_read = is_wanted && field->type.id != SKUA_UNKNOWN;
    if (is_read) {
        SKUA_PUSH(arena, &scan->scan.columns, {column, position});
        SKUA_PUSH(arena, &scan->output, column);
    }
    SKUA_PUSH(arena, &program->root->exprs,
              is_read ? skua_program_column(program, column) : skua_expr_null(arena, type));
    SKUA_PUSH(arena, &program->root->output, column);
    SKUA_PUSH(arena, &program->result, column);
    SKUA_PUSH(arena, &program->result_names, field->name);
}

/* It is no query of the user's, so no row policy may narrow it. */
const skua_program *skua_scan_of_rewrite(skua_arena *arena, skua_table *table, const skua_edit *edit,
                                         const bool *is_wanted, bool gives_address) {
    skua_program *program = SKUA_NEW(arena, skua_program);
    skua_plan *scan = skua_plan_new(arena, SKUA_PLAN_SCAN, NULL, NULL);
    *program = (skua_program){arena, skua_plan_new(arena, SKUA_PLAN_PROJECT, scan, NULL)};
    scan->scan.table = table;
    for (uint32_t position = 0; position < edit->columns.count + (edit->keeps_lineage ? 2 : 0); position++)
        add_scanned_column(program, table, position, !is_wanted || is_wanted[position]);
    if (gives_address)
        add_scanned_column(program, table, (uint32_t)skua_field_find(&table->schema, SKUA_ROW_POSITION), true);
    return program;
}

skua_status skua_write_rows(skua_ctx *cx, skua_statement *statement, const skua_program *program, skua_edit *edit,
                            double from, double to, uint64_t *row_count) {
    /* The writer holds all rows back if it sorts, and may hold those of many partitions. */
    double held_share = skua_data_writer_sorts(edit->data)         ? 0.5
                        : edit->destination.spec->fields.count > 0 ? 0.25
                                                                   : 0.05;
    double fed = to - (to - from) * held_share;
    skua_statement_stage(statement, from, fed);
    SKUA_TRY(skua_statement_feed(cx, statement, program, edit->data, row_count));
    return skua_edit_close_data(cx, edit, skua_statement_stage(statement, fed, to));
}

skua_status skua_rewrite_files(skua_ctx *cx, skua_statement *statement, skua_table *table, skua_edit *edit, double from,
                               double to) {
    const skua_program *program = skua_scan_of_rewrite(statement->arena, table, edit, NULL, false);
    uint64_t row_count;
    return skua_write_rows(cx, statement, program, edit, from, to, &row_count);
}

/* Whether every row that the scan gives reaches the writer. */
static bool is_only_scan(const skua_plan *node) {
    while (node->kind == SKUA_PLAN_PROJECT)
        node = node->inputs.items[0];
    return node->kind == SKUA_PLAN_SCAN;
}

static bool adds_rows(const skua_ast_statement *ast) {
    SKUA_EACH(clause, ast->merge_clauses)
        if (clause->action == SKUA_MERGE_UPDATE || clause->action == SKUA_MERGE_INSERT)
            return true;
    return ast->kind == SKUA_AST_UPDATE;
}

skua_status skua_change_rows(skua_ctx *cx, skua_statement *statement, const skua_ast_statement *ast, skua_table *table,
                             skua_edit *edit) {
    skua_write_target target = {edit->columns, .has_lineage = edit->keeps_lineage};
    skua_data_options options = {edit->keeps_lineage};
    skua_program *program;
    uint64_t row_count;
    SKUA_TRY(skua_bind_written_rows(cx, statement, ast, &target, &program));
    SKUA_TRY(skua_statement_optimize(cx, statement, &(skua_optimizer_options){0}, &program));
    if (ast->kind == SKUA_AST_DELETE && is_only_scan(program->root) && cx->query->settings.file_pruning_enabled)
        edit->tracker->mode = SKUA_TRACK_COVERED_FILES;
    if (adds_rows(ast))
        SKUA_TRY(skua_edit_open_data(cx, edit, &options));
    double share = edit->merges_on_read ? 0.7 : 0.3;
    skua_statement_stage(statement, 0, share);
    SKUA_TRY(skua_statement_feed(cx, statement, program, skua_edit_row_changer(edit), &row_count));
    skua_tracked_files clustered = {0};
    bool rewrites = skua_edit_settle_files(edit, &clustered);
    double written = clustered.count == 0 ? 0.95 : rewrites ? 0.6 : share;
    if (rewrites && !edit->data)
        SKUA_TRY(skua_edit_open_data(cx, edit, &options));
    SKUA_TRY(rewrites ? skua_rewrite_files(cx, statement, table, edit, share, written)
                      : skua_edit_close_data(cx, edit, skua_statement_stage(statement, share, written)));
    return skua_mend_files(cx, statement, table, edit, clustered, written, 0.95);
}

skua_status skua_modify_rows(skua_ctx *cx, skua_statement *statement) {
    const skua_ast_statement *ast = statement->ast;
    skua_edit_kind kind = ast->kind == SKUA_AST_DELETE   ? SKUA_EDIT_DELETE
                          : ast->kind == SKUA_AST_UPDATE ? SKUA_EDIT_UPDATE
                                                         : SKUA_EDIT_MERGE;
    skua_changed_table changed;
    skua_edit *edit;
    SKUA_TRY(skua_statement_hold(cx, statement, &ast->name, &changed));
    SKUA_TRY(skua_begin_edit(cx, statement, changed.held, ast->branch, &edit));
    SKUA_TRY(skua_resolve_changed(cx, statement, &ast->name, ast->branch, &changed.table));
    SKUA_TRY(skua_edit_follow(cx, edit, changed.table, kind));
    SKUA_TRY(skua_change_rows(cx, statement, ast, changed.table, edit));
    statement->result.changed_rows = edit->changed_rows;
    return skua_end_edit(cx, changed.held, edit, NULL);
}
