"""The engines that Skua is compared with. Each runs in a worker process of its own, `python -m bench.peers`.

To add a peer, write a function that opens it and add it to PEERS. It imports its library
itself, so that a worker loads only its own.
"""

from collections.abc import Callable

from bench.peers import clickhouse, datafusion, duck, polars, pyiceberg
from bench.peers.opening import Opened, Opening, Way
from bench.suite import Query

PEERS: dict[str, Callable[[Opening], Opened]] = {
    "duckdb": duck.open_plain,
    "duckdb-iceberg": duck.open_with_iceberg,
    "clickhouse": clickhouse.open_peer,
    "polars": polars.open_peer,
    "datafusion": datafusion.open_peer,
    "pyiceberg": pyiceberg.open_peer,
}
_WAYS: dict[str, Callable[[str, Query], list[Way]]] = {
    "clickhouse": clickhouse.ways,
    "polars": polars.ways,
    "datafusion": datafusion.ways,
}


def ways_of(peer: str, query: Query) -> list[Way]:
    """The ways in which the peer might run the query, the likeliest to be fastest first."""
    text = query.dialects.get(peer, query.peer_sql)
    return _WAYS[peer](text, query) if peer in _WAYS else [Way(text)]
