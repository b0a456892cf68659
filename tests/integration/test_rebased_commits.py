"""A change is made again on what others have committed meanwhile, unless that would alter what it relied on."""

import sqlite3
import time
from contextlib import closing

import pytest

from tests.support.row_delta import RowDelta
from tests.support.stored_table import StoredTable, metadata_location
from tests.support.writable import open_writable

LINEAGE = "SELECT id, _row_id, _last_updated_sequence_number FROM t ORDER BY id"
MERGING = "'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read'"


@pytest.fixture
def writers(warehouse, connect):
    return connect(warehouse.path), connect(warehouse.path)


@pytest.mark.parametrize("properties", ["'k' = 'v'", MERGING])
def test_row_ids_that_were_not_final_are_not_committed(writers, properties):
    mine, theirs = writers
    mine.execute(f"CREATE TABLE t (id INT, v INT) TBLPROPERTIES ('format-version' = 3, {properties})")
    mine.execute("BEGIN; INSERT INTO t VALUES (1, 0), (2, 0); UPDATE t SET v = 1 WHERE id = 1")
    theirs.execute("INSERT INTO t VALUES (3, 0)")
    assert "row ids" in mine.error("COMMIT").message
    assert mine.rows(LINEAGE) == [(3, 0, 1)]


def test_rows_keep_the_ids_that_another_writer_gave_them_after_an_upgrade(writers):
    mine, theirs = writers
    mine.execute("CREATE TABLE t AS VALUES (1, 0), (2, 0); ALTER TABLE t RENAME column1 TO id, RENAME column2 TO v")
    mine.execute("ALTER TABLE t SET ('format-version' = 3); BEGIN; UPDATE t SET v = 1 WHERE id = 1")
    theirs.execute("INSERT INTO t VALUES (3, 0)")
    assert "row ids" in mine.error("COMMIT").message


def test_committed_row_ids_are_copied_without_a_conflict(writers):
    mine, theirs = writers
    mine.execute("CREATE TABLE t (id INT, v INT) TBLPROPERTIES ('format-version' = 3); INSERT INTO t VALUES (1, 0)")
    mine.execute("BEGIN; INSERT INTO t VALUES (2, 0); UPDATE t SET v = 1 WHERE id = 1")
    theirs.execute("INSERT INTO t VALUES (3, 0)")
    mine.execute("COMMIT")
    assert mine.rows(LINEAGE) == [(1, 0, 4), (2, 2, 3), (3, 1, 2)]


@pytest.mark.parametrize("exists", [False, True])
def test_a_branch_made_of_an_uncommitted_snapshot_does_not_revive_rows(writers, exists):
    mine, theirs = writers
    mine.execute(f"CREATE TABLE t (id INT) TBLPROPERTIES ({MERGING}); INSERT INTO t VALUES (1), (2), (3)")
    if exists:
        mine.execute("ALTER TABLE t CREATE BRANCH b")
    mine.execute("BEGIN; INSERT INTO t VALUES (4); ALTER TABLE t CREATE OR REPLACE BRANCH b")
    mine.execute("DELETE FROM t FOR VERSION AS OF 'b' WHERE id = 1")
    theirs.execute("DELETE FROM t WHERE id = 2")
    assert mine.error("COMMIT").sqlstate == "40001"


@pytest.mark.parametrize("rows", ["SELECT 1 AS id", "SELECT 1 AS id WHERE false"])
@pytest.mark.parametrize("replacement", ["(name TEXT) AS VALUES ('x')", "(id INT, name TEXT NOT NULL)"])
def test_an_insert_does_not_land_in_a_replacement_that_it_does_not_fit(writers, rows, replacement):
    mine, theirs = writers
    mine.execute(f"CREATE TABLE t AS {rows}; BEGIN; INSERT INTO t VALUES (2)")
    theirs.execute(f"CREATE OR REPLACE TABLE t {replacement}")
    assert mine.error("COMMIT").sqlstate == "40001"


@pytest.mark.parametrize("kind", ["sqlite", "rest", "folder"])
def test_a_replacement_and_an_insert_into_an_empty_table_do_not_mix(request, kind):
    catalog = open_writable(request, kind)
    mine, theirs = catalog.connect(), catalog.connect()
    insert = "INSERT INTO {} SELECT {{'a': 1}}"
    for name, first, second in [
        ("a", "CREATE OR REPLACE TABLE {} AS SELECT 'x' AS name", insert),
        ("b", insert, "CREATE OR REPLACE TABLE {} (name TEXT NOT NULL)"),
        ("c", insert, "CREATE OR REPLACE TABLE {} (s STRUCT<a INT, b INT NOT NULL>)"),
    ]:
        mine.execute(f"CREATE TABLE {name} (s STRUCT<a INT>); BEGIN; {first.format(name)}")
        theirs.execute(second.format(name))
        assert mine.error("COMMIT").sqlstate == "40001"


def test_a_new_branch_gets_no_position_files_after_an_upgrade(writers):
    mine, theirs = writers
    mine.execute(f"CREATE TABLE t (id INT) TBLPROPERTIES ({MERGING}); INSERT INTO t VALUES (1), (2)")
    mine.execute("BEGIN; ALTER TABLE t CREATE BRANCH b; DELETE FROM t FOR VERSION AS OF 'b' WHERE id = 1")
    theirs.execute("ALTER TABLE t SET ('format-version' = 3)")
    assert "format version" in mine.error("COMMIT").message


