/* The public C API, used as a program would use it. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/system.h"
#include "skua.h"
#include "support.h"

#define ENDLESS_ROWS "SELECT * FROM generate_series(1, 1000000000000)"

typedef struct fixture {
    skua_database *database;
    skua_connection *connection;
} fixture;

static void expect_success(skua_failure *failure) {
    if (failure)
        fail_msg("%s", skua_failure_message(failure));
}

static void expect_failure(skua_failure *failure, const char *sqlstate, const char *text) {
    assert_string_equal(skua_failure_sqlstate(failure), sqlstate);
    if (!strstr(skua_failure_message(failure), text))
        fail_msg("wrong message: %s", skua_failure_message(failure));
    skua_failure_free(failure);
}

static int open_fixture(void **state) {
    static fixture f;
    expect_success(skua_open("absent-warehouse", &f.database));
    expect_success(skua_connect(f.database, &f.connection));
    *state = &f;
    return 0;
}

static int close_fixture(void **state) {
    fixture *f = *state;
    skua_disconnect(f->connection);
    skua_close(f->database);
    return 0;
}

static skua_failure *run(skua_connection *connection, const char *sql) {
    return skua_execute(connection, sql, NULL, 0, NULL);
}

static struct ArrowArrayStream start(skua_connection *connection, const char *sql) {
    struct ArrowArrayStream stream;
    expect_success(skua_execute(connection, sql, NULL, 0, &stream));
    return stream;
}

/* Compares the first value, which is text, and releases the stream. */
static void expect_text(struct ArrowArrayStream stream, const char *expected) {
    struct ArrowArray batch;
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    stream.release(&stream);
    const int32_t *offsets = batch.children[0]->buffers[1];
    assert_int_equal(offsets[1] - offsets[0], strlen(expected));
    assert_memory_equal((const char *)batch.children[0]->buffers[2] + offsets[0], expected, strlen(expected));
    batch.release(&batch);
}

/* Reads to the end, adding up the first column, which is BIGINT. Gives the stream's last code. */
static int add_up(struct ArrowArrayStream *stream, int64_t *sum) {
    struct ArrowArray batch;
    int code = 0;
    while ((code = stream->get_next(stream, &batch)) == 0 && batch.release) {
        for (int64_t row = 0; row < batch.length; row++)
            *sum += ((const int64_t *)batch.children[0]->buffers[1])[row];
        batch.release(&batch);
    }
    return code;
}

static void a_stream_outlives_its_connection_and_database(void **state) {
    fixture *f = *state;
    struct ArrowArrayStream stream = start(f->connection, "SELECT n::BIGINT AS n FROM generate_series(1, 100000) t(n)");
    close_fixture(state);
    *f = (fixture){0};
    int64_t sum = 0;
    assert_int_equal(add_up(&stream, &sum), 0);
    assert_int_equal(add_up(&stream, &sum), 0);
    assert_int_equal(sum, 5000050000);
    struct ArrowSchema schema;
    assert_int_equal(stream.get_schema(&stream, &schema), 0);
    stream.release(&stream);
    assert_null(stream.release);
    assert_int_equal(schema.n_children, 1);
    assert_string_equal(schema.children[0]->name, "n");
    assert_string_equal(schema.children[0]->format, "l");
    schema.release(&schema);
}

static void a_failure_has_its_place_and_hint(void **state) {
    fixture *f = *state;
    struct ArrowArrayStream stream;
    skua_failure *failure = skua_execute(f->connection, "SELECT 'é', faer FROM (SELECT 1 AS fare) t", NULL, 0, &stream);
    assert_null(stream.release);
    assert_int_equal(skua_failure_position(failure), 13);
    assert_string_equal(skua_failure_hint(failure), "Did you mean \"fare\"?");
    expect_failure(failure, "42703", "column \"faer\" does not exist");
    expect_failure(run(f->connection, "SELECT 1; SELECT 2"), "42601", "");
    expect_failure(run(f->connection, "SELECT 1 / (n - 9000) FROM generate_series(1, 9000) t(n)"), "22012", "zero");
    expect_success(run(f->connection, "SELECT 1;"));
    expect_success(run(f->connection, " -- nothing"));
}

