"""USE, SHOW, DESCRIBE, qualified names and views, over a warehouse with several namespaces."""

from decimal import Decimal

import pyarrow as pa
import pytest


@pytest.fixture
def lake(warehouse, skua):
    warehouse.create("orders", pa.table({"id": [1]}))
    required = pa.schema([pa.field("id", pa.int64(), nullable=False), pa.field("Total", pa.decimal128(9, 2))])
    warehouse.create("sales.orders", pa.table({"id": [2], "Total": [Decimal(5)]}, required))
    warehouse.create("sales.Returns", pa.table({"id": [3]}))
    return skua


def test_show(lake):
    assert lake.rows("SHOW CATALOGS") == [("lake",)]
    assert lake.rows("SHOW SCHEMAS") == [("default",), ("sales",)]
    assert lake.rows("SHOW TABLES") == [("orders",)]
    assert lake.rows("SHOW TABLES IN SALES") == [("Returns",), ("orders",)]


def test_describe(lake):
    assert lake.rows("DESCRIBE sales.orders") == [("id", "BIGINT", "NO"), ("Total", "DECIMAL(9,2)", "YES")]


def test_use_chooses_what_a_bare_name_means(lake):
    lake.execute("USE sales")
    assert lake.value("SELECT id FROM orders") == 2
    assert lake.value("SELECT id FROM returns") == 3
    assert lake.error("USE sale").hint == 'Did you mean "sales"?'
    assert lake.value("SELECT id FROM orders") == 2
    lake.execute("USE lake")
    assert lake.value("SELECT id FROM orders") == 1


def test_qualifiers_tell_tables_of_one_name_apart(lake):
    tables = "FROM orders, lake.sales.orders"
    assert lake.rows(f"SELECT default.orders.id, lake.sales.orders.id {tables}") == [(1, 2)]
    assert lake.error(f"SELECT orders.id {tables}").message == 'table reference "orders" is ambiguous'


def test_a_view_keeps_the_tables_that_it_was_defined_over(lake):
    lake.execute("CREATE TEMP VIEW mine AS SELECT id FROM orders")
    lake.execute("CREATE TEMP VIEW orders AS SELECT id + 10 AS id FROM orders")
    lake.execute("USE sales")
    assert lake.rows("SELECT * FROM mine, orders") == [(1, 11)]


def test_a_wrong_table_name_suggests_the_nearest(lake):
    error = lake.error("SELECT * FROM sales.ordres")
    assert (error.sqlstate, error.position, error.hint) == ("42P01", 15, 'Did you mean "orders"?')


@pytest.mark.parametrize("schema", ["a.b", "A.B", "lake.a.b", '"a.b"', 'lake."a.b"', "a.b.c", "lake.a.b.c"])
def test_a_nested_schema_needs_no_quotes(warehouse, skua, schema):
    warehouse.create("a.b.t", pa.table({"two": [2]}))
    warehouse.create("a.b.c.t", pa.table({"three": [3]}))
    column, value = ("three", 3) if schema.endswith("c") else ("two", 2)
    assert skua.rows(f"SELECT t.{column}, {schema}.t.{column}, {schema}.t.* FROM {schema}.t") == [(value,) * 3]
    assert skua.error(f"SELECT a.x.t.{column} FROM {schema}.t").sqlstate == "42P01"
    assert skua.rows(f"DESCRIBE {schema}.t") == [(column, "BIGINT", "YES")]
    assert skua.rows(f"SHOW TABLES FROM {schema}") == [("t",)]
    assert skua.value(f"CREATE TEMP VIEW v AS TABLE {schema}.t; SELECT * FROM v") == value
    assert skua.value(f"USE {schema}; SELECT * FROM t") == value


def test_a_wrong_nested_name_is_told_from_a_wrong_catalog(warehouse, skua):
    warehouse.create("sales.europe.t", pa.table({"id": [1]}))
    assert skua.error("SELECT * FROM sales.eurpe.t").hint == 'Did you mean "sales.europe"?'
    assert skua.error("SELECT * FROM pond.sales.europe.t").message == 'catalog "pond" does not exist'


@pytest.mark.parametrize(
    ("sql", "meant"),
    [
        ("SHOW tabels", "TABLES"),
        ("SHOW tabels FROM sales", "TABLES"),
        ("SHOW catlogs", "CATALOGS"),
        ("SHOW shemas", "SCHEMAS"),
        ("SHOW thread", "threads"),
        ("SELECT distnct id FROM orders", "DISTINCT"),
        ("SELECT distnct id + 1 FROM orders", "DISTINCT"),
        ("SELECT distnct * FROM orders", "DISTINCT"),
        ("SELECT count(distnct id) FROM orders", "DISTINCT"),
        ("USE lak.sales", "lake.sales"),
        ("USE lak", "lake"),
        ("SHOW TABLES FROM lak.sales", "lake.sales"),
    ],
)
def test_a_misspelt_word_suggests_the_nearest(lake, sql, meant):
    assert lake.error(sql).hint == f'Did you mean "{meant}"?'


def test_a_real_word_is_not_taken_for_distinct(lake):
    assert not lake.error("SELECT district FROM orders").hint


@pytest.mark.parametrize(
    ("call", "hint"),
    [
        ("extract(yaer FROM DATE '2020-01-01')", 'Did you mean "year"?'),
        ("date_trunc('mnth', now())", 'Did you mean "month"?'),
        ("date_part('year', TIME '01:00')", None),
        ("date_trunc('dow', now())", None),
    ],
)
def test_a_wrong_unit_has_a_position(skua, call, hint):
    error = skua.error(f"SELECT 1, {call}")
    assert (error.position, error.hint or None) == (11, hint)


@pytest.mark.parametrize("sql", ["SELECT * FROM tpch.nation", "SELECT * FROM nation", "USE tpch", "DESCRIBE nation"])
def test_a_warehouse_without_a_catalog_says_so(connect, tmp_path, sql):
    assert f'"{tmp_path}/catalog.db" does not exist' in connect(tmp_path).error(sql).hint


def test_a_warehouse_with_a_catalog_does_not_blame_it(lake):
    assert not lake.error("SELECT * FROM tpch.nation").hint
