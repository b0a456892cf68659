/* DROP VIEW and ALTER VIEW. */
#include "sql/parse/grammar.h"

void skua_parse_drop_view(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_DROP_VIEW;
    out->if_exists = skua_accept(p, "IF EXISTS");
    do
        SKUA_PUSH(p->arena, &out->names, skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS));
    while (skua_accept(p, ","));
    skua_refuse_any(p, (const skua_refusal[]){{"CASCADE", "DROP VIEW CASCADE"}, {0}});
    skua_accept(p, "RESTRICT");
}

void skua_parse_alter_view(skua_parser *p, skua_ast_statement *out) {
    static const skua_refusal refused[] = {{"AS", "ALTER VIEW ... AS"},
                                           {"SET", "ALTER VIEW ... SET"},
                                           {"UNSET", "ALTER VIEW ... UNSET"},
                                           {"RESET", "ALTER VIEW ... RESET"},
                                           {"ALTER", "ALTER VIEW ... ALTER COLUMN"},
                                           {"RENAME COLUMN", "ALTER VIEW ... RENAME COLUMN"},
                                           {"OWNER", "ALTER VIEW ... OWNER"},
                                           {0}};
    out->kind = SKUA_AST_RENAME_VIEW;
    out->if_exists = skua_accept(p, "IF EXISTS");
    out->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
    skua_refuse_any(p, refused);
    skua_expect(p, "RENAME");
    skua_expect(p, "TO");
    SKUA_PUSH(p->arena, &out->names, skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS));
}
