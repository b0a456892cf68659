"""TPC-H from object storage: with nothing cached, and with every file in Skua's file cache."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from bench import remote
from bench.engines import SKUA
from bench.lineup import DUCKDB, Entrant, Lineup
from bench.ratios import over
from bench.suite import Suite
from bench.tpc_data import TPCH
from bench.tpch import suite
from harness import client, duck
from harness.minio import Access, Bucket
from harness.sql import quote_name, quote_text
from harness.warehouse import open_catalog

_DUCKDB_ICEBERG = "duckdb-iceberg"
_LOCAL = "local"


def _upload(source: Path, folder: Path, bucket: Bucket) -> None:
    remote.upload_tables(source, TPCH.namespace, TPCH.rows_per_scale, folder, bucket)


def _serve(scale: float) -> AbstractContextManager[remote.Remote]:
    source = TPCH.build(scale)
    return remote.serve(f"{source.name}-s3", lambda folder, bucket: _upload(source, folder, bucket))


def _on_s3(local: Suite, s3: remote.Remote, state: str) -> Suite:
    title = f"{local.title} on {remote.DESCRIPTION}, {state}"
    return replace(local, title=title, warehouse=s3.folder, files={}, access=s3.delayed)


def _duckdb_sources(s3: remote.Remote) -> dict[str, dict[str, str]]:
    """For each way of running DuckDB, what a FROM clause needs for each table."""
    with open_catalog(s3.folder, **s3.direct.pyiceberg()) as catalog:
        tables = {identifier[-1]: catalog.load_table(identifier) for identifier in catalog.list_tables(TPCH.namespace)}
    return {
        DUCKDB: {
            name: duck.parquet_source([task.file.file_path for task in table.scan().plan_files()])
            for name, table in tables.items()
        },
        _DUCKDB_ICEBERG: {
            name: f"iceberg_scan({quote_text(table.metadata_location)})" for name, table in tables.items()
        },
    }


def _save_views(database: Path, sources: Mapping[str, str], access: Access) -> None:
    """Creating a view reads its files' footers, which a cold process must not have done."""
    with duck.connect() as connection:
        duck.reach(connection, access)
        duck.load_extensions(connection, "avro", "iceberg")
        connection.execute(f"ATTACH {quote_text(str(database))} AS saved")
        for name, source in sources.items():
            connection.execute(f"CREATE VIEW saved.{quote_name(name)} AS SELECT * FROM {source}")


@contextmanager
def stage_cold(scale: float, seed: int) -> Iterator[Lineup]:
    with _serve(scale) as s3, tempfile.TemporaryDirectory() as folder:
        tables = _on_s3(suite.load(scale, seed), s3, "cold")
        entrants = {SKUA: Entrant(SKUA, tables, cold=True)}
        for peer, sources in _duckdb_sources(s3).items():
            views = Path(folder, f"{peer}.db")
            _save_views(views, sources, s3.direct)
            entrants[peer] = Entrant(peer, replace(tables, duckdb_views=views), True, remote.peer_threads(peer))
        yield Lineup(entrants, [over(SKUA, DUCKDB), over(SKUA, _DUCKDB_ICEBERG)], s3.proxy)


def _fill_cache(cache_dir: str, access: Access) -> None:
    """In a process of its own, so that the downloads' memory does not pass for the timed engine's idle size."""
    with closing(client.Session(settings={"cache_dir": cache_dir}, env=access.environment())) as session:
        session.execute(f"SELECT lake_file_cache.add(path) FROM lake_file.list('s3://{remote.BUCKET}/warehouse/**')")


@contextmanager
def stage_cached(scale: float, seed: int) -> Iterator[Lineup]:
    """A second Skua reads the tables on local disk. DuckDB does so too, to check the answers."""
    local = suite.load(scale, seed)
    with _serve(scale) as s3, tempfile.TemporaryDirectory(dir=s3.folder) as cache:
        _fill_cache(cache, s3.delayed)
        entrants = {
            SKUA: Entrant(SKUA, _on_s3(local, s3, "file cache filled"), settings={"cache_dir": cache}),
            _LOCAL: Entrant(SKUA, local),
            DUCKDB: Entrant(DUCKDB, local),
        }
        yield Lineup(entrants, [over(SKUA, _LOCAL)], s3.proxy)
