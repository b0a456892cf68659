"""Iceberg tables with delete files, which PyIceberg cannot write, put together file by file."""

import json
import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.avro.file import AvroOutputFile
from pyiceberg.io.pyarrow import PyArrowFileIO, schema_to_pyarrow
from pyiceberg.manifest import DATA_FILE_TYPE, MANIFEST_LIST_FILE_SCHEMAS
from pyiceberg.schema import Schema
from pyiceberg.typedef import Record
from pyiceberg.types import IcebergType, IntegerType, LongType, NestedField, StringType, StructType
from pyroaring import BitMap64

from harness.sql import quote_text

EXISTING, ADDED, REMOVED = range(3)
PATH_FIELD = NestedField(2147483546, "file_path", StringType())
POSITION_FIELD = NestedField(2147483545, "pos", LongType())
ROW_ID_FIELD = NestedField(2147483540, "_row_id", LongType())
LAST_UPDATED_FIELD = NestedField(2147483539, "_last_updated_sequence_number", LongType())


@dataclass
class Entry:
    """`file` holds the fields of the manifest's `data_file`."""

    file: dict[str, Any]
    status: int = ADDED
    sequence_number: int | None = None

    @property
    def path(self) -> str:
        return str(self.file["file_path"])


@dataclass
class Spec:
    """Identity partitioning by these fields, unless `transform` says otherwise."""

    fields: Sequence[NestedField] = field(default_factory=list)
    transform: str = "identity"


def vector_blob(bitmap: bytes) -> bytes:
    body = bytes.fromhex("d1d33964") + bitmap
    return struct.pack(">I", len(body)) + body + struct.pack(">I", zlib.crc32(body))


def _record(kind: IcebergType, value: Any) -> Any:
    if isinstance(kind, StructType):
        return Record(*(_record(part.field_type, value.get(part.name)) for part in kind.fields))
    return value


def _write_avro(path: Path, schema: Schema, rows: Iterable[Mapping[str, Any]]) -> None:
    with AvroOutputFile[Record](PyArrowFileIO().new_output(str(path)), schema, "entry") as output:
        output.write_block([_record(schema.as_struct(), row) for row in rows])


