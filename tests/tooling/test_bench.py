"""The benchmark driver: the queries that it derives, the faults that it must report, and its baseline."""

import dataclasses
import re
import subprocess
import sys
from contextlib import closing

import pytest

from bench import measure
from bench.baseline import compare_with_baseline
from bench.engines import ColdEngine, PeerEngine, SkuaEngine
from bench.measure import Contest
from bench.suite import Query
from bench.tpch import suite as tpch
from bench.tpch.queries import derive_queries, read_domains
from harness import ROOT
from harness.answers import difference
from harness.duck import create_views

SCALE = 0.05


@pytest.fixture(scope="module")
def suite():
    return tpch.load(SCALE, 0)


@pytest.fixture(scope="module")
def domains(suite):
    return read_domains(suite.files)


@pytest.fixture(scope="module")
def contest(suite):
    with closing(SkuaEngine(suite, {})) as skua, closing(PeerEngine("duckdb", suite, 1)) as peer:
        yield Contest({"skua": skua, "duckdb": peer})


def run_bench(flags):
    command = [sys.executable, "-m", "bench", "--repeats=1", *flags.split()]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert (done.returncode, "The answers agree." in done.stdout) == (0, True), done.stdout + done.stderr
    return done.stdout


def first_row(output):
    """The first query's figures, by heading."""
    headings, _, cells, *_ = (line.split("|")[2:-1] for line in output.splitlines() if line.startswith("|"))
    return {heading.strip(): float(cell) for heading, cell in zip(headings, cells, strict=True)}


def test_the_domains_are_whole(domains):
    sizes = {name: len(values) for name, values in domains.items()}
    assert sizes == {
        "region": 5,
        "nation": 25,
        "nation and region": 25,
        "segment": 5,
        "ship mode": 7,
        "brand": 25,
        "container": 40,
        "color": 92,
        "type": 150,
        "type start": 30,
        "type end": 5,
    }


def test_skua_gets_the_specified_forms(domains):
    texts = {int(query.name): query.sql for query in derive_queries(domains, 10, 0)}
    assert list(texts) == list(range(1, 23))
    assert not any("CAST" in text for text in texts.values())
    assert "date '1998-12-01' - interval '90' day (3)" in texts[1]
    assert "date '1993-07-01' + interval '3' month" in texts[4]
    assert ".06 - 0.01 AND .06 + 0.01" in texts[6]
    assert "0.0000100000" in texts[11]
    assert "AS c_orders (c_custkey, c_count)" in texts[13]
    assert "VIEW revenue (supplier_no, total_revenue) AS" in texts[15]


def test_seeds_repeat_and_vary_every_query(domains):
    assert derive_queries(domains, 1, 7) == derive_queries(domains, 1, 7)
    for variants in zip(*(derive_queries(domains, 1, seed) for seed in range(1, 9)), strict=True):
        assert len({query.sql for query in variants}) > 1


@pytest.mark.parametrize("seed", [0, 5])
def test_both_forms_of_a_query_mean_the_same(duck, suite, domains, seed):
    create_views(duck, suite.files)
    for query in derive_queries(domains, SCALE, seed):
        expected = duck.sql(query.peer_sql)
        specified = duck.execute(query.sql.replace("day (3)", "day")).fetchall()  # DuckDB takes no precision there
        assert difference(specified, expected.fetchall(), query.order(expected.columns)) == "", query.sql


def test_a_wrong_answer_and_an_error_are_problems(contest):
    query = Query("q", "SELECT 1.50", "SELECT 1.5")
    outcome = contest.measure(query, repeats=2)
    assert (outcome.problem, len(outcome.measurements["skua"].times)) == ("", 2)
    assert "skua disagrees" in contest.measure(dataclasses.replace(query, sql="SELECT 1.51"), 1).problem
    assert "skua failed" in contest.measure(dataclasses.replace(query, sql="SELECT nothing"), 1).problem
    assert "duckdb failed" in contest.measure(dataclasses.replace(query, peer_sql="SELECT nothing"), 1).problem


def test_a_known_answer_overrules_engines_that_agree(contest):
    query = Query("q", "SELECT 1", "SELECT 1", expected=[(2,)])
    assert "disagrees" in contest.measure(query, 1).problem


