/* Changes to a temporary table. Each is a query whose rows change the table as they arrive. */
#include "statement/writes.h"
#include "table/replaced_rows.h"

typedef struct change {
    skua_row_dropper dropper;
    skua_temporary_table *table;
    uint64_t *dropped; /* a bit for each old row that goes; NULL for an INSERT */
    uint64_t changed_rows;
} change;

static skua_status drop_row(skua_ctx *cx, skua_row_dropper *dropper, uint64_t position, bool *was_there) {
    const change *self = SKUA_CONTAINER(dropper, change, dropper);
    *was_there = !skua_bit_get(self->dropped, position);
    skua_bit_set(self->dropped, position);
    return SKUA_OK;
}

static skua_status apply_batch(skua_ctx *cx, skua_arena *scratch, change *self, const skua_batch *batch) {
    skua_batch added = *batch;
    uint32_t changed_count = batch->count;
    if (self->dropped) {
        skua_temporary_table_replace(self->table);
        SKUA_TRY(skua_replace_rows(cx, scratch, &self->dropper, batch, &added, &changed_count));
    }
    self->changed_rows += changed_count;
    return added.count > 0 ? skua_temporary_table_append(cx, scratch, self->table, &added) : SKUA_OK;
}

static skua_status apply_rows(skua_ctx *cx, skua_run *run, change *self) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    for (;;) {
        const skua_batch *batch = NULL;
        SKUA_TRY(skua_run_next(cx, run, &batch));
        if (!batch)
            break;
        skua_arena_reset(&scratch);
        SKUA_TRY(apply_batch(cx, &scratch, self, batch));
    }
    return self->dropped && self->table->is_replacing
               ? skua_temporary_table_keep(cx, &scratch, self->table, self->dropped)
               : SKUA_OK;
}

skua_status skua_statement_write(skua_ctx *cx, skua_statement *statement, skua_temporary_table *table,
                                 skua_program *program) {
    skua_ast_statement_kind kind = statement->ast->kind;
    change self = {{drop_row, kind == SKUA_AST_DELETE ? 0 : table->definition.schema.count, kind == SKUA_AST_MERGE},
                   table};
    if (kind == SKUA_AST_UPDATE || kind == SKUA_AST_DELETE || kind == SKUA_AST_MERGE) {
        size_t word_count = skua_bit_words(table->rows->store.row_count);
        SKUA_TRY(skua_arena_alloc(cx, statement->arena, word_count, sizeof *self.dropped, (void *)&self.dropped));
        memset(self.dropped, 0, word_count * sizeof *self.dropped);
    }
    SKUA_TRY(skua_statement_optimize(cx, statement, &(skua_optimizer_options){0}, &program));
    SKUA_TRY(skua_statement_run(cx, statement, program, NULL));
    if (statement->ast->overwrites)
        skua_temporary_table_replace(table);
    skua_status status = apply_rows(cx, statement->run, &self);
    skua_query_drain(cx->query); /* its tasks may still read the old rows */
    if (status == SKUA_OK)
        skua_temporary_table_commit(table);
    else
        skua_temporary_table_roll_back(table);
    statement->result.changed_rows = self.changed_rows;
    return status;
}

skua_status skua_write_temporary(skua_ctx *cx, skua_statement *statement, skua_temporary_table *table) {
    const skua_ast_statement *ast = statement->ast;
    skua_program *program = NULL;
    if (ast->kind == SKUA_AST_INSERT && (ast->where || ast->partition.count > 0))
        return skua_fail_at(cx, SKUA_NOT_SUPPORTED, ast->name.span,
                            "INSERT with PARTITION or WHERE is not supported for a temporary table");
    SKUA_TRY(skua_block_save_rows(cx, statement->environment, table));
    SKUA_TRY(skua_statement_bind_write(cx, statement, &program));
    return skua_statement_write(cx, statement, table, program);
}
