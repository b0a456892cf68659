/* table/replaced_rows.h: what the rows of a DELETE, UPDATE or MERGE mean, for any kind of table.
 * Each has the new row's columns, which a DELETE lacks; then the address of the row that goes, which is NULL where a
 * MERGE inserts; and then, for MERGE alone, whether there is a new row. */
#pragma once

#include "base/query.h"
#include "vector/vector.h"

typedef struct skua_row_dropper {
    SKUA_MUST skua_status (*drop)(skua_ctx *cx, struct skua_row_dropper *dropper, uint64_t address, bool *was_there);
    uint32_t data_columns;
    bool is_merge;
} skua_row_dropper;

/* Drops the rows that the batch names, and gives those to add. A join may name a row again: that is an error in MERGE,
 * and elsewhere the first counts. */
SKUA_MUST skua_status skua_replace_rows(skua_ctx *cx, skua_arena *scratch, skua_row_dropper *dropper,
                                        const skua_batch *in, skua_batch *added, uint32_t *changed_count);
