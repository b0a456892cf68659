/* session/session.h: an open database, and connections to it.
 * An instance is thread-safe, and lasts until its owner and all its sessions have let go. A session runs one statement
 * at a time, for one thread at a time; only `skua_session_cancel` and `skua_session_progress` may come from others. */
#pragma once

#include "statement/statement.h"

typedef struct skua_instance skua_instance;
typedef struct skua_session skua_session;

/* NULL means $SKUA_WAREHOUSE, else ./warehouse. It touches no file. NULL if the system has no memory. */
skua_instance *skua_instance_new(const char *warehouse);
void skua_instance_release(skua_instance *instance);

/* NULL if the system has no memory. */
skua_session *skua_session_new(skua_instance *instance);
/* Ends the statement, if one is open. Accepts NULL. */
void skua_session_close(skua_session *session);

/* Its `error` tells why the last call failed, and its query's settings are those of the last statement. */
skua_ctx *skua_session_context(skua_session *session);

/* Like SET, or RESET if `value` is NULL. It holds from the next statement. */
SKUA_MUST skua_status skua_session_set(skua_session *session, const char *name, const char *value, bool global);

/* Fails while another statement is open. After success the statement is open, and `*out` valid, until
 * `skua_session_finish`, even when `skua_session_next` has reached the end or failed. */
SKUA_MUST skua_status skua_session_start(skua_session *session, const skua_request *request, skua_result *out);
/* As `skua_statement_next`. */
SKUA_MUST skua_status skua_session_next(skua_session *session, const skua_batch **out);
/* As `skua_statement_notices`, for the open statement. */
skua_texts skua_session_notices(skua_session *session);
/* Stops the open statement and frees all that it holds; does nothing if there is none. */
void skua_session_finish(skua_session *session);

/* Makes the open statement fail soon; does nothing if there is none. Safe in a signal handler. */
void skua_session_cancel(skua_session *session);
/* Of the open statement, from 0 to 1. */
double skua_session_progress(skua_session *session);

/* Where the error lies in the statement's text, in characters from 1 as PostgreSQL counts; 0 if it has no place. */
size_t skua_error_position(const skua_error *error, const char *text, size_t size);
