"""Views in skua.db, among catalogs' tables and other processes."""

import json
from concurrent.futures import ThreadPoolExecutor

from harness.faults import Gather
from tests.integration.test_attach_persistent import run_sqlite, write_version_1
from tests.integration.test_stored_functions import version_of
from tests.support.attaching import attach, ids


def test_other_processes_see_it_come_change_and_go(warehouse, skua, connect):
    table = warehouse.create("sales.t", ids(1, 2))
    other = connect(warehouse.path)
    assert other.error("FROM sales.big").sqlstate == "42P01"
    skua.execute("USE sales; CREATE VIEW big AS SELECT id FROM t WHERE id > 1 -- it's big")
    assert other.rows("FROM sales.big") == [(2,)]
    table.append(ids(3))
    assert other.rows("SHOW TABLES FROM sales") == [("big",), ("t",)]
    assert other.rows("SHOW VIEWS IN lake.sales") == [("big",)]
    assert other.totals("FROM sales.big WHERE id = 3")["files_scanned"] == 1
    skua.execute("ALTER VIEW big RENAME TO default.large")
    assert other.value("SELECT sum(id) FROM large") == 5
    other.execute("CREATE OR REPLACE VIEW large AS SELECT 'x'")
    assert skua.value("FROM default.large") == "x"
    skua.execute("DROP VIEW default.large")
    assert other.error("FROM large").sqlstate == "42P01"


def test_a_new_name_without_a_schema_stays_in_the_views_own(warehouse, skua):
    warehouse.create("sales.t", ids(1))
    skua.execute("CREATE VIEW SALES.v AS SELECT 1; ALTER VIEW sales.v RENAME TO w")
    assert skua.rows("SHOW VIEWS FROM sales") == [("w",)]


def test_names_are_text(warehouse, skua):
    name = '''"a'; DROP TABLE views; --""b"'''
    skua.execute(f"CREATE VIEW {name} ({name}) AS SELECT 1")
    statement = skua.value(f"SHOW CREATE VIEW {name}")
    skua.execute(f"DROP VIEW {name}; {statement}")
    assert skua.execute(f"FROM {name}").names == ["a'; DROP TABLE views; --\"b"]


def test_show_create_tells_of_another_home(warehouse, skua, run_skua):
    warehouse.create("sales.t", ids(1))
    skua.execute("USE sales; CREATE VIEW v AS FROM t")
    assert "after USE lake.sales" in run_skua("-w", warehouse.path, "-c", "SHOW CREATE VIEW sales.v").stderr
    assert run_skua("-w", warehouse.path, "-c", "USE sales; SHOW CREATE VIEW v").stderr == ""


def test_a_table_keeps_its_name(warehouse, skua):
    warehouse.create("t", ids(1))
    skua.execute("CREATE VIEW v AS SELECT 2; CREATE VIEW IF NOT EXISTS t AS SELECT 2")
    assert skua.error("CREATE VIEW T AS SELECT 2").message == 'table "t" already exists'
    assert skua.error("ALTER VIEW v RENAME TO t").sqlstate == "42P07"
    for sql in ("CREATE OR REPLACE VIEW t AS SELECT 2", "DROP VIEW t", "SHOW CREATE VIEW t"):
        assert skua.error(sql).message == '"t" is a table, not a view'
    assert skua.value("DROP VIEW IF EXISTS t; FROM t") == 1


def test_dropping_needs_no_warehouse(connect, tmp_path):
    skua = connect(tmp_path / "absent")
    assert skua.error("DROP VIEW IF EXISTS v; DROP VIEW v").message == 'view "v" does not exist'
    assert not (tmp_path / "absent").exists()


def test_a_view_keeps_its_name_and_its_schema(skua):
    skua.execute("CREATE SCHEMA s; CREATE VIEW s.v AS SELECT 1; CREATE TABLE t (id INT)")
    for sql in ("CREATE TABLE s.V (id INT)", "CREATE OR REPLACE TABLE s.v AS SELECT 2", "ALTER TABLE t RENAME TO s.v"):
        assert skua.error(sql).message == 'view "v" already exists'
    for sql in ("DROP TABLE s.v", "INSERT INTO s.v VALUES (1)", "DELETE FROM s.v"):
        assert skua.error(sql).message == '"v" is a view, not a table'
    assert skua.error("DROP SCHEMA s").sqlstate == "2BP01"
    assert skua.rows("DROP SCHEMA s CASCADE; CREATE SCHEMA s; SHOW VIEWS FROM s") == []


def test_in_a_transaction_it_sees_the_changes_and_cannot_be_changed(skua):
    skua.execute("CREATE TABLE t (id INT); CREATE VIEW v AS SELECT count(*) FROM t")
    assert skua.value("BEGIN; INSERT INTO t VALUES (1); FROM v") == 1
    assert skua.value("CREATE TABLE u (a INT, b INT); SELECT count(*) FROM information_schema.columns") == 4
    for sql in ("CREATE VIEW w AS SELECT 1", "DROP VIEW v", "ALTER VIEW v RENAME TO w"):
        assert skua.error(f"ROLLBACK; BEGIN; {sql}").sqlstate == "25001"
    assert skua.value("ROLLBACK; FROM v") == 0


