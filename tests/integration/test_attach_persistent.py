"""ATTACH PERSISTENT, and the file skua.db that holds it."""

import json
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.attaching import attach, dead_endpoint, ids

APPLICATION_ID = int.from_bytes(b"Skua", "big")


@pytest.fixture
def folder(warehouse):
    warehouse.create("sales.t", ids(4))
    return warehouse.path / "sales"


def run_sqlite(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def write_version_1(path, name, location, options):
    """The first format, spelled out, so that it goes on opening whatever later releases write."""
    run_sqlite(
        path,
        f"""PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1;
        CREATE TABLE attachments (name TEXT NOT NULL COLLATE NOCASE PRIMARY KEY, location TEXT NOT NULL,
                                  options TEXT NOT NULL);
        INSERT INTO attachments VALUES ('{name}', '{location}', '{options}')""",
    )


def test_it_outlives_the_process(folder, connect, run_skua, tmp_path):
    home = tmp_path / "new" / "home"
    assert run_skua("-w", home, "-c", attach(folder, "p", "PERSISTENT"), "-c", attach(folder, "gone")).returncode == 0
    assert stat.S_IMODE((home / "skua.db").stat().st_mode) == 0o600
    with closing(sqlite3.connect(home / "skua.db")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (3,)
        assert database.execute("PRAGMA application_id").fetchone() == (APPLICATION_ID,)
    later = connect(home)
    assert later.rows("SHOW CATALOGS") == [("lake",), ("p",)]
    assert later.value("SELECT id FROM p.t") == 4


def test_nothing_else_makes_the_file(folder, warehouse, skua):
    skua.execute(f"{attach(folder)}; SHOW CATALOGS; DETACH prod; DETACH IF EXISTS x")
    assert skua.error(attach("absent", form="PERSISTENT")).sqlstate == "58P01"
    assert not (warehouse.path / "skua.db").exists()


def test_other_processes_see_it_come_and_go(folder, warehouse, skua, connect):
    other = connect(warehouse.path)
    assert other.rows("SHOW CATALOGS") == [("lake",)]
    skua.execute(attach(folder, form="PERSISTENT"))
    assert other.value("USE prod; SELECT id FROM t") == 4
    assert other.error(attach(folder, "PROD")).sqlstate == "42710"
    warehouse.create("more.t", ids(5))
    skua.execute(f"DETACH prod; {attach(warehouse.path / 'more', form='PERSISTENT')}")
    assert other.value("SELECT id FROM t") == 5
    skua.execute("DETACH prod")
    assert other.error("SELECT id FROM t").sqlstate == "3D000"
    assert other.value("USE lake; SELECT id FROM sales.t") == 4


def test_processes_that_attach_at_once(folder, run_skua, tmp_path):
    def add(name):
        return run_skua("-w", tmp_path / "home", "-c", attach(folder, name, "PERSISTENT")).returncode

    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(add, ["a", "same", "b", "same", "c", "same", "d", "same"]))
    assert (statuses[::2], sorted(statuses[1::2])) == ([0, 0, 0, 0], [0, 1, 1, 1])
    listed = run_skua("-w", tmp_path / "home", "--format", "csv", "-c", "SHOW CATALOGS").stdout
    assert listed.split() == ["name", "lake", "a", "b", "c", "d", "same"]


def test_detach_wipes_the_secret(folder, warehouse, skua):
    skua.execute(attach(folder, form="PERSISTENT", access_key_id="k", secret_access_key="hush-hush"))
    assert b"hush-hush" in (warehouse.path / "skua.db").read_bytes()
    skua.execute("DETACH prod")
    assert not [file for file in warehouse.path.glob("skua.db*") if b"hush-hush" in file.read_bytes()]


def test_format_version_1_opens(folder, warehouse, skua):
    write_version_1(warehouse.path / "skua.db", "old", folder, json.dumps([["TYPE", "iceberg"], ["region", "r"]]))
    assert skua.value("SELECT id FROM old.default.t") == 4


def test_a_catalog_out_of_reach_stops_only_its_own_queries(folder, warehouse, connect):
    with dead_endpoint() as url:
        write_version_1(warehouse.path / "skua.db", "far", url, json.dumps([["TYPE", "iceberg"]]))
        skua = connect(warehouse.path)
        assert skua.value("SELECT id FROM sales.t") == 4
        assert skua.rows("SELECT name, kind FROM skua_catalogs()") == [("lake", "warehouse"), ("far", "rest")]
        error = skua.error("SELECT * FROM far.a.t")
    assert (error.sqlstate, 'catalog "far"' in error.message) == ("08001", True)
    assert skua.rows("DETACH far; SHOW CATALOGS") == [("lake",)]


def test_a_damaged_row_can_be_detached(folder, warehouse, skua):
    write_version_1(warehouse.path / "skua.db", "bad", folder, '[["TOKEN", "hush"')
    error = skua.error("SELECT * FROM bad.default.t")
    assert (error.sqlstate, error.message) == ("XX001", 'catalog "bad": its options in skua.db are damaged')
    assert skua.rows("DETACH bad; SHOW CATALOGS") == [("lake",)]


@pytest.mark.parametrize(
    ("script", "sqlstate", "message"),
    [
        (f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 99", "0A000", "has format version 99"),
        ("CREATE TABLE mine (x)", "XX001", "is another program's database"),
        (None, "XX001", "not a database"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_alone(folder, warehouse, skua, script, sqlstate, message):
    path = warehouse.path / "skua.db"
    if script:
        run_sqlite(path, script)
    else:
        path.write_text("my notes\n" * 100)
    before = path.read_bytes()
    for sql in (
        attach(folder, form="PERSISTENT"),
        "SHOW CATALOGS",
        "DETACH prod",
        "SELECT * FROM prod.a.t",
        "USE prod",
    ):
        error = skua.error(sql)
        assert (error.sqlstate, str(path) in error.message, message in error.message) == (sqlstate, True, True)
    assert path.read_bytes() == before
    assert skua.value("SELECT a.id FROM sales.t a, lake.sales.t b") == 4
    assert skua.rows("SHOW TABLES FROM sales") == [("t",)]
    assert skua.value("USE sales; SELECT id FROM t") == 4
