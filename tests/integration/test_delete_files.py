"""The position delete files and deletion vectors that Skua writes, as other libraries read them."""

import json
import struct
import zlib

import pytest
from pyroaring import BitMap64

from tests.support.iceberg_files import local
from tests.support.written_files import column, entries, parquet

FILE_PATH_ID, POSITION_ID = 2147483546, 2147483545
ROWS = 330_000


def create(warehouse, skua, version, rows=ROWS, parts=1):
    skua.execute("SET threads = 1")  # so that a row's position follows from its id
    skua.execute(
        f"""CREATE TABLE t PARTITIONED BY (part)
        TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read')
        AS SELECT i / {parts} AS id, i % {parts} AS part FROM generate_series(0, {rows * parts - 1}) AS g(i)"""
    )
    return warehouse.catalog.load_table("default.t")


def blobs_of(path):
    """The footer's description of each blob, with its positions."""
    data = local(path).read_bytes()
    size, flags = struct.unpack("<ii", data[-12:-4])
    assert (data[:4], data[-16 - size : -12 - size], flags, data[-4:]) == (b"PFA1", b"PFA1", 0, b"PFA1")
    for blob in json.loads(data[-12 - size : -12])["blobs"]:
        framed = data[blob["offset"] : blob["offset"] + blob["length"]]
        body = framed[4:-4]
        assert framed == struct.pack(">I", len(body)) + body + struct.pack(">I", zlib.crc32(body))
        assert body[:4] == bytes.fromhex("d1d33964")
        yield blob, body[4:]


@pytest.mark.parametrize(
    "condition",
    [
        "id = 0",
        "id % 1000 = 7",
        "id % 3 = 0",
        "id >= 65530 and id < 70000",
        "id > 0",
        "id < 70000 and id % 2 = 0 or id = 140000 or id > 200000 and id % 1000 < 500",
    ],
)
def test_a_vector_is_what_pyroaring_writes(warehouse, skua, duck, condition):
    create(warehouse, skua, 3)
    skua.execute(f"DELETE FROM t WHERE {condition}")
    expected = BitMap64(row for (row,) in duck.sql(f"FROM range({ROWS}) AS r(id) WHERE {condition}").fetchall())
    ((blob, bitmap),) = blobs_of(skua.value('SELECT file_path FROM "t$files" WHERE content = 1'))
    assert BitMap64.deserialize(bitmap) == expected
    expected.run_optimize()
    assert bitmap == expected.serialize()
    data_path = skua.value('SELECT file_path FROM "t$files" WHERE content = 0')
    assert blob["properties"] == {"referenced-data-file": data_path, "cardinality": str(len(expected))}
    assert (blob["type"], blob["snapshot-id"], blob["sequence-number"]) == ("deletion-vector-v1", -1, -1)
    assert skua.value("SELECT sum(id) FROM t") == sum(range(ROWS)) - sum(expected)


def test_vectors_share_a_file(warehouse, skua):
    table = create(warehouse, skua, 3, rows=10, parts=5)
    skua.execute("DELETE FROM t WHERE id = part")
    ((path, size),) = skua.rows('SELECT DISTINCT file_path, file_size_in_bytes FROM "t$files" WHERE content = 1')
    assert size == local(path).stat().st_size
    assert sorted(list(BitMap64.deserialize(bitmap)) for _, bitmap in blobs_of(path)) == [[0], [1], [2], [3], [4]]
    assert table.refresh().scan().to_arrow().num_rows == 45


def test_a_position_file_is_sorted_and_names_its_data_file(warehouse, skua):
    table = create(warehouse, skua, 2, rows=10_000, parts=2)
    skua.execute("DELETE FROM t WHERE id % 3 = part")
    files = entries(table)
    for part in range(2):
        data, deletes = sorted(
            (entry for entry in files if entry.partition[0] == part), key=lambda entry: entry.content
        )
        assert column(deletes, "pos") == list(range(part, 10_000, 3))
        assert set(column(deletes, "file_path")) == {data.file_path}
        assert deletes.lower_bounds[FILE_PATH_ID] == deletes.upper_bounds[FILE_PATH_ID] == data.file_path.encode()
        ids = [int(field.metadata[b"PARQUET:field_id"]) for field in parquet(deletes).schema_arrow]
        assert ids == [FILE_PATH_ID, POSITION_ID]
    assert table.scan().to_arrow().num_rows == 20_000 - 6667


@pytest.mark.parametrize("version", [2, 3])
def test_spark_applies_the_deletes_and_adds_its_own(warehouse, skua, spark, version):
    create(warehouse, skua, version, rows=140_000, parts=2)
    skua.execute("DELETE FROM t WHERE id < 60000 AND id % 2 = part OR id > 70000 AND id < 131080")
    query = "SELECT count(*), sum(id) FROM t WHERE part = 1"
    assert spark.rows(query) == skua.rows(query)
    spark.run("DELETE FROM t WHERE id = 2")
    assert spark.rows(query) == skua.rows(query)
    assert skua.value("SELECT count(*) FROM t") == 280_000 - 60_000 - 2 * 61_079 - 1
