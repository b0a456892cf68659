/* The rows that INSERT, UPDATE and DELETE write. Nothing here knows what kind of table takes them. */
#include "sql/bind/write.h"

#include "base/text.h"
#include "expr/cast.h"
#include "expr/nested_types.h"
#include "vector/value_text.h"

typedef skua_write_binder writer;

bool skua_can_assign(skua_type from, skua_type to) {
    if (from.id == SKUA_UNKNOWN || to.id == SKUA_VARCHAR)
        return true;
    return from.id != SKUA_VARCHAR && (from.id == SKUA_BOOLEAN) == (to.id == SKUA_BOOLEAN) &&
           skua_cast_kind_of(from, to) != SKUA_CAST_MISSING;
}

static skua_status assign(skua_binder *b, const skua_field *field, const skua_expr **value) {
    if (field->type.id == SKUA_UNKNOWN) {
        if ((*value)->kind != SKUA_EXPR_CONSTANT || !(*value)->value->is_null)
            return skua_fail(b->cx, SKUA_TYPE_MISMATCH, "column \"%s\" has no type yet, and takes only NULL",
                             field->name);
        return skua_settle_type(b, value);
    }
    if (skua_can_assign((*value)->type, field->type))
        return skua_typed_cast(b->cx, b->arena, *value, field->type, value);
    skua_error_set(b->cx, SKUA_TYPE_MISMATCH, (skua_span){0},
                   "column \"%s\" is of type %s but expression is of type %s", field->name,
                   skua_type_in_message(b->arena, field->type), skua_type_in_message(b->arena, (*value)->type));
    if (skua_cast_kind_of((*value)->type, field->type) != SKUA_CAST_MISSING)
        skua_error_hint(b->cx, "Convert it with CAST.");
    return SKUA_FAILED;
}

skua_status skua_assign(writer *w, const skua_field *field, const skua_expr **value) {
    skua_type type = (*value)->type;
    SKUA_TRY(assign(w->b, field, value));
    const char *lost = w->target->may_lose_fields ? NULL : skua_field_lost_in_cast(type, field->type);
    if (!lost)
        return SKUA_OK;
    skua_error_set(w->b->cx, SKUA_TYPE_MISMATCH, (skua_span){0}, "column \"%s\" has no field \"%s\"", field->name,
                   lost);
    skua_error_hint(w->b->cx, "Add the field with ALTER TABLE, or leave it out with CAST.");
    return SKUA_FAILED;
}

/* Defaults */

static skua_scope *new_scope(skua_binder *b, skua_clause clause) {
    skua_scope *scope = SKUA_NEW(b->arena, skua_scope);
    scope->clause = skua_arena_copy(b->arena, &clause, sizeof clause);
    return scope;
}

static skua_status bind_default_text(skua_binder *b, const skua_field *field, const char *text, const skua_expr **out) {
    const skua_ast_expr *ast;
    SKUA_TRY(skua_parse_expression(b->cx, b->arena, text, &ast));
    if (skua_bind_expr(b, new_scope(b, (skua_clause){.name = "DEFAULT", .constant = true}), ast, out) == SKUA_OK)
        return assign(b, field, out);
    if (b->cx->error.code == SKUA_UNDEFINED_COLUMN && !b->error_names_its_text)
        return skua_fail(b->cx, SKUA_NOT_SUPPORTED, "a column in DEFAULT is not supported");
    return SKUA_FAILED;
}

static skua_status bind_default(skua_binder *b, const skua_field *field, const char *text, const skua_expr **out) {
    *out = field->write_default ? skua_expr_constant(b->arena, *field->write_default)
                                : skua_expr_null(b->arena, skua_held_type(field->type));
    if (!text)
        return SKUA_OK;
    SKUA_TRY(skua_enter_stored_text(b));
    return skua_leave_stored_text(b, bind_default_text(b, field, text, out), "default of column", field->name);
}

skua_status skua_check_default(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver, const skua_field *field,
                               const char *text) {
    skua_binder b = skua_binder_start(cx, arena, resolver, (skua_values){0});
    const skua_expr *value;
    return bind_default(&b, field, text, &value);
}

/* One volatile node would be one value, however many rows use it. */
static skua_status default_of(writer *w, uint32_t column, const skua_expr **out) {
    const skua_expr **known = &w->defaults[column];
    if (!*known || (*known)->volatility == SKUA_VOLATILE)
        SKUA_TRY(bind_default(w->b, &w->target->schema.items[column],
                              w->target->defaults ? w->target->defaults[column] : NULL, known));
    *out = *known;
    return SKUA_OK;
}

