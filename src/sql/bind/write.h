/* sql/bind/write.h: what binding INSERT, UPDATE, DELETE and MERGE have in common. */
#pragma once

#include "sql/bind/bind.h"

typedef struct skua_write_binder {
    skua_binder *b;
    const skua_ast_statement *ast;
    const skua_write_target *target;
    skua_scope *scope;
    skua_positions named;       /* the columns that are given values, in the statement's order */
    const skua_expr **defaults; /* by column, once bound */
    skua_bound_columns old;     /* of the table that changes, its hidden ones too */
} skua_write_binder;

/* Binds the statement's FROM, and makes all of it visible. */
SKUA_MUST skua_status skua_bind_changed_source(skua_write_binder *w, const skua_ast_source *ast, skua_source **out);
void skua_see_only(skua_write_binder *w, const skua_source *source);
SKUA_MUST skua_status skua_use_address(skua_write_binder *w, const skua_expr **out);
SKUA_MUST skua_status skua_use_old(skua_write_binder *w, uint32_t column, const skua_expr **out);

SKUA_MUST skua_status skua_find_written_column(skua_write_binder *w, skua_name name, uint32_t *out);
/* Converts `*value` to the field's type. */
SKUA_MUST skua_status skua_assign(skua_write_binder *w, const skua_field *field, const skua_expr **value);
/* An expression or DEFAULT, as the value of a column, or of a field inside one. */
SKUA_MUST skua_status skua_bind_cell(skua_write_binder *w, uint32_t column, const skua_ast_expr *ast,
                                     const skua_expr **out);
SKUA_MUST skua_status skua_bind_field_cell(skua_write_binder *w, const skua_field *field, const skua_ast_expr *ast,
                                           const skua_expr **out);
/* Fills `row` with the new value of each of the target's columns. */
SKUA_MUST skua_status skua_bind_set_list(skua_write_binder *w, skua_ast_assignments assignments, skua_exprs row);

/* Both give a value for each of the target's columns, and then those of its lineage. */
SKUA_MUST skua_status skua_bind_updated_row(skua_write_binder *w, skua_ast_assignments assignments, skua_exprs *out);
SKUA_MUST skua_status skua_bind_inserted_row(skua_write_binder *w, skua_names columns, skua_ast_exprs values,
                                             skua_span span, skua_exprs *out);
/* After the steps of the scope's clause. */
skua_bound_query skua_project_written(skua_write_binder *w, skua_plan *input, skua_exprs row);

SKUA_MUST skua_status skua_bind_merge(skua_write_binder *w, skua_bound_query *out);
