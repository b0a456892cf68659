/* scan/matching.h: finds, at every depth, what stands in a Parquet file for each column of a scan. */
#pragma once

#include "format/parquet/assembly.h"
#include "table/scan/fills.h"
#include "table/scan/spec.h"

/* One of the file's leaves, as one column needs it. */
typedef struct skua_file_part {
    uint32_t column;
    uint32_t leaf;
    bool gives_values; /* otherwise only its levels are needed, and there is no conversion */
    skua_parquet_conversion conversion;
} skua_file_part;

typedef struct skua_file_column {
    const skua_value *constant;    /* for a column that the file lacks; it then has no parts */
    const skua_parquet_node *node; /* for one that is assembled; otherwise its one part is read as a flat column */
    uint32_t first_part;           /* the node counts its parts from here */
    uint32_t part_count;
    bool needs_cast;       /* from the type of its node, or else of its conversion */
    bool needs_conversion; /* by the split's `written` */
    const skua_fill *fill; /* to be applied to each batch: it depends on the row, or on what is stored */
} skua_file_column;

typedef struct skua_file_columns {
    skua_file_column *columns; /* for each of the spec's */
    SKUA_LIST(skua_file_part) parts;
} skua_file_columns;

/* Whether the column's values are just those of one leaf, so that what the file says of the leaf holds for it. */
SKUA_INLINE bool skua_file_column_is_leaf(const skua_file_column *column) {
    return column->part_count == 1 && !column->node && !column->needs_cast && !column->needs_conversion &&
           !column->fill;
}

/* Sets what the split says of a column. True if nothing that the file stores is wanted. */
bool skua_fill_column(skua_arena *arena, const skua_split *split, const skua_field *field, skua_file_column *column);

/* For a column that the file has: the field as which it is decoded. Sets `needs_conversion`. */
const skua_field *skua_decoded_field(const skua_split *split, const skua_field *field, skua_file_column *column);

SKUA_MUST skua_status skua_match_columns(skua_ctx *cx, skua_arena *arena, const skua_scan_spec *spec,
                                         const skua_split *split, const skua_parquet_schema *schema,
                                         skua_file_columns *out);
