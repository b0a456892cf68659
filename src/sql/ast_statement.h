/* sql/ast_statement.h: the top of a syntax tree: which statement it is, and its parts besides a query. */
#pragma once

#include "sql/ast.h"

typedef enum {
    SKUA_AST_EMPTY,     /* only white space, comments and semicolons */
    SKUA_AST_QUERY,     /* query */
    SKUA_AST_INSERT,    /* name, branch, columns or by_name, partition, query (absent for DEFAULT VALUES); overwrites,
                           source, where */
    SKUA_AST_UPDATE,    /* name, branch, source, assignments, where */
    SKUA_AST_DELETE,    /* name, branch, source, where */
    SKUA_AST_MERGE,     /* name, branch, source: the join, merge_clauses */
    SKUA_AST_BEGIN,     /* is_read_only */
    SKUA_AST_COMMIT,    /* nothing */
    SKUA_AST_ROLLBACK,  /* name: nothing, or a savepoint */
    SKUA_AST_SAVEPOINT, /* name */
    SKUA_AST_RELEASE,   /* name */
    SKUA_AST_TRUNCATE,  /* names */
    SKUA_AST_CREATE_TABLE, /* name, temporary, or_replace, if_not_exists; definitions and keys, or columns and query */
    SKUA_AST_ALTER_TABLE,  /* name, if_exists, define */
    SKUA_AST_RENAME_TABLE, /* name, if_exists, define */
    SKUA_AST_SHOW_CREATE_TABLE, /* name */
    SKUA_AST_SHOW_PROPERTIES,   /* name, define */
    SKUA_AST_CREATE_SCHEMA,     /* name, if_not_exists, define */
    SKUA_AST_DROP_SCHEMA,       /* name, if_exists, define */
    SKUA_AST_DROP_TABLE,        /* names, if_exists, define */
    SKUA_AST_CREATE_VIEW,       /* name, temporary, columns, query, query_text, or_replace, if_not_exists */
    SKUA_AST_DROP_VIEW,         /* names, temporary, if_exists */
    SKUA_AST_RENAME_VIEW,       /* name, if_exists, names: the new one */
    SKUA_AST_SHOW_CREATE_VIEW,  /* name */
    SKUA_AST_SHOW_VIEWS,        /* as SHOW_TABLES */
    SKUA_AST_CREATE_FUNCTION,   /* name, function, temporary, or_replace, if_not_exists */
    SKUA_AST_DROP_FUNCTION,     /* name, temporary, if_exists; function, with only its parameters, if they are given */
    SKUA_AST_COPY,              /* copy; for TO a query, and for FROM name and columns */
    SKUA_AST_PREPARE,           /* name, types, prepared, query_text: the whole statement */
    SKUA_AST_EXECUTE,           /* name, arguments */
    SKUA_AST_DEALLOCATE,        /* name (absent for ALL) */
    SKUA_AST_CALL_PROCEDURE,    /* name, call_arguments */
    SKUA_AST_VACUUM,            /* names: none for the whole namespace */
    SKUA_AST_ANALYZE,           /* analyzed: none for the whole namespace */
    SKUA_AST_SHOW_STATS,        /* source */
    SKUA_AST_USE,               /* name: [catalog.]namespace, or a catalog alone */
    SKUA_AST_SET,               /* setting, value, value_span, global */
    SKUA_AST_RESET,             /* setting (absent for RESET ALL), global. SET name TO DEFAULT too */
    SKUA_AST_SHOW_SETTING,      /* setting (absent for SHOW ALL) */
    SKUA_AST_SHOW_CATALOGS,     /* nothing */
    SKUA_AST_SHOW_SCHEMAS,      /* name: nothing, or a catalog */
    SKUA_AST_SHOW_TABLES,       /* name: nothing, or [catalog.]namespace */
    SKUA_AST_DESCRIBE_TABLE,    /* name: a table or a view. query: SELECT * FROM it */
    SKUA_AST_DESCRIBE_QUERY,    /* query. For DESCRIBE 'file' and DESCRIBE function(...), SELECT * FROM it */
    SKUA_AST_ATTACH,            /* name, value: the location, options, persistent, if_not_exists */
    SKUA_AST_DETACH,            /* name, if_exists */
    SKUA_AST_REFRESH_CATALOG    /* name */
} skua_ast_statement_kind;

typedef struct skua_ast_explain {
    bool analyze;
    bool verbose;
    bool phases;
    bool costs; /* true unless COSTS OFF */
    bool json;
} skua_ast_explain;

