"""The Parquet files of COPY TO: what other programs read in them, and what lets a reader skip."""

import random
import re
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.integration.copy_samples import SAMPLES, fill_table, printed_rows
from tests.integration.random_columns import any_kind
from tests.support import parquet_footer as thrift
from tests.support import quote_text

CODECS = {"zstd": "ZSTD", "snappy": "SNAPPY", "gzip": "GZIP", "lz4": "LZ4", "brotli": "BROTLI", "none": "UNCOMPRESSED"}
NUMBERS = "SELECT n, 'w' || n * 2 AS w, n % 100 * 2 AS few FROM range(100000) t(n) ORDER BY n"


def canonical(column):
    """Python's values as text. Its times have no nanoseconds."""
    return repr((column.cast(pa.int64()) if pa.types.is_timestamp(column.type) else column).to_pylist())


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize("codec", CODECS)
def test_pyarrow_reads_every_type(skua, tmp_path, codec, version):
    """pyarrow writes again what it has read, and that must be the table. To it an interval is just bytes."""
    fill_table(skua, {kind: values for kind, values in SAMPLES.items() if kind != "INTERVAL"})
    skua.execute(f"COPY t TO 't.parquet' (COMPRESSION {codec}, PARQUET_VERSION {version})")
    file = pq.ParquetFile(tmp_path / "t.parquet")
    assert file.metadata.row_group(0).column(0).compression == CODECS[codec]
    pq.write_table(file.read(), tmp_path / "again.parquet")
    assert printed_rows(skua, "'again.parquet'") == printed_rows(skua, "t")
    assert skua.execute("FROM 'again.parquet'").types == [
        kind.replace("JSON", "VARCHAR") for kind in skua.execute("FROM t").types
    ]


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize("codec", CODECS)
def test_duckdb_reads_every_type(skua, duck, tmp_path, codec, version):
    """Its own casts give the values, where it spells them alike."""
    samples = {kind: values for kind, values in SAMPLES.items() if kind not in ("BINARY", "TIMESTAMPTZ_NS")}
    samples = {kind: values for kind, values in samples.items() if "[" not in kind and "MAP" not in kind}
    fill_table(skua, samples)
    skua.execute(f"COPY t TO 't.parquet' (COMPRESSION {codec}, PARQUET_VERSION {version})")
    for at, (kind, values) in enumerate(samples.items()):
        read = duck.sql(f"SELECT typeof(c{at}), c{at}::TEXT FROM '{tmp_path}/t.parquet' WHERE c{at} IS NOT NULL")
        cast = (f"{quote_text(value)}::TEXT::{kind}" for value in values)
        assert read.fetchall() == [duck.sql(f"SELECT typeof({x}), ({x})::TEXT").fetchone() for x in cast]


def check_random_table(connect, duck, tmp_path, seed):
    rng = random.Random(seed)
    count = rng.choice([1, 70, 3000, 25000])
    kinds = [any_kind(rng, "iceberg") for _ in range(rng.randint(1, 4))]
    columns = {f"c{at}": kind.array(kind.column(rng, count)) for at, kind in enumerate(kinds)}
    pq.write_table(pa.table({"id": range(count), **columns}), tmp_path / "source.parquet", row_group_size=2000)
    skua = connect(threads=rng.choice([1, 4]), debug_batch_rows=rng.choice([3, 2048]))
    options = f"COMPRESSION {rng.choice(list(CODECS))}, PARQUET_VERSION {rng.choice([1, 2])}"
    skua.execute(f"COPY (FROM 'source.parquet') TO 't.parquet' ({options}, ROW_GROUP_SIZE {rng.choice([999, 10**6])})")
    source, written = (pq.read_table(tmp_path / name) for name in ("source.parquet", "t.parquet"))
    order = sorted(range(count), key=written["id"].to_pylist().__getitem__)
    assert list(map(canonical, written.take(order).columns)) == list(map(canonical, source.columns))
    as_text = "SELECT columns(*)::TEXT FROM '{}' t ORDER BY t.id"
    written, source = (duck.sql(as_text.format(tmp_path / name)).fetchall() for name in ("t.parquet", "source.parquet"))
    assert written == source


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 300))])
def test_others_read_random_tables(connect, duck, tmp_path, seed):
    check_random_table(connect, duck, tmp_path, seed)


