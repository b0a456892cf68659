"""What CREATE, ALTER and DROP leave in a table's metadata and files, and that PyIceberg sees it and writes on."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.attaching import attach, ids

AWKWARD_NAME = 'it\'s "odd"'
QUOTED_NAME = '"it\'s ""odd"""'
AWKWARD_TABLE = f"""
    CREATE TABLE {QUOTED_NAME} (
        "select" INT NOT NULL COMMENT 'a ''quoted''
line', "constraint" FIXED(2) DEFAULT X'00ff', "a b" DECIMAL(9, 2) DEFAULT -1.5, "x.y" REAL DEFAULT 1e30,
        at TIMESTAMPTZ DEFAULT '2024-03-01 10:00+01', day DATE DEFAULT '2024-03-01', t TIME DEFAULT '10:00:00.5',
        u UUID DEFAULT 'f79c3e09-677c-4bbd-a479-3f349cb785e7', flag BOOLEAN DEFAULT true, note TEXT DEFAULT 'a''b\\',
        s STRUCT<"from": TEXT NOT NULL COMMENT 'where', n: BIGINT DEFAULT 7>, m MAP<TEXT, ARRAY<FIXED(3) NOT NULL>>)
    PARTITIONED BY (bucket(4, "select"), s."from", hour(at) AS "the hour", truncate(3, note))
    SORTED BY (day DESC NULLS FIRST, bucket(2, u), "a b" NULLS LAST) IDENTIFIER FIELDS ("select")
    COMMENT 'it''s odd' TBLPROPERTIES ('format-version' = '3', 'a''b' = 'c"d')
"""


def metadata_path(warehouse, name="t"):
    return Path(warehouse.catalog.load_table(("default", name)).metadata_location.removeprefix("file://"))


def metadata(warehouse, name="t"):
    return json.loads(metadata_path(warehouse, name).read_text())


def current_schema(stored):
    return next(schema for schema in stored["schemas"] if schema["schema-id"] == stored["current-schema-id"])


def files_under(folder):
    return {path for path in Path(str(folder).removeprefix("file://")).rglob("*") if path.is_file()}


def run(skua, *statements):
    for statement in statements:
        skua.execute(statement)


def test_every_type_has_its_iceberg_type(warehouse, skua):
    types = {
        "BOOLEAN": "boolean",
        "SMALLINT": "int",
        "BIGINT": "long",
        "REAL": "float",
        "FLOAT": "double",
        "NUMERIC": "decimal(38, 9)",
        "DATE": "date",
        "TIME": "time",
        "TIMESTAMP": "timestamp",
        "TIMESTAMPTZ": "timestamptz",
        "JSON": "string",
        "CHAR(2)": "string",
        "UUID": "uuid",
        "BYTEA": "binary",
        "FIXED(3)": "fixed[3]",
        "SMALLINT[]": "list<int>",
        "MAP(TEXT, BINARY(2))": "map<string, fixed[2]>",
    }
    skua.execute(f"CREATE TABLE t ({', '.join(f'c{n} {name}' for n, name in enumerate(types))})")
    table = warehouse.catalog.load_table("default.t")
    assert [str(field.field_type) for field in table.schema().fields] == list(types.values())
    assert (table.format_version, table.properties) == (2, {})


def test_show_create_table_makes_the_same_table(warehouse, skua):
    skua.execute(AWKWARD_TABLE)
    before, shown = metadata(warehouse, AWKWARD_NAME), skua.value(f"SHOW CREATE TABLE {QUOTED_NAME}")
    run(skua, f"DROP TABLE {QUOTED_NAME}", shown)
    after = metadata(warehouse, AWKWARD_NAME)
    assert after["table-uuid"] != before["table-uuid"]
    for key in "format-version", "location", "schemas", "partition-specs", "sort-orders", "properties":
        assert after[key] == before[key]
    assert skua.value(f"SHOW CREATE TABLE {QUOTED_NAME}") == shown
    assert [field.get("write-default") for field in current_schema(after)["fields"][1:7]] == [
        "00FF",
        "-1.50",
        1e30,
        "2024-03-01T09:00:00+00:00",
        "2024-03-01",
        "10:00:00.5",
    ]


