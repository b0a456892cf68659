"""ATTACH, DETACH, REFRESH CATALOG and names across catalogs, over local folders of tables."""

import shutil
from pathlib import Path

import pytest

from tests.support import quote_name
from tests.support.attaching import attach, ids
from tests.support.programs import run_program
from tests.support.warehouse import Warehouse


def put_table(warehouse, folder, *values):
    """A table in that folder, whose current metadata file a hint names."""
    name = f"t{len(warehouse.catalog.list_tables('default'))}"
    table = warehouse.catalog.create_table(f"default.{name}", ids().schema, location=str(folder))
    table.append(ids(*values))
    publish(table)
    return table


def publish(table):
    current = Path(table.metadata_location)
    (current.parent / "version-hint.text").write_text(current.name)


@pytest.fixture
def writer(tmp_path):
    created = Warehouse(tmp_path / "writer")
    with created.catalog:
        yield created


@pytest.fixture
def folder(tmp_path, writer):
    root = tmp_path / "tables"
    put_table(writer, root / "top", 1, 2)
    put_table(writer, root / "sales" / "Orders", 2, 3)
    put_table(writer, root / "sales" / "eu" / "returns", 3)
    (root / "notes.txt").write_text("not a table")
    return root


@pytest.fixture
def attached(skua, folder):
    skua.execute(attach(folder, "d"))
    return skua


def test_folders_are_namespaces_and_tables(attached):
    assert attached.rows("SHOW SCHEMAS FROM d") == [("default",), ("sales",), ("sales.eu",)]
    assert attached.rows("SHOW TABLES FROM d") == [("top",)]
    assert attached.rows("SHOW TABLES FROM D.SALES") == [("Orders",)]
    assert attached.rows("SHOW TABLES FROM d.sales.eu") == [("returns",)]
    assert attached.rows("DESCRIBE d.sales.orders") == [("id", "BIGINT", "YES")]


@pytest.mark.parametrize(
    ("name", "total"),
    [("d.default.top", 3), ("d.top", 3), ("D.Sales.ORDERS", 5), ("d.sales.eu.returns", 3), ('d."sales.eu".returns', 3)],
)
def test_names(attached, name, total):
    assert attached.value(f"SELECT sum(id) FROM {name}") == total


def test_a_join_across_catalogs(warehouse, folder, connect, mode):
    warehouse.create("sales.orders", ids(2, 9))
    skua = connect(warehouse.path, **mode)
    skua.execute(attach(folder, "d"))
    skua.execute(attach(folder / "sales", "e"))
    joined = "FROM sales.orders JOIN d.top USING (id) JOIN d.sales.orders USING (id) JOIN e.orders USING (id)"
    assert skua.rows(f"SELECT lake.sales.orders.id, d.sales.orders.id {joined}") == [(2, 2)]


def test_a_schema_wins_over_a_catalog_of_its_name(warehouse, attached):
    warehouse.create("d.top", ids(100))
    assert attached.rows("SELECT a.id, sum(b.id) FROM d.top a, d.default.top b GROUP BY a.id") == [(100, 3)]
    attached.execute("USE d")
    assert attached.value("SELECT sum(id) FROM top") == 100


def test_use(warehouse, attached):
    warehouse.create("top", ids(100))
    attached.execute("USE d.sales")
    assert attached.rows("SHOW TABLES") == [("Orders",)]
    assert attached.rows("SHOW SCHEMAS") == attached.rows("SHOW SCHEMAS FROM d")
    assert attached.rows("SELECT a.id, b.id FROM sales.eu.returns a, lake.top b") == [(3, 100)]
    attached.execute("USE sales.eu")
    assert attached.value("SELECT id FROM returns") == 3
    attached.execute("USE d")
    assert attached.value("SELECT sum(id) FROM top") == 3
    attached.execute("DETACH D")
    assert attached.value("SELECT sum(id) FROM top") == 100


def test_a_view_follows_the_name_of_its_catalog(attached, folder):
    attached.execute("USE d; CREATE TEMP VIEW v AS SELECT sum(id) FROM top; DETACH d")
    assert attached.error("SELECT * FROM v").sqlstate == "3D000"
    attached.execute(attach(folder, "d"))
    assert attached.value("SELECT * FROM v") == 3


