"""The command line: options, exit statuses, the choice of warehouse, and parameters."""

import re

import pyarrow as pa
import pytest

from tests.support.warehouse import Warehouse

CSV = ("--format", "csv")


@pytest.mark.parametrize("flag", ["-h", "--help"])
def test_help_runs_nothing(run_skua, flag):
    done = run_skua("-c", "SELECT 6 * 7", flag)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Usage: skua" in done.stdout
    assert "42" not in done.stdout


@pytest.mark.parametrize("flag", ["-V", "--version"])
def test_version(run_skua, flag):
    assert re.fullmatch(r"skua \d+\.\d+\.\d+\n", run_skua(flag).stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--fromat", "csv"], 'unknown option "--fromat"\nHINT: Did you mean "--format"?'),
        (["-x"], 'unknown option "-x"'),
        (["-é"], 'unknown option "-é"'),
        (["--"], 'unknown option "--"'),
        (["SELECT 1"], 'unexpected argument "SELECT 1"\nHINT: Put -c before SQL'),
        ([""], 'unexpected argument ""'),
        (["-c"], "option -c needs a value"),
        (["--timer=yes"], "option --timer takes no value"),
        (["--format", "xml"], 'format "xml" does not exist'),
        (["--format", "\x1b[2J"], r'format "\u001B[2J" does not exist'),
        (["-w", ""], "the warehouse's path is empty"),
        (["--set", "threads"], '--set takes NAME=VALUE, not "threads"'),
        (["--set", "thraeds=1"], 'setting "thraeds" does not exist\nHINT: Did you mean "threads"?'),
        (["--set", "threads=0"], 'value "0" is out of range for setting "threads"'),
        (["-f", "absent.sql"], 'could not read "absent.sql": No such file or directory'),
        (["-f", "."], 'could not read ".": Is a directory'),
        (["serve"], 'command "serve" is not supported'),
        (["mcp"], 'command "mcp" is not supported'),
    ],
)
def test_a_wrong_call_runs_nothing(run_skua, arguments, message):
    done = run_skua("-c", "SELECT 1", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"skua: {message}" in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["--format=csv", "--command=SELECT 1 AS n"],
        ["--format", "CSV", "-cSELECT 1 AS n"],
        ["-c", "-- a comment\nSELECT 1 AS n", "--format", "json", "--format", "csv"],
    ],
)
def test_spellings_of_an_option(run_skua, arguments):
    assert run_skua(*arguments).stdout == "n\n1\n"


def test_the_timer_writes_to_standard_error(run_skua):
    done = run_skua(*CSV, "--timer", "-c", "SELECT 1 AS n; SET threads = 1")
    assert done.stdout == "n\n1\n"
    assert re.fullmatch(r"(Time: \d+\.\d{3} ms\n){2}", done.stderr)


def test_the_last_set_wins_and_reset_returns_to_it(run_skua):
    sql = "SET threads = 7; RESET threads; SHOW threads; SHOW memory_limit"
    done = run_skua(*CSV, "--set", "threads=3", "--set", "THREADS=5", "--set", "memory_limit='64MB'", "-c", sql)
    assert done.stdout == "threads\n5\nmemory_limit\n64MB\n"


def test_the_warehouse_is_the_option_then_the_variable_then_the_default(run_skua, tmp_path):
    for name in ("option", "variable", "warehouse"):
        created = Warehouse(tmp_path / name)
        with created.catalog:
            created.create("t", pa.table({"place": [name]}))
    query = (*CSV, "-c", "SELECT * FROM t")
    assert run_skua(*query, "-w", "option/", env={"SKUA_WAREHOUSE": "variable"}).stdout == "place\noption\n"
    assert run_skua(*query, env={"SKUA_WAREHOUSE": "variable"}).stdout == "place\nvariable\n"
    assert run_skua(*query, env={"SKUA_WAREHOUSE": ""}).stdout == "place\nwarehouse\n"
    assert run_skua(*query).stdout == "place\nwarehouse\n"


@pytest.mark.parametrize("sql", ["SELECT * FROM t", "SHOW TABLES", "SHOW SCHEMAS", "DESCRIBE t", "USE sales"])
def test_reading_a_missing_warehouse_names_it(run_skua, tmp_path, sql):
    done = run_skua("-w", "no/such folder", "-c", sql)
    assert (done.returncode, done.stdout) == (1, "")
    assert '"no/such folder"' in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_reading_creates_no_default_warehouse(run_skua, tmp_path):
    assert run_skua(*CSV, "-c", "SHOW TABLES").stdout.count("\n") == 1
    assert 'table "t" does not exist' in run_skua("-c", "SELECT * FROM t").stderr
    assert list(tmp_path.iterdir()) == []


def with_parameters(run_skua, sql, *values):
    return run_skua("--format", "jsonl", "-c", sql, *(f"--param={value}" for value in values))


@pytest.mark.parametrize(
    ("sql", "values", "expected"),
    [
        ("SELECT $2 + 1 AS v, $1 AS w", ["a", "41"], '{"v":42,"w":"a"}\n'),
        ("SELECT ? + 1 AS v, ? AS w", ["41", "a"], '{"v":42,"w":"a"}\n'),
        ("SELECT $1 AS v", ["'; SELECT 2; --"], '{"v":"\'; SELECT 2; --"}\n'),
        ("SELECT $1 AS v, $1 IS NULL AS w", [""], '{"v":"","w":false}\n'),
        ("SELECT DATE '2025-03-01' > $1 AS v", ["2025-02-28"], '{"v":true}\n'),
        ("SELECT $1::DECIMAL(5, 2) * 2 AS v", ["1.25"], '{"v":2.50}\n'),
        ("SELECT 'abc' LIKE $1 AS v, 2 IN ($2, $3) AS w", ["a%", "1", "2"], '{"v":true,"w":true}\n'),
        ("SELECT * FROM generate_series(1, $1) t(v) ORDER BY v LIMIT $2 OFFSET $3", ["9", "1", "4"], '{"v":5}\n'),
        ("SELECT $1 AS v; SELECT $2 AS v; SELECT 3 AS v", ["a", "b"], '{"v":"a"}\n{"v":"b"}\n{"v":3}\n'),
    ],
)
def test_a_parameter_acts_as_a_quoted_literal(run_skua, sql, values, expected):
    done = with_parameters(run_skua, sql, *values)
    assert (done.stdout, done.stderr) == (expected, "")


@pytest.mark.parametrize(
    ("sql", "values", "sqlstate"),
    [
        ("SELECT $2", ["1"], "42P02"),
        ("SELECT $0", ["1"], "42P02"),
        ("SELECT $1 + 1", ["one"], "22P02"),
        ("SELECT $1", ["\udcff"], "22021"),
    ],
)
def test_a_bad_parameter_fails_the_statement(run_skua, sql, values, sqlstate):
    done = with_parameters(run_skua, sql, *values)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"SQLSTATE: {sqlstate}" in done.stderr
