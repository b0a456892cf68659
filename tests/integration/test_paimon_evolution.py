"""Old files of a Paimon table read under today's schema as Paimon's own reader gives them."""

import pytest

from tests.support.paimon_values import TYPES, assert_holds, literal

LOCAL = "TIMESTAMP(6) WITH LOCAL TIME ZONE"
INTEGERS = ["TINYINT", "SMALLINT", "INT", "BIGINT"]
NUMBERS = [*INTEGERS, "FLOAT", "DOUBLE", "DECIMAL(4, 1)", "DECIMAL(30, 5)"]
FINITE = ["-1.25", "0.0", "0.05", "300.75", "1.0E10", "1.0E30"]
TARGETS = {
    "BOOLEAN": ["INT", "STRING"],
    "TINYINT": [*NUMBERS, "BOOLEAN"],
    "INT": [*NUMBERS, "STRING", "CHAR(5)", "VARCHAR(2)"],
    "BIGINT": NUMBERS,
    "FLOAT": [*INTEGERS, "DOUBLE", "STRING"],
    "DOUBLE": [*INTEGERS, "FLOAT", "STRING"],
    "DECIMAL(9, 2)": [*NUMBERS, "DECIMAL(20, 2)", "DECIMAL(9, 0)", "STRING"],
    "DECIMAL(30, 5)": [*NUMBERS, "STRING"],
    "DATE": ["TIMESTAMP(3)", LOCAL, "STRING"],
    "TIME(3)": ["STRING", "TIMESTAMP(3)"],
    "TIMESTAMP(3)": ["TIMESTAMP(0)", "TIMESTAMP(9)", LOCAL, "DATE", "STRING"],
    "TIMESTAMP(9)": ["TIMESTAMP(3)", "TIMESTAMP(6)", "STRING"],
    "CHAR(3)": ["STRING", "CHAR(5)"],
    "STRING": ["VARCHAR(3)", "CHAR(4)", "BYTES"],
    "BYTES": ["VARBINARY(1)", "BINARY(3)"],
}
CHANGES = [(old, TYPES[old][1], new) for old, targets in TARGETS.items() for new in targets if new != old] + [
    ("DOUBLE", FINITE, "DECIMAL(12, 1)"),
    ("FLOAT", FINITE, "DECIMAL(30, 12)"),
    ("TIMESTAMP(6)", ["2025-03-01 10:20:30.123456"], "TIME(3)"),
    ("BYTES", ["\\x", "\\x61c3a9"], "STRING"),
    ("STRING", ["-12", "+7", "1.9", "007"], "INT"),
    ("STRING", ["-1.25", "1e2", "99999"], "DECIMAL(4, 1)"),
    ("STRING", ["-1.25", "1e2", "NaN"], "DOUBLE"),
    ("STRING", ["true", "F", "yes", "0"], "BOOLEAN"),
    ("STRING", ["2025-03-01", "19358"], "DATE"),
    ("STRING", ["10:20:30", "10:20:30.12"], "TIME(3)"),
    ("STRING", ["2025-03-01 10:20:30.123456", "2025-03-01", "1500"], "TIMESTAMP(3)"),
]


@pytest.mark.parametrize("file_format", ["parquet", "avro"])
def test_changes_of_type(paimon, connect, file_format):
    changes = [change for change in CHANGES if file_format == "parquet" or "TIMESTAMP(9)" not in change]
    pools = [[*values, None] for _, values, _ in changes]
    rows = [[str(row), *(pool[row % len(pool)] for pool in pools)] for row in range(max(map(len, pools)))]
    columns = {"id": "INT"} | {f"c{index}": old for index, (old, _, _) in enumerate(changes)}
    table = paimon.create("t", columns, rows[:2], rows[2:], options={"file.format": file_format})
    for index, (_, _, new) in enumerate(changes):
        table.alter("retype", f"c{index}", type=new)
    expected = table.do("read")
    skua, reference = connect(), connect(reference_mode=True)
    types = skua.execute(f"SELECT * FROM {table} LIMIT 0").types
    for index, change in enumerate(changes):
        column, values = f"c{index}", [row[index + 1] for row in expected]
        source = f"(SELECT id, {column} FROM {table})"
        try:
            assert_holds(skua, source, [(row[0], row[index + 1]) for row in expected])
        except AssertionError as error:
            raise AssertionError(change) from error
        # Statistics are those of the old type.
        queries = [f"SELECT count({column}), min({column}), max({column}) FROM {table}"]
        for value in set(values) - {None}:
            queries.append(f"SELECT id FROM {table} WHERE {column} = {literal(types[index + 1], value)} ORDER BY id")
        for query in queries:
            assert repr(skua.rows(query)) == repr(reference.rows(query)), (change, query)


