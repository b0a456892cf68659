"""Each level of skipping shows in the counters, can be turned off, and leaves the answer alone."""

import struct
import uuid

import pyarrow as pa
import pytest

from tests.support import iceberg_files as files
from tests.support.warehouse import Warehouse

COUNTERS = ["manifests_read", "manifests_skipped", "files_scanned", "files_skipped", "row_groups_scanned"]


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    """4 manifests of 2 files of 5 row groups of 100 rows. Ids count up, and `shop` = id // 500 is the partition."""
    warehouse = Warehouse(tmp_path_factory.mktemp("sales"))
    rows = pa.table({"id": range(4000), "shop": [value // 500 for value in range(4000)]})
    with warehouse.catalog:
        warehouse.create(
            "sales",
            *(rows.slice(first, 1000) for first in range(0, 4000, 1000)),
            partition_by={"shop": "identity"},
            properties={"write.parquet.row-group-limit": "100"},
        )
        warehouse.create("shops", pa.table({"shop": range(8), "name": list("abcdefgh")}))
    return warehouse.path


def counters(session, sql):
    totals = session.totals(sql)
    return [totals[name] for name in COUNTERS]


# A condition, the ids that pass it, and the values of COUNTERS.
CASES = [
    ("true", range(4000), [4, 0, 8, 0, 40]),
    ("shop IN (2, 3)", range(1000, 2000), [1, 3, 2, 6, 10]),
    ("shop = 2", range(1000, 1500), [1, 3, 1, 7, 5]),
    ("shop > 7", [], [0, 4, 0, 8, 0]),
    ("shop IS NULL", [], [0, 4, 0, 8, 0]),
    ("id BETWEEN 1499 AND 1500", [1499, 1500], [4, 0, 2, 6, 2]),
    ("id < 100 OR shop = 7", [*range(100), *range(3500, 4000)], [4, 0, 2, 6, 6]),
    ("shop = 2 AND id = 1234", [1234], [1, 3, 1, 7, 1]),
    ("shop = 2 AND id = 7", [], [1, 3, 0, 8, 0]),
    ("id % 2000 = 1", [1, 2001], [4, 0, 2, 6, 2]),
    ("(id & 2047) = 1", [1, 2049], [4, 0, 8, 0, 2]),  # only dictionaries rule it out
]


@pytest.mark.parametrize(("condition", "_ids", "expected"), CASES, ids=[case[0] for case in CASES])
def test_the_counters_show_what_each_level_skipped(sales, connect, condition, _ids, expected):
    assert counters(connect(sales), f"SELECT id FROM sales WHERE {condition}") == expected


def test_every_mode_gives_the_same_rows(sales, connect, mode):
    skua = connect(sales, **mode)
    for condition, ids, _ in CASES:
        assert skua.rows(f"SELECT id FROM sales WHERE {condition} ORDER BY id") == [(value,) for value in ids]
    assert skua.rows("SELECT count(*), min(id) FROM sales JOIN shops USING (shop) WHERE name = 'c'") == [(500, 1000)]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"file_pruning_enabled": False}, [4, 0, 8, 0, 1]),
        ({"row_group_pruning_enabled": False}, [1, 3, 1, 7, 5]),
        ({"reference_mode": True}, [4, 0, 8, 0, 40]),
        ({"manifest_parallelism": 1}, [1, 3, 1, 7, 1]),
    ],
    ids=str,
)
def test_each_level_has_a_switch(sales, connect, settings, expected):
    skua = connect(sales, **settings)
    sql = "SELECT id FROM sales WHERE shop = 2 AND id = 1234"
    assert (skua.rows(sql), counters(skua, sql)) == ([(1234,)], expected)


def test_join_keys_skip_manifests_files_and_row_groups(sales, connect):
    by_partition = "SELECT count(*), min(id) FROM sales JOIN shops USING (shop) WHERE name IN ('a', 'h')"
    by_bounds = "SELECT id FROM sales WHERE id IN (SELECT shop * 1000 FROM shops WHERE name IN ('b', 'd')) ORDER BY id"
    skua, unfiltered = connect(sales), connect(sales, runtime_filter_enabled=False)
    assert skua.rows(by_partition) == unfiltered.rows(by_partition) == [(1000, 0)]
    assert skua.rows(by_bounds) == unfiltered.rows(by_bounds) == [(1000,), (3000,)]
    # "shops" adds one manifest, one file and one row group.
    assert counters(skua, by_partition) == [3, 2, 3, 6, 11]
    assert counters(skua, by_bounds) == [5, 0, 3, 6, 3]
    assert counters(unfiltered, by_partition) == counters(unfiltered, by_bounds) == [5, 0, 9, 0, 41]


