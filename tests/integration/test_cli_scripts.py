"""Statements from -c, -f and a pipe: their order, where they end, and how their errors are shown."""

import json
import signal
import subprocess

import pytest

from harness import client

JSONL = ("--format", "jsonl")
ENDLESS_ROWS = "SELECT * FROM generate_series(1, 1000000000000)"


def values(done):
    return [value for line in done.stdout.splitlines() for value in json.loads(line).values()]


def start(*arguments, **streams):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([client.program(), *arguments], env=client.environment(), **(pipes | streams))


def test_commands_and_files_run_in_order_in_one_session(run_skua, tmp_path):
    (tmp_path / "a.sql").write_text("SELECT n + 1 FROM v;\nSELECT 3")
    view = "CREATE TEMPORARY VIEW v AS SELECT 1 AS n; SELECT n FROM v"
    done = run_skua(*JSONL, "-c", view, "-f", "a.sql", "-f", "-", "-c", "SELECT 5", stdin="SELECT 4")
    assert (done.returncode, values(done), done.stderr) == (0, [1, 2, 3, 4, 5], "")


@pytest.mark.parametrize("script", ["", " \n", ";;", "-- nothing", "/* nothing */ ;"])
def test_an_empty_script_succeeds(run_skua, script):
    for done in (run_skua("--format", "json", "-c", script), run_skua("--format", "json", stdin=script)):
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_only_a_bare_semicolon_ends_a_statement(run_skua):
    script = "SELECT ';' AS \";\"; -- ; '\nSELECT /* ; /* ; */ ' */ 2 AS `;`;\r\nSELECT 'it''s;'"
    assert values(run_skua(*JSONL, stdin=script)) == [";", 2, "it's;"]


def test_a_byte_order_mark_may_open_a_script(run_skua, tmp_path):
    (tmp_path / "a.sql").write_text("SELECT 1; SELECT '\ufeff'", encoding="utf-8-sig")
    assert values(run_skua(*JSONL, "-f", "a.sql", "-f", "-", stdin="\ufeffSELECT 2")) == [1, "\ufeff", 2]


def test_a_script_longer_than_one_read(run_skua):
    text = "é;" * 200_000
    script = f"SELECT '{text}';" + "".join(f"SELECT {n}; -- {'x' * 997}\n" for n in range(200))
    assert values(run_skua(*JSONL, stdin=script)) == [text, *range(200)]


@pytest.mark.parametrize("source", ["command", "file", "pipe"])
def test_the_first_error_stops_the_run(run_skua, tmp_path, source):
    script = "SELECT 1; SELECT 1 / 0; SELECT 3;"
    (tmp_path / "a.sql").write_text(script)
    arguments = {"command": ["-c", script, "-c", "SELECT 4"], "file": ["-f", "a.sql", "-f", "a.sql"], "pipe": []}
    done = run_skua(*JSONL, *arguments[source], stdin=script)
    assert (done.returncode, values(done)) == (1, [1])
    assert done.stderr.count("ERROR: division by zero") == 1


def test_keep_going_still_reports_the_failure(run_skua):
    done = run_skua(*JSONL, "--keep-going", "-c", "SELECT 1 / 0; SELECT 2")
    assert (done.returncode, values(done)) == (1, [2])
    assert "SQLSTATE: 22012" in done.stderr


def test_keep_going_with_json_gives_a_line_for_an_error(run_skua):
    done = run_skua("--format", "json", "--keep-going", "-c", "SELECT 'é', faer FROM (SELECT 1 AS fare) t")
    assert (done.returncode, done.stderr) == (1, "")
    assert json.loads(done.stdout)["error"] == {
        "sqlstate": "42703",
        "message": 'column "faer" does not exist',
        "hint": 'Did you mean "fare"?',
        "position": 13,
    }


def test_an_error_points_at_its_place(run_skua, tmp_path):
    (tmp_path / "a.sql").write_text(
        "SET threads = 1;\n\n-- fares\nSELECT 1,\n\t'日本', faer\nFROM (SELECT 1 AS fare) t;"
    )
    assert run_skua("-f", "a.sql").stderr.splitlines() == [
        'a.sql:5: ERROR: column "faer" does not exist',
        "LINE 2:  '日本', faer",
        "                 ^",
        'HINT: Did you mean "fare"?',
        "SQLSTATE: 42703",
    ]


def test_a_long_line_is_cut_around_the_place(run_skua):
    filler = "'é', " * 500
    _, line, caret, *_ = run_skua("-c", f"SELECT {filler}nowhere, {filler}1").stderr.splitlines()
    assert line.startswith("LINE 1: ...")
    assert line.endswith("...")
    assert len(line) < 120
    assert line.index("nowhere") == caret.index("^")


def test_an_error_at_the_end_points_at_the_last_token(run_skua):
    _, line, caret, *_ = run_skua("-c", "SELECT 1 +").stderr.splitlines()
    assert caret.index("^") == line.index("+")


def test_an_error_cannot_drive_the_terminal(run_skua):
    stderr = run_skua("-c", 'SELECT "\x1b[2J\x07\u202e"').stderr
    assert stderr.count(r"\u001B[2J\u0007\u202E") == 2


@pytest.mark.parametrize(
    ("script", "sqlstate"),
    [
        ("SELECT 'open", "42601"),
        ('SELECT "open', "42601"),
        ("SELECT 1 /* open", "42601"),
        ("/* open", "42601"),
        ("SELECT '\udcff';", "22021"),
        ("SELECT 1\0 + 1;", "22021"),
        ("SELECT " + "(" * 100_000 + "1" + ")" * 100_000, "54001"),
    ],
    ids=["text", "name", "comment", "only a comment", "not UTF-8", "NUL", "deep"],
)
def test_broken_text_is_an_error(run_skua, script, sqlstate):
    done = run_skua(stdin=script)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"SQLSTATE: {sqlstate}" in done.stderr


def test_a_pipe_answers_each_statement_as_it_ends():
    with start(*JSONL) as process:
        for piece, answer in [(b"SELECT 1 AS n; SELECT 'a;", b'{"n":1}\n'), (b"b' AS n;", b'{"n":"a;b"}\n')]:
            process.stdin.write(piece)
            process.stdin.flush()
            assert process.stdout.readline() == answer
        process.stdin.write(b"SELECT nothing;")
        process.stdin.flush()
        assert process.wait(60) == 1  # with its input still open


@pytest.mark.parametrize("name", ["table", "csv", "markdown", "jsonl", "json"])
def test_results_stream_and_stop_when_the_reader_leaves(name):
    with start("--format", name, "--set", "memory_limit=16MB", "-c", ENDLESS_ROWS) as process:
        assert len(process.stdout.read(100_000)) == 100_000
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (1, b"")


@pytest.mark.parametrize("arguments", [["-c", "SELECT 1"], ["--help"]])
def test_a_full_disk_is_an_error(arguments):
    with open("/dev/full", "wb") as full, start(*arguments, stdout=full) as process:
        assert process.stderr.read() == b"skua: could not write to standard output: No space left on device\n"
        assert process.wait(60) == 1


def test_ctrl_c_ends_a_script_so_that_its_caller_stops_too():
    with start(*JSONL, "--keep-going", "-c", f"SELECT 1 AS n; {ENDLESS_ROWS}; SELECT 2") as process:
        assert process.stdout.readline() == b'{"n":1}\n'
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
        assert process.returncode == -signal.SIGINT
