"""DELETE, UPDATE and MERGE: what they leave unread, what other engines make of them, and how they fail."""

import resource
from pathlib import Path

import pyarrow as pa
import pytest

from harness.faults import Reset
from tests.support import assert_same_rows
from tests.support.row_delta import RowDelta

MERGE_ON_READ = ", ".join(f"'write.{verb}.mode' = 'merge-on-read'" for verb in ("delete", "update", "merge"))
STYLES = {
    "v1": "'format-version' = '1'",
    "v2_copy": "'format-version' = '2'",
    "v2_merge": MERGE_ON_READ,
    "v3_copy": "'format-version' = '3'",
    "v3_merge": f"'format-version' = '3', {MERGE_ON_READ}",
}


def files_under(folder: Path):
    return {path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("catalog.db")}


def fill_ten_files(skua, properties=MERGE_ON_READ):
    skua.execute(f"CREATE TABLE t (id BIGINT, code STRING, v INT) TBLPROPERTIES ({properties})")
    for start in range(0, 10_000, 1000):
        skua.execute(
            f"INSERT INTO t SELECT i, 'k' || lpad(i::TEXT, 5, '0'), 0 FROM range({start}, {start + 1000}) r(i)"
        )


@pytest.mark.parametrize("style", ["v2_copy", "v2_merge"])
def test_a_delete_that_covers_files_reads_and_writes_no_data(warehouse, skua, style):
    fill_ten_files(skua, STYLES[style])
    before = files_under(warehouse.path)
    totals = skua.totals("DELETE FROM t WHERE id >= 2000 AND id < 5000")
    assert (totals["files_scanned"], totals["result_rows"]) == (0, 3000)
    assert {path.parent.name for path in files_under(warehouse.path) - before} == {"metadata"}
    totals = skua.totals("DELETE FROM t WHERE id >= 8500")
    assert (totals["rows_scanned"] <= 2000, totals["result_rows"]) == (True, 1500)
    assert skua.totals("DELETE FROM t WHERE id >= 8000")["result_rows"] == 500
    assert skua.rows('SELECT content, count(*), sum(record_count) FROM "t$files" GROUP BY 1') == [(0, 5, 5000)]


def test_reference_mode_reads_the_files_that_it_deletes(warehouse, connect):
    skua = connect(warehouse.path, reference_mode=True)
    fill_ten_files(skua)
    totals = skua.totals("DELETE FROM t WHERE id < 2000")
    assert (totals["files_scanned"], totals["result_rows"]) == (10, 2000)
    assert skua.value('SELECT count(*) FROM "t$files"') == 8


@pytest.mark.parametrize(
    ("keys", "condition", "files"),
    [
        ("VALUES (5), (9005)", "t.id = s.id", 2),
        ("FROM range(1100, 1300) UNION ALL FROM range(7100, 7300)", "t.id = s.id", 2),
        ("FROM range(1100, 1300) UNION ALL SELECT 1000000 UNION ALL FROM range(7300, 7400)", "t.id = s.id", 2),
        ("FROM range(3900, 4100)", "t.code = 'k' || lpad(s.id::TEXT, 5, '0')", 2),
    ],
)
def test_a_merge_opens_only_the_files_of_its_keys(warehouse, skua, keys, condition, files):
    fill_ten_files(skua)
    skua.execute(f"CREATE TEMP TABLE s AS SELECT id::BIGINT AS id FROM ({keys}) k(id)")
    totals = skua.totals(
        f"MERGE INTO t USING s ON {condition} WHEN MATCHED THEN UPDATE SET v = 1 "
        "WHEN NOT MATCHED THEN INSERT VALUES (s.id, NULL, 1)"
    )
    assert totals["files_scanned"] == files
    assert_same_rows(skua.rows("SELECT id FROM t WHERE v = 1"), skua.rows("FROM s"))


