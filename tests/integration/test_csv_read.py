"""CSV files as people save them give the rows of a clean one."""

import csv
import gzip
import io
import random
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest

NAMES = ["id", "name", "price", "day", "paid", "zip"]
TYPES = ["BIGINT", "VARCHAR", "DOUBLE", "DATE", "BOOLEAN", "VARCHAR"]
ROWS = [
    (1, "Zoë", 1234.5, "2024-01-31", True, "00501"),
    (2, 'say "hi", €5;\nthen go', -0.25, "2024-02-03", False, "10001"),
    (3, None, None, None, None, "94107"),
]


def save(delimiter=",", ending="\n", quoting=csv.QUOTE_MINIMAL, price=str, day=str, paid=("false", "true"), **more):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting, **more)
    writer.writerow(NAMES)
    for row in ROWS:
        spelled = [None] * 3 if row[2] is None else [price(row[2]), day(row[3]), paid[row[4]]]
        writer.writerow([*row[:2], *spelled, row[5]])
    return text.getvalue()


def dated(pattern):
    return save(day=lambda text: date.fromisoformat(text).strftime(pattern))


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


CLEAN = save()
SAVED = {
    "clean": (CLEAN, None),
    "no last line break": (CLEAN.rstrip(), None),
    "BOM": ("\ufeff" + CLEAN, None),
    "CRLF": (save(ending="\r\n"), None),
    "CR": (save(ending="\r", quoting=csv.QUOTE_ALL), "allow_quoted_nulls"),
    "UTF-16": (CLEAN.encode("utf-16"), None),
    "UTF-16BE with a mark": (("\ufeff" + CLEAN).encode("utf-16-be"), None),
    "UTF-16LE without one": (CLEAN.encode("utf-16-le"), "read as utf-16le"),
    "Windows-1252": (CLEAN.encode("cp1252"), "read as windows-1252"),
    "tabs": (save("\t"), None),
    "bars": (save("|"), None),
    "semicolons": (save(";"), None),
    "decimal commas": (save(";", price=lambda n: str(n).replace(".", ",")), "decimal comma"),
    "points in thousands": (save(";", price=lambda n: f"{n:,}".translate({44: 46, 46: 44})), "decimal comma"),
    "spaces in thousands": (save(";", price=lambda n: f"{n:,}".translate({44: 160, 46: 44})), "decimal comma"),
    "commas in thousands": (save(price=lambda n: f"{n:,}"), None),
    "exponents": (save(price=lambda n: f"{n:E}"), None),
    "all quoted": (save(quoting=csv.QUOTE_ALL), "allow_quoted_nulls"),
    "backslashes": (CLEAN.replace('""hi""', r"\"hi\""), None),
    "separator line": ("sep=;\r\n" + save(";"), None),
    "title": ("Sales report\n\n" + CLEAN, "skipped 2 lines of titles"),
    "padded title": ("Sales,,,,,\nPrinted:,2024-03-01,,,,\n,,,,,\n" + CLEAN, "skipped 3 lines of titles"),
    "title with commas": ("Sales, north, 2024\n" + save(";"), "skipped 1 line of titles"),
    "blank lines": ("\n" + CLEAN.replace("\n3,", "\n\n  \n3,") + "\n\n", None),
    "empty rows": (CLEAN.replace("\n3,", "\n,,,,,\n3,") + ",,,,,\n", "rows without any value are skipped"),
    "empty columns": (save(ending=",,\n", quoting=csv.QUOTE_ALL), "allow_quoted_nulls"),
    "day first": (dated("%d/%m/%Y"), None),
    "month first": (dated("%-m/%-d/%Y"), None),
    "dotted dates": (dated("%d.%m.%Y"), None),
    "slashed dates": (dated("%Y/%m/%d"), None),
    "month names": (dated("%B %-d, %Y"), None),
    "short years": (dated("%d-%b-%y"), "from 1969 to 2068"),
    "capital booleans": (save(paid=("FALSE", "TRUE")), None),
    "yes and no": (save(paid=("No", "Yes")), None),
    "gzip": (gzip.compress(CLEAN.encode()), None),
    "gzip members": (b"".join(gzip.compress(bytes([byte])) for byte in CLEAN.encode("utf-16")), None),
    "zstd frames": (zstd(CLEAN.encode()[:40]) + zstd(CLEAN.encode()[40:]), None),
}


