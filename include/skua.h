/* skua.h: the public C API of Skua. Programs written against it keep working in every later release.
 *
 * A function that can fail returns NULL on success, and otherwise a failure that the caller frees.
 * All text is UTF-8. A database is thread-safe. A connection and its open result belong to one thread at a time,
 * except for skua_cancel. Databases, connections, streams and arrays may be closed or released in any order. */
#ifndef SKUA_H
#define SKUA_H

#include <stddef.h>
#include <stdint.h>

#include "skua_arrow.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SKUA_API __attribute__((visibility("default")))

typedef struct skua_database skua_database;
typedef struct skua_connection skua_connection;
typedef struct skua_failure skua_failure;

/* Of the library, such as "0.1.0". */
SKUA_API const char *skua_version(void);

/* `warehouse` is a folder; NULL means $SKUA_WAREHOUSE, else ./warehouse. Nothing is read until a statement needs a
 * table. `*out` is NULL after a failure. */
SKUA_API skua_failure *skua_open(const char *warehouse, skua_database **out);
/* Accepts NULL. */
SKUA_API void skua_close(skua_database *database);

/* A connection has its own settings, current namespace and temporary views. `*out` is NULL after a failure. */
SKUA_API skua_failure *skua_connect(skua_database *database, skua_connection **out);
/* Accepts NULL. */
SKUA_API void skua_disconnect(skua_connection *connection);

/* SET name = 'value' for this connection, or RESET name if `value` is NULL. */
SKUA_API skua_failure *skua_set(skua_connection *connection, const char *name, const char *value);

enum {
    SKUA_PARAMETER_NULL = 0,
    SKUA_PARAMETER_BOOLEAN = 1, /* `integer`: true unless 0 */
    SKUA_PARAMETER_INT64 = 2,   /* `integer` */
    SKUA_PARAMETER_DOUBLE = 3,  /* `real` */
    SKUA_PARAMETER_TEXT = 4,    /* `data` and `size`; like a quoted literal, it takes the type that its place wants */
    SKUA_PARAMETER_BINARY = 5   /* `data` and `size` */
};

/* The value of one $n or ?. Members that its kind does not use are ignored. */
typedef struct skua_parameter {
    int32_t kind;
    int64_t integer;
    double real;
    const void *data;
    size_t size;
} skua_parameter;

/* Runs one statement. `sql` and the parameters are not needed once it returns.
 *
 * `*out` becomes a stream of record batches, which the caller releases; after a failure it is already released. A
 * statement without a result gives a stream without columns. With `out` NULL, the statement runs to its end and its
 * rows are dropped.
 *
 * Rows are computed as the stream is read, so a query can also fail there. The connection takes no other statement
 * until the stream has ended, failed or been released. */
SKUA_API skua_failure *skua_execute(skua_connection *connection, const char *sql, const skua_parameter *parameters,
                                    size_t parameter_count, struct ArrowArrayStream *out);

/* Why a stream from skua_execute failed, or NULL if it has not. The stream owns the failure. */
SKUA_API const skua_failure *skua_stream_failure(const struct ArrowArrayStream *stream);
/* How many rows the statement inserted, updated, deleted or copied. It is 0 for a query, and for TRUNCATE. */
SKUA_API uint64_t skua_stream_changed_rows(const struct ArrowArrayStream *stream);
/* What the user should know of how the statement reads its files, such as a guessed encoding: the notice at `index`,
 * from 0, or NULL after the last. Reading the stream may add more. The stream owns them. */
SKUA_API const char *skua_stream_notice(const struct ArrowArrayStream *stream, size_t index);

/* Makes the connection's running statement fail with SQLSTATE 57014; does nothing if there is none.
 * Any thread or signal handler may call it, until the connection is disconnected. */
SKUA_API void skua_cancel(skua_connection *connection);

/* These texts last as long as the failure. */
SKUA_API const char *skua_failure_message(const skua_failure *failure);
/* Five characters, as PostgreSQL assigns them. */
SKUA_API const char *skua_failure_sqlstate(const skua_failure *failure);
/* Advice, or NULL. */
SKUA_API const char *skua_failure_hint(const skua_failure *failure);
/* The place in the statement, in characters from 1; 0 if there is none. */
SKUA_API size_t skua_failure_position(const skua_failure *failure);
/* Accepts NULL. */
SKUA_API void skua_failure_free(skua_failure *failure);

#ifdef __cplusplus
}
#endif

#endif
