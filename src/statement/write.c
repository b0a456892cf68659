/* Finds the table of an INSERT, UPDATE, DELETE, MERGE or TRUNCATE, and hands the statement to that kind of table. */
#include "statement/open_ahead.h"
#include "statement/writes.h"
#include "table/iceberg/hidden_columns.h"

static skua_temporary_relation *find_temporary(const skua_statement *statement, const skua_qualified_name *name) {
    skua_temporary_relation *relation =
        name->parts.count == 1 ? skua_environment_find_relation(statement->environment, name->parts.items[0].text)
                               : NULL;
    return relation && relation->table ? relation : NULL;
}

skua_status skua_resolve_changed(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                                 const char *branch, skua_table **out) {
    skua_resolver resolver = skua_resolution_resolver(&statement->resolution);
    skua_relation_name written = skua_relation_name_of(statement->arena, name->parts, NULL);
    skua_table_argument point = {SKUA_AS_OF_VERSION, skua_value_text(branch, branch ? strlen(branch) : 0)};
    skua_relation relation;
    written.point = branch ? &point : NULL;
    if (resolver.find_relation(cx, resolver.context, &written, &relation) != SKUA_OK)
        return skua_fail_located(cx, name->span);
    *out = relation.table;
    if (relation.view)
        return skua_fail_at(cx, SKUA_WRONG_OBJECT_TYPE, name->span, "\"%s\" is a view, not a table",
                            relation.view->name);
    return SKUA_OK;
}

skua_status skua_bind_written_rows(skua_ctx *cx, skua_statement *statement, const skua_ast_statement *ast,
                                   const skua_write_target *target, skua_program **out) {
    if (ast->kind == SKUA_AST_INSERT && ast->query && !ast->with)
        SKUA_TRY(skua_open_ahead(cx, &statement->resolution, ast->query, statement->parameters));
    skua_resolver resolver = skua_resolution_resolver(&statement->resolution);
    return skua_bind_write(cx, statement->arena, &resolver, ast, target, statement->parameters, out);
}

skua_status skua_statement_bind_write(skua_ctx *cx, skua_statement *statement, skua_program **out) {
    const skua_ast_statement *ast = statement->ast;
    const skua_temporary_relation *temporary = find_temporary(statement, &ast->name);
    skua_table *table;
    SKUA_TRY(skua_resolve_changed(cx, statement, &ast->name, ast->branch, &table));
    skua_write_target target = {table->schema, temporary ? temporary->defaults : NULL,
                                .may_lose_fields = temporary != NULL};
    target.schema.count -= table->hidden_column_count;
    if (table->hidden_column_count == 0)
        return skua_fail_at(cx, SKUA_WRONG_OBJECT_TYPE, ast->name.span,
                            "\"%s\" is a metadata table, and cannot be changed", table->name.name);
    target.has_lineage =
        ast->kind != SKUA_AST_INSERT && table->schema.items[target.schema.count].id == SKUA_ROW_ID_FIELD;
    return skua_bind_written_rows(cx, statement, ast, &target, out);
}

skua_status skua_handle_write(skua_ctx *cx, skua_statement *statement) {
    const skua_temporary_relation *temporary = find_temporary(statement, &statement->ast->name);
    if (temporary)
        return skua_write_temporary(cx, statement, temporary->table);
    return skua_statement_change(cx, statement,
                                 statement->ast->kind == SKUA_AST_INSERT ? skua_insert_rows : skua_modify_rows, NULL);
}

static skua_status empty_catalog_tables(skua_ctx *cx, skua_statement *statement) {
    SKUA_EACH(name, statement->ast->names) {
        skua_changed_table changed;
        skua_edit *edit;
        if (find_temporary(statement, name))
            continue;
        SKUA_TRY(skua_statement_hold(cx, statement, name, &changed));
        SKUA_TRY(skua_begin_edit(cx, statement, changed.held, NULL, &edit));
        edit->change->removes_all = true;
        SKUA_TRY(skua_end_edit(cx, changed.held, edit, NULL));
    }
    return SKUA_OK;
}

skua_status skua_handle_truncate(skua_ctx *cx, skua_statement *statement) {
    bool are_all_temporary = true;
    SKUA_EACH(name, statement->ast->names) {
        const skua_temporary_relation *temporary = find_temporary(statement, name);
        are_all_temporary &= temporary != NULL;
        if (temporary)
            SKUA_TRY(skua_block_save_rows(cx, statement->environment, temporary->table));
    }
    if (!are_all_temporary)
        SKUA_TRY(skua_statement_change(cx, statement, empty_catalog_tables, NULL));
    SKUA_EACH(name, statement->ast->names) {
        const skua_temporary_relation *temporary = find_temporary(statement, name);
        if (temporary) {
            skua_temporary_table_replace(temporary->table);
            skua_temporary_table_commit(temporary->table);
        }
    }
    return SKUA_OK;
}