@pytest.fixture
def put(tmp_path):
    def write(data, name="t.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())

    return write


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_clean_rows(put, skua, run_skua, way):
    data, notice = SAVED[way]
    put(data)
    result = skua.execute("SELECT * FROM 't.csv'")
    assert (result.names, result.types, result.rows) == (NAMES, TYPES, ROWS)
    told = run_skua("-c", "SELECT * FROM 't.csv' AS a, 't.csv' AS b").stderr.splitlines()
    assert [line.startswith('NOTICE: CSV file "t.csv": ') and notice in line for line in told] == [True] * bool(notice)


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["007", "12"], "VARCHAR", None),
        (["+4915112345678", "12"], "VARCHAR", None),
        (["9223372036854775807", "-9223372036854775808"], "BIGINT", [2**63 - 1, -(2**63)]),
        (["9223372036854775808", "1"], "VARCHAR", None),
        (["9007199254740993", "0.5"], "VARCHAR", None),
        (["1e999", "0.5"], "VARCHAR", None),
        ([" 1 ", "+2", "0", " "], "BIGINT", [1, 2, 0, None]),
        (["1.234", ".5", "2"], "DOUBLE", [1.234, 0.5, 2]),
        (["1.234", "5.678"], "DOUBLE", [1.234, 5.678]),
        (['"1,234"', '"1,234,567"'], "BIGINT", [1234, 1234567]),
        (['"1,234"', '"0,5"'], "DOUBLE", [1.234, 0.5]),
        (["192.168.100.101", "10.100.200.101"], "VARCHAR", None),
        (["555 123 456", "555 123 457"], "VARCHAR", None),
        (["555 123 456", "1 000"], "BIGINT", [555123456, 1000]),
        (["Nan", "Inf"], "VARCHAR", None),
        (["F", "F"], "VARCHAR", None),
        (["NO", "NO"], "VARCHAR", None),
        (["Y", "N"], "BOOLEAN", [True, False]),
        (["1.2.10", "2024.1.5"], "VARCHAR", None),
        (["2023-02-29", "2023-02-28"], "VARCHAR", None),
        (["2024-01-02", "2024-01-02T03:04:05.25"], "TIMESTAMP", ["2024-01-02 00:00:00", "2024-01-02 03:04:05.25"]),
        (["1/13/2024 12:05 AM", "1/2/2024 1:05 PM"], "TIMESTAMP", ["2024-01-13 00:05:00", "2024-01-02 13:05:00"]),
        (["2024-01-02T03:04:05Z", "2024-01-02 05:04:05+02:00"], "TIMESTAMPTZ", ["2024-01-02 03:04:05+00"] * 2),
        (["2024-01-02 03:04:05Z", "2024-01-02 03:04:05"], "VARCHAR", None),
        (["2024-01-02 03:04:05.123456789"], "TIMESTAMP_NS", None),
        (["31.01.2024 03:04:05.1234567Z"], "TIMESTAMPTZ_NS", ["2024-01-31 03:04:05.1234567+00"]),
        (["2024-01-02 03:04:05.1234567891"], "VARCHAR", None),
        (["2024-01-02 03:04:05.123456789", "0001-01-01 00:00:00"], "VARCHAR", None),
        (["03:04:05.123456789"], "VARCHAR", None),
        (["9:30", "23:59:59"], "TIME", ["09:30:00", "23:59:59"]),
        (['5" nail', 'a""b', '"x" '], "VARCHAR", ['5" nail', 'a""b', "x"]),
        (['""', "", "a"], "VARCHAR", ["", None, "a"]),
    ],
)
def test_a_guessed_type_changes_no_value(put, connect, cells, kind, values):
    put("n,v\n" + "".join(f"1,{cell}\n" for cell in cells))
    for reference_mode in (False, True):
        result = connect(reference_mode=reference_mode).execute("SELECT v FROM 't.csv'")
        assert (result.types, [value for (value,) in result.rows]) == ([kind], values or cells)


