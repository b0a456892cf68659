"""Joins and groupings that work on dictionary codes and small integers, against reference_mode."""

import random
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import assert_same_rows

SALES, ITEMS = 120_000, 3000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each row group of sales has dictionaries of its own. Some of their items do not exist, and some are NULL."""
    path = tmp_path_factory.mktemp("codes")
    rng = random.Random(1)

    def sometimes(value):
        return None if rng.random() < 0.03 else value

    def code(item):
        return None if item is None else f"the item numbered {item}"

    kinds = [rng.randrange(900) for _ in range(ITEMS)]
    items = {
        "id": range(ITEMS),
        "sparse_id": [n * 2**40 for n in range(ITEMS)],
        "code": [code(n) for n in range(ITEMS - 1)] + [None],
        "brand": [sometimes(f"a brand with a long name {kind}") for kind in kinds],
        "maker": [sometimes(f"m{kind // 2}") for kind in kinds],
        "colour": [sometimes(["", "red", "green"][kind % 3]) for kind in kinds],
    }
    sold = [sometimes(rng.randrange(50, ITEMS + 200)) for _ in range(SALES)]
    sales = {
        "n": range(SALES),
        "item": sold,
        "sparse_item": [item and item * 2**40 for item in sold],
        "item_code": [code(item) for item in sold],
        "is_paid": [sometimes(rng.random() < 0.5) for _ in sold],
    }
    pq.write_table(pa.table(items), path / "items.parquet")
    pq.write_table(pa.table(sales), path / "sales.parquet", row_group_size=SALES // 3)
    return path


@pytest.fixture
def check(folder, connect, mode):
    """Compares a query's rows. Where no mode stands in the way, it also checks the method of the topmost aggregate."""
    fast, plain = connect(**mode), connect(reference_mode=True)

    def run(sql, method=None):
        sql = re.sub(r"\b(sales|items)\b", lambda name: f"'{folder}/{name[0]}.parquet'", sql)
        assert_same_rows(fast.rows(sql), plain.rows(sql))
        if method and not mode:
            assert re.search(r"Aggregate.*method=(\w+)", fast.explain(sql, "ANALYZE"))[1] == method

    return run


@pytest.mark.parametrize("kind", ["INNER", "LEFT", "RIGHT", "FULL"])
def test_keys_are_joined_once_for_each_entry(check, kind):
    for keys in ["item = id", "sparse_item = sparse_id", "item_code = code", "item_code IS NOT DISTINCT FROM code"]:
        check(
            "SELECT count(*), sum(n * id), count(brand), sum(n * length(brand)), max(item_code), "
            f"sum(n) FILTER (WHERE colour = ''), min(coalesce(maker, 'a')) FROM sales {kind} JOIN items ON {keys}"
        )


def test_entries_settle_whether_there_is_a_match(check):
    check("SELECT sum(n) FROM sales WHERE item_code IN (SELECT code FROM items)")
    check("SELECT sum(id) FROM items WHERE NOT EXISTS (SELECT 1 FROM sales WHERE item_code = code)")
    check("SELECT item_code IN (SELECT code FROM items) AS known, sum(n) FROM sales GROUP BY known")


def test_a_key_that_is_built_twice_matches_twice(check):
    twice = "(SELECT code, brand FROM items UNION ALL SELECT 'the item numbered 77', 'again')"
    check(f"SELECT count(*), sum(n * length(brand)) FROM sales JOIN {twice} AS i ON item_code = code")


@pytest.mark.parametrize(
    ("keys", "method"), [("brand", "array"), ("colour, is_paid", "array"), ("brand, maker, colour, is_paid", "packed")]
)
def test_the_texts_of_a_small_build_are_grouped_by_their_codes(check, keys, method):
    check(f"SELECT {keys}, count(*), sum(n * id) FROM sales JOIN items ON item = id GROUP BY ALL", method)
    check(f"SELECT {keys}, count(*), sum(n * id) FROM sales FULL JOIN items ON item = id GROUP BY ALL")


def test_long_texts_are_not_encoded_where_their_copies_would_not_fit(connect):
    session = connect(threads=1, memory_limit="92MB")
    assert session.rows(
        "SELECT sum(length(upper(t) || 'a' || n % 2)), sum(length(reverse(t) || n % 2)) "
        "FROM generate_series(0, 31999) AS s(n) LEFT JOIN "
        "(SELECT k, lpad(k::text, 4000 + k % 2, 'x') AS t FROM generate_series(0, 7999) AS b(k) LIMIT 8000) AS b "
        "ON n % 8000 = k"
    ) == [(32000 * 4002 + 16000, 32000 * 4001 + 16000)]


def test_codes_that_seldom_repeat_are_not_packed_for_long(check):
    check("SELECT count(*), sum(c * c) FROM (SELECT count(*) AS c FROM sales GROUP BY item_code, n % 977, is_paid)")


@pytest.mark.parametrize(
    "key",
    [
        "n * 7 % 24",
        "nullif(n * 7 % 24, 3)",
        "n % 2 = 0 OR is_paid",
        "n * 7 % (n / 1000 + 2) - n / 3000",
        "nullif(n * 7 % 24, 0) + 9007199254740992000 / 2",
    ],
)
def test_the_range_of_a_computed_key_is_learnt_from_the_rows(check, key):
    check(
        f"SELECT {key} AS key, count(*), sum(n) FROM (SELECT n * 1 + item * 0 AS n, is_paid FROM sales) GROUP BY key",
        "array",
    )


@pytest.mark.parametrize("key", ["9223372036854775807 - n % 5", "-9223372036854775807 - n % 2", "n * 7919 % (n + 1)"])
def test_a_range_that_grows_too_wide_is_given_up(check, key):
    check(f"SELECT count(*), sum(c * c) FROM (SELECT count(*) AS c FROM sales GROUP BY {key})")


def test_results_that_are_too_long_to_keep_for_each_entry_are_computed_by_row(folder, connect):
    """For all entries they would take 32 MB, which would leave too little for the rest."""
    sql = (
        f"SELECT count(*) FROM (SELECT DISTINCT n, md5(repeat(item_code, 500) || n % 1) FROM '{folder}/sales.parquet')"
    )
    tight = connect(threads=1, memory_limit="48MB", debug_batch_rows=256)
    assert tight.value(sql) == SALES
    assert int(re.search(r"Peak memory: (\d+)", tight.explain(sql, "ANALYZE"))[1]) < 32 * 2**20


def test_a_large_dictionary_of_sorted_keys_is_grouped_by_runs(skua, tmp_path):
    pq.write_table(pa.table({"key": [n // 4 * 1000 for n in range(200_000)]}), tmp_path / "sorted.parquet")
    sql = "SELECT key, count(*) FROM 'sorted.parquet' GROUP BY key HAVING count(*) <> 4 OR key = 7000"
    assert skua.rows(sql) == [(7000, 4)]
    assert "method=runs" in skua.explain(sql, "ANALYZE")
