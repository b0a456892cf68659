"""The interactive shell: editing, history, completion, Ctrl-C and the progress bar."""

import re
import stat
import termios

import pexpect
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import client
from tests.support.terminal import CONTINUATION, CTRL_A, CTRL_C, CTRL_D, CTRL_R, LEFT, UP, Terminal, pasted
from tests.support.warehouse import Warehouse

ENDLESS = "SELECT sum(n % 7) FROM generate_series(1, 1000000000000) t(n);"


@pytest.fixture
def open_shell(tmp_path):
    """Starts shells at their first prompt. Each must end cleanly on Ctrl-D, unless the test ended it."""
    opened = []

    def start(*arguments, **options):
        opened.append(Terminal(tmp_path, *arguments, **options))
        opened[-1].wait_for_prompt()
        return opened[-1]

    yield start
    for terminal in opened:
        try:
            if not terminal.child.closed:
                terminal.child.timeout = 10
                terminal.press(CTRL_D)
                assert terminal.wait_for_exit() == 0
        finally:
            terminal.child.close(force=True)


@pytest.fixture
def shell(open_shell):
    return open_shell()


@pytest.fixture(scope="module")
def trips(tmp_path_factory):
    warehouse = Warehouse(tmp_path_factory.mktemp("shell") / "warehouse")
    with warehouse.catalog:
        warehouse.create("trips", pa.table({"fare_amount": [7], "fare_extra": [8], "Pick Up": [9], "größe": [10]}))
        warehouse.create("sales.orders", pa.table({"order_key": [11]}))
    return str(warehouse.path)


def test_a_statement_may_span_lines(shell):
    shell.enter("SELECT 'a;", CONTINUATION)
    shell.enter("\\q' AS v, -- not the end;", CONTINUATION)
    assert '{"v":"a;\\n\\\\q","w":2}' in shell.enter("2 AS w; SELECT", CONTINUATION)
    assert '{"n":3}' in shell.enter("3 AS n;")


def test_an_error_does_not_end_the_shell(shell):
    assert "ERROR: division by zero" in shell.enter("SELECT 1 / 0;")
    assert '{"n":1}' in shell.enter("SELECT 1 AS n;")


def test_pasted_lines_all_run(shell):
    shell.press("".join(f"SELECT\r\t{n} AS n;\r" for n in range(20)))
    for n in range(20):
        shell.wait_for(f'{{"n":{n}}}')
    shell.wait_for_prompt()


def test_a_pasted_tab_is_text(open_shell, trips):
    shell = open_shell("-w", trips)
    shell.press(pasted("SELECT 'a\tb' AS far\t,\r\t'\r\tc' AS w"))
    shell.wait_for(CONTINUATION)
    shell.press(" FROM tri\t;\r")
    shell.wait_for('{"far":"a\\tb","w":"\\n\\tc"}')
    shell.wait_for_prompt()


def test_a_long_line_pasted_during_a_query_is_whole(open_shell):
    shell = open_shell("--set", "statement_timeout=1500ms")
    shell.press(ENDLESS + "\r")
    shell.wait_for("░")
    shell.press(f"SET statement_timeout = 0; SELECT length('{'x' * 5000}') AS n;\r")
    shell.wait_for('{"n":5000}')
    shell.wait_for_prompt()


def test_the_terminal_is_left_as_it_was_found(shell):
    shell.press("\\q\r")
    shell.wait_for("\x1b[?2004l")
    shell.child.expect(pexpect.EOF)
    modes = termios.tcgetattr(shell.child.child_fd)[3]
    assert (modes & termios.ICANON, modes & termios.ECHO) == (termios.ICANON, termios.ECHO)
    assert shell.wait_for_exit() == 0


@pytest.mark.parametrize("redirection", ["", "2>&1"])
def test_results_can_be_redirected(tmp_path, redirection):
    command = f'exec "$0" --format csv > out.csv {redirection}'
    variables = client.environment() | {"HOME": str(tmp_path), "SKUA_HISTORY": ""}
    with pexpect.spawn("sh", ["-c", command, str(client.program())], cwd=tmp_path, env=variables) as child:
        child.send("SELECT 6 * 7 AS n;\r\\q\r")
        child.expect(pexpect.EOF)
    written = (tmp_path / "out.csv").read_text()
    assert child.exitstatus == 0
    assert "n\n42\n" in written if redirection else written == "n\n42\n"


def test_without_line_editing_the_terminal_still_erases(tmp_path):
    shell = Terminal(tmp_path, TERM="emacs")
    shell.wait_for("for help")
    shell.press("SELECT 12\x7f AS n;\r")
    shell.wait_for('{"n":1}')
    shell.press(CTRL_D)
    assert shell.wait_for_exit() == 0


