"""Clustering: how few files a range or a box opens, how runs are kept, and what other engines make of it."""

import sqlite3
import time
from contextlib import closing
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bench.skipping.bounds import file_boxes, heaviest
from tests.support import assert_same_rows

DOMAIN = 1_000_000
WIDTH = DOMAIN // 100
CURVES = ["zorder", "hilbert"]


def points(first, end):
    """Rows of an id and two independent uniform numbers."""
    random = Random(first)
    return pa.table(
        {"id": range(first, end), **{c: [random.randrange(DOMAIN) for _ in range(first, end)] for c in "xy"}}
    )


def create(warehouse, skua, rows, select="*", clauses=""):
    warehouse.create("source", points(0, rows))
    skua.execute(f"CREATE TABLE t {clauses} AS SELECT {select} FROM source")


def table_bytes(skua):
    return int(skua.value('SELECT sum(file_size_in_bytes) FROM "t$files" WHERE content = 0'))


def paths(skua, condition="true"):
    return {path for (path,) in skua.rows(f'SELECT file_path FROM "t$files" WHERE content = 0 AND {condition}')}


def compact(skua, arguments=""):
    """The numbers of files rewritten and added, and of bytes rewritten."""
    return skua.rows(f"CALL sys.compact(table => 't'{', ' + arguments if arguments else ''})")[0][:3]


def cluster(skua, columns, files, strategy="zorder"):
    footer = 256 * len(skua.rows("DESCRIBE t"))
    target = table_bytes(skua) // files + footer
    options = f"options => map('target-file-size-bytes', '{target}')"
    return compact(skua, f"order_strategy => '{strategy}', order_by => '{columns}', {options}")[1]


def opened(skua, condition):
    return skua.totals(f"SELECT * FROM t WHERE {condition}")["files_scanned"]


def report(skua, column, figure):
    return skua.value(f"SELECT {figure} FROM \"t$clustering\" WHERE column_name = '{column}'")


def load(warehouse):
    return warehouse.catalog.load_table("default.t")


def assert_meets_the_targets(warehouse, skua):
    boxes = file_boxes(load(warehouse), ["x", "y"])
    for axes, share in [([0], 0.2), ([1], 0.2), ([0, 1], 0.03)]:
        most, starts = heaviest(boxes, WIDTH, axes)
        assert most <= share * len(boxes)
        terms = [
            f"{'xy'[axis]} BETWEEN {start} AND {start + WIDTH - 1}" for axis, start in zip(axes, starts, strict=True)
        ]
        assert opened(skua, " AND ".join(terms)) == most


@pytest.mark.parametrize("strategy", CURVES)
def test_every_range_and_box_opens_few_of_200_files(warehouse, skua, strategy):
    create(warehouse, skua, 400_000)
    assert report(skua, "x", "average_share") == 1
    assert 195 <= cluster(skua, "x,y", 200, strategy) <= 205
    assert_meets_the_targets(warehouse, skua)
    assert skua.value("SELECT count(*) FROM (FROM t EXCEPT ALL FROM source)") == 0
    assert skua.value("SELECT count(id) FROM t") == 400_000
    least, most = skua.rows('SELECT min(record_count), max(record_count) FROM "t$files"')[0]
    assert 1500 < least <= most < 2500
    for column in "xy":
        assert 13 <= report(skua, column, "average_files_per_lookup") <= 16
        assert report(skua, column, "strategy || run_count") == f"{strategy}1"


def test_it_spills_under_a_small_limit(warehouse, connect):
    skua = connect(warehouse.path, memory_limit="48MB", threads=2)
    create(warehouse, skua, 400_000, "*, md5(id::TEXT) || md5(x::TEXT) || md5(y::TEXT) || repeat('-', 50) AS note")
    assert 195 <= cluster(skua, "x,y", 200) <= 205
    assert_meets_the_targets(warehouse, skua)
    assert skua.value("SELECT count(*) FROM t WHERE note LIKE md5(id::TEXT) || '%'") == 400_000


