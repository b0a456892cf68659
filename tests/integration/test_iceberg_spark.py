"""Tables that Spark and Iceberg's Java library wrote give Spark's rows at every snapshot."""

import pytest

from tests.support import assert_same_rows

pytestmark = pytest.mark.timeout(1200)
slow = pytest.mark.slow

MERGE_ON_READ = {f"write.{command}.mode": "merge-on-read" for command in ("delete", "update", "merge")}
SMALL_PAGES = {
    "write.parquet.row-group-size-bytes": 2000,
    "write.parquet.page-row-limit": 20,
    "write.parquet.bloom-filter-enabled.column.id": "true",
    "write.parquet.bloom-filter-max-bytes": 1024,
}
COLUMNS = "id BIGINT, region STRING, amount DECIMAL(9, 2), at TIMESTAMP"
POSITIONS, KEYS, VECTORS = (1, "PARQUET"), (2, "PARQUET"), (1, "PUFFIN")


@pytest.fixture
def oracle(spark, warehouse, connect):
    from tests.support.spark_oracle import SparkOracle  # imports Spark, which other tests must not need

    sessions = {"default": connect(warehouse.path), "reference_mode": connect(warehouse.path, reference_mode=True)}
    return SparkOracle(spark, sessions)


@pytest.fixture
def delta(spark):
    from tests.support.row_delta import RowDelta

    return lambda file_format="parquet": RowDelta(spark, "t", file_format)


def create(version, columns=COLUMNS, partitions="", properties=None):
    all_properties = {"format-version": version} | MERGE_ON_READ | SMALL_PAGES | (properties or {})
    listed = ", ".join(f"'{key}' = '{value}'" for key, value in all_properties.items())
    partitioning = f"PARTITIONED BY ({partitions})" if partitions else ""
    return f"CREATE TABLE t ({columns}) USING iceberg {partitioning} TBLPROPERTIES ({listed})"


def orders(first, end):
    """Rows of COLUMNS, with NULLs, and times on both sides of 1970."""
    return f"""SELECT id, element_at(array('east', 'a/b é', NULL), CAST(id % 3 + 1 AS INT)) AS region,
        CAST(nullif(id % 7, 0) * 1.25 - 4 AS DECIMAL(9, 2)) AS amount, timestamp_seconds(id % 4 * 50000 - 70000) AS at
        FROM range({first}, {end})"""


def merge(first, end, target="t"):
    return f"""MERGE INTO {target} AS t USING ({orders(first, end)}) AS s ON t.id = s.id
        WHEN MATCHED AND s.id % 4 = 0 THEN DELETE
        WHEN MATCHED THEN UPDATE SET amount = s.amount + 100
        WHEN NOT MATCHED THEN INSERT *"""


def call(procedure, options="'rewrite-all', 'true'"):
    return f"CALL system.{procedure}(table => 't', options => map({options}))"


def delete_kinds(skua):
    """Shows that the writer made the files that a test is about."""
    return set(skua.rows('SELECT content, file_format FROM "t$files" WHERE content > 0'))


def test_every_kind_of_delete_through_an_upgrade(spark, delta, oracle, skua):
    spark.run(
        create(2, partitions="region"),
        f"INSERT INTO t {orders(0, 900)}",
        "DELETE FROM t WHERE id % 5 = 0",
        "UPDATE t SET amount = NULL WHERE id % 11 = 0",
    )
    upsert = delta()
    rows = [{"id": 3, "region": "east", "amount": "9.99"}, {"id": 2}]
    upsert.delete(["id"], rows)
    upsert.insert(rows)
    upsert.commit()
    spark.run(
        "ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3')", "DELETE FROM t WHERE region = 'east' AND id < 30"
    )
    assert delete_kinds(skua) == {POSITIONS, KEYS, VECTORS}
    oracle.check_table("t", lineage=True)


