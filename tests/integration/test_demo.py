"""The demo needs no Python. Its queries give DuckDB's answers and skip what their titles say; its changes hold."""

import re
import shutil
import subprocess

import pytest

from harness import ROOT, client
from harness.warehouse import data_files, open_catalog

QUERIES = sorted((ROOT / "scripts/demo/queries").glob("*.sql"))
REFUNDED = "bike = 'electric' AND started_at >= '2025-03-10' AND started_at < '2025-03-17'"


@pytest.fixture
def run_demo(tmp_path):
    """Runs the script with nothing on PATH but five POSIX tools."""
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in ("cat", "dirname", "mkdir", "rm", "tr"):
        (tools / name).symlink_to(shutil.which(name))
    variables = client.environment() | {"PATH": str(tools), "SKUA_BIN": str(client.program())}

    def run(warehouse, rides, status=0):
        command = ["scripts/demo/run", warehouse, str(rides)]
        done = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True, check=False)
        assert (done.returncode, bool(done.stderr)) == (status, bool(status)), done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def printed_tables(output):
    """The rows of each result, as text."""
    bodies = re.findall(r"^├.*?\n(.*?)^└", output, re.MULTILINE | re.DOTALL)
    return [[[cell.strip() for cell in line.split("│")[1:-1]] for line in body.splitlines()] for body in bodies]


def test_demo(tmp_path, run_demo, duck):
    output = run_demo(tmp_path / "a demo", 36500)
    skipped = re.findall(r"^Time: [\d.]+ ms\nSkipped (\d+) of \d+ manifests, (\d+) of (\d+) files", output, re.M)
    assert len(skipped) == len(QUERIES)
    assert skipped[0] == ("0", "0", "12")
    assert skipped[1][0] == "3"
    assert [int(files) - int(passed) for _, passed, files in skipped[1:3]] == [1, 1]

    with open_catalog(tmp_path / "a demo") as catalog:
        rides, stations = catalog.load_table("default.rides"), catalog.load_table("default.stations")
    duck.register("stations", stations.scan().to_arrow())
    duck.register("rides", rides.scan().use_ref("before_refund").to_arrow())
    duck.register("rides_now", rides.scan().to_arrow())

    def answer(sql):
        return [list(map(str, row)) for row in duck.sql(sql).fetchall()]

    *results, revenues, _, snapshots = printed_tables(output)
    assert results == [answer(query.read_text()) for query in QUERIES]
    assert all(results)
    assert answer("SELECT count(*), count(DISTINCT ride_id) FROM rides_now") == [["36500", "36500"]]
    assert revenues == answer(f"SELECT sum(fare), sum(fare) FILTER (NOT ({REFUNDED})) FROM rides")
    assert revenues[0][0] != revenues[0][1] == answer("SELECT sum(fare) FROM rides_now")[0][0]
    assert snapshots[-2:] == [["overwrite", "13", "1"], ["replace", "12", "0"]]


def test_a_second_run_gives_the_same_rows(tmp_path, run_demo):
    first, second = (printed_tables(run_demo(tmp_path / "demo", 20000)) for _ in range(2))
    assert first[: len(QUERIES) + 1] == second[: len(QUERIES) + 1]
    assert len(data_files(tmp_path / "demo", "default")["rides"]) == 12


def test_the_demo_replaces_only_its_own_folder(tmp_path, run_demo):
    (tmp_path / "mine").touch()
    assert "exists, and the demo did not write it" in run_demo(tmp_path, 365, status=2)
    assert {path.name for path in tmp_path.iterdir()} == {"bin", "mine"}


def test_make_demo_sets_up_no_python():
    command = ["make", "--dry-run", "--no-print-directory", "demo"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["scripts/setup build", "scripts/build release", "scripts/demo/run"]
    packages = re.findall(r"^build .*", (ROOT / "scripts/packages.txt").read_text(), re.MULTILINE)
    assert packages
    assert not [line for line in packages if re.search("python|pip", line)]
