"""What pyarrow and DuckDB write, Skua reads: every type, in every layout, whole and through filters."""

import datetime
import functools
import itertools
import random
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import assert_same_rows
from tests.support import parquet_footer as meta

ROWS = 2500
EPOCH = datetime.datetime(1970, 1, 1)


def integers(low, high):
    return lambda rng: rng.choice([low, high, 0, rng.randint(low, high), rng.randint(low, high)])


def decimals(precision, scale):
    unscaled = integers(1 - 10**precision, 10**precision - 1)
    return lambda rng: Decimal(f"{unscaled(rng)}e-{scale}")


def text(rng):
    return "".join(rng.choices(rng.choice(["abc ", "aé€🐦"]), k=rng.choice([0, 1, 4, 5, 11, 12, 13, 30, 140])))


def instants(step_us):
    return lambda rng: EPOCH + datetime.timedelta(microseconds=rng.randint(-(10**15), 4 * 10**15) // step_us * step_us)


def times(step_us):
    return lambda rng: instants(step_us)(rng).time()


# name: the Arrow type, the SQL type, and a maker of values
COLUMNS = {
    "flag": (pa.bool_(), "BOOLEAN", lambda rng: rng.random() < 0.5),
    "i8": (pa.int8(), "SMALLINT", integers(-128, 127)),
    "i16": (pa.int16(), "SMALLINT", integers(-(2**15), 2**15 - 1)),
    "i32": (pa.int32(), "INT", integers(-(2**31), 2**31 - 1)),
    "i64": (pa.int64(), "BIGINT", integers(-(2**63), 2**63 - 1)),
    "u8": (pa.uint8(), "SMALLINT", integers(0, 255)),
    "u16": (pa.uint16(), "INT", integers(0, 2**16 - 1)),
    "u32": (pa.uint32(), "BIGINT", integers(0, 2**32 - 1)),
    "u64": (pa.uint64(), "DECIMAL(20,0)", integers(0, 2**64 - 1)),
    "f32": (pa.float32(), "REAL", lambda rng: rng.randint(-4000, 4000) / 4),
    "f64": (pa.float64(), "DOUBLE", lambda rng: rng.choice([float("inf"), float("nan"), rng.random(), rng.random()])),
    "d4": (pa.decimal128(4, 1), "DECIMAL(4,1)", decimals(4, 1)),
    "d15": (pa.decimal128(15, 2), "DECIMAL(15,2)", decimals(15, 2)),
    "d18": (pa.decimal128(18, 0), "DECIMAL(18,0)", decimals(18, 0)),
    "d20": (pa.decimal128(20, 5), "DECIMAL(20,5)", decimals(20, 5)),
    "d38": (pa.decimal128(38, 10), "DECIMAL(38,10)", decimals(38, 10)),
    "born": (pa.date32(), "DATE", lambda rng: instants(1)(rng).date()),
    "time_ms": (pa.time32("ms"), "TIME", times(1000)),
    "time_us": (pa.time64("us"), "TIME", times(1)),
    "time_ns": (pa.time64("ns"), "TIME", times(1)),
    "at_ms": (pa.timestamp("ms"), "TIMESTAMP", instants(1000)),
    "at_us": (pa.timestamp("us"), "TIMESTAMP", instants(1)),
    "at_ns": (pa.timestamp("ns"), "TIMESTAMP_NS", instants(1)),
    "at_utc": (
        pa.timestamp("us", "UTC"),
        "TIMESTAMPTZ",
        lambda rng: instants(1)(rng).replace(tzinfo=datetime.timezone.utc),
    ),
    "words": (pa.string(), "VARCHAR", text),
    "runs": (pa.string(), "VARCHAR", lambda rng: "a rare and rather long value" if rng.random() < 0.05 else "usual"),
    "bytes": (pa.binary(), "BINARY", lambda rng: rng.randbytes(rng.randint(0, 20))),
    "fixed3": (pa.binary(3), "BINARY", lambda rng: rng.randbytes(3)),
    "fixed20": (pa.binary(20), "BINARY", lambda rng: rng.randbytes(20)),
    "token": (pa.uuid(), "UUID", lambda rng: uuid.UUID(bytes=rng.randbytes(16))),
}

NULL_PATTERNS = {
    "required": lambda rng, row: False,
    "none": lambda rng, row: False,
    "scattered": lambda rng, row: rng.random() < 0.3,
    "stretches": lambda rng, row: row // 400 % 2 == 1,
    "all": lambda rng, row: True,
}

FIXED_SIZE = [name for name in COLUMNS if name not in ("flag", "words", "runs", "bytes")]
IN_BYTES = ["d20", "d38", "words", "runs", "bytes", "fixed3", "fixed20", "token"]

ENCODINGS = {
    "delta": {
        "use_dictionary": False,
        "store_decimal_as_integer": True,
        "column_encoding": {name: "DELTA_BINARY_PACKED" for name in ["n", *FIXED_SIZE] if name not in ("f32", "f64")}
        | dict.fromkeys(IN_BYTES, "DELTA_BYTE_ARRAY"),
    },
    "split": {
        "use_dictionary": False,
        "column_encoding": dict.fromkeys(FIXED_SIZE, "BYTE_STREAM_SPLIT")
        | dict.fromkeys(["words", "runs", "bytes"], "DELTA_LENGTH_BYTE_ARRAY"),
    },
    "plain": {"use_dictionary": False, "store_decimal_as_integer": True},
    "dictionary": {},
    "fallback": {"dictionary_pagesize_limit": 1500, "store_decimal_as_integer": True},
}

# Dense, sparse, nearly all, one range, and a few rows far apart.
FILTERS = {
    "luck < 500": lambda row, luck: luck < 500,
    "luck < 30": lambda row, luck: luck < 30,
    "luck >= 20": lambda row, luck: luck >= 20,
    "n BETWEEN 1234 AND 2100": lambda row, luck: 1234 <= row <= 2100,
    "n IN (0, 399, 400, 2047, 2048, 2499)": lambda row, luck: row in (0, 399, 400, 2047, 2048, 2499),
}


@functools.cache
def sample(nulls):
    """An Arrow table, and its rows. "n" is the row's number and "luck" is random."""
    rng = random.Random(nulls)
    fields = [pa.field("n", pa.int32()), pa.field("luck", pa.int32())]
    columns = [list(range(ROWS)), [rng.randrange(1000) for _ in range(ROWS)]]
    for name, (arrow_type, _, make) in COLUMNS.items():
        fields.append(pa.field(name, arrow_type, nullable=nulls != "required"))
        columns.append([None if NULL_PATTERNS[nulls](rng, row) else make(rng) for row in range(ROWS)])
    stored = [[value.bytes if isinstance(value, uuid.UUID) else value for value in column] for column in columns]
    return pa.table(stored, schema=pa.schema(fields)), list(zip(*columns, strict=True))


def check_sample(session, rows, conditions):
    for condition in conditions:
        expected = [row for row in rows if FILTERS[condition](row[0], row[1])]
        actual = session.rows(f"SELECT * FROM read_parquet('t.parquet') WHERE {condition}")
        assert [row[0] for row in actual] == [row[0] for row in expected]
        # Comparing every value is the slow part, so a stride that shares no factor with any size stands for them.
        stride = 7 if len(expected) > 300 else 1
        assert_same_rows(actual[::stride], expected[::stride], ordered=True)


def test_columns_get_their_types_and_values(tmp_path, skua):
    table, rows = sample("scattered")
    pq.write_table(table, tmp_path / "t.parquet")
    result = skua.execute("SELECT * FROM read_parquet('t.parquet')")
    assert dict(zip(result.names[2:], result.types[2:], strict=True)) == {name: c[1] for name, c in COLUMNS.items()}
    assert_same_rows(result.rows, rows, ordered=True)


LAYOUTS = list(itertools.product(NULL_PATTERNS, ENCODINGS, ["1.0", "2.0"]))


@pytest.mark.parametrize(("nulls", "encoding", "page_version"), LAYOUTS)
def test_every_layout_reads_through_filters(tmp_path, skua, nulls, encoding, page_version):
    table, rows = sample(nulls)
    number = LAYOUTS.index((nulls, encoding, page_version))
    pq.write_table(
        table,
        tmp_path / "t.parquet",
        compression=["none", "snappy", "gzip", "zstd", "lz4", "brotli"][number // 2 % 6],
        data_page_version=page_version,
        data_page_size=1,
        write_batch_size=[37, 300, 2200, 1024, 5, 700, 64][number % 7],
        row_group_size=[ROWS, ROWS, ROWS, 1100][number % 4],
        write_page_checksum=number % 3 == 0,
        **ENCODINGS[encoding],
    )
    check_sample(skua, rows, FILTERS)


def test_every_mode_gives_the_same_rows(tmp_path, connect, mode):
    table, rows = sample("scattered")
    pq.write_table(table, tmp_path / "t.parquet", data_page_size=1, write_batch_size=300, **ENCODINGS["fallback"])
    check_sample(connect(**mode), rows, ["luck < 500", "luck < 30"])


def test_a_filter_on_each_type_agrees_with_duckdb(tmp_path, skua, duck):
    table, _ = sample("scattered")
    path = tmp_path / "t.parquet"
    for name in ["i8", "i64", "u32", "u64", "f32", "d4", "d15", "d38", "born", "time_ms", "at_ms", "at_ns", "words"]:
        pq.write_table(table.select(["n", name]).sort_by(name), path, row_group_size=300)
        middle = table[name].drop_null().sort()[700].as_py()
        literal = f"{middle:f}" if isinstance(middle, Decimal) else f"'{middle}'"
        for test in [f"< {literal}", f"= {literal}", f">= {literal}", f"<> {literal}", "IS NULL"]:
            sql = f"SELECT count(*), sum(n) FROM read_parquet('{path}') WHERE {name} {test}"
            assert_same_rows(skua.rows(sql), duck.sql(sql).fetchall())
        assert skua.totals(f"SELECT n FROM read_parquet('{path}') WHERE {name} < {literal}")["row_groups_skipped"] >= 4


@pytest.mark.parametrize("version", ["V1", "V2"])
def test_what_duckdb_writes_is_read(tmp_path, skua, duck, version):
    duck.sql(f"""
        COPY (SELECT n, n % 7 AS few, CASE WHEN n % 5 > 0 THEN 'value number ' || n END AS words, n % 3 = 0 AS flag,
                     (n / 8)::DECIMAL(30, 3) AS wide, DATE '2000-01-01' + (n % 900)::INT AS born
              FROM range(150000) AS t(n)) TO '{tmp_path}/t.parquet' (PARQUET_VERSION {version})""")
    sql = f"""SELECT few, flag, count(words), min(words), max(words), sum(wide), max(born), sum(n)
              FROM read_parquet('{tmp_path}/t.parquet') WHERE born > DATE '2000-06-01' GROUP BY few, flag"""
    assert_same_rows(skua.rows(sql), duck.sql(sql).fetchall())


def test_nanoseconds_keep_their_digits_and_skip_row_groups(tmp_path, skua):
    nanos = pa.table({"at": pa.array([1999, -1], pa.timestamp("ns"))})
    pq.write_table(nanos, tmp_path / "a.parquet", row_group_size=1)
    after = "SELECT * FROM 'a.parquet' WHERE \"at\" > TIMESTAMP '1970-01-01 00:00:00.000001'"
    assert skua.rows(after) == [("1970-01-01 00:00:00.000001999",)]
    assert skua.totals(after)["row_groups_skipped"] == 1
    pq.write_table(pa.table({"at": pa.array([1], pa.timestamp("ms"))}), tmp_path / "b.parquet")
    pq.write_table(pa.table({"at": pa.array([2], pa.timestamp("us"))}), tmp_path / "c.parquet")
    pq.write_table(nanos, tmp_path / "d.parquet", use_deprecated_int96_timestamps=True)
    assert skua.rows("SELECT *, sum(1) FROM '*.parquet' GROUP BY 1 ORDER BY 1") == [
        ("1969-12-31 23:59:59.999999999", 2),
        ("1970-01-01 00:00:00.000001999", 2),
        ("1970-01-01 00:00:00.000002", 1),
        ("1970-01-01 00:00:00.001", 1),
    ]


def test_int96_timestamps_reach_the_year_9999(tmp_path, skua):
    values = [datetime.datetime(9999, 12, 31, 2), datetime.datetime(1, 1, 1), None, EPOCH]
    pq.write_table(pa.table({"at": values}), tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    assert_same_rows(skua.rows("SELECT * FROM read_parquet('t.parquet')"), zip(values), ordered=True)


def test_legacy_annotations_stand_in_for_logical_types(tmp_path, skua):
    table, rows = sample("none")
    names = ["i8", "u16", "u64", "d15", "born", "at_utc", "words"]
    pq.write_table(table.select(names).slice(0, 50), tmp_path / "t.parquet")
    with meta.edited_footer(tmp_path / "t.parquet") as footer:
        for element in footer[meta.SCHEMA][1:]:
            del element[meta.LOGICAL_TYPE]
    result = skua.execute("SELECT * FROM read_parquet('t.parquet')")
    assert result.types == [COLUMNS[name][1] for name in names]
    assert_same_rows(result.rows, [[row[table.column_names.index(name)] for name in names] for row in rows[:50]])


def test_files_without_rows_and_columns_of_one_name(tmp_path, skua):
    pq.write_table(pa.table({"a": pa.array([], pa.string())}), tmp_path / "empty.parquet")
    assert skua.rows("SELECT count(*), max(a) FROM read_parquet('empty.parquet') WHERE a > ''") == [(0, None)]
    pq.write_table(pa.table([[1], [2], [3]], names=["a", "A", "a"]), tmp_path / "twins.parquet")
    assert skua.rows("SELECT * FROM read_parquet('twins.parquet')") == [(1, 2, 3)]


def test_the_flat_columns_of_public_files_agree_with_pyarrow(corpus, skua):
    compared = 0
    for path in sorted((corpus / "parquet").glob("*.parquet")):
        if path.stem in ("incorrect_map_schema", "int96_from_spark"):  # pyarrow cannot read these
            continue
        file = pq.ParquetFile(path, coerce_int96_timestamp_unit="us")
        names = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        columns = ", ".join(f'"{name}"' for name in names) or "1"
        sql = f"SELECT {columns} FROM read_parquet('{path}')"
        table = file.read(names or None)
        columns = [
            # Skua prints a REAL with the fewest digits that tell it apart, as Arrow's cast to text does.
            column.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
            if column.type in (pa.float16(), pa.float32())
            else column
            for column in table.columns
        ]
        expected = zip(*(column.to_pylist() for column in columns), strict=True) if names else [(1,)] * len(table)
        assert_same_rows(skua.rows(sql), expected, ordered=True)
        compared += 1
    assert compared >= 20
