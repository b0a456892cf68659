/* api/handles.h: what lies behind the public handles. Private to this folder. */
#pragma once

#include "session/session.h"
#include "skua.h"

struct skua_failure {
    skua_error error;
    size_t position;
};

struct skua_database {
    skua_instance *instance;
};

struct skua_connection {
    skua_session *session;
    _Atomic uint32_t holders; /* the caller, and a stream whose statement is open */
};

/* These never give NULL: without memory they give a fixed failure that says so. `sql` may be NULL. */
skua_failure *skua_failure_new(const skua_error *error, const char *sql);
skua_failure *skua_failure_no_memory(void);
/* For a required argument that is NULL. */
skua_failure *skua_failure_missing(const char *function, const char *argument);

/* Makes a stream of the connection's open statement, and takes over finishing it, also on failure. */
skua_failure *skua_stream_open(skua_connection *connection, const skua_result *started, struct ArrowArrayStream *out);
