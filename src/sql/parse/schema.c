/* CREATE SCHEMA and DROP SCHEMA. */
#include "sql/parse/define.h"

bool skua_accept_schema_word(skua_parser *p) {
    return skua_accept(p, "SCHEMA") || skua_accept(p, "NAMESPACE") || skua_accept(p, "DATABASE");
}

static bool accept_clause(skua_parser *p, skua_ast_define *out) {
    skua_refuse_any(p, (const skua_refusal[]){{"AUTHORIZATION"}, {0}});
    bool is_with = skua_accept(p, "WITH");
    if (!skua_accept(p, "PROPERTIES") && !skua_accept(p, "DBPROPERTIES") && !is_with)
        return skua_accept_comment_or_location(p, out);
    skua_parse_properties(p, out, true);
    return true;
}

static void refuse_modifiers(skua_parser *p, const skua_ast_statement *out) {
    if (out->or_replace || out->temporary)
        skua_parser_fail(p, SKUA_SYNTAX_ERROR, skua_token_span(p->previous), "a schema cannot be %s",
                         out->temporary ? "temporary" : "replaced");
}

void skua_parse_create_schema(skua_parser *p, skua_ast_statement *out) {
    refuse_modifiers(p, out);
    skua_ast_define *define = skua_begin_define(p, SKUA_AST_CREATE_SCHEMA, out);
    out->if_not_exists = skua_accept(p, "IF NOT EXISTS");
    out->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS - 1);
    while (accept_clause(p, define))
        continue;
}

void skua_parse_drop_schema(skua_parser *p, skua_ast_statement *out) {
    refuse_modifiers(p, out);
    skua_ast_define *define = skua_begin_define(p, SKUA_AST_DROP_SCHEMA, out);
    out->if_exists = skua_accept(p, "IF EXISTS");
    out->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS - 1);
    skua_refuse_any(p, (const skua_refusal[]){{",", "dropping several schemas at once"}, {0}});
    define->cascades = !skua_accept(p, "RESTRICT") && skua_accept(p, "CASCADE");
}