@pytest.mark.parametrize(
    ("text", "options", "names", "rows"),
    [
        ("a;b,c\n1;2,3\n", "delim => ','", ["a;b", "c"], [("1;2", 3)]),
        ("a b\n1  \n", "sep => ' '", ["a", "b"], [(1, None)]),
        ('a,b\n"x,y"\n', "quote => ''", ["a", "b"], [('"x', 'y"')]),
        ("a,b\n1,~x#~,y~\n", "quote => '~', escape => '#'", ["a", "b"], [(1, "x~,y")]),
        ("1,2\n3,4\n", "header => true", ["1", "2"], [(3, 4)]),
        ("a,b\nc,d\n", "header => false", ["column0", "column1"], [("a", "b"), ("c", "d")]),
        ("x,y\r\nz,w\r\na,b\r\n1,2\r\n", "skip => 2", ["a", "b"], [(1, 2)]),
        ("T,\na,b\n", "skip => 0, header => false", ["column0", "column1"], [("T", None), ("a", "b")]),
        ("a,b\n1,2\n", "names => ['x']", ["x", "b"], [(1, 2)]),
        ("a,b\n007,2.5\n", "types => {'A': 'INT', 'b': 'DECIMAL(4,2)'}", ["a", "b"], [(7, Decimal("2.50"))]),
        ("a,b\n1,2\n", "types => ['VARCHAR']", ["a", "b"], [("1", 2)]),
        ("a,b\nc,d\n", "columns => {'x': 'TEXT', 'y': 'TEXT'}", ["x", "y"], [("a", "b"), ("c", "d")]),
        ('a,b\n1,"[1,2]"\n', "columns => {'x': 'BOOLEAN', 'y': 'INT[]'}", ["x", "y"], [(True, [1, 2])]),
        ("", "columns => {'x': 'INT'}", ["x"], []),
        ("a,b\nNA,\n1,-\n", "nullstr => ['NA', '-']", ["a", "b"], [(None, ""), (1, None)]),
        ('a,b\n1,""\n', "allow_quoted_nulls => true", ["a", "b"], [(1, None)]),
        ("a\n01/02/2024\n", "dateformat => '%d/%m/%Y'", ["a"], [("2024-02-01",)]),
        ("a\n01-02-2024 3:04\n", "dateformat => '%m/%d/%Y'", ["a"], [("2024-01-02 03:04:00",)]),
        ("a\n20240201\n", "dateformat => '%Y%m%d'", ["a"], [("2024-02-01",)]),
        ("a\n2024-01-02\n", "dateformat => '%Y-%d-%m'", ["a"], [("2024-02-01",)]),
        ("a\n1 Feb 24 at 3pm\n", "timestampformat => '%d %b %y at %I%p'", ["a"], [("2024-02-01 15:00:00",)]),
        ("a;b\n1,234;x\n", "decimal_separator => ','", ["a", "b"], [(1.234, "x")]),
        ("a;b\n1,234;x\n", "thousands => ','", ["a", "b"], [(1234, "x")]),
        ("a\nÃ©\n".encode("cp1252"), "encoding => 'latin-1'", ["a"], [("Ã©",)]),
        ("a,b\n1,01/02/2024\n", "all_varchar => true", ["a", "b"], [("1", "01/02/2024")]),
        ("a, b\n1, x\n", "skip_initial_space => false", ["a", "b"], [(1, " x")]),
        ("a,b\n1\n2,3\n", "null_padding => true", ["a", "b"], [(1, None), (2, 3)]),
        ("a\r\n1\r\n\r\n2\r\n", "skip_empty_rows => true", ["a"], [(1,), (2,)]),
        ("a,b\n,\n1,2\n", "skip_empty_rows => false", ["a", "b"], [(None, None), (1, 2)]),
    ],
)
def test_options_override_guesses(put, skua, text, options, names, rows):
    put(text)
    result = skua.execute(f"SELECT * FROM read_csv('t.csv', {options})")
    assert (result.names, result.rows) == (names, rows)