# Each keeps the order of `x`, which is uniform, so a range of 1% of the rows is easily said.
SKEWED = {
    "exponential": "exp({} / 20000.0::DOUBLE)",
    "real": "(-1e9 / ({} + 1))::REAL",
    "decimal": "({0}::DECIMAL(38, 0) * {0} * {0} * {0})::DECIMAL(38, 2)",
    "url": "'https://example.com/' || repeat('a/long/common/prefix/', 6) || lpad({}::TEXT, 7, '0')",
    "binary": "('prefix-prefix-prefix-' || lpad({}::TEXT, 7, '0'))::BYTEA",
    "timestamp": "TIMESTAMP '2000-01-01' + {0}::BIGINT * {0} * INTERVAL '1 microsecond'",
    "date": "DATE '1900-01-01' + ({} / 10)::INT",
    "uuid": "(lpad({}::TEXT, 8, '0') || '-0000-4000-8000-000000000000')::UUID",
    "nulls": "CASE WHEN {0} % 10 > 0 THEN {0} END",
    "nan": "CASE WHEN {0} % 10 > 0 THEN {0}::DOUBLE ELSE 'NaN'::DOUBLE END",
}


@pytest.mark.parametrize("kind", SKEWED)
def test_skewed_values_of_any_type_cluster_as_uniform_ones_do(warehouse, skua, kind):
    value = SKEWED[kind].format
    create(warehouse, skua, 60_000, f"id, {value('x')} AS k, y")
    files = cluster(skua, "k,y", 64, "hilbert")
    assert 56 <= files <= 72
    for start in range(1, DOMAIN - WIDTH, 47_000):
        assert opened(skua, f"k BETWEEN {value(start)} AND {value(start + WIDTH)}") <= 0.3 * files
        assert opened(skua, f"y BETWEEN {start} AND {start + WIDTH}") <= 0.3 * files
    assert report(skua, "k", "average_share") < 0.2
    assert skua.value(f"SELECT count(*) FROM (SELECT id, {value('x')}, y FROM source EXCEPT ALL FROM t)") == 0


def test_a_column_of_few_values_leaves_the_cuts_to_the_others(warehouse, skua):
    create(warehouse, skua, 60_000, "id, x % 2 = 0 AS flag, y")
    assert cluster(skua, "y,flag", 64) == 64
    assert opened(skua, "flag") <= 33
    assert opened(skua, "y = 500000") <= 2


def test_one_frequent_value_gets_files_of_its_own(warehouse, skua):
    create(warehouse, skua, 60_000, "id, CASE WHEN id % 2 = 0 THEN 500000 ELSE x END AS x, y")
    files = cluster(skua, "x,y", 64)
    assert opened(skua, "x = 500000") <= 0.55 * files
    assert opened(skua, "x = 490000") <= 0.15 * files
    assert opened(skua, "y = 490000") <= 0.15 * files


def test_rows_that_no_key_tells_apart_are_cut_by_size(warehouse, skua):
    create(warehouse, skua, 60_000, "id, 1 AS a, NULL::TEXT AS b, md5(x::TEXT) AS note")
    assert 16 <= cluster(skua, "a,b", 20) <= 28


def test_five_columns_take_hilberts_curve(warehouse, skua):
    columns = "id, x, y, x % 1000 AS a, y % 1000 AS b, (x + y) % 997 AS c"
    create(warehouse, skua, 100_000, columns)
    assert 235 <= cluster(skua, "x,y,a,b,c", 243, "auto") <= 250
    for column in "xyabc":
        assert report(skua, column, "strategy") == "hilbert"
        assert report(skua, column, "average_share") < 0.4