def test_show_create_table_leaves_out_what_is_usual(warehouse, skua, tmp_path):
    run(
        skua,
        "CREATE TABLE t (id INT NOT NULL, ts TIMESTAMP) PARTITIONED BY (days(ts)) SORTED BY id LOCATION 'a/../here/'",
        "COMMENT ON COLUMN default.t.ts IS 'when'",
    )
    assert skua.value("SHOW CREATE TABLE T").splitlines() == [
        "CREATE TABLE lake.default.t (",
        "    id INT NOT NULL,",
        "    ts TIMESTAMP COMMENT 'when'",
        ")",
        "PARTITIONED BY (day(ts))",
        "SORTED BY (id)",
        f"LOCATION 'file://{tmp_path}/here'",
        "TBLPROPERTIES (",
        "    'format-version' = '2'",
        ")",
    ]


def evolve(skua, load, table="t"):
    """Changes every part of a table, with PyIceberg writing in between. `load` gives PyIceberg's view of it."""
    skua.execute(f"CREATE TABLE {table} PARTITIONED BY (bucket(4, id)) AS SELECT 1 AS id, 'a' AS s, 0 AS gone")
    load().append(pa.table({"id": pa.array([2], pa.int32()), "s": ["b"]}))
    run(
        skua,
        f"ALTER TABLE {table} CREATE TAG before",
        f"ALTER TABLE {table} ALTER id TYPE BIGINT, RENAME s TO name, DROP gone, ADD n DOUBLE COMMENT 'new' FIRST",
        f"ALTER TABLE {table} REPLACE PARTITION FIELD id_bucket WITH name, SET SORTED BY (id DESC), SET (k = 'v')",
        # These bring back a schema, a spec and an order that the table has had.
        f"ALTER TABLE {table} RENAME n TO m, SET PARTITIONED BY (bucket(4, id)), WRITE UNORDERED",
        f"ALTER TABLE {table} RENAME m TO n, SET PARTITIONED BY (name), SET SORTED BY (id DESC)",
    )
    seen = load()
    assert [(field.field_id, field.name, field.doc) for field in seen.schema().fields] == [
        (4, "n", "new"),
        (1, "id", None),
        (2, "name", None),
    ]
    assert (seen.schema().schema_id, seen.spec().spec_id, seen.sort_order().order_id) == (1, 1, 1)
    assert [(field.field_id, field.name) for field in seen.spec().fields] == [(1001, "name")]
    assert seen.properties["k"] == "v"
    assert seen.scan(row_filter="id = 1").to_arrow().to_pylist() == [{"n": None, "id": 1, "name": "a"}]
    seen.append(pa.table({"n": [0.5], "id": [3], "name": ["c"]}))
    assert skua.rows(f"SELECT * FROM {table} ORDER BY id") == [(None, 1, "a"), (None, 2, "b"), (0.5, 3, "c")]
    assert skua.rows(f"SELECT * FROM {table} FOR VERSION AS OF 'before' WHERE id = 1") == [(1, "a", 0)]

    skua.execute(f"CREATE OR REPLACE TABLE {table} AS SELECT id, length(name) AS name FROM {table} WHERE id = 3")
    replaced = load()
    assert replaced.metadata.table_uuid == seen.metadata.table_uuid
    assert [field.field_id for field in replaced.schema().fields] == [1, 5]
    assert (len(replaced.snapshots()), replaced.current_snapshot().parent_snapshot_id) == (4, None)
    assert replaced.spec().is_unpartitioned() and replaced.sort_order().is_unsorted
    assert replaced.scan().to_arrow().to_pylist() == [{"id": 3, "name": 1}]


def test_pyiceberg_follows_every_change(warehouse, skua):
    evolve(skua, lambda: warehouse.catalog.load_table("default.t"))


def test_a_rest_catalog_takes_every_change(rest, skua):
    run(skua, attach(rest.url), "CREATE SCHEMA prod.sales COMMENT 'sold'")
    assert rest.catalog.load_namespace_properties("sales")["comment"] == "sold"
    evolve(skua, lambda: rest.catalog.load_table("sales.t"), "prod.sales.t")
    run(skua, "USE prod.sales", AWKWARD_TABLE, "ALTER TABLE t RENAME TO u", "ALTER TABLE u SET ('format-version' = 3)")
    assert rest.catalog.load_table("sales.u").format_version == 3
    assert skua.error("CREATE TABLE failed AS SELECT 1 / (id - 3) FROM u").sqlstate == "22012"
    assert not rest.catalog.table_exists("sales.failed")
    skua.execute("DROP SCHEMA prod.sales CASCADE")
    assert ("sales",) not in rest.catalog.list_namespaces()


