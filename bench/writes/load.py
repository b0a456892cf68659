"""Loads `lineitem` from Parquet: Skua into an Iceberg table, and DuckDB into a Parquet file."""

import time
from statistics import median
from typing import NamedTuple

from bench.engines import SKUA
from bench.lineup import DUCKDB
from bench.writes.case import Conditions, Figure, scratch_folder
from bench.writes.checks import TABLE, Checksum, check_rows, check_table, checksum, live_files
from harness import duck
from harness.sql import quote_text

TIME_TARGET = 1.0
SIZE_TARGET = 1.05


class Load(NamedTuple):
    seconds: float
    megabytes: float


def _load_with_skua(conditions: Conditions, source: str, codec: str, expected: Checksum) -> Load:
    sql = f"""CREATE TABLE {TABLE} TBLPROPERTIES ('write.parquet.compression-codec' = '{codec}')
        AS SELECT * FROM {source}"""
    with scratch_folder() as warehouse:
        with conditions.start_skua(warehouse) as skua:
            seconds = skua.execute(sql).seconds
        check_table(SKUA, warehouse, expected)
        return Load(seconds, sum(file.file_size_in_bytes for file in live_files(warehouse)) / 1e6)


def _load_with_duckdb(conditions: Conditions, source: str, codec: str, expected: Checksum) -> Load:
    with scratch_folder() as folder:
        path = folder / "lineitem.parquet"
        with duck.connect() as connection:
            # Skua keeps no order either.
            connection.execute(f"SET threads = {conditions.threads}; SET preserve_insertion_order = false")
            start = time.perf_counter()
            connection.execute(f"COPY (SELECT * FROM {source}) TO {quote_text(path)} (COMPRESSION {codec})")
            seconds = time.perf_counter() - start
        check_rows(DUCKDB, duck.parquet_source([str(path)]), expected)
        return Load(seconds, path.stat().st_size / 1e6)


def _median_after_warm_up(loads: list[Load]) -> Load:
    return Load(*map(median, zip(*loads[1:], strict=True)))


def measure(conditions: Conditions, codec: str) -> list[Figure]:
    source = f"read_parquet([{', '.join(map(quote_text, conditions.lineitem_files()))}])"
    expected = checksum(source)
    ours, theirs = [], []
    for _ in range(1 + conditions.repeats):
        ours.append(_load_with_skua(conditions, source, codec, expected))
        if DUCKDB in conditions.engines:
            theirs.append(_load_with_duckdb(conditions, source, codec, expected))
    skua, peer = _median_after_warm_up(ours), _median_after_warm_up(theirs) if theirs else None
    return [
        Figure("rows", expected.rows),
        Figure("seconds", skua.seconds, DUCKDB, peer.seconds if peer else None, TIME_TARGET),
        Figure("MB of Parquet", skua.megabytes, DUCKDB, peer.megabytes if peer else None, SIZE_TARGET),
    ]
