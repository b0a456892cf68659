"""Who runs a suite, in what state, and whose times are set against whose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bench.engines import SKUA, Bounds, ColdEngine, Engine, PeerEngine, SkuaEngine
from bench.ratios import FASTEST, Ratio, over
from bench.suite import Suite
from harness.proxy import Proxy

CONTROL = "control"
DUCKDB = "duckdb"
SKUA_ON_ONE_THREAD = "skua-1t"
RIVALS = ["clickhouse", "polars", "datafusion"]
SPEED_UP = Ratio("speed-up", SKUA_ON_ONE_THREAD, SKUA)


@dataclass(frozen=True)
class Entrant:
    engine: str
    suite: Suite  # where its tables are
    cold: bool = False  # a new process for each run
    threads: int | None = None  # in place of the command's
    settings: Mapping[str, object] = field(default_factory=dict)  # Skua's, over those of the command

    def describe(self, version: str) -> str:
        return f"{self.engine} {version}" + (f" (threads={self.threads})" if self.threads else "")

    def start(self, threads: int, skua_settings: Mapping[str, object], bounds: Bounds) -> Engine:
        if self.cold:
            return ColdEngine(lambda: replace(self, cold=False).start(threads, skua_settings, bounds))
        threads = self.threads or threads
        if self.engine == SKUA:
            return SkuaEngine(self.suite, {**skua_settings, **self.settings, "threads": threads})
        return PeerEngine(self.engine, self.suite, threads, bounds)


@dataclass(frozen=True)
class Lineup:
    entrants: Mapping[str, Entrant]  # by label; one is "skua"
    ratios: Sequence[Ratio]
    proxy: Proxy | None = None  # whose log gives the request counts
    rivals: Sequence[str] = ()  # peers that are only left out of the queries in which they fail or disagree
    has_floor: bool = False
    copy: Path | None = None  # of the suite's data, which only this lineup reads

    @property
    def suite(self) -> Suite:
        return self.entrants[SKUA].suite

    def with_one_thread(self) -> "Lineup":
        added = {SKUA: self.entrants[SKUA], SKUA_ON_ONE_THREAD: replace(self.entrants[SKUA], threads=1)}
        return replace(self, entrants={**added, **self.entrants}, ratios=[*self.ratios, SPEED_UP])


def against_duckdb(suite: Suite) -> Lineup:
    entrants = {SKUA: Entrant(SKUA, suite)}
    if suite.control:
        entrants[CONTROL] = Entrant(SKUA, replace(suite, warehouse=suite.control))
    return Lineup(entrants | {DUCKDB: Entrant(DUCKDB, suite)}, [over(SKUA, DUCKDB), over(SKUA, CONTROL)])


def against_all(suite: Suite) -> Lineup:
    entrants = {engine: Entrant(engine, suite) for engine in (SKUA, DUCKDB, *RIVALS)}
    ratios = [over(SKUA, DUCKDB), *(over(SKUA, rival, has_column=False) for rival in RIVALS), over(SKUA, FASTEST)]
    return Lineup(entrants, ratios, rivals=RIVALS, has_floor=True)
