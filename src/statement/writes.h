/* statement/writes.h: what the parts of INSERT, UPDATE, DELETE, MERGE and compaction share. */
#pragma once

#include "statement/changing.h"
#include "table/iceberg/write/edit.h"

/* write.c */

/* The table that a statement's rows go to, on its branch if it names one. */
SKUA_MUST skua_status skua_resolve_changed(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                                           const char *branch, skua_table **out);
/* Binds `ast`, which need not be the statement's own, for a target with these columns. */
SKUA_MUST skua_status skua_bind_written_rows(skua_ctx *cx, skua_statement *statement, const skua_ast_statement *ast,
                                             const skua_write_target *target, skua_program **out);

/* temporary_write.c */

SKUA_MUST skua_status skua_write_temporary(skua_ctx *cx, skua_statement *statement, skua_temporary_table *table);

/* edits.c */

/* `branch` may be NULL. */
SKUA_MUST skua_status skua_begin_edit(skua_ctx *cx, skua_statement *statement, skua_held_table *held,
                                      const char *branch, skua_edit **out);
/* `totals` may be NULL. */
SKUA_MUST skua_status skua_end_edit(skua_ctx *cx, skua_held_table *held, skua_edit *edit, skua_change_totals *totals);
/* Carries out a DELETE, UPDATE or MERGE on the table that the edit follows. */
SKUA_MUST skua_status skua_change_rows(skua_ctx *cx, skua_statement *statement, const skua_ast_statement *ast,
                                       skua_table *table, skua_edit *edit);
/* Runs the program into the edit's data writer, which is open, and closes that. Progress goes from `from` to `to`. */
SKUA_MUST skua_status skua_write_rows(skua_ctx *cx, skua_statement *statement, const skua_program *program,
                                      skua_edit *edit, double from, double to, uint64_t *row_count);
/* What is left of the files that the edit rewrites, as its data writer takes it, and then each row's address if that
 * is asked for. `is_wanted` is NULL, or tells which of those columns are read; the others are NULL. */
const skua_program *skua_scan_of_rewrite(skua_arena *arena, skua_table *table, const skua_edit *edit,
                                         const bool *is_wanted, bool gives_address);
/* `skua_write_rows` for all of that. */
SKUA_MUST skua_status skua_rewrite_files(skua_ctx *cx, skua_statement *statement, skua_table *table, skua_edit *edit,
                                         double from, double to);

/* mending.c */

/* The files are of runs, and the edit's data is closed. */
SKUA_MUST skua_status skua_mend_files(skua_ctx *cx, skua_statement *statement, skua_table *table, skua_edit *edit,
                                      skua_tracked_files files, double from, double to);

/* Handlers for `skua_statement_change`. */
SKUA_MUST skua_handler skua_insert_rows, skua_modify_rows;
