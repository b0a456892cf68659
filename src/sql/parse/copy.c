/* COPY. Which options exist is for statement/copy.c to say. */
#include "sql/ast_copy.h"
#include "sql/parse/grammar.h"

static skua_name parse_value(skua_parser *p) {
    size_t first = p->token.start;
    if (p->token.kind == SKUA_TOKEN_PARAMETER)
        skua_refuse(p, "a parameter as an option of COPY");
    if (p->token.kind == SKUA_TOKEN_WORD || p->token.kind == SKUA_TOKEN_QUOTED_NAME)
        return skua_parse_label(p);
    const char *text = "*";
    if (p->token.kind == SKUA_TOKEN_STRING) {
        text = skua_parse_string(p);
    } else if (!skua_accept(p, "*")) {
        const char *sign = skua_accept(p, "-") ? "-" : "";
        text = skua_arena_format(p->arena, "%s%s", sign, skua_token_text(p));
        if (p->token.kind != SKUA_TOKEN_NUMBER)
            skua_syntax_error(p, "a value");
        skua_advance(p);
    }
    return (skua_name){text, skua_span_since(p, first)};
}

/* `name [= | =>] [value | (values) | [values]]` */
static skua_ast_copy_option parse_option(skua_parser *p) {
    skua_ast_copy_option option = {skua_parse_label(p)};
    if (skua_sees(p, ",") || skua_sees(p, ")"))
        return option;
    if (!skua_accept(p, "=>"))
        skua_accept(p, "=");
    const char *closing = skua_accept(p, "(") ? ")" : skua_accept(p, "[") ? "]" : NULL;
    do
        SKUA_PUSH(p->arena, &option.values, parse_value(p));
    while (closing && skua_accept(p, ","));
    if (closing)
        skua_expect(p, closing);
    return option;
}

/* PostgreSQL's older form, without parentheses or commas. False if none comes next. */
static bool parse_bare_option(skua_parser *p, skua_ast_copy_option *out) {
    static const skua_refusal refused[] = {{"BINARY", "COPY format BINARY"},
                                           {"FORCE QUOTE", "COPY option FORCE QUOTE"},
                                           {"FORCE", "COPY option FORCE [NOT] NULL"},
                                           {0}};
    skua_refuse_any(p, refused);
    *out = (skua_ast_copy_option){0};
    if (skua_sees(p, "CSV")) {
        out->name = (skua_name){"FORMAT", skua_token_span(p->token)};
        SKUA_PUSH(p->arena, &out->values, skua_parse_label(p));
    } else if (skua_sees(p, "HEADER")) {
        out->name = skua_parse_label(p);
    } else if (skua_sees(p, "DELIMITER") || skua_sees(p, "NULL") || skua_sees(p, "QUOTE") || skua_sees(p, "ESCAPE") ||
               skua_sees(p, "ENCODING")) {
        out->name = skua_parse_label(p);
        skua_accept(p, "AS");
        size_t first = p->token.start;
        const char *text = skua_parse_string(p);
        SKUA_PUSH(p->arena, &out->values, {text, skua_span_since(p, first)});
    }
    return out->name.text != NULL;
}

static void parse_options(skua_parser *p, skua_ast_copy *copy) {
    skua_accept(p, "WITH");
    if (skua_accept(p, "(")) {
        do
            SKUA_PUSH(p->arena, &copy->options, parse_option(p));
        while (skua_accept(p, ","));
        skua_expect(p, ")");
    } else {
        for (skua_ast_copy_option option; parse_bare_option(p, &option);)
            SKUA_PUSH(p->arena, &copy->options, option);
    }
    skua_refuse_any(p, (const skua_refusal[]){{"WHERE", "COPY with WHERE"}, {0}});
}

static const skua_ast_expr *parse_path(skua_parser *p) {
    static const skua_refusal refused[] = {
        {"STDIN", "COPY with STDIN"}, {"STDOUT", "COPY with STDOUT"}, {"PROGRAM", "COPY with PROGRAM"}, {0}};
    skua_refuse_any(p, refused);
    size_t first = p->token.start;
    if (p->token.kind == SKUA_TOKEN_PARAMETER)
        return skua_parse_optional_literal(p);
    if (!skua_accept(p, "("))
        return skua_ast_quoted(p, first, skua_parse_string(p));
    const skua_ast_expr *path = skua_parse_expr(p);
    skua_expect(p, ")");
    return path;
}

static const skua_ast_query *select_from_table(skua_parser *p, const skua_ast_statement *statement) {
    skua_ast_query *query = skua_ast_select_all(p, statement->source);
    if (statement->columns.count > 0)
        query->select.items.count = 0;
    SKUA_EACH(name, statement->columns) {
        skua_ast_expr column = {.kind = SKUA_AST_COLUMN, .span = name->span, .path = {name, 1, 1}};
        SKUA_PUSH(p->arena, &query->select.items, {.expr = skua_arena_copy(p->arena, &column, sizeof column)});
    }
    return query;
}

void skua_parse_copy(skua_parser *p, skua_ast_statement *out) {
    skua_ast_copy *copy = SKUA_NEW(p->arena, skua_ast_copy);
    out->kind = SKUA_AST_COPY;
    out->copy = copy;
    if (skua_accept(p, "(")) {
        out->query = skua_parse_full_query(p);
        skua_expect(p, ")");
        skua_expect(p, "TO");
    } else {
        skua_parse_written_table(p, out);
        out->columns = skua_parse_optional_names(p);
        copy->is_from = skua_accept(p, "FROM");
        if (!copy->is_from && !skua_accept(p, "TO"))
            skua_syntax_error(p, "TO or FROM");
        out->query = copy->is_from ? NULL : select_from_table(p, out);
    }
    copy->path = parse_path(p);
    parse_options(p, copy);
}
