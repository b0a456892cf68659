/* statement/handlers.h: a statement's inside, and the function that carries out each kind. Private to this folder. */
#pragma once

#include "base/progress.h"
#include "exec/run.h"
#include "optimizer/optimizer.h"
#include "statement/resolve.h"
#include "statement/statement.h"
#include "table/memory_table.h"

/* A share of a long statement's progress. Only `counted` changes once other threads can see it. */
typedef struct skua_stage {
    double from;
    double to;
    const skua_run *earlier_run;
    _Atomic double counted;
} skua_stage;

/* How EXPLAIN ANALYZE follows a statement that writes: by the first program that it optimizes. */
typedef struct skua_watch {
    bool estimates;
    skua_program *program;
    uint32_t node_count;
    skua_node_profile *profile;
} skua_watch;

struct skua_statement {
    skua_arena *arena;
    skua_arena *lasting; /* the same, unless that is the arena of one try among several */
    skua_environment *environment;
    skua_resolution resolution;
    const skua_ast_statement *ast;
    skua_values parameters;
    _Atomic(skua_run *) run;
    skua_watch *watch; /* may be NULL */
    _Atomic(const skua_stage *) stage;
    const struct skua_procedure_call *call; /* in CALL */
    void *work;                             /* what the handlers of one `skua_statement_change` share */

    skua_texts notices;
    skua_result result;
    const skua_memory_table *rows; /* the result, unless that comes from `run` */
    uint32_t next_row;
};

typedef skua_status skua_handler(skua_ctx *cx, skua_statement *statement);

/* Calls the one for the kind of `statement->ast`. */
SKUA_MUST skua_handler skua_statement_dispatch;
SKUA_MUST skua_handler skua_handle_query, skua_handle_explain;
SKUA_MUST skua_handler skua_handle_create_view, skua_handle_drop_view;
SKUA_MUST skua_handler skua_handle_rename_view, skua_handle_show_create_view;
SKUA_MUST skua_handler skua_handle_create_table, skua_handle_drop_table, skua_handle_truncate, skua_handle_write;
SKUA_MUST skua_handler skua_handle_create_temporary_table, skua_handle_alter_table, skua_handle_rename_table;
SKUA_MUST skua_handler skua_handle_show_create_table, skua_handle_show_properties;
SKUA_MUST skua_handler skua_handle_create_schema, skua_handle_drop_schema;
SKUA_MUST skua_handler skua_handle_create_function, skua_handle_drop_function;
SKUA_MUST skua_handler skua_handle_copy;
SKUA_MUST skua_handler skua_handle_prepare, skua_handle_execute, skua_handle_deallocate;
SKUA_MUST skua_handler skua_handle_call, skua_handle_transaction, skua_handle_vacuum;
SKUA_MUST skua_handler skua_handle_analyze, skua_handle_show_stats;
SKUA_MUST skua_handler skua_handle_set, skua_handle_show_setting;
SKUA_MUST skua_handler skua_handle_use, skua_handle_show_catalogs, skua_handle_show_schemas, skua_handle_show_tables;
SKUA_MUST skua_handler skua_handle_describe;
SKUA_MUST skua_handler skua_handle_attach, skua_handle_detach, skua_handle_refresh_catalog;

/* The full names of the tables in the current namespace. */
SKUA_MUST skua_status skua_statement_list_tables(skua_ctx *cx, skua_statement *statement, skua_qualified_names *out);

/* Before each statement: fails for most while a transaction has failed. */
SKUA_MUST skua_status skua_check_block_usable(skua_ctx *cx, const skua_statement *statement);

/* Makes the statement's result an empty table of VARCHAR columns, for the caller to fill. */
skua_memory_table *skua_statement_give_table(skua_statement *statement, const char *const *column_names, size_t count);

/* From now on the statement's progress lies between `from` and `to`. Within that it follows a run that starts later, or
 * what is counted on the result, whichever is further. */
skua_progress skua_statement_stage(skua_statement *statement, double from, double to);

/* The steps of a query, which EXPLAIN, DESCRIBE and CREATE VIEW share. */
SKUA_MUST skua_status skua_statement_bind(skua_ctx *cx, skua_statement *statement, skua_program **out);
/* `*program` may be replaced. */
SKUA_MUST skua_status skua_statement_optimize(skua_ctx *cx, skua_statement *statement,
                                              const skua_optimizer_options *options, skua_program **program);
SKUA_MUST skua_status skua_statement_run(skua_ctx *cx, skua_statement *statement, const skua_program *program,
                                         skua_node_profile *profile);
/* For a scan of a table that has `plan_files`. */
SKUA_MUST skua_status skua_statement_plan_files(skua_ctx *cx, skua_statement *statement, const skua_plan *node,
                                                const skua_planned_files **out);
/* Runs an optimized program to its end, with its rows going to `writer`. Afterwards the query has no tasks. */
SKUA_MUST skua_status skua_statement_feed(skua_ctx *cx, skua_statement *statement, const skua_program *program,
                                          skua_writer *writer, uint64_t *row_count);

/* Like `skua_statement_bind`, for the rows that an INSERT, UPDATE, DELETE or MERGE writes. */
SKUA_MUST skua_status skua_statement_bind_write(skua_ctx *cx, skua_statement *statement, skua_program **out);
/* Optimizes and runs the program, and changes the table by its rows: wholly, or after a failure not at all. */
SKUA_MUST skua_status skua_statement_write(skua_ctx *cx, skua_statement *statement, skua_temporary_table *table,
                                           skua_program *program);

/* The parts from `first` on, with dots between them. */
const char *skua_join_names(skua_arena *arena, skua_names parts, uint32_t first);

/* Gives the current error a place, and passes the failure on. */
SKUA_INLINE skua_status skua_fail_located(skua_ctx *cx, skua_span span) {
    skua_error_locate(cx, span);
    return SKUA_FAILED;
}
