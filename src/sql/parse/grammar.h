/* sql/parse/grammar.h: the rules that one part of the grammar borrows from another. None of them gives NULL. */
#pragma once

#include "sql/parse/tokens.h"

/* expression.c */

/* PostgreSQL's levels, loosest first. */
typedef enum {
    SKUA_BINDS_OR,
    SKUA_BINDS_AND,
    SKUA_BINDS_NOT,
    SKUA_BINDS_IS,
    SKUA_BINDS_COMPARISON,
    SKUA_BINDS_MEMBERSHIP,    /* BETWEEN, IN and LIKE */
    SKUA_BINDS_CONCATENATION, /* and every other symbol */
    SKUA_BINDS_SUM,
    SKUA_BINDS_PRODUCT,
    SKUA_BINDS_POWER,
    SKUA_BINDS_SIGN
} skua_precedence;

const skua_ast_expr *skua_parse_expr(skua_parser *p);
/* Stops at the first operator that binds more loosely than `loosest`. */
const skua_ast_expr *skua_parse_operand(skua_parser *p, skua_precedence loosest);
/* One or more. A last comma may stand before a closing bracket. */
skua_ast_exprs skua_parse_exprs(skua_parser *p);
/* PATTERN [ESCAPE CHARACTER], as a regular expression. */
const skua_ast_expr *skua_parse_similar_pattern(skua_parser *p);
/* A list in parentheses. A query there gives a list of one SKUA_AST_SUBQUERY. */
skua_ast_exprs skua_parse_parenthesized(skua_parser *p);

/* A node that spans from `first` to the last token taken, over the arguments that are not NULL. */
skua_ast_expr *skua_ast_node(skua_parser *p, skua_ast_kind kind, size_t first, const skua_ast_expr *a,
                             const skua_ast_expr *b);
/* Also for LIKE ANY, which may become one. `tested` is NULL but for that and ANY. */
skua_ast_expr *skua_ast_subquery(skua_parser *p, skua_ast_kind kind, size_t first, const skua_ast_expr *tested,
                                 const skua_ast_query *query);
skua_ast_expr *skua_ast_operator(skua_parser *p, const char *name, size_t first, const skua_ast_expr *a,
                                 const skua_ast_expr *b);

skua_ast_expr *skua_ast_compare(skua_parser *p, skua_compare_op op, size_t first, const skua_ast_expr *left,
                                const skua_ast_expr *right);

/* primary.c */

const skua_ast_expr *skua_parse_primary(skua_parser *p);
/* NFC and its like, as a quoted literal; NULL if none comes next. */
const skua_ast_expr *skua_parse_optional_normal_form(skua_parser *p);

/* call.c */

/* It has no arguments yet. `label` names the result column. */
skua_ast_expr *skua_ast_named_call(skua_parser *p, size_t first, const char *name, const char *label);
/* The closing parenthesis. */
const skua_ast_expr *skua_close_call(skua_parser *p, skua_ast_expr *node);
/* What follows a function's name: its arguments, WITHIN GROUP, FILTER and OVER. */
const skua_ast_expr *skua_parse_call(skua_parser *p, skua_names path);

/* literal.c */

const skua_ast_expr *skua_ast_literal(skua_parser *p, size_t first, skua_value value);
const skua_ast_expr *skua_ast_null(skua_parser *p, size_t first);
const skua_ast_expr *skua_ast_integer(skua_parser *p, size_t first, int32_t number);
const skua_ast_expr *skua_ast_quoted(skua_parser *p, size_t first, const char *text);
const skua_ast_expr *skua_ast_cast(skua_parser *p, size_t first, const skua_ast_expr *value, skua_ast_type type);
/* A minus sign before a number is part of it, so that the least INT is an INT. */
const skua_ast_expr *skua_ast_negate(skua_parser *p, size_t first, const skua_ast_expr *value);
const char *skua_parse_string(skua_parser *p);
/* A constant or a parameter; NULL if none comes next. */
const skua_ast_expr *skua_parse_optional_literal(skua_parser *p);

/* time.c */

