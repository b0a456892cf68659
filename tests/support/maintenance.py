"""What the tests of maintenance share: PyIceberg's word on which files a table needs."""

import os
import time
from pathlib import Path

from pyiceberg.table import Table

from tests.support.iceberg_files import local

DAY_SECONDS = 24 * 60 * 60
EVERYTHING = "older_than => now() + INTERVAL '1' DAY"


def reached(table: Table) -> set[str]:
    """The locations of all that the table's metadata reaches, as it is now."""
    metadata = table.refresh().metadata
    found = {table.metadata_location, *(entry.metadata_file for entry in metadata.metadata_log)}
    found |= {file.statistics_path for file in (*metadata.statistics, *metadata.partition_statistics)}
    for snapshot in metadata.snapshots:
        found.add(snapshot.manifest_list)
        for manifest in snapshot.manifests(table.io):
            found.add(manifest.manifest_path)
            found |= {entry.data_file.file_path for entry in manifest.fetch_manifest_entry(table.io)}
    return found


def needed_files(table: Table) -> set[Path]:
    return {local(location) for location in reached(table)}


def stored_files(table: Table) -> set[Path]:
    return {path for path in local(table.location()).rglob("*") if path.is_file()}


def snapshot_ids(table: Table) -> list[int]:
    """Oldest first."""
    return [snapshot.snapshot_id for snapshot in table.refresh().snapshots()]


def contents(table: Table) -> dict[int, list[int]]:
    """The column `id` at each snapshot."""
    return {at: sorted(table.scan(snapshot_id=at).to_arrow()["id"].to_pylist()) for at in snapshot_ids(table)}


def backdate(*paths: Path, days: float = 4) -> None:
    then = time.time() - days * DAY_SECONDS
    for path in paths:
        os.utime(path, (then, then), follow_symlinks=False)


def plant(path: Path, content: bytes = b"x", days: float = 4) -> Path:
    """Writes a file that nothing knows of."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    backdate(path, days=days)
    return path
