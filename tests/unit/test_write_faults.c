/* Each kind of write meets each kind of fault at its first call to the store, then at its second, and so on. It must
 * report what happened, leave the old rows or the new ones, and give back its memory. */
#include "support.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "faulty_store.h"
#include "session/session.h"

/* The ids are digits, so that one number shows the rows. */
#define DIGITS "SELECT coalesce(string_agg(id::TEXT, '' ORDER BY id), '0')::BIGINT FROM t WHERE id > 0"
#define INDEXED "'file-index.bitmap.columns' = 'id', 'file-index.in-manifest-threshold' = 0"
#define MERGING "'write.delete.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read'"
enum { FIRST_ROWS = 1234, MOST_STEPS = 4 };

typedef struct scenario {
    const char *name;
    const char *properties;
    const char *before[MOST_STEPS];
    const char *rival; /* another connection runs it just before the statement */
    const char *statement;
    int64_t old_rows;
    int64_t new_rows;
    bool has_several_commits; /* or goes on after its commit, so that an error may leave more files than there were */
    bool is_in_folder;
} scenario;

static const scenario scenarios[] = {
    {"insert", .statement = "INSERT INTO t VALUES (5, 0), (6, 1)", FIRST_ROWS, 123456},
    {"insert_in_a_folder", .statement = "INSERT INTO t VALUES (5, 0)", FIRST_ROWS, 12345, .is_in_folder = true},
    {"update_by_copying", .statement = "UPDATE t SET id = 9 WHERE id = 1", FIRST_ROWS, 2349},
    {"delete_by_positions", MERGING, .statement = "DELETE FROM t WHERE id IN (1, 4)", FIRST_ROWS, 23},
    {"merge_with_vectors", MERGING ", 'format-version' = 3",
     .statement = "MERGE INTO t USING (VALUES (1), (7)) AS s(id) ON t.id = s.id "
                  "WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (s.id, 0)",
     FIRST_ROWS, 2347},
    {"replace", .statement = "CREATE OR REPLACE TABLE t AS SELECT id + 1 AS id FROM t", FIRST_ROWS, 2345},
    {"commit_after_a_rival",
     "'commit.manifest.min-count-to-merge' = 2",
     {"BEGIN", "INSERT INTO t VALUES (5, 0)", "DELETE FROM t WHERE id = 1"},
     "INSERT INTO t VALUES (8, 1)",
     "COMMIT",
     12348,
     23458},
    {"cluster", .statement = "CALL sys.compact('t', order_strategy => 'hilbert', order_by => 'id,p')", FIRST_ROWS,
     FIRST_ROWS},
    {"update_of_clustered_files", .before = {"CALL sys.compact('t', order_by => 'id')"},
     .statement = "UPDATE t SET id = 9 WHERE id = 1", FIRST_ROWS, 2349},
    {"vacuum",
     MERGING ", 'history.expire.max-snapshot-age-ms' = 0",
     {"INSERT INTO t VALUES (5, 0)", "DELETE FROM t WHERE id = 1"},
     .statement = "VACUUM t",
     2345,
     2345,
     .has_several_commits = true},
    {"insert_with_indexes", INDEXED, .statement = "INSERT INTO t VALUES (5, 0), (6, 1)", FIRST_ROWS, 123456, true},
    {"commit_with_indexes",
     INDEXED,
     {"BEGIN", "UPDATE t SET id = 9 WHERE id = 1"},
     .statement = "COMMIT",
     FIRST_ROWS,
     2349,
     true},
    {"expire_with_indexes",
     INDEXED,
     {"DELETE FROM t WHERE id = 1"},
     .statement = "CALL sys.expire_snapshots('t', now() + INTERVAL '1' DAY)",
     234,
     234,
     true},
    {"rewrite_file_index",
     INDEXED,
     {"ALTER TABLE t SET ('file-index.range-bitmap.columns' = 'id')"},
     .statement = "CALL sys.rewrite_file_index('t')",
     FIRST_ROWS,
     FIRST_ROWS,
     true},
};

typedef struct trial {
    const scenario *scenario;
    char folder[PATH_MAX];
    skua_instance *instance;
    skua_session *session;
    skua_session *other;
} trial;

static skua_status run(skua_session *session, const char *sql, int64_t *value) {
    const skua_batch *batch = NULL;
    skua_result result;
    skua_status status = skua_session_start(session, &(skua_request){.text = sql, .size = strlen(sql)}, &result);
    if (status == SKUA_OK)
        status = skua_session_next(session, &batch);
    if (batch && value)
        *value = skua_vector_get(batch->columns, skua_type_of(SKUA_BIGINT), 0).as.i64;
    skua_session_finish(session);
    assert_int_equal(skua_session_context(session)->query->budget.used_bytes, 0);
    return status;
}

