/* statement/copy.h: a COPY statement whose path, format and options have been checked. Private to this folder. */
#pragma once

#include "sql/ast_copy.h"
#include "statement/handlers.h"
#include "table/files/file_kind.h"

/* Each option: its name, read_csv's and read_json's name for it, and the formats that take it on the way out and in.
 * Those from NULL_PADDING on are flags. */
#define SKUA_COPY_OPTIONS(X) \
    X(FORMAT, NULL, ANY, ANY) \
    X(COMPRESSION, NULL, ANY, ANY) \
    X(COMPRESSION_LEVEL, NULL, ANY, NONE) \
    X(ROW_GROUP_SIZE, NULL, PARQUET, NONE) \
    X(ROW_GROUP_SIZE_BYTES, NULL, PARQUET, NONE) \
    X(PARQUET_VERSION, NULL, PARQUET, NONE) \
    X(BLOOM_FILTER_COLUMNS, NULL, PARQUET, NONE) \
    X(HEADER, "header", CSV, CSV) \
    X(DELIMITER, "delim", CSV, CSV) \
    X(QUOTE, "quote", CSV, CSV) \
    X(ESCAPE, "escape", CSV, CSV) \
    X(NULL_TEXT, "nullstr", CSV, CSV) \
    X(ESCAPE_FORMULAS, NULL, CSV, NONE) \
    X(ARRAY, NULL, JSON, JSON) \
    X(ENCODING, "encoding", TEXT, TEXT) \
    X(DATEFORMAT, "dateformat", NONE, TEXT) \
    X(TIMESTAMPFORMAT, "timestampformat", NONE, TEXT) \
    X(DECIMAL_SEPARATOR, "decimal_separator", NONE, CSV) \
    X(THOUSANDS, "thousands", NONE, CSV) \
    X(SKIP, "skip", NONE, CSV) \
    X(NULL_PADDING, "null_padding", NONE, CSV) \
    X(ALLOW_QUOTED_NULLS, "allow_quoted_nulls", NONE, CSV) \
    X(SKIP_EMPTY_ROWS, "skip_empty_rows", NONE, CSV) \
    X(SKIP_INITIAL_SPACE, "skip_initial_space", NONE, CSV) \
    X(HIVE_PARTITIONING, "hive_partitioning", NONE, ANY)

#define SKUA_COPY_OPTION_ID(name, ...) SKUA_COPY_##name,
typedef enum { SKUA_COPY_OPTIONS(SKUA_COPY_OPTION_ID) SKUA_COPY_OPTION_COUNT } skua_copy_option;

typedef struct skua_copy {
    const char *path;
    skua_file_kind kind;
    const skua_ast_copy_option *options[SKUA_COPY_OPTION_COUNT]; /* NULL for one that is not given */
    const char *json_layout; /* a `format` of read_json, whose errors suggest one; or NULL */
} skua_copy;

/* NULL if the readers have no such option. */
const char *skua_copy_reader_option(skua_copy_option option);

/* These leave `*out` alone if the option is not given. */
SKUA_MUST skua_status skua_copy_text(skua_ctx *cx, const skua_copy *copy, skua_copy_option option, const char **out);
SKUA_MUST skua_status skua_copy_flag(skua_ctx *cx, const skua_copy *copy, skua_copy_option option, bool *out);
/* "option NAME PROBLEM", at an option that is given. */
SKUA_MUST skua_status skua_copy_fail(skua_ctx *cx, const skua_copy *copy, skua_copy_option option, const char *problem);

SKUA_MUST skua_status skua_copy_to(skua_ctx *cx, skua_statement *statement, const skua_copy *copy);
SKUA_MUST skua_status skua_copy_from(skua_ctx *cx, skua_statement *statement, const skua_copy *copy);
