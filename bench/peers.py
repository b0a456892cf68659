"""The engines that Skua is compared with, and the worker process that holds one of them.

To add a peer, write a function that opens it on the given files and add it to PEERS. It imports its library
itself, so that a worker loads only its own.
"""

import pickle
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pyarrow as pa

Files = Mapping[str, Sequence[str]]
RunQuery = Callable[[str], pa.Table]


def open_duckdb(files: Files, threads: int) -> tuple[str, RunQuery]:
    from harness import duck

    connection = duck.connect()
    connection.execute(f"SET threads = {threads}; SET parquet_metadata_cache = true")
    duck.create_views(connection, files)
    ((version,),) = connection.sql("SELECT version()").fetchall()
    return version.removeprefix("v"), lambda sql: connection.execute(sql).to_arrow_table()


# Each returns the peer's version, and a function that runs a query to its last row.
PEERS: dict[str, Callable[[Files, int], tuple[str, RunQuery]]] = {"duckdb": open_duckdb}


def serve() -> None:
    """Takes pickled requests on standard input: (peer, files, threads) first, then SQL texts, then None."""
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr

    def reply(message: Any) -> None:
        pickle.dump(message, replies)
        replies.flush()

    name, files, threads = pickle.load(requests)
    version, run_query = PEERS[name](files, threads)
    run_query("SELECT 1")
    reply(version)
    while (sql := pickle.load(requests)) is not None:
        start = time.perf_counter()
        try:
            table = run_query(sql)
            reply((time.perf_counter() - start, table))
        except Exception as error:
            reply(str(error))


if __name__ == "__main__":
    serve()
