"""Arrays, structs and maps in Parquet files."""

import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SCALARS = [pa.int32(), pa.int64(), pa.bool_(), pa.string()]


def random_field(rng, name, depth):
    kind = rng.choice(["list", "struct", "map", "scalar"][: 3 + (depth < 3)]) if depth else "scalar"
    if kind == "list":
        chosen = pa.list_(random_field(rng, "element", depth - 1))
    elif kind == "struct":
        chosen = pa.struct([random_field(rng, f"f{index}", depth - 1) for index in range(rng.randint(1, 3))])
    elif kind == "map":
        chosen = pa.map_(pa.string(), random_field(rng, "value", depth - 1))
    else:
        chosen = rng.choice(SCALARS)
    return pa.field(name, chosen, nullable=rng.random() < 0.7)


def random_value(rng, field):
    kind = field.type
    if field.nullable and rng.random() < 0.2:
        return None
    length = rng.choice([0, 1, 1, 2, 5])
    if pa.types.is_map(kind):
        return {f"k{index}": random_value(rng, kind.item_field) for index in range(length)}
    if pa.types.is_list(kind):
        return [random_value(rng, kind.value_field) for _ in range(length)]
    if pa.types.is_struct(kind):
        return {child.name: random_value(rng, child) for child in kind}
    if pa.types.is_string(kind):
        return "text " * rng.randint(0, 5) + str(rng.randrange(300))
    return rng.random() < 0.5 if pa.types.is_boolean(kind) else rng.randrange(-500, 500)


def random_part(rng, field):
    """SQL that goes some way into a value, and the same in Python."""
    kind = field.type
    if not pa.types.is_nested(kind) or rng.random() < 0.15:
        return "", lambda value: value
    if pa.types.is_struct(kind):
        child = rng.choice(list(kind))
        step, take = f".{child.name}", lambda value: value[child.name]
    elif pa.types.is_map(kind):
        child, step, take = kind.item_field, "['k1']", lambda value: value.get("k1")
    else:
        child, step, take = kind.value_field, "[1]", lambda value: next(iter(value), None)
    rest, take_rest = random_part(rng, child)
    return step + rest, lambda value: None if value is None else take_rest(take(value))


@pytest.mark.parametrize("seed", [*range(8), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(8, 60))])
def test_random_shapes(connect, tmp_path, seed):
    rng = random.Random(seed)
    fields = [random_field(rng, f"c{index}", 3) for index in range(4)]
    rows = [{"id": index} | {field.name: random_value(rng, field) for field in fields} for index in range(5000)]
    pq.write_table(
        pa.Table.from_pylist(rows, pa.schema([("id", pa.int64()), *fields])),
        tmp_path / "t.parquet",
        row_group_size=rng.choice([700, 5000]),
        data_page_version=rng.choice(["1.0", "2.0"]),
        data_page_size=rng.choice([100, 100000]),
        write_batch_size=rng.choice([7, 1000]),
        use_dictionary=rng.random() < 0.6,
        dictionary_pagesize_limit=rng.choice([300, 100000]),
        compression=rng.choice(["none", "zstd"]),
    )
    filters = {"TRUE": lambda n: True, "id % 3 = 1": lambda n: n % 3 == 1, "id % 900 < 2": lambda n: n % 900 < 2}
    for settings in [{}, {"reference_mode": True}, {"debug_batch_rows": 3, "debug_serialize_plans": True}]:
        skua = connect(**settings)
        for condition, passes in filters.items():
            kept = [row for row in rows if passes(row["id"])]
            whole = skua.rows(f"SELECT * FROM 't.parquet' WHERE {condition} ORDER BY id")
            assert whole == [tuple(row.values()) for row in kept]
            parts = [(field.name, *random_part(rng, field)) for field in fields * 2]
            items = ", ".join(f"{name}{path}, {name} IS NULL" for name, path, _ in parts)
            assert skua.rows(f"SELECT {items} FROM 't.parquet' WHERE {condition} ORDER BY id") == [
                tuple(item for name, _, take in parts for item in (take(row[name]), row[name] is None)) for row in kept
            ]