@pytest.mark.parametrize(
    ("data", "options", "message", "hint"),
    [
        ("a\n01/02/2024\n", "", 'column "a": "01/02/2024" may have the day or the month first', "dateformat"),
        ('a,b\n"1,234",x\n', "", 'column "a": in "1,234" the comma may mark', "thousands => ','"),
        ("a;b\n1.234;x\n", "", 'column "a": in "1.234" the point may mark', "decimal_separator => '.'"),
        ('a,b\n"x\r\ny",1\n2\n', "", "line 4: the row has 1 field, not 2", "null_padding"),
        ("a,b\n1,2,3\n4,5,6\n", "", "line 2: the row has 3 fields, not 2", "needs quotes"),
        ('a,b\n1,2\n3,"x\n4,5\n', "", "line 3: a quote in this row is never closed", "cut short"),
        ('a,b\n1,"x"y\n', "", "line 2: text follows the closing quote", "doubled"),
        ("a,b\n1,x\n", ", types => {'b': 'INT'}", 'line 2, column "b": "x" does not fit the type INT', "nullstr"),
        ("a\n3000000000\n", ", types => ['INT']", '"3000000000" does not fit the type INT', ""),
        ("a\n100.5\n", ", types => ['DECIMAL(4,2)']", "does not fit the type DECIMAL(4,2)", ""),
        ("a\né\né\n".encode() + b"\xe9\n", "", "line 4: byte 0xE9 is not valid UTF-8", "encoding"),
        ("a\nb\n".encode("utf-16") + b"\x00\xdc", "", "line 3: the text is not valid UTF-16", ""),
        ("a\nb".encode("utf-16")[:-1], "", "line 2: the text ends inside a UTF-16 character", ""),
        ("a\n".encode("utf-32"), "", 'encoding "utf-32" is not supported', ""),
        (gzip.compress(b"a\n1\n", mtime=0)[:-3], "", "gzip data is cut short", ""),
        (gzip.compress(b"a\n1\n", mtime=0)[:-8] + bytes(8), "", "gzip data is damaged", ""),
        (zstd(b"a\n1\n")[:-1], "", "zstd data is cut short", ""),
        (b"PK\x03\x04....", "", "Excel workbook as text is not supported", ""),
        ("", "", "has no header and no rows", "columns"),
        pytest.param("a," * 20001 + "\n", "", "line 1: the row has more than 20000 fields", "", id="wide"),
        pytest.param(
            zstd(b'a\n1\n"' + b"x\n" * (17 << 20)), "", "line 3: the record is longer than 32 MB", "", id="long"
        ),
        ("a,b\n1,2\n", ", columns => {'x': 'INT'}", 'option "columns" lists 1 column, but', ""),
    ],
)
def test_bad_input_is_named(put, skua, data, options, message, hint):
    put(data)
    error = skua.error(f"SELECT * FROM read_csv('t.csv'{options})")
    assert 'CSV file "t.csv"' in error.message
    assert message in error.message
    assert hint in (error.hint or "")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("delim => '||'", "more than one ASCII character is not supported"),
        ("types => {'nome': 'INT'}", 'column "nome" of option "types" does not exist'),
        ("types => {'name': 'INTT'}", 'option "types": type'),
        ("dateformat => '%j'", '"%j" in option "dateformat" is not supported'),
        ("encoding => 'koi8-r'", 'encoding "koi8-r" is not supported'),
        ("sample_size => 0", 'option "sample_size" must be'),
        ("ignore_errors => true", "ignore_errors"),
    ],
)
def test_bad_options_are_refused(put, skua, option, message):
    put(CLEAN)
    assert message in skua.error(f"SELECT * FROM read_csv('t.csv', {option})").message


@pytest.mark.parametrize(
    ("usual", "late", "kind"),
    [
        ("1", "1.5", "BIGINT"),
        ("1", "007", "BIGINT"),
        ("1", "1,234", "BIGINT"),
        ("1 000", "1,234", "BIGINT"),
        ("1", "9223372036854775808", "BIGINT"),
        ("0.5", "12345678901234567890", "DOUBLE"),
        ("0.5", "01.5", "DOUBLE"),
        ("true", "1", "BOOLEAN"),
        ("2024-01-02", "2024-01-02 03:04:05", "DATE"),
        ("2024-01-02", "01/02/2024", "DATE"),
        ("13/01/2024", "01/13/2024", "DATE"),
        ("2024-01-02 03:04:05", "2024-01-02 03:04:05+01", "TIMESTAMP"),
    ],
)
def test_a_late_value_is_never_changed(put, skua, usual, late, kind):
    put("n,v\n" + f"1,{usual}\n" * 20 + f'2,"{late}"\n')
    error = skua.error("SELECT v FROM read_csv('t.csv', sample_size => 10)")
    assert error.message == f'CSV file "t.csv", line 22, column "v": "{late}" does not fit the guessed type {kind}'
    assert "types =>" in error.hint
    assert "sample_size => -1" in error.hint
    assert skua.value("SELECT v FROM read_csv('t.csv', types => {'v': 'VARCHAR'}) WHERE n = 2") == late


def test_the_whole_file_settles_doubts_and_can_be_the_sample(put, skua):
    put(("day,n,name\n" + "01/02/2024,1,someone\n" * 30000 + "01/13/2024,1.5,Zoë\n").encode("cp1252"))
    assert skua.rows("SELECT min(day), max(name) FROM read_csv('t.csv', types => {'n': 'REAL'})") == [
        ("2024-01-02", "someone")
    ]
    assert "line 30002" in skua.error("SELECT sum(n) FROM 't.csv'").message
    assert skua.rows("SELECT sum(n), min(name) FROM read_csv('t.csv', sample_size => -1)") == [(30001.5, "Zoë")]


