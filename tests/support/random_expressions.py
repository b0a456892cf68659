"""Seeded random expressions of every type, and a table of values to run them on.

A portable expression means the same in DuckDB on tame values. The others, and wild values, reach the edges of each
type, where Skua is compared only with itself.
"""

import random
import re
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa

from harness.sql import quote_text

TextRow = dict[str, str | None]
Template = str | tuple[str, str]


@dataclass(frozen=True)
class Column:
    kind: str
    sql_type: str
    arrow_type: pa.DataType
    tame: list[str]
    wild: list[str]


def _column(kind: str, sql_type: str, arrow_type: pa.DataType, tame: str, wild: str = "") -> Column:
    return Column(kind, sql_type, arrow_type, tame.split("|"), wild.split("|") if wild else [])


_TEXTS = "|a|ab|abc|ABC| a b |%|a_c|héllo|日本語|twelve bytes|thirteen byte|abcabcabcabcabcabcabcabcabcabcabcabcé"
_NINES = "9" * 28
COLUMNS = {
    "flag": _column("bool", "BOOLEAN", pa.bool_(), "true|false"),
    "small": _column("int", "SMALLINT", pa.int16(), "0|1|-1|2|3|-7|12", "32767|-32768"),
    "i": _column("int", "INT", pa.int32(), "0|1|-1|2|5|-13|100|999", "2147483647|-2147483648|46341"),
    "big": _column("int", "BIGINT", pa.int64(), "0|1|-1|3|-250|70000", f"{2**63 - 1}|{-(2**63)}|{2**53 + 1}|{2**32}"),
    "price": _column("dec", "DECIMAL(9,2)", pa.decimal128(9, 2), "0|1|-0.5|2.5|0.05|-19.99|100", "9999999.99"),
    "rate": _column(
        "dec", "DECIMAL(18,4)", pa.decimal128(18, 4), "0|1|0.0001|-1.5|2.5|33.3333", "-99999999999999.9999"
    ),
    "wide": _column(
        "dec",
        "DECIMAL(38,10)",
        pa.decimal128(38, 10),
        "0|1|-2.5|0.0000000001|12345.678",
        f"922337203.6854775807|-922337203.6854775808|922337203.6854775808|{_NINES}.9999999999|-{_NINES}",
    ),
    "r": _column("float", "REAL", pa.float32(), "0|1|-1.5|0.25|100", "NaN|Infinity|-0|3e38|0.1|16777216"),
    "x": _column("float", "DOUBLE", pa.float64(), "0|1|-1|2.5|-0.125|1024", "NaN|Infinity|-Infinity|-0|1e308|5e-324"),
    "s": _column("text", "VARCHAR", pa.string(), _TEXTS, "\\|ȺȾ|İß|12|-1.5|2024-02-29|😀"),
    "t": _column("text", "VARCHAR", pa.string(), "|a|b|c|é|%a%|_b%|abc|%c"),
    "d": _column("date", "DATE", pa.date32(), "1970-01-01|1969-12-31|2000-02-29|2021-01-03|2024-12-31", "0001-01-01"),
    "ts": _column(
        "stamp",
        "TIMESTAMP",
        pa.timestamp("us"),
        "1970-01-01 00:00:00|1969-12-31 23:59:59.999999|2000-02-29 12:30:00|2024-12-31 00:00:00|2023-01-31 08:05:01.5",
        "9999-12-31 23:59:59.999999",
    ),
}

KINDS = ("bool", "int", "dec", "float", "text", "date", "stamp")

# {name} is an expression of that kind, or one of these words. `any` is one kind for the whole template.
_WORDS = {
    "op": ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"],
    "not": ["", "NOT"],
    "sign": ["+", "-"],
    "arithmetic": ["+", "-", "*", "/", "//", "%"],
    "count": ["0", "1", "2", "5", "13"],
    "places": ["-2", "0", "1", "3"],
    "field": ["year", "quarter", "month", "week", "day", "dow", "isodow", "doy", "isoyear", "decade", "century"],
    "unit": ["year", "quarter", "month", "week", "day", "hour", "minute", "second"],
    "span": ["1 day", "1 month", "-13 months", "1 year 2 days", "36 hours", "1 microsecond"],
    "pattern": ["%", "", "a%", "%c", "%b%", "a%c%", "_", "_b%", "%é", "abc", "%ca%bc%", "h_llo", "__語", "t%e byte%"],
    "number_type": ["SMALLINT", "INT", "BIGINT", "DECIMAL(5,1)", "DECIMAL(18,6)", "DECIMAL(38,20)", "REAL", "DOUBLE"],
}
_MIXED_KINDS = {"exact": ("int", "dec"), "number": ("int", "dec", "float"), "moment": ("date", "stamp")}

_FOR_ANY_KIND: list[Template] = [
    "CASE WHEN {bool} THEN {any} END",
    "CASE WHEN {bool} THEN {any} WHEN {bool} THEN {any} ELSE {any} END",
    "CASE {int} WHEN 1 THEN {any} WHEN {int} THEN {any} ELSE {any} END",
    "coalesce({any}, {any}, {any})",
    "nullif({any}, {any})",
    "greatest({any}, {any})",
    "least({any}, {any}, {any})",
]