@pytest.mark.parametrize(("repeated_up_to_seconds", "timed_runs"), [(100, 2), (0, 1)])
def test_a_cold_engine_keeps_nothing_between_runs(suite, monkeypatch, repeated_up_to_seconds, timed_runs):
    monkeypatch.setattr(measure, "REPEATED_UP_TO_SECONDS", repeated_up_to_seconds)
    query = Query("q", "CREATE TEMPORARY VIEW once AS SELECT 1; SELECT * FROM once", "", expected=[(1,)])
    with closing(ColdEngine(lambda: SkuaEngine(suite, {}))) as cold, closing(SkuaEngine(suite, {})) as warm:
        outcome = Contest({"cold": cold}).measure(query, repeats=2)
        assert (outcome.problem, len(outcome.measurements["cold"].times)) == ("", timed_runs)
        assert "already exists" in Contest({"warm": warm}).measure(query, repeats=2).problem


def test_peak_memory_follows_the_query(contest):
    sql = "SELECT count(DISTINCT n * 1000003) FROM generate_series(1, 2000000) AS t(n)"
    for measurement in contest.measure(Query("q", sql, sql), 1).measurements.values():
        assert measurement.peak_bytes > 2_000_000 * 8


def test_the_baseline_flags_a_loss_over_five_percent(tmp_path, capsys):
    def holds(ratio, replace=False):
        return compare_with_baseline(tmp_path / "baseline.json", "suite", {"1": ratio, "2": ratio * 2}, replace)

    assert holds(0.5)
    assert holds(0.52)
    assert not holds(0.53)
    assert "Queries more than 5% worse: 1 (+6%), 2 (+6%)" in capsys.readouterr().out
    assert holds(0.53, replace=True)
    assert holds(0.54)


def test_the_command_prints_times_ratios_and_memory(tmp_path):
    flags = [f"--scale={SCALE}", "--queries=6,15", "--repeats=1", "--scaling", f"--baseline={tmp_path}/saved.json"]
    flags.append("--engines=skua,duckdb")
    done = subprocess.run([sys.executable, "-m", "bench", *flags], cwd=ROOT, capture_output=True, text=True, check=True)
    assert re.search(r"^\| +15( \| +[\d.]+){9} \|$", done.stdout, re.MULTILINE)
    assert re.search(r"skua/duckdb: geomean \d", done.stdout)
    assert "The answers agree." in done.stdout
    assert (tmp_path / "saved.json").exists()


@pytest.mark.parametrize(
    "flags",
    [
        f"--suite=position-deletes --scale={SCALE} --queries=1,6",
        f"--suite=deletion-vectors --scale={SCALE} --queries=1,6",
        "--suite=equality-deletes --scale=0.004",
        "--suite=text --scale=0.01",
        pytest.param("--suite=skipping --scale=0.001", marks=pytest.mark.slow),
        "--suite=spilling --scale=0.03",
        "--suite=large-statements --scale=0.05",
        "--suite=local-planning --scale=0.003 --engines=skua,duckdb-iceberg,pyiceberg",
    ],
)
def test_the_other_suites_agree_with_the_peer(flags):
    assert ("skua/control: geomean" in run_bench(flags)) == ("--queries" in flags)


@pytest.mark.usefixtures("minio")
def test_each_cold_run_pays_for_every_manifest():
    output = run_bench("--suite=remote-planning --scale=0.01 --queries=10-none --engines=skua,duckdb-iceberg")
    row = first_row(output)
    round_trips = 12  # the metadata file, the manifest list and ten manifests
    assert row["skua requests"] == row["skua-serial requests"] == round_trips
    assert row["duckdb-iceberg requests"] >= round_trips
    assert row["skua-serial ms"] >= round_trips * 50


@pytest.mark.usefixtures("minio")
def test_tpch_on_s3_makes_requests_until_the_file_cache_is_filled():
    cold = first_row(run_bench(f"--suite=tpch-s3 --scale={SCALE} --queries=6 --engines=skua,duckdb"))
    assert min(cold["skua requests"], cold["duckdb requests"]) > 1
    assert first_row(run_bench(f"--suite=tpch-s3-cached --scale={SCALE} --queries=6"))["skua requests"] == 0


@pytest.mark.slow
@pytest.mark.usefixtures("minio")
def test_lookups_on_s3_are_counted_beside_the_metadata():
    lookup, metadata = (
        first_row(run_bench(f"--suite=skipping-s3 --scale=0.001 --repeats=1 --queries={query}"))["skua requests"]
        for query in ["appended-number", "appended-metadata"]
    )
    assert 0 < lookup - metadata <= 20
