/* CREATE TABLE and REPLACE TABLE in a catalog. */
#include "statement/define/actions.h"
#include "statement/temporary_names.h"

static skua_status add_query_columns(skua_ctx *cx, skua_statement *statement, const skua_program *program,
                                     skua_draft_field *columns) {
    skua_names names = statement->ast->columns;
    if (names.count > program->result.count)
        return skua_fail_at(cx, SKUA_SYNTAX_ERROR, names.items[program->result.count].span,
                            "the table has more column names than its query has columns");
    for (uint32_t position = 0; position < program->result.count; position++) {
        const char *name = position < names.count ? names.items[position].text : program->result_names.items[position];
        skua_type type = program->columns.items[program->result.items[position]].type;
        skua_draft_field_adopt(statement->arena, columns, skua_draft_field_new(statement->arena, name, type));
    }
    return SKUA_OK;
}

static skua_status add_temporary_columns(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                                         skua_draft_field *columns) {
    skua_relation relation;
    SKUA_TRY(skua_resolve_written(cx, &statement->resolution, name, &relation));
    const skua_table *table = relation.table;
    for (uint32_t index = 0; index < table->schema.count - table->hidden_column_count; index++) {
        const skua_field *column = &table->schema.items[index];
        skua_draft_field *field = skua_draft_field_new(statement->arena, column->name, column->type);
        field->required = column->required;
        skua_draft_field_adopt(statement->arena, columns, field);
    }
    return SKUA_OK;
}

/* `*model` is NULL for a temporary table. */
static skua_status add_columns_like(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                                    skua_draft_field *columns, skua_draft **model) {
    const skua_temporary_relation *temporary = skua_find_bare_relation(statement, name);
    *model = NULL;
    if (temporary && temporary->table)
        return add_temporary_columns(cx, statement, name, columns);
    skua_place place;
    SKUA_TRY(skua_find_table_place(cx, statement, name, false, &place));
    SKUA_TRY(skua_place_draft(cx, statement, &place, NULL, model));
    SKUA_EACH(column, (*model)->columns->children)
        skua_draft_field_adopt(statement->arena, columns, skua_draft_field_copy(statement->arena, *column));
    return SKUA_OK;
}

static skua_status add_listed_columns(skua_ctx *cx, skua_statement *statement, skua_draft_field *columns) {
    SKUA_EACH(column, statement->ast->define->columns) {
        skua_draft *unused;
        skua_draft_field *field = NULL;
        SKUA_TRY(column->is_like ? add_columns_like(cx, statement, &column->name, columns, &unused)
                                 : skua_field_of_column(cx, statement, column, &field));
        if (field)
            skua_draft_field_adopt(statement->arena, columns, field);
    }
    return SKUA_OK;
}

/* Binding the query here also makes it read a table that is being replaced as it was. */
static skua_status define(skua_ctx *cx, skua_statement *statement, skua_draft *draft) {
    const skua_ast_statement *ast = statement->ast;
    skua_draft_field *columns = skua_draft_field_new(statement->arena, NULL, skua_type_of(SKUA_STRUCT));
    skua_draft *model = NULL;
    skua_program *program = NULL;
    if (ast->define->other.parts.count > 0)
        SKUA_TRY(add_columns_like(cx, statement, &ast->define->other, columns, &model));
    SKUA_TRY(add_listed_columns(cx, statement, columns));
    if (ast->query)
        SKUA_TRY(skua_statement_bind(cx, statement, &program));
    if (program && columns->children.count == 0)
        SKUA_TRY(add_query_columns(cx, statement, program, columns));
    if (program && columns->children.count != program->result.count)
        return skua_fail_at(cx, SKUA_SYNTAX_ERROR, ast->query->span, "the table has %u columns, and its query has %u",
                            columns->children.count, program->result.count);
    SKUA_TRY(skua_draft_define(cx, draft, columns));
    if (model)
        SKUA_TRY(skua_draft_imitate(cx, draft, model));
    return skua_apply_actions(cx, statement, draft);
}

static skua_status hold_new(skua_ctx *cx, skua_statement *statement, const skua_place *place, skua_held_table **out) {
    SKUA_SCOPED(skua_buffer) request = skua_buffer_for(cx);
    skua_draft *draft = skua_draft_new(statement->arena);
    SKUA_TRY(define(cx, statement, draft));
    SKUA_TRY(skua_draft_write_request(cx, draft, place->name, &request));
    if (skua_hold_new_table(cx, place->catalog, place->schema, place->name, skua_buffer_bytes(&request), out) ==
        SKUA_OK)
        return skua_check_held(cx, *out, draft);
    if (cx->error.code == SKUA_DUPLICATE_TABLE && (statement->ast->if_not_exists || statement->ast->or_replace))
        cx->error.code = SKUA_CONFLICT; /* another writer was faster, and the next try finds its table */
    return SKUA_FAILED;
}

static skua_status hold_replaced(skua_ctx *cx, skua_statement *statement, const skua_place *place,
                                 skua_held_table **out) {
    skua_draft *draft;
    SKUA_TRY(skua_place_draft(cx, statement, place, out, &draft));
    SKUA_TRY(define(cx, statement, draft));
    return skua_hold_draft(cx, *out, draft);
}

static skua_status create_table(skua_ctx *cx, skua_statement *statement) {
    const skua_ast_statement *ast = statement->ast;
    skua_place place;
    SKUA_TRY(ast->define->must_exist ? skua_find_table_place(cx, statement, &ast->name, false, &place)
                                     : skua_find_place(cx, statement, &ast->name, &place));
    bool replaces = place.exists && ast->or_replace;
    if (!replaces && skua_check_place_is_free(cx, statement, &place, ast->name.span) != SKUA_OK)
        return ast->if_not_exists && cx->error.code == SKUA_DUPLICATE_TABLE ? SKUA_OK : SKUA_FAILED;
    skua_held_table *table;
    SKUA_TRY(replaces ? hold_replaced(cx, statement, &place, &table) : hold_new(cx, statement, &place, &table));
    return ast->query && !ast->without_data ? skua_statement_fill(cx, statement, table, ast->query) : SKUA_OK;
}

skua_status skua_handle_create_table(skua_ctx *cx, skua_statement *statement) {
    if (statement->ast->temporary)
        return skua_handle_create_temporary_table(cx, statement);
    return skua_change_definition(cx, statement, create_table);
}
