"""Which files a write makes: their metrics, sizes, order, number and paths."""

import itertools
import os
import random
import re
import resource
from collections import Counter

import pyarrow as pa
import pytest
from pyiceberg.expressions import EqualTo
from pyiceberg.table.sorting import NullOrder
from pyiceberg.transforms import IdentityTransform, TruncateTransform

from harness.faults import Gather, Respond
from tests.support import quote_text
from tests.support.iceberg_files import edited_metadata, local
from tests.support.written_files import column, entries, load, parquet

KB = 1024
MB = KB * KB
SCHEMA = pa.schema([("id", pa.int64()), ("part", pa.int64()), ("words", pa.string())])
METRICS = "write.metadata.metrics"
TARGET = "write.target-file-size-bytes"


def create(warehouse, partition_by=None, schema=SCHEMA, **properties):
    return warehouse.create("t", schema.empty_table(), partition_by=partition_by, properties=properties)


def insert(count, part="0"):
    return f"INSERT INTO t SELECT i, {part}, md5(i::VARCHAR) FROM generate_series(0, {count - 1}) AS g(i)"


def check_rows(skua, count, part="0"):
    wrong = f"part <> {part} OR words <> md5(i::VARCHAR)"
    query = f"SELECT count(*), count(DISTINCT i), max(i), count(*) FILTER (WHERE {wrong}) FROM t AS t(i)"
    assert skua.rows(query) == [(count, count, count - 1, 0)]


def test_bounds_of_int_and_date_have_four_bytes(warehouse, skua):
    table = create(warehouse, schema=pa.schema([("n", pa.int32()), ("day", pa.date32())]))
    skua.execute("INSERT INTO t VALUES (1, '1970-01-03')")
    (entry,) = entries(table)
    assert entry.lower_bounds == entry.upper_bounds == {1: b"\1\0\0\0", 2: b"\2\0\0\0"}
    assert table.scan(EqualTo("n", 1)).to_arrow().num_rows == 1


@pytest.mark.parametrize(
    ("text", "lower", "upper"),
    [
        ("a" * 15 + "éé", "a" * 15 + "é", "a" * 15 + "ê"),
        ("a" * 16, "a" * 16, "a" * 16),
        ("a" * 15 + "\ud7ffx", "a" * 15 + "\ud7ff", "a" * 15 + "\ue000"),
        ("a" * 15 + "\x7fx", "a" * 15 + "\x7f", "a" * 15 + "\x80"),
        ("a" + "\U0010ffff" * 16, "a" + "\U0010ffff" * 15, "b"),
        ("\U0010ffff" * 17, "\U0010ffff" * 16, None),
    ],
    ids=["inside a character", "whole", "surrogates", "longer", "carry", "none"],
)
def test_bounds_of_text_are_cut_between_characters(warehouse, skua, text, lower, upper):
    table = create(warehouse)
    skua.execute(f"INSERT INTO t VALUES (1, 1, {quote_text(text)})")
    (entry,) = entries(table)
    assert (entry.lower_bounds[3], entry.upper_bounds.get(3)) == (lower.encode(), upper and upper.encode())
    assert table.scan(EqualTo("words", text)).to_arrow().num_rows == 1


def test_metrics_modes(warehouse, skua):
    texts = [(name, pa.string()) for name in "abcd"]
    schema = pa.schema([*texts, ("s", pa.struct(texts[:1])), ("l", pa.list_(pa.string()))])
    modes = {"default": "counts", "column.b": "none", "column.c": "Truncate(2)", "column.d": "full"}
    modes |= {"column.s.a": "truncate(1)", "column.l.element": "full"}
    table = create(warehouse, schema=schema, **{f"{METRICS}.{name}": mode for name, mode in modes.items()})
    skua.execute("INSERT INTO t SELECT x, x, x, x, {'a': x}, [x] FROM (SELECT repeat('m', 20) AS x)")
    (entry,) = entries(table)
    assert set(entry.column_sizes) == {1, 3, 4, 7, 8}
    assert entry.value_counts == {1: 1, 3: 1, 4: 1, 7: 1}
    assert entry.lower_bounds == {3: b"mm", 4: b"m" * 20, 7: b"m"}
    assert entry.upper_bounds == {3: b"mn", 4: b"m" * 20, 7: b"n"}


