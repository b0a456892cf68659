"""Skipping by page index, Bloom filter and dictionary: the answers, the counters, and the indexes not to believe."""

import datetime
import random
import struct
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import parquet_footer as meta

TABLE = "read_parquet('t.parquet')"
BY_PAGES, BY_BLOOM = "rows_skipped_by_page_index", "row_groups_skipped_by_bloom_filter"
BY_DICTIONARY = "row_groups_skipped_by_dictionary"
NAN = float("nan")


def count_and_skipped(session, condition, counter):
    sql = f"SELECT count(*) FROM {TABLE} WHERE {condition}"
    return session.value(sql), session.totals(sql)[counter]


def write_paged(tmp_path, columns, page_rows=100, **options):
    options |= {"write_page_index": True, "max_rows_per_page": page_rows, "use_dictionary": False}
    pq.write_table(pa.table(columns), tmp_path / "t.parquet", **options)


@pytest.mark.parametrize(
    ("condition", "count", "rows_skipped"),
    [
        ("up = 4321", 1, 9900),
        ("up IN (0, 5050, 9999)", 3, 9700),
        ("up >= 2000 AND down > 7000", 1000, 9000),
        ("up < 50 OR down <= 50", 100, 9800),
        ("up < 3000 AND down < 3000", 0, 10000),
        ("late IS NULL", 6000, 4000),
        ("late < 6001", 1, 9900),
        ("words LIKE 'word 0042%'", 10, 9900),
        ("s.x = 77", 1, 9900),
        ("up + down = 10000", 10000, 0),
    ],
)
def test_pages_are_ruled_out_across_columns(tmp_path, connect, condition, count, rows_skipped):
    rows = range(10000)
    columns = {
        "up": rows,
        "down": [10000 - row for row in rows],
        "late": [row if row >= 6000 else None for row in rows],
        "words": [f"word {row:05}" for row in rows],
        "s": [{"x": row} for row in rows],
    }
    write_paged(tmp_path, columns)
    assert count_and_skipped(connect(), condition, BY_PAGES) == (count, rows_skipped)
    assert count_and_skipped(connect(page_pruning_enabled=False), condition, BY_PAGES) == (count, 0)
    assert count_and_skipped(connect(reference_mode=True), condition, BY_PAGES) == (count, 0)