def test_no_rows_keep_their_columns(skua, duck, tmp_path):
    skua.execute("COPY (SELECT 1 AS a, NULL AS b, [NULL] AS a WHERE false) TO 't.parquet'")
    assert (
        pq.read_table(tmp_path / "t.parquet")
        == pa.schema(
            {"a": pa.int32(), "b": pa.string(), "a_2": pa.list_(pa.field("element", pa.string()))}
        ).empty_table()
    )
    assert duck.sql(f"SELECT count(a), count(a_2) FROM '{tmp_path}/t.parquet'").fetchall() == [(0, 0)]


def test_others_read_huge_texts(skua, duck, tmp_path):
    skua.execute("COPY (SELECT repeat('é' || n, 1000000) AS s FROM range(3) t(n)) TO 't.parquet'")
    expected = [f"é{n}" * 1000000 for n in range(3)]
    assert pq.read_table(tmp_path / "t.parquet")["s"].to_pylist() == expected
    assert duck.sql(f"SELECT list(s) FROM '{tmp_path}/t.parquet' WHERE s >= 'é0é0'").fetchone() == (expected,)
    assert pq.read_metadata(tmp_path / "t.parquet").serialized_size < 2000


def test_statistics(skua, duck, tmp_path):
    skua.execute("""COPY (FROM (VALUES (3, 'b', repeat('a', 5000), -1.5::DECIMAL(30,1), 0::DOUBLE, NULL::INT),
                                       (-4, 'é', repeat('z', 5000), 2.5, 'NaN', NULL),
                                       (NULL, NULL, 'm', NULL, 2, NULL)) t(i, s, long, d, f, nothing))
                    TO 't.parquet'""")
    parts = "path_in_schema, stats_min_value, stats_max_value, stats_null_count, min_is_exact, max_is_exact"
    found = duck.sql(f"SELECT {parts} FROM parquet_metadata('{tmp_path}/t.parquet')").fetchall()
    by_name = {name: tuple(rest) for name, *rest in found}
    assert by_name["i"] == ("-4", "3", 1, True, True)
    assert by_name["s"] == ("b", "é", 1, True, True)
    assert by_name["d"] == ("-1.5", "2.5", 1, True, True)
    assert by_name["nothing"][:3] == (None, None, 3)
    low, high, *rest = by_name["long"]
    assert low <= "a" * 5000
    assert high >= "z" * 5000
    assert (len(low) < 5000, len(high) < 5000, rest) == (True, True, [0, False, False])
    # NaN lies outside the bounds, so no reader may skip by them where it would pass.
    assert skua.value("SELECT count(*) FROM 't.parquet' WHERE f > 5") == 1
    assert duck.sql(f"SELECT count(*) FROM '{tmp_path}/t.parquet' WHERE isnan(f)").fetchone() == (1,)


def test_a_zero_bound_covers_both_zeros(skua, tmp_path):
    skua.execute("COPY (SELECT 0::DOUBLE AS f) TO 't.parquet'")
    with thrift.edited_footer(tmp_path / "t.parquet") as footer:
        statistics = thrift.first_chunk(footer)[thrift.STATISTICS]
    assert (statistics[thrift.MIN], statistics[thrift.MAX]) == (struct.pack("<d", -0.0), struct.pack("<d", 0.0))


def test_row_groups_have_their_size_and_are_skipped(skua, tmp_path):
    skua.execute(f"COPY ({NUMBERS}) TO 't.parquet' (ROW_GROUP_SIZE 30000)")
    metadata = pq.read_metadata(tmp_path / "t.parquet")
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    bounds = [(group.num_rows, group.column(0).statistics.min, group.column(0).statistics.max) for group in groups]
    assert bounds == [(30000, 0, 29999), (30000, 30000, 59999), (30000, 60000, 89999), (10000, 90000, 99999)]
    query = "SELECT w FROM 't.parquet' WHERE n = 60000"
    assert (skua.value(query), skua.totals(query)["row_groups_skipped"]) == ("w120000", 3)


