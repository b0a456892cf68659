/* Updates of table metadata, and what they require. JSON is written here with ' for ". */
#include "support.h"
#include "table/iceberg/write/draft.h"
#include "table/iceberg/write/updates.h"

#define COLUMN(id, name) "{'id':" #id ",'name':'" name "','required':false,'type':'long'}"
#define ADD(id, sequence) \
    "{'action':'add-snapshot','snapshot':{'snapshot-id':" #id ",'sequence-number':" #sequence ",'timestamp-ms':" #id \
    "}}"
#define POINT(name, type, id) \
    "{'action':'set-snapshot-ref','ref-name':'" name "','type':'" type "','snapshot-id':" #id "}"
#define APPEND(id, sequence) ADD(id, sequence) "," POINT("main", "branch", id)
#define REMOVE(ids) "{'action':'remove-snapshots','snapshot-ids':[" ids "]}"
#define UPGRADE(version) "{'action':'upgrade-format-version','format-version':" #version "}"
#define NEW_SCHEMA(id, column) \
    "{'action':'add-schema','schema':{'type':'struct','schema-id':" #id ",'fields':[" column "]}}," \
    "{'action':'set-current-schema','schema-id':" #id "}"
#define NEW_SPEC \
    "{'action':'add-spec','spec':{'spec-id':1,'fields':[{'source-id':1,'field-id':1001}]}}," \
    "{'action':'set-default-spec','spec-id':1}"

static const skua_json *parse(test_query *test, const char *text) {
    char *json = skua_arena_copy_text(&test->arena, text);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    const skua_json *value = NULL;
    assert_ok(&test->cx, skua_json_parse(&test->cx, &test->arena, skua_bytes_of(json), SKUA_JSON_MAX_DEPTH, &value));
    return value;
}

static skua_updates updates_of(test_query *test, const char *text) {
    skua_updates updates = {0};
    const skua_json *array = parse(test, skua_arena_format(&test->arena, "[%s]", text));
    SKUA_JSON_EACH(update, array)
        SKUA_PUSH(&test->arena, &updates, update);
    return updates;
}

static const skua_json *new_table(test_query *test, const char *properties) {
    SKUA_SCOPED(skua_buffer) out = {0};
    const char *request = skua_arena_format(
        &test->arena, "{'location':'/t','schema':{'type':'struct','fields':[" COLUMN(1, "a") "]},'properties':{%s}}",
        properties);
    assert_ok(&test->cx, skua_iceberg_first_metadata(&test->cx, parse(test, request), &out));
    return parse(test, skua_buffer_text(&out));
}

static const skua_json *apply_at(test_query *test, const skua_json *root, const char *path, const char *updates) {
    SKUA_SCOPED(skua_buffer) out = {0};
    assert_ok(&test->cx, skua_iceberg_apply_updates(&test->cx, root, path, updates_of(test, updates), &out));
    return parse(test, skua_buffer_text(&out));
}

static const skua_json *apply(test_query *test, const skua_json *root, const char *updates) {
    return apply_at(test, root, NULL, updates);
}

static void assert_refused(test_query *test, const skua_json *root, const char *updates, skua_error_code code,
                           const char *words) {
    SKUA_SCOPED(skua_buffer) out = {0};
    assert_fails(&test->cx, skua_iceberg_apply_updates(&test->cx, root, NULL, updates_of(test, updates), &out), code,
                 words);
}

/* Each member of `expected` must be so in `root`. */
static void assert_has(test_query *test, const skua_json *root, const char *expected) {
    const skua_json *members = parse(test, expected);
    SKUA_JSON_EACH_KEY(key, members)
        if (!skua_json_are_equal(key + 1, skua_json_get_like(root, key)))
            fail_msg("%.*s differs in %.*s", (int)key->length, key->text, (int)root->length, root->text);
}

