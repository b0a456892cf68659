"""Every partition transform skips files and loses no row. The tables have no metrics, so only partitions can skip."""

import itertools
import operator
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest
from pyiceberg.partitioning import _to_partition_representation

from tests.support import iceberg_files as files
from tests.support import quote_text

MOMENTS = [
    datetime(1968, 6, 1, 12),
    datetime(1969, 12, 31, 23, 59, 59, 999999),
    datetime(1970, 1, 1),
    datetime(2023, 12, 31, 23, 59, 59, 999999),
    datetime(2024, 1, 1),
    datetime(2024, 2, 29, 22, 59, 59, 999999),
    datetime(2024, 2, 29, 23),
    datetime(2024, 3, 1),
]
# In ascending order.
COLUMNS = {
    "boolean": (pa.bool_(), [False, True]),
    "int": (pa.int32(), [-2000000000, -11, -10, -1, 0, 9, 10, 34, 2000000000]),
    "long": (pa.int64(), [-(2**62), -11, -10, -1, 0, 9, 10, 2**32, 2**62]),
    "double": (pa.float64(), [-1e300, -0.5, 0.0, 2.5]),
    "decimal": (pa.decimal128(9, 2), [Decimal(f"{cents}e-2") for cents in [-129, -128, -1, 0, 127, 128, 1420]]),
    "wide_decimal": (pa.decimal128(28, 2), [Decimal(f"{cents}e-2") for cents in [-(10**27), -1, 9, 10, 10**27]]),
    "string": (pa.string(), ["", "a", "ab", "abc", "ab\U0010ffff", "ac", "é", "éé", "ééé", "日本語"]),
    "binary": (pa.binary(), [b"\x00", b"a\xff", b"a\xff\xff", b"c", b"\xff\xff", b"\xff\xff\x01"]),
    "uuid": (pa.uuid(), [uuid.UUID(int=number) for number in [1, 2**63, 2**127 - 1, 2**127, 2**128 - 1]]),
    "time": (pa.time64("us"), [time(0), time(12, 30), time(23, 59, 59, 999999)]),
    "date": (pa.date32(), sorted({moment.date() for moment in MOMENTS})),
    "timestamp": (pa.timestamp("us"), MOMENTS),
    "timestamptz": (pa.timestamp("us", "UTC"), [moment.replace(tzinfo=UTC) for moment in MOMENTS]),
}
TRANSFORMS = {
    "identity": [name for name in COLUMNS if name != "uuid"],  # the public tables have one by UUID
    "bucket[5]": ["int", "long", "decimal", "wide_decimal", "string", "binary", "time", "date", "timestamptz", "uuid"],
    "truncate[10]": ["int", "long", "decimal", "wide_decimal"],
    "truncate[2]": ["string", "binary"],
    "year": ["date", "timestamp", "timestamptz"],
    "month": ["date", "timestamp", "timestamptz"],
    "day": ["date", "timestamp", "timestamptz"],
    "hour": ["timestamp", "timestamptz"],
}
COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def literal(value):
    return quote_text(f"\\x{value.hex()}" if isinstance(value, bytes) else str(value))


def conditions(values):
    """Pairs of SQL and the positions of the rows that pass it. After the values comes one row with NULL."""
    everything = set(range(len(values)))
    yield "v IS NULL", {len(values)}
    yield "v IS NOT NULL", everything
    for position, value in enumerate(values):
        for symbol, holds in COMPARISONS.items():
            yield f"v {symbol} {literal(value)}", {other for other in everything if holds(other, position)}
        pair = f"{literal(value)}, {literal(values[0])}"
        yield f"v IN ({pair}, NULL)", {0, position}
        yield f"v NOT IN ({pair})", everything - {0, position}
        yield f"v NOT IN ({pair}, NULL)", set()
        yield f"NOT (v = {literal(value)} OR id = 0)", everything - {0, position}
        yield f"v IS DISTINCT FROM {literal(value)}", everything - {position} | {len(values)}


def partition_value(field, column_type, value):
    """PyIceberg's own transform, on the value as Iceberg stores it."""
    return field.transform.transform(column_type)(_to_partition_representation(column_type, value))


@pytest.mark.parametrize(("transform", "column"), [(key, name) for key, names in TRANSFORMS.items() for name in names])
def test_a_transform_keeps_every_row_and_opens_only_its_partition(warehouse, connect, transform, column):
    kind, values = COLUMNS[column]
    stored = [value.bytes if column == "uuid" else value for value in values]
    rows = pa.table({"id": range(len(values) + 1), "v": pa.array([*stored, None], kind)})
    table = warehouse.create("t", rows.slice(0, 0), partition_by={"v": transform})
    (field,) = table.spec().fields
    partitions = [partition_value(field, table.schema().find_type("v"), value) for value in [*values, None]]
    entries = [
        files.describe_file(table, files.write_data_file(table, rows.slice(position, 1)), [partition])
        for position, partition in enumerate(partitions)
    ]
    files.append_files(table, *entries[:2])
    files.append_files(table, *entries[2:])

    skua = connect(warehouse.path)
    for condition, expected in conditions(values):
        assert {row[0] for row in skua.rows(f"SELECT id FROM t WHERE {condition}")} == expected, condition
    for value, partition in zip(values, partitions, strict=False):
        if transform in ("year", "month", "day", "hour") and partition <= 0:
            continue  # the next period is opened too: see the test of old writers
        opened = skua.totals(f"SELECT id FROM t WHERE v = {literal(value)}")["files_scanned"]
        assert opened == partitions.count(partition), value
    assert skua.totals("SELECT id FROM t WHERE v IS NULL")["files_scanned"] == 1
    if not transform.startswith("bucket"):
        opened = skua.totals(f"SELECT id FROM t WHERE v >= {literal(values[-1])}")["files_scanned"]
        assert opened == partitions.count(partitions[-2])


