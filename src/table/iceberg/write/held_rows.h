/* iceberg/write/held_rows.h: the rows that wait for a writer's finish: all of a sorted table, and otherwise those of
 * the partitions that do not stream. Each worker sorts its own, by partition and then by the order, and spills at need.
 */
#pragma once

#include "rows/sorter.h"
#include "table/iceberg/write/data_writer.h"
#include "table/iceberg/write/row_keys.h"

/* What the workers share. A held row has the stored fields, the options' keys, the computed keys, and then the number
 * of its partition. */
typedef struct skua_holding {
    skua_order order;
    uint32_t given_count; /* of the columns that are the batch's own */
    SKUA_LIST(skua_row_key) computed;
    bool is_sorted;        /* by more than the partition */
    int64_t sort_order_id; /* negative unless that is the table's order */
    skua_row_cuts cuts;
    uint32_t cut_column; /* with those, as is the next */
    uint64_t crowded_file_bytes;
    skua_spill *spill;
    _Atomic uint64_t row_count;
} skua_holding;

skua_holding *skua_holding_new(skua_ctx *cx, skua_arena *arena, const skua_destination *destination,
                               const skua_data_options *options, const skua_fields *stored);
/* Adds the chosen rows to a worker's sorter, which has the holding's order and spill. */
SKUA_MUST skua_status skua_holding_add(skua_ctx *cx, skua_arena *scratch, skua_holding *holding, skua_sorter *sorter,
                                       const skua_batch *batch, const skua_vector *numbers, skua_selection chosen);

SKUA_INLINE uint32_t skua_held_row_partition(const skua_row_layout *layout, const uint8_t *row) {
    return skua_load_u32(row + layout->columns[layout->column_count - 1].offset);
}
