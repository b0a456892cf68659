"""information_schema over catalogs' tables, and against PostgreSQL's."""

import pyarrow as pa
import pytest

from harness.faults import Gather
from tests.support.attaching import attach, ids
from tests.support.iceberg_files import metadata_file

TABLES = ["schemata", "tables", "columns", "views", "table_constraints", "key_column_usage"]


def test_the_columns_are_postgresqls(skua, postgres):
    for table in TABLES:
        sql = f"SELECT * FROM information_schema.{table} LIMIT 0"
        extra = ["full_data_type"] if table == "columns" else []
        assert skua.execute(sql).names == [column.name for column in postgres.execute(sql).description] + extra


def test_types_are_described_as_postgresql_does(skua, postgres):
    create = """CREATE TEMP TABLE typed (a BOOLEAN NOT NULL, b SMALLINT, c INT, d BIGINT, e DECIMAL(9, 2), f REAL,
        g DOUBLE PRECISION, h DATE, i TIME, j TIMESTAMP, k TIMESTAMPTZ, l INTERVAL, m VARCHAR, n VARCHAR(5), o BYTEA,
        p UUID, q INT[], r JSON)"""
    describe = """SELECT column_name, ordinal_position, is_nullable, data_type, udt_schema, udt_name, numeric_scale,
        character_maximum_length, character_octet_length, numeric_precision, numeric_precision_radix, is_identity,
        datetime_precision, is_generated, is_updatable
        FROM information_schema.columns WHERE table_name = 'typed' ORDER BY 2"""
    skua.execute(create)
    postgres.execute(create)
    assert skua.rows(describe) == postgres.execute(describe).fetchall()


def test_each_catalog_has_its_own(warehouse, skua):
    required = pa.schema([pa.field("Key", pa.string(), nullable=False), ("at", pa.timestamp("us", "UTC"))])
    warehouse.create("sales.t", required.empty_table())
    warehouse.create("u", ids(1))
    skua.execute(f"{attach(warehouse.path / 'sales')}; CREATE TEMP VIEW w AS SELECT 1")
    listed = "SELECT table_catalog, table_schema, table_name FROM {}information_schema.tables ORDER BY ALL"
    assert skua.rows(listed.format("")) == [("lake", "default", "u"), ("lake", "sales", "t"), ("lake", "temp", "w")]
    assert skua.rows(listed.format("prod.")) == [("prod", "default", "t")]
    assert skua.rows("USE prod; " + listed.format("")) == [("prod", "default", "t"), ("prod", "temp", "w")]
    assert skua.rows(
        "SELECT column_name, is_nullable, data_type FROM lake.information_schema.columns WHERE table_name = 't'"
    ) == [("Key", "NO", "character varying"), ("at", "YES", "timestamp with time zone")]


def test_defaults_and_no_hidden_columns(skua):
    skua.execute(
        "CREATE TABLE t (a INT DEFAULT 7, b TEXT DEFAULT 'it''s', c DATE) TBLPROPERTIES ('format-version' = '3')"
    )
    described = skua.rows("SELECT column_name, column_default FROM information_schema.columns")
    assert described == [("a", "7"), ("b", "'it''s'"), ("c", None)]


def test_what_is_broken_is_a_notice(warehouse, skua, run_skua):
    warehouse.create("good", ids(1))
    broken = warehouse.create("broken", ids(1))
    skua.execute("CREATE VIEW over_broken AS FROM broken")
    metadata_file(broken).unlink()
    sql = "SELECT table_name FROM information_schema.columns"
    done = run_skua("-w", warehouse.path, "--format", "csv", "-c", sql)
    assert (done.returncode, done.stdout.split()) == (0, ["table_name", "good"])
    assert 'leaves out "default.broken"' in done.stderr
    assert 'leaves out "default.over_broken"' in done.stderr
    assert skua.value("SELECT count(*) FROM information_schema.tables") == 3


@pytest.mark.parametrize(
    ("condition", "loaded"),
    [
        ("table_schema = 'a' AND table_name = 'x'", ["a/x"]),
        ("lower(table_name) IN ('y', 'z') AND column_name = 'id'", ["a/y"]),
        ("table_schema LIKE 'b%'", ["b/x"]),
    ],
)
def test_filters_keep_other_tables_unloaded(s3_warehouse, proxy, connect_s3, condition, loaded):
    for name in ("a.x", "a.y", "b.x"):
        s3_warehouse.create(name, ids())
    session = connect_s3(s3_warehouse.path)
    assert session.value("SELECT count(*) FROM information_schema.tables") == 3
    assert proxy.requests() == []
    sql = f"SELECT table_schema || '/' || table_name FROM information_schema.columns WHERE {condition}"
    assert session.rows(sql) == [(name,) for name in loaded]
    assert len(proxy.requests("GET")) == len(proxy.requests("GET", f"/{loaded[0]}/")) == 1
    assert connect_s3(s3_warehouse.path, reference_mode=True).rows(sql) == [(name,) for name in loaded]


def test_remote_tables_load_side_by_side(s3_warehouse, proxy, connect_s3):
    for name in "abcd":
        s3_warehouse.create(name, ids())
    proxy.inject(Gather(4), "GET", r"metadata\.json$")
    assert connect_s3(s3_warehouse.path).value("SELECT count(*) FROM information_schema.columns") == 4
