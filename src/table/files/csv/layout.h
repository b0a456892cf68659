/* csv/layout.h: guesses a file's delimiter and quotes, and the row where its table starts, from its first text. */
#pragma once

#include "table/files/csv/options.h"

typedef struct skua_csv_layout {
    skua_csv_syntax syntax;
    bool has_separator_line;
    bool has_rival_delimiter; /* another fits as well */
    size_t start;             /* of the table's first row in the text */
    bool has_title;           /* something before it is not blank */
    bool may_be_title;        /* that row may be one too */
    bool has_initial_spaces;  /* after every delimiter */
    bool quotes_all_text;     /* so quotes cannot tell the empty text from NULL */
    const uint8_t *fence;     /* of Markdown, in the text, where it would pass for a row of one column; or NULL */
    uint32_t width;           /* of that row; 0 if there is none */
    uint32_t used_width;      /* without the last columns, if they are empty in every row */
} skua_csv_layout;

/* `head` ends with a line break, which may lie between quotes. */
SKUA_MUST skua_status skua_csv_guess_layout(skua_ctx *cx, const skua_csv_options *options, const char *path,
                                            skua_bytes head, skua_csv_layout *out);

/* Excel's first line `sep=;`. Gives its size, or 0, and sets `*delimiter` unless that is set. */
size_t skua_csv_take_separator_line(skua_bytes head, char *delimiter);
/* For a file of this name. */
char skua_csv_usual_delimiter(const char *path);

/* Whether a field could stand in a file that quotes all its text: it has quotes, or is a number. */
bool skua_csv_is_quoted_or_number(const skua_csv_records *records, skua_text_cell raw);
/* Whether text could name a column: it is no number, date or boolean, or it is a year. */
bool skua_csv_is_label(skua_ctx *cx, const skua_csv_options *options, skua_text_cell cell);
