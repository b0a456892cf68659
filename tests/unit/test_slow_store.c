/* Whole queries with one thread, over an Iceberg table on a store that delays every read. A second thread plays the
 * store. It holds reads of a kind until all 32 are in flight, so the outcome does not depend on the machine's speed. */
#include "support.h"

#include "avro_sample.h"
#include "base/system.h"
#include "delaying_store.h"
#include "parquet_sample.h"
#include "skua.h"

enum { FILE_COUNT = 32, FILE_ROWS = 10000, READ_KINDS = 3, TICK_US = 1000, PATIENCE_TICKS = 10000 };

typedef struct slow_store {
    skua_store base;
    skua_mutex mutex; /* guards the rest */
    delaying_store *held;
    const char *metadata_path;
    uint32_t most_in_flight[READ_KINDS];
    bool is_stopping;
} slow_store;

static void submit(skua_store *base, skua_read *read) {
    slow_store *store = SKUA_CONTAINER(base, slow_store, base);
    SKUA_SCOPED(skua_guard) guard = skua_lock(&store->mutex);
    store->held->base.submit(&store->held->base, read);
}

static void cancel(skua_store *base, skua_read *read) {
    slow_store *store = SKUA_CONTAINER(base, slow_store, base);
    SKUA_SCOPED(skua_guard) guard = skua_lock(&store->mutex);
    if (!skua_read_is_done(read))
        store->held->base.cancel(&store->held->base, read);
}

static bool is_due(slow_store *store) {
    skua_read *oldest = store->held->in_flight.items[0];
    uint32_t count = delaying_store_objects_in_flight(store->held, oldest->kind);
    store->most_in_flight[oldest->kind] = SKUA_MAX(store->most_in_flight[oldest->kind], count);
    return count == FILE_COUNT || strcmp(oldest->path, store->metadata_path) == 0;
}

/* Once its patience is spent it holds nothing, so that a scan that reads in turn fails the test and does not hang. */
static void *serve(void *argument) {
    slow_store *store = argument;
    for (int tick = 0;; tick++) {
        skua_sleep_us(TICK_US);
        SKUA_SCOPED(skua_guard) guard = skua_lock(&store->mutex);
        if (store->is_stopping)
            return NULL;
        if (store->held->in_flight.count == 0 || (!is_due(store) && tick < PATIENCE_TICKS))
            continue;
        while (store->held->in_flight.count > 0)
            delaying_store_complete(store->held, store->held->in_flight.count - 1);
    }
}

static skua_bytes keep(skua_arena *arena, const skua_buffer *buffer) {
    return (skua_bytes){skua_arena_copy(arena, buffer->block.data, buffer->size), buffer->size};
}

static skua_bytes manifest_of(skua_arena *arena, const char *data_path) {
    SKUA_SCOPED(skua_buffer) entry = {0};
    avro_put_long(&entry, 1);
    avro_put_text(&entry, data_path);
    avro_put_text(&entry, "PARQUET");
    SKUA_SCOPED(skua_buffer) file = {0};
    avro_put_header(&file,
                    "{\"type\":\"record\",\"name\":\"entry\",\"fields\":[{\"name\":\"status\",\"type\":\"int\"},"
                    "{\"name\":\"data_file\",\"type\":{\"type\":\"record\",\"name\":\"file\",\"fields\":["
                    "{\"name\":\"file_path\",\"type\":\"string\"},{\"name\":\"file_format\",\"type\":\"string\"}]}}]}",
                    "null");
    avro_put_block(&file, 1, entry.block.data, entry.size);
    return keep(arena, &file);
}

/* A version 1 table with a manifest for each file. Its ids count up from 0. */
static void put_table(skua_arena *arena, slow_store *store) {
    SKUA_SCOPED(skua_buffer) json = {0};
    skua_buffer_append_text(
        &json, "{\"format-version\":1,\"location\":\"delayed://\",\"current-snapshot-id\":1,"
               "\"schema\":{\"type\":\"struct\",\"fields\":[{\"id\":1,\"name\":\"id\",\"type\":\"long\"}]},"
               "\"properties\":{\"schema.name-mapping.default\":\"[{\\\"field-id\\\":1,\\\"names\\\":[\\\"id\\\"]}]\"},"
               "\"snapshots\":[{\"snapshot-id\":1,\"manifests\":[");
    for (int64_t file = 0; file < FILE_COUNT; file++) {
        const char *data = delaying_store_put(store->held, parquet_sample(arena, file * FILE_ROWS, FILE_ROWS));
        const char *manifest = delaying_store_put(store->held, manifest_of(arena, data));
        skua_buffer_append_text(&json, skua_arena_format(arena, "%s\"%s\"", file ? "," : "", manifest));
    }
    skua_buffer_append_text(&json, "]}]}");
    store->metadata_path = "delayed://v1.metadata.json";
    SKUA_PUSH(arena, &store->held->objects, {store->metadata_path, keep(arena, &json)});
}

static void check(const skua_failure *failure) {
    if (failure)
        fail_msg("%s", skua_failure_message(failure));
}

/* Of a query that gives one BIGINT column. */
static int64_t sum_of_result(const char *sql) {
    skua_database *database = NULL;
    skua_connection *connection = NULL;
    struct ArrowArrayStream stream;
    check(skua_open(NULL, &database));
    check(skua_connect(database, &connection));
    check(skua_set(connection, "threads", "1"));
    check(skua_execute(connection, sql, NULL, 0, &stream));
    int64_t sum = 0;
    struct ArrowArray batch;
    while (stream.get_next(&stream, &batch) == 0 && batch.release) {
        const int64_t *values = batch.children[0]->buffers[1];
        for (int64_t row = 0; row < batch.length; row++)
            sum += values[batch.children[0]->offset + row];
        batch.release(&batch);
    }
    check(skua_stream_failure(&stream));
    stream.release(&stream);
    skua_disconnect(connection);
    skua_close(database);
    return sum;
}

static void one_thread_has_32_manifests_footers_and_chunks_in_flight(void **state) {
    test_query *test = *state;
    slow_store *store = SKUA_NEW(&test->arena, slow_store);
    *store = (slow_store){.base = {.submit = submit, .cancel = cancel}, .held = delaying_store_new(&test->arena)};
    skua_store_register("delayed", &store->base);
    put_table(&test->arena, store);

    skua_thread server;
    assert_true(skua_thread_start(&server, serve, store));
    int64_t sum = sum_of_result("SELECT id FROM iceberg_scan('delayed://v1.metadata.json')");
    {
        SKUA_SCOPED(skua_guard) guard = skua_lock(&store->mutex);
        store->is_stopping = true;
    }
    skua_thread_join(&server);

    int64_t rows = (int64_t)FILE_COUNT * FILE_ROWS;
    assert_int_equal(sum, rows * (rows - 1) / 2);
    assert_int_equal(store->most_in_flight[SKUA_READ_WHOLE], FILE_COUNT);
    assert_int_equal(store->most_in_flight[SKUA_READ_TAIL], FILE_COUNT);
    assert_int_equal(store->most_in_flight[SKUA_READ_RANGE], FILE_COUNT);
}

int main(void) {
    const struct CMUnitTest tests[] = {QUERY_TEST(one_thread_has_32_manifests_footers_and_chunks_in_flight)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