def test_a_tagged_snapshot_is_made_though_nothing_is_left_to_do(writers):
    mine, theirs = writers
    mine.execute("CREATE TABLE t AS SELECT 1 AS id; BEGIN; TRUNCATE t; ALTER TABLE t CREATE TAG empty")
    theirs.execute("TRUNCATE t")
    assert mine.rows("COMMIT; FROM t FOR VERSION AS OF 'empty'") == []


def test_an_insert_outlives_added_and_dropped_columns(writers):
    mine, theirs = writers
    mine.execute("CREATE TABLE t AS SELECT 1 AS id, 0 AS old; BEGIN; INSERT INTO t VALUES (2, 0)")
    theirs.execute("ALTER TABLE t DROP old, ADD new INT")
    assert mine.rows("COMMIT; FROM t ORDER BY id") == [(1, None), (2, None)]


def test_an_insert_that_follows_an_upgrade_leaves_no_manifest_behind(warehouse, writers):
    mine, theirs = writers
    mine.execute("CREATE TABLE t (id INT); BEGIN; INSERT INTO t VALUES (1)")
    theirs.execute("ALTER TABLE t SET ('format-version' = 3)")
    assert mine.rows(f"COMMIT; {LINEAGE}") == [(1, 0, 1)]
    stored = StoredTable(warehouse.path, "t")
    assert stored.present_files() == stored.reached_files()


@pytest.mark.parametrize("filling", ["SELECT 1", "INSERT INTO t VALUES (1), (2)"])
@pytest.mark.parametrize(
    "sql",
    [
        "MERGE INTO t USING (VALUES (5)) AS s(id) ON t.id = s.id WHEN NOT MATCHED THEN INSERT *",
        "INSERT OVERWRITE t SELECT count(*) FROM t",
        "INSERT OVERWRITE t SELECT max(id) FROM t",
        "INSERT OVERWRITE t (FROM t ORDER BY id DESC LIMIT 1) UNION ALL VALUES (0)",
        "INSERT OVERWRITE t WHERE id > 3 VALUES (4)",
        "INSERT OVERWRITE t FROM t FOR VERSION AS OF 'main' UNION ALL VALUES (0)",
        "INSERT OVERWRITE t FOR VERSION AS OF 'main' FROM t UNION ALL VALUES (0)",
    ],
)
def test_a_shortcut_does_not_hide_what_a_statement_has_read(writers, filling, sql):
    mine, theirs = writers
    mine.execute(f"CREATE TABLE t (id INT); {filling}; BEGIN; {sql}")
    theirs.execute("INSERT INTO t VALUES (5)")
    assert mine.error("COMMIT").sqlstate == "40001"


@pytest.mark.slow
@pytest.mark.parametrize("new_partitioning", ["(p)", "(bucket(2, id))"])
def test_compaction_keeps_an_equality_delete_that_comes_meanwhile(
    warehouse, skua, spark, in_background, new_partitioning
):
    """The delete's commit is taken back, and made again once the compaction is ready to commit."""
    skua.execute("CREATE TABLE t (id INT, p STRING) PARTITIONED BY (p)")
    skua.execute("INSERT INTO t VALUES (1, 'a'), (2, 'a'); INSERT INTO t VALUES (3, 'a')")
    skua.execute(f"ALTER TABLE t SET PARTITIONED BY {new_partitioning}")
    before = metadata_location(warehouse.path, "t")
    delta = RowDelta(spark, "t")
    delta.delete(["id"], [{"id": 1, "p": "a"}], spec_id=0)
    delta.commit()
    after, lists = metadata_location(warehouse.path, "t"), set(warehouse.path.rglob("snap-*.avro"))
    with closing(sqlite3.connect(warehouse.path / "catalog.db")) as catalog:
        catalog.execute("UPDATE iceberg_tables SET metadata_location = ?", (before,))
        catalog.commit()
        catalog.execute("UPDATE iceberg_tables SET metadata_location = ?", (after,))
        compaction = in_background(skua.execute, "CALL sys.compact('t')")
        while set(warehouse.path.rglob("snap-*.avro")) == lists and not compaction.done():
            time.sleep(0.01)
        catalog.commit()
    assert compaction.result().rows[0][0] == 2
    assert skua.rows("SELECT id FROM t ORDER BY id") == [(2,), (3,)]


@pytest.mark.slow
def test_a_widened_partition_column_hides_no_delete(skua, spark):
    skua.execute("CREATE TABLE t (id INT, p INT) PARTITIONED BY (p); INSERT INTO t VALUES (1, 7), (2, 7)")
    skua.execute("BEGIN; ALTER TABLE t ALTER p TYPE BIGINT; UPDATE t SET id = 3 WHERE id = 2")
    delta = RowDelta(spark, "t")
    delta.delete(["id"], [{"id": 1, "p": 7}])
    delta.commit()
    assert skua.error("COMMIT").sqlstate == "40001"
    assert skua.rows("FROM t") == [(2, 7)]