@pytest.mark.parametrize("strategy", CURVES)
def test_row_groups_and_pages_of_one_file_skip(warehouse, skua, strategy):
    create(warehouse, skua, 200_000, clauses="TBLPROPERTIES ('write.parquet.page-row-limit' = '1000')")
    assert compact(skua, f"order_strategy => '{strategy}', order_by => 'x,y'")[:2] == (1, 1)
    box = skua.totals("SELECT sum(id) FROM t WHERE x BETWEEN 300000 AND 310000 AND y BETWEEN 700000 AND 710000")
    assert (box["row_groups_scanned"], box["row_groups_skipped"]) == (1, 3)
    assert box["rows_scanned"] <= 6000
    for column in "xy":
        assert skua.totals(f"SELECT sum(id) FROM t WHERE {column} BETWEEN 300000 AND 310000")["rows_scanned"] <= 36_000


def test_hilberts_curve_never_jumps_and_z_order_does(skua):
    longest = {}
    for strategy in CURVES:
        skua.execute("CREATE OR REPLACE TABLE t AS SELECT i % 64 AS x, i / 64 AS y FROM range(4096) r(i)")
        compact(skua, f"order_strategy => '{strategy}', order_by => 'x,y'")
        longest[strategy] = skua.value("""
            SELECT max(step) FROM (SELECT abs(x - lag(x) OVER w) + abs(y - lag(y) OVER w) AS step
                                   FROM t WINDOW w AS (ORDER BY _pos))""")
    assert longest == {"zorder": 64, "hilbert": 1}


def test_each_partition_is_divided_by_its_own_rows(warehouse, skua):
    select = "id, least(id / 10000, 3) AS p, x / 4 + least(id / 10000, 3) * 250000 AS x, y"
    create(warehouse, skua, 60_000, select, "PARTITIONED BY (p)")
    cluster(skua, "x,y", 96)
    counts = skua.rows('SELECT file_count FROM "t$partitions" ORDER BY partition.p')
    assert [round(count / 16) for (count,) in counts] == [1, 1, 1, 3]
    assert opened(skua, "p = 3 AND y = 500000") <= 8
    assert opened(skua, "x = 100000") <= 5
    assert report(skua, "x", "run_count") == 1


def test_twenty_appends_rewrite_little_and_leave_boxes_small(warehouse, skua):
    create(warehouse, skua, 400_000)
    cluster(skua, "x,y", 200)
    size, base = table_bytes(skua), paths(skua)
    skua.execute("ALTER TABLE t SET ('clustering.columns' = 'x,y', 'clustering.incremental' = 'true')")
    rewritten = 0
    for append in range(20):
        load(warehouse).append(points(400_000 + append * 4000, 404_000 + append * 4000))
        files, _, file_bytes = compact(skua)
        assert files == 1 if append % 2 == 0 else files > 1
        rewritten += file_bytes
        assert compact(skua) == (0, 0, 0)
        assert report(skua, "x", "run_count") == 1 + (append + 1).bit_count()
    assert base <= paths(skua)
    assert rewritten <= size
    most_bytes, (x, y) = heaviest(file_boxes(load(warehouse), ["x", "y"], by_bytes=True), WIDTH, [0, 1])
    box = f"SELECT * FROM t WHERE x BETWEEN {x} AND {x + WIDTH - 1} AND y BETWEEN {y} AND {y + WIDTH - 1}"
    assert max(most_bytes, skua.totals(box)["bytes_read"]) <= 0.1 * table_bytes(skua)
    assert skua.rows("SELECT count(DISTINCT id), count(x) FROM t") == [(480_000, 480_000)]
    compact(skua, "compact_strategy => 'full'")
    assert report(skua, "x", "run_count") == 1
    assert_meets_the_targets(warehouse, skua)