@pytest.mark.parametrize("style", STYLES)
def test_spark_and_pyiceberg_read_each_statement_and_write_on(warehouse, skua, spark, style):
    skua.execute(
        f"CREATE TABLE t (id BIGINT, s STRING) PARTITIONED BY (truncate(100, id)) TBLPROPERTIES ({STYLES[style]})"
    )
    spark_update = "UPDATE t SET s = 'spark' WHERE id % 11 = 0"
    expected = dict.fromkeys(range(300), "first")
    steps = [
        ("INSERT INTO t SELECT i, 'first' FROM range(300) r(i)", lambda rows: rows),
        ("DELETE FROM t WHERE id % 7 = 0", lambda rows: {id: s for id, s in rows.items() if id % 7}),
        (spark_update, lambda rows: {id: s if id % 11 else "spark" for id, s in rows.items()}),
        (
            "MERGE INTO t USING range(250, 350) r(i) ON id = i WHEN MATCHED THEN UPDATE SET s = 'merged' "
            "WHEN NOT MATCHED THEN INSERT VALUES (i, 'merged')",
            lambda rows: rows | dict.fromkeys(range(250, 350), "merged"),
        ),
        (
            "INSERT OVERWRITE t WHERE id < 120 VALUES (1, NULL)",
            lambda rows: {id: s for id, s in rows.items() if id >= 120} | {1: None},
        ),
        ("VACUUM t", lambda rows: rows),
    ]
    for statement, effect in steps:
        (spark.run if statement == spark_update else skua.execute)(statement)
        expected = effect(expected)
        wanted = [row for row in expected.items() if row[0] < 280]
        assert_same_rows(skua.rows("FROM t WHERE id < 280"), wanted)
        assert_same_rows(spark.rows("SELECT * FROM t WHERE id < 280"), wanted)
        read = warehouse.catalog.load_table("default.t").scan("id < 280").to_arrow()
        assert_same_rows([tuple(row.values()) for row in read.to_pylist()], wanted)
    assert skua.value('SELECT count(*) FROM "t$files" WHERE content > 0') == 0
    if style.startswith("v3"):
        lineage = "SELECT id, _row_id, _last_updated_sequence_number FROM t"
        assert_same_rows(spark.rows(lineage), skua.rows(lineage))
    else:
        warehouse.catalog.load_table("default.t").append(pa.table({"id": [-1], "s": ["pyiceberg"]}))
        expected[-1] = "pyiceberg"
    spark.run("CALL system.rewrite_manifests('t')", "DELETE FROM t WHERE id = 1")
    del expected[1]
    assert_same_rows(skua.rows("FROM t"), expected.items())


def test_a_vector_takes_over_the_position_deletes_of_an_upgraded_table(warehouse, skua, spark):
    shared = "'write.delete.granularity' = 'partition'"
    skua.execute(f"CREATE TABLE t (id BIGINT) TBLPROPERTIES ({MERGE_ON_READ}, {shared})")
    skua.execute("INSERT INTO t FROM range(10); INSERT INTO t FROM range(10, 20)")
    spark.run("DELETE FROM t WHERE id IN (1, 11)")
    skua.execute("DELETE FROM t WHERE id = 2; ALTER TABLE t SET ('format-version' = '3'); DELETE FROM t WHERE id = 3")
    assert skua.rows("SELECT record_count FROM \"t$files\" WHERE file_format = 'PUFFIN'") == [(3,)]
    expected = [(id,) for id in range(20) if id not in (1, 2, 3, 11)]
    assert_same_rows(spark.rows("SELECT * FROM t"), expected)
    assert skua.rows("CALL sys.compact('t')")[0][3] == 2
    assert_same_rows(spark.rows("SELECT * FROM t"), expected)


