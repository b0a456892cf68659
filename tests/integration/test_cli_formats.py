"""Each output format, read back by a reader that Skua did not write."""

import csv
import io
import json
import unicodedata
from decimal import Decimal

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from markdown_it import MarkdownIt

from tests.support import quote_name

MARKUP = [
    *["a|b", "a\\|b", "\\", "*a* **b**", "_a_ b_c_d __e__", "é_a_é", "`a`", "~~a~~", "[a](b)", "![a](b)", "$a$"],
    *["<b>a</b>", "<br>", "&amp;", "&#32;", " a ", "  ", "a\nb", "---", "# a", "\u00a0a\u00a0", "\u3000a\u2003"],
]
DELIMITERS = ["", "a,b", '"', 'a"b""', "a\r\nb", "\r", "\t", "a;b", "\\.", "\\N", "NULL", "\ufeffa", "日本語", "🦜"]
CONTROLS = ["\x1b[2J", "\x07\x08\x7f", "\x9b1m", "\u202eabc", "\u2028\u2029\x85", "a\0b"]
FORMULAS = ["=1+1", "+1", "-1", "@a", "\t=1", "\r=1", "  =1", "＝1", '=HYPERLINK("a","b")']
HOSTILE = MARKUP + DELIMITERS + CONTROLS + FORMULAS
PEOPLE = "SELECT * FROM (VALUES (1, 'Ana', 2.50), (1000, '日本', NULL), (NULL, '', -0.05)) t(id, name, fee) ORDER BY id"


@pytest.fixture
def output(run_skua):
    def run(name, sql, *arguments):
        done = run_skua("--format", name, *arguments, "-c", sql)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


@pytest.fixture
def as_rows(tmp_path):
    """Gives a query with one row for each text."""

    def query(texts, arrow_type=None):
        column = pa.array(texts, arrow_type).view(pa.string())
        pq.write_table(pa.table({"n": range(len(texts)), "text": column}), tmp_path / "texts.parquet")
        return "SELECT text, n FROM 'texts.parquet' ORDER BY n"

    return query


def as_names(texts):
    return "SELECT " + ", ".join(f"1 AS {quote_name(text)}" for text in texts)


def nameable(texts):
    return [text for text in texts if text and "\0" not in text]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "table",
            "┌──────┬──────┬───────┐\n"
            "│   id │ name │   fee │\n"
            "├──────┼──────┼───────┤\n"
            "│    1 │ Ana  │  2.50 │\n"
            "│ 1000 │ 日本 │  NULL │\n"
            "│ NULL │      │ -0.05 │\n"
            "└──────┴──────┴───────┘\n"
            "(3 rows)\n",
        ),
        (
            "markdown",
            "|   id | name |   fee |\n"
            "| ---: | ---- | ----: |\n"
            "|    1 | Ana  |  2.50 |\n"
            "| 1000 | 日本 |  NULL |\n"
            "| NULL |      | -0.05 |\n",
        ),
        ("csv", 'id,name,fee\n1,Ana,2.50\n1000,日本,\n,"",-0.05\n'),
        (
            "jsonl",
            '{"id":1,"name":"Ana","fee":2.50}\n{"id":1000,"name":"日本","fee":null}\n{"id":null,"name":"","fee":-0.05}\n',
        ),
    ],
)
def test_the_layout(output, name, expected):
    assert output(name, PEOPLE) == expected


def test_the_default_is_table(run_skua, output):
    assert run_skua("-c", PEOPLE).stdout == output("table", PEOPLE)


def test_json_has_a_line_for_every_statement(output):
    assert output("json", "SELECT 42::BIGINT AS n; SET threads = 1").splitlines() == [
        '{"columns":[{"name":"n","type":"BIGINT"}],"rows":[[42]]}',
        '{"columns":[],"rows":[]}',
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("table", "┌───┐\n│ n │\n├───┤\n└───┘\n(0 rows)\n"),
        ("markdown", "|   n |\n| --: |\n"),
        ("csv", "n\n"),
        ("jsonl", ""),
    ],
)
def test_no_rows_and_no_result(output, name, expected):
    assert output(name, "SET threads = 1; SELECT 1 AS n WHERE false") == expected


