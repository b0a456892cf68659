"""Writing a folder of tables: its layout, what it refuses, and writers that are held up or get no answer."""

import shutil
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from harness.faults import Gather, LoseReply, Respond
from tests.support.attaching import attach, ids
from tests.support.writable import open_writable

DELETING = "WITH ('write.metadata.delete-after-commit.enabled' = 'true', 'write.metadata.previous-versions-max' = '1')"
DENIED = Respond(403, b"<Error><Code>AccessDenied</Code></Error>")
SECOND = r"v2\.metadata\.json"


@pytest.fixture
def local(request):
    return open_writable(request, "folder")


@pytest.fixture
def remote(request):
    return open_writable(request, "folder-s3")


@pytest.fixture
def rival(remote, connect, bucket):
    """A session that goes past the proxy."""
    session = connect(env=bucket.access.environment())
    session.execute(f"{attach(remote.root)}; USE prod.s")
    return session


def versions(lake):
    return [Path(file).name.split(".")[0] for file in lake.files() if file.endswith(".metadata.json")]


@contextmanager
def held_up(proxy, method, path, start):
    """Runs `start`, and holds its first request of that kind back until the block ends."""
    proxy.inject(Gather(2), method, f"{path}|/release", nth={1, 2})
    future = start()
    while not any(isinstance(request.fault, Gather) for request in proxy.requests()):
        assert not future.done()
        time.sleep(0.01)
    try:
        yield future
    finally:
        with suppress(HTTPError):
            urlopen(Request(f"{proxy.endpoint}/release", method=method)).close()


def test_the_layout_is_hadoop_s(local, tmp_path):
    skua = local.connect()
    skua.execute("CREATE TABLE t (id INT); INSERT INTO t VALUES (1); CREATE TABLE prod.default.top (id INT)")
    assert (tmp_path / "tables/s/t/metadata/version-hint.text").read_text() == "2"
    assert (tmp_path / "tables/top/metadata/v1.metadata.json").exists()
    (tmp_path / "tables/default").mkdir()
    skua.execute("CREATE TABLE prod.default.next (id INT); INSERT INTO prod.default.top VALUES (1)")
    assert (tmp_path / "tables/default/next/metadata/v1.metadata.json").exists()


def test_a_table_that_was_never_committed_is_no_schema(local):
    skua = local.connect()
    skua.execute("BEGIN; CREATE TABLE t AS SELECT 1 AS id; ROLLBACK")
    assert skua.rows("SHOW SCHEMAS") == [("default",), ("s",)]
    skua.execute("DROP SCHEMA s")


@pytest.mark.parametrize(
    ("sql", "sqlstate", "words"),
    [
        ("ALTER TABLE t RENAME TO u", "0A000", "renaming"),
        ("ALTER TABLE t SET ('write.metadata.path' = 'x')", "0A000", "write.metadata.path"),
        ("BEGIN; INSERT INTO t VALUES (1); CREATE TABLE u (id INT); COMMIT", "0A000", "several tables"),
        ("CREATE TABLE u (id INT) LOCATION 'elsewhere'", "0A000", "location"),
        ("CREATE SCHEMA other COMMENT 'x'", "0A000", "properties"),
        ('CREATE TABLE "../u" (id INT)', "22023", "name of a folder"),
        ('CREATE SCHEMA "a/b"', "22023", "name of a folder"),
        ("CREATE TABLE metadata (id INT)", "22023", '"metadata"'),
        ("CREATE SCHEMA s.t", "42710", "holds a table"),
        ("CREATE TABLE prod.default.s (id INT)", "42710", "is a schema"),
    ],
)
def test_what_a_folder_cannot_do_is_refused(local, sql, sqlstate, words):
    skua = local.connect()
    skua.execute("CREATE TABLE t (id INT)")
    before = local.files()
    failure = skua.error(sql)
    assert (failure.sqlstate, words in failure.message, local.files()) == (sqlstate, True, before)


@pytest.mark.parametrize(
    "sql",
    ["INSERT INTO d.t VALUES (2)", "DROP TABLE d.t", "DROP TABLE d.t PURGE", "CALL sys.remove_orphan_files('d.t')"],
)
def test_another_catalog_s_table_is_only_read(warehouse, skua, sql):
    warehouse.create("t", ids(1))
    before = sorted(warehouse.path.rglob("*.*"))
    assert "belongs to another catalog" in skua.error(f"{attach(warehouse.path, 'd')}; {sql}").message
    assert sorted(warehouse.path.rglob("*.*")) == before


def test_a_copied_table_is_not_written_but_a_linked_one_is(local, tmp_path):
    skua = local.connect()
    skua.execute("CREATE TABLE t (id BIGINT)")
    shutil.copytree(tmp_path / "tables/s/t", tmp_path / "tables/s/copy")
    (tmp_path / "link").symlink_to("tables")
    assert "other than its own folder" in skua.error("INSERT INTO copy VALUES (1)").message
    assert skua.error("DROP TABLE copy PURGE").sqlstate == "55000"
    skua.execute(f"{attach('link', 'link')}; INSERT INTO link.s.t VALUES (2)")
    assert local.ids("t") == [2]


