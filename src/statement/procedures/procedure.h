/* procedures/procedure.h: what CALL can call. A procedure declares its parameters, and is given checked values.
 * To add one, define it in this folder, declare it below, and put it in the list in call.c. */
#pragma once

#include "statement/changing.h"

typedef enum {
    SKUA_TAKES_TABLE,    /* VARCHAR, read as a name into the call's `table` */
    SKUA_TAKES_TEXT,     /* VARCHAR */
    SKUA_TAKES_BOOLEAN,  /* BOOLEAN */
    SKUA_TAKES_INTEGER,  /* BIGINT */
    SKUA_TAKES_TIME,     /* TIMESTAMPTZ */
    SKUA_TAKES_INTEGERS, /* BIGINT[] */
    SKUA_TAKES_OPTIONS,  /* MAP(VARCHAR, VARCHAR) */
    SKUA_TAKES_NOTHING   /* another engine's parameter, which is refused by name */
} skua_argument_kind;

typedef struct skua_procedure_parameter {
    const char *name;
    skua_argument_kind kind;
    bool is_required;
} skua_procedure_parameter;

typedef struct skua_procedure_call {
    skua_qualified_name table;
    const skua_value *values; /* one for each parameter; NULL where it was not given */
    const skua_span *spans;   /* likewise, for errors */
} skua_procedure_call;

typedef struct skua_procedure {
    const char *name;
    const char *aliases;                        /* separated by spaces; may be NULL */
    const skua_procedure_parameter *parameters; /* ends with {0} */
    /* The call is also `statement->call`, for handlers. It outlasts every try of `skua_statement_change`. */
    SKUA_MUST skua_status (*run)(skua_ctx *cx, skua_statement *statement, const skua_procedure_call *call);
} skua_procedure;

extern const skua_procedure skua_compact_procedure, skua_rewrite_manifests_procedure, skua_expire_snapshots_procedure,
    skua_fast_forward_procedure, skua_remove_orphan_files_procedure, skua_rollback_to_snapshot_procedure,
    skua_rollback_to_timestamp_procedure, skua_set_current_snapshot_procedure, skua_rewrite_file_index_procedure;

typedef struct skua_result_column {
    const char *name;
    skua_type_id type;
} skua_result_column;

/* Makes the statement's result an empty table, for the caller to fill. */
skua_memory_table *skua_procedure_give_table(skua_statement *statement, const skua_result_column *columns,
                                             size_t count);
/* Makes it one row of BIGINT columns. */
void skua_procedure_give_counts(skua_statement *statement, const char *const *names, const int64_t *counts,
                                size_t count);

typedef struct skua_procedure_option {
    const char *name;
    const char *value; /* NULL for NULL */
} skua_procedure_option;
typedef SKUA_LIST(skua_procedure_option) skua_procedure_options;

/* The entries of a map; none for NULL. */
skua_procedure_options skua_argument_options(skua_arena *arena, const skua_value *map);
/* A VARCHAR as a C string; NULL for NULL. */
const char *skua_argument_text(skua_arena *arena, const skua_value *value);
/* Reads "t" or "db.t", whose parts may be quoted. `catalog` is NULL, or the one that the name must lie in. */
SKUA_MUST skua_status skua_argument_table_name(skua_ctx *cx, skua_statement *statement, const char *catalog,
                                               const char *text, skua_span span, skua_qualified_name *out);