static void a_failed_stream_keeps_failing_and_frees_its_connection(void **state) {
    fixture *f = *state;
    struct ArrowArrayStream stream =
        start(f->connection, "SELECT 1::BIGINT / (n - 9000) FROM generate_series(1, 9000) t(n)");
    assert_null(skua_stream_failure(&stream));
    int64_t sum = 0;
    assert_int_equal(add_up(&stream, &sum), EINVAL);
    assert_int_equal(add_up(&stream, &sum), EINVAL);
    expect_success(run(f->connection, "SELECT 1"));
    assert_string_equal(stream.get_last_error(&stream), "division by zero");
    assert_string_equal(skua_failure_sqlstate(skua_stream_failure(&stream)), "22012");
    stream.release(&stream);
}

static void a_connection_runs_one_statement_at_a_time(void **state) {
    fixture *f = *state;
    struct ArrowArrayStream stream = start(f->connection, ENDLESS_ROWS);
    expect_failure(run(f->connection, "SELECT 1"), "55000", "busy");
    struct ArrowArray batch;
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    batch.release(&batch);
    stream.release(&stream);

    stream = start(f->connection, "SET threads = 1"); /* it has no result, so it has ended */
    expect_text(start(f->connection, "SHOW threads"), "1");
    stream.release(&stream);
}

static void parameters_of_each_kind(void **state) {
    fixture *f = *state;
    char text[] = "it's longer than twelve bytes";
    char sql[] = "SELECT ($1 IS NULL) || ' ' || $2::TEXT || ' ' || $3::TEXT || ' ' || $4::TEXT || ' ' || $5 || ' ' || "
                 "$6::TEXT || ' ' || ($7 + 1)::TEXT || $8";
    const skua_parameter parameters[] = {{.kind = SKUA_PARAMETER_NULL},
                                         {.kind = SKUA_PARAMETER_BOOLEAN, .integer = 256},
                                         {.kind = SKUA_PARAMETER_INT64, .integer = INT64_MIN},
                                         {.kind = SKUA_PARAMETER_DOUBLE, .real = 0.25},
                                         {.kind = SKUA_PARAMETER_TEXT, .data = text, .size = strlen(text)},
                                         {.kind = SKUA_PARAMETER_BINARY, .data = "\0\xFF", .size = 2},
                                         {.kind = SKUA_PARAMETER_TEXT, .data = "41999", .size = 2},
                                         {.kind = SKUA_PARAMETER_TEXT}};
    struct ArrowArrayStream stream;
    expect_success(skua_execute(f->connection, sql, parameters, SKUA_COUNT_OF(parameters), &stream));
    memset(text, 'x', sizeof text);
    memset(sql, 'x', sizeof sql);
    expect_text(stream, "true true -9223372036854775808 0.25 it's longer than twelve bytes \\x00ff 42");
}

static void bad_parameters_are_refused(void **state) {
    skua_connection *connection = ((fixture *)*state)->connection;
    const skua_parameter null = {.kind = SKUA_PARAMETER_NULL};
    const skua_parameter no_data = {.kind = SKUA_PARAMETER_TEXT, .size = 1};
    const skua_parameter not_utf8 = {.kind = SKUA_PARAMETER_TEXT, .data = "\xFF", .size = 1};
    expect_failure(skua_execute(connection, "SELECT $2", &null, 1, NULL), "42P02", "$2");
    expect_failure(skua_execute(connection, "SELECT 1", &null, 1, NULL), "42P02", "takes 0 parameters");
    const skua_parameter call[] = {{.kind = SKUA_PARAMETER_TEXT, .data = "a b", .size = 3},
                                   {.kind = SKUA_PARAMETER_INT64, .integer = 5}};
    expect_failure(skua_execute(connection, "CALL sys.expire_snapshots(?, retain_last => ?)", call, 2, NULL), "42601",
                   "\"a b\" is not a table's name");
    expect_failure(skua_execute(connection,
                                "CALL sys.expire_snapshots('t', snapshot_ids => [$2], retain_last => $2 - 5)", call, 2,
                                NULL),
                   "22023", "at least 1");
    expect_failure(skua_execute(connection, "SELECT $1", &(skua_parameter){.kind = 99}, 1, NULL), "22023", "kind 99");
    expect_failure(skua_execute(connection, "SELECT $1", &no_data, 1, NULL), "22023", "no data");
    expect_failure(skua_execute(connection, "SELECT $1", &not_utf8, 1, NULL), "22021", "UTF-8");
}

