"""Every type and transform in the data files that Skua writes, as PyIceberg and Spark read them."""

import datetime as dt
import itertools
import math
import uuid
from decimal import Decimal

import pyarrow as pa
import pytest
from pyiceberg.conversions import from_bytes
from pyiceberg.expressions import EqualTo, GreaterThanOrEqual, IsNaN, IsNull, LessThan
from pyiceberg.transforms import parse_transform

from tests.support import assert_same_rows
from tests.support.iceberg_files import edited_metadata, local
from tests.support.spark_oracle import SparkOracle
from tests.support.written_files import column, entries, load, parquet

TIMES = [
    dt.datetime(1969, 12, 31, 23, 59, 59, 999999),
    dt.datetime(1900, 1, 1),
    dt.datetime(1970, 1, 1),
    dt.datetime(2024, 2, 29, 23, 30),
]


def decimals(precision):
    most = Decimal("9" * (precision - 2) + ".99")
    values = [Decimal("-0.01"), Decimal("-12.80"), Decimal("1.28"), most]
    return pa.decimal128(precision, 2), values


# Each has its type, its values, and how Parquet must store it.
SCALARS = {
    "flag": (pa.bool_(), [True, False, True, True], "BOOLEAN"),
    "small": (pa.int32(), [-1, -(2**31) + 8, 34, 2**31 - 1], "INT32"),
    "large": (pa.int64(), [-11, -(2**63) + 8, 34, 2**63 - 1], "INT64"),
    "single": (pa.float32(), [-1.5, 0.25, 3.0, 1024.5], "FLOAT"),
    "twice": (pa.float64(), [-(2.0**100), 0.125, 3.0, 2.0**100], "DOUBLE"),
    "d9": (*decimals(9), "INT32"),
    "d18": (*decimals(18), "INT64"),
    "d20": (*decimals(20), "FIXED_LEN_BYTE_ARRAY"),
    "d38": (*decimals(38), "FIXED_LEN_BYTE_ARRAY"),
    "day": (pa.date32(), [time.date() for time in TIMES], "INT32"),
    "clock": (pa.time64("us"), [time.time() for time in TIMES], "INT64"),
    "local": (pa.timestamp("us"), TIMES, "INT64"),
    "instant": (pa.timestamp("us", "UTC"), [time.replace(tzinfo=dt.timezone.utc) for time in TIMES], "INT64"),
    "words": (pa.string(), ["", "aé€😀z", "iceberg", "z" * 40], "BYTE_ARRAY"),
    "raw": (pa.binary(), [b"", b"\0\1", b"\x80" * 20, b"abcdef"], "BYTE_ARRAY"),
    "fixed": (pa.binary(3), [b"\0\0\0", b"abc", b"\x80\0\1", b"\xff\xff\xff"], "FIXED_LEN_BYTE_ARRAY"),
    "key": (
        pa.uuid(),
        [uuid.UUID(int=number).bytes for number in (1, 2**63 - 1, 2**64 + 2, 2**126 + 5)],
        "FIXED_LEN_BYTE_ARRAY",
    ),
}
POINT = pa.struct([("x", pa.int32()), ("inner", pa.struct([("name", pa.string())]))])
NESTED = {
    "point": (POINT, [{"x": 1, "inner": {"name": "a"}}, {"x": None, "inner": None}, {"x": 3, "inner": {}}, {"x": -4}]),
    "tags": (pa.list_(pa.string()), [["a", None], [], ["b" * 30], [None]]),
    "grid": (pa.list_(pa.list_(pa.int64())), [[[1, 2], [], None], [[]], [None], [[3]]]),
    "places": (
        pa.map_(pa.string(), POINT),
        [[("a", {"x": 1}), ("b", None)], [], [("c", {"inner": {"name": "n"}})], []],
    ),
}
TRANSFORMS = {
    "identity": list(SCALARS),
    "bucket[7]": [name for name in SCALARS if name not in ("flag", "single", "twice")],
    "truncate[10]": ["small", "large", "d9", "d18", "d20", "d38"],
    "truncate[3]": ["words", "raw"],
    "year": ["day", "local", "instant"],
    "month": ["day", "local", "instant"],
    "day": ["day", "local", "instant"],
    "hour": ["local", "instant"],
    "void": ["small"],
}