@slow
@pytest.mark.parametrize("partitions", ["", "region, days(at)"], ids=["unpartitioned", "partitioned"])
@pytest.mark.parametrize(
    ("version", "granularity", "file_format"),
    [
        (2, "file", "parquet"),
        (2, "partition", "parquet"),
        (3, "file", "parquet"),
        (2, "partition", "avro"),
        (3, "file", "avro"),
    ],
)
def test_changes_and_compactions(spark, oracle, skua, version, granularity, file_format, partitions):
    properties = {"write.delete.granularity": granularity, "write.format.default": file_format}
    spark.run(
        create(version, partitions=partitions, properties=properties),
        f"INSERT INTO t {orders(0, 1200)}",
        f"INSERT INTO t {orders(1200, 1500)}",
        "DELETE FROM t WHERE id % 5 = 0",
        "DELETE FROM t WHERE id BETWEEN 200 AND 700 OR amount IS NULL",
        "UPDATE t SET region = 'west', amount = -amount WHERE id % 13 = 1",
        merge(1400, 1600),
    )
    assert delete_kinds(skua) == {VECTORS if version == 3 else (1, file_format.upper())}
    oracle.check_metadata("t", "files")
    oracle.check_metadata("t", "partitions")
    spark.run(
        call("rewrite_position_delete_files"),
        "CALL system.rewrite_manifests('t')",
        call("rewrite_data_files"),
        "DELETE FROM t WHERE id % 17 = 0",
    )
    oracle.check_table("t", lineage=version == 3)


@slow
@pytest.mark.parametrize("granularity", ["file", "partition"])
def test_upgrades_from_version_1_to_3(spark, oracle, skua, granularity):
    spark.run(
        create(1, partitions="bucket(2, id), region", properties={"write.delete.granularity": granularity}),
        f"INSERT INTO t {orders(0, 500)}",
        "ALTER TABLE t DROP PARTITION FIELD region",
        f"INSERT INTO t {orders(500, 1000)}",
        f"INSERT INTO t {orders(1000, 1500)}",
        "ALTER TABLE t SET TBLPROPERTIES ('format-version' = '2')",
        "DELETE FROM t WHERE id % 5 = 0",
        "ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3')",
        "UPDATE t SET amount = 0 WHERE id BETWEEN 600 AND 700",
        merge(1400, 1600),
    )
    assert delete_kinds(skua) == {POSITIONS, VECTORS}
    oracle.check_metadata("t", "files")
    spark.run(call("rewrite_data_files"))
    oracle.check_table("t", lineage=True)


@slow
@pytest.mark.parametrize("file_format", ["parquet", "avro"])
@pytest.mark.parametrize("version", [2, 3])
def test_schema_and_spec_evolution(spark, oracle, version, file_format):
    columns = """id INT, kind STRING, score FLOAT, price DECIMAL(5, 2), day DATE, local TIMESTAMP_NTZ, raw BINARY,
        flag BOOLEAN, place STRUCT<city: STRING, zip: INT, spot: STRUCT<x: FLOAT, y: INT>>,
        lines ARRAY<STRUCT<item: STRING, n: INT>>, tags MAP<STRING, INT>"""

    def insert(first, kind, place, line):
        return f"""INSERT INTO t BY NAME SELECT id, {kind}, nullif(id % 9, 0) / 4 AS score, id % 50 - 25.25 AS price,
            date_add(DATE '1969-11-20', CAST(id % 3 * 30 AS INT)) AS day,
            CAST(timestamp_micros(id * 123456789) AS TIMESTAMP_NTZ) AS local, unhex(hex(id * 37)) AS raw,
            id % 2 = 0 AS flag, if(id % 10 = 3, NULL, named_struct({place})) AS place,
            slice(array(named_struct({line}), NULL), 1, CAST(id % 3 AS INT)) AS lines,
            if(id % 8 = 0, NULL, map('a', id, concat('k', id % 2), NULL)) AS tags FROM range({first}, {first + 100})"""

    kind = "concat('kind ', nullif(id % 3, 0))"
    place = "'city', concat('city ', id % 4), 'zip', id % 2, 'spot', named_struct('x', id / 2, 'y', nullif(id % 5, 0))"
    new_place = (
        "'town', concat('town ', id % 4), 'zip', id % 2 + 5000000000, 'spot', named_struct('x', id / 2), 'floor', id"
    )
    spark.run(
        create(version, columns, "kind, truncate(60, id)", {"write.format.default": file_format}),
        insert(0, f"{kind} AS kind", place, "'item', 'nut', 'n', id"),
        "DELETE FROM t WHERE id % 7 = 0",
        "ALTER TABLE t DROP PARTITION FIELD truncate(60, id)",
        "ALTER TABLE t ADD PARTITION FIELD months(day)",
        "ALTER TABLE t ADD PARTITION FIELD place.zip",
        insert(100, f"{kind} AS kind", place, "'item', 'bolt', 'n', id"),
        "ALTER TABLE t RENAME COLUMN kind TO class",
        "ALTER TABLE t RENAME COLUMN place.city TO town",
        "ALTER TABLE t RENAME COLUMN lines.element.item TO part",
        "ALTER TABLE t DROP COLUMN place.spot.y",
        "ALTER TABLE t ADD COLUMNS (remark STRING, place.floor INT, lines.element.note STRING)",
        "ALTER TABLE t ALTER COLUMN price TYPE DECIMAL(20, 2)",
        *(
            f"ALTER TABLE t ALTER COLUMN {name} TYPE BIGINT"
            for name in ("id", "place.zip", "lines.element.n", "tags.value")
        ),
        *(f"ALTER TABLE t ALTER COLUMN {name} TYPE DOUBLE" for name in ("score", "place.spot.x")),
        "ALTER TABLE t ALTER COLUMN flag FIRST",
        "UPDATE t SET remark = 'changed', price = price * 100000 WHERE id % 11 = 0",
        "ALTER TABLE t REPLACE PARTITION FIELD months(day) WITH bucket(2, price)",
        insert(200, f"{kind} AS class, 'new' AS remark", new_place, "'part', 'pin', 'n', id, 'note', 'é'"),
        "ALTER TABLE t DROP COLUMN raw",
        "ALTER TABLE t ADD COLUMN raw INT",
        "DELETE FROM t WHERE place.spot.x BETWEEN 30 AND 120 AND flag",
    )
    oracle.check_table("t", lineage=version == 3)
    spark.run(call("rewrite_data_files"))
    oracle.check_rows("t", lineage=version == 3)


