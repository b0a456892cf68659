/* kernel/csv.h: finds the fields, records and lines of delimited text, 64 bytes at a time.
 * A text starts at the start of a record, and is followed by SKUA_PADDING readable bytes. LF, CRLF and CR end a line.
 * A quote opens a field only at its start, after any spaces; elsewhere, as in `5" nail`, it is an ordinary character.
 */
#pragma once

#include "kernel/isa.h"

typedef struct skua_csv_syntax {
    char delimiter;
    char quote;  /* 0 for none */
    char escape; /* between quotes, it hides the next character; equal to `quote` where quotes are only doubled */
} skua_csv_syntax;

/* The caller provides the arrays, each with room for SKUA_CSV_SLACK more than its limit. */
enum { SKUA_CSV_SLACK = 72 };
typedef struct skua_csv_marks {
    uint32_t *field_ends;  /* the place of each delimiter and line break outside quotes; of a CRLF, the CR's */
    uint32_t *record_ends; /* for each record, how many fields have ended when it has */
    uint32_t most_fields;
    uint32_t most_records;
} skua_csv_marks;

typedef struct skua_csv_kernels {
    /* Marks whole records until a limit is reached, and gives their number. */
    uint32_t (*mark)(skua_csv_syntax syntax, skua_bytes text, const skua_csv_marks *marks);
    /* The place after the last line break outside quotes, or 0. */
    size_t (*whole_records_size)(skua_csv_syntax syntax, skua_bytes text);
    size_t (*count_line_breaks)(skua_bytes text);
} skua_csv_kernels;

SKUA_DECLARE_KERNELS(csv);
