"""What every kind of catalog does alike: commits, races, the metadata log, and the names of tables and schemas."""

import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.faults import LoseReply, Respond
from tests.support.attaching import ids
from tests.support.writable import KINDS, open_writable

DELETING = "'write.metadata.delete-after-commit.enabled' = 'true', 'write.metadata.previous-versions-max' = '{}'"


def kinds(*chosen):
    """Where Skua does not write the metadata, its store makes little difference."""
    marked = [pytest.param(kind, marks=[pytest.mark.slow] * (kind == "rest-s3")) for kind in chosen]
    return pytest.mark.parametrize("lake", marked, indirect=True)


own_commits = kinds("sqlite", "folder", "folder-s3")


@pytest.fixture
def lake(request):
    return open_writable(request, request.param)


def metadata_files(lake):
    return [file for file in lake.files() if file.endswith(".metadata.json")]


@kinds(*KINDS)
def test_a_table_s_life(lake):
    skua = lake.connect()
    skua.execute("CREATE TABLE t PARTITIONED BY (bucket(2, id)) AS SELECT 1::BIGINT AS id; INSERT INTO t VALUES (2)")
    skua.execute("ALTER TABLE t CREATE TAG two, ADD COLUMN d DECIMAL(9, 2), ADD PARTITION FIELD d, SET SORTED BY (id)")
    skua.execute("INSERT INTO t VALUES (3, 1.5); ALTER TABLE t SET ('k' = 'v'), DROP COLUMN IF EXISTS nothing")
    table = lake.table("t")
    assert lake.ids("t") == [1, 2, 3]
    assert (table.properties["k"], len(table.spec().fields), len(table.sort_order().fields)) == ("v", 2, 1)
    assert [entry.snapshot_id for entry in table.history()] == [each.snapshot_id for each in table.snapshots()]
    assert skua.value("SELECT sum(id) FROM t FOR VERSION AS OF 'two'") == 3

    assert skua.error("CREATE TABLE t (id INT)").sqlstate == "42P07"
    assert skua.error("DROP SCHEMA s").sqlstate == "2BP01"
    data = [file for file in lake.files() if file.endswith(".parquet")]
    skua.execute("DROP TABLE t")
    assert skua.error("SELECT * FROM t").sqlstate == "42P01"
    assert skua.rows("SHOW TABLES") == []
    assert [name for (name,) in skua.rows("SHOW SCHEMAS") if name != "default"] == ["s"]
    assert set(data) < set(lake.files())
    assert skua.rows("CREATE TABLE t AS SELECT 'again' AS word; SELECT * FROM t") == [("again",)]


@kinds(*KINDS)
def test_schemas_come_and_go(lake):
    skua = lake.connect()
    skua.execute('CREATE SCHEMA s."in ner"; CREATE TABLE s."in ner".t AS SELECT 1 AS id')
    assert skua.error("CREATE SCHEMA s").sqlstate == "42P06"
    skua.execute('DROP TABLE s."in ner".t PURGE')
    assert skua.error("DROP SCHEMA s").sqlstate == "2BP01"
    skua.execute('DROP SCHEMA s."in ner"; DROP SCHEMA s')
    assert [name for (name,) in lake_schemas(skua, lake) if name != "default"] == []


def lake_schemas(skua, lake):
    return skua.rows(f"SHOW SCHEMAS FROM {'lake' if lake.kind.startswith('sqlite') else 'prod'}")


@kinds("sqlite", "sqlite-s3", "rest", "rest-s3")
def test_pyiceberg_writes_what_skua_made(lake):
    skua = lake.connect()
    skua.execute("CREATE TABLE t (id BIGINT); INSERT INTO t VALUES (1); ALTER TABLE t RENAME TO u")
    lake.table("u").append(ids(2))
    skua.execute("INSERT INTO u VALUES (3); CREATE TABLE t (id BIGINT)")
    assert lake.ids("u") == [1, 2, 3]
    assert skua.error("ALTER TABLE t RENAME TO u").sqlstate == "42P07"


@kinds("sqlite", "rest")
def test_one_commit_changes_several_tables(lake):
    skua, rival = lake.connect(), lake.connect()
    skua.execute("CREATE TABLE a (id BIGINT); CREATE TABLE b (id BIGINT)")
    skua.execute("BEGIN; INSERT INTO a VALUES (1); INSERT INTO b VALUES (1); INSERT INTO b VALUES (2)")
    rival.execute("INSERT INTO b VALUES (9)")
    assert lake.ids("a") == []
    skua.execute("COMMIT")
    assert (lake.ids("a"), lake.ids("b")) == ([1], [1, 2, 9])
    assert len(lake.table("b").history()) == 2

    skua.execute("BEGIN; INSERT INTO a VALUES (3); ALTER TABLE b ADD COLUMN x INT")
    rival.execute("ALTER TABLE b ADD COLUMN y INT")
    assert skua.error("COMMIT").sqlstate == "40001"
    assert lake.ids("a") == [1]


@kinds("sqlite", "rest", "folder")
def test_a_commit_does_not_reach_a_new_table_of_the_old_name(lake):
    skua, rival = lake.connect(), lake.connect()
    skua.execute("CREATE TABLE t (id BIGINT); BEGIN; INSERT INTO t VALUES (1)")
    rival.execute("DROP TABLE t; CREATE TABLE t (id BIGINT)")
    assert skua.error("COMMIT").sqlstate == "40001"
    assert lake.ids("t") == []


