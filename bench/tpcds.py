"""The TPC-DS suite. Its 99 texts are read at run time from DuckDB's package, and only ClickHouse needs changes."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bench.suite import Query, Suite
from bench.tpc_data import TPCDS
from harness import duck
from harness.warehouse import data_files

_ENDING = re.compile(r".*\bORDER BY (?P<keys>.+?)(?: LIMIT (?P<limit>\d+))? ?", re.IGNORECASE)
_PLAIN_KEY = re.compile(r"(?:\w+\.)?(\w+)(?: ASC| DESC)?(?: NULLS FIRST)?", re.IGNORECASE)


def _sort_columns(keys: str, names: Sequence[str]) -> tuple[int, ...]:
    """The result columns among the keys. Where none is, all columns: then the rows must come in just the same order."""
    lowered = [name.lower() for name in names]
    columns = []
    for key in re.sub(r"\([^()]*\)", "()", keys).split(","):
        if plain := _PLAIN_KEY.fullmatch(key.strip().lower()):
            if plain[1].isdigit():
                columns.append(int(plain[1]) - 1)
            elif lowered.count(plain[1]) == 1:
                columns.append(lowered.index(plain[1]))
    return tuple(columns or range(len(names)))


def _for_clickhouse(text: str) -> str:
    """Its names have case, it will not mix floats with decimals, and it keeps the table in a repeated column's name."""
    text = re.sub(r"\bCATALOG\b", "catalog", text)
    text = re.sub(r"(COALESCE\(\w+,0)\.0\)", r"\1)", text)
    return re.sub(r"\bv1\.(\w+),", r"v1.\1 AS \1,", text)


def _query(number: int, text: str, names: Sequence[str]) -> Query:
    line = " ".join(text.split())
    rounds_to = 0.01 if re.search(r"\bround\(.*?, ?2\)", line) else 0.0
    query = Query(str(number), text, text, dialects={"clickhouse": _for_clickhouse(text)}, rounds_to=rounds_to)
    ending = _ENDING.fullmatch(line)
    if not ending or ending["keys"].count(")") > ending["keys"].count("("):
        return query
    return replace(query, order_by=_sort_columns(ending["keys"], names), limit=int(ending["limit"] or 0) or None)


def load(scale: float, seed: int) -> Suite:
    """Builds the data if it is missing. The texts hold the specification's qualification values, whatever the seed."""
    warehouse = TPCDS.build(scale)
    files = data_files(warehouse, TPCDS.namespace)
    with duck.connect() as connection:
        duck.load_extensions(connection, "tpcds")
        duck.create_views(connection, files)
        texts = connection.sql("SELECT query_nr, rtrim(query, e'; \\n') FROM tpcds_queries()").fetchall()
        queries = [_query(number, text, connection.sql(text).columns) for number, text in texts]
    # The texts expect `/` on integers to keep the fraction.
    settings = {"integer_division": False}
    return Suite(f"TPC-DS SF{scale:g}", warehouse, TPCDS.namespace, files, queries, settings=settings)
