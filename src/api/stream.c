/* A statement's result as an ArrowArrayStream. The stream lets go of its connection as soon as the statement ends. */
#include <errno.h>

#include "api/handles.h"
#include "vector/arrow.h"

typedef struct result_stream {
    skua_connection *connection; /* NULL once the statement has ended */
    skua_arena arena;
    skua_fields columns;
    skua_zone zone;
    skua_texts notices;
    uint64_t changed_rows;
    bool has_failed;
    skua_failure failure;
} result_stream;

/* They outlive the statement. */
static void copy_new_notices(result_stream *result) {
    skua_texts all = skua_session_notices(result->connection->session);
    for (uint32_t index = result->notices.count; index < all.count; index++)
        SKUA_PUSH(&result->arena, &result->notices,
                  skua_arena_text(&result->arena, all.items[index], strlen(all.items[index])));
}

static void end_statement(result_stream *result) {
    if (!result->connection)
        return;
    skua_session_finish(result->connection->session);
    skua_disconnect(result->connection);
    result->connection = NULL;
}

static int errno_of(const result_stream *result) {
    switch (result->failure.error.code) {
    case SKUA_OUT_OF_MEMORY: return ENOMEM;
    case SKUA_CANCELLED: return ECANCELED;
    case SKUA_NOT_SUPPORTED: return ENOSYS;
    case SKUA_IO_ERROR:
    case SKUA_UNDEFINED_FILE:
    case SKUA_DATA_CORRUPTED: return EIO;
    default: return EINVAL;
    }
}

/* A failed stream keeps failing, so that a caller who asks again cannot take it for ended. */
static int fail_stream(result_stream *result, const skua_error *error) {
    result->has_failed = true;
    result->failure.error = *error;
    end_statement(result);
    return errno_of(result);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    result_stream *result = stream->private_data;
    skua_ctx cx = {0};
    return skua_arrow_export_schema(&cx, result->columns, result->zone, out) == SKUA_OK
               ? 0
               : fail_stream(result, &cx.error);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    result_stream *result = stream->private_data;
    *out = (struct ArrowArray){0};
    if (!result->connection)
        return result->has_failed ? errno_of(result) : 0;
    skua_session *session = result->connection->session;
    skua_ctx *cx = skua_session_context(session);
    const skua_batch *batch = NULL;
    skua_status status = skua_session_next(session, &batch);
    copy_new_notices(result);
    if (status != SKUA_OK || (batch && skua_arrow_export_batch(cx, result->columns, batch, out) != SKUA_OK))
        return fail_stream(result, &cx->error);
    if (!batch)
        end_statement(result);
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    const result_stream *result = stream->private_data;
    return result->has_failed ? result->failure.error.message : NULL;
}

static void release_stream(struct ArrowArrayStream *stream) {
    result_stream *result = stream->private_data;
    end_statement(result);
    skua_arena_release(&result->arena);
    skua_heap_free(result);
    stream->release = NULL;
}

skua_failure *skua_stream_open(skua_connection *connection, const skua_result *started, struct ArrowArrayStream *out) {
    result_stream *result = skua_heap_new(sizeof *result);
    if (!result) {
        skua_session_finish(connection->session);
        return skua_failure_no_memory();
    }
    connection->holders++;
    result->connection = connection;
    result->changed_rows = started->changed_rows;
    result->zone = skua_session_context(connection->session)->query->zone;
    SKUA_EACH(column, started->columns) /* the schema outlives the statement */
        SKUA_PUSH(&result->arena, &result->columns,
                  {.name = skua_arena_text(&result->arena, column->name, strlen(column->name)), .type = column->type});
    copy_new_notices(result);
    if (started->columns.count == 0)
        end_statement(result);
    *out = (struct ArrowArrayStream){.get_schema = get_schema,
                                     .get_next = get_next,
                                     .get_last_error = get_last_error,
                                     .release = release_stream,
                                     .private_data = result};
    return NULL;
}

const skua_failure *skua_stream_failure(const struct ArrowArrayStream *stream) {
    if (!stream || stream->release != release_stream)
        return NULL;
    const result_stream *result = stream->private_data;
    return result->has_failed ? &result->failure : NULL;
}

uint64_t skua_stream_changed_rows(const struct ArrowArrayStream *stream) {
    if (!stream || stream->release != release_stream)
        return 0;
    const result_stream *result = stream->private_data;
    return result->changed_rows;
}

const char *skua_stream_notice(const struct ArrowArrayStream *stream, size_t index) {
    if (!stream || stream->release != release_stream)
        return NULL;
    const result_stream *result = stream->private_data;
    return index < result->notices.count ? result->notices.items[index] : NULL;
}