def test_runs_outlast_expiry_renames_and_other_writers(warehouse, skua):
    create(
        warehouse, skua, 20_000, clauses="TBLPROPERTIES ('clustering.columns' = 'x,y', 'clustering.incremental' = true)"
    )
    cluster(skua, "x,y", 16)
    base = paths(skua)
    load(warehouse).append(points(20_000, 20_100))
    skua.execute("ALTER TABLE t RENAME COLUMN x TO z")
    skua.execute("CALL sys.rewrite_manifests('t')")
    skua.execute("CALL sys.expire_snapshots('t', older_than => now() + INTERVAL '1' DAY)")
    assert compact(skua)[:2] == (1, 1)
    assert base < paths(skua)
    assert report(skua, "z", "clustered_file_count") == 17
    skua.execute("ALTER TABLE t SET ('clustering.columns' = 'id')")
    assert compact(skua)[0] == 17


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("properties", ["", ", 'clustering.columns' = 'x,y'"])
def test_vacuum_applies_deletes_and_keeps_the_clustering(warehouse, skua, version, properties):
    clauses = f"TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read'{properties})"
    create(warehouse, skua, 40_000, clauses=clauses)
    assert cluster(skua, "x,y", 36) == 36
    base = paths(skua)
    skua.execute("VACUUM t")
    assert paths(skua) == base
    skua.execute("DELETE FROM t WHERE id % 3 = 0 AND (x < 100000 OR y > 900000)")
    for row in range(3):
        skua.execute(f"INSERT INTO t VALUES ({-1 - row}, {row}, {row})")
    rows = f"SELECT *{', _row_id, _last_updated_sequence_number' if version == 3 else ''} FROM t"
    before = skua.rows(rows)
    skua.execute("VACUUM t")
    assert_same_rows(skua.rows(rows), before)
    assert skua.rows('SELECT content, count(*) FROM "t$files" GROUP BY 1') == [(0, 37)]
    assert len(paths(skua) & base) == 25
    assert report(skua, "x", "clustered_file_count") == (37 if properties else 36)
    assert opened(skua, "x = 50000") == opened(skua, "y = 950000") == 6


@pytest.mark.parametrize("version", [1, 2, 3])
def test_copying_on_write_keeps_the_clustering(warehouse, skua, version):
    create(warehouse, skua, 40_000, clauses=f"TBLPROPERTIES ('format-version' = '{version}')")
    assert cluster(skua, "x,y", 36) == 36
    skua.execute("INSERT INTO t VALUES (-3, 1, 1), (-1, 2, 2)")
    rows = f"SELECT id{', _row_id' if version == 3 else ''} FROM t"
    expected = skua.rows(f"{rows} WHERE id % 3 <> 0")
    skua.execute("DELETE FROM t WHERE id % 3 = 0; UPDATE t SET x = 0 WHERE id % 1000 = 1")
    assert_same_rows(skua.rows(rows), expected)
    assert skua.value("SELECT count(*) FROM t WHERE id % 1000 = 1 AND x = 0") == 27
    assert [report(skua, "x", figure) for figure in ("file_count", "clustered_file_count", "run_count")] == [38, 36, 1]
    assert opened(skua, "x = 50000") == 6


def test_clustering_applies_deletes_and_keeps_row_ids(warehouse, skua):
    create(
        warehouse, skua, 20_000, clauses="TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read')"
    )
    skua.execute("DELETE FROM t WHERE id % 2 = 0")
    rows = "SELECT *, _row_id, _last_updated_sequence_number FROM t"
    before = skua.rows(rows)
    assert cluster(skua, "x,y", 32) == 16
    assert_same_rows(skua.rows(rows), before)
    assert skua.value('SELECT sum(record_count) FROM "t$files"') == 10_000


@pytest.mark.parametrize(
    ("theirs", "clustered_rows"), [("INSERT INTO t VALUES (-1, 0, 0)", 5000), ("DELETE FROM t WHERE id < 10", 4990)]
)
def test_an_append_goes_on_meanwhile_and_a_delete_makes_it_start_over(
    warehouse, skua, in_background, theirs, clustered_rows
):
    """The other commit is taken back, and made again once the clustering is ready to commit."""
    create(warehouse, skua, 5000, clauses="TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')")
    before = load(warehouse).metadata_location
    skua.execute(theirs)
    expected = skua.rows("FROM t")
    after, lists = load(warehouse).metadata_location, set(warehouse.path.rglob("snap-*.avro"))
    move = "UPDATE iceberg_tables SET metadata_location = ? WHERE table_name = 't'"
    with closing(sqlite3.connect(warehouse.path / "catalog.db")) as catalog:
        catalog.execute(move, (before,))
        catalog.commit()
        catalog.execute(move, (after,))
        clustering = in_background(compact, skua, "order_by => 'x,y'")
        while set(warehouse.path.rglob("snap-*.avro")) == lists and not clustering.done():
            time.sleep(0.01)
        catalog.commit()
    assert clustering.result()[:2] == (1, 1)
    assert_same_rows(skua.rows("FROM t"), expected)
    assert skua.value("SELECT record_count FROM \"t$files\" WHERE file_path LIKE '%-zorder%'") == clustered_rows
    assert len(list(warehouse.path.rglob("*-zorder_*"))) == 1


