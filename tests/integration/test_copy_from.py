"""COPY FROM reads with the table's types, and passes over no line that holds data."""

import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MIXED = "id INT, name TEXT, price DECIMAL(9,2) DEFAULT 7"
TEXT = "a TEXT, b TEXT"
ONE = [(1, "x", Decimal("2.5"))]


@pytest.fixture
def load(connect, tmp_path):
    """Gives the table's rows, or the error once it has seen that the table is still empty."""
    skua = connect(threads=1)

    def run(columns, content, options="", name="t.csv", listed="", fails=False):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pa.Table):
            pq.write_table(content, path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        skua.execute(f"CREATE OR REPLACE TEMP TABLE t ({columns})")
        statement = f"COPY t {listed} FROM '{name}' {options}"
        if not fails:
            return skua.rows(f"{statement}; FROM t")
        error = skua.error(statement)
        assert skua.rows("FROM t") == []
        return error

    run.skua = skua
    return run


# ---- CSV ----


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("1,x,2.5", ""),
        ("id,name,price\n1,x,2.5\n", ""),
        ("PRICE, Id ,name\n2.5,1,x\n", ""),
        ("price,id,name\n2.5,1,x\n", "(HEADER)"),
        ("k,label,price\n1,x,2.5\n", "(HEADER)"),
        ("\n\nid,name,price\r\n\r\n1,x,2.5\r\n\r\n", ""),
        ("id,name,price,\n1,x,2.5,\n", ""),
        ("1,x,2.5,,\n", ""),
        ("1.0,x,2.5\n", ""),
        ("id;name;price\n1;x;2,5\n", ""),
        ("1\tx\t2.5\n", ""),
        ("sep=:\n1:x:2.5\n", ""),
        ('"id","name","price"\n"1","x","2.5"\n', ""),
        ("Report\nid,name,price\n1,x,2.5\n", "(SKIP 1)"),
        ("1, x, 2.5\n", "(skip_initial_space => true)"),
        ("id,name,price\n1,x,2.5\n".encode("utf-16"), ""),
    ],
)
def test_layouts(load, content, options):
    assert load(MIXED, content, options) == ONE


@pytest.mark.parametrize(
    ("columns", "content", "rows"),
    [
        (TEXT, "Report,\n\nx,y\n", [("Report", None), ("x", "y")]),
        (TEXT, "name,city\n1,2\n", [("name", "city"), ("1", "2")]),
        (TEXT, "a,b\na,b\n", [("a", "b")]),
        (TEXT, ',\n"",""\n"x",""\n,\n', [(None, None), ("", ""), ("x", ""), (None, None)]),
        (TEXT, "x, y\nz, w\n", [("x", " y"), ("z", " w")]),
        (TEXT, "'x','y'\n", [("'x'", "'y'")]),
        (TEXT, '"x\\",y\n', [("x\\", "y")]),
        (TEXT, "1;2;3,4;5;6\n", [("1;2;3", "4;5;6")]),
        (TEXT, "007,1.50\n", [("007", "1.50")]),
        (TEXT, "a,b\n", []),
        (TEXT, "", []),
        (TEXT, "\n\n", []),
        ("a TEXT", "# note\n\n```\nx;y\n", [("# note",), (None,), ("```",), ("x;y",)]),
        ("a TEXT", "sep=;\nx\n", [("sep=;",), ("x",)]),
        ("a TEXT", "\na\n", [(None,), ("a",)]),
        ("a INT, b INT", "2023,2024\n1,2\n", [(2023, 2024), (1, 2)]),
        ("a DATE, b BOOLEAN", "01/02/2024,y\n31/01/2024,0\n", [("2024-02-01", True), ("2024-01-31", False)]),
    ],
)
def test_every_line_with_data_is_a_row(load, columns, content, rows):
    assert load(columns, content) == rows


@pytest.mark.parametrize(
    ("columns", "content", "options", "notice"),
    [
        (TEXT, "a,b\nx,y\n", "", "the first row is read as a header"),
        ("y BOOLEAN, n BOOLEAN", "y,n\nn,y\n", "", "the first row is read as a header"),
        (TEXT, "x,y\n", "", "the first row is read as values"),
        (TEXT, "a,b\nx,y\n", "(HEADER)", None),
        (TEXT, "sep=,\n", "", "the line that starts with sep= names the delimiter"),
        (MIXED, "id,name,price\n", "", None),
        (MIXED, "1,x,2\n\n", "", None),
        (MIXED, "1,x,2\n,,\n", "", "rows without any value are kept"),
        (MIXED, "name,id\nx,1\n", "", 'there is no column "price"'),
    ],
)
def test_what_could_be_meant_otherwise_is_told_of(run_skua, tmp_path, columns, content, options, notice):
    (tmp_path / "t.csv").write_text(content)
    done = run_skua("-c", f"CREATE TEMP TABLE t ({columns}); COPY t FROM 't.csv' {options}")
    assert done.returncode == 0
    assert f'NOTICE: CSV file "t.csv": {notice}' in done.stderr if notice else done.stderr == ""


