"""DuckDB: the newest that is installed, or where it needs extensions the one for which they are packaged."""

import tempfile
import warnings

from bench.peers.opening import Opened, Opening, prefer_peers_packages
from harness.sql import quote_text


def open_plain(opening: Opening, *extensions: str) -> Opened:
    if not opening.access and not extensions:
        prefer_peers_packages()
    from harness import duck

    connection = duck.connect(opening.duckdb_views)
    if opening.access:
        duck.reach(connection, opening.access)
        connection.execute("SET enable_http_metadata_cache = true; SET httpfs_connection_caching = true")
    else:
        connection.execute("SET enable_external_file_cache = false")
    duck.load_extensions(connection, *extensions)
    connection.execute(f"""
        SET threads = {opening.threads}; SET parquet_metadata_cache = true; SET enable_progress_bar = false;
        SET memory_limit = '{opening.memory_limit_bytes}B'; SET temp_directory = {quote_text(tempfile.mkdtemp())}""")
    duck.create_views(connection, opening.files)
    ((version,),) = connection.sql("SELECT version()").fetchall()
    # Results are a few rows, and the call that it advises takes longer for short queries.
    warnings.filterwarnings("ignore", "Arrow output on a DB-API result")
    connection.execute("SELECT 1").to_arrow_table()
    return Opened(version.removeprefix("v"), lambda sql: connection.execute(sql).to_arrow_table())


def open_with_iceberg(opening: Opening) -> Opened:
    return open_plain(opening, "avro", "iceberg")
