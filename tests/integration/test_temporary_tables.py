"""Temporary tables: memory, cancelling, catalogs' tables beside them, and random changes against a model."""

import random

import pytest

from harness.client import StatementError
from tests.support.attaching import ids

LONG_ROWS = "SELECT g, repeat('x', 100) || g FROM generate_series({}, {}) AS g"


def test_a_table_belongs_to_its_connection_and_hides_a_catalogs(warehouse, skua, connect):
    warehouse.create("t", ids(1, 2))
    skua.execute("CREATE TEMP VIEW v AS TABLE t; CREATE TEMP TABLE t AS SELECT id * 10 AS id FROM t")
    assert skua.rows("SELECT (SELECT sum(id) FROM t), (SELECT sum(id) FROM default.t), sum(id) FROM v") == [(30, 3, 3)]
    assert skua.rows("SHOW TABLES") == [("t",), ("v",)]
    assert connect(warehouse.path).value("SELECT sum(id) FROM t") == 3
    assert skua.value("DROP TABLE t; SELECT sum(id) FROM t") == 3


def test_rows_count_against_the_limit_until_they_go(skua):
    skua.execute("SET GLOBAL memory_limit = '48MB'; CREATE TEMP TABLE t (id BIGINT PRIMARY KEY, s TEXT)")
    fill = f"INSERT INTO t {LONG_ROWS.format(1, 200_000)}"
    copy = f"CREATE TEMP TABLE u (id, s) AS {LONG_ROWS.format(1, 200_000)}"
    assert skua.error(f"INSERT INTO t {LONG_ROWS.format(1, 10**6)}").sqlstate == "53200"
    skua.execute(fill)
    for sql in (copy, "UPDATE t SET id = -id", f"INSERT INTO t {LONG_ROWS.format(200_001, 400_000)}"):
        assert skua.error(sql).sqlstate == "53200"
    assert skua.rows("SELECT count(*), min(id), max(id) FROM t") == [(200_000, 1, 200_000)]
    skua.execute(f"TRUNCATE t; {copy}")
    assert skua.error(fill).sqlstate == "53200"
    skua.execute(f"DROP TABLE u; {fill}")


def test_a_table_over_a_lowered_limit_can_be_dropped(skua):
    skua.execute(f"CREATE TEMP TABLE t (id, s) AS {LONG_ROWS.format(1, 200_000)}; SET GLOBAL memory_limit = '16MB'")
    assert skua.error("SELECT count(*) FROM t").sqlstate == "53200"
    assert skua.value("DROP TABLE t; SELECT 1") == 1


def test_a_cancelled_insert_changes_nothing(skua):
    skua.execute("CREATE TEMP TABLE t (id BIGINT PRIMARY KEY); INSERT INTO t VALUES (0); SET statement_timeout = 50")
    endless = "INSERT INTO t SELECT g FROM generate_series(1, 1000000000000) AS g WHERE g < 5000 OR g % 1000 = 0"
    assert skua.error(endless).sqlstate == "57014"
    assert skua.rows("RESET statement_timeout; INSERT INTO t VALUES (1); SELECT * FROM t") == [(0,), (1,)]


def test_threads_read_a_snapshot_while_the_table_grows(connect):
    skua = connect(threads=4)
    skua.execute(f"CREATE TEMP TABLE t (id BIGINT PRIMARY KEY, s TEXT); INSERT INTO t {LONG_ROWS.format(1, 70_001)}")
    for _ in range(2):
        skua.execute("INSERT INTO t SELECT id + (SELECT max(id) FROM t), nullif(s, repeat('x', 100) || 7) FROM t")
    assert skua.rows("SELECT count(*), max(id), count(s), count(DISTINCT s) FROM t") == [
        (280_004, 280_004, 280_001, 70_001)
    ]


def test_single_rows_fill_whole_batches(connect):
    """A batch for each of these rows would take over 30 MB."""
    skua = connect(memory_limit="16MB")
    skua.execute("SET GLOBAL memory_limit = '16MB'; CREATE TEMP TABLE t (id BIGINT)")
    skua.execute(";".join(f"INSERT INTO t VALUES ({n})" for n in range(2100)))
    assert skua.rows("SELECT * FROM t") == [(n,) for n in range(2100)]


def test_statistics_follow_the_rows(skua):
    def stats():
        return [row[2:7] for row in skua.rows("SHOW STATS FOR t")]

    skua.execute("CREATE TEMP TABLE t (id INT PRIMARY KEY, s TEXT); ANALYZE t")
    assert stats() == [(0, 0, None, None, None)] * 2 + [(None, None, 0, None, None)]
    skua.execute("INSERT INTO t SELECT g, 'v' || nullif(g % 4, 0) FROM generate_series(1, 3000) AS g")
    assert stats() == [(3000, 0, None, "1", "3000"), (3, 0.25, None, "v1", "v3"), (None, None, 3000, None, None)]
    assert skua.error("INSERT INTO t VALUES (-5, 'a'), (1, 'a')").sqlstate == "23505"
    skua.execute("INSERT INTO t SELECT id + 3000, s || 'x' FROM t")
    assert stats()[:2] == [(6000, 0, None, "1", "6000"), (6, 0.25, None, "v1", "v3x")]
    assert "(estimate=750)" in skua.explain("SELECT * FROM t WHERE s = 'v1'").splitlines()[0]
    skua.execute("DELETE FROM t WHERE id > 2")
    assert stats()[:2] == [(2, 0, None, "1", "2"), (2, 0, None, "v1", "v2")]


@pytest.mark.parametrize("seed", range(3))
def test_random_changes_agree_with_a_model(skua, seed):
    """Many statements fail after some of their rows went in, so the indexes must forget exactly those."""
    choose = random.Random(seed)
    skua.execute("CREATE TEMP TABLE t (id INT PRIMARY KEY, s TEXT UNIQUE)")
    model = {}
    failures = 0
    for _ in range(150):
        first, count, step = choose.randrange(20_000), choose.choice([1, 3, 40, 2500]), choose.choice([1, 7, 101])
        keys = range(first, first + count * step, step)
        action = choose.random()
        if action < 0.8:
            text = "CASE WHEN g % 3 > 0 THEN 'a long enough text ' || g % 30011 END"
            sql = f"INSERT INTO t SELECT g, {text} FROM generate_series({first}, {keys[-1]}, {step}) AS g"
            rows = [*model.items(), *((key, f"a long enough text {key % 30011}" if key % 3 else None) for key in keys)]
        elif action < 0.9:
            sql = f"UPDATE t SET id = id + {step} WHERE id >= {first}"
            rows = [(key + step * (key >= first), text) for key, text in model.items()]
        else:
            sql = f"DELETE FROM t WHERE id % 3 = {first % 3}"
            rows = [row for row in model.items() if row[0] % 3 != first % 3]
        texts = [text for _, text in rows if text]
        if len(dict(rows)) == len(rows) and len(set(texts)) == len(texts):
            skua.execute(sql)
            model = dict(rows)
        else:
            with pytest.raises(StatementError, match="23505"):
                skua.execute(sql)
            failures += 1
    assert 10 < failures < 140
    assert skua.rows("SELECT * FROM t ORDER BY id") == sorted(model.items())
