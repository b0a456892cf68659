/* Parameters in each place of a query where a value can stand. */
#include "skua.h"
#include "support.h"

#define ROWS "generate_series(1, 10) AS g(n)"
#define INTEGER(value) {.kind = SKUA_PARAMETER_INT64, .integer = (value)}
#define TEXT(literal) {.kind = SKUA_PARAMETER_TEXT, .data = (literal), .size = sizeof(literal) - 1}
#define NO_VALUE {.kind = SKUA_PARAMETER_NULL}

/* The query's first column is BIGINT, without NULLs. */
static const struct example {
    const char *sql;
    skua_parameter parameters[2];
    int64_t sum;
} EXAMPLES[] = {
    {"SELECT ? - ?", {INTEGER(10), INTEGER(3)}, 7},
    {"SELECT $2 - $1 * $1", {INTEGER(2), INTEGER(5)}, 1},
    {"SELECT n FROM " ROWS " WHERE n BETWEEN $1 AND $2", {INTEGER(2), TEXT("4")}, 9},
    {"SELECT n FROM " ROWS " WHERE n IN ($1, $2, 7)", {INTEGER(2), NO_VALUE}, 9},
    {"SELECT n FROM " ROWS " WHERE $1 IS NULL OR n = $2", {NO_VALUE, INTEGER(2)}, 55},
    {"SELECT n FROM " ROWS " WHERE n::TEXT LIKE $1 OR n::TEXT = $2", {TEXT("1%"), TEXT("' OR ''='")}, 11},
    {"SELECT n FROM " ROWS " ORDER BY n DESC LIMIT $1 OFFSET $2", {TEXT("2"), INTEGER(1)}, 17},
    {"SELECT n FROM " ROWS " LIMIT $1 OFFSET $2", {NO_VALUE, NO_VALUE}, 55},
    {"SELECT n % $1 FROM " ROWS " GROUP BY n % $1 HAVING count(*) > $2", {INTEGER(4), INTEGER(2)}, 3},
    {"SELECT * FROM generate_series($1, $2 + 1)", {INTEGER(3), INTEGER(4)}, 12},
    {"VALUES ($1), ($2)", {INTEGER(3), TEXT("4")}, 7},
    {"SELECT $1 UNION ALL SELECT $2", {TEXT("3"), INTEGER(4)}, 7},
    {"WITH c AS MATERIALIZED (SELECT $1 AS x) SELECT a.x * b.x + $2 FROM c a, c b", {INTEGER(3), INTEGER(1)}, 10},
    {"SELECT (SELECT count(*) FROM " ROWS " WHERE n < o + $1) FROM generate_series(1, $2) AS o",
     {INTEGER(2), INTEGER(2)},
     5},
    {"SELECT CASE WHEN $1 <> 0 THEN (SELECT max(n / $1) FROM " ROWS ") ELSE $2 END", {INTEGER(0), INTEGER(-1)}, -1},
    {"SELECT n FROM " ROWS " WHERE DATE '2024-01-01' + n::INT > $1 AND $2", {TEXT("2024-01-09"), TEXT("true")}, 19},
};

static void expect_success(const char *context, const skua_failure *failure) {
    if (failure)
        fail_msg("%s: %s", context, skua_failure_message(failure));
}

static void check_example(skua_connection *connection, const struct example *example) {
    struct ArrowArrayStream stream;
    expect_success(example->sql, skua_execute(connection, example->sql, example->parameters,
                                              SKUA_COUNT_OF(example->parameters), &stream));
    int64_t sum = 0;
    struct ArrowArray batch;
    while (stream.get_next(&stream, &batch) == 0 && batch.release) {
        for (int64_t row = 0; row < batch.length; row++)
            sum += ((const int64_t *)batch.children[0]->buffers[1])[row];
        batch.release(&batch);
    }
    expect_success(example->sql, skua_stream_failure(&stream));
    stream.release(&stream);
    if (sum != example->sum)
        fail_msg("%s: the sum is %lld", example->sql, (long long)sum);
}

/* The state names a setting to turn on. */
static void parameters_in_each_clause(void **state) {
    skua_database *database = NULL;
    skua_connection *connection = NULL;
    expect_success("open", skua_open("absent-warehouse", &database));
    expect_success("connect", skua_connect(database, &connection));
    if (*state)
        expect_success("set", skua_set(connection, *state, "on"));
    for (size_t index = 0; index < SKUA_COUNT_OF(EXAMPLES); index++)
        check_example(connection, &EXAMPLES[index]);
    skua_disconnect(connection);
    skua_close(database);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parameters_in_each_clause),
        cmocka_unit_test_prestate(parameters_in_each_clause, "reference_mode"),
        cmocka_unit_test_prestate(parameters_in_each_clause, "debug_serialize_plans"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