/* CURRENT_DATE and its like, or make_interval; NULL if neither comes next. */
const skua_ast_expr *skua_parse_optional_time_form(skua_parser *p, size_t first);
/* AT TIME ZONE or OVERLAPS after `left`; NULL if there is neither. */
const skua_ast_expr *skua_parse_time_suffix(skua_parser *p, size_t first, const skua_ast_expr *left,
                                            skua_precedence loosest);
/* What follows SET TIME ZONE INTERVAL, as a value of the setting. */
const char *skua_parse_zone_interval(skua_parser *p);

/* type.c */

skua_ast_type skua_parse_type(skua_parser *p);
/* The same, and a time may have fewer digits. */
skua_ast_type skua_parse_cast_type(skua_parser *p);
/* The bracket that ends the parts of a nested type. */
void skua_close_type(skua_parser *p, bool is_angled);
void skua_check_type_depth(skua_parser *p, size_t first, uint32_t depth);
/* DATE '2026-01-31' and its like. */
bool skua_sees_typed_literal(const skua_parser *p);

/* query.c */

bool skua_sees_query(skua_parser *p);
skua_ast_query *skua_parse_full_query(skua_parser *p);
/* What follows WITH, up to the query: the result has only its `ctes` and `recursive`. */
skua_ast_query skua_parse_ctes(skua_parser *p);
/* Only the token after a query in parentheses shows whether it was the start of a longer query. */
bool skua_sees_query_continue(skua_parser *p);
skua_ast_query *skua_continue_query(skua_parser *p, const skua_ast_query *start);
/* What follows ORDER BY. */
skua_ast_sort_items skua_parse_sort_items(skua_parser *p);
skua_ast_query *skua_ast_select_all(skua_parser *p, const skua_ast_source *source);

/* select.c */

/* From SELECT or FROM up to QUALIFY. */
void skua_parse_select(skua_parser *p, skua_ast_select *select);
/* Whether what comes next can only follow a select list or a GROUP BY. */
bool skua_sees_end_of_list(const skua_parser *p);

/* grouping.c */

/* What follows GROUP. */
void skua_parse_group_by(skua_parser *p, skua_ast_select *select);

/* window.c */

/* IGNORE NULLS or RESPECT NULLS, if it is there. */
void skua_parse_null_treatment(skua_parser *p, skua_ast_call *call);
/* That and OVER, after a call. */
void skua_parse_over(skua_parser *p, skua_ast_expr *node);
/* What follows WINDOW. */
skua_ast_windows skua_parse_windows(skua_parser *p);

/* source.c */

const skua_ast_source *skua_parse_from(skua_parser *p);
/* One item of FROM, up to a comma. */
skua_ast_source *skua_parse_joins(skua_parser *p);
/* A table, a file or a table function, without an alias. */
skua_ast_source *skua_parse_relation(skua_parser *p);
/* Of a table function or a procedure. */
skua_ast_argument skua_parse_argument(skua_parser *p, bool follows_named);

/* view.c. Each continues after VIEW. */

void skua_parse_drop_view(skua_parser *p, skua_ast_statement *out);
void skua_parse_alter_view(skua_parser *p, skua_ast_statement *out);

/* procedure.c. It continues after CALL. */

void skua_parse_procedure_call(skua_parser *p, skua_ast_statement *out);

/* sample.c */

/* What follows TABLESAMPLE or USING SAMPLE. Gives a source to stand in the place of `source`. */
skua_ast_source *skua_parse_sample(skua_parser *p, const skua_ast_source *source);

/* attach.c. Each continues after its first word. */

void skua_parse_attach(skua_parser *p, skua_ast_statement *out);
void skua_parse_detach(skua_parser *p, skua_ast_statement *out);
void skua_parse_refresh(skua_parser *p, skua_ast_statement *out);

/* copy.c. It continues after COPY. */

void skua_parse_copy(skua_parser *p, skua_ast_statement *out);

/* statement.c */

