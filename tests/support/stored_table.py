"""A local Iceberg table as it lies on disk, read with neither Skua nor PyIceberg."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import fastavro

DELETED = 2


def local(location):
    return Path(location.removeprefix("file://").removeprefix("file:"))


def metadata_location(warehouse, name):
    """What the SQLite catalog points to, or None."""
    with closing(sqlite3.connect(warehouse / "catalog.db", timeout=60)) as catalog:
        found = catalog.execute("SELECT metadata_location FROM iceberg_tables WHERE table_name = ?", (name,)).fetchone()
    return found and found[0]


class StoredTable:
    def __init__(self, warehouse, name):
        self._warehouse, self._name = warehouse, name
        self._records = {}

    def location(self):
        return metadata_location(self._warehouse, self._name)

    def metadata(self):
        return json.loads(local(self.location()).read_bytes())

    def records(self, location):
        if location not in self._records:
            with local(location).open("rb") as file:
                self._records[location] = list(fastavro.reader(file))
        return self._records[location]

    def manifests(self, snapshot):
        return self.records(snapshot["manifest-list"])

    def live_files(self, snapshot):
        entries = (entry for manifest in self.manifests(snapshot) for entry in self.records(manifest["manifest_path"]))
        return [entry["data_file"] for entry in entries if entry["status"] != DELETED]

    def reached_files(self):
        locations = set()
        for snapshot in self.metadata().get("snapshots", []):
            locations.add(snapshot["manifest-list"])
            locations.update(manifest["manifest_path"] for manifest in self.manifests(snapshot))
            locations.update(file["file_path"] for file in self.live_files(snapshot))
        return set(map(local, locations))

    def present_files(self):
        """Without metadata files, which no snapshot names, and the checksums that Hadoop writes."""
        paths = local(self.metadata()["location"]).rglob("*")
        return {path for path in paths if path.is_file() and not path.name.endswith((".metadata.json", ".crc"))}
