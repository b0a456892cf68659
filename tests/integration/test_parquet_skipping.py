"""What a Parquet scan leaves unread, shown by its counters, and the statistics that it must not believe."""

import random
import struct
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import parquet_footer as meta

GROUP_ROWS = 20000
GROUPS = 5
PAGE_ROWS = 2000
ROWS = GROUPS * GROUP_ROWS
TAIL_BYTES = 64 * 1024


@pytest.fixture(scope="module")
def ordered(tmp_path_factory):
    """A call that reads a table ordered by id, and the stored size of each of its columns."""
    rng = random.Random(1)
    path = tmp_path_factory.mktemp("ordered") / "t.parquet"
    table = pa.table(
        {
            "id": range(ROWS),
            "even": [row * 2 % GROUP_ROWS for row in range(ROWS)],
            "noise": [rng.getrandbits(40) for _ in range(ROWS)],
            "padding": [rng.getrandbits(60) for _ in range(ROWS)],
        }
    )
    pq.write_table(table, path, row_group_size=GROUP_ROWS, data_page_size=1, write_batch_size=PAGE_ROWS)
    groups = [pq.read_metadata(path).row_group(group) for group in range(GROUPS)]
    sizes = {
        name: sum(group.column(index).total_compressed_size for group in groups)
        for index, name in enumerate(table.column_names)
    }
    return f"read_parquet('{path}')", sizes


def test_row_groups_outside_a_range_are_skipped(ordered, connect):
    sql = f"SELECT count(*), min(id), avg(id) FROM {ordered[0]} WHERE id >= {ROWS - 10}"
    for settings, skipped in [
        ({}, GROUPS - 1),
        ({"row_group_pruning_enabled": False}, 0),
        ({"reference_mode": True}, 0),
    ]:
        session = connect(**settings)
        assert session.rows(sql) == [(10, ROWS - 10, ROWS - 5.5)]
        totals = session.totals(sql)
        assert (totals["row_groups_skipped"], totals["row_groups_scanned"]) == (skipped, GROUPS - skipped)
        assert totals["rows_scanned"] == (GROUPS - skipped) * GROUP_ROWS


def test_only_the_chunks_that_matter_are_read(ordered, uncached):
    table, sizes = ordered

    def chunk_bytes(select, condition):
        read = uncached.totals(f"SELECT {select} FROM {table} WHERE {condition}")["bytes_read"]
        return read - uncached.totals(f"SELECT count(*) FROM {table}")["bytes_read"]

    assert uncached.totals(f"SELECT count(*) FROM {table}")["bytes_read"] <= 2 * TAIL_BYTES
    assert chunk_bytes("sum(noise)", "true") == pytest.approx(sizes["noise"], rel=0.03)
    # The statistics prove this filter, so its column is not read.
    assert chunk_bytes("sum(noise)", "id >= 0") == pytest.approx(sizes["noise"], rel=0.03)
    assert chunk_bytes("count(*)", f"id >= {GROUP_ROWS}") == 0
    assert uncached.value(f"SELECT count(*) FROM {table} WHERE id >= {GROUP_ROWS}") == ROWS - GROUP_ROWS
    # They cannot rule this one out, but no row passes it.
    assert chunk_bytes("sum(noise)", "even % 2 > 0") == pytest.approx(sizes["even"], rel=0.03)