def test_editing_works_on_characters_in_any_locale(open_shell):
    assert '{"v":"é日x本"}' in open_shell(LC_ALL="C").enter(f"'é日本' AS v;{LEFT * 8}x{CTRL_A}SELECT ")


@pytest.mark.parametrize("command", ["\\q", "quit", "EXIT;"])
def test_ways_to_leave(shell, command):
    shell.press(command + "\r")
    assert shell.wait_for_exit() == 0


def test_backslash_commands(open_shell, trips):
    shell = open_shell("-w", trips)
    assert '"trips"' in shell.enter("\\d")
    assert '"order_key"' in shell.enter("\\d sales.orders")
    assert "\\timing" in shell.enter("\\?")
    assert "unknown command \\x" in shell.enter("\\x")
    assert 'format "xml" does not exist' in shell.enter("\\format xml")
    shell.enter("\\format csv")
    shell.enter("\\timing")
    assert re.search(r"n\r\n42\r\nTime: [\d.]+ ms", shell.enter("SELECT 6 * 7 AS n;"))
    shell.enter("\\timing off")
    assert "Time:" not in shell.enter("SELECT 1;")


def test_history_recalls_a_whole_statement_in_a_later_shell(open_shell, tmp_path):
    first = open_shell()
    first.enter("SELECT 'é\\n' AS v, -- a comment", CONTINUATION)
    first.enter("2 AS w;")
    assert stat.S_IMODE((tmp_path / ".skua_history").stat().st_mode) == 0o600
    for shell in (open_shell(), first):
        shell.press(UP + "\r")
        shell.wait_for('{"v":"é\\\\n","w":2}')
        shell.wait_for_prompt()


def test_shells_side_by_side_keep_each_others_history(open_shell):
    first, second = open_shell(), open_shell()
    first.enter("SELECT 1 AS n;")
    second.enter("SELECT 2 AS n;")
    assert '{"n":1}' in open_shell().enter(UP + UP)


def test_ctrl_r_searches_the_history(shell):
    shell.enter("SELECT 1 AS needle;")
    shell.enter("SELECT 2 AS hay;")
    shell.press(CTRL_R + "needle\r")
    shell.wait_for('{"needle":1}')
    shell.wait_for_prompt()


def test_an_empty_history_path_stores_nothing(open_shell, tmp_path):
    shell = open_shell(SKUA_HISTORY="")
    shell.enter("SELECT 1 AS n;")
    assert '{"n":1}' in shell.enter(UP)
    assert list(tmp_path.iterdir()) == []


def test_history_never_overwrites_another_file(open_shell, tmp_path):
    (tmp_path / "notes").write_text("keep me\n")
    shell = open_shell(SKUA_HISTORY="notes")
    assert 'could not save the history to "notes"' in shell.enter("SELECT 1;")
    assert "could not save" not in shell.enter("SELECT 2;")
    assert (tmp_path / "notes").read_text() == "keep me\n"


def test_tab_completes_names(open_shell, trips):
    shell = open_shell("-w", trips)
    cases = {
        "sele\tfare_a\tFROM tri\t;": '{"fare_amount":7}',
        "SELECT pick\t, grö\tFROM trips;": '{"Pick Up":9,"größe":10}',
        'SELECT "Pi\tFROM trips;': '{"Pick Up":9}',
        "SELECT * FROM sal\tord\t;": '{"order_key":11}',
        "SELECT * FROM lake.sales.\t;": '{"order_key":11}',
        f"SELECT o.ord FROM sales.orders o;{LEFT * 21}\t": '{"order_key":11}',
        "SELECT * FROM generate_s\t5, 5) t(n);": '{"n":5}',
        "SHOW reference_m\t;": '{"reference_mode":"off"}',
        "SELECT 'tri\t' AS v;": '{"v":"tri"}',
    }
    for keys, result in cases.items():
        assert result in shell.enter(keys)


def test_tab_completes_writes_and_they_tell_their_rows(open_shell):
    shell = open_shell("-w", "warehouse")
    assert "affected" not in shell.enter("CREATE TABLE stock (thread_count INT) TBLPROP\t('a' = 'b');")
    cases = {
        "inse\tINTO sto\tVALUES (1), (2);": "(2 rows affected)",
        "upd\tsto\tSET thre\t= 3 WHERE thre\t= 1;": "(1 row affected)",
        "dele\tFROM stock WHERE false;": "(0 rows affected)",
        "COPY sto\tTO 'stock.csv';": "(2 rows affected)",
        "CALL s\tcomp\t'stock');": '"rewritten_data_files_count":0',
        "vac\tsto\t;": '"table_name":"stock"',
    }
    for keys, result in cases.items():
        assert result in shell.enter(keys)


