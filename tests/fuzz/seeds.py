"""Writes small, valid inputs for a fuzz target to start from: `python -m tests.fuzz.seeds TARGET FOLDER`."""

import gzip
import io
import itertools
import json
import random
import re
import sys
import tempfile
import zlib
import zoneinfo
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.types import DecimalType, DoubleType, ListType, LongType, MapType, NestedField, StringType, StructType
from pyiceberg.utils.schema_conversion import AvroSchemaConversion
from pyroaring import BitMap64

from harness import ROOT
from harness.delete_tables import DeleteTable, Entry
from tests.support.warehouse import Warehouse

COLUMNS = [
    ([1, None, 7, 1], ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]),
    (["1", None, "a text that is not inlined", ""], ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"]),
    ([1.0, float("nan"), None], ["BYTE_STREAM_SPLIT"]),
    ([True, None, False], ["RLE"]),
    ([Decimal("1.00"), Decimal("-2.5")], ["DELTA_BYTE_ARRAY"]),
    ([date(2020, 1, 2), None], []),
    ([datetime(2020, 1, 2, 3), None], []),
    ([[[1, None], []], None, [None]], ["DELTA_BINARY_PACKED"]),
    ([{"a": "x", "b": [{"c": 1.5}]}, None], []),
]


def parquet():
    codecs = itertools.cycle(["none", "none", "snappy", "none", "zstd", "none", "lz4", "gzip", "brotli"])
    for values, encodings in COLUMNS:
        for encoding, version in itertools.product([None, "PLAIN", *encodings], ["1.0", "2.0"]):
            file = io.BytesIO()
            pq.write_table(
                pa.table({"c": values * 6}),
                file,
                compression=next(codecs),
                use_dictionary=encoding is None,
                column_encoding=encoding,
                data_page_version=version,
                data_page_size=1,
                write_batch_size=8,
                write_page_index=True,
                store_schema=False,
            )
            yield file.getvalue()


def codecs():
    """The first byte says which, and the next two the size."""
    rng = random.Random(1)
    words = [rng.randbytes(rng.choice([2, 5, 20, 90])) for _ in range(40)]
    for count in [30, 900]:
        numbers = b"".join(int(rng.gauss(9**6, 9**4)).to_bytes(8, "little") for _ in range(count))
        skewed = bytes(min(int(rng.expovariate(0.6)), 255) for _ in range(count * 40))
        for data in [numbers, skewed, b"".join(rng.choices(words, k=count)), bytes(count * 9)]:
            for codec in [pa.Codec("snappy"), pa.Codec("zstd", 1), pa.Codec("zstd", 19)]:
                head = bytes([codec.name == "zstd"]) + len(data).to_bytes(2, "little")
                yield head + codec.compress(data, asbytes=True)


def avro():
    with tempfile.TemporaryDirectory() as folder:
        warehouse = Warehouse(Path(folder))
        for codec in ["null", "gzip", "zstd"]:
            rows = pa.table({"n": [1, 2], "s": ["a", None]})
            warehouse.create(codec, rows, properties={"write.avro.compression-codec": codec})
        yield from (path.read_bytes() for path in Path(folder).rglob("*.avro"))


def puffin():
    for positions in [[1, 5, 70000, 2**32 + 1], range(0, 20000, 3), range(10, 100000)]:
        bitmap = BitMap64(positions)
        bitmap.run_optimize()
        yield bitmap.serialize()
        body = bytes.fromhex("d1d33964") + bitmap.serialize()
        yield len(body).to_bytes(4, "big") + body + zlib.crc32(body).to_bytes(4, "big")


def _avro_data(table, rows):
    path = table.folder / "data.avro"
    with path.open("wb") as file:
        fastavro.writer(file, AvroSchemaConversion().iceberg_to_avro(table.schemas[-1], "row"), rows)
    return Entry(table.data({"n": range(len(rows))}).file | {"file_path": str(path), "file_format": "AVRO"})


