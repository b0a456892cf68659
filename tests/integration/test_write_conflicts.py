"""What a commit does when another writer has come between its reading and its committing."""

import pyarrow as pa
import pytest

from tests.support import assert_same_rows
from tests.support.row_delta import RowDelta

ROWS = {(1, "a", 0), (2, "a", 0), (3, "a", 0), (11, "b", 0), (12, "b", 0)}
UPDATE_1 = "UPDATE t SET v = 1 WHERE id = 1"
UPSERT_5 = (
    "MERGE INTO t USING (VALUES (5)) s(id) ON t.id = s.id "
    "WHEN MATCHED THEN UPDATE SET v = 1 WHEN NOT MATCHED THEN INSERT VALUES (id, 'a', 1)"
)


@pytest.fixture(params=["copy-on-write", "merge-on-read"])
def writers(request, warehouse, connect):
    first, second = connect(warehouse.path), connect(warehouse.path)
    modes = ", ".join(f"'write.{verb}.mode' = '{request.param}'" for verb in ("delete", "update", "merge"))
    first.execute(f"CREATE TABLE t (id INT, p STRING, v INT) PARTITIONED BY (p) TBLPROPERTIES ({modes})")
    first.execute("INSERT INTO t VALUES (1, 'a', 0), (2, 'a', 0), (11, 'b', 0), (12, 'b', 0)")
    first.execute("INSERT INTO t VALUES (3, 'a', 0)")
    return first, second


@pytest.mark.parametrize(
    ("mine", "theirs", "gone", "new"),
    [
        ("INSERT INTO t VALUES (4, 'a', 0)", "TRUNCATE t", ROWS, {(4, "a", 0)}),
        ("INSERT INTO t VALUES (4, 'a', 0)", "ALTER TABLE t DROP PARTITION FIELD p", set(), {(4, "a", 0)}),
        ("INSERT INTO t VALUES (4, 'a', 0)", "ALTER TABLE t SET ('format-version' = '3')", set(), {(4, "a", 0)}),
        ("TRUNCATE t", "INSERT INTO t VALUES (4, 'a', 0)", ROWS, set()),
        (UPDATE_1, "INSERT INTO t VALUES (4, 'a', 0)", {(1, "a", 0)}, {(1, "a", 1), (4, "a", 0)}),
        (UPDATE_1, "DELETE FROM t WHERE id = 11", {(1, "a", 0), (11, "b", 0)}, {(1, "a", 1)}),
        (UPDATE_1, "CALL sys.rewrite_manifests('t')", {(1, "a", 0)}, {(1, "a", 1)}),
        (UPSERT_5, "INSERT INTO t VALUES (6, 'a', 0)", set(), {(5, "a", 1), (6, "a", 0)}),
        ("CALL sys.rewrite_manifests('t')", UPDATE_1, {(1, "a", 0)}, {(1, "a", 1)}),
    ],
)
def test_changes_that_do_not_meet_both_land(warehouse, writers, mine, theirs, gone, new):
    first, second = writers
    first.execute(f"BEGIN; {mine}")
    second.execute(theirs)
    first.execute("COMMIT")
    assert_same_rows(second.rows("FROM t"), ROWS - gone | new)
    read = warehouse.catalog.load_table("default.t").scan().to_arrow()
    assert_same_rows([tuple(row.values()) for row in read.to_pylist()], ROWS - gone | new)


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        (UPDATE_1, "UPDATE t SET v = 2 WHERE id = 1"),
        (UPDATE_1, "DELETE FROM t WHERE id = 2"),
        (UPDATE_1, "DELETE FROM t WHERE p = 'a'"),
        (UPDATE_1, "INSERT INTO t VALUES (1, 'b', 0)"),
        (UPDATE_1, "CALL sys.compact('t')"),
        (UPDATE_1, "ALTER TABLE t ADD COLUMN w INT"),
        (UPDATE_1, "CREATE OR REPLACE TABLE t AS FROM t"),
        (UPSERT_5, UPSERT_5),
        ("DELETE FROM t WHERE id = 1 AND EXISTS (FROM t WHERE id = 11)", "DELETE FROM t WHERE id = 11"),
        ("INSERT OVERWRITE t SELECT id, p, 1 FROM t", "INSERT INTO t VALUES (4, 'a', 0)"),
        ("INSERT INTO t VALUES (4, 'a', 0)", "DROP TABLE t; CREATE TABLE t (id INT, p STRING, v INT)"),
        ("ALTER TABLE t ADD COLUMN w INT", "ALTER TABLE t ADD COLUMN x INT"),
        ("CREATE TABLE u AS FROM t", "CREATE TABLE u (id INT)"),
    ],
)
def test_a_change_that_another_has_overtaken_fails_whole(warehouse, writers, mine, theirs):
    first, second = writers
    before = set(warehouse.path.rglob("*.*"))
    first.execute(f"BEGIN; CREATE TABLE log AS SELECT 1 AS n; {mine}")
    own_files = set(warehouse.path.rglob("*.parquet")) - before
    second.execute(theirs)
    expected = second.rows("FROM t")
    assert first.error("COMMIT").sqlstate == "40001"
    assert_same_rows(first.rows("FROM t"), expected)
    assert first.error("FROM log").sqlstate == "42P01"
    assert own_files
    assert not any(path.exists() for path in own_files)