def test_catalogs_are_listed(warehouse, attached, folder):
    attached.execute(attach("tables/sales/", "Also", "PERSISTENT"))
    assert attached.rows("SHOW CATALOGS") == [("lake",), ("Also",), ("d",)]
    result = attached.execute("SELECT * FROM skua_catalogs()")
    assert result.names == ["name", "type", "kind", "location", "persistent"]
    assert result.rows == [
        ("lake", "iceberg", "warehouse", str(warehouse.path), True),
        ("Also", "iceberg", "directory", f"{folder}/sales/", True),
        ("d", "iceberg", "directory", str(folder), False),
    ]


def test_outside_changes_show_at_once(attached, folder, writer):
    assert attached.error("SELECT * FROM d.later").sqlstate == "42P01"
    table = put_table(writer, folder / "default" / "later", 5)
    assert attached.value("SELECT sum(id) FROM d.later") == 5
    first = table.current_snapshot().snapshot_id
    table.append(ids(6))
    publish(table)
    assert attached.value("SELECT sum(id) FROM d.later") == 11
    assert attached.value(f"SELECT sum(id) FROM d.later FOR VERSION AS OF {first}") == 5
    assert attached.value('SELECT count(*) FROM d."later$snapshots"') == 2
    assert attached.rows("SHOW TABLES FROM d") == [("later",), ("top",)]


def test_the_folder_default_wins_over_the_root(attached, folder, writer):
    put_table(writer, folder / "default" / "top", 50)
    assert attached.value("SELECT sum(id) FROM d.top") == 50
    assert attached.rows("SHOW TABLES FROM d") == [("top",)]


def test_what_icebergs_hadoop_catalog_wrote(spark, skua, tmp_path):
    for key, value in {
        "": "org.apache.iceberg.spark.SparkCatalog",
        ".type": "hadoop",
        ".warehouse": tmp_path / "h",
    }.items():
        spark.session.conf.set(f"spark.sql.catalog.h{key}", str(value))
    spark.run("CREATE TABLE h.a.b.t (id INT) USING iceberg", "INSERT INTO h.a.b.t VALUES (1), (2)")
    assert skua.rows(f"{attach('h', 'h')}; SHOW SCHEMAS FROM h") == [("a",), ("a.b",), ("default",)]
    assert skua.value("SELECT sum(id) FROM h.a.b.t") == 3
    spark.run("INSERT INTO h.a.b.t VALUES (4)")
    assert skua.value("SELECT sum(id) FROM h.a.b.t") == 7
    spark.run("DROP TABLE h.a.b.t PURGE")
    assert skua.error("SELECT * FROM h.a.b.t").sqlstate == "42P01"


def test_a_table_whose_versions_have_five_digits_is_listed(attached, folder):
    metadata = folder / "top" / "metadata"
    current = max(metadata.glob("0*.metadata.json")).read_bytes()
    for file in [*metadata.glob("*.metadata.json"), *metadata.glob("version-hint.text")]:
        file.unlink()
    (metadata / "12345-5ad1b0f4-6f0e-4c57-9d0a-3f5b1c2d7e88.metadata.json").write_bytes(current)
    assert attached.rows("SHOW TABLES FROM d") == [("top",)]
    assert attached.value("SELECT sum(id) FROM d.TOP") == 3


def test_a_folder_with_a_dot_in_its_name(attached, folder, writer):
    put_table(writer, folder / "web.db" / "hits", 7)
    assert attached.value('SELECT id FROM d."web.db".hits') == 7
    assert attached.rows("SHOW TABLES FROM d.web.db") == [("hits",)]


@pytest.mark.parametrize("name", ['e."..".top', 'e.default."../top"', 'e."eu/..".orders', 'e.eu.".."'])
def test_a_name_never_leaves_its_folder(skua, folder, name):
    skua.execute(attach(folder / "sales", "e"))
    assert skua.error(f"SELECT * FROM {name}").sqlstate in ("3F000", "42P01")


