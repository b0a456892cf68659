"""A damaged Parquet file gives an error that names it, and never a crash or a hang."""

import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import StatementError
from tests.support import parquet_footer as meta

SELECT_ALL = "SELECT * FROM read_parquet('t.parquet')"


def write_sample(path, **options):
    rows = range(120)
    table = pa.table(
        {
            "n": pa.array(rows, pa.int32()),
            "words": [None if row % 7 == 0 else f"a word of some length {row % 40}" for row in rows],
            "flag": [None if row % 50 < 20 else row % 3 == 0 for row in rows],
            "price": pa.array([Decimal(row % 9) for row in rows], pa.decimal128(20, 2)),
        }
    )
    pq.write_table(table, path, data_page_size=1, write_batch_size=50, store_schema=False, **options)
    return path.read_bytes()


def test_a_file_cut_short_is_named(tmp_path, skua):
    content = write_sample(tmp_path / "t.parquet")
    for size in [0, 3, 4, 11, 12, len(content) // 2, len(content) - 8, len(content) - 1]:
        (tmp_path / "t.parquet").write_bytes(content[:size])
        error = skua.error(SELECT_ALL)
        assert error.sqlstate == "XX001"
        assert '"t.parquet": the file is cut short' in error.message


def test_a_file_without_its_middle_is_named(tmp_path, skua):
    content = write_sample(tmp_path / "t.parquet")
    (tmp_path / "t.parquet").write_bytes(content[:100] + content[400:])
    assert '"t.parquet", row group 0, column' in skua.error(SELECT_ALL).message


@pytest.mark.parametrize("changes", [250, pytest.param(10000, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "options",
    [
        {"compression": "none"},
        {"compression": "none", "use_dictionary": False, "data_page_version": "2.0"},
        {"compression": "zstd", "data_page_version": "2.0"},
        {"compression": "snappy", "use_dictionary": False},
        {"compression": "gzip"},
        {"compression": "lz4", "write_page_index": True, "bloom_filter_options": {"n": {"ndv": 120}}},
        {
            "compression": "none",
            "use_dictionary": False,
            "column_encoding": {"n": "DELTA_BINARY_PACKED", "words": "DELTA_BYTE_ARRAY", "price": "BYTE_STREAM_SPLIT"},
        },
    ],
    ids=lambda options: "-".join(str(value) if not isinstance(value, dict) else key for key, value in options.items()),
)
def test_any_changed_byte_gives_rows_or_an_error_that_names_the_file(tmp_path, skua, options, changes):
    content = write_sample(tmp_path / "t.parquet", write_statistics=["n"], **options)
    rng = random.Random(0)
    errors = []
    for attempt in range(changes):
        damaged = bytearray(content)
        place = rng.randrange(len(content))
        damaged[place] = rng.choice([0, 0x7F, 0xFF, rng.randrange(256), damaged[place] ^ 1 << rng.randrange(8)])
        (tmp_path / "t.parquet").write_bytes(damaged)
        try:
            skua.execute(
                f"SELECT * FROM read_parquet('t.parquet') AS t(n) WHERE {['true', 'n IN (3, 99)'][attempt % 2]}"
            )
        except StatementError as error:
            errors.append(error)
    # A change to the schema may leave a sound file whose columns the query cannot use.
    from_file = [error for error in errors if error.sqlstate[:2] not in ("42", "0A")]
    assert [error.message for error in from_file if '"t.parquet"' not in error.message] == []
    assert len(from_file) > changes // 10


def test_a_checksum_finds_a_changed_value(tmp_path, skua):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"s": ["value"]}), path, compression="none", write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(b"value", b"vague", 1))
    assert 'column "s": a page is damaged: its checksum is wrong' in skua.error(SELECT_ALL).message


@pytest.mark.parametrize("use_dictionary", [True, False])
@pytest.mark.parametrize("strings", [[b"\xff"], [b"cut \xc3", b"\xa9"], [b"x" * 300 + b"\xed\xa0\x80"]])
def test_text_that_is_not_utf8_is_an_error(tmp_path, skua, strings, use_dictionary):
    column = pa.array([b"fine", *strings]).view(pa.string())
    pq.write_table(pa.table({"s": column}), tmp_path / "t.parquet", use_dictionary=use_dictionary)
    error = skua.error(SELECT_ALL)
    assert (error.sqlstate, error.message) == (
        "22021",
        'Parquet file "t.parquet", row group 0, column "s": a string is not valid UTF-8',
    )


