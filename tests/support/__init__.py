"""Helpers for tests. The fixtures that hand them out are in tests/conftest.py."""

from collections.abc import Iterable, Sequence
from typing import Any

from harness.answers import Order, difference
from harness.client import Session, StatementError
from harness.sql import quote_name, quote_text

__all__ = ["Session", "StatementError", "assert_same_rows", "quote_name", "quote_text"]


def assert_same_rows(actual: Iterable[Sequence[Any]], expected: Iterable[Sequence[Any]], ordered: bool = False) -> None:
    """Either side may come from Skua, DuckDB or Python; harness/answers.py says when two values agree."""
    __tracebackhide__ = True
    expected = list(expected)
    keys = tuple(range(len(expected[0]))) if ordered and expected else ()
    if problem := difference(actual, expected, Order(keys)):
        raise AssertionError(problem)
