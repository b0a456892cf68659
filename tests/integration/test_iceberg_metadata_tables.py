"""The metadata tables agree with PyIceberg's, and metadata that other engines stumbled on reads right."""

import gzip
import json
import re
import uuid
from datetime import datetime

import pyarrow as pa
import pytest
from pyiceberg.avro.file import AvroOutputFile
from pyiceberg.manifest import data_file_with_partition, manifest_entry_schema_with_data_file
from pyiceberg.schema import Schema
from pyiceberg.types import LongType, StructType

from tests.support import iceberg_files as files

ROWS = pa.table({"id": [1, 2, 3], "region": ["east", "east", None], "ts": [datetime(2024, 3, 1, 12)] * 3})


@pytest.fixture(params=["1", "2"])
def table(warehouse, request):
    properties = {"format-version": request.param}
    table = warehouse.create("t", ROWS, ROWS, partition_by={"region": "identity"}, properties=properties)
    table.delete("region IS NULL")
    with table.update_spec() as update:
        update.add_field("ts", "day", "day")
    table.append(ROWS)
    return table


def test_counts_and_names_agree_with_pyiceberg(table, warehouse, connect):
    session = connect(warehouse.path, debug_serialize_plans=True)
    for name, columns in {
        "snapshots": "snapshot_id parent_id operation manifest_list",
        "files": "file_path content file_format spec_id record_count file_size_in_bytes sort_order_id",
        "manifests": "path content length partition_spec_id added_snapshot_id added_data_files_count "
        "existing_data_files_count deleted_data_files_count added_delete_files_count",
    }.items():
        expected = [
            tuple(row[column] for column in columns.split()) for row in getattr(table.inspect, name)().to_pylist()
        ]
        assert sorted(session.rows(f'SELECT {", ".join(columns.split())} FROM "t${name}"')) == sorted(expected)


def test_partitions_metrics_and_summaries_are_readable(table, rows):
    assert rows(
        'SELECT spec_id, "partition".region, "partition".day, record_count, file_count FROM "t$partitions"'
    ) == [(1, "east", None, 4, 2), (2, "east", "2024-03-01", 2, 1), (2, None, "2024-03-01", 1, 1)]
    assert rows(
        "SELECT lower_bounds[1], upper_bounds[3], value_counts[1], null_value_counts[2], split_offsets[1] "
        'FROM `T$FILES` WHERE "partition".region IS NULL'
    ) == [("3", "2024-03-01 12:00:00", 1, 1, 4)]
    assert rows(
        "SELECT partition_summaries[1].contains_null, partition_summaries[2].lower_bound "
        'FROM "t$manifests" WHERE partition_spec_id = 2'
    ) == [(True, "2024-03-01")]
    assert rows("""SELECT summary['total-records'] FROM "t$snapshots" """) == [("3",), ("6",), ("4",), ("7",)]
    assert rows(f"SELECT count(*) FROM iceberg_scan('{table.location()}', metadata_table => 'files')") == [(4,)]


@pytest.mark.parametrize(
    ("transform", "bounds"),
    [("year", ("1969", "2024")), ("month", ("1969-12", "2024-01")), ("hour", ("1969-12-31-23", "2024-01-02-00"))],
)
def test_summaries_name_their_periods(warehouse, skua, transform, bounds):
    times = pa.table({"ts": [datetime(1969, 12, 31, 23, 59), datetime(2024, 1, 2)]})
    warehouse.create("t", times, partition_by={"ts": transform})
    summary = skua.value('SELECT partition_summaries[1] FROM "t$manifests"')
    assert (summary["lower_bound"], summary["upper_bound"]) == bounds


def test_an_empty_table_has_empty_metadata_tables(warehouse, skua):
    warehouse.create("t", ROWS.schema.empty_table())
    for name in ("files", "snapshots", "history", "refs", "manifests", "partitions"):
        assert skua.rows(f'SELECT * FROM "t${name}"') == []
    assert skua.error('SELECT * FROM "t$file"').message == 'metadata table "file" does not exist'
    assert skua.error('SELECT * FROM "u$files"').message == 'table "u" does not exist'


