/* COPY FROM: an INSERT of what read_csv, read_json or read_parquet gives, once it is told the columns to fill. */
#include "base/text.h"
#include "base/url_text.h"
#include "format/compressor.h"
#include "statement/copy.h"
#include "table/files/target.h"
#include "vector/pack.h"

typedef struct loading {
    skua_statement *statement;
    skua_arena *arena;
    const skua_copy *copy;
    skua_span span; /* of the path, where errors in what is made up here point */
    skua_fields target;
    skua_ast_source *reader;
    skua_ast_query *query;
} loading;

static skua_status add_listed_column(skua_ctx *cx, loading *l, const skua_fields *schema, skua_name name) {
    int32_t column = skua_field_find(schema, name.text);
    if (column < 0) {
        skua_names table = l->statement->ast->name.parts;
        skua_error_set(cx, SKUA_UNDEFINED_COLUMN, name.span, "column \"%s\" of relation \"%s\" does not exist",
                       name.text, table.items[table.count - 1].text);
        skua_nearest nearest = {.wanted = name.text};
        SKUA_EACH(field, *schema)
            skua_nearest_offer(&nearest, field->name);
        skua_nearest_hint(cx, &nearest);
        return SKUA_FAILED;
    }
    SKUA_EACH(earlier, l->target)
        if (earlier->name == schema->items[column].name)
            return skua_fail_at(cx, SKUA_DUPLICATE_COLUMN, name.span, "column \"%s\" specified more than once",
                                name.text);
    SKUA_PUSH(l->arena, &l->target, schema->items[column]);
    return SKUA_OK;
}

static skua_status find_target(skua_ctx *cx, loading *l) {
    const skua_ast_statement *ast = l->statement->ast;
    skua_relation relation;
    SKUA_TRY(skua_resolve_written(cx, &l->statement->resolution, &ast->name, &relation));
    if (relation.view)
        return skua_fail_at(cx, SKUA_WRONG_OBJECT_TYPE, ast->name.span, "\"%s\" is a view, not a table",
                            relation.view->name);
    skua_fields schema = relation.table->schema;
    schema.count -= relation.table->hidden_column_count;
    SKUA_EACH(name, ast->columns)
        SKUA_TRY(add_listed_column(cx, l, &schema, *name));
    if (ast->columns.count == 0)
        l->target = schema;
    SKUA_EACH(field, l->target)
        if (field->unsupported)
            return skua_fail_at(cx, SKUA_NOT_SUPPORTED, ast->name.span,
                                "COPY into column \"%s\" of type %s is not supported", field->name, field->unsupported);
    return SKUA_OK;
}

/* The reader's call */

static const skua_ast_expr *new_expr(const loading *l, skua_ast_expr expr) {
    expr.span = l->span;
    return skua_arena_copy(l->arena, &expr, sizeof expr);
}

static void add_argument(const loading *l, const char *name, skua_value value) {
    skua_ast_expr literal = {.kind = SKUA_AST_LITERAL, .literal = skua_arena_copy(l->arena, &value, sizeof value)};
    SKUA_PUSH(l->arena, &l->reader->arguments, {{name, l->span}, new_expr(l, literal)});
}

static void add_text(const loading *l, const char *name, const char *text) {
    add_argument(l, name, skua_value_text(text, strlen(text)));
}

static void add_target(const loading *l) {
    skua_type row = {.id = SKUA_STRUCT, .children = &l->target};
    add_argument(l, SKUA_TARGET_COLUMNS, skua_value_null(skua_type_copy(l->arena, row)));
    char *required = skua_arena_zeroed(l->arena, l->target.count + 1);
    for (uint32_t column = 0; column < l->target.count; column++)
        required[column] = l->target.items[column].required ? '1' : '0';
    if (strchr(required, '1'))
        add_text(l, SKUA_TARGET_REQUIRED, required);
}

static skua_status add_null_texts(skua_ctx *cx, const loading *l, const char *name, skua_names texts) {
    skua_value *items = SKUA_TAKE_ARRAY(l->arena, skua_value, texts.count), list;
    for (uint32_t index = 0; index < texts.count; index++)
        items[index] = skua_value_text(texts.items[index].text, strlen(texts.items[index].text));
    SKUA_TRY(skua_pack_value(cx, l->arena, skua_array_type(l->arena, items[0].type), items, texts.count, &list));
    add_argument(l, name, list);
    return SKUA_OK;
}

static bool is_flag(skua_copy_option option) {
    return option == SKUA_COPY_HEADER || option >= SKUA_COPY_NULL_PADDING;
}

static skua_status add_option(skua_ctx *cx, const loading *l, skua_copy_option option, const char *name) {
    skua_names values = l->copy->options[option]->values;
    if (option == SKUA_COPY_NULL_TEXT && values.count > 1)
        return add_null_texts(cx, l, name, values);
    bool flag = false;
    const char *text = NULL;
    SKUA_TRY(is_flag(option) ? skua_copy_flag(cx, l->copy, option, &flag) : skua_copy_text(cx, l->copy, option, &text));
    add_argument(l, name, text ? skua_value_text(text, strlen(text)) : skua_value_boolean(flag));
    return SKUA_OK;
}

