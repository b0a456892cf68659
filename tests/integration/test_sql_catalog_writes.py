"""Writing catalog.db: making it, its two layouts, the folders of new tables, and writers that die."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from harness.warehouse import open_catalog
from tests.support.attaching import ids


def ask(folder, sql):
    with closing(sqlite3.connect(folder / "catalog.db", isolation_level=None)) as database:
        return database.execute(sql).fetchall()


def folder_of(catalog, *name):
    return Path(catalog.load_table(name).location().removeprefix("file://"))


@pytest.mark.parametrize("first", ["CREATE SCHEMA s", "BEGIN; CREATE TABLE u (id INT); COMMIT", "SELECT 1"])
def test_the_first_write_makes_the_warehouse(run_skua, tmp_path, first):
    done = run_skua("-w", "./new/../new/w/", "-c", f"{first}; CREATE TABLE t AS SELECT 1::BIGINT AS id")
    assert done.returncode == 0, done.stderr
    with open_catalog(tmp_path / "new/w") as catalog:
        assert folder_of(catalog, "default", "t") == tmp_path / "new/w/default/t"
        catalog.create_table("default.theirs", ids().schema).append(ids(2))
    assert run_skua("-w", "new/w", "--format", "csv", "-c", "SELECT sum(id) AS n FROM theirs").stdout == "n\n2\n"


def test_first_writers_may_race(run_skua, tmp_path):
    def create(number):
        return run_skua("-w", "a/b", "-c", f"CREATE TABLE t{number} (id INT); CREATE TABLE IF NOT EXISTS t (id INT)")

    with ThreadPoolExecutor(8) as pool:
        assert [done.stderr for done in pool.map(create, range(8)) if done.returncode] == []
    assert ask(tmp_path / "a/b", "SELECT count(*), count(DISTINCT catalog_name) FROM iceberg_tables") == [(9, 1)]


def test_the_first_layout_and_the_stored_name_are_kept(warehouse, skua):
    ask(warehouse.path, "ALTER TABLE iceberg_tables DROP COLUMN iceberg_type")
    ask(warehouse.path, "UPDATE iceberg_namespace_properties SET catalog_name = 'theirs'")
    skua.execute("CREATE TABLE t AS SELECT 1 AS id; INSERT INTO t VALUES (2); ALTER TABLE t RENAME TO u")
    [(catalog, _, name, current, previous)] = ask(warehouse.path, "SELECT * FROM iceberg_tables")
    assert (catalog, name, Path(current).name[:6], Path(previous).name[:6]) == ("theirs", "u", "00001-", "00000-")
    assert skua.value("SELECT sum(id) FROM u") == 3


def test_another_engine_s_view_keeps_its_name(warehouse, skua):
    ask(warehouse.path, "INSERT INTO iceberg_tables VALUES ('default', 'default', 'v', '/v.json', NULL, 'VIEW')")
    assert skua.error("CREATE TABLE v (id INT)").sqlstate == "42P07"
    assert skua.error("CREATE TABLE t (id INT); ALTER TABLE t RENAME TO v").sqlstate == "42P07"
    assert skua.error("DROP TABLE v").sqlstate == "42P01"
    assert ask(warehouse.path, "SELECT table_name, iceberg_type FROM iceberg_tables ORDER BY 1") == [
        ("t", "TABLE"),
        ("v", "VIEW"),
    ]


@pytest.mark.parametrize("name", ["..", "../../x", "a/b", "é #?%41", "x" * 400], ids=lambda name: name[:8])
def test_no_name_leaves_its_schema_s_folder(warehouse, skua, name):
    skua.execute(f'CREATE SCHEMA "/tmp"; CREATE TABLE "/tmp"."{name}" AS SELECT 1::BIGINT AS id')
    assert folder_of(warehouse.catalog, "/tmp", name).resolve().parent == warehouse.path / "%2Ftmp"
    assert warehouse.catalog.load_table(("/tmp", name)).scan().to_arrow()["id"].to_pylist() == [1]


def test_no_schema_takes_the_place_of_a_journal(warehouse, skua):
    skua.execute('CREATE SCHEMA "catalog"; CREATE SCHEMA "catalog"."db-journal"')
    skua.execute('CREATE TABLE lake."catalog"."db-journal".t (id INT); CREATE TABLE t (id INT)')
    assert not (warehouse.path / "catalog.db-journal").exists()


def test_a_new_table_has_a_folder_of_its_own(warehouse, skua):
    folders = []
    for leaving in ["ALTER TABLE t RENAME TO u", "DROP TABLE t", "DROP TABLE u PURGE; DROP TABLE t", "SELECT 1"]:
        skua.execute("CREATE TABLE t AS SELECT 1 AS id")
        folders.append(folder_of(warehouse.catalog, "default", "t"))
        skua.execute(leaving)
    assert len(set(folders[:3])) == 3
    assert folders[0] == folders[3] == warehouse.path / "default/t"


def test_metadata_goes_where_the_table_says(warehouse, skua, tmp_path):
    skua.execute("CREATE TABLE t (id BIGINT); ALTER TABLE t SET ('write.metadata.path' = 'elsewhere')")
    skua.execute("INSERT INTO t VALUES (1)")
    table = warehouse.catalog.load_table("default.t")
    assert Path(table.metadata_location.removeprefix("file://")).parent == tmp_path / "elsewhere"
    assert table.scan().to_arrow()["id"].to_pylist() == [1]


DYING_WRITER = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM iceberg_tables;"
                       "CREATE TABLE spill AS SELECT zeroblob(1000000)")
os.kill(os.getpid(), 9)
"""


