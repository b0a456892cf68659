"""Old data files are read through the current schema, by field id, and pruned by the spec that wrote them."""

import json
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.types import DecimalType, DoubleType, LongType, StringType

from tests.support import iceberg_files as files

MAPPING = "schema.name-mapping.default"


@pytest.mark.parametrize("version", ["1", "2"])
def test_swapped_names_keep_their_data_and_bounds(warehouse, skua, rows, version):
    table = warehouse.create("t", pa.table({"a": [1], "b": [100]}), properties={"format-version": version})
    for old, new in [("a", "spare"), ("b", "a"), ("spare", "b")]:
        table.update_schema().rename_column(old, new).commit()
    table.update_schema().move_first("a").commit()
    table.append(pa.table({"a": [200], "b": [2]}))
    assert skua.execute("SELECT * FROM t").names == ["a", "b"]
    assert rows("SELECT * FROM t") == [(100, 1), (200, 2)]
    assert rows("SELECT b FROM t WHERE a = 100") == [(1,)]
    assert skua.totals("SELECT b FROM t WHERE a = 100")["files_scanned"] == 1


def test_a_column_dropped_and_added_again_is_empty(warehouse, rows):
    table = warehouse.create("t", pa.table({"id": [1], "s": ["old"]}))
    table.update_schema().delete_column("s").commit()
    assert rows("SELECT * FROM t") == [(1,)]
    table.update_schema().add_column("s", StringType()).commit()
    table.append(pa.table({"id": [2], "s": ["new"]}))
    assert rows("SELECT * FROM t") == [(1, None), (2, "new")]
    assert rows("SELECT id FROM t WHERE s = 'old'") == []
    assert rows("SELECT id FROM t WHERE s IS NULL") == [(1,)]
    assert rows("SELECT count(s), count(*) FROM t") == [(1, 2)]
    assert rows("SELECT s, count(*) FROM t GROUP BY s ORDER BY s") == [("new", 1), (None, 1)]


@pytest.mark.parametrize("transform", [None, "identity", "bucket[4]", "truncate[10]"])
def test_widened_columns_keep_their_values_bounds_and_partitions(warehouse, skua, rows, transform):
    narrow = pa.schema({"n": pa.int32(), "x": pa.float32(), "d": pa.decimal128(9, 2)})
    wide = pa.schema({"n": pa.int64(), "x": pa.float64(), "d": pa.decimal128(30, 2)})
    partitions = transform and {"n": transform, "d": transform}
    table = warehouse.create("t", pa.table([[-5], [0.1], [Decimal("-1.25")]], schema=narrow), partition_by=partitions)
    with table.update_schema() as update:
        update.update_column("n", LongType()).update_column("x", DoubleType()).update_column("d", DecimalType(30, 2))
    table.append(pa.table([[2**40], [0.1], [Decimal(10**20)]], schema=wide))
    assert rows("SELECT * FROM t") == [(-5, 0.10000000149011612, Decimal("-1.25")), (2**40, 0.1, 10**20)]
    for condition in ["n = -5", "n < 0", "x > 0.1 AND x < 1", "d = -1.25", "d < 0"]:
        assert rows(f"SELECT n FROM t WHERE {condition}") == [(-5,)]
        assert skua.totals(f"SELECT n FROM t WHERE {condition}")["files_scanned"] == 1, condition
    assert rows(f"SELECT n FROM t WHERE n = {2**32 - 5}") == []


def test_a_change_that_is_no_promotion_is_an_error(warehouse, skua):
    table = warehouse.create("t", pa.table({"n": [1]}))
    with files.edited_metadata(table) as metadata:
        metadata["schemas"][0]["fields"][0]["type"] = "string"
    message = skua.error("SELECT n FROM t").message
    assert f'{files.data_files(table)[0].name}": column "n" is stored as BIGINT' in message


