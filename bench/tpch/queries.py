"""The 22 queries, derived at run time from the texts in DuckDB's tpch extension.

Those texts hold the specification's validation values, with date arithmetic already done and Q15's view
turned into a CTE. Each edit here gives two replacements for a piece of them: the specification's form, which
Skua runs, and the precomputed form, which peers run.
"""

import datetime
import functools
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeVar

from bench.suite import Query
from harness import duck

T = TypeVar("T")


@dataclass(frozen=True)
class Edit:
    original: str
    specified: str
    precomputed: str


# Where the values of each text parameter occur in the data. The first rows hold all of them, at any scale.
_FIRST_PARTS = "FROM part WHERE p_partkey <= 2000"
_DOMAINS = {
    "region": "SELECT r_name FROM region",
    "nation": "SELECT n_name FROM nation",
    "nation and region": "SELECT n_name || '/' || r_name FROM nation JOIN region ON n_regionkey = r_regionkey",
    "segment": "SELECT c_mktsegment FROM customer WHERE c_custkey <= 1000",
    "ship mode": "SELECT l_shipmode FROM lineitem WHERE l_orderkey <= 1000",
    "brand": f"SELECT p_brand {_FIRST_PARTS}",
    "container": f"SELECT p_container {_FIRST_PARTS}",
    "color": f"SELECT unnest(string_split(p_name, ' ')) {_FIRST_PARTS}",
    "type": f"SELECT p_type {_FIRST_PARTS}",
    "type start": f"SELECT regexp_replace(p_type, ' \\w+$', '') {_FIRST_PARTS}",
    "type end": f"SELECT split_part(p_type, ' ', 3) {_FIRST_PARTS}",
}


