"""The comparison behind every test against DuckDB must notice each kind of wrong answer."""

import datetime
from decimal import Decimal

import pytest

from harness.answers import Leeway, Order, difference
from harness.sql import UnclosedError, split_statements


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (Decimal("12.50"), Decimal("12.5")),
        (Decimal(7), 7),
        (0.1 + 0.2, Decimal("0.3")),
        (float("nan"), float("nan")),
        (float("inf"), float("inf")),
        ("2024-02-29", datetime.date(2024, 2, 29)),
        ("2024-02-29 01:02:03.5", datetime.datetime(2024, 2, 29, 1, 2, 3, 500000)),
        ("2024-02-29 01:02:00+00", datetime.datetime(2024, 2, 29, 1, 2, tzinfo=datetime.timezone.utc)),
        ("\\x00ff", b"\x00\xff"),
        (None, None),
    ],
)
def test_values_that_agree(left, right):
    assert difference([(left,)], [(right,)]) == ""


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (Decimal("123456789012345678.01"), Decimal("123456789012345678.02")),
        (2**62, 2**62 + 1),
        (1.0, 1.00000001),
        (0.0, 1e-300),
        (float("nan"), 0.0),
        (None, 0),
        (None, ""),
        (True, 1),
        ("1", 1),
        ("a", "a "),
    ],
)
def test_values_that_differ(left, right):
    assert difference([(left,)], [(right,)])


def test_rows_are_a_multiset():
    assert difference([(1,), (None,), (2,)], [(2,), (1,), (None,)]) == ""
    assert difference([(1,), (1,), (2,)], [(1,), (2,), (2,)])
    assert "1 rows, expected 2" in difference([(1,)], [(1,), (1,)])
    assert "2 columns, expected 1" in difference([(1, 2)], [(1,)])


def test_rounding_does_not_change_the_pairing():
    assert difference([(1.0, "b"), (1.0 + 1e-12, "a")], [(1.0, "a"), (1.0 + 1e-12, "b")]) == ""


def test_nulls_among_floats_do_not_change_the_pairing():
    assert difference([(None, 0.0), (0.0, None)], [(0.0, None), (None, 0.0)]) == ""


def test_only_ties_may_change_places():
    expected = [(1, "a"), (1, "b"), (2, "c")]
    assert difference([(1, "b"), (1, "a"), (2, "c")], expected, Order((0,))) == ""
    assert difference([(2, "c"), (1, "a"), (1, "b")], expected, Order((0,)))
    assert difference([(1, "a"), (1, "c"), (2, "b")], expected, Order((0,)))


def test_a_limit_may_cut_only_the_last_tie():
    expected = [(1, "a"), (2, "b")]
    assert difference([(1, "a"), (2, "z")], expected, Order((0,), limit=2)) == ""
    assert difference([(1, "a"), (2, "z")], expected, Order((0,), limit=3))
    assert difference([(1, "z"), (2, "b")], expected, Order((0,), limit=2))
    assert difference([(1, "a"), (3, "b")], expected, Order((0,), limit=2))


def test_semicolons_inside_quotes_and_comments_do_not_split():
    first = "SELECT ';', \"a;\", `b;`, E'\\';', $x$;$x$ /* ; /* ; */ ; */ + 1"
    assert split_statements(f"{first} -- ;\n;; SELECT $1") == [first, "SELECT $1"]


@pytest.mark.parametrize("text", ["SELECT 'a", 'SELECT "a', "SELECT /* /* */", "SELECT $$a"])
def test_unclosed_text_is_noticed(text):
    with pytest.raises(UnclosedError):
        split_statements(text)


@pytest.mark.parametrize(
    ("actual", "expected", "leeway", "agrees"),
    [
        (0.08, 0.07, Leeway(rounds_to=0.01), True),
        (0.09, 0.07, Leeway(rounds_to=0.01), False),
        (Decimal("0.08"), Decimal("0.07"), Leeway(rounds_to=0.01), False),
        (Decimal("96.00"), 96.0759, Leeway(short_quotients=True), True),
        (Decimal("0.03"), 0.0344, Leeway(short_quotients=True), True),
        (Decimal("94.00"), 96.0759, Leeway(short_quotients=True), False),
        (Decimal("96.00"), Decimal("96.01"), Leeway(short_quotients=True), False),
        (96.0, 96.0759, Leeway(short_quotients=True), False),
        (Decimal("96.00"), 96.0759, Leeway(), False),
    ],
)
def test_leeway_is_only_against_floating_point(actual, expected, leeway, agrees):
    assert (difference([(actual,)], [(expected,)], leeway=leeway) == "") == agrees
