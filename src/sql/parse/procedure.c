/* CALL, and the names of tables that procedures take as text. */
#include "sql/parse/grammar.h"

void skua_parse_procedure_call(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_CALL_PROCEDURE;
    out->name = skua_parse_qualified_name(p, 3);
    skua_expect(p, "(");
    if (skua_accept(p, ")"))
        return;
    skua_ast_argument argument = {0};
    do {
        argument = skua_parse_argument(p, argument.name.text != NULL);
        SKUA_PUSH(p->arena, &out->call_arguments, argument);
    } while (skua_accept(p, ","));
    skua_expect(p, ")");
}

skua_status skua_parse_table_name(skua_ctx *cx, skua_arena *arena, const char *text, skua_qualified_name *out) {
    skua_parser p;
    skua_parser_start(&p, cx, arena, text, strlen(text));
    *out = (skua_qualified_name){0};
    do
        SKUA_PUSH(arena, &out->parts, skua_parse_label(&p));
    while (out->parts.count < SKUA_MAX_NAME_PARTS && skua_accept(&p, "."));
    if (p.token.kind != SKUA_TOKEN_END)
        skua_syntax_error(&p, NULL);
    return skua_parser_finish(&p);
}
