/* table/deletes.h: how a table format tells the file scan which rows of one data file are deleted.
 * The format loads whatever it needs in tasks of its own; the scan turns it into a mask over each window of rows. */
#pragma once

#include "base/query.h"
#include "vector/vector.h"

/* A column that rows are deleted by. The query need not use it, and the table may have dropped it. */
typedef struct skua_key_column {
    const skua_fields *schema; /* one that has it */
    uint32_t field;            /* its number there: see table/schema.h */
} skua_key_column;
typedef SKUA_LIST(skua_key_column) skua_key_columns;

typedef struct skua_deletes skua_deletes;

typedef struct skua_deletes_ops {
    /* Called under the scan's lock. Until it holds nothing else is called; the split source's `wake` is notified when
     * it may have changed. */
    bool (*are_loaded)(skua_deletes *deletes);
    /* Called once, if `has_positions`: sets the bits of the rows that are deleted by position. */
    SKUA_MUST skua_status (*mark_positions)(skua_ctx *cx, skua_deletes *deletes, uint64_t *bits, int64_t row_count);
    /* For any worker, if there are `keys`: clears the byte of each row that its key deletes. `columns` has a place for
     * each of the split source's key columns, of which those in `keys` are set. */
    void (*clear_deleted_keys)(skua_arena *scratch, const skua_deletes *deletes, const skua_vector *columns,
                               uint32_t count, uint8_t *is_live);
} skua_deletes_ops;

struct skua_deletes {
    const skua_deletes_ops *ops;
    bool has_positions;
    skua_positions keys; /* among the split source's key columns */
};