@pytest.fixture
def orders(tmp_path):
    rng = random.Random(1)
    rows = [
        {
            "customer": {"id": index, "notes": rng.randbytes(100).hex()},
            "lines": [{"price": index, "notes": rng.randbytes(100).hex()}] * (index % 3),
        }
        for index in range(8000)
    ]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "orders.parquet", row_group_size=2000)
    return (tmp_path / "orders.parquet").stat().st_size


@pytest.mark.parametrize(
    ("sql", "answer"),
    [
        ("SELECT sum(customer.id) FROM 'orders.parquet'", sum(range(8000))),
        ("SELECT count(*) FROM 'orders.parquet' WHERE customer IS NOT NULL", 8000),
        ("SELECT sum(cardinality(lines)) FROM 'orders.parquet'", 7999),
        ("SELECT max(lines[2].price) FROM 'orders.parquet'", 7997),
        ("SELECT max(price) FROM 'orders.parquet', UNNEST(lines)", 7999),
        ("WITH o AS MATERIALIZED (SELECT * FROM 'orders.parquet') SELECT max(customer.id) FROM o", 7999),
    ],
)
def test_only_the_named_fields_are_read(skua, orders, sql, answer):
    assert skua.value(sql) == answer
    assert skua.totals(sql)["bytes_read"] < orders / 5


def test_a_field_prunes_row_groups(skua, orders):
    sql = "SELECT lines[1].price FROM (SELECT * FROM 'orders.parquet') AS o WHERE o.customer.id = 4000"
    assert skua.value(sql) == 4000
    assert skua.totals(sql)["row_groups_skipped"] == 3


def test_a_field_on_the_missing_side_of_a_join_is_null(skua, orders):
    sql = (
        "SELECT n, customer.id FROM (VALUES (5), (-5)) AS v(n) LEFT JOIN 'orders.parquet' ON customer.id = n ORDER BY n"
    )
    assert skua.rows(sql) == [(-5, None), (5, 5)]


def test_one_row_may_hold_many_batches_of_items(skua, tmp_path):
    texts = [f"a text that is too long to inline {index}" for index in range(50000)]
    table = pa.table({"l": [texts, [], texts[:3]]})
    pq.write_table(table, tmp_path / "t.parquet", use_dictionary=False, data_page_size=1000, compression="zstd")
    assert skua.rows("SELECT l FROM 't.parquet'") == [(texts,), ([],), (texts[:3],)]
    assert skua.rows("SELECT count(*), max(item) FROM 't.parquet', UNNEST(l) AS item") == [(50003, max(texts))]


def test_every_format_prints_nested_values(run_skua):
    sql = """SELECT [{a: 'x,"y', b: 9007199254740993}] AS v"""
    text = r'[{"a": "x,\"y", "b": 9007199254740993}]'
    assert text in run_skua("-c", sql).stdout
    assert run_skua("--format", "csv", "-c", sql).stdout.splitlines() == ["v", '"' + text.replace('"', '""') + '"']
    quoted = run_skua("--format", "jsonl", "--set", "big_numbers=string", "-c", sql).stdout
    assert json.loads(quoted) == {"v": [{"a": 'x,"y', "b": "9007199254740993"}]}


