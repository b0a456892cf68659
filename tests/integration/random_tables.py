"""Seeded tables for random queries. In each, `k` is unique; `a`, `b` and `s` repeat and hold NULLs."""

import datetime
import math
import random
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa

SMALL_TABLE_ROWS = {"t0": 0, "t1": 1, "t2": 4, "t3": 7, "t4": 12, "t5": 25, "v1": 3, "v2": 8}
# `facts.a` refers to `parts.k`; `facts.b` and `parts.b` refer to `shops.k`. A few references dangle.
STAR_TABLE_ROWS = {"facts": 12000, "parts": 400, "shops": 40}
SQL_TYPES = {
    pa.bool_(): "BOOLEAN",
    pa.int32(): "INT",
    pa.int64(): "BIGINT",
    pa.float32(): "REAL",
    pa.float64(): "DOUBLE",
    pa.string(): "VARCHAR",
    pa.date32(): "DATE",
}


@dataclass(frozen=True)
class Flavour:
    """What column `s` holds. Each is hashed, compared and sorted by other code."""

    types: tuple  # the tables take turns
    values: tuple
    literal: str
    is_text: bool = False


FLAVOURS = (
    Flavour((pa.string(),), ("", "ant", "bee", "a rather long word", "a rather long worm"), "'ant'", is_text=True),
    Flavour(
        (pa.decimal128(9, 2), pa.decimal128(30, 2), pa.decimal128(18, 3)),
        tuple(map(Decimal, ("-1.50", "0.00", "0.01", "2.00", "9999999.99"))),
        "0.01",
    ),
    Flavour((pa.float64(),), (-1.5, -0.0, 0.0, 2.0, 1e300, math.nan), "0"),
    Flavour((pa.float32(), pa.float64()), (-math.inf, -0.0, 0.0, 2.5, math.nan), "2.5"),
    Flavour((pa.int64(),), (-(2**63), -1, 0, 2**40, 2**63 - 1), "0"),
    Flavour((pa.bool_(),), (False, True), "true"),
    Flavour((pa.date32(),), tuple(datetime.date(year, 12, 31) for year in (1969, 1970, 2024)), "DATE '1970-12-31'"),
)


def flavour_of(seed):
    return FLAVOURS[seed % len(FLAVOURS)]


def _tables(seed, row_counts, a_values, b_values):
    rng = random.Random(seed)
    flavour = flavour_of(seed)

    def sample(values, count, kind):
        return pa.array([None if rng.random() < 0.15 else rng.choice(values) for _ in range(count)], kind)

    return {
        name: pa.table(
            {
                "k": pa.array(rng.sample(range(count), count), pa.int64()),
                "a": sample(a_values, count, pa.int64()),
                "b": sample(b_values, count, pa.int32()),
                "s": sample(flavour.values, count, flavour.types[index % len(flavour.types)]),
            }
        )
        for index, (name, count) in enumerate(row_counts.items())
    }


def small_tables(seed):
    return _tables(seed, SMALL_TABLE_ROWS, range(6), range(-2, 9))


def star_tables(seed):
    """Large enough for the passes that go by cost."""
    return _tables(seed, STAR_TABLE_ROWS, range(STAR_TABLE_ROWS["parts"] + 4), range(STAR_TABLE_ROWS["shops"] + 2))


def values_view(name, table):
    """The statement that gives the table's rows a name without storing them."""

    def literal(value, kind):
        text = "NULL" if value is None else f"'{value}'"
        return f"CAST({text} AS {SQL_TYPES.get(kind) or f'DECIMAL({kind.precision}, {kind.scale})'})"

    rows = ", ".join(f"({', '.join(map(literal, row.values(), table.schema.types))})" for row in table.to_pylist())
    return f"CREATE TEMPORARY VIEW {name} AS SELECT * FROM (VALUES {rows}) AS v({', '.join(table.column_names)})"
