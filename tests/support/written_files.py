"""Loads rows into a PyIceberg table through Skua, and looks at the files with PyIceberg and pyarrow."""

import uuid

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.manifest import DataFile
from pyiceberg.table import Table

from tests.support import Session, quote_text
from tests.support.iceberg_files import local


def load(skua: Session, table: Table, rows: pa.Table, **parquet_options: int | bool) -> None:
    """By way of a Parquet file beside the table's folder."""
    source = local(table.location()).parent / f"{uuid.uuid4()}.parquet"
    pq.write_table(rows, source, **parquet_options)
    skua.execute(f"INSERT INTO {table.name()[-1]} SELECT * FROM {quote_text(str(source))}")


def entries(table: Table) -> list[DataFile]:
    """The live data and delete files, as the table is now."""
    snapshot = table.refresh().current_snapshot()
    manifests = snapshot.manifests(table.io) if snapshot else []
    return [entry.data_file for manifest in manifests for entry in manifest.fetch_manifest_entry(table.io)]


def parquet(entry: DataFile) -> pq.ParquetFile:
    return pq.ParquetFile(local(entry.file_path), page_checksum_verification=True)


def column(entry: DataFile, name: str) -> list[object]:
    return parquet(entry).read([name])[name].to_pylist()
