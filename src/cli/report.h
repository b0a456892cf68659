/* cli/report.h: errors as people read them on standard error, and as programs read them in JSON. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct skua_source {
    const char *text; /* one statement */
    size_t size;
    const char *file;  /* NULL unless it came from a file */
    size_t first_line; /* in that file, from 1 */
} skua_source;

/* The message, the statement's line with a caret under the place, the hint and the SQLSTATE. */
void skua_report_error(const skua_error *error, const skua_source *source);
/* For a failure outside any statement: "skua: message", then the hint. */
void skua_report_problem(const skua_error *error);
/* "NOTICE: text". */
void skua_report_notice(const char *text);
/* One line: {"error":{...}}. */
void skua_report_error_json(skua_buffer *out, const skua_error *error, const skua_source *source);

size_t skua_count_newlines(const char *text, size_t size);