def test_pages_outside_the_ranges_are_not_decompressed(tmp_path, skua):
    write_paged(tmp_path, {"id": range(10000), "other": range(10000)})
    totals = skua.totals(f"SELECT other FROM {TABLE} WHERE id = 4321")
    assert (totals["rows_scanned"], totals["pages_skipped"]) == (100, 2 * 99)
    joined = f"SELECT sum(other) FROM {TABLE} JOIN (VALUES (3), (9000)) AS k(wanted) ON id = wanted"
    assert (skua.value(joined), skua.totals(joined)[BY_PAGES]) == (9003, 9800)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_pages_that_do_not_line_up_give_the_reference_answer(tmp_path, connect, version):
    rng = random.Random(3)
    rows = range(60000)
    table = pa.table(
        {
            "a": pa.array([None if row // 700 % 5 == 0 else row % 9000 for row in rows], pa.int32()),
            "f": [NAN if row % 7919 == 0 else None if row % 13 == 0 else row % 5000 / 2 for row in rows],
            "w": [f"{row % 7000:05}" + "x" * (row % 17) for row in rows],
            "items": [[row] * (row % 3) for row in rows],
        }
    )
    options = {"write_batch_size": 7, "data_page_size": 1500, "use_dictionary": False, "data_page_version": version}
    pq.write_table(table, tmp_path / "t.parquet", write_page_index=True, **options)

    def term():
        op = rng.choice(["<", ">", "=", "<>", "<=", ">="])
        tests = [f"a {op} {rng.randrange(9000)}", f"f {op} {rng.randrange(2500)}", f"w {op} '{rng.randrange(7000):05}'"]
        return rng.choice(["", "", "NOT "]) + rng.choice([*tests, *tests, "a IS NULL", "f = 'NaN'"])

    session, reference = connect(threads=3), connect(reference_mode=True)
    rows_skipped = 0
    for _ in range(15):
        condition = f"{term()} AND ({term()} {rng.choice(['AND', 'OR'])} {term()})"
        sql = f"SELECT count(*), sum(a), count(f), max(w), sum(items[2]) FROM {TABLE} WHERE {condition}"
        assert session.rows(sql) == reference.rows(sql), sql
        rows_skipped += session.totals(sql)[BY_PAGES]
    assert rows_skipped > 3 * len(rows)


def i64(*numbers):
    return [struct.pack("<q", number) for number in numbers]


# Of the pages (1, 2), (50, NULL) and (90, 91).
MISLEADING_INDEXES = {
    "a null page without NULLs": {meta.NULL_PAGES: [False, True, False], meta.PAGE_NULL_COUNTS: [0, 0, 0]},
    "a null page without a count": {meta.NULL_PAGES: [True] * 3, meta.PAGE_NULL_COUNTS: [-1] * 3},
    "more NULLs than the chunk has": {meta.NULL_PAGES: [False, True, False], meta.PAGE_NULL_COUNTS: [0, 2, 0]},
    "fewer NULLs than the chunk has": {meta.PAGE_NULL_COUNTS: [0, 0, 0]},
    "too few pages": {meta.PAGE_MINS: i64(1, 90), meta.PAGE_MAXES: i64(2, 91)},
    "inverted bounds": {meta.PAGE_MINS: i64(2, 60, 91), meta.PAGE_MAXES: i64(1, 40, 90)},
    "bounds of the wrong width": {meta.PAGE_MINS: [b"\1"] * 3, meta.PAGE_MAXES: [b"\1"] * 3},
}


@pytest.mark.parametrize("case", MISLEADING_INDEXES)
def test_a_misleading_column_index_is_ignored(tmp_path, skua, case):
    write_paged(tmp_path, {"c": [1, 2, 50, None, 90, 91]}, 2)
    with meta.edited_index(tmp_path / "t.parquet", meta.COLUMN_INDEX):
        pass
    assert count_and_skipped(skua, "c = 50", BY_PAGES) == (1, 4)
    with meta.edited_index(tmp_path / "t.parquet", meta.COLUMN_INDEX) as index:
        index.update(MISLEADING_INDEXES[case])
    assert count_and_skipped(skua, "c = 50", BY_PAGES) == (1, 0)
    assert skua.value(f"SELECT count(*) FROM {TABLE} WHERE c IS NULL") == 1


@pytest.mark.parametrize("first_rows", [[1, 2, 4], [0, 4, 2], [0, 2, 6]])
def test_an_offset_index_with_impossible_rows_is_ignored(tmp_path, skua, first_rows):
    write_paged(tmp_path, {"c": [1, 2, 50, 51, 90, 91]}, 2)
    with meta.edited_index(tmp_path / "t.parquet", meta.OFFSET_INDEX) as index:
        for location, first_row in zip(index[1], first_rows, strict=True):
            location[3] = first_row
    assert count_and_skipped(skua, "c = 50", BY_PAGES) == (1, 0)


def write_bloomed(tmp_path, values, *, distinct=100, **options):
    options |= {"write_statistics": False, "use_dictionary": False}
    filters = {"v": {"ndv": distinct, "fpp": 0.0001}}
    pq.write_table(pa.table({"v": values}), tmp_path / "t.parquet", bloom_filter_options=filters, **options)


DAY = datetime.datetime(2020, 1, 1)

# The Arrow type, three values, and a literal for the last.
BLOOM_TYPES = [
    (pa.int8(), [1, 2, -3], "-3"),
    (pa.int32(), [1, 2, -3], "-3"),
    (pa.int64(), [1, 2, -(2**40)], f"{-(2**40)}"),
    (pa.uint32(), [1, 2, 2**32 - 1], f"{2**32 - 1}"),
    (pa.uint64(), [1, 2, 2**64 - 1], f"{2**64 - 1}"),
    (pa.float32(), [1, 2, 2.5], "CAST(2.5 AS REAL)"),
    (pa.float64(), [1, 2, -0.0], "0"),
    (pa.float64(), [1, 2, 0.0], "CAST('-0' AS DOUBLE)"),
    (pa.decimal128(4, 1), [1, 2, Decimal("-0.5")], "-0.5"),
    (pa.decimal128(15, 2), [1, 2, -5], "-5"),
    (pa.decimal128(19, 2), [1, 6, 5], "5"),
    (pa.decimal128(38, 2), [1, 2, -5], "-5"),
    (pa.date32(), [1, 2, DAY.date()], "'2020-01-01'"),
    (pa.time32("ms"), [1, 2, 3000], "'00:00:03'"),
    (pa.timestamp("ms"), [1, 2, DAY], "'2020-01-01'"),
    (pa.timestamp("us"), [1, 2, DAY], "'2020-01-01'"),
    (pa.string(), ["a", "b", ""], "''"),
    (pa.string(), ["a", "b", "longer than a view holds"], "'longer than a view holds'"),
    (pa.binary(2), [b"aa", b"bb", b"cc"], "'cc'"),
    (pa.uuid(), [uuid.UUID(int=n).bytes for n in (1, 2, 2**127 + 3)], f"'{uuid.UUID(int=2**127 + 3)}'"),
]


@pytest.mark.parametrize("as_integer", [False, True])
def test_a_bloom_filter_is_asked_for_the_stored_form_of_a_value(tmp_path, skua, as_integer):
    for arrow_type, values, literal in BLOOM_TYPES:
        write_bloomed(tmp_path, pa.array(values, arrow_type), row_group_size=1, store_decimal_as_integer=as_integer)
        assert count_and_skipped(skua, f"v = {literal}", BY_BLOOM) == (1, 2), arrow_type


@pytest.mark.parametrize(
    ("condition", "count", "skipped"),
    [
        ("v = 10", 1, 3),
        ("v IN (10, 2500, NULL, 11)", 2, 2),
        ("v = 10 OR v = 7000", 2, 2),
        ("v = 10 OR v IS NULL", 2, 0),
        ("v = 10 OR v > 7995", 3, 0),
        ("(v = 11 AND v > 0) OR (v = 2500 AND v > 1)", 1, 3),
        ("v IS NOT DISTINCT FROM NULL", 1, 0),
        ("v NOT IN (11, 13)", 3999, 0),
        ("v IN (SELECT k FROM (VALUES (10), (11)) AS keys(k))", 1, 3),
    ],
)
@pytest.mark.parametrize("distinct", [1000, 200000], ids=["read whole", "read by block"])
def test_bloom_filters_serve_only_equality(tmp_path, connect, distinct, condition, count, skipped):
    write_bloomed(tmp_path, [None, *range(2, 8000, 2)], distinct=distinct, row_group_size=1000)
    assert count_and_skipped(connect(), condition, BY_BLOOM) == (count, skipped)
    assert count_and_skipped(connect(row_group_pruning_enabled=False), condition, BY_BLOOM) == (count, 0)
    assert count_and_skipped(connect(reference_mode=True), condition, BY_BLOOM) == (count, 0)


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [(pa.int32(), pa.int64()), (pa.float32(), pa.float64()), (pa.decimal128(4, 1), pa.decimal128(30, 1))],
)
def test_a_promoted_column_is_looked_up_at_the_width_of_each_file(tmp_path, skua, narrow, wide):
    for name, arrow_type in [("narrow", narrow), ("wide", wide)]:
        write_bloomed(tmp_path, pa.array([1, -5], arrow_type), row_group_size=1)
        (tmp_path / "t.parquet").rename(tmp_path / f"{name}.parquet")
    sql = "SELECT count(*) FROM read_parquet('*.parquet', union_by_name => true) WHERE v = -5"
    assert (skua.value(sql), skua.totals(sql)[BY_BLOOM]) == (2, 2)


def test_a_large_bloom_filter_is_not_read_whole(tmp_path, uncached):
    write_bloomed(tmp_path, range(0, 200000, 2), distinct=100000)
    assert count_and_skipped(uncached, "v = 7", BY_BLOOM) == (0, 1)
    baseline = uncached.totals(f"SELECT count(*) FROM {TABLE}")["bytes_read"]
    assert uncached.totals(f"SELECT v FROM {TABLE} WHERE v = 7")["bytes_read"] - baseline < 200


def test_nan_is_not_looked_up(tmp_path, skua):
    write_bloomed(tmp_path, [struct.unpack("<d", struct.pack("<Q", 0xFFF8000000000123))[0]])
    assert count_and_skipped(skua, "v = 'NaN'", BY_BLOOM) == (1, 0)


@pytest.mark.parametrize(
    ("edit", "skipped"),
    [
        ({meta.BLOOM_SIZE: None}, 1),
        ({meta.BLOOM_SIZE: 40}, 0),
        ({meta.BLOOM_OFFSET: 4}, 0),
        ({meta.BLOOM_OFFSET: 2**62}, 0),
    ],
)
def test_a_bloom_filter_needs_no_length_but_a_sound_place(tmp_path, skua, edit, skipped):
    write_bloomed(tmp_path, [1, 3])
    with meta.edited_footer(tmp_path / "t.parquet") as footer:
        for field, value in edit.items():
            del meta.first_chunk(footer)[field]
            if value:
                meta.first_chunk(footer)[field] = value
    assert count_and_skipped(skua, "v = 2", BY_BLOOM) == (0, skipped)
    assert count_and_skipped(skua, "v = 3", BY_BLOOM) == (1, 0)


def test_duckdb_bloom_filters_and_dictionaries_are_used(tmp_path, skua, duck):
    duck.sql(f"""COPY (SELECT n % 50 * 2 AS v, 'w' || v AS w, v::TINYINT AS t, v::DECIMAL(9, 2) AS d
                       FROM range(5000) AS t(n)) TO '{tmp_path}/t.parquet'
                 (BLOOM_FILTER_FALSE_POSITIVE_RATIO 0.0001)""")
    for condition in ["v = {}", "w = 'w{}'", "t = {}", "d = {}"]:
        assert count_and_skipped(skua, condition.format(42), BY_BLOOM) == (100, 0)
        assert count_and_skipped(skua, condition.format(43), BY_BLOOM) == (0, 1)
    assert count_and_skipped(skua, "w LIKE '%3'", BY_DICTIONARY) == (0, 1)


@pytest.mark.parametrize(
    ("condition", "count", "skipped"),
    [
        ("v = 'm1'", 1000, 2),
        ("v IN ('m0', 'm2', 'n')", 2000, 1),
        ("v LIKE '%2'", 1000, 2),
        ("upper(v) = 'M'", 0, 3),
        ("coalesce(v, 'none') = 'none'", 3000, 0),
        ("v = 'm1' OR v IS NULL", 4000, 0),
        ("v IN (SELECT k FROM (VALUES ('m1'), ('n')) AS keys(k))", 1000, 2),
    ],
)
def test_a_dictionary_without_a_match_rules_out_its_row_group(tmp_path, connect, condition, count, skipped):
    values = [value for group in range(3) for value in ["a", f"m{group}", None, "z"] * 1000]
    pq.write_table(pa.table({"v": values}), tmp_path / "t.parquet", row_group_size=4000)
    assert count_and_skipped(connect(), condition, BY_DICTIONARY) == (count, skipped)
    assert count_and_skipped(connect(row_group_pruning_enabled=False), condition, BY_DICTIONARY) == (count, 0)
    assert count_and_skipped(connect(reference_mode=True), condition, BY_DICTIONARY) == (count, 0)


def test_a_dictionary_that_the_writer_gave_up_rules_out_nothing(tmp_path, skua):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"v": range(5000)}), path, dictionary_pagesize_limit=800, write_batch_size=100)
    assert count_and_skipped(skua, "v = 4000", BY_DICTIONARY) == (1, 0)
    with meta.edited_footer(path) as footer:
        del meta.first_chunk(footer)[meta.ENCODING_STATISTICS]
    assert count_and_skipped(skua, "v = 4000", BY_DICTIONARY) == (1, 0)


