/* INSERT into a catalog's table. An overwrite removes the old rows in the same snapshot. */
#include "base/text.h"
#include "statement/writes.h"

static skua_status append_rows(skua_ctx *cx, skua_statement *statement, const skua_ast_statement *ast,
                               skua_edit *edit) {
    skua_program *program;
    SKUA_TRY(skua_bind_written_rows(cx, statement, ast, &(skua_write_target){edit->columns}, &program));
    SKUA_TRY(skua_statement_optimize(cx, statement, &(skua_optimizer_options){0}, &program));
    SKUA_TRY(skua_edit_open_data(cx, edit, &(skua_data_options){0}));
    return skua_write_rows(cx, statement, program, edit, 0, 0.95, &statement->result.changed_rows);
}

skua_status skua_statement_fill(skua_ctx *cx, skua_statement *statement, skua_held_table *table,
                                const skua_ast_query *query) {
    skua_ast_statement insert = {SKUA_AST_INSERT, .query = query, .name = statement->ast->name};
    skua_edit *edit;
    SKUA_TRY(skua_begin_edit(cx, statement, table, NULL, &edit));
    SKUA_TRY(append_rows(cx, statement, &insert, edit));
    return skua_end_edit(cx, table, edit, NULL);
}

static bool partitions_by(const skua_edit *edit, const char *name) {
    SKUA_EACH(field, edit->destination.spec->fields)
        if (field->column >= 0 &&
            skua_names_match(edit->branch.metadata.schema.columns.items[field->column].name, name))
            return true;
    return false;
}

/* A column without a value asks for the partitions that get rows. Each named one must then tell partitions apart. */
static skua_status check_dynamic(skua_ctx *cx, const skua_ast_statement *ast, const skua_edit *edit, bool *is_dynamic) {
    *is_dynamic = false;
    SKUA_EACH(item, ast->partition)
        *is_dynamic |= !item->value;
    SKUA_EACH(item, ast->partition)
        if (*is_dynamic && !partitions_by(edit, item->path.items[0].text))
            return skua_fail_at(cx, SKUA_INVALID_COLUMN_REFERENCE, item->path.items[0].span,
                                "table \"%s\" is not partitioned by \"%s\"", edit->destination.name,
                                item->path.items[0].text);
    if (*is_dynamic && ast->where)
        return skua_fail_at(cx, SKUA_SYNTAX_ERROR, ast->where->span,
                            "WHERE needs a value for each column of PARTITION");
    return SKUA_OK;
}

skua_status skua_insert_rows(skua_ctx *cx, skua_statement *statement) {
    const skua_ast_statement *ast = statement->ast;
    skua_changed_table changed;
    skua_edit *edit;
    bool is_dynamic;
    SKUA_TRY(skua_statement_hold(cx, statement, &ast->name, &changed));
    SKUA_TRY(skua_begin_edit(cx, statement, changed.held, ast->branch, &edit));
    SKUA_TRY(check_dynamic(cx, ast, edit, &is_dynamic));
    if (ast->overwrites) { /* its query may read the table, and must then not lose what others add meanwhile */
        SKUA_TRY(skua_resolve_changed(cx, statement, &ast->name, ast->branch, &changed.table));
        SKUA_TRY(skua_edit_follow(cx, edit, changed.table, SKUA_EDIT_DELETE));
    }
    SKUA_TRY(append_rows(cx, statement, ast, edit));
    if (ast->overwrites && is_dynamic) {
        edit->change->replaces_partitions = true;
    } else if (ast->overwrites && !ast->where && ast->partition.count == 0) {
        edit->change->removes_all = true;
    } else if (ast->overwrites) {
        skua_ast_statement removal = *ast;
        removal.kind = SKUA_AST_DELETE;
        SKUA_TRY(skua_change_rows(cx, statement, &removal, changed.table, edit));
    }
    return skua_end_edit(cx, changed.held, edit, NULL);
}