def test_any_name_for_a_catalog(skua, folder):
    name = 'it\'s "a".b; --é'
    skua.execute(attach(folder, quote_name(name), "PERSISTENT"))
    assert (name,) in skua.rows("SHOW CATALOGS")
    assert skua.value(f"USE {quote_name(name)}; SELECT sum(id) FROM top") == 3


@pytest.mark.parametrize(
    ("sql", "sqlstate", "message", "hint"),
    [
        ("SELECT * FROM d.tpo", "42P01", 'table "tpo" does not exist', 'Did you mean "top"?'),
        ("SELECT * FROM d.sale.orders", "3F000", 'schema "sale" does not exist', 'Did you mean "sales"?'),
        ("SELECT * FROM nowhere.a.t", "3D000", 'catalog "nowhere" does not exist', "SHOW CATALOGS"),
        ("DETACH nowhere", "3D000", 'catalog "nowhere" does not exist', "SHOW CATALOGS"),
        ("REFRESH CATALOG nowhere", "3D000", 'catalog "nowhere" does not exist', "SHOW CATALOGS"),
        ("DETACH lake", "42809", "cannot be detached", ""),
        (attach(".", "D"), "42710", 'catalog "D" already exists', "DETACH it first"),
        (attach(".", "lake"), "42710", 'catalog "lake" already exists', "Choose another name."),
        (attach("absent"), "58P01", "absent", ""),
        (attach("tables/top"), "42809", "is one table", "Attach the folder above it"),
        (attach("gs://b/t"), "0A000", "gs", ""),
        (attach(""), "22023", "location is empty", ""),
        ("ATTACH '.' AS x", "22023", "needs the option TYPE", "(TYPE iceberg)"),
        ("ATTACH '.' AS x (TYPE delta)", "0A000", 'catalog type "delta" is not supported', ""),
        ("ATTACH ? AS x (TYPE iceberg)", "0A000", "a parameter in ATTACH", ""),
        (attach(".", regoin="r"), "0A000", 'option "REGOIN" is not supported', 'Did you mean "REGION"?'),
        (attach(".", token="t"), "22023", "TOKEN is for REST catalogs", ""),
        (attach(".", access_key_id="k"), "22023", "needs option SECRET_ACCESS_KEY", ""),
        (attach(".", s3_path_style="maybe"), "22023", "must be true or false", ""),
        (attach(".", region="a\nb"), "22023", "must be one line", ""),
        ("ATTACH '.' AS x (TYPE iceberg, REGION 'a', region 'b')", "22023", "REGION is given twice", ""),
        ("REFRESH TABLE t", "0A000", "REFRESH TABLE is not supported", ""),
    ],
)
def test_mistakes(attached, sql, sqlstate, message, hint):
    error = attached.error(sql)
    assert error.sqlstate == sqlstate
    assert message in error.message
    assert hint in (error.hint or "")
    assert attached.rows("SHOW CATALOGS") == [("lake",), ("d",)]


def test_if_exists_and_if_not_exists(attached, folder):
    attached.execute(attach(folder / "sales", "d", "IF NOT EXISTS"))
    attached.execute("DETACH IF EXISTS nowhere; REFRESH CATALOG lake; REFRESH CATALOG d")
    assert attached.value("SELECT sum(id) FROM d.top") == 3


def test_a_lost_folder_is_not_an_empty_catalog(attached, folder):
    shutil.rmtree(folder)
    for sql in ("SHOW TABLES FROM d", "SHOW SCHEMAS FROM d", "SELECT * FROM d.top", "REFRESH CATALOG d"):
        error = attached.error(sql)
        assert (error.sqlstate, str(folder) in error.message) == ("58P01", True), sql


@pytest.mark.parametrize("form", ["", "PERSISTENT"])
def test_detach_during_the_queries_of_other_connections(folder, tmp_path, form):
    changes = attach(folder, "d", form), "REFRESH CATALOG d", "DETACH d"
    query = "SELECT a.id * b.id FROM d.default.top a, d.sales.orders b"
    lines = run_program("churn", "30", query, *changes, cwd=tmp_path)
    assert lines.count("held 15") == 30
    assert set(lines) <= {"held 15", "15", "3D000"}