def test_columns_that_are_not_filled_get_their_defaults(load):
    assert load(MIXED, "x,1\n", listed="(name, id)") == load(MIXED, "name,id\nx,1\n") == [(1, "x", 7)]


@pytest.mark.parametrize(
    ("content", "options", "sqlstate", "message"),
    [
        ("1,x,2\n2,y,abc\n", "", "22P02", 'line 2, column "price": "abc" does not fit the type DECIMAL(9,2)'),
        ('1,"x\n\n",2\n1.5,y,2\n', "", "22P02", 'line 4, column "id": "1.5" does not fit the type INT'),
        ("1.000,x,2\n", "", "22P02", 'line 1, column "id": "1.000" does not fit the type INT'),
        ("3000000000,x,2\n", "", "22P02", 'line 1, column "id": "3000000000" does not fit the type INT'),
        ("k,label,cost\n1,x,2\n", "", "22P02", 'line 1, column "id": "k" does not fit the type INT'),
        ("id,name,price\n", "(HEADER false)", "22P02", 'line 1, column "id": "id" does not fit the type INT'),
        ("Report\n1,x,2\n", "", "22P02", "line 1: the row has 1 field, not 3"),
        ("1;x;2;3\n", "", "22P02", "line 1: the row has 4 fields, not 3"),
        ("1,x,2\n2,y\n", "", "22P02", "line 2: the row has 2 fields, not 3"),
        ('1,x,2\n2,"y,3\n', "", "22P02", "line 2: a quote in this row is never closed"),
        ("id,name,price\n1,x,2\n,y,2\n", "", "23502", 'line 3, column "id": null value violates not-null constraint'),
        (
            "id,name,cost\n",
            "",
            "42703",
            'line 1: the first row looks like a header, but its column "cost" is not among',
        ),
        ("id,name,price,tax\n", "(HEADER)", "42703", 'line 1: the header\'s column "tax" is not among those to fill'),
        ("name,id,cost\n", "(HEADER)", "42703", 'line 1: the header\'s column "cost" is not among those to fill'),
        ("id,name,id\n", "(HEADER)", "42701", 'line 1: the header\'s column "id" is given twice'),
        ("1;x;1.234\n", "", "22P02", 'column "price": in "1.234" the point may mark decimals or thousands'),
    ],
)
def test_a_bad_line(load, content, options, sqlstate, message):
    error = load(MIXED.replace("INT", "INT NOT NULL"), content, options, fails=True)
    assert (error.sqlstate, error.message[: len(message) + 18]) == (sqlstate, f'CSV file "t.csv", {message}')


def test_a_bad_line_far_beyond_the_sample(load):
    error = load(MIXED, "1,some words,2.5\n" * 100000 + "1,x,?\n", fails=True)
    assert error.message.startswith('CSV file "t.csv", line 100001, column "price"')


def test_options_say_how_values_are_written(load):
    options = "(NULL ('-', 'n/a'), DATEFORMAT '%m/%d/%Y', THOUSANDS '.', ENCODING 'latin-1', NULL_PADDING)"
    rows = load("d DATE, n INT, s TEXT", b"01/02/2024;1.234;\xe9\n-;n/a\n", options)
    assert rows == [("2024-01-02", 1234, "é"), (None, None, None)]


@pytest.mark.parametrize(
    ("name", "content"), [("t.csv", "2024-07-01 12:00:00\n"), ("t.json", '{"at": "2024-07-01 12:00:00"}')]
)
def test_a_time_without_a_zone_is_in_the_sessions(load, name, content):
    load.skua.execute("SET timezone = 'Europe/Berlin'")
    assert load("at TIMESTAMPTZ", content, name=name) == [("2024-07-01 12:00:00+02",)]


@pytest.mark.parametrize(("name", "content"), [("t.csv", "[1]\n[2\n"), ("t.json", '{"j": [1]}\n{"j": "[2"}')])
def test_a_json_column_takes_only_json(load, name, content):
    assert 'line 2, column "j"' in load("j JSON", content, name=name, fails=True).message


def test_each_file_of_a_glob_has_its_own_header(skua, tmp_path):
    for name, content in {
        "a": "id,name,price\n1,x,1\n",
        "b": "price;name;id\n2;y;2\n",
        "c": "3,z,3\n",
        "d": "",
    }.items():
        (tmp_path / f"{name}.csv").write_text(content)
    rows = skua.rows(f"CREATE TEMP TABLE t ({MIXED}); COPY t FROM '*.csv'; FROM t ORDER BY id")
    assert rows == [(1, "x", 1), (2, "y", 2), (3, "z", 3)]


# ---- JSON ----


