"""memory_limit and statement_timeout end a query with a clear error, and the session goes on."""

import re
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import client

MANY = "generate_series(1, 1000000000)"
# What cannot spill.
HUNGRY = {
    "one_group": f"SELECT length(string_agg('a longer text ' || n, '')) FROM {MANY} a(n)",
    "recursion": (
        "WITH RECURSIVE r(n, s) AS (SELECT 1, '' UNION SELECT n + 1, repeat('x', 100000) FROM r) SELECT max(n) FROM r"
    ),
    "one_value": "SELECT length(repeat('x', 1000000000))",
}
PAIRS = "generate_series(1, 200000) a(n) {} generate_series(1, 200000) b(m) {}"
EACH_ROW = f"SELECT count(*) FROM {MANY} t(n) WHERE {{}}"
SLOW = {
    "filter": "SELECT * FROM generate_series(1, 1000000000000) t(n) WHERE n % 7 = 8",
    "nested_loop": "SELECT count(*) FROM " + PAIRS.format("JOIN", "ON n + m < 0"),
    "long_chains": "SELECT count(*) FROM " + PAIRS.format("LEFT JOIN", "ON n % 2 = m % 2 AND n + m < 0"),
    "subquery": "SELECT count(*) FROM " + PAIRS.format("WHERE n > ALL (SELECT m FROM", "WHERE n * m % 7 = 9)"),
    "one_pattern": "SELECT repeat('a', 1000000) LIKE '%' || repeat('a_', 100000) || 'b%'",
    "pattern_in_each_row": EACH_ROW.format("(repeat('a', 1400) || n) LIKE '%' || repeat('a_', 350) || 'b%'"),
}
# Comparing every place of the text with the other argument would take minutes.
LINEAR = {
    "length(ltrim(repeat('a', 3000000) || 'c', repeat('b', 3000000) || 'a'))": 1,
    "length(rtrim('ê' || repeat('é😀', 500000), repeat('è', 1000000) || '😀é'))": 1,
    "trim(repeat('€', 500000) || 'a€b' || repeat('€', 500000), repeat('₭', 500000) || '€')": "a€b",
    "strpos(repeat('a', 3000000), repeat('a', 700000) || 'b' || repeat('a', 700000))": 0,
    "length(replace(repeat('a', 3000000), repeat('a', 700000) || 'b' || repeat('a', 700000), ''))": 3_000_000,
    "repeat('a', 4000000 + n) LIKE '%' || repeat('a', 1000000) || 'ba%'": False,
    "repeat('a', 4000000 + n) || 'ba' ILIKE '%' || repeat('A', 1000000) || 'BA%'": True,
}


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("name", HUNGRY)
def test_over_memory_limit(connect, name, threads):
    skua = connect(memory_limit="8MB", threads=threads)
    error = skua.error(HUNGRY[name])
    assert (error.sqlstate, error.message) == ("53200", "query needs more memory than memory_limit (8.0 MB)")
    assert skua.value("SELECT length(repeat('x', 2000000))") == 2_000_000


def test_the_process_stays_near_memory_limit(plain_build, connect):
    skua = connect(memory_limit="64MB", threads=4)
    for sql in HUNGRY.values():
        assert skua.error(sql).sqlstate == "53200"
    peak_kb = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{skua.pid}/status").read_text())[1])
    assert peak_kb < 1.5 * 64 * 1024


