"""Merges changed and new rows into `lineitem`, against Spark with Iceberg."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median

import pyarrow.parquet as pq
from pyiceberg.manifest import DataFileContent

from bench.engines import SKUA
from bench.writes.case import Conditions, Figure, scratch_folder
from bench.writes.checks import TABLE, Checksum, WrongResultError, check_table, checksum, live_files
from harness import duck, spark
from harness.sql import quote_text
from harness.warehouse import open_catalog

SPARK = "spark"
COPY_ON_WRITE, MERGE_ON_READ = "copy-on-write", "merge-on-read"
KEYS_PER_SCALE = 100_000
WARM_UP_SCALE = 1.0  # enough rows for the JVM to compile its loops
TIME_TARGET = 1 / 5
_KEY = "l_orderkey, l_linenumber"
MERGE = f"""MERGE INTO {TABLE} AS t USING changes AS c
    ON t.l_orderkey = c.l_orderkey AND t.l_linenumber = c.l_linenumber
    WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""

Merger = Callable[[Path], float]  # runs MERGE on a warehouse, and gives its seconds


@dataclass(frozen=True)
class Workload:
    files: list[str]
    changes: Path
    key_count: int
    expected: Checksum


def _prepare(conditions: Conditions, changes: Path) -> Workload:
    """The keys are drawn from the whole table. Every tenth becomes a new line of its order, which has at most 7."""
    files, key_count = conditions.lineitem_files(), max(1, round(KEYS_PER_SCALE * conditions.scale))
    old, new = duck.parquet_source(files), duck.parquet_source([str(changes)])
    with duck.connect() as connection:
        connection.execute(f"""
            CREATE TABLE drawn AS SELECT {_KEY}, hash({_KEY}, {conditions.seed}) AS lot FROM {old}
                ORDER BY lot, {_KEY} LIMIT {key_count};
            COPY (SELECT line.* REPLACE (
                      line.l_linenumber + CASE WHEN lot % 10 = 0 THEN 7 ELSE 0 END AS l_linenumber,
                      CAST(l_quantity + 1 AS DECIMAL(15, 2)) AS l_quantity, reverse(l_comment) AS l_comment)
                  FROM {old} AS line JOIN drawn USING ({_KEY}) ORDER BY lot)
            TO {quote_text(changes)} (COMPRESSION zstd)""")
    merged = f"(SELECT t.* FROM {old} AS t ANTI JOIN {new} AS c USING ({_KEY}) UNION ALL SELECT * FROM {new})"
    return Workload(files, changes, key_count, checksum(merged))


def _lay_out(workload: Workload, mode: str, warehouse: Path) -> None:
    """Makes both tables of hard links, so that every run starts from the same bytes."""
    # Without the property, Iceberg's Java library would write gzip.
    properties = {"write.merge.mode": mode, "write.parquet.compression-codec": "zstd"}
    with open_catalog(warehouse) as catalog:
        catalog.create_namespace("default")
        for name, files in {TABLE: workload.files, "changes": [str(workload.changes)]}.items():
            table = catalog.create_table(("default", name), pq.read_schema(files[0]), properties=properties)
            links = [warehouse / f"{name}-{number}.parquet" for number in range(len(files))]
            for link, file in zip(links, files, strict=True):
                link.hardlink_to(file)
            table.add_files([link.as_uri() for link in links])


def _run(engine: str, merge: Merger, workload: Workload, mode: str) -> float:
    with scratch_folder() as warehouse:
        _lay_out(workload, mode, warehouse)
        seconds = merge(warehouse)
        check_table(engine, warehouse, workload.expected)
        has_deletes = any(file.content != DataFileContent.DATA for file in live_files(warehouse))
    if has_deletes != (mode == MERGE_ON_READ):
        raise WrongResultError(f"{engine} did not merge by {mode}")
    return seconds


def _merge_with_skua(conditions: Conditions, warehouse: Path) -> float:
    with conditions.start_skua(warehouse) as skua:
        return skua.execute(MERGE).seconds


@contextmanager
def _running_spark(threads: int, folder: Path) -> Iterator[Merger]:
    """With Spark's defaults, but for a heap of half the machine's memory."""
    heap_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    settings = {"spark.master": f"local[{threads}]", "spark.driver.memory": f"{heap_bytes >> 20}m"}
    with spark.running_jvm(folder, settings) as jvm_session:

        def merge(warehouse: Path) -> float:
            session, catalog = spark.open_warehouse(jvm_session, warehouse)
            start = time.perf_counter()
            session.sql(MERGE)
            seconds = time.perf_counter() - start
            catalog.close()
            return seconds

        yield merge


def measure(conditions: Conditions, mode: str) -> list[Figure]:
    with scratch_folder() as folder, ExitStack() as running:
        workload = _prepare(conditions, folder / "changes.parquet")
        warm_up = _prepare(replace(conditions, scale=min(conditions.scale, WARM_UP_SCALE)), folder / "warm-up.parquet")
        mergers: dict[str, Merger] = {SKUA: partial(_merge_with_skua, conditions)}
        if SPARK in conditions.engines:
            mergers[SPARK] = running.enter_context(_running_spark(conditions.threads, folder))
        rounds = [
            {engine: _run(engine, merge, work, mode) for engine, merge in mergers.items()}
            for work in [warm_up, *[workload] * conditions.repeats]
        ]
    seconds = {engine: median(times[engine] for times in rounds[1:]) for engine in mergers}
    return [
        Figure("keys", workload.key_count),
        Figure("rows afterwards", workload.expected.rows),
        Figure("seconds", seconds[SKUA], SPARK, seconds.get(SPARK), TIME_TARGET),
    ]
