"""The table `events`: 200 files that PyIceberg writes with its defaults, of which only `id` is in order."""

import sys
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.compute as pc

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


def _uniform(random: Random, count: int, end: int) -> pa.Array:
    """BIGINTs from 0 up to `end`."""
    words = pa.Array.from_buffers(pa.uint64(), count, [None, pa.py_buffer(random.randbytes(8 * count))])
    return pc.divide(words, pa.scalar(-(-(2**64) // end), pa.uint64())).cast(pa.int64())


def events_of_file(scale: float, number: int) -> pa.Table:
    random = Random(number)
    rows = row_count(scale) // FILES
    digits = pa.py_buffer(random.randbytes(16 * rows).hex().encode())
    return pa.table(
        {
            "id": pa.arange(number * rows, (number + 1) * rows),
            "user_id": _uniform(random, rows, 2**62),
            "session": pa.Array.from_buffers(pa.binary(32), rows, [None, digits]).cast(pa.binary()).cast(pa.string()),
            "code": _uniform(random, rows, row_count(scale) // ROWS_PER_CODE).cast(pa.int32()),
            "score": _uniform(random, rows, HIGHEST_SCORE),
            "x": _uniform(random, rows, HIGHEST_COORDINATE).cast(pa.int32()),
            "y": _uniform(random, rows, HIGHEST_COORDINATE).cast(pa.int32()),
            "amount": pc.divide(_uniform(random, rows, 100_000), 100.0),
        }
    )


def _picks(scale: float) -> pa.Table:
    """Ids of `events`. Those of the kind "picked" lie in a few ranges, and ten times as many others anywhere."""
    rows = row_count(scale)
    length = min(PICKED_ROWS, rows // 10) // PICKED_RANGES
    starts = [rows * (2 * index + 1) // (2 * PICKED_RANGES) + rows // 777 for index in range(PICKED_RANGES)]
    picked = [start + offset for start in starts for offset in range(length)]
    others = _uniform(Random(0), 10 * len(picked), rows).to_pylist()
    return pa.table({"event_id": picked + others, "kind": ["picked"] * len(picked) + ["other"] * len(others)})


def _write(scale: float, warehouse: Path) -> None:
    print(f"Building the events of scale {scale:g} in {warehouse}", file=sys.stderr)
    with open_catalog(warehouse) as catalog:
        catalog.create_namespace_if_not_exists(NAMESPACE)
        picks = _picks(scale)
        table = catalog.create_table_if_not_exists((NAMESPACE, "picks"), picks.schema)
        if not table.snapshots():
            table.append(picks)
        schema = events_of_file(0, 0).schema
        events = catalog.create_table_if_not_exists((NAMESPACE, "events"), schema, properties=INDEXES)
        for number in range(len(events.snapshots()), FILES):
            events.append(events_of_file(scale, number))


def build(scale: float) -> Path:
    """The warehouse with `events` and `picks`. The indexes are defined, and left for Skua to build."""
    return generated(f"skipping-{scale:g}", lambda folder: _write(scale, folder))
