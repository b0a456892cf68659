/* INSERT, UPDATE and DELETE. DEFAULT as a value parses as a column's name, and the binder knows it. */
#include "sql/parse/grammar.h"

static const skua_refusal REFUSED_ENDINGS[] = {{"ON CONFLICT"}, {"ON DUPLICATE KEY"}, {"RETURNING"}, {0}};

/* RETURNING is no reserved word, so after a table or a value it may have been taken for an alias. */
static void refuse_endings(skua_parser *p) {
    if (p->bare_alias && skua_phrase_at(p, p->previous, "RETURNING"))
        skua_parser_fail(p, SKUA_NOT_SUPPORTED, skua_token_span(p->previous), "RETURNING is not supported");
    skua_refuse_any(p, REFUSED_ENDINGS);
}

static bool sees_column_list(skua_parser *p) {
    return skua_sees(p, "(") && !skua_sees(p, "( (") && !skua_sees(p, "( SELECT") && !skua_sees(p, "( WITH") &&
           !skua_sees(p, "( VALUES (") && !skua_sees(p, "( TABLE");
}

void skua_parse_insert(skua_parser *p, skua_ast_statement *out) {
    static const skua_refusal before[] = {
        {"OVERWRITE", "INSERT OVERWRITE"}, {"OR REPLACE", "INSERT OR REPLACE"}, {"OR IGNORE", "INSERT OR IGNORE"}, {0}};
    static const skua_refusal after[] = {{"PARTITION (", "INSERT with PARTITION"}, {"OVERRIDING"}, {0}};
    out->kind = SKUA_AST_INSERT;
    skua_refuse_any(p, before);
    skua_expect(p, "INTO");
    skua_accept(p, "TABLE");
    out->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
    if (sees_column_list(p))
        out->columns = skua_parse_optional_names(p);
    else
        out->by_name = !skua_accept(p, "BY POSITION") && skua_accept(p, "BY NAME");
    skua_refuse_any(p, after);
    if (out->columns.count > 0 || out->by_name || !skua_accept(p, "DEFAULT VALUES"))
        out->query = skua_parse_full_query(p);
    refuse_endings(p);
}

static void parse_target(skua_parser *p, skua_ast_statement *out) {
    skua_ast_source *table = SKUA_NEW(p->arena, skua_ast_source);
    out->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
    *table = (skua_ast_source){.kind = SKUA_AST_TABLE, .span = out->name.span, .name = out->name};
    if (!skua_sees(p, "SET"))
        table->alias = skua_parse_optional_alias(p);
    out->source = table;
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
    refuse_endings(p);
}

void skua_parse_update(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_UPDATE;
    parse_target(p, out);
    skua_expect(p, "SET");
    do {
        skua_refuse_any(p, (const skua_refusal[]){{"(", "setting a list of columns at once"}, {0}});
        skua_ast_assignment assignment = {skua_parse_name(p)};
        skua_refuse_any(
            p, (const skua_refusal[]){{".", "a qualified name in SET"}, {"[", "setting an array's item"}, {0}});
        skua_expect(p, "=");
        assignment.value = skua_parse_expr(p);
        SKUA_PUSH(p->arena, &out->assignments, assignment);
    } while (skua_accept(p, ","));
    parse_choice(p, "FROM", out);
}

void skua_parse_delete(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_DELETE;
    skua_expect(p, "FROM");
    parse_target(p, out);
    parse_choice(p, "USING", out);
}