def test_snapshot_isolation_lets_matching_rows_arrive(writers):
    first, second = writers
    first.execute(f"ALTER TABLE t SET ('write.update.isolation-level' = 'snapshot'); BEGIN; {UPDATE_1}")
    second.execute("INSERT INTO t VALUES (1, 'b', 0)")
    first.execute("COMMIT")
    assert first.rows("SELECT p, v FROM t WHERE id = 1 ORDER BY p") == [("a", 1), ("b", 0)]
    first.execute("BEGIN; UPDATE t SET v = 1 WHERE id = 11")
    second.execute("DELETE FROM t WHERE id = 12")
    assert first.error("COMMIT").sqlstate == "40001"


@pytest.mark.parametrize(
    ("theirs", "zone_at_commit", "conflicts"),
    [
        ("2024-03-01 20:00Z", "Asia/Tokyo", True),
        ("2024-03-02 20:00Z", "Asia/Tokyo", False),
        ("2024-03-01 20:00Z", "UTC", True),
    ],
)
def test_a_filter_on_local_days_keeps_its_meaning_until_the_commit(
    warehouse, connect, theirs, zone_at_commit, conflicts
):
    first, second = connect(warehouse.path, timezone="Asia/Tokyo"), connect(warehouse.path)
    first.execute("CREATE TABLE e AS SELECT TIMESTAMPTZ '2024-03-02 12:00' AS moment, 0 AS v")
    first.execute(f"BEGIN; UPDATE e SET v = 1 WHERE moment::DATE = '2024-03-02'; SET timezone = '{zone_at_commit}'")
    second.execute(f"INSERT INTO e VALUES ('{theirs}', 0)")
    if conflicts:
        assert first.error("COMMIT").sqlstate == "40001"
    else:
        first.execute("COMMIT")
    assert second.value("SELECT sum(v) FROM e") == (not conflicts)


def test_a_transaction_reads_one_snapshot_and_shows_nothing_early(writers):
    first, second = writers
    assert first.value("BEGIN; SELECT count(*) FROM t") == len(ROWS)
    second.execute("INSERT INTO t VALUES (20, 'c', 0)")
    first.execute("INSERT INTO t VALUES (4, 'a', 0); UPDATE t SET v = 1 WHERE id = 4; ALTER TABLE t CREATE TAG mine")
    assert first.rows("SELECT id, v FROM t WHERE id IN (4, 20)") == [(4, 1)]
    assert second.rows("SELECT id, v FROM t WHERE id IN (4, 20)") == [(20, 0)]
    first.execute("COMMIT")
    assert second.rows("SELECT id, v FROM t FOR VERSION AS OF 'mine' WHERE id IN (4, 20) ORDER BY id") == [
        (4, 1),
        (20, 0),
    ]


def test_an_insert_follows_a_widened_partition_column(warehouse, connect):
    first, second = connect(warehouse.path), connect(warehouse.path)
    first.execute("CREATE TABLE t (i INT, d DECIMAL(5, 2), f REAL) PARTITIONED BY (i, d, f)")
    first.execute("BEGIN; INSERT INTO t VALUES (-1, -1.5, 0.5)")
    second.execute("ALTER TABLE t ALTER i TYPE BIGINT, ALTER d TYPE DECIMAL(30, 2), ALTER f TYPE DOUBLE")
    second.execute("INSERT INTO t VALUES (-1, -1.5, 0.5)")
    first.execute("COMMIT; VACUUM t")
    assert first.rows('SELECT record_count FROM "t$files"') == [(2,)]
    assert first.value("SELECT count(*) FROM t WHERE i = -1 AND d = -1.5 AND f = 0.5") == 2


def test_an_equality_delete_stops_an_update_of_its_partition(writers, spark):
    first, _ = writers
    for partition, outcome in [("b", first.execute), ("a", first.error)]:
        first.execute(f"BEGIN; {UPDATE_1}")
        delta = RowDelta(spark, "t")
        delta.delete(["id"], [{"id": 1, "p": partition}])
        delta.commit()
        outcome("COMMIT")
    assert first.rows("FROM t WHERE id = 1") == []


def test_a_transaction_keeps_to_one_catalog(tmp_path, warehouse, skua):
    warehouse.create("t", pa.table({"id": [1]}))
    (tmp_path / "tables").mkdir()
    skua.execute(f"ATTACH '{tmp_path}/tables' AS d (TYPE iceberg); BEGIN; INSERT INTO t VALUES (2)")
    assert "two catalogs" in skua.error("CREATE TABLE d.default.u AS FROM t").message
    assert skua.value("ROLLBACK; SELECT count(*) FROM t") == 1
