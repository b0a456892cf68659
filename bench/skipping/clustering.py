"""Clusters `events` by its two uniform columns, then appends to it, and counts what ranges and boxes must read."""

from functools import partial
from pathlib import Path
from random import Random

from bench.skipping import data
from bench.skipping.bounds import FileBox, file_boxes, heaviest
from bench.writes.case import Conditions, Figure, scratch_folder
from bench.writes.checks import TABLE, Checksum, WrongResultError, check_table, checksum
from bench.writes.suite import Cases
from harness import client, duck
from harness.warehouse import data_files, open_catalog

APPENDS = 20
BOXES = 50
_KEYS = ["x", "y"]
_WIDTH = data.HIGHEST_COORDINATE // 100
_FILES_PER_APPEND = data.FILES // 100


def _adopt_events(source: Path, warehouse: Path) -> int:
    """Makes a table of the same files, without indexes, and gives its size. Clustering deletes none of them."""
    with open_catalog(source) as catalog:
        events = catalog.load_table((data.NAMESPACE, "events"))
    files = [task.file for task in events.scan().plan_files()]
    with open_catalog(warehouse) as catalog:
        catalog.create_namespace(data.NAMESPACE)
        table = catalog.create_table((data.NAMESPACE, TABLE), events.schema())
        with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
            for file in files:
                append.append_data_file(file)
    return sum(file.file_size_in_bytes for file in files)


def _boxes(warehouse: Path, by_bytes: bool = False) -> list[FileBox]:
    with open_catalog(warehouse) as catalog:
        return file_boxes(catalog.load_table((data.NAMESPACE, TABLE)), _KEYS, by_bytes)


def _totals(skua: client.Session, starts: dict[str, int]) -> dict[str, int]:
    condition = " AND ".join(f"{column} BETWEEN {start} AND {start + _WIDTH - 1}" for column, start in starts.items())
    return skua.totals(f"SELECT * FROM {TABLE} WHERE {condition}")


def _files_opened(skua: client.Session, warehouse: Path) -> list[Figure]:
    boxes = _boxes(warehouse)
    figures = []
    for name, axes, target in [("range of x", [0], 0.2), ("range of y", [1], 0.2), ("box", [0, 1], 0.03)]:
        expected, starts = heaviest(boxes, _WIDTH, axes)
        opened = _totals(skua, {_KEYS[axis]: start for axis, start in zip(axes, starts, strict=True)})["files_scanned"]
        if opened != expected:
            raise WrongResultError(f"the worst {name} opens {opened} files, and their bounds say {expected}")
        figures.append(Figure(f"files, worst 1% {name}", opened, "all files", len(boxes), target))
    return figures


def _append_and_cluster(conditions: Conditions, skua: client.Session, warehouse: Path) -> tuple[int, float, Checksum]:
    """Gives the bytes that were rewritten, the seconds that this took, and the checksum of the new rows."""
    rewritten_bytes, seconds, sums = 0, 0.0, []
    for append in range(APPENDS):
        first = data.FILES + append * _FILES_PER_APPEND
        with open_catalog(warehouse) as catalog:
            table = catalog.load_table((data.NAMESPACE, TABLE))
            before = {task.file.file_path for task in table.scan().plan_files()}
            for number in range(first, first + _FILES_PER_APPEND):
                table.append(data.events_of_file(conditions.scale, number))
            added = {task.file.file_path for task in table.scan().plan_files()} - before
        sums.append(checksum(duck.parquet_source([path.removeprefix("file://") for path in added])))
        result = skua.execute(f"CALL sys.compact('{TABLE}')")
        rewritten_bytes += result.rows[0][result.names.index("rewritten_bytes_count")]
        seconds += result.seconds
    return rewritten_bytes, seconds, Checksum(*map(sum, zip(*sums, strict=True)))


def _bytes_of_boxes(conditions: Conditions, skua: client.Session, warehouse: Path) -> list[Figure]:
    boxes = _boxes(warehouse, by_bytes=True)
    table_bytes = sum(box.weight for box in boxes)
    most_bytes, worst = heaviest(boxes, _WIDTH, [0, 1])
    random = Random(conditions.seed)
    corners = [worst, *([random.randrange(data.HIGHEST_COORDINATE - _WIDTH) for _ in _KEYS] for _ in range(BOXES))]
    read = max(_totals(skua, dict(zip(_KEYS, corner, strict=True)))["bytes_read"] for corner in corners)
    return [
        Figure("then: size of worst box's files", most_bytes, "the table", table_bytes, 0.1),
        Figure("then: most bytes a box read", read, "the table", table_bytes, 0.1),
    ]


def measure(conditions: Conditions, strategy: str) -> list[Figure]:
    source = data.build(conditions.scale)
    expected = checksum(duck.parquet_source(data_files(source, data.NAMESPACE)["events"]))
    with scratch_folder() as warehouse:
        table_bytes = _adopt_events(source, warehouse)
        with conditions.start_skua(warehouse) as skua:
            skua.execute(f"""
                ALTER TABLE {TABLE} SET TBLPROPERTIES ('clustering.columns' = '{",".join(_KEYS)}',
                    'clustering.strategy' = '{strategy}', 'clustering.incremental' = 'true',
                    'write.target-file-size-bytes' = '{table_bytes // data.FILES}')""")
            seconds = skua.execute(f"CALL sys.compact('{TABLE}')").seconds
            figures = [Figure("rows", expected.rows), Figure("seconds to cluster", seconds)]
            figures += _files_opened(skua, warehouse)
            rewritten_bytes, seconds, appended = _append_and_cluster(conditions, skua, warehouse)
            figures += [
                Figure(f"{APPENDS} appends: bytes rewritten", rewritten_bytes, "the table", table_bytes, 1),
                Figure(f"{APPENDS} appends: seconds to cluster", seconds),
                *_bytes_of_boxes(conditions, skua, warehouse),
            ]
        check_table("skua", warehouse, Checksum(expected.rows + appended.rows, expected.hash_sum + appended.hash_sum))
    return figures


CASES: Cases = {strategy: partial(measure, strategy=strategy) for strategy in ("zorder", "hilbert")}
