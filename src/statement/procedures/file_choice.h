/* procedures/file_choice.h: the data files that a procedure's `where` or `partitions` argument means.
 * It reads metadata only, and serves every table that has `plan_files`, also one that cannot be changed. */
#pragma once

#include "rows/byte_map.h"
#include "statement/procedures/procedure.h"

typedef struct skua_partition_term {
    const char *field;
    const char *value; /* NULL for NULL */
} skua_partition_term;
typedef SKUA_LIST(skua_partition_term) skua_partition_terms;

/* {0} means every file. */
typedef struct skua_file_choice {
    const skua_ast_expr *where;
    SKUA_LIST(skua_partition_terms) partitions; /* a file has all the terms of any one */
} skua_file_choice;

/* From the call's arguments at these two positions, which take text. */
SKUA_MUST skua_status skua_file_choice_read(skua_ctx *cx, skua_arena *arena, const skua_procedure_call *call,
                                            uint32_t where, uint32_t partitions, skua_file_choice *out);

/* `*out` is NULL if the choice is of every file. Otherwise it maps the path of each chosen file to its
 * `skua_planned_file`. A file is chosen unless its statistics rule `where` out. `branch` may be NULL. */
SKUA_MUST skua_status skua_file_choice_apply(skua_ctx *cx, skua_statement *statement, const skua_file_choice *choice,
                                             const skua_qualified_name *table, const char *branch,
                                             const skua_byte_map **out);