def test_a_default_fills_files_without_the_column_but_no_stored_null(warehouse, rows):
    table = warehouse.create("t", pa.table({"id": [1]}))
    table.update_schema().add_column("s", StringType()).commit()
    table.append(pa.table({"id": [2, 3], "s": [None, "stored"]}))
    with files.edited_metadata(table) as metadata:
        metadata["schemas"][-1]["fields"][1]["initial-default"] = "a default of some length"
    assert rows("SELECT * FROM t") == [(1, "a default of some length"), (2, None), (3, "stored")]
    assert rows("SELECT id FROM t WHERE s = 'a default of some length'") == [(1,)]
    assert rows("SELECT id FROM t WHERE s LIKE 'a def%'") == [(1,)]
    assert rows("SELECT id FROM t WHERE s IS NULL") == [(2,)]


def test_an_identity_partition_fills_files_without_the_column(warehouse, skua, rows):
    empty = pa.schema({"id": pa.int64(), "region": pa.string()}).empty_table()
    table = warehouse.create("t", empty, partition_by={"region": "identity"})
    for value, region in enumerate(["a region with a long name", "east", None]):
        files.append_described(table, pa.table({"id": [value]}), [region])
    assert rows("SELECT * FROM t") == [(0, "a region with a long name"), (1, "east"), (2, None)]
    assert rows("SELECT id FROM t WHERE region = 'east' OR id = 2") == [(1,), (2,)]
    assert rows("SELECT id FROM t WHERE region IS NULL") == [(2,)]
    groups = rows("SELECT region, sum(id) FROM t GROUP BY region ORDER BY 2")
    assert groups == [("a region with a long name", 0), ("east", 1), (None, 2)]
    assert skua.totals("SELECT id FROM t WHERE region = 'east'")["files_scanned"] == 1


def test_a_required_column_that_a_file_lacks_is_null(warehouse, rows):
    schema = pa.schema([pa.field("id", pa.int64()), pa.field("needed", pa.int64(), nullable=False)])
    table = warehouse.create("t", schema.empty_table())
    files.append_described(table, pa.table({"id": [1]}))
    assert rows("SELECT * FROM t WHERE needed IS NULL") == [(1, None)]
    assert rows("SELECT count(needed) FROM t") == [(0,)]


@pytest.fixture
def imported(warehouse, tmp_path):
    """A table of one file without field ids, whose columns are in another order."""
    table = warehouse.create("t", pa.schema({"id": pa.int64(), "a.b": pa.string()}).empty_table())
    pq.write_table(pa.table({"a.b": ["x"], "id": [1]}), tmp_path / "plain.parquet")
    table.add_files([str(tmp_path / "plain.parquet")])
    return table


def test_an_imported_column_of_the_null_type_has_the_type_of_the_table(imported, rows, tmp_path):
    pq.write_table(pa.table({"id": [2], "a.b": [None]}), tmp_path / "untyped.parquet")
    files.append_files(imported, files.describe_file(imported, tmp_path / "untyped.parquet"))
    assert rows("SELECT * FROM t") == [(1, "x"), (2, None)]
    assert rows('SELECT id FROM t WHERE "a.b" IS NULL') == [(2,)]
    assert rows("SELECT * FROM read_parquet('untyped.parquet')") == [(2, None)]


def test_a_name_mapping_serves_files_without_ids(imported, rows):
    imported.update_schema().rename_column("id", "key").commit()
    assert rows("SELECT * FROM t WHERE key = 1") == [(1, "x")]


def test_an_unmapped_column_is_null_whatever_its_metrics_say(imported, rows):
    with files.edited_metadata(imported) as metadata:
        metadata["properties"][MAPPING] = json.dumps([{"field-id": 2, "names": ["a.b"]}, {"names": ["id"]}])
    assert rows("SELECT * FROM t WHERE id IS NULL") == [(None, "x")]
    assert rows("SELECT * FROM t WHERE id = 1") == []


