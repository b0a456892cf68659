"""Peers: their bounds, how rivals are left out or spared, and that each of their ways gives DuckDB's answer."""

import dataclasses
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from bench import measure, tpcds
from bench.engines import Bounds, PeerEngine, QueryError, SkuaEngine
from bench.groups import suite as groups
from bench.lineup import RIVALS
from bench.measure import Contest
from bench.peers.opening import PACKAGES, Way
from bench.suite import Query, Suite
from bench.tpch import suite as tpch
from bench.web import data as web_data
from bench.web import suite as web
from harness import ROOT
from harness.answers import difference

NO_TABLES = Suite("none", None, None, {}, [])
ONE = Query("q", "SELECT 1", "SELECT 1")
ENDLESS = "SELECT max(hash(n)) FROM range(1000000000000) AS t(n)"
SLOW_ONE = "SELECT 1 WHERE sleep_ms(500) IS NULL"


def needs_peers(test):
    installed = PACKAGES / "installed"
    present = installed.exists() and installed.read_text() == (ROOT / "requirements-peers.txt").read_text()
    return pytest.mark.slow(pytest.mark.skipif(not present, reason="`scripts/setup peers` installs the peers")(test))


class ScriptedRival(PeerEngine):
    """A real worker, whose ways are the texts that a test gives it."""

    texts = ()

    def ways(self, query):
        return [Way(text, text) for text in self.texts]


@pytest.fixture(scope="module")
def contest():
    with ExitStack() as running:
        engines = {
            "skua": running.enter_context(closing(SkuaEngine(NO_TABLES, {}))),
            "duckdb": running.enter_context(closing(PeerEngine("duckdb", NO_TABLES, 1))),
            "rival": running.enter_context(closing(ScriptedRival("duckdb", NO_TABLES, 1))),
        }
        yield Contest(engines, rivals=["rival"])


def outcome_with(contest, *texts, query=ONE):
    contest.engines["rival"].texts = texts
    return contest.measure(query, repeats=3)


@pytest.mark.parametrize(("text", "reason"), [("SELECT 2", "disagrees: "), ("SELECT nothing", "failed: ")])
def test_a_rival_is_left_out_of_that_query_alone(contest, text, reason):
    outcome = outcome_with(contest, text)
    assert (outcome.problem, list(outcome.measurements)) == ("", ["skua", "duckdb"])
    assert outcome.left_out["rival"].startswith(reason)
    assert "rival" in outcome_with(contest, "SELECT 1").measurements


def test_a_rival_cannot_excuse_skua(contest):
    assert "skua disagrees" in outcome_with(contest, "SELECT 2", query=dataclasses.replace(ONE, sql="SELECT 2")).problem


def test_only_a_rival_may_cut_a_quotient_short(contest):
    third = Query("q", "SELECT 1e0 / 3", "SELECT 1e0 / 3")
    assert outcome_with(contest, "SELECT 0.3333", query=third).left_out == {}
    assert "disagrees" in outcome_with(contest, "SELECT 0.3200", query=third).left_out["rival"]
    assert "skua disagrees" in outcome_with(contest, query=dataclasses.replace(third, sql="SELECT 0.3333")).problem


def test_the_fastest_way_that_is_right_is_timed(contest, monkeypatch):
    monkeypatch.setattr(measure, "PATIENCE_SECONDS", 0.5)
    outcome = outcome_with(contest, "SELECT 2", SLOW_ONE, "SELECT 1", ENDLESS)
    assert outcome.measurements["rival"].mode == "SELECT 1"


@pytest.mark.parametrize(("slow_factor", "timed_runs"), [(2, 1), (1e9, 3)])
def test_a_slow_rival_runs_less_often(contest, monkeypatch, slow_factor, timed_runs):
    monkeypatch.setattr(measure, "SLOW_FACTOR", slow_factor)
    outcome = outcome_with(contest, SLOW_ONE)
    assert [len(each.times) for each in outcome.measurements.values()] == [3, 3, timed_runs]


