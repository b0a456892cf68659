/* sql/parse/define.h: the rules that CREATE and ALTER of a catalog's tables and schemas share. */
#pragma once

#include "sql/ast_define.h"
#include "sql/parse/grammar.h"

/* column.c */

/* Into `column`, whose name has been taken: a type alone, or with NOT NULL, DEFAULT and COMMENT. */
void skua_parse_column_type(skua_parser *p, skua_ast_define *out, skua_ast_column *column);
void skua_parse_column_definition(skua_parser *p, skua_ast_define *out, skua_ast_column *column);
skua_qualified_name skua_parse_column_path(skua_parser *p);
/* Refuses a key or another constraint that stands where a column could. */
void skua_refuse_table_constraint(skua_parser *p);

/* table_clause.c. Each adds its actions to `out`. */

skua_ast_define *skua_begin_define(skua_parser *p, skua_ast_statement_kind kind, skua_ast_statement *out);
/* It spans from `first` to the last token taken. */
void skua_add_action(skua_parser *p, skua_ast_define *out, size_t first, skua_ast_action action);
/* Takes a comma, unless another action of ALTER TABLE follows it. */
bool skua_accept_item_comma(skua_parser *p);
/* A whole number from 1 to `most`. */
int64_t skua_parse_positive(skua_parser *p, const char *what, int64_t most);
skua_name skua_parse_property_name(skua_parser *p);
/* A list in parentheses, of names and values or else of names to remove. */
void skua_parse_properties(skua_parser *p, skua_ast_define *out, bool have_values);
void skua_parse_partition_field(skua_parser *p, skua_ast_define *out, skua_ast_action_kind kind);
/* What follows PARTITIONED BY, and SORTED BY. */
void skua_parse_partitioning(skua_parser *p, skua_ast_define *out);
void skua_parse_sort_order(skua_parser *p, skua_ast_define *out);
/* What follows WRITE. */
void skua_parse_write_order(skua_parser *p, skua_ast_define *out);
/* What follows IDENTIFIER FIELDS. */
void skua_parse_identifiers(skua_parser *p, skua_ast_define *out, skua_ast_action_kind kind);
/* COMMENT or LOCATION. False if neither comes next. */
bool skua_accept_comment_or_location(skua_parser *p, skua_ast_define *out);
