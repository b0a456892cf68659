"""Structs, lists and maps in Iceberg tables: read by field id, filled where files lack fields, and pruned."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.types import LongType

from tests.support import iceberg_files as files


def add_field(table, field, inside=None):
    """Adds to the current schema what PyIceberg cannot: version 3 types and nested defaults."""
    with files.edited_metadata(table) as metadata:
        metadata["format-version"] = 3
        fields = metadata["schemas"][-1]["fields"]
        (fields if inside is None else inside(fields)["fields"]).append({"required": False} | field)


def test_fields_keep_their_data_through_renames_and_promotions(warehouse, rows):
    item = pa.struct({"n": pa.int32(), "gone": pa.string()})
    schema = pa.schema({"s": item, "l": pa.list_(item), "m": pa.map_(pa.string(), item)})
    value = {"n": 1, "gone": "x"}
    table = warehouse.create("t", pa.table([[value, None], [[value], []], [[("k", value)], None]], schema=schema))
    for parent in (("s",), ("l", "element"), ("m", "value")):
        table.update_schema().update_column((*parent, "n"), LongType()).commit()
        table.update_schema().rename_column((*parent, "n"), "wide").delete_column((*parent, "gone")).commit()
        table.update_schema().add_column((*parent, "n"), LongType()).commit()
    assert rows("SELECT s.wide, s.n, l[1].wide, l[1].n, m['k'].wide, cardinality(l) FROM t") == [
        (1, None, 1, None, 1, 1),
        (None, None, None, None, None, 0),
    ]


def test_bounds_of_struct_fields_skip_files(warehouse, skua, rows):
    batches = [pa.table({"id": [n, -n], "a": [{"b": {"n": n}, "s": f"s{n}"}, None]}) for n in (1, 2, 3)]
    table = warehouse.create("t", batches[0].schema.empty_table())
    number, text = (table.schema().find_field(name).field_id for name in ("a.b.n", "a.s"))
    for n, batch in enumerate(batches, 1):  # PyIceberg records no bounds inside structs
        bounds = {number: n.to_bytes(8, "little"), text: f"s{n}".encode()}
        files.append_described(table, batch, lower_bounds=bounds, upper_bounds=bounds)
    for condition in ("a.b.n = 2", "a.s = 's2'", "a.b.n > 1 AND a.s < 's3'"):
        assert rows(f"SELECT id FROM t WHERE {condition}") == [(2,)]
        assert skua.totals(f"SELECT id FROM t WHERE {condition}")["files_skipped"] == 2, condition
    assert rows("SELECT count(*) FROM t WHERE a.b.n IS NULL") == [(3,)]


@pytest.mark.parametrize("transform", ["identity", "bucket[16]", "truncate[10]"])
def test_a_partition_on_a_struct_field_skips_files(warehouse, skua, rows, transform):
    data = pa.table({"point": [{"id": 1}, {"id": 20}], "id": [20, 1]})
    warehouse.create("t", data, partition_by={"point.id": transform}, properties=files.NO_METRICS)
    assert rows("SELECT id FROM t WHERE point.id = 1") == [(20,)]
    assert skua.totals("SELECT id FROM t WHERE point.id = 1")["files_skipped"] == 1
    assert rows("SELECT point.id FROM t WHERE id = 1") == [(20,)]


def test_a_float_is_null_under_a_null_struct_whatever_its_count_says(warehouse, rows):
    data = pa.table({"id": [1, 2], "s": [{"x": 1.0}, None]})
    table = warehouse.create("t", data.schema.empty_table())
    files.append_described(table, data, null_value_counts={table.schema().find_field("s.x").field_id: 0})
    assert rows("SELECT id FROM t WHERE s.x IS NULL") == [(2,)]


def test_a_partition_value_fills_a_struct_that_the_file_lacks(warehouse, rows):
    empty = pa.schema({"id": pa.int64(), "s": pa.struct({"region": pa.string(), "n": pa.int64()})}).empty_table()
    table = warehouse.create("t", empty, partition_by={"s.region": "identity"})
    for value, region in enumerate(["a region with a long name", None]):
        files.append_described(table, pa.table({"id": [value]}), [region])
    assert rows("SELECT id, s.region, s.n FROM t") == [(0, "a region with a long name", None), (1, None, None)]
    assert rows("SELECT s::TEXT LIKE '%long name%' FROM t") == [(True,), (None,)]


def test_defaults_fill_fields_at_every_depth(warehouse, rows):
    table = warehouse.create("t", pa.table({"id": [1, 2], "s": [{"a": 1}, None], "l": [[{"a": 1}], None]}))
    add_field(table, {"id": 20, "name": "c", "type": "string", "initial-default": "US"}, lambda f: f[1]["type"])
    add_field(table, {"id": 21, "name": "c", "type": "int", "initial-default": 7}, lambda f: f[2]["type"]["element"])
    inner = [{"id": 31 + n, "name": f"f{n}", "type": "int", "required": False, "initial-default": n} for n in (0, 1)]
    numbers = {"type": "list", "element-id": 41, "element": "int", "element-required": False}
    pairs = {"type": "map", "key-id": 51, "key": "string", "value-id": 52, "value": "date", "value-required": False}
    add_field(table, {"id": 30, "name": "r", "type": {"type": "struct", "fields": inner}, "initial-default": {"32": 9}})
    add_field(table, {"id": 40, "name": "ns", "type": numbers, "initial-default": [3, None]})
    add_field(
        table, {"id": 50, "name": "m", "type": pairs, "initial-default": {"keys": ["k"], "values": ["2020-01-02"]}}
    )
    assert rows("SELECT s.c, l[1].c, r.f0, r.f1, ns[1], cardinality(ns), m['k'] FROM t") == [
        ("US", 7, 0, 9, 3, 2, "2020-01-02"),
        (None, None, 0, 9, 3, 2, "2020-01-02"),
    ]
    assert rows("SELECT id FROM t WHERE s.c = 'US' AND r.f1 = 9") == [(1,)]
    assert rows("SELECT id FROM t WHERE s.c IS NULL") == [(2,)]


def test_a_name_mapping_reaches_every_depth(warehouse, rows, tmp_path):
    item = pa.struct({"id": pa.int64()})
    schema = pa.schema({"id": pa.int64(), "s": item, "l": pa.list_(item), "m": pa.map_(pa.string(), item)})
    table = warehouse.create("t", schema.empty_table())
    pq.write_table(pa.table([[1], [{"id": 2}], [[{"id": 3}]], [[("k", {"id": 4})]]], schema=schema), tmp_path / "p")
    table.add_files([str(tmp_path / "p")])
    table.update_schema().rename_column("s.id", "key").commit()
    assert rows("SELECT id, s.key, l[1].id, m['k'].id FROM t WHERE s.key = 2") == [(1, 2, 3, 4)]
    with files.edited_metadata(table) as metadata:
        mapping = json.loads(metadata["properties"]["schema.name-mapping.default"])
        del mapping[1]["fields"]
        metadata["properties"]["schema.name-mapping.default"] = json.dumps(mapping)
    assert rows("SELECT id FROM t WHERE s.key IS NULL AND s IS NOT NULL") == [(1,)]


def test_the_unknown_type_is_null(warehouse, rows):
    table = warehouse.create("t", pa.table({"id": [1], "s": [{"a": 1}]}))
    add_field(table, {"id": 10, "name": "u", "type": "unknown"})
    add_field(table, {"id": 11, "name": "u", "type": "unknown"}, lambda fields: fields[1]["type"])
    assert rows("SELECT id, u, s.u, coalesce(u, 5), s IS NULL FROM t") == [(1, None, None, 5, False)]
    assert rows("SELECT id FROM t WHERE u IS NULL AND s.u IS NULL") == [(1,)]
    assert rows("SELECT u, count(u), count(s.u) FROM t GROUP BY u") == [(None, 0, 0)]
    assert rows("SELECT * FROM t")[0][2] is None


@pytest.mark.parametrize("name", ["variant", "geometry(srid:4326)", "geography"])
def test_a_type_that_cannot_be_read_is_refused_only_when_touched(warehouse, skua, rows, name):
    table = warehouse.create("t", pa.table({"id": [1], "s": [{"a": 2}]}))
    add_field(table, {"id": 10, "name": "v", "type": name})
    add_field(table, {"id": 11, "name": "v", "type": name}, lambda fields: fields[1]["type"])
    assert rows("SELECT id, s.a FROM t") == [(1, 2)]
    for column in ("v", "s.v", "s"):
        error = skua.error(f"SELECT {column} FROM t")
        assert (error.sqlstate, name in error.message) == ("0A000", True)
