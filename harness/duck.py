"""DuckDB, as the oracle of tests and a peer in benchmarks."""

from collections.abc import Mapping, Sequence

import duckdb

from harness.sql import quote_name, quote_text


def connect() -> duckdb.DuckDBPyConnection:
    """An in-memory database that never downloads an extension."""
    return duckdb.connect(config={"autoinstall_known_extensions": False})


def create_views(connection: duckdb.DuckDBPyConnection, files: Mapping[str, Sequence[str]]) -> None:
    """Makes each name a view over exactly its Parquet files."""
    for name, paths in files.items():
        listed = ", ".join(map(quote_text, paths))
        source = f"read_parquet([{listed}], hive_partitioning = false)"
        connection.execute(f"CREATE OR REPLACE VIEW {quote_name(name)} AS SELECT * FROM {source}")
