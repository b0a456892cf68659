"""Encodings, codecs and types at their edges, in pages made by hand where no writer at hand makes them."""

import gzip
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import assert_same_rows
from tests.support import parquet_footer as meta

PLAIN, DELTA, DELTA_LENGTHS, DELTA_PREFIXES, CODES, STREAM_SPLIT, ALP = 0, 5, 6, 7, 8, 9, 10
SNAPPY, GZIP, LZO, BROTLI, HADOOP_LZ4, ZSTD, LZ4_RAW = range(1, 8)
SELECT = "SELECT v FROM read_parquet('t.parquet')"


def write_pages(tmp_path, arrow_type, count, pages, codec=0):
    """A required column of `count` rows."""
    filler = pa.array([{pa.string(): "", pa.bool_(): False}.get(arrow_type, 0)] * count, arrow_type)
    pq.write_table(pa.table([filler], pa.schema([pa.field("v", arrow_type, False)])), tmp_path / "t.parquet")
    meta.replace_pages(tmp_path / "t.parquet", pages, codec)


def values(session, sql=SELECT):
    return [row[0] for row in session.rows(sql)]


def deltas(count, first, blocks=b""):
    """Blocks of 128 values in four miniblocks. `first` is from 0 to 63."""
    return bytes([0x80, 1, 4, count, first * 2]) + blocks


def test_a_dictionary_of_booleans(tmp_path, connect, mode):
    pages = meta.page(2, PLAIN, b"\x01", is_dictionary=True) + meta.page(4, CODES, bytes([1, 3, 0b0110]))
    write_pages(tmp_path, pa.bool_(), 6, pages + meta.page(2, PLAIN, b"\x02"))
    assert values(connect(**mode)) == [True, False, False, True, False, True]
    write_pages(tmp_path, pa.bool_(), 4, pages)
    assert values(connect(**mode)) == [True, False, False, True]
    assert values(connect(**mode), SELECT + " WHERE v") == [True, True]


def test_unused_miniblocks_may_have_any_width_and_the_last_no_padding(tmp_path, skua):
    write_pages(tmp_path, pa.int32(), 4, meta.page(4, DELTA, deltas(4, 7, bytes([1, 2, 255, 99, 65, 0b11_110100]))))
    assert values(skua) == [7, 6, 6, 8]


def test_deltas_of_every_width(tmp_path, skua):
    numbers = [
        (row * 0x9E3779B97F4A7C15 >> 7) % 2**width - 2 ** (width - 1) for width in range(1, 65) for row in range(256)
    ]
    pq.write_table(
        pa.table({"v": numbers}), tmp_path / "t.parquet", use_dictionary=False, column_encoding="DELTA_BINARY_PACKED"
    )
    assert values(skua) == numbers


DAMAGED_PAGES = {
    "more values than the page": (pa.int32(), DELTA, deltas(3, 0, bytes(5)), "deltas are malformed"),
    "fewer values than the page": (pa.int32(), DELTA, deltas(1, 0), "fewer values"),
    "no miniblocks": (pa.int32(), DELTA, bytes([0x80, 1, 0, 2, 0]), "deltas are malformed"),
    "too wide": (pa.int64(), DELTA, deltas(2, 0, bytes([0, 65, 0, 0, 0]) + bytes(300)), "deltas are malformed"),
    "cut short": (pa.int64(), DELTA, deltas(2, 0, bytes([0, 64, 0, 0, 0, 1])), "deltas are malformed"),
    "long strings": (pa.string(), DELTA_LENGTHS, deltas(2, 3, bytes(5)) + b"abcde", "longer than the page"),
    "negative length": (pa.string(), DELTA_LENGTHS, deltas(2, 0, b"\1" + bytes(4)), "longer than the page"),
    "prefix of nothing": (pa.string(), DELTA_PREFIXES, deltas(2, 1, bytes(5)) * 2 + b"ab", "a prefix is longer"),
    "few prefixes": (pa.string(), DELTA_PREFIXES, deltas(1, 0) + deltas(2, 0, bytes(5)), "differ in number"),
    "not text": (pa.string(), DELTA_LENGTHS, deltas(2, 1, bytes(5)) + "é".encode(), "not valid UTF-8"),
    "ragged streams": (pa.float32(), STREAM_SPLIT, bytes(9), "byte streams"),
    "deltas of floats": (pa.float32(), DELTA, deltas(2, 0, bytes(5)), "DELTA_BINARY_PACKED of this type's values"),
    "ALP": (pa.float32(), ALP, bytes(8), "encoding ALP"),
}