def test_the_column_of_a_proven_filter_is_not_probed(tmp_path, skua):
    pq.write_table(pa.table({"v": pa.array([7] * 100, pa.int32()), "n": range(100)}), tmp_path / "t.parquet")
    assert skua.value(f"SELECT sum(n) FROM {TABLE} WHERE v::BIGINT = 7 AND n IN (3, 50)") == 53
    assert skua.value(f"SELECT sum(n) FROM {TABLE} WHERE v::DECIMAL(38, 3) = 7 AND n IN (3, 50)") == 53


def test_a_dictionary_is_read_once_and_its_data_pages_only_on_a_match(tmp_path, uncached):
    rng = random.Random(1)
    columns = {"v": [rng.randrange(5000) * 2 for _ in range(50000)], "padding": [rng.random() for _ in range(50000)]}
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    chunk = pq.read_metadata(tmp_path / "t.parquet").row_group(0).column(0)
    uncached.execute("SET threads = 1")
    baseline = uncached.totals(f"SELECT count(*) FROM {TABLE}")["bytes_read"]
    last_entry = list(dict.fromkeys(columns["v"]))[-1]
    for value, size in [(last_entry, chunk.total_compressed_size), (7, chunk.data_page_offset - 4)]:
        sql = f"SELECT count(*) FROM {TABLE} WHERE v = {value}"
        assert uncached.value(sql) == columns["v"].count(value)
        assert uncached.totals(sql)["bytes_read"] - baseline == pytest.approx(size, abs=1024)