def test_statistics_outlive_a_widening(paimon, skua):
    table = paimon.create("t", {"n": "INT", "d": "DECIMAL(5, 1)"}, [[1, "1.5"]], [[2, "2.5"]])
    table.alter("retype", "n", type="BIGINT")
    table.alter("retype", "d", type="DECIMAL(20, 3)")
    for condition in ["n = 2", "d = 2.5"]:
        assert skua.rows(f"SELECT n FROM {table} WHERE {condition}") == [(2,)]
        assert skua.totals(f"SELECT n FROM {table} WHERE {condition}")["files_skipped"] == 1


@pytest.mark.parametrize("file_format", ["parquet", "avro"])
def test_columns_are_followed_by_id(paimon, skua, file_format):
    table = paimon.create("t", {"a": "INT", "b": "INT", "c": "INT"}, [[1, 2, 3]], options={"file.format": file_format})
    table.alter("rename", "a", to="was_a")
    table.alter("rename", "b", to="a")
    table.alter("drop", "c")
    table.alter("add", "c", type="STRING")
    assert skua.rows(f"SELECT was_a, a, c FROM {table}") == [(1, 2, None)]
    table.write([[4, 5, "x"]])
    for condition, expected in [("a = 2", 1), ("c IS NULL", 1), ("c = 'x'", 4)]:
        assert skua.rows(f"SELECT was_a FROM {table} WHERE {condition}") == [(expected,)]
        assert skua.totals(f"SELECT was_a FROM {table} WHERE {condition}")["files_skipped"] == 1


@pytest.mark.parametrize("file_format", ["parquet", "avro"])
def test_nested_fields(paimon, connect, mode, file_format):
    def row(first_id, **fields):
        listed = [{"id": first_id + at, "name": name, "type": kind} for at, (name, kind) in enumerate(fields.items())]
        return {"type": "ROW", "fields": listed}

    columns = {
        "r": row(10, x="INT", y="INT", z="INT"),
        "items": {"type": "ARRAY", "element": row(20, v="INT", w="STRING")},
        "m": {"type": "MAP", "key": "INT", "value": row(30, v="DECIMAL(3, 2)")},
    }
    rows = [[[1, 2, 3], [[4, "a long text of an item"], None], [[5, ["1.25"]], [6, None]]], [None, None, None]]
    table = paimon.create("t", columns, rows, options={"file.format": file_format})
    table.alter("rename", "r.x", to="was_x")
    table.alter("drop", "r.z")
    table.alter("add", "r.z", type="INT")
    table.alter("retype", "r.y", type="STRING")
    table.alter("retype", "items.element.v", type="DOUBLE")
    table.alter("retype", "m.value.v", type="DECIMAL(3, 1)")
    skua = connect(**mode)
    assert skua.rows(f"SELECT r, items, m[5].v::TEXT, cardinality(m) FROM {table}") == [
        ({"was_x": 1, "y": "2", "z": None}, [{"v": 4, "w": "a long text of an item"}, None], "1.3", 2),
        (None, None, None, None),
    ]
    assert skua.rows(f"SELECT r.was_x, r.z, items[1].w FROM {table} WHERE r.y = '2'") == [
        (1, None, "a long text of an item")
    ]


def test_a_value_that_cannot_be_cast_fails_unless_it_is_deleted(paimon, connect, mode):
    table = paimon.create("t", {"v": "STRING"}, [["1"], ["x"]], options={"deletion-vectors.enabled": "true"})
    table.alter("retype", "v", type="INT")
    skua = connect(**mode)
    assert 'column "v": invalid input syntax for type integer: "x"' in skua.error(f"SELECT v FROM {table}").message
    table.do("delete", positions=[1])
    assert skua.rows(f"SELECT v FROM {table} WHERE v > 0") == [(1,)]


def test_a_cast_that_is_not_supported_is_named(paimon, skua):
    table = paimon.create("t", {"v": "BIGINT"}, [[1]])
    table.alter("retype", "v", type="TIMESTAMP(3)")
    assert "change of type from BIGINT to TIMESTAMP is not supported" in skua.error(f"SELECT v FROM {table}").message