def test_another_engines_table_hides_a_view_which_can_still_be_dropped(warehouse, skua):
    skua.execute("CREATE VIEW v AS SELECT 2")
    warehouse.create("v", ids(1))
    assert skua.value("FROM v") == 1
    assert skua.rows("SELECT table_type FROM information_schema.tables") == [("BASE TABLE",)]
    assert skua.rows("DROP VIEW v; SHOW VIEWS") == []


def test_it_reads_an_attached_catalog_and_cannot_lie_in_one(warehouse, skua):
    warehouse.create("sales.t", ids(4))
    skua.execute(attach(warehouse.path / "sales"))
    assert skua.value("CREATE VIEW v AS FROM prod.t; FROM v") == 4
    for sql in ("CREATE VIEW prod.w AS SELECT 1", "ALTER VIEW v RENAME TO prod.default.v"):
        error = skua.error(sql)
        assert (error.sqlstate, error.message) == ("0A000", 'views in attached catalog "prod" are not supported')
    assert skua.rows("SHOW VIEWS FROM prod") == []
    assert skua.error("FROM prod.v").sqlstate == "42P01"


def test_its_remote_tables_open_side_by_side(s3_warehouse, proxy, connect_s3):
    for name in "abc":
        s3_warehouse.create(name, ids(1))
    connect_s3(s3_warehouse.path).execute("CREATE VIEW v AS SELECT count(*) FROM a, b, c")
    proxy.inject(Gather(3), "GET", r"metadata\.json$")
    assert connect_s3(s3_warehouse.path).value("FROM v") == 1


def test_it_makes_the_warehouse_and_one_of_several_makers_wins(run_skua, tmp_path):
    def create(number):
        return run_skua("-w", tmp_path / "new", "-c", f"CREATE VIEW v AS SELECT {number}").returncode

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(create, range(4)))
    assert sorted(statuses) == [0, 1, 1, 1]
    shown = run_skua("-w", tmp_path / "new", "--format", "csv", "-c", "FROM v").stdout
    assert shown.split()[-1] == str(statuses.index(0))


def test_an_unusable_file_stops_only_views(warehouse, skua):
    warehouse.create("t", ids(1))
    (warehouse.path / "skua.db").write_text("my notes\n" * 100)
    assert skua.value("FROM t") == 1
    assert skua.rows("SHOW TABLES") == skua.rows("SELECT table_name FROM information_schema.tables") == [("t",)]
    error = skua.error("FROM some_view")
    assert (error.sqlstate, "skua.db" in error.hint) == ("42P01", True)
    for sql in ("SHOW VIEWS", "CREATE VIEW v AS SELECT 1"):
        assert "skua.db" in skua.error(sql).message


def test_a_damaged_view_is_named_and_can_be_dropped(warehouse, skua):
    skua.execute("CREATE VIEW v AS SELECT 1")
    run_sqlite(warehouse.path / "skua.db", "UPDATE views SET query = 'SELECT 1 +'")
    assert skua.error("FROM v").message.startswith('view "v": ')
    assert skua.rows("DROP VIEW v; SHOW VIEWS") == []


VERSION_2 = """PRAGMA user_version = 2;
    CREATE TABLE functions (name TEXT NOT NULL PRIMARY KEY, parameters TEXT NOT NULL, body TEXT NOT NULL,
                            catalog TEXT NOT NULL, schema TEXT NOT NULL);
    CREATE TABLE statistics (table_id TEXT NOT NULL, field_id INTEGER NOT NULL, row_count INTEGER NOT NULL,
                             null_count INTEGER NOT NULL, distinct_count INTEGER NOT NULL,
                             PRIMARY KEY (table_id, field_id));
    INSERT INTO functions VALUES ('inc', '(n BIGINT)', 'RETURN n + 1', 'lake', 'default');"""


def test_version_2_is_read_as_it_is_and_migrated_by_a_view(warehouse, skua, connect):
    warehouse.create("sales.t", ids(4))
    path = warehouse.path / "skua.db"
    write_version_1(path, "old", warehouse.path / "sales", json.dumps([["TYPE", "iceberg"]]))
    run_sqlite(path, VERSION_2)
    before = path.read_bytes()
    assert skua.rows("DROP VIEW IF EXISTS v; SHOW VIEWS") == []
    assert skua.error("FROM v").sqlstate == "42P01"
    assert path.read_bytes() == before
    skua.execute("CREATE VIEW v AS SELECT inc(id) FROM old.t")
    assert version_of(path) == 3
    assert connect(warehouse.path).value("FROM v") == 5


def test_format_version_3_opens(warehouse, skua):
    """Spelled out, so that it goes on opening whatever later releases write."""
    warehouse.create("sales.t", ids(4))
    path = warehouse.path / "skua.db"
    write_version_1(path, "old", warehouse.path, "[]")
    run_sqlite(
        path,
        f"""{VERSION_2} PRAGMA user_version = 3;
        CREATE TABLE views (schema TEXT NOT NULL, name TEXT NOT NULL COLLATE NOCASE, columns TEXT NOT NULL,
                            query TEXT NOT NULL, home_catalog TEXT NOT NULL, home_schema TEXT NOT NULL,
                            PRIMARY KEY (schema, name));
        INSERT INTO views VALUES ('default', 'v', '["n"]', 'SELECT inc(id) FROM t', 'lake', 'sales')""",
    )
    assert skua.value("SELECT n FROM v") == 5
