"""Iceberg data and delete files in Avro, written by fastavro."""

from datetime import date
from decimal import Decimal

import fastavro
import pytest
from pyiceberg.schema import Schema
from pyiceberg.types import (
    DateType,
    DecimalType,
    DoubleType,
    FloatType,
    IntegerType,
    ListType,
    LongType,
    MapType,
    NestedField,
    StringType,
    StructType,
    TimestampType,
)
from pyiceberg.utils.schema_conversion import AvroSchemaConversion

from harness.delete_tables import PATH_FIELD, POSITION_FIELD, DeleteTable, Entry

ID = NestedField(1, "id", LongType(), required=True)
NAME = NestedField(2, "name", StringType())


def write(table, name, fields, rows, content=0, codec="deflate", **stated):
    path = table.folder / f"{name}.avro"
    schema = AvroSchemaConversion().iceberg_to_avro(Schema(*fields), "row")
    with path.open("wb") as file:
        fastavro.writer(file, schema, rows, codec=codec, sync_interval=2000)
    known = {"content": content, "file_path": str(path), "file_format": "AVRO", "partition": {}}
    return Entry(known | {"record_count": len(rows), "file_size_in_bytes": path.stat().st_size} | stated)


def test_values_of_every_shape_after_the_schema_has_changed(connect, tmp_path, mode):
    def fields(number, real, inner):
        return [
            NestedField(1, "n", number),
            NestedField(2, "real", real),
            NestedField(3, "price", DecimalType(9, 2)),
            NestedField(4, "day", DateType()),
            NestedField(5, "s", StructType(*inner)),
            NestedField(6, "l", ListType(20, StringType(), element_required=False)),
            NestedField(7, "m", MapType(21, StringType(), 22, LongType(), value_required=False)),
        ]

    old = fields(IntegerType(), FloatType(), [NestedField(10, "gone", LongType()), NestedField(11, "a", StringType())])
    added = NestedField(12, "added", LongType(), initial_default=7)
    table = DeleteTable(tmp_path / "t", *fields(LongType(), DoubleType(), [added, NestedField(11, "b", StringType())]))
    text = "a text that is too long to inline"
    full = {"n": 1, "real": 0.5, "price": Decimal("-1.50"), "day": date(1969, 12, 31), "s": {"gone": 3, "a": text}}
    table.commit(write(table, "data", old, [full | {"l": [text, ""], "m": [{"key": "k", "value": 5}]}, {"n": 2}]))
    skua = connect(**mode)
    assert skua.rows(f"SELECT * FROM {table.scan()} ORDER BY n") == [
        (1, 0.5, Decimal("-1.50"), "1969-12-31", {"added": 7, "b": text}, [text, ""], {"k": 5}),
        (2, None, None, None, None, None, None),
    ]
    assert skua.rows(f"SELECT s.b, s.added, cardinality(l) FROM {table.scan()} ORDER BY n") == [
        (text, 7, 2),
        (None, None, None),
    ]


def test_filters_and_deletes_over_many_blocks_and_both_formats(connect, tmp_path, mode):
    table = DeleteTable(tmp_path / "t", ID, NAME)
    data = write(table, "data", [ID, NAME], [{"id": n, "name": f"name number {n % 10}"} for n in range(60000)])
    table.commit(data, table.data({"id": [-1], "name": ["name number 3"]}))
    gone = [{"file_path": data.path, "pos": n} for n in range(5000, 40000)]
    table.commit(
        write(table, "positions", [PATH_FIELD, POSITION_FIELD], gone, content=1, codec="null"),
        write(table, "keys", [ID], [{"id": 59993}], content=2, equality_ids=[1]),
    )
    kept = [-1, *(n for n in range(3, 59993, 10) if not 5000 <= n < 40000)]
    answer = connect(**mode).rows(f"SELECT count(*), sum(id) FROM {table.scan()} WHERE name = 'name number 3'")
    assert answer == [(len(kept), sum(kept))]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-20], "is cut short"),
        (lambda content: content[: content.index(content[-16:]) + 16], "has 0 rows"),
        (
            lambda content: content.replace(b"alpha", b"alph\xff"),
            'row 0, column "name": a value is not of type VARCHAR',
        ),
    ],
)
def test_damage_names_the_file(skua, tmp_path, damage, message):
    table = DeleteTable(tmp_path / "t", ID, NAME)
    table.commit(write(table, "data", [ID, NAME], [{"id": 1, "name": "alpha"}], codec="null"))
    path = tmp_path / "t/data.avro"
    path.write_bytes(damage(path.read_bytes()))
    error = str(skua.error(f"SELECT * FROM {table.scan()}"))
    assert f'Avro file "{path}"' in error
    assert message in error


def test_a_delete_file_that_is_cut_between_blocks_is_an_error(skua, tmp_path):
    table = DeleteTable(tmp_path / "t", ID)
    table.commit(table.data({"id": range(3000)}))
    table.commit(write(table, "keys", [ID], [{"id": n} for n in range(3000)], content=2, equality_ids=[1]))
    assert skua.value(f"SELECT count(*) FROM {table.scan()}") == 0
    path = tmp_path / "t/keys.avro"
    content = path.read_bytes()
    path.write_bytes(content[: content.rindex(content[-16:], 0, -16) + 16])
    assert "keys.avro" in skua.error(f"SELECT count(*) FROM {table.scan()}").message


@pytest.mark.parametrize(
    ("kind", "stored", "value", "expected"),
    [
        (TimestampType(), {"type": "long", "logicalType": "timestamp-millis"}, 1500, "1970-01-01 00:00:01.5"),
        (TimestampType(), {"type": "long", "logicalType": "timestamp-nanos"}, -1, "1969-12-31 23:59:59.999999"),
        (DateType(), {"type": "long", "logicalType": "timestamp-millis"}, 1500, None),
        (DecimalType(9, 2), {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 3}, b"\x05\xdc", None),
    ],
)
def test_another_unit_is_converted_or_refused(skua, tmp_path, kind, stored, value, expected):
    field = NestedField(1, "v", kind)
    table = DeleteTable(tmp_path / "t", field)
    table.commit(write(table, "data", [field], [{}]))
    with (tmp_path / "t/data.avro").open("wb") as file:
        schema = {"type": "record", "name": "row", "fields": [{"name": "v", "field-id": 1, "type": stored}]}
        fastavro.writer(file, schema, [{"v": value}])
    if expected:
        assert skua.value(f"SELECT v FROM {table.scan()}") == expected
    else:
        assert "a value is not of type" in skua.error(f"SELECT v FROM {table.scan()}").message