@slow
@pytest.mark.parametrize("version", [2, 3])
def test_branches_tags_rollbacks_and_expiry(spark, oracle, skua, version):
    spark.run(
        create(version, partitions="truncate(2, region)"),
        f"INSERT INTO t {orders(0, 600)}",
        "DELETE FROM t WHERE id % 5 = 0",
        "ALTER TABLE t CREATE TAG before RETAIN 365 DAYS",
        "ALTER TABLE t CREATE BRANCH audit WITH SNAPSHOT RETENTION 2 SNAPSHOTS",
        "DELETE FROM default.default.t.branch_audit WHERE id % 7 = 0",
        "DELETE FROM t WHERE id % 11 = 0",
        merge(500, 700, "default.default.t.branch_audit"),
        "CALL system.set_current_snapshot(table => 't', ref => 'before')",
        "ALTER TABLE t RENAME COLUMN amount TO total",
        "UPDATE t SET total = 1 WHERE id < 50",
    )
    oracle.check_table("t", lineage=version == 3)
    for (time,) in spark.rows("SELECT made_current_at FROM default.default.t.history"):
        oracle.check_rows(f"t TIMESTAMP AS OF '{time}'")
    snapshot_count = skua.value('SELECT count(*) FROM "t$snapshots"')
    spark.run("CALL system.expire_snapshots(table => 't', older_than => TIMESTAMP '9999-01-01 00:00:00')")
    assert skua.value('SELECT count(*) FROM "t$snapshots"') < snapshot_count
    oracle.check_table("t", lineage=version == 3)


@slow
@pytest.mark.parametrize(("version", "file_format"), [(2, "parquet"), (2, "avro"), (3, "parquet")])
def test_equality_deletes(spark, delta, oracle, skua, version, file_format):
    def delete(key, rows, **options):
        """Each one must remove rows, or it would test nothing."""
        before = skua.value("SELECT count(*) FROM t")
        change = delta(file_format)
        change.delete(key, rows, **options)
        change.commit()
        assert skua.value("SELECT count(*) FROM t") < before

    spark.run(create(version), f"INSERT INTO t {orders(0, 600)}")
    delete(["id"], [{"id": value} for value in range(0, 700, 9)])
    delete(["amount", "region"], [{"amount": None, "region": "east"}, {"amount": "1.00", "region": None}])
    spark.run("ALTER TABLE t ADD PARTITION FIELD region", f"INSERT INTO t {orders(0, 600)}")
    delete(["amount"], [{"amount": "-2.75", "region": "a/b é"}, {"amount": "-1.50", "region": None}])
    delete(["at", "amount"], [{"at": "1969-12-31T18:26:40+00:00", "amount": "2.25"}], spec_id=0)

    upsert = delta(file_format)
    rows = [{"id": value, "region": "east", "amount": "77.00"} for value in (3, 6, 12, 5000)]
    upsert.delete(["id"], rows, whole_rows=True)
    (data_file,) = upsert.insert(rows)
    if version == 2:
        upsert.delete_positions(data_file, [1])
    upsert.commit()
    spark.run("UPDATE t SET amount = 5 WHERE id % 10 = 2")
    delete(["amount"], [{"amount": "5.00"}, {"amount": None}], spec_id=0)
    assert (2, file_format.upper()) in delete_kinds(skua)
    oracle.check_metadata("t", "files")
    oracle.check_metadata("t", "partitions")
    spark.run(call("rewrite_data_files"))
    delete(["id"], [{"id": 3, "region": "east"}])
    oracle.check_table("t", lineage=version == 3)


