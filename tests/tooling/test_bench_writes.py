"""The benchmark suite `writes`: its figures, the faults that it must report, and that it leaves no table behind."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from bench.skipping import clustering
from bench.writes import inserts, merge, partitions, suite
from bench.writes.case import Conditions, Figure
from harness import ROOT

SCALE = 0.01
SKUA_ALONE = Conditions(SCALE, seed=0, threads=2, repeats=1, engines={"skua"}, settings={})


@pytest.fixture
def scratch(monkeypatch):
    """The folders that runs are given."""
    folders = []
    make_folder = tempfile.mkdtemp

    def recording(**arguments):
        folders.append(make_folder(**arguments))
        return folders[-1]

    monkeypatch.setattr(tempfile, "mkdtemp", recording)
    yield
    assert folders
    assert not [folder for folder in folders if Path(folder).exists()]


def figures(output):
    """The cells of each row, by case and figure."""
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in output.splitlines() if line.startswith("|"))
    return {(name, figure): cells for name, figure, *cells in rows}


def run_cases(names):
    command = [sys.executable, "-m", "bench", "--suite=writes", f"--scale={SCALE}", "--repeats=1", f"--queries={names}"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert (done.returncode, "The answers agree." in done.stdout) == (0, True), done.stdout + done.stderr
    return figures(done.stdout)


def test_both_engines_load_with_each_codec():
    found = run_cases("load")
    assert found["load-zstd", "rows"][0] == "60,175"
    zstd, snappy = (found[name, "MB of Parquet"] for name in ("load-zstd", "load-snappy"))
    assert float(zstd[0]) < float(snappy[0])
    assert float(zstd[2]) < float(snappy[2])


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_spark_merges_in_both_modes():
    found = run_cases("merge")
    assert [found[name, "seconds"][1] for name in ("merge-cow", "merge-mor")] == ["spark", "spark"]


@pytest.mark.usefixtures("scratch")
def test_the_cases_without_a_peer(monkeypatch, capsys):
    monkeypatch.setattr(partitions, "PARTITIONS", 100)
    monkeypatch.setattr(inserts, "INSERTS", 120)
    assert suite.run(SKUA_ALONE, ["partitions", "merge-cow", "inserts"])
    found = figures(capsys.readouterr().out)
    assert found["partitions", "partitions"][0] == "100"
    assert found["partitions", "most files in a partition"][-1] == "at most 1: met"
    assert found["merge-cow", "keys"][0] == "1,000"
    assert 50 < int(found["merge-cow", "rows afterwards"][0].replace(",", "")) - 60_175 < 150
    assert found["merge-cow", "seconds"][1] == ""
    assert found["inserts", "ms of insert 120"][1] == "insert 10"
    assert found["inserts", "mean ms of inserts 21-120"][1] == "inserts 6-15"


@pytest.mark.usefixtures("scratch")
@pytest.mark.parametrize(
    ("right", "wrong", "problem"),
    [
        ("UPDATE SET *", "UPDATE SET l_quantity = c.l_quantity", "skua wrote Checksum("),
        ("USING changes", "USING absent", "does not exist"),
    ],
)
def test_a_wrong_value_and_an_error_fail_the_case(monkeypatch, capsys, right, wrong, problem):
    monkeypatch.setattr(merge, "MERGE", merge.MERGE.replace(right, wrong))
    assert not suite.run(SKUA_ALONE, ["merge-mor"])
    output = capsys.readouterr().out
    assert problem in output
    assert "seconds" not in output


def test_a_missed_target_is_named(monkeypatch, capsys):
    monkeypatch.setitem(suite.CASES, "slow", lambda _: [Figure("seconds", 1.0, "spark", 4.0, 0.2)])
    assert suite.run(SKUA_ALONE, ["slow"])
    assert figures(capsys.readouterr().out)["slow", "seconds"][-2:] == ["0.250", "at most 0.2: MISSED"]


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.usefixtures("scratch")
def test_clustering_meets_its_targets(monkeypatch, capsys):
    monkeypatch.setattr(clustering, "APPENDS", 3)
    assert suite.run(SKUA_ALONE, ["hilbert"], clustering.CASES)
    found = figures(capsys.readouterr().out)
    assert found["hilbert", "files, worst 1% box"][:3] == ["4", "all files", "200"]
    assert [cells[-1].rpartition(" ")[2] for cells in found.values() if "at most" in cells[-1]] == ["met"] * 6