@pytest.mark.parametrize(
    ("sql", "answer"),
    [
        ("SELECT lines[1] IS NULL FROM t", False),
        ("SELECT cardinality(lines[1].tags) FROM t", 3),
        ("SELECT lines[1].price + cardinality(lines[1].tags) FROM t", 8),
        ("SELECT count(*) FROM t, UNNEST(lines) AS u(line) WHERE line IS NOT NULL", 2),
        ("SELECT sum(price) FROM t, UNNEST(lines) AS line WHERE tags IS NOT NULL", 5),
        ("SELECT count(*) FROM t, UNNEST(lines) AS line, UNNEST(line.tags) AS tag", 3),
        ("SELECT count(*) FROM t, UNNEST(grid) AS a(cells), UNNEST(cells) AS b(cell)", 3),
        ("SELECT cardinality(named['k']) FROM t", 2),
        ("SELECT cardinality(map_values(named)[1]) FROM t", 2),
        ("SELECT sum(cardinality(value)) FROM t, UNNEST(named)", 2),
        ("SELECT cardinality(s.sizes) FROM (SELECT s FROM t UNION ALL SELECT s FROM t) LIMIT 1", 1),
    ],
)
def test_an_inner_value_keeps_its_shape_when_none_of_its_scalars_is_used(tmp_path, skua, sql, answer):
    columns = {
        "lines": [[{"price": 5, "tags": ["a", "b", "c"]}, {"price": 7, "tags": None}, None]],
        "grid": [[[1, 2], [3]]],
        "named": pa.array([[("k", [1, 2])]], pa.map_(pa.string(), pa.list_(pa.int32()))),
        "s": [{"n": 1, "sizes": [4]}],
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    skua.execute("CREATE TEMPORARY VIEW t AS SELECT * FROM 't.parquet'")
    assert skua.value(sql) == answer


def random_descent(rng, sql, kind):
    while pa.types.is_nested(kind) and rng.random() < 0.65:
        if pa.types.is_struct(kind):
            child = rng.choice(list(kind))
            sql, kind = f"({sql}).{child.name}", child.type
        elif pa.types.is_list(kind):
            sql, kind = f"({sql})[1]", kind.value_type
        else:
            steps = [(f"({sql})['k1']", kind.item_type), (f"map_values({sql})", pa.list_(kind.item_type))]
            sql, kind = rng.choice([*steps, (f"map_keys({sql})", pa.list_(pa.string()))])
    return sql, kind


def random_glance(rng, values):
    """An expression that needs little of a value."""
    sql, kind = random_descent(rng, *rng.choice(values))
    is_repeated = pa.types.is_list(kind) or pa.types.is_map(kind)
    return rng.choice([sql, f"{sql} IS NULL", f"cardinality({sql})" if is_repeated else f"{sql} IS NOT NULL"])


def random_nested_query(rng, fields):
    values = [(f"a.{field.name}", field.type) for field in fields]
    source = rng.choice(
        [
            "t AS a",
            "(SELECT * FROM t UNION ALL SELECT * FROM t WHERE id < 9) AS a",
            "(SELECT * FROM t ORDER BY id LIMIT 30) AS a",
            "(SELECT id FROM t) AS b LEFT JOIN t AS a ON a.id = b.id * 2",
            "shared AS a JOIN shared AS b ON a.id = b.id + 1",
        ]
    )
    for index in range(rng.randint(0, 4)):
        sql, kind = random_descent(rng, *rng.choice([values[-1], *values]))
        if pa.types.is_list(kind) or pa.types.is_map(kind):
            names, item = ("v", kind.value_type) if pa.types.is_list(kind) else ("k, v", kind.item_type)
            source += f" {rng.choice(['', 'LEFT '])}JOIN UNNEST({sql}) AS u{index}({names}) ON true"
            values += [(f"u{index}.v", item)] * 3
    items = ", ".join(random_glance(rng, values) for _ in range(rng.randint(1, 2)))
    condition = rng.choice(["true", f"({random_glance(rng, values)}) IS NOT NULL"])
    select = f"SELECT {items}, count(*) FROM {source} WHERE {condition} GROUP BY {items}"
    return f"WITH shared AS MATERIALIZED (SELECT * FROM t) {select}"


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 100))])
def test_reading_only_the_used_fields_changes_no_answer(connect, tmp_path, seed):
    rng = random.Random(seed)
    fields = [random_field(rng, f"c{index}", 3) for index in range(2)]
    rows = [{"id": index} | {field.name: random_value(rng, field) for field in fields} for index in range(40)]
    pq.write_table(pa.Table.from_pylist(rows, pa.schema([("id", pa.int64()), *fields])), tmp_path / "t.parquet")
    sessions = connect(), connect(disabled_passes="prune_nested,struct_fields")
    for session in sessions:
        session.execute("CREATE TEMPORARY VIEW t AS SELECT * FROM 't.parquet'")
    for _ in range(60):
        sql = random_nested_query(rng, fields)
        pruned, whole = (sorted(session.rows(sql), key=repr) for session in sessions)
        assert pruned == whole, sql
