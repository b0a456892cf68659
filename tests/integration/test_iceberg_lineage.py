"""`_row_id` and `_last_updated_sequence_number` are stored or inherited, and hidden until they are named."""

import struct

import pyarrow as pa
import pytest
from pyiceberg.types import LongType, NestedField, StructType

from harness.delete_tables import EXISTING, REMOVED, ROW_ID_FIELD, DeleteTable
from tests.support import iceberg_files as files

ID = NestedField(1, "id", LongType())


@pytest.fixture
def table(tmp_path):
    return DeleteTable(tmp_path / "t", ID, version=3)


def lineage(skua, table, condition="true"):
    columns = "id, _row_id, _last_updated_sequence_number"
    return skua.rows(f"SELECT {columns} FROM {table.scan()} WHERE {condition} ORDER BY id")


def bounds(field, least, greatest):
    lower, upper = ({field.field_id: struct.pack("<q", bound)} for bound in (least, greatest))
    return {"lower_bounds": lower, "upper_bounds": upper}


def test_ids_count_through_skipped_files_groups_and_deleted_rows(table, connect, mode):
    table.commit(table.data({"id": [-1]}))
    removed, kept = table.data({"id": [-2, -3]}), table.data({"id": [-4]}, first_row_id=7)
    removed.status, kept.status, kept.sequence_number = REMOVED, EXISTING, 1
    skipped = table.data({"id": range(10)}, **bounds(ID, 0, 9))
    last = table.data({"id": range(10, 20)}, {"row_group_size": 3})
    table.commit(removed, skipped, kept, last, first_row_id=100)
    table.commit(*table.vectors((last, [8])))
    skua = connect(**mode)
    assert lineage(skua, table, "id > 16") == [(17, 117, 2), (19, 119, 2)]
    assert lineage(skua, table, "id < 1") == [(-4, 7, 1), (-1, None, None), (0, 100, 2)]
    assert lineage(skua, table, "_row_id IN (109, 110, 118)") == [(9, 109, 2), (10, 110, 2)]
    listed = table.scan().removesuffix(")") + ", metadata_table => 'files')"
    first_ids = skua.rows(f"SELECT first_row_id FROM {listed} WHERE content = 0 ORDER BY file_path")
    assert first_ids == [(None,), (7,), (100,), (110,)]


def test_stored_values_win_and_their_metrics_skip_nothing(table, connect, mode):
    columns = {"id": [1, 2, 3], "_row_id": [5, 6, None], "_last_updated_sequence_number": [1, None, None]}
    table.sequence_number = 3
    table.commit(
        table.data(columns, null_value_counts={ROW_ID_FIELD.field_id: 1}, **bounds(ROW_ID_FIELD, 5, 6)), first_row_id=50
    )
    skua = connect(**mode)
    assert lineage(skua, table) == [(1, 5, 1), (2, 6, 4), (3, 52, 4)]
    assert lineage(skua, table, "_row_id > 6") == [(3, 52, 4)]
    assert lineage(skua, table, "_last_updated_sequence_number = 4") == [(2, 6, 4), (3, 52, 4)]
    assert lineage(skua, table, "_row_id IS NULL") == []


def test_they_are_hidden_until_named(tmp_path, skua):
    table = DeleteTable(tmp_path / "t", ID, NestedField(2, "s", StructType(NestedField(3, "x", LongType()))), version=3)
    table.commit(table.data({"id": [1, 1], "s": [{"x": 8}, {"x": 8}]}), first_row_id=0)
    scan = table.scan()
    assert skua.execute(f"SELECT *, t.* FROM {scan} t").names == ["id", "s", "id", "s"]
    assert [row[0] for row in skua.rows(f"DESCRIBE SELECT * FROM {scan}")] == ["id", "s"]
    assert skua.rows(f"SELECT t._row_id, s.x FROM {scan} t(a) ORDER BY 1") == [(0, 8), (1, 8)]
    assert skua.value(f"SELECT count(*) FROM {scan} a NATURAL JOIN {scan} b") == 4
    assert skua.value(f"SELECT count(*) FROM {scan} a JOIN {scan} b USING (_row_id)") == 2
    assert "has 2 columns, but 3 names are given" in skua.error(f"SELECT 1 FROM {scan} t(a, b, c)").message
    assert '"_row_id" does not exist' in skua.error(f"SELECT _row_id FROM (SELECT * FROM {scan})").message


def test_describe_leaves_them_out(warehouse, skua):
    with files.edited_metadata(warehouse.create("t", pa.table({"id": [1]}))) as document:
        document["format-version"] = 3
    assert [row[0] for row in skua.rows("DESCRIBE t")] == ["id"]
    assert skua.rows("SELECT _row_id, _last_updated_sequence_number, * FROM t") == [(None, None, 1)]


def test_version_2_lacks_them_and_a_tables_own_column_wins(tmp_path, skua):
    old = DeleteTable(tmp_path / "old", ID)
    assert '"_row_id" does not exist' in skua.error(f"SELECT _row_id FROM {old.scan()}").message
    own = DeleteTable(tmp_path / "own", NestedField(1, "_ROW_ID", LongType()), version=3)
    own.commit(own.data({"_ROW_ID": [42]}), first_row_id=0)
    assert skua.rows(f"SELECT _row_id, _last_updated_sequence_number, * FROM {own.scan()}") == [(42, 1, 42)]