@pytest.mark.parametrize("threads", [1, 3])
def test_any_limit_gives_the_answer_or_the_error(connect, tmp_path, threads):
    """Each limit makes another allocation the one that is refused."""
    count = 30_000
    rows = pa.table({"id": range(count), "name": [f"a name of some length {n // 2}" for n in range(count)]})
    pq.write_table(rows, tmp_path / "t.parquet", row_group_size=count // 3)
    sql = """SELECT count(*), min(c) FROM (
        SELECT a.name, count(DISTINCT b.id) AS c FROM 't.parquet' a JOIN 't.parquet' b USING (name)
        GROUP BY a.name ORDER BY a.name OFFSET 1) g"""
    skua = connect(threads=threads)
    outcomes = set()
    for step in range(24):
        try:
            outcomes.update(skua.rows(f"SET memory_limit = '{int(1024 * 1.2**step)}KB'; {sql}"))
        except client.StatementError as error:
            outcomes.add(error.sqlstate)
    assert outcomes == {"53200", (count // 2 - 1, 2)}


@pytest.mark.slow
def test_an_idle_process_gives_its_memory_back(plain_build, skua):
    def resident_megabytes():
        return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{skua.pid}/status").read_text())[1]) // 1024

    assert skua.value("SELECT count(DISTINCT repeat('x', 300) || n) FROM range(2000000) AS t(n)") == 2000000
    assert resident_megabytes() > 600
    while resident_megabytes() > 300:  # or else the test's own limit ends it
        time.sleep(0.5)


def test_streaming_needs_little_memory(connect):
    skua = connect(memory_limit="8MB", threads=2)
    rows = "generate_series(1, 3000000) t(n)"
    assert skua.rows(f"SELECT n FROM {rows} ORDER BY n DESC LIMIT 2") == [(3_000_000,), (2_999_999,)]
    assert skua.rows(f"SELECT count(*) FROM {rows} GROUP BY n % 2") == [(1_500_000,)] * 2


def test_the_hint_names_the_limit_that_holds(connect):
    skua = connect(memory_limit="1MB")
    sql = "SELECT length(repeat('x', 2000000))"
    assert "SET GLOBAL" not in skua.error(sql).hint
    assert "SET GLOBAL" in skua.error(f"SET memory_limit = '1GB'; {sql}").hint
    assert skua.value(f"SET GLOBAL memory_limit = '1GB'; {sql}") == 2_000_000


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("name", SLOW)
def test_over_statement_timeout(name, threads):
    with client.Session(settings={"threads": threads, "statement_timeout": 150}, timeout_seconds=10) as skua:
        error = skua.error(SLOW[name])
        assert (error.sqlstate, error.message) == ("57014", "query ran past statement_timeout (150 ms)")
        assert skua.value("SET statement_timeout = none; SELECT 1") == 1


@pytest.mark.parametrize("expression", LINEAR)
def test_text_functions_take_linear_time(expression):
    with client.Session(timeout_seconds=10) as skua:
        assert skua.rows(f"SELECT {expression} FROM generate_series(1, 2) t(n)") == [(LINEAR[expression],)] * 2


@pytest.mark.slow
def test_a_runaway_pattern_is_an_error(skua):
    error = skua.error(r"SELECT repeat('a', 100) ~ '(a+)+\1[bc]'")
    assert (error.sqlstate, error.message) == (
        "54001",
        r'regular expression "(a+)+\1[bc]" is too complex for a text of 100 bytes',
    )


def test_a_pattern_that_outgrows_its_stack_is_an_error(skua):
    assert skua.error("SELECT repeat('ab', 10000000) ~ '^(a|b)*[cd]'").sqlstate == "54001"


def test_like_over_a_batch_of_long_texts(skua):
    text = "repeat('a', 1500000) || CASE WHEN n % 3 = 0 THEN 'xy' ELSE 'x' END"
    assert skua.rows(f"SELECT n FROM generate_series(1, 10) t(n) WHERE {text} LIKE '%xy%'") == [(3,), (6,), (9,)]


@pytest.mark.parametrize(
    "condition",
    [
        "strpos(repeat('ab', 20000000), 'aba' || n) > 0",
        "ltrim(repeat('a', 10000000), 'a' || n) <> ''",
        "substr(repeat('a', 10000000), n % 2 + 1) LIKE '%aba%'",
        "ltrim(repeat('a', 1000) || n, repeat('b', 10000000) || 'a') = ''",
        "levenshtein(repeat('a', 1000000), repeat('b', 1000000) || n) = 0",
        "repeat('a', 10000000) ~ ('[ab]*+[cd]|' || n)",
        # Each row stays far below the limit on steps, which would otherwise race with the timeout.
        "repeat('a', 19) ~ ('(a+)+\\1[bc]|' || n)",
    ],
)
def test_a_batch_that_shares_a_long_text_heeds_statement_timeout(condition):
    """The timeout leaves room to make the text, so that it strikes inside the first batch."""
    with client.Session(settings={"threads": 1, "statement_timeout": 1000}, timeout_seconds=5) as skua:
        assert skua.error(EACH_ROW.format(condition)).sqlstate == "57014"
