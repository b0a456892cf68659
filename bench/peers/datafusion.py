"""DataFusion."""

import os
import tempfile
from pathlib import Path

from bench.peers.opening import Opened, Opening, Way, prefer_peers_packages
from bench.suite import Query

# Off by default, since it speeds some queries up and slows others down.
_FILTERS_IN_SCAN = "filters in the scan"


def ways(text: str, query: Query) -> list[Way]:
    text = text.replace("regexp_matches(", "regexp_like(")
    return [Way(text), Way(text, _FILTERS_IN_SCAN)] if "WHERE" in text.upper() or "LIMIT" in text else [Way(text)]


def open_peer(opening: Opening) -> Opened:
    prefer_peers_packages()
    os.environ["TOKIO_WORKER_THREADS"] = str(opening.threads)
    import datafusion

    config = datafusion.SessionConfig().with_target_partitions(opening.threads)
    runtime = datafusion.RuntimeEnvBuilder().with_disk_manager_os().with_greedy_memory_pool(opening.memory_limit_bytes)
    context = datafusion.SessionContext(config, runtime)
    context.sql("SET datafusion.runtime.metadata_cache_limit = '512M'")
    context.sql("SET datafusion.sql_parser.parse_float_as_decimal = true")
    for name, paths in opening.files.items():
        folder = Path(tempfile.mkdtemp())  # a table is a folder, which must hold just these files
        for number, path in enumerate(paths):
            (folder / f"{number:05}.parquet").symlink_to(path)
        context.register_parquet(name, folder)

    def set_mode(mode: str) -> None:
        for setting in ("pushdown_filters", "reorder_filters"):
            context.sql(f"SET datafusion.execution.parquet.{setting} = {mode == _FILTERS_IN_SCAN}")

    return Opened(datafusion.__version__, lambda sql: context.sql(sql).to_arrow_table(), set_mode)
