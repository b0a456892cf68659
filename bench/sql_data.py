"""Builds a warehouse whose rows are the results of queries: DuckDB computes them, and PyIceberg writes them."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from bench import generated
from harness import duck
from harness.warehouse import open_catalog


def row_ranges(row_count: int, rows_per_part: int) -> list[str]:
    """For each part, a FROM item that numbers its rows as `n`."""
    starts = range(0, row_count, rows_per_part)
    return [f"range({start}, {min(start + rows_per_part, row_count)}) AS numbers(n)" for start in starts]


def draw(source: str, stream: int, end: int | str) -> str:
    """A BIGINT from 0 up to `end` that depends only on `source`, a BIGINT. Streams are independent of each other."""
    return f"(hash(xor(({source})::BIGINT, {stream << 48})) % ({end})::UBIGINT)::BIGINT"


def build_warehouse(
    name: str, namespace: str, parts: Mapping[str, Sequence[str]], sources: Mapping[str, Sequence[str]] | None = None
) -> Path:
    """Each of a table's `parts` is a query without NULLs, which may read the Parquet files of `sources` as tables.

    A part is one snapshot. That bounds memory, and an interrupted build goes on from the first that is missing.
    """

    def write(warehouse: Path) -> None:
        print(f"Building {warehouse}", file=sys.stderr)
        with open_catalog(warehouse) as catalog, duck.connect() as connection:
            duck.create_views(connection, sources or {})
            catalog.create_namespace_if_not_exists(namespace)
            for table, queries in parts.items():
                identifier = (namespace, table)
                written = len(catalog.load_table(identifier).snapshots()) if catalog.table_exists(identifier) else 0
                for part, sql in enumerate(queries[written:], written + 1):
                    rows = connection.execute(sql).to_arrow_table()
                    schema = pa.schema(field.with_nullable(False) for field in rows.schema)
                    catalog.create_table_if_not_exists(identifier, schema).append(rows.cast(schema))
                    print(f"  {table} {part}/{len(queries)}: {rows.num_rows:,} rows", file=sys.stderr)

    return generated(name, write)
