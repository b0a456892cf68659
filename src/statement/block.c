#include "statement/environment.h"

void skua_block_begin(skua_environment *environment, bool is_read_only) {
    environment->transaction = skua_transaction_begin(&environment->globals->budget, true);
    environment->block = (skua_transaction_block){true, is_read_only};
    skua_block_add_savepoint(environment, NULL);
}

void skua_block_add_savepoint(skua_environment *environment, const char *name) {
    skua_transaction_block *block = &environment->block;
    SKUA_PUSH(&block->arena, &block->savepoints,
              {skua_arena_copy_text(&block->arena, name), skua_transaction_mark(environment->transaction),
               block->undos.count});
}

void skua_block_rewind(skua_ctx *cx, skua_environment *environment, uint32_t savepoint) {
    skua_transaction_block *block = &environment->block;
    skua_savepoint target = block->savepoints.items[savepoint];
    block->savepoints.count = savepoint + 1;
    block->has_failed = false;
    skua_transaction_rewind(cx, environment->transaction, target.change_count);
    block->is_open = false; /* so that undoing is not itself noted */
    while (block->undos.count > target.undo_count) {
        skua_undo undo = block->undos.items[--block->undos.count];
        if (undo.created)
            skua_environment_drop_relation(environment, undo.created);
        else if (undo.dropped)
            skua_environment_add_relation(environment, undo.dropped);
        else
            skua_temporary_copy_end(undo.rows, true);
    }
    block->is_open = true;
}

void skua_block_end(skua_ctx *cx, skua_environment *environment, bool was_committed) {
    skua_transaction_block *block = &environment->block;
    if (!block->is_open)
        return;
    if (!was_committed)
        skua_block_rewind(cx, environment, 0);
    SKUA_EACH(undo, block->undos) {
        if (undo->rows)
            skua_temporary_copy_end(undo->rows, false);
        if (undo->dropped)
            skua_relation_free(undo->dropped);
    }
    skua_transaction_end(cx, environment->transaction);
    environment->transaction = NULL;
    skua_arena_release(&block->arena);
    *block = (skua_transaction_block){0};
}

skua_status skua_block_save_rows(skua_ctx *cx, skua_environment *environment, skua_temporary_table *table) {
    skua_transaction_block *block = &environment->block;
    if (!block->is_open)
        return SKUA_OK;
    for (uint32_t index = block->savepoints.items[block->savepoints.count - 1].undo_count; index < block->undos.count;
         index++) {
        const skua_undo *undo = &block->undos.items[index];
        if ((undo->rows && undo->rows->table == table) || (undo->created && undo->created->table == table))
            return SKUA_OK;
    }
    skua_undo undo = {0};
    SKUA_TRY(skua_temporary_table_copy(cx, &block->arena, table, &undo.rows));
    SKUA_PUSH(&block->arena, &block->undos, undo);
    return SKUA_OK;
}