def test_a_table_may_be_called_like_a_metadata_table(warehouse, skua):
    warehouse.create("t", ROWS)
    warehouse.create("t$files", pa.table({"own": [7]}))
    assert skua.rows('SELECT * FROM "t$files"') == skua.rows('SELECT * FROM "T$files"') == [(7,)]
    assert skua.rows('SELECT record_count, file_count FROM "t$files$partitions"') == [(1, 1)]


def test_bounds_from_before_a_promotion_are_widened(warehouse, skua):
    table = warehouse.create("t", pa.table({"n": pa.array([-5, 7], pa.int32())}))
    table.update_schema().update_column("n", LongType()).commit()
    assert skua.rows('SELECT lower_bounds[1], upper_bounds[1] FROM "t$files"') == [("-5", "7")]


@pytest.mark.parametrize("bounds", [(0, 2), (1, 2)], ids=["bytes", "java"])
def test_uuid_bounds_in_either_order_lose_no_row(warehouse, rows, bounds):
    values = [uuid.UUID(int=number) for number in (1, 2**64 - 1, 2**64 + 2)]
    data = pa.table({"u": pa.array([value.bytes for value in values], pa.uuid())})
    table = warehouse.create("t", data.schema.empty_table())
    lower, upper = ({1: values[index].bytes} for index in bounds)
    files.append_described(table, data, lower_bounds=lower, upper_bounds=upper)
    for value in values:
        assert rows(f"SELECT count(*) FROM t WHERE u = '{value}'") == [(1,)]


def test_gzip_metadata_opens(warehouse, skua):
    path = files.metadata_file(warehouse.create("t", ROWS))
    path.with_name("00009-a.gz.metadata.json").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    assert skua.rows(f"SELECT sum(id) FROM iceberg_scan('{path.parents[1]}')") == [(6,)]


def test_a_manifest_without_sequence_numbers_inherits_them(warehouse, skua):
    table = warehouse.create("t", ROWS, ROWS)
    manifest = table.current_snapshot().manifests(table.io)[0]
    entries = manifest.fetch_manifest_entry(table.io)
    full = manifest_entry_schema_with_data_file(2, data_file_with_partition(StructType(), 2))
    stored = Schema(*(field for field in full.fields if "sequence_number" not in field.name))
    files.local(manifest.manifest_path).unlink()
    header = {"partition-spec-id": "0", "format-version": "2"}
    output = table.io.new_output(manifest.manifest_path)
    with AvroOutputFile(output, stored, "manifest_entry", record_schema=full, metadata=header) as writer:
        writer.write_block(entries)
    assert b"sequence_number" not in files.local(manifest.manifest_path).read_bytes()
    assert skua.value("SELECT count(*) FROM t") == 6
    assert skua.rows('SELECT sequence_number FROM "t$files"') == [(1,), (2,)]


def test_the_metadata_tables_of_public_tables_agree_with_each_other(corpus, connect):
    session = connect()
    cases = [json.loads(line) for line in (corpus / "cases.jsonl").read_text().splitlines()]
    paths = {path for case in cases for path in re.findall(r"iceberg_scan\('\{root\}([^']*)'", case["sql"])}
    assert len(paths) >= 30
    for path in sorted(paths):
        scan = f"iceberg_scan('{corpus}{path}', allow_moved_paths => true, metadata_table => '{{}}')".format
        contents = [row[0] for row in session.rows(f"SELECT * FROM {scan('files')}")]
        totals = "sum(file_count), sum(position_delete_file_count), sum(equality_delete_file_count)"
        [summed] = session.rows(f"SELECT {totals} FROM {scan('partitions')}")
        assert [total or 0 for total in summed] == [contents.count(content) for content in range(3)], path
        assert any(row[0] for row in session.rows(f"SELECT * FROM {scan('manifests')}")) >= any(contents), path
        snapshots = {row[1] for row in session.rows(f"SELECT * FROM {scan('snapshots')}")}
        assert {row[2] for row in session.rows(f"SELECT * FROM {scan('refs')}")} <= snapshots, path