def read_domains(files: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    with duck.connect() as connection:
        duck.create_views(connection, files)
        return {name: sorted({row[0] for row in connection.sql(sql).fetchall()}) for name, sql in _DOMAINS.items()}


class Substitutions:
    """Makes edits. Seed 0 keeps the validation values; any other draws from the specification's domains."""

    def __init__(self, domains: Mapping[str, Sequence[str]], seed: int) -> None:
        self._domains = domains
        self._random = random.Random(seed) if seed else None

    def pick(self, validation: T, domain: Sequence[T]) -> T:
        return self.pick_distinct([validation], domain)[0]

    def pick_distinct(self, validation: list[T], domain: Sequence[T]) -> list[T]:
        return self._random.sample(domain, len(validation)) if self._random else validation

    def words(self, domain: str, *validation: str) -> list[Edit]:
        chosen = self.pick_distinct(list(validation), self._domains[domain])
        return list(map(_same, validation, chosen))

    def nation_in_region(self, nation: str, region: str) -> list[Edit]:
        chosen = self.pick(f"{nation}/{region}", self._domains["nation and region"])
        return list(map(_same, (nation, region), chosen.split("/")))

    def number(self, template: str, validation: int, low: int, high: int) -> Edit:
        return _same(template.format(validation), template.format(self.pick(validation, range(low, high + 1))))

    def listed(self, validation: list[T], domain: Sequence[T]) -> Edit:
        return _same(str(tuple(validation)), str(tuple(self.pick_distinct(validation, domain))))

    def period(self, validation: str, length: int, unit: str, first: str, last: str) -> list[Edit]:
        """The two bounds of `length` months or years, which start in a month from `first` to `last`."""
        step = 12 if unit == "year" else 1
        original = _month_number(validation)
        start = self.pick(original, range(_month_number(first), _month_number(last) + 1, step))
        literal = f"date '{_first_day(start)}'"
        return [
            Edit(_cast(_first_day(original)), literal, _cast(_first_day(start))),
            Edit(
                _cast(_first_day(original + length * step)),
                f"{literal} + interval '{length}' {unit}",
                _cast(_first_day(start + length * step)),
            ),
        ]

    def year(self, validation: int) -> list[Edit]:
        return self.period(f"{validation}-01", 1, "year", "1993-01", "1997-01")


def _same(original: str, replacement: str) -> Edit:
    return Edit(original, replacement, replacement)


def _cast(date: object) -> str:
    return f"CAST('{date}' AS date)"


def _date(original: str, replacement: str) -> Edit:
    return Edit(_cast(original), f"date '{replacement}'", _cast(replacement))


def _month_number(month: str) -> int:
    return int(month[:4]) * 12 + int(month[5:]) - 1


def _first_day(month_number: int) -> datetime.date:
    return datetime.date(month_number // 12, month_number % 12 + 1, 1)


def _edits(choose: Substitutions, scale: float) -> dict[int, list[Edit]]:
    days = choose.pick(90, range(60, 121))
    last_shipped = datetime.date(1998, 12, 1) - datetime.timedelta(days)
    percent = choose.pick(6, range(2, 10))
    two_years = [_date("1995-01-01", "1995-01-01"), _date("1996-12-31", "1996-12-31")]
    return {
        1: [Edit(_cast("1998-09-02"), f"date '1998-12-01' - interval '{days}' day (3)", _cast(last_shipped))],
        2: [
            choose.number("p_size = {}", 15, 1, 50),
            *choose.words("type end", "BRASS"),
            *choose.words("region", "EUROPE"),
        ],
        3: [*choose.words("segment", "BUILDING"), _date("1995-03-15", f"1995-03-{choose.pick(15, range(1, 32)):02}")],
        4: choose.period("1993-07", 3, "month", "1993-01", "1997-10"),
        5: [*choose.words("region", "ASIA"), *choose.year(1994)],
        6: [
            *choose.year(1994),
            Edit(
                "0.05 AND 0.07",
                f".{percent:02} - 0.01 AND .{percent:02} + 0.01",
                f"0.{percent - 1:02} AND 0.{percent + 1:02}",
            ),
            choose.number("l_quantity < {}", 24, 24, 25),
        ],
        7: [*choose.words("nation", "FRANCE", "GERMANY"), *two_years],
        8: [*choose.nation_in_region("BRAZIL", "AMERICA"), *choose.words("type", "ECONOMY ANODIZED STEEL"), *two_years],
        9: choose.words("color", "green"),
        10: choose.period("1993-10", 3, "month", "1993-02", "1995-01"),
        11: [*choose.words("nation", "GERMANY"), _same("0.0001000000", f"{Decimal('0.0001') / Decimal(scale):.10f}")],
        12: [*choose.words("ship mode", "MAIL", "SHIP"), *choose.year(1994)],
        13: [
            _same("special", choose.pick("special", ["special", "pending", "unusual", "express"])),
            _same("requests", choose.pick("requests", ["packages", "requests", "accounts", "deposits"])),
        ],
        14: choose.period("1995-09", 1, "month", "1993-01", "1997-12"),
        15: [
            *choose.period("1996-01", 3, "month", "1993-01", "1997-10"),
            *(Edit(original, specified, original) for original, specified in _Q15_AS_VIEW.items()),
        ],
        16: [
            *choose.words("brand", "Brand#45"),
            *choose.words("type start", "MEDIUM POLISHED"),
            choose.listed([49, 14, 23, 45, 19, 3, 36, 9], range(1, 51)),
        ],
        17: [*choose.words("brand", "Brand#23"), *choose.words("container", "MED BOX")],
        18: [choose.number("sum(l_quantity) > {}", 300, 312, 315)],
        19: [
            *(edit for brand in ("Brand#12", "Brand#23", "Brand#34") for edit in choose.words("brand", brand)),
            *(
                choose.number("l_quantity >= {0} AND l_quantity <= {0} + 10", low, low, high)
                for low, high in ((1, 10), (10, 20), (20, 30))
            ),
        ],
        20: [*choose.words("color", "forest"), *choose.year(1994), *choose.words("nation", "CANADA")],
        21: choose.words("nation", "SAUDI ARABIA"),
        22: [choose.listed(["13", "31", "23", "29", "30", "18", "17"], [str(code) for code in range(10, 35)])],
    }


_POLARS_PLANS = [3, 17, 21, 22]
_Q15_AS_VIEW = {
    "WITH revenue AS (": "CREATE OR REPLACE TEMPORARY VIEW revenue (supplier_no, total_revenue) AS",
    " AS supplier_no": "",
    " AS total_revenue": "",
    "GROUP BY supplier_no )": "GROUP BY l_suppkey;",
}


@functools.cache
def _packaged_texts() -> dict[int, str]:
    """Each on one line, with all of its dates written as casts."""
    with duck.connect() as connection:
        duck.load_extensions(connection, "tpch")
        texts = connection.sql("SELECT query_nr, query FROM tpch_queries()").fetchall()
    return {
        number: re.sub(r"date '([\d-]+)'", _cast(r"\1"), " ".join(text.split())).rstrip(";") for number, text in texts
    }


def _replace_all(text: str, replacements: Mapping[str, str]) -> str:
    """In one pass, so that a new value is never taken for an original."""
    for original in replacements:
        if original not in text:
            raise ValueError(f'the packaged query no longer holds "{original}": {text}')
    return re.sub("|".join(map(re.escape, replacements)), lambda match: replacements[match[0]], text)


def derive_queries(domains: Mapping[str, Sequence[str]], scale: float, seed: int) -> list[Query]:
    queries = []
    for number, edits in _edits(Substitutions(domains, seed), scale).items():
        text = _packaged_texts()[number]
        ordering = re.search(r"ORDER BY ([\w, ]+?)(?: LIMIT (\d+))?$", text)
        queries.append(
            Query(
                name=str(number),
                sql=_replace_all(text, {edit.original: edit.specified for edit in edits}),
                peer_sql=_replace_all(text, {edit.original: edit.precomputed for edit in edits}),
                order_by=tuple(key.split()[0] for key in ordering[1].split(",")) if ordering else (),
                limit=int(ordering[2]) if ordering and ordering[2] else None,
                polars_plan=f"tpch {number}" if number in _POLARS_PLANS else "",
            )
        )
    return queries
