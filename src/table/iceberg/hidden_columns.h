/* iceberg/hidden_columns.h: the columns that only a query which names them is given.
 * `_file` and `_pos` say where a row lies, and SKUA_ROW_POSITION is that as one number while the table is changed.
 * Version 3 adds `_row_id` and `_last_updated_sequence_number`. A file stores those for the rows that were copied into
 * it; its other rows inherit them from its manifest entry. */
#pragma once

#include "table/file_scan.h"
#include "table/iceberg/manifest.h"

enum { SKUA_ROW_ID_FIELD = 2147483540, SKUA_LAST_UPDATED_FIELD = 2147483539 };

/* It starts with those of version 3. */
enum { SKUA_LINEAGE_COLUMNS = 2 };
extern const skua_field skua_hidden_columns[];

/* Appends those whose names are free, of those that the metadata file `root` has. Gives how many. */
uint32_t skua_hidden_add_columns(skua_arena *arena, const skua_json *root, skua_iceberg_schema *schema);
/* A file's metrics for such a column say nothing of the rows that inherit. */
bool skua_hidden_is_column(const skua_field *field);
/* Fails if one of the table's own columns takes a name that changing its rows needs. */
SKUA_MUST skua_status skua_hidden_check_changeable(skua_ctx *cx, const skua_iceberg_schema *schema, bool with_lineage);

/* The split has its file. */
void skua_hidden_add_fills(skua_arena *arena, const skua_data_file *file, skua_split *split);
void skua_hidden_add_address(skua_arena *arena, int64_t of_first_row, skua_split *split);