@pytest.mark.parametrize("case", DAMAGED_PAGES)
def test_a_page_that_cannot_be_decoded_is_named(tmp_path, skua, case):
    arrow_type, encoding, body, words = DAMAGED_PAGES[case]
    write_pages(tmp_path, arrow_type, 2, meta.page(2, encoding, body))
    message = skua.error(SELECT).message
    assert '"t.parquet", row group 0, column "v"' in message
    assert words in message


NUMBERS = [row % 7 for row in range(100)]
CONTENT = struct.pack("<100i", *NUMBERS)


def compressed(content, codec):
    return pa.compress(content, codec, asbytes=True)


def hadoop_frame(*pieces):
    blocks = [compressed(piece, "lz4_raw") for piece in pieces]
    return struct.pack(">I", sum(map(len, pieces))) + b"".join(struct.pack(">I", len(b)) + b for b in blocks)


COMPRESSED_PAGES = {
    "gzip members": (GZIP, gzip.compress(CONTENT[:150]) + gzip.compress(CONTENT[150:])),
    "brotli": (BROTLI, compressed(CONTENT, "brotli")),
    "bare LZ4": (LZ4_RAW, compressed(CONTENT, "lz4_raw")),
    "Hadoop frames": (HADOOP_LZ4, hadoop_frame(CONTENT[:150]) + hadoop_frame(CONTENT[150:])),
    "blocks in one Hadoop frame": (HADOOP_LZ4, hadoop_frame(CONTENT[:150], CONTENT[150:])),
    "bare LZ4 for Hadoop's": (HADOOP_LZ4, compressed(CONTENT, "lz4_raw")),
    "an LZ4 frame for Hadoop's": (HADOOP_LZ4, compressed(CONTENT, "lz4")),
}


@pytest.mark.parametrize("case", COMPRESSED_PAGES)
def test_a_compressed_page_must_give_its_stated_size(tmp_path, skua, case):
    codec, body = COMPRESSED_PAGES[case]
    write_pages(tmp_path, pa.int32(), 100, meta.page(100, PLAIN, body, size=400), codec)
    assert values(skua) == NUMBERS
    for stored, size in [(body, 396), (body, 404), (body[:-3], 400)]:
        write_pages(tmp_path, pa.int32(), 100, meta.page(100, PLAIN, stored, size=size), codec)
        assert "data is damaged" in skua.error(SELECT).message


def test_lzo_is_refused_by_name(tmp_path, skua):
    write_pages(tmp_path, pa.int32(), 100, meta.page(100, PLAIN, CONTENT), LZO)
    assert 'column "v": compression codec LZO is not supported' in skua.error(SELECT).message


@pytest.mark.parametrize(
    ("arrow_type", "encoding"),
    [
        (pa.float32(), "PLAIN"),
        (pa.float32(), "BYTE_STREAM_SPLIT"),
        (pa.int64(), "DELTA_BINARY_PACKED"),
        (pa.string(), "DELTA_LENGTH_BYTE_ARRAY"),
        (pa.string(), "DELTA_BYTE_ARRAY"),
    ],
)
@pytest.mark.parametrize("count", [1, 300])
def test_a_v2_page_of_nulls_has_no_values_to_decode(tmp_path, skua, arrow_type, encoding, count):
    options = {"use_dictionary": False, "column_encoding": encoding, "data_page_version": "2.0"}
    pq.write_table(pa.table({"v": pa.nulls(count, arrow_type)}), tmp_path / "t.parquet", **options)
    assert values(skua) == [None] * count