VALUES = {
    "true": (True, "true"),
    "(-32768)::SMALLINT": (-32768, "-32768"),
    "9223372036854775807": (2**63 - 1, "9223372036854775807"),
    "1234567890123456789012345678.0123456789": (Decimal("1234567890123456789012345678.0123456789"), None),
    "0.1::DOUBLE": (Decimal("0.1"), "0.1"),
    "0.1::REAL": (Decimal("0.1"), "0.1"),
    "1e300::DOUBLE": (Decimal("1e300"), "1e+300"),
    "'NaN'::DOUBLE": ("NaN", None),
    "'-Infinity'::REAL": ("-Infinity", None),
    "DATE '2024-02-29'": ("2024-02-29", None),
    "TIME '01:02:03.5'": ("01:02:03.5", None),
    "TIMESTAMP '2024-02-29 01:02:03'": ("2024-02-29 01:02:03", None),
    "TIMESTAMPTZ '2024-02-29 01:02:03+01'": ("2024-02-29 00:02:03+00", None),
    "INTERVAL '14 months 3 days 4 hours'": ("1 year 2 mons 3 days 04:00:00", None),
    "'a,\"'::BYTEA": ("\\x612c22", None),
    "'00112233-4455-6677-8899-aabbccddeeff'::UUID": ("00112233-4455-6677-8899-aabbccddeeff", None),
    "NULL": (None, ""),
}


def test_every_type_has_postgresql_spelling(output):
    sql = "SELECT " + ", ".join(VALUES)
    assert json.loads(output("json", sql), parse_float=Decimal)["rows"] == [[value for value, _ in VALUES.values()]]
    texts = [str(value) if text is None else text for value, text in VALUES.values()]
    assert output("csv", sql).splitlines()[1] == ",".join(texts)


def test_big_numbers_as_strings(output):
    sql = f"SELECT {2**53}, {2**53 + 1}, {-(2**53)}, {-(2**53) - 1}, 1.50, 1.5::DOUBLE, NULL::DECIMAL(3, 1)"
    expected = [2**53, str(2**53 + 1), -(2**53), str(-(2**53) - 1), "1.50", 1.5, None]
    assert json.loads(output("json", sql, "--set", "big_numbers=string"))["rows"] == [expected]


def test_json_keeps_any_text(output, as_rows):
    assert [row[0] for row in json.loads(output("json", as_rows(HOSTILE)))["rows"]] == HOSTILE
    assert [json.loads(line)["text"] for line in output("jsonl", as_rows(HOSTILE)).splitlines()] == HOSTILE
    names = nameable(HOSTILE)
    assert [column["name"] for column in json.loads(output("json", as_names(names)))["columns"]] == names
    assert list(json.loads(output("jsonl", as_names(names)))) == names


def test_jsonl_loses_no_column_to_a_repeated_name(output):
    row = json.loads(output("jsonl", "SELECT 1 AS a, 2 AS a, 3 AS a_2, 4 AS a"))
    assert row == {"a": 1, "a_3": 2, "a_2": 3, "a_4": 4}


@pytest.mark.parametrize("name", ["table", "markdown", "json", "jsonl"])
def test_bytes_that_are_not_utf8_never_reach_the_output(run_skua, as_rows, name):
    done = run_skua("--format", name, "-c", as_rows([b"a\xff", b"\xed\xa0\x80", b"\xe6\x97"], pa.binary()))
    printed = done.stdout + done.stderr
    assert printed
    assert not any(unicodedata.category(character) == "Cs" for character in printed)


def test_csv_is_lossless(output, as_rows):
    texts = [*HOSTILE, None]
    read_back = pyarrow.csv.read_csv(
        io.BytesIO(output("csv", as_rows(texts)).encode()),
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(
            null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
        ),
    )
    assert read_back["text"].to_pylist() == texts
    names = nameable(HOSTILE)
    assert next(csv.reader(io.StringIO(output("csv", as_names(names)), newline=""))) == names


