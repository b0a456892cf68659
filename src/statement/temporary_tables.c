/* CREATE TEMPORARY TABLE. */
#include "base/text.h"
#include "statement/temporary_names.h"

enum { MOST_COLUMNS = 1600 };

/* A table that is not yet the connection's. All that it points at lies in `arena`. */
typedef struct draft {
    skua_arena arena;
    skua_temporary_definition definition;
    SKUA_LIST(uint32_t) max_lengths;
    skua_texts defaults;
} draft;

static void draft_release(draft *self) {
    skua_arena_release(&self->arena);
}

static skua_status add_column(skua_ctx *cx, draft *self, const skua_ast_definition *column) {
    skua_fields *schema = &self->definition.schema;
    skua_name name = column->name;
    int32_t namesake = skua_field_find(schema, name.text);
    if (namesake >= 0 && strcmp(schema->items[namesake].name, name.text) == 0)
        return skua_fail_at(cx, SKUA_DUPLICATE_COLUMN, name.span, "column \"%s\" specified more than once", name.text);
    if (skua_names_match(name.text, SKUA_ROW_POSITION))
        return skua_fail_at(cx, SKUA_DUPLICATE_COLUMN, name.span, "column name \"%s\" is a hidden column's", name.text);
    if (schema->count == MOST_COLUMNS)
        return skua_fail_at(cx, SKUA_LIMIT_EXCEEDED, name.span, "a table has at most %d columns", MOST_COLUMNS);
    SKUA_PUSH(&self->arena, schema,
              {.name = skua_arena_copy_text(&self->arena, name.text),
               .type = skua_type_copy(&self->arena, column->type.type),
               .id = -1,
               .required = column->not_null});
    SKUA_PUSH(&self->arena, &self->max_lengths, column->type.max_length);
    SKUA_PUSH(&self->arena, &self->defaults, skua_arena_copy_text(&self->arena, column->default_text));
    return SKUA_OK;
}

static skua_status add_key(skua_ctx *cx, skua_arena *scratch, draft *self, const skua_ast_key *ast) {
    skua_fields *schema = &self->definition.schema;
    skua_unique_key key = {.nulls_collide = ast->nulls_collide};
    const char *stem = self->definition.name;
    SKUA_EACH(name, ast->columns) {
        int32_t column = skua_field_find(schema, name->text);
        if (column < 0)
            return skua_fail_at(cx, SKUA_UNDEFINED_COLUMN, name->span, "column \"%s\" named in key does not exist",
                                name->text);
        SKUA_EACH(earlier, key.columns)
            if (*earlier == (uint32_t)column)
                return skua_fail_at(cx, SKUA_DUPLICATE_COLUMN, name->span, "column \"%s\" appears twice in the key",
                                    name->text);
        SKUA_PUSH(&self->arena, &key.columns, (uint32_t)column);
        schema->items[column].required |= ast->is_primary;
        if (!ast->is_primary)
            stem = skua_arena_format(scratch, "%s_%s", stem, schema->items[column].name);
    }
    key.name = ast->name ? skua_arena_copy_text(&self->arena, ast->name)
                         : skua_arena_format(&self->arena, "%s_%s", stem, ast->is_primary ? "pkey" : "key");
    SKUA_PUSH(&self->arena, &self->definition.keys, key);
    return skua_poll(cx);
}

static skua_status define_by_columns(skua_ctx *cx, skua_statement *statement, draft *self) {
    const skua_ast_statement *ast = statement->ast;
    skua_resolver resolver = skua_resolution_resolver(&statement->resolution);
    const skua_fields *schema = &self->definition.schema;
    SKUA_EACH(column, ast->definitions) {
        SKUA_TRY(add_column(cx, self, column));
        if (column->default_text &&
            skua_check_default(cx, statement->arena, &resolver, &schema->items[schema->count - 1],
                               column->default_text) != SKUA_OK)
            return skua_fail_located(cx, column->default_span);
    }
    bool has_primary = false;
    SKUA_EACH(key, ast->keys) {
        if (key->is_primary && has_primary)
            return skua_fail_at(cx, SKUA_INVALID_TABLE_DEFINITION, key->span,
                                "multiple primary keys for table \"%s\" are not allowed", self->definition.name);
        has_primary |= key->is_primary;
        SKUA_TRY(add_key(cx, statement->arena, self, key));
    }
    return SKUA_OK;
}

static skua_status define_by_query(skua_ctx *cx, const skua_ast_statement *ast, const skua_program *program,
                                   draft *self) {
    if (ast->columns.count > program->result.count)
        return skua_fail_at(cx, SKUA_SYNTAX_ERROR, ast->columns.items[program->result.count].span,
                            "the table has more column names than its query has columns");
    for (uint32_t position = 0; position < program->result.count; position++) {
        skua_ast_definition column = {.name = {program->result_names.items[position], ast->name.span},
                                      .type.type = program->columns.items[program->result.items[position]].type};
        if (position < ast->columns.count)
            column.name = ast->columns.items[position];
        SKUA_TRY(add_column(cx, self, &column));
    }
    return SKUA_OK;
}

skua_status skua_handle_create_temporary_table(skua_ctx *cx, skua_statement *statement) {
    const skua_ast_statement *ast = statement->ast;
    skua_temporary_relation *existing = NULL;
    SKUA_TRY(skua_find_namesake(cx, statement, "table", &existing));
    if (existing && ast->if_not_exists)
        return SKUA_OK;

    skua_budget *budget = &statement->environment->globals->budget;
    SKUA_SCOPED(draft) self = {.arena.budget = budget};
    self.definition.name = skua_arena_copy_text(&self.arena, ast->name.parts.items[0].text);
    skua_program *program = NULL;
    if (ast->query)
        SKUA_TRY(skua_statement_bind(cx, statement, &program));
    SKUA_TRY(program ? define_by_query(cx, ast, program, &self) : define_by_columns(cx, statement, &self));
    self.definition.max_lengths = self.max_lengths.items;

    skua_temporary_relation *created = SKUA_NEW(&self.arena, skua_temporary_relation);
    *created = (skua_temporary_relation){
        self.definition.name, skua_temporary_table_new(&self.arena, budget, &self.definition), self.defaults.items};
    SKUA_TRY(skua_poll(cx));
    if (program && !ast->without_data)
        SKUA_TRY(skua_statement_write(cx, statement, created->table, program));
    created->arena = self.arena;
    self.arena = (skua_arena){0};
    if (existing)
        skua_environment_drop_relation(statement->environment, existing);
    skua_environment_add_relation(statement->environment, created);
    return SKUA_OK;
}