static bool is_default(const skua_ast_expr *ast) {
    if (ast->kind != SKUA_AST_COLUMN || ast->path.count != 1)
        return false;
    const skua_name *word = &ast->path.items[0];
    return word->span.length == strlen("DEFAULT") && skua_names_match(word->text, "DEFAULT"); /* so not quoted */
}

/* Rows */

skua_status skua_find_written_column(writer *w, skua_name name, uint32_t *out) {
    skua_binder *b = w->b;
    int32_t column = skua_field_find(&w->target->schema, name.text);
    *out = (uint32_t)column;
    if (column < 0) {
        skua_names table = w->ast->name.parts;
        skua_error_set(b->cx, SKUA_UNDEFINED_COLUMN, name.span, "column \"%s\" of relation \"%s\" does not exist",
                       name.text, table.items[table.count - 1].text);
        skua_nearest nearest = {.wanted = name.text};
        SKUA_EACH(field, w->target->schema)
            skua_nearest_offer(&nearest, field->name);
        skua_nearest_hint(b->cx, &nearest);
        return SKUA_FAILED;
    }
    return SKUA_OK;
}

static skua_status name_column(writer *w, skua_name name) {
    uint32_t column;
    SKUA_TRY(skua_find_written_column(w, name, &column));
    SKUA_EACH(earlier, w->named)
        if (*earlier == column)
            return skua_fail_at(w->b->cx, SKUA_DUPLICATE_COLUMN, name.span, "column \"%s\" specified more than once",
                                name.text);
    SKUA_PUSH(w->b->arena, &w->named, column);
    return SKUA_OK;
}

static skua_exprs new_row(const writer *w) {
    uint32_t count = w->target->schema.count;
    return (skua_exprs){SKUA_NEW_ARRAY(w->b->arena, const skua_expr *, count), count, count};
}

skua_status skua_bind_field_cell(writer *w, const skua_field *field, const skua_ast_expr *ast, const skua_expr **out) {
    if (is_default(ast))
        return bind_default(w->b, field, NULL, out);
    SKUA_TRY(skua_bind_expr(w->b, w->scope, ast, out));
    SKUA_TRY_AT(w->b, ast->span, skua_assign(w, field, out));
    return SKUA_OK;
}

skua_status skua_bind_cell(writer *w, uint32_t column, const skua_ast_expr *ast, const skua_expr **out) {
    return is_default(ast) ? default_of(w, column, out)
                           : skua_bind_field_cell(w, &w->target->schema.items[column], ast, out);
}

static skua_status fill_with_defaults(writer *w, skua_exprs row) {
    for (uint32_t column = 0; column < row.count; column++)
        if (!row.items[column])
            SKUA_TRY(default_of(w, column, &row.items[column]));
    return skua_poll(w->b->cx);
}

static const char *written_name(const writer *w, uint32_t position) {
    static const char *const others[] = {"_row_id", "_last_updated_sequence_number", SKUA_ROW_POSITION, "$adds"};
    const skua_fields *schema = &w->target->schema;
    if (w->ast->kind == SKUA_AST_DELETE)
        return SKUA_ROW_POSITION;
    return position < schema->count ? schema->items[position].name
                                    : others[position - schema->count + (w->target->has_lineage ? 0 : 2)];
}

/* Gives `node` a new column for each value of `row`. */
static skua_bound_query define_columns(writer *w, skua_plan *node, skua_exprs row) {
    skua_bound_query rows = {node};
    for (uint32_t position = 0; position < row.count; position++) {
        const char *name = written_name(w, position);
        const skua_expr *column = skua_add_column(w->b, NULL, name, row.items[position]->type);
        SKUA_PUSH(w->b->arena, &node->output, column->column);
        SKUA_PUSH(w->b->arena, &rows.columns, skua_new_bound_column(w->b, name, column));
    }
    return rows;
}

skua_bound_query skua_project_written(writer *w, skua_plan *input, skua_exprs row) {
    skua_plan *node =
        skua_add_node(w->b, SKUA_PLAN_PROJECT, skua_apply_steps(w->b, input, w->scope->clause->steps), NULL);
    node->exprs = row;
    return define_columns(w, node, row);
}

/* INSERT */

/* The item of PARTITION that gives the column its value, or NULL. */
static const skua_ast_assignment *find_fixed(const writer *w, uint32_t column) {
    SKUA_EACH(item, w->ast->partition)
        if (item->value && skua_field_find(&w->target->schema, item->path.items[0].text) == (int32_t)column)
            return item;
    return NULL;
}

/* Those that PARTITION gives come last, after any that the statement's rows have. */
static skua_status name_fixed_columns(writer *w) {
    SKUA_EACH(item, w->ast->partition)
        if (item->value)
            SKUA_TRY(name_column(w, item->path.items[0]));
    return SKUA_OK;
}