static void a_new_table_has_what_its_version_requires(void **state) {
    test_query *test = *state;
    const skua_json *root = new_table(test, "'k':'v'");
    assert_has(test, root,
               "{'format-version':2,'location':'/t','last-sequence-number':0,'last-column-id':1,'current-schema-id':0,"
               "'partition-specs':[{'spec-id':0,'fields':[]}],'default-spec-id':0,'last-partition-id':999,"
               "'sort-orders':[{'order-id':0,'fields':[]}],'default-sort-order-id':0,'properties':{'k':'v'},"
               "'current-snapshot-id':-1,'refs':{},'snapshots':[]}");
    assert_null(skua_json_get(root, "schema"));
    assert_null(skua_json_get(root, "next-row-id"));
    assert_has(test, new_table(test, "'format-version':'3'"),
               "{'format-version':3,'next-row-id':0,'current-snapshot-id':null,'properties':{}}");
}

static void the_oldest_metadata_is_completed_and_upgraded(void **state) {
    test_query *test = *state;
    const skua_json *root = parse(
        test, "{'format-version':1,'location':'/t','last-column-id':1,'last-updated-ms':5,'current-snapshot-id':7,"
              "'schema':{'type':'struct','fields':[" COLUMN(
                  1, "a") "]},'partition-spec':[{'source-id':1}],"
                          "'snapshots':[{'snapshot-id':7,'odd':1.50}],'unknown':{'n':1e400}}");
    root = apply(test, root, "");
    assert_has(test, root,
               "{'partition-specs':[{'spec-id':0,'fields':[{'source-id':1,'field-id':1000}]}],'last-partition-id':1000,"
               "'refs':{'main':{'snapshot-id':7,'type':'branch'}},'unknown':{'n':1e400},"
               "'snapshots':[{'snapshot-id':7,'odd':1.50}],'default-sort-order-id':0}");
    root = apply(test, root, NEW_SCHEMA(1, COLUMN(2, "b")) "," NEW_SPEC "," APPEND(8, 0));
    assert_has(test, root,
               "{'schema':{'type':'struct','schema-id':1,'fields':[" COLUMN(
                   2, "b") "]},'last-column-id':2,"
                           "'partition-spec':[{'source-id':1,'field-id':1001}],'last-partition-id':1001,'current-"
                           "snapshot-id':8}");
    assert_null(skua_json_get(root, "last-sequence-number"));
    root = apply(test, root, UPGRADE(3));
    assert_has(test, root, "{'format-version':3,'last-sequence-number':0,'next-row-id':0}");
    assert_non_null(skua_json_get(root, "table-uuid"));
    assert_null(skua_json_get(root, "schema"));
    assert_null(skua_json_get(root, "partition-spec"));
}

static void the_last_column_id_covers_nested_fields(void **state) {
    test_query *test = *state;
    const skua_json *root = apply(test, new_table(test, ""),
                                  NEW_SCHEMA(1, "{'id':2,'type':{'type':'map','key-id':3,'key':'int','value-id':4,"
                                                "'value':{'type':'list','element-id':9,'element':'int'}}}"));
    assert_has(test, root, "{'last-column-id':9}");
    assert_has(test, apply(test, root, NEW_SCHEMA(2, COLUMN(1, "a"))), "{'last-column-id':9,'current-schema-id':2}");
}

static void only_the_last_change_of_main_is_logged(void **state) {
    test_query *test = *state;
    const skua_json *root =
        apply(test, new_table(test, ""), APPEND(10, 1) "," APPEND(20, 2) "," ADD(30, 3) "," POINT("b", "branch", 30));
    assert_has(
        test, root,
        "{'snapshot-log':[{'timestamp-ms':20,'snapshot-id':20}],'current-snapshot-id':20,'last-sequence-number':3}");
    root = apply(test, root, POINT("main", "branch", 10));
    const skua_json *log = skua_json_get(root, "snapshot-log");
    const skua_json *rollback = skua_json_next_item(log, skua_json_next_item(log, NULL));
    assert_int_equal(skua_json_member_or(rollback, "timestamp-ms", 0),
                     skua_json_member_or(root, "last-updated-ms", -1));
}

static void time_never_goes_backwards(void **state) {
    test_query *test = *state;
    const skua_json *root = apply(test, apply(test, new_table(test, ""), APPEND(9000000000000, 1)), APPEND(5, 2));
    assert_has(
        test, root,
        "{'last-updated-ms':9000000000000,'snapshot-log':[{'timestamp-ms':9000000000000,'snapshot-id':9000000000000},"
        "{'timestamp-ms':9000000000000,'snapshot-id':5}]}");
}

