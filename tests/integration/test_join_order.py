"""What the optimizer chooses from the statistics of Iceberg tables: join order, build sides and runtime filters."""

import itertools
import json

import pyarrow as pa
import pytest

SALES, ITEMS, SHOPS = 40000, 2000, 20


@pytest.fixture(scope="module")
def star_path(tmp_path_factory):
    """Each item has 20 sales, all in one of four files. Each shop has 2,000."""
    from tests.support.warehouse import Warehouse  # slow to import

    warehouse = Warehouse(tmp_path_factory.mktemp("star"))
    ids = range(SALES)
    sales = pa.table({"id": ids, "item": [n // 20 for n in ids], "shop": [n % SHOPS for n in ids]})
    with warehouse.catalog:
        warehouse.create("sales", *(sales[start : start + SALES // 4] for start in range(0, SALES, SALES // 4)))
        warehouse.create("items", pa.table({"id": range(ITEMS), "shelf": [n // 10 for n in range(ITEMS)]}))
        warehouse.create("shops", pa.table({"id": range(SHOPS), "size": [n * 10 for n in range(SHOPS)]}))
    return warehouse.path


@pytest.fixture
def star(star_path, connect):
    return connect(star_path)


def plan_of(session, sql, options="FORMAT JSON"):
    return json.loads(session.explain(sql, options))["plan"]


def nodes_of(node):
    return [node, *(below for child in node["inputs"] for below in nodes_of(child))]


def shape_of(node):
    """A table's name, or (kind, probe side, build side) for a join."""
    if node["node"] == "Scan":
        return node["source"].split()[0].rpartition(".")[2]
    if node["node"].endswith(" Join"):
        return (node["node"].removesuffix(" Join"), *map(shape_of, node["inputs"]))
    (only,) = node["inputs"]
    return shape_of(only)


def passes_that_fire(session, sql):
    lines = session.explain(sql, "PHASES").split("\n")
    return {line.removeprefix("-- after ") for line in lines if line.startswith("-- after ")}


@pytest.mark.parametrize(
    ("tables", "shape"),
    [
        ("sales JOIN items", ("Inner", "sales", "items")),
        ("items JOIN sales", ("Inner", "sales", "items")),
        ("items LEFT JOIN sales", ("Right", "sales", "items")),
        ("items RIGHT JOIN sales", ("Left", "sales", "items")),
        ("items FULL JOIN sales", ("Full", "sales", "items")),
    ],
)
def test_the_smaller_table_is_built(star, tables, shape):
    assert shape_of(plan_of(star, f"SELECT shop, shelf FROM {tables} ON item = items.id")) == shape


@pytest.mark.parametrize(("test", "kind"), [("EXISTS", "Right Semi"), ("NOT EXISTS", "Right Anti")])
def test_a_small_outer_query_is_built_instead_of_its_subquery(star, test, kind):
    sql = f"SELECT size FROM shops WHERE {test} (SELECT 1 FROM sales WHERE shop = shops.id)"
    assert shape_of(plan_of(star, sql)) == (kind, "sales", "shops")


def test_a_filter_makes_the_larger_table_the_built_one(star):
    sql = "SELECT shop, shelf FROM items JOIN sales ON item = items.id WHERE sales.id < 10"
    assert shape_of(plan_of(star, sql)) == ("Inner", "items", "sales")


@pytest.mark.parametrize(
    ("condition", "first", "second"), [("shelf = 7", "items", "shops"), ("size = 70", "shops", "items")]
)
def test_the_selective_join_comes_first_however_the_query_is_written(star, condition, first, second):
    for tables in itertools.permutations(("sales", "items", "shops")):
        sql = f"SELECT shelf, size FROM {', '.join(tables)} WHERE item = items.id AND shop = shops.id AND {condition}"
        nodes = nodes_of(plan_of(star, sql, "ANALYZE, FORMAT JSON"))
        lowest_join = [node for node in nodes if node["node"].endswith(" Join")][-1]
        assert set(shape_of(lowest_join)) == {"Inner", "sales", first}
        assert second in shape_of(nodes[0])


def test_without_the_pass_the_written_order_stands(star_path, connect):
    sql = "SELECT shop, shelf FROM items JOIN sales ON item = items.id"
    assert shape_of(plan_of(connect(star_path, disabled_passes="join_order"), sql)) == ("Inner", "items", "sales")


@pytest.mark.parametrize(
    "rows",
    [
        "sales WHERE id >= 30000",
        "sales WHERE id >= 10000 AND id < 11000",
        "sales WHERE shop = 3",
        "sales WHERE shop IN (3, 4) OR item < 100",
        "sales JOIN items ON item = items.id",
        "sales JOIN items ON item = items.id WHERE shelf < 20",
        "sales JOIN items ON item = items.id JOIN shops ON shop = shops.id WHERE size >= 100",
        "sales WHERE item IN (SELECT id FROM items WHERE shelf < 20)",
        "(SELECT DISTINCT item FROM sales) AS sold",
    ],
)
def test_estimates_on_even_data_are_close(star, rows):
    top = plan_of(star, f"SELECT * FROM {rows}", "ANALYZE, FORMAT JSON")
    assert top["estimate"] == pytest.approx(top["rows"], rel=0.2)


@pytest.mark.parametrize("count", [12, 30, 70])
@pytest.mark.parametrize("links", ["chain", "star"])
def test_many_tables_are_joined_without_a_cross_product(star, count, links):
    """The counts reach the full search, the greedy one, and more relations than one search takes."""
    tables = ", ".join(f"shops AS s{index}" for index in range(count))
    conditions = " AND ".join(
        f"s{index}.size = s{index - 1 if links == 'chain' else 0}.id * 10" for index in range(1, count)
    )
    sql = f"SELECT count(*) FROM {tables} WHERE {conditions}"
    assert "Cross Join" not in star.explain(sql)
    assert star.value(sql) == SHOPS


SALES_OF_ONE_SHELF = "SELECT count(*) FROM sales JOIN items ON item = items.id WHERE shelf = 7"


def test_join_keys_skip_files(star, star_path, connect):
    unfiltered = connect(star_path, runtime_filter_enabled=False)
    assert star.value(SALES_OF_ONE_SHELF) == unfiltered.value(SALES_OF_ONE_SHELF) == 200
    assert {"scan_filters", "runtime_filters"} <= passes_that_fire(star, SALES_OF_ONE_SHELF)
    assert star.totals(SALES_OF_ONE_SHELF)["files_scanned"] == 1 + 1
    assert unfiltered.totals(SALES_OF_ONE_SHELF)["files_scanned"] == 4 + 1


@pytest.mark.parametrize(
    ("rows", "count"),
    [
        pytest.param("sales LEFT JOIN items ON item = items.id AND shelf = 7", SALES, id="kept rows"),
        pytest.param("sales WHERE NOT EXISTS (SELECT 1 FROM items WHERE id = item AND shelf = 7)", 39800, id="anti"),
        pytest.param("sales JOIN items ON item IS NOT DISTINCT FROM items.id WHERE shelf = 7", 200, id="nulls match"),
        pytest.param(
            "(SELECT item FROM sales ORDER BY id LIMIT 1500) AS early JOIN items ON item = id WHERE shelf = 7",
            100,
            id="limit",
        ),
        pytest.param("sales JOIN items ON item = items.id", SALES, id="every key is there"),
    ],
)
def test_no_keys_are_sent_where_they_would_be_wrong_or_useless(star, rows, count):
    sql = f"SELECT count(*) FROM {rows}"
    assert star.value(sql) == count
    assert "runtime_filters" not in passes_that_fire(star, sql)


def test_a_volatile_condition_stays_out_of_the_scan(star):
    assert "scan_filters" not in passes_that_fire(star, "SELECT id FROM sales WHERE random() < 0.5")


def test_a_table_that_is_compared_with_its_own_aggregate_is_read_once(star):
    sql = """SELECT count(*) FROM sales AS s JOIN items ON s.item = items.id
             WHERE shelf = 7 AND s.id > (SELECT avg(id) FROM sales WHERE item = items.id {})"""
    assert star.value(sql.format("")) == 100
    assert "share_scans" in passes_that_fire(star, sql.format(""))
    assert star.totals(sql.format(""))["files_scanned"] == 1 + 1

    # The shared scan could not skip by one reader's own filter.
    assert star.value(sql.format("AND shop < 5")) == 170
    assert "share_scans" not in passes_that_fire(star, sql.format("AND shop < 5"))


def test_a_filter_on_a_long_calendar_is_taken_to_choose_days_with_sales(warehouse, skua):
    days, shoppers = range(70_000), range(5000)
    sales = pa.table({"day": [30_000 + n % 1000 for n in range(SALES)], "shopper": [n % 5000 for n in range(SALES)]})
    warehouse.create("days", pa.table({"id": days, "year": [day // 365 for day in days]}))
    warehouse.create("shoppers", pa.table({"id": shoppers, "age": [n % 80 for n in shoppers]}))
    warehouse.create("sales", sales)
    sql = (
        "SELECT age, year FROM sales JOIN days ON day = days.id JOIN shoppers ON shopper = shoppers.id WHERE year = 83"
    )
    assert shape_of(plan_of(skua, sql)) == ("Inner", ("Inner", "sales", "days"), "shoppers")
    assert plan_of(skua, sql)["estimate"] == pytest.approx(len(skua.rows(sql)), rel=0.1)