def test_tab_lists_the_choices(open_shell, trips):
    shell = open_shell("-w", trips)
    shell.press("SELECT far\t\t")
    shell.wait_for("fare_amount  fare_extra")
    shell.wait_for("SELECT fare_")
    assert '{"fare_extra":8}' in shell.enter("e\tFROM trips;")


def test_ctrl_c_drops_the_statement_but_history_keeps_it(shell):
    shell.enter("SELECT 40 +", CONTINUATION)
    shell.press("oops")
    shell.wait_for("oops")
    shell.wait_until_idle()
    shell.press(CTRL_C)
    shell.wait_for_prompt()
    assert '{"n":1}' in shell.enter("SELECT 1 AS n;")
    assert '{"n":42}' in shell.enter(UP + UP + " 2 AS n;")


@pytest.mark.parametrize("threads", ["1", "4"])
def test_ctrl_c_cancels_the_query_and_the_rest_of_its_line(open_shell, threads):
    shell = open_shell("--set", f"threads={threads}")
    shell.enter("CREATE TEMPORARY VIEW v AS SELECT 1 AS n;")
    shell.press(f"{ENDLESS} SELECT 2 AS n;\r")
    shell.wait_for("░")
    shell.press(CTRL_C)
    shown = shell.wait_for_prompt()
    assert "\r\x1b[KERROR: query was cancelled" in shown
    assert '{"n":2}' not in shown
    assert '{"n":1}' in shell.enter("SELECT * FROM v;")


def test_ctrl_c_stops_a_result_that_is_being_printed(shell):
    shell.press("SELECT * FROM generate_series(1, 1000000000000) t(n);\r")
    shell.wait_for('{"n":')
    shell.press(CTRL_C)
    shell.wait_for("query was cancelled")
    shell.wait_for_prompt()


def test_the_progress_bar_fits_the_terminal(open_shell):
    shell = open_shell("--set", "statement_timeout=900ms", columns=30)
    shell.press(ENDLESS + "\r")
    bars = re.findall(r"\r( *\d+% [█░]+ [\d.]+ s)\x1b\[K", shell.wait_for("statement_timeout"))
    assert bars
    assert max(map(len, bars)) < 30
    shell.wait_for_prompt()


def test_the_progress_bar_moves(open_shell, tmp_path):
    pq.write_table(pa.table({"n": range(1_000_000)}), tmp_path / "t.parquet", row_group_size=10_000)
    shell = open_shell()
    shell.press("SELECT count(*) FROM 't.parquet', generate_series(1, 10000) t(m) WHERE n % m < 0;\r")
    shell.child.expect(r"\r +[1-9]\d?% ")
    shell.press(CTRL_C)
    assert "query was cancelled" in shell.wait_for_prompt()


def test_the_progress_bar_follows_the_writing_of_sorted_rows(open_shell):
    shell = open_shell("-w", "warehouse")
    shell.enter(
        "CREATE TABLE t (s TEXT) SORTED BY (s) TBLPROPERTIES (write.parquet.compression-codec = brotli, "
        "write.parquet.compression-level = 11, write.parquet.row-group-limit = 2000);"
    )
    shell.press("INSERT INTO t SELECT md5(n::TEXT) FROM range(200000) t(n);\r")
    shell.child.expect(r"\r +(49|[5-8]\d)% ")  # reading ends at 47%
    shell.press(CTRL_C)
    assert "query was cancelled" in shell.wait_for_prompt()


def test_the_progress_bar_follows_clustering(open_shell):
    shell = open_shell("-w", "warehouse")
    shell.enter("CREATE TABLE t AS SELECT n, md5(n::TEXT) AS s FROM range(200000) t(n);")
    shell.enter(
        "ALTER TABLE t SET (write.parquet.compression-codec = brotli, write.parquet.compression-level = 11, "
        "write.parquet.row-group-limit = 2000);"
    )
    shell.press("CALL sys.compact('t', order_by => 'n,s');\r")
    shell.child.expect(r"\r +(5[2-9]|[6-9]\d)% ")  # reading ends at 50%
    shell.press(CTRL_C)
    assert "query was cancelled" in shell.wait_for_prompt()


def test_a_dumb_terminal_gets_no_progress_bar(open_shell):
    shown = open_shell("--set", "statement_timeout=900ms", TERM="dumb").enter(ENDLESS)
    assert "statement_timeout" in shown
    assert "\x1b" not in shown
