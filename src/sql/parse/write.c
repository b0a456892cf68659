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

/* The name and the branch. */
static skua_ast_source *parse_table(skua_parser *p, skua_ast_statement *out) {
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
        skua_ast_assignment item = {skua_parse_name(p)};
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
    parse_table(p, out);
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
    skua_ast_source *table = parse_table(p, out);
    if (!skua_sees(p, "SET"))
        table->alias = skua_parse_optional_alias(p);
    return table->alias.text ? table->alias.text : out->name.parts.items[out->name.parts.count - 1].text;
}

skua_name skua_parse_target_column(skua_parser *p, const char *table_name) {
    skua_name name = skua_parse_name(p);
    if (skua_names_match(name.text, table_name) && skua_accept(p, "."))
        name = skua_parse_label(p);
    skua_refuse_any(p,
                    (const skua_refusal[]){{".", "setting a struct's field"}, {"[", "setting an array's item"}, {0}});
    return name;
}

skua_ast_assignments skua_parse_assignments(skua_parser *p, const char *table_name) {
    skua_ast_assignments assignments = {0};
    do {
        skua_refuse_any(p, (const skua_refusal[]){{"(", "setting a list of columns at once"}, {0}});
        skua_ast_assignment assignment = {skua_parse_target_column(p, table_name)};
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
