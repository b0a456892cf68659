"""Decides whether two engines gave the same answer.

Integers, decimals and text must be equal. Where either side is floating point, they must be within a
relative 1e-9. Python's dates, times, bytes and UUIDs are compared in the spelling that Skua prints.
"""

import datetime
import itertools
import math
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

Row = tuple[Any, ...]

RELATIVE_TOLERANCE = 1e-9
DECIMAL_QUOTIENT_TOLERANCE = 0.01


@dataclass(frozen=True)
class Order:
    """What a query's ORDER BY and LIMIT promise: the positions of the sort keys, and where rows are cut off."""

    keys: tuple[int, ...] = ()
    limit: int | None = None


@dataclass(frozen=True)
class Leeway:
    """What an answer may differ by from a floating-point value, beyond the usual."""

    rounds_to: float = 0.0  # the query rounds to this unit, and a half may go either way
    short_quotients: bool = False  # a decimal may be off by 1% or its last place, since its engine cuts quotients short

    def allows(self, actual: Any, expected: Any) -> bool:
        unit, share = self.rounds_to, RELATIVE_TOLERANCE
        if self.short_quotients and isinstance(actual, Decimal):
            unit, share = max(unit, 10.0 ** int(actual.as_tuple().exponent)), DECIMAL_QUOTIENT_TOLERANCE
        return math.isclose(actual, expected, rel_tol=share, abs_tol=unit * 1.001)  # the unit is not exact either


UNORDERED = Order()
NO_LEEWAY = Leeway()


def floats_agree(left: float, right: float) -> bool:
    return math.isclose(left, right, rel_tol=RELATIVE_TOLERANCE) or (math.isnan(left) and math.isnan(right))


def difference(
    actual: Iterable[Sequence[Any]],
    expected: Iterable[Sequence[Any]],
    order: Order = UNORDERED,
    leeway: Leeway = NO_LEEWAY,
) -> str:
    """Describes the first difference, or returns "" if there is none.

    Rows that tie on the sort keys may come in any order. A LIMIT may cut the last tie anywhere, so only
    the keys of that one are compared.
    """
    actual_rows, expected_rows = ([tuple(map(spelled, row)) for row in rows] for rows in (actual, expected))
    if len(actual_rows) != len(expected_rows):
        return f"{len(actual_rows)} rows, expected {len(expected_rows)}: {actual_rows[:3]} and {expected_rows[:3]}"
    if actual_rows and len(actual_rows[0]) != len(expected_rows[0]):
        return f"{len(actual_rows[0])} columns, expected {len(expected_rows[0])}"

    actual_keys, expected_keys = (
        [tuple(row[key] for key in order.keys) for row in rows] for rows in (actual_rows, expected_rows)
    )
    for index, keys in enumerate(zip(actual_keys, expected_keys, strict=True)):
        if not _same(*keys, leeway):
            return f"row {index + 1} is {actual_rows[index]}, expected {expected_rows[index]}"

    starts = [row for row in range(1, len(expected_keys)) if not _same(expected_keys[row - 1], expected_keys[row])]
    ties = list(itertools.pairwise([0, *starts, len(expected_rows)]))
    if len(expected_rows) == order.limit:
        ties.pop()
    # Exact columns come first, so that rounding cannot change which rows are paired.
    is_inexact = [float in map(type, column) for column in zip(*actual_rows, *expected_rows, strict=True)]
    places = sorted(range(len(is_inexact)), key=is_inexact.__getitem__)
    for start, end in ties:
        sorted_ties = (
            sorted(rows[start:end], key=lambda row: [_ranked(row[place]) for place in places])
            for rows in (actual_rows, expected_rows)
        )
        for actual_row, expected_row in zip(*sorted_ties, strict=True):
            if not _same(actual_row, expected_row, leeway):
                return f"a row is {actual_row}, expected {expected_row}"
    return ""


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _same(left: Any, right: Any, leeway: Leeway = NO_LEEWAY) -> bool:
    if isinstance(left, tuple) and isinstance(right, tuple):
        return len(left) == len(right) and all(map(_same, left, right, itertools.repeat(leeway)))
    if _is_number(left) and _is_number(right):
        if isinstance(left, float) or isinstance(right, float):
            return floats_agree(float(left), float(right)) or leeway.allows(left, right)
        return bool(left == right)
    return type(left) is type(right) and bool(left == right)


def _ranked(value: Any) -> tuple[int, Any]:
    return (0, value) if _is_number(value) and not math.isnan(value) else (1, repr(value))


def spelled(value: Any) -> Any:
    """The value as Skua prints it in JSON."""
    match value:
        case datetime.datetime() if value.tzinfo:
            return spelled(value.astimezone(datetime.timezone.utc).replace(tzinfo=None)) + "+00"
        case datetime.datetime():
            return f"{value.date().isoformat()} {spelled(value.time())}"
        case datetime.time():
            return value.isoformat().rstrip("0") if value.microsecond else value.isoformat()
        case datetime.date() | uuid.UUID():
            return str(value)
        case bytes():
            return "\\x" + value.hex()
        case list():
            return tuple(map(spelled, value))
    return value
