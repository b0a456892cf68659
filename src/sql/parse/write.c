/* INSERT, UPDATE and DELETE. DEFAULT as a value parses as a column's name, and the binder knows it. */
#include "base/text.h"
#include "sql/parse/grammar.h"

static const skua_refusal REFUSED_ENDINGS[] = {{"ON CONFLICT"}, {"ON DUPLICATE KEY"}, {"RETURNING"}, {0}};

/* RETURNING is no reserved word, so after a table or a value it may have been taken for an alias. */
void skua_refuse_write_endings(skua_parser *p) {
    if (p->bare_alias && skua_phrase_at(p, p->previous, "RETURNING"))
        skua_parser_fail(p, SKUA_NOT_SUPPORTED, skua_token_span(p->previous), "RETURNING is not supported");
    skua_refuse_any(p, REFUSED_ENDINGS);
}

static bool sees_column_list(skua_parser *p) {
    return skua_sees(p, "(") && !skua_sees(p, "( (") && !skua_sees(p, "( SELECT") && !skua_sees(p, "( WITH") &&
           !skua_sees(p, "( VALUES (") && !skua_sees(p, "( TABLE") && !skua_sees(p, "( FROM");
}

skua_ast_source *skua_parse_written_table(skua_parser *p, skua_ast_statement *out) {
    skua_ast_source *table = SKUA_NEW(p->arena, skua_ast_source);
    out->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
    *table = (skua_ast_source){.kind = SKUA_AST_TABLE, .span = out->name.span, .name = out->name};
    out->source = table;
    size_t first = p->token.start;
    if (!skua_accept(p, "FOR VERSION AS OF") && !skua_accept(p, "VERSION AS OF"))
        return table;
    if (p->token.kind != SKUA_TOKEN_STRING)
        skua_syntax_error(p, "the name of a branch, in quotes");
    out->branch = skua_parse_string(p);
    SKUA_PUSH(p->arena, &table->arguments,
              {{SKUA_AS_OF_VERSION, skua_span_since(p, first)}, skua_ast_quoted(p, first, out->branch)});
    return table;
}

static void parse_partition(skua_parser *p, skua_ast_statement *out) {
    do {
        skua_ast_assignment item = {0};
        SKUA_PUSH(p->arena, &item.path, skua_parse_name(p));
        if (skua_accept(p, "="))
            item.value = skua_parse_expr(p);
        SKUA_PUSH(p->arena, &out->partition, item);
    } while (skua_accept(p, ","));
    skua_expect(p, ")");
}

static void parse_insert(skua_parser *p, skua_ast_statement *out) {
    static const skua_refusal refused[] = {{"OR REPLACE", "INSERT OR REPLACE"}, {"OR IGNORE", "INSERT OR IGNORE"}, {0}};
    out->kind = SKUA_AST_INSERT;
    skua_refuse_any(p, refused);
    out->overwrites = skua_accept(p, "OVERWRITE");
    if (!skua_accept(p, "INTO") && !out->overwrites)
        skua_syntax_error(p, "INTO or OVERWRITE");
    skua_accept(p, "TABLE");
    skua_parse_written_table(p, out);
    if (sees_column_list(p))
        out->columns = skua_parse_optional_names(p);
    if (skua_accept(p, "PARTITION ("))
        parse_partition(p, out);
    if (out->columns.count == 0 && sees_column_list(p))
        out->columns = skua_parse_optional_names(p);
    out->by_name = out->columns.count == 0 && !skua_accept(p, "BY POSITION") && skua_accept(p, "BY NAME");
    if (skua_accept(p, out->overwrites ? "WHERE" : "REPLACE WHERE")) {
        out->overwrites = true;
        out->where = skua_parse_expr(p);
    }
    skua_refuse_any(p, (const skua_refusal[]){{"OVERRIDING"}, {0}});
    if (out->columns.count > 0 || out->by_name || !skua_accept(p, "DEFAULT VALUES"))
        out->query = skua_parse_full_query(p);
    skua_refuse_write_endings(p);
}

const char *skua_parse_changed_table(skua_parser *p, skua_ast_statement *out) {
    skua_ast_source *table = skua_parse_written_table(p, out);
    if (!skua_sees(p, "SET"))
        table->alias = skua_parse_optional_alias(p);
    return table->alias.text ? table->alias.text : out->name.parts.items[out->name.parts.count - 1].text;
}

skua_name skua_parse_target_column(skua_parser *p, const char *table_name) {
    skua_name name = skua_parse_name(p);
    if (skua_names_match(name.text, table_name) && skua_accept(p, "."))
        name = skua_parse_label(p);
    skua_refuse_any(p, (const skua_refusal[]){
                           {".", "inserting into a struct's field"}, {"[", "inserting into an array's item"}, {0}});
    return name;
}

static skua_ast_assignment parse_set_target(skua_parser *p, const char *table_name) {
    skua_ast_assignment target = {0};
    SKUA_PUSH(p->arena, &target.path, skua_parse_name(p));
    while (skua_accept(p, "."))
        SKUA_PUSH(p->arena, &target.path, skua_parse_label(p));
    target.starts_with_table = target.path.count > 1 && skua_names_match(target.path.items[0].text, table_name);
    skua_refuse_any(p, (const skua_refusal[]){{"[", "setting an array's item"}, {0}});
    return target;
}

