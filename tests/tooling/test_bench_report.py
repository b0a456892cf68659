"""The figures that are made of measurements: the printed report, saved runs, and their table and chart."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from bench import publish, saved
from bench.lineup import SPEED_UP
from bench.measure import Measurement, Outcome
from bench.ratios import FASTEST, over
from bench.report import Report
from harness import ROOT

VERSIONS = {"skua": "skua 1", "skua-1t": "skua 1 (threads=1)", "duckdb": "duckdb 2", "polars": "polars 3"}
PEERS = ["duckdb", "polars"]
SVG = "{http://www.w3.org/2000/svg}"


def outcome(query, *seconds, **rest):
    cells = {label: Measurement([time], round(time * 2**20)) for label, time in zip(VERSIONS, seconds, strict=False)}
    return Outcome(query, cells, **rest)


OUTCOMES = [
    outcome("a", 1, 2, 4, 0.5, floor_seconds=0.25),
    outcome("b", 2, 4, 50, left_out={"polars": "failed: no\nway"}, floor_seconds=0.0),
    outcome("c", 100, 100, 1, 1, problem="skua disagrees"),
]
RUN = saved.Run("A <&> B", "python -m bench", "2 cores", VERSIONS, PEERS, OUTCOMES)


def run_module(*arguments):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def test_each_ratio_is_over_the_queries_that_both_ran(capsys):
    ratios = [over("skua", "duckdb"), over("skua", "polars", has_column=False), over("skua", FASTEST), SPEED_UP]
    report = Report(list(VERSIONS), ratios, PEERS, has_floor=True)
    for each in OUTCOMES:
        report.add(each)
    report.print_summary(dict.fromkeys(VERSIONS, 0), knows_answers=False)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[:2] == [
        "| a | 1000.0 | 2000.0 | 4000.0 | 500.0 | 250.0 | 0.25 | 2.00 | 2.00 | 1 | 2 | 4 | 0 |",
        "| b | 2000.0 | 4000.0 | 50000.0 | - | 0.00 | 0.04 | 0.04 | 2.00 | 2 | 4 | 50 | - |",
    ]
    assert lines[3].startswith("| total | 3000.0 | 6000.0 | 54000.0 | - | 250.0 |")
    assert {
        "skua/duckdb: geomean 0.10, from 0.04 (query b) to 0.25 (query a)",
        "skua/polars: geomean 2.00 over 1 of 2 queries, from 2.00 (query a) to 2.00 (query a)",
        "skua/fastest: geomean 0.28, from 0.04 (query b, against duckdb) to 2.00 (query a, against polars)",
        "polars is left out of query b: failed: no way",
        "FAILED, and left out of all figures: c",
    } <= set(lines)


def test_a_saved_run_replaces_the_one_with_its_title(tmp_path):
    other = saved.Run("other", "", "", VERSIONS, PEERS, OUTCOMES[:1])
    for run in (saved.Run(RUN.title, "", "", {}, [], []), other, RUN):
        saved.add(tmp_path / "runs.json", run)
    assert saved.load(tmp_path / "runs.json") == [RUN, other]


def test_the_table_shows_losses_absences_and_conditions():
    text = publish.markdown([RUN])
    assert "| Skua's time over | Queries | DuckDB | Polars | Each query's fastest |" in text
    assert "| A <&> B | 2, and 1 FAILED | 0.10 | 2.00 (1) | 0.28 | 2.00: `a`, Polars | 2, 50 | 2.00 |" in text
    assert "Skua 1, DuckDB 2, Polars 3. 2 cores." in text
    assert "- A <&> B: Polars b" in text


def test_the_bars_are_as_long_as_the_ratios():
    chart = ElementTree.fromstring(publish.svg([RUN]))
    _, duckdb, polars = (float(bar.get("width")) for bar in chart.iter(f"{SVG}rect"))
    assert polars / duckdb == pytest.approx(20, rel=0.01)
    assert {"A <&> B", "Skua 1, DuckDB 2, Polars 3", "2 cores"} <= {text.text for text in chart.iter(f"{SVG}text")}


def test_a_cached_run_is_saved_published_and_its_copy_discarded(tmp_path, monkeypatch):
    monkeypatch.setenv("SKUA_BENCH_DATA", str(tmp_path / "data"))
    runs, chart = tmp_path / "runs.json", tmp_path / "chart.svg"
    done = run_module("bench", "--suite=tpch-cached", "--scale=0.01", "--queries=3", "--discard", "--save", runs)
    assert (done.returncode, "The answers agree." in done.stdout) == (0, True), done.stdout + done.stderr
    assert "-in-duckdb-" in done.stderr
    assert [folder.name for folder in (tmp_path / "data").iterdir()] == ["tpch-sf0.01"]
    assert "DuckDB's own format, 2 threads | 1 |" in run_module("bench.publish", runs, "--chart", chart).stdout
    assert "DuckDB" in {text.text for text in ElementTree.parse(chart).iter(f"{SVG}text")}


def test_another_kind_of_file_is_refused_and_kept(tmp_path):
    path = tmp_path / "notes.json"
    path.write_text('{"mine": 1}')
    for command in (["bench", "--save", path], ["bench.publish", path]):
        done = run_module(*command)
        assert (done.returncode, "does not hold runs" in done.stderr) == (2, True)
    assert path.read_text() == '{"mine": 1}'


def test_a_writer_is_refused_where_it_would_be_ignored():
    assert "--writer is for the suites tpch, " in run_module("bench", "--suite=text", "--writer=skua").stderr
