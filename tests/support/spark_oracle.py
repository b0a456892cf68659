"""Compares what Skua and Spark read from one Iceberg table."""

import operator
import random
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from harness.answers import difference, spelled
from tests.support import Session, quote_name, quote_text
from tests.support.spark import Spark

COMPARISONS = {"=": operator.eq, "<": operator.lt, ">=": operator.ge}
LINEAGE = ", _row_id, _last_updated_sequence_number"

# Spark's columns that Skua lacks, or gives in another form.
NOT_COMPARED = {
    "snapshots": set(),
    "history": set(),
    "refs": set(),
    "manifests": set(),
    "files": {"lower_bounds", "upper_bounds", "readable_metrics", "key_metadata"},
    "partitions": {"spec_id", "last_updated_at", "last_updated_snapshot_id"},
}


def _comparable(value: Any) -> Any:
    if isinstance(value, dict):
        return [[key, _comparable(value[name])] for key, name in sorted((str(spelled(name)), name) for name in value)]
    return list(map(_comparable, value)) if isinstance(value, list | tuple) else value


def _scalars(path: str, values: Sequence[Any], kind: Any) -> Iterator[tuple[str, Sequence[Any]]]:
    """A column, or each field inside its structs, with its value in each row."""
    if kind.typeName() == "struct":
        for field in kind:
            inner = [value and value[field.name] for value in values]
            yield from _scalars(f"{path}.{quote_name(field.name)}", inner, field.dataType)
    elif kind.typeName() not in ("array", "map"):
        yield path, values


def _filters(column: str, values: Sequence[Any], generator: random.Random) -> Iterator[tuple[str, list[bool]]]:
    """Conditions with the rows that they pass. Each row passes one, so a deleted row has its chance to come back."""
    yield f"{column} IS NULL", [value is None for value in values]
    present = [value for value in values if value is not None]
    if not present:
        yield f"{column} IS NOT NULL", [False] * len(values)
        return
    pivot = generator.choice(present)
    literal = pivot if isinstance(pivot, int | float | Decimal) else quote_text(spelled(pivot))
    for sign, passes in COMPARISONS.items():
        yield f"{column} {sign} {literal}", [value is not None and passes(value, pivot) for value in values]


def _metadata_query(source: str, columns: Sequence[str]) -> str:
    if columns[0] == "partition":
        # Spark adds up some partitions of different specs that have the same values, so both sides add up all.
        return f"SELECT m.partition, {', '.join(f'sum({total})' for total in columns[1:])} FROM {source} m GROUP BY 1"
    return f"SELECT {', '.join(f'm.{column}' for column in columns)} FROM {source} m"


class SparkOracle:
    """Each check holds for every one of `sessions`."""

    def __init__(self, spark: Spark, sessions: Mapping[str, Session]) -> None:
        self._spark = spark
        self._sessions = sessions

    def check_table(self, name: str, lineage: bool = False) -> None:
        """The rows now, at every snapshot and at every branch and tag, and the metadata tables."""
        table = self._spark.java_table(name)
        points = [*(snapshot.snapshotId() for snapshot in table.snapshots()), *map(quote_text, table.refs())]
        assert self.check_rows(name, lineage), "an empty table proves little"
        for point in points:
            self.check_rows(f"{name} VERSION AS OF {point}", lineage)
        for kind in NOT_COMPARED:
            self.check_metadata(name, kind)

    def check_rows(self, source: str, lineage: bool = False) -> list[tuple[Any, ...]]:
        """All rows, and those that pass filters on each column. Spark is given no filter, so it skips nothing."""
        query = f"SELECT *{LINEAGE if lineage else ''} FROM {source}"
        schema, rows = self._spark.query(query)
        expected = _comparable(rows)
        self._check(query, expected, schema.names)
        self._check(f"SELECT count(*) FROM {source}", [[len(rows)]])
        generator = random.Random(len(rows))
        for index, field in enumerate(schema):
            for column, values in _scalars(quote_name(field.name), [row[index] for row in rows], field.dataType):
                for condition, passed in _filters(column, values, generator):
                    kept = [row for row, passes in zip(expected, passed, strict=True) if passes]
                    self._check(f"{query} WHERE {condition}", kept)
        return rows

    def check_metadata(self, name: str, kind: str) -> None:
        source = f"default.default.{name}.{kind}"
        columns = [column for column in self._spark.session.table(source).columns if column not in NOT_COMPARED[kind]]
        rows = self._spark.rows(_metadata_query(source, columns))
        if kind == "manifests":
            # Spark spells a missing bound as a word.
            for summary in (summary for row in rows for summary in row[columns.index("partition_summaries")]):
                summary.update({key: None for key, value in summary.items() if value == "null"})
        self._check(_metadata_query(quote_name(f"{name}${kind}"), columns), _comparable(rows))

    def _check(self, query: str, expected: Sequence[Sequence[Any]], names: Sequence[str] | None = None) -> None:
        for mode, session in self._sessions.items():
            result = session.execute(query)
            problem = difference(_comparable(result.rows), expected)
            assert not problem, f"{query}\nin mode {mode}: {problem}"
            assert names is None or result.names == names, query
