"""Loads shuffled rows into many partitions, with little memory."""

from collections import Counter
from pathlib import Path
from statistics import median

from bench import generated
from bench.engines import SKUA
from bench.machine import MEBIBYTE, peak_memory_bytes
from bench.writes.case import Conditions, Figure, scratch_folder
from bench.writes.checks import TABLE, check_table, checksum, live_files
from harness import duck
from harness.sql import quote_text

PARTITIONS = 10_000
LIMIT_MEBIBYTES = 512
FILES_PER_PARTITION = 2


def _shuffled_lineitem(conditions: Conditions) -> str:
    def write(folder: Path) -> None:
        with duck.connect() as connection:
            connection.execute(f"""
                SET temp_directory = {quote_text(folder / "spilled")};
                COPY (SELECT * FROM {duck.parquet_source(conditions.lineitem_files())}
                      ORDER BY hash(l_orderkey, l_linenumber))
                TO {quote_text(folder / "lineitem.parquet")} (COMPRESSION zstd)""")

    folder = generated(f"tpch-sf{conditions.scale:g}-shuffled", write)
    return f"read_parquet({quote_text(folder / 'lineitem.parquet')})"


def measure(conditions: Conditions) -> list[Figure]:
    source = _shuffled_lineitem(conditions)
    expected = checksum(source)
    sql = f"CREATE TABLE {TABLE} PARTITIONED BY (bucket({PARTITIONS}, l_orderkey)) AS SELECT * FROM {source}"
    times, peak_bytes, most_files = [], 0, 0
    for _ in range(conditions.repeats):
        with scratch_folder() as warehouse:
            with conditions.start_skua(warehouse, memory_limit=f"{LIMIT_MEBIBYTES}MB") as skua:
                times.append(skua.execute(sql).seconds)
                peak_bytes = max(peak_bytes, peak_memory_bytes(skua.pid))
            check_table(SKUA, warehouse, expected)
            files_by_partition = Counter(file.partition[0] for file in live_files(warehouse))
            most_files = max(most_files, *files_by_partition.values())
    return [
        Figure("rows", expected.rows),
        Figure("partitions", len(files_by_partition)),
        Figure("seconds", median(times)),
        Figure("peak resident MiB", peak_bytes / MEBIBYTE, "the limit", LIMIT_MEBIBYTES, 1),
        Figure("most files in a partition", most_files, "the limit", FILES_PER_PARTITION, 1),
    ]