def test_pages_without_a_surviving_row_are_not_decompressed(ordered, connect):
    sql = f"SELECT id FROM {ordered[0]} WHERE even = 10 ORDER BY id"
    for settings, skipped in [
        ({}, GROUPS * (GROUP_ROWS // PAGE_ROWS - 2)),
        ({"late_materialization_enabled": False}, 0),
    ]:
        session = connect(**settings)
        assert session.rows(sql) == [(row,) for row in range(5, ROWS, GROUP_ROWS // 2)]
        assert session.totals(sql)["pages_skipped"] == skipped


def test_a_join_skips_row_groups_and_rows(ordered, connect):
    sql = f"SELECT count(*), sum(even) FROM {ordered[0]} JOIN (VALUES (3), (5), (900)) AS k(wanted) ON id = wanted"
    assert connect().rows(sql) == connect(reference_mode=True).rows(sql) == [(3, 1816)]
    totals = connect().totals(sql)
    assert totals["row_groups_skipped"] == GROUPS - 1
    assert totals["rows_removed_by_runtime_filters"] == GROUP_ROWS - 3
    assert connect(runtime_filter_enabled=False).totals(sql)["rows_removed_by_runtime_filters"] == 0


def test_a_limit_stops_in_the_first_row_group(ordered, skua):
    assert skua.rows(f"SELECT id FROM {ordered[0]} LIMIT 2") == [(0,), (1,)]
    assert skua.totals(f"SELECT id FROM {ordered[0]} LIMIT 2")["row_groups_scanned"] == 1


def test_a_filter_that_can_fail_sees_only_rows_that_passed_earlier_ones(ordered, connect, mode):
    sql = f"SELECT count(*) FROM {ordered[0]} WHERE id < 30000 AND even <> 0 AND 100 / even > 9"
    assert connect(**mode).value(sql) == 15


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_one_large_row_group_gives_every_row_once(tmp_path, connect, threads):
    count = 400000
    words = pa.array([None if row % 11 == 0 else f"word {row % 5000:015}" for row in range(count)])
    pq.write_table(pa.table({"id": range(count), "words": words}), tmp_path / "t.parquet", row_group_size=count)
    kept = [row for row in range(count) if row % 3 == 0]
    sql = "SELECT count(*), sum(id), count(words), max(words) FROM read_parquet('t.parquet') WHERE id % 3 = 0"
    expected = (len(kept), sum(kept), sum(row % 11 > 0 for row in kept), f"word {4999:015}")
    assert connect(threads=threads).rows(sql) == [expected]


def test_a_long_footer_takes_a_second_read(tmp_path, skua):
    table = pa.table({"a": [1]}).replace_schema_metadata({"note": "x" * 2 * TAIL_BYTES})
    pq.write_table(table, tmp_path / "t.parquet")
    assert skua.rows("SELECT a FROM read_parquet('t.parquet')") == [(1,)]


def count_with_statistics(tmp_path, skua, values, statistics, condition, *, drop=(), **options):
    """Counts the matching rows of column v, after its statistics have been replaced."""
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"v": values}), path, **options)
    with meta.edited_footer(path) as footer:
        meta.first_chunk(footer)[meta.STATISTICS] = statistics
        if "histogram" in drop:
            del meta.first_chunk(footer)[meta.SIZE_STATISTICS]
        if "orders" in drop:
            del footer[meta.COLUMN_ORDERS]
    return skua.value(f"SELECT count(*) FROM read_parquet('t.parquet') WHERE {condition}")


def i64(value):
    return struct.pack("<q", value)


def f64(value):
    return struct.pack("<d", value)


NAN = float("nan")
DECIMALS = pa.array([Decimal("-1.00"), Decimal("5.00")], pa.decimal128(9, 2))
UNSIGNED = pa.array([0, 2**63], pa.uint64())

MISLEADING_STATISTICS = {
    "signed order of bytes": (["aé", "az", "b"], {meta.LEGACY_MIN: "aé".encode(), meta.LEGACY_MAX: b"b"}, "v = 'az'"),
    "short negative decimal": (DECIMALS, {meta.MIN: b"\x9c", meta.MAX: b"\x01\xf4"}, "v < 0"),
    "inverted unsigned": (UNSIGNED, {meta.MIN: i64(-(2**63)), meta.MAX: i64(0)}, "v IN (0)"),
    "legacy unsigned": (UNSIGNED, {meta.LEGACY_MIN: i64(-(2**63)), meta.LEGACY_MAX: i64(0)}, "v = 0"),
    "wrong width": ([1, 2**40], {meta.MIN: b"\1\0\0\0", meta.MAX: b"\1\0\0\0"}, "v > 5"),
    "NaN above the bounds": ([1.0, NAN], {meta.MIN: f64(1), meta.MAX: f64(1), meta.NULL_COUNT: 0}, "v > 2"),
    "NaN fails a proven filter": ([1.0, NAN], {meta.MIN: f64(1), meta.MAX: f64(1), meta.NULL_COUNT: 0}, "v < 2"),
    "NaN as a bound": ([NAN, 1.0], {meta.MIN: f64(NAN), meta.MAX: f64(NAN)}, "v = 1"),
    "zero of the other sign": ([-0.0, 1.0], {meta.MIN: f64(0), meta.MAX: f64(1)}, "v <= 0"),
    "truncated bounds": (["abc", "abd"], {meta.MIN: b"ab", meta.MAX: b"ac", meta.NULL_COUNT: 0}, "v = 'abd'"),
    "no count of NULLs": ([1, None], {meta.MIN: i64(1), meta.MAX: i64(1)}, "v = 1"),
    "too many NULLs": ([1, None], {meta.MIN: i64(1), meta.MAX: i64(1), meta.NULL_COUNT: 2}, "v IS NOT NULL"),
    "too few NULLs": (["a", None], {meta.MIN: b"a", meta.MAX: b"a", meta.NULL_COUNT: 0}, "v IS NULL"),
    "too few NULLs for a proof": (["a", None], {meta.MIN: b"a", meta.MAX: b"a", meta.NULL_COUNT: 0}, "v >= 'a'"),
}


@pytest.mark.parametrize("case", MISLEADING_STATISTICS)
def test_misleading_statistics_lose_and_add_no_rows(tmp_path, skua, case):
    assert count_with_statistics(tmp_path, skua, *MISLEADING_STATISTICS[case]) == 1
    assert count_with_statistics(tmp_path, skua, *MISLEADING_STATISTICS[case], drop=["histogram"]) == 1


def test_nulls_are_decoded_whatever_their_count_says(tmp_path, skua):
    assert count_with_statistics(tmp_path, skua, *MISLEADING_STATISTICS["too few NULLs"], use_dictionary=False) == 1
    assert skua.rows("SELECT v FROM read_parquet('t.parquet')") == [("a",), (None,)]


def test_bounds_count_only_in_an_order_that_is_known(tmp_path, skua):
    """The bounds here are false, so a count of 0 shows that they were used."""
    assert count_with_statistics(tmp_path, skua, [9], {meta.MIN: i64(1), meta.MAX: i64(2)}, "v = 9") == 0
    assert (
        count_with_statistics(tmp_path, skua, [9], {meta.MIN: i64(1), meta.MAX: i64(2)}, "v = 9", drop=["orders"]) == 1
    )
    legacy = {meta.LEGACY_MIN: i64(1), meta.LEGACY_MAX: i64(2)}
    assert count_with_statistics(tmp_path, skua, [9], legacy, "v = 9", drop=["orders"]) == 0


def test_decimal_bounds_in_integers_are_little_endian(tmp_path, skua):
    values = pa.array([1, 2, 3], pa.decimal128(9, 0))
    pq.write_table(pa.table({"d": values}), tmp_path / "t.parquet", store_decimal_as_integer=True)
    assert skua.rows("SELECT d FROM read_parquet('t.parquet') WHERE d = 2") == [(2,)]
    assert skua.totals("SELECT d FROM read_parquet('t.parquet') WHERE d = 4")["row_groups_skipped"] == 1