def test_a_directory_catalog_takes_changes(skua, tmp_path):
    (tmp_path / "tables").mkdir()
    run(
        skua,
        attach(tmp_path / "tables"),
        "CREATE SCHEMA prod.sales",
        "CREATE TABLE prod.sales.t PARTITIONED BY (id) AS SELECT 1 AS id",
        "ALTER TABLE prod.sales.t RENAME id TO n, ADD s TEXT",
    )
    assert skua.rows("SELECT n, s FROM iceberg_scan('tables/sales/t')") == [(1, None)]
    assert skua.error("CREATE OR REPLACE TABLE prod.sales.t (a INT) LOCATION 'elsewhere'").sqlstate == "0A000"
    shown = skua.value("SHOW CREATE TABLE prod.sales.t")
    skua.execute("DROP TABLE prod.sales.t PURGE")
    assert files_under(tmp_path / "tables/sales/t") == set()
    skua.execute(shown)
    assert skua.rows("SELECT n, s FROM prod.sales.t") == []


def test_what_no_statement_touches_survives(warehouse, skua):
    skua.execute("CREATE TABLE t (id INT, s STRUCT(a INT)) PARTITIONED BY (id) WITH ('format-version' = 3)")
    stored, path = metadata(warehouse), metadata_path(warehouse)
    schema = current_schema(stored)
    schema["x-schema"] = [1]
    schema["fields"][1] |= {"x-field": {"big": 12345678901234567890}, "doc": "a\0b", "initial-default": {}}
    schema["fields"][1]["type"]["x-type"] = True
    schema["fields"].append({"id": 4, "name": "shape", "required": False, "type": "geometry(srid:4326)"})
    stored["last-column-id"] = 9
    stored["partition-specs"][0]["fields"][0]["x-partition"] = "kept"
    path.write_text(json.dumps(stored))
    skua.execute("SET metadata_cache_enabled = false")

    skua.execute("ALTER TABLE t ADD COLUMN n INT, ADD PARTITION FIELD n")
    after = json.loads(max(path.parent.glob("*.metadata.json")).read_text())
    added = {"id": 10, "name": "n", "required": False, "type": "int"}
    assert current_schema(after) == schema | {"schema-id": 1, "fields": [*schema["fields"], added]}
    assert after["partition-specs"][1]["fields"][0] == stored["partition-specs"][0]["fields"][0]


def test_files_without_ids_keep_their_values(warehouse, skua, tmp_path):
    rows = pa.table({"a": [1], "b": [2]})
    table = warehouse.create("t", rows.slice(0, 0))
    pq.write_table(rows, tmp_path / "old.parquet")
    table.add_files([str(tmp_path / "old.parquet")])
    skua.execute("ALTER TABLE t RENAME a TO renamed, DROP b, ADD a BIGINT, ADD b BIGINT, ADD c BIGINT")
    assert skua.rows("SELECT renamed, a, b, c FROM t") == [(1, None, None, None)]
    table.refresh()
    assert table.scan().to_arrow().to_pylist() == [{"renamed": 1, "a": None, "b": None, "c": None}]
    pq.write_table(pa.table({"renamed": [3], "c": [4]}), tmp_path / "new.parquet")
    table.add_files([str(tmp_path / "new.parquet")])
    assert skua.rows("SELECT renamed, c FROM t WHERE renamed = 3") == [(3, 4)]


def test_a_change_that_changes_nothing_commits_nothing(warehouse, skua):
    skua.execute("CREATE TABLE t (id INT) PARTITIONED BY (id) WITH (k = 'v')")
    before = metadata_path(warehouse)
    skua.execute("ALTER TABLE t ALTER id TYPE INT, SET PARTITIONED BY (id), SET (k = 'v'), RESET (other)")
    assert metadata_path(warehouse) == before


def test_a_property_of_another_engine_does_not_block_changes(warehouse, skua):
    warehouse.create("t", ids(), properties={"write.format.default": "orc"})
    skua.execute("ALTER TABLE t SET (k = 'v')")
    assert metadata(warehouse)["properties"] == {"write.format.default": "orc", "k": "v"}


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [("DROP COLUMN b", "ADD PARTITION FIELD b"), ("SET SORTED BY (b)", "DROP COLUMN b"), ("ADD c INT", "ADD d INT")],
)
def test_changes_that_do_not_fit_together_conflict(warehouse, connect, mine, theirs):
    one, other = connect(warehouse.path), connect(warehouse.path)
    run(one, "CREATE TABLE t (a INT, b INT)", "BEGIN", f"ALTER TABLE t {mine}")
    other.execute(f"ALTER TABLE t {theirs}")
    expected = other.value("SHOW CREATE TABLE t")
    assert one.error("COMMIT").sqlstate == "40001"
    assert one.value("SHOW CREATE TABLE t") == expected


