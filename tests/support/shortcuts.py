"""For tests of shortcuts, which assert the answer and what was done to get it."""

import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.delete_tables import DeleteTable, Entry
from tests.support import Session, assert_same_rows


class Checker:
    """`check(sql, rows, counter=value, ...)` wants those rows, in order, with shortcuts and in reference_mode.

    A counter's value is a number or a range. It gives all the counters.
    """

    def __init__(self, connect: Callable[..., Session], warehouse: Path | None = None, **settings: object) -> None:
        self.skua = connect(warehouse, **settings)
        self.reference = connect(warehouse, reference_mode=True)

    def __call__(self, sql: str, rows: Iterable[Sequence[Any]], **counters: int | range) -> dict[str, Any]:
        __tracebackhide__ = True
        expected = list(rows)
        for session in (self.reference, self.skua):
            assert_same_rows(session.rows(sql), expected, ordered=True)
        totals = self.skua.totals(sql)
        wrong = {
            name: (totals[name], wanted)
            for name, wanted in counters.items()
            if totals[name] not in (wanted if isinstance(wanted, range) else [wanted])
        }
        assert not wrong, f"counted and expected: {wrong} for {sql}"
        return totals


def stated_bounds(least: int, greatest: int, null_count: int = 0) -> dict[str, Any]:
    """Manifest metrics for a BIGINT with field id 1."""
    return {
        "lower_bounds": {1: struct.pack("<q", least)},
        "upper_bounds": {1: struct.pack("<q", greatest)},
        "null_value_counts": {1: null_count},
    }


def described_data(table: DeleteTable, columns: Mapping[str, Any], **options: Any) -> Entry:
    """A data file with true metrics for its first column, which is such a BIGINT."""
    values = next(iter(columns.values()))
    present = [value for value in values if value is not None]
    return table.data(columns, options, **stated_bounds(min(present), max(present), len(values) - len(present)))