def sample(*left_out):
    columns = {name: pa.array([*kind[1], None], kind[0]) for name, kind in (SCALARS | NESTED).items()}
    return pa.table({"id": pa.array(range(5), pa.int64())} | columns).drop_columns(list(left_out))


def create(warehouse, name, rows, transform=None, sources=(), **properties):
    table = warehouse.create(name, rows.slice(0, 0), properties=properties)
    with table.update_spec() as spec:
        for source in sources:
            spec.add_field(source, transform, f"{source}_part")
    return table


def stored(value):
    """As Iceberg holds it."""
    match value:
        case dt.datetime():
            return (value.replace(tzinfo=None) - dt.datetime(1970, 1, 1)) // dt.timedelta(microseconds=1)
        case dt.date():
            return (value - dt.date(1970, 1, 1)).days
        case dt.time():
            return stored(dt.datetime.combine(dt.date(1970, 1, 1), value))
        case uuid.UUID():
            return value.bytes
    return value


def scanned_ids(table, condition):
    return sorted(table.scan(condition, selected_fields=("id",)).to_arrow()["id"].to_pylist())


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_pyiceberg_reads_every_type_and_can_append(warehouse, skua, version):
    rows = sample()
    table = create(warehouse, "t", rows, **{"write.parquet.page-version": version})
    load(skua, table, rows)
    (entry,) = entries(table)
    assert parquet(entry).read().to_pylist() == rows.to_pylist()
    # PyIceberg makes an empty map of a NULL one, if its values are structs.
    assert table.scan().to_arrow().drop_columns("places").to_pylist() == rows.drop_columns("places").to_pylist()

    physical = {column.path: column.physical_type for column in parquet(entry).schema}
    for name, (_, values, storage) in SCALARS.items():
        field = table.schema().find_field(name)
        assert physical[name] == storage
        assert (entry.value_counts[field.field_id], entry.null_value_counts[field.field_id]) == (5, 1)
        lower, upper = (
            stored(from_bytes(field.field_type, bounds[field.field_id]))
            for bounds in (entry.lower_bounds, entry.upper_bounds)
        )
        assert lower == min(map(stored, values)), name
        assert upper == max(map(stored, values)) or (name in ("words", "raw") and upper > max(values)), name

    before = skua.rows("SELECT * EXCLUDE (places) FROM t")
    table.append(rows)
    assert_same_rows(skua.rows("SELECT * EXCLUDE (places) FROM t"), before * 2)


def test_pyiceberg_filters_files_of_one_row(warehouse, skua):
    rows = sample("key", *NESTED)  # pyarrow cannot compare UUIDs
    table = create(warehouse, "t", rows, "identity", ["id"])
    load(skua, table, rows)
    table.refresh()
    for name in rows.column_names[2:]:
        values = SCALARS[name][1]
        pivot = values[2]
        for condition, passes in (
            (EqualTo, pivot.__eq__),
            (LessThan, pivot.__gt__),
            (GreaterThanOrEqual, pivot.__le__),
        ):
            expected = [row for row, value in enumerate(values) if passes(value)]
            assert scanned_ids(table, condition(name, pivot)) == expected, name
        assert len(table.scan(EqualTo(name, pivot)).plan_files()) == values.count(pivot)
        assert scanned_ids(table, IsNull(name)) == [4]


def test_every_level_has_its_field_id(warehouse, skua):
    def ids(field):
        children = [field.type.field(index) for index in range(field.type.num_fields)]
        own = [int(field.metadata[b"PARQUET:field_id"])] if field.metadata else []
        return own + [number for child in children for number in ids(child)]

    rows = sample("key")
    table = create(warehouse, "t", rows)
    load(skua, table, rows)
    found = [number for field in parquet(entries(table)[0]).schema_arrow for number in ids(field)]
    assert sorted(found) == list(range(1, table.metadata.last_column_id + 1))


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_partition_values_are_those_of_pyiceberg(warehouse, connect, transform):
    rows = sample(*NESTED)
    table = create(warehouse, "t", rows, transform, TRANSFORMS[transform])
    # Once as dictionaries, once flat, and once as constants.
    skua = connect(warehouse.path, timezone="Asia/Kolkata")
    load(skua, table, pa.concat_tables([rows] * 5))
    load(skua, table, rows, use_dictionary=False)
    skua.execute("INSERT INTO t SELECT * FROM t WHERE id = 0 LIMIT 1")
    files = entries(table)
    assert sum(entry.record_count for entry in files) == 31
    for entry in files:
        for position, name in enumerate(TRANSFORMS[transform]):
            apply = parse_transform(transform).transform(table.schema().find_field(name).field_type)
            values = {stored(apply(stored(value))) for value in column(entry, name)}
            assert values == {stored(entry.partition[position])}, name


