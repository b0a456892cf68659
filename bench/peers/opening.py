"""What the driver and a peer's worker tell each other."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from harness import ROOT
from harness.minio import Access

PACKAGES = ROOT / ".venv/peers"
REQUESTS_AT_ONCE = 64  # for peers that have a setting like Skua's manifest_parallelism, whose default this is


@dataclass(frozen=True)
class Opening:
    """The fields but `threads` are those of a Suite."""

    threads: int
    files: Mapping[str, Sequence[str]]
    access: Access | None
    duckdb_views: Path | None
    memory_limit_bytes: int


@dataclass(frozen=True)
class Way:
    """One way to run a query: a text, and the name of one of the peer's modes."""

    text: str
    mode: str = ""


@dataclass(frozen=True)
class Opened:
    version: str
    run: Callable[[str], pa.Table]  # to the query's last row
    set_mode: Callable[[str], object] = lambda mode: None  # not timed


def prefer_peers_packages() -> None:
    """Those of requirements-peers.txt, over those that the tests use."""
    sys.path.insert(0, str(PACKAGES))