def test_join_keys_skip_nothing_that_an_outer_or_anti_join_keeps(sales, connect):
    skua = connect(sales)
    one_shop = "(SELECT shop FROM shops WHERE name = 'a')"
    assert skua.rows(f"SELECT count(*), count(s.shop) FROM sales LEFT JOIN {one_shop} s USING (shop)") == [(4000, 500)]
    assert skua.value(f"SELECT count(*) FROM sales WHERE shop NOT IN {one_shop}") == 3500


def test_join_keys_skip_buckets(warehouse, skua):
    warehouse.create("t", pa.table({"id": range(2000)}), partition_by={"id": "bucket[8]"}, properties=files.NO_METRICS)
    warehouse.create("wanted", pa.table({"id": [1234, 5], "keep": [True, False]}))
    sql = "SELECT id FROM t JOIN wanted USING (id) WHERE keep"
    assert skua.rows(sql) == [(1234,)]
    assert skua.totals(sql)["files_skipped"] == 7


def test_a_limit_opens_one_file(sales, connect):
    assert connect(sales).totals("SELECT id FROM sales LIMIT 5")["files_scanned"] == 1


def test_explain_names_the_level_that_skips_each_file(sales, connect):
    plan = connect(sales).explain("SELECT id FROM sales WHERE shop IN (2, 4, 5) AND id < 2500", "VERBOSE")
    levels = {
        int(line.split("shop=")[1][0]): next(
            (level for level in ("summary", "partition", "bounds") if level in line), ""
        )
        for line in plan.replace(str(sales), "").splitlines()
        if ".parquet" in line
    }
    assert levels == dict.fromkeys([0, 1, 6, 7], "summary") | {2: "", 3: "partition", 4: "", 5: "bounds"}


def test_the_top_of_a_million_ordered_ids_opens_one_file_of_25(warehouse, skua):
    parts = (pa.table({"id": pa.arange(first, first + 40_000)}) for first in range(1, 1_000_000, 40_000))
    warehouse.create("t", *parts)
    assert skua.rows("SELECT count(*), min(id), max(id) FROM t WHERE id > 980000") == [(20_000, 980_001, 1_000_000)]
    totals = skua.totals("SELECT * FROM t WHERE id > 980000")
    assert (totals["files_scanned"], totals["files_skipped"]) == (1, 24)


@pytest.mark.parametrize("threads", [1, 4])
def test_manifests_of_many_files_are_decoded_in_parts(warehouse, connect, threads):
    """Too much metadata to decode on the calling thread, and more files in a manifest than one batch holds."""
    table = warehouse.create("t", pa.table({"n": pa.array([], pa.int64())}), partition_by={"n": "identity"})
    empty = pa.table({"n": pa.array([None], pa.int64())})
    table.update_schema().add_column("other", table.schema().find_type("n")).commit()
    path = files.write_data_file(table, empty.rename_columns(["other"]))
    entries = []
    for value in range(1800):
        link = path.with_name(f"{value}.parquet")  # a snapshot may list a path only once
        link.hardlink_to(path)
        entries.append(files.describe_file(table, link, [value]))
    for first in range(0, 1800, 600):
        files.append_files(table, *entries[first : first + 600])
    assert sum(manifest.stat().st_size for manifest in files.manifests(table)) > 64 * 1024
    skua = connect(warehouse.path, threads=threads)
    assert skua.rows("SELECT count(*), sum(n) FROM t") == [(1800, sum(range(1800)))]
    assert skua.rows("SELECT n FROM t WHERE n IN (511, 512, 1799) ORDER BY n") == [(511,), (512,), (1799,)]
    assert counters(skua, "SELECT n FROM t WHERE n IN (511, 512, 1799)")[:4] == [2, 1, 3, 1797]
    assert len(skua.rows("SELECT n FROM t LIMIT 3")) == 3


def test_cut_string_bounds_still_enclose_their_values(warehouse, skua):
    texts = ["a" * 20 + "x", "a" * 20 + "y", "b" * 15 + "\U0010ffff" * 3, ""]
    warehouse.create("t", *(pa.table({"s": [text]}) for text in texts))
    for text in texts:
        assert skua.rows(f"SELECT s FROM t WHERE s = '{text}'") == [(text,)]
        assert skua.value(f"SELECT count(*) FROM t WHERE s <> '{text}'") == 3
    assert skua.rows("SELECT s FROM t WHERE s LIKE 'aaaaaaaaaaaaaaaaaaaay%'") == [(texts[1],)]
    assert skua.totals("SELECT s FROM t WHERE s LIKE 'b%'")["files_scanned"] == 1
    assert skua.rows("SELECT min(s), max(s) FROM t WHERE s < 'b' AND s > ''") == [(texts[0], texts[1])]


def bounds(lower, upper, layout="<q"):
    return {"lower_bounds": {1: struct.pack(layout, lower)}, "upper_bounds": {1: struct.pack(layout, upper)}}