def test_escape_formulas_changes_only_text_that_could_be_one(output, as_rows):
    def table(sql):
        return list(csv.reader(io.StringIO(output("csv", sql, "--set", "escape_formulas=on"), newline="")))

    defused = [f"'{text}" for text in FORMULAS]
    assert [row[0] for row in table(as_rows([*FORMULAS, "a=1", ""]))[1:]] == [*defused, "a=1", ""]
    assert table(as_names(FORMULAS))[0] == defused
    assert table("SELECT -1, -1.5, -2::DOUBLE")[1] == ["-1", "-1.5", "-2"]


def rendered_cells(markdown):
    """The text of each cell. Any markup but a line break fails the test."""
    cells = []
    for block in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown):
        if block.type == "inline":
            assert all(part.type == "text" or part.content == "<br>" for part in block.children), block.content
            cells.append("".join(part.content if part.type == "text" else "\n" for part in block.children))
    return cells


def test_markdown_renders_text_as_text(output, as_rows):
    texts = MARKUP + FORMULAS[:4]
    assert rendered_cells(output("markdown", as_rows(texts)))[2::2] == texts
    assert rendered_cells(output("markdown", as_names(texts)))[: len(texts)] == texts


def test_markdown_makes_no_link_of_an_address(output, as_rows):
    texts = ["https://example.com/a", "see www.example.com", "at 10:30."]
    printed = output("markdown", as_rows(texts))
    assert rendered_cells(printed)[2::2] == texts
    assert ("https\\://" in printed, "www\\." in printed, "at 10:30." in printed) == (True, True, True)


def test_markdown_tables_stay_apart(output):
    assert rendered_cells(output("markdown", "SELECT 1 AS a; SELECT 2 AS b")) == ["a", "1", "b", "2"]


def width(line):
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in line)
    return len(line) + wide - sum(unicodedata.category(character) in ("Mn", "Cf") for character in line)


@pytest.mark.parametrize("name", ["table", "markdown"])
def test_a_row_is_one_aligned_line_without_control_characters(output, as_rows, name):
    texts = [*HOSTILE, "e\u0301"]
    lines = output(name, as_rows(texts)).split("\n")[: -2 if name == "table" else -1]
    assert len(lines) == len(texts) + (4 if name == "table" else 2)
    assert len({width(line) for line in lines}) == 1
    assert not [c for c in "".join(lines) if unicodedata.category(c) in ("Cc", "Zl") or c == "\u202e"]


def test_one_long_value_is_whole_and_does_not_widen_every_row(output, as_rows):
    lines = output("table", as_rows(["x" * 100_000, "y"])).splitlines()
    assert "x" * 100_000 in lines[3]
    assert len(lines[4]) < 200


def test_a_table_of_several_pages_has_every_row(output):
    lines = output("table", "SELECT n, n, n, n FROM generate_series(1, 70000) t(n) ORDER BY 1").splitlines()
    assert [int(line.split("│")[4]) for line in lines[3:-2]] == list(range(1, 70001))
    assert lines[-1] == "(70000 rows)"


FAILS_LATE = "SELECT n, 1 / (200000 - n) AS v FROM generate_series(1, 200000) t(n)"


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("csv", lambda text: list(csv.reader(io.StringIO(text), strict=True))),
        ("json", json.loads),
        ("jsonl", lambda text: [json.loads(line) for line in text.splitlines()]),
    ],
)
def test_a_result_that_breaks_off_does_not_parse(run_skua, name, read):
    done = run_skua("--format", name, "--set", "threads=1", "-c", FAILS_LATE)
    assert (done.returncode, "division by zero" in done.stderr) == (1, True)
    assert len(done.stdout) > 100_000
    with pytest.raises((csv.Error, json.JSONDecodeError)):
        read(done.stdout)


@pytest.mark.parametrize("name", ["table", "markdown"])
def test_a_table_that_breaks_off_says_so(run_skua, name):
    done = run_skua("--format", name, "--set", "threads=1", "-c", FAILS_LATE)
    assert done.stdout.endswith("\n(incomplete: the statement failed)\n")