/* A statement that has a plan: a query, INSERT, UPDATE, DELETE or MERGE. */
void skua_parse_planned(skua_parser *p, skua_ast_statement *out);
/* Expects the end of the text, and tells whether all went well. */
SKUA_MUST skua_status skua_parser_finish(skua_parser *p);

/* table.c, function.c and prepare.c. Each continues after the words that name the statement. */

void skua_parse_table(skua_parser *p, skua_ast_statement *out);
void skua_parse_drop_table(skua_parser *p, skua_ast_statement *out);
void skua_parse_truncate(skua_parser *p, skua_ast_statement *out);
void skua_parse_analyze(skua_parser *p, skua_ast_statement *out);
void skua_parse_show_stats(skua_parser *p, skua_ast_statement *out);
void skua_parse_function(skua_parser *p, skua_ast_statement *out);
void skua_parse_drop_function(skua_parser *p, skua_ast_statement *out);
void skua_parse_prepare(skua_parser *p, skua_ast_statement *out);
void skua_parse_execute(skua_parser *p, skua_ast_statement *out);
void skua_parse_deallocate(skua_parser *p, skua_ast_statement *out);

/* write.c */

/* INSERT, UPDATE, DELETE or MERGE, maybe after WITH. False if none comes next. */
bool skua_accept_write(skua_parser *p, skua_ast_statement *out);
/* Sets the statement's name, branch and source, and gives what its columns may be qualified by. */
const char *skua_parse_changed_table(skua_parser *p, skua_ast_statement *out);
skua_name skua_parse_target_column(skua_parser *p, const char *table_name);
skua_ast_assignments skua_parse_assignments(skua_parser *p, const char *table_name);
void skua_refuse_write_endings(skua_parser *p);
/* The name and the branch. The result is also the statement's `source`. */
skua_ast_source *skua_parse_written_table(skua_parser *p, skua_ast_statement *out);

/* merge.c and transaction.c. Each continues after the words that name the statement. */

void skua_parse_merge(skua_parser *p, skua_ast_statement *out);
void skua_parse_begin(skua_parser *p, skua_ast_statement *out);
void skua_parse_commit(skua_parser *p, skua_ast_statement *out);
void skua_parse_rollback(skua_parser *p, skua_ast_statement *out);
void skua_parse_savepoint(skua_parser *p, skua_ast_statement *out);
void skua_parse_release(skua_parser *p, skua_ast_statement *out);

/* table.c, for create_table.c. */

/* Whether a parenthesis opens column definitions, and not only names for a query's columns. */
bool skua_sees_column_definitions(skua_parser *p);
void skua_refuse_serial(skua_parser *p);
/* What follows AS. */
void skua_parse_table_query(skua_parser *p, skua_ast_statement *out);

/* create_table.c, alter_table.c and schema.c. Each continues after the words that name the statement. */

void skua_parse_catalog_table(skua_parser *p, skua_ast_statement *out);
void skua_parse_replace_table(skua_parser *p, skua_ast_statement *out);
void skua_parse_show_create_table(skua_parser *p, skua_ast_statement *out);
void skua_parse_show_properties(skua_parser *p, skua_ast_statement *out);
void skua_parse_alter_table(skua_parser *p, skua_ast_statement *out);
void skua_parse_comment_on(skua_parser *p, skua_ast_statement *out);
bool skua_accept_schema_word(skua_parser *p);
void skua_parse_create_schema(skua_parser *p, skua_ast_statement *out);
void skua_parse_drop_schema(skua_parser *p, skua_ast_statement *out);

/* nested.c. The first five continue after their opening bracket. */

const skua_ast_expr *skua_parse_array(skua_parser *p, size_t first);
const skua_ast_expr *skua_parse_array_call(skua_parser *p, size_t first);
const skua_ast_expr *skua_parse_struct(skua_parser *p, size_t first);
const skua_ast_expr *skua_parse_struct_pack(skua_parser *p, size_t first);
const skua_ast_expr *skua_parse_map(skua_parser *p, size_t first);
/* A subscript or a field after `left`; NULL if there is none. */
const skua_ast_expr *skua_parse_access(skua_parser *p, size_t first, const skua_ast_expr *left);