def test_definitions_take_part_in_transactions(warehouse, connect):
    one, other = connect(warehouse.path), connect(warehouse.path)
    run(one, "BEGIN", "CREATE TABLE t AS SELECT 1 AS a", "ALTER TABLE T ADD b INT, CREATE TAG first")
    assert "b INT" in one.value("SHOW CREATE TABLE t")
    assert other.rows("SHOW TABLES") == []
    one.execute("COMMIT")
    assert other.rows("SELECT a FROM t FOR VERSION AS OF 'first'") == [(1,)]
    for statement in "DROP TABLE t", "ALTER TABLE t RENAME TO u", "CREATE SCHEMA s", "DROP SCHEMA s":
        one.execute("BEGIN")
        assert one.error(statement).sqlstate == "25001"
        one.execute("ROLLBACK")


def test_a_failed_create_leaves_no_file(warehouse, skua):
    before = files_under(warehouse.path)
    error = skua.error("CREATE TABLE t AS SELECT 1 / (50000 - i) AS q FROM generate_series(1, 50000) AS g(i)")
    assert error.sqlstate == "22012"
    assert files_under(warehouse.path) == before


def test_drop_keeps_the_files_and_purge_deletes_them(warehouse, skua):
    kept, purged = (warehouse.create(name, ids(1), ids(2)).location() for name in ("kept", "purged"))
    before = files_under(kept)
    stranger = Path(purged.removeprefix("file://")) / "data" / "stranger.parquet"
    stranger.write_text("not the table's")
    run(skua, "DROP TABLE kept", "DROP TABLE purged PURGE")
    assert warehouse.catalog.list_tables("default") == []
    assert (files_under(kept), files_under(purged)) == (before, {stranger})


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("{")])
def test_a_damaged_table_can_be_dropped(warehouse, skua, damage):
    warehouse.create("t", ids(1))
    damage(metadata_path(warehouse))
    assert "Without PURGE" in skua.error("DROP TABLE t PURGE").hint
    skua.execute("DROP TABLE T")
    assert warehouse.catalog.list_tables("default") == []


def test_a_length_of_text_gives_a_notice(run_skua):
    done = run_skua("-c", "CREATE TABLE t (s VARCHAR(3))")
    assert done.returncode == 0
    assert "no limit on the length of text" in done.stderr


def test_the_first_statement_makes_the_warehouse_and_a_definition_prints_as_lines(run_skua):
    script = "CREATE SCHEMA s; CREATE TABLE s.t (a INT); SHOW CREATE TABLE s.t"
    assert run_skua("-w", "new", "-c", script).stdout.startswith("CREATE TABLE lake.s.t (\n    a INT\n)\n")


def test_rivals_all_get_their_way(warehouse, connect):
    def define(number):
        run(
            sessions[number],
            "CREATE SCHEMA IF NOT EXISTS s",
            "CREATE TABLE IF NOT EXISTS s.t AS SELECT 1 AS id",
            f"ALTER TABLE s.t ADD c{number} INT, ADD PARTITION FIELD c{number}",
            f"CREATE OR REPLACE TABLE s.u AS SELECT {number} AS winner",
        )

    sessions = [connect(warehouse.path) for _ in range(6)]
    with ThreadPoolExecutor(len(sessions)) as pool:
        list(pool.map(define, range(len(sessions))))
    table = warehouse.catalog.load_table("s.t")
    assert [field.field_id for field in table.schema().fields] == list(range(1, 8))
    assert [field.name for field in table.spec().fields] == table.schema().column_names[1:]
    assert sessions[0].rows("SELECT (SELECT count(*) FROM s.t), count(*) FROM s.u") == [(1, 1)]


def test_a_table_outlives_the_column_of_a_former_spec(warehouse, skua):
    run(
        skua,
        "CREATE TABLE t PARTITIONED BY (k) AS SELECT i::BIGINT AS id, 7 AS k FROM generate_series(1, 2) AS g(i)",
        "ALTER TABLE t DROP PARTITION FIELD k, DROP COLUMN k, SET ('write.delete.mode' = 'merge-on-read')",
        "DELETE FROM t WHERE id = 1",
    )
    table = warehouse.catalog.load_table("default.t")
    table.append(ids(3))
    assert sorted(table.scan(row_filter="id > 0").to_arrow()["id"].to_pylist()) == [2, 3]
    assert skua.rows("SELECT id FROM t ORDER BY id") == [(2,), (3,)]
