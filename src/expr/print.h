/* expr/print.h: writes an expression as SQL on one line, for people to read. */
#pragma once

#include "base/buffer.h"
#include "expr/expr.h"

/* What to call each column, by id. One that has no name here is written as #id. */
typedef SKUA_LIST(const char *) skua_column_labels;

/* Shared nodes can make a tree's text grow exponentially, so after this many nodes the rest is "...". */
enum { SKUA_MAX_PRINTED_NODES = 1000 };

void skua_expr_print(skua_buffer *buffer, const skua_expr *expr, skua_column_labels labels);
/* The same, in parentheses if it could not otherwise stand in a list joined by AND. */
void skua_expr_print_condition(skua_buffer *buffer, const skua_expr *expr, skua_column_labels labels);
/* One comparison, without a node for it. */
void skua_expr_print_comparison(skua_buffer *buffer, skua_compare_op op, const skua_expr *a, const skua_expr *b,
                                skua_column_labels labels);
void skua_literal_print(skua_buffer *buffer, const skua_value *value);
/* As it is if it is plain, else in double quotes. */
void skua_name_print(skua_buffer *buffer, const char *name);
