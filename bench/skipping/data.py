"""The table `events`: 200 files that PyIceberg writes with its defaults, of which only `id` is in order."""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa

from bench import generated
from harness.warehouse import open_catalog

NAMESPACE = "default"
FILES = 200
ROWS_PER_SCALE = 20_000_000
ROWS_PER_CODE = 80
HIGHEST_SCORE = 10**9
HIGHEST_COORDINATE = 10**6
PICKED_RANGES = 4
PICKED_ROWS = 20_000
BLOOM_INDEXES = {"file-index.bloom-filter.columns": "user_id,session"}
INDEXES = BLOOM_INDEXES | {"file-index.bitmap.columns": "code", "file-index.range-bitmap.columns": "score"}


def row_count(scale: float) -> int:
    return max(1, round(ROWS_PER_SCALE * scale / FILES)) * FILES


def events_of_file(scale: float, number: int) -> pa.Table:
    random = np.random.default_rng(number)
    rows = row_count(scale) // FILES
    sessions = np.frombuffer(random.bytes(rows * 16).hex().encode(), dtype="S32")
    return pa.table(
        {
            "id": np.arange(number * rows, (number + 1) * rows),
            "user_id": random.integers(0, 2**62, rows),
            "session": pa.array(sessions).cast(pa.string()),
            "code": random.integers(0, max(1, row_count(scale) // ROWS_PER_CODE), rows, dtype=np.int32),
            "score": random.integers(0, HIGHEST_SCORE, rows),
            "x": random.integers(0, HIGHEST_COORDINATE, rows, dtype=np.int32),
            "y": random.integers(0, HIGHEST_COORDINATE, rows, dtype=np.int32),
            "amount": random.integers(0, 100_000, rows) / 100,
        }
    )


def _picks(scale: float) -> pa.Table:
    """Ids of `events`. Those of the kind "picked" lie in a few ranges, and ten times as many others anywhere."""
    rows = row_count(scale)
    length = min(PICKED_ROWS, rows // 10) // PICKED_RANGES
    starts = [rows * (2 * index + 1) // (2 * PICKED_RANGES) + rows // 777 for index in range(PICKED_RANGES)]
    picked = np.concatenate([np.arange(start, start + length) for start in starts])
    others = np.random.default_rng(0).integers(0, rows, 10 * len(picked))
    return pa.table(
        {"event_id": np.concatenate([picked, others]), "kind": ["picked"] * len(picked) + ["other"] * len(others)}
    )


def _write(scale: float, warehouse: Path) -> None:
    print(f"Building the events of scale {scale:g} in {warehouse}", file=sys.stderr)
    with open_catalog(warehouse) as catalog:
        catalog.create_namespace_if_not_exists(NAMESPACE)
        picks = _picks(scale)
        catalog.create_table_if_not_exists((NAMESPACE, "picks"), picks.schema).overwrite(picks)
        schema = events_of_file(0, 0).schema
        events = catalog.create_table_if_not_exists((NAMESPACE, "events"), schema, properties=INDEXES)
        for number in range(len(events.snapshots()), FILES):
            events.append(events_of_file(scale, number))


def build(scale: float) -> Path:
    """The warehouse with `events` and `picks`. The indexes are defined, and left for Skua to build."""
    return generated(f"skipping-{scale:g}", lambda folder: _write(scale, folder))
