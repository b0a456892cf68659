"""COPY out and back gives the same rows, in every format."""

import random
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.integration.copy_samples import RARE_SAMPLES, SAMPLES, TEXTS, assert_comes_back, fill_table
from tests.integration.random_columns import any_kind

CSV_OPTIONS = [
    "",
    "(HEADER false)",
    "(DELIMITER ';')",
    "(DELIMITER ' ')",
    "(DELIMITER '.', NULL 'true')",
    "(DELIMITER '-', NULL '0')",
    "(NULL '\\N', QUOTE '''')",
    "(QUOTE ':', ESCAPE '\\')",
    "(ESCAPE '\\', NULL 'NA')",
    "DELIMITER AS '|' NULL AS 'NULL' CSV HEADER",
]


@pytest.mark.parametrize("path", ["t.parquet", "t.csv", "t.tsv.gz", "t.json", "t.jsonl.zst"])
def test_every_type(connect, mode, path):
    skua = connect(**mode)
    fill_table(skua, SAMPLES)
    assert_comes_back(skua, path)


@pytest.mark.parametrize("options", CSV_OPTIONS)
def test_every_type_in_each_csv_dialect(skua, options):
    for samples in (SAMPLES, RARE_SAMPLES):
        fill_table(skua, samples)
        assert_comes_back(skua, "t.csv", options)


@pytest.mark.parametrize("path", ["t.csv", "t.json"])
@pytest.mark.parametrize("zone", ["UTC", "Europe/Amsterdam", "America/St_Johns"])
def test_rare_values_and_other_zones(connect, path, zone):
    skua = connect(timezone=zone)
    for samples in (SAMPLES, RARE_SAMPLES):
        fill_table(skua, samples)
        assert_comes_back(skua, path)


@pytest.mark.parametrize("options", ["", "(HEADER false)"])
def test_each_column_alone(skua, options):
    for kind, values in SAMPLES.items():
        fill_table(skua, {kind: values})
        assert_comes_back(skua, "t.csv", options)


def test_any_text_may_come_first(skua):
    for text in [*TEXTS, "c0", "# note", "Total"]:
        fill_table(skua, {"VARCHAR": [text, "x"]})
        assert_comes_back(skua, "t.csv", "(HEADER false)")
        assert_comes_back(skua, "t.csv")


@pytest.mark.parametrize(
    "rows", ["SELECT NULL::INT AS a FROM range(3)", "SELECT NULL::TEXT AS a, NULL::INT AS b FROM range(3)"]
)
@pytest.mark.parametrize(("path", "options"), [("t.csv", ""), ("t.csv", "(HEADER false)"), ("t.json", "")])
def test_nothing_but_nulls(skua, rows, path, options):
    skua.execute(f"CREATE TEMP TABLE t AS {rows}")
    assert_comes_back(skua, path, options)


@pytest.mark.parametrize(
    ("path", "options"),
    [
        *[(path, "") for path in ("t.parquet", "t.csv", "t.json", "t.json.gz", "t.json.zst")],
        ("t.csv.gz", "(HEADER false)"),
        ("t.json", "(ARRAY)"),
    ],
)
def test_no_rows(skua, path, options):
    skua.execute("CREATE TEMP TABLE t (a INT, b TEXT[])")
    assert_comes_back(skua, path, options)


def test_a_first_row_may_spell_excels_line_that_names_the_delimiter(skua):
    skua.execute("CREATE TEMP TABLE t AS SELECT 'sep=' AS a, NULL::INT AS b")
    assert_comes_back(skua, "t.csv", "(HEADER false)")


def test_awkward_names(skua):
    skua.execute("""CREATE TEMP TABLE t (" a" INT, "b,""c" TEXT, "=d" INT, "1" INT, "é\n" INT, " " INT)""")
    skua.execute("INSERT INTO t VALUES (1, 'x', 2, 3, 4, 5)")
    for path in ("t.csv", "t.json", "t.parquet"):
        assert_comes_back(skua, path)


@pytest.mark.parametrize(
    ("path", "options"), [("t.parquet", ""), ("t.csv", "(HEADER false)"), ("t.json.zst", "(ARRAY)")]
)
def test_huge_texts(skua, path, options):
    skua.execute("""CREATE TEMP TABLE t AS SELECT repeat('"é' || chr(10) || n, 600000) AS s, n FROM range(3) t(n)""")
    skua.execute(f"COPY t TO '{path}' {options}; CREATE TEMP TABLE back (s TEXT, n BIGINT); COPY back FROM '{path}'")
    assert skua.rows("SELECT count(*), count(t.n) FROM back LEFT JOIN t USING (s, n)") == [(3, 3)]


def check_random_table(connect, tmp_path, seed):
    rng = random.Random(seed)
    count = rng.choice([1, 7, 300, 3000])
    kinds = [any_kind(rng, "pyarrow") for _ in range(rng.randint(1, 5))]
    columns = {f"c{at}": kind.array(kind.column(rng, count)) for at, kind in enumerate(kinds)}
    pq.write_table(pa.table(columns), tmp_path / "source.parquet", row_group_size=rng.choice([50, 1000]))
    skua = connect(threads=rng.choice([1, 4]), debug_batch_rows=rng.choice([3, 3, 2048]))
    skua.execute("CREATE TEMP VIEW t AS SELECT * FROM 'source.parquet'")
    assert_comes_back(skua, "t.parquet")
    assert_comes_back(skua, rng.choice(["t.csv", "t.tsv", "t.csv.gz"]), rng.choice(["", "(NULL 'NA')", "(HEADER off)"]))
    assert_comes_back(skua, rng.choice(["t.json", "t.json.zst"]), rng.choice(["", "(ARRAY)"]))


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 300))])
def test_random_tables(connect, tmp_path, seed):
    check_random_table(connect, tmp_path, seed)


def digits_of(text):
    return text.lstrip("-").partition("e")[0].replace(".", "").strip("0")


def test_doubles_have_the_fewest_digits_and_the_nearest(skua, tmp_path):
    rng = random.Random(1)
    numbers = [rng.random() * 10 ** rng.randint(-18, 19) for _ in range(20000)]
    numbers += [round(rng.random() * 10 ** rng.randint(0, 9), rng.randint(0, 8)) for _ in range(5000)]
    numbers += [rng.getrandbits(53) / 2 ** rng.randint(0, 8) for _ in range(5000)]
    numbers += [2.0**power * factor for power in range(-60, 64) for factor in (1, 1 + 2**-52, 1 - 2**-53)]
    pq.write_table(pa.table({"x": numbers}), tmp_path / "t.parquet")
    skua.execute("COPY (FROM 't.parquet') TO 't.csv' (HEADER false)")
    lines = (tmp_path / "t.csv").read_text().split()
    assert list(map(float, lines)) == numbers
    assert list(map(digits_of, lines)) == [digits_of(repr(number)) for number in numbers]


def test_reals_have_the_fewest_digits_and_the_nearest(skua, tmp_path):
    rng = random.Random(1)
    patterns = [rng.randrange(70 << 23, 190 << 23) for _ in range(20000)] + [power << 23 for power in range(70, 190)]
    numbers = pa.array([struct.unpack("f", struct.pack("I", bits))[0] for bits in patterns], pa.float32())
    pq.write_table(pa.table({"x": numbers}), tmp_path / "t.parquet")
    skua.execute("COPY (FROM 't.parquet') TO 't.csv' (HEADER false)")
    lines = (tmp_path / "t.csv").read_text().split()
    assert list(map(float, lines)) == list(map(float, numbers.cast(pa.string()).to_pylist()))