@pytest.mark.parametrize(
    "content", ['{"id": 1.0, "name": "x", "price": 2.5}', '[{"PRICE": "2.50", "name": "x", "Id": "1", "unused": null}]']
)
def test_json(load, content):
    assert load(MIXED, content, name="t.json") == ONE


def test_json_keeps_text_and_empty_records(load):
    content = '{"a": 1.50, "b": "2024-01-31"}\n{}\nnull\n{"b": {"c": 1}}\n'
    assert load(TEXT, content, name="t.json") == [
        ("1.50", "2024-01-31"),
        (None, None),
        (None, None),
        (None, '{"c": 1}'),
    ]


@pytest.mark.parametrize(
    ("last", "sqlstate", "message"),
    [
        ('{"id": 1, "idd": 2}', "22P02", ': the key "idd" is not among the columns to fill'),
        ('{"id": 1, "s": [{"b": 2}]}', "22P02", ', column "s": the key "b" is not a field of the struct'),
        ('{"id": 1.5}', "22P02", ', column "id": invalid input syntax for type integer: "1.5"'),
        ('{"id": 3000000000}', "22003", ', column "id": value "3000000000" is out of range for type integer'),
        ('{"s": []}', "23502", ', column "id": null value violates not-null constraint'),
        ("[1]", "22P02", ": a record is not an object"),
    ],
)
@pytest.mark.parametrize("before", [1, 30000])
def test_a_bad_record(load, before, last, sqlstate, message):
    error = load("id INT NOT NULL, s STRUCT(a INT)[]", '{"id": 0}\n' * before + last, name="t.json", fails=True)
    assert (error.sqlstate, error.message) == (sqlstate, f'JSON file "t.json", line {before + 1}{message}')


# ---- Parquet ----


@pytest.mark.parametrize(
    ("columns", "rows"),
    [
        ({"PRICE": [2.5], "id": [1], "name": ["x"]}, ONE),
        ({"k": [1], "name": ["x"], "cost": [2.5]}, ONE),
        ({"name": ["x"], "id": [1]}, [(1, "x", 7)]),
    ],
)
def test_parquet_goes_by_name_or_by_position(load, columns, rows):
    assert load(MIXED, pa.table(columns), name="t.parquet") == rows


@pytest.mark.parametrize(
    ("columns", "listed", "message"),
    [
        ({"price": [1], "name": ["x"], "cost": [2]}, "", 'column "cost" is not among those to fill'),
        ({"id": [1], "cost": [2]}, "", 'column "cost" is not among those to fill'),
        ({"id": [1], "price": [2]}, "(id)", 'column "price" is not among those to fill'),
        ({"id": [datetime.date(2024, 1, 1)]}, "", 'column "id" is of type integer but expression is of type date'),
        ({"id": [2**40]}, "", "integer out of range"),
    ],
)
def test_parquet_that_does_not_fit(load, columns, listed, message):
    assert message in load(MIXED, pa.table(columns), name="t.parquet", listed=listed, fails=True).message


# ---- Folders ----


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", "1,2\n"),
        ("t.csv", "b,a\n2,1\n"),
        ("t.json", '{"a":1,"b":2}'),
        ("t.parquet", pa.table({"a": [1], "b": [2]})),
    ],
)
def test_a_folder_gives_a_column_only_if_the_table_has_it(load, name, content):
    name = f"run=5/zip=01234/{name}"
    assert load("a INT, b INT", content, name=name) == [(1, 2)]
    assert load("a INT, zip TEXT, b INT, run TEXT", content, name=name) == [(1, "01234", 2, "5")]
    assert load("a INT, b INT", content, name=f"a=9/{name}") == [(1, 2)]


# ---- Iceberg tables ----


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.parquet"])
def test_into_an_iceberg_table(warehouse, connect, mode, name):
    rows = pa.table({"id": [1, 2], "s": [{"tags": ["a", None]}, None]})
    rows = rows.cast(rows.schema.set(0, pa.field("id", pa.int64(), nullable=False)))
    warehouse.create("t", rows)
    skua = connect(warehouse.path, **mode)
    skua.execute(f"COPY t TO '{name}'; COPY t FROM '{name}'")
    skua.execute(f"BEGIN; COPY t FROM '{name}'")
    assert skua.value("SELECT count(*) FROM t") == 6
    skua.execute(f"ROLLBACK; COPY (FROM (VALUES (3), (NULL)) v(id)) TO '{name}'")
    assert skua.error(f"COPY t (id) FROM '{name}'").sqlstate == "23502"
    loaded = warehouse.catalog.load_table("default.t").scan().to_arrow().to_pylist()
    assert sorted(loaded, key=repr) == sorted(rows.to_pylist() * 2, key=repr)


def test_a_view_is_refused(skua):
    error = skua.error("CREATE TEMP VIEW v AS SELECT 1; COPY v FROM 't.csv'")
    assert (error.sqlstate, error.message) == ("42809", '"v" is a view, not a table')
