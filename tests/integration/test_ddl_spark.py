"""Spark reads a table after each kind of change to its definition, and can then write to it."""

import pytest

from tests.support.spark_oracle import SparkOracle

CHANGES = [
    "ADD COLUMN point.y DOUBLE, ADD COLUMN extra TEXT COMMENT 'more' AFTER id",
    "ALTER id TYPE BIGINT, ALTER price TYPE DECIMAL(20, 2), ALTER point.x TYPE DOUBLE, RENAME region TO area",
    "ADD PARTITION FIELD truncate(2, area), REPLACE PARTITION FIELD ts_day WITH month(ts)",
    "DROP PARTITION FIELD region, WRITE ORDERED BY id DESC, CREATE BRANCH audit RETAIN 7 DAYS",
    "SET PARTITIONED BY (bucket(8, id), day(ts)), WRITE UNORDERED, DROP COLUMN extra",
]


@pytest.mark.slow
@pytest.mark.parametrize("version", [1, 2, 3])
def test_spark_follows_every_change(spark, skua, version):
    skua.execute(
        "CREATE TABLE t (id INT NOT NULL, ts TIMESTAMP, region TEXT, price DECIMAL(5, 2), point STRUCT(x REAL))"
        f" PARTITIONED BY (day(ts), region, bucket(4, id)) TBLPROPERTIES ('format-version' = '{version}')"
    )
    skua.execute("INSERT INTO t VALUES (100, '2024-03-01 10:00', 'north', 1.5, {'x': 0.5})")
    for number, change in enumerate(CHANGES):
        skua.execute(f"ALTER TABLE t {change}")
        spark.run(f"INSERT INTO t (id, ts) VALUES ({number}, TIMESTAMP_NTZ '2024-04-0{number + 1} 00:00:00')")
        skua.execute(f"INSERT INTO t (id, price) VALUES ({10 + number}, 2)")
    assert skua.value("SELECT count(*) FROM t") == 1 + 2 * len(CHANGES)
    SparkOracle(spark, {"default": skua}).check_table("t")
    spark.run("DELETE FROM t WHERE id < 100")
    assert skua.rows("SELECT id, area FROM t") == [(100, "north")]


def test_spark_reads_defaults(spark, skua):
    defaults = {
        "BOOLEAN": "true",
        "BIGINT": "-9007199254740993",
        "REAL": "1",
        "DOUBLE": "1e100",
        "DECIMAL(20, 10)": "0.0000000001",
        "DATE": "'0001-01-01'",
        "TIMESTAMP": "'2024-03-01 10:00:00.5'",
        "TIMESTAMPTZ": "'2024-03-01 10:00+01'",
        "TEXT": "'\"é\"'",
        "BINARY": "X'00ff'",
    }
    skua.execute("CREATE TABLE t WITH ('format-version' = 3) AS SELECT 1 AS id")
    for number, (kind, value) in enumerate(defaults.items()):
        skua.execute(f"ALTER TABLE t ADD c{number} {kind} NOT NULL DEFAULT {value}")
    spark.run("INSERT INTO t (id) VALUES (2)")
    assert skua.value("SELECT count(*) FROM (SELECT DISTINCT * EXCLUDE (id) FROM t)") == 1
    SparkOracle(spark, {"default": skua}).check_table("t")


@pytest.mark.slow
@pytest.mark.parametrize(
    "statement",
    [
        "ALTER TABLE t DROP PARTITION FIELD k, DROP COLUMN k, ADD COLUMN k TEXT, ADD PARTITION FIELD k",
        "CREATE OR REPLACE TABLE t PARTITIONED BY (k) AS SELECT id, NULL::TEXT AS k FROM t",
    ],
)
def test_a_partition_column_comes_back_with_another_type(spark, skua, statement):
    skua.execute("CREATE TABLE t PARTITIONED BY (k) AS SELECT 1 AS id, 7 AS k")
    skua.execute(statement)
    spark.run("INSERT INTO t VALUES (2, 'x')")
    assert (
        spark.rows("SELECT * FROM t ORDER BY id") == skua.rows("SELECT * FROM t ORDER BY id") == [(1, None), (2, "x")]
    )
    spark.run("DELETE FROM t WHERE id = 1")
    assert skua.rows("SELECT * FROM t") == [(2, "x")]


@pytest.mark.slow
def test_spark_writes_to_a_branch_of_an_empty_table(spark, skua):
    skua.execute("CREATE TABLE t (id INT)")
    skua.execute("ALTER TABLE t CREATE BRANCH staging")
    spark.run("INSERT INTO default.default.t.branch_staging VALUES (1)")
    assert skua.rows("SELECT * FROM t FOR VERSION AS OF 'staging'") == [(1,)]
    assert spark.rows("SELECT * FROM t") == []
