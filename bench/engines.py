"""Each engine as the driver sees it: a process of its own that answers queries."""

import os
import pickle
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from bench import machine
from bench.peers import ways_of
from bench.peers.opening import Opening, Way
from bench.suite import Query, Suite
from harness import ROOT, client
from harness.answers import Row
from harness.sql import quote_name, split_statements

SKUA = "skua"
QUERY_TIMEOUT_SECONDS = 1800.0
PEER_MEMORY_SHARE = 0.45  # of the machine's
_OWN_LIMIT_SHARE = 0.8  # of the bound. A peer is told less, so that it can spill before it is killed
_WATCH_SECONDS = 0.1


class QueryError(Exception):
    """An engine refused a query or failed in it, and can take the next one."""


class UnavailableError(Exception):
    """A peer is not installed."""


@dataclass(frozen=True)
class Answer:
    seconds: float
    names: list[str]
    rows: list[Row]


@dataclass(frozen=True)
class Bounds:
    """A peer that passes one in a query is killed, and started again for the next."""

    seconds: float = QUERY_TIMEOUT_SECONDS
    memory_bytes: int = field(default_factory=lambda: round(PEER_MEMORY_SHARE * machine.memory_bytes()))


class Engine(Protocol):
    version: str
    pid: int

    def run(self, query: Query) -> Answer: ...

    def close(self) -> None: ...


class SkuaEngine:
    """The `skua` program on a pipe. A query's time includes printing its result as JSON."""

    def __init__(self, suite: Suite, settings: Mapping[str, object]) -> None:
        self.version = client.run("--version").stdout.split()[-1]
        variables = suite.access.environment() if suite.access else {}
        limit = {"memory_limit": f"{suite.memory_limit_bytes}B"} if suite.memory_limit_bytes else {}
        settings = {**suite.settings, **limit, **settings}
        self._session = client.Session(suite.warehouse, settings, timeout_seconds=QUERY_TIMEOUT_SECONDS, env=variables)
        if suite.namespace:
            self._session.execute(f"USE {quote_name(suite.namespace)}")
        self._session.execute("SELECT 1")
        self.pid = self._session.pid

    def run(self, query: Query) -> Answer:
        try:
            results = [self._session.execute(statement) for statement in split_statements(query.sql)]
        except client.StatementError as error:
            raise QueryError(error.message) from None
        return Answer(sum(result.seconds for result in results), results[-1].names, results[-1].rows)

    def close(self) -> None:
        self._session.close()


class PeerEngine:
    """A Python worker with the peer in it. A query's time ends when the peer has returned an Arrow table."""

    def __init__(self, name: str, suite: Suite, threads: int, bounds: Bounds | None = None) -> None:
        self._name = name
        self._bounds = bounds or Bounds()
        own_limit_bytes = suite.memory_limit_bytes or round(_OWN_LIMIT_SHARE * self._bounds.memory_bytes)
        self._opening = Opening(threads, suite.files, suite.access, suite.duckdb_views, own_limit_bytes)
        self._start()

    def ways(self, query: Query) -> list[Way]:
        return ways_of(self._name, query)

    def run(self, query: Query) -> Answer:
        return self.run_way(self.ways(query)[0])

    def run_way(self, way: Way, patience_seconds: float | None = None) -> Answer:
        try:
            self._send(way)
            self._watch(min(patience_seconds or self._bounds.seconds, self._bounds.seconds))
            reply = self._receive()
        except QueryError:
            self.restart()
            raise
        if isinstance(reply, str):
            raise QueryError(reply)
        seconds, table = reply
        rows = list(zip(*(column.to_pylist() for column in table.columns), strict=True))
        return Answer(seconds, table.column_names, rows)

    def restart(self) -> None:
        self.close()
        self._start()

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._scratch.cleanup()

    def _start(self) -> None:
        self._scratch = tempfile.TemporaryDirectory()  # for what it spills, which a killed worker cannot remove
        self._process = subprocess.Popen(
            [sys.executable, "-m", "bench.peers"],
            cwd=ROOT,
            env=os.environ | {"TMPDIR": self._scratch.name},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.pid = self._process.pid
        self._send((self._name, self._opening))
        try:
            reply = self._receive()
        except QueryError as error:
            self.close()
            raise client.CrashError(f"{self._name} did not start: {error}") from None
        if isinstance(reply, ImportError):
            self.close()
            raise UnavailableError(f"{reply}; `scripts/setup python peers` installs it")
        self.version: str = reply

    def _send(self, request: object) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # the read that follows reports how it ended
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()

    def _watch(self, seconds: float) -> None:
        """Waits for the reply to begin."""
        assert self._process.stdout
        deadline = time.monotonic() + seconds
        while not select.select([self._process.stdout], [], [], _WATCH_SECONDS)[0]:
            if time.monotonic() > deadline:
                raise QueryError(f"no answer in {seconds:.3g} s")
            if machine.resident_bytes(self.pid) > self._bounds.memory_bytes:
                raise QueryError(f"it took over {self._bounds.memory_bytes / 1e9:.3g} GB of memory")

    def _receive(self) -> Any:
        assert self._process.stdout
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise QueryError(f"its worker ended with status {self._process.wait()}") from None


class ColdEngine:
    """An engine that answers one query and is then replaced, so that it has no cache and no open connection."""

    def __init__(self, start: Callable[[], Engine]) -> None:
        self._start = start
        self._engine = start()
        self._is_used = False
        self.version, self.pid = self._engine.version, self._engine.pid

    def renew(self) -> None:
        if self._is_used:
            self._engine.close()
            self._engine, self._is_used = self._start(), False
            self.pid = self._engine.pid

    def run(self, query: Query) -> Answer:
        assert not self._is_used
        self._is_used = True
        return self._engine.run(query)

    def close(self) -> None:
        self._engine.close()