static int64_t ask(skua_session *session, const char *sql) {
    int64_t value = 0;
    assert_ok(skua_session_context(session), run(session, sql, &value));
    return value;
}

static skua_session *connect_to(const trial *self) {
    SKUA_SCOPED(skua_arena) arena = {0};
    skua_session *session = skua_session_new(self->instance);
    ask(session, "SET metadata_cache_enabled = false");
    ask(session, "SET data_cache_enabled = false");
    if (self->scenario->is_in_folder) {
        ask(session, skua_arena_format(&arena, "ATTACH IF NOT EXISTS '%s' AS folder (TYPE iceberg)", self->folder));
        ask(session, "CREATE SCHEMA IF NOT EXISTS folder.s");
        ask(session, "USE folder.s");
    }
    return session;
}

static void set_up(trial *self) {
    SKUA_SCOPED(skua_arena) arena = {0};
    const char *properties = self->scenario->properties;
    strcpy(self->folder, access("/dev/shm", W_OK) == 0 ? "/dev/shm/skua-test-XXXXXX" : "/tmp/skua-test-XXXXXX");
    assert_non_null(mkdtemp(self->folder));
    self->instance = skua_instance_new(self->folder);
    self->session = connect_to(self);
    self->other = connect_to(self);
    ask(self->session, skua_arena_format(&arena, "CREATE TABLE t (id INT, p INT) PARTITIONED BY (p) TBLPROPERTIES (%s)",
                                         properties ? properties : "'k' = 'v'"));
    ask(self->session, "INSERT INTO t VALUES (1, 0), (2, 0), (3, 1), (4, 1)");
    for (const char *const *sql = self->scenario->before; *sql; sql++)
        ask(self->session, *sql);
    if (self->scenario->rival)
        ask(self->other, self->scenario->rival);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    return remove(path);
}

static void tear_down(trial *self) {
    skua_session_close(self->session);
    skua_session_close(self->other);
    skua_instance_release(self->instance);
    assert_int_equal(nftw(self->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

static int64_t count_orphans(const trial *self) {
    static const char sql[] =
        "CALL sys.remove_orphan_files('t', now() + INTERVAL '1' DAY, dry_run => true, force => true)";
    const skua_batch *batch = NULL;
    skua_result result;
    skua_ctx *cx = skua_session_context(self->other);
    assert_ok(cx, skua_session_start(self->other, &(skua_request){.text = sql, .size = strlen(sql)}, &result));
    assert_ok(cx, skua_session_next(self->other, &batch));
    int64_t count = batch ? batch->count : 0;
    skua_session_finish(self->other);
    return count;
}

/* False once the statement makes fewer calls than that. */
static bool try_fault(const scenario *chosen, fault_kind kind, uint32_t call) {
    static const char *const causes[FAULT_KINDS] = {"out of order", "out of order", "out of order", "cancelled",
                                                    "memory"};
    trial self = {chosen};
    set_up(&self);
    skua_ctx *cx = skua_session_context(self.session);
    faulty_store_arm(cx->query, kind, call);
    bool succeeded = run(self.session, chosen->statement, NULL) == SKUA_OK;
    bool was_harmed = faulty_store_disarm();
    skua_error error = succeeded ? (skua_error){0} : cx->error;
    bool is_unknown = error.code == SKUA_OUTCOME_UNKNOWN;
    int64_t rows = ask(self.session, DIGITS);
    bool may_leave_files = is_unknown || kind == FAULT_OUTAGE || chosen->has_several_commits ||
                           (kind == FAULT_ERROR && chosen->rival); /* the call may be one that deletes a try's files */
    int64_t orphans = may_leave_files ? 0 : count_orphans(&self);
    tear_down(&self);

    bool is_right = rows == (succeeded ? chosen->new_rows : chosen->old_rows) ||
                    (is_unknown && chosen->is_in_folder && rows == chosen->new_rows);
    if (!is_right || orphans > 0 || !(succeeded || (was_harmed && strstr(error.message, causes[kind]))))
        fail_msg("fault %d at call %u: rows %lld, %lld orphans, error \"%s\"", kind, call, (long long)rows,
                 (long long)orphans, error.message);
    return was_harmed;
}

static void sweep(void **state) {
    for (fault_kind kind = 0; kind < FAULT_KINDS; kind++) {
        uint32_t call = 1;
        while (try_fault(*state, kind, call))
            call++;
        assert_true(call > 3);
    }
}

int main(void) {
    struct CMUnitTest tests[SKUA_COUNT_OF(scenarios)];
    for (size_t index = 0; index < SKUA_COUNT_OF(scenarios); index++)
        tests[index] = (struct CMUnitTest){scenarios[index].name, sweep, .initial_state = (void *)&scenarios[index]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