def test_row_groups_end_at_a_size_in_bytes(skua, tmp_path):
    skua.execute(f"COPY ({NUMBERS}) TO 't.parquet' (ROW_GROUP_SIZE_BYTES '256KB', COMPRESSION none)")
    metadata = pq.read_metadata(tmp_path / "t.parquet")
    sizes = [metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups - 1)]
    assert len(sizes) > 2
    assert all(128 * 1024 < size < 384 * 1024 for size in sizes)


def test_a_small_memory_limit_makes_small_row_groups(connect, tmp_path):
    skua = connect(memory_limit="40MB", threads=2)
    skua.execute("COPY (SELECT repeat(md5(n::TEXT), 8) FROM range(200000) t(n)) TO 't.parquet' (COMPRESSION none)")
    assert (tmp_path / "t.parquet").stat().st_size > 48 << 20
    assert pq.read_metadata(tmp_path / "t.parquet").num_rows == 200000


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_the_page_index_is_right_and_pages_are_skipped(skua, tmp_path, version):
    skua.execute(f"COPY ({NUMBERS}) TO 't.parquet' (PARQUET_VERSION {version})")
    query = "SELECT w FROM 't.parquet' WHERE n = 60000"
    assert skua.value(query) == "w120000"
    assert skua.totals(query)["rows_skipped_by_page_index"] >= 75000
    with thrift.edited_index(tmp_path / "t.parquet", thrift.OFFSET_INDEX) as offsets:
        starts = [page[3] for page in offsets[1]]
    with thrift.edited_index(tmp_path / "t.parquet", thrift.COLUMN_INDEX) as index:
        mins, maxes = ([struct.unpack("<q", bound)[0] for bound in index[field]] for field in (2, 3))
    assert (mins, maxes) == (starts, [*(start - 1 for start in starts[1:]), 99999])
    assert index[thrift.PAGE_NULL_COUNTS] == [0] * len(starts)


@pytest.mark.parametrize("names", ["'w, few'", "(w, FEW)", "['w', 'few']"])
def test_bloom_filters(skua, duck, tmp_path, names):
    skua.execute(f"COPY ({NUMBERS}) TO 't.parquet' (BLOOM_FILTER_COLUMNS {names})")
    for column, value, is_absent in [("w", "'w2'", 0), ("w", "'w3'", 1), ("few", 198, 0), ("few", 7, 1)]:
        probe = f"SELECT bloom_filter_excludes FROM parquet_bloom_probe('{tmp_path}/t.parquet', '{column}', {value})"
        assert duck.sql(probe).fetchall() == [(is_absent,)]
        query = f"SELECT count(*) > 0 FROM 't.parquet' WHERE {column} = {value}"
        assert skua.value(query) != is_absent
        assert skua.totals(query)["row_groups_skipped_by_bloom_filter"] == is_absent


def test_a_bloom_filter_holds_the_values_of_every_type(skua):
    samples = {kind: values for kind, values in SAMPLES.items() if "[" not in kind and "MAP" not in kind}
    samples = {kind: values for kind, values in samples.items() if kind not in ("BOOLEAN", "JSON")}
    fill_table(skua, samples)
    names = ", ".join(f"c{at}" for at in range(len(samples)))
    skua.execute(f"COPY t TO 't.parquet' (BLOOM_FILTER_COLUMNS ({names}), ROW_GROUP_SIZE 2)")
    for at, values in enumerate(samples.values()):
        for value in values:
            where = f"WHERE c{at} = {quote_text(value)}"
            assert (
                skua.value(f"SELECT count(*) FROM 't.parquet' {where}")
                == skua.value(f"SELECT count(*) FROM t {where}")
                > 0
            )


def test_a_tables_field_ids_stay_behind(warehouse, skua, tmp_path):
    warehouse.create("t", pa.table({"s": [{"a": [1]}]}))
    skua.execute("COPY t TO 't.parquet'")
    assert set(re.findall(r"field_id=(\S+)", str(pq.ParquetFile(tmp_path / "t.parquet").schema))) == {"-1"}
    assert pq.read_table(tmp_path / "t.parquet").to_pylist() == [{"s": {"a": [1]}}]