@pytest.mark.slow
def test_spark_reads_every_transform_and_can_append(warehouse, skua, spark):
    rows = sample("clock", "key")  # Spark has no such time
    for number, transform in enumerate(
        ["void", "identity", "bucket[7]", "truncate[10]", "truncate[3]", "month", "hour"]
    ):
        sources = [name for name in TRANSFORMS[transform] if name in rows.column_names]
        if transform == "identity":
            sources.remove("fixed")  # Iceberg 1.12 writes a malformed manifest for such a partition
        name = f"t{number}"
        load(skua, create(warehouse, name, rows, transform, sources), rows)
        for condition in (
            "small = -1",
            "large < 0",
            "d9 = -12.80 OR d38 > 2",
            "words = 'aé€😀z'",
            "raw IS NULL",
            "day < DATE '1970-01-01'",
            "instant >= '1969-12-31 23:00:00' AND local < '1970-01-01 00:00:01'",
            "point.inner.name = 'a'",
        ):
            query = f"SELECT id FROM {name} WHERE {condition}"
            assert spark.rows(query)
            assert_same_rows(spark.rows(query), skua.rows(query))
        spark.run(f"INSERT INTO {name} SELECT * FROM {name}")
        partitions = skua.rows(f'SELECT file_count FROM "{name}$partitions"')
        assert partitions == [(2,)] * len(partitions)


def test_spark_reads_every_type(warehouse, skua, spark):
    rows = sample("clock", "key")
    load(skua, create(warehouse, "t", rows, "month", ["day"]), rows)
    assert len(SparkOracle(spark, {"default": skua}).check_rows("t")) == 5


def test_spark_finds_each_uuid(warehouse, skua, spark):
    table = create(warehouse, "t", sample().select(["id", "key"]), "bucket[1]", ["key"])
    files = [(1, 2**64 - 1, 2**64 + 2), (2**100, 2**127 + 5), (7, 9), (2**127 + 2**63, 2**128 - 1)]
    for numbers in files:
        values = ", ".join(f"({number % 1000}, '{uuid.UUID(int=number)}')" for number in numbers)
        skua.execute(f"INSERT INTO t VALUES {values}")
    assert sum(2 in entry.lower_bounds for entry in entries(table)) == 2
    for number in itertools.chain(*files):
        assert spark.rows(f"SELECT id FROM t WHERE key = '{uuid.UUID(int=number)}'") == [(number % 1000,)]


def test_nan_and_the_zeros(warehouse, skua):
    rows = pa.table({"id": range(6), "x": [math.nan, -0.0, 0.0, None, -math.nan, 2.0]})
    whole, parted = create(warehouse, "whole", rows), create(warehouse, "parted", rows, "identity", ["x"])
    for table in (whole, parted):
        load(skua, table, rows)
        assert scanned_ids(table.refresh(), IsNaN("x")) == [0, 4]
        assert skua.rows(f"SELECT id FROM {table.name()[-1]} WHERE x > 5 ORDER BY id") == [(0,), (4,)]
    (entry,) = entries(whole)
    assert entry.nan_value_counts == {2: 2}
    bounds = [from_bytes(whole.schema().find_type("x"), side[2]) for side in (entry.lower_bounds, entry.upper_bounds)]
    assert repr(bounds) == "[-0.0, 2.0]"
    found = {repr(entry.partition[0]): column(entry, "id") for entry in entries(parted)}
    assert found == {"nan": [0, 4], "-0.0": [1], "0.0": [2], "None": [3], "2.0": [5]}


def test_a_partition_source_inside_structs(warehouse, skua):
    rows = sample().select(["id", "point"])
    table = create(warehouse, "t", rows, "identity", ["point.inner.name"])
    load(skua, table, rows)
    assert {entry.partition[0]: column(entry, "id") for entry in entries(table)} == {"a": [0], None: [1, 2, 3, 4]}


