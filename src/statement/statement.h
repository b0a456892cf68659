/* statement/statement.h: one statement, from its text to its last batch.
 * It lives in an arena charged to its query, and releasing that arena ends it. All calls but
 * `skua_statement_progress` belong to the query's calling thread. */
#pragma once

#include "statement/environment.h"

typedef struct skua_statement skua_statement;

/* Nothing in it is needed once the statement has started. */
typedef struct skua_request {
    const char *text; /* at most one statement */
    size_t size;
    skua_values parameters;
    bool allow_unused_parameters;
} skua_request;

typedef struct skua_result {
    skua_fields columns;   /* none for a statement without a result */
    bool is_document;      /* the one column holds lines of text, which read best without a frame */
    uint64_t changed_rows; /* how many it inserted, updated, deleted or copied */
    bool counts_rows;      /* it is of a kind for which that means something, even if it is 0 */
} skua_result;

skua_statement *skua_statement_new(skua_arena *arena, skua_environment *environment);

/* Parses and plans. A statement that is not a query has done its work when this returns. */
SKUA_MUST skua_status skua_statement_start(skua_ctx *cx, skua_statement *statement, const skua_request *request,
                                           skua_result *out);
/* The next batch, or NULL at the end. It is not empty, is flat and at full width, and lasts until the next call. */
SKUA_MUST skua_status skua_statement_next(skua_ctx *cx, skua_statement *statement, const skua_batch **out);

/* What the user should know of how its tables are read. Reading them may add to the end of the list. */
skua_texts skua_statement_notices(skua_statement *statement);

/* What CALL can call in `sys`, from 0; NULL after the last. */
const char *skua_procedure_name_at(size_t index);

/* From 0 to 1; any thread may ask while the statement exists. */
double skua_statement_progress(const skua_statement *statement);