@kinds("sqlite", "rest", "folder", "folder-s3")
def test_one_of_two_creations_wins(lake):
    skua, rival = lake.connect(), lake.connect()
    skua.execute("BEGIN; CREATE TABLE t AS SELECT 1::BIGINT AS id")
    rival.execute("CREATE TABLE t AS SELECT 2::BIGINT AS id")
    assert skua.error("COMMIT").sqlstate == "40001"
    assert lake.ids("t") == [2]
    assert len([file for file in lake.files() if file.endswith(".parquet")]) == 1


@pytest.mark.parametrize(
    ("lake", "kept"),
    [
        ("sqlite", 0),
        ("sqlite", 1),
        ("rest", 0),
        ("folder", 0),
        ("folder", 5),
        pytest.param("folder-s3", 0, marks=pytest.mark.slow),
    ],
    indirect=["lake"],
)
def test_rivals_each_land_once(lake, kept):
    writers, rounds = 4, 8
    properties = f"TBLPROPERTIES ({DELETING.format(kept)})" if kept else ""
    lake.connect().execute(f"CREATE TABLE t (id BIGINT) {properties}")

    def write(skua, number):
        for turn in range(rounds):
            skua.execute(f"INSERT INTO t VALUES ({number * rounds + turn})")

    with ThreadPoolExecutor(writers) as pool:
        list(pool.map(write, [lake.connect() for _ in range(writers)], range(writers)))
    assert lake.ids("t") == list(range(writers * rounds))
    if lake.kind != "rest":
        assert len(metadata_files(lake)) == (kept or writers * rounds) + 1


@own_commits
@pytest.mark.parametrize(("more", "left"), [("", 3), (", 'gc.enabled' = 'false'", 6)])
def test_old_metadata_is_deleted_on_request(lake, more, left):
    skua = lake.connect()
    skua.execute(f"CREATE TABLE t (id BIGINT) TBLPROPERTIES ({DELETING.format(2)}{more})")
    skua.execute("; ".join(f"INSERT INTO t VALUES ({n})" for n in range(5)))
    assert (len(metadata_files(lake)), len(lake.table("t").metadata.metadata_log)) == (left, 2)
    assert lake.ids("t") == list(range(5))


@kinds("sqlite", "folder")
def test_metadata_is_compressed_on_request(lake):
    skua = lake.connect()
    skua.execute("CREATE TABLE t (id BIGINT) TBLPROPERTIES ('write.metadata.compression-codec' = 'gzip')")
    skua.execute("INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)")
    newest = metadata_files(lake)[-1]
    assert newest.endswith(".gz.metadata.json")
    with gzip.open(newest) as file:
        assert b'"last-sequence-number":2' in file.read()
    assert lake.ids("t") == [1, 2]


@kinds("sqlite", "rest", "folder")
def test_a_table_is_written_through_its_upgrades(lake):
    skua = lake.connect()
    skua.execute("CREATE TABLE t (id BIGINT) TBLPROPERTIES ('format-version' = '1'); INSERT INTO t VALUES (1)")
    for version in (2, 3):
        assert lake.table("t").format_version == version - 1
        skua.execute(f"ALTER TABLE t SET ('format-version' = '{version}'); INSERT INTO t VALUES ({version})")
    metadata = lake.table("t").metadata
    assert (metadata.format_version, metadata.last_sequence_number, metadata.next_row_id) == (3, 2, 3)
    assert lake.ids("t") == [1, 2, 3]


@kinds("sqlite-s3", "folder-s3")
def test_a_metadata_file_whose_reply_is_lost_commits_once(lake, proxy):
    skua = lake.connect()
    skua.execute("CREATE TABLE t (id BIGINT)")
    proxy.inject(LoseReply(), "PUT", r"\.metadata\.json", nth={1, 3})
    skua.execute("INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)")
    assert len([request for request in proxy.requests("PUT") if request.fault]) == 2
    assert lake.ids("t") == [1, 2]


@kinds("sqlite-s3", "folder-s3")
def test_a_metadata_file_that_is_refused_leaves_nothing(lake, proxy):
    skua = lake.connect()
    skua.execute("CREATE TABLE t (id BIGINT)")
    before = lake.files()
    proxy.inject(Respond(403, b"<Error><Code>AccessDenied</Code></Error>"), "PUT", r"\.metadata\.json")
    assert skua.error("INSERT INTO t VALUES (1)").sqlstate == "42501"
    assert lake.files() == before


@pytest.mark.slow
@kinds("sqlite-s3")
def test_a_file_whose_completion_fails_behind_status_200_is_never_committed(lake, proxy):
    skua = lake.connect()
    skua.execute(
        "CREATE TABLE t (id BIGINT, s TEXT) TBLPROPERTIES ('write.parquet.compression-codec' = 'uncompressed')"
    )
    insert = "INSERT INTO t SELECT n, md5(n::TEXT) FROM generate_series(1, 400000) AS g(n)"
    failure = Respond(200, b"<Error><Code>InternalError</Code></Error>")
    proxy.inject(failure, "POST", "uploadId=")
    assert skua.error(insert).sqlstate == "58030"
    assert lake.table("t").snapshots() == []
    proxy.clear_faults()
    proxy.inject(failure, "POST", "uploadId=", nth=1)
    skua.execute(insert)
    assert lake.ids("t") == list(range(1, 400001))