@pytest.mark.parametrize("style", ["v2_copy", "v2_merge"])
def test_rows_that_equality_deletes_removed_stay_away(warehouse, skua, spark, style):
    skua.execute(f"CREATE TABLE t (id BIGINT, v INT) TBLPROPERTIES ({STYLES[style]})")
    skua.execute("INSERT INTO t SELECT i, 0 FROM range(5) r(i)")
    delta = RowDelta(spark, "t")
    delta.delete(["id"], [{"id": 1}, {"id": 2}])
    delta.insert([{"id": 2, "v": 20}])
    delta.commit()
    skua.execute("UPDATE t SET id = 1, v = 1 / (id - 1) WHERE id IN (0, 1)")
    expected = [(1, -1), (2, 20), (3, 0), (4, 0)]
    assert_same_rows(spark.rows("SELECT * FROM t"), expected)
    skua.execute("CALL sys.compact('t')")
    assert skua.rows('SELECT content, record_count FROM "t$files"') == [(0, 4)]
    assert_same_rows(spark.rows("SELECT * FROM t"), expected)


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t SELECT i, md5(i::TEXT), 0 FROM range(100000) r(i)",
        "UPDATE t SET code = md5(id::TEXT) || md5(code)",
    ],
)
def test_a_full_disk_leaves_the_table_as_it_was(warehouse, skua, statement):
    fill_ten_files(skua)
    before = files_under(warehouse.path)
    _, most = resource.prlimit(skua.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(skua.pid, resource.RLIMIT_FSIZE, (100_000, most))
    assert skua.error(statement).sqlstate == "53100"
    assert files_under(warehouse.path) == before
    resource.prlimit(skua.pid, resource.RLIMIT_FSIZE, (most, most))
    skua.execute(statement)


def test_what_is_rolled_back_or_left_open_leaves_no_file(warehouse, connect):
    skua = connect(warehouse.path)
    fill_ten_files(skua)
    before = files_under(warehouse.path)
    changes = "BEGIN; CREATE TABLE u AS FROM t; UPDATE t SET v = 1 WHERE id % 2 = 0; SAVEPOINT s; TRUNCATE t"
    skua.execute(changes)
    assert files_under(warehouse.path) > before
    skua.execute("ROLLBACK")
    assert files_under(warehouse.path) == before
    skua.execute(changes)
    skua.close()
    assert files_under(warehouse.path) == before


@pytest.mark.slow
@pytest.mark.parametrize("lost", [r"\.parquet", r"-m0\.avro", r"snap-", r"\.metadata\.json"])
def test_a_lost_connection_leaves_the_table_as_it_was(s3_warehouse, bucket, proxy, connect_s3, lost):
    s3_warehouse.create("t", pa.table({"id": [1, 2]}))
    skua = connect_s3(s3_warehouse.path)
    before = bucket.keys()
    proxy.inject(Reset(), method="PUT", path=lost)
    assert skua.error("UPDATE t SET id = 3 WHERE id = 2").sqlstate in ("08001", "58030")
    assert skua.rows("FROM t ORDER BY id") == [(1,), (2,)]
    assert bucket.keys() == before


def test_spark_finds_the_partitions_of_uuids_and_fixed_bytes(warehouse, skua, spark):
    uuids = [f"{high}0000000-0000-0000-{low}000-000000000000" for high in "1f" for low in "1f"]
    skua.execute("CREATE TABLE t (id INT, u UUID, f FIXED(2)) PARTITIONED BY (u, f)")
    rows = ", ".join(f"({id}, '{uuid}', '\\x000{id}')" for id, uuid in enumerate(uuids))
    skua.execute(f"INSERT INTO t VALUES {rows}")
    for id, uuid in enumerate(uuids):
        assert spark.rows(f"SELECT id FROM t WHERE u = '{uuid}'") == [(id,)]
        assert spark.rows(f"SELECT id FROM t WHERE f = X'000{id}'") == [(id,)]
        assert skua.rows(f"SELECT id FROM t WHERE u = '{uuid}' AND f = '\\x000{id}'") == [(id,)]
    files = warehouse.catalog.load_table("default.t").scan("id = 3").plan_files()
    assert [task.file.partition[1] for task in files] == [b"\x00\x03"]


def test_a_branch_named_as_a_snapshot_is_not_rewritten_from_that_snapshot(skua):
    skua.execute("CREATE TABLE t AS SELECT 1 AS id")
    [(first,)] = skua.rows('SELECT snapshot_id FROM "t$snapshots"')
    skua.execute(f'INSERT INTO t VALUES (2); ALTER TABLE t CREATE BRANCH "{first}"')
    for sql in [f"CALL sys.compact('t', branch => '{first}')", f"DELETE FROM t FOR VERSION AS OF '{first}'"]:
        assert "a snapshot has that id" in skua.error(sql).message
    skua.execute(f"CALL sys.fast_forward('t', 'b', '{first}')")
    assert skua.rows("FROM t FOR VERSION AS OF 'b' ORDER BY id") == [(1,), (2,)]
