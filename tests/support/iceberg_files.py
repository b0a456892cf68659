"""Finds and rewrites the files of a PyIceberg table, to make what only other writers, or accidents, leave behind."""

import json
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat, ManifestFile, write_manifest_list
from pyiceberg.table import Table
from pyiceberg.table.snapshots import Snapshot
from pyiceberg.typedef import Record

NO_METRICS = {"write.metadata.metrics.default": "none"}


def _snapshot(table: Table) -> Snapshot:
    snapshot = table.current_snapshot()
    assert snapshot
    return snapshot


def local(location: str) -> Path:
    return Path(location.removeprefix("file://"))


def metadata_file(table: Table) -> Path:
    return local(table.metadata_location)


def manifest_list(table: Table) -> Path:
    return local(_snapshot(table).manifest_list)


def manifests(table: Table) -> list[Path]:
    """Oldest first, like `data_files`."""
    return [local(manifest.manifest_path) for manifest in reversed(_snapshot(table).manifests(table.io))]


def data_files(table: Table) -> list[Path]:
    return [
        local(entry.data_file.file_path)
        for manifest in reversed(_snapshot(table).manifests(table.io))
        for entry in manifest.fetch_manifest_entry(table.io)
    ]


@contextmanager
def edited_metadata(table: Table) -> Iterator[dict[str, Any]]:
    """Yields the current metadata file as a dictionary, and writes it back in place."""
    document = json.loads(metadata_file(table).read_text())
    yield document
    metadata_file(table).write_text(json.dumps(document))


def write_data_file(table: Table, rows: pa.Table) -> Path:
    """Writes `rows`, which may lack columns, with the table's field ids."""
    path = local(table.location()) / f"{uuid.uuid4()}.parquet"
    schema = schema_to_pyarrow(table.schema().select(*rows.column_names))
    pq.write_table(rows.select(schema.names).cast(schema), path)
    return path


def describe_file(table: Table, path: Path, partition: Sequence[Any] = (), **stated: Any) -> DataFile:
    """A manifest's entry for a Parquet file. It has no metrics but those in `stated`, which need not be true."""
    fields = {
        "content": DataFileContent.DATA,
        "file_path": str(path),
        "file_format": FileFormat.PARQUET,
        "partition": Record(*partition),
        "record_count": pq.read_metadata(path).num_rows,
        "file_size_in_bytes": path.stat().st_size,
    }
    entry = DataFile.from_args(_table_format_version=table.format_version, **(fields | stated))
    entry.spec_id = table.spec().spec_id
    return entry


def append_files(table: Table, *entries: DataFile) -> None:
    """Commits them in one manifest."""
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        for entry in entries:
            append.append_data_file(entry)


def append_described(table: Table, rows: pa.Table, partition: Sequence[Any] = (), **stated: Any) -> None:
    append_files(table, describe_file(table, write_data_file(table, rows), partition, **stated))


def replace_manifest_list(table: Table, listed: list[ManifestFile]) -> None:
    snapshot = _snapshot(table)
    manifest_list(table).unlink()
    output = table.io.new_output(snapshot.manifest_list)
    with write_manifest_list(
        table.format_version, output, snapshot.snapshot_id, None, snapshot.sequence_number, "deflate"
    ) as writer:
        for manifest in listed:  # an Avro block each
            writer.add_manifests([manifest])
