#include "api/handles.h"

const char *skua_version(void) {
    return SKUA_VERSION;
}

skua_failure *skua_open(const char *warehouse, skua_database **out) {
    if (!out)
        return skua_failure_missing(__func__, "out");
    *out = NULL;
    if (warehouse && !*warehouse)
        return skua_failure_new(
            &(skua_error){.code = SKUA_INVALID_ARGUMENT, .message = "the warehouse's path is empty"}, NULL);
    *out = skua_heap_new(sizeof **out);
    if (*out && ((*out)->instance = skua_instance_new(warehouse)))
        return NULL;
    skua_heap_free(*out);
    *out = NULL;
    return skua_failure_no_memory();
}

void skua_close(skua_database *database) {
    if (database)
        skua_instance_release(database->instance);
    skua_heap_free(database);
}

skua_failure *skua_connect(skua_database *database, skua_connection **out) {
    if (!out)
        return skua_failure_missing(__func__, "out");
    *out = NULL;
    if (!database)
        return skua_failure_missing(__func__, "database");
    skua_connection *connection = skua_heap_new(sizeof *connection);
    if (!connection || !(connection->session = skua_session_new(database->instance))) {
        skua_heap_free(connection);
        return skua_failure_no_memory();
    }
    connection->holders = 1;
    *out = connection;
    return NULL;
}

void skua_disconnect(skua_connection *connection) {
    if (connection && --connection->holders == 0) {
        skua_session_close(connection->session);
        skua_heap_free(connection);
    }
}

void skua_cancel(skua_connection *connection) {
    if (connection)
        skua_session_cancel(connection->session);
}

skua_failure *skua_set(skua_connection *connection, const char *name, const char *value) {
    if (!connection || !name)
        return skua_failure_missing(__func__, connection ? "name" : "connection");
    if (skua_session_set(connection->session, name, value, false) == SKUA_OK)
        return NULL;
    return skua_failure_new(&skua_session_context(connection->session)->error, NULL);
}

static skua_status convert_bytes(skua_ctx *cx, const skua_parameter *parameter, size_t number, skua_value *out) {
    if (!parameter->data && parameter->size > 0)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "parameter $%zu has a size and no data", number);
    if (parameter->size > INT32_MAX)
        return skua_fail(cx, SKUA_LIMIT_EXCEEDED, "parameter $%zu is longer than 2GB", number);
    *out = skua_value_text(parameter->data, parameter->size);
    out->type = skua_type_of(parameter->kind == SKUA_PARAMETER_TEXT ? SKUA_UNKNOWN : SKUA_BINARY);
    return SKUA_OK;
}

static skua_status convert_parameter(skua_ctx *cx, const skua_parameter *parameter, size_t number, skua_value *out) {
    switch (parameter->kind) {
    case SKUA_PARAMETER_NULL: *out = skua_value_null(skua_type_of(SKUA_UNKNOWN)); break;
    case SKUA_PARAMETER_BOOLEAN: *out = skua_value_boolean(parameter->integer != 0); break;
    case SKUA_PARAMETER_INT64: *out = skua_value_integer(skua_type_of(SKUA_BIGINT), parameter->integer); break;
    case SKUA_PARAMETER_DOUBLE: *out = skua_value_double(parameter->real); break;
    case SKUA_PARAMETER_TEXT:
    case SKUA_PARAMETER_BINARY: return convert_bytes(cx, parameter, number, out);
    default: return skua_fail(cx, SKUA_INVALID_ARGUMENT, "parameter $%zu has unknown kind %d", number, parameter->kind);
    }
    return SKUA_OK;
}

static skua_status start(skua_session *session, const char *sql, const skua_parameter *parameters, size_t count,
                         skua_result *out) {
    SKUA_SCOPED(skua_arena) arena = {0};
    skua_request request = {.text = sql, .size = strlen(sql)};
    for (size_t index = 0; index < count; index++) {
        skua_value value;
        SKUA_TRY(convert_parameter(skua_session_context(session), &parameters[index], index + 1, &value));
        SKUA_PUSH(&arena, &request.parameters, value);
    }
    return skua_session_start(session, &request, out);
}

static skua_failure *run_to_the_end(skua_session *session) {
    const skua_batch *batch = NULL;
    skua_status status = SKUA_OK;
    do {
        status = skua_session_next(session, &batch);
    } while (status == SKUA_OK && batch);
    skua_failure *failure = status == SKUA_OK ? NULL : skua_failure_new(&skua_session_context(session)->error, NULL);
    skua_session_finish(session);
    return failure;
}

skua_failure *skua_execute(skua_connection *connection, const char *sql, const skua_parameter *parameters,
                           size_t parameter_count, struct ArrowArrayStream *out) {
    if (out)
        *out = (struct ArrowArrayStream){0};
    if (!connection || !sql || (!parameters && parameter_count > 0))
        return skua_failure_missing(__func__, !connection ? "connection" : !sql ? "sql" : "parameters");
    skua_result result = {0};
    if (start(connection->session, sql, parameters, parameter_count, &result) != SKUA_OK)
        return skua_failure_new(&skua_session_context(connection->session)->error, sql);
    return out ? skua_stream_open(connection, &result, out) : run_to_the_end(connection->session);
}