static void row_ids_are_given_out_once(void **state) {
    test_query *test = *state;
    const skua_json *root = apply(
        test, new_table(test, "'format-version':'3'"),
        "{'action':'add-snapshot','snapshot':{'snapshot-id':1,'sequence-number':1,'first-row-id':0,'added-rows':7}}");
    assert_has(test, root, "{'next-row-id':7}");
    assert_refused(
        test, root,
        "{'action':'add-snapshot','snapshot':{'snapshot-id':2,'sequence-number':2,'first-row-id':6,'added-rows':1}}",
        SKUA_WRONG_STATE, "first-row-id is 6, and must be at least 7");
}

static void removed_snapshots_take_their_traces_along(void **state) {
    test_query *test = *state;
    skua_draft draft = skua_draft_of(&test->cx, &test->arena, apply(test, new_table(test, ""), APPEND(1, 1)));
    skua_draft_set(&draft, "statistics", parse(test, "[{'snapshot-id':1},{'snapshot-id':2}]"));
    skua_draft_set(&draft, "partition-statistics", parse(test, "[{'snapshot-id':2}]"));
    const skua_json *root = NULL;
    assert_ok(&test->cx, skua_draft_finish(&draft, &root));
    root = apply(test, apply(test, root, APPEND(2, 2) "," POINT("t", "tag", 2)), APPEND(3, 3));
    root = apply(test, root, REMOVE("2,99"));
    assert_has(
        test, root,
        "{'statistics':[{'snapshot-id':1}],'partition-statistics':[],'refs':{'main':{'type':'branch','snapshot-id':3}},"
        "'snapshot-log':[{'timestamp-ms':3,'snapshot-id':3}]}");
    assert_int_equal(skua_json_count(skua_json_get(root, "snapshots")), 2);
    assert_has(test, apply(test, root, REMOVE("3")), "{'current-snapshot-id':-1,'refs':{},'snapshot-log':[]}");
}

static void the_metadata_log_is_bounded(void **state) {
    test_query *test = *state;
    const skua_json *root = new_table(test, "'write.metadata.previous-versions-max':'2','gone':'x'");
    root = apply_at(test, apply_at(test, root, "/a", ""), "/b", "");
    root = apply_at(test, root, "/c", "{'action':'remove-properties','removals':['gone','never']}");
    const skua_json *log = skua_json_get(root, "metadata-log");
    assert_int_equal(skua_json_count(log), 2);
    assert_has(test, skua_json_next_item(log, NULL), "{'metadata-file':'/b'}");
    assert_has(test, root, "{'properties':{'write.metadata.previous-versions-max':'2'}}");
}

static void updates_that_do_not_fit_are_refused(void **state) {
    test_query *test = *state;
    const skua_json *root = apply(test, new_table(test, ""), APPEND(1, 1));
    assert_refused(test, root, "{'action':'remove-schemas'}", SKUA_NOT_SUPPORTED, "\"remove-schemas\"");
    assert_refused(test, root, UPGRADE(1), SKUA_INVALID_ARGUMENT, "cannot go back");
    assert_refused(test, root, UPGRADE(4), SKUA_NOT_SUPPORTED, "version 4");
    assert_refused(test, root, ADD(2, 1), SKUA_WRONG_STATE, "sequence-number");
    assert_refused(test, root, POINT("b", "branch", 2), SKUA_UNDEFINED_OBJECT, "snapshot 2");
    assert_refused(test, root, POINT("main", "tag", 1), SKUA_INVALID_ARGUMENT, "must be a branch");
    assert_refused(test, root, NEW_SCHEMA(0, COLUMN(1, "b")), SKUA_DUPLICATE_OBJECT, "schema with id 0");
    assert_refused(test, root, "{'action':'set-default-sort-order','sort-order-id':3}", SKUA_UNDEFINED_OBJECT,
                   "no sort order");
}