def test_only_the_first_columns_and_sort_keys_get_metrics_unasked(warehouse, skua):
    table = create(warehouse, **{f"{METRICS}.max-inferred-column-defaults": "1"})
    with table.update_sort_order() as order:
        order.asc("words", IdentityTransform())
    skua.execute(insert(1))
    assert set(entries(table)[0].lower_bounds) == {1, 3}


@pytest.mark.parametrize("codec", ["zstd", "snappy", "gzip", "lz4", "brotli", "uncompressed"])
def test_parquet_properties(warehouse, skua, codec):
    options = {"compression-codec": codec, "row-group-limit": "2000", "bloom-filter-enabled.column.words": "true"}
    table = create(warehouse, **{f"write.parquet.{name}": value for name, value in options.items()})
    skua.execute("SET threads = 1")
    skua.execute(insert(5000))
    (entry,) = entries(table)
    groups = [parquet(entry).metadata.row_group(index) for index in range(parquet(entry).num_row_groups)]
    assert [group.num_rows for group in groups] == [2000, 2000, 1000]
    assert groups[0].column(0).compression == codec.upper()
    assert entry.split_offsets == [group.column(0).data_page_offset for group in groups]
    assert entry.file_size_in_bytes == local(entry.file_path).stat().st_size
    assert column(entry, "id") == list(range(5000))
    assert skua.totals("SELECT id FROM t WHERE words = md5('4500')")["row_groups_skipped_by_bloom_filter"] == 2


@pytest.mark.parametrize(
    ("name", "value", "sqlstate"),
    [
        ("write.format.default", "orc", "0A000"),
        ("write.parquet.compression-codec", "lzo", "0A000"),
        ("write.parquet.compression-level", "99", "22023"),
        ("write.parquet.page-version", "v3", "22023"),
        ("write.parquet.page-row-limit", "0", "22023"),
        (TARGET, "1GB", "22023"),
        (f"{METRICS}.column.id", "truncate(0)", "22023"),
    ],
)
def test_a_wrong_property_is_refused(warehouse, skua, name, value, sqlstate):
    create(warehouse, **{name: value})
    for statement in (insert(1), f"CREATE TABLE u (id INT) TBLPROPERTIES ('{name}' = '{value}')"):
        error = skua.error(statement)
        assert (error.sqlstate, name in str(error), value in error.message) == (sqlstate, True, True)


def test_a_type_that_cannot_be_written_is_refused(warehouse, skua):
    table = create(warehouse)
    with edited_metadata(table) as document:
        document["schemas"][0]["fields"][2]["type"] = "variant"
    error = skua.error("INSERT INTO t (id) VALUES (1)")
    assert (error.sqlstate, "variant" in error.message) == ("0A000", True)


