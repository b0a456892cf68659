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