class DeleteTable:
    """Write files, then `commit` their entries. Commits are numbered from 1; `scan` reads the latest.

    New files have the last of `schemas`, and go into the last of `specs`.
    """

    def __init__(self, folder: Path, *fields: NestedField, version: int = 2) -> None:
        self.folder = folder
        self.version = version
        self.schemas = [Schema(*fields)]
        self.specs = [Spec()]
        self.manifests: list[dict[str, Any]] = []
        self.sequence_number = 0
        self._file_count = 0
        folder.mkdir(exist_ok=True)

    def _new_path(self, suffix: str) -> Path:
        self._file_count += 1
        return self.folder / f"{self._file_count:05}.{suffix}"

    def _entry(self, path: Path, content: int, row_count: int, stated: Mapping[str, Any]) -> Entry:
        known = {
            "content": content,
            "file_path": str(path),
            "file_format": path.suffix[1:].upper(),
            "partition": {},
            "record_count": row_count,
            "file_size_in_bytes": path.stat().st_size,
        }
        return Entry(known | dict(stated))

    def _parquet(self, fields: Sequence[NestedField], columns: Mapping[str, Any], **options: Any) -> tuple[Path, int]:
        by_name = {known.name: known for known in fields}
        schema = schema_to_pyarrow(Schema(*(by_name[name] for name in columns)))
        rows = pa.table(dict(columns), schema=schema)
        path = self._new_path("parquet")
        pq.write_table(rows, path, **options)
        return path, rows.num_rows

    def data(self, columns: Mapping[str, Any], options: Mapping[str, Any] | None = None, **stated: Any) -> Entry:
        """`options` are for pyarrow's writer."""
        fields = [*self.schemas[-1].fields, ROW_ID_FIELD, LAST_UPDATED_FIELD]
        path, count = self._parquet(fields, columns, **(options or {}))
        return self._entry(path, 0, count, stated)

    def positions(self, rows: Sequence[tuple[str | None, int | None]], **stated: Any) -> Entry:
        columns = {"file_path": [row[0] for row in rows], "pos": [row[1] for row in rows]}
        path, count = self._parquet([PATH_FIELD, POSITION_FIELD], columns)
        return self._entry(path, 1, count, stated)

    def keys(self, columns: Mapping[str, Any], **stated: Any) -> Entry:
        """An equality delete file. All its columns are the key, unless `equality_ids` is stated."""
        path, count = self._parquet(self.schemas[-1].fields, columns)
        ids = [self.schemas[-1].find_field(name).field_id for name in columns]
        return self._entry(path, 2, count, {"equality_ids": ids} | stated)

    def vectors(self, *deleted: tuple[Entry, Iterable[int] | bytes]) -> list[Entry]:
        """One Puffin file with a vector for each data file, made of positions or given as a whole blob."""
        blobs = [rows if isinstance(rows, bytes) else vector_blob(BitMap64(rows).serialize()) for _, rows in deleted]
        footer = b'{"blobs":[]}'
        path = self._new_path("puffin")
        path.write_bytes(b"".join([b"PFA1", *blobs, b"PFA1", footer, struct.pack("<II", len(footer), 0), b"PFA1"]))
        entries, offset = [], 4
        for (data, _), blob in zip(deleted, blobs, strict=True):
            place = {"referenced_data_file": data.path, "content_offset": offset, "content_size_in_bytes": len(blob)}
            entries.append(self._entry(path, 1, 1, place | {"partition": data.file["partition"]}))
            offset += len(blob)
        return entries

    def _add_manifest(self, entries: Sequence[Entry], without: str, stated: Mapping[str, Any]) -> None:
        partition = StructType(
            *(NestedField(1000 + part.field_id, part.name, part.field_type) for part in self.specs[-1].fields)
        )
        file_type = StructType(
            *(
                NestedField(part.field_id, part.name, partition, required=True) if part.name == "partition" else part
                for part in DATA_FILE_TYPE[3].fields
            )
        )
        fields = [
            NestedField(0, "status", IntegerType(), required=True),
            NestedField(3, "sequence_number", LongType()),
            NestedField(2, "data_file", file_type, required=True),
        ]
        path = self._new_path("avro")
        rows = (
            {"status": one.status, "sequence_number": one.sequence_number, "data_file": one.file} for one in entries
        )
        _write_avro(path, Schema(*(part for part in fields if part.name != without)), rows)
        listed = {
            "manifest_path": str(path),
            "manifest_length": path.stat().st_size,
            "partition_spec_id": len(self.specs) - 1,
            "content": min(entries[0].file["content"], 1),
            "sequence_number": self.sequence_number,
            "min_sequence_number": 0,
            "added_snapshot_id": self.sequence_number,
        }
        for status, word in {ADDED: "added", EXISTING: "existing", REMOVED: "deleted"}.items():
            counts = [entry.file["record_count"] for entry in entries if entry.status == status]
            listed |= {f"{word}_files_count": len(counts), f"{word}_rows_count": sum(counts)}
        self.manifests.insert(0, listed | dict(stated))

    def commit(self, *entries: Entry, without: str = "", **stated: Any) -> None:
        """Adds a manifest of the data files and one of the delete files, which lack the field `without`."""
        self.sequence_number += 1
        for holds_deletes in (False, True):
            if chosen := [entry for entry in entries if (entry.file["content"] != 0) == holds_deletes]:
                self._add_manifest(chosen, without, stated)

    def _spec_json(self, number: int, spec: Spec) -> dict[str, Any]:
        fields = [
            {
                "source-id": part.field_id,
                "field-id": 1000 + part.field_id,
                "name": part.name,
                "transform": spec.transform,
            }
            for part in spec.fields
        ]
        return {"spec-id": number, "fields": fields}

    def write_metadata(self) -> Path:
        manifest_list = self._new_path("list.avro")
        _write_avro(manifest_list, MANIFEST_LIST_FILE_SCHEMAS[3], self.manifests)
        metadata = {
            "format-version": self.version,
            "location": str(self.folder),
            "current-schema-id": len(self.schemas) - 1,
            "schemas": [
                json.loads(schema.model_dump_json()) | {"schema-id": number}
                for number, schema in enumerate(self.schemas)
            ],
            "partition-specs": [self._spec_json(number, spec) for number, spec in enumerate(self.specs)],
            "current-snapshot-id": 1,
            "snapshots": [{"snapshot-id": 1, "timestamp-ms": 0, "manifest-list": str(manifest_list)}],
        }
        path = self._new_path("metadata.json")
        path.write_text(json.dumps(metadata))
        return path

    def scan(self) -> str:
        """Writes the metadata, and gives what a FROM clause needs."""
        return f"iceberg_scan({quote_text(str(self.write_metadata()))})"
