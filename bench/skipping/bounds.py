"""The most that a range or a box can open, at any position, by the bounds that PyIceberg reads from the manifests."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyiceberg.manifest import DataFile
from pyiceberg.table import Table


class Span(NamedTuple):
    low: int
    high: int


class FileBox(NamedTuple):
    spans: tuple[Span, ...]
    weight: int


def _span(file: DataFile, field_id: int) -> Span:
    bounds = file.lower_bounds[field_id], file.upper_bounds[field_id]
    return Span(*(int.from_bytes(bound, "little", signed=True) for bound in bounds))


def file_boxes(table: Table, columns: Sequence[str], by_bytes: bool = False) -> list[FileBox]:
    """The columns hold integers. A file weighs 1, or its size."""
    ids = [table.schema().find_field(column).field_id for column in columns]
    files = [task.file for task in table.scan().plan_files()]
    return [
        FileBox(tuple(_span(file, field_id) for field_id in ids), file.file_size_in_bytes if by_bytes else 1)
        for file in files
    ]


def _meeting(boxes: Iterable[FileBox], axis: int, start: int, width: int) -> list[FileBox]:
    return [box for box in boxes if box.spans[axis].low < start + width and box.spans[axis].high >= start]


def heaviest(boxes: Sequence[FileBox], width: int, axes: Sequence[int]) -> tuple[int, tuple[int, ...]]:
    """The greatest weight that a window of `width` values on each of the axes meets, and where that window starts.

    A window can slide up until it is about to leave a box, and lose none, so only those positions are tried.
    """
    if not axes:
        return sum(box.weight for box in boxes), ()
    found = []
    for start in {box.spans[axes[0]].high for box in boxes}:
        weight, others = heaviest(_meeting(boxes, axes[0], start, width), width, axes[1:])
        found.append((weight, (start, *others)))
    return max(found)
