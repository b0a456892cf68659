/* The SET of UPDATE and MERGE. A struct with a field that is set is made anew, with its other fields as they were. */
#include "sql/bind/write.h"

/* What becomes of a column, or of a field inside one. With neither a value nor parts, it stays as it is. */
typedef struct change {
    const skua_expr *value;
    struct change *parts; /* one for each field */
} change;

/* The subquery that gave the last list of columns its values. */
typedef struct bound_row {
    const skua_ast_expr *ast;
    const skua_expr *value;
} bound_row;

/* Where `t.a` could be the table's column or a struct's field, it is the column. */
static skua_names unqualified(const skua_write_binder *w, const skua_ast_assignment *assignment) {
    skua_names path = assignment->path;
    const skua_fields *schema = &w->target->schema;
    bool is_qualified = assignment->starts_with_table && (skua_field_find(schema, path.items[1].text) >= 0 ||
                                                          skua_field_find(schema, path.items[0].text) < 0);
    return is_qualified ? (skua_names){path.items + 1, path.count - 1} : path;
}

/* `*field` gets the whole path as its name. */
static skua_status find_change(skua_write_binder *w, skua_names path, change *columns, uint32_t *column,
                               skua_field *field, change **out) {
    skua_binder *b = w->b;
    SKUA_TRY(skua_find_written_column(w, path.items[0], column));
    *field = w->target->schema.items[*column];
    change *place = &columns[*column];
    const skua_name *name = path.items;
    while (!place->value && name + 1 < path.items + path.count) {
        const skua_expr *probe = skua_expr_null(b->arena, field->type);
        SKUA_TRY(skua_take_field(b, *++name, &probe));
        const skua_fields *fields = field->type.children;
        const char *parent_name = field->name;
        int32_t position = skua_field_find(fields, name->text);
        if (!place->parts)
            place->parts = SKUA_NEW_ARRAY(b->arena, change, fields->count);
        place = &place->parts[position];
        *field = fields->items[position];
        field->name = skua_arena_format(b->arena, "%s.%s", parent_name, field->name);
    }
    *out = place;
    if (place->value || place->parts)
        return skua_fail_at(b->cx, SKUA_SYNTAX_ERROR, name->span, "column \"%s\" specified more than once",
                            field->name);
    return SKUA_OK;
}

static skua_status bind_part_of_row(skua_write_binder *w, const skua_ast_assignment *assignment, bound_row *row,
                                    const skua_expr **out) {
    const skua_ast_expr *ast = assignment->value;
    if (row->ast != ast)
        SKUA_TRY(skua_bind_expr(w->b, w->scope, ast, &row->value));
    row->ast = ast;
    const skua_fields *fields = row->value->type.children;
    if (row->value->type.id != SKUA_STRUCT || fields->count != assignment->row_width)
        return skua_fail_at(w->b->cx, SKUA_SYNTAX_ERROR, ast->span,
                            "the number of columns does not match the number of values");
    *out = row->value;
    return skua_take_field(w->b, (skua_name){fields->items[assignment->row_position].name, ast->span}, out);
}

static skua_status add_change(skua_write_binder *w, const skua_ast_assignment *assignment, bound_row *row,
                              change *columns) {
    skua_names path = unqualified(w, assignment);
    uint32_t column;
    skua_field field;
    change *place;
    SKUA_TRY(find_change(w, path, columns, &column, &field, &place));
    if (assignment->row_width == 0)
        return path.count == 1 ? skua_bind_cell(w, column, assignment->value, &place->value)
                               : skua_bind_field_cell(w, &field, assignment->value, &place->value);
    SKUA_TRY(bind_part_of_row(w, assignment, row, &place->value));
    SKUA_TRY_AT(w->b, assignment->value->span, skua_assign(w, &field, &place->value));
    return SKUA_OK;
}

/* `*value` comes as the old struct. If that is NULL, so are the fields that stay. */
static skua_status rebuild_struct(skua_binder *b, skua_type type, const change *parts, const skua_expr **value) {
    skua_exprs args = {0};
    for (uint32_t position = 0; position < type.children->count; position++) {
        const skua_field *field = &type.children->items[position];
        const skua_expr *part = parts[position].value;
        if (field->type.id == SKUA_UNKNOWN)
            part = skua_expr_null(b->arena, field->type);
        if (!part) {
            part = *value;
            SKUA_TRY(skua_take_field(b, (skua_name){field->name}, &part));
        }
        if (parts[position].parts)
            SKUA_TRY(rebuild_struct(b, field->type, parts[position].parts, &part));
        SKUA_PUSH(b->arena, &args, skua_expr_constant(b->arena, skua_value_text(field->name, strlen(field->name))));
        SKUA_PUSH(b->arena, &args, part);
    }
    SKUA_TRY(skua_typed_call(b->cx, b->arena, "named_struct", args, value));
    return skua_typed_cast(b->cx, b->arena, *value, type, value);
}

skua_status skua_bind_set_list(skua_write_binder *w, skua_ast_assignments assignments, skua_exprs row) {
    change *columns = SKUA_NEW_ARRAY(w->b->arena, change, row.count);
    bound_row last = {0};
    SKUA_EACH(assignment, assignments)
        SKUA_TRY(add_change(w, assignment, &last, columns));
    for (uint32_t column = 0; column < row.count; column++) {
        row.items[column] = columns[column].value;
        if (!row.items[column])
            SKUA_TRY(skua_use_old(w, column, &row.items[column]));
        if (columns[column].parts)
            SKUA_TRY(
                rebuild_struct(w->b, w->target->schema.items[column].type, columns[column].parts, &row.items[column]));
    }
    return SKUA_OK;
}