typedef struct skua_ast_option {
    skua_name name;
    const char *value; /* a string without its quotes, a word or a number */
} skua_ast_option;

typedef struct skua_ast_definition {
    skua_name name;
    skua_ast_type type;
    bool not_null;
    const char *default_text; /* NULL if there is none */
    skua_span default_span;
} skua_ast_definition;

/* PRIMARY KEY or UNIQUE. */
typedef struct skua_ast_key {
    const char *name; /* of CONSTRAINT name, or NULL */
    skua_span span;
    skua_names columns;
    bool is_primary;
    bool nulls_collide;
} skua_ast_key;

typedef struct skua_ast_assignment {
    skua_names path; /* a column, and then fields inside it */
    const skua_ast_expr *value;
    bool starts_with_table; /* the first of several names is the table's, though a column may have it too */
    /* In (a, b) = (query), all have the same `value`: a subquery that gives its row as a struct. Elsewhere both are 0.
     */
    uint32_t row_width;
    uint32_t row_position;
} skua_ast_assignment;
typedef SKUA_LIST(skua_ast_assignment) skua_ast_assignments;

typedef enum { SKUA_MERGE_MATCHED, SKUA_MERGE_SOURCE_ONLY, SKUA_MERGE_TARGET_ONLY } skua_merge_rows;
typedef enum { SKUA_MERGE_NOTHING, SKUA_MERGE_DELETE, SKUA_MERGE_UPDATE, SKUA_MERGE_INSERT } skua_merge_action;

typedef struct skua_ast_merge_clause {
    skua_span span;
    skua_merge_rows rows;
    const skua_ast_expr *condition; /* may be NULL */
    skua_merge_action action;
    bool takes_all; /* UPDATE SET * and INSERT * */
    skua_ast_assignments assignments;
    skua_names columns;
    skua_ast_exprs values;
} skua_ast_merge_clause;

typedef struct skua_ast_analyzed {
    skua_qualified_name name;
    skua_names columns; /* none for all */
} skua_ast_analyzed;

typedef struct skua_ast_parameter {
    skua_name name;     /* may be absent */
    skua_ast_type type; /* SKUA_UNKNOWN takes any */
    const skua_ast_expr *default_value;
} skua_ast_parameter;

/* In its body, $1 is its own first parameter. */
typedef struct skua_ast_function {
    SKUA_LIST(skua_ast_parameter) parameters;
    skua_ast_type result; /* SKUA_UNKNOWN: the body's */
    bool is_strict;
    const skua_ast_expr *body;
    const char *parameters_text; /* with the parentheses */
    const char *body_text;       /* all that follows them */
} skua_ast_function;

typedef struct skua_ast_statement {
    skua_ast_statement_kind kind;
    uint32_t parameter_count; /* how many `?`, or the highest `$n` */
    const skua_ast_query *query;
    bool is_explained; /* EXPLAIN stands before it */
    skua_ast_explain explain;

    skua_qualified_name name;
    skua_names columns;
    const char *query_text;
    bool or_replace;
    bool if_not_exists;
    bool if_exists;
    bool temporary;
    bool by_name;

    skua_qualified_names names;
    SKUA_LIST(skua_ast_definition) definitions;
    SKUA_LIST(skua_ast_key) keys;
    const struct skua_ast_define *define; /* for a catalog's table, in place of those two */
    bool without_data;                    /* AS query WITH NO DATA */
    const skua_ast_source *source;        /* the table that changes, joined with those of FROM or USING */
    const skua_ast_query *with;           /* only for its `ctes`, before a statement that writes; may be NULL */
    const char *branch;                   /* NULL for the main one */
    skua_ast_assignments assignments;
    skua_ast_assignments partition; /* a value may be NULL */
    bool overwrites;
    SKUA_LIST(skua_ast_merge_clause) merge_clauses;
    bool is_read_only;
    const skua_ast_expr *where;
    SKUA_LIST(skua_ast_analyzed) analyzed;

    const struct skua_ast_copy *copy;
    const skua_ast_function *function;
    struct skua_ast_statement *prepared;
    SKUA_LIST(skua_ast_type) types;
    skua_ast_exprs arguments;
    SKUA_LIST(skua_ast_argument) call_arguments;

    skua_name setting;
    const char *value; /* a string without its quotes, a word or a signed number; a list of them is joined by commas */
    skua_span value_span;
    bool global;

    SKUA_LIST(skua_ast_option) options;
    bool persistent;
} skua_ast_statement;