def test_a_stale_hint_before_a_gap_is_put_right(local, tmp_path):
    metadata = tmp_path / "tables/s/t/metadata"
    skua = local.connect()
    skua.execute(f"CREATE TABLE t (id BIGINT) {DELETING}")
    first = (metadata / "v1.metadata.json").read_bytes()
    skua.execute("; ".join(f"INSERT INTO t VALUES ({n})" for n in range(4)))
    (metadata / "v1.metadata.json").write_bytes(first)
    (metadata / "version-hint.text").write_text("1")
    skua.execute("INSERT INTO t VALUES (4)")
    assert local.ids("t") == [0, 1, 2, 3, 4]


def test_a_commit_stands_without_its_hint(remote, proxy):
    skua = remote.connect()
    skua.execute("CREATE TABLE t (id BIGINT)")
    proxy.inject(DENIED, "PUT", "version-hint")
    assert skua.value("INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); SELECT sum(id) FROM t") == 3


def test_a_lost_reply_is_resolved_by_reading_back(remote, proxy):
    skua = remote.connect()
    skua.execute("CREATE TABLE t (id BIGINT)")
    proxy.inject(LoseReply(), "PUT", SECOND, nth=1)
    proxy.inject(DENIED, "HEAD", SECOND)
    skua.execute("INSERT INTO t VALUES (1)")
    assert [request.status for request in proxy.requests("PUT", SECOND)][1:] == [412]
    assert (remote.ids("t"), versions(remote)) == ([1], ["v1", "v2"])


def test_a_writer_that_cannot_look_deletes_nothing(remote, proxy):
    skua = remote.connect()
    skua.execute("CREATE TABLE t (id BIGINT)")
    proxy.inject(LoseReply(), "PUT", SECOND, nth=1)
    proxy.inject(DENIED, None, SECOND)
    assert skua.error("INSERT INTO t VALUES (1)").sqlstate == "40003"
    assert remote.ids("t") == [1]


@pytest.mark.parametrize("properties", ["", DELETING], ids=["kept", "deleted"])
def test_a_writer_that_was_held_up_commits_on_top(remote, proxy, rival, in_background, properties):
    skua = remote.connect()
    skua.execute(f"CREATE TABLE t (id BIGINT) {properties}")
    with held_up(proxy, "PUT", SECOND, lambda: in_background(skua.execute, "INSERT INTO t VALUES (0)")) as insert:
        rival.execute("; ".join(f"INSERT INTO t VALUES ({n})" for n in range(1, 5)))
    insert.result()
    assert proxy.requests("PUT", SECOND)[0].status == (200 if properties else 412)
    assert remote.ids("t") == [0, 1, 2, 3, 4]
    assert versions(remote) == (["v5", "v6"] if properties else [f"v{n}" for n in range(1, 7)])


def test_a_commit_whose_file_is_deleted_at_once_is_not_repeated(remote, proxy, rival, in_background):
    skua = remote.connect()
    skua.execute(f"CREATE TABLE t (id BIGINT) {DELETING}; BEGIN; INSERT INTO t VALUES (0)")
    with held_up(proxy, "GET", r"v1\.metadata\.json", lambda: in_background(skua.execute, "COMMIT")) as commit:
        assert versions(remote) == ["v1", "v2"]
        rival.execute("; ".join(f"INSERT INTO t VALUES ({n})" for n in range(1, 4)))
    commit.result()
    assert remote.ids("t") == [0, 1, 2, 3]


def test_a_writer_that_was_held_up_does_not_revive_a_dropped_table(remote, proxy, rival, in_background):
    skua = remote.connect()
    skua.execute("CREATE TABLE t (id BIGINT)")
    with held_up(proxy, "PUT", SECOND, lambda: in_background(skua.error, "INSERT INTO t VALUES (0)")) as insert:
        rival.execute("DROP TABLE t")
    assert insert.result().sqlstate == "42P01"
    assert remote.files() == []


@pytest.mark.slow
def test_spark_and_skua_take_turns(spark, local, tmp_path):
    for key, value in {
        "": "org.apache.iceberg.spark.SparkCatalog",
        ".type": "hadoop",
        ".cache-enabled": "false",
        ".warehouse": local.root,
    }.items():
        spark.session.conf.set(f"spark.sql.catalog.turns{key}", value)
    skua = local.connect()
    spark.run("CREATE TABLE turns.s.t USING iceberg AS SELECT 'old' AS word")
    skua.execute("DROP TABLE t; CREATE TABLE t WITH ('write.metadata.compression-codec' = 'gzip') AS SELECT 1 AS id")
    spark.run("INSERT INTO turns.s.t VALUES (2)")
    skua.execute("INSERT INTO t VALUES (4)")
    assert not (tmp_path / "tables/s/t/metadata/.version-hint.text.crc").exists()
    spark.run("INSERT INTO turns.s.t VALUES (8)")
    assert spark.rows("SELECT sum(id) FROM turns.s.t") == skua.rows("SELECT sum(id) FROM t") == [(15,)]
