"""Commits of rows and deletes as a streaming job makes them, by Iceberg's Java writers in Spark's JVM.

Spark reads equality deletes but cannot write them.
"""

import json
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from tests.support.spark import Spark

Rows = Sequence[Mapping[str, Any]]


class RowDelta:
    """Add files, then `commit`. A row maps column names to values in Iceberg's JSON form; those left out are NULL."""

    def __init__(self, spark: Spark, name: str, file_format: str = "parquet") -> None:
        self._jvm = spark.jvm
        self._iceberg = spark.jvm.org.apache.iceberg
        self._table = spark.java_table(name)
        self._format = self._iceberg.FileFormat.fromString(file_format)
        self._delta = self._table.newRowDelta()

    def insert(self, rows: Rows) -> list[Any]:
        """Writes a data file for each partition, and returns them."""
        schema, spec = self._table.schema(), self._table.spec()
        factory = self._factory().build()
        files = []
        for partition, group in self._partitions(spec, rows):
            writer = factory.newDataWriter(self._new_file(), spec, partition)
            files.append(self._write(writer, [self._record(schema, row) for row in group]).toDataFile())
            self._delta.addRows(files[-1])
        return files

    def delete(self, key: Sequence[str], rows: Rows, spec_id: int | None = None, whole_rows: bool = False) -> None:
        """Writes an equality delete file for each partition that `rows` lie in. It holds `key`, or `whole_rows`."""
        schema = self._table.schema()
        spec = self._table.spec() if spec_id is None else self._table.specs().get(spec_id)
        stored = schema if whole_rows else schema.select(list(key))
        ids = self._jvm.java.lang.reflect.Array.newInstance(self._jvm.java.lang.Integer.TYPE, len(key))
        ids[:] = [schema.findField(name).fieldId() for name in key]
        factory = self._factory().equalityFieldIds(ids).equalityDeleteRowSchema(stored).build()
        for partition, group in self._partitions(spec, rows):
            writer = factory.newEqualityDeleteWriter(self._new_file(), spec, partition)
            self._delta.addDeletes(self._write(writer, [self._record(stored, row) for row in group]).toDeleteFile())

    def delete_positions(self, data_file: Any, positions: Sequence[int]) -> None:
        """Writes a position delete file, which version 2 alone allows."""
        spec = self._table.specs().get(data_file.specId())
        writer = self._factory().build().newPositionDeleteWriter(self._new_file(), spec, data_file.partition())
        deletes = [self._iceberg.deletes.PositionDelete.create().set(data_file.location(), at) for at in positions]
        self._delta.addDeletes(self._write(writer, deletes).toDeleteFile())

    def commit(self) -> None:
        self._delta.commit()

    def _factory(self) -> Any:
        builder = self._iceberg.data.GenericFileWriterFactory.Builder(self._table)
        return builder.dataFileFormat(self._format).deleteFileFormat(self._format)

    def _new_file(self) -> Any:
        path = self._table.locationProvider().newDataLocation(self._format.addExtension(str(uuid.uuid4())))
        return self._table.encryption().encrypt(self._table.io().newOutputFile(path))

    @staticmethod
    def _write(writer: Any, records: Sequence[Any]) -> Any:
        for record in records:
            writer.write(record)
        writer.close()
        return writer

    def _partitions(self, spec: Any, rows: Rows) -> list[tuple[Any, Rows]]:
        schema = self._table.schema()
        groups: dict[int, tuple[Any, list[Mapping[str, Any]]]] = {}
        seen = self._jvm.java.util.ArrayList()
        for row in rows:
            partition = self._iceberg.PartitionKey(spec, schema)
            partition.partition(self._stored_form(schema, row))
            seen.add(partition)
            groups.setdefault(seen.indexOf(partition), (partition, []))[1].append(row)
        return list(groups.values())

    def _stored_form(self, schema: Any, row: Mapping[str, Any]) -> Any:
        """Parsed in the JVM, because the bridge cannot tell a small long from an int."""
        return self._iceberg.SingleValueParser.fromJson(schema.asStruct(), json.dumps(_by_id(schema.asStruct(), row)))

    def _record(self, schema: Any, row: Mapping[str, Any]) -> Any:
        """Writers take times as objects of java.time, where partitions take numbers."""
        record = self._stored_form(schema, row)
        classes = {"date": "LocalDate", "timestamp": "LocalDateTime", "timestamptz": "OffsetDateTime"}
        for name, value in row.items():
            field = schema.findField(name)
            if field and value is not None and (java_class := classes.get(field.type().toString())):
                record.setField(name, getattr(self._jvm.java.time, java_class).parse(value))
        return record


def _by_id(struct: Any, row: Mapping[str, Any]) -> dict[int, Any]:
    fields = ((struct.field(name), value) for name, value in row.items())
    return {
        field.fieldId(): _by_id(field.type(), value) if isinstance(value, dict) else value
        for field, value in fields
        if field
    }
