/* sql/parser.h: turns the text of one statement into a syntax tree, in the caller's arena.
 * Errors carry their place, in bytes from the start of the text. Syntax that Skua knows and does not run fails with
 * SKUA_NOT_SUPPORTED and its name. */
#pragma once

#include "sql/ast_statement.h"

/* Every later stage recurses on trees, so these bound its stack. Beyond them: SKUA_TOO_COMPLEX. */
enum {
    SKUA_MAX_NESTING = 200, /* parentheses, calls, subqueries and views inside one another */
    SKUA_MAX_HEIGHT = 1000  /* of a tree, which chains of operators, joins and CTEs raise without nesting */
};

/* The text holds at most one statement, with or without its semicolon; `skua_first_statement` cuts up a script. */
SKUA_MUST skua_status skua_parse_statement(skua_ctx *cx, skua_arena *arena, const char *text, size_t size,
                                           skua_ast_statement **out);

/* For stored texts, which take no parameters: a view's query and a row condition. */
SKUA_MUST skua_status skua_parse_query(skua_ctx *cx, skua_arena *arena, const char *text, const skua_ast_query **out);
SKUA_MUST skua_status skua_parse_expression(skua_ctx *cx, skua_arena *arena, const char *text,
                                            const skua_ast_expr **out);
/* What follows ORDER BY. */
SKUA_MUST skua_status skua_parse_sort_list(skua_ctx *cx, skua_arena *arena, const char *text, skua_ast_sort_items *out);
/* What follows the name in CREATE FUNCTION. */
SKUA_MUST skua_status skua_parse_function_text(skua_ctx *cx, skua_arena *arena, const char *text,
                                               const skua_ast_function **out);
/* "t" or "db.t". Reserved words need no quotes. */
SKUA_MUST skua_status skua_parse_table_name(skua_ctx *cx, skua_arena *arena, const char *text,
                                            skua_qualified_name *out);
/* A type as CAST takes it: "DECIMAL(9,2)". */
SKUA_MUST skua_status skua_parse_type_name(skua_ctx *cx, skua_arena *arena, const char *text, skua_type *out);