@pytest.mark.parametrize("target", [30 * KB, 400 * KB])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_files_come_near_their_target_size(warehouse, connect, target, is_sorted):
    table = create(warehouse, **{TARGET: str(target)})
    if is_sorted:
        with table.update_sort_order() as order:
            order.asc("words", IdentityTransform())
    skua = connect(warehouse.path, threads=4)
    skua.execute(insert(target // 3))
    sizes = sorted(entry.file_size_in_bytes for entry in entries(table))
    assert len(sizes) > 4
    assert 0.8 * target < sizes[1] <= sizes[-1] < 1.2 * target
    check_rows(skua, target // 3)


def test_rows_follow_the_sort_order_in_files_that_do_not_overlap(warehouse, connect, mode):
    generator = random.Random(1)
    words = [generator.choice([None, generator.randbytes(8).hex()]) for _ in range(3000)]
    rows = pa.table([generator.sample(range(3000), 3000), [row % 3 for row in range(3000)], words], schema=SCHEMA)
    table = create(warehouse, {"part": "identity"}, **{TARGET: str(4 * KB)})
    with table.update_sort_order() as order:
        order.desc("words", TruncateTransform(1), NullOrder.NULLS_LAST).asc("id", IdentityTransform())
    load(connect(warehouse.path, **mode), table, rows)

    found = []
    for part in range(3):
        files = [entry for entry in entries(table) if entry.partition[0] == part]
        assert len(files) > 1
        assert {entry.sort_order_id for entry in files} == {table.sort_order().order_id}
        contents = [parquet(entry).read().to_pylist() for entry in files]
        keys = sorted([(-ord((row["words"] or "\0")[0]), row["id"]) for row in file] for file in contents)
        assert [*itertools.chain(*keys)] == sorted(itertools.chain(*keys))
        found += itertools.chain(*contents)
    assert sorted(found, key=lambda row: row["id"]) == rows.sort_by("id").to_pylist()


def test_an_order_that_cannot_be_followed_is_not_claimed(warehouse, skua):
    table = create(warehouse)
    with table.update_sort_order() as order:
        order.asc("id", IdentityTransform())
    with edited_metadata(table) as document:
        document["sort-orders"][-1]["fields"][0]["transform"] = "zorder"
    skua.execute(insert(3))
    assert skua.rows('SELECT sort_order_id, record_count FROM "t$files"') == [(None, 3)]


SPREADS = {"shuffled": "i * 7919 % 50", "clustered": "i / 400", "skewed": "CASE WHEN i % 2 = 0 THEN 0 ELSE i % 97 END"}


@pytest.mark.parametrize("part", SPREADS.values(), ids=SPREADS)
def test_a_partition_gets_at_most_two_files(warehouse, connect, mode, part):
    table = create(warehouse, {"part": "identity"})
    skua = connect(warehouse.path, **mode)
    skua.execute(insert(20000, part))
    files = entries(table)
    assert max(Counter(entry.partition[0] for entry in files).values()) <= 2
    assert all(set(column(entry, "part")) == {entry.partition[0]} for entry in files)
    check_rows(skua, 20000, part)


def test_clustered_rows_stream_and_shuffled_ones_spill(warehouse, connect):
    table = create(warehouse, {"part": "identity"})
    skua = connect(warehouse.path, memory_limit="16MB", threads=1, temp_directory="/nonexistent/folder")
    skua.execute(insert(400_000, "i / 10000"))
    assert len(entries(table)) == 40
    assert "temporary file" in skua.error(insert(400_000, "i % 40")).message
    skua.execute("SET temp_directory = ''")
    skua.execute(insert(400_000, "i % 40"))
    assert len(entries(table)) == 80


@pytest.mark.slow
def test_ten_thousand_partitions_within_512_megabytes(warehouse, connect):
    create(warehouse, {"part": "identity"})
    skua = connect(warehouse.path, memory_limit="512MB")
    skua.execute("SELECT 1")
    resource.prlimit(skua.pid, resource.RLIMIT_NOFILE, (256, 256))
    skua.execute(insert(10_000_000, "i * 7919 % 10000"))
    assert skua.rows('SELECT count(*), max(file_count), sum(record_count) FROM "t$partitions"') == [(10000, 1, 10**7)]


def test_partition_values_cannot_leave_the_folder(warehouse, skua):
    folders = {
        "../../x": "..%2F..%2Fx",
        "..": "..",
        "/a\\b": "%2Fa%5Cb",
        "a b+c%2F*?#=": "a+b%2Bc%252F%2A%3F%23%3D",
        "é\n\0": "%C3%A9%0A%00",
        "": "",
        "null": "null",
        None: "null",
        "x" * 1000: "x" * 128,
        "€" * 1000: "%E2%82%AC" * 14,
    }
    table = create(warehouse)
    with table.update_spec() as spec:
        spec.add_field("words", "identity", "../w")
    load(skua, table, pa.table([range(10), range(10), list(folders)], schema=SCHEMA))
    data = local(table.location()) / "data"
    found = {entry.partition[0]: os.path.relpath(local(entry.file_path).parent, data) for entry in entries(table)}
    assert found == {value: f"..%2Fw={folder}" for value, folder in folders.items()}
    assert table.scan(EqualTo("words", "../../x")).to_arrow()["id"].to_pylist() == [0]
    assert skua.rows("SELECT words FROM t ORDER BY id") == [(value,) for value in folders]


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({}, r"default/t/data/([01]{4}/){3}[01]{8}/part=0/[^/]+"),
        ({"write.object-storage.partitioned-paths": "false"}, r"default/t/data/([01]{4}/){3}[01]{8}-[^/]+"),
        ({"write.data.path": "{}/shared/"}, r"shared/([01]{4}/){3}[01]{8}/default/t/part=0/[^/]+"),
    ],
)
def test_hashed_folders(warehouse, skua, options, pattern):
    options = {name: value.format(f"file://{warehouse.path}") for name, value in options.items()}
    table = create(warehouse, {"part": "identity"}, **options, **{"write.object-storage.enabled": "true"})
    skua.execute(insert(3))
    assert re.fullmatch(pattern, os.path.relpath(local(entries(table)[0].file_path), warehouse.path))
    check_rows(skua, 3)


def test_a_failed_write_leaves_no_file(warehouse, skua):
    table = create(warehouse, {"part": "identity"}, **{TARGET: str(20 * KB)})
    assert skua.error(insert(50_000, "i / 5000 + 0 / (i - 49999)")).sqlstate == "22012"
    assert list(local(table.location()).glob("data/*"))
    assert not [path for path in local(table.location()).glob("data/**/*") if path.is_file()]


def test_uploads_overlap_and_survive_faults(s3_warehouse, proxy, connect_s3):
    table = create(s3_warehouse, {"part": "identity"})
    proxy.inject(Gather(8), "PUT", r"part.*[0-7]/.*\.parquet$")
    proxy.inject(Respond(503), "PUT", r"part.*9/.*\.parquet$", nth=1)
    skua = connect_s3(s3_warehouse.path, threads=1)
    skua.execute(insert(1000, "i % 10"))
    assert table.refresh().scan(EqualTo("part", 9)).to_arrow().num_rows == 100
    check_rows(skua, 1000, "i % 10")


def test_a_refused_upload_fails_the_statement(s3_warehouse, bucket, proxy, connect_s3):
    create(s3_warehouse, {"part": "identity"})
    before = bucket.keys()
    proxy.inject(Respond(403, b"<Error><Code>AccessDenied</Code></Error>"), "PUT", r"\.parquet$", nth=100)
    skua = connect_s3(s3_warehouse.path, max_parallel_file_uploads=1)
    assert skua.error(insert(10_000, "i % 200")).sqlstate == "42501"
    assert bucket.keys() == before


@pytest.mark.parametrize(
    ("count", "most", "is_cached"), [(10, "1GB", True), (600_000, "1GB", True), (50_000, "500kB", False)]
)
def test_what_was_uploaded_is_in_the_file_cache(s3_warehouse, proxy, connect_s3, tmp_path, count, most, is_cached):
    create(s3_warehouse)
    connect_s3(s3_warehouse.path, cache_dir=tmp_path / "cache", cache_on_write_max_size=most).execute(insert(count))
    assert bool(proxy.requests("POST")) == (count == 600_000)
    check_rows(connect_s3(s3_warehouse.path, cache_dir=tmp_path / "cache"), count)
    assert bool(proxy.requests("GET", r"\.parquet$")) != is_cached
    assert not proxy.requests("GET", r"\.avro$")


@pytest.mark.parametrize("count", [10, 400_000])
def test_a_copied_file_is_cached_under_its_etag(bucket, proxy, connect_s3, tmp_path, count):
    skua = connect_s3(cache_dir=tmp_path / "cache")
    skua.execute(f"COPY (SELECT md5(i::VARCHAR) FROM generate_series(1, {count}) AS g(i)) TO '{bucket.url('a.csv')}'")
    query = f"SELECT count(*) FROM '{bucket.url('*.csv')}'"
    assert skua.value(query) == count
    assert not proxy.requests("GET", r"a\.csv$")
    bucket.put("a.csv", b"n\n1\n")
    assert skua.value(query) == 1