/* These are taken so that the options of a COPY TO serve to load its file. The bytes tell both. */
static skua_status check_unused_options(skua_ctx *cx, const skua_copy *copy) {
    const char *codec = "none";
    skua_compression compression;
    bool is_one_array = false;
    SKUA_TRY(skua_copy_text(cx, copy, SKUA_COPY_COMPRESSION, &codec));
    SKUA_TRY(skua_compression_named(cx, codec, 0, &compression));
    return skua_copy_flag(cx, copy, SKUA_COPY_ARRAY, &is_one_array);
}

static skua_status make_query(skua_ctx *cx, loading *l) {
    const skua_copy *copy = l->copy;
    l->reader = SKUA_NEW(l->arena, skua_ast_source);
    *l->reader = (skua_ast_source){.kind = SKUA_AST_TABLE_FUNCTION, .span = l->span, .name.span = l->span};
    SKUA_PUSH(l->arena, &l->reader->name.parts, {skua_file_reader_name(copy->kind.format), l->span});
    add_text(l, NULL, copy->path);
    for (skua_copy_option option = 0; option < SKUA_COPY_OPTION_COUNT; option++)
        if (copy->options[option] && skua_copy_reader_option(option))
            SKUA_TRY(add_option(cx, l, option, skua_copy_reader_option(option)));
    if (copy->kind.format == SKUA_FILE_CSV && copy->kind.has_tabs && !copy->options[SKUA_COPY_DELIMITER] &&
        !skua_file_kind_of(copy->path).has_tabs)
        add_text(l, "delim", "\t");
    if (copy->json_layout)
        add_text(l, "format", copy->json_layout);
    add_argument(l, "union_by_name", skua_value_boolean(true));
    add_target(l);
    l->query = SKUA_NEW(l->arena, skua_ast_query);
    *l->query = (skua_ast_query){.kind = SKUA_AST_SELECT, .span = l->span, .select.from = l->reader};
    SKUA_PUSH(l->arena, &l->query->select.items, {.expr = new_expr(l, (skua_ast_expr){.kind = SKUA_AST_STAR})});
    return SKUA_OK;
}

/* Parquet, whose reader keeps the file's names and types */

/* False if some name of the files belongs to another position. */
static bool keeps_positions(const loading *l, skua_texts names) {
    for (uint32_t position = 0; position < names.count; position++) {
        int32_t column = skua_field_find(&l->target, names.items[position]);
        if (column >= 0 && (uint32_t)column != position)
            return false;
    }
    return names.count == l->target.count;
}

static void select_by_position(const loading *l, skua_texts names) {
    l->query->select.items.count = 0;
    for (uint32_t position = 0; position < names.count; position++) {
        skua_ast_expr column = {.kind = SKUA_AST_COLUMN};
        SKUA_PUSH(l->arena, &column.path, {names.items[position], l->span});
        SKUA_PUSH(l->arena, &l->query->select.items,
                  {.expr = new_expr(l, column), .alias = {l->target.items[position].name, l->span}});
    }
}

static skua_status match_parquet_columns(skua_ctx *cx, const loading *l) {
    skua_statement *statement = l->statement;
    skua_resolver resolver = skua_resolution_resolver(&statement->resolution);
    skua_program *program = NULL;
    SKUA_TRY(skua_bind_query(cx, l->arena, &resolver, l->query, statement->parameters, &program));
    skua_texts names = {program->result_names.items, program->result_names.count};
    if (keeps_positions(l, names)) {
        select_by_position(l, names);
        return SKUA_OK;
    }
    const char *path = skua_path_shown(l->arena, l->copy->path);
    bool *is_filled = SKUA_NEW_ARRAY(l->arena, bool, l->target.count);
    SKUA_EACH(name, names) {
        int32_t column = skua_field_find(&l->target, *name);
        if (column < 0) {
            skua_error_set(cx, SKUA_UNDEFINED_COLUMN, l->span,
                           "Parquet file \"%s\": column \"%s\" is not among those to fill", path, *name);
            skua_error_hint(cx, "To leave it out or rename it, use INSERT with a SELECT from read_parquet.");
            return SKUA_FAILED;
        }
        is_filled[column] = true;
    }
    for (uint32_t column = 0; column < l->target.count; column++)
        if (!is_filled[column])
            SKUA_PUSH(l->arena, &statement->notices,
                      skua_arena_format(l->arena, "Parquet file \"%s\": %s", path,
                                        skua_target_lack_notice(l->arena, l->target.items[column].name)));
    return SKUA_OK;
}

skua_status skua_copy_from(skua_ctx *cx, skua_statement *statement, const skua_copy *copy) {
    const skua_ast_statement *ast = statement->ast;
    loading l = {statement, statement->arena, copy, ast->copy->path->span};
    SKUA_TRY(check_unused_options(cx, copy));
    SKUA_TRY(find_target(cx, &l));
    SKUA_TRY(make_query(cx, &l));
    if (copy->kind.format == SKUA_FILE_PARQUET)
        SKUA_TRY(match_parquet_columns(cx, &l));
    skua_ast_statement insert = {.kind = SKUA_AST_INSERT,
                                 .query = l.query,
                                 .is_explained = ast->is_explained,
                                 .explain = ast->explain,
                                 .name = ast->name,
                                 .branch = ast->branch,
                                 .by_name = true};
    statement->ast = skua_arena_copy(l.arena, &insert, sizeof insert);
    return skua_statement_dispatch(cx, statement);
}