static skua_status complete_row(writer *w, skua_exprs row) {
    for (uint32_t column = 0; w->ast->partition.count > 0 && column < row.count; column++) {
        const skua_ast_assignment *fixed = find_fixed(w, column);
        if (fixed)
            SKUA_TRY(skua_bind_cell(w, column, fixed->value, &row.items[column]));
    }
    return fill_with_defaults(w, row);
}

static skua_status name_inserted_columns(writer *w, skua_names names, uint32_t value_count, skua_span span) {
    w->named.count = 0;
    SKUA_EACH(name, names)
        SKUA_TRY(name_column(w, *name));
    for (uint32_t column = 0; names.count == 0 && column < w->target->schema.count && w->named.count < value_count;
         column++)
        if (!find_fixed(w, column))
            SKUA_PUSH(w->b->arena, &w->named, column);
    if (value_count > w->named.count)
        return skua_fail_at(w->b->cx, SKUA_SYNTAX_ERROR, span, "INSERT has more expressions than target columns");
    if (value_count < names.count)
        return skua_fail_at(w->b->cx, SKUA_SYNTAX_ERROR, names.items[value_count].span,
                            "INSERT has more target columns than expressions");
    return name_fixed_columns(w);
}

static skua_status bind_values(writer *w, skua_ast_exprs values, skua_exprs *out) {
    *out = new_row(w);
    for (uint32_t position = 0; position < values.count; position++)
        SKUA_TRY(
            skua_bind_cell(w, w->named.items[position], values.items[position], &out->items[w->named.items[position]]));
    return complete_row(w, *out);
}

static void add_lineage(writer *w, const skua_expr *row_id, skua_exprs *row) {
    const skua_expr *null = skua_expr_null(w->b->arena, skua_type_of(SKUA_BIGINT));
    if (!w->target->has_lineage)
        return;
    SKUA_PUSH(w->b->arena, row, row_id ? row_id : null);
    SKUA_PUSH(w->b->arena, row, null);
}

skua_status skua_bind_inserted_row(writer *w, skua_names columns, skua_ast_exprs values, skua_span span,
                                   skua_exprs *out) {
    SKUA_TRY(name_inserted_columns(w, columns, values.count, span));
    SKUA_TRY(bind_values(w, values, out));
    add_lineage(w, NULL, out);
    return SKUA_OK;
}

/* Each value is converted to its column's type, and not first to one that it shares with the other rows. */
static skua_status bind_inserted_values(writer *w, const skua_ast_query *ast, skua_bound_query *out) {
    skua_binder *b = w->b;
    SKUA_TRY(name_inserted_columns(w, w->ast->columns, ast->rows.items[0].count, ast->span));
    skua_expr_rows rows = {0};
    SKUA_EACH(values, ast->rows) {
        skua_exprs row;
        SKUA_TRY(bind_values(w, *values, &row));
        SKUA_PUSH(b->arena, &rows, row);
    }
    skua_row_steps steps = w->scope->clause->steps;
    skua_plan *input = steps.count > 0 ? skua_apply_steps(b, skua_add_single_row(b), steps) : NULL;
    skua_plan *node = skua_add_node(b, input ? SKUA_PLAN_EXPAND : SKUA_PLAN_VALUES, input, NULL);
    node->rows = rows;
    *out = define_columns(w, node, rows.items[0]);
    return SKUA_OK;
}

static skua_status bind_insert(writer *w, skua_bound_query *out) {
    skua_binder *b = w->b;
    const skua_ast_query *ast = w->ast->query;
    if (ast && ast->kind == SKUA_AST_VALUES && !w->ast->by_name && !ast->ctes.count && !ast->order_by.count &&
        !ast->limit && !ast->offset)
        return bind_inserted_values(w, ast, out);
    skua_bound_query source = {ast ? NULL : skua_add_single_row(b)};
    skua_exprs row = new_row(w);
    if (ast) {
        skua_exprs values;
        SKUA_TRY(skua_bind_rows(b, w->scope->around, ast, &source));
        SKUA_TRY(skua_query_values(b, &source, ast->span, &values));
        for (uint32_t position = 0; w->ast->by_name && position < values.count; position++)
            SKUA_TRY(name_column(w, (skua_name){source.columns.items[position]->name, ast->span}));
        SKUA_TRY(w->ast->by_name ? name_fixed_columns(w)
                                 : name_inserted_columns(w, w->ast->columns, values.count, ast->span));
        for (uint32_t position = 0; position < values.count; position++) {
            uint32_t column = w->named.items[position];
            row.items[column] = values.items[position];
            SKUA_TRY_AT(b, ast->span, skua_assign(w, &w->target->schema.items[column], &row.items[column]));
        }
    }
    if (!ast)
        SKUA_TRY(name_fixed_columns(w));
    SKUA_TRY(complete_row(w, row));
    *out = skua_project_written(w, source.plan, row);
    return SKUA_OK;
}