def test_a_rival_that_holds_much_memory_is_restarted_after_its_runs(contest, monkeypatch):
    monkeypatch.setattr(measure, "SLOW_FACTOR", 1e9)
    monkeypatch.setattr(measure, "IDLE_SHARE", 0)
    before = {label: engine.pid for label, engine in contest.engines.items()}
    assert len(outcome_with(contest, "SELECT 1").measurements["rival"].times) == 3
    assert [label for label, engine in contest.engines.items() if engine.pid != before[label]] == ["rival"]


@pytest.mark.parametrize(
    ("bounds", "reason"),
    [(Bounds(seconds=1), "no answer in 1 s"), (Bounds(memory_bytes=20_000_000), "over 0.02 GB of memory")],
)
def test_a_peer_that_passes_a_bound_is_killed_and_started_again(bounds, reason):
    with closing(PeerEngine("duckdb", NO_TABLES, 1, bounds)) as peer:
        first = peer.pid
        with pytest.raises(QueryError, match=reason):
            peer.run_way(Way(ENDLESS))
        assert peer.pid != first
        assert not Path(f"/proc/{first}").exists()


@needs_peers
def test_the_peers_are_the_pinned_ones():
    pins = (ROOT / "requirements-peers.txt").read_text().splitlines()
    for name in ("duckdb", "polars", "datafusion"):
        with closing(PeerEngine(name, NO_TABLES, 1)) as peer:
            assert f"{name}=={peer.version}" in pins


def _picked(suite, names):
    return dataclasses.replace(suite, queries=[query for query in suite.queries if query.name in names.split()])


SUITES = {
    "tpch": lambda: tpch.load(0.01, 0),
    "tpcds": lambda: _picked(tpcds.load(0.1, 0), "2 17 36 47 49 58 66 75 78 83"),  # these need a rewrite or leeway
    "web": lambda: web.load(0.01, 0),
    "groups": lambda: groups.load(0.01, 0),
}


@needs_peers
@pytest.mark.parametrize("rival", RIVALS)
@pytest.mark.parametrize("name", SUITES)
def test_every_rival_runs_the_queries(name, rival):
    suite = SUITES[name]()
    with closing(PeerEngine("duckdb", suite, 2)) as duckdb, closing(PeerEngine(rival, suite, 2)) as peer:
        contest = Contest({"duckdb": duckdb, rival: peer}, rivals=[rival])
        for query in suite.queries:
            outcome = contest.measure(query, repeats=0)
            assert (query.name, outcome.problem, outcome.left_out) == (query.name, "", {})


@needs_peers
@pytest.mark.parametrize(
    ("load", "scale", "seed", "count"),
    [(tpch.load, 0.05, 0, 4), (tpch.load, 0.05, 3, 4), (web.load, 0.01, 0, 3), (groups.load, 0.01, 0, 1)],
)
def test_every_lazy_plan_of_polars_is_right(load, scale, seed, count):
    """The driver would pass over a wrong one in silence."""
    suite = load(scale, seed)
    planned = [query for query in suite.queries if query.polars_plan]
    assert len(planned) == count
    with closing(PeerEngine("duckdb", suite, 2)) as duckdb, closing(PeerEngine("polars", suite, 2)) as polars:
        for query in planned:
            expected = duckdb.run(query)
            for way in (way for way in polars.ways(query) if way.mode.startswith("lazy")):
                assert difference(polars.run_way(way).rows, expected.rows, query.order(expected.names)) == "", way


@needs_peers
@pytest.mark.parametrize("rival", RIVALS)
def test_a_rival_reads_just_the_files_of_the_table(rival, tmp_path, monkeypatch):
    monkeypatch.setenv("SKUA_BENCH_DATA", str(tmp_path))
    monkeypatch.setattr(web_data, "ROWS_PER_PART", 700)
    suite = web.load(0.0001, 0)
    suite = dataclasses.replace(suite, files={"views": suite.files["views"][1:]})
    with closing(PeerEngine(rival, suite, 2)) as peer:
        assert peer.run(suite.queries[0]).rows == [(1300,)]
