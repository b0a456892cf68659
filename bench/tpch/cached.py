"""TPC-H with Skua's data cache, against DuckDB on its own storage format."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from bench.engines import SKUA, PeerEngine
from bench.lineup import DUCKDB, Entrant, Lineup
from bench.peers.opening import Way
from bench.ratios import over
from bench.suite import Suite
from bench.tpch import suite as tpch
from bench.writers import copy_of
from harness.sql import quote_name, quote_text

_DATABASE = "tables.duckdb"
_CACHE = {"data_cache_enabled": True, "data_cache_max_size": "8GB"}
_LOADING_THREADS = 2


def _stored_by_duckdb(suite: Suite) -> Path:
    """The DuckDB that will read the database writes it, in its newest format."""
    with closing(PeerEngine(DUCKDB, suite, _LOADING_THREADS)) as peer:

        def write(folder: Path) -> None:
            peer.run_way(Way(f"ATTACH {quote_text(folder / _DATABASE)} AS stored (STORAGE_VERSION 'latest')"))
            for name in map(quote_name, suite.files):
                peer.run_way(Way(f"CREATE TABLE stored.{name} AS FROM {name}"))
            peer.run_way(Way("DETACH stored"))

        return copy_of(suite, f"in-duckdb-{peer.version}", write)


@contextmanager
def stage(scale: float, seed: int) -> Iterator[Lineup]:
    suite = tpch.load(scale, seed)
    folder = _stored_by_duckdb(suite)
    cached = replace(suite, title=f"{suite.title}, data cache against DuckDB's own format", settings=_CACHE)
    stored = replace(suite, files={}, duckdb_views=folder / _DATABASE)
    yield Lineup({SKUA: Entrant(SKUA, cached), DUCKDB: Entrant(DUCKDB, stored)}, [over(SKUA, DUCKDB)], copy=folder)