def test_a_reader_recovers_from_a_killed_writer(warehouse, skua):
    warehouse.create("t", ids(1))
    subprocess.run([sys.executable, "-c", DYING_WRITER, warehouse.path / "catalog.db"], check=False)
    assert (warehouse.path / "catalog.db-journal").stat().st_size > 0
    assert skua.value("SELECT id FROM t") == 1


def test_a_file_without_tables_is_an_empty_catalog(connect, tmp_path):
    (tmp_path / "catalog.db").touch()
    skua = connect(tmp_path)
    assert skua.rows("SHOW TABLES") == []
    assert skua.rows("CREATE TABLE t (id INT); SHOW TABLES") == [("t",)]


@pytest.mark.parametrize("lock", ["BEGIN IMMEDIATE", "BEGIN"], ids=["writer", "reader"])
def test_a_commit_that_gets_no_lock_leaves_nothing(warehouse, skua, lock):
    skua.execute("CREATE TABLE t (id INT); SET statement_timeout = '500ms'")
    before = sorted(warehouse.path.rglob("*.*"))
    with closing(sqlite3.connect(warehouse.path / "catalog.db", isolation_level=None)) as other:
        other.execute(lock)
        other.execute("SELECT * FROM iceberg_tables").fetchall()
        assert skua.error("INSERT INTO t VALUES (1)").sqlstate == "57014"
    assert sorted(warehouse.path.rglob("*.*")) == before
    assert skua.rows("RESET statement_timeout; INSERT INTO t VALUES (2); SELECT * FROM t") == [(2,)]


@pytest.mark.slow
@pytest.mark.parametrize("version", [1, 2, 3])
def test_spark_writes_a_warehouse_that_skua_made(spark_jvm, connect, tmp_path, version):
    from tests.support.spark import Spark  # slow to import

    skua = connect(tmp_path / "w")
    skua.execute(f"CREATE TABLE t TBLPROPERTIES ('format-version' = '{version}') AS SELECT 1 AS id")
    skua.execute("ALTER TABLE t ADD COLUMN s TEXT, ADD PARTITION FIELD s, CREATE BRANCH b; CREATE SCHEMA other")
    with closing(Spark(spark_jvm, tmp_path / "w")) as spark:
        spark.run("INSERT INTO t VALUES (2, 'a')", "CREATE TABLE other.u USING iceberg AS SELECT 5 AS id")
        skua.execute("INSERT INTO t SELECT id, 'b' FROM other.u; INSERT INTO other.u VALUES (6)")
        assert spark.rows("SELECT sum(id), (SELECT sum(id) FROM other.u) FROM t") == [(8, 11)]
        assert spark.rows("SELECT id FROM t VERSION AS OF 'b'") == [(1,)]
