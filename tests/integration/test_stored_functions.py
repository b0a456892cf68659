"""SQL functions in skua.db, and the file's second format version."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.integration.test_attach_persistent import run_sqlite, write_version_1
from tests.support.attaching import ids


def version_of(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def test_other_processes_see_it_come_change_and_go(warehouse, skua, connect):
    other = connect(warehouse.path)
    assert other.error("SELECT net(10, 0.5)").sqlstate == "42883"
    skua.execute("CREATE FUNCTION net(price, discount = 0) AS price * (1 - discount) -- it's net")
    assert other.rows("SELECT net(10, 0.5), net(10)") == [(5, 10)]
    assert other.error("SELECT nett(1)").hint == 'Did you mean "net"?'
    assert other.error("CREATE FUNCTION NET() AS 1").sqlstate == "42723"
    other.execute("CREATE FUNCTION IF NOT EXISTS net() AS 1; CREATE OR REPLACE MACRO net(p) AS p || ''' DROP'")
    assert skua.value("SELECT net('x')") == "x' DROP"
    listed = "SELECT name, category, usage, summary FROM skua_functions() WHERE kind = 'sql'"
    assert skua.rows(listed) == [("net", "stored", "net(p)", "AS p || ''' DROP'")]
    skua.execute("DROP FUNCTION net")
    assert other.error("SELECT net(1)").sqlstate == "42883"


def test_only_a_stored_function_makes_the_file(warehouse, skua):
    skua.execute("CREATE TEMP FUNCTION f() AS 1; DROP FUNCTION IF EXISTS g; SELECT * FROM skua_functions()")
    assert skua.error("CREATE FUNCTION g() AS nothing").sqlstate == "42703"
    assert not (warehouse.path / "skua.db").exists()


def test_a_stored_body_means_the_same_on_every_connection(warehouse, skua, connect):
    warehouse.create("sales.t", ids(4))
    warehouse.create("other.t", ids(5))
    skua.execute("USE sales; CREATE FUNCTION one() AS 1; CREATE FUNCTION top() AS (SELECT max(id) + one() FROM t)")
    other = connect(warehouse.path)
    other.execute("USE other; CREATE TEMP TABLE t AS SELECT 100 AS id; CREATE TEMP FUNCTION one() AS 1000")
    assert other.rows("SELECT top(), one()") == [(5, 1000)]
    assert other.value("DROP FUNCTION one; SELECT one()") == 1
    assert other.error("DROP TEMP FUNCTION one").sqlstate == "42883"


def test_a_condition_in_a_body_skips_files(warehouse, skua):
    warehouse.create("t", ids(1, 2), ids(3, 4))
    skua.execute("CREATE FUNCTION is_new(id) AS id > 2; PREPARE newer AS SELECT id FROM t WHERE id > $1")
    assert skua.totals("SELECT id FROM t WHERE is_new(id)")["files_scanned"] == 1
    assert skua.totals("EXECUTE newer(2)")["files_scanned"] == 1


def test_processes_that_create_at_once(run_skua, tmp_path):
    def create(name):
        return run_skua("-w", tmp_path / "home", "-c", f"CREATE FUNCTION {name}() AS 1").returncode

    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(create, ["a", "same", "b", "same", "c", "same"]))
    assert (statuses[::2], sorted(statuses[1::2])) == ([0, 0, 0], [0, 1, 1])


def test_version_1_is_read_as_it_is_and_migrated_by_a_change(warehouse, skua, connect):
    warehouse.create("sales.t", ids(4))
    path = warehouse.path / "skua.db"
    write_version_1(path, "old", warehouse.path / "sales", json.dumps([["TYPE", "iceberg"]]))
    before = path.read_bytes()
    assert skua.error("SELECT f()").sqlstate == "42883"
    assert skua.value("DROP FUNCTION IF EXISTS f; SELECT count(*) FROM old.default.t JOIN sales.t USING (id)") == 1
    assert path.read_bytes() == before
    skua.execute("CREATE FUNCTION f() AS 1")
    assert version_of(path) == 3
    assert connect(warehouse.path).value("SELECT id + f() FROM old.default.t") == 5


def test_format_version_2_opens(warehouse, skua):
    """Spelled out, so that it goes on opening whatever later releases write."""
    path = warehouse.path / "skua.db"
    write_version_1(path, "old", warehouse.path, "[]")
    run_sqlite(
        path,
        """PRAGMA user_version = 2;
        CREATE TABLE functions (name TEXT NOT NULL PRIMARY KEY, parameters TEXT NOT NULL, body TEXT NOT NULL,
                                catalog TEXT NOT NULL, schema TEXT NOT NULL);
        CREATE TABLE statistics (table_id TEXT NOT NULL, field_id INTEGER NOT NULL, row_count INTEGER NOT NULL,
                                 null_count INTEGER NOT NULL, distinct_count INTEGER NOT NULL,
                                 PRIMARY KEY (table_id, field_id));
        INSERT INTO functions VALUES ('inc', '(n INT)', 'RETURNS INT RETURN n + 1', 'lake', 'default')""",
    )
    assert skua.value("SELECT inc(1)") == 2


@pytest.mark.parametrize(("body", "sqlstate"), [("AS 1 +", "42601"), ("AS f()", "42P17")])
def test_a_damaged_function_is_named_and_can_be_dropped(warehouse, skua, body, sqlstate):
    skua.execute("CREATE FUNCTION f() AS 1")
    run_sqlite(warehouse.path / "skua.db", f"UPDATE functions SET body = '{body}'")
    error = skua.error("SELECT 1, f()")
    assert (error.sqlstate, error.message.startswith('function "f": '), error.position) == (sqlstate, True, 11)
    assert skua.error("DROP FUNCTION f; SELECT f()").sqlstate == "42883"


def test_an_unusable_file_stops_only_stored_functions(warehouse, skua):
    (warehouse.path / "skua.db").write_text("my notes\n" * 100)
    assert skua.value("CREATE TEMP FUNCTION f(x) AS abs(x); SELECT f(-1)") == 1
    assert skua.value("SELECT count(*) FROM skua_functions() WHERE name IN ('abs', 'f')") == 2
    for sql in ("SELECT g()", "CREATE FUNCTION g() AS 1"):
        assert "skua.db" in skua.error(sql).message
