"""Copies of a suite's tables in another writer's files, with the rows in the same order."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq

from bench import generated
from bench.suite import Suite
from harness import client, duck
from harness.sql import quote_name, quote_text
from harness.warehouse import data_files, open_catalog

PYICEBERG = "pyiceberg"
_WRITE_TIMEOUT_SECONDS = 7200.0


def _write_with_duckdb(suite: Suite, namespace: str, warehouse: Path) -> None:
    """A file for each table, with Snappy and DuckDB's other defaults. PyIceberg only registers it."""
    with duck.connect() as connection, open_catalog(warehouse) as catalog:
        catalog.create_namespace(namespace)
        for name, paths in suite.files.items():
            path = warehouse / f"{name}.parquet"
            connection.execute(f"COPY (FROM {duck.parquet_source(paths)}) TO {quote_text(path)} (COMPRESSION snappy)")
            catalog.create_table((namespace, name), pq.read_schema(path)).add_files([f"file://{path}"])


def _write_with_skua(suite: Suite, namespace: str, warehouse: Path) -> None:
    """On one thread, since more would not keep the order of rows."""
    with client.Session(warehouse, {"threads": 1}, timeout_seconds=_WRITE_TIMEOUT_SECONDS) as session:
        session.execute(f"CREATE SCHEMA {quote_name(namespace)}")
        for name, paths in suite.files.items():
            source = f"read_parquet([{', '.join(map(quote_text, paths))}])"
            session.execute(f"CREATE TABLE {quote_name(namespace)}.{quote_name(name)} AS SELECT * FROM {source}")


_WRITERS: dict[str, Callable[[Suite, str, Path], None]] = {"duckdb": _write_with_duckdb, "skua": _write_with_skua}
WRITERS = [PYICEBERG, *_WRITERS]


def copy_of(suite: Suite, suffix: str, write: Callable[[Path], None]) -> Path:
    """The folder, beside the suite's warehouse, that `write` has filled."""

    def write_anew(folder: Path) -> None:
        print(f"Building {folder}", file=sys.stderr)
        for left_over in folder.iterdir():  # of an interrupted build
            if left_over.is_dir():
                shutil.rmtree(left_over)
            elif left_over.name != "lock":
                left_over.unlink()
        write(folder)

    assert suite.warehouse
    return generated(f"{suite.warehouse.name}-{suffix}", write_anew)


def written_by(writer: str, suite: Suite) -> Suite:
    """`suite` has PyIceberg's files."""
    if writer == PYICEBERG:
        return suite
    namespace = suite.namespace
    assert namespace
    warehouse = copy_of(suite, f"by-{writer}", lambda folder: _WRITERS[writer](suite, namespace, folder))
    title = f"{suite.title}, written by {writer}"
    return replace(suite, title=title, warehouse=warehouse, files=data_files(warehouse, namespace))
