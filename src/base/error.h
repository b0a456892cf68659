/* base/error.h: what went wrong, in a fixed slot so that reporting never allocates.
 * Each thread has one slot, in its context. A message is one lower-case fact; a hint is a sentence of advice. */
#pragma once

#include "base/common.h"

#define SKUA_ERROR_CODES(X) \
    X(SKUA_NO_ERROR, "00000") \
    X(SKUA_CONNECTION_FAILED, "08001") \
    X(SKUA_NOT_SUPPORTED, "0A000") \
    X(SKUA_CARDINALITY_VIOLATION, "21000") \
    X(SKUA_STRING_TOO_LONG, "22001") \
    X(SKUA_OUT_OF_RANGE, "22003") \
    X(SKUA_NULL_NOT_ALLOWED, "22004") \
    X(SKUA_INVALID_DATETIME, "22007") \
    X(SKUA_DATETIME_OVERFLOW, "22008") \
    X(SKUA_INVALID_ESCAPE_USE, "2200C") \
    X(SKUA_SUBSTRING_ERROR, "22011") \
    X(SKUA_DIVISION_BY_ZERO, "22012") \
    X(SKUA_INVALID_REGEX, "2201B") \
    X(SKUA_INVALID_FRAME_OFFSET, "22013") \
    X(SKUA_INVALID_NTILE, "22014") \
    X(SKUA_INVALID_NTH_VALUE, "22016") \
    X(SKUA_INVALID_LOGARITHM, "2201E") \
    X(SKUA_INVALID_POWER, "2201F") \
    X(SKUA_INVALID_BUCKETS, "2201G") \
    X(SKUA_INVALID_LIMIT, "2201W") \
    X(SKUA_INVALID_OFFSET, "2201X") \
    X(SKUA_INVALID_ENCODING, "22021") \
    X(SKUA_INVALID_ARGUMENT, "22023") \
    X(SKUA_INVALID_ESCAPE, "22025") \
    X(SKUA_ARRAY_SUBSCRIPT_ERROR, "2202E") \
    X(SKUA_INVALID_TEXT, "22P02") \
    X(SKUA_UNTRANSLATABLE, "22P05") \
    X(SKUA_NOT_NULL_VIOLATION, "23502") \
    X(SKUA_UNIQUE_VIOLATION, "23505") \
    X(SKUA_ACTIVE_TRANSACTION, "25001") \
    X(SKUA_READ_ONLY_TRANSACTION, "25006") \
    X(SKUA_NO_TRANSACTION, "25P01") \
    X(SKUA_FAILED_TRANSACTION, "25P02") \
    X(SKUA_UNDEFINED_STATEMENT, "26000") \
    X(SKUA_INVALID_AUTHORIZATION, "28000") \
    X(SKUA_DEPENDENT_OBJECTS, "2BP01") \
    X(SKUA_UNDEFINED_SAVEPOINT, "3B001") \
    X(SKUA_UNDEFINED_CATALOG, "3D000") \
    X(SKUA_UNDEFINED_SCHEMA, "3F000") \
    X(SKUA_CONFLICT, "40001") \
    X(SKUA_OUTCOME_UNKNOWN, "40003") \
    X(SKUA_PERMISSION_DENIED, "42501") \
    X(SKUA_SYNTAX_ERROR, "42601") \
    X(SKUA_DUPLICATE_COLUMN, "42701") \
    X(SKUA_AMBIGUOUS_COLUMN, "42702") \
    X(SKUA_UNDEFINED_COLUMN, "42703") \
    X(SKUA_UNDEFINED_OBJECT, "42704") \
    X(SKUA_DUPLICATE_OBJECT, "42710") \
    X(SKUA_DUPLICATE_ALIAS, "42712") \
    X(SKUA_DUPLICATE_FUNCTION, "42723") \
    X(SKUA_GROUPING_ERROR, "42803") \
    X(SKUA_TYPE_MISMATCH, "42804") \
    X(SKUA_WRONG_OBJECT_TYPE, "42809") \
    X(SKUA_CANNOT_CAST, "42846") \
    X(SKUA_UNDEFINED_FUNCTION, "42883") \
    X(SKUA_UNDEFINED_TABLE, "42P01") \
    X(SKUA_UNDEFINED_PARAMETER, "42P02") \
    X(SKUA_DUPLICATE_STATEMENT, "42P05") \
    X(SKUA_DUPLICATE_SCHEMA, "42P06") \
    X(SKUA_DUPLICATE_TABLE, "42P07") \
    X(SKUA_AMBIGUOUS_ALIAS, "42P09") \
    X(SKUA_INVALID_COLUMN_REFERENCE, "42P10") \
    X(SKUA_INVALID_FUNCTION_DEFINITION, "42P13") \
    X(SKUA_INVALID_TABLE_DEFINITION, "42P16") \
    X(SKUA_INVALID_DEFINITION, "42P17") \
    X(SKUA_INVALID_RECURSION, "42P19") \
    X(SKUA_WINDOWING_ERROR, "42P20") \
    X(SKUA_DISK_FULL, "53100") \
    X(SKUA_OUT_OF_MEMORY, "53200") \
    X(SKUA_LIMIT_EXCEEDED, "54000") \
    X(SKUA_TOO_COMPLEX, "54001") \
    X(SKUA_TOO_MANY_COLUMNS, "54011") \
    X(SKUA_TOO_MANY_ARGUMENTS, "54023") \
    X(SKUA_WRONG_STATE, "55000") \
    X(SKUA_CANCELLED, "57014") \
    X(SKUA_IO_ERROR, "58030") \
    X(SKUA_UNDEFINED_FILE, "58P01") \
    X(SKUA_DUPLICATE_FILE, "58P02") \
    X(SKUA_INTERNAL_ERROR, "XX000") \
    X(SKUA_DATA_CORRUPTED, "XX001")

#define SKUA_ERROR_CODE_NAME(name, sqlstate) name,
typedef enum { SKUA_ERROR_CODES(SKUA_ERROR_CODE_NAME) } skua_error_code;

/* A place in the SQL text, in bytes. A length of 0 means "nowhere". */
typedef struct skua_span {
    uint32_t start;
    uint32_t length;
} skua_span;

typedef struct skua_error {
    skua_error_code code;
    skua_span span;
    char message[1024];
    char hint[256];
} skua_error;

const char *skua_error_sqlstate(skua_error_code code);
/* Whether it blames a value, and not the query, the machine or a file. */
bool skua_error_is_bad_value(skua_error_code code);

SKUA_PRINTF(4) void skua_error_set(skua_ctx *cx, skua_error_code code, skua_span span, const char *format, ...);
SKUA_PRINTF(2) void skua_error_hint(skua_ctx *cx, const char *format, ...);
/* Puts "PREFIX: " before the current message, to name the file or object that a lower layer did not know. */
SKUA_PRINTF(2) void skua_error_prefix(skua_ctx *cx, const char *format, ...);
/* Gives the current error a place, unless it has one. */
void skua_error_locate(skua_ctx *cx, skua_span span);

/* `return skua_fail(cx, SKUA_OUT_OF_RANGE, "...")`. Macros, so that compilers see the status. */
#define skua_fail_at(cx, code, span, ...) (skua_error_set(cx, code, span, __VA_ARGS__), SKUA_FAILED)
#define skua_fail(cx, code, ...) skua_fail_at(cx, code, ((skua_span){0, 0}), __VA_ARGS__)