static void a_server_is_told_what_must_be_unchanged(void **state) {
    test_query *test = *state;
    SKUA_SCOPED(skua_buffer) out = {0};
    const skua_json *root =
        parse(test, "{'table-uuid':'u','last-column-id':4,'current-schema-id':2,'default-spec-id':0,"
                    "'last-partition-id':1000,'current-snapshot-id':1,'refs':{'t':{'snapshot-id':5}}}");
    skua_iceberg_put_requirements(
        &(skua_json_writer){&out}, root,
        updates_of(test, NEW_SCHEMA(3, "") "," NEW_SPEC "," POINT("b", "branch", 1) "," REMOVE("7")));
    assert_true(skua_json_are_equal(
        parse(test, skua_buffer_text(&out)),
        parse(test, "[{'type':'assert-table-uuid','uuid':'u'},"
                    "{'type':'assert-last-assigned-field-id','last-assigned-field-id':4},"
                    "{'type':'assert-current-schema-id','current-schema-id':2},"
                    "{'type':'assert-last-assigned-partition-id','last-assigned-partition-id':1000},"
                    "{'type':'assert-default-spec-id','default-spec-id':0},"
                    "{'type':'assert-ref-snapshot-id','ref':'b','snapshot-id':null},"
                    "{'type':'assert-ref-snapshot-id','ref':'main','snapshot-id':1},"
                    "{'type':'assert-ref-snapshot-id','ref':'t','snapshot-id':5}]")));
}

static void only_changes_that_matter_are_conflicts(void **state) {
    static const struct {
        const char *ours, *theirs, *conflict;
    } cases[] = {{NEW_SCHEMA(1, COLUMN(2, "b")), APPEND(3, 3), NULL},
                 {POINT("t", "tag", 1), APPEND(3, 3), NULL},
                 {REMOVE("1"), POINT("t", "tag", 2), NULL},
                 {NEW_SCHEMA(1, COLUMN(2, "b")), NEW_SCHEMA(1, COLUMN(1, "c")), "schema"},
                 {NEW_SPEC, NEW_SCHEMA(1, COLUMN(2, "b")), "schema"},
                 {POINT("main", "branch", 1), APPEND(3, 3), "\"main\""},
                 {POINT("t", "tag", 1), REMOVE("1"), "expired snapshot 1"},
                 {REMOVE("1"), POINT("t", "tag", 1), "branches or tags"},
                 {APPEND(4, 3), ADD(3, 3), "added a snapshot"},
                 {APPEND(4, 3), UPGRADE(3), "format version"}};
    test_query *test = *state;
    const skua_json *before = apply(test, new_table(test, ""), APPEND(1, 1) "," APPEND(2, 2));
    for (size_t index = 0; index < SKUA_COUNT_OF(cases); index++) {
        skua_status status = skua_iceberg_check_requirements(
            &test->cx, before, apply(test, before, cases[index].theirs), updates_of(test, cases[index].ours));
        if (cases[index].conflict)
            assert_fails(&test->cx, status, SKUA_CONFLICT, cases[index].conflict);
        else
            assert_ok(&test->cx, status);
    }
    assert_fails(&test->cx, skua_iceberg_check_requirements(&test->cx, before, new_table(test, ""), (skua_updates){0}),
                 SKUA_CONFLICT, "replaced");
}

int main(void) {
    const struct CMUnitTest tests[] = {QUERY_TEST(a_new_table_has_what_its_version_requires),
                                       QUERY_TEST(the_oldest_metadata_is_completed_and_upgraded),
                                       QUERY_TEST(the_last_column_id_covers_nested_fields),
                                       QUERY_TEST(only_the_last_change_of_main_is_logged),
                                       QUERY_TEST(time_never_goes_backwards),
                                       QUERY_TEST(row_ids_are_given_out_once),
                                       QUERY_TEST(removed_snapshots_take_their_traces_along),
                                       QUERY_TEST(the_metadata_log_is_bounded),
                                       QUERY_TEST(updates_that_do_not_fit_are_refused),
                                       QUERY_TEST(a_server_is_told_what_must_be_unchanged),
                                       QUERY_TEST(only_changes_that_matter_are_conflicts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