# A pair is Skua's spelling and DuckDB's, in which $1 is the first slot.
_PORTABLE: dict[str, list[Template]] = {
    "bool": [
        *["{any} {op} {any}", "{any} {op} {literal}"] * 3,
        *["{bool} AND {bool}", "{bool} OR {bool}", "NOT {bool}"] * 2,
        "{exact} {op} {exact}",
        "{int} {op} {float}",
        "{moment} {op} {moment}",
        "{any} IS {not} NULL",
        "{bool} IS {not} TRUE",
        "{any} {not} BETWEEN {any} AND {any}",
        "{any} {not} IN ({literal}, {literal}, {any})",
        "{any} {not} IN (" + ", ".join(["{literal}"] * 10) + ")",
        "{text} {not} LIKE '{pattern}'",
        "{text} {not} ILIKE '{pattern}'",
        "{text} LIKE {text}",
        "starts_with({text}, {text})",
    ],
    "int": [
        "{int} {sign} {int}",
        "{int} * {int}",
        ("{int} / nullif({int}, 0)", "$1 // nullif($2, 0)"),
        "{int} % nullif({int}, 0)",
        "- {int}",
        "abs({int})",
        "CAST({exact} AS BIGINT)",
        "CAST({float} AS INT)",
        "CAST({bool} AS INT)",
        "length({text})",
        "strpos({text}, {text})",
        "{date} - {date}",
        "extract({field} FROM {moment})",
        "hour({stamp}) * 60 + minute({stamp})",
    ],
    "dec": [
        "{dec} {sign} {exact}",
        "{exact} * {dec}",
        "{dec} % nullif({dec}, 0)",
        "- {dec}",
        "abs({dec})",
        # DuckDB keeps all 38 digits here, and then drops places from whatever the result meets.
        ("round({dec}, {places})", "CAST(round($1, $2) AS DECIMAL(18,3))"),
        ("floor({dec})", "CAST(floor($1) AS DECIMAL(18,0))"),
        ("ceil({dec})", "CAST(ceil($1) AS DECIMAL(18,0))"),
        ("trunc({dec})", "CAST(trunc($1) AS DECIMAL(18,0))"),
        "CAST({exact} AS DECIMAL(12,1))",
        "CAST({exact} AS DECIMAL(30,6))",
    ],
    "float": [
        "CAST({float} AS DOUBLE) {sign} {float}",
        "CAST({float} AS DOUBLE) * {int}",
        "CAST({float} AS DOUBLE) / 4",
        "- {float}",
        "abs({float})",
        "floor({float})",
        "CAST({int} AS DOUBLE)",
    ],
    "text": [
        "{text} || {text}",
        "concat({text}, {int}, {text})",
        "upper({text})",
        "lower({text})",
        "substring({text} FROM 1 + {count} FOR {count})",
        "substring({text}, 1 + {count})",
        "left({text}, {int} % 20)",
        "right({text}, {int} % 20)",
        "trim({text})",
        "ltrim({text}, {text})",
        "rtrim({text}, {text})",
        "replace({text}, {text}, {text})",
        "repeat({text}, {int} % 4)",
        "CAST({int} AS VARCHAR)",
        "CAST({moment} AS VARCHAR)",
    ],
    "date": [
        "{date} {sign} CAST({int} % 5000 AS INT)",
        "CAST({stamp} AS DATE)",
        "CAST(CAST({date} AS VARCHAR) AS DATE)",
    ],
    "stamp": [
        "{moment} {sign} INTERVAL '{span}'",
        "CAST({date} AS TIMESTAMP)",
        ("date_trunc('{unit}', {stamp})", "CAST(date_trunc('$1', $2) AS TIMESTAMP)"),
        "{stamp} + ({stamp} - {stamp})",
    ],
}

_OWN: dict[str, list[Template]] = {
    "bool": [
        *["{number} {op} {number}"] * 4,
        "CAST({number} AS {number_type}) {op} {number}",
        "{number} {not} IN (1, 2.5, 1e0, {number})",
        "{stamp} - {moment} {op} INTERVAL '{span}'",
    ],
    "int": ["{int} {arithmetic} {int}", "CAST({number} AS SMALLINT)", "round({int}, {places})", "sign({int})"],
    "dec": ["{dec} // {exact}", "{exact} % {dec}", "trunc({dec}, {places})", "CAST({number} AS DECIMAL(38,3))"],
    "float": [
        *["{float} {arithmetic} {number}"] * 3,
        "{exact} / {dec}",
        "CAST({number} AS REAL)",
        "CAST({text} AS DOUBLE)",
        "round({float}, {places})",
        "sqrt({number})",
        "ln({number})",
        "power({number}, {count})",
        "extract(epoch FROM {moment})",
    ],
    "text": ["CAST({any} AS VARCHAR)", "substring({text}, {int}, {int})", "CAST({stamp} - {stamp} AS VARCHAR)"],
    "date": ["{date} {sign} {int}", "make_date({int}, 2, 28)"],
    "stamp": ["{stamp} + INTERVAL '{span}' * {number}"],
}


