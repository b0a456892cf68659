/* ANALYZE. Each table is counted by a query of its own, and all the counts are stored together at the end. */
#include "state/stored_statistics.h"
#include "statement/handlers.h"

typedef struct analysis {
    skua_statement *statement;
    skua_stored_statistics counted;
} analysis;

static skua_status choose_columns(skua_ctx *cx, skua_arena *arena, const skua_table *table, skua_names names,
                                  skua_positions *out) {
    skua_fields own = table->schema;
    own.count -= table->hidden_column_count;
    for (uint32_t field = 0; names.count == 0 && field < own.count; field++) {
        const skua_field *column = &own.items[field];
        if (!column->unsupported && column->type.id != SKUA_UNKNOWN && !skua_type_is_nested(column->type))
            SKUA_PUSH(arena, out, field);
    }
    SKUA_EACH(name, names) {
        int32_t field = skua_field_find(&own, name->text);
        if (field < 0)
            return skua_fail_at(cx, SKUA_UNDEFINED_COLUMN, name->span,
                                "column \"%s\" of relation \"%s\" does not exist", name->text, table->name.name);
        SKUA_PUSH(arena, out, (uint32_t)field);
    }
    return SKUA_OK;
}

/* Without a `column`, the argument is a star. */
static void add_call(skua_arena *arena, skua_ast_select *select, const char *function, const char *column) {
    skua_ast_expr *call = SKUA_NEW(arena, skua_ast_expr);
    *call = (skua_ast_expr){.kind = SKUA_AST_CALL, .call = {function, function, .star = !column}};
    if (column) {
        skua_ast_expr *argument = SKUA_NEW(arena, skua_ast_expr);
        argument->kind = SKUA_AST_COLUMN;
        SKUA_PUSH(arena, &argument->path, {column});
        SKUA_PUSH(arena, &call->args, argument);
    }
    SKUA_PUSH(arena, &select->items, {call});
}

static const skua_ast_statement *counting_query(skua_arena *arena, const skua_qualified_name *name,
                                                const skua_table *table, skua_positions fields) {
    skua_ast_query *query = SKUA_NEW(arena, skua_ast_query);
    skua_ast_source source = {.kind = SKUA_AST_TABLE, .span = name->span, .name = *name};
    query->select.from = skua_arena_copy(arena, &source, sizeof source);
    add_call(arena, &query->select, "count", NULL);
    SKUA_EACH(field, fields) {
        add_call(arena, &query->select, "count", table->schema.items[*field].name);
        add_call(arena, &query->select, "approx_count_distinct", table->schema.items[*field].name);
    }
    return skua_arena_copy(arena, &(skua_ast_statement){SKUA_AST_QUERY, .query = query}, sizeof(skua_ast_statement));
}

static double count_at(const skua_batch *row, uint32_t position) {
    return (double)*(const int64_t *)row->columns[position].values;
}

static skua_status count_columns(skua_ctx *cx, analysis *self, const skua_qualified_name *name, skua_names columns) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_statement *counting = skua_statement_new(&arena, self->statement->environment);
    skua_relation relation;
    skua_positions fields = {0};
    SKUA_TRY(skua_resolve_written(cx, &counting->resolution, name, &relation));
    const skua_table *table = relation.table;
    if (!table)
        return skua_fail_at(cx, SKUA_WRONG_OBJECT_TYPE, name->span, "\"%s\" is a view, not a table",
                            relation.view->name);
    SKUA_TRY(choose_columns(cx, &arena, table, columns, &fields));
    if (strcmp(table->name.catalog, SKUA_TEMPORARY_CATALOG) == 0) /* it keeps its own counts */
        return SKUA_OK;
    if (!table->identity)
        return skua_fail_at(cx, SKUA_NOT_SUPPORTED, name->span, "ANALYZE of a metadata table is not supported");

    const skua_batch *row = NULL;
    counting->ast = counting_query(&arena, name, table, fields);
    SKUA_TRY(skua_handle_query(cx, counting));
    SKUA_TRY(skua_statement_next(cx, counting, &row));
    skua_arena *lasting = self->statement->arena;
    const char *table_id = skua_arena_copy_text(lasting, table->identity);
    for (uint32_t index = 0; index < fields.count; index++) {
        double values = count_at(row, 2 * index + 1);
        SKUA_PUSH(lasting, &self->counted,
                  {table_id,
                   table->schema.items[fields.items[index]].id,
                   {count_at(row, 0), count_at(row, 0) - values, SKUA_MIN(count_at(row, 2 * index + 2), values)}});
    }
    return SKUA_OK;
}

static skua_status analyze(skua_ctx *cx, analysis *self, const skua_qualified_name *name, skua_names columns) {
    SKUA_TRY(count_columns(cx, self, name, columns));
    skua_query_resume(cx->query);
    return SKUA_OK;
}

skua_status skua_statement_list_tables(skua_ctx *cx, skua_statement *statement, skua_qualified_names *out) {
    skua_arena *arena = statement->arena;
    skua_namespace here = skua_environment_namespace(statement->environment);
    skua_catalog *catalog = NULL;
    const char *schema = NULL;
    skua_catalog_names tables = {0};
    SKUA_TRY(skua_resolve_catalog(cx, &statement->resolution, here.catalog, &catalog));
    SKUA_TRY(skua_catalog_find_namespace(cx, arena, catalog, here.schema, &schema));
    SKUA_TRY(skua_catalog_list_tables(cx, arena, catalog, schema, &tables));
    SKUA_EACH(table, tables) {
        skua_name parts[] = {{catalog->name}, {schema}, {*table}};
        SKUA_PUSH(arena, out, {{skua_arena_copy(arena, parts, sizeof parts), SKUA_COUNT_OF(parts)}});
    }
    return SKUA_OK;
}

static skua_status analyze_namespace(skua_ctx *cx, analysis *self) {
    skua_qualified_names names = {0};
    SKUA_TRY(skua_statement_list_tables(cx, self->statement, &names));
    SKUA_EACH(name, names) {
        if (analyze(cx, self, name, (skua_names){0}) != SKUA_OK) {
            skua_error_prefix(cx, "table \"%s\"", name->parts.items[name->parts.count - 1].text);
            return SKUA_FAILED;
        }
    }
    return SKUA_OK;
}

skua_status skua_handle_analyze(skua_ctx *cx, skua_statement *statement) {
    analysis self = {statement};
    if (statement->ast->analyzed.count == 0)
        SKUA_TRY(analyze_namespace(cx, &self));
    SKUA_EACH(table, statement->ast->analyzed)
        SKUA_TRY(analyze(cx, &self, &table->name, table->columns));
    if (self.counted.count == 0)
        return SKUA_OK;
    return skua_stored_statistics_write(cx, statement->environment->globals->attachments.warehouse, self.counted);
}