@pytest.mark.parametrize("codec", [SNAPPY, GZIP, BROTLI, HADOOP_LZ4, ZSTD, LZ4_RAW])
def test_an_empty_value_section_is_not_decompressed(tmp_path, skua, codec):
    pq.write_table(pa.table({"v": pa.nulls(1, pa.float32())}), tmp_path / "t.parquet")
    meta.replace_pages(tmp_path / "t.parquet", meta.page_of_one_null(PLAIN), codec)
    assert values(skua) == [None]


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_strings_in_arrays_outlive_their_pages(tmp_path, skua, encoding):
    lists = [[f"a long shared prefix {row} {item}" for item in range(row % 4)] for row in range(3000)]
    options = {"use_dictionary": False, "column_encoding": encoding, "data_page_size": 1, "write_batch_size": 100}
    pq.write_table(pa.table({"a": lists, "b": lists[::-1]}), tmp_path / "t.parquet", **options)
    expected = [(a[-1] if a else None, b[0] if b else None) for a, b in zip(lists, lists[::-1], strict=True)]
    assert skua.rows("SELECT a[cardinality(a)], b[1] FROM read_parquet('t.parquet')") == expected


def test_every_half_float_is_read_exactly(tmp_path, skua):
    stored = struct.pack("<65536H", *range(65536))
    halves = pa.Array.from_buffers(pa.float16(), 65536, [None, pa.py_buffer(stored)])
    singles = pa.array(struct.unpack("<65536e", stored), pa.float32())
    pq.write_table(pa.table({"v": halves, "w": singles}), tmp_path / "t.parquet", row_group_size=8192)
    assert skua.execute(SELECT + " LIMIT 1").types == ["REAL"]
    assert skua.value("SELECT count(*) FROM read_parquet('t.parquet') WHERE v = w") == 65536
    assert values(skua, SELECT + " WHERE v = -2") == [-2]
    assert skua.totals(SELECT + " WHERE v = -2")["row_groups_scanned"] == 1


def test_intervals_are_read_and_their_bounds_are_not(tmp_path, skua, duck):
    duck.sql(f"""COPY (FROM (VALUES (INTERVAL '14 months 3 days 4.005 seconds'), (NULL), (INTERVAL '900 days')) AS t(v))
                 TO '{tmp_path}/t.parquet'""")
    expected = "VALUES (INTERVAL '14 months 3 days 4.005 seconds'), (NULL), (INTERVAL '900 days')"
    assert_same_rows(skua.rows(SELECT), skua.rows(expected), ordered=True)
    with meta.edited_footer(tmp_path / "t.parquet") as footer:
        footer[meta.COLUMN_ORDERS] = [{1: {}}]
        meta.first_chunk(footer)[meta.STATISTICS] = {meta.MIN: bytes(12), meta.MAX: bytes(12)}
    assert len(skua.rows(SELECT + " WHERE v > INTERVAL '2 years'")) == 1


def test_an_annotation_from_the_future_has_no_known_order(tmp_path, skua):
    pq.write_table(pa.table({"v": [b"x"]}), tmp_path / "t.parquet")
    with meta.edited_footer(tmp_path / "t.parquet") as footer:
        footer[meta.SCHEMA][1][meta.LOGICAL_TYPE] = {99: {}}
        meta.first_chunk(footer)[meta.STATISTICS] = {meta.MIN: b"a", meta.MAX: b"b"}
    assert len(skua.rows(SELECT + " WHERE v = 'x'")) == 1


def test_a_column_that_cannot_be_read_is_refused_only_when_read(tmp_path, skua):
    pq.write_table(pa.table({"v": pa.nulls(1, pa.decimal256(50)), "w": [7]}), tmp_path / "t.parquet")
    assert skua.rows("SELECT w FROM read_parquet('t.parquet')") == [(7,)]
    assert "DECIMAL of more than 38 digits" in skua.error(SELECT).message