@dataclass(frozen=True)
class Expression:
    kind: str
    sql: str
    duck_sql: str

    def on_constants(self, row: TextRow) -> str:
        """The same, with the values of one row in place of the columns."""
        return re.sub(r'"(\w+)"', lambda name: literal(COLUMNS[name[1]], row[name[1]]), self.sql)


def literal(column: Column, text: str | None) -> str:
    return f"CAST({'NULL' if text is None else quote_text(text)} AS {column.sql_type})"


class Generator:
    def __init__(self, seed: int, portable: bool) -> None:
        self._random = random.Random(seed)
        self._portable = portable

    def rows(self, count: int) -> list[TextRow]:
        """Values as text. The first third has no NULL and no wild value, so that it takes the fastest paths."""
        return [
            {name: self._value(column, row < count // 3) for name, column in COLUMNS.items()} for row in range(count)
        ]

    def expression(self) -> Expression:
        return self._expression(self._random.choice(("bool", "bool", *KINDS)), self._random.randint(1, 4))

    def column_test(self) -> Expression:
        """A comparison of a column, bare or cast, with constants: the kind that statistics can judge."""
        kinds = self._random.choice([_MIXED_KINDS["number"]] * 4 + [_MIXED_KINDS["moment"], ("text",), ("bool",)])
        column = self._leaf(self._random.choice(kinds), is_literal=False).sql
        targets = {"int": _WORDS["number_type"], "date": ["DATE", "TIMESTAMP", "TIMESTAMPTZ"]}.get(kinds[0])
        if targets and self._random.random() < 0.4:
            column = f"CAST({column} AS {self._random.choice(targets)})"
        a, b, c = (self._leaf(self._random.choice(kinds), is_literal=True).sql for _ in range(3))
        op = self._random.choice(_WORDS["op"])
        tests = [f"{column} {op} {a}", f"{a} {op} {column}", f"{column} IN ({a}, {b}, {c})"]
        sql = self._random.choice([*tests, f"{column} BETWEEN {a} AND {b}", f"{tests[0]} OR {column} IS NULL"])
        return Expression("bool", f"({sql})", f"({sql})")

    def _value(self, column: Column, is_plain: bool = False) -> str | None:
        if not is_plain and self._random.random() < 0.12:
            return None
        return self._random.choice(column.tame + ([] if is_plain or self._portable else column.wild))

    def _leaf(self, kind: str, is_literal: bool) -> Expression:
        name = self._random.choice([name for name, column in COLUMNS.items() if column.kind == kind])
        sql = f'"{name}"'
        if is_literal:
            text = self._value(COLUMNS[name])
            is_bare = kind in ("int", "dec") and text and (kind == "dec") == ("." in text)
            sql = f"({text})" if is_bare else literal(COLUMNS[name], text)
        return Expression(kind, sql, sql)

    def _expression(self, kind: str, depth: int) -> Expression:
        if depth == 0:
            return self._leaf(kind, is_literal=self._random.random() < 0.25)
        is_generic = self._random.random() < 0.2
        templates = _FOR_ANY_KIND if is_generic else _PORTABLE[kind] + ([] if self._portable else _OWN[kind])
        template = self._random.choice(templates)
        own, duck = template if isinstance(template, tuple) else (template, None)
        any_kind = kind if is_generic else self._random.choice(KINDS)
        parts = [self._part(slot, any_kind, depth) for slot in re.findall(r"{(\w+)}", own)]
        own = re.sub(r"{\w+}", "{}", own)
        duck_parts = [part.duck_sql for part in parts]
        duck = re.sub(r"\$(\d)", lambda slot: duck_parts[int(slot[1]) - 1], duck) if duck else own.format(*duck_parts)
        return Expression(kind, f"({own.format(*(part.sql for part in parts))})", f"({duck})")

    def _part(self, slot: str, any_kind: str, depth: int) -> Expression:
        if slot in _WORDS:
            word = self._random.choice(_WORDS[slot])
            return Expression("word", word, word)
        if slot == "literal":
            return self._leaf(any_kind, is_literal=True)
        kind = any_kind if slot == "any" else self._random.choice(_MIXED_KINDS.get(slot, (slot,)))
        return self._expression(kind, self._random.randrange(depth))


def to_arrow(rows: list[TextRow]) -> pa.Table:
    """The rows as a table, numbered by `id`."""
    arrays = {"id": pa.array(range(len(rows)), pa.int32())}
    for name, column in COLUMNS.items():
        texts = [row[name] for row in rows]
        if column.kind == "dec":
            arrays[name] = pa.array([text and Decimal(text) for text in texts], column.arrow_type)
        else:
            arrays[name] = pa.array(texts, pa.string()).cast(column.arrow_type)
    return pa.table(arrays)
