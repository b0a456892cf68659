"""What a benchmark is made of: queries, and the Iceberg warehouse that holds their tables unless they name files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.answers import Order, Row
from harness.minio import Access

EVERY_COLUMN = ("*",)  # as `order_by`: there are no ties, so the rows must come in just one order


@dataclass(frozen=True)
class Query:
    name: str
    sql: str  # Skua's text; it may create a view first, and the last statement gives the answer
    peer_sql: str
    order_by: tuple[str | int, ...] = ()  # the result columns that fix the order of rows, by name or position from 0
    limit: int | None = None
    dialects: Mapping[str, str] = field(default_factory=dict)  # by name, for peers that cannot take `peer_sql`
    expected: Sequence[Row] | None = None  # the answer, where the data's generator knows it
    polars_plan: str = ""  # the same query in bench/peers/polars_plans.py
    rounds_to: float = 0.0  # the unit to which it rounds floating-point values; engines differ on halves

    def order(self, column_names: Sequence[str]) -> Order:
        if self.order_by == EVERY_COLUMN:
            return Order(tuple(range(len(column_names))))
        keys = (key if isinstance(key, int) else column_names.index(key) for key in self.order_by)
        return Order(tuple(keys), self.limit)


@dataclass(frozen=True)
class Suite:
    title: str
    warehouse: Path | None
    namespace: str | None
    files: Mapping[str, Sequence[str]]  # each table's Parquet files, for peers that do not read the catalog
    queries: Sequence[Query]
    control: Path | None = None  # a warehouse to time Skua on as well; its rows differ, so its answers are not checked
    access: Access | None = None  # for tables on S3
    duckdb_views: Path | None = None  # a database that already has a view for each table, in place of `files`
    settings: Mapping[str, object] = field(default_factory=dict)  # Skua's
    memory_limit_bytes: int | None = None  # for every engine
