/* csv/target.h: fits a file to the columns that COPY FROM fills. They settle what read_csv would guess from the rows:
 * the delimiter is the one that gives their number, and the first row is a header if it has their names. */
#pragma once

#include "table/files/csv/sniff.h"

/* `head` is the file's first text, and not empty. Sets `*has_separator_line` if its first line names the delimiter. */
skua_csv_syntax skua_csv_target_syntax(skua_ctx *cx, const skua_csv_options *options, const char *path, skua_bytes head,
                                       bool *has_separator_line);
/* Whether even a blank first line is a row. */
bool skua_csv_target_is_one_column(const skua_csv_options *options);
/* Gives the file its columns, its width and its header. Each cell of the row has a NUL after it. */
SKUA_MUST skua_status skua_csv_fit_target(skua_ctx *cx, skua_arena *arena, const skua_csv_options *options,
                                          const skua_text_cell *first_row, uint32_t width, skua_csv_file *file);
