"""The demo's queries give DuckDB's answers, and skip what their titles say."""

import re
import subprocess
import sys

import pytest

from harness import ROOT
from harness.duck import create_views
from harness.warehouse import data_files
from scripts.demo.__main__ import QUERIES
from scripts.demo.warehouse import build
from tests.support import assert_same_rows


def test_demo(tmp_path, connect, duck):
    command = [sys.executable, "-m", "scripts.demo", "--rides", "36500", "--folder", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(re.findall(r"^Time: [\d.]+ ms$", done.stdout, re.MULTILINE)) == len(QUERIES)
    skipped = re.findall(r"^Skipped (\d+) of \d+ manifests, (\d+) of (\d+) files", done.stdout, re.MULTILINE)
    assert skipped[0] == ("0", "0", "12")
    assert skipped[1][0] == "3"
    assert [int(files) - int(passed) for _, passed, files in skipped[1:3]] == [1, 1]

    create_views(duck, data_files(tmp_path / "demo", "default"))
    skua = connect(tmp_path / "demo")
    for sql in QUERIES.values():
        assert_same_rows(skua.rows(sql), duck.sql(sql).fetchall(), ordered=True)


def test_the_demo_replaces_only_its_own_folder(tmp_path):
    build(tmp_path / "example", 365)
    build(tmp_path / "example", 365)
    with pytest.raises(FileExistsError):
        build(tmp_path, 365)
    assert len(data_files(tmp_path / "example", "default")["rides"]) == 12
