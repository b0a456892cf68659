"""Tables as a streaming writer leaves them: each commit adds a data file, and an equality delete file of its keys."""

import random
from pathlib import Path

from pyiceberg.types import LongType, NestedField, StringType

from bench import generated
from bench.suite import Query, Suite
from harness.delete_tables import DeleteTable
from harness.sql import quote_text

COMMIT_COUNTS = [250, 500, 1000, 2000, 4000]
ROWS_PER_COMMIT = 1000
_FIELDS = [
    NestedField(1, "id", LongType()),
    NestedField(2, "version", LongType()),
    NestedField(3, "name", StringType()),
]


def _write_table(folder: Path, commit_count: int) -> None:
    """Each key is written twice on average, anywhere in the table, so that no bounds help."""
    table = DeleteTable(folder / "table", *_FIELDS)
    choose = random.Random(commit_count)
    key_count = max(commit_count // 2, 1) * ROWS_PER_COMMIT
    entries = []
    for version in range(1, commit_count + 1):
        keys = choose.sample(range(key_count), ROWS_PER_COMMIT)
        rows = {"id": keys, "version": [version] * len(keys), "name": [f"name {key % 100}" for key in keys]}
        for entry in (table.data(rows), table.keys({"id": keys})):
            entry.sequence_number = version
            entries.append(entry)
    table.sequence_number = commit_count - 1
    table.commit(*entries)
    table.write_metadata().rename(folder / "v1.metadata.json")


def _query(commit_count: int) -> Query:
    folder = generated(f"upserts-{commit_count}", lambda out: _write_table(out, commit_count))
    select = "SELECT name, count(*), sum(id), sum(version) FROM {} GROUP BY name"
    # The peer keeps each key's latest version. Of the files, data and deletes take turns.
    files = ", ".join(quote_text(str(path)) for path in sorted(folder.glob("table/*.parquet"))[::2])
    latest = f"(SELECT id, max(version) AS version, any_value(name) AS name FROM read_parquet([{files}]) GROUP BY id)"
    scan = f"iceberg_scan({quote_text(str(folder / 'v1.metadata.json'))})"
    return Query(str(commit_count), select.format(scan), select.format(latest))


def load(scale: float, seed: int) -> Suite:
    """A query is named for its table's number of delete files."""
    queries = [_query(max(1, round(count * scale))) for count in COMMIT_COUNTS]
    return Suite("Equality deletes, by number of files", None, None, {}, queries)