static void missing_arguments_are_refused(void **state) {
    fixture *f = *state;
    skua_database *database = f->database;
    skua_connection *connection = f->connection;
    expect_failure(skua_open("", &database), "22023", "path is empty");
    assert_null(database);
    expect_failure(skua_connect(NULL, &connection), "22023", "\"database\"");
    assert_null(connection);
    expect_failure(skua_open("w", NULL), "22023", "\"out\"");
    expect_failure(run(NULL, "SELECT 1"), "22023", "\"connection\"");
    expect_failure(run(f->connection, NULL), "22023", "\"sql\"");
    expect_failure(skua_execute(f->connection, "SELECT $1", NULL, 1, NULL), "22023", "\"parameters\"");
    expect_failure(skua_set(f->connection, NULL, "1"), "22023", "\"name\"");
}

static void connections_share_only_global_settings(void **state) {
    fixture *f = *state;
    skua_connection *other = NULL;
    expect_success(skua_connect(f->database, &other));
    expect_success(skua_set(other, "threads", "5"));
    expect_success(run(f->connection, "SET GLOBAL threads = 3; "));
    expect_text(start(f->connection, "SHOW threads"), "3");
    expect_text(start(other, "SHOW threads"), "5");
    expect_failure(skua_set(other, "threads", "1'; SELECT '"), "22023", "invalid value");
    expect_success(skua_set(other, "threads", NULL));
    expect_text(start(other, "SHOW threads"), "3");
    expect_success(run(other, "CREATE TEMPORARY VIEW v AS SELECT 1"));
    expect_failure(run(f->connection, "DROP VIEW v"), "42P01", "\"v\"");
    skua_disconnect(other);
}

typedef struct canceller {
    skua_connection *connection;
    atomic_bool is_done;
} canceller;

static void *cancel_until_done(void *argument) {
    canceller *c = argument;
    while (!c->is_done) {
        usleep(20000);
        skua_cancel(c->connection);
    }
    return NULL;
}

static void another_thread_cancels(void **state) {
    fixture *f = *state;
    static const char *const endless[] = {
        ENDLESS_ROWS,
        "SELECT sum(n % 7) FROM generate_series(1, 1000000000000) t(n)",
        "SELECT * FROM generate_series(1, 1000000000000) t(n) WHERE n % 7 = 8",
        "EXPLAIN ANALYZE SELECT * FROM generate_series(1, 1000000000000)",
    };
    expect_success(skua_set(f->connection, "threads", "4"));
    canceller c = {.connection = f->connection};
    skua_thread thread;
    assert_true(skua_thread_start(&thread, cancel_until_done, &c));
    skua_failure *failures[SKUA_COUNT_OF(endless)];
    for (size_t index = 0; index < SKUA_COUNT_OF(endless); index++)
        failures[index] = run(f->connection, endless[index]);
    c.is_done = true;
    skua_thread_join(&thread);
    for (size_t index = 0; index < SKUA_COUNT_OF(endless); index++)
        expect_failure(failures[index], "57014", "cancelled");

    skua_cancel(f->connection); /* nothing is running, so the next statement must not feel it */
    expect_text(start(f->connection, "SELECT 'alive'"), "alive");
}

static void a_cancelled_stream_does_not_look_ended(void **state) {
    fixture *f = *state;
    struct ArrowArrayStream stream = start(f->connection, ENDLESS_ROWS);
    skua_cancel(f->connection);
    int64_t sum = 0;
    assert_int_equal(add_up(&stream, &sum), ECANCELED);
    stream.release(&stream);
}

typedef struct client {
    skua_database *database;
    skua_thread thread;
    int64_t sum;
} client;

static void *count_groups(void *argument) {
    client *c = argument;
    skua_connection *connection = NULL;
    skua_failure_free(skua_connect(c->database, &connection));
    for (int round = 0; round < 5; round++) {
        struct ArrowArrayStream stream;
        const char *sql = "SELECT count(*) FROM generate_series(1, 200000) t(n) GROUP BY n % 1000";
        skua_failure_free(skua_execute(connection, sql, NULL, 0, &stream));
        if (stream.release) {
            add_up(&stream, &c->sum);
            stream.release(&stream);
        }
    }
    skua_disconnect(connection);
    return NULL;
}