def test_clustered_files_get_their_indexes(warehouse, skua):
    create(warehouse, skua, 20_000, clauses="TBLPROPERTIES ('file-index.bloom-filter.columns' = 'id')")
    files = cluster(skua, "x,y", 16)
    assert skua.value('SELECT count(*) FROM "t$file_indexes"') == files
    assert opened(skua, "id = 777") == 1


def test_an_order_gives_files_that_do_not_overlap(warehouse, skua):
    create(warehouse, skua, 60_000)
    files = cluster(skua, "x,y", 20, "order")
    assert 14 <= files <= 26
    assert report(skua, "x", "most_files_per_lookup") <= 2
    for path in paths(skua):
        keys = list(
            zip(*pq.read_table(path.removeprefix("file://"), columns=["x", "y"]).to_pydict().values(), strict=True)
        )
        assert keys == sorted(keys)


def test_the_report_follows_the_bounds(warehouse, skua):
    halves = [pa.array([None if n < 5 else 1] * 2, pa.int64()) for n in range(10)]
    files = [pa.table({"apart": [10 * n, 10 * n + 9], "alike": [n, 1000 - n], "half": halves[n]}) for n in range(10)]
    warehouse.create("t", *files)
    figures = "column_name, file_count, round(average_files_per_lookup), most_files_per_lookup, run_count, strategy"
    assert skua.rows(f'SELECT {figures} FROM "t$clustering"') == [
        ("apart", 10, 1, 1, 0, None),
        ("alike", 10, 10, 10, 0, None),
        ("half", 10, 5, 5, 0, None),
    ]
    assert [opened(skua, test) for test in ["apart = 55", "alike = 500", "half = 1"]] == [1, 10, 5]


def test_pyiceberg_reads_and_prunes_a_clustered_table(warehouse, skua):
    create(warehouse, skua, 20_000, "id, 'a/very/long/common/prefix/' || lpad(x::TEXT, 7, '0') AS k, y")
    cluster(skua, "k,y", 16, "hilbert")
    condition = "k < 'a/very/long/common/prefix/0100000' AND y > 900000"
    scan = load(warehouse).scan(condition)
    assert len(scan.plan_files()) == 1
    assert_same_rows(
        [tuple(row.values()) for row in scan.to_arrow().to_pylist()], skua.rows(f"FROM t WHERE {condition}")
    )
    assert load(warehouse).scan().to_arrow().num_rows == 20_000


@pytest.mark.timeout(600)
def test_spark_reads_and_changes_a_clustered_table(warehouse, skua, spark):
    create(
        warehouse, skua, 20_000, clauses="TBLPROPERTIES ('clustering.columns' = 'x,y', 'clustering.incremental' = true)"
    )
    cluster(skua, "x,y", 16)
    base = paths(skua)
    query = "SELECT count(*), sum(id), sum(x) FROM t WHERE y < 300000"
    assert_same_rows(spark.rows(query), skua.rows(query))
    spark.run("INSERT INTO t VALUES (-1, 5, 5)", "DELETE FROM t WHERE id = 7")
    assert compact(skua)[:2] == (2, 1)
    assert len(base & paths(skua)) == 15
    spark.run("REFRESH TABLE t")
    assert_same_rows(spark.rows(query), skua.rows(query))
