/* sql/binder.h: resolves a query's names and types, and gives the plan that says what it means.
 * The plan is not fit to run: subqueries are dependent joins, and CTEs and views are shared plans, until the optimizer
 * has rewritten them. The binder knows no catalog; it asks a resolver, on the calling thread. */
#pragma once

#include "base/text.h"
#include "plan/plan.h"
#include "sql/ast_statement.h"

typedef SKUA_LIST(const char *) skua_texts;

/* Whose text a name stands in, which decides what temporary things it can mean. */
typedef enum {
    SKUA_HELD_BY_VIEW,
    SKUA_HELD_BY_TEMPORARY_FUNCTION,
    SKUA_HELD_BY_STORED_FUNCTION,
    SKUA_HELD_BY_STORED_VIEW
} skua_text_holder;

/* Where a name without a catalog or a schema is looked up. */
typedef struct skua_namespace {
    const char *catalog;
    const char *schema;
    skua_text_holder holder; /* if it is the home of a stored text */
} skua_namespace;

typedef struct skua_view {
    const char *name;
    const char *text;        /* its query */
    skua_texts column_names; /* rename the first columns; may be empty */
    skua_namespace home;     /* the current namespace when it was defined */
} skua_view;

typedef struct skua_sql_function {
    const char *name;
    const skua_ast_function *ast;
    skua_namespace home;
} skua_sql_function;

typedef struct skua_relation_name {
    const char *catalog; /* NULL if it was not written */
    const char *schema;  /* the same */
    const char *name;
    const skua_namespace *home;       /* of the stored text that holds the name; NULL in the statement's own */
    const skua_table_argument *point; /* NULL, or the version or time to travel to */
} skua_relation_name;

/* Of three or more parts, the first is taken for the catalog; a resolver may find that it starts a nested schema. */
skua_relation_name skua_relation_name_of(skua_arena *arena, skua_names parts, const skua_namespace *home);

/* One of the two. Both must outlive the binding. Uses of a view share a plan if they resolve to one address. */
typedef struct skua_relation {
    skua_table *table;
    const skua_view *view;
} skua_relation;

/* A callback's error needs no place: the binder adds it. A table may be given out more than once. */
typedef struct skua_resolver {
    void *context;
    /* Fails with SKUA_UNDEFINED_TABLE, and the nearest name as a hint, if there is none. */
    SKUA_MUST skua_status (*find_relation)(skua_ctx *cx, void *context, const skua_relation_name *name,
                                           skua_relation *out);
    /* `call->schema` is the function's qualifier, or NULL. A quoted literal or a bare NULL arrives as VARCHAR. */
    SKUA_MUST skua_status (*open_function)(skua_ctx *cx, void *context, const skua_table_name *call, skua_table **out);
    /* Optional, called for each use of a table. Adds conditions in SQL over the table's columns; the query sees only
     * rows that pass them all, through a barrier. */
    SKUA_MUST skua_status (*row_conditions)(skua_ctx *cx, void *context, const skua_table *table, skua_texts *out);
    /* Optional, for a name that no built-in function has. Gives one address for one function. If there is none, `*out`
     * is NULL and `name` has been offered the others. */
    SKUA_MUST skua_status (*find_function)(skua_ctx *cx, void *context, const skua_namespace *home, skua_nearest *name,
                                           const skua_sql_function **out);
} skua_resolver;

/* What the binder would ask its resolver for. */
typedef struct skua_mention {
    skua_relation_name relation;
    const skua_table_name *call; /* not NULL: a table function instead */
} skua_mention;

/* For one of a query's `relations`. False if only binding the query can tell. */
bool skua_bind_mention(skua_ctx *cx, skua_arena *arena, const skua_ast_source *source, const skua_namespace *home,
                       skua_values parameters, skua_mention *out);

/* `parameters` holds a value for each one that the statement uses. The plan refers to them by position and depends on
 * their types; it depends on their values only where they are arguments of a table function. A value of type
 * SKUA_UNKNOWN is text or NULL that its context converts. The program lives in `arena`. */
SKUA_MUST skua_status skua_bind_query(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver,
                                      const skua_ast_query *query, skua_values parameters, skua_program **out);

/* Appends the names and types of a view's columns. */
SKUA_MUST skua_status skua_bind_view_columns(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver,
                                             const skua_view *view, skua_fields *out);

typedef struct skua_write_target {
    skua_fields schema;
    const char *const *defaults; /* NULL, or for each column an expression or NULL */
    bool has_lineage;            /* its first hidden column is a row's id, which an update keeps */
    bool may_lose_fields;        /* a struct may bring fields that its column lacks, as in a cast */
} skua_write_target;

/* The rows that a statement writes. Those of an INSERT have the target's columns, in its order and of its types. The
 * others are as table/replaced_rows.h says; with lineage, a new row ends with its id, if it has one, and a NULL. */
SKUA_MUST skua_status skua_bind_write(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver,
                                      const skua_ast_statement *statement, const skua_write_target *target,
                                      skua_values parameters, skua_program **out);
/* Whether `text` is fit to be the default of `field`. */
SKUA_MUST skua_status skua_check_default(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver,
                                         const skua_field *field, const char *text);

/* The value that a catalog's table stores as the default of a column of this type. It must be constant. */
SKUA_MUST skua_status skua_bind_stored_default(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver,
                                               const skua_ast_expr *ast, skua_type type, skua_value *out);

/* Binds the function's body, with its defaults and otherwise NULLs as the arguments. */
SKUA_MUST skua_status skua_try_function(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver,
                                        const skua_sql_function *function);
/* The value of one argument of EXECUTE. A `declared` type of SKUA_UNKNOWN leaves it its own. */
SKUA_MUST skua_status skua_bind_execute_argument(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver,
                                                 const skua_ast_expr *ast, skua_ast_type declared,
                                                 skua_values parameters, skua_value *out);
/* The value of one argument of CALL, which must be text or convert implicitly to `type`. */
SKUA_MUST skua_status skua_bind_call_argument(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver,
                                              const skua_ast_expr *ast, skua_type type, skua_values parameters,
                                              skua_value *out);
