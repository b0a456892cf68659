/* statement/block.h: a connection's state between BEGIN and its end.
 * Changes to catalogs' tables are its transaction's. What it does to temporary tables and views is noted here, to be
 * undone. */
#pragma once

#include "table/temporary/temporary_table.h"

typedef struct skua_environment skua_environment;
typedef struct skua_temporary_relation skua_temporary_relation;

typedef struct skua_savepoint {
    const char *name; /* NULL for the start */
    uint32_t change_count;
    uint32_t undo_count;
} skua_savepoint;

/* It has one of the three. */
typedef struct skua_undo {
    skua_temporary_relation *created;
    skua_temporary_relation *dropped;
    skua_temporary_copy *rows;
} skua_undo;

/* {0} outside a block. */
typedef struct skua_transaction_block {
    bool is_open;
    bool is_read_only;
    bool has_failed;
    skua_arena arena;
    SKUA_LIST(skua_savepoint) savepoints;
    SKUA_LIST(skua_undo) undos;
} skua_transaction_block;

void skua_block_begin(skua_environment *environment, bool is_read_only);
void skua_block_add_savepoint(skua_environment *environment, const char *name);
/* Undoes what followed that savepoint, and forgets the later ones. `cx` may be NULL, also in the next. */
void skua_block_rewind(skua_ctx *cx, skua_environment *environment, uint32_t savepoint);
/* Does nothing outside a block. */
void skua_block_end(skua_ctx *cx, skua_environment *environment, bool was_committed);

/* Before a temporary table is changed. */
SKUA_MUST skua_status skua_block_save_rows(skua_ctx *cx, skua_environment *environment, skua_temporary_table *table);