/* UPDATE and DELETE */

skua_status skua_use_old(writer *w, uint32_t column, const skua_expr **out) {
    SKUA_TRY(skua_use_column(w->b, w->scope, w->old.items[column], w->ast->name.span, out));
    return skua_settle_type(w->b, out);
}

skua_status skua_use_address(writer *w, const skua_expr **out) {
    return skua_use_old(w, w->old.count - 1, out);
}

skua_status skua_bind_updated_row(writer *w, skua_ast_assignments assignments, skua_exprs *out) {
    *out = new_row(w);
    SKUA_TRY(skua_bind_set_list(w, assignments, *out));
    const skua_expr *row_id = NULL;
    if (w->target->has_lineage)
        SKUA_TRY(skua_use_old(w, out->count, &row_id));
    add_lineage(w, row_id, out);
    return SKUA_OK;
}

void skua_see_only(writer *w, const skua_source *source) {
    w->scope->visible = skua_arena_copy(w->b->arena, &(skua_source_chain){source}, sizeof(skua_source_chain));
}

skua_status skua_bind_changed_source(writer *w, const skua_ast_source *ast, skua_source **out) {
    *out = SKUA_NEW(w->b->arena, skua_source);
    SKUA_TRY(skua_bind_source(w->b, w->scope, ast, *out));
    skua_see_only(w, *out);
    w->old = (*out)->tables.items[0]->columns;
    return SKUA_OK;
}

/* The rows that an overwrite replaces have the values that PARTITION gives. */
static skua_status add_partition_tests(writer *w, skua_conditions *conditions) {
    skua_exprs row = new_row(w);
    for (uint32_t column = 0; column < row.count; column++) {
        const skua_ast_assignment *fixed = find_fixed(w, column);
        const skua_expr *old;
        if (!fixed)
            continue;
        SKUA_TRY(skua_bind_cell(w, column, fixed->value, &row.items[column]));
        SKUA_TRY(skua_use_old(w, column, &old));
        SKUA_PUSH(w->b->arena, conditions,
                  {skua_expr_compare(w->b->arena, SKUA_NOT_DISTINCT, old, row.items[column]), w->scope->clause->steps});
        w->scope->clause->steps = (skua_row_steps){0};
    }
    return SKUA_OK;
}

static skua_status bind_change(writer *w, skua_bound_query *out) {
    skua_binder *b = w->b;
    skua_source *from;
    skua_conditions conditions = {0};
    SKUA_TRY(skua_bind_changed_source(w, w->ast->source, &from));
    SKUA_TRY(add_partition_tests(w, &conditions));
    SKUA_TRY(skua_bind_conditions(b, w->scope, (skua_clause){.name = "WHERE"}, w->ast->where, &conditions));
    skua_plan *chosen = skua_apply_conditions(b, from->plan, conditions);

    skua_exprs row = {0};
    if (w->ast->kind == SKUA_AST_UPDATE)
        SKUA_TRY(skua_bind_updated_row(w, w->ast->assignments, &row));
    const skua_expr *address;
    SKUA_TRY(skua_use_address(w, &address));
    SKUA_PUSH(b->arena, &row, address);
    *out = skua_project_written(w, chosen, row);
    return SKUA_OK;
}

skua_status skua_bind_write(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver,
                            const skua_ast_statement *statement, const skua_write_target *target,
                            skua_values parameters, skua_program **out) {
    skua_binder b = skua_binder_start(cx, arena, resolver, parameters);
    bool inserts = statement->kind == SKUA_AST_INSERT, merges = statement->kind == SKUA_AST_MERGE;
    writer w = {&b, statement, target,
                new_scope(&b, (skua_clause){.name = inserts  ? "VALUES"
                                                    : merges ? "MERGE"
                                                             : "UPDATE"}),
                .defaults = SKUA_NEW_ARRAY(arena, const skua_expr *, target->schema.count)};
    skua_bound_query rows;
    if (statement->with)
        SKUA_TRY(skua_bind_with(&b, statement->with, &w.scope->around));
    SKUA_TRY(inserts ? bind_insert(&w, &rows) : merges ? skua_bind_merge(&w, &rows) : bind_change(&w, &rows));
    SKUA_TRY(skua_check_height(&b, rows.plan, statement->name.span));
    return skua_binder_finish(&b, &rows, statement->name.span, out);
}
