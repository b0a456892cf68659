/* support.h: what the fuzz targets share. Every local path reads the input, so that none reaches the file system.
 * An input may hold several files, each after a line "@file PATH". */
#pragma once

#include "session/session.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Runs a statement to its end, under limits on memory and time, and formats its values. Any error is fine but an
 * internal one. */
void fuzz_run(skua_bytes file, const char *sql, size_t sql_size);
/* Runs queries on `source`, a call of a table function: all rows, with a filter that can skip, and with one that thins.
 */
void fuzz_read(skua_bytes file, const char *source);

/* For targets below SQL: a query with a memory limit, an arena, and a padded copy of the input. */
typedef struct fuzz_query {
    skua_query query;
    skua_ctx cx;
    skua_arena arena;
    skua_bytes input;
} fuzz_query;

void fuzz_query_start(fuzz_query *out, const uint8_t *data, size_t size);
void fuzz_query_release(fuzz_query *query);