@pytest.mark.parametrize(
    "pack", [str.encode, lambda text: gzip.compress(text.encode("utf-16"), 1)], ids=["plain", "packed"]
)
def test_blocks_end_only_where_records_do(put, connect, pack):
    """The quoted text looks like rows, and stray quotes would mislead a count of quotes."""
    chance = random.Random(1)
    pieces = ['7,"x"\r\n', "\n8,y\n", '"', "é😀", ","]
    text, notes = ["id,note\r\n"], []
    for number in range(30000):
        note = "".join(chance.choices(pieces, k=200000 if number == 9000 else chance.randint(1, 12)))
        written = '"' + note.replace('"', '""') + '"'
        if number % 7 == 0:
            note = written = '5" nail'
        notes.append((number, note))
        text.append(f"{number},{written}\r\n")
    put(pack("".join(text)))
    for settings in ({"threads": 4}, {"reference_mode": True, "threads": 1}):
        assert connect(**settings).rows("SELECT * FROM read_csv('t.csv', sample_size => 99) ORDER BY id") == notes
    put(pack("".join(text) + "late,x"))
    line = "".join(text).count("\n") + 1
    error = connect(threads=4).error("SELECT sum(id) FROM read_csv('t.csv', sample_size => 99)")
    assert f'line {line}, column "id"' in error.message


def test_fast_paths_give_exact_values(put, connect):
    chance = random.Random(2)
    rows = []
    for _ in range(5000):
        digits = str(chance.getrandbits(chance.randint(1, 63)))
        cut = chance.randint(1, min(len(digits), 15))
        sign = chance.choice(["", "-"])
        day = f"{chance.randint(1, 9999):04}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
        clock = ":".join(f"{chance.randrange(limit):02}" for limit in (24, 60, 60)) + chance.choice(
            ["", ".5", ".000001"]
        )
        money = f"{sign}{digits[:cut][:14]}.{digits[-chance.randint(1, 4) :]}"
        rows.append(
            (sign + digits, f"{sign}{digits[:cut]}.{digits[cut:]}0", money, day, f"{day} {clock}", digits[:cut])
        )
    put("\n".join(map(",".join, rows)))
    expected = [(int(i), float(f), Decimal(m), d, t, s) for i, f, m, d, t, s in rows]
    sql = "SELECT * FROM read_csv('t.csv', types => {'column2': 'DECIMAL(18,4)', 'column5': 'VARCHAR'})"
    for reference_mode in (False, True):
        found = connect(reference_mode=reference_mode, threads=1).rows(sql)
        assert [(i, float(f), *rest) for i, f, *rest in found] == expected


@pytest.mark.parametrize("name", ["t.csv", "p=1/t.csv"])
def test_a_doubt_fails_only_a_query_that_reads_its_column(put, skua, name):
    put("d,n\n01/02/2024,1\n", name)
    assert skua.rows(f"SELECT n FROM '{name}'") == [(1,)]
    assert skua.value(f"SELECT count(*) FROM '{name}'") == 1
    assert "dateformat" in skua.error(f"SELECT n FROM '{name}' WHERE d > DATE '2024-01-15'").hint


def test_a_last_column_that_starts_late_is_kept(put, skua):
    put("1,,\n" * 2000 + "2,x,\n")
    assert skua.rows("SELECT * FROM 't.csv' WHERE column0 = 2") == [(2, "x")]


def test_a_row_of_totals_is_kept_and_told_of(put, run_skua):
    put("item,n\na,1\nb,2\nTotal:,3\n")
    done = run_skua("--format", "csv", "-c", "SELECT sum(n) AS n FROM 't.csv'")
    assert done.stdout.split() == ["n", "6"]
    assert "the last row looks like a total" in done.stderr


def test_a_few_words_among_numbers_are_told_of(put, skua, run_skua):
    put("n,code\n1,A\nn/a,B\n2,3\n")
    (told,) = run_skua("-c", "SELECT * FROM 't.csv'").stderr.splitlines()
    assert 'column "n" is text because of a few values such as "n/a"' in told
    assert run_skua("-c", "SELECT * FROM read_csv('t.csv', types => ['TEXT'])").stderr == ""
    assert skua.value("SELECT sum(n) FROM read_csv('t.csv', nullstr => 'n/a')") == 3


