"""count, min, max and DISTINCT come from statistics where those settle them, and from rows where they do not."""

import math
import struct
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.types import DoubleType, LongType, NestedField, StringType, TimestampType

from harness.delete_tables import DeleteTable, Entry, Spec
from tests.support import iceberg_files as files
from tests.support import parquet_footer as meta
from tests.support.shortcuts import Checker, described_data, stated_bounds
from tests.support.warehouse import Warehouse

ID, NOTE = NestedField(1, "id", LongType()), NestedField(2, "note", StringType())
FILES, FILE_ROWS = 8, 100
ROWS = FILES * FILE_ROWS
UNOPENED = {"files_scanned": 0, "files_answered_from_metadata": FILES}


@pytest.fixture(scope="module")
def sales_path(tmp_path_factory):
    """A file for each shop from 0 to 7, with ascending ids. Every fourth note is NULL."""
    created = Warehouse(tmp_path_factory.mktemp("sales"))
    with created.catalog:
        columns = {
            "id": range(ROWS),
            "shop": [row // FILE_ROWS for row in range(ROWS)],
            "note": [f"n{row:03}" if row % 4 else None for row in range(ROWS)],
        }
        created.create("sales", pa.table(columns), partition_by={"shop": "identity"})
    return created.path


@pytest.fixture
def sales(sales_path, connect):
    return Checker(connect, sales_path)


@pytest.fixture
def table(tmp_path):
    return DeleteTable(tmp_path / "t", ID, NOTE, version=3)


def insert_each(session, *values):
    """A file for each."""
    for rows in values:
        session.execute(f"INSERT INTO t VALUES {rows}")


def test_counts_open_no_data_file(sales):
    sales("SELECT count(*) FROM sales", [(ROWS,)], **UNOPENED)
    sales("SELECT count(1), count(id), count(note), count(*) FROM sales", [(ROWS, ROWS, 600, ROWS)], **UNOPENED)
    sales("SELECT count(NULL) FROM sales", [(0,)], files_answered_from_metadata=0)


def test_a_count_needs_no_data_file_to_exist(warehouse, skua):
    for path in files.data_files(warehouse.create("t", pa.table({"id": [1, 2]}), pa.table({"id": [3, 4]}))):
        path.unlink()
    assert skua.value("SELECT count(*) FROM t") == 4
    assert skua.error("SELECT max(id) FROM t").sqlstate == "58P01"


def test_an_extreme_is_confirmed_from_one_footer(sales):
    sales("SELECT max(id) FROM sales", [(ROWS - 1,)], files_scanned=1, files_skipped_by_threshold=7, rows_scanned=0)
    sales("SELECT min(note) FROM sales", [("n001",)], files_scanned=1, rows_scanned=0)
    sales(
        "SELECT min(id), max(id), count(note), count(*) FROM sales",
        [(0, ROWS - 1, 600, ROWS)],
        files_scanned=2,
        files_answered_from_metadata=6,
        row_groups_answered_from_metadata=2,
    )
    sales("SELECT count(note), min(note), max(note) FROM sales", [(600, "n001", "n799")], rows_scanned=0)


def test_the_extremes_of_a_partition_column_open_nothing(sales):
    sales("SELECT min(shop), max(shop) FROM sales", [(0, 7)], files_scanned=0)
    sales("SELECT DISTINCT shop FROM sales ORDER BY 1", [(shop,) for shop in range(FILES)], **UNOPENED)
    sales("SELECT count(DISTINCT shop) FROM sales", [(FILES,)], **UNOPENED)


def test_only_the_files_that_a_filter_cuts_are_read(sales):
    between = "FROM sales WHERE id BETWEEN 150 AND 649"
    sales(f"SELECT count(*) {between}", [(500,)], files_scanned=2, files_answered_from_metadata=4, files_skipped=2)
    sales(f"SELECT min(id), max(id), count(note) {between}", [(150, 649, 375)], files_scanned=2)
    sales("SELECT count(*) FROM sales WHERE shop IN (1, 5)", [(200,)], files_scanned=0, files_answered_from_metadata=2)
    sales("SELECT count(*) FROM sales WHERE note >= 'n'", [(600,)], files_answered_from_metadata=0)
    sales("SELECT max(id) FROM sales WHERE id % 10 = 3", [(793,)], files_scanned=1)
    sales("SELECT max(id) FROM sales WHERE reverse(id::TEXT) = '305'", [(503,)], files_scanned=3)


def test_a_parameter_settles_files_as_a_constant_does(sales):
    for session in (sales.skua, sales.reference):
        session.execute("PREPARE since AS SELECT count(*) FROM sales WHERE id >= $1")
    sales("EXECUTE since(300)", [(500,)], files_scanned=0)
    sales("EXECUTE since(350)", [(450,)], files_scanned=1)
    sales("EXECUTE since(NULL)", [(0,)], files_scanned=0)


def test_groups_of_a_partition_column(sales):
    shops = range(FILES)
    sales(
        "SELECT shop, count(*), count(note) FROM sales GROUP BY 1 ORDER BY 1",
        [(shop, 100, 75) for shop in shops],
        **UNOPENED,
    )
    sales(
        "SELECT shop, min(id), max(id) FROM sales GROUP BY 1 ORDER BY 1",
        [(shop, shop * 100, shop * 100 + 99) for shop in shops],
        rows_scanned=0,
    )
    sales(
        "SELECT shop, count(*) FROM sales WHERE id >= 590 GROUP BY 1 HAVING count(*) > 5 ORDER BY 1",
        [(5, 10), (6, 100), (7, 100)],
        files_scanned=1,
    )
    sales("SELECT shop, max(id) FROM sales WHERE reverse(id::TEXT) = '101' GROUP BY 1", [(1, 101)])
    sales(
        "SELECT shop, count(*) FROM sales WHERE shop > 5 GROUP BY ROLLUP (shop) ORDER BY 1",
        [(6, 100), (7, 100), (None, 200)],
    )


def test_what_statistics_cannot_give_is_read(sales):
    for select, row in [
        ("count(*), sum(id)", (ROWS, sum(range(ROWS)))),
        ("max(id % 7)", (6,)),
        ("count(*) FILTER (WHERE id % 2 = 0)", (400,)),
        ("count(DISTINCT note)", (600,)),
    ]:
        sales(f"SELECT {select} FROM sales", [row], rows_scanned=ROWS)
    sales(
        "SELECT note IS NULL, count(*) FROM sales GROUP BY 1 ORDER BY 1", [(False, 600), (True, 200)], rows_scanned=ROWS
    )
    sales("SELECT count(*) FROM (FROM sales LIMIT 150)", [(150,)], files_answered_from_metadata=0)


def test_a_join_that_filters_groups_leaves_their_counts_whole(sales):
    counts = "(SELECT shop, count(*) AS n FROM sales WHERE id <> 250 GROUP BY 1)"
    sales(
        f"SELECT shop, n FROM {counts} JOIN (VALUES (2), (6)) AS k(shop) USING (shop) ORDER BY 1", [(2, 99), (6, 100)]
    )


def test_every_mode_gives_the_answers(sales_path, connect, mode):
    sql = "SELECT shop, count(*), count(note), min(id), max(note) FROM sales WHERE id > 549 GROUP BY 1 ORDER BY 1"
    rows = [(5, 50, 38, 550, "n599"), (6, 100, 75, 600, "n699"), (7, 100, 75, 700, "n799")]
    is_off = "reference_mode" in mode or mode.get("disabled_passes") in ("scan_summaries", "scan_filters")
    totals = Checker(connect, sales_path, **mode)(sql, rows)
    assert is_off or totals["row_groups_answered_from_metadata"] == 2


@pytest.mark.parametrize("setting", [{"aggregate_pushdown_enabled": False}, {"reference_mode": True}], ids=str)
def test_it_can_be_turned_off(sales_path, connect, setting):
    check = Checker(connect, sales_path, **setting)
    check("SELECT count(*), max(id) FROM sales", [(ROWS, ROWS - 1)], files_scanned=FILES, rows_scanned=ROWS)
    assert "from metadata" not in check.skua.explain("SELECT count(*) FROM sales")


def test_explain_says_what_may_come_from_metadata(sales):
    plan = sales.skua.explain("SELECT count(*), count(note), min(id), max(id) FROM sales")
    assert "from metadata if it can: count(*), count(note), min(id), max(id)" in plan


def test_no_rows(check):
    check.skua.execute("CREATE TABLE t (id INT, p INT) PARTITIONED BY (p)")
    for step in ["SELECT 1", "INSERT INTO t VALUES (1, 1); DELETE FROM t", "INSERT INTO t VALUES (-1, 1), (1, 1)"]:
        check.skua.execute(step)
        where = "WHERE id = 0" if "-1" in step else ""
        check(f"SELECT count(*), count(id), min(id), max(id) FROM t {where}", [(0, 0, None, None)])
        check(f"SELECT p, count(*), min(id) FROM t {where} GROUP BY p", [])
        check(f"SELECT DISTINCT p FROM t {where}", [])


def test_a_file_without_rows_makes_no_group(table, check):
    table.specs.append(Spec([NOTE]))
    table.commit(table.data({"id": []}, partition={"note": "a"}), table.data({"id": [1]}, partition={"note": "b"}))
    check(f"SELECT note, count(*) FROM {table.scan()} GROUP BY 1", [("b", 1)])
    check(f"SELECT min(note) FROM {table.scan()}", [("b",)])


def test_files_of_nulls(check):
    check.skua.execute("CREATE TABLE t (id INT, p TEXT) PARTITIONED BY (p)")
    insert_each(check.skua, "(NULL, 'a'), (NULL, 'a')", "(NULL, NULL)", "(NULL, '')")
    check("SELECT count(*), count(id), min(id), max(id) FROM t", [(4, 0, None, None)], files_scanned=0)
    insert_each(check.skua, "(5, NULL), (NULL, NULL), (7, NULL)")
    check("SELECT count(*), count(id), min(id), max(id) FROM t", [(7, 2, 5, 7)], files_scanned=1)
    check(
        "SELECT p, count(*), count(p), count(id), max(id) FROM t GROUP BY p ORDER BY p",
        [("", 1, 1, 0, None), ("a", 2, 2, 0, None), (None, 4, 0, 2, 7)],
        files_scanned=1,
    )


@pytest.mark.parametrize("files", [("NULL", "'none'"), ("'none'", "NULL")])
@pytest.mark.parametrize("key", ["TRY_CAST(p AS INT)", "nullif(p, 'none')"])
def test_values_and_nulls_that_share_a_group_are_counted_apart(check, key, files):
    check.skua.execute("CREATE TABLE t (p TEXT) PARTITIONED BY (p)")
    insert_each(check.skua, *(f"({value}), ({value})" for value in files))
    check(f"SELECT {key}, count(p), count(*) FROM t GROUP BY 1", [(None, 2, 4)], files_scanned=0)
    check(f"SELECT {key}, count(p), min(p) FROM t GROUP BY 1", [(None, 2, "none")], files_scanned=0)


def test_a_truncated_bound_is_no_answer(warehouse, check):
    texts = [f"{'é' * 20}{letter * 5000}" for letter in "mnab"]
    warehouse.create("t", pa.table({"s": texts[:2]}), pa.table({"s": texts[2:]}), pa.table({"s": ["ê", "ë"]}))
    check("SELECT min(s) FROM t", [(texts[2],)], rows_scanned=range(4, 7))
    check("SELECT max(s) FROM t WHERE s < 'ê'", [(texts[1],)], rows_scanned=4)
    check("SELECT count(*) FROM (SELECT DISTINCT s FROM t)", [(6,)], files_answered_from_metadata=0)


@pytest.mark.parametrize("metrics", ["truncate(2)", "full"])
def test_text_that_skua_wrote(check, metrics):
    check.skua.execute(f"CREATE TABLE t (s TEXT) TBLPROPERTIES ('metadata.stats-mode' = '{metrics}')")
    insert_each(check.skua, f"('{'b' * 300}')", "('bbb'), ('bba')", "('bc'), ('bca')")
    check("SELECT min(s), max(s) FROM t", [("bba", "bca")])
    check("SELECT max(s) FROM t WHERE s < 'bc'", [("b" * 300,)])


def test_loose_manifest_bounds_only_choose_the_files(table, check):
    table.commit(
        table.data({"id": [10, 20]}, **stated_bounds(-1000, 1000)),
        table.data({"id": [5, 30]}, **stated_bounds(0, 40)),
        table.data({"id": [12, 14]}, **stated_bounds(11, 25)),
    )
    check(f"SELECT min(id), max(id) FROM {table.scan()}", [(5, 30)], files_scanned=2, files_skipped_by_threshold=1)


def test_a_loose_bound_never_stands_for_a_value_of_its_group(tmp_path, connect):
    """A worker that finds no more work gives the groups' rows, while another may still be reading."""
    table = DeleteTable(tmp_path / "t", NestedField(1, "at", TimestampType()), NestedField(2, "n", LongType()))
    rows = {"at": pa.array(range(1000, 61_000), pa.timestamp("us")), "n": [7] * 60_000}
    stated = {
        "lower_bounds": {1: struct.pack("<q", 0), 2: struct.pack("<q", 7)},
        "upper_bounds": {1: struct.pack("<q", 10**6), 2: struct.pack("<q", 7)},
        "null_value_counts": {1: 0, 2: 0},
    }
    table.commit(table.data(rows, {"write_statistics": False, "compression": "brotli"}, **stated))
    skua, sql = connect(threads=8), f"SELECT at::DATE, min(at), max(n) FROM {table.scan()} GROUP BY 1"
    for _ in range(100):
        assert skua.rows(sql) == [("1970-01-01", "1970-01-01 00:00:00.001", 7)]


def test_without_manifest_metrics_footers_answer(warehouse, check):
    parts = [pa.table({"id": [first, None, first + 1]}) for first in (10, 0, 20)]
    warehouse.create("t", *parts, properties=files.NO_METRICS)
    check("SELECT count(*) FROM t", [(9,)], files_scanned=0)
    check("SELECT count(id), min(id), max(id) FROM t", [(6, 0, 21)], files_scanned=3, rows_scanned=0)


def test_without_any_statistics_rows_are_read(table, check):
    table.commit(*(table.data({"id": [first, None, first + 1]}, {"write_statistics": False}) for first in (10, 0)))
    check(f"SELECT count(id), min(id), max(id) FROM {table.scan()}", [(4, 0, 11)], rows_scanned=6)


@pytest.mark.parametrize("kind", ["DOUBLE", "REAL"])
def test_nan_is_the_greatest_and_lies_outside_the_bounds(check, kind):
    check.skua.execute(f"CREATE TABLE t (x {kind})")
    insert_each(check.skua, "(1), (2)", "(8), (9)", "(4), (5)")
    check("SELECT min(x), max(x) FROM t", [(1, 9)], files_scanned=2)
    insert_each(check.skua, "(3), ('NaN')", "('NaN')")
    check("SELECT min(x), max(x), count(x) FROM t", [(1, math.nan, 9)])
    check(
        "SELECT x, count(*) FROM t WHERE x NOT BETWEEN 4 AND 9 GROUP BY 1 ORDER BY 1",
        [(1, 1), (2, 1), (3, 1), (math.nan, 2)],
    )
    check("SELECT min(x) FROM t WHERE x > 9", [(math.nan,)])


def test_a_file_that_does_not_count_its_nans_may_hold_one(warehouse, check):
    warehouse.create("t", pa.table({"x": [1.0, math.nan]}), pa.table({"x": [8.0, 9.0]}))
    check("SELECT max(x) FROM t", [(math.nan,)])
    check("SELECT x, count(*) FROM t WHERE x <> 8 GROUP BY 1 ORDER BY 1", [(1, 1), (9, 1), (math.nan, 1)])


@pytest.mark.parametrize("zero", ["0", "-0"])
def test_a_bound_of_zero_does_not_give_the_sign(check, zero):
    check.skua.execute("CREATE TABLE t (x DOUBLE)")
    insert_each(check.skua, f"('{zero}'), ('{zero}')")
    check("SELECT min(x)::TEXT, max(x)::TEXT FROM t", [(zero, zero)], rows_scanned=2)


def test_a_zero_in_a_manifest_may_stand_for_the_other(tmp_path, check):
    table, zero = DeleteTable(tmp_path / "t", NestedField(1, "x", DoubleType())), {1: struct.pack("<d", 0.0)}
    counts = {"null_value_counts": {1: 0}, "nan_value_counts": {1: 0}}
    table.commit(table.data({"x": [-0.0]}, lower_bounds=zero, upper_bounds=zero, **counts))
    check(f"SELECT max(x)::TEXT FROM {table.scan()}", [("-0",)], rows_scanned=1)


def test_old_files_count_by_the_default_of_an_added_column(check):
    check.skua.execute("CREATE TABLE t (id INT) TBLPROPERTIES ('format-version' = '3'); INSERT INTO t VALUES (1), (2)")
    check.skua.execute("ALTER TABLE t ADD COLUMN n INT DEFAULT 7, ADD COLUMN s TEXT")
    insert_each(check.skua, "(3, NULL, 'x'), (4, 5, NULL)")
    check("SELECT count(n), min(n), max(n), count(s), max(s) FROM t", [(3, 5, 7, 1, "x")], rows_scanned=0)
    check("SELECT n, count(*) FROM t GROUP BY n ORDER BY n", [(5, 1), (7, 2), (None, 1)], rows_scanned=2)
    check.skua.execute("ALTER TABLE t DROP COLUMN n; ALTER TABLE t ADD COLUMN n INT")
    check("SELECT count(n), max(n) FROM t", [(0, None)], rows_scanned=0)


def test_widened_columns(check):
    check.skua.execute("CREATE TABLE t (n INT, x REAL, d DECIMAL(4, 2))")
    insert_each(check.skua, "(-5, 0.1, -99.99)", "(-4, 0.5, 1), (3, 1.5, 2)")
    for column, kind in [("n", "BIGINT"), ("x", "DOUBLE"), ("d", "DECIMAL(30, 2)")]:
        check.skua.execute(f"ALTER TABLE t ALTER COLUMN {column} TYPE {kind}")
    insert_each(check.skua, f"({2**40}, 1, {10**25}), (0, 1, 0)")
    row = (-5, 2**40, float(pa.scalar(0.1, pa.float32()).as_py()), 1.5, Decimal("-99.99"), 10**25)
    check("SELECT min(n), max(n), min(x), max(x), min(d), max(d) FROM t", [row], rows_scanned=0)


def test_the_fields_of_a_struct(check):
    check.skua.execute("CREATE TABLE t (s STRUCT(n INT, x DOUBLE))")
    insert_each(check.skua, "({'n': 1, 'x': 1}), (NULL), ({'n': NULL, 'x': 2})", "({'n': 9, 'x': NULL})")
    check("SELECT count(s.n) FROM t", [(2,)], files_scanned=0)
    check("SELECT min(s.n), max(s.n), count(s.x), max(s.x) FROM t", [(1, 9, 2, 2)], rows_scanned=0)
    check("SELECT count(s) FROM t", [(3,)], rows_scanned=4)


def test_a_changed_partitioning_groups_each_file_by_its_own(check):
    check.skua.execute("CREATE TABLE t (p INT) TBLPROPERTIES ('metadata.stats-mode' = 'none')")
    check.skua.execute("INSERT INTO t VALUES (1), (2), (2); ALTER TABLE t ADD PARTITION FIELD p")
    check.skua.execute("INSERT INTO t VALUES (2), (3), (3)")
    check("SELECT p, count(*) FROM t GROUP BY 1 ORDER BY 1", [(1, 1), (2, 3), (3, 2)], files_scanned=1)


def test_groups_of_days_in_a_table_partitioned_by_day(check):
    check.skua.execute("CREATE TABLE t (at TIMESTAMP) PARTITIONED BY (day(at))")
    check.skua.execute("INSERT INTO t VALUES ('2024-01-01 08:00'), ('2024-01-01 23:59'), ('2024-01-02 00:00')")
    check(
        "SELECT at::DATE, count(*) FROM t GROUP BY 1 ORDER BY 1",
        [("2024-01-01", 2), ("2024-01-02", 1)],
        files_scanned=0,
    )


@pytest.mark.parametrize("kind", ["positions", "vector"])
def test_rows_deleted_by_position_are_counted_without_their_data_files(table, check, kind):
    data = [described_data(table, {"id": range(first, first + 100)}) for first in (0, 100, 200)]
    table.commit(*data)
    if kind == "vector":
        table.commit(*table.vectors((data[0], [0, 1]), (data[2], [98, 99])))
    else:  # positions may repeat, and name files that are gone
        rows = [(data[0].path, 0), (data[0].path, 1), (data[2].path, 98), (data[2].path, 99), ("gone.parquet", 5)]
        table.commit(table.positions(rows), table.positions(rows[:1]))
    scan = table.scan()
    check(f"SELECT count(*) FROM {scan}", [(296,)], files_scanned=0, files_answered_from_metadata=3)
    check(f"SELECT count(*) FROM {scan} WHERE id >= 150", [(148,)], files_scanned=1)
    check(f"SELECT min(id), max(id) FROM {scan}", [(2, 297)], files_scanned=2, rows_scanned=200)
    check(f"SELECT count(id) FROM {scan}", [(296,)], rows_scanned=200 if kind == "vector" else 300)


def test_a_group_whose_rows_are_all_deleted_is_gone(table, check):
    table.specs.append(Spec([NOTE]))
    data = [table.data({"id": [1, 2]}, partition={"note": note}) for note in "abc"]
    table.commit(*data)
    table.commit(*table.vectors((data[0], [0]), (data[2], [0, 1])))
    scan = table.scan()
    check(f"SELECT note, count(*) FROM {scan} GROUP BY 1 ORDER BY 1", [("a", 1), ("b", 2)], files_scanned=0)
    check(f"SELECT DISTINCT note FROM {scan} ORDER BY 1", [("a",), ("b",)], files_scanned=0)
    check(f"SELECT max(note) FROM {scan}", [("b",)])
    check(f"SELECT note, max(id) FROM {scan} GROUP BY 1 ORDER BY 1", [("a", 2), ("b", 2)])


def test_only_the_files_older_than_equality_deletes_are_read(table, check):
    table.commit(described_data(table, {"id": range(100)}))
    table.commit(table.keys({"id": [0, 99, 150]}), described_data(table, {"id": range(100, 200)}))
    scan = table.scan()
    check(f"SELECT count(*) FROM {scan}", [(198,)], files_scanned=1, files_answered_from_metadata=1)
    check(f"SELECT min(id) FROM {scan}", [(1,)], files_scanned=1, rows_scanned=100)
    check(f"SELECT max(id) FROM {scan} WHERE id < 100", [(98,)], rows_scanned=100)


def test_a_bitmap_counts_the_rows_of_a_filter(check):
    properties = "'file-index.bitmap.columns' = 'color', 'write.delete.mode' = 'merge-on-read'"
    check.skua.execute(f"CREATE TABLE t (id INT, color INT) TBLPROPERTIES ({properties})")
    check.skua.execute("INSERT INTO t SELECT n, n % 10 FROM range(1000) AS r(n); DELETE FROM t WHERE id IN (3, 4)")
    check("SELECT count(*) FROM t WHERE color = 3", [(99,)], files_scanned=0, files_answered_from_metadata=1)
    check("SELECT count(*) FROM t WHERE color = 3 AND id < 500", [(49,)], files_scanned=1)
    check("SELECT min(id), count(*) FROM t WHERE color = 3", [(13, 99)], files_scanned=1)


def test_a_large_manifest_is_counted_from_the_manifest_list(table, check):
    one = table.data({"id": [1, 2, 3]})
    links = [table.folder / f"link{number}.parquet" for number in range(1000)]
    for link in links:
        link.hardlink_to(one.path)
    table.commit(*(Entry(one.file | {"file_path": str(link)}) for link in links))
    table.commit(one)
    counted = {"files_scanned": 0, "files_answered_from_metadata": 1001}
    check(f"SELECT count(*) FROM {table.scan()}", [(3003,)], manifests_read=1, manifests_skipped=1, **counted)
    check(f"SELECT count(*) FROM {table.scan()} WHERE id > 1", [(2002,)], manifests_read=2)
    table.commit(*table.vectors((Entry(one.file | {"file_path": str(links[5])}), [0])))
    check(f"SELECT count(*) FROM {table.scan()}", [(3002,)], manifests_read=3, **counted)


def test_parquet_files_answer_from_their_footers(tmp_path, check):
    for name, first in [("a", 0), ("b", 400)]:
        rows = {"id": range(first, first + 400), "g": [row // 100 for row in range(400)], "s": ["x", None] * 200}
        pq.write_table(pa.table(rows), tmp_path / f"{name}.parquet", row_group_size=100)
    unread = {"rows_scanned": 0, "row_groups_answered_from_metadata": 8}
    check("SELECT count(*), count(s), min(id), max(id) FROM '*.parquet'", [(800, 400, 0, 799)], **unread)
    check("SELECT g, count(*) FROM '*.parquet' GROUP BY 1 ORDER BY 1", [(g, 200) for g in range(4)], **unread)
    check("SELECT count(*), min(id) FROM '*.parquet' WHERE id > 249", [(550, 250)], row_groups_scanned=1)


def test_folders_of_parquet_files_are_groups(tmp_path, check):
    for year, count in [(2023, 3), (2024, 5)]:
        (tmp_path / f"t/year={year}").mkdir(parents=True)
        pq.write_table(pa.table({"id": range(count)}), tmp_path / f"t/year={year}/a.parquet")
    sql = "SELECT year, count(*), max(id) FROM 't/*/*.parquet' GROUP BY 1 ORDER BY 1"
    check(sql, [(2023, 3, 2), (2024, 5, 4)], rows_scanned=0)


def test_footer_bounds_that_are_not_marked_exact_choose_the_row_group(tmp_path, check):
    pq.write_table(pa.table({"id": [*range(200, 300), *range(200)]}), tmp_path / "t.parquet", row_group_size=100)
    with meta.edited_footer(tmp_path / "t.parquet") as footer:
        for group in footer[meta.ROW_GROUPS]:
            statistics = group[1][0][3][meta.STATISTICS]
            (greatest,) = struct.unpack("<q", statistics[5])
            statistics.update({5: struct.pack("<q", greatest + 1), 7: False})
    check("SELECT max(id) FROM 't.parquet'", [(299,)], row_groups_scanned=1, row_groups_skipped=2)
    check("SELECT min(id) FROM 't.parquet'", [(0,)], row_groups_scanned=1, row_groups_skipped=2)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("way", ["copy-on-write", "merge-on-read"])
def test_inside_changes_and_transactions(check, version, way):
    skua = check.skua
    properties = ", ".join(f"'write.{kind}.mode' = '{way}'" for kind in ("delete", "update"))
    skua.execute(f"CREATE TABLE t (id INT) TBLPROPERTIES ('format-version' = '{version}', {properties})")
    insert_each(skua, "(1), (2), (3)", "(4), (5), (6)")
    summary = "SELECT count(*), min(id), max(id) FROM t"
    skua.execute("BEGIN; INSERT INTO t VALUES (7), (8)")
    assert (skua.rows(summary), skua.totals("SELECT count(*) FROM t")["files_scanned"]) == ([(8, 1, 8)], 0)
    skua.execute("DELETE FROM t WHERE id = (SELECT max(id) FROM t)")
    skua.execute("UPDATE t SET id = (SELECT count(*) FROM t) * 10 WHERE id = (SELECT min(id) FROM t)")
    skua.execute("INSERT INTO t SELECT count(*) + max(id) FROM t")
    assert skua.rows(summary) == [(8, 2, 77)]
    assert check.reference.rows(summary) == [(6, 1, 6)]
    skua.execute("COMMIT")
    check("SELECT id FROM t ORDER BY id", [(n,) for n in (2, 3, 4, 5, 6, 7, 70, 77)])
    check("SELECT count(*) FROM t", [(8,)], files_scanned=0)


@pytest.mark.parametrize("threads", [1, 2, 4])
def test_on_s3_only_the_deciding_files_are_requested(s3_warehouse, proxy, connect_s3, threads):
    rows = pa.table({"id": range(60_000), "p": [row // 5000 for row in range(60_000)]})
    s3_warehouse.create("t", rows, partition_by={"p": "identity"})
    skua = connect_s3(s3_warehouse.path, threads=threads)
    proxy.set_latency(0.005)
    assert skua.value("SELECT count(*) FROM t") == 60_000
    assert proxy.requests(path=r"\.parquet$") == []
    assert skua.rows("SELECT min(id), max(id), count(*) FROM t") == [(0, 59_999, 60_000)]
    assert len(proxy.first_tries(path=r"\.parquet$")) == 2
    assert skua.value("SELECT max(id) FROM t WHERE reverse(id::TEXT) = '3'") == 3