def test_files_without_ids_need_a_sound_mapping(imported, skua):
    for mapping in ["[{", "{}", '[{"field-id": 1}]', '[{"field-id": "one", "names": []}]', '[{"names": [1]}]']:
        with files.edited_metadata(imported) as metadata:
            metadata["properties"][MAPPING] = mapping
        assert f'{files.metadata_file(imported).name}": property "{MAPPING}"' in skua.error("SELECT * FROM t").message
    with files.edited_metadata(imported) as metadata:
        del metadata["properties"][MAPPING]
    assert 'plain.parquet": a file without field ids' in skua.error("SELECT * FROM t").message


@pytest.mark.parametrize("version", ["1", "2"])
def test_each_manifest_is_pruned_by_its_own_spec(warehouse, skua, rows, version):
    batch = pa.table({"a": [1, 1, 2, 2], "b": [1, 2, 1, 2]})
    table = warehouse.create("t", batch, properties=files.NO_METRICS | {"format-version": version})
    table.update_spec().add_identity("a").commit()
    table.append(batch)
    table.update_spec().remove_field("a").add_identity("b").commit()  # version 1 keeps "a" as a void field
    table.append(batch)
    for condition, row_count, file_count in [("a = 1", 6, 4), ("b = 2", 6, 4), ("a = 1 AND b = 2", 3, 3)]:
        assert rows(f"SELECT count(*) FROM t WHERE {condition}") == [(row_count,)]
        assert skua.totals(f"SELECT * FROM t WHERE {condition}")["files_scanned"] == file_count
    assert rows("SELECT count(*) FROM t WHERE a IS NULL") == [(0,)]


def test_an_old_spec_may_have_lost_its_column(warehouse, rows):
    times = [datetime(2024, 3, day, 12) for day in (1, 2)]
    data = pa.table({"day": [time.date() for time in times], "id": [2, 1], "ts": times})
    table = warehouse.create("t", data, partition_by={"day": "identity"})
    table.update_spec().remove_field("day").add_field("ts", "day", "ts_day").commit()
    table.update_schema().delete_column("day").commit()
    assert rows("SELECT * FROM t ORDER BY id") == [(1, "2024-03-02 12:00:00"), (2, "2024-03-01 12:00:00")]
    assert rows("SELECT id FROM t WHERE ts >= '2024-03-02'") == [(1,)]


def test_an_unknown_transform_skips_nothing(warehouse, skua, rows):
    table = warehouse.create("t", pa.table({"n": [1, 2]}), partition_by={"n": "identity"}, properties=files.NO_METRICS)
    with files.edited_metadata(table) as metadata:
        metadata["partition-specs"][-1]["fields"][0]["transform"] = "zorder[3]"
    assert rows("SELECT n FROM t WHERE n = 2") == [(2,)]
    assert skua.totals("SELECT n FROM t WHERE n = 2")["files_scanned"] == 2


@pytest.mark.parametrize("promoted", ["timestamp", "timestamp_ns"])
@pytest.mark.parametrize("transform", [None, "identity", "day", "month"])
def test_a_promoted_date_keeps_its_values_bounds_and_partitions(warehouse, skua, rows, transform, promoted):
    batches = [pa.table({"d": [day], "l": [[day]]}) for day in (date(1969, 3, 1), date(2024, 2, 29))]
    table = warehouse.create("t", *batches, partition_by=transform and {"d": transform})
    with files.edited_metadata(table) as metadata:
        metadata["format-version"] = 3
        day, days = metadata["schemas"][-1]["fields"]
        day["type"] = days["type"]["element"] = promoted
    assert rows("SELECT d, l[1] FROM t") == [("1969-03-01 00:00:00",) * 2, ("2024-02-29 00:00:00",) * 2]
    for condition in ["d = TIMESTAMP '2024-02-29 00:00:00'", "d > TIMESTAMP '2024-02-28 23:00:00'"]:
        assert rows(f"SELECT d FROM t WHERE {condition}") == [("2024-02-29 00:00:00",)]
        assert skua.totals(f"SELECT d FROM t WHERE {condition}")["files_scanned"] == 1
