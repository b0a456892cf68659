"""The SQL test runner must fail on each kind of wrong result, and the client on each kind of crash."""

from decimal import Decimal

import pytest

from harness.client import CrashError, Session
from tests.support import sql_file, sql_runner
from tests.support.modes import STANDARD_MODES, optimizer_passes

SORTED_AND_LIMITED = "query I\nSELECT n FROM generate_series(1, 3) AS t(n) ORDER BY n DESC LIMIT 1\n----\n3"


@pytest.fixture
def failures(tmp_path):
    def run(text, mode="default"):
        (tmp_path / "a.test").write_text(text + "\n")
        return [failure.reason for failure in sql_runner.run_file(sql_file.parse(tmp_path / "a.test"), mode)]

    return run


@pytest.mark.parametrize(
    "text",
    [
        "# A comment.\nquery ITTBI\nSELECT 1.50, '', 'a\tb', true, NULL\n----\n1.50\t(empty)\ta\\tb\ttrue\tNULL",
        "query I rowsort\nVALUES (2), (1)\n----\n1\n2",
        "query R\nSELECT 1e0 / 3\n----\n0.3333333333",
        "query I\nSELECT 1 WHERE false\n----",
        "statement error\nSELECT 1 / 0\n----\ndivision by zero\nSQLSTATE: 22012\n\nstatement ok\nSELECT 1 -- alive",
        "statement error\nSELECT 'open\n----\nSQLSTATE: 42601",
        "statement error\nSELECT 1 / (n - 90000) FROM generate_series(1, 90000) AS t(n)\n----\ndivision by zero",
        f"expect_pass top_n\n{SORTED_AND_LIMITED}",
        "expect_no_pass top_n\nquery I\nSELECT 1\n----\n1",
    ],
)
def test_records_that_pass(failures, text):
    assert failures(text) == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("query I\nSELECT 1.50\n----\n1.5", "row 1 differs"),
        ("query I\nVALUES (2), (1)\n----\n1\n2", "row 1 differs"),
        ("query R\nSELECT 1e0 / 3\n----\n0.33333333", "row 1 differs"),
        ("query R\nSELECT NULL\n----\n0", "row 1 differs"),
        ("query II\nSELECT 1, 2\n----\n1", "row 1 differs"),
        ("query I\nSELECT 1, 2\n----\n1\t2", "2 columns, expected 1"),
        ("query I\nSELECT 1", "1 rows, expected 0"),
        ("statement ok\nSELECT 1 / 0", "division by zero"),
        ("statement error\nSELECT 1\n----\nanything", "expected an error"),
        ("statement error\nSELECT 1 / 0\n----\noverflow", "wrong error"),
        ("statement error\nSELECT 1 / 0", "wrong error"),
        ("expect_pass top_n\nquery I\nSELECT 1\n----\n1", "did not change the plan"),
        (f"expect_no_pass top_n\n{SORTED_AND_LIMITED}", "changed the plan"),
        ("expect_no_pass nonesuch\nquery I\nSELECT 1\n----\n1", "no pass is named"),
    ],
)
def test_records_that_fail(failures, text, reason):
    (failure,) = failures(text)
    assert reason in failure


def test_modes_reach_the_program_and_can_be_skipped(failures):
    record = "query T\nSHOW threads\n----\n4"
    assert failures(record, "four_threads") == []
    assert len(failures(record, "one_thread")) == 1
    assert len(failures(f"skip_modes one_*\n{record}\n\n{record}", "one_thread")) == 1
    assert failures(f"file only_modes four_threads\n\n{record}\n\n{record}", "one_thread") == []


@pytest.mark.parametrize("name", STANDARD_MODES)
def test_each_mode_is_accepted(failures, name):
    assert failures(SORTED_AND_LIMITED, name) == []


def test_the_optional_passes_are_those_that_can_be_disabled(run_skua):
    passes = optimizer_passes()
    assert passes["top_n"]
    for name, is_optional in passes.items():
        assert (run_skua("-c", f"SET disabled_passes = '{name}'").returncode == 0) == is_optional, name


@pytest.mark.parametrize(
    "text",
    ["", "qeury I\nSELECT 1", "query\nSELECT 1", "query I", "skip_modes nonesuch\nstatement ok\nSELECT 1"],
)
def test_a_malformed_file_is_refused(failures, text):
    with pytest.raises(sql_file.FormatError):
        failures(text)


def test_bless_rewrites_only_what_differs(tmp_path):
    path = tmp_path / "a.test"
    right = "# Kept.\nquery R\nSELECT 1e0 / 3\n----\n0.3333333333\n\n"
    path.write_text(f"{right}query I\nVALUES (1), (2)\n----\n7\n\nstatement error\nSELECT 1 / 0\n")
    sql_runner.bless(path)
    blessed = "query I\nVALUES (1), (2)\n----\n1\n2\n\nstatement error\nSELECT 1 / 0\n----\ndivision by zero\n"
    assert path.read_text() == right + blessed


def test_decimals_reach_python_exactly(skua):
    digits = "1234567890123456789012345678.0123456789"
    (row,) = skua.rows(f"SELECT {digits}, 0.5e0")
    assert (row, tuple(map(type, row))) == ((Decimal(digits), 0.5), (Decimal, float))


ANSWER = """read line; echo '{"columns":[],"rows":[]}'"""


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("read line; kill -TERM $$", "SIGTERM"),
        ("exec sleep 60", "no answer in"),
        ("read line; echo half; echo more", "printed b'more'"),
        (f"{ANSWER}; echo '==1==ERROR: LeakSanitizer: detected memory leaks' >&2; exit 1", "a sanitizer reported"),
        (f"{ANSWER}; echo 'a.c:1:2: runtime error: shift' >&2", "a sanitizer reported"),
        (f"{ANSWER}; exit 3", "exit status 3"),
    ],
)
def test_a_crash_is_not_an_error_message(tmp_path, monkeypatch, script, reason):
    stand_in = tmp_path / "skua"
    stand_in.write_text(f"#!/bin/sh\n{script}\n")
    stand_in.chmod(0o755)
    monkeypatch.setenv("SKUA_BIN", str(stand_in))
    with pytest.raises(CrashError, match=reason), Session(timeout_seconds=2) as session:
        session.execute("SELECT 1")