def test_a_day_is_not_that_of_the_session(warehouse, connect):
    table = create(warehouse, "t", sample().select(["instant"]), "day", ["instant"])
    for zone in ("UTC", "Asia/Kolkata"):
        connect(warehouse.path, timezone=zone).execute("INSERT INTO t VALUES ('2023-12-31 20:00:00+00')")
    assert [stored(entry.partition[0]) for entry in entries(table)] == [19722, 19722]
    assert {local(entry.file_path).parent.name for entry in entries(table)} == {"instant_part=2023-12-31"}


@pytest.mark.parametrize(
    ("name", "transform", "value"),
    [
        ("small", "truncate[10]", "-2147483648"),
        ("large", "truncate[10]", "-9223372036854775807"),
        ("d9", "truncate[10]", "-9999999.99"),
        ("local", "hour", "'290000-01-01'"),
    ],
)
def test_a_partition_value_that_its_type_cannot_hold(warehouse, skua, name, transform, value):
    table = create(warehouse, "t", sample().select([name]), transform, [name])
    error = skua.error(f"INSERT INTO t VALUES ({value})")
    assert (error.sqlstate, f'"{name}_part"' in error.message) == ("22003", True)
    assert entries(table) == []


def test_nanoseconds_and_unknown_in_version_3(warehouse, skua):
    rows = pa.table({"id": [1], "at": TIMES[:1], "nothing": [1], "outer": [{"nothing": 1, "n": 1}]})
    table = create(warehouse, "t", rows, "hour", ["at"])
    with table.update_spec() as spec:
        spec.add_field("at", "bucket[1000]")
    with edited_metadata(table) as document:
        document |= {"format-version": 3, "next-row-id": 0}
        _, at, nothing, outer = document["schemas"][0]["fields"]
        at["type"], nothing["type"], outer["type"]["fields"][0]["type"] = "timestamp_ns", "unknown", "unknown"
    skua.execute(
        "INSERT INTO t VALUES (1, '1969-12-31 23:59:59.999999999', NULL, NULL), "
        "(2, '2017-11-16 22:31:08.000001001', NULL, {'nothing': NULL, 'n': 5})"
    )
    assert skua.error("INSERT INTO t (nothing) VALUES ('x')").sqlstate in ("42804", "42846")
    early, late = sorted(entries(table), key=lambda entry: entry.partition[0])
    assert (early.partition[0], late.partition[1]) == (-1, (-1207196810 & 0x7FFFFFFF) % 1000)
    assert parquet(early).schema_arrow.names == ["id", "at", "outer"]
    assert column(late, "outer") == [{"n": 5}]
    assert parquet(early).read()["at"].cast(pa.int64()).to_pylist() == [-1]
    assert early.lower_bounds[2] == b"\xff" * 8
    assert skua.rows("SELECT id, nothing, \"outer\".n FROM t WHERE at > '2017-11-16 22:31:08.000001'") == [(2, None, 5)]


REQUIRED = pa.schema(
    [
        pa.field("id", pa.int64(), nullable=False),
        ("point", pa.struct([pa.field("x", pa.int64(), nullable=False)])),
        ("tags", pa.list_(pa.field("element", pa.string(), nullable=False))),
        ("fixed", pa.binary(2)),
    ]
)


@pytest.mark.parametrize(
    ("values", "sqlstate", "message"),
    [
        ("NULL, NULL, NULL, NULL", "23502", 'null value in column "id" of table "'),
        ("1, {'x': NULL}, NULL, NULL", "23502", 'null value in "x" of column "point" of table "'),
        ("1, NULL, ['a', NULL], NULL", "23502", 'null value in "element" of column "tags" of table "'),
        ("1, NULL, NULL, 'abc'", "22001", 'column "fixed" holds values of exactly 2 bytes, not 3'),
    ],
)
def test_a_value_that_its_field_forbids(warehouse, skua, values, sqlstate, message):
    table = create(warehouse, "t", REQUIRED.empty_table())
    skua.execute("INSERT INTO t VALUES (1, NULL, NULL, NULL)")
    error = skua.error(f"INSERT INTO t VALUES ({values})")
    assert (error.sqlstate, message in error.message) == (sqlstate, True)
    assert len(entries(table)) == len(list(local(table.location()).glob("data/*"))) == 1