def partitioned(warehouse, kind, values, transform):
    rows = pa.table({"v": pa.array(values, kind)})
    return warehouse.create("t", rows, partition_by={"v": transform}, properties=files.NO_METRICS)


@pytest.mark.parametrize("transform", ["year", "month", "day", "hour"])
def test_old_writers_put_times_before_1970_one_period_too_high(warehouse, skua, transform):
    table = partitioned(warehouse, pa.timestamp("us"), [], transform)
    files.append_described(table, pa.table({"v": [datetime(1969, 12, 31, 23, 30)]}), [0])
    for condition, count in [("= '1969-12-31 23:30'", 1), ("< '1970-01-01'", 1), (">= '1970-01-01'", 0)]:
        assert skua.value(f"SELECT count(*) FROM t WHERE v {condition}") == count


def test_days_are_those_of_utc_in_any_time_zone(warehouse, connect):
    partitioned(warehouse, pa.timestamp("us", "UTC"), [datetime(2024, 3, day, 23, tzinfo=UTC) for day in (1, 2)], "day")
    skua = connect(warehouse.path)
    sql = "SELECT v FROM t WHERE v >= '2024-03-02 00:00+09' AND v < '2024-03-02 09:00+09'"
    assert skua.rows(sql) == [("2024-03-01 23:00:00+00",)]
    assert skua.totals(sql)["files_scanned"] == 1


def test_constants_of_other_types_find_their_bucket(warehouse, skua):
    rows = pa.table(
        {
            "n": pa.array(range(8), pa.int32()),
            "d": pa.array([Decimal(value) for value in range(8)], pa.decimal128(9, 2)),
            "day": [date(2024, 1, 1 + value) for value in range(8)],
        }
    )
    warehouse.create(
        "t", rows, partition_by=dict.fromkeys(rows.column_names, "bucket[64]"), properties=files.NO_METRICS
    )
    exact = ["n = 5::BIGINT", "5 = n", "n = 5.0", "d = 5", "d = 5.0", "d = 5.000", "d IN (5, 5.001)", "n IN (5, 5.5)"]
    for condition in [*exact, "n = 5::DOUBLE", "d = 5::DOUBLE", "day = TIMESTAMP '2024-01-06'", "n + 1 = 6"]:
        assert skua.rows(f"SELECT n FROM t WHERE {condition}") == [(5,)], condition
    opened = {condition: skua.totals(f"SELECT n FROM t WHERE {condition}")["files_scanned"] for condition in exact}
    assert opened == dict.fromkeys(exact, 1)


def test_nan_and_both_zeros_as_partitions(warehouse, skua):
    table = partitioned(warehouse, pa.float64(), [], "identity")
    for value in (float("nan"), -0.0, 0.0, 1.0):
        files.append_described(table, pa.table({"v": [value]}), [value])
    for condition, count in [("= 'NaN'", 1), ("> 5", 1), ("= 0", 2), (">= 0", 4), ("< 0", 0), ("<> 1", 3)]:
        assert skua.value(f"SELECT count(*) FROM t WHERE v {condition}") == count, condition


def test_a_void_field_says_nothing_of_its_column(warehouse, skua):
    table = partitioned(warehouse, pa.int64(), [], "void")
    files.append_described(table, pa.table({"v": [1, None]}), [None])
    for condition in ("= 1", "IS NULL", "IS NOT NULL"):
        assert skua.value(f"SELECT count(*) FROM t WHERE v {condition}") == 1


def test_one_column_may_feed_two_fields(warehouse, skua):
    table = partitioned(warehouse, pa.int64(), [], "truncate[10]")
    table.update_spec().add_field("v", "bucket[2]").commit()
    bucket_of = table.spec().fields[1].transform.transform(table.schema().find_type("v"))
    for first, bucket in itertools.product([0, 10], [0, 1]):
        values = [value for value in range(first, first + 10) if bucket_of(value) == bucket]
        files.append_described(table, pa.table({"v": values}), [first, bucket])
    assert skua.rows("SELECT v FROM t WHERE v = 17") == [(17,)]
    totals = skua.totals("SELECT v FROM t WHERE v = 17")
    assert (totals["files_scanned"], totals["files_skipped"]) == (1, 3)


def test_java_truncates_the_lowest_integer_into_the_highest_partition(warehouse, skua):
    table = partitioned(warehouse, pa.int32(), [], "truncate[10]")
    files.append_described(table, pa.table({"v": [-(2**31)]}), [2**31 - 2])
    assert skua.value("SELECT count(*) FROM t WHERE v < 0") == 1