NAN = float("nan")
LOW, HIGH = uuid.UUID(int=1).bytes, uuid.UUID(int=2**128 - 1).bytes
# The column, what its manifest states, and the number of rows that pass each condition.
DOUBTFUL_METRICS = {
    "none": ([1, None], {}, {"= 1": 1, "IS NULL": 1, "IS NOT NULL": 1}),
    "no null count": ([1, None], bounds(1, 1), {"= 1": 1, "IS NULL": 1}),
    "one bound": ([1, 9], {"lower_bounds": {1: struct.pack("<q", 1)}}, {"= 9": 1, "= 1": 1}),
    "inverted": ([1, 9], bounds(9, 1), {"= 9": 1, "< 5": 1}),
    "wrong width": ([1, 9], bounds(3, 4, "<h"), {"= 9": 1}),
    "no NaN count": ([1.0, NAN], bounds(1, 1, "<d") | {"null_value_counts": {1: 0}}, {"> 5": 1, "<> 1": 1, "= 1": 1}),
    "NaN as a bound": ([1.0, NAN], bounds(NAN, NAN, "<d"), {"= 1": 1, "< 5": 1}),
    "zeros": ([-0.0], bounds(-0.0, -0.0, "<d") | {"nan_value_counts": {1: 0}}, {"= 0": 1, ">= 0": 1, "< 0": 0}),
    "UUIDs in Java's order": (
        pa.array([LOW, HIGH], pa.uuid()),
        {"lower_bounds": {1: HIGH}, "upper_bounds": {1: LOW}},
        {f"= '{uuid.UUID(bytes=LOW)}'": 1, f"= '{uuid.UUID(bytes=HIGH)}'": 1},
    ),
}


@pytest.mark.parametrize("case", DOUBTFUL_METRICS)
def test_doubtful_metrics_lose_and_add_no_rows(warehouse, skua, case):
    values, stated, expected = DOUBTFUL_METRICS[case]
    rows = pa.table({"v": values})
    files.append_described(warehouse.create("t", rows.slice(0, 0)), rows, **stated)
    assert {test: skua.value(f"SELECT count(*) FROM t WHERE v {test}") for test in expected} == expected


def test_a_range_of_floats_skips_on_both_sides_without_a_count_of_nans(warehouse, skua):
    parts = [pa.table({"x": [*map(float, range(first, first + 39)), NAN]}) for first in (0, 40, 80)]
    warehouse.create("t", *parts, properties={"write.parquet.row-group-limit": "10"})
    for condition, count, opened in [
        ("x BETWEEN 61 AND 62", 2, [1, 2, 1]),
        ("x BETWEEN 61 AND 62 OR (x > 110 AND x < 112)", 3, [2, 1, 2]),
        ("x > 110 AND x > 115", 6, [3, 0, 12]),
        ("x > 110 AND x <= 'NaN'", 11, [3, 0, 12]),
    ]:
        assert skua.value(f"SELECT count(*) FROM t WHERE {condition}") == count
        assert counters(skua, f"SELECT x FROM t WHERE {condition}")[2:] == opened, condition


def test_try_cast_skips_by_bounds_but_may_be_null(warehouse, rows, skua):
    warehouse.create("t", *(pa.table({"n": part}) for part in ([1, 2], [30000, 40000], [2**40, 2**41])))
    for test, count, opened in [("< 3", 2, 1), ("> 0", 3, 2), ("IS NULL", 3, 2), ("IS NOT NULL", 3, 2)]:
        condition = f"TRY_CAST(n AS SMALLINT) {test}"
        assert rows(f"SELECT count(*) FROM t WHERE {condition}") == [(count,)]
        assert skua.totals(f"SELECT n FROM t WHERE {condition}")["files_scanned"] == opened, condition


def test_a_prefix_skips_truncated_partitions(warehouse, skua):
    rows = pa.table({"s": ["a", "a%x", "abc", "abd", "ac", "éa", None]})
    warehouse.create("t", rows, partition_by={"s": "truncate[2]"}, properties=files.NO_METRICS)
    for condition, count, opened in [
        ("s LIKE 'abc%'", 1, 1),
        ("s ~ '^abc'", 1, 1),
        ("s ~ '^abc(d|e)?x*'", 1, 1),
        ("s SIMILAR TO 'abc%'", 1, 1),
        ("regexp_full_match(s, 'abc.*')", 1, 1),
        ("s ~ 'c$'", 2, 4),
        ("s ~* '^AB'", 2, 4),
        ("s LIKE 'a_'", 1, 3),
        ("s LIKE 'a!%%' ESCAPE '!'", 1, 1),
        ("starts_with(s, 'é')", 1, 1),
        ("s NOT LIKE 'ab%'", 4, 4),
        ("s LIKE '%c'", 2, 4),
        ("s ILIKE 'AB%'", 2, 4),
    ]:
        assert skua.value(f"SELECT count(*) FROM t WHERE {condition}") == count
        assert skua.totals(f"SELECT s FROM t WHERE {condition}")["files_scanned"] == opened, condition
