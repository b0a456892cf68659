"""Reads what an engine wrote, with DuckDB and PyIceberg, so that no engine vouches for itself."""

from pathlib import Path
from typing import NamedTuple

from pyiceberg.manifest import DataFile

from harness import duck
from harness.sql import quote_text
from harness.warehouse import open_catalog

TABLE = "written"  # in the namespace `default` of a run's warehouse


class WrongResultError(Exception):
    """An engine wrote something other than it was told to, so its times do not count."""


class Checksum(NamedTuple):
    rows: int
    hash_sum: int


def checksum(source: str) -> Checksum:
    """Of every column of a source in DuckDB's SQL. The order of rows does not matter."""
    with duck.connect() as connection:
        duck.load_extensions(connection, "avro", "iceberg")
        (row,) = connection.sql(f"SELECT count(*), sum(hash(*COLUMNS(*))) FROM {source}").fetchall()
    return Checksum(*row)


def check_rows(engine: str, source: str, expected: Checksum) -> None:
    if (found := checksum(source)) != expected:
        raise WrongResultError(f"{engine} wrote {found}, not {expected}")


def check_table(engine: str, warehouse: Path, expected: Checksum) -> None:
    with open_catalog(warehouse) as catalog:
        metadata_file = catalog.load_table(("default", TABLE)).metadata_location
    check_rows(engine, f"iceberg_scan({quote_text(metadata_file.removeprefix('file://'))})", expected)


def live_files(warehouse: Path) -> list[DataFile]:
    """The table's data files and delete files."""
    with open_catalog(warehouse) as catalog:
        table = catalog.load_table(("default", TABLE))
    snapshot = table.current_snapshot()
    manifests = snapshot.manifests(table.io) if snapshot else []
    return [entry.data_file for manifest in manifests for entry in manifest.fetch_manifest_entry(table.io)]
