/* table/memory_table.h: a small table built row by row, for system tables and the results of SHOW and EXPLAIN.
 * It lives in the arena that it was made in. Add all rows before anything reads it. */
#pragma once

#include "table/table.h"

typedef struct skua_memory_table {
    skua_table table;
    skua_arena *arena;
    SKUA_LIST(const skua_value *) rows;
} skua_memory_table;

/* Every column is VARCHAR until the caller changes its type in `table.schema`. The names must outlive the table. */
skua_memory_table *skua_memory_table_new(skua_arena *arena, const char *const *column_names, size_t column_count);
/* Copies one value for each column. */
void skua_memory_table_add(skua_memory_table *table, const skua_value *values);
/* The same for a table of VARCHAR columns; a NULL pointer is NULL. Bytes that are not UTF-8 become "?". */
void skua_memory_table_add_texts(skua_memory_table *table, const char *const *texts);

/* A copy that is fit for a VARCHAR: paths and stored names may hold any bytes. */
skua_value skua_valid_text(skua_arena *arena, const char *text);

/* Rows `first` to `first + count` of one column, as a flat vector. */
skua_vector skua_memory_table_read(skua_arena *scratch, const skua_memory_table *table, uint32_t field, uint32_t first,
                                   uint32_t count);