def test_a_file_larger_than_the_memory_limit(put, connect):
    put(zstd(b"n,pad\n" + (b"2," + b"x" * 997 + b"\n") * 60000), "t.csv.zst")
    assert connect(memory_limit="24MB", threads=2).value("SELECT sum(n) FROM 't.csv.zst'") == 120000


def test_files_unite_by_name_and_folders_prune(put, connect, mode):
    put("id,price,day\n1,2,13/01/2024\n", "sales/year=2023/a.csv")
    put(gzip.compress(b"PRICE;note;id;day\n2,5;x;2;01/02/2024\n"), "sales/year=2024/b.csv")
    put("", "sales/year=2024/c.csv")
    skua = connect(**mode)
    assert skua.rows("SELECT * FROM read_csv('sales/*/*.csv', filename => true) ORDER BY id") == [
        (1, 2, "2024-01-13", None, 2023, "sales/year=2023/a.csv"),
        (2, 2.5, "2024-02-01", "x", 2024, "sales/year=2024/b.csv"),
    ]
    sql = "SELECT id FROM 'sales/*/*.csv' WHERE year = 2023 AND price > 1"
    assert skua.rows(sql) == [(1,)]
    if not mode:
        totals = skua.totals(sql)
        assert (totals["files_scanned"], totals["files_skipped"]) == (1, 2)


def test_a_file_that_its_folder_rules_out_is_not_opened(put, skua):
    for year in (2021, 2023, 2025):
        put(f"id,day\n{year},13/01/2024\n", f"t/year={year}/a.csv")
    put(gzip.compress(b"id,day\n1,13/01/2024\n")[:-9], "t/year=2022/a.csv")
    assert skua.rows("SELECT id FROM 't/*/*.csv' WHERE year > 2022 ORDER BY id") == [(2023,), (2025,)]
    assert "year=2022" in skua.error("SELECT id FROM 't/*/*.csv' WHERE year < 2023").message


def test_files_between_the_ends_have_their_own_dialect(put, run_skua, connect, mode):
    put("id,price,day\n1,1.5,01/02/2024\n", "t/n=1/a.csv")
    put("id,price,day\n2,2.5,13/02/2024\n", "t/n=2/a.csv")
    put("Prices\n\nday;price;id;note\n03/02/2024;3,5;3;x\n", "t/n=3/a.csv")
    put("id,price,day\n4,4.5,04/02/2024\n", "t/n=4/a.csv")
    skua = connect(**mode)
    sql = "SELECT price, day FROM 't/*/*.csv' ORDER BY n"
    assert skua.rows(sql) == [(1.5, "2024-02-01"), (2.5, "2024-02-13"), (3.5, "2024-02-03"), (4.5, "2024-02-04")]
    assert "decimal comma" in run_skua("-c", sql).stderr
    error = skua.error("SELECT * FROM 't/*/*.csv'")
    assert ('column "note"' in error.message, "union_by_name" in error.hint) == (True, True)
    assert skua.value("SELECT max(note) FROM read_csv('t/*/*.csv', union_by_name => true)") == "x"


def test_what_the_program_writes_reads_back(put, skua, run_skua):
    sql = "SELECT * FROM (VALUES (1, ''), (2, NULL), (3, ' a\"\n,')) AS t(n, s)"
    put(run_skua("--format", "csv", "-c", sql).stdout)
    assert skua.rows("SELECT * FROM 't.csv'") == skua.rows(sql)


def test_sniff_csv_shows_every_guess(put, skua):
    put(gzip.compress("Übersicht\nn\tday\tdue\n1.000,5\t2024-01-02\t01/02/2024\n".encode("cp1252")), "t.tsv.gz")
    assert skua.rows("SELECT column_name, option, value FROM sniff_csv('t.tsv.gz') WHERE file = 't.tsv.gz'") == [
        (None, "compression", "gzip"),
        (None, "encoding", "windows-1252"),
        (None, "delim", "\\t"),
        (None, "quote", '"'),
        (None, "escape", '"'),
        (None, "skip", "1"),
        (None, "header", "true"),
        (None, "allow_quoted_nulls", "false"),
        (None, "skip_empty_rows", "true"),
        (None, "skip_initial_space", "false"),
        (None, "sample_size", "1"),
        ("n", "types", "DOUBLE"),
        ("n", "decimal_separator", ","),
        ("n", "thousands", "."),
        ("day", "types", "DATE"),
        ("due", "types", "DATE"),
        ("due", "dateformat", None),
    ]