@slow
def test_equality_keys_through_schema_evolution(spark, delta, oracle):
    def delete(key, rows):
        change = delta()
        change.delete(key, rows)
        change.commit()

    spark.run(
        create(2, "id INT, code STRING, day DATE, owner STRUCT<name: STRING, rank: INT>"),
        """INSERT INTO t SELECT id, concat('code ', id % 10), date_from_unix_date(id % 30 - 5),
            named_struct('name', concat('name ', id % 17), 'rank', nullif(id % 19, 0)) FROM range(400)""",
    )
    delete(["id"], [{"id": 1}, {"id": 399}])
    delete(["code"], [{"code": "code 4"}])
    delete(["owner.rank"], [{"owner": {"rank": 3}}, {"owner": {"rank": None}}])
    spark.run(
        "ALTER TABLE t ALTER COLUMN id TYPE BIGINT",
        "ALTER TABLE t RENAME COLUMN code TO label",
        "ALTER TABLE t ADD COLUMN extra STRING",
        "INSERT INTO t VALUES (1, 'code 4', DATE '1969-12-31', NULL, 'x')",
    )
    delete(["day", "extra"], [{"day": "1969-12-31"}])
    oracle.check_table("t")
    before = oracle.check_rows("t")
    spark.run("ALTER TABLE t DROP COLUMN label")
    assert sorted(row[0] for row in oracle.check_rows("t")) == sorted(row[0] for row in before)


@slow
def test_imported_files_with_defaults_and_a_dropped_partition_key(spark, delta, oracle, skua, tmp_path):
    """Imported files have no field ids, and their partition column is only in the manifest."""
    rows = spark.session.sql("SELECT id, concat('region ', id % 3) AS region FROM range(90)")
    rows.write.partitionBy("region").parquet(str(tmp_path / "hive"))
    spark.run(
        create(2, "id BIGINT, region STRING", "region"),
        f"CALL system.add_files('t', '`parquet`.`{tmp_path}/hive`')",
        "ALTER TABLE t DROP PARTITION FIELD region",
        "ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3')",
    )
    iceberg = spark.jvm.org.apache.iceberg
    text, default = iceberg.types.Types.StringType.get(), iceberg.expressions.Expressions.lit("US")
    spark.java_table("t").updateSchema().addColumn("country", text, default).commit()
    spark.run("INSERT INTO t VALUES (100, 'region 0', 'FR'), (101, 'region 1', NULL)")
    change = delta()
    change.delete(["region", "country"], [{"region": "region 1", "country": "US"}])
    change.commit()
    oracle.check_table("t", lineage=True)
    live = [(value, "US") for value in range(90) if value % 3 != 1] + [(100, "FR"), (101, None)]
    assert skua.rows("SELECT id, country FROM t ORDER BY id") == live
    spark.run("ALTER TABLE t DROP COLUMN region")
    assert skua.rows("SELECT * FROM t ORDER BY id") == live


@slow
@pytest.mark.parametrize("version", [2, 3])
def test_a_moved_folder_of_a_hadoop_catalog_with_gzip_metadata(spark, skua, tmp_path, version):
    catalog = {"": "org.apache.iceberg.spark.SparkCatalog", ".type": "hadoop", ".warehouse": tmp_path / "folders"}
    spark.run(
        *(f"SET spark.sql.catalog.folders{key} = {value}" for key, value in catalog.items()),
        "USE folders",
        create(version, partitions="region", properties={"write.metadata.compression-codec": "gzip"}),
        f"INSERT INTO t {orders(0, 300)}",
        merge(200, 400),
    )
    expected = spark.rows("SELECT * FROM t")
    assert_same_rows(skua.rows("SELECT * FROM iceberg_scan('folders/t')"), expected)
    metadata = (tmp_path / "folders" / "t").rename(tmp_path / "moved") / "metadata"
    assert (metadata / "v3.gz.metadata.json").exists()
    moved = "SELECT * FROM iceberg_scan('moved', allow_moved_paths => true)"
    assert_same_rows(skua.rows(moved), expected)
    (metadata / "version-hint.text").unlink()
    assert_same_rows(skua.rows(moved), expected)
