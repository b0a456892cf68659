/* iceberg/lineage.h: the columns `_row_id` and `_last_updated_sequence_number` of version 3 tables.
 * A file stores them for the rows that were copied into it; its other rows inherit them from its manifest entry. */
#pragma once

#include "table/file_scan.h"
#include "table/iceberg/manifest.h"

extern const skua_field skua_lineage_columns[2];

/* Appends those whose names are free, if the metadata file `root` is of a version that has them. Gives how many. */
uint32_t skua_lineage_add_columns(skua_arena *arena, const skua_json *root, skua_iceberg_schema *schema);
/* A file's metrics for such a column say nothing of the rows that inherit. */
bool skua_lineage_is_column(const skua_field *field);
void skua_lineage_add_fills(skua_arena *arena, const skua_data_file *file, skua_split *split);
