/* csv/records.h: cuts a run of whole CSV records into batches of rows, and a column of a batch into cells.
 * One thread uses it at a time. Cells point into the text, or into the caller's scratch arena where quotes had to go.
 */
#pragma once

#include "format/text_cell.h"
#include "kernel/csv.h"

enum { SKUA_CSV_MAX_COLUMNS = 20000 };

/* What makes rows and NULLs of a file's records. */
typedef struct skua_csv_rules {
    skua_csv_syntax syntax;
    uint32_t width;       /* the fields of a row; any beyond them must be empty. 0 takes every record as it is */
    uint32_t spare_width; /* the last of those, which a row may lack */
    bool pads_short_rows;
    bool skips_initial_spaces;
    bool keeps_empty_rows;
    bool skips_blank_lines;               /* among several columns, even so */
    bool keeps_quoted_nulls;              /* as text */
    SKUA_LIST(skua_text_cell) null_texts; /* none means the empty field */
} skua_csv_rules;

typedef struct skua_csv_row {
    uint32_t start;
    uint32_t first_field;
    uint32_t field_count;
} skua_csv_row;

typedef struct skua_csv_records {
    const skua_csv_rules *rules;
    skua_bytes rest;  /* not yet cut */
    const char *text; /* where the batch starts */
    skua_csv_row *rows;
    uint32_t row_count;
    uint64_t empty_row_count; /* so far, skipped or not; among several columns a blank line is no row */
    const char *failed_at;    /* after a failure: the place, for its line number */
    skua_csv_marks marks;
} skua_csv_records;

/* The caller then sets `rules` and `rest`, which ends with a line break. */
skua_csv_records *skua_csv_records_new(skua_arena *arena);
/* Cuts at most `most_rows` records, up to SKUA_BATCH_ROWS, off `rest`, which is not empty. All may be skipped. */
SKUA_MUST skua_status skua_csv_next_rows(skua_ctx *cx, skua_csv_records *records, uint32_t most_rows);

/* A field as it is written, quotes and all. One that a short row lacks is empty. */
skua_text_cell skua_csv_raw_field(const skua_csv_records *records, uint32_t row, uint32_t field);
bool skua_csv_is_quoted(const skua_csv_records *records, skua_text_cell raw);
/* A field without its quotes. */
SKUA_MUST skua_status skua_csv_field(skua_ctx *cx, skua_arena *scratch, skua_csv_records *records, uint32_t row,
                                     uint32_t field, skua_text_cell *out);
/* A cell for each row of the batch, with NULLs recognised. */
SKUA_MUST skua_status skua_csv_column(skua_ctx *cx, skua_arena *scratch, skua_csv_records *records, uint32_t field,
                                      skua_text_cell *out);