def iceberg():
    fields = [
        NestedField(1, "n", LongType()),
        NestedField(2, "price", DecimalType(9, 2)),
        NestedField(3, "s", StructType(NestedField(5, "l", ListType(6, StringType())))),
        NestedField(4, "m", MapType(7, StringType(), 8, DoubleType())),
    ]
    row = {"n": 1, "price": Decimal("1.50"), "s": {"l": ["a", "b"]}, "m": [{"key": "k", "value": 0.5}]}
    for write_deletes in [
        lambda table, data: [],
        lambda table, data: [table.positions([(data.path, 0)])],
        lambda table, data: table.vectors((data, [1])),
        lambda table, data: [table.keys({"n": [2]})],
    ]:
        with tempfile.TemporaryDirectory() as folder:
            table = DeleteTable(Path(folder), *fields, version=3)
            data = _avro_data(table, [row, {"n": 2}, row])
            data.file |= {"lower_bounds": {1: bytes(8)}, "upper_bounds": {1: bytes([2, *bytes(7)])}}
            table.commit(data)
            table.commit(*write_deletes(table, data))
            metadata = table.write_metadata()
            names = {path: "/table.metadata.json" if path == metadata else path for path in Path(folder).iterdir()}
            yield b"".join(f"\n@file {name}\n".encode() + path.read_bytes() for path, name in names.items())


def _saved(*texts):
    for text in texts:
        yield from (text.encode(), text.encode("utf-16"), text.encode("cp1252"), gzip.compress(text.encode()))


def csv():
    yield from _saved(
        'id,name,on,ok\n1,"a ""b""\nc",2020-01-02,true\n2,,2020-01-03 04:05:06,no\n3,é,,\n4,x,y,z\n',
        "Title\r\n\r\nn;price;day\r\n007;1.234,5;13.01.2020\r\n8;2,5;14.01.2020\r\n",
    )


def json_texts():
    records = [{"c": 1, "s": {"l": [1.5, None], "t": "2020-01-02T03:04:05Z"}, "e": 'é\n"'}, {"c": None}] * 3
    yield from _saved("\n".join(map(json.dumps, records)), json.dumps(records, indent=1, ensure_ascii=False))


def tzif():
    for name in ["UTC", "America/New_York", "Australia/Lord_Howe", "Europe/Dublin", "America/Nuuk", "Pacific/Apia"]:
        yield (Path(zoneinfo.TZPATH[0]) / name).read_bytes()


def patterns():
    yield b"FXYYYY-MM-DD HH12:MI:SS.US AM TZH:TZM\n2024-02-29 01:02:03.5 PM +05:30"
    yield b'FMDay, DDth Month Y,YYY BC "week" IW J RM CC OF TZ\nMonday, 1st March 2,024 AD week 9'
    yield b"%a %-d %B %Y %H:%M:%S.%f %z %Z %U %j %G-%V-%u %c\nMon 1 March 2024 01:02:03.5 +01"
    yield b"EEE, d MMMM yyyy 'at' h:mm:ss.SSS a ZZ ZZZ\nMon, 1 March 2024 at 1:02:03.5 PM +01:00 CET"
    yield b"FMS9G990D00MI L PL th V RN EEEE PR\n-1,234.50"
    yield b'{"a": [1, {"b c": "\\u00e9"}]}\n$.a[last]."b c"'
    yield b'{"a": [1, 2]}\n{a, "1"}'


def sql():
    for path in (ROOT / "tests/sql").rglob("*.test"):
        for statement in re.findall(r"^(?:query|statement) .*\n((?:(?!----).+\n)+)", path.read_text(), re.M):
            yield statement.encode()


if __name__ == "__main__":
    target, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    makers = {
        "parquet": parquet,
        "codecs": codecs,
        "avro": avro,
        "puffin": puffin,
        "iceberg": iceberg,
        "csv": csv,
        "json": json_texts,
        "sql": sql,
        "tzif": tzif,
        "patterns": patterns,
    }
    for number, seed in enumerate(makers[target]()):
        (folder / f"seed-{number}").write_bytes(seed)
