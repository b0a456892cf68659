/* table/temporary/temporary_table.h: a table in memory, with constraints, that changes a whole statement at a time.
 * It belongs to one connection. A change begins, appends rows, and then commits or rolls back; snapshots that were
 * opened before it read the old rows until it ends. */
#pragma once

#include "table/table.h"
#include "table/temporary/unique_index.h"

/* In a table's name. No catalog can be attached under the empty name. */
#define SKUA_TEMPORARY_CATALOG ""
#define SKUA_TEMPORARY_SCHEMA "temp"

typedef struct skua_unique_key {
    const char *name;
    skua_positions columns;
    bool nulls_collide;
} skua_unique_key;

typedef struct skua_temporary_definition {
    const char *name;
    skua_fields schema;
    const uint32_t *max_lengths; /* for each column, the n of VARCHAR(n), or 0 */
    SKUA_LIST(skua_unique_key) keys;
} skua_temporary_definition;

typedef struct skua_temporary_rows {
    skua_row_store store;
    skua_unique_index *indexes;            /* for each key */
    struct skua_column_summary *summaries; /* for each column */
} skua_temporary_rows;

typedef struct skua_temporary_table {
    skua_temporary_definition definition;
    skua_temporary_rows *rows;
    skua_temporary_rows *replacement; /* empty, except while a change that replaces the rows runs */
    bool is_replacing;
} skua_temporary_table;

/* `definition` must last as long as `arena`, whose release frees the rows. They are charged to `budget`. */
skua_temporary_table *skua_temporary_table_new(skua_arena *arena, skua_budget *budget,
                                               const skua_temporary_definition *definition);

/* The rows as they are now, with the hidden column SKUA_ROW_POSITION. It lives in `arena`. */
skua_table *skua_temporary_table_open(skua_arena *arena, skua_temporary_table *table);

/* Makes the change start from no rows. */
void skua_temporary_table_replace(skua_temporary_table *table);
/* The batch has the table's columns, flat and at full width. Fails if a row breaks a constraint; then roll back. */
SKUA_MUST skua_status skua_temporary_table_append(skua_ctx *cx, skua_arena *scratch, skua_temporary_table *table,
                                                  const skua_batch *batch);
/* In a change that replaces: appends the old rows whose bit in `dropped` is clear, or all for NULL. */
SKUA_MUST skua_status skua_temporary_table_keep(skua_ctx *cx, skua_arena *scratch, skua_temporary_table *table,
                                                const uint64_t *dropped);
/* Nothing may still read a snapshot. */
void skua_temporary_table_commit(skua_temporary_table *table);
void skua_temporary_table_roll_back(skua_temporary_table *table);

/* The rows as they once were. */
typedef struct skua_temporary_copy {
    skua_temporary_table *table;
    skua_temporary_rows *rows;
} skua_temporary_copy;

/* Between changes. The copy must be ended before the table or `arena` goes. */
SKUA_MUST skua_status skua_temporary_table_copy(skua_ctx *cx, skua_arena *arena, skua_temporary_table *table,
                                                skua_temporary_copy **out);
/* Frees it, or puts it in the place of the table's rows. */
void skua_temporary_copy_end(skua_temporary_copy *copy, bool restores);