static void connections_run_side_by_side(void **state) {
    fixture *f = *state;
    expect_success(run(f->connection, "SET GLOBAL threads = 3"));
    struct ArrowArrayStream unread = start(f->connection, ENDLESS_ROWS); /* it must not hold the workers */
    client clients[4];
    for (size_t index = 0; index < SKUA_COUNT_OF(clients); index++) {
        clients[index] = (client){.database = f->database};
        assert_true(skua_thread_start(&clients[index].thread, count_groups, &clients[index]));
    }
    for (size_t index = 0; index < SKUA_COUNT_OF(clients); index++)
        skua_thread_join(&clients[index].thread);
    unread.release(&unread);
    for (size_t index = 0; index < SKUA_COUNT_OF(clients); index++)
        assert_int_equal(clients[index].sum, 5 * 200000);
}

static void a_stream_keeps_its_notices(void **state) {
    fixture *f = *state;
    char path[] = "/tmp/skua-notice-XXXXXX";
    int file = mkstemp(path);
    assert_int_equal(write(file, "a\n\xE9\n", 4), 4);
    close(file);
    skua_parameter name = {.kind = SKUA_PARAMETER_TEXT, .data = path, .size = strlen(path)};
    struct ArrowArrayStream stream;
    expect_success(skua_execute(f->connection, "SELECT * FROM read_csv($1) LIMIT 0", &name, 1, &stream));
    struct ArrowArray batch;
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    unlink(path);
    assert_null(batch.release);
    assert_non_null(strstr(skua_stream_notice(&stream, 0), "read as windows-1252"));
    assert_null(skua_stream_notice(&stream, 1));
    stream.release(&stream);
}

static void reading_a_stream_adds_notices(void **state) {
    fixture *f = *state;
    char path[] = "/tmp/skua-notice-XXXXXX";
    int file = mkstemp(path);
    assert_int_equal(write(file, "a,b\n1,2\n,\n", 10), 10);
    close(file);
    skua_parameter name = {.kind = SKUA_PARAMETER_TEXT, .data = path, .size = strlen(path)};
    struct ArrowArrayStream stream;
    expect_success(skua_execute(f->connection, "SELECT * FROM read_csv($1, sample_size => 1)", &name, 1, &stream));
    assert_null(skua_stream_notice(&stream, 0));
    struct ArrowArray batch;
    while (stream.get_next(&stream, &batch) == 0 && batch.release)
        batch.release(&batch);
    unlink(path);
    assert_non_null(strstr(skua_stream_notice(&stream, 0), "rows without any value are skipped"));
    assert_null(skua_stream_notice(&stream, 1));
    stream.release(&stream);
}

static void a_write_tells_its_rows(void **state) {
    static const struct {
        const char *sql;
        uint64_t rows;
    } steps[] = {{"CREATE TEMP TABLE t AS SELECT * FROM range(2) r(n)", 2},
                 {"INSERT INTO t VALUES (2), (3), (4)", 3},
                 {"DELETE FROM t WHERE n > 0", 4},
                 {"SELECT * FROM t", 0}};
    fixture *f = *state;
    for (size_t index = 0; index < SKUA_COUNT_OF(steps); index++) {
        struct ArrowArrayStream stream;
        expect_success(skua_execute(f->connection, steps[index].sql, NULL, 0, &stream));
        assert_int_equal(skua_stream_changed_rows(&stream), steps[index].rows);
        stream.release(&stream);
    }
}

#define API_TEST(function) cmocka_unit_test_setup_teardown(function, open_fixture, close_fixture)

int main(void) {
    const struct CMUnitTest tests[] = {
        API_TEST(a_stream_outlives_its_connection_and_database),
        API_TEST(a_failure_has_its_place_and_hint),
        API_TEST(a_stream_keeps_its_notices),
        API_TEST(a_write_tells_its_rows),
        API_TEST(reading_a_stream_adds_notices),
        API_TEST(a_failed_stream_keeps_failing_and_frees_its_connection),
        API_TEST(a_connection_runs_one_statement_at_a_time),
        API_TEST(parameters_of_each_kind),
        API_TEST(bad_parameters_are_refused),
        API_TEST(missing_arguments_are_refused),
        API_TEST(connections_share_only_global_settings),
        API_TEST(another_thread_cancels),
        API_TEST(a_cancelled_stream_does_not_look_ended),
        API_TEST(connections_run_side_by_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