@pytest.mark.parametrize("as_integer", [True, False])
@pytest.mark.parametrize("use_dictionary", [True, False])
@pytest.mark.parametrize("precision", [9, 18, 38])
def test_a_decimal_beyond_its_precision_is_an_error(tmp_path, skua, precision, use_dictionary, as_integer):
    path = tmp_path / "t.parquet"
    column = pa.array([1, -(10 ** (precision - 1))], pa.decimal128(precision, 0))
    pq.write_table(pa.table({"d": column}), path, use_dictionary=use_dictionary, store_decimal_as_integer=as_integer)
    with meta.edited_footer(path) as footer:
        del footer[meta.SCHEMA][1][meta.LOGICAL_TYPE]
        footer[meta.SCHEMA][1][meta.PRECISION] -= 1
    assert f"out of range for type DECIMAL({precision - 1},0)" in skua.error(SELECT_ALL).message


def test_milliseconds_beyond_the_range_of_timestamps_are_an_error(tmp_path, skua):
    pq.write_table(pa.table({"at": pa.array([2**62], pa.timestamp("ms"))}), tmp_path / "t.parquet")
    assert "out of range for type TIMESTAMP" in skua.error(SELECT_ALL).message


def state_rows(footer, count):
    footer[meta.ROW_COUNT] = footer[meta.ROW_GROUPS][0][3] = count
    for chunk in footer[meta.ROW_GROUPS][0][1]:
        chunk[3][meta.VALUE_COUNT] = count


def nest_deeply(footer):
    footer[meta.SCHEMA][1:1] = [{meta.NAME: b"group", meta.CHILD_COUNT: 1}] * 5000


FALSE_FOOTERS = {
    "states 7 rows": lambda footer: footer.update({meta.ROW_COUNT: 7}),
    "fewer rows than the row group": lambda footer: state_rows(footer, 121),
    "more rows than the row group": lambda footer: state_rows(footer, 119),
    "the footer is damaged": lambda footer: state_rows(footer, 2**62),
    "has 3 columns, not 4": lambda footer: footer[meta.ROW_GROUPS][0][1].pop(),
    "has 5 values for 120 rows": lambda footer: meta.first_chunk(footer).update({meta.VALUE_COUNT: 5}),
    "outside the file's data": lambda footer: meta.first_chunk(footer).update({meta.STORED_SIZE: 2**63 - 1}),
    "zstd data is damaged": lambda footer: meta.first_chunk(footer).update({meta.CODEC: 6}),
    "codec 99 is not known": lambda footer: meta.first_chunk(footer).update({meta.CODEC: 99}),
    "in another file": lambda footer: footer[meta.ROW_GROUPS][0][1][0].update({1: b"other.parquet"}),
    "more children than": lambda footer: footer[meta.SCHEMA][0].update({meta.CHILD_COUNT: 2**31 - 1}),
    "has no length": lambda footer: footer[meta.SCHEMA][4].update({meta.FIXED_LENGTH: 0}),
    "nested more than 100 deep": nest_deeply,
}


@pytest.mark.parametrize("words", FALSE_FOOTERS)
def test_a_footer_that_lies_is_found_out(tmp_path, skua, words):
    write_sample(tmp_path / "t.parquet")
    with meta.edited_footer(tmp_path / "t.parquet") as footer:
        FALSE_FOOTERS[words](footer)
    message = skua.error(SELECT_ALL).message
    assert words in message
    assert '"t.parquet"' in message


def test_an_encrypted_file_is_refused(tmp_path, skua):
    content = write_sample(tmp_path / "t.parquet")
    (tmp_path / "t.parquet").write_bytes(b"PARE" + content[4:-4] + b"PARE")
    assert "encrypted files are not supported" in skua.error(SELECT_ALL).message
