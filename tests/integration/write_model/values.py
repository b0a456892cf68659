"""Columns, values and expressions, each as SQL that Skua and Spark both take, and as Python.

Dates and times are text as Skua prints them, which sorts rightly. Infinity stands for NaN, since it too equals itself
and sorts highest.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

NAN = math.inf
_LONG_TEXT = "a text that is longer than a bound "
_DAYS = ["1969-12-31", "1970-01-01", "2024-02-28", "2024-02-29", "2024-03-01", "2025-01-01"]
_CENTS = [Decimal(text) for text in ("-10.05", "-0.01", "0.00", "0.50", "1.25", "9999999.99")]
POOLS = {
    "INT": [-11, -1, 0, 1, 2, 3, 10, 1000],
    "BIGINT": [-(2**40), -1, 0, 1, 2, 10, 2**40],
    "REAL": [-1.5, 0.25, 1.0, 2.75, NAN],
    "DOUBLE": [-1.5, 0.25, 1.0, 2.75, 4096.125, NAN],
    "DECIMAL(9, 2)": _CENTS,
    "DECIMAL(20, 2)": [*_CENTS, Decimal("123456789012345678.90")],
    "STRING": ["", "a", "a/b", "é", "null", "x y=z", _LONG_TEXT + "1", _LONG_TEXT + "2"],
    "BOOLEAN": [False, True],
    "DATE": _DAYS,
    "TIMESTAMP": [f"{day} {time}" for day in _DAYS[:4] for time in ("00:00:00", "23:59:59")],
    "ARRAY<INT>": [(1,), (2, None), (1, 2, 3)],
}
WIDER = {"INT": "BIGINT", "REAL": "DOUBLE", "DECIMAL(9, 2)": "DECIMAL(20, 2)"}
_COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Column:
    """`field` outlasts renames, and is never used again."""

    field: int
    name: str
    kind: str
    default: object = None

    @property
    def is_scalar(self):
        return not self.kind.startswith("ARRAY")


@dataclass(frozen=True)
class Expression:
    """`evaluate` takes a dict from a table's alias to its row."""

    sql: str
    evaluate: Callable


ALWAYS = Expression("true", lambda _: True)


def literal(value, kind):
    if value is None:
        return f"CAST(NULL AS {kind})"
    if kind in ("REAL", "DOUBLE"):
        return f"CAST('{'NaN' if value == NAN else value}' AS {kind})"
    if kind in ("DATE", "TIMESTAMP"):
        return f"{kind} '{value}'"
    if kind == "ARRAY<INT>":
        return f"array({', '.join(literal(item, 'INT') for item in value)})"
    return f"'{value}'" if kind == "STRING" else str(value)


def plain(value):
    """What an engine gave, as the model holds it."""
    if isinstance(value, list):
        return tuple(value)
    if isinstance(value, float) and math.isnan(value):
        return NAN
    return str(value) if isinstance(value, date) else value


def constant(value, kind):
    return Expression(literal(value, kind), lambda _: value)


def reference(alias, column):
    return Expression(f"{alias}.{column.name}", lambda rows: rows[alias].get(column))


def strict(template, function, *arguments):
    """NULL if an argument is."""

    def evaluate(rows):
        values = [argument.evaluate(rows) for argument in arguments]
        return None if None in values else function(*values)

    return Expression(template.format(*(argument.sql for argument in arguments)), evaluate)


def connect(word, *parts):
    decisive = word == "OR"

    def evaluate(rows):
        values = [part.evaluate(rows) for part in parts]
        return decisive if decisive in values else None if None in values else not decisive

    return Expression("(" + f" {word} ".join(part.sql for part in parts) + ")", evaluate)


def is_null(operand):
    return Expression(f"{operand.sql} IS NULL", lambda rows: operand.evaluate(rows) is None)


def negate(condition):
    return strict("NOT ({})", operator.not_, condition)


def compare(sign, left, right):
    return strict(f"{{}} {sign} {{}}", _COMPARISONS[sign], left, right)


class Drawer:
    """Draws values and expressions. The first of any `columns` is the key, which is unique and below `next_key`."""

    def __init__(self, chance, with_nan):
        self.chance = chance
        self.next_key = 1
        self._with_nan = with_nan

    def new_keys(self, count):
        self.next_key += count
        return range(self.next_key - count, self.next_key)

    def value(self, column, null_share=0.15):
        if self.chance.random() < null_share:
            return None
        if column.field == 0:
            return self.chance.randrange(self.next_key + 1)
        return self.chance.choice([value for value in POOLS[column.kind] if self._with_nan or value != NAN])

    def condition(self, columns, aliases="t", depth=2):
        if depth == 0 or self.chance.random() < 0.5:
            return self._test(columns, self.chance.choice(aliases))
        parts = [self.condition(columns, aliases, depth - 1) for _ in range(2)]
        word = self.chance.choice(["AND", "AND", "OR", "NOT"])
        return negate(parts[0]) if word == "NOT" else connect(word, *parts)

    def _test(self, columns, alias):
        column = self.chance.choice([columns[0], *columns])
        operand = reference(alias, column)
        bounds = [constant(self.value(column, 0.05), column.kind) for _ in range(3)]
        form = self.chance.choice(["null", "list", "remainder", *["comparison"] * 4]) if column.is_scalar else "null"
        if form == "null":
            return is_null(operand)
        if form == "list":
            listed = connect("OR", *(compare("=", operand, bound) for bound in bounds))
            return Expression(f"{operand.sql} IN ({', '.join(bound.sql for bound in bounds)})", listed.evaluate)
        if form == "remainder":
            divisor = self.chance.randint(2, 7)
            return strict(f"{{}} % {divisor} = 1", lambda key: key % divisor == 1, reference(alias, columns[0]))
        return compare(self.chance.choice(list(_COMPARISONS)), operand, bounds[0])

    def assignments(self, columns, aliases="t"):
        """New values for some columns other than the key."""
        chosen = self.chance.sample(columns[1:], self.chance.randint(1, min(3, len(columns) - 1)))
        return {column: self._new_value(columns, column, self.chance.choice(aliases)) for column in chosen}

    def _new_value(self, columns, column, alias):
        alike = reference(alias, self.chance.choice([other for other in columns if other.kind == column.kind]))
        form = self.chance.choice(["constant", "column", "sum"])
        if form == "sum" and column.kind in ("INT", "BIGINT"):
            return strict("{} + 1", lambda number: number + 1, alike)
        return alike if form == "column" else constant(self.value(column), column.kind)