/* (SELECT q FROM (query) AS q ("$1", ...)), so that the query runs once for all the columns. */
static const skua_ast_expr *as_one_struct(skua_parser *p, const skua_ast_expr *subquery, uint32_t width) {
    skua_span span = subquery->span;
    skua_ast_source rows = {SKUA_AST_DERIVED, span, {"subquery of SET", span}, .query = subquery->query};
    for (uint32_t position = 1; position <= width; position++)
        SKUA_PUSH(p->arena, &rows.column_aliases, {skua_arena_format(p->arena, "$%u", position), span});
    skua_ast_expr row = {SKUA_AST_COLUMN, .span = span};
    SKUA_PUSH(p->arena, &row.path, rows.alias);
    skua_ast_query *query = skua_ast_select_all(p, skua_arena_copy(p->arena, &rows, sizeof rows));
    query->select.items.items[0].expr = skua_arena_copy(p->arena, &row, sizeof row);
    skua_ast_expr wrapped = {SKUA_AST_SUBQUERY, .span = span, .query = query};
    return skua_arena_copy(p->arena, &wrapped, sizeof wrapped);
}

/* `a, b) = (x, y)` or `a, b) = (query)` */
static void parse_set_row(skua_parser *p, const char *table_name, skua_ast_assignments *out) {
    uint32_t first = out->count;
    do
        SKUA_PUSH(p->arena, out, parse_set_target(p, table_name));
    while (skua_accept(p, ","));
    skua_expect(p, ")");
    skua_expect(p, "=");
    uint32_t width = out->count - first;
    const skua_ast_expr *value = skua_parse_expr(p);
    skua_ast_exprs values = value->kind == SKUA_AST_ROW ? value->args : (skua_ast_exprs){&value, 1};
    bool is_query = value->kind == SKUA_AST_SUBQUERY && width > 1;
    if (is_query) {
        value = as_one_struct(p, value, width);
    } else if (values.count != width) {
        skua_parser_fail(p, SKUA_SYNTAX_ERROR, value->span,
                         "the number of columns does not match the number of values");
        return;
    }
    for (uint32_t position = 0; position < width; position++) {
        skua_ast_assignment *assignment = &out->items[first + position];
        assignment->value = is_query ? value : values.items[position];
        assignment->row_width = is_query ? width : 0;
        assignment->row_position = is_query ? position : 0;
    }
}

skua_ast_assignments skua_parse_assignments(skua_parser *p, const char *table_name) {
    skua_ast_assignments assignments = {0};
    do {
        if (skua_accept(p, "(")) {
            parse_set_row(p, table_name, &assignments);
            continue;
        }
        skua_ast_assignment assignment = parse_set_target(p, table_name);
        skua_expect(p, "=");
        assignment.value = skua_parse_expr(p);
        SKUA_PUSH(p->arena, &assignments, assignment);
    } while (skua_accept(p, ","));
    return assignments;
}

/* `[FROM | USING sources] [WHERE condition]` */
static void parse_choice(skua_parser *p, const char *keyword, skua_ast_statement *out) {
    if (skua_accept(p, keyword)) {
        skua_ast_source join = {
            .kind = SKUA_AST_JOIN, .span = out->name.span, .left = out->source, .right = skua_parse_from(p)};
        out->source = skua_arena_copy(p->arena, &join, sizeof join);
    }
    skua_refuse_any(p, (const skua_refusal[]){{"WHERE CURRENT OF"}, {0}});
    if (skua_accept(p, "WHERE"))
        out->where = skua_parse_expr(p);
    skua_refuse_write_endings(p);
}

static void parse_update(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_UPDATE;
    const char *table_name = skua_parse_changed_table(p, out);
    skua_expect(p, "SET");
    out->assignments = skua_parse_assignments(p, table_name);
    parse_choice(p, "FROM", out);
}

static void parse_delete(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_DELETE;
    skua_expect(p, "FROM");
    skua_parse_changed_table(p, out);
    parse_choice(p, "USING", out);
}

/* Looks past the named queries, each of which ends in a parenthesis. */
static bool sees_write_after_with(const skua_parser *p) {
    uint32_t depth = 0;
    for (skua_token token = p->token; token.kind != SKUA_TOKEN_END && token.kind != SKUA_TOKEN_UNTERMINATED;) {
        skua_token next = skua_token_after(p, token);
        depth += skua_phrase_at(p, token, "(");
        if (skua_phrase_at(p, token, ")") && --depth == 0 && !skua_phrase_at(p, next, ",") &&
            !skua_phrase_at(p, next, "AS"))
            return skua_phrase_at(p, next, "INSERT") || skua_phrase_at(p, next, "UPDATE") ||
                   skua_phrase_at(p, next, "DELETE") || skua_phrase_at(p, next, "MERGE");
        token = next;
    }
    return false;
}

bool skua_accept_write(skua_parser *p, skua_ast_statement *out) {
    skua_ast_query with = {0};
    if (skua_sees(p, "WITH") && sees_write_after_with(p)) {
        skua_advance(p);
        with = skua_parse_ctes(p);
        out->with = skua_arena_copy(p->arena, &with, sizeof with);
        p->relations.count = 0;
    }
    if (skua_accept(p, "INSERT"))
        parse_insert(p, out);
    else if (skua_accept(p, "UPDATE"))
        parse_update(p, out);
    else if (skua_accept(p, "DELETE"))
        parse_delete(p, out);
    else if (skua_accept(p, "MERGE"))
        skua_parse_merge(p, out);
    else
        return false;
    SKUA_EACH(cte, with.ctes)
        if (out->name.parts.count == 1 && skua_names_match(cte->name.text, out->name.parts.items[0].text))
            skua_parser_fail(p, SKUA_DUPLICATE_ALIAS, cte->name.span,
                             "a WITH query cannot have the name of the table that changes");
    return true;
}
